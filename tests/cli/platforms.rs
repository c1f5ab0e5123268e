//! What must hold on every system. These tests need nothing but Rust, and no shell.

mod clones;
mod names;
mod no_emulator;

use std::fs::File;
use std::process::{Child, Command, Stdio};

use crate::support::{Folder, Ran, SUM, module, solution, wait_until};
use crate::verdicts::{expect, fixture};

/// A plain program that starts itself twice over. The grandchild locks the file `held`, and sleeps.
const BREEDER: &str = r#"fn main() {
    let (held, depth) = (std::env::var("HELD").unwrap(), std::env::args().count());
    if depth == 3 {
        let file = std::fs::File::create(&held).unwrap();
        file.lock().unwrap();
        std::fs::write(held + ".ready", "").unwrap();
        loop { std::thread::park() }
    }
    let own = std::env::current_exe().unwrap();
    std::process::Command::new(own).args(vec!["again"; depth]).spawn().unwrap();
    while !std::path::Path::new(&format!("{held}.ready")).exists() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    if depth == 1 && std::io::stdin().lines().next().unwrap().unwrap() == "end" {
        return println!("3");
    }
    while depth == 1 { std::thread::park() }
}"#;

/// Whether the grandchild of a [`BREEDER`] is alive.
fn is_held(folder: &Folder) -> bool {
    File::open(folder.path("held")).unwrap().try_lock().is_err()
}

/// A run of a [`BREEDER`] on this input, once its grandchild is there.
fn breeding(folder: &Folder, input: &str) -> Child {
    let _ = std::fs::remove_file(folder.path("held.ready"));
    folder.write("runner.toml", "sandbox = { write = ['.'], env = ['HELD'] }");
    folder
        .write("a.rs", BREEDER)
        .write("tests/1.in", input)
        .write("tests/1.ans", "3");
    let mut run = folder.command(&[
        "run",
        "--solution=a.rs",
        "--cases=tests",
        "--time-limit=100",
        "--format=json",
    ]);
    let runner = run
        .env("HELD", folder.path("held"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the grandchild is there", || {
        folder.path("held.ready").exists()
    });
    runner
}

#[test]
fn a_new_archive_judges_a_module_that_is_dropped_in() {
    let folder = Folder::empty();
    folder.run(&["init"]).exits(0);
    folder
        .problem("round/sum", SUM)
        .case("round/sum/small/1", "1 2\r\n", "3\r\n");
    assert_eq!(
        folder.judge(&[]).exits(0).verdicts(),
        ["example::sample/1 AC", "round/sum::small/1 AC"]
    );
    folder.problem("round/sum", &SUM.replace("a + b", "a - b"));
    let path = ["problems", "round", "sum.rs"].join(std::path::MAIN_SEPARATOR_STR);
    let case = folder
        .judge(&[&path])
        .exits(1)
        .gives("WA", "expected `3`, found `-1`");
    assert_eq!(case["rerun"], "casebook run round/sum::small/1");
    folder.problem("round/sum", "nothing();");
    folder
        .judge(&["-C", "cases/round/sum/small"])
        .exits(1)
        .gives("CE", "cannot find function");

    folder.problem("round/sum", SUM);
    assert_eq!(
        folder.run_with(&["solve", "sum"], "4 5\n").exits(0).stdout,
        "9\n"
    );
    let saved = File::open(folder.path("cases/round/sum/small/1.in")).unwrap();
    assert_eq!(
        Ran::of(folder.command(&["solve", "sum"]).stdin(saved))
            .exits(0)
            .stdout,
        "3\n"
    );
    folder
        .run(&["harness"])
        .exits(0)
        .says("round/sum::small/1 ... ok");
}

