//! Reads one problem: its `problem.toml`, and the cases that its files make.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use toml::Spanned;

use super::cases::{self, Maker};
use super::schema::{CaseTable, Home, ProblemFile, inline_name};
use super::toml_file::TomlFile;
use super::{Archive, Entry, bytes, layout, tolerances};
use crate::model::{CaseData, MAIN, Problem, Settings};
use crate::support::{Diagnostic, Place, text};

/// What flags change about a problem.
#[derive(Clone, Default)]
pub(crate) struct Overrides {
    /// Replaces all its cases, inline and generated ones too.
    pub cases: Option<PathBuf>,
    pub settings: Settings,
}

/// A `problem.toml`, as text and as tables.
pub(super) struct Described {
    toml: TomlFile,
    pub config: ProblemFile,
    /// What each group says, by its folder.
    groups: HashMap<String, Settings>,
}

impl Archive {
    pub(crate) fn load(&self, entry: &Entry, flags: &Overrides) -> Result<Problem, Diagnostic> {
        entry.error.clone().map_or(Ok(()), Err)?;
        if let Some(module) = &entry.module {
            bytes::check_file(module).map_err(|error| Diagnostic::in_file(module, error))?;
        }
        let file = Described::read(&entry.folder)?;
        let config = &file.config;
        let edition = config.edition.or(self.config.defaults.edition);
        let is_imported = config.imported == Some(true);
        let home = Home {
            folder: &entry.folder,
            edition,
            is_imported,
        };
        let mut problem = Problem {
            id: entry.id.clone(),
            title: config.title.clone(),
            url: config.url.clone(),
            tags: config.tags.clone().unwrap_or_default(),
            interactive: config.interactive == Some(true),
            unsupported: config
                .unsupported
                .as_ref()
                .map(|why| (why.get_ref().clone(), file.place(why))),
            parts: file.parts()?,
            settings: Settings {
                objective: config.objective,
                ..config.settings()
            }
            .or(&self.config.defaults.settings()),
            time_margins: config.time_margins,
            has_time_limit: config.time_limit.or(flags.settings.time_limit).is_some(),
            programs: file.programs(home)?,
            graders: file.graders(home),
            is_imported,
            edition,
            module: entry.module.clone(),
            folder: entry.folder.clone(),
            searched: flags.cases.as_ref().unwrap_or(&entry.folder).clone(),
            warnings: misnamed_config(&entry.folder, &file.toml),
            ..Problem::default()
        };
        problem.warnings.extend(tolerances::slips_in(&file.toml));
        file.find_cases(&mut problem, flags)?;
        file.find_groups(&mut problem, flags.cases.is_none())?;
        problem.settings = flags.settings.or(&problem.settings);
        Ok(problem)
    }
}

/// The settings that a new case of this name would have.
pub(crate) fn settings_of(problem: &Problem, name: &str) -> Result<Settings, Diagnostic> {
    Ok(Described::read(&problem.folder)?
        .in_groups(name)
        .or(&problem.settings))
}

impl Described {
    fn read(folder: &Path) -> Result<Self, Diagnostic> {
        let toml = TomlFile::read(&folder.join("problem.toml"))?;
        let config: ProblemFile = toml.parse()?;
        let groups = config.group.iter().flatten().map(Spanned::get_ref);
        let groups = groups.map(|it| {
            let name = folder_name(&it.name).to_owned();
            (
                name.clone(),
                Settings {
                    group: Some(name),
                    ..it.settings()
                },
            )
        });
        let groups = groups.collect();
        Ok(Self {
            toml,
            config,
            groups,
        })
    }

    pub(super) fn place<T>(&self, table: &Spanned<T>) -> Place {
        self.toml.place(table.span().start)
    }

    /// What the groups that hold `name` say, the innermost first.
    pub(super) fn in_groups(&self, name: &str) -> Settings {
        let groups = text::enclosing(name).filter_map(|folder| self.groups.get(folder));
        groups.fold(Settings::default(), |inner, outer| inner.or(outer))
    }

    fn parts(&self) -> Result<Vec<String>, Diagnostic> {
        let Some(list) = &self.config.parts else {
            return Ok(Vec::new());
        };
        let parts = list.get_ref();
        let is_unfit = |(index, part): &(usize, &String)| {
            let is_plain = |it: char| it.is_alphanumeric() || "_-".contains(it);
            !part.starts_with(char::is_alphanumeric)
                || !part.chars().all(is_plain)
                || *part == MAIN
                || parts[..*index].contains(part)
        };
        match parts.iter().enumerate().find(is_unfit) {
            None => Ok(parts.clone()),
            Some((_, part)) => Err(self.place(list).says(format!(
                "`{part}` cannot name a part; use letters, digits, `_` and `-`, each name once, and not `main`"
            ))),
        }
    }

