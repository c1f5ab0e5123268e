//! The cases and groups under `data/` of a Kattis package.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Result, ensure};

use super::flags::Flags;
use super::judges::Output;
use super::{Kattis, Version, code_jam, keys};
use crate::archive::layout::Files;
use crate::model::{Case, Content, Group, Settings};
use crate::support::text::is_within;
use crate::workflows::import::names::{extension, file_name, stem};
use crate::workflows::import::package::Package;
use crate::workflows::import::source::{Entry, join};
use crate::workflows::import::strays;
use crate::workflows::import::yaml::Node;

/// A folder of cases, as scoring needs to know it.
pub struct Folder {
    /// Its path under `data/`.
    pub name: String,
    /// Its own `test_group.yaml` or `testdata.yaml`, then those of the folders above it.
    pub configs: Vec<Node>,
    /// The places among the problem's cases of those that lie directly in it.
    pub cases: Range<usize>,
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
        self.configs
            .iter()
            .fold(Node::default(), |found, config| found.or(config.get(key)))
    }

    /// Itself, and every folder below it.
    pub fn all(&self) -> Vec<&Self> {
        [self]
            .into_iter()
            .chain(self.folders.iter().flat_map(Self::all))
            .collect()
    }

    pub fn inner(&self, name: &str) -> Option<&Self> {
        self.folders.iter().find(|it| it.name == name)
    }

    /// How many cases it has at any depth.
    pub fn all_cases(&self) -> usize {
        self.cases.len() + self.folders.iter().map(Self::all_cases).sum::<usize>()
    }
}

/// Reads the cases of `data/sample`, `data/secret` and `data` itself, and returns `data`.
///
/// The other folders of `data/` test the validators, and are not cases.
pub fn read(
    kattis: &Kattis,
    output: &Output,
    validators: &[String],
    package: &mut Package,
) -> Result<Folder> {
    let mut left = BTreeSet::new();
    for entry in kattis.source.list("data")? {
        if !entry.is_folder {
            left.insert(entry.path);
        } else if matches!(entry.name.as_str(), "sample" | "secret") {
            left.extend(kattis.source.walk(&entry.path)?);
        }
    }
    // A transcript only illustrates the statement.
    left.retain(|path| extension(path) != "interaction");
    let mut reader = Reader {
        kattis,
        output,
        validators,
        package,
        left,
        orphans: Vec::new(),
        empty: Vec::new(),
        validators_differ: false,
    };
    let configs = [reader.config("data")?];
    let flags = Flags::of_problem(&kattis.metadata).within(&configs[0]);
    let mut sample = reader.folder("sample", &configs, &flags)?;
    if kattis.is_code_jam && reader.package.problem.cases.is_empty() {
        for case in code_jam::samples(kattis.source, &mut reader.left)? {
            let settings = reader.settings(&flags)?;
            reader.package.problem.cases.push(Case { settings, ..case });
            sample.cases.end += 1;
        }
    }
    let secret = reader.folder("secret", &configs, &flags)?;
    let cases = reader.cases("", &kattis.list("data")?, &flags)?;
    if !cases.is_empty() {
        reader
            .package
            .note("the cases directly in data/ were taken too, and are in no group");
    }
    strays::refuse_answers(kattis.source, &reader.orphans)?;
    strays::note(reader.package, reader.left);
    reader.package.note_all(
        "groups left out with their points, as they have no cases",
        &reader.empty,
    );

    if reader.validators_differ {
        package.problem.programs.validators.clear();
        package
            .problem
            .cases
            .iter_mut()
            .for_each(|case| case.settings.validator_args = None);
        package.note_all(
            "validators not listed, as each takes arguments of its own",
            validators,
        );
    }
    package.problem.settings.raw_files = Some(true);
    let others = kattis
        .source
        .list("data")?
        .into_iter()
        .filter(|entry| entry.is_folder);
    let others = others.filter(|entry| !matches!(entry.name.as_str(), "sample" | "secret"));
    let others: Vec<_> = others.map(|entry| entry.path).collect();
    package.note_all(
        "left out, as only data/sample and data/secret hold cases",
        &others,
    );
    let folders = [sample, secret]
        .into_iter()
        .filter(|it| it.all_cases() > 0)
        .collect();
    Ok(Folder {
        name: String::new(),
        configs: configs.into(),
        cases,
        folders,
    })
}

struct Reader<'a> {
    kattis: &'a Kattis<'a>,
    output: &'a Output,
    validators: &'a [String],
    package: &'a mut Package,
    /// The files that nothing has taken yet.
    left: BTreeSet<String>,
    /// The answers that have no input.
    orphans: Vec<String>,
    /// The folders that are described as groups, and have no case.
    empty: Vec<String>,
    /// Some case gives two validators different arguments, which `validator_args` cannot say.
    validators_differ: bool,
}

