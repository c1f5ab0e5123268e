//! One trial of a stress test: generate, validate, ask the reference, judge.

use super::Options;
use crate::archive::bytes::{Answer, CaseBytes};
use crate::engine::{BuiltProblem, Engine};
use crate::execute::{Executor, Program};
use crate::judge::{self, BuiltHelper, Draw, Drawn};
use crate::model::{
    Failure, Malfunction, Outcome, Panic, Problem, Reason, Settings, Solution, Stage, Verdict,
};
use crate::support::Blob;

/// The programs of a stress test, built.
#[derive(Clone)]
pub(super) struct StressTest<'a> {
    pub engine: &'a Engine<'a>,
    pub problem: &'a Problem,
    pub settings: Settings,
    pub generator: BuiltHelper<'a>,
    generator_args: &'a [String],
    pub reference: Option<(&'a Solution, Program)>,
    pub solution: Program,
}

/// What became of one input.
pub(super) enum Trial {
    /// With the solution's outcome, which is `RAN` if there was nothing to check it against.
    Passed(Box<Outcome>),
    Failed(Box<Find>),
    /// The reference ran into a limit, as it is allowed to.
    BeyondReference,
}

/// An input on which the solution fails.
#[derive(Clone)]
pub(crate) struct Find {
    pub outcome: Outcome,
    pub input: Blob,
    /// The reference's output, and the solution's.
    pub answer: Option<Blob>,
    pub output: Option<Blob>,
}

impl Find {
    /// Whether two finds show one bug: they share the verdict and, for a crash, its place or kind.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let crash = |find: &Self| match find.outcome.reason.clone() {
            Reason::Failed(Failure::Panic(it)) => Some(Failure::Panic(Panic {
                message: String::new(),
                ..it
            })),
            Reason::Failed(failure) => Some(failure).filter(|it| it.verdict() == Verdict::RE),
            _ => None,
        };
        self.outcome.verdict == other.outcome.verdict && crash(self) == crash(other)
    }
}

/// A failure of something other than the solution, and the input that it happened on.
pub(crate) struct Trouble(pub Box<TroubleKind>, pub Option<Blob>);

pub(crate) enum TroubleKind {
    Broken(Reason),
    InvalidInput(String),
    ReferenceFailed(Failure, Option<String>),
    ReferenceRejected(Outcome),
    ReferenceNeverFinishes,
}

impl From<Reason> for Trouble {
    fn from(reason: Reason) -> Self {
        Self(TroubleKind::Broken(reason).into(), None)
    }
}

impl<'a> StressTest<'a> {
    pub(super) fn new(
        engine: &'a Engine<'a>,
        built: &'a BuiltProblem,
        reference: Option<&'a Solution>,
        options: &Options<'a>,
    ) -> Result<Self, Reason> {
        let (_stage, executor, problem) = (
            engine.stage(Stage::Build, None),
            engine.executor(),
            &built.problem,
        );
        let build = |it: &'a Solution| match engine.builder.program(&*executor, problem, &it.code) {
            Ok(program) => Ok((it, program)),
            Err(error) => Err(Reason::Author(
                it.name.clone(),
                Malfunction::Unbuilt(error).into(),
            )),
        };
        let (solution, reference) = (
            build(&built.chosen[0])?.1,
            reference.map(build).transpose()?,
        );
        let generator = engine.generator(&*executor, problem, options.generator)?;
        problem
            .programs
            .helpers()
            .try_for_each(|(role, it)| engine.helper(&*executor, problem, role, it).map(drop))?;
        Ok(Self {
            engine,
            problem,
            settings: problem.settings.clone(),
            generator,
            generator_args: options.generator_args,
            reference,
            solution,
        })
    }

    pub(super) fn draw(
        &self,
        executor: &dyn Executor,
        draw: Draw<'_>,
        size: usize,
    ) -> Result<Drawn, Trouble> {
        Ok(self
            .generator
            .generate(executor, draw, size, self.generator_args, &self.settings)?)
    }

    pub(super) fn try_input(
        &self,
        executor: &dyn Executor,
        input: &Blob,
    ) -> Result<Trial, Trouble> {
        let (settings, on_input) = (&self.settings, |kind: TroubleKind| {
            Trouble(kind.into(), Some(input.clone()))
        });
        let broken = |reason| on_input(TroubleKind::Broken(reason));
        if let Some(said) = self
            .engine
            .refusal(executor, self.problem, input, settings)
            .map_err(broken)?
        {
            return Err(on_input(TroubleKind::InvalidInput(said)));
        }
        let mut answer = None;
        if let Some((reference, program)) = &self.reference {
            match judge::answer(executor, program, input, settings, settings.limits())
                .map_err(Reason::from)?
            {
                Ok(output) => answer = Some(output),
                Err((failure, said)) => {
                    let verdict = failure.verdict();
                    let allowed = matches!(verdict, Verdict::TLE | Verdict::MLE)
                        && reference.expectation.permits(verdict);
                    return allowed
                        .then_some(Trial::BeyondReference)
                        .ok_or(on_input(TroubleKind::ReferenceFailed(failure, said)));
                }
            }
        }
        let case = CaseBytes::made(
            input.clone(),
            answer.clone().map_or(Answer::Missing, Answer::made),
        );
        let judge = self.engine.judge(executor, self.problem, settings)?;
        let (outcome, output) = judge.run(&self.solution, &case, true).map_err(broken)?;
        match outcome.verdict {
            Verdict::AC | Verdict::RAN => return Ok(Trial::Passed(outcome.into())),
            Verdict::JE | Verdict::SKIP => return Err(broken(outcome.reason)),
            _ => {}
        }
        // Only now is it worth asking whether the reference is to be believed.
        match answer
            .as_ref()
            .map(|answer| judge.assess(answer, &case))
            .transpose()
            .map_err(broken)?
        {
            Some(own) if !own.is_sound() => Err(on_input(TroubleKind::ReferenceRejected(own))),
            _ => Ok(Trial::Failed(Box::new(Find {
                outcome,
                input: input.clone(),
                answer,
                output,
            }))),
        }
    }
}
