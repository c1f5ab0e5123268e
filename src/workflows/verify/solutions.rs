//! Compares one solution's results with what is expected of the solution, in the whole problem and
//! in each group.

use super::{Finding, Flaw, Severity, VerifyOptions};
use crate::model::{
    BuiltProblem, CaseResult, CutoffPolicy, Expectation, ExpectedScore, GroupTree, Heading, MAIN,
    Points, Reason, Solution, Verdict, is_same_score, unknown_name,
};
use crate::support::Diagnostic;

/// `verify` warns if the main solution uses more than this share of the time or memory limit.
pub(super) const NEAR_LIMIT_SHARE: f64 = 0.5;

/// The results of one solution on the selected cases of its problem.
#[derive(Clone, Copy)]
pub(super) struct SolutionRun<'a> {
    pub heading: &'a Heading,
    /// The results are in the order of the problem's cases.
    pub results: &'a [CaseResult],
}

impl SolutionRun<'_> {
    /// Returns the problem's groups with the points that the solution has earned in each.
    /// The `members` of a group are indices into `self.results`.
    pub(super) fn group_tree(&self) -> GroupTree {
        let marks: Vec<_> = self.results.iter().map(CaseResult::mark).collect();
        self.heading.group_tree(&marks)
    }
}

/// What the audit of one solution has found.
pub(super) struct SolutionAudit {
    pub findings: Vec<Finding>,
    /// Whether enough cases were judged to say that a solution without findings did as expected.
    is_conclusive: bool,
}

impl SolutionAudit {
    /// Returns whether the solution did as expected, or `None` if too little was judged to say.
    pub(super) fn is_as_expected(&self) -> Option<bool> {
        let has_failure = self
            .findings
            .iter()
            .any(|finding| finding.flaw.severity() != Severity::Warning);
        if has_failure {
            Some(false)
        } else if self.is_conclusive {
            Some(true)
        } else {
            None
        }
    }
}

/// Compares the results of a solution with its expectation. Each step is taken only if the earlier
/// steps have found nothing, so that one fault is not reported in several ways.
pub(super) fn audit_solution(
    problem: &BuiltProblem,
    solution: &Solution,
    run: SolutionRun<'_>,
    options: &VerifyOptions,
) -> SolutionAudit {
    let expectation = &solution.expectation;
    let tree = run.group_tree();
    let all_results = ResultSet::of_problem(run, options);
    let mut audit = SolutionAudit {
        findings: Vec::new(),
        is_conclusive: all_results.is_conclusive_for(expectation),
    };

    match all_results.compare_with(expectation) {
        Some(finding) => audit.findings.push(finding),
        None => audit_groups(problem, expectation, run, &tree, options, &mut audit),
    }
    if audit.findings.is_empty()
        && all_results.has_final_score()
        && let Some(flaw) = missing_points_flaw(expectation, &tree)
    {
        audit.findings.push(Finding::new(flaw));
    }
    if audit.findings.is_empty()
        && is_main_solution(problem, &solution.name)
        && let Some(finding) = near_limit_finding(run.results)
    {
        audit.findings.push(finding);
    }

    for finding in &mut audit.findings {
        finding.solution = Some(solution.name.clone());
    }
    audit
}

/// Compares a solution's results in each group with what `expectation` says about that group, and
/// adds what it finds to `audit`. `tree` is the group tree of `run`.
fn audit_groups(
    problem: &BuiltProblem,
    expectation: &Expectation,
    run: SolutionRun<'_>,
    tree: &GroupTree,
    options: &VerifyOptions,
    audit: &mut SolutionAudit,
) {
    let judged_groups = tree.descendants();
    for (name, group_expectation) in &expectation.groups {
        if !problem.groups.iter().any(|group| group.name == *name) {
            let known_names = problem.groups.iter().map(|group| &*group.name).collect();
            let flaw = Flaw::ImpossibleExpectation(unknown_name("group", name, known_names));
            audit.findings.push(Finding::new(flaw));
            continue;
        }
        // The tree lacks a group of which no case is selected.
        let Some(node) = judged_groups.iter().find(|node| node.group.name == *name) else {
            continue;
        };

        let group_results = ResultSet::of_group(run, node, options);
        if !group_results.is_conclusive_for(group_expectation) {
            audit.is_conclusive = false;
        }
        if let Some(mut finding) = group_results.compare_with(group_expectation) {
            finding.group = Some(name.clone());
            audit.findings.push(finding);
        }
    }
}

