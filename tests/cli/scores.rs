//! Partial credit and the points of groups, in every command and every report.

use crate::support::{Folder, module, named};

/// Prints its input, which is the share that it will get.
const ECHO: &str = r#"let share: String = input.read(); writeln!(out, "{share}");"#;

const SCORER: &str = r#"fn score(_: &mut Input, output: &mut Input, _: &mut Input) -> Result<f64, String> {
    let word: String = output.read();
    word.parse().map_err(|_| format!("`{word}` is no share")) }
    register!(scorer = score);"#;

/// The problem `p`, whose cases earn these shares.
fn earning(shares: &[(&str, &str)], toml: &str) -> Folder {
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", module(ECHO) + SCORER)
        .write("cases/p/problem.toml", toml);
    for (name, share) in shares {
        archive.case(&format!("p/{name}"), share, "1");
    }
    archive
}

#[test]
fn a_share_gives_its_verdict() {
    let shares = [
        ("a", "1"),
        ("b", "0.25"),
        ("c", "0"),
        ("d", "x"),
        ("e", "1.5"),
        ("f", "NaN"),
    ];
    let archive = earning(&shares, "");
    let ran = archive.judge(&[]);
    let verdicts =
        ["a AC", "b PC", "c WA", "d WA", "e JE", "f JE"].map(|result| format!("p::{result}"));
    assert_eq!(
        ran.exits(3)
            .says("`x` is no share")
            .says("not between 0 and 1")
            .verdicts(),
        verdicts
    );
    let scores = (0..6).map(|at| ran.json()["cases"][at]["score"].as_f64());
    assert_eq!(
        Vec::from_iter(scores),
        [Some(1.0), Some(0.25), Some(0.0), Some(0.0), None, None]
    );
    archive
        .run(&["run", "p::b"])
        .exits(1)
        .says("it earns 25%")
        .says("Failed: 1 PC");
    archive.run(&["harness", "p::b"]).exits(101).says("PC p::b");

    archive.write("cases/p/problem.toml", "full_score = 6");
    archive.judge(&["p::e"]).gives("PC", "it earns 25%");
}

const SHARES: [(&str, &str); 5] = [
    ("a/1", "1"),
    ("a/2", "0.5"),
    ("b/1", "1"),
    ("c/1", "0.25"),
    ("c/2", "0.75"),
];

const GROUPS: &str = "[[group]]\nname = 'a'\npoints = 10\nscoring = 'min'
    [[group]]\nname = 'b'\npoints = 30\nscoring = 'sum'\nincludes = ['a']
    [[group]]\nname = 'c'\npoints = 60\nscoring = 'sum'\nrequires = ['a']\n";

