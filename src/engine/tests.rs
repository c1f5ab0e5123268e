//! Selecting, preparing and running, on the fake executor. The first problem has the id `p`.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::fixture::TestArchive;
use super::{Engine, RunOptions, Which};
use crate::execute::{End, Exit};
use crate::model::{CutoffPolicy, Event, Observer, PartScope, RunResults, Status};

const ECHO: &str = "solution = [{ file = 'echo.x' }]\n";

/// Each program prints its input, but for `wrong`. The source `broken.x` does not compile.
fn play(name: &str, input: &str, exit: &mut Exit) -> String {
    if name.ends_with("broken.x") {
        exit.end = End::Code(1);
    }
    if name == "wrong" {
        return "wrong\n".into();
    }
    input.into()
}

/// Returns the table of a case that a program passes by printing its input.
fn passing_case(name: &str) -> String {
    format!("[[case]]\nname = '{name}'\ninput = '{name}'\noutput = '{name}'\n")
}

/// Returns the table of a case that a program fails by printing its input.
fn failing_case(name: &str) -> String {
    format!("[[case]]\nname = '{name}'\ninput = '{name}'\noutput = 'other'\n")
}

/// Returns a `problem.toml` that starts with `keys`, and has the passing cases 1 and 2.
fn with_two_cases(keys: &str) -> String {
    format!("{keys}\n{}{}", passing_case("1"), passing_case("2"))
}

fn run_on(
    engine: &Engine<'_>,
    archive: &TestArchive,
    filters: &[&str],
    solutions: &[&str],
    options: RunOptions,
) -> RunResults {
    let which = Which::named_or_main(solutions.iter().map(ToString::to_string));
    let plan = archive
        .select(filters)
        .split_into_parts(which.names(), PartScope::Answered);
    engine.run(&engine.prepare(plan, &which), options)
}

fn run(archive: &TestArchive, filters: &[&str], options: RunOptions) -> RunResults {
    run_on(&archive.engine(), archive, filters, &[], options)
}

/// Returns the results as in `p::1 AC, p::2 WA`.
fn verdicts(results: &RunResults) -> String {
    let mut verdicts = Vec::new();
    for result in &results.cases {
        let id = &result.id;
        verdicts.push(format!(
            "{}::{} {}",
            id.problem, id.case, result.outcome.verdict
        ));
    }
    verdicts.join(", ")
}

/// Keeps the name of each event.
#[derive(Default)]
struct EventNames(Mutex<Vec<String>>);

impl Observer for EventNames {
    fn observe(&self, event: Event<'_>) {
        let json = serde_json::to_value(event).unwrap();
        let name = json["event"].as_str().unwrap().into();
        self.0.lock().unwrap().push(name);
    }
}

#[test]
fn a_skipped_a_broken_and_an_unreadable_problem_hide_no_other() {
    let archive = TestArchive::new(&with_two_cases(ECHO), play);
    archive.add_problem("a10", &with_two_cases("solution = [{ file = 'broken.x' }]"));
    archive.add_problem("a9", &with_two_cases(&format!("{ECHO}skip = 'later'")));
    archive.add_problem("c", "unknown_key = 1");

    let results = run(&archive, &[], RunOptions::default());
    assert_eq!(
        verdicts(&results),
        "a9::1 SKIP, a9::2 SKIP, a10::1 CE, a10::2 CE, p::1 AC, p::2 AC"
    );
    assert_eq!(results.errors.len(), 1);
    assert_eq!(results.errors[0].problem.as_deref(), Some("c"));
}

#[test]
fn filters_select_cases_and_each_that_matches_nothing_is_an_error() {
    let archive = TestArchive::new(&with_two_cases(ECHO), play);
    archive.add_problem("p2", &with_two_cases(ECHO));
    let select = |filters| run(&archive, filters, RunOptions::default());

    // An exact id goes before the ids that contain it.
    assert_eq!(verdicts(&select(&["p"])), "p::1 AC, p::2 AC");
    assert_eq!(verdicts(&select(&["::2", "p2::2"])), "p::2 AC, p2::2 AC");

    let results = select(&["p::3", "zebra", "p2::1"]);
    assert_eq!(verdicts(&results), "p2::1 AC");
    assert_eq!(results.errors.len(), 2);
}

#[test]
fn a_run_without_any_case_is_an_error_but_one_empty_problem_is_a_warning() {
    let archive = TestArchive::new(ECHO, play);
    let results = run(&archive, &[], RunOptions::default());
    assert_eq!((results.errors.len(), results.warnings.len()), (1, 0));

    archive.add_problem("q", &with_two_cases(ECHO));
    let results = run(&archive, &[], RunOptions::default());
    assert_eq!(verdicts(&results), "q::1 AC, q::2 AC");
    assert_eq!((results.errors.len(), results.warnings.len()), (0, 1));
}

#[test]
fn a_problem_that_lacks_the_named_solution_is_left_out_only_beside_one_that_has_it() {
    let archive = TestArchive::new(&with_two_cases(ECHO), play);
    archive.add_problem(
        "q",
        &with_two_cases("solution = [{ name = 'other', file = 'wrong.x' }]"),
    );
    let engine = archive.engine();

    let both = run_on(&engine, &archive, &[], &["other"], RunOptions::default());
    assert_eq!(verdicts(&both), "q::1 WA, q::2 WA");
    assert_eq!((both.errors.len(), both.warnings.len()), (0, 1));

    let alone = run_on(&engine, &archive, &["p"], &["other"], RunOptions::default());
    assert_eq!(verdicts(&alone), "p::1 SKIP, p::2 SKIP");
    assert_eq!(alone.cases[0].id.solution, "other");
    assert_eq!(alone.errors.len(), 1);
}

