//! What scoring needs from outside the model: the best scores so far, and a problem's aggregator.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};

use super::{Engine, Prepared};
use crate::archive::bests::{Best, Bests};
use crate::model::{
    CaseResult, Group, Heading, Hint, Mark, Problem, Report, Role, Scale, Score, Verdict,
};
use crate::support::Diagnostic;

/// The best scores before a run, for each optimisation problem by its id and its part.
pub(super) type Earlier<'a> = HashMap<(&'a str, Option<&'a str>), Bests>;

pub(super) fn key(problem: &Problem) -> (&str, Option<&str>) {
    (&problem.id, problem.part.as_deref())
}

impl Engine<'_> {
    fn placed(&self, error: impl Into<Diagnostic>, problem: &Problem) -> Diagnostic {
        error.into().of(&problem.id).within(&self.archive.root)
    }

    /// A file that cannot be read is added to `errors`, and its problem judged without it.
    pub(super) fn earlier_bests<'p>(
        &self,
        prepared: &'p Prepared,
        errors: &mut Vec<Diagnostic>,
    ) -> Earlier<'p> {
        let read = |problem: &'p Problem| {
            let bests = Bests::read(
                &self.archive.bests_path(problem),
                problem.settings.objective?,
            );
            Some((
                key(problem),
                bests
                    .map_err(|error| errors.push(self.placed(error, problem)))
                    .ok()?,
            ))
        };
        prepared
            .problems
            .iter()
            .map(|built| &built.problem)
            .filter_map(read)
            .collect()
    }

    /// Stores each score of `report` that is the best so far.
    pub(super) fn keep_bests(
        &self,
        prepared: &Prepared,
        earlier: &Earlier<'_>,
        report: &mut Report,
    ) {
        let mut rest = &report.cases[..];
        for built in &prepared.problems {
            let problem = &built.problem;
            let count = built.chosen.len() * problem.cases.len();
            let (results, later) = rest.split_at(count.min(rest.len()));
            rest = later;
            let Some(objective) = problem
                .settings
                .objective
                .filter(|_| earlier.contains_key(&key(problem)))
            else {
                continue;
            };
            let had_a_core = |result: &&CaseResult| {
                !result
                    .outcome
                    .hints
                    .iter()
                    .any(|hint| matches!(hint, Hint::ShareOfCore(_)))
            };
            let scores = results.iter().filter(had_a_core).filter_map(|it| {
                let (digest, score) = (it.outcome.evidence.digest?, it.outcome.score?.raw()?);
                let (solution, case) = (it.id.solution.clone(), it.id.case.clone());
                Some((
                    digest,
                    Best {
                        score,
                        solution,
                        case,
                    },
                ))
            });
            let stored = Bests::improve(
                &self.archive.bests_path(problem),
                objective,
                scores.collect(),
            );
            report
                .errors
                .extend(stored.err().map(|error| self.placed(error, problem)));
        }
    }

    /// Gives a heading the scores that its results earn. Returns what went wrong with the aggregator.
    pub(crate) fn settle(
        &self,
        problem: &Problem,
        heading: &mut Heading,
        results: &[&CaseResult],
    ) -> Option<Diagnostic> {
        let marks = Vec::from_iter(results.iter().map(|it| it.mark()));
        let (bests, mut error) = (
            Vec::from_iter(results.iter().map(|it| it.outcome.best)),
            None,
        );
        heading.settle(&marks, &bests, &mut |group, marks| {
            if marks.iter().any(|it| {
                matches!(
                    it.verdict,
                    Verdict::CE | Verdict::JE | Verdict::RAN | Verdict::SKIP
                )
            }) {
                return Some(0.0);
            }
            self.aggregate(problem, group, marks)
                .map_err(|it| error = Some(it))
                .ok()
        });
        error
            .filter(|_| !self.cancel.is_set())
            .map(|error| self.placed(error, problem))
    }

    fn aggregate(&self, problem: &Problem, group: &Group, marks: &[Mark<'_>]) -> Result<f64> {
        let (executor, Some(helper)) = (&*self.executor(), &problem.programs.aggregator) else {
            bail!("the problem has no aggregator");
        };
        let program = self
            .builder
            .program(executor, problem, &helper.code)
            .map_err(|error| anyhow!("cannot build the aggregator: {error}"))?;
        // It knows the checker's own numbers, and not our shares.
        let scales: HashMap<&str, Scale> = problem
            .cases
            .iter()
            .map(|case| (&*case.name, case.settings.scale()))
            .collect();
        let unscaled = |mark: &Mark<'_>| match (mark.score, scales.get(mark.name).copied()) {
            (Some(Score::Share(share)), Some(Scale::OutOf(full))) => Some(Score::Raw(share * full)),
            (score, _) => score,
        };
        let marks = Vec::from_iter(marks.iter().map(|mark| Mark {
            score: unscaled(mark),
            ..*mark
        }));
        let aggregator = crate::judge::BuiltHelper {
            role: Role::Aggregator,
            helper,
            program,
        };
        let settings = if group.name.is_empty() {
            &problem.settings
        } else {
            &group.settings
        };
        let points = aggregator.aggregate(executor, &marks, &group.aggregator_args, settings)?;
        points.map_err(|said| {
            anyhow!("the aggregator has to print a verdict and the points for the group `{}`, and failed: {said}", group.name)
        })
    }
}
