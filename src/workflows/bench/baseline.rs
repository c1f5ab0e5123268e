//! Reads and writes baselines. A baseline is a set of timings that is kept for later comparison,
//! in `benches/baselines/NAME.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::BenchResults;
use crate::model::statistics::Summary;
use crate::model::{Machine, Metric};
use crate::support::git::CommitId;
use crate::support::json::JsonFileType;
use crate::support::{Diagnostic, Digest, files, paths, text};

/// The folder of the baselines, relative to the archive's root. Neither `cargo clean` nor casebook
/// removes anything there.
const FOLDER: &str = "benches/baselines";

const FILE_TYPE: JsonFileType = JsonFileType {
    kind: "casebook baseline",
    format: 1,
    name: "baseline",
    advice: "move or delete the file, or choose another name",
};

const MAX_NAME_BYTES: usize = 100;

/// A stored time of this many microseconds (about 13 days) or more shows that the file is damaged.
const IMPOSSIBLE_CPU_MICROS: u64 = 1 << 40;

/// The name of a baseline. Parsing accepts only names that are safe to use as a file name.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct BaselineName(String);

impl BaselineName {
    /// Returns the path of the baseline's file, relative to the archive's root.
    pub(crate) fn file(&self) -> PathBuf {
        Path::new(FOLDER).join(format!("{self}.json"))
    }

    fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for BaselineName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_allowed = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        let is_valid = text.starts_with(char::is_alphanumeric)
            && text.chars().all(is_allowed)
            && text.len() <= MAX_NAME_BYTES;
        if !is_valid {
            return Err(
                "a name must start with a letter or a digit, contain only letters, digits, `-`, \
                 `_` and `.`, and have at most 100 bytes",
            );
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Display for BaselineName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// The stored runs of one solution on one case.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    problem: String,
    /// The solution's name, as [`stored_solution_name`] gives it.
    solution: String,
    case: String,
    #[serde(rename = "input")]
    pub input_digest: Digest,
    /// The machine that measured the runs. A file leaves this field out where it equals the
    /// machine of the whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
    /// The compiler or interpreter of the solution. The entries of earlier versions have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    /// The commit that was checked out, and whether the working tree differed from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    commit: Option<CommitId>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    uncommitted_changes: bool,
    /// Whether other programs may have slowed the runs down.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    busy: bool,
    /// The CPU time of each run, in microseconds. An entry fills only one of the three lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cpu_us: Vec<u64>,
    /// With `--micro`, the time of one call with its parsing in each run, in nanoseconds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    call_ns: Vec<u64>,
    /// With `--instructions`, the count of each run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instructions: Vec<u64>,
}

/// Identifies an entry. The order of the fields is the order in which a file sorts its entries.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EntryKey {
    problem: String,
    solution: String,
    case: String,
    metric: Metric,
}

impl Entry {
    /// Returns the statistics of the stored times, or `None` if the entry has no times.
    pub(super) fn summary(&self, resolution: Duration) -> Option<Summary> {
        let mut times: Vec<Duration> = self
            .cpu_us
            .iter()
            .copied()
            .map(Duration::from_micros)
            .collect();
        times.extend(self.call_ns.iter().copied().map(Duration::from_nanos));
        Some(Summary {
            was_busy: self.busy,
            ..Summary::from_samples(&times, resolution)?
        })
    }

    fn metric(&self) -> Metric {
        if !self.instructions.is_empty() {
            Metric::Instructions
        } else if !self.call_ns.is_empty() {
            Metric::Calls
        } else {
            Metric::Cpu
        }
    }

    fn key(&self) -> EntryKey {
        EntryKey {
            problem: self.problem.clone(),
            solution: self.solution.clone(),
            case: self.case.clone(),
            metric: self.metric(),
        }
    }

