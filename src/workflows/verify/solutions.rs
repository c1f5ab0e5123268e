//! Holds one solution's results against what is expected of it, in all and in each group.

use super::{Finding, Flaw, Options};
use crate::model::{
    CaseResult, Ending, Expectation, GroupTree, Heading, MAIN, Problem, Reason, Solution, Verdict,
    is_same_score, unknown,
};
use crate::support::Diagnostic;

/// A main solution that uses more than this share of a limit is warned of.
pub(super) const NEAR_LIMIT: f64 = 0.5;

/// One solution's heading and results.
pub(super) type Section<'a> = (&'a Heading, &'a [CaseResult]);

pub(super) fn tree((heading, results): Section<'_>) -> GroupTree {
    heading.tree(&Vec::from_iter(results.iter().map(CaseResult::mark)))
}

/// What is held against a solution, and whether enough was judged to say that it did as expected.
pub(super) fn audit(
    problem: &Problem,
    solution: &Solution,
    section: Section<'_>,
    options: &Options,
) -> (Vec<Finding>, bool) {
    let ((heading, results), expectation, tree) = (section, &solution.expectation, tree(section));
    let whole = Part {
        results: results.iter().collect(),
        score: heading.score.map(|it| (it, heading.max_score)),
        options,
    };
    let (mut findings, mut is_judged) = (
        Vec::from_iter(whole.against(expectation)),
        whole.decides(expectation),
    );
    let groups = if findings.is_empty() {
        &expectation.groups[..]
    } else {
        &[]
    };
    for (name, expectation) in groups {
        if problem.groups.iter().all(|it| it.name != *name) {
            let names = problem.groups.iter().map(|it| &*it.name).collect();
            findings.push(Flaw::Unmeetable(unknown("group", name, names)).into());
        } else if let Some(group) = tree
            .descendants()
            .into_iter()
            .find(|it| it.group.name == *name)
        {
            let (results, score) = (
                group.members.iter().map(|&at| &results[at]),
                group.points.map(|it| (it.0, Some(it.1))),
            );
            let part = Part {
                results: results.collect(),
                score,
                options,
            };
            is_judged &= part.decides(expectation);
            findings.extend(part.against(expectation).map(|it| Finding {
                group: Some(name.clone()),
                ..it
            }));
        }
    }
    if let Some((earned, offered)) = tree
        .points
        .filter(|_| findings.is_empty() && whole.is_complete())
    {
        let is_short = expectation.is_accepted()
            && expectation.score.is_none()
            && earned < offered
            && !is_same_score(earned, offered);
        findings.extend(is_short.then(|| Flaw::ShortOfFull(earned, offered).into()));
    }
    if findings.is_empty()
        && problem
            .programs
            .solution(MAIN)
            .is_ok_and(|main| main.name == solution.name)
    {
        findings.extend(near_limit(results));
    }
    findings
        .iter_mut()
        .for_each(|it| it.solution = Some(solution.name.clone()));
    (findings, is_judged)
}

/// The results in the whole problem or in one group, and what they have earned of what.
struct Part<'a> {
    results: Vec<&'a CaseResult>,
    score: Option<(f64, Option<f64>)>,
    options: &'a Options,
}

impl Part<'_> {
    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.results.iter().map(|it| it.outcome.verdict)
    }

    /// Those that were not run, although they count.
    fn skipped(&self) -> impl Iterator<Item = &Reason> {
        let skipped = self
            .results
            .iter()
            .map(|it| &it.outcome)
            .filter(|it| it.verdict == Verdict::SKIP);
        skipped
            .map(|it| &it.reason)
            .filter(|it| !matches!(it, Reason::AfterGroup))
    }

    /// Whether nothing that was left out could change the points.
    fn is_complete(&self) -> bool {
        self.options.complete
            && self.skipped().next().is_none()
            && self.verdicts().all(|it| it != Verdict::RAN)
    }

    /// Whether a failure that does not show here is nowhere to be had.
    fn has_every_verdict(&self) -> bool {
        let is_ended = self
            .results
            .iter()
            .any(|it| matches!(it.outcome.reason, Reason::AfterGroup));
        self.skipped().next().is_none()
            && self.verdicts().any(|it| it != Verdict::SKIP)
            && !self
                .results
                .iter()
                .any(|it| matches!(it.outcome.reason, Reason::NoAnswer))
            && !(is_ended && self.options.ending == Ending::Eagerly)
    }

    fn decides(&self, expectation: &Expectation) -> bool {
        self.verdicts().any(|it| it != Verdict::SKIP)
            && self.skipped().all(|it| matches!(it, Reason::Excused(_)))
            && (expectation.is_shown_by(self.verdicts()) || self.has_every_verdict())
            && (expectation.score.is_none() || self.is_complete())
    }

    fn against(&self, expectation: &Expectation) -> Option<Finding> {
        // A case without an answer is the case's fault, and is named once by its own audit.
        let unexpected = self
            .results
            .iter()
            .filter(|result| match result.outcome.verdict {
                Verdict::RAN | Verdict::SKIP => false,
                verdict => verdict == Verdict::JE || !expectation.permits(verdict),
            });
        if let Some(&first) = unexpected
            .clone()
            .min_by_key(|it| it.outcome.verdict != Verdict::JE)
        {
            let flaw = Flaw::Unexpected(
                expectation.clone(),
                first.clone().into(),
                unexpected.count() - 1,
            );
            return Some(Finding {
                case: Some(first.id.case.clone()),
                ..flaw.into()
            });
        }
        if self.options.complete
            && self.has_every_verdict()
            && !expectation.is_shown_by(self.verdicts())
        {
            return Some(Flaw::NeverShown(expectation.clone()).into());
        }
        let expected = expectation.score.filter(|_| self.is_complete())?;
        let flaw = match self.score {
            Some((earned, offered)) if expected.is_met_by(earned, offered) => return None,
            Some((earned, offered)) => Flaw::OtherScore(expected, earned, offered),
            None => Flaw::Unmeetable(Diagnostic::new(
                "a score is expected, but there is none to earn; give a group `points`",
            )),
        };
        Some(flaw.into())
    }
}

fn near_limit(results: &[CaseResult]) -> Option<Finding> {
    let shares = results
        .iter()
        .filter_map(|it| Some((it, it.outcome.usage?)))
        .flat_map(|(result, usage)| {
            let time = usage
                .cpu
                .map(|cpu| cpu.div_duration_f64(result.limits.time));
            let memory = usage
                .peak
                .map(|peak| peak as f64 / result.limits.memory as f64);
            let time = time.map(|share| (share, result, Flaw::NearTimeLimit(share)));
            time.into_iter()
                .chain(memory.map(|share| (share, result, Flaw::NearMemoryLimit(share))))
        });
    let (_, result, flaw) = shares
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .filter(|it| it.0 > NEAR_LIMIT)?;
    Some(Finding {
        case: Some(result.id.case.clone()),
        ..flaw.into()
    })
}
