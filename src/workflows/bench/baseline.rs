//! Timings that are kept for later comparison, in `benches/baselines/NAME.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Bench;
use crate::model::statistics::Summary;
use crate::support::json::Sort;
use crate::support::{Diagnostic, Digest, files, os, paths, text};

/// Under the archive's root, where neither `cargo clean` nor casebook removes anything.
const FOLDER: &str = "benches/baselines";
const SORT: Sort = Sort {
    kind: "casebook baseline",
    format: 1,
    name: "baseline",
    cure: "move or delete the file, or choose another name",
};

/// A baseline's name, which is safe as a file's.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Name(String);

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let plain = text
            .chars()
            .all(|it| it.is_alphanumeric() || "-_.".contains(it));
        match plain && text.len() <= 100 && text.starts_with(char::is_alphanumeric) {
            true => Ok(Self(text.into())),
            false => Err(
                "a name starts with a letter or a digit, goes on with those, \
                          `-`, `_` and `.`, and has at most 100 bytes",
            ),
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Name {
    /// Its file, from the archive's root on.
    pub(crate) fn file(&self) -> PathBuf {
        Path::new(FOLDER).join(format!("{self}.json"))
    }
}

/// As much of a computer as bears on its times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    processor: Option<String>,
    arch: String,
    cores: usize,
}

impl Machine {
    pub(crate) fn this() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            processor: os::processor(),
            arch: std::env::consts::ARCH.into(),
            cores,
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.processor.as_ref().unwrap_or(&self.arch);
        write!(
            formatter,
            "{name}, {} core{}",
            self.cores,
            if self.cores == 1 { "" } else { "s" }
        )
    }
}

/// The runs of one solution on one case.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    problem: String,
    solution: String,
    case: String,
    pub input: Digest,
    /// Written only where it is not that of the whole file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
    cpu_us: Vec<u64>,
}

impl Entry {
    fn key(&self) -> [String; 3] {
        [&self.problem, &self.solution, &self.case].map(String::clone)
    }

    pub(super) fn summary(&self) -> Option<Summary> {
        Summary::of(
            &self
                .cpu_us
                .iter()
                .copied()
                .map(Duration::from_micros)
                .collect::<Vec<_>>(),
        )
    }
}

#[derive(Deserialize)]
struct Stored {
    machine: Machine,
    cases: Vec<Entry>,
}

/// A baseline as it was read. Each entry has its machine.
pub(crate) struct Baseline {
    pub(super) name: Name,
    entries: BTreeMap<[String; 3], Entry>,
}

impl Baseline {
    /// The baseline of this name, which must exist.
    pub(crate) fn load(root: &Path, name: &Name) -> Result<Self> {
        Self::read(root, name)?.with_context(|| {
            let files = fs::read_dir(root.join(FOLDER))
                .into_iter()
                .flatten()
                .flatten();
            let files: Vec<String> = files
                .map(|file| file.file_name().to_string_lossy().into())
                .collect();
            let near = text::suggest(
                &name.0,
                files.iter().filter_map(|it| it.strip_suffix(".json")),
            );
            format!(
                "there is no baseline `{name}` in {FOLDER}/; \
                 make it with `casebook bench --save-baseline {name}`{near}"
            )
        })
    }

    /// Fails now if [`Baseline::save`] would later.
    pub(crate) fn check_saving(root: &Path, name: &Name) -> Result<()> {
        paths::vet(&name.0)?;
        Self::read(root, name)?;
        let folder = root.join(FOLDER);
        let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(root);
        tempfile::tempfile_in(nearest)
            .map(drop)
            .with_context(|| format!("cannot write in {FOLDER}/"))
    }

    /// Adds the cases that passed, keeps every other entry, and says how many it added.
    pub(crate) fn save(root: &Path, name: &Name, bench: &Bench) -> Result<usize> {
        let fresh: Vec<Entry> = bench
            .cases()
            .filter(|case| !case.result.outcome.fails() && !case.timing.samples.is_empty())
            .filter_map(|case| {
                Some(Entry {
                    problem: case.result.id.problem.clone(),
                    solution: solution_key(root, &case.result.id.solution),
                    case: case.result.id.case.clone(),
                    input: case.input?,
                    machine: None,
                    cpu_us: case
                        .timing
                        .samples
                        .iter()
                        .map(|cpu| cpu.as_micros() as u64)
                        .collect(),
                })
            })
            .collect();
        let added = fresh.len();
        if added == 0 {
            return Ok(0);
        }
        // Two commands that save at once must not lose each other's entries.
        let _turn = files::take_turn(&root.join(FOLDER))?;
        let mut entries = Self::read(root, name)?
            .map(|old| old.entries)
            .unwrap_or_default();
        entries.extend(fresh.into_iter().map(|entry| (entry.key(), entry)));

        // An entry on each line keeps a diff of the file readable.
        let mut lines = Vec::new();
        for mut entry in entries.into_values() {
            entry.machine.take_if(|machine| *machine == bench.machine);
            lines.push(format!("    {}", serde_json::to_string(&entry)?));
        }
        let document = format!(
            "{{\n  \"kind\": \"{}\",\n  \"format\": {},\n  \"machine\": {},\n  \
             \"cases\": [\n{}\n  ]\n}}\n",
            SORT.kind,
            SORT.format,
            serde_json::to_string(&bench.machine)?,
            lines.join(",\n")
        );
        files::write_atomically(&root.join(name.file()), document)?;
        Ok(added)
    }

    pub(super) fn entry(&self, problem: &str, solution: &str, case: &str) -> Option<&Entry> {
        self.entries
            .get(&[problem, solution, case].map(String::from))
    }

    /// `None` if there is no such file.
    fn read(root: &Path, name: &Name) -> Result<Option<Self>, Diagnostic> {
        let file = root.join(name.file());
        if !file.try_exists().unwrap_or(true) {
            return Ok(None);
        }
        let Stored { machine, cases } = SORT.read(&file).map_err(|error| error.within(root))?;
        let mut entries = BTreeMap::new();
        for mut entry in cases {
            if entry.cpu_us.is_empty() || entry.cpu_us.iter().any(|&micros| micros >> 40 > 0) {
                let Entry { problem, case, .. } = entry;
                let message = format!(
                    "the times of `{problem}::{case}` are damaged; {}",
                    SORT.cure
                );
                return Err(Diagnostic::in_file(&name.file(), message));
            }
            entry.machine.get_or_insert_with(|| machine.clone());
            entries.insert(entry.key(), entry);
        }
        Ok(Some(Self {
            name: name.clone(),
            entries,
        }))
    }
}

/// What a baseline calls a solution: for a file, its path from the root, however that was typed.
pub(super) fn solution_key(root: &Path, solution: &str) -> String {
    let typed = Path::new(solution);
    let file = paths::real(typed)
        .ok()
        .filter(|_| typed.extension().is_some());
    file.map_or(solution.into(), |file| {
        paths::slashed(paths::relative(&file, root))
    })
}
