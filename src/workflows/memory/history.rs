//! Keeps a summary of each run, and lists the latest runs with their scores on one scale.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::reuse::RememberedRun;
use super::section::Section;
use super::store::Store;
use crate::archive::Archive;
use crate::archive::best_scores::BestScores;
use crate::engine::Request;
use crate::model::{CaseCounts, CaseData, Content, Mark, Objective, PastRun, Score, Verdict};
use crate::support::git::{self, CommitId};
use crate::support::{Diagnostic, Digest, paths};

/// What the history says about the command of a run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunLabels {
    /// The variables of `--env`.
    pub env: BTreeMap<String, String>,
    /// The other flags that say how to judge, such as `--checked`.
    pub flags: Vec<String>,
}

/// The result of `history`.
pub(crate) struct History {
    /// The latest runs, oldest first. A run of several solutions has an entry for each.
    pub runs: Vec<PastRun>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Serialize, Deserialize)]
struct StoredRun {
    /// The digest of the folder, for a run outside any archive. All such folders share one cache.
    loose_folder: Option<Digest>,
    time: SystemTime,
    commit: Option<CommitId>,
    labels: RunLabels,
    sections: Vec<StoredSection>,
}

/// The summary of one solution of one problem.
#[derive(Serialize, Deserialize)]
struct StoredSection {
    problem: String,
    /// Every main solution is called `main` here, so that all problems and parts share one entry.
    solution: String,
    counts: CaseCounts,
    cpu: Option<Duration>,
    score: Option<f64>,
    max_score: Option<f64>,
    /// The digest of the cases that ran. It is `None` if none did.
    case_set: Option<Digest>,
    raw_scores: Option<RawScores>,
}

/// The scores in an optimisation problem.
#[derive(Serialize, Deserialize)]
struct RawScores {
    objective: Objective,
    /// The problem's file of best scores, from the archive's root if it lies below that.
    best_scores_file: PathBuf,
    cases: Vec<ScoredCase>,
}

#[derive(Serialize, Deserialize)]
struct ScoredCase {
    input: Digest,
    verdict: Verdict,
    score: Option<f64>,
}

