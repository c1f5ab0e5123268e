//! From a failing case to its line, as far as that needs no debugger and no other compiler.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, REPOSITORY, Ran, SUM, module};

const PASSAGE: &str = "input that was read for the first wrong line";

fn passage(case: &Value) -> Option<&str> {
    let is_passage = |detail: &&Value| {
        detail["title"]
            .as_str()
            .is_some_and(|title| title.starts_with(PASSAGE))
    };
    case["details"].as_array()?.iter().find(is_passage)?["text"].as_str()
}

/// It takes the first row to be no obstacle to a pass down a column.
const WRONG_LAWNMOWER: &str = r#"for test in 1..=input.read::<u32>() {
    let (rows, columns): (usize, usize) = input.read();
    let lawn: Vec<Vec<u8>> = (0..rows).map(|_| input.vec(columns)).collect();
    let fits = |r: usize, c: usize| {
        lawn[r].iter().all(|&h| h <= lawn[r][c]) || (1..rows).all(|i| lawn[i][c] <= lawn[r][c])
    };
    let all = (0..rows).all(|r| (0..columns).all(|c| fits(r, c)));
    writeln!(out, "Case #{test}: {}", if all { "YES" } else { "NO" });
}"#;

#[test]
fn of_a_hundred_lawns_exactly_the_wrong_one_is_shown() {
    let saved = |end: &str| {
        let case = Path::new(REPOSITORY).join("cases/gcj2013/lawnmower/small/most_tests");
        fs::read_to_string(case.with_extension(end)).unwrap()
    };
    let input = saved("in");
    let archive = Folder::archive();
    let mut lines = (1..).zip(input.lines()).skip(1);
    let mut lawn = || {
        let first = lines.next().unwrap();
        let rows = first.1.split(' ').next().unwrap().parse().unwrap();
        let rows = [first].into_iter().chain(lines.by_ref().take(rows));
        let numbered: Vec<String> = rows
            .map(|(number, line)| format!("{number:6} | {line}"))
            .collect();
        numbered.join("\n")
    };
    let ninth = (0..9).map(|_| lawn()).last();

    archive
        .problem("p", WRONG_LAWNMOWER)
        .case("p/1", &input, saved("ans"));
    archive.case("p/crlf", input.replace('\n', "\r\n"), saved("ans"));
    for case in ["p::1", "p::crlf"] {
        let case = archive
            .judge(&[case])
            .gives("WA", "1 of 100 lines differs: 9");
        assert_eq!(passage(&case), ninth.as_deref());
    }
    archive.run(&["harness", "p::1"]).says(PASSAGE);
    archive
        .run(&["bench", "p::1"])
        .exits(1)
        .says("1 of 100 lines differs: 9");
}

