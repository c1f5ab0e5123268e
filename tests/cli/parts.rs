//! Problems with parts, and problems without an input, under every command.

use crate::support::{Folder, Ran, solution};

const ADD: &str = r#"writeln!(out, "{}", input.rest().lines().map(|it| it.parse::<u64>().unwrap()).sum::<u64>());"#;

fn registered(name: &str, body: &str) -> String {
    let kind = name.to_uppercase();
    solution(&kind, body) + &format!("register!(solution = {kind}, name = {name:?});\n")
}

/// The problem `day`, whose `part1` adds the lines and whose `part2` multiplies them.
fn day(more: &str) -> Folder {
    let parts = registered("part1", ADD) + &registered("part2", &ADD.replace("sum", "product"));
    let archive = Folder::archive();
    archive.write(
        "problems/day.rs",
        format!("#![allow(warnings)]\nuse casebook::prelude::*;\n{parts}{more}"),
    );
    archive.write("cases/day/problem.toml", "parts = ['part1', 'part2']\n");
    for (file, text) in [
        ("both.in", "2\n3"),
        ("both.part1.ans", "5"),
        ("both.part2.ans", "6"),
        ("two.in", "4\n5"),
        ("two.part2.ans", "20"),
    ] {
        archive.write(&format!("cases/day/{file}"), text);
    }
    archive
}