#[test]
fn each_limit_and_each_crash_has_its_verdict() {
    let archive = fixture();
    let bad_access = if cfg!(windows) {
        "access violation"
    } else {
        "SIGSEGV"
    };
    expect(
        &archive,
        &["endings"],
        [
            ("panics", "RE", "panicked at problems/endings.rs:"),
            ("exit_code", "RE", "exit code 7"),
            ("aborts", "RE", "(aborted)"),
            ("segfault", "RE", bad_access),
            ("exits_early", "AC", ""),
        ],
    );
    expect(
        &archive,
        &["time", "-j4"],
        [
            ("cpu_loop", "TLE", ""),
            ("endless_stderr", "TLE", ""),
            ("sleeps", "TLE", "wall deadline of 1.3 s"),
            ("naps", "AC", ""),
        ],
    );
    expect(
        &archive,
        &["space"],
        [
            ("runaway", "MLE", "memory limit of 48 MiB"),
            ("refused_allocation", "MLE", "a memory allocation failed"),
            ("untouched_reserve", "AC", ""),
            ("endless_output", "OLE", "output limit"),
            ("endless_file", "OLE", "output limit"),
        ],
    );
    expect(
        &archive,
        &["space", "--memory-limit=128"],
        [("million_deep", "AC", "")],
    );
    expect(
        &archive,
        &["checker"],
        [
            ("main", "AC", ""),
            ("rejected", "WA", "5 is too large"),
            ("checker_panics", "JE", "the checker has a bug"),
        ],
    );
}

#[test]
fn a_figure_is_measured_or_else_null_and_the_report_says_so() {
    let archive = Folder::archive();
    let own_allocator = "#[global_allocator] static OWN: std::alloc::System = std::alloc::System;";
    archive
        .write("problems/sum.rs", module(SUM) + own_allocator)
        .case("sum/1", "1 2", "3");
    let ran = archive.judge(&[]);
    let case = ran.exits(0).gives("AC", "");
    let warnings = ran.json()["warnings"].to_string();
    assert_eq!(
        case["cpu_ms"].is_null(),
        warnings.contains("does not report CPU time"),
        "{ran}"
    );
    assert_eq!(
        case["peak_kib"].is_null(),
        warnings.contains("does not report peak memory"),
        "{ran}"
    );
    assert!(
        case["peak_kib"] != 0 && case["wall_ms"].as_f64().unwrap() > 0.0,
        "{ran}"
    );
    let bench = archive.run(&["bench", "--runs=2", "--format=json"]);
    if case["cpu_ms"].is_null() {
        bench.exits(3).gives("JE", "nothing can be timed");
    } else {
        bench.exits(0).gives("AC", "");
    }
}

#[test]
fn no_solution_can_change_its_case_through_standard_input() {
    let source = r#"use std::io::Write;
        #[cfg(unix)]
        fn own_input() -> std::fs::File {
            std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned().unwrap().into()
        }
        #[cfg(windows)]
        fn own_input() -> std::fs::File {
            std::os::windows::io::AsHandle::as_handle(&std::io::stdin()).try_clone_to_owned().unwrap().into()
        }
        fn main() {
            let text = std::io::read_to_string(std::io::stdin()).unwrap();
            let reopened = std::fs::File::options().write(true).truncate(true).open("/dev/stdin");
            for mut file in reopened.into_iter().chain([own_input()]) {
                let _ = file.set_len(0);
                let _ = file.write_all(b"changed");
            }
            print!("{text}");
        }"#;
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", source)
        .write("a.rs", source)
        .case("p/1", "1 2\n", "1 2\n");
    let ran = archive.judge(&["--solution=main", "--solution=a.rs", "-j1"]);
    assert_eq!(ran.exits(0).verdicts(), ["p::1 AC", "p::1 AC"]);
    assert_eq!(archive.run(&["solve", "p::1"]).exits(0).stdout, "1 2\n");
    assert_eq!(archive.read("cases/p/1.in"), "1 2\n");
}

#[test]
fn a_back_end_that_the_system_lacks_is_named() {
    let archive = Folder::archive();
    Ran::of(archive.command(&["run"]).env("CASEBOOK_BACKEND", "potable"))
        .exits(2)
        .says("CASEBOOK_BACKEND is `potable`");
}

