//! Reads the cases and groups under `data/` of a Kattis package.

mod case_files;
mod folder;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;

use self::case_files::{FileRole, find_case_files};
pub(super) use self::folder::Folder;
use super::flags::Flags;
use super::judges::OutputValidator;
use super::{Kattis, Version, code_jam, keys};
use crate::archive::layout::CaseFiles;
use crate::model::{Case, Group, Settings};
use crate::support::text::is_within;
use crate::workflows::import::names::extension;
use crate::workflows::import::package::Package;
use crate::workflows::import::source::{Entry, Source, join};
use crate::workflows::import::unused_files;
use crate::workflows::import::yaml::Node;

/// The folders of `data/` that hold cases. Its other folders hold tests of the validators.
const CASE_FOLDERS: [&str; 2] = ["sample", "secret"];

/// The path of `data/` under `data/`, and so the name of its [`Folder`].
const ROOT_NAME: &str = "";

/// Adds the cases of `data/sample`, `data/secret` and `data` itself to `package`, with a group for
/// each folder. Returns the tree of folders, whose root is `data`.
///
/// `input_validators` are the paths of the input validators that `package` already has.
pub(super) fn read(
    kattis: &Kattis,
    output_validator: &OutputValidator,
    input_validators: &[String],
    package: &mut Package,
) -> Result<Folder> {
    let mut reader = DataReader {
        kattis,
        output_validator,
        input_validators,
        package,
        unused_files: list_data_files(kattis.source)?,
        answers_without_input: Vec::new(),
        empty_groups: Vec::new(),
        validator_args_differ: false,
    };
    let root = reader.read_root()?;
    reader.report_unused_data()?;

    if reader.validator_args_differ {
        remove_input_validators(input_validators, package);
    }
    // Kattis's judges pass every byte of a case on, so casebook must not decode the files.
    package.problem.settings.raw_files = Some(true);
    note_other_folders(kattis.source, package)?;
    Ok(root)
}

/// Returns the paths of the files that may belong to a case or a group: those directly in `data/`,
/// and those at any depth of the [`CASE_FOLDERS`].
fn list_data_files(source: &Source) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    for entry in source.list("data")? {
        if !entry.is_folder {
            paths.insert(entry.path);
        } else if CASE_FOLDERS.contains(&entry.name.as_str()) {
            paths.extend(source.walk(&entry.path)?);
        }
    }
    // The transcript of an interaction only illustrates the statement.
    paths.retain(|path| extension(path) != "interaction");
    Ok(paths)
}

/// Takes all input validators and their arguments out of the problem, and names their `paths` in a
/// note. This is for validators that need different arguments, which casebook cannot give them.
fn remove_input_validators(paths: &[String], package: &mut Package) {
    package.problem.programs.validators.clear();
    for case in &mut package.problem.cases {
        case.settings.validator_args = None;
    }
    package.note_all(
        "these validators are not used, because they need different arguments",
        paths,
    );
}

/// Tells the user which folders of `data/` were left out because they are not [`CASE_FOLDERS`].
fn note_other_folders(source: &Source, package: &mut Package) -> Result<()> {
    let other_folders: Vec<String> = source
        .list("data")?
        .into_iter()
        .filter(|entry| entry.is_folder && !CASE_FOLDERS.contains(&entry.name.as_str()))
        .map(|entry| entry.path)
        .collect();
    package.note_all(
        "these folders were left out, because only data/sample and data/secret contain cases",
        &other_folders,
    );
    Ok(())
}

/// Walks `data/`, adds what it finds to the package, and remembers what could not be used.
struct DataReader<'a> {
    kattis: &'a Kattis<'a>,
    output_validator: &'a OutputValidator,
    /// The paths of the input validators.
    input_validators: &'a [String],
    package: &'a mut Package,
    /// The paths of the files that no case or group has used so far.
    unused_files: BTreeSet<String>,
    answers_without_input: Vec<String>,
    /// The paths of the folders that have a group's YAML file, but no case.
    empty_groups: Vec<String>,
    /// Whether some case gives different arguments to two input validators. The setting
    /// `validator_args` cannot express that, since it is one list for all validators.
    validator_args_differ: bool,
}

