//! Planning and scheduling, on the fake executor.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::*;
use crate::execute::fake::Fake;
use crate::execute::{End, Exit};
use crate::support::files::write_atomically;

/// A source is its own compiler, and its program echoes.
const LANGUAGE: &str =
    "languages.x = { extensions = ['x'], build = ['{source}'], run = ['{class}'] }";

fn play(name: &str, input: &str, exit: &mut Exit) -> String {
    static OVERTAKEN: AtomicBool = AtomicBool::new(false);
    OVERTAKEN.fetch_or(input == "overtakes\n", SeqCst);
    while input == "waits\n" && !OVERTAKEN.load(SeqCst) {
        std::thread::yield_now();
    }
    exit.end = End::Code(name.ends_with("broken.x").into());
    input.into()
}

#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Observer for Log {
    fn observe(&self, event: Event<'_>) {
        let name = serde_json::to_value(event).unwrap()["event"]
            .as_str()
            .unwrap()
            .into();
        self.0.lock().unwrap().push(name);
    }
}

/// Runs problems with one solution and cases of `[input, answer]`. Returns verdicts and events.
fn run(
    problems: &[(&str, &str, &[[&str; 2]])],
    filters: &[&str],
    fail_fast: bool,
) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| write_atomically(&folder.path().join(path), text).unwrap();
    write("runner.toml", LANGUAGE);
    for (id, keys, cases) in problems {
        let cases = cases
            .iter()
            .zip(1..)
            .map(|([a, b], n)| format!("[[case]]\nname='{n}'\ninput='{a}'\noutput='{b}'\n"));
        let toml = format!(
            "{keys}\nsolution = [{{ file = '{id}.x' }}]\n{}",
            String::from_iter(cases)
        );
        write(&format!("cases/{id}/problem.toml"), &toml);
        write(&format!("cases/{id}/{id}.x"), "");
    }
    let (archive, log) = (Archive::open(folder.path()).unwrap(), Log::default());
    let setup = Setup {
        profile: Profile::Judged,
        overtime: false,
        outputs: None,
        jobs: NonZeroUsize::new(2),
        wants_sandbox: false,
        cancel: Cancel::default(),
        observer: &log,
    };
    let engine = Engine {
        backend: &|_| Box::new(Fake(play)),
        ..Engine::new(&archive, setup).unwrap()
    };
    let request = Request {
        filters: filters.iter().map(|it| it.to_string()).collect(),
        ..Request::default()
    };
    let prepared = engine.prepare(request.plan(&archive).unwrap(), &Which::named_or_main([]));
    let report = engine.run(
        &prepared,
        RunOptions {
            fail_fast,
            ..RunOptions::default()
        },
    );
    let cases = report
        .cases
        .iter()
        .map(|it| format!("{}::{} {}, ", it.id.problem, it.id.case, it.outcome.verdict));
    (
        format!("{}{} errors", String::from_iter(cases), report.errors.len()),
        log.0.lock().unwrap().clone(),
    )
}

const RIGHT: [&str; 2] = ["1", "1"];

#[test]
fn filters_plan_cases_and_a_broken_problem_fails_alone() {
    let two = &[RIGHT, RIGHT][..];
    let problems = [
        ("a10", "", two),
        ("a9", "skip = 'later'", two),
        ("broken", "", &two[1..]),
        ("c", "key = 1", two),
    ];
    let plan = |filters| run(&problems, filters, false).0;
    assert_eq!(
        plan(&[]),
        "a9::1 SKIP, a9::2 SKIP, a10::1 AC, a10::2 AC, broken::1 CE, 1 errors"
    );
    assert_eq!(plan(&["a::2", "a10::2"]), "a9::2 SKIP, a10::2 AC, 0 errors");
    assert_eq!(plan(&["a10::3", "zebra"]), "2 errors");
}

#[test]
fn cases_overlap_after_every_build_and_are_reported_in_order() {
    let cases = [["waits", "waits"], ["overtakes", "no"], RIGHT];
    let (verdicts, events) = run(&[("a", "", &cases), ("b", "", &[RIGHT])], &[], true);
    assert_eq!(verdicts, "a::1 AC, a::2 WA, a::3 SKIP, b::1 SKIP, 0 errors");
    let count = |name: String| events.iter().filter(|it| **it == name).count();
    let pairs = ["stage", "build", "problem"]
        .map(|it| ["started", "finished"].map(|end| count(format!("{it}_{end}"))));
    assert_eq!(pairs, [[3, 3], [2, 2], [2, 2]]);
    assert!(
        events.iter().rposition(|it| it == "build_finished")
            < events.iter().position(|it| it == "case_started")
    );
}
