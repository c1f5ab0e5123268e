//! The scores that outside checkers give, each by its own convention.

use crate::scripts::{shell_problem, table};
use crate::support::Folder;

/// Holds a checker of this protocol, under these keys, to a verdict, a score and a message for each script.
fn expect(protocol: &str, keys: &str, rows: &[(&str, &str, Option<f64>, &str)]) {
    let folder = shell_problem(&format!("{keys}\n{}", table("[checker]", protocol)));
    for &(script, verdict, score, message) in rows {
        let case = folder
            .write("cases/p/judge.sh", script)
            .judge(&[])
            .gives(verdict, message);
        assert_eq!(case["score"].as_f64(), score, "{script}");
    }
}

#[test]
fn kattis_leaves_a_score_or_a_multiplier() {
    let rows = [
        (
            "echo 10 > $3/score.txt; echo fine > $3/judgemessage.txt; exit 42",
            "AC",
            Some(1.0),
            "fine",
        ),
        ("echo 2.5 > $3/score.txt; exit 42", "PC", Some(0.25), "25%"),
        (
            "echo 0.5 > $3/score_multiplier.txt; exit 42",
            "PC",
            Some(0.5),
            "50%",
        ),
        (
            "echo 11 > $3/score.txt; exit 42",
            "JE",
            None,
            "not between 0 and 10",
        ),
        (
            "echo lots > $3/score.txt; exit 42",
            "JE",
            None,
            "no number: lots",
        ),
        (
            "echo 3 > $3/score.txt; exit 43",
            "JE",
            None,
            "still gave a score",
        ),
        (
            "echo 1 | tee $3/score.txt > $3/score_multiplier.txt; exit 42",
            "JE",
            None,
            "two scores",
        ),
    ];
    expect("kattis", "full_score = 10", &rows);
}

#[test]
fn testlib_says_its_points() {
    let rows = [
        ("echo 'ok 1 number' >&2", "AC", Some(1.0), "ok 1 number"),
        (
            "echo 'points 12.5 half of it' >&2; exit 7",
            "PC",
            Some(0.25),
            "half of it",
        ),
        (
            "echo 'points points_info=x' >&2; exit 7",
            "JE",
            None,
            "no number",
        ),
        // Its exit code is that of a wrong answer.
        (
            "echo 'partially correct (1) close' >&2; exit 1",
            "PC",
            Some(0.02),
            "close",
        ),
        (
            "echo 'partially correct (0) no' >&2; exit 0",
            "WA",
            Some(0.0),
            "no",
        ),
    ];
    expect("testlib", "full_score = 50", &rows);
}

/// Judges a solution that prints `output`, under a checker that runs `script`. Holds the case to a
/// verdict and a score.
fn expect_quoted(folder: &Folder, script: &str, output: &str, verdict: &str, score: Option<f64>) {
    let case = folder
        .write("cases/p/judge.sh", script)
        .write("cases/p/a.sh", format!("printf '{output}'"))
        .judge(&[])
        .gives(verdict, "");
    assert_eq!(case["score"].as_f64(), score, "{script} on {output}");
}

