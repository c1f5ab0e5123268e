//! Interactive problems, with the interactor in Rust and in each outside convention.

use std::process::{Command, Stdio};

use crate::scripts::{shell_problem, table};
use crate::support::{Folder, Ran, deadlock, interrupt, module, wait_until};

/// An interactor's convention, and its exit codes to accept and to reject.
const CONVENTIONS: [(&str, i32, i32); 2] = [("testlib", 0, 1), ("kattis", 42, 43)];

/// An interactor in Rust that sends the case, and wants its sum.
const INTERACTOR: &str = r#"
fn interact(input: &mut Input, from: &mut Input, to: &mut Output) -> Check {
    let (a, b): (i64, i64) = input.read();
    writeln!(to, "{a} {b}");
    let sum: i64 = from.read();
    assert!(sum != 13, "unlucky");
    ensure!(sum == a + b, "not {sum}");
    Ok(())
}
register!(interactor = interact);"#;

/// The problem `p`, with this script as its interactor.
fn dialogue(protocol: &str, toml: &str, interactor: &str) -> Folder {
    let folder = shell_problem(&format!("{toml}\n{}", table("[interactor]", protocol)));
    folder.write("cases/p/judge.sh", interactor);
    folder
}

/// The problem `p` with an interactor that acts as [`INTERACTOR`], once in each form.
fn each_form(toml: &str) -> Vec<Folder> {
    let outside = CONVENTIONS.map(|(protocol, accept, reject)| {
        let script = format!(
            r#"cat "$1"; read sum
            test "$sum" = 13 && echo unlucky >&2 && exit 3
            test "$sum" = 3 && exit {accept}
            echo "not $sum" >&2; exit {reject}"#
        );
        dialogue(protocol, toml, &script)
    });
    let rust = Folder::archive();
    let plain = shell_problem(toml);
    for file in ["runner.toml", "cases/p/problem.toml", "cases/p/1.in"] {
        rust.write(file, plain.read(file));
    }
    rust.write(
        "problems/p.rs",
        format!("use casebook::prelude::*;{INTERACTOR}"),
    );
    outside.into_iter().chain([rust]).collect()
}

fn play(folder: &Folder, solution: &str) -> Ran {
    folder.write("cases/p/a.sh", solution).judge(&[])
}

fn transcript(case: &serde_json::Value) -> &str {
    let details = case["details"].as_array().unwrap();
    let is_transcript =
        |detail: &&serde_json::Value| detail["title"].as_str().unwrap().starts_with("transcript");
    details.iter().find(is_transcript).unwrap()["text"]
        .as_str()
        .unwrap()
}

#[test]
fn verdicts_follow_their_order() {
    const SPIN: &str = "while :; do :; done";
    for folder in each_form("time_limit = 0.3\noutput_limit = 1\nmemory_limit = 16") {
        for (solution, verdict, message) in [
            ("read a b; echo 3", "AC", ""),
            ("read a b; echo 3; cat", "AC", ""),
            ("read a b; echo 13; exit 9", "JE", "unlucky"),
            ("read a b; echo 4", "WA", "not 4"),
            (&format!("read a b; echo 4; {SPIN}"), "WA", "not 4"),
            ("yes 4", "WA", "not 4"),
            ("exit 0", "WA", ""),
            (SPIN, "TLE", "CPU time limit"),
            (
                &format!("read a b; echo 3; {SPIN}"),
                "TLE",
                "CPU time limit",
            ),
            ("x=x; while :; do x=$x$x; done", "MLE", "memory limit"),
            ("read a b; exit 9", "RE", "exit code 9"),
            ("read a b; echo 3; exit 9", "RE", "exit code 9"),
        ] {
            play(&folder, solution).gives(verdict, message);
        }
    }
}

