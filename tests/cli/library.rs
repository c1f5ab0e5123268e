//! The examples of `docs/library.md`, built and run as a package outside this repository.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Folder, REPOSITORY, Ran, SUM};

/// Returns the text of each block of Rust in the manual's page.
fn examples() -> Vec<String> {
    let page = fs::read_to_string(Path::new(REPOSITORY).join("docs/library.md")).unwrap();
    let page = page.replace("\r\n", "\n");
    let mut examples = Vec::new();
    for rest in page.split("```rust\n").skip(1) {
        let (code, _) = rest.split_once("```").unwrap();
        examples.push(code.to_owned());
    }
    examples
}

/// Builds each program, by its name and its source, and returns the folder of the executables.
fn build_outside_the_checkout(programs: &[(&str, &str)]) -> PathBuf {
    let package = Folder::empty();
    let manifest = format!(
        "[package]\nname = 'embedder'\nedition = '2024'\n\
         [dependencies]\ncasebook = {{ path = {REPOSITORY:?} }}\n\
         [profile.dev]\ndebug = false\n"
    );
    package.write("Cargo.toml", manifest);
    for (name, source) in programs {
        package.write(&format!("src/bin/{name}.rs"), source);
    }

    // With this repository's lock file and target folder, the dependencies are built already.
    let lock_file = Path::new(REPOSITORY).join("Cargo.lock");
    package.write("Cargo.lock", fs::read(lock_file).unwrap());
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--offline", "--target-dir"])
        .arg(target);
    Ran::of(cargo.current_dir(package.root())).exits(0);
    target.join("debug")
}

fn run_in(folder: &Folder, program: &Path, args: &[&str]) -> Ran {
    let mut command = Command::new(program);
    command.args(args).current_dir(folder.root());
    Ran::of(command.env_remove("CARGO_TARGET_DIR"))
}

#[test]
fn the_manuals_examples_judge_and_add_a_format() {
    let [judge, tap] = &examples()[..] else {
        panic!("the page has two examples");
    };
    let without_init = judge.replace("runner::init();", "let _ = runner::init;");
    let with_taken_name = tap.replace("\"tap\"", "\"json\"");
    let with_late_edit = judge.replace(
        "let mut selection",
        "std::fs::write(\"runner.toml\", \"\").unwrap(); let mut selection",
    );
    let executables = build_outside_the_checkout(&[
        ("embedded_judge", judge),
        ("embedded_with_late_edit", &with_late_edit),
        ("embedded_tap", tap),
        ("embedded_without_init", &without_init),
        ("embedded_with_taken_name", &with_taken_name),
    ]);
    let program = |name: &str| executables.join(format!("embedded_{name}{EXE_SUFFIX}"));

    // The archive has no builds, so the program has to serve as the wrapper of rustc. An outside
    // solution makes it serve as the host too.
    let archive = Folder::archive();
    archive.remove("target").problem("sum", SUM);
    archive
        .case("sum/1", "1 2\n", "3\n")
        .case("sum/2", "1 2\n", "4\n");
    archive
        .write(
            "cases/echo/problem.toml",
            "[[solution]]\nfile = 'echo.rs'\n",
        )
        .write("cases/echo/echo.rs", "fn main() { println!(\"hello\") }")
        .case("echo/1", "\n", "hello\n");
    let root = archive.root().to_str().unwrap();

    // The library prints nothing of its own, and leaves the current folder empty.
    let elsewhere = Folder::empty();
    let ran = run_in(&elsewhere, &program("judge"), &[root]);
    ran.exits(1);
    let (results, _slowest) = ran.stdout.split_once("slowest: ").unwrap();
    assert_eq!(results, "AC echo::1\nAC sum::1\nWA sum::2\n");
    assert_eq!(ran.stderr, "");
    assert_eq!(fs::read_dir(elsewhere.root()).unwrap().count(), 0);

    // A problem's folder as the current one selects nothing by itself.
    let mut inside = Command::new(program("judge"));
    inside.arg(root).current_dir(archive.path("cases/echo"));
    Ran::of(inside.env_remove("CARGO_TARGET_DIR")).says("WA sum::2");

    run_in(&elsewhere, &program("judge"), &[root, "sum::1", "zebra"])
        .exits(2)
        .says("AC sum::1")
        .says("error: no problem matches `zebra`");
    run_in(&elsewhere, &program("judge"), &["."])
        .exits(1)
        .says("no runner.toml");
    run_in(&elsewhere, &program("without_init"), &[root])
        .exits(1)
        .says("init()");

    // This program empties `runner.toml` after it has opened the archive, and before it judges.
    archive.write("runner.toml", "[defaults]\ntolerance = 0.5\n");
    run_in(&archive, &program("judge"), &[".", "sum"]).exits(0);
    run_in(&archive, &program("with_late_edit"), &[".", "sum"])
        .exits(1)
        .says("WA sum::2");

    let tap_report = "1..2\nok - sum::1\nnot ok - sum::2\n";
    let ran = run_in(
        &archive,
        &program("tap"),
        &["run", "sum", "--format", "tap"],
    );
    assert_eq!(ran.exits(1).stdout, tap_report);
    let json = archive.run(&["run", "sum", "--format", "json"]).stdout;
    archive.write("saved.json", json);
    let ran = run_in(
        &archive,
        &program("tap"),
        &["merge", "saved.json", "--format", "tap"],
    );
    assert_eq!(ran.exits(1).stdout, tap_report);

    // Neither a case that was not judged nor an interrupted run may look like a pass.
    let mut saved = archive.run(&["run", "sum::1", "--format", "json"]).json();
    saved["interrupted"] = true.into();
    archive.write("saved.json", saved.to_string());
    run_in(
        &archive,
        &program("tap"),
        &["merge", "saved.json", "--format", "tap"],
    )
    .exits(1)
    .says("Bail out! The run was interrupted.");
    archive.case("sum/3", "1 2\n", "3\n");
    run_in(
        &archive,
        &program("tap"),
        &["run", "sum", "--fail-fast", "--format", "tap"],
    )
    .says("ok - sum::3 # SKIP\n");

    run_in(&archive, &program("tap"), &["run", "--help"]).says("markdown, tap]");
    run_in(&archive, &program("with_taken_name"), &["list"])
        .exits(2)
        .says("two report formats are called `json`");
}
