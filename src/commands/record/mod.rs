//! `casebook record`.

mod answers;
mod checksums;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::answers::AnswerFiles;
use self::checksums::write_checksums;
use super::args::{Engine, LimitFlags, Select};
use crate::archive::Archive;
use crate::archive::config::Checksum;
use crate::archive::content::{Cleaned, Content};
use crate::archive::problem::{Answer, Case, CaseData, Generated};
use crate::archive::settings::Compare;
use crate::build::{BuildError, MAIN};
use crate::execute::{Blob, Cancel, Worker, in_order};
use crate::fault::Fault;
use crate::files::{create_new, replace_from};
use crate::judge::{Outcome, Trial};
use crate::pipeline::{Pipeline, Subject, Which};
use crate::plugin::verdict::Verdict;
use crate::report::{Console, Status, Terminal};
use crate::text;

/// Record the answers that cases lack, and the checksums of generated cases
#[derive(clap::Args)]
#[command(after_help = "Examples:
  casebook record sum --solution brute       answers for the inputs that have none
  casebook record sum::large/max --replace   a new answer for this one case")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    /// The solution whose output becomes the answer; a generated case names its own [default: main]
    #[arg(long, value_name = "NAME|FILE")]
    solution: Option<String>,
    /// Also replace the answers and checksums that the selected cases have
    #[arg(long, requires = "filters")]
    replace: bool,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    engine: Engine,
}

/// What became of one case.
enum Recorded {
    Nothing,
    /// It stands in `problem.toml`, where its answer is the user's to write.
    Inline,
    Answer {
        replaced: bool,
    },
    /// Still to be written into `problem.toml`.
    Checksum(Generated, Checksum),
}

pub(super) fn run(args: &Args) -> Result<Status> {
    let archive = Archive::current()?;
    let pipeline = args.engine.pipeline(&archive, &Cancel::on_signals());
    let mut plan = args.select.plan(&archive, args.limits.overrides())?;
    for problem in &mut plan.problems {
        problem.cases.retain(|case| match &case.data {
            CaseData::Stored { .. } if case.settings.rule.compare == Compare::None => false,
            CaseData::Stored { answer: Answer::Present(answer), .. } => {
                args.replace && matches!(answer, Content::File(_))
            }
            CaseData::Generated(generated) => args.replace || generated.checksum.is_none(),
            _ => true,
        });
    }
    plan.problems.retain(|problem| !problem.cases.is_empty());
    let mut terminal = Terminal::quiet();
    let prepared =
        pipeline.prepare(plan, &Which::named_or_main(args.solution.clone()), &mut terminal)?;
    let console = &mut terminal.console;

    let (mut status, mut recorded) = (Status::Passed, 0);
    for subject in &prepared.subjects {
        let (count, own) = match subject.solution(&pipeline, &pipeline.worker(), 0) {
            Ok((solution, _)) => {
                if solution.expectation.permits(Verdict::WA) {
                    console.warn(format_args!(
                        "{}: `{}` is expected to get WA, so its answers may be wrong",
                        text::escape(&subject.problem.id),
                        text::escape(&solution.name)
                    ));
                }
                record_problem(&pipeline, subject, console)?
            }
            Err(error @ BuildError::Compile(_)) => {
                console.error(format_args!("{}: {error}", text::escape(&subject.problem.id)));
                (0, Status::Failed)
            }
            Err(_) => (0, Status::Failed),
        };
        recorded += count;
        status = status.max(own);
    }
    prepared.errors.iter().for_each(|error| console.error(error));
    console.print(format!("Recorded {}.\n", text::count(recorded, "answer")))?;
    Ok(if prepared.errors.is_empty() { status } else { Status::Unusable })
}

/// How many answers were recorded, and how it went with the others.
fn record_problem(
    pipeline: &Pipeline<'_>,
    subject: &Subject,
    console: &mut Console,
) -> Result<(usize, Status)> {
    let (problem, mut results) = (&subject.problem, Vec::new());
    console.progress("Recording", 0, problem.cases.len());
    let answers = AnswerFiles::scan(&problem.searched);
    let work = |worker: &Worker, index: usize| {
        record(pipeline, worker, subject, &problem.cases[index], &answers)
    };
    in_order(pipeline.jobs, &pipeline.cancel, problem.cases.len(), work, |index, result| {
        results.push(result);
        console.progress("Recording", index + 1, problem.cases.len());
    });
    let checksums = results.iter().filter_map(|result| match result {
        Ok(Recorded::Checksum(case, checksum)) => Some((case, *checksum)),
        _ => None,
    });
    write_checksums(&problem.toml, checksums.collect())?;

    let (mut count, mut status) = (0, Status::Passed);
    for (case, result) in problem.cases.iter().zip(results) {
        let name = text::escape(format!("{}::{}", problem.id, case.name));
        let done = match result {
            Ok(Recorded::Nothing) => continue,
            Err(_) if pipeline.cancel.is_set() => continue,
            Ok(Recorded::Inline) => {
                console.warn(format_args!(
                    "{name} is written in problem.toml; add its `output` there"
                ));
                continue;
            }
            Ok(Recorded::Answer { replaced: false }) => "recorded its answer",
            Ok(Recorded::Answer { replaced: true }) => "replaced its answer",
            Ok(Recorded::Checksum(..)) => "recorded its checksum",
            Err(error) => {
                console.error(format_args!("{name}: {}", text::escape_lines(format!("{error:#}"))));
                let refused = error
                    .downcast_ref::<Refused>()
                    .is_some_and(|it| it.outcome.verdict != Verdict::JE);
                status = status.max(match refused {
                    true => Status::Failed,
                    false if error.is::<Fault>() => Status::Unusable,
                    false => Status::JudgeError,
                });
                continue;
            }
        };
        console.print(format!("{name}: {done}\n"))?;
        count += 1;
    }
    Ok((count, status))
}