#[test]
fn a_rejection_wins_every_race_with_a_crash() {
    let cases: String = (2..=200)
        .map(|name| format!("[[case]]\nname = '{name}'\ninput = '1 2'\n"))
        .collect();
    for folder in each_form(&cases) {
        let on_end_of_input = "read a b; echo 4; read reply || kill -SEGV $$";
        let at_once = "echo 4; kill -SEGV $$";
        for solution in [on_end_of_input, at_once] {
            let report = play(&folder, solution).json();
            let rejected =
                |case: &&serde_json::Value| case["verdict"] == "WA" && case["message"] == "not 4";
            assert_eq!(
                report["cases"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(rejected)
                    .count(),
                200
            );
        }
    }
}

#[test]
fn a_slow_interactor_still_rejects_first() {
    let script = "sleep 0.4; read sum; echo not $sum >&2; exit 43";
    let folder = dialogue("kattis", "memory_limit = 1", script);
    play(&folder, "echo 4; exit 9").gives("WA", "not 4");
    // This one ends well, and is over its limit only by the final figures.
    play(&folder, "echo 4").gives("WA", "not 4");
}

#[test]
fn two_sides_that_wait_are_stopped_at_once_where_that_shows() {
    let (limit, message) = deadlock();
    for folder in each_form(limit) {
        let case = play(&folder, "read a b; read more").gives("TLE", message);
        assert!(
            case["message"].as_str().unwrap().contains("flush"),
            "{case}"
        );
        assert_eq!(transcript(&case), "< 1 2");
    }
}

#[test]
fn a_line_without_its_newline_is_named_and_gets_no_reply() {
    let folder = dialogue("kattis", "", "read guess; echo lower; exit 43");
    let ran = play(&folder, "printf 700; read reply");
    let case = ran
        .lacks("flush")
        .gives("TLE", "does not end with a newline");
    assert_eq!(transcript(&case), "> 700");
    assert_eq!(
        transcript(&play(&folder, "printf 700; exit 9").gives("RE", "")),
        "> 700"
    );
}

#[test]
fn output_is_flushed_before_input_waits() {
    let folder = Folder::archive();
    let solution =
        r#"for n in 0..100 { write!(out, "{n} "); assert_eq!(input.read::<i32>(), -n); }"#;
    let interactor = r#"register!(interactor = |_, from, to| {
        for _ in 0..100 { let n: i32 = from.read(); writeln!(to, "{}", -n); }
        Ok(())
    });"#;
    folder
        .write("problems/p.rs", module(solution) + interactor)
        .write("cases/p/1.in", "0");
    folder.judge(&[]).exits(0).gives("AC", "");
}

#[test]
fn megabytes_pass_both_ways_whoever_reads_first() {
    let script = r#"seq 500000; test "$(head -n 500000 | cksum)" = "$(seq 500000 | cksum)""#;
    let folder = dialogue("testlib", "time_limit = 10", script);
    play(&folder, script).gives("AC", "");
    play(&folder, "head -n 500000").gives("AC", "");
}

#[test]
fn a_solution_that_sleeps_is_too_slow() {
    let folder = dialogue("kattis", "time_limit = 0.1", "read sum; exit 43");
    play(&folder, "sleep 600")
        .exits(1)
        .gives("TLE", "wall deadline");
}

#[test]
fn an_interactor_that_sleeps_is_a_judge_error() {
    let folder = dialogue("kattis", "", "sleep 600");
    folder
        .judge(&[])
        .exits(3)
        .gives("JE", "the interactor failed: slept or blocked");
}

#[test]
fn an_interactor_that_spins_is_a_judge_error() {
    let folder = dialogue("kattis", "", "while :; do :; done");
    folder
        .judge(&[])
        .exits(3)
        .gives("JE", "the interactor failed: used more than the CPU time");
}

#[test]
fn an_interactor_that_crashes_is_a_judge_error_even_after_the_solution() {
    let folder = dialogue("kattis", "", "kill -SEGV $$");
    folder
        .judge(&[])
        .exits(3)
        .gives("JE", "the interactor failed: killed by SIGSEGV");
    folder.write("cases/p/judge.sh", "read sum || exit 1");
    play(&folder, "exit 9").gives("JE", "the solution failed first (RE: exit code 9)");
}