#[test]
fn what_a_testlib_checker_quotes_earns_nothing() {
    let folder = shell_problem(&format!(
        "full_score = 4\n{}",
        table("[checker]", "testlib")
    ));
    let expect = |script: &str, output, verdict, score| {
        let script = format!("exec >&2; {script}");
        expect_quoted(&folder, &script, output, verdict, score);
    };

    // The quotation follows the checker's own result.
    let rejects = "echo wrong answer, found:; echo $(cat $2); exit 1";
    expect(rejects, "partially  correct (4)", "WA", Some(0.0));
    expect(rejects, "partially  correct (1)", "WA", Some(0.0));
    expect(
        rejects,
        "Traceback  (most recent call last):",
        "WA",
        Some(0.0),
    );
    let accepts = "echo ok found:; cat $2";
    expect(accepts, "partially correct (0)", "AC", Some(1.0));
    let gives_points = "echo points 1 for:; cat $2; exit 7";
    expect(gives_points, "points 4", "PC", Some(0.25));
    expect(gives_points, "points 10", "PC", Some(0.25));
    let after_traceback = "Traceback (most recent call last):\\npoints 4";
    expect(gives_points, after_traceback, "PC", Some(0.25));

    // The quotation comes first, with or without a final newline.
    let logs_and_rejects = "cat $2; echo wrong answer; exit 1";
    expect(
        logs_and_rejects,
        "partially correct (1)\\n",
        "WA",
        Some(0.0),
    );
    expect("cat $2; exit 1", "partially correct (1)", "WA", Some(0.0));
    let logs_and_gives_points = "cat $2; echo points 1; exit 7";
    expect(logs_and_gives_points, "3\\n", "PC", Some(0.25));
    expect(logs_and_gives_points, "points 4\\n", "JE", None);
    expect(logs_and_gives_points, "points 4 ", "JE", None);

    // A solution cannot make the checker's own result pass for a quotation.
    let gives_nothing = "echo 'partially correct (0) no'";
    expect(gives_nothing, "partially correct", "WA", Some(0.0));
    expect(gives_nothing, "partially correct (0)", "WA", Some(0.0));
    let logs_and_gives_nothing = format!("cat $2; {gives_nothing}");
    expect(&logs_and_gives_nothing, "ok ", "WA", Some(0.0));

    // After a log, the exit code 1 may mean a wrong answer or `_pc(1)`.
    expect(
        "echo log; echo 'partially correct (1)'; exit 1",
        "3",
        "JE",
        None,
    );
}

#[test]
fn what_a_testlib_interactor_quotes_from_a_long_dialogue_earns_nothing() {
    let folder = shell_problem(&format!(
        "full_score = 1\n{}",
        table("[interactor]", "testlib")
    ));
    // The numbers push the first line out of the transcript.
    let output = format!("partially correct (1)\\n{}", "0\\n".repeat(20));
    for (message, verdict, score) in [
        ("echo wrong answer; echo $first", "WA", Some(0.0)),
        ("echo $first; echo wrong answer", "WA", Some(0.0)),
        ("echo 'partially correct (1) its own'", "AC", Some(1.0)),
    ] {
        let script = format!("read first; cat > /dev/null; exec >&2; {message}; exit 1");
        expect_quoted(&folder, &script, &output, verdict, score);
    }
}

#[test]
fn what_atcoder_s_tools_quote_earns_nothing() {
    let folder = shell_problem(&format!("objective = 'max'\n{}", table("[checker]", "ahc")));
    for (script, verdict, score) in [
        ("cat $2; echo; echo Score = 5", "AC", Some(5.0)),
        ("echo Score = 0; cat $2 >&2", "WA", None),
        ("echo Score = 5; cat $2", "JE", None),
        ("cat $2; echo Score = 0", "WA", None),
        ("echo Score = 99", "AC", Some(99.0)),
    ] {
        expect_quoted(&folder, script, "Score = 99\\nx", verdict, score);
    }
}

#[test]
fn a_status_that_a_code_jam_judge_quotes_earns_nothing() {
    let folder = shell_problem(&table("[checker]", "codejam-status"));
    let script = "exec > $4; echo status_message: found; cat $2; echo status: INVALID";
    expect_quoted(&folder, script, "status: VALID\\n", "WA", Some(0.0));
    // The judge's own status lies beyond the part of the file that is read.
    let long_output = format!("status: VALID\\n{}\\n", "x".repeat(5000));
    expect_quoted(&folder, script, &long_output, "JE", None);
}

#[test]
fn cms_gets_the_answer_before_the_output_and_prints_a_share() {
    let rows = [
        (
            "echo 1.0; echo translate:success >&2",
            "AC",
            Some(1.0),
            "the output is correct",
        ),
        ("echo 0.5; echo $(cat $1) >&2", "PC", Some(0.5), "1 2"),
        (
            "echo 0; echo translate:wrong >&2",
            "WA",
            Some(0.0),
            "not correct",
        ),
        ("echo 1; exit 1", "JE", None, "exit code 1"),
        ("true", "JE", None, "gave none"),
    ];
    expect("cms", "", &rows);
    let folder = shell_problem(&table("[checker]", "cms"));
    folder
        .write("cases/p/a.sh", "echo 4")
        .write("cases/p/judge.sh", "echo 0; cat $2 $3 >&2");
    folder.judge(&[]).gives("WA", "3\n4");
}

