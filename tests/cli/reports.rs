//! JUnit, HTML, shards and `casebook merge`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, SUM};

/// Passes, a wrong answer full of markup, a compile error and a configuration error.
fn mixed() -> Folder {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .case("sum/a", "1 2", "3")
        .case("sum/<b>&\"", "20 2", "22");
    let noisy = r#"eprint!("\0\x1b[2J\u{ffff}]]>"); writeln!(out, "<script>\x01</script>");"#;
    archive.problem("wrong", noisy).case("wrong/a", "", "right");
    archive.write(
        "cases/wrong/problem.toml",
        "title = '<img src=x>'\nurl = 'javascript:go()'",
    );
    archive
        .problem("broken", "nonsense")
        .case("broken/a", "", "");
    archive
        .problem("misread", SUM)
        .write("cases/misread/problem.toml", "time_limit = 'soon'");
    archive
}

/// Runs each shard into `K.json`, and returns their verdicts.
fn run_shards(archive: &Folder, count: usize) -> Vec<Vec<String>> {
    let shard = |index| {
        let ran = archive.judge(&["--shard", &format!("{index}/{count}")]);
        archive.write(&format!("{index}.json"), &ran.stdout);
        ran.verdicts()
    };
    (1..=count).map(shard).collect()
}

/// The report of a shard with one case, made without a build.
fn shard_report(index: u64, count: u64, problem: &str, verdict: &str) -> Value {
    json!({
        "format": 1, "shard": { "index": index, "count": count }, "interrupted": false,
        "problems": [{ "problem": problem, "solution": "main", "cases": 1, "groups": [] }],
        "cases": [{
            "problem": problem, "solution": "main", "case": "a", "verdict": verdict,
            "failed": !["AC", "SKIP"].contains(&verdict), "cpu_ms": 1.0, "wall_ms": 1.0,
            "peak_kib": 1000, "killed": false, "time_limit_ms": 2000.0,
            "memory_limit_kib": 262_144, "input_bytes": 4, "message": "said \u{1b}[2J"
        }],
        "errors": [], "warnings": []
    })
}