/// Returns a flaw if a solution is expected to pass, has no expected score of its own, and has
/// earned less than all the points of `tree`.
fn missing_points_flaw(expectation: &Expectation, tree: &GroupTree) -> Option<Flaw> {
    let Points { earned, offered } = tree.points?;
    let should_earn_all = expectation.is_accepted() && expectation.score.is_none();
    if should_earn_all && earned < offered && !is_same_score(earned, offered) {
        Some(Flaw::NotFullScore {
            earned,
            maximum: offered,
        })
    } else {
        None
    }
}

/// Returns whether `solution_name` is the name of the problem's main solution.
pub(super) fn is_main_solution(problem: &BuiltProblem, solution_name: &str) -> bool {
    let main = problem.programs.solution(MAIN);
    main.is_ok_and(|main| main.name == solution_name)
}

/// The results of one solution in the whole problem or in one group.
struct ResultSet<'a> {
    results: Vec<&'a CaseResult>,
    /// The points that the results have earned. `None` if there are no points to earn.
    earned: Option<f64>,
    /// The most points that can be earned, if there is a maximum.
    maximum: Option<f64>,
    options: &'a VerifyOptions,
}

impl<'a> ResultSet<'a> {
    /// Returns all the results of `run`.
    fn of_problem(run: SolutionRun<'a>, options: &'a VerifyOptions) -> Self {
        Self {
            results: run.results.iter().collect(),
            earned: run.heading.score,
            maximum: run.heading.max_score,
            options,
        }
    }

    /// Returns those results of `run` that belong to `group`.
    fn of_group(run: SolutionRun<'a>, group: &GroupTree, options: &'a VerifyOptions) -> Self {
        let members = group.members.iter();
        Self {
            results: members.map(|&index| &run.results[index]).collect(),
            earned: group.points.map(|points| points.earned),
            maximum: group.points.map(|points| points.offered),
            options,
        }
    }

    fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.results.iter().map(|result| result.outcome.verdict)
    }

    fn reasons(&self) -> impl Iterator<Item = &Reason> {
        self.results.iter().map(|result| &result.outcome.reason)
    }

    /// Returns whether at least one case was not skipped.
    fn has_judged_case(&self) -> bool {
        self.verdicts().any(|verdict| verdict != Verdict::SKIP)
    }

    /// Returns the reason of each case that was skipped although it counts. A case that comes after
    /// the end of its group does not count.
    fn reasons_for_missing_results(&self) -> Vec<&Reason> {
        self.results
            .iter()
            .filter(|result| result.outcome.verdict == Verdict::SKIP)
            .map(|result| &result.outcome.reason)
            .filter(|reason| !matches!(reason, Reason::GroupEnded))
            .collect()
    }

    /// Returns whether the points are final: no case that could change them was filtered out,
    /// skipped or left unchecked.
    fn has_final_score(&self) -> bool {
        self.options.has_all_cases
            && self.reasons_for_missing_results().is_empty()
            && self.verdicts().all(|verdict| verdict != Verdict::RAN)
    }

    /// Returns whether the results show every verdict that the solution can get on these cases, so
    /// that a failure which is not among the results does not happen at all.
    fn shows_every_verdict(&self) -> bool {
        let lacks_an_answer = self
            .reasons()
            .any(|reason| matches!(reason, Reason::NoAnswer));
        // The eager policy ends a group as soon as its points cannot change, and so skips cases
        // that the problem's own rules would judge.
        let group_was_ended = self
            .reasons()
            .any(|reason| matches!(reason, Reason::GroupEnded));
        let was_ended_eagerly =
            group_was_ended && self.options.cutoff_policy == CutoffPolicy::Eagerly;

        self.reasons_for_missing_results().is_empty()
            && self.has_judged_case()
            && !lacks_an_answer
            && !was_ended_eagerly
    }

    /// Returns whether enough cases were judged to tell if the solution meets `expectation`.
    fn is_conclusive_for(&self, expectation: &Expectation) -> bool {
        let all_skips_are_intended = self
            .reasons_for_missing_results()
            .iter()
            .all(|reason| matches!(reason, Reason::LeftOut(_)));
        let verdicts_are_known =
            expectation.finds_required_failure_in(self.verdicts()) || self.shows_every_verdict();
        let score_is_known = expectation.score.is_none() || self.has_final_score();

        self.has_judged_case() && all_skips_are_intended && verdicts_are_known && score_is_known
    }

    /// Returns the first way in which the results contradict `expectation`: a verdict that is not
    /// permitted, a required failure that never happens, or another score. `None` if there is none.
    fn compare_with(&self, expectation: &Expectation) -> Option<Finding> {
        if let Some(finding) = self.unexpected_verdict_finding(expectation) {
            return Some(finding);
        }
        if self.options.has_all_cases
            && self.shows_every_verdict()
            && !expectation.finds_required_failure_in(self.verdicts())
        {
            return Some(Finding::new(Flaw::ExpectedFailureMissing(
                expectation.clone(),
            )));
        }
        if let Some(expected_score) = expectation.score
            && self.has_final_score()
        {
            return self.score_flaw(expected_score).map(Finding::new);
        }
        None
    }

    /// Returns one finding for all the verdicts that `expectation` does not permit, if there are
    /// any. The finding shows the first judge error, or else the first such verdict.
    fn unexpected_verdict_finding(&self, expectation: &Expectation) -> Option<Finding> {
        let unexpected: Vec<&CaseResult> = self
            .results
            .iter()
            .copied()
            .filter(|result| is_unexpected(result.outcome.verdict, expectation))
            .collect();
        let first_judge_error = unexpected
            .iter()
            .find(|result| result.outcome.verdict == Verdict::JE);
        let shown = *first_judge_error.or(unexpected.first())?;

        let further_cases = unexpected.len() - 1;
        let flaw = Flaw::UnexpectedVerdict {
            expectation: expectation.clone(),
            result: Box::new(shown.clone()),
            further_cases,
        };
        Some(Finding::in_case(&shown.id.case, flaw))
    }

    /// Returns a flaw unless the results have earned the `expected` score.
    fn score_flaw(&self, expected: ExpectedScore) -> Option<Flaw> {
        let Some(earned) = self.earned else {
            return Some(Flaw::ImpossibleExpectation(Diagnostic::new(
                "a score is expected, but there are no points to earn; set `points` for a group",
            )));
        };
        if expected.is_met_by(earned, self.maximum) {
            return None;
        }
        Some(Flaw::UnexpectedScore {
            expected,
            earned,
            maximum: self.maximum,
        })
    }
}

/// Returns whether `verdict` on a case contradicts the solution's `expectation`.
fn is_unexpected(verdict: Verdict, expectation: &Expectation) -> bool {
    match verdict {
        // A missing answer is the fault of the case, and the audit of that case reports it once.
        Verdict::RAN | Verdict::SKIP => false,
        Verdict::JE => true,
        _ => !expectation.permits(verdict),
    }
}

/// Returns a warning about the case that comes nearest to its time limit or its memory limit.
/// `None` means that no case uses more than [`NEAR_LIMIT_SHARE`] of a limit.
fn near_limit_finding(results: &[CaseResult]) -> Option<Finding> {
    /// The share of one limit that one case has used, and the warning for that share.
    struct LimitUse<'a> {
        share: f64,
        case_name: &'a str,
        flaw: Flaw,
    }

    let mut uses = Vec::new();
    for result in results {
        let Some(usage) = result.outcome.usage else {
            continue;
        };
        if let Some(cpu) = usage.cpu {
            let share = cpu.div_duration_f64(result.limits.time);
            uses.push(LimitUse {
                share,
                case_name: &result.id.case,
                flaw: Flaw::NearTimeLimit(share),
            });
        }
        if let Some(peak) = usage.peak {
            let share = peak as f64 / result.limits.memory as f64;
            uses.push(LimitUse {
                share,
                case_name: &result.id.case,
                flaw: Flaw::NearMemoryLimit(share),
            });
        }
    }

    let largest = uses
        .into_iter()
        .max_by(|left, right| left.share.total_cmp(&right.share))?;
    if largest.share > NEAR_LIMIT_SHARE {
        Some(Finding::in_case(largest.case_name, largest.flaw))
    } else {
        None
    }
}
