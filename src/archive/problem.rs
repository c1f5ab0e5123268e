//! One problem as its files describe it: its configuration and its cases.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;

use super::config::{CaseTable, Checksum, Defaults, ProblemFile, Source};
use super::content::{self, Content};
use super::layout::{self, Pair};
use super::settings::{Layer, Settings};
use super::toml_file::TomlFile;
use super::{Archive, Entry};
use crate::fault::Fault;
use crate::text;

/// A problem whose `problem.toml`, if it has one, could be read.
pub(crate) struct Problem {
    pub id: String,
    /// The root file of its module.
    pub module: Option<PathBuf>,
    /// Its case directory, which need not exist.
    pub folder: PathBuf,
    /// Where its cases were looked for: `folder`, unless a flag names another.
    pub searched: PathBuf,
    pub toml: TomlFile,
    pub config: ProblemFile,
    /// For inputs that are no case, such as those of `stress`.
    pub settings: Settings,
    pub groups: Vec<Group>,
    /// In natural order. A filter may leave some out.
    pub cases: Vec<Case>,
    /// The folders of its case directory that could not be read.
    unreadable: Vec<Fault>,
    pub warnings: Vec<Fault>,
}

/// A test set: the cases in one folder.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Group {
    pub name: String,
    pub points: Option<f64>,
    /// How many cases it has, whatever a filter selects.
    pub cases: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub name: String,
    pub data: CaseData,
    pub settings: Settings,
}

#[derive(Clone, Debug)]
pub(crate) enum CaseData {
    Stored {
        input: Content,
        answer: Answer,
    },
    Generated(Generated),
    /// Its files contradict each other.
    Broken(Fault),
}

#[derive(Clone, Debug)]
pub(crate) enum Answer {
    Present(Content),
    /// With the file that `record` would write; an inline case has none.
    Missing(Option<PathBuf>),
}

/// A case that the generator and a solution make on demand.
#[derive(Clone, Debug)]
pub(crate) struct Generated {
    pub name: String,
    pub seed: u64,
    pub size: usize,
    pub answer_from: Option<String>,
    pub checksum: Option<Checksum>,
    /// Where the values of `seed` and `checksum` stand in `problem.toml`.
    pub seed_span: Range<usize>,
    pub checksum_span: Option<Range<usize>>,
}

/// What flags change about a problem.
#[derive(Clone, Default)]
pub(crate) struct Overrides {
    /// Replaces all its cases, inline and generated ones too.
    pub cases: Option<PathBuf>,
    pub settings: Defaults,
}

impl Problem {
    pub(crate) fn load(archive: &Archive, entry: &Entry, flags: &Overrides) -> Result<Self, Fault> {
        if let Some(fault) = &entry.fault {
            return Err(fault.clone());
        }
        if let Some(module) = &entry.module {
            content::size_of_file(module).map_err(|error| Fault::in_file(module, error))?;
        }
        let toml = TomlFile::read(&entry.folder.join("problem.toml"))?;
        let config: ProblemFile = toml.parse()?;
        let mut settings = Settings::default();
        archive.config.defaults.apply_to(&mut settings);
        config.apply_to(&mut settings);
        let mut problem = Self {
            id: entry.id.clone(),
            module: entry.module.clone(),
            folder: entry.folder.clone(),
            searched: flags.cases.as_ref().unwrap_or(&entry.folder).clone(),
            toml,
            config,
            settings,
            groups: Vec::new(),
            cases: Vec::new(),
            unreadable: Vec::new(),
            warnings: Vec::new(),
        };
        problem.warnings.extend(misnamed_config(&entry.folder, &problem.toml));
        problem.find_cases(flags)?;
        problem.find_groups(flags.cases.is_none())?;
        flags.settings.apply_to(&mut problem.settings);
        Ok(problem)
    }

