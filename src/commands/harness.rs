//! `casebook harness`: each case as a test of `cargo test` and `cargo nextest run`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use libtest_mimic::{Arguments, Failed, Trial};

use crate::archive::Archive;
use crate::archive::problem::{Answer, Case, CaseData, Problem};
use crate::archive::settings::Compare;
use crate::build::Profile;
use crate::execute::{Cancel, Worker};
use crate::fault::Fault;
use crate::pipeline::{Pipeline, RunOptions, Subject, Which};
use crate::plan::{Plan, Selection};
use crate::plugin::verdict::Verdict;
use crate::report::{Console, Terminal, human};
use crate::text;

/// Run each case as a test; `cargo test` and `cargo nextest run` call this
#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = "Example:\n  casebook harness --list")]
pub(super) struct Args {
    /// The arguments of a test binary
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// What the tests share. libtest-mimic wants `'static` closures, and the process ends with them.
struct Shared {
    pipeline: Pipeline<'static>,
    idle_workers: Mutex<Vec<Worker>>,
}

/// A problem that is built when its first test runs.
struct Lazy {
    problem: Mutex<Option<Problem>>,
    subject: OnceLock<Result<Subject, String>>,
}

impl Lazy {
    fn get(&self, shared: &Shared) -> Result<&Subject, String> {
        let build = || {
            let problem =
                self.problem.lock().ok().and_then(|mut it| it.take()).ok_or("a build panicked")?;
            let built = shared.pipeline.prepare_one(
                problem,
                &Which::named_or_main([]),
                &mut Terminal::quiet().without_progress(),
            );
            built.map_err(|error| format!("{error:#}"))
        };
        self.subject.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    if args.arguments.iter().any(|argument| argument == "--help" || argument == "-h") {
        Console::new()
            .print("Runs each case as a test.\n\nExample:\n  casebook harness --list\n\n")?;
    }
    let current = |argument: &OsString| {
        if argument == "--no-capture" { "--nocapture".into() } else { argument.clone() }
    };
    let arguments = Arguments::from_iter(
        ["casebook harness".into()].into_iter().chain(args.arguments.iter().map(current)),
    );
    let archive: &Archive = Box::leak(Box::new(Archive::current()?));
    let pipeline = Pipeline::new(archive, Profile::Judged, None, &Cancel::default());
    let shared: &Shared = Box::leak(Box::new(Shared { pipeline, idle_workers: Mutex::default() }));

    // nextest starts a process for each test, which must not read the whole archive.
    let exact = arguments
        .filter
        .as_deref()
        .filter(|_| arguments.exact)
        .and_then(|name| name.split_once("::"));
    let filters = exact.map(|(id, _)| id.to_owned()).filter(|id| archive.entry(id).is_some());
    let plan = Plan::new(
        archive,
        &Selection { filters: filters.into_iter().collect(), ..Selection::default() },
    )?;

    let mut faults = plan.faults;
    let mut trials = Vec::new();
    for problem in plan.problems {
        faults.extend(problem.faults());
        trials.extend(tests_of(problem, shared));
    }
    faults.sort_by(|a, b| a.problem.cmp(&b.problem));
    for faults in faults.chunk_by(|a, b| a.problem == b.problem) {
        let name = format!(
            "{}::(configuration)",
            text::escape(faults[0].problem.as_deref().unwrap_or("archive"))
        );
        let lines: Vec<_> = faults
            .iter()
            .map(|fault: &Fault| fault.clone().within(&archive.root).to_string())
            .collect();
        trials.push(Trial::test(name, move || Err(lines.join("\n").into())));
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    shared.idle_workers.lock().into_iter().for_each(|mut workers| workers.clear());
    Ok(conclusion.exit_code())
}

fn tests_of(problem: Problem, shared: &'static Shared) -> Vec<Trial> {
    let (id, cases) = (text::escape(&problem.id), problem.cases.clone());
    if cases.is_empty() {
        let test =
            Trial::test(format!("{id}::(no cases)"), || Err("the problem has no cases".into()));
        return vec![test.with_ignored_flag(true)];
    }
    let lazy: &Lazy =
        Box::leak(Box::new(Lazy { problem: Mutex::new(Some(problem)), subject: OnceLock::new() }));
    let test = |case: Case| {
        // nextest shows a test that is ignored only when it runs as passed, so this is decided now.
        let ignored =
            lacks_answer(&case) && lazy.get(shared).is_ok_and(|it| is_unchecked(shared, it, &case));
        Trial::test(format!("{id}::{}", text::escape(&case.name)), move || {
            judge(shared, lazy.get(shared)?, &case)
        })
        .with_ignored_flag(ignored)
    };
    cases.into_iter().map(test).collect()
}

fn lacks_answer(case: &Case) -> bool {
    let unanswered = match &case.data {
        CaseData::Stored { answer, .. } => matches!(answer, Answer::Missing(_)),
        CaseData::Generated(generated) => generated.checksum.is_none(),
        CaseData::Broken(_) => false,
    };
    unanswered && case.settings.rule.compare != Compare::None
}

/// Whether a case that lacks an answer is `RAN` at best.
fn is_unchecked(shared: &Shared, subject: &Subject, case: &Case) -> bool {
    match &subject.kit {
        Ok(kit) if kit.interactor.is_some() => false,
        Ok(kit) if kit.checker.is_none() && matches!(case.data, CaseData::Stored { .. }) => true,
        // Only a run shows whether a checker can do without an answer.
        _ => {
            shared.pipeline.outcome(&shared.pipeline.worker(), subject, 0, case).verdict
                == Verdict::RAN
        }
    }
}

fn judge(shared: &Shared, subject: &Subject, case: &Case) -> Result<(), Failed> {
    let worker = shared.idle_workers.lock()?.pop().unwrap_or_else(|| shared.pipeline.worker());
    let outcome = shared.pipeline.outcome(&worker, subject, 0, case);
    shared.idle_workers.lock()?.push(worker);
    let result = subject.result(0, case, outcome, &RunOptions::default());
    if result.failed || result.verdict == Verdict::SKIP {
        return Err(anstream::adapter::strip_str(&human::explain(&result)).into());
    }
    Ok(())
}
