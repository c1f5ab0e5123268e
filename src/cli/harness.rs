//! `casebook harness`: each case as a test of `cargo test` and `cargo nextest run`.

use std::ffi::OsString;
use std::sync::Mutex;

use anyhow::Result;
use clap::{ArgAction, CommandFactory, FromArgMatches};
use libtest_mimic::{Arguments, Trial};

use super::Session;
use super::args::BuildFlags;
use crate::archive::Archive;
use crate::engine::Engine;
use crate::execute::Executor;
use crate::model::{Reason, Verdict};
use crate::render::{Presentation, Reporter, failures, text};
use crate::workflows::suite::{self, Test, Tested};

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

/// What the tests share. libtest-mimic wants `'static` closures, and the process ends with them.
#[derive(Clone, Copy)]
struct Shared {
    engine: &'static Engine<'static>,
    reporter: &'static Reporter,
    idle: &'static Mutex<Vec<Box<dyn Executor>>>,
}

fn forever<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub(super) fn run(args: &Args) -> Result<u8> {
    let session = forever(Session::new(Presentation::default()));
    let reporter = &session.reporter;
    reporter.disable_progress();
    if args
        .arguments
        .iter()
        .any(|argument| argument == "--help" || argument == "-h")
    {
        reporter.say("Runs each case as a test.\n\nExample:\n  casebook harness --list\n\n");
    }
    let (mut arguments, filters) = parse(&args.arguments)?;
    let engine = forever(BuildFlags::default().engine(forever(Archive::current()?), session)?);
    let shared = Shared {
        engine,
        reporter,
        idle: forever(Mutex::default()),
    };

    // nextest starts a process for each test, which must not read the whole archive.
    let exact = arguments
        .filter
        .as_deref()
        .filter(|_| arguments.exact && filters.len() == 1);
    let (tests, errors) = suite::tests(
        engine,
        exact.and_then(|name| Some(name.split_once("::")?.0)),
    )?;
    let each = Vec::from_iter(filters.into_iter().map(|it| Arguments {
        filter: Some(it),
        ..arguments.clone()
    }));
    let each = if each.is_empty() {
        vec![arguments.clone()]
    } else {
        each
    };
    let is_selected = |name: &str| {
        each.iter()
            .any(|it| !it.is_filtered_out(&Trial::test(name, || Ok(())).with_ignored_flag(true)))
    };

    let mut trials = trials_of(tests, &is_selected, shared);
    for errors in errors.chunk_by(|a, b| a.problem == b.problem) {
        let name = format!(
            "{}::(configuration)",
            text::escape(errors[0].problem.as_deref().unwrap_or("archive"))
        );
        let words = Vec::from_iter(errors.iter().map(text::diagnostic)).join("\n");
        trials.push(Trial::test(name, move || Err(words.into())));
    }
    // libtest-mimic takes one filter, so with more it is told what to skip.
    if each.len() > 1 {
        let skip = trials
            .iter()
            .map(Trial::name)
            .filter(|name| !is_selected(name))
            .map(String::from);
        arguments = Arguments {
            filter: None,
            exact: true,
            skip: skip.collect(),
            ..arguments
        };
    }
    let conclusion = libtest_mimic::run(&arguments, trials);
    shared
        .idle
        .lock()
        .into_iter()
        .for_each(|mut executors| executors.clear());
    Ok(if conclusion.has_failed() { 101 } else { 0 })
}

/// The arguments of a test binary, and all its filters.
fn parse(words: &[OsString]) -> Result<(Arguments, Vec<String>)> {
    let command = Arguments::command().mut_arg("filter", |it| it.action(ArgAction::Append));
    let command = command.mut_arg("nocapture", |it| it.alias("no-capture"));
    let matches = command.get_matches_from([&"casebook harness".into()].into_iter().chain(words));
    let filters = matches
        .get_many("filter")
        .into_iter()
        .flatten()
        .cloned()
        .collect();
    Ok((Arguments::from_arg_matches(&matches)?, filters))
}

/// nextest shows a test that is ignored only when it runs as passed. So each selected test that
/// may be unchecked is run now, and its trial repeats the result.
fn trials_of(
    tests: Vec<Test>,
    is_selected: &(dyn Fn(&str) -> bool + Sync),
    shared: Shared,
) -> Vec<Trial> {
    let (
        Shared {
            engine,
            reporter,
            idle,
        },
        mut early,
    ) = (shared, Vec::new());
    let run_early = |_: &dyn Executor, index: usize| {
        let test = Some(&tests[index])
            .filter(|it| it.may_be_unchecked() && is_selected(&text::escape(it.name())));
        test.map(|test| test.run(engine, idle))
    };
    engine.in_order(&engine.cancel, tests.len(), run_early, |_, tested| {
        early.push(tested)
    });

    let trial = |(test, early): (Test, Option<Tested>)| {
        let ignored = match &early {
            Some(Tested::Judged(result)) => matches!(result.outcome.reason, Reason::NoAnswer),
            other => matches!(other, Some(Tested::LeftOut(_))),
        };
        let trial = Trial::test(text::escape(test.name()), move || {
            Err(match early.unwrap_or_else(|| test.run(engine, idle)) {
                Tested::Judged(it)
                    if !it.outcome.fails() && it.outcome.verdict != Verdict::SKIP =>
                {
                    return Ok(());
                }
                Tested::Judged(it) => {
                    failures::explain_without_colour(&reporter.wording.case(&it)).into()
                }
                Tested::LeftOut(Some(reason)) => {
                    format!("skipped: {}", reporter.invocation().reason(&reason)).into()
                }
                Tested::LeftOut(None) => "the problem has no cases".into(),
                Tested::Unbuilt(error) => text::diagnostic(&error).into(),
            })
        });
        trial.with_ignored_flag(ignored)
    };
    tests.into_iter().zip(early).map(trial).collect()
}
