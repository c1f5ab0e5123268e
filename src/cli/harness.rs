//! `casebook harness`: each case as a test of `cargo test` and `cargo nextest run`.

use std::ffi::OsString;

use anyhow::Result;
use clap::{ArgAction, CommandFactory, FromArgMatches};
use libtest_mimic::{Arguments, Trial};

use super::Session;
use crate::engine::Engine;
use crate::render::{Presentation, Wording, failures, text};
use crate::support::Diagnostic;
use crate::workflows::suite::{Suite, Test, TestResult, TestRunner};

/// Run each case as a test; `cargo test` and `cargo nextest run` call this
#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    after_help = "Example:\n  casebook harness --list"
)]
pub(super) struct Args {
    /// The arguments of a test binary
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// The exit code of a test binary in which a test has failed.
const FAILED_TEST_EXIT_CODE: u8 = 101;

/// Keeps a value until the process ends. libtest-mimic needs tests that borrow only such values.
fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The arguments of a test binary. libtest-mimic takes only one filter, and `cargo test` takes
/// many.
struct TestArguments {
    arguments: Arguments,
    filters: Vec<String>,
}

impl TestArguments {
    fn parse(words: &[OsString]) -> Result<Self> {
        let command = Arguments::command()
            .mut_arg("filter", |arg| arg.action(ArgAction::Append))
            .mut_arg("nocapture", |arg| arg.alias("no-capture"));
        let mut argv = vec![OsString::from("casebook harness")];
        argv.extend_from_slice(words);
        let matches = command.get_matches_from(argv);
        Ok(Self {
            arguments: Arguments::from_arg_matches(&matches)?,
            filters: matches
                .get_many("filter")
                .unwrap_or_default()
                .cloned()
                .collect(),
        })
    }

    /// Returns the id of the one problem that `--exact ID::CASE` asks for. nextest starts a process
    /// for each test in this way, and such a process must not read the whole archive.
    fn only_problem(&self) -> Option<&str> {
        match &self.filters[..] {
            [filter] if self.arguments.exact => filter.split_once("::").map(|(id, _)| id),
            _ => None,
        }
    }

    /// Whether the filters and `--skip` select the test of this name.
    fn selects(&self, name: &str) -> bool {
        // libtest-mimic filters only trials, so an empty trial stands in for the test. It is marked
        // as ignored, so that `--ignored` does not filter it out.
        let stand_in = Trial::test(name, || Ok(())).with_ignored_flag(true);
        if self.filters.is_empty() {
            return !self.arguments.is_filtered_out(&stand_in);
        }
        self.filters.iter().any(|filter| {
            let arguments = Arguments {
                filter: Some(filter.clone()),
                ..self.arguments.clone()
            };
            !arguments.is_filtered_out(&stand_in)
        })
    }

    /// Returns the arguments for libtest-mimic. Several filters become a list of the tests to skip.
    fn for_libtest(&self, trials: &[Trial]) -> Arguments {
        let mut arguments = self.arguments.clone();
        if self.filters.len() > 1 {
            let names = trials.iter().map(Trial::name);
            arguments.skip = names
                .filter(|name| !self.selects(name))
                .map(String::from)
                .collect();
            arguments.filter = None;
            arguments.exact = true;
        }
        arguments
    }
}

pub(super) fn run(args: &Args) -> Result<u8> {
    let session = leak(Session::new(Presentation::default()));
    let reporter = &session.reporter;
    reporter.disable_progress();
    // clap goes on to print the flags of a test binary.
    if args
        .arguments
        .iter()
        .any(|argument| argument == "--help" || argument == "-h")
    {
        reporter.say("Runs each case as a test.\n\nExample:\n  casebook harness --list\n\n");
    }
    let arguments = TestArguments::parse(&args.arguments)?;

    let archive = leak(session.archive()?);
    let engine = leak(Engine::new(archive, session.setup()?)?);
    let runner = leak(TestRunner::new(engine));
    let suite = Suite::load(archive, arguments.only_problem())?;

    // nextest shows a test as passed if the test finds out only while it runs that it is ignored.
    // So each selected test that may check nothing is run now, and its trial repeats the result.
    let early_results = runner.run_where(&suite.tests, |test| {
        test.may_check_nothing() && arguments.selects(&text::escape(test.name()))
    });
    let mut trials = Vec::new();
    for (test, early_result) in suite.tests.into_iter().zip(early_results) {
        trials.push(case_trial(test, early_result, runner, &reporter.wording));
    }
    for errors in suite.errors.chunk_by(|a, b| a.problem == b.problem) {
        trials.push(configuration_trial(errors));
    }

    let conclusion = libtest_mimic::run(&arguments.for_libtest(&trials), trials);
    runner.close();
    Ok(if conclusion.has_failed() {
        FAILED_TEST_EXIT_CODE
    } else {
        0
    })
}

/// Returns the trial of one case. It is ignored if `early_result` shows that it checks nothing.
fn case_trial(
    test: Test,
    early_result: Option<TestResult>,
    runner: &'static TestRunner<'static>,
    wording: &'static Wording,
) -> Trial {
    let is_ignored = early_result
        .as_ref()
        .is_some_and(TestResult::has_checked_nothing);
    let trial = Trial::test(text::escape(test.name()), move || {
        let result = early_result.unwrap_or_else(|| runner.run(&test));
        if result.has_passed() {
            return Ok(());
        }
        Err(failure_message(&result, wording).into())
    });
    trial.with_ignored_flag(is_ignored)
}

fn failure_message(result: &TestResult, wording: &Wording) -> String {
    match result {
        TestResult::Judged(result) => failures::explain_without_colour(&wording.case(result)),
        TestResult::Skipped(reason) => {
            format!("skipped: {}", wording.invocation.describe_reason(reason))
        }
        TestResult::NoCases => "the problem has no cases".into(),
        TestResult::NotBuilt(error) => text::diagnostic(error),
    }
}

/// Returns a trial that fails with these errors, which all belong to one problem or to the archive.
fn configuration_trial(errors: &[Diagnostic]) -> Trial {
    let owner = text::escape(errors[0].problem.as_deref().unwrap_or("archive"));
    let messages: Vec<String> = errors.iter().map(text::diagnostic).collect();
    let message = messages.join("\n");
    Trial::test(format!("{owner}::(configuration)"), move || {
        Err(message.into())
    })
}
