//! After random edits to an archive, `run --changed` agrees with a fresh run.

use std::fs;

use casebook::prelude::Rng;
use serde_json::{Value, json};

use super::{MEMORY, reused};
use crate::scripts::ADD;
use crate::support::{Folder, Ran, SUM, module, named};

/// Something that the property test edits. Its first version passes, and its second fails a case.
struct Knob {
    /// A file, or one of the names that [`judge_with`] turns into a flag or a variable.
    name: &'static str,
    versions: [String; 2],
}

fn knob(name: &'static str, text: &str, right: &str, wrong: &str) -> Knob {
    assert!(text.contains(right), "{name}");
    Knob {
        name,
        versions: [text.into(), text.replace(right, wrong)],
    }
}

/// Returns the knobs of an archive that has every kind of program, case and setting.
fn knobs(archive: &Folder) -> Vec<Knob> {
    let with_library = SUM.replace("a + b", "a + b + crate::lib::EXTRA");
    let rust_source = module(&with_library) + &named("other", SUM, "");
    let data_file = archive.path("data/extra");
    let script = format!(
        "# import helper\n. \"${{0%/*}}/helper.sh\"; read a b; read data <{data_file:?}\n\
         echo $((a + b + HELPER + data + SET + PASSED))"
    );
    let script_toml = "env = { SET = '0' }\n[[solution]]\nfile = 'a.sh'";
    let checked_toml = "checker = { file = 'judge.sh', protocol = 'codejam', args = ['0'] }
        generator = { file = 'make.sh' }
        solution = [{ name = 'main', file = 'a.sh' }, { name = 'author', file = 'b.sh' }]
        case = [{ name = 'made', seed = 1, answer_from = 'author' }]";
    let checker = r#"read found <"$2"; read answer <"$3"; [ $((found + $4)) = "$answer" ]"#;
    let talk_toml = "interactor = { file = 'judge.sh', protocol = 'kattis' }
        solution = [{ file = 'a.sh' }]
        grader = [{ files = ['grader.sh'] }]";
    let interactor = "echo 1 2; read sum; [ $sum = 3 ] && exit 42; exit 43";
    let inline_toml = "absolute_tolerance = 0.5
        case = [{ name = 'inline', input = '1 1', output = '2.25' }]";
    vec![
        knob(
            "problems/_lib/mod.rs",
            "pub const EXTRA: i64 = 0;",
            "= 0",
            "= 1",
        ),
        knob("problems/rust.rs", &rust_source, "a + b + ", "a - b + "),
        knob("cases/rust/1.in", "1 2", "1", "2"),
        knob("cases/rust/1.ans", "3", "3", "4"),
        knob("cases/rust/problem.toml", inline_toml, "0.5", "0.1"),
        knob("cases/script/a.sh", &script, "a + b", "a - b"),
        knob("cases/script/helper.sh", "HELPER=0", "0", "1"),
        knob("cases/script/problem.toml", script_toml, "'0'", "'1'"),
        knob("cases/script/1.in", "1 2\n", "1", "2"),
        knob("cases/script/1.ans", "3\n", "3", "4"),
        knob("data/extra", "0\n", "0", "1"),
        knob("cases/checked/problem.toml", checked_toml, "['0']", "['1']"),
        knob("cases/checked/judge.sh", checker, " = ", " != "),
        knob("cases/checked/make.sh", "echo 2 2", "2 2", "2 3"),
        knob("cases/checked/a.sh", "read a b; echo $((a * b))", "*", "-"),
        knob("cases/checked/b.sh", ADD, "+", "-"),
        knob(
            "cases/talk/problem.toml",
            talk_toml,
            "'grader.sh'",
            "'a.sh'",
        ),
        knob("cases/talk/judge.sh", interactor, "= 3", "= 4"),
        knob("cases/talk/a.sh", "add() { echo $(($1 + $2)); }", "+", "-"),
        knob(
            "cases/talk/grader.sh",
            r#". "${0%/*}/a.sh"; read a b; add $a $b"#,
            "$b",
            "$a",
        ),
        knob("flag", "--env=OTHER=1", "OTHER", "SET"),
        knob("variable", "0", "0", "1"),
    ]
}

/// Runs `run --format json` with the flag and the variable that the archive's files of those names
/// hold.
fn judge_with(archive: &Folder, more: &[&str]) -> Ran {
    let flag = archive.read("flag");
    let mut command = archive.command(&[&["run", "--format=json", &flag], more].concat());
    Ran::of(command.env("PASSED", archive.read("variable")))
}

/// Returns all of a report that does not depend on the machine.
fn lasting_results(ran: &Ran) -> Value {
    let mut report = ran.json();
    for case in report["cases"].as_array_mut().unwrap() {
        for field in [
            "cached", "cpu_ms", "wall_ms", "peak_kib", "killed", "warnings",
        ] {
            case.as_object_mut().unwrap().remove(field);
        }
    }
    json!([
        ran.code,
        report["problems"],
        report["cases"],
        report["errors"]
    ])
}

#[test]
fn changed_always_agrees_with_a_fresh_run() {
    const SEED: u64 = 23;

    let archive = Folder::archive();
    archive.write("cases/talk/1.in", "").write(
        "runner.toml",
        "languages.sh = { extensions = ['sh'], run = ['sh', '{source}'] }
         sandbox = { read = ['data'], env = ['PASSED'] }",
    );
    let knobs = knobs(&archive);
    for knob in &knobs {
        archive.write(knob.name, &knob.versions[0]);
    }
    let case_count = judge_with(&archive, &[]).exits(0).verdicts().len();

    let mut reused_total = 0;
    let mut compare = |step: &str| {
        let changed = judge_with(&archive, &["--changed"]);
        // The fresh run leaves no record, so that the next step starts from that of `--changed`.
        let kept_memory = archive.path("kept-memory");
        fs::rename(archive.path(MEMORY), &kept_memory).unwrap();
        let fresh = judge_with(&archive, &[]);
        archive.remove(MEMORY);
        fs::rename(&kept_memory, archive.path(MEMORY)).unwrap();

        let context = format!("seed {SEED}, {step}");
        assert_eq!(
            lasting_results(&changed),
            lasting_results(&fresh),
            "{context}"
        );
        reused_total += reused(&changed).len();
        changed
    };

    // Each knob breaks a pass by itself, in a random order. Then several knobs change at once.
    let mut rng = Rng::new(SEED);
    for index in rng.permutation(knobs.len()) {
        let Knob { name, versions } = &knobs[index];
        archive.write(name, &versions[1]);
        assert_ne!(compare(name).code, Some(0), "{name} changes no verdict");
        archive.write(name, &versions[0]);
        judge_with(&archive, &["--changed"]).exits(0);
    }
    assert_eq!(reused(&compare("no edit")).len(), case_count);
    for step in 0..25 {
        for _ in 0..rng.range(1..=3) {
            let knob = rng.choose(&knobs);
            archive.write(knob.name, &knob.versions[usize::from(rng.chance(0.25))]);
        }
        compare(&format!("step {step}"));
    }
    assert!(
        reused_total > 3 * knobs.len(),
        "only {reused_total} were reused"
    );
}