    fn has_damaged_times(&self) -> bool {
        let lists = [&self.cpu_us, &self.call_ns, &self.instructions];
        let filled_count = lists.iter().filter(|list| !list.is_empty()).count();
        filled_count != 1
            || self
                .cpu_us
                .iter()
                .any(|&micros| micros >= IMPOSSIBLE_CPU_MICROS)
            || self
                .call_ns
                .iter()
                .any(|&nanos| nanos / 1000 >= IMPOSSIBLE_CPU_MICROS)
            || self.instructions.contains(&0)
    }
}

/// A baseline as its file stores it.
#[derive(Deserialize)]
struct Stored {
    /// The machine of each entry that names no machine of its own.
    machine: Machine,
    cases: Vec<Entry>,
}

/// A baseline that has been read from its file. Every entry has its `machine` filled in.
pub(crate) struct Baseline {
    pub(super) name: BaselineName,
    entries: BTreeMap<EntryKey, Entry>,
}

impl Baseline {
    /// Reads the baseline called `name` from the archive at `root`. A missing baseline is an error.
    pub(crate) fn load(root: &Path, name: &BaselineName) -> Result<Self> {
        Self::read_if_exists(root, name)?.with_context(|| missing_baseline_message(root, name))
    }

    /// Checks that [`Baseline::save`] will be able to work, so that a command can fail before it
    /// spends time on measuring.
    pub(crate) fn check_saving(root: &Path, name: &BaselineName) -> Result<()> {
        paths::check_portable(name.as_str())?;
        // Saving keeps the entries of an existing file, so that file must be readable.
        Self::read_if_exists(root, name)?;

        let folder = root.join(FOLDER);
        let nearest_existing_folder = folder
            .ancestors()
            .find(|ancestor| ancestor.exists())
            .unwrap_or(root);
        tempfile::tempfile_in(nearest_existing_folder)
            .with_context(|| format!("cannot write in {FOLDER}/"))?;
        Ok(())
    }

    /// Stores the times of the cases that passed in the baseline called `name`, and keeps the
    /// baseline's entries for all other cases. Returns how many cases it stored.
    pub(crate) fn save(root: &Path, name: &BaselineName, results: &BenchResults) -> Result<usize> {
        let new_entries = entries_of_passed_cases(root, results);
        let stored_count = new_entries.len();
        if stored_count == 0 {
            return Ok(0);
        }

        // Two commands that save at once must not lose each other's entries.
        let _lock = files::lock_folder(&root.join(FOLDER))?;
        let mut entries = match Self::read_if_exists(root, name)? {
            Some(old_baseline) => old_baseline.entries,
            None => BTreeMap::new(),
        };
        for entry in new_entries {
            entries.insert(entry.key(), entry);
        }

        let document = format_file(entries, &results.origin.machine)?;
        files::write_atomically(&root.join(name.file()), document)?;
        Ok(stored_count)
    }

    /// Returns the stored runs of a solution on a case, if the baseline has any. `solution` is a
    /// name from [`stored_solution_name`].
    pub(super) fn entry(
        &self,
        problem: &str,
        solution: &str,
        case: &str,
        metric: Metric,
    ) -> Option<&Entry> {
        self.entries.get(&EntryKey {
            problem: problem.into(),
            solution: solution.into(),
            case: case.into(),
            metric,
        })
    }

    /// Returns whether any entry was measured in `metric`.
    pub(super) fn has_metric(&self, metric: Metric) -> bool {
        self.entries.keys().any(|key| key.metric == metric)
    }

    /// Reads the baseline called `name`. Returns `None` if it has no file, and an error if its
    /// file is unreadable or damaged.
    fn read_if_exists(root: &Path, name: &BaselineName) -> Result<Option<Self>, Diagnostic> {
        let path = root.join(name.file());
        // If the check itself fails, the attempt to read the file reports the reason.
        if matches!(path.try_exists(), Ok(false)) {
            return Ok(None);
        }
        let file: Stored = FILE_TYPE
            .read(&path)
            .map_err(|error| error.relative_to(root))?;

        let mut entries = BTreeMap::new();
        for mut entry in file.cases {
            if entry.has_damaged_times() {
                let Entry { problem, case, .. } = entry;
                let message = format!(
                    "the times of `{problem}::{case}` are damaged; {}",
                    FILE_TYPE.advice
                );
                return Err(Diagnostic::in_file(&name.file(), message));
            }
            if entry.machine.is_none() {
                entry.machine = Some(file.machine.clone());
            }
            entries.insert(entry.key(), entry);
        }
        Ok(Some(Self {
            name: name.clone(),
            entries,
        }))
    }
}

