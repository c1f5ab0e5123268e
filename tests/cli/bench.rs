//! `casebook bench`. No test depends on how long anything takes: where a comparison must come out
//! one way, the baseline is edited to times that no machine could give.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, SUM, module, solution, wait_until};

const BASELINE: &str = "benches/baselines/old.json";

fn sums() -> Folder {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .case("sum/a", "1 2", "3")
        .case("sum/b", "2 2", "4");
    archive
}

fn bench(folder: &Folder, args: &[&str]) -> Ran {
    folder.run(&[&["bench", "--runs", "3"], args].concat())
}

/// This field of each case of a JSON document.
fn column(document: &Value, field: &str) -> Value {
    document["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case[field].clone())
        .collect()
}

fn saved(archive: &Folder) -> Value {
    serde_json::from_str(&archive.read(BASELINE)).unwrap()
}

fn edit_baseline(archive: &Folder, edit: impl FnOnce(&mut Value)) {
    let mut baseline = saved(archive);
    edit(&mut baseline);
    archive.write(BASELINE, baseline.to_string());
}

/// A body that counts its runs in the file `runs`, and has the count as `runs` for the rest.
fn counting(archive: &Folder, rest: &str) -> String {
    format!(
        r#"let path = {:?}; let runs = std::fs::read(path).unwrap_or_default().len() + 1;
        std::fs::write(path, vec![b'.'; runs]).unwrap(); {rest}"#,
        archive.open_to_programs().path("runs")
    )
}

#[test]
fn times_the_accepted_solutions_side_by_side() {
    let archive = sums();
    let others = format!(
        "{}\nregister!(solution = Other, name = \"other\");\n\
         {}\nregister!(solution = Wrong, name = \"wrong\", expect = WA);",
        solution("Other", SUM),
        solution("Wrong", "")
    );
    archive.write("problems/sum.rs", module(SUM) + &others);
    let report = bench(&archive, &["--format", "json"]).exits(0).json();
    assert_eq!(report["format"], 1);
    assert_eq!(
        column(&report, "solution"),
        json!(["main", "main", "other", "other"])
    );
    let number = |value: &Value| value.as_f64().unwrap();
    let first = &report["cases"][0];
    let other = &report["cases"][2];
    let mut samples: Vec<f64> = other["samples_ms"]
        .as_array()
        .unwrap()
        .iter()
        .map(number)
        .collect();
    samples.sort_by(f64::total_cmp);
    assert_eq!(samples.len(), 3);
    assert_eq!(
        [number(&other["min_ms"]), number(&other["median_ms"])],
        samples[..2]
    );
    let mut ratios = Vec::new();
    for round in 0..3 {
        ratios.push(number(&other["samples_ms"][round]) / number(&first["samples_ms"][round]));
    }
    ratios.sort_by(f64::total_cmp);
    assert!((ratios[0] - 0.01..ratios[2] + 0.01).contains(&number(&other["ratio"])));
    assert_eq!(other["ratio_trend"], "undecided");
    assert!((number(&other["limit_share"]) * 2000.0 - samples[1]).abs() < 0.01);
    let sum = number(&first["median_ms"]) + number(&report["cases"][1]["median_ms"]);
    assert!((number(&report["problems"][0]["median_ms"]) - sum).abs() < 0.01);

    bench(&archive, &[])
        .exits(0)
        .says("ratio")
        .says("all 2 cases")
        .says("3 runs each");
    bench(&archive, &["--solution", "wrong"])
        .exits(1)
        .says("WA sum::a (wrong)");
    bench(&archive, &["nothing"])
        .exits(2)
        .says("no problem matches");
}

#[test]
fn every_run_is_judged_and_a_wrong_one_costs_the_time() {
    let archive = Folder::archive();
    let body = counting(&archive, r#"writeln!(out, "{}", runs != 10);"#);
    archive.problem("flaky", &body).case("flaky/a", "", "true");
    bench(&archive, &["--warmup", "2"]).exits(0);
    assert_eq!(archive.read("runs").len(), 5);

    let ran = bench(
        &archive,
        &["--warmup=2", "--format=json", "--save-baseline=old"],
    );
    let case = ran
        .exits(1)
        .gives("WA", "an earlier run of this case passed");
    assert!(
        ["cpu_ms", "median_ms", "min_ms"]
            .iter()
            .all(|key| case[key].is_null()),
        "{ran}"
    );
    assert!(ran.json()["problems"][0]["median_ms"].is_null());
    assert!(!archive.path(BASELINE).exists());
}

#[test]
fn a_compile_error_hides_no_other_problem() {
    let archive = sums();
    archive
        .problem("broken", "nonsense")
        .case("broken/a", "", "");
    let ran = bench(&archive, &["--format", "json"]);
    assert_eq!(
        ran.exits(1).verdicts(),
        ["broken::a CE", "sum::a AC", "sum::b AC"]
    );
}

#[test]
fn many_cases_fold_but_failures_show() {
    let archive = sums();
    for number in 0..100 {
        archive.case(
            &format!("sum/many/{number}"),
            "1 1",
            if number == 57 { "3" } else { "2" },
        );
    }
    let ran = bench(&archive, &[]);
    ran.exits(1).says("96 more (-v)").says("  many/57 ");
    assert!(ran.stdout.lines().count() < 40, "{ran}");
    assert!(bench(&archive, &["-v"]).stdout.lines().count() > 102);
}

#[test]
fn csv_and_markdown_keep_odd_names_in_their_cells() {
    let archive = sums();
    archive.case("sum/x,\"y\"|z", "1 1", "2");
    let ran = bench(&archive, &["--format", "csv"]);
    ran.exits(0).says("\nsum,main,\"x,\"\"y\"\"|z\",AC,3,");
    let commas: Vec<_> = ran
        .stdout
        .lines()
        .map(|line| line.matches(',').count())
        .collect();
    assert_eq!(commas, [23, 23, 23, 24]);

    let ran = bench(&archive, &["--format", "markdown"]);
    ran.exits(0).says(r#"| x,"y"\|z |"#);
    let rows = ran.stdout.lines().take_while(|line| !line.is_empty());
    let bars: Vec<_> = rows
        .map(|row| row.replace(r"\|", "").matches('|').count())
        .collect();
    assert_eq!(bars, [9; 6]);
}

#[test]
fn works_outside_an_archive() {
    let folder = Folder::empty();
    folder
        .write("a.rs", "fn main() { println!(\"1\") }")
        .case("a", "", "1");
    let ran = bench(
        &folder,
        &["--solution", "a.rs", "--cases", "cases", "--format", "json"],
    );
    assert_eq!(ran.exits(0).gives("AC", "")["runs"], 3);
}

#[test]
fn a_slowdown_is_measured_again_and_fails() {
    let archive = Folder::archive();
    let spin = "for i in 0..20_000_000_u64 { std::hint::black_box(i); }";
    archive
        .problem("spin", spin)
        .case("spin/a", "", "")
        .case("spin/b", "", "");
    bench(&archive, &["--save-baseline", "old"])
        .exits(0)
        .says("Saved 2 cases");
    edit_baseline(&archive, |baseline| {
        baseline["cases"][0]["cpu_us"] = json!([1, 1, 1]);
        baseline["cases"][1]["cpu_us"] = json!([60_000_000]);
    });
    let ran = bench(
        &archive,
        &[
            "--baseline",
            "old",
            "--format",
            "json",
            "--html",
            "page.html",
        ],
    );
    let report = ran.exits(1).json();
    assert_eq!(column(&report, "trend"), json!(["slower", "faster"]));
    assert!(report["cases"][0]["runs"].as_u64().unwrap() >= 23);
    assert_eq!(report["cases"][1]["runs"], 3);
    assert!(archive.read("page.html").contains("<h2>Slowdowns</h2>"));
    bench(&archive, &["spin::b", "--baseline", "old"])
        .exits(0)
        .says("1 faster");
}

#[test]
fn only_the_same_input_is_compared() {
    let archive = sums();
    bench(&archive, &["--save-baseline", "old"]).exits(0);
    edit_baseline(&archive, |baseline| {
        baseline["cases"][0]["cpu_us"] = json!([1]);
        baseline["cases"][1]["cpu_us"] = json!([60_000_000]);
        baseline["machine"]["processor"] = json!("Abacus");
    });
    archive
        .case("sum/a", "5 5", "10")
        .case("sum/b", "2 2\r\n", "4")
        .case("sum/c", "0 0", "0");
    let ran = bench(&archive, &["--baseline", "old", "--format", "json"]);
    ran.exits(0).says("another machine (Abacus");
    assert_eq!(
        column(&ran.json(), "trend"),
        json!(["input_changed", "faster", "new"])
    );
    bench(&archive, &["sum::c", "--baseline", "old"])
        .exits(0)
        .says("nothing is compared");
}

#[test]
fn saving_some_cases_keeps_the_others_with_their_machine() {
    let archive = sums();
    bench(&archive, &["--save-baseline", "old"]).exits(0);
    edit_baseline(&archive, |baseline| {
        baseline["machine"]["processor"] = json!("Abacus")
    });
    let before = saved(&archive);
    archive.remove("target");
    archive
        .run(&["bench", "sum::a", "--runs", "4", "--save-baseline", "old"])
        .exits(0);
    let after = saved(&archive);
    assert_eq!(after["cases"][0]["cpu_us"].as_array().unwrap().len(), 4);
    assert_eq!(after["cases"][1]["cpu_us"], before["cases"][1]["cpu_us"]);
    assert_eq!(column(&after, "machine"), json!([null, before["machine"]]));
}

#[test]
fn a_file_that_is_no_usable_baseline_is_an_error_and_is_kept() {
    let archive = sums();
    bench(&archive, &["--save-baseline", "old"]).exits(0);
    bench(&archive, &["--baseline", "olde"])
        .exits(2)
        .says("did you mean `old`?");
    let good = archive.read(BASELINE);
    for (content, complaint) in [
        (
            good.replace("\"format\": 1", "\"format\": 2"),
            "has format 2",
        ),
        (
            good[..good.len() - 20].into(),
            "old.json:7: this is not a baseline, or it is damaged",
        ),
        (
            good.replace("\"cpu_us\":[", "\"cpu_us\":[],\"x\":["),
            "`sum::a` are damaged",
        ),
        (
            r#"{"format": 1, "cases": []}"#.into(),
            "old.json: this is not a baseline",
        ),
        ("my notes".into(), "not a baseline"),
    ] {
        archive.write(BASELINE, &content);
        for flag in ["--baseline", "--save-baseline"] {
            bench(&archive, &[flag, "old"])
                .exits(2)
                .says(complaint)
                .lacks("median");
        }
        assert_eq!(archive.read(BASELINE), content);
    }
    for name in ["../up", "a/b", "..", ".hidden", ""] {
        bench(&archive, &["--save-baseline", name])
            .exits(2)
            .says("a name must start with");
    }
}

#[test]
fn an_interruption_prints_what_there_is_and_saves_nothing() {
    let archive = Folder::archive();
    let body = counting(&archive, "while runs == 4 { std::thread::park(); }");
    archive.problem("stuck", &body).case("stuck/a", "", "");
    let args = [
        "bench",
        "--runs=9",
        "--time-limit=600",
        "--format=json",
        "--save-baseline=old",
    ];
    let mut command = archive.command(&args);
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let fourth = || std::fs::read(archive.path("runs")).is_ok_and(|runs| runs.len() == 4);
    wait_until("the fourth run", fourth);
    crate::support::interrupt(&child);
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(
        ran.exits(130).says("was not saved").gives("AC", "")["runs"],
        2
    );
    assert_eq!(ran.json()["interrupted"], true);
    assert!(!archive.path(BASELINE).exists());
}
