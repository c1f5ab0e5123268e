//! A module in a file of its own, given as a solution.

use crate::support::{Folder, Ran, SUM, module, named};

/// Returns `SOLUTION VERDICT` for each case of a JSON report.
fn verdicts_by_solution(ran: &Ran) -> Vec<String> {
    let report = ran.json();
    let mut lines = Vec::new();
    for case in report["cases"].as_array().unwrap() {
        let solution = case["solution"].as_str().unwrap();
        let verdict = case["verdict"].as_str().unwrap();
        lines.push(format!("{solution} {verdict}"));
    }
    lines
}

fn bench(archive: &Folder, args: &[&str]) -> Vec<String> {
    let flags = ["bench", "--format=json", "--runs=1"];
    verdicts_by_solution(&archive.run(&[&flags, args].concat()))
}

#[test]
fn a_copy_is_judged_with_the_library_and_the_checker_of_today() {
    let rejecting_checker = r#"fn check(_: &mut Input, _: &mut Input, _: &mut Input) -> Check {
        Err("the old checker".into()) } register!(checker = check);"#;
    let generator = r#"fn generate(_: &mut Rng, size: usize, out: &mut Output) {
        writeln!(out, "{size} 1"); } register!(generator = generate);"#;
    let with_library = r#"writeln!(out, "{}", crate::lib::add(input.read(), input.read()));"#;
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", module(SUM) + generator)
        .write(
            "problems/_lib/mod.rs",
            "pub fn add(a: i64, b: i64) -> i64 { a + b }",
        )
        .write("old.rs", module(with_library) + rejecting_checker)
        .case("p/1", "1 2", "3");

    let copy = "--solution=old.rs";
    archive.judge(&[copy]).exits(0).gives("AC", "");
    assert_eq!(bench(&archive, &[copy]), ["main AC", "old.rs AC"]);
    assert_eq!(
        bench(&archive, &[copy, "--solution=main"]),
        ["old.rs AC", "main AC"]
    );
    let solved = archive.run_with(&["solve", "p", copy], "40 2");
    assert_eq!(solved.exits(0).stdout, "42\n");
    archive
        .run(&["stress", "p", "--against=old.rs", "--iterations=3"])
        .exits(0);
    archive
        .run(&["bundle", "p", copy])
        .exits(2)
        .says("a module in a file of its own");

    // A pass of the copy is reused until the copy changes.
    let reused = archive.judge(&[copy, "--changed"]).gives("AC", "");
    assert_eq!(reused["cached"], true);
    archive.write("old.rs", module(r#"writeln!(out, "4");"#));
    archive.judge(&[copy, "--changed"]).gives("WA", "");

    // A broken copy fails alone.
    archive.write("old.rs", module("missing()"));
    assert_eq!(bench(&archive, &[copy]), ["main AC", "old.rs CE"]);
    archive.write("old.rs", "use casebook::prelude::*;");
    archive
        .run(&["run", copy])
        .exits(2)
        .says("old.rs: this module registers nothing");
}

#[test]
fn a_copy_leaves_the_build_of_the_problem_in_the_cache() {
    let archive = Folder::archive();
    // The compiler's warning shows whenever this module is built.
    let with_warning = module(SUM).replace("#![allow(warnings)]", "fn unused_today() {}");
    archive
        .write("problems/p.rs", with_warning)
        .write("old.rs", module(r#"writeln!(out, "4");"#))
        .case("p/1", "1 2", "3");
    archive.run(&["run"]).exits(0).says("unused_today");
    archive.judge(&["--solution=old.rs"]).gives("WA", "");
    archive.run(&["run"]).exits(0).lacks("unused_today");
}

#[test]
fn a_copy_answers_each_part() {
    let with_parts = |second: &str| {
        String::from("#![allow(warnings)] use casebook::prelude::*;")
            + &named("part1", r#"writeln!(out, "1");"#, "")
            + &named("part2", &format!(r#"writeln!(out, "{second}");"#), "")
    };
    let archive = Folder::archive();
    let parts = "parts = ['part1', 'part2']\n";
    archive
        .write("problems/p.rs", with_parts("2"))
        .write("old.rs", with_parts("wrong"))
        .write("cases/p/problem.toml", parts)
        .write("cases/p/1.in", "")
        .write("cases/p/1.part1.ans", "1")
        .write("cases/p/1.part2.ans", "2");

    let copy = "--solution=old.rs";
    let second_part = "--solution=old.rs:part2";
    assert_eq!(
        bench(&archive, &[copy]),
        ["part1 AC", "old.rs:part1 AC", "part2 AC", "old.rs:part2 WA"]
    );
    assert_eq!(
        bench(&archive, &[second_part]),
        ["part2 AC", "old.rs:part2 WA"]
    );
    archive
        .run(&["solve", "p::1", copy])
        .exits(2)
        .says("--solution old.rs:part1");
    assert_eq!(
        archive.run(&["solve", "p::1", second_part]).stdout,
        "wrong\n"
    );
    archive.run(&["verify", copy]).exits(1).says("old.rs:part2");
    archive.write("cases/p/2.in", "");
    archive.run(&["record", "p::2", copy]).exits(0);
    assert_eq!(archive.read("cases/p/2.part2.ans"), "wrong\n");

    let listed = "[[solution]]\nname = 'old'\nfile = '../../old.rs'\n";
    archive.write("cases/p/problem.toml", format!("{parts}{listed}"));
    assert_eq!(
        verdicts_by_solution(&archive.judge(&["p::1", "--solution=old"])),
        ["old:part1 AC", "old:part2 WA"]
    );
}

#[test]
fn a_module_in_an_imported_package_is_not_built_as_one() {
    let archive = Folder::archive();
    archive
        .write("cases/p/theirs.rs", module(SUM))
        .write(
            "cases/p/problem.toml",
            "imported = true\n[[solution]]\nfile = 'theirs.rs'\n",
        )
        .case("p/1", "1 2", "3");
    archive.judge(&["--no-sandbox"]).gives("CE", "casebook");
}

#[cfg(unix)]
#[test]
fn the_calls_of_a_copy_are_timed() {
    let function = "use casebook::prelude::*;
        fn double(number: i64) -> i64 { 2 * number } register!(function = double);";
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", function)
        .write("old.rs", function.replace("2 * number", "number + number"))
        .case("p/1", "2", "4");
    assert_eq!(
        bench(&archive, &["--micro", "--solution=old.rs"]),
        ["main AC", "old.rs AC"]
    );
}
