//! Cases as tests: through `casebook harness`, and through `cargo test` in an archive.

use std::process::Command;

use crate::support::{CASEBOOK, Folder, Ran, SUM, module};

#[test]
fn each_case_is_a_test_with_the_limits_and_verdicts_of_run() {
    let archive = Folder::archive();
    let body = format!(r#"while input.at_end() {{ std::hint::black_box(()) }} {SUM}"#);
    archive
        .problem("sum", &body)
        .write("cases/sum/problem.toml", "time_limit = '200ms'");
    archive
        .case("sum/a/1", "1 2", "3")
        .case("sum/a/10", "1 2", "4")
        .case("sum/slow", "", "0");
    archive
        .write("cases/sum/unanswered.in", "1 2")
        .problem("caseless", SUM);
    let harness = |args: &[&str]| archive.run(&[&["harness"], args].concat());

    let ignored = "caseless::(no cases): test\nsum::unanswered: test\n";
    assert_eq!(
        harness(&["--list", "--format", "terse", "--ignored"])
            .exits(0)
            .stdout,
        ignored
    );
    let listed = harness(&["--list", "--format", "terse"]);
    assert_eq!(
        listed
            .exits(0)
            .says("sum::a/1: test\n")
            .stdout
            .lines()
            .count(),
        5
    );
    harness(&["sum::a/1", "--nocapture", "--exact"])
        .exits(0)
        .says("1 passed; 0 failed");
    harness(&["a/10", "nothing", "slow", "--skip", "slow"])
        .exits(101)
        .says("0 passed; 1 failed; 0 ignored; 0 measured; 4 filtered out");
    harness(&["sum::a/1", "sum::unanswered", "--exact"])
        .exits(0)
        .says("1 passed; 0 failed; 1 ignored");
    harness(&["--no-capture"])
        .exits(101)
        .says("1 passed; 2 failed; 2 ignored")
        .says("expected `4`, found `3`")
        .says("used more than the CPU time limit of 200 ms")
        .says("rerun: casebook run sum::slow");
    harness(&["unanswered", "--ignored"])
        .exits(101)
        .says("RAN sum::unanswered");

    archive
        .write("problems/broken.rs", "fn oops( {")
        .case("broken/1", "", "");
    archive
        .write("cases/caseless/problem.toml", "titel = ''")
        .case("orphan/1", "", "");
    harness(&["--skip", "slow"])
        .exits(101)
        .says("1 passed; 4 failed; 1 ignored")
        .says("unclosed delimiter")
        .says("cases/caseless/problem.toml:1: unknown key `titel`")
        .says("these cases have no solution");
}

#[test]
fn what_fails_in_run_is_never_an_ignored_test() {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .write("cases/sum/crash.in", "1")
        .write("cases/sum/ran.in", "1 2");
    archive
        .write("problems/half.rs", "fn oops( {")
        .write("problems/empty.rs", "");
    let listed = archive.run(&["harness", "--list", "--format", "terse", "--ignored"]);
    assert_eq!(listed.exits(0).stdout, "sum::ran: test\n");
    let ran = archive.run(&["harness"]);
    ran.exits(101)
        .says("0 passed; 3 failed; 1 ignored")
        .says("RE sum::crash");
    ran.says("unclosed delimiter")
        .says("this module registers nothing");
    archive
        .run(&["harness", "sum::crash", "--exact"])
        .exits(101);
}

#[test]
fn cargo_test_runs_the_cases_and_the_tests_of_modules() {
    let archive = Folder::archive();
    let own_test = r#"#[test] fn adds() {
        let mut out = Output::default();
        Main.solve(&mut Input::from("2 2"), &mut out);
        assert_eq!(out.into_string(), "4\n");
    }"#;
    let library = "#[macro_export] macro_rules! add { ($a:expr, $b:expr) => { $a + $b } }";
    let by_path = module(&SUM.replace("a + b", "crate::add!(a, add!(b, 0))"));
    archive.write("problems/_lib/mod.rs", library);
    archive
        .write("problems/2-sum.rs", by_path + own_test)
        .case("2-sum/1", "1 2", "3");
    let cargo_test = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["test", "--workspace", "--offline"])
            .current_dir(archive.root());
        Ran::of(
            cargo
                .env("CASEBOOK", CASEBOOK)
                .env_remove("CARGO_TARGET_DIR"),
        )
    };
    cargo_test()
        .exits(0)
        .says("2-sum::1 ... ok")
        .says("p_2_sum::adds ... ok")
        .lacks("warning");
    archive.remove("problems/_lib").problem("2-sum", SUM);
    cargo_test().exits(0).lacks("warning");
    archive.case("2-sum/2", "1 2", "4");
    cargo_test().exits(101).says("2-sum::2 ... FAILED");
}
