//! Records the answers that cases lack, and the checksums of generated cases.

mod answers;

use anyhow::Result;

use self::answers::AnswerFiles;
use crate::archive::bytes::{Answer, CaseBytes};
use crate::archive::{store, write};
use crate::engine::{BuiltProblem, Engine, Plan, Which};
use crate::execute::{Executor, Program};
use crate::model::{
    BuildError, Case, CaseData, Checksum, Compare, Content, Event, Outcome, Reason, Recorded,
    SavedAnswer, Stage, Status, Verdict,
};
use crate::support::{Blob, Diagnostic};

/// How `record` went.
#[derive(Default)]
pub(crate) struct Recording {
    pub recorded: usize,
    /// Each with what it is about: `ID`, or `ID::CASE`.
    pub refusals: Vec<(String, Refusal)>,
    pub errors: Vec<Diagnostic>,
}

/// Why there is no new answer.
pub(crate) enum Refusal {
    Unbuilt(BuildError),
    /// What the solution of this name gets.
    Unsound(String, Box<Outcome>),
    /// The output of this solution would not match itself, once it is saved and decoded.
    NeedsRawFiles(String),
    Broken(Reason),
    Setup(Diagnostic),
}

impl<T: Into<Reason>> From<T> for Refusal {
    fn from(reason: T) -> Self {
        Self::Broken(reason.into())
    }
}

impl Recording {
    pub(crate) fn status(&self) -> Status {
        let statuses = self.refusals.iter().map(|(_, refusal)| match refusal {
            Refusal::Unsound(_, outcome) => Status::of_case(outcome.verdict, true),
            Refusal::Unbuilt(_) | Refusal::NeedsRawFiles(_) => Status::Failed,
            Refusal::Broken(_) => Status::JudgeError,
            Refusal::Setup(_) => Status::Unusable,
        });
        Status::of_all(statuses, &self.errors, false)
    }
}

/// With `replace`, the answers and checksums that the plan's cases have are renewed too.
pub(crate) fn record(
    engine: &Engine<'_>,
    plan: Plan,
    solution: Option<String>,
    replace: bool,
) -> Result<Recording> {
    let is_wanted = |case: &Case| match &case.data {
        _ if case.excuse().is_some() => false,
        CaseData::Stored { .. } if case.settings.rule().compare == Compare::None => false,
        // A scorer needs no answer, and a range has no place for checksums.
        CaseData::Stored {
            answer: SavedAnswer::Missing(_),
            ..
        } if !case.is_unanswered() => false,
        CaseData::Generated(generated) if generated.is_in_range => false,
        CaseData::Stored {
            answer: SavedAnswer::Present(answer),
            ..
        } => replace && matches!(answer, Content::File(_)),
        CaseData::Generated(generated) => replace || generated.checksum.is_none(),
        _ => true,
    };
    // Whoever names a part wants its answers, also where another part has had one first.
    let mut plan = plan.in_parts(solution.as_slice(), solution.is_some());
    plan.problems
        .iter_mut()
        .for_each(|problem| problem.cases.retain(is_wanted));
    plan.problems.retain(|problem| !problem.cases.is_empty());
    let prepared = engine.prepare(plan, &Which::named_or_main(solution));
    let mut recording = Recording {
        errors: prepared.errors,
        ..Recording::default()
    };
    for built in &prepared.problems {
        match engine.program(&*engine.executor(), built, &built.chosen[0]) {
            Ok(program) => {
                let answers = AnswerFiles::scan(&built.problem.searched);
                Recorder {
                    engine,
                    built,
                    program,
                    answers,
                }
                .all(&mut recording)?;
            }
            Err(error @ BuildError::Compile(_)) => recording
                .refusals
                .push((built.problem.id.clone(), Refusal::Unbuilt(error))),
            Err(_) => {}
        }
    }
    Ok(recording)
}

/// Records the cases of one problem.
struct Recorder<'a> {
    engine: &'a Engine<'a>,
    built: &'a BuiltProblem,
    program: Program,
    answers: AnswerFiles,
}

/// What is new for a case. A checksum has yet to be written into `problem.toml`.
type News = Option<(Recorded, Option<Checksum>)>;

