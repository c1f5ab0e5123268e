//! The archive of each release opens whole and is judged alike, and reports keep their look.
//!
//! `SNAPSHOTS=overwrite cargo test --test cli release` renews `tests/snapshots/`. Nothing renews
//! what the release itself stored.

use std::fs::File;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, REPOSITORY, Ran};

/// The fields of JSON reports that depend on the machine.
const MEASURED: &str = "cpu_ms wall_ms peak_kib killed machine median_ms min_ms spread noisy \
                        limit_share ratio change samples_ms least_ms most_ms";

const SHARDS: [&str; 2] = ["reports/1.json", "reports/2.json"];

/// The parts of messages that a release stored in its reports, each with its present wording.
const REWORDED: &[(&str, &str)] = &[
    ("B in all", "B in total"),
    ("or name another under", "or set another command under"),
    ("these are optional", "these programs are optional"),
    ("fails 6 cases more", "fails 6 more cases"),
    (
        "it has no recorded answer; `casebook record` makes one",
        "the case has no recorded answer; `casebook record` saves one",
    ),
    ("so far, but cut short", "so far, but ends too early"),
    (
        "but goes on; debug output belongs on standard error",
        "but has extra text; print debug output to standard error",
    ),
    (
        "saves this output as that",
        "saves this output as the answer",
    ),
    (
        "an earlier case has ended its group",
        "the group already failed on an earlier case",
    ),
    (
        "in whatever order, the list lacks",
        "ignoring the order, the list is missing",
    ),
    (
        "it is optional, and its input is absent",
        "the case is optional, and its input is missing",
    ),
    (
        "it would only agree with itself",
        "the solution would only be compared with itself",
    ),
    (
        "name another solution in `answer_from`",
        "set `answer_from` to another solution",
    ),
];

fn released(fixture: &str) -> Folder {
    let folder = Folder::empty();
    let fixture = Path::new(REPOSITORY).join("tests/fixtures").join(fixture);
    let written = File::open(fixture.join("written.zip")).unwrap();
    zip::ZipArchive::new(written)
        .unwrap()
        .extract(folder.root())
        .unwrap();
    folder.copy_in(fixture.join("archive"));
    folder
}

/// The checksum of each file that casebook may not change unasked.
fn users_files(archive: &Folder) -> String {
    let list = "find . -type f ! -path './target/*' ! -path './.casebook/*' -exec cksum {} +";
    let mut shell = Command::new("sh");
    Ran::of(
        shell
            .args(["-c", &format!("{list} | sort")])
            .current_dir(archive.root()),
    )
    .stdout
}

/// Runs a command whose words are divided by spaces.
fn run(archive: &Folder, command: &str) -> Ran {
    archive.run(&command.split(' ').collect::<Vec<_>>())
}

/// Asserts that `now` has every field of `then`, and the same value unless that is measured.
#[track_caller]
fn assert_keeps(then: &Value, now: &Value, path: &str) {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (key, then) in then {
                let now = now
                    .get(key)
                    .unwrap_or_else(|| panic!("{path}.{key} is gone"));
                if MEASURED.split_whitespace().any(|measured| measured == key) {
                    assert_eq!(then.is_null(), now.is_null(), "{path}.{key}");
                } else {
                    assert_keeps(then, now, &format!("{path}.{key}"));
                }
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            for (index, (then, now)) in then.iter().zip(now).enumerate() {
                assert_keeps(then, now, &format!("{path}[{index}]"));
            }
        }
        (Value::String(then), Value::String(now)) => {
            assert_eq!(&in_present_wording(then), now, "{path}");
        }
        _ => assert_eq!(then, now, "{path}"),
    }
}

fn in_present_wording(stored: &str) -> String {
    let mut text = stored.to_owned();
    for (old_words, new_words) in REWORDED {
        text = text.replace(old_words, new_words);
    }
    text
}

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    let file = Path::new(REPOSITORY).join("tests/snapshots").join(name);
    let expected = snapbox::Data::read_from(&file, Some(snapbox::data::DataFormat::Text)).raw();
    snapbox::Assert::new()
        .action_env("SNAPSHOTS")
        .eq(text, expected);
}