/// Adds a run that has just ended to the history.
pub(super) fn add_run(
    archive: &Archive,
    store: &Store,
    sections: &[Section<'_>],
    remembered: &RememberedRun,
    labels: &RunLabels,
) {
    let run = StoredRun {
        loose_folder: loose_folder(archive),
        time: SystemTime::now(),
        commit: present_commit(&archive.root),
        labels: labels.clone(),
        sections: sections
            .iter()
            .map(|section| StoredSection::new(archive, section, remembered))
            .collect(),
    };
    store.add_run(run.time, &run);
}

fn loose_folder(archive: &Archive) -> Option<Digest> {
    if archive.has_runner_toml() {
        None
    } else {
        Some(Digest::of_value(&archive.root))
    }
}

/// Returns the commit that is checked out. git is started only if there is a repository.
fn present_commit(root: &Path) -> Option<CommitId> {
    if root.ancestors().any(|folder| folder.join(".git").exists()) {
        git::head_commit(root)
    } else {
        None
    }
}

impl StoredSection {
    fn new(archive: &Archive, section: &Section<'_>, remembered: &RememberedRun) -> Self {
        let heading = section.heading;
        let mut counts = CaseCounts::default();
        let mut cpu = None;
        for result in section.results {
            let outcome = &result.outcome;
            counts.cases += 1;
            counts.passed += usize::from(outcome.verdict == Verdict::AC);
            counts.failed += usize::from(outcome.fails());
            counts.cached += usize::from(outcome.is_reused);
            cpu = add_times(cpu, outcome.usage.and_then(|usage| usage.cpu));
        }

        Self {
            problem: heading.problem.clone(),
            solution: section.solution_name.trim_start_matches("./").into(),
            counts,
            cpu,
            score: heading.score,
            max_score: heading.max_score,
            case_set: case_set_of(section, remembered),
            raw_scores: raw_scores_of(archive, section),
        }
    }
}

fn add_times(sum: Option<Duration>, time: Option<Duration>) -> Option<Duration> {
    match (sum, time) {
        (Some(sum), Some(time)) => Some(sum + time),
        _ => sum.or(time),
    }
}

/// Returns a digest of the cases of `section` that ran, or `None` if none did.
fn case_set_of(section: &Section<'_>, remembered: &RememberedRun) -> Option<Digest> {
    let problem = section.problem.problem();
    let mut digests = Vec::new();
    for (case, result) in problem.cases.iter().zip(section.results) {
        let outcome = &result.outcome;
        if outcome.usage.is_none() {
            continue;
        }
        // Raw scores belong to their inputs, whatever the cases are called.
        if let Some(input) = outcome.evidence.input_digest {
            digests.push(input);
            continue;
        }
        let content = match &case.data {
            CaseData::Stored {
                input: Content::Text(text),
                ..
            } => Digest::of(text),
            CaseData::Generated(generated) => {
                Digest::of_value(&(generated, outcome.evidence.input_bytes))
            }
            _ => remembered.identity_of_files(&result.id).unwrap_or_default(),
        };
        digests.push(Digest::of(&case.name).followed_by(content));
    }
    let cases = digest_of_set(digests)?;
    Some(Digest::of_value(&(&problem.id, &problem.part, cases)))
}

/// Returns one digest of `digests`, in whatever order they come, or `None` if there are none.
fn digest_of_set(mut digests: Vec<Digest>) -> Option<Digest> {
    digests.sort_by_key(|digest| digest.0);
    digests.into_iter().reduce(Digest::followed_by)
}

fn raw_scores_of(archive: &Archive, section: &Section<'_>) -> Option<RawScores> {
    let objective = section.heading.objective?;
    let mut cases = Vec::new();
    for result in section.results {
        let outcome = &result.outcome;
        if let Some(input) = outcome.evidence.input_digest {
            cases.push(ScoredCase {
                input,
                verdict: outcome.verdict,
                score: outcome.score.and_then(Score::raw),
            });
        }
    }
    let file = archive.best_scores_path(section.problem.problem());
    Some(RawScores {
        objective,
        best_scores_file: paths::relative_to(&file, &archive.root),
        cases,
    })
}

/// Returns the latest `limit` runs, with only the problems that `request` selects. The error says
/// that there is no such archive or problem.
pub(crate) fn history(request: &Request, limit: usize) -> Result<History> {
    let archive = match Archive::find(&request.folder)? {
        Some(archive) => archive,
        None => Archive::loose(&request.folder)?,
    };
    let mut runs: Vec<StoredRun> = Store::of(&archive, &request.folder).read_runs();
    let loose_folder = loose_folder(&archive);
    runs.retain(|run| run.loose_folder == loose_folder);
    if runs.is_empty() {
        // A folder that is in no archive has a history only if loose files were judged there.
        Archive::around(&request.folder)?;
    }

    if let Some(ids) = selected_ids(request, &archive, &runs)? {
        for run in &mut runs {
            run.sections
                .retain(|section| ids.contains(&section.problem));
        }
        runs.retain(|run| !run.sections.is_empty());
    }

    let mut warnings = Vec::new();
    let bests = TodaysBests::find(&archive, &runs, &mut warnings);
    let latest_runs = &runs[runs.len().saturating_sub(limit)..];
    Ok(History {
        runs: latest_runs
            .iter()
            .flat_map(|run| run.entries(&bests))
            .collect(),
        warnings,
    })
}

/// Returns the ids of the problems that `request` is about, or `None` if it is about all.
fn selected_ids(
    request: &Request,
    archive: &Archive,
    runs: &[StoredRun],
) -> Result<Option<Vec<String>>> {
    if request.names_cases() {
        bail!("this command needs a problem, not a case; remove `::…`");
    }
    // The history also has problems that are gone, and folders of cases that are no problems.
    let mut sections = runs.iter().flat_map(|run| &run.sections);
    if sections.any(|section| request.filters.contains(&section.problem)) {
        return Ok(Some(request.filters.clone()));
    }
    if !archive.has_runner_toml() {
        return Ok(Some(request.filters.clone()).filter(|ids| !ids.is_empty()));
    }

    let plan = request.select(archive)?;
    if !plan.has_filters {
        return Ok(None);
    }
    let problems = plan.problems.into_iter();
    let mut ids: Vec<String> = problems.map(|problem| problem.shared.id).collect();
    for error in plan.errors {
        match error.problem {
            // A problem whose files are broken today still has its earlier runs.
            Some(id) => ids.push(id),
            None => bail!(error.relative_to(&archive.root)),
        }
    }
    Ok(Some(ids))
}

/// The best score on each input, by the file of best scores that its problem has.
struct TodaysBests<'a> {
    by_file: HashMap<&'a Path, ProblemBests>,
}

