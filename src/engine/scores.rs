//! What scoring needs from outside the model: the best scores so far, and a problem's aggregator.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};

use super::{Engine, Prepared, PreparedProblem};
use crate::archive::best_scores::{BestScore, BestScores};
use crate::judge::BuiltHelper;
use crate::model::{
    BuiltProblem, CaseResult, Group, Heading, Hint, Mark, Problem, Role, RunResults, Scale, Score,
    Verdict,
};
use crate::support::{Diagnostic, Digest};

/// The best scores that each optimisation problem had before a run.
pub(super) struct EarlierBestScores<'a> {
    /// The key is a problem's id and its part.
    by_problem: HashMap<(&'a str, Option<&'a str>), BestScores>,
}

impl<'a> EarlierBestScores<'a> {
    fn for_problem(&self, problem: &'a Problem) -> Option<&BestScores> {
        self.by_problem
            .get(&(&*problem.id, problem.part.as_deref()))
    }

    /// Returns the best earlier score on the input with this digest.
    pub(super) fn best_score(&self, problem: &'a Problem, input: Digest) -> Option<f64> {
        self.for_problem(problem)?.score_for(input)
    }
}

/// The best scores that the solutions of one problem have had so far in a run.
#[derive(Default)]
pub(super) struct BestScoresInRun<'a> {
    /// The key is a problem's id, its part and the digest of an input.
    by_input: HashMap<(&'a str, Option<&'a str>, Digest), f64>,
}

impl<'a> BestScoresInRun<'a> {
    /// Returns the best score so far on the input with this digest.
    pub(super) fn best_score(&self, problem: &'a Problem, input: Digest) -> Option<f64> {
        let key = (&*problem.id, problem.part.as_deref(), input);
        self.by_input.get(&key).copied()
    }

    /// Takes the results of one solution of `problem`.
    pub(super) fn add(&mut self, problem: &'a Problem, results: &[&CaseResult]) {
        let Some(objective) = problem.settings.objective else {
            return;
        };
        for result in results {
            if let Some((input, BestScore { score, .. })) = score_to_store(result) {
                let key = (&*problem.id, problem.part.as_deref(), input);
                let best = self.by_input.entry(key).or_insert(score);
                *best = objective.better(*best, score);
            }
        }
    }
}

