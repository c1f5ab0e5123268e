//! `casebook harness`: each case as a test of `cargo test` and `cargo nextest run`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};

use crate::archive::Archive;
use crate::archive::problem::{Answer, Case, CaseData, Problem};
use crate::archive::settings::Compare;
use crate::build::Profile;
use crate::execute::{Cancel, Worker, in_order};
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
    fn take(&self) -> Result<Problem, String> {
        self.problem.lock().ok().and_then(|mut it| it.take()).ok_or("a build panicked".into())
    }

    fn get(&self, shared: &Shared) -> Result<&Subject, String> {
        let build = || {
            let built = shared.pipeline.prepare_one(
                self.take()?,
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
    let mut tests = Vec::new();
    for problem in plan.problems {
        faults.extend(problem.faults());
        tests.extend(Test::all_of(problem));
    }
    let mut trials = trials_of(tests, &arguments, shared);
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

/// One test: a case, or the stand-in for a problem that has none.
struct Test {
    name: String,
    lazy: &'static Lazy,
    case: Option<Case>,
}

/// Why a test did not pass.
enum Miss {
    /// Nothing failed, but nothing was checked either.
    Unchecked(String),
    Failed(String),
}

impl Test {
    fn all_of(problem: Problem) -> Vec<Self> {
        let id = text::escape(&problem.id);
        let mut cases: Vec<_> = problem.cases.iter().cloned().map(Some).collect();
        cases.resize(cases.len().max(1), None);
        let lazy: &Lazy = Box::leak(Box::new(Lazy {
            problem: Mutex::new(Some(problem)),
            subject: OnceLock::new(),
        }));
        let test = |case: Option<Case>| {
            let name = text::escape(case.as_ref().map_or("(no cases)", |case| &case.name));
            Self { name: format!("{id}::{name}"), lazy, case }
        };
        cases.into_iter().map(test).collect()
    }

    fn may_be_unchecked(&self) -> bool {
        let Some(case) = &self.case else { return true };
        let unanswered = match &case.data {
            CaseData::Stored { answer, .. } => matches!(answer, Answer::Missing(_)),
            CaseData::Generated(generated) => generated.checksum.is_none(),
            CaseData::Broken(_) => false,
        };
        unanswered && case.settings.rule.compare != Compare::None
    }

    fn run(&self, shared: &Shared, worker: &Worker) -> Result<(), Miss> {
        let Some(case) = &self.case else {
            let problem = self.lazy.take().map_err(Miss::Failed)?;
            return Err(match shared.pipeline.builder.kit(worker, &problem) {
                Ok(_) => Miss::Unchecked("the problem has no cases".into()),
                Err(error) => Miss::Failed(error.to_string()),
            });
        };
        let subject = self.lazy.get(shared).map_err(Miss::Failed)?;
        let outcome = shared.pipeline.outcome(worker, subject, 0, case);
        let result = subject.result(0, case, outcome, &RunOptions::default());
        let words = || anstream::adapter::strip_str(&human::explain(&result)).to_string();
        match result.verdict {
            Verdict::SKIP => Err(Miss::Failed(words())),
            _ if !result.failed => Ok(()),
            Verdict::RAN => Err(Miss::Unchecked(words())),
            _ => Err(Miss::Failed(words())),
        }
    }
}

/// nextest shows a test that is ignored only when it runs as passed. So each selected test that
/// may be unchecked is run now, and its trial repeats the result.
fn trials_of(tests: Vec<Test>, arguments: &Arguments, shared: &'static Shared) -> Vec<Trial> {
    let is_selected = |test: &Test| {
        !arguments.is_filtered_out(&Trial::test(&test.name, || Ok(())).with_ignored_flag(true))
    };
    let mut early = Vec::new();
    let run_early = |worker: &Worker, index: usize| {
        let test = &tests[index];
        (test.may_be_unchecked() && is_selected(test)).then(|| test.run(shared, worker))
    };
    let pipeline = &shared.pipeline;
    in_order(pipeline.jobs, &pipeline.cancel, tests.len(), run_early, |_, it| early.push(it));

    let trial = |(test, early): (Test, Option<Result<(), Miss>>)| {
        let ignored = matches!(early, Some(Err(Miss::Unchecked(_))));
        let trial = Trial::test(test.name.clone(), move || {
            let worker = shared.idle_workers.lock()?.pop().unwrap_or_else(|| pipeline.worker());
            let result = early.unwrap_or_else(|| test.run(shared, &worker));
            shared.idle_workers.lock()?.push(worker);
            result.map_err(|(Miss::Unchecked(words) | Miss::Failed(words))| words.into())
        });
        trial.with_ignored_flag(ignored)
    };
    tests.into_iter().zip(early).map(trial).collect()
}
