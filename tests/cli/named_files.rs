//! `input_file` and `output_file`.

use std::process::Command;

use crate::support::{Folder, Ran, SUM, module};

const KEYS: &str = "input_file = 'pair.in'\noutput_file = 'pair.out'\n";

const WITH_FILES: &str = r#"fn main() {
    let text = std::fs::read_to_string("pair.in").unwrap();
    let sum: i64 = text.split_whitespace().map(|it| it.parse::<i64>().unwrap()).sum();
    println!("this is not judged");
    std::fs::write("pair.out", format!("{sum}\n")).unwrap();
}"#;

fn pairs() -> Folder {
    let archive = Folder::archive();
    archive
        .case("p/1", "\u{feff}2 3\r\n", "5")
        .write("cases/p/problem.toml", KEYS);
    archive
}

#[test]
fn a_program_reads_and_writes_the_files_in_every_command() {
    let archive = pairs();
    let generator = r#"use casebook::prelude::*; register!(generator = generate);
        fn generate(rng: &mut Rng, _: usize, out: &mut Output) { out.words([rng.range(0..9), 1]) }"#;
    archive
        .write("problems/p.rs", WITH_FILES.to_owned() + generator)
        .write("a.rs", WITH_FILES);
    archive.judge(&[]).exits(0).gives("AC", "");
    archive.judge(&["--solution=a.rs"]).exits(0).gives("AC", "");
    archive
        .write("cases/p/2.in", "7 8")
        .run(&["record"])
        .exits(0);
    assert_eq!(archive.read("cases/p/2.ans"), "15\n");
    for command in [
        &["verify"][..],
        &["bench", "--runs=2"],
        &["harness"],
        &["bundle", "p"],
    ] {
        archive.run(command).exits(0);
    }
    archive.write("b.rs", WITH_FILES.replace(".sum()", ".product()"));
    archive
        .run(&["stress", "p", "--solution=b.rs"])
        .exits(1)
        .says("expected `1`, found `0`");
    archive
        .run(&["solve", "p::1"])
        .exits(0)
        .says("the solution's output goes to");
    assert_eq!(archive.read("target/casebook/solve/p/pair.out"), "5\n");
    archive.run_with(&["solve", "p"], "30 12").exits(0);
    assert_eq!(archive.read("target/casebook/solve/p/pair.out"), "42\n");
    assert!(!archive.path("pair.out").exists());
}

#[test]
fn the_standard_streams_are_no_substitute() {
    let archive = pairs();
    archive.write("prints.rs", r#"fn main() { println!("5") }"#);
    let prints = archive.judge(&["p", "--solution=prints.rs"]);
    prints
        .says("only `pair.out` is judged")
        .gives("WA", "the solution did not write the file `pair.out`");
    archive.write("misnames.rs", WITH_FILES.replace("pair.out", "pair.txt"));
    archive
        .judge(&["p", "--solution=misnames.rs"])
        .says("the solution wrote the file `pair.txt`")
        .gives("WA", "");
    archive.write("fails.rs", "fn main() { panic!() }");
    archive
        .judge(&["p", "--solution=fails.rs"])
        .gives("RE", "the input is in the file `pair.in`");
    let copies = r#"fn main() {
        std::fs::write("pair.out", std::io::read_to_string(std::io::stdin()).unwrap()).unwrap() }"#;
    archive.case("p/1", "5", "5").write("copies.rs", copies);
    archive
        .judge(&["p", "--solution=copies.rs"])
        .gives("WA", "");
}

#[test]
fn input_and_output_stand_for_the_files_and_a_bundle_opens_them() {
    let archive = pairs();
    archive
        .write("problems/p.rs", module(SUM))
        .judge(&[])
        .exits(0)
        .gives("AC", "");
    archive.run(&["bundle", "p", "-o", "sent.rs"]).exits(0);
    let at_root = |program| {
        let mut command = Command::new(program);
        command.current_dir(archive.root());
        command
    };
    Ran::of(at_root("rustc".into()).args(["--edition=2021", "sent.rs"])).exits(0);
    Ran::of(&mut at_root(archive.write("pair.in", "40 2").path("sent"))).exits(0);
    assert_eq!(archive.read("pair.out"), "42\n");
}

#[test]
fn a_bundle_opens_the_files_of_its_cases_and_refuses_to_choose() {
    let archive = Folder::archive();
    archive.problem("p", SUM).case("p/big/1", "2 3", "5");
    archive.write(
        "cases/p/problem.toml",
        format!("[[group]]\nname = 'big'\n{KEYS}"),
    );
    archive
        .run(&["bundle", "p"])
        .exits(0)
        .says(r#"File::open("pair.in")"#);
    archive
        .case("p/small/1", "1 1", "2")
        .run(&["bundle", "p"])
        .exits(2)
        .says("`big/1` and `small/1` differ");
}
