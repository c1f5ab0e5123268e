//! Each way to fail, and how the report explains it, on the solutions of `tests/fixtures`.

use serde_json::Value;

use crate::support::{Folder, REPOSITORY};

/// An archive with the fixture's problems.
pub fn fixture() -> Folder {
    let archive = Folder::archive();
    archive.copy_in(format!("{REPOSITORY}/tests/fixtures/behaviours"));
    archive
}

/// Judges solutions in one run. Each row is a solution, its verdict and a part of its message.
#[track_caller]
pub fn expect<const N: usize>(
    archive: &Folder,
    args: &[&str],
    rows: [(&str, &str, &str); N],
) -> [Value; N] {
    let solutions = rows.iter().flat_map(|(name, ..)| ["--solution", name]);
    let ran = archive.judge(&args.iter().copied().chain(solutions).collect::<Vec<_>>());
    let cases = ran.json()["cases"].as_array().unwrap().clone();
    assert_eq!(cases.len(), N, "{ran}");
    for (case, (name, verdict, message)) in cases.iter().zip(rows) {
        assert!(
            case["solution"] == name
                && case["verdict"] == verdict
                && text(&case["message"]).contains(message),
            "{name} should be {verdict} with {message:?}: {case:#}\n{}",
            ran.stderr
        );
    }
    cases.try_into().unwrap()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no text"))
}

#[track_caller]
fn detail<'a>(case: &'a Value, title: &str) -> &'a str {
    let found = case["details"]
        .as_array()
        .unwrap()
        .iter()
        .find(|entry| entry["title"] == title);
    text(&found.unwrap_or_else(|| panic!("no {title} in {case:#}"))["text"])
}

/// `problems/endings.rs:LINE:` for the line that holds `code`.
fn place(archive: &Folder, code: &str) -> String {
    let index = archive
        .read("problems/endings.rs")
        .lines()
        .position(|line| line.contains(code));
    format!("panicked at problems/endings.rs:{}:", index.unwrap() + 1)
}

#[test]
#[cfg_attr(windows, ignore = "it names signals")]
fn a_crash_says_how_and_where() {
    let archive = fixture();
    let [panics, reads_too_much, ..] = expect(
        &archive,
        &["endings"],
        [
            ("panics", "RE", &place(&archive, "no luck")),
            ("reads_too_much", "RE", &place(&archive, "reads_too_much")),
            ("panics_in_a_thread", "RE", "from the thread"),
            ("ignores_a_panic", "WA", &place(&archive, "nobody looks")),
            ("panics_twice", "RE", "not caught"),
            ("panics_with_escapes", "RE", r"\x1b[2J"),
            ("panics_in_std", "RE", "--solution panics_in_std --checked"),
            ("exit_code", "RE", "exit code 7"),
            ("aborts", "RE", "SIGABRT"),
            ("segfault", "RE", "SIGSEGV"),
            ("terminated", "RE", "SIGTERM"),
            ("right_then_crash", "RE", "SIGABRT"),
            ("exits_early", "AC", ""),
            ("wraps", "AC", ""),
            ("wraps_in_sum", "AC", ""),
            ("debug_assertion", "AC", ""),
        ],
    );
    assert!(text(&panics["message"]).contains(": no luck\nhint: "));
    assert_eq!(detail(&panics, "output"), "so far so good");
    assert_eq!(panics["stderr"], "about to fail");
    assert!(
        text(&reads_too_much["message"])
            .contains("input line 2, column 1: expected u32, found the end of the input\nhint: ")
    );
    let escapes = archive.run(&["run", "endings", "--solution", "panics_with_escapes"]);
    escapes.exits(1).says(r"\x1b[31mred").lacks("\x1b");
}

#[test]
fn a_checked_build_finds_the_line_that_wraps_around() {
    let archive = fixture();
    let [wraps, ..] = expect(
        &archive,
        &["endings", "--checked"],
        [
            ("wraps", "RE", &place(&archive, "i32::MAX) + 1")),
            ("wraps_in_sum", "RE", &place(&archive, "sum::<i32>")),
            ("panics_in_std", "RE", &place(&archive, "\"ab\".repeat")),
            ("debug_assertion", "RE", "only when checked"),
            ("main", "AC", ""),
        ],
    );
    assert!(text(&wraps["message"]).contains("attempt to add with overflow"));
    assert_eq!(
        wraps["rerun"],
        "casebook run endings::1 --solution wraps --checked"
    );
}