#[test]
fn a_passage_is_claimed_only_where_it_is_known() {
    let archive = Folder::archive();
    archive.case("p/1", "3\n1\n2\n3\n", "1\n2\n3\n");
    let shown = |body: &str| {
        let ran = archive
            .problem("p", &format!("let n = input.read(); {body}"))
            .judge(&[]);
        passage(&ran.gives("WA", "")).map(|text| text.split_whitespace().collect::<String>())
    };
    let each = |wrong: u8| {
        format!(
            "for _ in 0..n {{ let x: u8 = input.read(); out.words([x + u8::from(x == {wrong})]) }}"
        )
    };
    assert_eq!(shown(&each(1)).unwrap(), "1|32|1");
    assert_eq!(shown(&each(2)).unwrap(), "3|2");
    assert_eq!(shown(&each(3)).unwrap(), "4|3");
    assert_eq!(
        shown("for x in input.vec::<u8>(n) { out.words([x + x / 2]) }"),
        None
    );
    assert_eq!(
        shown(r#"for _ in 0..n { println!("{}", input.read::<u8>() / 2 * 2 + 1) }"#),
        None
    );
}

#[test]
fn a_missing_line_is_not_blamed_on_the_next_test() {
    let archive = Folder::archive();
    archive.case("p/1", "1\n2\n3\n4\n", "YES\n1\nYES\n2\nYES\n3\nYES\n4\n");
    for instead in ["()", "writeln!(out)"] {
        let body = format!(
            "for _ in 0..4 {{ let x: u8 = input.read(); out.words([\"YES\"]); \
             if x == 2 {{ {instead} }} else {{ out.words([x]) }} }}"
        );
        let ran = archive.problem("p", &body).judge(&[]);
        let case = ran
            .says("and for the line before it")
            .gives("WA", "has 1 line too few");
        assert_eq!(passage(&case), Some("     2 | 2\n     3 | 3"));
    }
}

#[test]
fn a_long_passage_keeps_both_its_ends() {
    let archive = Folder::archive();
    let body = "out.words([input.read::<u8>()]); input.vec::<u8>(99); out.words([0]);";
    let lines: Vec<String> = (1..=100).map(|number| format!("{number}\n")).collect();
    let input = lines.concat();
    let case = archive
        .problem("p", body)
        .case("p/1", input, "1\n2")
        .judge(&[])
        .gives("WA", "");
    let rows: Vec<&str> = passage(&case).unwrap().lines().map(str::trim).collect();
    assert_eq!(
        (rows.len(), rows[0], rows[20], rows[30]),
        (31, "2 | 2", "…", "100 | 100")
    );
}

#[test]
fn solve_takes_any_case_by_name() {
    let archive = Folder::archive();
    let generator = "fn generate(_: &mut Rng, n: usize, out: &mut Output) { out.words([n, n]) } \
                     register!(generator = generate);";
    archive
        .write("problems/p.rs", module(SUM) + generator)
        .case("p/saved", "\u{feff}1 2\r\n", "0");
    archive.write(
        "cases/p/problem.toml",
        "[[case]]\nname = 'inline'\ninput = '20 22'\n[[case]]\nname = 'made'\nseed = 1\nsize = 8",
    );
    for (case, output) in [
        ("p::saved", "3\n"),
        ("p::inline", "42\n"),
        ("p::made", "16\n"),
    ] {
        assert_eq!(archive.run(&["solve", case]).exits(0).stdout, output);
    }
    archive
        .run(&["solve", "p::inlin"])
        .exits(2)
        .says("did you mean `inline`");
}

#[test]
fn an_editor_gets_the_same_two_paths_for_every_case() {
    let archive = Folder::archive();
    archive
        .problem("p", SUM)
        .case("p/1", "1 2", "3")
        .case("q/1", "21", "42");
    let double = "fn main() { let line = std::io::stdin().lines().next().unwrap().unwrap(); \
                  println!(\"{}\", 2 * line.parse::<i32>().unwrap()) }";
    archive.write("problems/q.rs", double);
    let paths = [("p::1", "3\n"), ("q::1", "42\n")].map(|(case, output)| {
        let ran = archive.run(&["debug", case, "--paths"]);
        let lines: Vec<&str> = ran.exits(0).stdout.lines().collect();
        let [executable, input] = lines[..] else {
            panic!("not two paths in: {ran}")
        };
        let alone = Ran::of(Command::new(executable).stdin(File::open(input).unwrap()));
        assert_eq!(alone.exits(0).stdout, output);
        ran.stdout
    });
    assert_eq!(paths[0], paths[1]);
    archive
        .run(&["debug", "p::1", "--", "no-such-tool"])
        .exits(2)
        .says("`no-such-tool` is not");
    archive
        .case("p/2", "", "")
        .run(&["debug", "p", "--paths"])
        .exits(2)
        .says("such as `p::1`");
}

#[test]
#[cfg(unix)]
fn any_command_gets_the_input_and_no_limit() {
    let archive = Folder::archive();
    let deep = "fn deep(n: u32) -> u32 { if n == 0 { 0 } else { 1 + deep(n - 1) } } \
                out.words([deep(input.read())]);";
    archive.problem("p", deep).case("p/1", "3000000", "");
    archive.write(
        "cases/p/problem.toml",
        "time_limit = '1ms'\nmemory_limit = 2",
    );
    assert_eq!(
        archive.run(&["debug", "p::1", "--", "env"]).exits(0).stdout,
        "3000000\n"
    );
}

#[test]
#[cfg(unix)]
fn overtime_says_how_slow_and_changes_no_verdict() {
    let archive = Folder::archive();
    let spin = "let n: u64 = input.read(); let used = || unsafe { clock() } as u64 / 1000; \
                unsafe extern \"C\" { fn clock() -> std::ffi::c_long; } \
                while used() < n {} out.words([1]);";
    archive
        .problem("p", spin)
        .write("cases/p/problem.toml", "time_limit = '100ms'");
    archive
        .case("p/right", "300", "1")
        .case("p/wrong", "300", "2")
        .case("p/never", "99999", "1");
    archive
        .judge(&["p::right"])
        .gives("TLE", "casebook run p::right --overtime");
    let late = |case: &str, hint| {
        archive
            .judge(&[case, "--overtime"])
            .exits(1)
            .gives("TLE", hint)
    };
    let right = late("p::right", "times the limit, and its output was right");
    assert!(
        right["cpu_ms"].as_f64() >= Some(300.0) && right["killed"] == false,
        "{right}"
    );
    late("p::wrong", "it got WA after");
    assert_eq!(
        late("p::never", "it was still running after")["killed"],
        true
    );
}

#[test]
fn flags_loosen_the_comparison_and_are_in_the_rerun() {
    let archive = Folder::archive();
    archive
        .problem("p", r#"print!("yes 1.001")"#)
        .case("p/1", "", "YES 1");
    archive.write("cases/p/problem.toml", "absolute_tolerance = 1e-9");
    archive.judge(&["--tolerance=0.01"]).gives("WA", "`yes`");
    let case = archive
        .judge(&["--ignore-case", "--tolerance=1e-6"])
        .gives("WA", "`1.001`");
    archive
        .judge(&["--ignore-case", "--tolerance=0.01"])
        .gives("AC", "");
    archive
        .run(&["bench", "--ignore-case", "--tolerance=0.01", "--runs=1"])
        .exits(0);
    let command = case["rerun"].as_str().unwrap();
    let rerun: Vec<&str> = command.split(' ').skip(2).collect();
    archive.judge(&rerun).gives("WA", "`1.001`");
    archive
        .run(&["run", "--tolerance=-1"])
        .exits(2)
        .says("not negative");
}
