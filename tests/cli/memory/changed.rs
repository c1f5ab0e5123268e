//! `run --changed` reuses a pass only while nothing that the pass depends on has changed.

use std::fs;
use std::path::Path;

use super::{folder_for_signals, reused, reused_count, with_two_failures};
use crate::background::Background;
use crate::scripts::{ADD, shell_problem};
use crate::support::{Folder, symlink, wait_until};

fn add_to_runner_toml(archive: &Folder, text: &str) {
    archive.write("runner.toml", archive.read("runner.toml") + text);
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
            crate::support::Ran::of(command.env("LD_LIBRARY_PATH", folder.path("lib")))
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
