//! What `run` remembers: `run --failed`, `run --changed` and `history`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use casebook::prelude::Rng;
use serde_json::{Value, json};

use crate::background::Background;
use crate::scripts::{ADD, shell_problem, table};
use crate::support::{Folder, Ran, SUM, module, named, symlink, wait_until};

const MEMORY: &str = "target/casebook/memory";

/// Returns the problem `p` with three cases, of which `2` and `3` have wrong answers.
fn with_two_failures(toml: &str) -> Folder {
    let archive = shell_problem(toml);
    archive
        .case("p/2", "2 2\n", "5\n")
        .case("p/3", "3 3\n", "7\n");
    archive
}

/// Returns `PROBLEM::CASE` for each reused case of a JSON report.
fn reused(ran: &Ran) -> Vec<String> {
    let mut names = Vec::new();
    for case in ran.json()["cases"].as_array().unwrap() {
        if case["cached"] == true {
            let problem = case["problem"].as_str().unwrap();
            names.push(format!("{problem}::{}", case["case"].as_str().unwrap()));
        }
    }
    names
}

/// Returns how many cases `run --changed` reuses, with these further flags.
fn reused_count(archive: &Folder, flags: &[&str]) -> usize {
    reused(&archive.judge(&[&["--changed"], flags].concat())).len()
}

/// Returns the values of one field in the runs of `history`.
fn history_of(archive: &Folder, args: &[&str], field: &str) -> Value {
    let ran = archive.run(&[&["history", "--format=json"], args].concat());
    let report = ran.exits(0).json();
    let runs = report["runs"].as_array().unwrap();
    runs.iter().map(|run| run[field].clone()).collect()
}

fn add_to_runner_toml(archive: &Folder, text: &str) {
    archive.write("runner.toml", archive.read("runner.toml") + text);
}