impl Recorder<'_> {
    fn all(&self, recording: &mut Recording) -> Result<()> {
        let (engine, problem, solution) = (self.engine, &self.built.problem, &self.built.chosen[0]);
        if solution.expectation.permits(Verdict::WA) {
            let doubt = format!(
                "`{}` is expected to get WA, so its answers may be wrong",
                solution.name
            );
            engine.warn(&Diagnostic::new(doubt).of(&problem.id));
        }
        let results = engine.map(Stage::Record, &problem.cases, |executor, case| {
            self.one(executor, case)
        });
        let checksums = problem
            .cases
            .iter()
            .zip(&results)
            .filter_map(|pair| match pair {
                (
                    Case {
                        name,
                        data: CaseData::Generated(it),
                        ..
                    },
                    Ok(Some((_, sum))),
                ) => Some((&**name, it, (*sum)?)),
                _ => None,
            });
        if let checksums @ [_, ..] = &Vec::from_iter(checksums)[..] {
            write::set_checksums(&problem.toml_path(), checksums)?;
        }
        for (case, result) in problem.cases.iter().zip(results) {
            match result {
                Ok(Some((what, _))) => {
                    engine.observer.observe(Event::Recorded {
                        problem: &problem.id,
                        case: &case.name,
                        part: problem.part.as_deref(),
                        what,
                    });
                    recording.recorded += 1;
                }
                Err(refusal) if !engine.cancel.is_set() => recording
                    .refusals
                    .push((format!("{}::{}", problem.id, case.name), refusal)),
                _ => {}
            }
        }
        Ok(())
    }

    fn one(&self, executor: &dyn Executor, case: &Case) -> Result<News, Refusal> {
        let (engine, problem, name) =
            (self.engine, &self.built.problem, &self.built.chosen[0].name);
        let judge = engine.judge(executor, problem, &case.settings)?;
        let has_outputs = problem.has_outputs(&case.settings);
        let accept = |outcome: Outcome, author: &str| match outcome.is_sound() {
            true => Ok(()),
            false => Err(Refusal::Unsound(author.into(), outcome.into())),
        };
        let (input, path) = match &case.data {
            CaseData::Generated(generated) => {
                let (input, answer) = engine.make(executor, problem, generated, &case.settings)?;
                let answer = answer?;
                if let Some(author) = problem.author_of(generated).filter(|_| has_outputs) {
                    let bytes = CaseBytes::made(input.clone(), Answer::made(answer.clone()));
                    accept(judge.assess(&answer, &bytes)?, author)?;
                }
                let checksum = Some(engine.keep(problem, generated, [&input, &answer])?);
                return Ok(
                    (checksum != generated.checksum).then_some((Recorded::Checksum, checksum))
                );
            }
            CaseData::Stored { input, answer } if has_outputs => match answer {
                SavedAnswer::Missing(Some(path)) | SavedAnswer::Present(Content::File(path)) => {
                    (input, path)
                }
                _ => {
                    let advice = format!(
                        "{}::{} is written in problem.toml; add its `output` there",
                        problem.id, case.name
                    );
                    engine.warn(&Diagnostic::new(advice));
                    return Ok(None);
                }
            },
            _ => return Ok(None),
        };
        let bytes = CaseBytes::saved(input, &SavedAnswer::Missing(None), &case.settings)?;
        let (outcome, output) = judge.run(&self.program, &bytes, true)?;
        accept(outcome, name)?;
        // An output that does not pass against its own file would make a case that nothing passes.
        let output = output.map_or_else(Blob::empty, Ok)?;
        let answer = Answer::saved(output.clone(), &case.settings)?;
        match judge.assess(&output, &bytes.with(answer.clone()))? {
            Outcome {
                reason: Reason::Differs(_) | Reason::OtherValue(_),
                ..
            } => {
                return Err(Refusal::NeedsRawFiles(name.clone()));
            }
            outcome => accept(outcome, name)?,
        }
        let written = self
            .answers
            .write(case, path, &store::as_read(problem, &answer)?);
        let written = written.map_err(|error| {
            Refusal::Setup(Diagnostic::from(error).within(&engine.archive.root))
        })?;
        Ok(written.map(|what| (what, None)))
    }
}