#[test]
fn atcoder_s_tools_print_a_score_and_0_for_an_invalid_output() {
    let rows = [
        ("echo Score = $(cat $2)00", "AC", Some(300.0), ""),
        ("seq 5000; echo Score = 7", "AC", Some(7.0), ""),
        ("echo Score = 8 >&2", "AC", Some(8.0), ""),
        (
            "echo Out of range; echo Score = 0",
            "WA",
            None,
            "Out of range",
        ),
        ("echo done", "JE", None, "no number: done"),
    ];
    expect("ahc", "objective = 'min'", &rows);
}

#[test]
fn code_jam_s_judges_exit_or_write_a_status() {
    let raises = "echo 'Traceback (most recent call last):' >&2; exit 1";
    let rows = [
        ("cmp $2 $3", "AC", Some(1.0), ""),
        (
            "echo 'Case #1: no' >&2; exit 1",
            "WA",
            Some(0.0),
            "Case #1: no",
        ),
        // It fails on the answer too.
        (raises, "JE", None, "Traceback"),
    ];
    expect("codejam", "", &rows);
    let folder = shell_problem(&table("[checker]", "codejam"));
    folder.write(
        "cases/p/judge.sh",
        format!("cmp -s $2 $3 && exit; {raises}"),
    );
    folder
        .write("cases/p/a.sh", "echo 4")
        .judge(&[])
        .gives("WA", "Traceback");
    let confesses = "cmp -s $2 $3 && exit; echo 'JUDGE_ERROR! It beats ours' >&2; exit 1";
    folder
        .write("cases/p/judge.sh", confesses)
        .judge(&[])
        .gives("JE", "It beats ours");
    // Those words are no confession if they may be a quotation.
    folder
        .write("cases/p/a.sh", "echo JUDGE_ERROR")
        .judge(&[])
        .gives("WA", "It beats ours");

    let rows = [
        ("echo 'status: VALID' > $4", "AC", Some(1.0), ""),
        (
            "printf \"status: INVALID\\nstatus_message: 'off'\\n\" > $4",
            "WA",
            Some(0.0),
            "off",
        ),
        ("true", "JE", None, "without returning a result"),
    ];
    expect("codejam-status", "", &rows);
}

#[test]
fn an_aggregator_gives_a_group_its_points() {
    let toml = "[aggregator]\nfile = 'judge.sh'
        [[group]]\nname = 'g'\npoints = 50\nscoring = 'custom'\naggregator_args = ['7']";
    let folder = shell_problem(toml);
    folder
        .case("p/g/1", "1 1", "2")
        .case("p/g/2", "1 1", "9")
        .case("p/g/3", "2 2", "4");
    folder.write("cases/p/judge.sh", "echo AC $(($1 * $(grep -c 'AC 1')))");
    assert_eq!(folder.judge(&[]).exits(1).points(), ["a.sh 14/50"]);
    let broken = folder.write("cases/p/judge.sh", "echo oops").judge(&[]);
    assert_eq!(
        broken.exits(2).says("the aggregator has to print").points(),
        ["a.sh -/-"]
    );
}

#[test]
fn verify_only_warns_of_junk_that_is_accepted_for_nothing() {
    for (keys, code) in [
        ("objective = 'max'", 0),
        ("full_score = 'ignored'", 0),
        ("objective = 'min'", 1),
    ] {
        let folder = shell_problem(&format!("{keys}\n{}", table("[checker]", "kattis")));
        folder.write("cases/p/judge.sh", "echo 0 > $3/score.txt; exit 42");
        folder
            .run(&["verify"])
            .exits(code)
            .says("the checker accepts");
    }
}

#[test]
fn a_checker_is_held_to_a_time_limit_of_its_own() {
    let folder = shell_problem(&(table("[checker]", "kattis") + "time_limit = '30ms'"));
    folder
        .write("cases/p/judge.sh", "while :; do :; done")
        .judge(&[])
        .gives("JE", "30 ms");
}