#[test]
fn a_wrong_answer_shows_the_first_difference_and_names_a_near_miss() {
    let archive = fixture();
    let [wrong, spacing, ..] = expect(
        &archive,
        &["answers"],
        [
            (
                "wrong_token",
                "WA",
                "line 2, token 2: expected `7`, found `8`",
            ),
            ("spacing", "WA", "hint: only the spacing differs"),
            ("joined", "WA", "hint: only the spacing differs"),
            ("letter_case", "WA", "hint: only the letter case differs"),
            ("precision", "WA", "hint: the numbers agree within 1e-6"),
            (
                "cut_short",
                "WA",
                "hint: the output is right so far, but ends too early",
            ),
            (
                "surplus",
                "WA",
                "hint: the output is right, but has extra text",
            ),
            ("odd_bytes", "WA", r"found `\xff\x1b[2J`"),
            ("main", "AC", ""),
        ],
    );
    assert!(!text(&wrong["message"]).contains("hint"));
    assert_eq!(detail(&wrong, "expected"), "     1 | O won\n>    2 | 0.5 7");
    assert_eq!(detail(&wrong, "found"), "     1 | O won\n>    2 | 0.5 8");
    assert!(
        detail(&spacing, "found").contains(r"0.5\t 7"),
        "{spacing:#}"
    );

    let human = |solution| archive.run(&["run", "answers", "--solution", solution]);
    human("odd_bytes")
        .exits(1)
        .says(r"\xff\x1b[2J")
        .lacks("\x1b");
    archive.write("cases/answers/1.in", "a small input\n");
    human("wrong_token")
        .says("input:\n    a small input\n")
        .says("rerun: casebook run answers::1 --solution wrong_token\n");

    archive.write("cases/answers/1.in", "a large input\n".repeat(100_000));
    for solution in ["many_lines", "one_long_token"] {
        let ran = human(solution);
        assert!(
            ran.exits(1).says("1.3 MiB in total").stdout.len() < 2000,
            "{ran}"
        );
    }

    archive.write("cases/answers/1.ans", "\u{feff}O won\r\n0.5 7\r\n");
    expect(
        &archive,
        &["answers"],
        [("joined", "WA", "hint: only the spacing differs")],
    );
}

#[test]
fn standard_streams_work_and_mixing_them_is_named() {
    let archive = fixture();
    let [
        clean,
        standard,
        mixed,
        leaves,
        nothing,
        logs,
        ..,
        harmless,
        unmixed,
    ] = expect(
        &archive,
        &["streams"],
        [
            ("main", "AC", ""),
            ("standard_streams", "AC", ""),
            ("println_then_out", "AC", ""),
            ("leaves_input", "AC", ""),
            ("reads_nothing", "AC", ""),
            ("logs", "AC", ""),
            ("stdin_then_input", "AC", ""),
            ("input_then_stdin", "WA", "hint: `input` reads ahead"),
            (
                "out_then_println",
                "WA",
                "hint: both `out` and `println!` wrote",
            ),
            ("holds_the_lock", "TLE", "hint: `input` waited for the lock"),
            (
                "reader_then_input",
                "RE",
                "hint: standard input was read before `input`",
            ),
            ("stdin_then_wrong", "WA", ""),
            ("only_input", "WA", "ends too early"),
        ],
    );
    assert!(!text(&harmless["message"]).contains("use only one"));
    assert!(!text(&unmixed["message"]).contains("stdin"));
    assert!(clean["warnings"].is_null() && standard["warnings"].is_null());
    assert!(text(&mixed["warnings"][0]).starts_with("both `out` and `println!`"));
    assert_eq!(
        leaves["warnings"][0],
        "the solution left input unread, starting at line 2"
    );
    assert_eq!(nothing["warnings"][0], "the solution left input unread");
    assert!(logs["stderr"].is_null());

    let unread = archive.run(&["run", "streams", "--solution", "leaves_input"]);
    assert!(
        unread
            .exits(0)
            .stderr
            .contains("warning: streams: case 1: the solution left input")
    );
    archive
        .run(&["run", "streams", "--solution", "logs"])
        .exits(0)
        .lacks("a note to self");
    archive
        .run(&["run", "streams", "--solution", "logs", "--stderr"])
        .says("a note to self");
}

#[test]
fn a_checker_that_fails_is_not_the_fault_of_the_solution() {
    let archive = fixture();
    let [.., accepted] = expect(
        &archive,
        &["checker"],
        [
            (
                "checker_hangs",
                "JE",
                "the checker failed: slept or blocked",
            ),
            (
                "checker_panics",
                "JE",
                "the checker failed: panicked at problems/checker.rs:7",
            ),
            ("checker_exits", "JE", "exited without returning a result"),
            ("rejected", "WA", "5 is too large"),
            (
                "malformed",
                "WA",
                "output line 1, column 1: expected u32, found `three`",
            ),
            ("says_more", "WA", "expected nothing more, found `3`"),
            ("main", "AC", ""),
        ],
    );

    assert!(
        accepted["warnings"].is_null(),
        "only the checker left input unread: {accepted:#}"
    );

    let failure = ["run", "checker", "--solution", "rejected"];
    let judge_error = [&failure[..], &["--solution", "checker_panics"]].concat();
    archive.run(&failure).exits(1);
    archive.run(&judge_error).exits(3);
    let bad_usage = archive.run(&[&judge_error[..], &["nothing"]].concat());
    bad_usage
        .exits(2)
        .says("no problem matches `nothing`")
        .says("1 WA, 1 JE, 1 error");
}

#[test]
fn a_case_without_an_answer_never_passes() {
    let archive = fixture();
    let ran = archive.judge(&["unanswered"]);
    assert_eq!(
        detail(&ran.exits(1).gives("RAN", "there is no answer"), "output"),
        "3"
    );

    archive.write("cases/unanswered/problem.toml", "compare = \"none\"");
    archive
        .run(&["run", "unanswered"])
        .exits(0)
        .says("Finished: 1 RAN")
        .lacks("Passed");
    archive
        .judge(&["unanswered", "--solution", "crashes"])
        .exits(1)
        .gives("RE", "exit code 1");
}