/// Returns a folder in which programs may write, and at which no survey looks.
fn folder_for_signals() -> tempfile::TempDir {
    let parent = if cfg!(target_os = "linux") {
        "/dev/shm".into()
    } else {
        std::env::temp_dir()
    };
    tempfile::tempdir_in(parent).unwrap()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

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

#[test]
fn a_reused_pass_is_shown_as_reused_in_every_format() {
    let archive = with_two_failures("");
    archive.run(&["run"]).exits(1);
    let shown = |format: &str| archive.run(&["run", "--changed", "--html=p.html", format]);
    shown("--format=human")
        .exits(1)
        .says("MiB  reused")
        .says("1 of 3 passed (1 reused)")
        .says("Failed: 1 AC (1 reused), 2 WA");
    assert_eq!(archive.read("p.html").matches("reused").count(), 2);
    shown("--format=markdown").says("1 AC (1 reused)");
    shown("--format=junit").says(r#"<property name="cached" value="true"/>"#);
    shown("--format=jsonl").says(r#""cached":true"#);

    archive.write("report.json", shown("--format=json").stdout);
    let merged = archive.run(&["merge", "report.json", "--format=json"]);
    assert_eq!(reused(&merged), ["p::1"]);
    assert_eq!(reused(&archive.judge(&[])).len(), 0);
}

#[test]
fn a_case_is_known_by_its_bytes() {
    let archive = shell_problem("");
    archive.run(&["run"]).exits(0);
    archive.remove("cases/p/1.in").case("p/1", "1 2\n", "3\n");
    assert_eq!(reused_count(&archive, &[]), 1);

    // The size and the time of modification stay, and the bytes change.
    let answer = archive.path("cases/p/1.ans");
    let modified = answer.metadata().unwrap().modified().unwrap();
    archive.write("cases/p/1.ans", "4\n");
    let file = fs::File::options().write(true).open(&answer).unwrap();
    file.set_modified(modified).unwrap();
    archive.judge(&["--changed"]).gives("WA", "");

    archive.write("right", "3\n").write("wrong", "4\n");
    for (target, verdict) in [("right", "AC"), ("wrong", "WA")] {
        archive.remove("cases/p/1.ans");
        symlink(archive.path(target), &answer).unwrap();
        archive.judge(&["--changed"]).gives(verdict, "");
    }
}

/// Checks that the only case of `archive` is reused before `change`, and fails after it.
#[cfg(unix)]
fn assert_noticed(archive: &Folder, change: impl FnOnce()) {
    // A large file that has just been written is not trusted, so the first runs may keep no pass.
    wait_until("the pass is reused", || {
        reused(archive.judge(&["--changed"]).exits(0)).len() == 1
    });
    change();
    archive.judge(&["--changed"]).exits(1);
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) {
    use std::os::unix::fs::PermissionsExt;
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[cfg(unix)]
#[test]
fn a_change_to_the_installation_of_a_tool_is_noticed() {
    const PACKAGE: &str = "tool/lib/python3.11/site-packages/extra";
    let tool = format!(
        "#!/bin/sh\ntop=${{0%/tool/*}}; . \"$top/tool/lib/pre.sh\"
         [ -d \"$top/{PACKAGE}\" ] && . \"$1\""
    );
    let archive = shell_problem("");
    let elsewhere = Folder::empty();
    for folder in [&elsewhere, &archive] {
        folder
            .write("tool/bin/w", &tool)
            .write("tool/lib/pre.sh", "true")
            .write(&format!("{PACKAGE}/a.py"), "");
        let path = folder.path("tool/bin/w");
        set_mode(&path, 0o755);
        let toml =
            format!("languages.sh = {{ extensions = ['sh'], run = [{path:?}, '{{source}}'] }}");
        archive.write("runner.toml", toml);
        assert_noticed(&archive, || {
            folder.remove(PACKAGE);
        });
    }

    // The files of installed packages do not count towards the limit of an ordinary run.
    for number in 0..2_100 {
        archive.write(&format!("{PACKAGE}/{number}.py"), "");
    }
    archive.run(&["run"]).exits(0);
    assert_eq!(reused_count(&archive, &[]), 1);
    assert_noticed(&archive, || {
        archive.write("tool/lib/pre.sh", "exit");
    });
}

#[cfg(unix)]
#[test]
fn a_change_to_an_imported_link_is_noticed() {
    let archive = shell_problem("");
    archive
        .write(
            "cases/p/a.sh",
            "# import chosen, fast, slow\n. \"${0%/*}/chosen.sh\"",
        )
        .write("cases/p/fast.sh", ADD)
        .write("cases/p/slow.sh", "echo 0");
    let link = archive.path("cases/p/chosen.sh");
    symlink("fast.sh", &link).unwrap();
    assert_noticed(&archive, || fs::remove_file(&link).unwrap());
    symlink("fast.sh", &link).unwrap();
    assert_noticed(&archive, || {
        fs::remove_file(&link).unwrap();
        symlink("slow.sh", &link).unwrap();
    });
}

#[cfg(unix)]
#[test]
fn a_change_of_permissions_is_noticed() {
    let archive = shell_problem("");
    add_to_runner_toml(&archive, "[sandbox]\nread = ['data']\n");
    let tool = archive.path("data/add");
    archive
        .write("data/add", format!("#!/bin/sh\n{ADD}"))
        .write("cases/p/a.sh", format!("{tool:?}"));
    set_mode(&tool, 0o755);
    assert_noticed(&archive, || set_mode(&tool, 0o644));
}

#[cfg(target_os = "linux")]
#[test]
fn a_change_to_a_shared_library_is_noticed() {
    let archive = shell_problem("");
    archive.write("cases/p/a.sh", r#"cat "$LD_LIBRARY_PATH/libf.so""#);
    let elsewhere = Folder::empty();
    for folder in [&elsewhere, &archive] {
        let judge = || {
            let mut command = archive.command(&["run", "--changed", "--format=json"]);
            Ran::of(command.env("LD_LIBRARY_PATH", folder.path("lib")))
        };
        folder.write("lib/libf.so", "3");
        judge().exits(0);
        assert_eq!(reused(&judge()), ["p::1"]);
        folder.write("lib/libf.so", "4");
        judge().gives("WA", "");
    }
}

#[test]
fn some_runs_reuse_nothing_and_say_why() {
    let archive = shell_problem("");
    for flag in ["--stderr", "--save-outputs=out", "--no-sandbox"] {
        archive.run(&["run", flag]).exits(0);
        archive
            .run(&["run", "--changed", flag])
            .exits(0)
            .says("`--changed` judges every case, because")
            .lacks("reused");
    }
    assert_eq!(reused_count(&archive, &[]), 0);
    assert_eq!(reused_count(&archive, &[]), 1);

    add_to_runner_toml(&archive, "[sandbox]\nnetwork = true\n");
    archive.run(&["run"]).exits(0);
    assert_eq!(reused_count(&archive, &[]), 0);
}

#[test]
fn a_pass_is_not_reused_under_other_flags() {
    let archive = shell_problem("");
    for flag in [
        "--checked",
        "--time-limit=9",
        "--memory-limit=99",
        "--tolerance=0.1",
        "--env=A=1",
    ] {
        archive.run(&["run"]).exits(0);
        assert_eq!(reused_count(&archive, &[flag]), 0, "{flag}");
        assert_eq!(reused_count(&archive, &[flag]), 1, "{flag}");
    }
}

#[test]
fn a_pass_near_a_limit_is_judged_again() {
    let archive = shell_problem("");
    let peak_kib = archive.judge(&[]).gives("AC", "")["peak_kib"].clone();
    let tight = format!("--memory-limit={}KiB", peak_kib.as_u64().unwrap() * 3 / 2);
    archive.run(&["run", &tight]).exits(0);
    assert_eq!(reused_count(&archive, &[&tight]), 0);
}

#[test]
fn a_file_that_changes_during_a_run_leaves_no_wrong_pass() {
    // The first case waits for the test, through a file that no survey looks at.
    let archive = shell_problem("time_limit = 600");
    let signals = folder_for_signals();
    let started = signals.path().join("started");
    let go_on = signals.path().join("go-on");
    let waiting = format!("echo >{started:?}; until [ -e {go_on:?} ]; do sleep 0.01; done; {ADD}");
    archive
        .write("cases/p/a.sh", waiting)
        .case("p/2", "2 2\n", "5\n");

    let mut run = Background::start(&archive, &["run", "-j1"]);
    wait_until("the first case runs", || started.exists());
    archive.write("cases/p/2.ans", "4\n");
    fs::write(&go_on, "").unwrap();
    assert!(run.child.wait().unwrap().success());

    archive.write("cases/p/2.ans", "5\n");
    let ran = archive.judge(&["--changed"]);
    assert_eq!(ran.verdicts(), ["p::1 AC", "p::2 WA"]);
    assert_eq!(reused(&ran), ["p::1"]);
}

#[test]
fn a_damaged_or_blocked_memory_is_only_an_empty_one() {
    let archive = with_two_failures("");
    archive.run(&["run"]).exits(1);
    for file in files_below(&archive.path(MEMORY)) {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(&file, text.replace("true", "false").replace("main", "mean")).unwrap();
    }
    archive.run(&["history"]).exits(0).says("No run");
    archive.run(&["run", "--failed"]).exits(2);
    assert_eq!(reused_count(&archive, &[]), 0);
    assert_eq!(reused_count(&archive, &[]), 1);

    archive.remove(MEMORY).write(MEMORY, "not a folder");
    archive.run(&["run", "p::1", "--changed"]).exits(0);
    archive.run(&["history"]).exits(0).says("No run");
}

/// Returns an optimisation problem whose score is the value of the variable `N`.
fn scored_by_variable() -> Folder {
    let archive = shell_problem(&format!("objective = 'max'\n{}", table("[checker]", "ahc")));
    archive
        .write("cases/p/a.sh", "echo $N")
        .write("cases/p/judge.sh", r#"echo "Score = $(cat "$2")""#);
    archive
}

#[test]
fn scores_of_10_20_and_21_are_on_one_scale() {
    let archive = scored_by_variable();
    archive.run(&["run", "--env=N=10"]).exits(0);
    archive
        .run(&["run", "--env=N=20"])
        .says("score 20, a new best (it was 10)")
        .says("100% of the best on average");
    let report = archive.judge(&["--env=N=21"]).json();
    assert_eq!(report["cases"][0]["best"], 20.0);
    assert_eq!(report["problems"][0]["mean_relative"], 1.05);
    assert_eq!(report["problems"][0]["mean_of_best"], 1.0);

    let means = json!([10.0 / 21.0, 20.0 / 21.0, 1.0]);
    assert_eq!(history_of(&archive, &["p"], "mean_relative"), means);
    assert_eq!(
        history_of(&archive, &[], "score"),
        json!([10.0, 20.0, 21.0])
    );
    assert_eq!(
        history_of(&archive, &["--limit=1"], "env"),
        json!([{"N": "21"}])
    );
    archive
        .run(&["history"])
        .says("47.62%  --env N=10")
        .lacks("case set");
    archive.remove("cases/p/best-scores.json");
    assert_eq!(history_of(&archive, &["p"], "mean_relative"), means);

    assert_eq!(reused_count(&archive, &["--env=N=21"]), 0);
}

#[test]
fn a_solution_is_held_against_those_before_it_in_the_run() {
    let archive = scored_by_variable();
    archive.write("less.sh", "echo 15");
    archive.run(&["run", "--env=N=10"]).exits(0);
    archive
        .run(&["run", "--env=N=20", "--solution=main", "--solution=less.sh"])
        .says("score 15, 75% of the best, 20")
        .says("75% of the best on average");
    let solutions = json!(["main", "main", "less.sh"]);
    assert_eq!(history_of(&archive, &[], "solution"), solutions);
}

#[test]
fn history_tells_sets_of_cases_apart() {
    let archive = with_two_failures("");
    archive.run(&["run"]).exits(1);
    archive.run(&["run", "p::1"]).exits(0);
    archive.run(&["run", "--changed"]).exits(1);
    archive
        .write("cases/p/1.in", "2 1\n")
        .run(&["run"])
        .exits(1);

    let sets = history_of(&archive, &[], "case_set");
    assert_eq!(sets[0], sets[2]);
    assert_ne!(sets[0], sets[1]);
    assert_ne!(sets[0], sets[3]);
    assert_eq!(history_of(&archive, &[], "cached"), json!([0, 0, 1, 0]));
    archive
        .run(&["history", "cases/p/"])
        .says("#3")
        .says("Compare only runs with the same case set");
    archive
        .run(&["history", "q"])
        .exits(2)
        .says("no problem matches");
}

#[test]
fn history_has_the_commit_of_each_run() {
    let archive = shell_problem("");
    let git = |args: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=A", "-c", "user.email=a@example.org"]);
        command.args(args.split(' ')).current_dir(archive.root());
        Ran::of(&mut command).exits(0).stdout.trim().to_owned()
    };
    git("init");
    archive.run(&["run"]).exits(0);
    git("commit --allow-empty --no-gpg-sign -m First");
    archive.run(&["run"]).exits(0);

    let commit = git("rev-parse HEAD");
    assert_eq!(history_of(&archive, &[], "commit"), json!([null, commit]));
    let times = history_of(&archive, &[], "time");
    assert_eq!(
        times[0].as_str().unwrap().len(),
        "2026-12-31T05:02:46Z".len()
    );
}

/// Something that the property test edits. Its first version passes, and its second fails a case.
struct Knob {
    /// A file, or one of the names that [`judge_with`] turns into a flag or a variable.
    name: &'static str,
    versions: [String; 2],
}

fn knob(name: &'static str, text: &str, right: &str, wrong: &str) -> Knob {
    assert!(text.contains(right), "{name}");
    Knob {
        name,
        versions: [text.into(), text.replace(right, wrong)],
    }
}

/// Returns the knobs of an archive that has every kind of program, case and setting.
fn knobs(archive: &Folder) -> Vec<Knob> {
    let with_library = SUM.replace("a + b", "a + b + crate::lib::EXTRA");
    let rust_source = module(&with_library) + &named("other", SUM, "");
    let data_file = archive.path("data/extra");
    let script = format!(
        "# import helper\n. \"${{0%/*}}/helper.sh\"; read a b; read data <{data_file:?}\n\
         echo $((a + b + HELPER + data + SET + PASSED))"
    );
    let script_toml = "env = { SET = '0' }\n[[solution]]\nfile = 'a.sh'";
    let checked_toml = "checker = { file = 'judge.sh', protocol = 'codejam', args = ['0'] }
        generator = { file = 'make.sh' }
        solution = [{ name = 'main', file = 'a.sh' }, { name = 'author', file = 'b.sh' }]
        case = [{ name = 'made', seed = 1, answer_from = 'author' }]";
    let checker = r#"read found <"$2"; read answer <"$3"; [ $((found + $4)) = "$answer" ]"#;
    let talk_toml = "interactor = { file = 'judge.sh', protocol = 'kattis' }
        solution = [{ file = 'a.sh' }]
        grader = [{ files = ['grader.sh'] }]";
    let interactor = "echo 1 2; read sum; [ $sum = 3 ] && exit 42; exit 43";
    let inline_toml = "absolute_tolerance = 0.5
        case = [{ name = 'inline', input = '1 1', output = '2.25' }]";
    vec![
        knob(
            "problems/_lib/mod.rs",
            "pub const EXTRA: i64 = 0;",
            "= 0",
            "= 1",
        ),
        knob("problems/rust.rs", &rust_source, "a + b + ", "a - b + "),
        knob("cases/rust/1.in", "1 2", "1", "2"),
        knob("cases/rust/1.ans", "3", "3", "4"),
        knob("cases/rust/problem.toml", inline_toml, "0.5", "0.1"),
        knob("cases/script/a.sh", &script, "a + b", "a - b"),
        knob("cases/script/helper.sh", "HELPER=0", "0", "1"),
        knob("cases/script/problem.toml", script_toml, "'0'", "'1'"),
        knob("cases/script/1.in", "1 2\n", "1", "2"),
        knob("cases/script/1.ans", "3\n", "3", "4"),
        knob("data/extra", "0\n", "0", "1"),
        knob("cases/checked/problem.toml", checked_toml, "['0']", "['1']"),
        knob("cases/checked/judge.sh", checker, " = ", " != "),
        knob("cases/checked/make.sh", "echo 2 2", "2 2", "2 3"),
        knob("cases/checked/a.sh", "read a b; echo $((a * b))", "*", "-"),
        knob("cases/checked/b.sh", ADD, "+", "-"),
        knob(
            "cases/talk/problem.toml",
            talk_toml,
            "'grader.sh'",
            "'a.sh'",
        ),
        knob("cases/talk/judge.sh", interactor, "= 3", "= 4"),
        knob("cases/talk/a.sh", "add() { echo $(($1 + $2)); }", "+", "-"),
        knob(
            "cases/talk/grader.sh",
            r#". "${0%/*}/a.sh"; read a b; add $a $b"#,
            "$b",
            "$a",
        ),
        knob("flag", "--env=OTHER=1", "OTHER", "SET"),
        knob("variable", "0", "0", "1"),
    ]
}

/// Runs `run --format json` with the flag and the variable that the archive's files of those names
/// hold.
fn judge_with(archive: &Folder, more: &[&str]) -> Ran {
    let flag = archive.read("flag");
    let mut command = archive.command(&[&["run", "--format=json", &flag], more].concat());
    Ran::of(command.env("PASSED", archive.read("variable")))
}

/// Returns all of a report that does not depend on the machine.
fn lasting_results(ran: &Ran) -> Value {
    let mut report = ran.json();
    for case in report["cases"].as_array_mut().unwrap() {
        for field in [
            "cached", "cpu_ms", "wall_ms", "peak_kib", "killed", "warnings",
        ] {
            case.as_object_mut().unwrap().remove(field);
        }
    }
    json!([
        ran.code,
        report["problems"],
        report["cases"],
        report["errors"]
    ])
}

#[test]
fn changed_always_agrees_with_a_fresh_run() {
    const SEED: u64 = 23;

    let archive = Folder::archive();
    archive.write("cases/talk/1.in", "").write(
        "runner.toml",
        "languages.sh = { extensions = ['sh'], run = ['sh', '{source}'] }
         sandbox = { read = ['data'], env = ['PASSED'] }",
    );
    let knobs = knobs(&archive);
    for knob in &knobs {
        archive.write(knob.name, &knob.versions[0]);
    }
    let case_count = judge_with(&archive, &[]).exits(0).verdicts().len();

    let mut reused_total = 0;
    let mut compare = |step: &str| {
        let changed = judge_with(&archive, &["--changed"]);
        // The fresh run leaves no record, so that the next step starts from that of `--changed`.
        let kept_memory = archive.path("kept-memory");
        fs::rename(archive.path(MEMORY), &kept_memory).unwrap();
        let fresh = judge_with(&archive, &[]);
        archive.remove(MEMORY);
        fs::rename(&kept_memory, archive.path(MEMORY)).unwrap();

        let context = format!("seed {SEED}, {step}");
        assert_eq!(
            lasting_results(&changed),
            lasting_results(&fresh),
            "{context}"
        );
        reused_total += reused(&changed).len();
        changed
    };

    // Each knob breaks a pass by itself, in a random order. Then several knobs change at once.
    let mut rng = Rng::new(SEED);
    for index in rng.permutation(knobs.len()) {
        let Knob { name, versions } = &knobs[index];
        archive.write(name, &versions[1]);
        assert_ne!(compare(name).code, Some(0), "{name} changes no verdict");
        archive.write(name, &versions[0]);
        judge_with(&archive, &["--changed"]).exits(0);
    }
    assert_eq!(reused(&compare("no edit")).len(), case_count);
    for step in 0..25 {
        for _ in 0..rng.range(1..=3) {
            let knob = rng.choose(&knobs);
            archive.write(knob.name, &knob.versions[usize::from(rng.chance(0.25))]);
        }
        compare(&format!("step {step}"));
    }
    assert!(
        reused_total > 3 * knobs.len(),
        "only {reused_total} were reused"
    );
}
