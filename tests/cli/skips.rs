//! `skip` and `optional`, under every command.

use crate::support::{Folder, SUM, module, solution};

fn archive() -> Folder {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .case("sum/1", "1 2", "3")
        .case("sum/hard/1", "1 2", "4");
    archive
        .write("cases/sum/hard/2.in", "1 2")
        .write("cases/sum/private.ans", "7");
    archive.write(
        "cases/sum/problem.toml",
        "optional = true\n[[group]]\nname = 'hard'\nskip = 'not solved yet'",
    );
    archive
        .write("problems/draft.rs", "fn broken(")
        .case("draft/1", "", "");
    archive.write("cases/draft/problem.toml", "skip = 'half written'");
    archive
}

#[test]
fn a_skipped_case_says_why_and_fails_no_command() {
    let archive = archive();
    let ran = archive.judge(&["--fail-fast"]);
    assert_eq!(
        ran.exits(0).verdicts(),
        [
            "draft::1 SKIP",
            "sum::1 AC",
            "sum::hard/1 SKIP",
            "sum::hard/2 SKIP",
            "sum::private SKIP"
        ]
    );
    archive
        .run(&["run"])
        .exits(0)
        .says("half written")
        .says("not solved yet")
        .says("its input is missing")
        .says("Finished: 1 AC, 4 SKIP");
    archive
        .run(&["run", "--format", "junit"])
        .exits(0)
        .says(r#"<skipped message="SKIP: half written"/>"#);
    archive.run(&["list"]).exits(0).says("skipped");
    archive.run(&["verify"]).exits(0);
    archive
        .run(&["bench", "--runs=1", "--save-baseline=b"])
        .exits(0)
        .says("Saved 1 case");
    archive.run(&["record"]).exits(0).says("Recorded 0 answers");
    archive
        .run(&["bundle", "sum"])
        .exits(0)
        .says("passed 1 case, and skipped 3");
    archive
        .run(&["harness"])
        .exits(0)
        .says("1 passed; 0 failed; 4 ignored");
}

#[test]
fn what_is_left_out_never_looks_like_success() {
    let archive = Folder::archive();
    let wrong =
        solution("Wrong", SUM) + r#"register!(solution = Wrong, name = "wrong", expect = WA);"#;
    archive
        .write("problems/sum.rs", module(SUM) + &wrong)
        .case("sum/small/1", "1 2", "3")
        .write("cases/sum/big/ts2_output.txt", "7");
    archive.write(
        "cases/sum/problem.toml",
        "optional = true\ngroup = [{ name = 'small', points = 30 }, { name = 'big', points = 70 }]",
    );
    archive
        .run(&["run"])
        .exits(0)
        .says("SKIP big/ts2")
        .says("30/100 points");
    archive.run(&["verify"]).exits(0).says("not judged");
    archive
        .remove("cases/sum/big")
        .run(&["run"])
        .exits(0)
        .says("the group `big` has no cases");
    archive
        .write("cases/sum/problem.toml", "skip = 'later'")
        .judge(&["--cases", "cases/sum/small"])
        .gives("AC", "");
}

#[test]
fn nothing_else_is_excused() {
    let archive = archive();
    archive
        .write("cases/sum/private.in", "1 2")
        .judge(&["sum::private"])
        .exits(1)
        .gives("WA", "expected `7`");
    archive.remove("cases/sum/private.in").write(
        "cases/sum/problem.toml",
        "skip = 'all'\n[[case]]\nname = 'hard/1'\nskip = false",
    );
    archive
        .judge(&["sum::hard/1"])
        .exits(1)
        .gives("WA", "expected `4`");
    archive
        .write("cases/sum/problem.toml", "")
        .run(&["run", "sum"])
        .exits(2)
        .says("has no input");
    archive
        .write("cases/sum/problem.toml", "\nskip = true")
        .run(&["run", "sum"])
        .exits(2)
        .says("problem.toml:2: ")
        .says("say why");
}