/// Standard output with `#` for each measured figure, and without the padding that depends on one.
fn unmeasured(ran: &Ran) -> String {
    let line = |line: &str| {
        let line = line
            .split_once("; slowest ")
            .map_or(line, |(start, _)| start);
        let words: Vec<&str> = line
            .split_whitespace()
            .filter(|word| *word != "≥")
            .collect();
        let masked = words
            .iter()
            .enumerate()
            .map(|(at, word)| match words.get(at + 1) {
                Some(&"ms" | &"MiB") => "#",
                _ if word.ends_with(['%', '×']) => "#",
                _ => word,
            });
        let indent = &line[..line.len() - line.trim_start().len()];
        format!("{indent}{}\n", masked.collect::<Vec<_>>().join(" "))
    };
    let mut lines = Vec::from_iter(ran.stdout.lines().map(line));
    // The table of problems is in the order of their times, and ends each row with the slowest case.
    if let Some(titles) = lines.iter().position(|line| line.contains("slowest case")) {
        let count = lines[titles..]
            .iter()
            .position(|line| line == "\n")
            .unwrap();
        let rows = &mut lines[titles + 1..titles + count];
        for row in rows.iter_mut() {
            row.find("MiB")
                .inspect(|end| row.replace_range(end + 3.., "\n"));
        }
        rows.sort();
    }
    lines.concat()
}

/// One test, since the archive brings a build of its own.
#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn the_archive_of_the_first_release_is_judged_alike() {
    let archive = released("release-1");
    let before = users_files(&archive);
    let baseline = "--runs 3 --baseline released --threshold 100000";
    for (stored, command, code) in [
        ("1", "run --shard 1/2", None),
        ("2", "run --shard 2/2", None),
        ("list", "list", Some(0)),
        ("verify", "verify", Some(2)),
        (
            "bench",
            &format!("bench round/sum::saved {baseline}"),
            Some(0),
        ),
    ] {
        let ran = run(&archive, &format!("{command} --format json"));
        code.inspect(|&code| _ = ran.exits(code));
        let mut then: Value =
            serde_json::from_str(&archive.read(&format!("reports/{stored}.json"))).unwrap();
        // The release dropped the two blank lines that this input ends in, which was wrong.
        let cases = then
            .get_mut("cases")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        cases
            .filter(|it| it["case"] == "saved/blank")
            .for_each(|it| it["input_bytes"] = 9.into());
        let mut now = ran.json();
        keep_lasting_warnings(&mut then);
        keep_lasting_warnings(&mut now);
        // A message ends with hints, and a crash or a timeout now has one that names a command.
        for case in now
            .get_mut("cases")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let names_a_flag = |it: &str| it.ends_with(" --checked") || it.ends_with(" --overtime");
            let lines = case["message"].as_str().unwrap().lines();
            let lines = lines.filter(|it| !(it.starts_with("hint: ") && names_a_flag(it)));
            case["message"] = Vec::from_iter(lines).join("\n").into();
        }
        assert_keeps(&then, &now, stored);
    }

    let printed = |command: &str, code| unmeasured(run(&archive, command).exits(code));
    assert_snapshot("run.txt", &printed("run -v", 2));
    assert_snapshot("list.txt", &printed("list -v", 0));
    assert_snapshot("verify.txt", &printed("verify -v", 2));
    assert_snapshot("harness.txt", &printed("harness --list", 0));
    let failures = "round/sum::strain round/sum::inline --solution crashes --solution strains";
    assert_snapshot("failures.txt", &printed(&format!("run {failures}"), 1));
    let bench = "bench round/sum::small echo --runs 1";
    assert_snapshot("bench.txt", &printed(bench, 1));
    assert_snapshot(
        "bench.md",
        &printed(&format!("{bench} --format markdown"), 1),
    );
    let stress = "stress round/sum --solution unsigned --seed 1 --no-save";
    assert_snapshot("stress.txt", &printed(stress, 1));
    assert_eq!(
        archive
            .run_with(&["solve", "round/sum"], "2 3 4")
            .exits(0)
            .stdout,
        "7\n"
    );
    archive
        .run(&["record", "api", "round::generated", "outside", "--replace"])
        .exits(0)
        .says("Recorded 0");
    assert_eq!(users_files(&archive), before);

    archive
        .run(&["bundle", "round/sum", "-o", "submit.rs"])
        .exits(0)
        .says("passed 21 cases");
    archive
        .run(&["new", "fresh", "--title", "T", "--url", "U"])
        .exits(0);
    assert_eq!(archive.read("problems/fresh.rs"), "//! fresh: T at U\n");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn the_archive_of_the_second_release_is_judged_alike() {
    let archive = released("release-2");
    let before = users_files(&archive);
    for (stored, command, code) in [
        ("run", "run --no-save-best", 1),
        ("list", "list", 0),
        ("verify", "verify", 0),
        (
            "scores",
            "run optimise --solution main --solution better --no-save-best",
            0,
        ),
        (
            "bench",
            "bench parts --runs 3 --baseline released --threshold 100000",
            0,
        ),
    ] {
        let mut then: Value = archive
            .read(&format!("reports/{stored}.json"))
            .parse()
            .unwrap();
        let mut now = run(&archive, &format!("{command} --format json"))
            .exits(code)
            .json();
        keep_lasting_warnings(&mut then);
        keep_lasting_warnings(&mut now);
        assert_keeps(&then, &now, stored);
    }

    // Which builds are told of depends on the cache, and how often progress is told on the clock.
    let is_lasting = |kind: &str| !kind.contains("build") && kind != "progress";
    let events = |lines: &str| {
        let all = lines.lines().map(|line| line.parse::<Value>().unwrap());
        all.filter(|event| is_lasting(event["event"].as_str().unwrap()))
            .collect()
    };
    let ran = run(
        &archive,
        "run outside/contest passes -j 1 --no-save-best --format jsonl",
    );
    let then = Value::Array(events(&archive.read("reports/events.jsonl")));
    assert_keeps(&then, &Value::Array(events(&ran.exits(1).stdout)), "events");

    run(&archive, "record").exits(0).says("Recorded 0");
    run(&archive, "run parts --save-outputs outputs").exits(0);
    run(&archive, "submit plain --edition 2018")
        .exits(0)
        .says("sent https://example.org/plain");
    assert_eq!(users_files(&archive), before);
    run(&archive, "bundle function/order -o submit.rs")
        .exits(0)
        .says("passed 3 cases");
}

