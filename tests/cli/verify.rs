//! `casebook verify`, `record` and `add`, and generated cases.

use crate::scripts::shell_problem;
use crate::support::{Folder, SUM, module, named};

const VALIDATOR: &str = "fn validate(input: &mut Input) -> Check { \
    input.read_in(0..=100); input.read_in(0..=100); Ok(()) } register!(validator = validate);";

const GENERATOR: &str = r#"fn generate(rng: &mut Rng, size: usize, out: &mut Output) {
    writeln!(out, "{} {size}", rng.range(0..=50)); } register!(generator = generate);"#;

/// A further solution, which prints this expression of `a` and `b`.
fn other(name: &str, expression: &str, options: &str) -> String {
    let body =
        format!(r#"let (a, b): (i64, i64) = input.read(); writeln!(out, "{{}}", {expression});"#);
    named(name, &body, options)
}

#[test]
#[cfg_attr(windows, ignore = "an idle program is larger there")]
fn a_sound_problem_shows_its_matrix() {
    let folder = Folder::archive();
    let others = other("product", "a * b", ", expect = WA")
        + &other("brute", "b + a", ", expect = AC | TLE");
    let main = module(&format!(
        "std::hint::black_box(vec![1_u8; 12 << 20]); {SUM}"
    ));
    folder.write("problems/sum.rs", main + VALIDATOR + &others);
    folder
        .case("sum/small/1", "2 2", "4")
        .case("sum/large/1", "20 30", "50")
        .case("sum/loose", "0 0", "0");
    folder.write(
        "cases/sum/problem.toml",
        "[[group]]\nname = 'small'\n[[group]]\nname = 'large'\n",
    );
    let ran = folder.run(&["verify"]);
    ran.exits(0)
        .says("solution  expected  small  large   others")
        .says("product   WA        AC     WA 1/1  AC");
    ran.says("Verified: 1 problem, 3 solutions\n");
    // The case that catches `product` is not selected, which is no fault of the problem's.
    folder.run(&["verify", "sum::small"]).exits(0);

    folder.case("sum/small/again", "2 2\r\n", "4");
    folder
        .run(&["verify", "--memory-limit=20"])
        .says("duplicate of `small/1`")
        .says("of the memory limit");

    folder
        .remove("cases/sum/large")
        .case("sum/wide", "0 101", "101")
        .write("cases/sum/open.in", "1 0");
    folder
        .write("cases/sum/wide.in", "-1 -1")
        .write("cases/sum/wide.ans", "1");
    let ran = folder.run(&["verify"]);
    ran.exits(1)
        .says("case wide: the validator rejects the input: input line 1, column 1");
    ran.says("case open: the case has no recorded answer")
        .says("solution main, case wide: expected AC, but it gets WA");
    ran.says("solution brute, case wide: expected AC|TLE")
        .says("WA 1/3");
    let answered = folder
        .write("cases/sum/open.ans", "0")
        .run(&["verify", "--solution=product"]);
    answered.says("solution product: expected WA, but no case gives that");
    folder.remove("cases/sum/open.ans");
    let json = folder.run(&["verify", "--format=json"]);
    assert_eq!(json.json()["findings"].as_array().unwrap().len(), 5);
    folder.write("audit.json", format!("\u{feff}{}", json.stdout));
    folder
        .run(&["merge", "audit.json"])
        .exits(2)
        .says("its kind is `verify`");
}

#[test]
fn a_checker_must_accept_the_answers_and_reject_junk() {
    let folder = Folder::archive();
    let with_checker = |body: &str| {
        let check = "fn check(input: &mut Input, output: &mut Input, answer: &mut Input) -> Check";
        folder.write(
            "problems/sum.rs",
            format!(
                "{}{check} {{ {body} }} register!(checker = check);",
                module(SUM)
            ),
        );
        folder.run(&["verify"])
    };
    folder.case("sum/1", "1 2", "3");
    let honest = r#"let (a, b): (i64, i64) = input.read(); ensure!(output.read::<i64>() == a + b, "no sum"); Ok(())"#;
    with_checker(honest).exits(0);
    folder.case("sum/2", "2 2", "5");
    folder
        .run(&["verify"])
        .exits(1)
        .says("case 2: the checker rejects the case's answer: no sum");
    folder.remove("cases/sum/2.in").remove("cases/sum/2.ans");
    let lenient = with_checker("while !output.at_end() { output.bytes(); } Ok(())");
    lenient
        .exits(1)
        .says("the checker accepts an empty output")
        .says("the checker accepts junk");
    with_checker("output.read::<String>().parse::<i64>().unwrap(); Ok(())")
        .exits(3)
        .says("on junk output, the checker failed");
    folder.write("cases/sum/open.in", "1 1");
    with_checker("panic!()");
    folder.run(&["record"]).exits(3).says("`main` gets JE");
    folder
        .remove("cases/sum/open.in")
        .write("cases/sum/problem.toml", "case = [{ seed = 1, size = 1 }]");
    with_checker(&format!(
        r#"Err("never".into()) }} {GENERATOR} fn unused() {{"#
    ));
    folder
        .run(&["record"])
        .exits(1)
        .says("`main` gets WA: never");
    assert!(!folder.read("cases/sum/problem.toml").contains("checksum"));
    with_checker("does not compile")
        .exits(1)
        .says("the module does not compile");
}

#[test]
fn generated_cases_are_held_to_their_checksums() {
    let folder = Folder::archive();
    let write = |main: &str, generator: &str| {
        folder.write(
            "problems/sum.rs",
            module(main) + generator + &other("brute", "b + a", ""),
        );
    };
    write(SUM, GENERATOR);
    let toml = "# mine\r\n[[case]]\r\nname = 'own'\r\nseed = 1 # lucky\r\nsize = 7\r\n\r\n\
                [[case]]\r\nname = 'other'\r\nsize = 9\r\nanswer_from = 'brute'\r\nseed = 2\r\n";
    folder.write("cases/sum/problem.toml", toml);
    // The main solution agreeing with itself is no pass.
    assert_eq!(
        folder.judge(&[]).exits(1).verdicts(),
        ["sum::other AC", "sum::own RAN"]
    );

    folder.run(&["record"]).exits(0).says("Recorded 2 answers");
    let recorded = folder.read("cases/sum/problem.toml");
    let kept: Vec<&str> = recorded
        .split("\r\n")
        .filter(|line| !line.starts_with("checksum = "))
        .collect();
    assert_eq!(
        (kept.join("\r\n"), recorded.matches("checksum").count()),
        (toml.into(), 2)
    );
    assert_eq!(
        folder.judge(&[]).exits(0).verdicts(),
        ["sum::other AC", "sum::own AC"]
    );
    folder.run(&["record"]).exits(0).says("Recorded 0 answers");

    write(&SUM.replace("a + b", "a + b + 1"), GENERATOR);
    assert_eq!(
        folder.judge(&[]).exits(1).verdicts(),
        ["sum::other WA", "sum::own WA"]
    );
    folder.remove("target/casebook/generated");
    folder
        .judge(&["sum::own"])
        .exits(3)
        .gives("JE", "`main` no longer gives the answer");

    write(SUM, GENERATOR);
    folder.judge(&[]).exits(0);
    folder.write(
        "cases/sum/problem.toml",
        recorded.replace("size = 7", "size = 8"),
    );
    folder
        .judge(&["sum::own"])
        .gives("JE", "`casebook record sum::own --replace`");
    folder.write("cases/sum/problem.toml", &recorded);

    write(SUM, &GENERATOR.replace("0..=50", "60..=70"));
    folder
        .run(&["verify"])
        .exits(3)
        .says("the generator no longer makes the input");
    assert_eq!(folder.read("cases/sum/problem.toml"), recorded);
    folder
        .run(&["record", "sum", "--replace"])
        .exits(0)
        .says("Recorded 2 answers");
    folder.run(&["verify"]).exits(0);

    folder.write(
        "cases/sum/problem.toml",
        "case = [{ seed = 3, size = 4 }]\n",
    );
    folder.run(&["record"]).exits(0);
    folder.judge(&[]).exits(0).gives("AC", "");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn the_author_of_an_answer_is_known_by_its_source_too() {
    let folder =
        shell_problem("[generator]\nfile = 'g.sh'\n[[case]]\nname = 'made'\nseed = 1\nsize = 1");
    folder
        .write("cases/p/g.sh", "echo 1 2")
        .write("copy.sh", folder.read("cases/p/a.sh"));
    for file in ["cases/p/a.sh", "./cases/p/../p/a.sh", "copy.sh"] {
        folder
            .judge(&["p::made", "--solution", file])
            .exits(1)
            .gives("RAN", "be compared with itself");
    }
    folder
        .write("other.sh", "echo 3")
        .judge(&["p::made", "--solution=other.sh"])
        .gives("AC", "");
}

#[test]
fn repeated_findings_are_folded_behind_the_grave_ones() {
    let folder = Folder::archive();
    folder.problem(
        "sum",
        &format!("std::hint::black_box(vec![1_u8; 60 << 20]); {SUM}"),
    );
    for number in 0..14 {
        folder.case(&format!("sum/{number}"), "1 2", "3");
    }
    let ran = folder.run(&["verify", "--memory-limit=100"]);
    ran.says("of the memory limit")
        .says("`-v` shows 10 more of this kind");
    assert!(
        ran.stdout.find("of the memory limit") < ran.stdout.find("duplicate"),
        "{ran}"
    );
}

#[test]
fn record_replaces_an_answer_only_when_told_to() {
    let folder = Folder::archive();
    folder.problem("sum", SUM).case("sum/old", "1 1", "mine");
    folder
        .write("cases/sum/new.in", "2 3")
        .write("cases/sum/bad.in", "x")
        .write("cases/sum/in/7.txt", "3 4");
    folder
        .run(&["record"])
        .exits(1)
        .says("sum::bad: not recorded, since `main` gets RE")
        .says("Recorded 2 answers");
    let answers =
        ["new.ans", "out/7.txt", "old.ans"].map(|name| folder.read(&format!("cases/sum/{name}")));
    assert_eq!(answers, ["5\n", "7\n", "mine"]);
    assert!(!folder.path("cases/sum/bad.ans").exists());

    folder.run(&["record", "--replace"]).exits(2);
    folder
        .run(&["record", "sum::old", "--replace"])
        .exits(0)
        .says("sum::old: replaced its answer");
    assert_eq!(folder.read("cases/sum/old.ans"), "2\n");
}

#[test]
fn add_takes_a_pasted_case_and_never_overwrites() {
    let folder = Folder::archive();
    folder.problem("sum", SUM).write("big.txt", "5 5\n");
    folder
        .run_with(&["add", "sum"], "1 2\r\n---\r\n3\r\n")
        .exits(0)
        .says("casebook run sum::manual/1");
    folder
        .run_with(&["-C", "cases/sum", "add"], "2 2")
        .exits(0)
        .says("manual/2, with no answer yet");
    folder
        .run(&["add", "sum", "--input=big.txt", "--name=large/1"])
        .exits(0);
    assert_eq!(
        folder.judge(&[]).verdicts(),
        ["sum::large/1 RAN", "sum::manual/1 AC", "sum::manual/2 RAN"]
    );

    folder
        .run_with(&["add", "sum", "--name=manual/1"], "9 9")
        .exits(2)
        .says("already a case");
    folder
        .run_with(&["add", "sum", "--name=../out"], "9 9")
        .exits(2)
        .says("is not a valid name for a case");
    folder
        .run_with(&["add", "sum"], "2\n---\n---\n1\n")
        .exits(2)
        .says("several lines are `---`");
    folder
        .run_with(&["add", "sum"], "")
        .exits(2)
        .says("nothing was pasted");
    folder
        .run_with(&["add", "smu"], "1 2")
        .exits(2)
        .says("did you mean `sum`?");
    assert_eq!(folder.read("cases/sum/manual/1.in"), "1 2\n");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn record_leaves_every_case_sound() {
    let folder = shell_problem("[[solution]]\nfile = 'nine.sh'\nexpect = 'WA'");
    folder
        .write("cases/p/nine.sh", "echo 9")
        .write("cases/p/1.out", "3\n");
    folder.write("cases/p/2.in", "2 1\n");
    crate::support::symlink("1.ans", folder.path("cases/p/2.ans")).unwrap();
    let replace = |case| folder.run(&["record", case, "--replace", "--solution", "nine.sh"]);
    for case in ["p::1", "p::2"] {
        replace(case)
            .exits(2)
            .says("cases/p/2.ans: this file is a link");
        assert_eq!(folder.read("cases/p/1.ans"), "3\n");
    }
    folder.remove("cases/p/2.ans");
    replace("p::1")
        .exits(0)
        .says("`nine.sh` is expected to get WA");
    assert_eq!(
        [folder.read("cases/p/1.ans"), folder.read("cases/p/1.out")],
        ["9\n", "9\n"]
    );

    let folder = shell_problem("compare = 'exact'");
    folder
        .remove("cases/p/1.ans")
        .write("cases/p/a.sh", r"printf '3\r\n'");
    folder
        .run(&["record"])
        .exits(1)
        .says("set `raw_files = true`");
    assert!(!folder.path("cases/p/1.ans").exists());
}
