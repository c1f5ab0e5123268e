//! `run --failed` judges the cases that failed when they last ran.

use std::fs;

use serde_json::json;

use super::{folder_for_signals, history_of, reused, reused_count, with_two_failures};
use crate::background::Background;
use crate::scripts::{ADD, shell_problem};
use crate::support::{Folder, SUM, module, named, wait_until};

#[test]
fn failed_judges_what_failed_when_it_last_ran() {
    let archive = with_two_failures("");
    archive
        .run(&["run", "--failed"])
        .exits(2)
        .says("no earlier run of the selected cases is remembered");
    archive.run(&["run"]).exits(1);

    let failed = |flags: &[&str]| archive.judge(&[&["--failed"], flags].concat()).verdicts();
    assert_eq!(failed(&[]), ["p::2 WA", "p::3 WA"]);
    assert_eq!(failed(&["p::3"]), ["p::3 WA"]);
    // The skipped case keeps its state.
    assert_eq!(failed(&["--fail-fast"]), ["p::2 WA", "p::3 SKIP"]);
    archive.write("cases/p/2.ans", "4\n");
    assert_eq!(failed(&[]), ["p::2 AC", "p::3 WA"]);
    archive.write("cases/p/3.ans", "6\n");
    assert_eq!(failed(&[]), ["p::3 AC"]);

    archive.case("p/4", "4 4\n", "0\n");
    archive
        .run(&["run", "--failed"])
        .exits(0)
        .says("no selected case failed when it last ran")
        .says("no result is remembered for 1 of the 4 cases")
        .says("`--changed` checks every case")
        .lacks("Passed");
    archive
        .run(&["run", "--failed", "q"])
        .exits(2)
        .says("no problem matches");
}

#[test]
fn each_solution_and_each_part_has_its_own_failures() {
    let archive = with_two_failures("");
    archive.write("five.sh", "echo 5");
    archive.run(&["run"]).exits(1);
    archive.run(&["run", "--solution=five.sh"]).exits(1);
    let ran = archive.judge(&["--failed", "--solution=./five.sh"]);
    assert_eq!(ran.verdicts(), ["p::1 WA", "p::3 WA"]);
    assert_eq!(
        archive.judge(&["--failed"]).verdicts(),
        ["p::2 WA", "p::3 WA"]
    );

    archive.judge(&["--failed", "--solution=a.sh"]).exits(1);

    let toml = "parts = ['a', 'b']
        solution = [{ name = 'a', file = 'a.sh' }, { name = 'b', file = 'a.sh' }]";
    archive
        .write("cases/day/problem.toml", toml)
        .write("cases/day/a.sh", ADD)
        .write("cases/day/1.in", "1 2")
        .write("cases/day/1.a.ans", "3")
        .write("cases/day/1.b.ans", "4");
    archive.run(&["run", "day"]).exits(1);
    let ran = archive.judge(&["day", "--failed"]);
    assert_eq!(ran.gives("WA", "")["solution"], "b");
    assert_eq!(reused_count(&archive, &["day"]), 1);
    assert_eq!(history_of(&archive, &["day"], "cases"), json!([2, 1, 2]));
}

#[test]
fn a_file_has_its_failures_however_it_is_spelt() {
    let archive = shell_problem("");
    archive.write("one/s.sh", "echo 5").write("two/s.sh", ADD);
    archive.judge(&["-C=one", "--solution=s.sh"]).exits(1);
    archive.judge(&["-C=two", "--solution=s.sh"]).exits(0);
    let absolute = archive.path("one/s.sh");
    for path in [absolute.to_str().unwrap(), "two/../one/s.sh"] {
        let ran = archive.judge(&["--failed", "--solution", path]);
        assert_eq!(ran.verdicts(), ["p::1 WA"]);
    }
}

#[test]
fn a_copy_of_a_module_has_its_failures_with_and_without_a_part() {
    let source = "use casebook::prelude::*;
        fn part1(_: &str) -> i64 { 1 }
        fn part2(_: &str) -> i64 { 2 }
        register!(parts = [part1, part2]);";
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", source)
        .write("z.rs", source.replace("{ 2 }", "{ 3 }"))
        .write("cases/p/1.in", "")
        .write("cases/p/1.part1.ans", "1")
        .write("cases/p/1.part2.ans", "2");
    archive.run(&["run", "p", "--solution=z.rs:part2"]).exits(1);
    let ran = archive.judge(&["p", "--failed", "--solution=z.rs"]);
    ran.gives("WA", "");
}