#[test]
fn an_interactor_gets_the_arguments_of_its_convention() {
    let script = r#"echo $(cat "$1" "$2") "$4|$#" > "$3"judgemessage.txt; exit 43"#;
    dialogue("kattis", "checker_args = ['x']", script)
        .judge(&[])
        .gives("WA", "1 2 3 x|4");
    let script = r#"echo spoilt > "$2"; echo $(cat "$1" "$3") "$4|$#" >&2; exit 1"#;
    let folder = dialogue("testlib", "checker_args = ['x']", script);
    folder.judge(&[]).gives("WA", "1 2 3 x|4");
    assert_eq!(folder.read("cases/p/1.ans"), "3\n");
}

/// A testlib interactor that only records the reply.
const RECORDER: &str = r#"cat "$1"; read sum; echo $sum > "$2""#;

#[test]
fn a_checker_judges_what_a_testlib_interactor_recorded() {
    let checker = "[checker]\nfile = 'check.sh'\nprotocol = 'testlib'";
    let folder = dialogue("testlib", checker, RECORDER);
    folder.write(
        "cases/p/check.sh",
        r#"echo found $(cat "$2") >&2; cmp -s "$2" "$3""#,
    );
    play(&folder, "echo 4").gives("WA", "found 4");
    play(&folder, "echo 3").gives("AC", "");
    folder
        .remove("cases/p/1.ans")
        .judge(&[])
        .gives("RAN", "there is no answer");
    folder
        .write("cases/p/check.sh", r#"grep 3 "$2""#)
        .judge(&[])
        .gives("AC", "");

    let folder = dialogue("kattis", checker, "exit 42");
    folder
        .write("cases/p/check.sh", "")
        .judge(&[])
        .gives("JE", "remove the checker");
}

#[test]
fn without_a_checker_what_was_recorded_is_compared() {
    let folder = dialogue("testlib", "", RECORDER);
    play(&folder, "echo 3").gives("AC", "");
    play(&folder, "echo 4")
        .says("interactor's output file")
        .gives("WA", "expected `3`, found `4`");
    play(&dialogue("testlib", "compare = 'none'", RECORDER), "echo 4").gives("AC", "");
}

#[test]
fn a_failure_shows_the_end_of_the_transcript() {
    let script = r"for n in $(seq 20); do echo ask $n; read x; done; printf '\033[2J\n'; exit 1";
    let folder = dialogue("testlib", "", script);
    let case = play(&folder, "for n in $(seq 20); do read x; echo say $n; done").gives("WA", "");
    let text = transcript(&case);
    assert!(
        text.starts_with("… 29 earlier lines\n> say 15\n< ask 16\n"),
        "{text}"
    );
    assert!(
        text.contains("> say 20\n< ") && !text.contains('\x1b'),
        "{text}"
    );
    folder
        .run(&["run"])
        .says("transcript (> solution, < interactor)")
        .says("> say 20");
}

#[test]
fn ctrl_c_ends_both_sides() {
    let folder = dialogue("kattis", "time_limit = '10 min'", "");
    folder.open_to_programs();
    let sides = ["a", "judge"];
    for side in sides {
        let script = r#"echo $$ > "$0.new"; mv "$0.new" "$0.pid"; exec sleep 600"#;
        folder.write(&format!("cases/p/{side}.sh"), script);
    }
    let mut command = folder.command(&["run", "--format", "json"]);
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let files = sides.map(|side| format!("cases/p/{side}.sh.pid"));
    wait_until("both have started", || {
        files.iter().all(|file| folder.path(file).exists())
    });
    interrupt(&child);
    let ran = Ran::from(child.wait_with_output().unwrap());
    ran.exits(130).gives("SKIP", "interrupted");
    for file in files {
        Ran::of(Command::new("sh").args(["-c", &format!("kill -0 {}", folder.read(&file))]))
            .exits(1);
    }
}
