//! A case's bytes: every command reads, makes and saves the same ones.

use std::fs;

use casebook::Rng;

use crate::cases::utf16;
use crate::support::{Folder, module, solution};

/// Prints its input as one token, so that an answer pins every byte that a solution gets.
const ESCAPE: &str = r#"
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes).unwrap();
    writeln!(out, "[{}]", bytes.escape_ascii());"#;

#[test]
fn every_way_of_saving_gives_the_same_verdict() {
    let archive = Folder::archive();
    archive.problem("echo", ESCAPE);
    let ways: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n")),
        |text| text.trim_end().into(),
        |text| text.replace('\n', "\r\r\n").into(),
    ];
    for (index, save) in ways.iter().enumerate() {
        archive.case(
            &format!("echo/{index}"),
            save("a\nb\n"),
            save("[a\\nb\\n]\n"),
        );
    }
    for compare in ["tokens", "lines", "exact"] {
        archive.write(
            "cases/echo/problem.toml",
            utf16(&format!("compare = '{compare}'\r\n")),
        );
        assert_eq!(archive.judge(&[]).exits(0).verdicts().len(), 7);
    }

    archive
        .remove("cases/echo")
        .write("cases/echo/problem.toml", "raw_files = true");
    archive.case(
        "echo/raw",
        b"\xef\xbb\xbfa\r\n\r\nb",
        r"[\xef\xbb\xbfa\r\n\r\nb]",
    );
    archive.judge(&[]).exits(0).gives("AC", "");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn blank_lines_at_the_end_are_data_unless_they_are_trimmed() {
    let archive = Folder::archive();
    archive
        .problem("echo", ESCAPE)
        .write("cases/echo/1.in", "a\r\n\r\n \r\n");
    archive.run(&["record"]).exits(0);
    assert_eq!(archive.read("cases/echo/1.ans"), "[a\\n\\n \\n]\n");
    archive.judge(&[]).exits(0).gives("AC", "");
    archive
        .run_after("exec <cases/echo/1.in", &["solve", "echo"])
        .exits(0)
        .says(r"[a\n\n \n]");

    archive
        .write("cases/echo/1.ans", r"[a\n]")
        .judge(&[])
        .exits(1)
        .gives("WA", "`trim_input = true`");
    archive.write("cases/echo/problem.toml", "trim_input = true");
    for command in [
        &["run"][..],
        &["verify"],
        &["bench", "--runs=1"],
        &["harness"],
        &["bundle", "echo"],
    ] {
        archive.run(command).exits(0);
    }
    archive
        .run_after("exec <cases/echo/1.in", &["solve", "echo"])
        .exits(0)
        .says(r"[a\n]");

    archive
        .write("cases/echo/problem.toml", "compare = 'exact'")
        .case("echo/1", "a\n", "[a\\n]\n\n");
    archive.judge(&[]).exits(1).gives("WA", "");
}

#[test]
fn a_case_runs_once_so_no_crash_is_hidden() {
    let archive = Folder::archive();
    let log = archive.open_to_programs().path("runs");
    let body = format!(
        r#"let runs = std::fs::read_to_string({log:?}).unwrap_or_default();
        std::fs::write({log:?}, runs + "x");
        assert_eq!(std::io::stdin().lines().count(), 1);"#
    );
    archive.problem("rows", &body).case("rows/1", "a\n\n", "");
    archive
        .judge(&[])
        .exits(1)
        .gives("RE", "the input ends in blank lines");
    assert_eq!(archive.read("runs"), "x");

    // This one reads a line too many, which passes only while a blank one is there.
    archive
        .problem("rows", "input.line(); input.line();")
        .judge(&[])
        .exits(0)
        .gives("AC", "");
    archive
        .write("cases/rows/problem.toml", "trim_input = true")
        .judge(&[])
        .exits(1)
        .gives("RE", "");
}

/// Pieces that decoding or trimming would change, and some that neither would.
const PIECES: [&[u8]; 10] = [
    b"a",
    b" ",
    b"\n",
    b"\n\n",
    b"\r",
    b"\r\n",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\0",
    b"\x1a",
];

fn awkward(rng: &mut Rng) -> Vec<u8> {
    (0..rng.range(0..=5))
        .flat_map(|_| PIECES[rng.range(0..PIECES.len())])
        .copied()
        .collect()
}