#[test]
fn a_broken_module_fails_every_selected_solution() {
    let archive = Folder::archive();
    let source = module(SUM) + &named("other", SUM, "");
    archive
        .write("problems/p.rs", source)
        .case("p/1", "1 2", "3");
    let both = ["run", "--solution=main", "--solution=other"];
    archive.run(&both).exits(0);
    archive.problem("p", "broken").run(&both).exits(1);
    let ran = archive.judge(&["--failed", "--solution=other"]);
    ran.gives("CE", "");
}

#[test]
fn an_older_run_does_not_erase_a_newer_failure() {
    let archive = shell_problem("time_limit = 600");
    let signals = folder_for_signals();
    let started = signals.path().join("started");
    let go_on = signals.path().join("go-on");
    let script = format!(
        "[ -n \"$WAIT\" ] || exit 0
         echo >{started:?}; until [ -e {go_on:?} ]; do sleep 0.01; done; {ADD}"
    );
    archive.write("cases/p/a.sh", script).run(&["run"]).exits(1);

    let mut older = Background::start(&archive, &["run", "--env=WAIT=1"]);
    wait_until("the older run judges", || started.exists());
    archive.case("p/2", "2 2", "4").run(&["run"]).exits(1);
    fs::write(&go_on, "").unwrap();
    assert!(older.child.wait().unwrap().success());
    let ran = archive.judge(&["--failed"]);
    assert_eq!(ran.verdicts(), ["p::1 WA", "p::2 WA"]);
}

#[test]
fn loose_folders_do_not_share_a_memory() {
    let folder = Folder::empty();
    let source = r#"fn main() { println!("3"); }"#;
    for name in ["one", "two"] {
        folder
            .write(&format!("{name}/a.rs"), source)
            .write(&format!("{name}/tests/1.in"), "")
            .write(&format!("{name}/tests/1.ans"), "4");
    }
    let run_in = |name, more: &[&str]| {
        let args = ["-C", name, "run", "--solution=a.rs", "--cases=tests"];
        folder.run(&[&args, more].concat())
    };
    run_in("one", &[]).exits(1);
    run_in("one", &["--failed"]).exits(1);
    run_in("two", &["--failed"]).exits(2).says("no earlier run");
    assert_eq!(history_of(&folder, &["-C=one"], "failed"), json!([1, 1]));
    folder
        .run(&["-C=two", "history"])
        .exits(2)
        .says("there is no runner.toml");
}

#[test]
fn a_module_that_did_not_compile_has_failed() {
    let archive = Folder::archive();
    archive.problem("p", "broken").case("p/1", "1 2", "3");
    archive.problem("q", "broken");
    archive.run(&["run"]).exits(1);
    let ran = archive.judge(&["--failed"]);
    assert_eq!(ran.exits(1).verdicts(), ["p::1 CE", "q::(no cases) CE"]);

    archive.problem("p", SUM).problem("q", SUM);
    assert_eq!(
        archive.judge(&["--failed"]).exits(0).verdicts(),
        ["p::1 AC"]
    );
    archive.run(&["run", "--failed"]).exits(0).says("Finished");
}

#[test]
fn points_are_whole_with_changed_and_partial_with_failed() {
    let archive = shell_problem(
        "group = [{ name = 'a', points = 30 }, { name = 'b', points = 70, scoring = 'sum' }]",
    );
    archive
        .case("p/a/1", "1 1", "2")
        .case("p/b/1", "2 2", "4")
        .case("p/b/2", "3 3", "7");
    assert_eq!(archive.judge(&[]).points(), ["a.sh 65/100"]);
    let ran = archive.judge(&["--changed"]);
    assert_eq!(ran.points(), ["a.sh 65/100"]);
    assert_eq!(reused(&ran), ["p::1", "p::a/1", "p::b/1"]);

    archive.write("cases/p/b/2.ans", "6");
    assert_eq!(archive.judge(&["--failed"]).points(), ["a.sh -/-"]);
}

#[test]
fn watch_keeps_the_failures_that_it_has_selected_and_records() {
    let archive = with_two_failures("");
    archive.run(&["run"]).exits(1);
    let mut watch = Background::start(&archive, &["run", "--watch", "--failed", "--changed"]);
    watch.report_with("Failed: 2 WA in 1 problem");
    archive.write("cases/p/2.ans", "4\n");
    watch.report_with("1 WA in 1 problem");
    archive.write("cases/p/3.ans", "6\n");
    watch.report_with("Passed: 2 AC (");
    drop(watch);
    assert_eq!(reused_count(&archive, &[]), 3);
}