#[test]
#[cfg_attr(windows, ignore = "it needs names that Windows forbids")]
fn junit_is_well_formed_and_shows_every_kind_of_trouble() {
    let ran = mixed().run(&["run", "--format", "junit"]);
    let document = roxmltree::Document::parse(&ran.exits(2).stdout).unwrap();
    let totals = ["tests", "failures", "errors"].map(|key| document.root_element().attribute(key));
    assert_eq!(totals, [Some("5"), Some("1"), Some("2")]);
    let inside = |name: &str| {
        let test = document
            .descendants()
            .find(|node| node.attribute("name") == Some(name));
        let mark = test
            .unwrap_or_else(|| panic!("no {name} in {ran}"))
            .first_element_child();
        mark.map(|mark| format!("{} {}", mark.tag_name().name(), mark.text().unwrap()))
    };
    assert_eq!(inside("sum::<b>&\""), None);
    for (name, start, words) in [
        ("wrong::a", "failure WA", r"<script>\x01</script>"),
        ("broken::a", "error CE", "nonsense"),
        (
            "error 1: cases/misread/problem.toml",
            "error",
            "`soon` is not a time",
        ),
    ] {
        let text = inside(name).unwrap();
        assert!(text.starts_with(start) && text.contains(words), "{text}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs names that Windows forbids")]
fn a_page_has_everything_as_text_and_loads_nothing() {
    let archive = mixed();
    for command in [&["run"][..], &["bench", "--runs", "2"]] {
        archive
            .run(&[command, &["--html", "page.html"]].concat())
            .exits(2)
            .says("Failed");
        let page = archive.read("page.html");
        for wanted in [
            "&lt;img src=x&gt;",
            "&lt;script&gt;",
            "<del>",
            "<svg",
            "nonsense",
            "soon",
        ] {
            assert!(page.contains(wanted), "no {wanted} in {page}");
        }
        for unwanted in [
            "<script",
            "<img",
            "<link",
            "javascript:",
            "url(",
            "http:",
            "\x1b",
            "NaN",
        ] {
            assert!(!page.contains(unwanted), "{unwanted} in {page}");
        }
        for link in page.split("href=\"#").skip(1) {
            let target = link.split('"').next().unwrap();
            assert_eq!(
                page.matches(&format!("id=\"{target}\"")).count(),
                1,
                "{target}"
            );
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "it names an error of Unix")]
fn a_bad_path_for_a_page_fails_before_anything_is_judged() {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .case("sum/a", "1 2", "3")
        .write("mine.html", "<p>mine</p>");
    for (path, complaint) in [
        ("mine.html", "not a casebook report"),
        ("cases", "it is a folder"),
        ("absent/page.html", "its folder does not exist"),
        ("mine.html/page.html", "Not a directory"),
    ] {
        for command in ["run", "bench"] {
            let ran = archive.run(&[command, "--html", path]);
            assert_eq!(ran.exits(2).says(path).says(complaint).stdout, "");
        }
    }
    assert_eq!(archive.read("mine.html"), "<p>mine</p>");
}

#[test]
#[cfg_attr(windows, ignore = "it needs names that Windows forbids")]
fn merged_shards_are_the_report_of_one_run() {
    let archive = mixed();
    archive.write("cases/stray.in", "");
    let whole = archive.judge(&[]);
    let mut parts = run_shards(&archive, 3).concat();
    let mut all = whole.verdicts();
    parts.sort();
    all.sort();
    assert_eq!(parts, all, "shards are disjoint and complete");

    let files = ["merge", "3.json", "1.json", "2.json"];
    let merged = archive.run(&[&files[..], &["--format", "json"]].concat());
    assert_eq!(
        (merged.code, merged.verdicts()),
        (whole.code, whole.verdicts())
    );
    for key in ["problems", "errors", "shard"] {
        assert_eq!(merged.json()[key], whole.json()[key]);
    }
    let human = archive.run(&[&files[..], &["--html", "page.html"]].concat());
    human.says("2 of 2 passed").says("WA wrong::a");
    assert_eq!(
        human.stdout.lines().last(),
        archive.run(&["run"]).stdout.lines().last()
    );
    assert!(
        archive
            .read("page.html")
            .contains("2 of 4 cases passed in 3 problems")
    );
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn a_shard_is_stable_and_builds_only_its_own_modules() {
    let archive = Folder::archive();
    let add = |id: &str| {
        // The text ends up in whatever is built from the module.
        let body = format!(r#"eprint!("built from {id}"); {SUM}"#);
        archive
            .problem(id, &body)
            .case(&format!("{id}/a"), "1 2", "3");
    };
    let is_built = |id: &str| {
        let mut grep = Command::new("grep");
        grep.args(["-rqF", &format!("built from {id}")])
            .arg(archive.path("target"));
        grep.status().unwrap().success()
    };
    let ids = ["alpha", "beta", "gamma", "delta"];
    for id in ids {
        add(id);
    }
    let first = archive.judge(&["--shard", "1/2"]).exits(0).verdicts();
    // Pinned, since machines with different versions must agree.
    assert_eq!(first, ["alpha::a AC", "delta::a AC", "gamma::a AC"]);
    for id in ids {
        assert_eq!(is_built(id), first.contains(&format!("{id}::a AC")), "{id}");
    }
    add("aardvark");
    let mut again = archive.judge(&["--shard", "1/2"]).verdicts();
    again.retain(|line| !line.starts_with("aardvark"));
    assert_eq!(again, first);
}

#[test]
fn merge_exits_as_one_run_would() {
    let folder = Folder::empty();
    let merge = |first: Value, second: Value| {
        folder
            .write("1.json", first.to_string())
            .write("2.json", second.to_string());
        folder.run(&["merge", "1.json", "2.json"])
    };
    for (first, second, code) in [("AC", "SKIP", 0), ("AC", "WA", 1), ("JE", "WA", 3)] {
        let ran = merge(
            shard_report(1, 2, "a", first),
            shard_report(2, 2, "b", second),
        );
        ran.exits(code).lacks("\x1b");
    }
    let empty = |index| {
        let mut report = shard_report(index, 2, "", "AC");
        (report["problems"], report["cases"]) = (json!([]), json!([]));
        report
    };
    merge(shard_report(1, 2, "a", "AC"), empty(2)).exits(0);
    merge(empty(1), empty(2))
        .exits(2)
        .says("no shard judged any case");
    let mut cut_short = empty(2);
    cut_short["interrupted"] = json!(true);
    merge(shard_report(1, 2, "a", "AC"), cut_short)
        .exits(1)
        .says("Interrupted");
}

#[test]
fn merge_names_the_file_that_does_not_belong() {
    let folder = Folder::empty();
    folder.write("1.json", shard_report(1, 2, "a", "AC").to_string());
    folder
        .run(&["merge", "1.json"])
        .exits(2)
        .says("shard 2/2 is missing from the given files (1.json)");
    folder
        .run(&["merge", "1.json", "2.json"])
        .exits(2)
        .says("2.json: cannot read it");
    let with = |key: &str, value: Value| {
        let mut report = shard_report(2, 2, "b", "AC");
        report[key] = value;
        report.to_string()
    };
    for (content, complaint) in [
        (
            shard_report(1, 2, "a", "AC").to_string(),
            "2.json: shard 1/2 is repeated: 1.json",
        ),
        (
            shard_report(2, 3, "b", "AC").to_string(),
            "2.json: this is shard 2/3, but 1.json is 1/2",
        ),
        (
            shard_report(2, 2, "a", "AC").to_string(),
            "2.json: `a` is in 1.json too",
        ),
        (
            shard_report(3, 2, "b", "AC").to_string(),
            "2.json: this report is damaged",
        ),
        (with("cases", json!([])), "2.json: this report is damaged"),
        (
            with("shard", Value::Null),
            "2.json: this is the report of a whole run",
        ),
        (
            with("format", json!(2)),
            "2.json: this report of `run` has format 2",
        ),
        (
            with("kind", json!("bench")),
            "2.json: this is not a report of `run`: its kind is `bench`",
        ),
        (
            "{\n\"format\": 1,".into(),
            "2.json:2: this is not a report of `run`, or it is damaged",
        ),
        (String::new(), "2.json:1: this is not a report"),
    ] {
        let ran = folder
            .write("2.json", content)
            .run(&["merge", "1.json", "2.json"]);
        assert_eq!(ran.exits(2).says(complaint).stdout, "");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn a_name_is_never_a_formula_or_a_flag() {
    let archive = Folder::archive();
    archive
        .problem("-x", SUM)
        .case("-x/=1+1", "1 2", "3")
        .case("-x/@2", "1 2", "4");
    let csv = archive.run(&["bench", "--runs=1", "--format=csv"]);
    csv.exits(1)
        .says("\n'-x,main,'=1+1,AC,")
        .says("\n'-x,main,'@2,WA,");

    archive.write("-a.rs", r#"fn main() { println!("5") }"#);
    for flags in [&[][..], &["--solution=-a.rs", "--time-limit=3"]] {
        let report = archive.judge(flags).json();
        let rerun = report["cases"][1]["rerun"]
            .as_str()
            .unwrap()
            .replacen("casebook", r#""$0""#, 1);
        Ran::of(&mut archive.command_in(&["bash", "-c", &rerun], &[]))
            .exits(1)
            .says("Failed: 1 WA in 1 problem");
    }
}