impl DataReader<'_> {
    /// Adds all cases and groups of `data/` to the package, and returns the tree of folders.
    fn read_root(&mut self) -> Result<Folder> {
        let config = self.read_folder_config("data")?;
        let flags = Flags::of_problem(&self.kattis.metadata).overridden_by(&config);
        let configs = vec![config];

        let mut sample = self.read_folder("sample", &configs, &flags)?;
        if self.kattis.is_code_jam && self.package.problem.cases.is_empty() {
            self.add_samples_of_statement(&mut sample, &flags)?;
        }
        let secret = self.read_folder("secret", &configs, &flags)?;

        let entries = self.kattis.list("data")?;
        let case_indices = self.add_cases(ROOT_NAME, &entries, &flags)?;
        if !case_indices.is_empty() {
            self.package
                .note("the cases directly in data/ were also imported, but are not in any group");
        }

        let mut subfolders = vec![sample, secret];
        subfolders.retain(|folder| folder.total_case_count() > 0);
        Ok(Folder {
            name: ROOT_NAME.into(),
            configs,
            case_indices,
            subfolders,
        })
    }

    /// Adds the samples that lie beside a Code Jam statement to the package, and counts them as the
    /// cases of the folder `sample`. The package must have no cases yet.
    fn add_samples_of_statement(&mut self, sample: &mut Folder, flags: &Flags) -> Result<()> {
        let cases = code_jam::samples_of_statement(self.kattis.source, &mut self.unused_files)?;
        for mut case in cases {
            case.settings = self.settings_from_flags(flags)?;
            self.package.problem.cases.push(case);
            sample.case_indices.end += 1;
        }
        Ok(())
    }

    /// Fails if an answer has no input. Otherwise tells the user which files and groups were left
    /// out. Call this method once, after all folders have been read.
    fn report_unused_data(&mut self) -> Result<()> {
        unused_files::refuse_answers(self.kattis.source, &self.answers_without_input)?;
        unused_files::add_note(self.package, std::mem::take(&mut self.unused_files));
        self.package.note_all(
            "these groups and their points were left out, because they have no cases",
            &self.empty_groups,
        );
        Ok(())
    }

    /// Reads the `test_group.yaml` of the folder at the path `folder`, or else its legacy
    /// `testdata.yaml`. Returns null if the folder has neither file.
    fn read_folder_config(&mut self, folder: &str) -> Result<Node> {
        let config = self.read_config(&format!("{folder}/test_group.yaml"))?;
        if config.is_null() {
            self.read_config(&format!("{folder}/testdata.yaml"))
        } else {
            Ok(config)
        }
    }

    /// Reads the YAML file of a folder or a case, notes its unknown keys, and marks the file as
    /// used. Returns null if there is no file at `path`.
    fn read_config(&mut self, path: &str) -> Result<Node> {
        let config = self.kattis.read_yaml(path)?;
        config.note_ignored_keys(keys::GROUP, self.package);
        self.unused_files.remove(path);
        Ok(config)
    }

    /// Adds a group for the folder `data/NAME` to the package, and then the folder's cases and
    /// subfolders. `outer_configs` are the YAML files of the folders above, the nearest first, and
    /// `outer_flags` are the flags that the folder inherits.
    fn read_folder(
        &mut self,
        name: &str,
        outer_configs: &[Node],
        outer_flags: &Flags,
    ) -> Result<Folder> {
        let path = format!("data/{name}");
        let config = self.read_folder_config(&path)?;
        let flags = outer_flags.overridden_by(&config);
        let mut configs = vec![config];
        configs.extend_from_slice(outer_configs);

        self.package.problem.groups.push(Group {
            name: name.into(),
            ..Group::default()
        });
        let entries = self.kattis.list(&path)?;
        let case_indices = self.add_cases(name, &entries, &flags)?;

        let mut subfolders = Vec::new();
        for entry in entries.iter().filter(|entry| entry.is_folder) {
            if entry.name.ends_with(".files") {
                self.package.cannot_judge(
                    "some cases have extra files for the solution to read (NAME.files)",
                );
                continue;
            }
            let subfolder_name = format!("{name}/{}", entry.name);
            let subfolder = self.read_folder(&subfolder_name, &configs, &flags)?;
            if subfolder.total_case_count() > 0 {
                subfolders.push(subfolder);
            } else if subfolder.has_own_config() {
                self.empty_groups.push(format!("data/{}", subfolder.name));
            }
        }

        Ok(Folder {
            name: name.into(),
            configs,
            case_indices,
            subfolders,
        })
    }

    /// Adds the cases whose files are among `entries`, the entries of `data/FOLDER_NAME`, to the
    /// package. Returns the indices that the new cases have among the problem's cases.
    fn add_cases(
        &mut self,
        folder_name: &str,
        entries: &[Entry],
        flags: &Flags,
    ) -> Result<Range<usize>> {
        let source = self.kattis.source;

        // `CaseFiles` has one path for each file, so a file is represented by its first part.
        let mut files_by_base_name: BTreeMap<&str, CaseFiles> = BTreeMap::new();
        let mut parts_by_first_part: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in find_case_files(self.kattis, entries)? {
            let first_part = file.parts[0];
            let files = files_by_base_name.entry(file.base_name).or_default();
            match file.role {
                FileRole::Input => files.inputs.push(source.root().join(first_part)),
                FileRole::Answer => files.answers.push(source.root().join(first_part)),
            }
            for &part in &file.parts {
                self.unused_files.remove(part);
            }
            parts_by_first_part.insert(first_part, file.parts);
        }

        let first_index = self.package.problem.cases.len();
        for (base_name, files) in files_by_base_name {
            if files.inputs.is_empty() {
                for answer in &files.answers {
                    self.answers_without_input.push(source.relative(answer));
                }
                continue;
            }

            let (input_path, answer_path) = unused_files::input_and_answer_paths(source, files)?;
            let input = source.joined(&parts_by_first_part[input_path.as_str()])?;
            let answer = match answer_path {
                Some(path) => Some(source.joined(&parts_by_first_part[path.as_str()])?),
                None => None,
            };
            let name = join(folder_name, base_name);
            let settings = self.settings_of_case(&name, folder_name, flags)?;
            self.package.problem.cases.push(Case {
                settings,
                ..Case::new(name, input, answer)
            });
        }
        Ok(first_index..self.package.problem.cases.len())
    }

    /// Returns the settings of the case `name`, which lies in the folder `folder_name`. In 2025-09
    /// the case may have a YAML file of its own, whose keys override `folder_flags`.
    fn settings_of_case(
        &mut self,
        name: &str,
        folder_name: &str,
        folder_flags: &Flags,
    ) -> Result<Settings> {
        let config = match self.kattis.version {
            Version::Legacy => Node::default(),
            Version::Modern => self.read_config(&format!("data/{name}.yaml"))?,
        };
        let mut settings = self.settings_from_flags(&folder_flags.overridden_by(&config))?;

        // A custom validator may keep anything in an answer that the statement does not show, so
        // only the answer of a sample has to be a valid output.
        if *self.output_validator == OutputValidator::Custom && !is_within(folder_name, "sample") {
            settings.valid_answers = Some(false);
        }
        Ok(settings)
    }

    /// Turns the `flags` of a case into casebook's settings for the case. Marks the problem as
    /// unsupported if the flags give arguments to the solution.
    fn settings_from_flags(&mut self, flags: &Flags) -> Result<Settings> {
        if flags.has_solution_args()? {
            self.package
                .cannot_judge("some cases pass command-line arguments to the solution (`args`)");
        }

        let mut settings = Settings::default();
        match self.output_validator {
            OutputValidator::Default => settings.set_comparison(flags.comparison()?),
            OutputValidator::Custom => {
                settings.checker_args = none_if_empty(flags.checker_args()?);
                // Some of Code Jam's answers, even to samples, are only notes for the judge.
                if self.kattis.is_code_jam {
                    settings.valid_answers = Some(false);
                }
            }
        }

        let mut argument_lists = Vec::new();
        for path in self.input_validators {
            argument_lists.push(flags.input_validator_args(path)?);
        }
        // A case has one list of arguments for all validators, so the lists have to be equal.
        argument_lists.dedup();
        if argument_lists.len() > 1 {
            self.validator_args_differ = true;
        }
        settings.validator_args = argument_lists.pop().and_then(none_if_empty);
        Ok(settings)
    }
}

/// Returns `None` for an empty list of arguments, so that `problem.toml` gets no key for the list.
fn none_if_empty(args: Vec<String>) -> Option<Vec<String>> {
    if args.is_empty() { None } else { Some(args) }
}
