//! Case files as people save them, their layouts, the TOML files, and the choice of cases.

use std::fs::File;
use std::process::Command;

use crate::support::{Folder, Ran, SUM, symlink};

fn sum_archive() -> Folder {
    let archive = Folder::archive();
    archive.problem("sum", SUM);
    archive
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

/// The names of the cases in a JSON report, each of which must be `AC`.
#[track_caller]
fn passed(ran: &Ran) -> Vec<String> {
    let name = |line: &String| Some(line.split_once("::")?.1.strip_suffix(" AC")?.to_owned());
    ran.verdicts()
        .iter()
        .map(|line| name(line).unwrap_or_else(|| panic!("{line}: {ran}")))
        .collect()
}

#[test]
fn an_exact_case_name_goes_before_a_folder() {
    let archive = sum_archive();
    archive
        .case("sum/s", "1 2", "3")
        .case("sum/s/1", "1 2", "3");
    assert_eq!(passed(&archive.judge(&["sum::s"])), ["s"]);
    assert!(passed(&archive.judge(&["sum::s/"])).contains(&"s/1".into()));
}

#[test]
#[cfg_attr(windows, ignore = "it needs links")]
fn every_layout_and_every_kind_of_name_is_found() {
    let archive = sum_archive();
    let layouts = [
        ("2", "2.in", "2.out"),
        ("10", "10.in", "10.ans"),
        ("UPPER", "UPPER.IN", "UPPER.OUT"),
        ("a b.c [é]", "a b.c [é].in", "a b.c [é].ans"),
        ("acmp/input", "acmp/INPUT.TXT", "acmp/OUTPUT.TXT"),
        ("atcoder/01", "atcoder/in/01.txt", "atcoder/out/01.txt"),
        ("atcoder/bare", "atcoder/in/bare", "atcoder/out/bare"),
        ("bai/02/ADD", "bai/02/ADD.INP", "bai/02/ADD.OUT"),
        ("beside/3", "beside/input_3.txt", "beside/output_3.txt"),
        (
            "hackerrank/00",
            "hackerrank/input/input00.txt",
            "hackerrank/output/output00.txt",
        ),
        ("notepad", "notepad.in.txt", "notepad.ans.txt"),
        (
            "plural/deep/1",
            "plural/inputs/deep/1.in",
            "plural/outputs/deep/1.out",
        ),
        ("polygon/01", "polygon/01", "polygon/01.a"),
        ("together/in/1", "together/in/1.in", "together/in/1.ans"),
        ("worded/1", "worded/in1.txt", "worded/ans1.txt"),
        ("worded/2", "worded/2.input", "worded/2.OUTPUT"),
        ("worded/3", "worded/input3.txt", "worded/answer3.txt"),
        ("worded/4", "worded/4.input", "worded/4.out"),
        (
            "worded/all_in_one",
            "worded/input_all_in_one.txt",
            "worded/output_all_in_one.txt",
        ),
        ("worded/max", "worded/in.max.txt", "worded/out.max.txt"),
        (
            "worded/no_answer",
            "worded/input_no_answer.txt",
            "worded/output_no_answer.txt",
        ),
        (
            "worded/ts1",
            "worded/ts1_input.txt",
            "worded/ts1_output.txt",
        ),
    ];
    for (index, (_, input, answer)) in layouts.iter().enumerate() {
        archive.write(&format!("cases/sum/{input}"), format!("{index} 0"));
        archive.write(&format!("cases/sum/{answer}"), index.to_string());
    }
    for clutter in [
        ".hidden.in",
        "2.in~",
        "#2.in#",
        "2.in.bak",
        "__MACOSX/2.in",
        "README.md",
    ] {
        archive.write(&format!("cases/sum/{clutter}"), "junk");
    }
    let scratch =
        "a.out in out in.txt out.txt my_output.txt gen_input read_input.py read_output.py";
    for other in scratch.split(' ').chain(["../2.output", "../acmp/out.txt"]) {
        archive.write(&format!("cases/sum/worded/{other}"), "\x7fELF");
    }
    archive.write("cases/sum/2.ans", "0\r\n");
    archive
        .write("elsewhere/1.in", "1 1")
        .write("elsewhere/1.ans", "2");
    for link in ["", "/1.in", "/1.ans"] {
        let name = format!("cases/sum/via{}", link.replace('/', "_"));
        symlink(
            archive.path(&format!("elsewhere{link}")),
            archive.path(&name),
        )
        .unwrap();
    }
    let names = layouts.map(|(name, ..)| name);
    assert_eq!(
        passed(archive.judge(&[]).exits(0)),
        [&names[..14], &["via/1", "via_1"], &names[14..]].concat()
    );
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_and_titles_are_escaped_and_their_rerun_commands_work() {
    use std::os::unix::ffi::OsStrExt;

    let archive = sum_archive();
    archive.write("cases/sum/problem.toml", r#"title = "\u001b[2Jtitle""#);
    for name in [&b"\x1b[31mred"[..], b"it's [1] $x", b"\xff"] {
        let case = archive
            .path("cases/sum")
            .join(std::ffi::OsStr::from_bytes(name));
        std::fs::write(case.with_extension("in"), "1 1").unwrap();
        std::fs::write(case.with_extension("ans"), "3").unwrap();
    }
    for args in [["run", "-v"], ["list", "-v"]] {
        archive
            .run(&args)
            .lacks("\x1b")
            .says(r"\x1b[2Jtitle")
            .says(r"\x1b[31mred")
            .says(r"\xff");
    }
    let report = archive.judge(&[]).exits(1).json();
    assert_eq!(report["cases"].as_array().unwrap().len(), 3);
    for case in report["cases"].as_array().unwrap() {
        let rerun = case["rerun"]
            .as_str()
            .unwrap()
            .replacen("casebook", "\"$0\"", 1);
        let mut shell = Command::new("bash");
        shell.args([
            "-c",
            &format!("{rerun} --format json"),
            crate::support::CASEBOOK,
        ]);
        shell
            .current_dir(archive.root())
            .env_remove("CARGO_TARGET_DIR");
        assert_eq!(Ran::of(&mut shell).gives("WA", "")["case"], case["case"]);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs links")]
fn files_that_make_no_case_are_named_and_hide_nothing() {
    let archive = sum_archive();
    archive
        .case("sum/good", "1 2", "3")
        .write("cases/sum/orphan.ans", "1");
    archive
        .case("sum/two", "1 2", "3")
        .write("cases/sum/two.out", "4");
    archive
        .case("sum/twice", "1 2", "3")
        .write("cases/sum/twice.IN", "1 2");
    archive
        .case(&format!("sum/{}1", "d/".repeat(40)), "1 2", "3")
        .write("cases/stray.in", "");
    symlink(".", archive.path("cases/sum/loop")).unwrap();
    symlink("self.in", archive.path("cases/sum/self.in")).unwrap();
    File::create(archive.path("cases/sum/huge.in"))
        .unwrap()
        .set_len(5 << 30)
        .unwrap();
    let pipes = ["cases/sum/pipe.in", "problems/pipe.rs"];
    Ran::of(
        Command::new("mkfifo")
            .args(pipes)
            .current_dir(archive.root()),
    )
    .exits(0);
    archive.case("pipe/1", "", "");
    for command in ["run", "list"] {
        archive
            .run(&[command])
            .exits(2)
            .says("cases/sum/orphan.ans: this answer has no input")
            .says("cases/sum/two.out: this answer differs from `two.ans`")
            .says("cases/sum/twice.in: `twice.IN` has the same case name")
            .says("folders are nested more than 32 levels deep")
            .says("cases/stray.in: this input belongs to no problem")
            .says("cases/sum/loop: this link loops back")
            .says("cases/sum/self.in: this link is broken")
            .says("cases/sum/huge.in: this file is over the limit of 4 GiB")
            .says("cases/sum/pipe.in: this is not a regular file")
            .says("problems/pipe.rs: this is not a regular file");
    }
    archive
        .run(&["run"])
        .says("Failed: 1 AC, 6 SKIP, 10 errors");
}

#[test]
fn a_bad_toml_file_is_pointed_at_and_hides_no_other_problem() {
    let archive = sum_archive();
    archive
        .case("sum/1", "1 2", "3")
        .problem("other", SUM)
        .case("other/1", "1 2", "3");
    let nested = format!("tags = {}", "[".repeat(100_000));
    for (line, message) in [
        (
            "time_limt = 2",
            "unknown key `time_limt`; did you mean `time_limit`?",
        ),
        (
            "compare = 'token'",
            "unknown value `token`; did you mean `tokens`?",
        ),
        ("time_limit = '2 MB'", "`2 MB` is not a time"),
        ("memory_limit = 0", "`0`"),
        ("tolerance = -1", "0 or more"),
        (
            "case = [{ input = '1', answer = '1' }]",
            "did you mean `output`?",
        ),
        ("format = 2", "format"),
        ("title = 'again'", "duplicate key"),
        ("url = \"open", "string"),
        ("url = “pasted”", "a no-break space or a curly quote"),
        ("[case]", "two brackets"),
        (
            "case = [{ name = '1', input = '' }]",
            "there is already a case `1`",
        ),
        ("case = [{ output = '' }]", "has `output` but no `input`"),
        (
            "group = [{ name = 'a', point = 1 }]",
            "did you mean `points`?",
        ),
        (&nested, "recurs"),
    ] {
        archive.write(
            "cases/other/problem.toml",
            format!("title = 'x'\r\n\r\n{line}\r\n"),
        );
        let ran = archive.judge(&[]);
        assert_eq!(ran.exits(2).verdicts(), ["sum::1 AC"]);
        ran.says("cases/other/problem.toml:3: ")
            .says(&format!("3 | {line:.100}"));
        let error = &ran.json()["errors"][0];
        assert!(error["problem"] == "other" && error["line"] == 3, "{ran}");
        assert_eq!(error["file"], "cases/other/problem.toml");
        assert!(
            error["message"].as_str().unwrap().contains(message),
            "no {message:?} in {ran}"
        );
    }
    let file = File::create(archive.path("cases/other/problem.toml")).unwrap();
    file.set_len(17 << 20).unwrap();
    archive
        .run(&["run"])
        .exits(2)
        .says("this file is over 16 MiB")
        .says("1 AC");

    archive.write("runner.toml", "[defaults]\nmemory_limt = 5");
    archive
        .run(&["run"])
        .exits(2)
        .says("runner.toml:2: unknown key")
        .says("`memory_limit`?");
    let error = &archive.judge(&[]).exits(2).json()["errors"][0];
    assert_eq!(
        (&error["file"], &error["line"]),
        (&"runner.toml".into(), &2.into())
    );
}

#[test]
fn each_level_of_settings_overrides_the_one_below() {
    let archive = sum_archive();
    for name in [
        "plain",
        "set/plain",
        "set/inner/plain",
        "set/inner/own",
        "settle",
    ] {
        archive.case(&format!("sum/{name}"), "1 2", "3");
    }
    let limits = |args: &[&str], key: &str| -> Vec<f64> {
        let report = archive.judge(args).exits(0).json();
        report["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case[key].as_f64().unwrap())
            .collect()
    };
    archive.write("runner.toml", "");
    assert_eq!(limits(&[], "time_limit_ms"), [2000.0; 5]);
    archive.write(
        "runner.toml",
        "[defaults]\ntime_limit = 3\nmemory_limit = '64 megabytes'",
    );
    assert_eq!(limits(&[], "time_limit_ms"), [3000.0; 5]);
    archive.write(
        "cases/sum/problem.toml",
        "time_limit = '1.5s'
         case = [{ name = 'set/inner/own', time_limit = '1 min' }]
         group = [{ name = 'set/inner', time_limit = '1200 ms' },
                  { name = 'set', time_limit = '4 seconds', memory_limit = '32 MB' }]",
    );
    assert_eq!(
        limits(&[], "time_limit_ms"),
        [1500.0, 60_000.0, 1200.0, 4000.0, 1500.0]
    );
    assert_eq!(
        limits(&[], "memory_limit_kib"),
        [65536.0, 32768.0, 32768.0, 32768.0, 65536.0]
    );
    assert_eq!(limits(&["--time-limit", "5"], "time_limit_ms"), [5000.0; 5]);
    assert_eq!(
        limits(&["--memory-limit", "1GiB"], "memory_limit_kib"),
        [1_048_576.0; 5]
    );
}

#[test]
fn comparison_follows_the_settings() {
    let archive = Folder::archive();
    archive.problem(
        "echo",
        r#"while !input.at_end() { writeln!(out, "{}", input.line()) }"#,
    );
    let rows = [
        ("", "1.0", "1", "WA"),
        ("", "a  b", "a\\nb", "AC"),
        ("compare = 'lines'", "a  b", "a b", "WA"),
        ("compare = 'lines'", "a b ", "a b", "AC"),
        ("compare = 'exact'", "a b ", "a b", "WA"),
        ("ignore_case = true", "Yes", "YES", "AC"),
        ("tolerance = 1e-3", "1000.5 0.0005", "1000 0", "AC"),
        ("tolerance = 1e-3", "1.002", "1", "WA"),
        ("absolute_tolerance = 1e-3", "1000.5", "1000", "WA"),
        ("relative_tolerance = 1e-3", "0.0005", "0", "WA"),
        ("tolerance = 1", "inf nan", "inf nan", "AC"),
        ("tolerance = 1", "nan", "0", "WA"),
        ("tolerance = 1", "1e999", "inf", "WA"),
    ];
    let table = |setting: &str, output: &str, answer: &str| {
        format!("[[case]]\ninput = \"{output}\"\noutput = \"{answer}\"\n{setting}\n")
    };
    let tables = rows.map(|(setting, output, answer, _)| table(setting, output, answer));
    archive.write("cases/echo/problem.toml", tables.concat());
    let verdicts = rows
        .iter()
        .zip(1..)
        .map(|(row, at)| format!("echo::inline/{at} {}", row.3));
    assert_eq!(
        archive.judge(&[]).exits(1).verdicts(),
        verdicts.collect::<Vec<_>>()
    );

    archive.write("runner.toml", "defaults.tolerance = 1");
    archive.judge(&["echo::inline/1"]).gives("AC", "");
    archive.write(
        "cases/echo/problem.toml",
        table("tolerance = 'none'", "1.0", "1"),
    );
    archive.judge(&[]).gives("WA", "");
}

#[test]
fn the_report_has_groups_points_and_folded_rows() {
    let archive = sum_archive();
    for index in 1..=200 {
        archive.case(
            &format!("sum/large/{index}"),
            "1 2",
            if index == 150 { "4" } else { "3" },
        );
    }
    archive
        .case("sum/small/1", "1 2", "3")
        .case("sum/tiny/1", "1 2", "3")
        .write(
            "cases/sum/problem.toml",
            "group = [{ name = 'small', points = 0.1 }, { name = 'tiny', points = 0.2 },
                  { name = 'large', points = 30 }, { name = 'smal' }]",
        );
    let ran = archive.run(&["run"]);
    ran.exits(1)
        .says("AC   149 cases")
        .says("WA   large/150")
        .says("AC   52 cases");
    ran.says("group small: 1 of 1 passed, 0.1/0.1 points");
    ran.says("group large: 199 of 200 passed, 0/30 points");
    ran.says("201 of 202 passed, 0.3/30.3 points")
        .says("; slowest ")
        .says("% of 2 s");
    ran.says("WA sum::large/150\n")
        .lacks("large/149 ")
        .lacks("\x1b")
        .lacks("Judging");
    assert!(
        ran.stderr
            .contains("the group `smal` has no cases; did you mean `small`?"),
        "{ran}"
    );
    assert_eq!(
        archive
            .run(&["run", "-v"])
            .stdout
            .matches("\n  AC ")
            .count(),
        201
    );
    archive
        .run(&["run", "sum::large/1"])
        .exits(0)
        .says("the rest not selected")
        .lacks("/30 points");

    let in_turn = archive.judge(&["-j1"]).verdicts();
    assert_eq!(in_turn[8..10], ["sum::large/9 AC", "sum::large/10 AC"]);
    assert_eq!(archive.judge(&["-j7"]).verdicts(), in_turn);
    archive
        .run(&["run", "--fail-fast"])
        .exits(1)
        .says("149 AC, 1 WA, 52 SKIP");

    let ran = archive.problem("sum", "").run(&["run"]);
    ran.exits(1)
        .says("WA   172 cases")
        .says("`-v` explains 199 more failures");
    assert!(ran.stdout.lines().count() < 100, "{ran}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_progress_and_colour_unless_it_is_unwanted() {
    let archive = sum_archive();
    archive.case("sum/1", "1 2", "3");
    let on_terminal = |no_color: &str| {
        let mut script = Command::new("script");
        script
            .args(["-qec", "\"$CASEBOOK\" run", "/dev/null"])
            .current_dir(archive.root());
        script
            .env("CASEBOOK", crate::support::CASEBOOK)
            .env("TERM", "xterm");
        Ran::of(
            script
                .env("NO_COLOR", no_color)
                .env_remove("CARGO_TARGET_DIR"),
        )
    };
    on_terminal("").exits(0).says("Judging [").says("\x1b[32m");
    on_terminal("1")
        .exits(0)
        .says("Judging [")
        .lacks("\x1b[32m")
        .lacks("\x1b[0m");
}

#[test]
fn filters_choose_problems_and_cases() {
    let archive = sum_archive();
    archive
        .problem("round/sum2", SUM)
        .write("cases/round/sum2/problem.toml", "tags = ['math']");
    for name in ["sum/a/1", "sum/a/10", "sum/ab", "round/sum2/a/1"] {
        archive.case(name, "1 2", "3");
    }
    let chosen = |args: &[&str]| {
        archive
            .judge(args)
            .exits(0)
            .verdicts()
            .join(", ")
            .replace(" AC", "")
    };
    assert_eq!(chosen(&["sum"]), "sum::a/1, sum::a/10, sum::ab");
    assert_eq!(chosen(&["su::a/1"]), "round/sum2::a/1, sum::a/1");
    assert_eq!(chosen(&["sum::a"]), "sum::a/1, sum::a/10");
    assert_eq!(
        chosen(&["sum::ab", "round", "sum::ab"]),
        "round/sum2::a/1, sum::ab"
    );
    assert_eq!(chosen(&["problems/round/sum2.rs"]), "round/sum2::a/1");
    assert_eq!(chosen(&["--tag", "math"]), "round/sum2::a/1");

    archive.write(
        "cases/sum/problem.toml",
        "[[case]]\ninput = '0 0'\noutput = '0'",
    );
    archive
        .write("problems/more/x.in", "2 2")
        .write("problems/more/x.ans", "4");
    assert_eq!(
        chosen(&["-C", "problems", "sum", "--cases", "more"]),
        "sum::x"
    );
    for (args, message) in [
        (
            &["smu"][..],
            "no problem matches `smu`; did you mean `sum`?",
        ),
        (&["sum::a/2"], "no case matches `sum::a/2`"),
        (
            &["--tag", "maths"],
            "no selected problem has the tag `maths`",
        ),
        (
            &["sum", "--tag", "math"],
            "no selected problem has the tag `math`",
        ),
        (&["su::ab", "--tag", "math"], "nothing matches both"),
        (
            &["su", "--cases", "problems/more"],
            "--cases needs one problem, but 2 match",
        ),
        (&["sum", "--cases", "missing"], "is not a folder"),
        (
            &["sum", "--cases", "problems/_lib"],
            "there are no cases; put NAME.in and NAME.ans in problems/_lib/",
        ),
        (
            &["sum", "--solution", "brute"],
            "the problem has no solution `brute`",
        ),
    ] {
        archive
            .run(&[&["run"], args].concat())
            .exits(2)
            .says(message)
            .lacks("Passed");
    }
}

#[test]
fn half_of_a_worded_pair_is_not_passed_over() {
    let archive = sum_archive();
    archive
        .write("cases/sum/in1.txt", "1 2")
        .write("cases/sum/out1.txt", "3");
    archive
        .write("cases/sum/in2.txt", "2 2")
        .write("cases/sum/out3.txt", "5");
    let ran = archive.judge(&[]);
    ran.exits(2).says("out3.txt: this answer has no input");
    assert_eq!(ran.verdicts(), ["sum::1 AC", "sum::2 RAN", "sum::3 SKIP"]);
    archive.run(&["record", "sum::2"]).exits(0);
    assert_eq!(archive.read("cases/sum/out2.txt"), "4\n");
}

#[test]
fn lettered_cases_are_judged_and_an_unknown_layout_never_passes() {
    let archive = sum_archive();
    for (number, answer) in [("1", "3"), ("2a", "3"), ("2b", "4")] {
        archive.write(&format!("cases/sum/add.in.{number}"), "1 2");
        archive.write(&format!("cases/sum/add.out.{number}"), answer);
    }
    let verdicts = archive.judge(&[]).exits(1).verdicts();
    assert_eq!(
        verdicts,
        ["sum::add_1 AC", "sum::add_2a AC", "sum::add_2b WA"]
    );

    archive.write("cases/sum/add.out.2b", "3");
    archive
        .write("cases/sum/q7.txt", "1 2")
        .write("cases/sum/a7.txt", "4");
    let complaint = "match no known layout, so they were not judged: a7.txt, q7.txt";
    for command in [&["run"][..], &["verify"], &["bench", "--runs=1"], &["list"]] {
        archive.run(command).exits(2).says(complaint);
    }
    archive.run(&["harness"]).exits(101).says(complaint);
    assert_eq!(archive.run(&["bundle", "sum"]).says(complaint).stdout, "");
}

#[test]
fn a_tolerance_that_accepts_anything_is_named_as_a_slip() {
    let archive = sum_archive();
    archive.case("sum/1", "1 2", "3");
    archive
        .run(&["run", "--tolerance=1e6"])
        .exits(2)
        .says("did you mean 1e-6?");
    archive.write("cases/sum/problem.toml", "\ntolerance = 6");
    archive
        .run(&["run"])
        .says("problem.toml:2: a tolerance of 6")
        .says("did you mean 1e-6?");
    archive.write("cases/sum/problem.toml", "absolute_tolerance = 1");
    archive.run(&["run"]).exits(0).lacks("warning");
    archive.write("runner.toml", "[defaults]\nrelative_tolerance = 1e9");
    archive
        .run(&["run"])
        .says("runner.toml:2: a tolerance of")
        .says("did you mean 1e-9?");
}

#[test]
fn settings_under_a_nearly_right_name_are_warned_of() {
    let archive = sum_archive();
    archive
        .case("sum/1", "1 2", "3")
        .write("cases/sum/problem.toml~", "");
    archive.write("cases/sum/problem.html", "");
    archive.run(&["run"]).exits(0).lacks("warning");
    for name in [
        "sum/problem.toml.txt",
        "sum/Problem.toml",
        "sum/problems.toml",
        "sum.toml",
    ] {
        let path = format!("cases/{name}");
        archive.write(&path, "time_limit = 1");
        archive
            .run(&["run"])
            .exits(0)
            .says(&format!("{path}: this file is not read"));
        archive.remove(&path);
    }
}