impl Reader<'_> {
    fn config(&mut self, folder: &str) -> Result<Node> {
        let config = self.yaml(&format!("{folder}/test_group.yaml"))?;
        if config.is_null() {
            self.yaml(&format!("{folder}/testdata.yaml"))
        } else {
            Ok(config)
        }
    }

    fn yaml(&mut self, path: &str) -> Result<Node> {
        let config = self.kattis.yaml(path)?;
        config.note_unknown_keys(keys::GROUP, self.package);
        self.left.remove(path);
        Ok(config)
    }

    fn folder(&mut self, name: &str, outer: &[Node], flags: &Flags) -> Result<Folder> {
        let path = format!("data/{name}");
        let configs = [&[self.config(&path)?], outer].concat();
        let flags = flags.within(&configs[0]);
        let mut folder = Folder {
            name: name.into(),
            configs,
            cases: 0..0,
            folders: Vec::new(),
        };
        self.package.problem.groups.push(Group {
            name: name.into(),
            ..Group::default()
        });

        let entries = self.kattis.list(&path)?;
        folder.cases = self.cases(name, &entries, &flags)?;
        for entry in entries.iter().filter(|entry| entry.is_folder) {
            if entry.name.ends_with(".files") {
                self.package
                    .cannot_judge("cases give the solution files to read (NAME.files)");
                continue;
            }
            let inner = self.folder(&format!("{name}/{}", entry.name), &folder.configs, &flags)?;
            if inner.all_cases() > 0 {
                folder.folders.push(inner);
            } else if !inner.configs[0].is_null() {
                self.empty.push(format!("data/{}", inner.name));
            }
        }
        Ok(folder)
    }

    /// Takes the cases among the `entries` of `folder`, and returns their places.
    fn cases(&mut self, folder: &str, entries: &[Entry], flags: &Flags) -> Result<Range<usize>> {
        let source = self.kattis.source;
        let wholes = self.whole_files(entries)?;
        let mut found: BTreeMap<&str, Files> = BTreeMap::new();
        // Each file stands under the path of its first part.
        let mut parts_of = BTreeMap::new();
        for (file, parts) in &wholes {
            let Some((base, is_input)) = self.side(file) else {
                continue;
            };
            let files = found.entry(base).or_default();
            let side = if is_input {
                &mut files.inputs
            } else {
                &mut files.answers
            };
            side.push(source.root().join(parts[0]));
            parts_of.insert(parts[0], parts);
            for part in parts {
                self.left.remove(*part);
            }
        }
        let content = |path: String| -> Result<Content> { source.joined(parts_of[path.as_str()]) };
        let before = self.package.problem.cases.len();
        for (base, files) in found {
            if files.inputs.is_empty() {
                self.orphans
                    .extend(files.answers.iter().map(|path| source.relative(path)));
                continue;
            }
            let (input, answer) = strays::pair(source, files)?;
            let (input, answer) = (content(input)?, answer.map(content).transpose()?);
            let name = join(folder, base);
            let own = match self.kattis.version {
                Version::Legacy => Node::default(),
                Version::Modern => self.yaml(&format!("data/{name}.yaml"))?,
            };
            let mut settings = self.settings(&flags.within(&own))?;
            // A validator may keep what it likes in an answer that no statement shows.
            let is_free = matches!(self.output, Output::Custom) && !is_within(folder, "sample");
            settings.valid_answers = settings.valid_answers.or(is_free.then_some(false));
            self.package.problem.cases.push(Case {
                settings,
                ..Case::new(name, input, answer)
            });
        }
        Ok(before..self.package.problem.cases.len())
    }

    /// The case that the file `name` belongs to, if any, and whether it is the input.
    fn side<'n>(&self, name: &'n str) -> Option<(&'n str, bool)> {
        let (base, extension) = name.rsplit_once('.')?;
        match extension.to_ascii_lowercase().as_str() {
            "in" => Some((base, true)),
            "ans" => Some((base, false)),
            // Since 2025-09 it is an output to show in the statement, and need not be the answer.
            "out" if self.kattis.version == Version::Legacy => Some((base, false)),
            _ => None,
        }
    }

    /// The paths that make each file. Code Jam's large ones come as `NAME.part00`, `.part01`...
    fn whole_files<'e>(&self, entries: &'e [Entry]) -> Result<BTreeMap<&'e str, Vec<&'e str>>> {
        let source = self.kattis.source;
        let mut files = BTreeMap::new();
        let mut split: BTreeMap<&str, BTreeMap<usize, &str>> = BTreeMap::new();
        for entry in entries.iter().filter(|entry| !entry.is_folder) {
            if let Some((name, number)) = entry.name.rsplit_once(".part")
                && let Ok(number) = number.parse()
                && self.side(name).is_some()
            {
                split.entry(name).or_default().insert(number, &entry.path);
            } else {
                files.insert(entry.name.as_str(), vec![entry.path.as_str()]);
            }
        }
        split.retain(|name, _| !files.contains_key(name));
        for (name, parts) in split {
            for (expected, (&number, path)) in parts.iter().enumerate() {
                ensure!(
                    number == expected,
                    "{}: part {expected:02} is missing",
                    source.show(path)
                );
            }
            files.insert(name, parts.into_values().collect());
        }
        Ok(files)
    }

    fn settings(&mut self, flags: &Flags) -> Result<Settings> {
        if flags.has_solution_args()? {
            self.package
                .cannot_judge("cases give the solution command-line arguments (`args`)");
        }
        let mut settings = Settings::default();
        let unless_empty = |args: Vec<String>| (!args.is_empty()).then_some(args);
        match self.output {
            Output::Default => settings.set_comparison(flags.comparison()?),
            Output::Custom => settings.checker_args = unless_empty(flags.checker_args()?),
        }
        // Some of Code Jam's answers, even to samples, are only notes for the judge.
        settings.valid_answers =
            (self.kattis.is_code_jam && matches!(self.output, Output::Custom)).then_some(false);
        let each = self
            .validators
            .iter()
            .map(|path| flags.validator_args([stem(path), file_name(path)]));
        let mut each = each.collect::<Result<Vec<_>>>()?;
        each.dedup();
        self.validators_differ |= each.len() > 1;
        settings.validator_args = each.pop().and_then(unless_empty);
        Ok(settings)
    }
}
