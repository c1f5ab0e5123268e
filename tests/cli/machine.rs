//! Trouble with the machine is never a solution's verdict.

use std::fs;

use crate::background::Background;
use crate::support::{Folder, SUM, module, solution};

fn sum_archive() -> Folder {
    let archive = Folder::archive();
    archive.problem("sum", SUM).case("sum/1", "1 2", "3");
    archive
}

#[test]
fn a_limit_of_the_shell_is_named_and_leaves_nothing_behind() {
    let archive = sum_archive();
    for (limit, cause) in [
        ("-v 400000", "`ulimit -v`"),
        ("-f 100", "`ulimit -f`"),
        ("-n 32", "`ulimit -n"),
    ] {
        // On macOS every process has more address space than that, so the shell refuses the limit.
        if cfg!(target_os = "macos") && limit.starts_with("-v") {
            continue;
        }
        let ran = archive.run_after(&format!("ulimit {limit}"), &["run"]);
        ran.exits(2).says(cause).lacks("CE").lacks("os error 22");
    }
    archive.judge(&[]).exits(0).gives("AC", "");

    archive
        .run_after("ulimit -f 0", &["run", "--html", "page.html"])
        .exits(2)
        .says("cannot write page.html");

    // A mistake in the source stays one under such a limit.
    archive.write(
        "problems/sum.rs",
        module("let out_of_memory: MemoryError = 1;"),
    );
    archive
        .run_after("ulimit -f 1000000", &["run", "--format=json"])
        .exits(1)
        .gives("CE", "MemoryError");
}

#[test]
fn a_compiler_that_hangs_has_a_time_limit() {
    let archive = Folder::archive();
    let language =
        "[languages.slow]\nextensions = ['slow']\nbuild = ['sleep', '3600']\nrun = ['true']\n";
    archive.write(
        "runner.toml",
        format!("format = 1\n[build]\ntime_limit = '300ms'\n{language}"),
    );
    archive
        .write("a.slow", "")
        .write("t/1.in", "")
        .write("t/1.ans", "");
    archive
        .run(&["run", "--solution", "a.slow", "--cases", "t"])
        .exits(2)
        .says("time limit of 0.3 s")
        .says("`time_limit` under [build]")
        .lacks("CE");
}

#[test]
fn all_that_cargo_is_configured_with_counts() {
    let archive = Folder::archive();
    let body = r#"writeln!(out, "{} {}", cfg!(fast), env!("GREETING"));"#;
    archive.problem("p", body).case("p/1", "", "true hello");
    let configure = |flags: &str, greeting: &str| {
        archive.write(
            ".cargo/more.toml",
            format!("[build]\nrustflags = [{flags}]\n"),
        );
        archive.write(
            ".cargo/config.toml",
            format!("include = ['more.toml']\n[env]\nGREETING = '{greeting}'\n"),
        );
        archive.judge(&[])
    };
    configure("", "hello").gives("WA", "found `false`");
    configure("'--cfg', 'fast'", "hello").gives("AC", "");
    configure("'--cfg', 'fast'", "bye").gives("WA", "found `bye`");
}

#[test]
fn wall_time_over_the_limit_is_a_warning() {
    let archive = Folder::archive();
    archive
        .problem(
            "nap",
            "std::thread::sleep(std::time::Duration::from_millis(400));",
        )
        .case("nap/1", "", "");
    archive
        .run(&["run", "--time-limit=300ms"])
        .exits(0)
        .says("of wall time, over the limit of 300 ms");
    archive
        .run(&["run", "--time-limit=1h"])
        .exits(0)
        .lacks("wall time");
}

#[test]
fn a_program_in_use_is_never_evicted() {
    let archive = sum_archive();
    let source = |version: usize| {
        let generator = r#"fn generate(rng: &mut Rng, _: usize, out: &mut Output) { writeln!(out, "{} 1", rng.range(1..99)); }"#;
        let brute = solution("Brute", SUM) + r#"register!(solution = Brute, name = "brute");"#;
        format!(
            "{}{brute}{generator} register!(generator = generate); // {version}",
            module(SUM)
        )
    };
    archive.write("problems/sum.rs", source(0));
    let mut stress = Background::start(
        &archive,
        &["stress", "sum", "--time=1h", "-j1", "--format=jsonl"],
    );
    stress.until(r#""stage":"search""#);
    for version in 1..=4 {
        archive
            .write("problems/sum.rs", source(version))
            .run(&["run"])
            .exits(0);
    }
    let before = archive.read("stress.log").len();
    crate::support::wait_until("it goes on or ends", || {
        let log = archive.read("stress.log");
        log.contains("exit_code") || log[before..].matches("progress").count() > 2
    });
    assert!(
        stress.child.try_wait().unwrap().is_none(),
        "{}",
        archive.read("stress.log")
    );

    drop(stress);
    archive
        .write("problems/sum.rs", source(5))
        .run(&["run"])
        .exits(0);
    let builds = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().is_dir())
            .count()
    };
    assert!(builds(archive.path("target/casebook/plugins/casebook")) <= 2);
}
