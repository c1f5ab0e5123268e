//! Problems with an `objective`: raw scores, ranges of seeds, best scores and saved outputs.

use serde_json::Value;

use crate::support::{Folder, Ran, module, named};

const BESTS: &str = "cases/p/best-scores.json";

/// The score is the number that is printed, which must be at least the input.
const JUDGES: &str = r#"fn score(input: &mut Input, output: &mut Input, _: &mut Input) -> Result<f64, String> {
    let least: u32 = input.read(); Ok(output.read_in(least..=9999).into()) }
    fn generate(rng: &mut Rng, _: usize, out: &mut Output) { writeln!(out, "{}", rng.range(1..=999)); }
    register!(scorer = score); register!(generator = generate);"#;

/// The body of a solution that prints this expression of `n`.
fn printing(expression: &str) -> String {
    format!(r#"let n: u32 = input.read(); writeln!(out, "{{}}", {expression});"#)
}

/// `main` doubles. `mixed` does better on 10, worse on 20, the same on 30 and is wrong on 40.
fn minimising(toml: &str) -> Folder {
    let archive = Folder::archive();
    let mixed = printing("match n { 10 => 10, 20 => 80, 40 => 0, _ => 2 * n }");
    let source = module(&printing("2 * n")) + JUDGES + &named("mixed", &mixed, ", expect = WA");
    archive.write("problems/p.rs", source);
    archive.write("cases/p/problem.toml", format!("objective = 'min'\n{toml}"));
    archive
}

/// As AtCoder's tools leave them: in `in/`, with no answers.
fn with_inputs() -> Folder {
    let archive = minimising("");
    for seed in 0..4 {
        archive.write(
            &format!("cases/p/in/000{seed}.txt"),
            format!("{}0\n", seed + 1),
        );
    }
    archive
}

fn column(ran: &Ran, key: &str) -> Vec<Option<f64>> {
    ran.json()["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case[key].as_f64())
        .collect()
}

#[test]
fn each_score_is_held_against_the_best_before_the_run() {
    let archive = with_inputs();
    archive
        .run(&["run", "--no-save-best"])
        .exits(0)
        .says("score 20, the first");
    archive.run(&["run", "--time-limit=30"]).exits(0);
    assert!(!archive.path(BESTS).exists());
    archive
        .run(&["run"])
        .exits(0)
        .says("4 of 4 passed, total score 200;");
    let stored: Value = archive.read(BESTS).parse().unwrap();
    assert_eq!(
        (&stored["kind"], &stored["format"]),
        (&"best-scores".into(), &1.into())
    );

    let ran = archive.judge(&["--solution=mixed"]);
    assert_eq!(
        column(ran.exits(1), "score"),
        [Some(10.0), Some(80.0), Some(60.0), None]
    );
    assert_eq!(column(&ran, "best"), [20.0, 40.0, 60.0, 80.0].map(Some));
    assert_eq!(
        ran.json()["problems"][0]["mean_relative"],
        (2.0 + 0.5 + 1.0 + 0.0) / 4.0
    );
    archive
        .run(&["run"])
        .says("score 20, 50% of the best, 10")
        .says("87.5% of the best on average");
}

#[test]
fn a_best_goes_with_its_input_and_not_with_its_name() {
    let archive = with_inputs();
    archive.run(&["run"]).exits(0);
    archive
        .remove("cases/p/in/0001.txt")
        .write("cases/p/in/0000.txt", "11\n");
    archive.write("cases/p/moved.in", "\u{feff}20\r\n");
    assert_eq!(
        column(&archive.judge(&[]), "best"),
        [None, Some(60.0), Some(80.0), Some(40.0)]
    );
}

#[test]
fn a_list_of_bests_that_cannot_be_used_is_named_and_kept() {
    let archive = with_inputs();
    archive.run(&["run"]).exits(0);
    let good = archive.read(BESTS);
    for (text, message) in [
        (good[..40].to_owned(), "delete it to start again"),
        (good.replace("\"format\": 1", "\"format\": 2"), "format"),
        (
            good.replace("\"min\"", "\"max\""),
            "the opposite `objective`",
        ),
    ] {
        let ran = archive
            .write(BESTS, &text)
            .run(&["run", "--solution=mixed"]);
        ran.exits(2).says(BESTS).says(message).says("score 80");
        assert_eq!(archive.read(BESTS), text);
    }
}

#[test]
fn two_solutions_are_set_side_by_side() {
    let archive = with_inputs();
    let both = ["run", "--solution=main", "--solution=mixed"];
    let ran = archive.run(&[&both[..], &["--html=page.html"]].concat());
    let row = |name: &str| {
        let line = ran
            .stdout
            .lines()
            .rfind(|line| line.starts_with(&format!("  {name} ")));
        let words: Vec<&str> = line.unwrap_or_default().split_whitespace().collect();
        words.join(" ")
    };
    assert_eq!(
        row("solution"),
        "solution total valid of the best wins losses ties",
        "{ran}"
    );
    assert_eq!(
        [row("main"), row("mixed")],
        ["main 200 4/4 87.5%", "mixed 150 3/4 62.5% 1 2 1"]
    );
    assert!(archive.read("page.html").contains("62.5%"));
    archive
        .run(&[&both[..], &["--format=markdown"]].concat())
        .says("score 150")
        .says("62.5%");
}

#[test]
fn outputs_are_saved_on_request_and_over_nothing_else() {
    let archive = with_inputs();
    archive
        .run(&[
            "run",
            "--solution=main",
            "--solution=mixed",
            "--save-outputs=vis",
        ])
        .exits(1);
    let saved = ["in", "out", "mixed.out"]
        .map(|extension| archive.read(&format!("vis/p/0003.{extension}")));
    assert_eq!(saved, ["40\n", "80\n", "0\n"]);
    archive
        .write("vis/p/vis.html", "")
        .run(&["run", "--save-outputs=vis"])
        .exits(0);
    let left = ["0003.out", "0003.mixed.out", "vis.html"]
        .map(|file| archive.path(&format!("vis/p/{file}")).exists());
    assert_eq!(left, [true, false, true]);

    let mine = ["vis/p/best.out", "vis/p/keep/1.out", "vis/p/0001.out"];
    for file in mine {
        archive.write(file, "precious");
    }
    archive
        .run(&["run", "p::0000", "--save-outputs=vis"])
        .exits(0);
    assert!(!archive.path("vis/p/0002.out").exists());
    let ran = archive.run(&["run", "--save-outputs=vis"]);
    ran.exits(2)
        .says("0001.out was changed, or was not written by casebook")
        .says("4 of 4 passed");
    assert_eq!(mine.map(|file| archive.read(file)), ["precious"; 3]);

    archive.write("mine/p/0000.out", "precious");
    archive
        .run(&["run", "--save-outputs=mine"])
        .exits(2)
        .says("choose a new folder");
    assert_eq!(archive.read("mine/p/0000.out"), "precious");
    archive
        .run(&["-C", "mine", "run", "--save-outputs=../cases/out"])
        .exits(2)
        .says("would be read as cases");
    archive
        .run(&["run", "--save-outputs=cases/p/out"])
        .exits(2)
        .says("read as cases");
}

#[test]
fn a_range_of_seeds_serves_every_command() {
    let archive = minimising("seeds = '8..=10'");
    let names = ["0008", "0009", "0010"].map(|seed| format!("p::seed/{seed} AC"));
    let ran = archive.judge(&["--no-save-best"]);
    assert_eq!(ran.exits(0).verdicts(), names);
    let scores = column(&ran, "score");
    assert!(scores[0] != scores[1], "{ran}");

    let bench = archive.run(&["bench", "--runs=2", "--format=json"]);
    assert_eq!(column(bench.exits(0), "score"), scores);
    archive
        .run(&["verify", "--solution=main"])
        .exits(0)
        .says("Verified");
    archive.run(&["harness"]).exits(0).says("3 passed");
    archive
        .run(&["bundle", "p"])
        .exits(0)
        .says("passed 3 cases")
        .lacks("fn score");
    archive.run(&["stress", "p", "--iterations=30"]).exits(0);
    archive
        .run(&["stress", "p", "--solution=mixed", "--seed=1", "--time=60"])
        .exits(1)
        .says("WA");
    archive.run(&["record"]).exits(0);
    assert_eq!(
        archive.read("cases/p/problem.toml"),
        "objective = 'min'\nseeds = '8..=10'"
    );
    assert!(!archive.path(BESTS).exists(), "only `run` keeps scores");
}

#[test]
fn what_an_objective_lacks_is_named() {
    let archive = minimising("seeds = '5..5'");
    archive
        .run(&["list"])
        .exits(2)
        .says("problem.toml:2: ")
        .says("\"0..100\"");
    archive
        .write("cases/p/problem.toml", "objective = 'max'")
        .write("cases/p/1.in", "1");
    archive
        .problem("p", &printing("n"))
        .run(&["run"])
        .exits(2)
        .says("nothing gives a score");
    let checker =
        "fn check(_: &mut Input, it: &mut Input, _: &mut Input) -> Check { it.rest(); Ok(()) }
        register!(checker = check);";
    archive.write("problems/p.rs", module(&printing("n")) + checker);
    archive.judge(&[]).exits(3).gives("JE", "must give a score");
}

#[test]
fn solutions_are_never_compared_on_different_inputs() {
    let archive = minimising("seeds = '0..1'");
    let source = archive
        .read("problems/p.rs")
        .replace("rng.range(1..=999)", "std::process::id() % 4000");
    archive.write("problems/p.rs", source);
    let ran = archive.judge(&["--solution=main", "--solution=mixed"]);
    ran.exits(3).says("two different inputs from one seed");
    archive
        .run(&["verify", "--solution=main"])
        .exits(3)
        .says("two different inputs");
}

#[test]
#[cfg(target_os = "linux")]
fn a_case_that_had_a_fraction_of_a_core_is_named_and_sets_no_best() {
    let archive = with_inputs();
    let search =
        "let start = std::time::Instant::now(); while start.elapsed().as_millis() < 1500 {}";
    let source = module(&format!("{search} {}", printing("n"))) + JUDGES;
    archive.write("problems/p.rs", source);
    let own_status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = own_status
        .split("Cpus_allowed_list:")
        .nth(1)
        .unwrap()
        .trim_start();
    let first_core = allowed
        .split(|digit: char| !digit.is_ascii_digit())
        .next()
        .unwrap();
    let ran = Ran::of(&mut archive.command_in(&["taskset", "-c", first_core], &["run", "-j4"]));
    ran.exits(0)
        .says("case 0000 and 3 others: the solution had only")
        .says("is not saved as the best");
    assert!(!archive.path(BESTS).exists());
}
