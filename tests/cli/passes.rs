//! Problems in which the solution runs more than once on a case.

use crate::support::{Folder, module, named};

/// The first pass turns a number into letters, and the second has to turn those back.
const CHECKER: &str = r#"fn check(input: &mut Input, output: &mut Input, _: &mut Input) -> Check {
    let (_, number): (String, usize) = input.read();
    if casebook::case::pass() == 1 {
        let code: String = output.read();
        ensure!(code.bytes().all(|it| it == b'a'), "the code has other letters");
        casebook::case::next_pass(format!("decode {code}\n"));
    } else {
        ensure!(output.read::<usize>() == number, "another number came back");
    }
    Ok(()) }
    fn generate(rng: &mut Rng, size: usize, out: &mut Output) { writeln!(out, "encode {}", rng.range(1..=size)); }
    register!(checker = check); register!(generator = generate);"#;

const UNARY: &str = r#"let (task, text): (String, String) = input.read();
    if task == "encode" { writeln!(out, "{}", "a".repeat(text.parse().unwrap())) }
    else { writeln!(out, "{}", text.len()) }"#;

/// It tries to remember the number, in memory and in a file.
const CHEAT: &str = r#"static KEPT: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    let (task, text): (String, String) = input.read();
    if task == "encode" { std::fs::write("kept", &text); KEPT.set(text); writeln!(out, "a") }
    else { writeln!(out, "{}", KEPT.get().cloned().or(std::fs::read_to_string("kept").ok()).unwrap_or("1".into())) }"#;

fn coding(toml: &str) -> Folder {
    let archive = Folder::archive();
    let source = module(UNARY) + CHECKER + &named("cheat", CHEAT, ", expect = WA");
    archive
        .write("problems/p.rs", source)
        .write("cases/p/problem.toml", toml);
    archive.write("cases/p/1.in", "encode 5\n");
    archive
}

#[test]
fn each_pass_starts_afresh_in_every_command() {
    let archive = coding("passes = 2");
    archive.judge(&[]).exits(0).gives("AC", "");
    let cheat = archive.judge(&["--solution=cheat"]);
    cheat
        .says("this was pass 2")
        .says("decode a")
        .gives("WA", "another number came back");
    archive.run(&["verify"]).exits(0);
    archive.run(&["bench", "--runs=2"]).exits(0);
    archive.run(&["harness"]).exits(0).says("1 passed");
    archive.run(&["bundle", "p"]).exits(0).says("passed 1 case");
    archive.run(&["record"]).exits(0);
    assert!(!archive.path("cases/p/1.ans").exists());
    archive.run(&["stress", "p", "--iterations=20"]).exits(0);
    archive
        .run(&["stress", "p", "--solution=cheat", "--seed=1"])
        .exits(1)
        .says("Saved");
    assert_eq!(archive.read("cases/p/stress/1.in"), "encode 2\n");
}

#[test]
fn an_interactor_hands_its_next_input_to_itself() {
    let interactor = r#"fn talk(input: &mut Input, from: &mut Input, to: &mut Output) -> Check {
        let (task, text): (String, String) = input.read();
        writeln!(to, "{task} {text}");
        let reply: String = from.read();
        if task == "encode" { casebook::case::next_pass(format!("decode {reply} {text}")) }
        else { ensure!(reply == input.read::<String>(), "another number came back") }
        Ok(()) } register!(interactor = talk);"#;
    let archive = coding("passes = 2");
    archive.write(
        "problems/p.rs",
        module(UNARY) + interactor + &named("cheat", CHEAT, ""),
    );
    archive.judge(&[]).gives("AC", "");
    archive
        .judge(&["--solution=cheat"])
        .gives("WA", "another number came back");
}

#[test]
fn a_pass_that_the_settings_do_not_allow_is_a_judge_error() {
    let archive = coding("");
    archive
        .judge(&[])
        .exits(3)
        .gives("JE", "allow that with `passes = 2`");
    archive
        .write("cases/p/problem.toml", "passes = 2")
        .problem("p", UNARY);
    archive
        .run(&["run"])
        .exits(2)
        .says("nothing asks for a second pass");
}

#[cfg(unix)]
#[test]
fn a_kattis_checker_keeps_its_folder_between_passes() {
    use crate::scripts::{shell_problem, table};
    let folder = shell_problem(&format!("passes = 3\n{}", table("[checker]", "kattis")));
    let script = |passes: u32| {
        format!(
            r#"read sum; echo "$(cat "$1")=$sum" >> $3/log; test -e $3/nextpass.in && exit 1
            if [ $(wc -l < $3/log) -lt {passes} ]; then echo $sum $sum > $3/nextpass.in
            else echo $(cat $3/log) > $3/judgemessage.txt; fi; exit 42"#
        )
    };
    folder
        .write("cases/p/judge.sh", script(3))
        .judge(&[])
        .gives("AC", "1 2=3 3 3=6 6 6=12");
    folder
        .write("cases/p/judge.sh", script(4))
        .judge(&[])
        .gives("JE", "allows only 3");
    folder.write("cases/p/a.sh", "read a b; test $a = 1 && echo 3");
    folder
        .judge(&[])
        .says("this was pass 2")
        .gives("RE", "exit code 1");
}

#[cfg(unix)]
#[test]
fn a_checker_of_any_protocol_is_held_to_the_number_of_passes() {
    use crate::scripts::{shell_problem, table};
    for (protocol, accept) in [
        ("testlib", "exit 0"),
        ("kattis", "exit 42"),
        ("cms", "echo 1"),
        ("ahc", "echo Score = 1"),
        ("codejam", "exit 0"),
        ("codejam-status", "echo status: VALID > $4"),
    ] {
        // The checker asks for five passes, so that the test ends even if nothing stops it.
        let script =
            format!("echo >> log; [ $(wc -l < log) -lt 5 ] && echo 1 2 > nextpass.in; {accept}");
        shell_problem(&format!("passes = 2\n{}", table("[checker]", protocol)))
            .write("cases/p/judge.sh", script)
            .judge(&[])
            .gives("JE", "allows only 2");
    }
}