/// Returns the error message for a baseline that does not exist. The message suggests a baseline
/// with a similar name, if the archive has one.
fn missing_baseline_message(root: &Path, name: &BaselineName) -> String {
    let mut existing_names = Vec::new();
    if let Ok(folder_entries) = fs::read_dir(root.join(FOLDER)) {
        for file in folder_entries.flatten() {
            if let Some(stem) = file.file_name().to_string_lossy().strip_suffix(".json") {
                existing_names.push(stem.to_owned());
            }
        }
    }

    let suggestion = text::did_you_mean(name.as_str(), existing_names.iter().map(String::as_str));
    format!(
        "there is no baseline `{name}` in {FOLDER}/; \
         make it with `casebook bench --save-baseline {name}`{suggestion}"
    )
}

/// Returns an entry for each case that passed, was timed, and has a digest of its input.
fn entries_of_passed_cases(root: &Path, results: &BenchResults) -> Vec<Entry> {
    let mut entries = Vec::new();
    for case in results.cases() {
        let samples = &case.samples;
        if case.result.outcome.fails() || samples.is_empty() {
            continue;
        }
        let Some(input_digest) = case.input_digest else {
            continue;
        };

        let id = &case.result.id;
        let mut entry = Entry {
            problem: id.problem.clone(),
            solution: stored_solution_name(root, &id.solution),
            case: id.case.clone(),
            input_digest,
            machine: None,
            compiler: case.compiler.clone(),
            commit: results.origin.commit.clone(),
            uncommitted_changes: results.origin.uncommitted_changes,
            busy: results.metric != Metric::Instructions && case.was_busy,
            cpu_us: Vec::new(),
            call_ns: Vec::new(),
            instructions: Vec::new(),
        };
        for sample in samples {
            match results.metric {
                Metric::Cpu => entry.cpu_us.push(sample.time.as_micros() as u64),
                Metric::Calls => entry.call_ns.push(sample.whole_time().as_nanos() as u64),
                Metric::Instructions => entry.instructions.extend(sample.instructions),
            }
        }
        entries.push(entry);
    }
    entries
}

/// Returns the JSON text of a baseline's file, with `file_machine` as the machine of the whole
/// file. Each entry gets one line, which keeps a diff of the file readable.
fn format_file(entries: BTreeMap<EntryKey, Entry>, file_machine: &Machine) -> Result<String> {
    let mut lines = Vec::new();
    for mut entry in entries.into_values() {
        if entry.machine.as_ref() == Some(file_machine) {
            entry.machine = None;
        }
        lines.push(format!("    {}", serde_json::to_string(&entry)?));
    }
    Ok(format!(
        "{{\n  \"kind\": \"{}\",\n  \"format\": {},\n  \"machine\": {},\n  \
         \"cases\": [\n{}\n  ]\n}}\n",
        FILE_TYPE.kind,
        FILE_TYPE.format,
        serde_json::to_string(file_machine)?,
        lines.join(",\n")
    ))
}

/// Returns the name under which a baseline stores a solution. A solution that was given as a file
/// is stored by its path relative to `root`, so the way the user typed the path does not matter.
pub(super) fn stored_solution_name(root: &Path, solution_name: &str) -> String {
    let typed_path = Path::new(solution_name);
    if typed_path.extension().is_some()
        && let Ok(file) = paths::canonical(typed_path)
    {
        return paths::with_forward_slashes(paths::relative_to(&file, root));
    }
    solution_name.into()
}