/// Keeps the warnings that are about the archive, and not about how this machine ran it.
fn keep_lasting_warnings(report: &mut Value) {
    let Some(warnings) = report["warnings"].as_array_mut() else {
        return;
    };
    let passing = ["noisy times", "another machine", "wall time", "of a core"];
    warnings.retain(|warning| {
        let message = warning["message"].as_str().unwrap();
        !passing.iter().any(|words| message.contains(words))
    });
}

#[test]
fn released_shards_merge_into_every_form() {
    let archive = released("release-1");
    let merged = |flags: &[&str]| archive.run(&[&["merge"], &SHARDS[..], flags].concat());
    assert_snapshot(
        "merged.txt",
        &merged(&["--html", "page.html"]).exits(2).stdout,
    );
    assert_snapshot("merged.html", &archive.read("page.html"));
    assert_snapshot(
        "merged.xml",
        &merged(&["--format", "junit"]).exits(2).stdout,
    );
    assert_snapshot(
        "merged.json",
        &merged(&["--format", "json"]).exits(2).stdout,
    );
}

#[test]
fn each_command_has_its_help() {
    let folder = Folder::empty();
    let overview = folder.run(&["--help"]).exits(0).stdout.clone();
    let mut all = overview.clone();
    for command in crate::support::commands_in(&overview) {
        let help = folder.run(&[command, "--help"]).exits(0).stdout.clone();
        all += &format!("\n$ casebook {command} --help\n{help}");
    }
    assert_snapshot("help.txt", &all);
}
