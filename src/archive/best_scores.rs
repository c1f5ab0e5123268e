//! Stores the best raw score that each input of an optimisation problem has had.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Archive;
use crate::model::{Objective, Problem};
use crate::support::files::{lock_folder, write_atomically};
use crate::support::json::JsonFileType;
use crate::support::{Diagnostic, Digest};

/// How a file of best scores labels itself, and what errors say about a damaged file.
const FILE_KIND: JsonFileType = JsonFileType {
    kind: "best-scores",
    format: 1,
    name: "list of best scores",
    advice: "fix it, or delete it to start again",
};

/// The contents of a problem's `best-scores.json`.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a list of best scores")]
pub(crate) struct BestScores {
    kind: String,
    format: u32,
    objective: Objective,
    /// The key is the digest of the input. So a best score survives when its case is renamed, but
    /// not when the input changes.
    inputs: BTreeMap<String, BestScore>,
}

/// The best score for one input.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "a best score")]
pub(crate) struct BestScore {
    pub score: f64,
    /// The name of the solution that reached the score first.
    pub solution: String,
    /// The name that the input's case had then.
    pub case: String,
}

impl Archive {
    /// Returns the path of the file with the best scores of `problem`. The file is beside the
    /// problem's cases if they belong to an archive, and otherwise in the cache.
    pub(crate) fn best_scores_path(&self, problem: &Problem) -> PathBuf {
        let file_name = match &problem.part {
            Some(part) => format!("best-scores.{part}.json"),
            None => "best-scores.json".to_owned(),
        };
        if self.has_runner_toml() && problem.folder.starts_with(self.cases_dir()) {
            return problem.folder.join(file_name);
        }
        let folder_digest = Digest::of_value(&problem.folder).to_string();
        self.cache.join("bests").join(folder_digest).join(file_name)
    }
}

impl BestScores {
    /// Reads the file at `path`. A missing file holds no scores. Fails if the file is damaged, or
    /// was written for the opposite `objective`.
    pub(crate) fn read(path: &Path, objective: Objective) -> Result<Self, Diagnostic> {
        if path.symlink_metadata().is_err() {
            return Ok(Self {
                kind: FILE_KIND.kind.into(),
                format: FILE_KIND.format,
                objective,
                inputs: BTreeMap::new(),
            });
        }

        let best_scores: Self = FILE_KIND.read(path)?;
        if best_scores.objective != objective {
            let message = "these best scores were saved for the opposite `objective`; delete the \
                           file to start again";
            return Err(Diagnostic::in_file(path, message));
        }
        Ok(best_scores)
    }

    /// Returns the best score for the input with this digest, or `None` if it has had no score.
    pub(crate) fn score_for(&self, input: Digest) -> Option<f64> {
        self.inputs.get(&input.to_string()).map(|best| best.score)
    }

    /// Stores each of `scores` that beats the score in the file at `path`. Each score comes with
    /// the digest of its input. If no score is better, the file is not written.
    pub(crate) fn improve(
        path: &Path,
        objective: Objective,
        scores: Vec<(Digest, BestScore)>,
    ) -> Result<()> {
        let _folder_lock = lock_folder(path.parent().unwrap_or(path))?;
        let mut best_scores = Self::read(path, objective)?;

        let mut is_changed = false;
        for (input, candidate) in scores {
            let is_better = match best_scores.score_for(input) {
                Some(best) => objective.prefers(candidate.score, best),
                None => true,
            };
            if is_better {
                best_scores.inputs.insert(input.to_string(), candidate);
                is_changed = true;
            }
        }

        if is_changed {
            write_atomically(path, serde_json::to_string_pretty(&best_scores)? + "\n")?;
        }
        Ok(())
    }
}
