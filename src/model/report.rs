//! What a run found. The names of serialised fields are a promise.

use std::collections::HashMap;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use super::{
    Aggregate, Group, GroupTree, Groups, Limits, Mark, Objective, OnReject, Origin, Outcome,
    Problem, Protection, Score, Scoring, Shard, Verdict,
};
use crate::support::Diagnostic;

/// The version of the JSON reports and events, which they have as `format`.
pub(crate) const FORMAT: u32 = 1;

/// How a command ends, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Passed,
    Failed,
    JudgeError,
    /// The flags or the configuration are wrong, or nothing was selected.
    Unusable,
}

impl Status {
    /// Returns the status of one case. `failed` is whether the case fails the run.
    pub(crate) fn of_case(verdict: Verdict, failed: bool) -> Self {
        match verdict {
            Verdict::JE => Self::JudgeError,
            _ if failed => Self::Failed,
            _ => Self::Passed,
        }
    }

    /// Returns the status of a whole command, which is the worst of `statuses`. Any of `errors`
    /// makes it `Unusable`, and an interruption makes it at least `Failed`.
    pub(crate) fn of_all(
        statuses: impl Iterator<Item = Self>,
        errors: &[Diagnostic],
        is_interrupted: bool,
    ) -> Self {
        if !errors.is_empty() {
            return Self::Unusable;
        }
        let worst = statuses.max().unwrap_or(Self::Passed);
        if is_interrupted {
            return worst.max(Self::Failed);
        }
        worst
    }

    pub(crate) fn exit_code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Unusable => 2,
            Self::JudgeError => 3,
        }
    }
}