#[test]
fn a_dialogue_has_each_verdict() {
    let interactor = r#"register!(interactor = |input, from, to| {
        for n in 0..input.read::<i32>() { writeln!(to, "{n}"); ensure!(from.read::<i32>() == -n, "not {}", -n); }
        writeln!(to, "-1");
        Ok(())
    });"#;
    let echo = r#"while let n @ 0.. = input.read::<i32>() { writeln!(out, "{}", -n); }"#;
    let others = [
        ("Wrong", echo.replace("-n", "n")),
        ("Crashes", "input.read::<i32>(); panic!(\"lost\");".into()),
        ("Mute", "input.read::<(i32, i32)>();".into()),
        ("Drains", format!("{echo} assert!(input.at_end());")),
    ];
    let others = others.map(|(name, body)| {
        solution(name, &body) + &format!("register!(solution = {name}, name = {name:?});")
    });
    let archive = Folder::archive();
    archive
        .write(
            "problems/p.rs",
            module(echo) + interactor + &others.concat(),
        )
        .write("cases/p/1.in", "200");
    expect(
        &archive,
        &["--time-limit=1.5"],
        [
            ("main", "AC", ""),
            ("Drains", "AC", ""),
            ("Wrong", "WA", "not -1"),
            ("Crashes", "RE", "lost"),
            ("Mute", "TLE", "flush"),
        ],
    );
}

#[test]
fn outside_programs_get_their_files_and_a_deep_stack() {
    let read = "let read = |n| std::fs::read_to_string(std::env::args().nth(n).unwrap()).unwrap();";
    let checker = format!(
        r#"fn main() {{ {read} eprintln!("{{}}", read(2).trim()); std::process::exit((read(2) != read(3)) as i32) }}"#
    );
    let recorder = format!(
        r#"fn main() {{ {read} print!("{{}}", read(1)); let reply = std::io::stdin().lines().next().unwrap().unwrap();
        std::fs::write(std::env::args().nth(2).unwrap(), reply + "\n").unwrap(); }}"#
    );
    let deep = r#"use std::hint::black_box;
        fn down(n: u32) -> u32 { black_box(&[n; 200]); if n == 0 { 0 } else { black_box(down(n - 1)) + 1 } }
        fn main() { println!("{}", down(std::io::stdin().lines().next().unwrap().unwrap().parse().unwrap())); }"#;
    let folder = Folder::empty();
    folder
        .write("runner.toml", "")
        .case("p/1", "100000", "100000")
        .case("p/2", "1", "2");
    folder
        .write("cases/p/a.rs", deep)
        .write("cases/p/check.rs", checker)
        .write("cases/p/talk.rs", recorder);
    let toml = "[[solution]]\nfile = 'a.rs'\n[checker]\nfile = 'check.rs'\nprotocol = 'testlib'\n";
    for more in ["", "[interactor]\nfile = 'talk.rs'\nprotocol = 'testlib'"] {
        folder.write("cases/p/problem.toml", format!("{toml}{more}"));
        assert_eq!(
            folder.judge(&[]).exits(1).verdicts(),
            ["p::1 AC", "p::2 WA"]
        );
    }
}

#[test]
fn a_grandchild_outlives_neither_its_case_nor_a_killed_runner() {
    let folder = Folder::empty();
    Ran::from(breeding(&folder, "end").wait_with_output().unwrap())
        .exits(0)
        .gives("AC", "");
    assert!(!is_held(&folder));

    let mut runner = breeding(&folder, "stay");
    assert!(is_held(&folder));
    runner.kill().and_then(|()| runner.wait()).unwrap();
    wait_until("the grandchild has gone", || !is_held(&folder));
}