    /// What is wrong among its cases. The sound ones are still judged.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Fault> {
        let broken = self.cases.iter().filter_map(|case| match &case.data {
            CaseData::Broken(fault) => Some(fault),
            _ => None,
        });
        self.unreadable.iter().chain(broken).map(|fault| fault.clone().of(&self.id))
    }

    /// A fault at a table or a value of `problem.toml`.
    pub(crate) fn fault_at<T>(&self, place: &Spanned<T>, message: impl std::fmt::Display) -> Fault {
        self.toml.fault(place.span().start, message)
    }

    /// Every outside program that `problem.toml` names.
    pub(crate) fn sources(&self) -> Vec<Source> {
        let (config, folder) = (&self.config, &self.folder);
        let judges = config.checker.iter().chain(&config.interactor).chain(&config.validators);
        let judges = judges.map(|table| table.get_ref().source(folder));
        let solutions = config.solutions.iter().map(|table| table.get_ref().source(folder));
        let generator = config.generator.iter().map(|table| table.get_ref().source(folder));
        judges.chain(solutions).chain(generator).collect()
    }

    fn find_cases(&mut self, flags: &Overrides) -> Result<(), Fault> {
        let programs =
            self.sources().into_iter().flat_map(|it| it.include.into_iter().chain([it.path]));
        let (files, faults) = layout::scan(&self.searched, &programs.collect::<Vec<_>>());
        let mut found = BTreeMap::new();
        for (name, files) in files {
            found.insert(name, (files.pair().map_or_else(CaseData::Broken, stored), None));
        }
        for (index, table) in self.config.cases.iter().enumerate().filter(|_| flags.cases.is_none())
        {
            let name =
                table.get_ref().name.clone().unwrap_or_else(|| format!("inline/{}", index + 1));
            let data = match (written(&name, table.get_ref()), found.remove(&name)) {
                _ if name.is_empty() => Err("a case's name cannot be empty".into()),
                (Ok(Some(data)), None) | (Ok(None), Some((data, None))) => Ok(data),
                (Ok(_), Some(_)) => Err(format!("there is already a case `{name}`; rename one")),
                (Ok(None), None) => Err(format!(
                    "the case `{name}` has no files, no `input` and no `seed`{}",
                    text::suggest(&name, found.keys().map(String::as_str))
                )),
                (Err(message), _) => Err(message.into()),
            };
            let data = data.map_err(|message: String| self.fault_at(table, message))?;
            found.insert(name, (data, Some(table.get_ref())));
        }

        let mut groups: Vec<_> = self.config.groups.iter().map(Spanned::get_ref).collect();
        groups.sort_by_key(|group| group.name.len());
        let case = |(name, (data, table)): (String, (_, Option<&CaseTable>))| {
            let mut settings = self.settings.clone();
            for group in
                groups.iter().filter(|group| text::is_within(&name, folder_name(&group.name)))
            {
                group.apply_to(&mut settings);
            }
            table.iter().for_each(|table| table.apply_to(&mut settings));
            flags.settings.apply_to(&mut settings);
            Case { name, data, settings }
        };
        self.cases = found.into_iter().map(case).collect();
        self.cases.sort_by(|a, b| text::natural_order(&a.name, &b.name));
        self.unreadable = faults;
        Ok(())
    }

    fn find_groups(&mut self, own_cases: bool) -> Result<(), Fault> {
        for table in &self.config.groups {
            let name = folder_name(&table.get_ref().name);
            if self.groups.iter().any(|group| group.name == name) {
                return Err(self.fault_at(table, format!("there is already a group `{name}`")));
            }
            let cases = self.cases.iter().filter(|case| text::is_within(&case.name, name)).count();
            if cases == 0 && own_cases {
                let folders =
                    self.cases.iter().filter_map(|case| Some(case.name.rsplit_once('/')?.0));
                let message =
                    format!("the group `{name}` has no cases{}", text::suggest(name, folders));
                self.warnings.push(self.fault_at(table, message));
            }
            if cases > 0 || own_cases {
                let points = table.get_ref().points.map(|points| points.0);
                self.groups.push(Group { name: name.into(), points, cases });
            }
        }
        Ok(())
    }
}

/// A warning for each file that was probably meant to be the `problem.toml` that `folder` lacks.
fn misnamed_config(folder: &Path, toml: &TomlFile) -> Vec<Fault> {
    if !toml.text.is_empty() {
        return Vec::new();
    }
    let is_near = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        !layout::is_clutter(&name)
            && strsim::osa_distance(name.trim_end_matches(".txt"), "problem.toml") <= 1
    };
    let inside = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let inside = inside.filter(|path| *path != toml.path).filter(is_near);
    let beside = Some(folder.with_added_extension("toml")).filter(|path| path.is_file());
    let message = "this file is not read; a problem's settings go in cases/ID/problem.toml";
    inside.chain(beside).map(|path| Fault::in_file(&path, message)).collect()
}

/// Whether any file under `folder` is part of a case.
pub(super) fn has_cases(folder: &Path) -> bool {
    !layout::scan(folder, &[]).0.is_empty()
}

fn folder_name(group: &str) -> &str {
    group.trim_start_matches("./").trim_end_matches('/')
}

fn stored(pair: Pair) -> CaseData {
    let answer = if pair.answered {
        Answer::Present(Content::File(pair.answer))
    } else {
        Answer::Missing(Some(pair.answer))
    };
    CaseData::Stored { input: Content::File(pair.input), answer }
}

/// The case that a table holds. `None` if it only has settings for a case in files.
fn written(name: &str, table: &CaseTable) -> Result<Option<CaseData>, &'static str> {
    let for_generated =
        table.size.is_some() || table.answer_from.is_some() || table.checksum.is_some();
    match (&table.input, &table.seed) {
        (Some(_), Some(_)) => Err("a case has either `input` or `seed`; remove one"),
        (None, _) if table.output.is_some() => Err("this case has `output` but no `input`"),
        (_, None) if for_generated => Err("`size`, `answer_from` and `checksum` need a `seed`"),
        (None, None) => Ok(None),
        (Some(input), None) => {
            let answer = table.output.clone().map(Content::Inline);
            let answer = answer.map_or(Answer::Missing(None), Answer::Present);
            Ok(Some(CaseData::Stored { input: Content::Inline(input.clone()), answer }))
        }
        (None, Some(seed)) => Ok(Some(CaseData::Generated(Generated {
            name: name.into(),
            seed: *seed.get_ref(),
            size: table
                .size
                .filter(|&size| size > 0)
                .ok_or("a generated case needs a `size` of 1 or more")?,
            answer_from: table.answer_from.clone(),
            checksum: table.checksum.as_ref().map(|checksum| *checksum.get_ref()),
            seed_span: seed.span(),
            checksum_span: table.checksum.as_ref().map(Spanned::span),
        }))),
    }
}