/// `main` is always wrong. `copy` keeps its input in the file `seen`, and prints the file `output`.
/// The generator prints the file `input`.
fn puppets() -> Folder {
    let archive = Folder::archive();
    let [seen, input, output] = ["seen", "input", "output"].map(|name| archive.path(name));
    let print = |file| {
        format!(
            "std::io::Write::write_all(&mut std::io::stdout(), &std::fs::read({file:?}).unwrap());"
        )
    };
    let copy = format!(
        "std::io::copy(&mut std::io::stdin(), &mut std::fs::File::create({seen:?}).unwrap()); {}",
        print(&output)
    );
    let source = format!(
        "{}{}\nregister!(solution = Copy, name = \"copy\");
        fn generate(_: &mut Rng, _: usize, _: &mut Output) {{ {} }} register!(generator = generate);",
        module(r#"writeln!(out, "wrong");"#),
        solution("Copy", &copy),
        print(&input),
    );
    archive.write("problems/p.rs", source).open_to_programs();
    archive
}

#[test]
fn what_stress_and_record_save_is_what_run_judges() {
    let archive = puppets();
    let mut rng = Rng::new(20);
    let mut pinned = 0;
    let mut refused = 0;
    for round in 0..60 {
        let input = awkward(&mut rng);
        let output = awkward(&mut rng);
        let compare = ["tokens", "lines", "exact"][round % 3];
        let settings = format!(
            "compare = '{compare}'\nraw_files = {}\ntrim_input = {}\n",
            round % 4 == 0,
            round % 5 == 0
        );
        let about = format!(
            "{settings}input {}, output {}",
            input.escape_ascii(),
            output.escape_ascii()
        );
        archive
            .write("input", &input)
            .write("output", &output)
            .write("cases/p/problem.toml", &settings);
        let seen = || {
            let bytes = fs::read(archive.path("seen")).unwrap();
            archive.remove("seen");
            bytes
        };
        let rerun = || archive.judge(&["--solution", "copy"]).verdicts();

        archive
            .run(&["stress", "p", "--iterations=1", "--shrink-time=1ms", "-j1"])
            .exits(1)
            .says("Saved as");
        assert_eq!(seen(), input, "{about}");
        assert_eq!(rerun(), ["p::stress/1 AC"], "{about}");
        assert_eq!(seen(), input, "{about}");
        assert_eq!(
            fs::read(archive.path("cases/p/stress/1.ans")).unwrap(),
            output,
            "{about}"
        );
        pinned += usize::from(archive.read("cases/p/problem.toml") != settings);

        archive
            .remove("cases/p")
            .write("cases/p/problem.toml", &settings)
            .write("cases/p/1.in", &input);
        let recorded = archive.run(&["record", "--solution", "copy"]);
        let delivered = seen();
        if recorded.code == Some(0) {
            assert_eq!(rerun(), ["p::1 AC"], "{about}");
            assert_eq!(seen(), delivered, "{about}");
        } else {
            recorded.exits(1).says("set `raw_files = true`");
            assert!(!archive.path("cases/p/1.ans").exists(), "{about}");
            refused += 1;
        }
        archive.remove("cases/p");
    }
    assert!(
        (1..60).contains(&pinned) && (1..30).contains(&refused),
        "{pinned} pinned, {refused} refused"
    );
}

/// A module whose main solution prints `answer`, with a generator and this checker.
fn checked(answer: &str, check: &str) -> String {
    module(&format!(
        r#"let n: i64 = input.read(); writeln!(out, "{{}}", {answer});"#
    )) + &format!(
        r#"fn check(input: &mut Input, output: &mut Input, answer: &mut Input) -> Check {{
                let (n, got): (i64, i64) = (input.read(), output.read()); ensure!({check}, "wrong"); Ok(())
            }}
            fn generate(rng: &mut Rng, size: usize, out: &mut Output) {{ writeln!(out, "{{}}", rng.range(1..=size)); }}
            register!(checker = check); register!(generator = generate);"#
    )
}

const GENERATED: &str = "[[case]]\nname = 'made'\nseed = 1\nsize = 9\n";

#[test]
fn a_checker_reads_the_answer_whole_under_every_command() {
    let archive = Folder::archive();
    archive.write(
        "problems/p.rs",
        checked("2 * n", "got == answer.read::<i64>()"),
    );
    archive
        .write("cases/p/problem.toml", GENERATED)
        .write("cases/p/saved.in", "21");
    archive.run(&["record"]).exits(0).says("Recorded 2 answers");
    assert_eq!(archive.read("cases/p/saved.ans"), "42\n");
    archive.run(&["verify"]).exits(0);
    assert_eq!(
        archive.judge(&[]).exits(0).verdicts(),
        ["p::made AC", "p::saved AC"]
    );

    // Only the checksum is left of the answer, which this checker does need.
    archive
        .write(
            "problems/p.rs",
            checked("3 * n", "got == answer.read::<i64>()"),
        )
        .remove("target/casebook/generated");
    archive
        .judge(&["p::made"])
        .exits(3)
        .gives("JE", "no longer gives the answer");
}

#[test]
fn a_generated_case_outlives_an_answer_that_its_checker_never_reads() {
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", checked("2 * n", "got % n == 0"))
        .write("cases/p/problem.toml", GENERATED);
    archive.run(&["record"]).exits(0);
    archive
        .write("problems/p.rs", checked("3 * n", "got % n == 0"))
        .remove("target/casebook/generated");
    archive.judge(&[]).exits(0).gives("AC", "");
}

#[test]
fn several_records_at_once_agree() {
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", checked("2 * n", "got == 2 * n"))
        .write("cases/p/problem.toml", GENERATED);
    for n in 1..=60 {
        archive.write(&format!("cases/p/{n}.in"), n.to_string());
    }
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                archive.run(&["record"]).exits(0).lacks("error");
            });
        }
    });
    assert_eq!(
        archive
            .read("cases/p/problem.toml")
            .matches("checksum")
            .count(),
        1
    );
    assert_eq!(archive.judge(&[]).exits(0).verdicts().len(), 61);
}
