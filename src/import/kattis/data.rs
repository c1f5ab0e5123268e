//! The cases and groups under `data/` of a Kattis package.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::flags::Flags;
use super::judges::Output;
use super::{Kattis, Version, code_jam};
use crate::import::names::{file_name, stem};
use crate::import::package::{Case, Content, Group, Package};
use crate::import::settings::Settings;
use crate::import::source::Entry;
use crate::import::yaml::Node;

/// A folder of cases, as scoring needs to know it.
pub struct Folder {
    /// Its path under `data/`.
    pub name: String,
    /// Its own `test_group.yaml` or `testdata.yaml`, then those of the folders above it.
    pub configs: Vec<Node>,
    /// How many cases lie directly in it.
    pub cases: usize,
    /// The subfolders that have cases.
    pub folders: Vec<Folder>,
}

impl Folder {
    /// The value of `key` in the folder's own file.
    pub fn own(&self, key: &str) -> Node {
        self.configs[0].get(key)
    }

    /// The value of `key` in the nearest file that has it.
    pub fn inherited(&self, key: &str) -> Node {
        self.configs.iter().fold(Node::default(), |found, config| found.or(config.get(key)))
    }

    /// How many cases it has at any depth.
    pub fn all_cases(&self) -> usize {
        self.cases + self.folders.iter().map(Self::all_cases).sum::<usize>()
    }
}

/// Reads `data/sample` and `data/secret`, and returns the latter.
///
/// The other folders of `data/` test the validators, and are not cases.
pub fn read(
    kattis: &Kattis,
    output: &Output,
    validators: &[String],
    package: &mut Package,
) -> Result<Folder> {
    let mut reader = Reader { kattis, output, validators, package, validators_differ: false };
    let configs = [reader.config("data")?];
    let flags = Flags::of_problem(&kattis.metadata).within(&configs[0]);
    reader.folder("sample", &configs, &flags)?;
    if kattis.is_code_jam && reader.package.cases.is_empty() {
        for case in code_jam::samples(kattis.source)? {
            let settings = reader.settings(&flags)?;
            reader.package.cases.push(Case { settings, ..case });
        }
    }
    let secret = reader.folder("secret", &configs, &flags)?;

    if reader.validators_differ {
        package.validators.clear();
        package.cases.iter_mut().for_each(|case| case.settings.validator_args = None);
        package.note_all("validators not listed, as each takes arguments of its own", validators);
    }
    package.settings.raw_files = Some(true);
    let others = kattis.list("data")?.into_iter().filter(|entry| entry.is_folder);
    let others = others.filter(|entry| !matches!(entry.name.as_str(), "sample" | "secret"));
    let others: Vec<_> = others.map(|entry| entry.path).collect();
    package.note_all("left out, as only data/sample and data/secret hold cases", &others);
    Ok(secret)
}

struct Reader<'a> {
    kattis: &'a Kattis<'a>,
    output: &'a Output,
    validators: &'a [String],
    package: &'a mut Package,
    /// Some case gives two validators different arguments, which `validator_args` cannot say.
    validators_differ: bool,
}

impl Reader<'_> {
    fn config(&self, folder: &str) -> Result<Node> {
        let config = self.kattis.yaml(&format!("{folder}/test_group.yaml"))?;
        Ok(config.or(self.kattis.yaml(&format!("{folder}/testdata.yaml"))?))
    }

    fn folder(&mut self, name: &str, outer: &[Node], flags: &Flags) -> Result<Folder> {
        let path = format!("data/{name}");
        let configs = [&[self.config(&path)?], outer].concat();
        let flags = flags.within(&configs[0]);
        let mut folder = Folder { name: name.into(), configs, cases: 0, folders: Vec::new() };
        self.package.groups.push(Group { name: name.into(), points: None });

        let entries = self.kattis.list(&path)?;
        let files = self.whole_files(&entries)?;
        for (file, input) in &files {
            let Some(base) = file.strip_suffix(".in") else { continue };
            let name = format!("{name}/{base}");
            let own = match self.kattis.version {
                Version::Legacy => Node::default(),
                Version::Modern => self.kattis.yaml(&format!("data/{name}.yaml"))?,
            };
            let settings = self.settings(&flags.within(&own))?;
            let answer = files.get(format!("{base}.ans").as_str()).cloned();
            self.package.cases.push(Case { name, input: input.clone(), answer, settings });
            folder.cases += 1;
        }
        for entry in entries.iter().filter(|entry| entry.is_folder) {
            if entry.name.ends_with(".files") {
                self.package.cannot_judge("cases give the solution files to read (NAME.files)");
                continue;
            }
            let inner = self.folder(&format!("{name}/{}", entry.name), &folder.configs, &flags)?;
            folder.folders.extend((inner.all_cases() > 0).then_some(inner));
        }
        Ok(folder)
    }

    /// The inputs and answers by name. Code Jam's large ones come as `NAME.part00`, `.part01`...
    fn whole_files<'e>(&self, entries: &'e [Entry]) -> Result<BTreeMap<&'e str, Content>> {
        let source = self.kattis.source;
        let is_data = |name: &str| name.ends_with(".in") || name.ends_with(".ans");
        let mut files = BTreeMap::new();
        let mut split: BTreeMap<&str, BTreeMap<usize, &str>> = BTreeMap::new();
        for entry in entries.iter().filter(|entry| !entry.is_folder) {
            if is_data(&entry.name) {
                files.insert(entry.name.as_str(), source.file(&entry.path)?);
            } else if let Some((name, number)) = entry.name.rsplit_once(".part")
                && let Ok(number) = number.parse()
                && is_data(name)
            {
                split.entry(name).or_default().insert(number, &entry.path);
            }
        }
        split.retain(|name, _| !files.contains_key(name));
        for (name, parts) in split {
            for (expected, (&number, path)) in parts.iter().enumerate() {
                ensure!(number == expected, "{}: part {expected:02} is missing", source.show(path));
            }
            files.insert(name, source.joined(&parts.into_values().collect::<Vec<_>>())?);
        }
        Ok(files)
    }

    fn settings(&mut self, flags: &Flags) -> Result<Settings> {
        if flags.has_solution_args()? {
            self.package.cannot_judge("cases give the solution command-line arguments (`args`)");
        }
        let mut settings = Settings::default();
        let unless_empty = |args: Vec<String>| (!args.is_empty()).then_some(args);
        match self.output {
            Output::Default => settings.comparison = Some(flags.comparison()?),
            Output::Custom(_) => settings.checker_args = unless_empty(flags.checker_args()?),
        }
        let each =
            self.validators.iter().map(|path| flags.validator_args([stem(path), file_name(path)]));
        let mut each = each.collect::<Result<Vec<_>>>()?;
        each.dedup();
        self.validators_differ |= each.len() > 1;
        settings.validator_args = each.pop().and_then(unless_empty);
        Ok(settings)
    }
}