impl Engine<'_> {
    /// Reads the best scores of each optimisation problem. A file that cannot be read is added to
    /// `errors`, and its problem is judged without it.
    pub(super) fn read_earlier_best_scores<'p>(
        &self,
        prepared: &'p Prepared,
        errors: &mut Vec<Diagnostic>,
    ) -> EarlierBestScores<'p> {
        let mut by_problem = HashMap::new();
        for problem in prepared.problems.iter().map(PreparedProblem::problem) {
            let Some(objective) = problem.settings.objective else {
                continue;
            };
            match BestScores::read(&self.archive.best_scores_path(problem), objective) {
                Ok(best_scores) => {
                    by_problem.insert((&*problem.id, problem.part.as_deref()), best_scores);
                }
                Err(error) => errors.push(self.error_for_report(problem, error)),
            }
        }
        EarlierBestScores { by_problem }
    }

    /// Stores each score in `results` that is the best so far on its input.
    pub(super) fn store_new_best_scores<'p>(
        &self,
        prepared: &'p Prepared,
        earlier_best_scores: &EarlierBestScores<'p>,
        results: &mut RunResults,
    ) {
        let mut errors = Vec::new();
        let mut sections = results.sections();
        for prepared_problem in &prepared.problems {
            let mut scores = Vec::new();
            for (_, cases) in sections.by_ref().take(prepared_problem.solution_count()) {
                scores.extend(cases.iter().filter_map(score_to_store));
            }

            // A file that could not be read is not replaced.
            let problem = prepared_problem.problem();
            if let Some(objective) = problem.settings.objective
                && earlier_best_scores.for_problem(problem).is_some()
                && let Err(error) =
                    BestScores::improve(&self.archive.best_scores_path(problem), objective, scores)
            {
                errors.push(self.error_for_report(problem, error));
            }
        }
        drop(sections);
        results.errors.extend(errors);
    }

    /// Gives the heading of one solution the scores that its `results` earn. If the problem's
    /// aggregator fails on a group, that group gets no score, and the failure is returned.
    pub(crate) fn score(
        &self,
        problem: &PreparedProblem,
        heading: &mut Heading,
        results: &[&CaseResult],
    ) -> Result<(), Diagnostic> {
        let marks: Vec<Mark<'_>> = results.iter().map(|result| result.mark()).collect();
        let best_scores: Vec<Option<f64>> =
            results.iter().map(|result| result.outcome.best).collect();
        let mut failure = None;
        heading.fill_in_scores(&marks, &best_scores, &mut |group, marks| match self
            .custom_points(problem, group, marks)
        {
            Ok(points) => Some(points),
            Err(error) => {
                failure = Some(error);
                None
            }
        });
        heading.fill_in_mean_of_best(results);
        match failure {
            // An interruption kills the aggregator too, and that is no fault of its own.
            Some(error) if !self.cancel.is_set() => {
                Err(self.error_for_report(problem.problem(), error))
            }
            _ => Ok(()),
        }
    }

    /// Returns the points that the problem's aggregator gives a group with `scoring = "custom"`.
    /// Returns 0 without running the aggregator if the problem is blocked, or if any of `marks` was
    /// not judged, which means `CE`, `JE`, `RAN` or `SKIP`. Fails if the aggregator fails.
    fn custom_points(
        &self,
        problem: &PreparedProblem,
        group: &Group,
        marks: &[Mark<'_>],
    ) -> Result<f64> {
        let has_unjudged_case = marks.iter().any(|mark| {
            matches!(
                mark.verdict,
                Verdict::CE | Verdict::JE | Verdict::RAN | Verdict::SKIP
            )
        });
        match problem.ready() {
            Some(ready) if !has_unjudged_case => self.run_aggregator(&ready.problem, group, marks),
            _ => Ok(0.0),
        }
    }

    fn run_aggregator(
        &self,
        problem: &BuiltProblem,
        group: &Group,
        marks: &[Mark<'_>],
    ) -> Result<f64> {
        let Some(helper) = &problem.programs.aggregator else {
            bail!("the problem has no aggregator");
        };
        let executor = &*self.executor();
        let program = self
            .builder
            .build_program(executor, problem, &helper.code)
            .map_err(|error| anyhow!("cannot build the aggregator: {error}"))?;
        let aggregator = BuiltHelper {
            role: Role::Aggregator,
            helper,
            program,
        };

        let is_whole_problem = group.name.is_empty();
        let settings = if is_whole_problem {
            &problem.settings
        } else {
            &group.settings
        };
        let marks = on_checker_scale(problem, marks);
        match aggregator.aggregate(executor, &marks, &group.aggregator_args, settings)? {
            Ok(points) => Ok(points),
            Err(message) => {
                let subject = if is_whole_problem {
                    "the whole problem".to_owned()
                } else {
                    format!("the group `{}`", group.name)
                };
                bail!(
                    "the aggregator has to print a verdict and the points for {subject}, \
                     but it failed: {message}"
                )
            }
        }
    }
}

/// Returns `marks` with each case's share of the credit multiplied by its `full_score`. That
/// restores the number that the checker gave, which is the number that an aggregator expects.
fn on_checker_scale<'a>(problem: &Problem, marks: &[Mark<'a>]) -> Vec<Mark<'a>> {
    let scales: HashMap<&str, Scale> = problem
        .cases
        .iter()
        .map(|case| (&*case.name, case.settings.scale()))
        .collect();
    let mut marks = marks.to_vec();
    for mark in &mut marks {
        if let Some(Score::Share(share)) = mark.score
            && let Some(Scale::OutOf(full_score)) = scales.get(mark.name)
        {
            mark.score = Some(Score::Raw(share * full_score));
        }
    }
    marks
}

/// Returns the digest of a result's input, and the result's raw score as a candidate for the best
/// score on that input. Returns `None` if the result has no raw score or no digest.
///
/// Also returns `None` if the solution often had to wait for a core. A solution that searches until
/// its time is up gets less far then, so its score does not show how good it is.
fn score_to_store(result: &CaseResult) -> Option<(Digest, BestScore)> {
    let outcome = &result.outcome;
    let mut hints = outcome.hints.iter();
    if hints.any(|hint| matches!(hint, Hint::ShareOfCore(_))) {
        return None;
    }
    let best = BestScore {
        score: outcome.score?.raw()?,
        solution: result.id.solution.clone(),
        case: result.id.case.clone(),
    };
    Some((outcome.evidence.input_digest?, best))
}