#[test]
fn every_report_has_the_same_points() {
    let archive = earning(&SHARES, GROUPS);
    let ran = archive.run(&["run", "--html", "page.html"]);
    ran.exits(1).says("group a: 1 of 2 passed, 5/10 points");
    ran.says("group b: 2 of 3 passed, 25/30 points")
        .says("0/60 points, because it requires a");
    ran.says("2 of 5 passed, 30/100 points");
    assert!(archive.read("page.html").contains("30/100"));

    let json = archive.judge(&[]);
    assert_eq!(
        (json.points(), json.verdicts().len()),
        (vec!["main 30/100".into()], 5)
    );
    assert_eq!(json.json()["problems"][0]["groups"][1]["score"], 25.0);
    let merged = archive
        .write("run.json", &json.stdout)
        .run(&["merge", "run.json"]);
    merged.exits(1).says("25/30 points").says("30/100 points");
    archive.run(&["run", "--format=markdown"]).says("30/100");
    archive
        .run(&["run", "--format=junit"])
        .says(r#"name="score" value="30""#)
        .says(r#"type="PC""#);
    archive
        .run(&["run", "--format=jsonl"])
        .says(r#""score":30.0,"max_score":100.0"#);
    let bench = archive.run(&["bench", "--runs=1", "--format=json"]);
    assert_eq!(bench.exits(1).points(), ["main 30/100"]);

    // Nothing is said of points that a case left out would decide.
    archive
        .run(&["run", "p::b"])
        .says("1 of 3 passed, the rest not selected")
        .lacks("points");
}

#[test]
fn no_point_counts_twice() {
    let groups = [("secret", 100), ("secret/a", 40), ("secret/b", 60)]
        .map(|(name, points)| format!("[[group]]\nname = '{name}'\npoints = {points}\n"));
    let archive = earning(
        &[("secret/a/1", "1"), ("secret/b/1", "1.0")],
        &groups.concat(),
    );
    assert_eq!(
        archive
            .judge(&[])
            .exits(0)
            .lacks("make the two numbers equal")
            .points(),
        ["main 100/100"]
    );
    archive.write(
        "cases/p/problem.toml",
        format!("points = 50\n{}", groups.concat()),
    );
    archive
        .run(&["run"])
        .exits(0)
        .says("has `points = 50`, but is worth 100, the sum of the groups");
}

#[test]
fn a_group_that_requires_itself_is_a_warning() {
    let archive = earning(
        &SHARES,
        "[[group]]\nname = 'a'\npoints = 10\nrequires = ['a']",
    );
    archive.run(&["run"]).says("`a` requires itself");
}

#[test]
fn a_bad_rule_is_refused_with_its_line() {
    let archive = earning(&SHARES, "");
    for (keys, message) in [
        ("scoring = 'avg'", "problem.toml:3: "),
        (
            "includes = ['aa']",
            "problem.toml:1: `includes` lists `aa`, which is not a group",
        ),
        ("requires = ['b']", "give it a [[group]] of its own"),
        ("scoring = 'custom'", "[aggregator]"),
        ("objective = 'min'", "move it above the first [table]"),
        (
            "[checker]\nfile = 'a.cpp'",
            "missing key `protocol`, such as",
        ),
        ("full_score = -1", "problem.toml:3: "),
        ("input_file = '../x'", "without a folder"),
    ] {
        archive.write(
            "cases/p/problem.toml",
            format!("[[group]]\nname = 'a'\n{keys}"),
        );
        archive.run(&["list"]).exits(2).says(message);
    }
}

#[test]
fn a_flag_ends_a_group_once_its_points_are_settled() {
    let shares = [
        ("a/1", "0"),
        ("a/2", "1"),
        ("b/1", "0"),
        ("b/2", "1"),
        ("c/1", "1"),
    ];
    let groups = "[[group]]\nname = 'a'\npoints = 10
        [[group]]\nname = 'b'\npoints = 20\nscoring = 'sum'\n[[group]]\nname = 'c'\npoints = 30\n";
    let archive = earning(&shares, groups);
    let verdicts = |ran: &crate::support::Ran| {
        let lines = ran.verdicts();
        let words: Vec<&str> = lines.iter().map(|line| &line[7..]).collect();
        words.join(" ")
    };
    let whole = archive.judge(&[]);
    let quick = archive.judge(&["--group-fail-fast"]);
    assert_eq!(
        [&whole, &quick].map(verdicts),
        ["WA AC WA AC AC", "WA SKIP WA AC AC"]
    );
    assert_eq!([whole.points(), quick.points()], [["main 40/60"]; 2]);

    // The group that includes it still needs the case.
    let sharing = format!("{groups}scoring = 'sum'\nincludes = ['a']");
    let quick = archive
        .write("cases/p/problem.toml", sharing)
        .judge(&["--group-fail-fast"]);
    assert_eq!(verdicts(&quick), "WA AC WA AC AC");
}

#[test]
fn a_failed_sample_ends_no_group_with_points() {
    let shares = [("sample/1", "0"), ("secret/a/1", "1"), ("secret/b/1", "1")];
    let groups = "[[group]]\nname = 'secret/a'\npoints = 40
        [[group]]\nname = 'secret/b'\npoints = 60\nincludes = ['sample']\n";
    let archive = earning(&shares, groups);
    assert_eq!(archive.judge(&[]).points(), ["main 40/100"]);
    assert_eq!(
        archive.judge(&["--group-fail-fast"]).points(),
        ["main 40/100"]
    );
}

#[test]
fn partial_credit_is_a_find_and_neither_an_answer_nor_a_bundle() {
    let archive = earning(&[("half", "0.5")], "");
    let generator = r#"fn generate(rng: &mut Rng, _: usize, out: &mut Output) {
        writeln!(out, "{}", rng.choose(&["1", "0.75"])); } register!(generator = generate);"#;
    let full = named("full", r#"input.rest(); writeln!(out, "1");"#, "");
    archive.write("problems/p.rs", module(ECHO) + SCORER + generator + &full);
    archive
        .run(&["stress", "p", "--seed=1"])
        .exits(1)
        .says("gives PC")
        .says("it earns 75%");
    archive.judge(&["p::stress/1"]).gives("PC", "75%");
    archive.run(&["bundle", "p"]).exits(1).says("PC");
    archive
        .run(&["bundle", "p", "--solution=full"])
        .exits(0)
        .lacks("no share");

    archive
        .write("cases/p/open.in", "0.125")
        .run(&["record", "p::open"])
        .exits(1)
        .says("12.5%");
    assert!(!archive.path("cases/p/open.ans").exists());
}

#[test]
fn an_interactor_gives_a_share_too() {
    let interactor = r#"fn talk(input: &mut Input, from: &mut Input, to: &mut Output) -> Result<f64, String> {
        writeln!(to, "{}", input.read::<String>()); Ok(from.read()) }
        register!(scoring_interactor = talk);"#;
    let archive = earning(&SHARES, GROUPS);
    archive.write("problems/p.rs", module(ECHO) + interactor);
    assert_eq!(archive.judge(&[]).exits(1).points(), ["main 30/100"]);
}