/// The results of a run. The engine gives each case as a [`CaseResult`]. A saved JSON report has
/// the same layout with each case in words, as a [`CaseReport`](super::CaseReport).
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct RunResults<C = CaseResult> {
    pub shard: Option<Shard>,
    /// Whether the run was cut short, so that some cases are `SKIP` or missing.
    pub interrupted: bool,
    /// What every program was kept away from.
    #[serde(default)]
    pub sandbox: Vec<Protection>,
    /// Where the results come from. This is empty if nobody has asked. Merged shards can have
    /// several origins.
    #[serde(default)]
    pub origins: Vec<Origin>,
    /// There is one heading for each solution of each problem.
    pub problems: Vec<Heading>,
    /// The cases of the first heading, then those of the second, and so on.
    pub cases: Vec<C>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl<C> Default for RunResults<C> {
    fn default() -> Self {
        Self {
            shard: None,
            interrupted: false,
            sandbox: Vec::new(),
            origins: Vec::new(),
            problems: Vec::new(),
            cases: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl<C> RunResults<C> {
    /// Returns each solution of each problem, with the results of its cases.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (&Heading, &[C])> {
        let mut remaining = &self.cases[..];
        self.problems.iter().map(move |heading| {
            let (cases, later) = remaining.split_at(heading.cases.min(remaining.len()));
            remaining = later;
            (heading, cases)
        })
    }
}

/// All that a report says of one solution of one problem, but for its cases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub problem: String,
    pub solution: String,
    /// The part that the solution answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    pub title: Option<String>,
    pub url: Option<String>,
    /// How many results the solution has.
    pub cases: usize,
    pub groups: Vec<Group>,
    /// The scoring rules of the problem as a whole, where it has any.
    #[serde(default, skip_serializing_if = "has_no_rules")]
    pub whole: Group,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objective: Option<Objective>,
    /// The points that the solution has earned, or else the total of its raw scores.
    pub score: Option<f64>,
    /// The points that are on offer.
    pub max_score: Option<f64>,
    /// The mean of each case's score relative to its best before the run, so a new best counts as
    /// more than 1. A case that failed counts as 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_relative: Option<f64>,
    /// The same mean against the bests that include the run so far, which is at most 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_of_best: Option<f64>,
}

fn has_no_rules(whole: &Group) -> bool {
    whole.points.is_none()
        && whole.scoring == Scoring::default()
        && whole.on_reject == OnReject::default()
}

impl Heading {
    /// Returns the heading of a solution that will have `case_count` results. It has no scores yet.
    pub(crate) fn new(problem: &Problem, solution: &str, case_count: usize) -> Self {
        Self {
            problem: problem.id.clone(),
            solution: solution.into(),
            part: problem.part.clone(),
            title: problem.title.clone(),
            url: problem.url.clone(),
            cases: case_count,
            groups: problem.groups.clone(),
            whole: problem.whole.clone(),
            objective: problem.settings.objective,
            score: None,
            max_score: None,
            mean_relative: None,
            mean_of_best: None,
        }
    }

    /// Whether both headings are about the same problem and part, and so have the same cases.
    pub(crate) fn is_same_question(&self, other: &Self) -> bool {
        self.problem == other.problem && self.part == other.part
    }

    /// Returns the problem's `url` if it is a web address. Any other scheme could run code.
    pub(crate) fn web_address(&self) -> Option<&str> {
        let url = self.url.as_deref();
        url.filter(|url| url.starts_with("https://") || url.starts_with("http://"))
    }

    /// Works out the scores of the solution and of its groups from the marks of its cases.
    /// `best_scores` has the best earlier score on each case, and `aggregate` scores the groups
    /// that are `custom`.
    pub(crate) fn fill_in_scores(
        &mut self,
        marks: &[Mark<'_>],
        best_scores: &[Option<f64>],
        aggregate: Aggregate<'_>,
    ) {
        let whole = GroupTree::new(Groups::new(&self.groups, &self.whole), marks, aggregate);
        let mut earned_by_group = HashMap::new();
        for tree in whole.descendants().into_iter().chain([&whole]) {
            if let Some(points) = tree.points {
                earned_by_group.insert(&tree.group.name, points.earned);
            }
        }
        for group in self.groups.iter_mut().chain([&mut self.whole]) {
            group.score = earned_by_group.get(&group.name).copied();
        }
        self.score = whole.points.map(|points| points.earned);
        self.max_score = whole.points.map(|points| points.offered);

        if let Some(objective) = self.objective {
            if self.score.is_none() {
                let raw_scores = marks.iter().filter_map(|mark| mark.score?.raw());
                self.score = raw_scores.reduce(|sum, score| sum + score);
            }
            self.mean_relative = objective.mean_relative(marks, best_scores);
        }
    }

    /// Works out `mean_of_best` from the solution's `results`. It stays `None` while no case has a
    /// score but its own to be held against.
    pub(crate) fn fill_in_mean_of_best(&mut self, results: &[&CaseResult]) {
        let Some(objective) = self.objective else {
            return;
        };
        let mut has_rival = false;
        let mut marks = Vec::new();
        let mut best_scores = Vec::new();
        for result in results {
            let outcome = &result.outcome;
            let rival = objective.best_of([outcome.best, outcome.best_in_run]);
            has_rival |= rival.is_some();
            marks.push(result.mark());
            best_scores.push(objective.best_of([rival, outcome.score.and_then(Score::raw)]));
        }
        if has_rival {
            self.mean_of_best = objective.mean_relative(&marks, &best_scores);
        }
    }

    /// Returns the tree of the groups, with the points that `marks` earn in each. No aggregator is
    /// run: a `custom` group gets the points that [`Self::fill_in_scores`] has stored in this
    /// heading, so that method must have been called.
    pub(crate) fn group_tree(&self, marks: &[Mark<'_>]) -> GroupTree {
        let groups = Groups::new(&self.groups, &self.whole);
        GroupTree::new(groups, marks, &mut |group, _| group.score)
    }
}

/// One solution on one case, by their names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct CaseId {
    pub problem: String,
    pub solution: String,
    pub case: String,
}

/// What became of one solution on one case, and the limits that it had there.
#[derive(Clone, Debug)]
pub(crate) struct CaseResult {
    pub id: CaseId,
    pub limits: Limits,
    pub outcome: Outcome,
}

impl CaseResult {
    /// Returns what scoring needs to know of the case.
    pub(crate) fn mark(&self) -> Mark<'_> {
        Mark {
            name: &self.id.case,
            verdict: self.outcome.verdict,
            score: self.outcome.score,
        }
    }

    pub(crate) fn status(&self) -> Status {
        Status::of_case(self.outcome.verdict, self.outcome.fails())
    }

    /// Forgets what the solution wrote to standard error, unless that may explain a failure.
    pub(crate) fn drop_stderr_unless_failed(&mut self) {
        if !self.outcome.fails() {
            self.outcome.evidence.stderr = Vec::new();
        }
    }
}

impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).map_err(de::Error::custom)
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Verdict {
    /// Returns the verdict with this name, in upper or lower case. An `Err` has a message for the
    /// user, which lists the valid names.
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        for verdict in Self::ALL {
            if verdict.to_string().eq_ignore_ascii_case(name) {
                return Ok(verdict);
            }
        }
        Err(format!(
            "`{name}` is not a verdict; write AC, PC, WA, TLE, MLE, OLE, RE or CE"
        ))
    }
}

/// For `#[serde(with = "millis")]`: a time in JSON is milliseconds, exact to the microsecond. A
/// time under 0.1 ms, as `bench --micro` measures them, is exact to the nanosecond.
pub(crate) mod millis {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    /// No run takes thirty years, so a file with a longer time is damaged.
    const MAX_MILLIS: f64 = 1e12;

    pub(crate) fn serialize<S: Serializer>(
        time: &Option<Duration>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(from_duration).serialize(serializer)
    }

    pub(crate) fn from_duration(time: Duration) -> f64 {
        if time < Duration::from_micros(100) {
            time.as_nanos() as f64 / 1e6
        } else {
            time.as_micros() as f64 / 1e3
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Duration>, D::Error> {
        let Some(millis) = Option::<f64>::deserialize(deserializer)? else {
            return Ok(None);
        };
        if !(0.0..MAX_MILLIS).contains(&millis) {
            return Err(D::Error::custom("a time is out of range"));
        }
        Ok(Some(Duration::from_micros((millis * 1e3).round() as u64)))
    }
}
