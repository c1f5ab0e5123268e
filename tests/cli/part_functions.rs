//! `register!(parts = […])`: problems whose parts are plain functions, with no TOML.

use crate::background::Background;
use crate::support::{Folder, Ran};

/// A day whose `part1` adds the lines, and whose `part2` multiplies them.
const DAY: &str = r#"
use casebook::prelude::*;

fn parse(text: &str) -> Vec<u64> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn part1(numbers: &[u64]) -> u64 {
    numbers.iter().sum()
}

fn part2(numbers: &[u64]) -> Option<u64> {
    numbers.iter().copied().reduce(|left, right| left * right)
}

register!(parse = parse, parts = [part1, part2]);
"#;

/// Returns an archive in which the problem `day` has this source, and a case for both parts.
fn archive_with_day(source: &str) -> Folder {
    let archive = Folder::archive();
    archive
        .write("problems/day.rs", source)
        .write("cases/day/both.in", "2\n3")
        .write("cases/day/both.part1.ans", "5")
        .write("cases/day/both.part2.ans", "6");
    archive
}

/// Returns `SOLUTION CASE VERDICT` for each case of a JSON report.
fn results(ran: &Ran) -> Vec<String> {
    let mut lines = Vec::new();
    for case in ran.json()["cases"].as_array().unwrap() {
        let words = ["solution", "case", "verdict"].map(|key| case[key].as_str().unwrap());
        lines.push(words.join(" "));
    }
    lines
}

#[test]
fn every_command_knows_the_parts_without_a_key() {
    let further_solutions = r#"
        fn part2_brute(numbers: &[u64]) -> u64 {
            numbers.iter().product()
        }
        fn part1_wrong(text: &str) -> usize {
            text.len()
        }
        fn generate(rng: &mut Rng, _size: usize, out: &mut Output) {
            writeln!(out, "{}\n{}", rng.range(1..=9), rng.range(1..=9));
        }
        register!(parse = parse, parts = [part2_brute], max_size = 5);
        register!(parts = [part1_wrong], expect = WA);
        register!(generator = generate);
    "#;
    let archive = archive_with_day(&format!("{DAY}{further_solutions}"));
    archive.run(&["list"]).exits(0).says("1 case");
    assert_eq!(
        results(archive.judge(&[]).exits(0)),
        ["part1 both AC", "part2 both AC"]
    );
    archive.run(&["verify"]).exits(0).says("4 solutions");
    archive.run(&["clippy"]).exits(0).says("0 with warnings");

    let solved = archive.run_with(&["solve", "day", "--solution=part2"], "4\n5\n");
    assert_eq!(solved.exits(0).stdout, "20\n");

    let stress = ["stress", "day", "--iterations=5", "--seed=1"];
    archive
        .run(&[&stress[..], &["--solution=part2"]].concat())
        .exits(0)
        .says("part2_brute");

    archive
        .run_with(
            &["add", "day", "--name=added", "--part=part2"],
            "4\n5\n---\n20\n",
        )
        .exits(0);
    assert_eq!(archive.read("cases/day/added.part2.ans"), "20\n");

    archive.write("cases/day/real.in", "3\n7\n");
    archive.run(&["record", "day::real"]).exits(0);
    assert_eq!(archive.read("cases/day/real.part1.ans"), "10\n");
    assert_eq!(archive.read("cases/day/real.part2.ans"), "21\n");

    archive
        .run(&["bundle", "day", "--solution=part2"])
        .exits(0)
        .says("fn part2(")
        .lacks("fn part1(")
        .lacks("part2_brute");
}