fn record(
    pipeline: &Pipeline<'_>,
    worker: &Worker,
    subject: &Subject,
    case: &Case,
    answers: &AnswerFiles,
) -> Result<Recorded> {
    let (judge, settings) = (subject.judge(pipeline)?, &case.settings);
    // An output that does not pass against itself would make a case that nothing passes.
    let as_answer = |input: &Blob, output: &Blob| {
        let mut outcome =
            judge.assess(worker, output, Trial { input, answer: Some(output), settings })?;
        if judge.kit.checker.is_none() {
            outcome.message = "saved answers are cleaned, and then this one would not match; \
                               set `raw_files = true`"
                .into();
        }
        anyhow::Ok(outcome)
    };
    let (input, path): (_, &Path) = match &case.data {
        CaseData::Generated(generated) => {
            let made = judge.make(worker, generated, settings)?;
            if judge.kit.interactor.is_none() {
                let author = generated.answer_from.as_deref().unwrap_or(MAIN);
                accept(as_answer(&made.input, &made.answer)?, author)?;
            }
            judge.keep(generated, &made)?;
            let checksum = Some(made.checksum()?).filter(|&it| Some(it) != generated.checksum);
            return Ok(
                checksum.map_or(Recorded::Nothing, |it| Recorded::Checksum(generated.clone(), it))
            );
        }
        _ if judge.kit.interactor.is_some() => return Ok(Recorded::Nothing),
        CaseData::Stored {
            input,
            answer: Answer::Missing(Some(path)) | Answer::Present(Content::File(path)),
        } => (input, path),
        CaseData::Stored { .. } => return Ok(Recorded::Inline),
        CaseData::Broken(_) => return Ok(Recorded::Nothing),
    };
    let (solution, program) = subject.solution(pipeline, worker, 0)?;
    let mut output = None;
    let outcome =
        judge.either_reading(&Cleaned::new(input.open()?, settings.rule.raw_files)?, |input| {
            let (outcome, kept) = judge.trial_keeping(
                worker,
                program,
                Trial { input, answer: None, settings },
                true,
            )?;
            output = kept;
            match (&output, outcome.verdict) {
                (Some(output), Verdict::RAN) => as_answer(input, output),
                _ => Ok(outcome),
            }
        })?;
    accept(outcome, &solution.name)?;
    let output = output.context("there is no output")?;

    if matches!(case.data, CaseData::Stored { answer: Answer::Missing(_), .. }) {
        ensure!(
            create_new(path, output.reader())?,
            "{} exists, and is left as it is",
            path.display()
        );
        return Ok(Recorded::Answer { replaced: false });
    }
    if Content::File(path.into()).open()?.digest()? == output.digest()? {
        return Ok(Recorded::Nothing);
    }
    let paths = answers.of(&case.name);
    ensure!(!paths.is_empty(), "{} has just gone; run this again", path.display());
    if let Some(link) = paths.iter().find_map(|path| answers.link_with(path)) {
        let message = "this is a link, so cases may share the answer; make it a copy first";
        bail!(Fault::in_file(link, message).within(&pipeline.builder.archive.root));
    }
    paths.iter().try_for_each(|path| replace_from(path, output.reader()))?;
    Ok(Recorded::Answer { replaced: true })
}

/// An output that is not to be recorded.
#[derive(Debug)]
struct Refused {
    solution: String,
    outcome: Outcome,
}

impl fmt::Display for Refused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { solution, outcome: Outcome { verdict, message, .. } } = self;
        write!(formatter, "not recorded, since `{solution}` gets {verdict}: {message}")
    }
}

fn accept(outcome: Outcome, solution: &str) -> Result<()> {
    ensure!(
        matches!(outcome.verdict, Verdict::AC | Verdict::RAN),
        Refused { solution: solution.into(), outcome }
    );
    Ok(())
}