#[test]
fn each_part_is_judged_by_its_own_solution_on_its_own_cases() {
    let toml = "parts = ['a', 'b']
        solution = [{ name = 'a', file = 'echo.x' }, { name = 'b', file = 'wrong.x' }]
        case = [
            { name = '1', part = 'a', input = '1', output = '1' },
            { name = '2', part = 'b', input = '2', output = '2' },
        ]";
    let archive = TestArchive::new(toml, play);
    let results = run(&archive, &[], RunOptions::default());
    assert_eq!(verdicts(&results), "p::1 AC, p::2 WA");
    let solutions: Vec<&str> = results
        .problems
        .iter()
        .map(|heading| &*heading.solution)
        .collect();
    assert_eq!(solutions, ["a", "b"]);
}

#[test]
fn a_failure_ends_only_its_own_group_with_any_number_of_jobs() {
    let groups = "group = [{ name = 'a', points = 30 }, { name = 'b', points = 70 }]\n";
    let cases = [
        failing_case("a/1"),
        passing_case("a/2"),
        passing_case("b/1"),
    ]
    .concat();
    let mut archive = TestArchive::new(&format!("{ECHO}{groups}{cases}"), play);
    let options = RunOptions {
        cutoff_policy: Some(CutoffPolicy::Eagerly),
        ..RunOptions::default()
    };
    for jobs in [1, 3] {
        archive.set_jobs(jobs);
        let results = run(&archive, &[], options);
        assert_eq!(verdicts(&results), "p::a/1 WA, p::a/2 SKIP, p::b/1 AC");
        assert_eq!(results.problems[0].score, Some(70.0));
    }
}

#[test]
fn an_interrupted_run_reports_every_case_and_does_not_pass() {
    /// Interrupts the run when the first case has its result.
    struct InterruptAfterFirstCase(Mutex<Option<crate::execute::CancelToken>>);

    impl Observer for InterruptAfterFirstCase {
        fn observe(&self, event: Event<'_>) {
            if let Event::CaseFinished { .. } = event
                && let Some(cancel) = self.0.lock().unwrap().take()
            {
                cancel.set();
            }
        }
    }

    let archive = TestArchive::new(&with_two_cases(ECHO), play);
    let observer = InterruptAfterFirstCase(Mutex::default());
    let engine = archive.engine_with_observer(&observer);
    *observer.0.lock().unwrap() = Some(engine.cancel.clone());

    let results = run_on(&engine, &archive, &[], &[], RunOptions::default());
    assert_eq!(verdicts(&results), "p::1 AC, p::2 SKIP");
    let statuses = results.cases.iter().map(|case| case.status());
    assert_eq!(
        Status::of_all(statuses, &[], results.interrupted),
        Status::Failed
    );
}

#[test]
fn cases_overlap_after_every_build_and_are_reported_in_order() {
    /// The case `waits` ends only after the later case `overtakes` has run on the other thread.
    fn play_out_of_order(_name: &str, input: &str, _exit: &mut Exit) -> String {
        static IS_OVERTAKEN: AtomicBool = AtomicBool::new(false);
        if input == "overtakes\n" {
            IS_OVERTAKEN.store(true, Ordering::SeqCst);
        }
        while input == "waits\n" && !IS_OVERTAKEN.load(Ordering::SeqCst) {
            std::thread::yield_now();
        }
        input.into()
    }

    let cases = "case = [
        { name = '1', input = 'waits', output = 'waits' },
        { name = '2', input = 'overtakes', output = 'other' },
        { name = '3', input = '3', output = '3' },
    ]";
    let mut archive = TestArchive::new(&format!("{ECHO}{cases}"), play_out_of_order);
    archive.add_problem("q", &format!("{ECHO}{}", passing_case("1")));
    archive.set_jobs(2);
    let events = EventNames::default();
    let options = RunOptions {
        fail_fast: true,
        ..RunOptions::default()
    };
    let results = run_on(
        &archive.engine_with_observer(&events),
        &archive,
        &[],
        &[],
        options,
    );
    assert_eq!(verdicts(&results), "p::1 AC, p::2 WA, p::3 SKIP, q::1 SKIP");

    let names = events.0.into_inner().unwrap();
    let count = |wanted: &str| names.iter().filter(|name| *name == wanted).count();
    for (subject, expected_count) in [("stage", 3), ("build", 2), ("problem", 2), ("case", 4)] {
        assert_eq!(
            count(&format!("{subject}_started")),
            expected_count,
            "{subject}"
        );
        assert_eq!(
            count(&format!("{subject}_finished")),
            expected_count,
            "{subject}"
        );
    }
    let last_build = names
        .iter()
        .rposition(|name| name == "build_finished")
        .unwrap();
    let first_case = names
        .iter()
        .position(|name| name == "case_started")
        .unwrap();
    assert!(last_build < first_case);
}