/// `SOLUTION CASE VERDICT` for each result.
#[track_caller]
fn results(ran: &Ran) -> Vec<String> {
    let line = |case: &serde_json::Value| {
        ["solution", "case", "verdict"]
            .map(|key| case[key].as_str().unwrap())
            .join(" ")
    };
    ran.json()["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn each_part_answers_the_cases_that_are_for_it() {
    let archive = day(&registered("part2_wrong", ADD));
    let inline = "[[case]]\nname = 'short'\npart = 'part1'\ninput = '7'\noutput = '7'";
    archive.write(
        "cases/day/problem.toml",
        format!("parts = ['part1', 'part2']\n{inline}"),
    );
    let all = [
        "part1 both AC",
        "part1 short AC",
        "part2 both AC",
        "part2 two AC",
    ];
    assert_eq!(results(archive.judge(&[]).exits(0)), all);
    assert_eq!(results(archive.judge(&["day::two"]).exits(0)), all[3..]);
    assert_eq!(
        results(archive.judge(&["--solution=part1"]).exits(0)),
        all[..2]
    );
    assert_eq!(
        results(
            archive
                .judge(&["--solution=part2_wrong", "--solution=part1", "day::both"])
                .exits(1)
        ),
        ["part1 both AC", "part2_wrong both WA"]
    );
    archive
        .run(&["run", "--html=page.html"])
        .exits(0)
        .says("day (part2)")
        .says("4 AC in 1 problem");
    archive.run(&["list"]).exits(0).says("3 cases");
    let named = ["day::two", "--solution=part1"];
    archive
        .judge(&named)
        .exits(1)
        .gives("RAN", "NAME.part1.ans");
    archive
        .run(&[&["bench", "--runs=1"], &named[..]].concat())
        .says("1 case timed");
    assert_eq!(
        archive
            .run(&[&["solve"], &named[..]].concat())
            .exits(0)
            .stdout,
        "9\n"
    );

    let bench = ["bench", "--runs=2", "--solution=main", "--format=json"];
    assert_eq!(results(archive.run(&bench).exits(0)), all);
    archive
        .run(&["bench", "--runs=2", "--solution=main", "--html=page.html"])
        .exits(0)
        .says("4 cases timed in 1 problem");
    archive
        .run(&["verify"])
        .exits(1)
        .says("solution part2_wrong")
        .says("1 problem, 3 solutions");
    archive
        .run(&["harness"])
        .exits(0)
        .says("day::both::part2 ")
        .says("4 passed");
    archive
        .run(&["harness", "--exact", "day::two::part2"])
        .exits(0)
        .says("1 passed");
    assert_eq!(
        archive
            .run_with(&["solve", "day", "--solution=part2"], "6\n7")
            .exits(0)
            .stdout,
        "42\n"
    );
    archive
        .run(&["solve", "day"])
        .exits(2)
        .says("choose one of part1, part2 with `--solution`");
    archive
        .run(&["bundle", "day", "--solution=part2"])
        .exits(0)
        .says("passed 2 cases")
        .lacks("sum::<u64");
}

#[test]
fn answers_are_saved_for_one_part() {
    let wrong = registered(
        "part2_or",
        &ADD.replace("sum::<u64>()", "fold(1, |a, b| a * b.min(5))"),
    );
    let archive = day(&(wrong
        + r#"register!(generator = |rng, size, out| writeln!(out, "{}", rng.range(0..=size)));"#));
    archive
        .write("cases/day/new.in", "3\n4")
        .run(&["run", "day::new"])
        .exits(1)
        .says("2 RAN");
    archive
        .run(&["record"])
        .exits(0)
        .says("day::new: recorded its answer for part2")
        .says("Recorded 2");
    assert_eq!(
        ["1", "2"].map(|part| archive.read(&format!("cases/day/new.part{part}.ans"))),
        ["7\n", "12\n"]
    );
    archive
        .run(&["record", "--solution=part1"])
        .exits(0)
        .says("day::two: recorded")
        .says("Recorded 1");
    archive
        .write("cases/day/new.part2.ans", "0")
        .run(&["record", "day::new", "--replace"])
        .exits(0)
        .says("Recorded 1");
    assert_eq!(archive.read("cases/day/new.part2.ans"), "12\n");

    archive
        .run_with(&["add", "day"], "1\n---\n1")
        .exits(2)
        .says("--part to choose the part that the answer is for: part1, part2");
    archive
        .run_with(&["add", "day", "--part=part2"], "9\n---\n9")
        .exits(0)
        .says("--solution part2");
    assert_eq!(
        results(archive.judge(&["day::manual"]).exits(0)),
        ["part2 manual/1 AC"]
    );

    archive
        .run(&["stress", "day", "--solution=part2_or", "--seed=1"])
        .exits(1)
        .says("against part2");
    assert_eq!(archive.read("cases/day/stress/1.part2.ans"), "6\n");
    assert_eq!(
        results(archive.judge(&["day::stress"]).exits(0)),
        ["part2 stress/1 AC"]
    );

    let generated = "[[case]]\nname = 'made'\npart = 'part2'\nseed = 1\nsize = 9";
    archive.write(
        "cases/day/problem.toml",
        format!("parts = ['part1', 'part2']\n{generated}"),
    );
    archive
        .run(&["record", "day::made"])
        .exits(0)
        .says("recorded its checksum for part2");
    assert_eq!(
        results(archive.judge(&["day::made"]).exits(0)),
        ["part2 made AC"]
    );
}

#[test]
fn a_private_input_may_be_absent() {
    let archive = day("");
    archive.remove("cases/day/both.in");
    assert_eq!(
        archive.judge(&[]).exits(2).json()["errors"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    archive.write(
        "cases/day/problem.toml",
        "parts = ['part1', 'part2']\noptional = true",
    );
    assert_eq!(
        results(archive.judge(&[]).exits(0)),
        ["part1 both SKIP", "part2 both SKIP", "part2 two AC"]
    );
}

#[test]
fn nothing_about_parts_is_guessed() {
    let archive = day("");
    let refuses = |toml: &str, message: &str| {
        archive
            .write("cases/day/problem.toml", toml)
            .run(&["run"])
            .exits(2)
            .says(message);
    };
    refuses(
        "parts = ['a b']",
        "problem.toml:1: `a b` is not a valid name for a part",
    );
    refuses("parts = ['part1', 'part1']", "each name once");
    refuses(
        "parts = ['part1', 'part2', 'part3']\n[[case]]\ninput = '1'",
        "registers no `part3`",
    );
    refuses(
        "parts = ['part1']",
        "it is not clear which part `part2` answers",
    );
    let parts = "parts = ['part1', 'part2']\n[[case]]\n";
    refuses(
        &format!("{parts}input = '1'\noutput = '1'"),
        "problem.toml:2: the problem has parts, so say which",
    );
    refuses(
        &format!("{parts}input = '1'\npart = 'prat1'"),
        "did you mean `part1`",
    );
    refuses(
        &format!("{parts}name = 'both'\npart = 'part1'"),
        "remove `part`",
    );
    archive.write("cases/day/both.ans", "5");
    refuses(
        "parts = ['part1', 'part2']",
        "cases/day/both.ans: the problem has parts, so put the part",
    );

    archive
        .remove("cases/day/both.ans")
        .write("problems/day.rs", "fn oops( {");
    assert_eq!(
        results(archive.judge(&[]).exits(1)),
        ["part1 both CE", "part2 both CE", "part2 two CE"]
    );
    archive
        .problem("day", ADD)
        .run(&["run"])
        .exits(2)
        .says("a problem with parts has no main solution");
}

#[test]
fn a_problem_without_an_input_needs_only_its_answer() {
    let archive = Folder::archive();
    archive
        .problem("euler", r#"writeln!(out, "42");"#)
        .write("cases/euler/1.ans", "42");
    assert_eq!(
        archive.judge(&[]).exits(0).gives("AC", "")["input_bytes"],
        0
    );
    archive.write("cases/euler/problem.toml", "[[case]]\noutput = '41'");
    assert_eq!(
        archive.judge(&[]).exits(1).verdicts(),
        ["euler::1 AC", "euler::inline/1 WA"]
    );
    archive.remove("cases/euler/problem.toml");
    for command in [
        &["verify"][..],
        &["bundle", "euler"],
        &["harness"],
        &["record", "euler", "--replace"],
    ] {
        archive.run(command).exits(0);
    }

    // A missing input must not pass for the solution's failure, however it reads.
    archive.write("a.rs", "fn main() { std::io::stdin().lines().next(); }");
    archive
        .judge(&["--solution=a.rs"])
        .exits(3)
        .gives("JE", "this case has only an answer");
    archive
        .problem("euler", ADD)
        .judge(&[])
        .exits(3)
        .gives("JE", "set `optional = true`");
    archive
        .case("euler/2", "1", "1")
        .run(&["run"])
        .exits(2)
        .says("1.ans: this answer has no input");
}

#[test]
fn recorded_answers_are_found_again_in_any_layout() {
    for input in ["input.txt", "in/a.txt", "1.in.txt"] {
        let archive = day("");
        archive
            .remove("cases/day")
            .write("cases/day/problem.toml", "parts = ['part1', 'part2']");
        archive
            .write(&format!("cases/day/{input}"), "2\n3")
            .run(&["record", "day"])
            .exits(0);
        archive.run(&["run"]).exits(0).says("Passed: 2 AC");
    }
}
