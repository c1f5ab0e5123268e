//! What a run found. The names of serialised fields are a promise.

use std::collections::HashMap;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

use super::{
    Aggregate, Group, GroupTree, Groups, Limits, Mark, Objective, Outcome, Problem, Protection,
    Shard, Verdict,
};
use crate::support::Diagnostic;

/// The `format` of JSON reports.
pub(crate) const FORMAT: u32 = 1;

/// How a command ends, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Passed,
    Failed,
    JudgeError,
    /// Bad usage, bad configuration or nothing selected.
    Unusable,
}

impl Status {
    pub(crate) fn of_case(verdict: Verdict, failed: bool) -> Self {
        match verdict {
            Verdict::JE => Self::JudgeError,
            _ if failed => Self::Failed,
            _ => Self::Passed,
        }
    }

    /// The worst of `parts`, unless an error or an interruption is worse.
    pub(crate) fn of_all(
        parts: impl Iterator<Item = Self>,
        errors: &[Diagnostic],
        interrupted: bool,
    ) -> Self {
        let errors = (!errors.is_empty()).then_some(Self::Unusable);
        parts
            .chain(errors)
            .chain(interrupted.then_some(Self::Failed))
            .max()
            .unwrap_or(Self::Passed)
    }

    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Unusable => 2,
            Self::JudgeError => 3,
        }
    }
}

/// The results of a run. `render` has them in words, as another `C`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunResults<C = CaseResult> {
    pub format: u32,
    pub shard: Option<Shard>,
    /// Whether it was cut short, so that some cases are `SKIP` or missing.
    pub interrupted: bool,
    /// What every program was kept away from.
    #[serde(default)]
    pub sandbox: Vec<Protection>,
    pub problems: Vec<Heading>,
    /// Those of each of `problems` in turn.
    pub cases: Vec<C>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

// RENAME: Report -> RunResults
pub(crate) type Report = RunResults;

impl<C> Default for RunResults<C> {
    fn default() -> Self {
        Self {
            format: FORMAT,
            shard: None,
            interrupted: false,
            sandbox: Vec::new(),
            problems: Vec::new(),
            cases: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl<C> RunResults<C> {
    /// Each solution of each problem, with its results.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (&Heading, &[C])> {
        let mut rest = &self.cases[..];
        self.problems.iter().map(move |heading| {
            let (own, later) = rest.split_at(heading.cases.min(rest.len()));
            rest = later;
            (heading, own)
        })
    }
}

/// One solution of one problem.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub problem: String,
    pub solution: String,
    /// The part that the solution answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    pub title: Option<String>,
    pub url: Option<String>,
    /// How many results it has.
    pub cases: usize,
    pub groups: Vec<Group>,
    /// The rules of the problem as a whole, where it has any.
    #[serde(default, skip_serializing_if = "has_no_rules")]
    pub whole: Group,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objective: Option<Objective>,
    /// The points earned and on offer, or else the total of the raw scores.
    pub score: Option<f64>,
    pub max_score: Option<f64>,
    /// Of each case against its best. One that failed counts as 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mean_relative: Option<f64>,
}

fn has_no_rules(whole: &Group) -> bool {
    whole.points.is_none() && super::is_default(&(whole.scoring, whole.on_reject))
}

impl Heading {
    /// Whether both are about the same question, and so have the same cases.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        (&self.problem, &self.part) == (&other.problem, &other.part)
    }

    /// Its `url`, if that is of the web. Any other scheme could be code.
    pub(crate) fn web_address(&self) -> Option<&str> {
        self.url
            .as_deref()
            .filter(|url| url.starts_with("https://") || url.starts_with("http://"))
    }

    pub(crate) fn new(problem: &Problem, solution: &str) -> Self {
        Self {
            problem: problem.id.clone(),
            solution: solution.into(),
            part: problem.part.clone(),
            title: problem.title.clone(),
            url: problem.url.clone(),
            cases: problem.cases.len(),
            groups: problem.groups.clone(),
            whole: problem.whole.clone(),
            objective: problem.settings.objective,
            score: None,
            max_score: None,
            mean_relative: None,
        }
    }

    /// Works out its scores from the marks of its cases, and the best that each input had before.
    pub(crate) fn settle(
        &mut self,
        marks: &[Mark<'_>],
        bests: &[Option<f64>],
        aggregate: Aggregate<'_>,
    ) {
        let tree = GroupTree::new(Groups::new(&self.groups, &self.whole), marks, aggregate);
        let earned = tree.descendants().into_iter().chain([&tree]);
        let earned: HashMap<_, _> = earned
            .filter_map(|it| Some((&it.group.name, it.points?.0)))
            .collect();
        for group in self.groups.iter_mut().chain([&mut self.whole]) {
            group.score = earned.get(&group.name).copied();
        }
        (self.score, self.max_score) = tree.points.unzip();
        if let Some(objective) = self.objective {
            let raw = marks.iter().filter_map(|it| it.score?.raw());
            self.score = self.score.or(raw.reduce(|a, b| a + b));
            self.mean_relative = objective.mean_relative(marks, bests);
        }
    }

    /// How these marks fare in its groups, once it has been settled.
    pub(crate) fn tree(&self, marks: &[Mark<'_>]) -> GroupTree {
        GroupTree::new(
            Groups::new(&self.groups, &self.whole),
            marks,
            &mut |group, _| group.score,
        )
    }
}

/// One solution on one case, by their names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct CaseId {
    pub problem: String,
    pub solution: String,
    pub case: String,
}

#[derive(Clone, Debug)]
pub(crate) struct CaseResult {
    pub id: CaseId,
    pub limits: Limits,
    pub outcome: Outcome,
}

impl CaseResult {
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
}

impl<'de> Deserialize<'de> for Verdict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Verdict {
    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let found = Self::ALL
            .into_iter()
            .find(|it| it.to_string().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            format!("`{name}` is not a verdict; write AC, PC, WA, TLE, MLE, OLE, RE or CE")
        })
    }
}

/// A time as milliseconds, to the microsecond.
pub(crate) mod millis {
    use std::time::Duration;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        time: &Option<Duration>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(|time| time.as_micros() as f64 / 1e3).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Duration>, D::Error> {
        let time = |millis: f64| match millis {
            0.0..1e12 => Ok(Duration::from_micros((millis * 1e3).round() as u64)),
            _ => Err(D::Error::custom("a time is out of range")),
        };
        Option::deserialize(from)?.map(time).transpose()
    }
}