#[test]
fn what_the_command_of_submit_has_opened_stays() {
    let opener = r#"use std::process::{Command, Stdio};
        fn main() {
            if std::env::args().nth(1).unwrap() != "browser" {
                let mut browser = Command::new(std::env::current_exe().unwrap());
                browser.arg("browser").stdout(Stdio::null()).stderr(Stdio::null());
                return drop(browser.spawn().unwrap());
            }
            for _ in 0..6000 {
                if std::path::Path::new("ended").exists() { return std::fs::write("alive", "").unwrap() }
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }"#;
    let archive = Folder::archive();
    archive
        .write("tools/open.rs", opener)
        .problem("p", SUM)
        .case("p/1", "1 2", "3");
    Ran::of(
        Command::new("rustc")
            .arg("open.rs")
            .current_dir(archive.path("tools")),
    )
    .exits(0);
    archive.write(
        "runner.toml",
        "[submit]\ncommand = ['tools/open', '{file}']",
    );
    let mut submit = archive.command(&["submit", "p"]);
    assert!(
        submit
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()
            .unwrap()
            .success()
    );
    archive.write("ended", "");
    wait_until("the browser shows that it is alive", || {
        archive.path("alive").exists()
    });
}

#[test]
#[cfg(unix)]
fn the_first_launch_of_a_new_program_is_no_case_where_the_system_scans_it() {
    let folder = Folder::empty();
    let marker = folder.path("launched");
    let source = format!(
        r#"fn main() {{
            let is_first = std::fs::File::create_new({marker:?}).is_ok();
            println!("{{}}", if is_first {{ "first" }} else {{ "later" }});
        }}"#
    );
    folder
        .write("a.rs", source)
        .write("t/1.in", "")
        .write("t/1.ans", "later");
    let mut run = folder.command(&["run", "--solution=a.rs", "--cases=t"]);
    Ran::of(run.env("CASEBOOK_BACKEND", "portable")).exits(0);
}

#[test]
fn stress_saves_a_case_that_fails_and_a_bundle_passes_once_it_is_mended() {
    let parts = solution("Brute", SUM)
        + r#"register!(solution = Brute, name = "brute");
        register!(generator = |rng, size, out| out.words([rng.range(0..=size), rng.range(0..=size)]));
        register!(validator = |input| { input.read::<(u8, u8)>(); Ok(()) });"#;
    let archive = Folder::archive();
    archive.write(
        "problems/sum.rs",
        module(&SUM.replace("a + b", "a | b")) + &parts,
    );
    archive
        .run(&["stress", "sum", "--seed=1"])
        .exits(1)
        .says("stress/1");
    assert_eq!(
        [".in", ".ans"].map(|end| archive.read(&format!("cases/sum/stress/1{end}"))),
        ["1 1\n", "2\n"]
    );
    archive.run(&["bundle", "sum", "-o", "sum.rs"]).exits(1);

    archive
        .write("problems/sum.rs", module(SUM) + &parts)
        .write("cases/sum/stress/1.ans", "5");
    archive.run(&["record", "sum", "--replace"]).exits(0);
    archive.run(&["verify"]).exits(0);
    archive
        .run(&["bundle", "sum", "-o", "sum.rs"])
        .exits(0)
        .says("passed 1 case");
    assert!(archive.read("sum.rs").contains("a + b"));
}

#[test]
fn watch_follows_an_edit_while_the_old_program_is_running() {
    let archive = Folder::archive();
    let stuck = format!(
        "std::fs::write({:?}, \"\").unwrap(); loop {{ std::thread::park() }}",
        archive.open_to_programs().path("started.log")
    );
    archive
        .problem("round/sum", &stuck)
        .case("round/sum/1", "1 2", "3");
    let mut watch =
        crate::background::Background::start(&archive, &["run", "--watch", "--time-limit=100"]);
    wait_until("it has started", || archive.path("started.log").exists());
    archive.problem("round/sum", SUM);
    watch.report_with("Passed: 1 AC");
    archive.case("round/sum/2", "1 2", "4");
    watch.report_with("WA round/sum::2");
}
