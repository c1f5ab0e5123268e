//! What holds for judged programs on every system: their variables, and the trust in imported ones.

use serde_json::json;

use crate::support::{Folder, Ran, landlock_version, module, named};

/// The body of a solution that prints three variables, with `-` for one that is not set.
const PRINT: &str =
    r#"out.words(["TOKEN", "T0", "T1"].map(|name| std::env::var(name).unwrap_or("-".into())));"#;

#[test]
fn a_solution_sees_only_the_variables_that_it_is_given() {
    let archive = Folder::archive();
    archive.problem("p", PRINT).write("cases/p/1.in", "");
    let sees = |flags: &[&str], words: &str| {
        archive.write("cases/p/1.ans", words);
        let run = |command: &[&str]| {
            Ran::of(
                archive
                    .command(&[command, flags].concat())
                    .env("TOKEN", "secret"),
            )
        };
        run(&["run", "--format=json"]).gives("AC", "");
        assert_eq!(run(&["solve", "p::1"]).exits(0).stdout.trim_end(), words);
    };
    sees(&[], "- - -");
    sees(&["--no-sandbox"], "secret - -");
    sees(&["--env", "T0=a=b"], "- a=b -");
    archive.write(
        "runner.toml",
        "sandbox.env = ['TOKEN']\ndefaults.env = { T0 = '1', T1 = '1' }",
    );
    sees(&[], "secret 1 1");
    archive.write("cases/p/problem.toml", "env = { T0 = 2 }");
    sees(&[], "secret 2 1");
    sees(&["--env=T1=3", "--env=TOKEN=4"], "4 2 3");
}

#[test]
fn an_answer_does_not_depend_on_the_flag() {
    let archive = Folder::archive();
    let generator = "register!(generator = |_, _, out| out.words([1]));";
    archive.write(
        "problems/p.rs",
        module(PRINT) + &named("other", PRINT, "") + generator,
    );
    archive.write(
        "cases/p/problem.toml",
        "env = { T0 = '1' }\n[[case]]\nseed = 1",
    );
    archive
        .judge(&["--solution=other", "--env=T0=2"])
        .gives("WA", "expected `1`, found `2`");
    archive
        .run(&["stress", "p", "--against=other", "--env=T0=2"])
        .exits(1);
    assert_eq!(archive.read("cases/p/stress/1.ans"), "- 1 -\n");
}

#[test]
fn a_failure_s_rerun_keeps_its_variables() {
    let archive = Folder::archive();
    archive.problem("p", PRINT).case("p/1", "", "");
    let case = archive
        .judge(&["--env", "T0=5", "--no-sandbox"])
        .gives("WA", "");
    let rerun = case["rerun"].as_str().unwrap();
    assert!(
        rerun.contains("T0=5") && rerun.contains("--no-sandbox"),
        "{rerun}"
    );
}

#[test]
fn only_the_archive_can_grant_anything() {
    let folder = Folder::empty();
    folder.write("runner.toml", "").case("p/1", "", "");
    folder.write("cases/p/problem.toml", "\n[sandbox]\nenabled = false");
    folder
        .run(&["list"])
        .exits(2)
        .says("problem.toml:2")
        .says("move [sandbox] to runner.toml");
    folder.write("cases/p/problem.toml", "");
    for (key, cure) in [
        ("env = ['A=1']", "write only the name"),
        ("env = { A = '1' }", "write a list of names"),
        ("read = ['']", "this path is empty"),
    ] {
        folder.write("runner.toml", format!("[sandbox]\n{key}"));
        folder
            .run(&["list"])
            .exits(2)
            .says("runner.toml:2")
            .says(cure);
    }
    folder.write("runner.toml", "");
    folder
        .run(&["run", "--env", "T0"])
        .exits(2)
        .says("write NAME=VALUE");
}

#[test]
fn imported_programs_run_unconfined_only_on_request() {
    let folder = Folder::empty();
    let solution = r#"fn main() { println!("3") }"#;
    folder
        .write("runner.toml", "")
        .write("own.rs", solution)
        .write("package/problem.yaml", "");
    folder
        .write("package/data/secret/1.in", "")
        .write("package/data/secret/1.ans", "3");
    folder
        .write("package/submissions/accepted/a.rs", solution)
        .write("package/.timelimit", "20");
    folder.run(&["import", "package", "--as=p"]).exits(0);
    if landlock_version() >= 3 {
        assert_eq!(folder.judge(&[]).exits(0).json()["sandbox"][0], "files");
    }
    let judge = |flags: &[&str]| {
        let mut command = folder.command(&[&["run", "--format=json"], flags].concat());
        if cfg!(unix) {
            command.env("CASEBOOK_BACKEND", "portable");
        }
        Ran::of(&mut command)
    };
    judge(&[])
        .exits(2)
        .says("use `--no-sandbox`, or set `enabled = false`");
    assert_eq!(
        judge(&["--solution=own.rs"]).exits(0).json()["sandbox"],
        json!([])
    );
    judge(&["--no-sandbox"]).exits(0).gives("AC", "");
    folder.write("runner.toml", "sandbox.enabled = false");
    judge(&[]).exits(0).gives("AC", "");
}
