//! The best raw score that each input of an optimisation problem has had.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Archive;
use crate::model::{Objective, Problem};
use crate::support::files::{take_turn, write_atomically};
use crate::support::json::Sort;
use crate::support::{Diagnostic, Digest};

const SORT: Sort = Sort {
    kind: "best-scores",
    format: 1,
    name: "list of best scores",
    cure: "mend it, or delete it to start afresh",
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Bests {
    kind: String,
    format: u32,
    objective: Objective,
    /// By the digest of the input, so that a best outlives a new name and not a new input.
    inputs: BTreeMap<String, Best>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Best {
    pub score: f64,
    /// Who had it first, and where.
    pub solution: String,
    pub case: String,
}

impl Archive {
    /// Beside the problem's cases, unless those are no archive's.
    pub(crate) fn bests_path(&self, problem: &Problem) -> PathBuf {
        let part = problem
            .part
            .as_ref()
            .map(|part| format!(".{part}"))
            .unwrap_or_default();
        let name = format!("best-scores{part}.json");
        match self.is_real() && problem.folder.starts_with(self.cases_dir()) {
            true => problem.folder.join(name),
            false => self
                .cache
                .join("bests")
                .join(Digest::of_value(&problem.folder).to_string())
                .join(name),
        }
    }
}

impl Bests {
    /// There are none if there is no such file.
    pub(crate) fn read(path: &Path, objective: Objective) -> Result<Self, Diagnostic> {
        if path.symlink_metadata().is_err() {
            let (kind, format, inputs) = (SORT.kind.into(), SORT.format, BTreeMap::new());
            return Ok(Self {
                kind,
                format,
                objective,
                inputs,
            });
        }
        let other =
            "these scores are the best for the other `objective`; delete the file to start afresh";
        let bests: Self = SORT.read(path)?;
        (bests.objective == objective)
            .then_some(bests)
            .ok_or_else(|| Diagnostic::in_file(path, other))
    }

    pub(crate) fn of(&self, input: Digest) -> Option<f64> {
        self.inputs.get(&input.to_string()).map(|best| best.score)
    }

    /// Stores those of `scores` that beat what the file has now. If none does, it is left alone.
    pub(crate) fn improve(
        path: &Path,
        objective: Objective,
        scores: Vec<(Digest, Best)>,
    ) -> Result<()> {
        let _turn = take_turn(path.parent().unwrap_or(path))?;
        let (mut bests, mut is_changed) = (Self::read(path, objective)?, false);
        for (input, new) in scores {
            if bests
                .of(input)
                .is_none_or(|best| objective.prefers(new.score, best))
            {
                bests.inputs.insert(input.to_string(), new);
                is_changed = true;
            }
        }
        if is_changed {
            write_atomically(path, serde_json::to_string_pretty(&bests)? + "\n")
        } else {
            Ok(())
        }
    }
}
