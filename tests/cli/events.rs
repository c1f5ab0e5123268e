//! `--format jsonl`.

use std::process::Command;

use serde_json::Value;

use crate::background::Background;
use crate::support::{Folder, Ran, SUM, module};

/// The events of a command, once each start is seen to have its end.
#[track_caller]
fn events(archive: &Folder, args: &[&str], code: i32) -> Vec<Value> {
    let ran = archive.run(&[args, &["--format", "jsonl"]].concat());
    let all: Vec<Value> = ran
        .exits(code)
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    assert!(
        all[0]["event"] == "started" && all[0]["command"] == args[0],
        "{ran}"
    );
    assert!(
        all[all.len() - 1]["event"] == "finished" && all[all.len() - 1]["exit_code"] == code,
        "{ran}"
    );
    let mut open = Vec::new();
    for event in &all {
        let Some((kind, edge)) = event["event"].as_str().unwrap().split_once('_') else {
            continue;
        };
        let key = (
            kind,
            ["stage", "problem", "solution", "case", "source"].map(|field| &event[field]),
        );
        match edge {
            "started" if kind != "stress" => open.push(key),
            "finished" => {
                let Some(index) = open.iter().position(|started| *started == key) else {
                    panic!("{event} in {ran}")
                };
                open.remove(index);
            }
            _ => {}
        }
    }
    assert!(open.is_empty(), "{open:?} in {ran}");
    all
}

fn named<'a>(events: &'a [Value], name: &str) -> Vec<&'a Value> {
    events
        .iter()
        .filter(|event| event["event"] == name)
        .collect()
}

#[test]
fn every_long_command_streams_its_starts_and_ends() {
    let archive = Folder::archive();
    let generator = r#"fn generate(_: &mut Rng, size: usize, out: &mut Output) { writeln!(out, "{size} {}", "9".repeat(size)); }
        register!(generator = generate);"#;
    archive
        .write("problems/sum.rs", module(SUM) + generator)
        .case("sum/1", "1 2", "3")
        .write("cases/sum/2.in", "2 2");

    let recorded = events(&archive, &["record"], 0);
    assert_eq!(named(&recorded, "recorded")[0]["case"], "2");
    assert_eq!(
        named(&recorded, "build_finished")[0]["source"],
        "problems/sum.rs"
    );
    assert_eq!(
        named(&events(&archive, &["verify"], 0), "report")[0]["kind"],
        "verify"
    );
    assert_eq!(
        named(&events(&archive, &["bench", "--runs=2"], 0), "report")[0]["cases"][1]["runs"],
        2
    );
    let stressed = events(&archive, &["stress", "sum", "--seed=1"], 1);
    assert_eq!(named(&stressed, "found")[0]["verdict"], "RE");
    assert_eq!(named(&stressed, "report")[0]["case"], "stress/1");

    let ran = events(&archive, &["run"], 1);
    let report = archive.judge(&[]);
    let cases = named(&ran, "case_finished");
    assert_eq!(cases.len(), 3);
    for (event, case) in cases
        .into_iter()
        .zip(report.json()["cases"].as_array().unwrap())
    {
        for (key, value) in case.as_object().unwrap() {
            assert!(
                event[key] == *value || ["cpu_ms", "wall_ms", "peak_kib"].contains(&&**key),
                "{key} of {event}"
            );
        }
    }

    archive
        .case("sum/0", "1 1", "3")
        .write("1.json", archive.judge(&[]).stdout);
    assert_eq!(
        named(
            &events(&archive, &["run", "--fail-fast", "-j1"], 1),
            "case_finished"
        )[3]["verdict"],
        "SKIP"
    );
    assert_eq!(
        named(&events(&archive, &["merge", "1.json"], 1), "case_finished").len(),
        4
    );
    archive.write("cases/sum/problem.toml", "\ntime_limt = 1");
    assert_eq!(named(&events(&archive, &["run"], 2), "error")[0]["line"], 2);
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn a_command_that_waits_finishes_its_stream_at_a_signal() {
    let archive = Folder::archive();
    archive.problem("sum", SUM).case("sum/1", "1 2", "3");
    for (args, waiting) in [
        (["run", "--watch"], "round_finished"),
        (["listen", "--port=0"], "listening"),
    ] {
        let mut command = Background::start(&archive, &[&args[..], &["--format=jsonl"]].concat());
        command.until(waiting);
        Ran::of(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -TERM {}", command.child.id())),
        )
        .exits(0);
        assert!(
            !command
                .until(r#"{"event":"finished","exit_code":143}"#)
                .contains("started")
        );
        assert_eq!(command.child.wait().unwrap().code(), Some(143));
    }
}