struct ProblemBests {
    /// The objective in the latest run.
    objective: Objective,
    /// This is `None` if the file cannot be used.
    saved: Option<BestScores>,
    /// The best scores in the history, for the inputs that the file lacks.
    in_history: HashMap<Digest, f64>,
}

impl<'a> TodaysBests<'a> {
    fn find(archive: &Archive, runs: &'a [StoredRun], warnings: &mut Vec<Diagnostic>) -> Self {
        let mut by_file = HashMap::new();
        let latest_first = runs.iter().rev().flat_map(|run| &run.sections);
        for scores in latest_first.filter_map(|section| section.raw_scores.as_ref()) {
            let file = scores.best_scores_file.as_path();
            let bests = by_file.entry(file).or_insert_with(|| {
                let saved = BestScores::read(&archive.root.join(file), scores.objective);
                if let Err(error) = &saved {
                    warnings.push(error.clone().relative_to(&archive.root));
                }
                ProblemBests {
                    objective: scores.objective,
                    saved: saved.ok(),
                    in_history: HashMap::new(),
                }
            });
            if scores.objective == bests.objective {
                bests.add(scores);
            }
        }
        Self { by_file }
    }

    /// Returns the mean of `scores` relative to the bests. Scores for another objective than
    /// today's have none.
    fn mean_relative(&self, scores: &RawScores) -> Option<f64> {
        let bests = &self.by_file[scores.best_scores_file.as_path()];
        if scores.objective != bests.objective {
            return None;
        }
        let mut marks = Vec::new();
        let mut best_scores = Vec::new();
        for case in &scores.cases {
            marks.push(Mark {
                name: "",
                verdict: case.verdict,
                score: case.score.map(Score::Raw),
            });
            best_scores.push(bests.score_for(case.input));
        }
        scores.objective.mean_relative(&marks, &best_scores)
    }
}

impl ProblemBests {
    fn add(&mut self, scores: &RawScores) {
        for case in &scores.cases {
            if let Some(score) = case.score {
                let best = self.in_history.entry(case.input).or_insert(score);
                *best = self.objective.better(*best, score);
            }
        }
    }

    fn score_for(&self, input: Digest) -> Option<f64> {
        let saved = self.saved.as_ref().and_then(|saved| saved.score_for(input));
        saved.or(self.in_history.get(&input).copied())
    }
}

impl StoredRun {
    /// Returns an entry for each solution of the run.
    fn entries(&self, bests: &TodaysBests<'_>) -> Vec<PastRun> {
        let mut solutions: Vec<&str> = Vec::new();
        for section in &self.sections {
            if !solutions.contains(&&*section.solution) {
                solutions.push(&section.solution);
            }
        }
        let solutions = solutions.into_iter();
        solutions.map(|name| self.entry(name, bests)).collect()
    }

    fn entry(&self, solution: &str, bests: &TodaysBests<'_>) -> PastRun {
        let mut sections: Vec<&StoredSection> = self.sections.iter().collect();
        sections.retain(|section| section.solution == solution);
        let case_sets = sections.iter().filter_map(|section| section.case_set);

        let mut entry = PastRun {
            time: self.time,
            commit: self.commit.clone(),
            env: self.labels.env.clone(),
            flags: self.labels.flags.clone(),
            solution: solution.into(),
            problems: Vec::new(),
            counts: CaseCounts::default(),
            cpu: None,
            score: None,
            max_score: None,
            mean_relative: None,
            case_set: digest_of_set(case_sets.collect()),
        };
        let mut means = Vec::new();
        for section in &sections {
            entry.problems.push(section.problem.clone());
            entry.counts.add(section.counts);
            entry.cpu = add_times(entry.cpu, section.cpu);
            if let Some(scores) = &section.raw_scores {
                means.extend(bests.mean_relative(scores));
            }
        }
        entry.problems.dedup();

        // The scores of different problems have different units, and so have no sum.
        if entry.problems.len() == 1 {
            entry.score = sections.iter().map(|section| section.score).sum();
            entry.max_score = sections.iter().map(|section| section.max_score).sum();
        }
        if !means.is_empty() {
            entry.mean_relative = Some(means.iter().sum::<f64>() / means.len() as f64);
        }
        entry
    }
}