#[test]
fn a_part_takes_what_parse_returns_or_what_that_coerces_to() {
    let source = r#"
        use casebook::register;

        fn words(text: &str) -> Vec<&str> { text.split_whitespace().collect() }
        fn last<'a>(words: &[&'a str]) -> &'a str { words[words.len() - 1] }
        register!(parse = words, parts = [last,],);

        fn upper(text: &str) -> String { text.to_uppercase() }
        fn trimmed(text: &str) -> &str { text.trim() }
        register!(parse = upper, parts = [trimmed]);

        fn pair(text: &str) -> (&str, usize) { (text, text.len()) }
        fn length(&(_, length): &(&str, usize)) -> Result<usize, ()> { Ok(length) }
        register!(parse = pair, parts = [length]);

        mod inner {
            pub fn array(text: &str) -> [u8; 2] { [text.as_bytes()[0], 1] }
            pub fn scaled<const FACTOR: usize>(bytes: &[u8]) -> usize { FACTOR * bytes.len() }
            pub fn r#final(bytes: &[u8; 2]) -> char { bytes[0].into() }
        }
        register!(parse = inner::array, parts = [inner::scaled::<10>, self::inner::r#final]);

        fn whole(text: &str) -> String { format!("{text:?}") }
        register!(parts = [whole]);
    "#;
    let answers = [
        ("last", "cd"),
        ("trimmed", "AB CD"),
        ("length", "7"),
        ("scaled", "20"),
        ("final", "a"),
        ("whole", r#""ab cd\n\n""#),
    ];
    let archive = Folder::archive();
    archive
        .write("problems/day.rs", source)
        .write("cases/day/1.in", "\u{feff}ab cd\r\n\r\n");
    for (part, answer) in answers {
        archive.write(&format!("cases/day/1.{part}.ans"), answer);
    }
    let expected = answers.map(|(part, _)| format!("{part} 1 AC"));
    assert_eq!(results(archive.judge(&[]).exits(0)), expected);
    archive
        .run(&["bundle", "day", "--solution=scaled"])
        .exits(0);
}

#[test]
fn none_and_an_error_never_pass() {
    let source = r#"
        fn part1(_: &str) -> Option<u32> { None }
        fn part2(text: &str) -> Result<u32, std::num::ParseIntError> { text.parse() }
        casebook::register!(parts = [part1, part2]);
    "#;
    let archive = archive_with_day(source);
    archive.write("cases/day/both.part1.ans", "");
    archive
        .judge(&["--solution=part1"])
        .exits(1)
        .gives("RE", "day.rs:4:9: the part returned `None`");
    archive.judge(&["--solution=part2"]).exits(1).gives(
        "RE",
        "returned an error instead of an answer: ParseIntError",
    );
}

#[test]
fn a_call_that_a_macro_hides_needs_the_key() {
    let call = "register!(parse = parse, parts = [part1, part2]);";
    let hidden = format!("macro_rules! day {{ () => {{ {call} }} }} day!();");
    let archive = archive_with_day(&DAY.replace(call, &hidden));
    archive
        .run(&["run"])
        .exits(2)
        .says("registers the parts part1, part2, but its text shows no parts")
        .says(r#"write `parts = ["part1", "part2"]` in cases/day/problem.toml"#);

    archive.write("cases/day/problem.toml", "parts = ['part1', 'part2']");
    archive.run(&["run"]).exits(0).says("2 AC");
    archive.run(&["bundle", "day", "--solution=part2"]).exits(0);
}

#[test]
fn a_part_that_only_the_text_shows_is_an_error() {
    let unbuilt = "#[cfg(debug_assertions)] register!(parts = [part3]);";
    let archive = archive_with_day(&format!("{DAY}{unbuilt}"));
    archive
        .run(&["run"])
        .exits(2)
        .says("but its text shows the parts part1, part2, part3");
}

#[test]
fn a_day_may_keep_its_own_main() {
    let main = r#"fn main() { println!("{}", part1(&parse("1"))); }"#;
    let archive = archive_with_day(&format!("{DAY}{main}"));
    archive.run(&["run"]).exits(0).says("2 AC");
    archive.run(&["bundle", "day", "--solution=part1"]).exits(0);
}

#[test]
fn a_wrong_call_says_what_to_write() {
    let archive = archive_with_day("fn part1(_: &str) {} casebook::register!(parts = [part1]);");
    archive
        .run(&["run"])
        .says("a part cannot return `()`, because casebook cannot print it");

    archive.write(
        "problems/day.rs",
        "casebook::register!(parts = [part1, part2], parse = parse);",
    );
    archive
        .run(&["run"])
        .says("`register!(parse = parse, parts = [part1, part2])`, with the names of functions");

    archive.write("problems/day.rs", "\ncasebook::register!(parts = [main]);");
    archive
        .run(&["run"])
        .exits(2)
        .says("day.rs:2")
        .says("a part cannot be called `main`");
}

#[test]
fn watch_notices_a_new_part() {
    let archive = archive_with_day(&DAY.replace("[part1, part2]", "[part1]"));
    archive.remove("cases/day/both.part2.ans");
    let mut watch = Background::start(&archive, &["run", "--watch"]);
    watch.report_with("Passed: 1 AC in 1 problem");

    archive.write("problems/day.rs", DAY);
    archive.write("cases/day/both.part2.ans", "6");
    watch.report_with("Passed: 2 AC in 1 problem");
}