    fn find_cases(&self, problem: &mut Problem, flags: &Overrides) -> Result<(), Diagnostic> {
        let programs = problem
            .programs
            .sources()
            .flat_map(|it| it.include.iter().chain([&it.path]));
        let programs = programs.chain(problem.graders.iter().flat_map(|it| &it.paths));
        let settings = |name: &str, own: Settings| {
            let mut all = flags
                .settings
                .or(&own)
                .or(&self.in_groups(name))
                .or(&problem.settings);
            // Whoever names other cases wants them judged.
            all.skip.take_if(|_| flags.cases.is_some());
            all
        };
        let is_optional = |settings: &Settings| settings.optional == Some(true);
        let (files, unreadable) = layout::scan_where(
            &problem.searched,
            &Vec::from_iter(programs.cloned()),
            &|name| is_optional(&settings(name, Settings::default())),
        );
        let inputs = files.values().flat_map(|case| &case.inputs);
        let answers = files.values().flat_map(|case| &case.answers);
        problem.case_files = inputs.chain(answers).cloned().collect();
        let mut files = cases::gather(files, &problem.parts);
        let range = self.config.seeds.as_ref().map(|it| {
            Spanned::new(
                it.span(),
                CaseTable {
                    seeds: Some(it.get_ref().clone()),
                    ..CaseTable::default()
                },
            )
        });
        let tables = self
            .config
            .case
            .iter()
            .flatten()
            .chain(&range)
            .filter(|_| flags.cases.is_none());
        let has_input = |table: &Spanned<CaseTable>| {
            table.get_ref().input.is_some() || table.get_ref().is_generated()
        };
        let is_inputless = Maker::needs_no_input(files.values()) && !tables.clone().any(has_input);
        let (maker, mut cases) = (
            Maker {
                folder: &problem.searched,
                parts: &problem.parts,
                is_inputless,
            },
            BTreeMap::new(),
        );
        let named = tables.enumerate().flat_map(|(index, table)| {
            names(table.get_ref(), index)
                .into_iter()
                .map(move |it| (it, table))
        });
        for ((name, seed), table) in named {
            let settings = settings(&name, table.get_ref().settings());
            let written = maker.of_table(&name, table.get_ref(), &settings);
            let case = match (written, files.remove(&name), cases.contains_key(&name)) {
                _ if name.is_empty() => Err("a case's name cannot be empty".into()),
                (Err(message), ..) => Err(message),
                (Ok(Some(case)), None, false) => Ok(seed.into_iter().fold(case, cases::reseeded)),
                (Ok(None), Some(files), false) => Ok(maker.of_files(name.clone(), files, settings)),
                (Ok(None), None, false) if is_optional(&settings) => {
                    Ok(maker.alike(name.clone(), CaseData::Absent, None, settings))
                }
                (Ok(None), None, false) => Err(format!(
                    "the case `{name}` has no files, no `input` and no `seed`{}",
                    text::suggest(&name, files.keys().map(String::as_str))
                )),
                _ => Err(format!("there is already a case `{name}`; rename one")),
            };
            cases.insert(
                name,
                case.map_err(|message| self.place(table).says(message))?,
            );
        }
        let others = files.into_iter().map(|(name, files)| {
            let settings = settings(&name, Settings::default());
            maker.of_files(name, files, settings)
        });
        (problem.cases, problem.unreadable) =
            (cases.into_values().chain(others).collect(), unreadable);
        problem
            .cases
            .sort_by(|a, b| text::natural_order(&a.name, &b.name));
        Ok(())
    }
}

/// The cases of the `[[case]]` at this index: one, or one for each seed of its range, in a folder.
fn names(table: &CaseTable, index: usize) -> Vec<(String, Option<u64>)> {
    let Some(seeds) = &table.seeds else {
        return vec![(
            table.name.clone().unwrap_or_else(|| inline_name(index)),
            None,
        )];
    };
    let folder = folder_name(table.name.as_deref().unwrap_or("seed"));
    seeds
        .0
        .clone()
        .map(|seed| (format!("{folder}/{seed:04}"), Some(seed)))
        .collect()
}

/// A warning for each file that was probably meant to be the `problem.toml` that `folder` lacks.
fn misnamed_config(folder: &Path, toml: &TomlFile) -> Vec<Diagnostic> {
    if !toml.text.is_empty() {
        return Vec::new();
    }
    let is_near = |path: &PathBuf| {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        !layout::is_clutter(&name)
            && strsim::osa_distance(name.trim_end_matches(".txt"), "problem.toml") <= 1
    };
    let inside = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let inside = inside.filter(|path| *path != toml.path).filter(is_near);
    let beside = Some(folder.with_added_extension("toml")).filter(|path| path.is_file());
    let message = "this file is not read; a problem's settings go in cases/ID/problem.toml";
    inside
        .chain(beside)
        .map(|path| Diagnostic::in_file(&path, message))
        .collect()
}

pub(super) fn folder_name(group: &str) -> &str {
    group.trim_start_matches("./").trim_end_matches('/')
}
