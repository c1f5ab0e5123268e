//! Solutions, checkers, validators and generators that are no modules, in plain Rust and in `sh`.

use std::process::Command;

use crate::scripts::{ADD, shell_problem, table};
use crate::support::{CASEBOOK, Folder, Ran, SUM, module, symlink};

/// Runs the problem with this script as `judge.sh`.
fn judged_by(folder: &Folder, script: &str) -> Ran {
    folder.write("cases/p/judge.sh", script).judge(&[])
}

/// A folder in no archive, with one case under `tests/`.
fn loose() -> Folder {
    let folder = Folder::empty();
    folder
        .write("tests/1.in", "1 2\n")
        .write("tests/1.ans", "3\n");
    folder
}

fn judge_file(folder: &Folder, file: &str, flags: &[&str]) -> Ran {
    folder.judge(&[&["--solution", file, "--cases", "tests/"], flags].concat())
}

#[test]
fn a_plain_rust_file_gets_each_verdict() {
    let source = r#"use std::hint::black_box;
        fn deeper(n: u64) -> u64 { black_box(&[n; 64]); black_box(deeper(n + 1)) + 1 }
        fn main() {
            match std::io::read_to_string(std::io::stdin()).unwrap().trim() {
                "ac" => println!("3"),
                "wa" => println!("4"),
                "tle" => loop { black_box(0); },
                "mle" => drop(black_box(vec![1u8; 100 << 20])),
                "ole" => loop { println!("{:999}", 3) },
                "overflow" => drop(deeper(0)),
                _ => panic!("out of cheese"),
            }
        }"#;
    let folder = Folder::empty();
    let limits = "time_limit = 0.5\nmemory_limit = 32\noutput_limit = 1";
    folder
        .write("a.rs", source)
        .write("tests/problem.toml", limits);
    for (case, verdict, message) in [
        ("ac", "AC", ""),
        ("wa", "WA", "expected `3`, found `4`"),
        ("tle", "TLE", "CPU time limit of 500 ms"),
        ("mle", "MLE", "memory limit of 32 MiB"),
        ("ole", "OLE", "output limit of 1 MiB"),
        ("overflow", "RE", "stack overflow"),
        ("panic", "RE", "exit code 101"),
    ] {
        folder.write("tests/1.in", case).write("tests/1.ans", "3");
        judge_file(&folder, "a.rs", &[]).gives(verdict, message);
    }
}

#[test]
fn rust_is_built_and_blamed_in_the_edition_that_it_was_written_for() {
    let folder = loose();
    for body in [
        r#"let gen = 3; println!("{}", gen);"#,
        r#"if let Some(n) = Some(3) && n > 0 { println!("{n}") }"#,
    ] {
        folder.write("a.rs", format!("fn main() {{ {body} }}"));
        judge_file(&folder, "a.rs", &[]).gives("AC", "");
        folder.write("a.rs", format!("fn main() {{ {body}\n missing(); }}"));
        let ran = judge_file(&folder, "a.rs", &[]);
        ran.exits(1)
            .says("--> a.rs:2")
            .lacks("reserved")
            .lacks("2024")
            .gives("CE", "`missing`");
    }
}

#[test]
fn checked_catches_an_overflow_in_a_rust_file() {
    let folder = loose();
    folder.write(
        "a.rs",
        r#"fn main() { println!("{}", std::hint::black_box(255u8) + 4) }"#,
    );
    judge_file(&folder, "a.rs", &[]).gives("AC", "");
    judge_file(&folder, "a.rs", &["--checked"])
        .says("with overflow")
        .gives("RE", "exit code 101");
}

#[test]
fn a_rust_file_is_rebuilt_when_its_module_changes() {
    let folder = loose();
    let file = "a b/$(x); 'y' #*.rs";
    folder.write(file, r#"mod value; fn main() { println!("{}", value::N) }"#);
    for (value, verdict) in [(3, "AC"), (4, "WA")] {
        folder.write("a b/value.rs", format!("pub const N: u8 = {value};"));
        judge_file(&folder, file, &[]).gives(verdict, "");
    }
}

#[test]
fn a_module_given_as_a_file_is_judged_as_a_module() {
    let folder = Folder::archive();
    folder.problem("sum", SUM).case("sum/1", "1 2", "3");
    folder
        .judge(&["--solution=problems/sum.rs"])
        .gives("AC", "");

    // Outside an archive there is no `casebook` crate to build it with.
    let loose = Folder::empty();
    loose.write("copy.rs", module(SUM)).case("1", "1 2", "3");
    loose
        .run(&["run", "--solution=copy.rs", "--cases=cases"])
        .exits(1)
        .says("save it as problems/ID.rs");
}

#[test]
fn a_language_of_the_archive_is_rebuilt_only_for_new_content_or_flags() {
    let folder = shell_problem("");
    let language = |flag: &str| {
        let build = r#"echo "$3$4" >> "${1%/*}/log"; sh -n "$1" && cp "$1" "$2""#;
        format!(
            "[languages.sh]\nextensions = ['.sh']\nchecked = ['+']\nrun = ['sh', '{{dir}}/program']\n\
             build = ['sh', '-c', '{build}', 'sh', '{{source}}', '{{exe}}', '{flag}']"
        )
    };
    let builds = |args: &[&str]| {
        folder.judge(args).gives("AC", "");
        folder.read("cases/p/log").replace('\n', " ")
    };
    folder
        .write("runner.toml", language("a"))
        .open_to_programs();
    assert_eq!(builds(&[]), "a ");
    folder.write("cases/p/a.sh", ADD);
    assert_eq!(builds(&[]), "a ");
    assert_eq!(builds(&["--checked"]), "a a+ ");
    assert_eq!(builds(&[]), "a a+ ");
    folder.write("cases/p/a.sh", "echo 3");
    assert_eq!(builds(&[]), "a a+ a ");
    folder
        .write("runner.toml", language("b"))
        .open_to_programs();
    assert_eq!(builds(&[]), "a a+ a b ");
    folder
        .write("cases/p/a.sh", "if")
        .judge(&[])
        .exits(1)
        .gives("CE", "cases/p/a.sh");
}

#[test]
fn a_language_of_the_archive_is_held_to_the_limits() {
    let folder = shell_problem("time_limit = 0.5\nmemory_limit = 16\noutput_limit = 1");
    for (script, verdict, message) in [
        ("echo 4", "WA", "found `4`"),
        ("while :; do :; done", "TLE", "CPU time limit"),
        ("x=x; while :; do x=$x$x; done", "MLE", "memory limit"),
        ("yes 3", "OLE", "output limit"),
        ("echo 3; exit 9", "RE", "exit code 9"),
    ] {
        folder
            .write("cases/p/a.sh", script)
            .judge(&[])
            .exits(1)
            .gives(verdict, message);
    }
}

#[test]
fn a_problem_of_outside_programs_needs_no_cargo() {
    let folder = shell_problem("");
    symlink("/bin/sh", folder.path("sh")).unwrap();
    let mut command = folder.command(&["run", "--format", "json"]);
    Ran::of(command.env("PATH", folder.root()).env_remove("CARGO"))
        .exits(0)
        .gives("AC", "");
}

#[test]
fn a_missing_compiler_is_named() {
    let folder = loose();
    for (file, compiler) in [
        ("a.rs", "rustc"),
        ("a.c", "gcc"),
        ("a.cc", "g++"),
        ("a.py", "python3"),
        ("a.java", "javac"),
    ] {
        let mut command = folder.write(file, "").command(&["run", "--solution", file]);
        let ran = Ran::of(command.env("PATH", folder.root()));
        ran.exits(2).says(&format!(
            "`{compiler}` is not installed, and {file} needs it"
        ));
    }
}

#[test]
fn a_program_that_cannot_be_built_at_all_is_an_error_with_a_cure() {
    let folder = shell_problem("");
    folder
        .write("a.zig", "")
        .write("mixed/a.sh", "")
        .write("mixed/b.rs", "");
    folder.write("two/a.sh", "").write("two/b.sh", "");
    for (file, message) in [
        ("a.zig", "add one under [languages]"),
        ("mixed", "several languages"),
        ("two", "name one file `main`"),
    ] {
        folder
            .run(&["run", "--solution", file])
            .exits(2)
            .says(message);
    }
    for (keys, message) in [
        ("file = 'gone.sh'", "there is no source at cases/p/gone.sh"),
        ("file = 'a.sh'\nlanguage = 'pyton'", "cpp, python,"),
        (
            "file = '../../two'\nlanguage = 'c'",
            "no source in the language `c`",
        ),
    ] {
        folder.write("cases/p/problem.toml", format!("[[solution]]\n{keys}"));
        folder.run(&["run"]).exits(2).says(message);
    }
    folder.write("runner.toml", "[languages.sh]\nextensions = ['sh']");
    folder
        .run(&["run"])
        .exits(2)
        .says("[languages.sh] needs `run`");
}

/// Runs the failed case's `rerun` command as a shell would.
fn rerun(folder: &Folder, failure: &serde_json::Value) -> Ran {
    let line = failure["rerun"]
        .as_str()
        .unwrap()
        .replacen("casebook", "\"$0\"", 1);
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{line} --format json"), CASEBOOK])
        .current_dir(folder.root());
    Ran::of(
        shell
            .env("XDG_CACHE_HOME", folder.path(".cache"))
            .env_remove("CARGO_TARGET_DIR"),
    )
}

#[test]
fn a_file_is_judged_in_any_folder_and_the_rerun_command_works_there() {
    let folder = loose();
    let file = "it's $a.rs";
    folder.write(file, r#"fn main() { println!("4") }"#);
    let flags = ["--time-limit", "1500ms", "--memory-limit", "64"];
    let failure = judge_file(&folder, file, &flags)
        .exits(1)
        .gives("WA", "found `4`");
    let names = |path| folder.path(path).read_dir().unwrap().count();
    assert_eq!(
        (names(""), names("tests")),
        (3, 2),
        "only the cache of the test is new"
    );

    folder.write("tests/2.in", "").write("tests/2.ans", "4");
    let again = rerun(&folder, &failure).exits(1).gives("WA", "found `4`");
    assert_eq!(again["time_limit_ms"], 1500.0);
    assert_eq!(again["memory_limit_kib"], 64 << 10);
}

#[test]
fn the_rerun_command_of_a_file_and_a_folder_works_in_an_archive() {
    let folder = shell_problem("");
    folder
        .write("b.sh", "echo 4")
        .write("tests/1.in", "")
        .write("tests/1.ans", "3");
    let failure = judge_file(&folder, "b.sh", &[]).gives("WA", "found `4`");
    rerun(&folder, &failure).exits(1).gives("WA", "found `4`");
}

#[test]
fn a_folder_is_one_program() {
    let folder = loose();
    folder.write("it/main.rs", r#"mod a; fn main() { println!("{}", a::N) }"#);
    folder
        .write("it/a.rs", "pub const N: u8 = 3;")
        .write("it/notes.txt", "");
    judge_file(&folder, "it", &[]).gives("AC", "");
}

#[test]
fn build_and_run_scripts_work_on_a_copy() {
    let folder = loose();
    folder
        .write("it/run", "#!/bin/sh\necho 3")
        .write("it/build/notes", "");
    judge_file(&folder, "it", &[]).gives("AC", "");
    folder
        .remove("it")
        .write("it/build", "#!/bin/sh\ncp script run");
    folder.write("it/script", format!("#!/bin/sh\n{ADD}"));
    judge_file(&folder, "it", &[]).gives("AC", "");
    assert!(!folder.path("it/run").exists());
    folder.write("it/script", "#!/bin/sh\necho 4");
    judge_file(&folder, "it", &[]).gives("WA", "found `4`");
    folder.write("it/build", "#!/bin/sh\n");
    judge_file(&folder, "it", &[]).gives("CE", "did not create an executable `run`");
    folder.write("it/build", "#!/bin/sh\necho no luck >&2; exit 1");
    judge_file(&folder, "it", &[]).gives("CE", "no luck");
}

#[test]
fn a_testlib_checker_gets_input_output_answer_and_its_arguments() {
    let checker = table("[checker]", "testlib");
    let folder = shell_problem(&format!("checker_args = ['c']\n{checker}args = ['a b']"));
    // The paths hold in a process that has inherited no open file.
    let script = r#"exec 3<&- 4<&- 5<&-; echo $(cat "$1" "$2" "$3") "$4|$5|$#" >&2; exit 1"#;
    judged_by(folder.write("cases/p/a.sh", "echo 4"), script).gives("WA", "1 2 4 3 a b|c|5");
}

#[test]
fn a_kattis_checker_gets_input_answer_a_folder_and_its_arguments() {
    let checker = table("[checker]", "kattis");
    let folder = shell_problem(&format!("checker_args = ['c']\n{checker}args = ['a b']"));
    let script = r#"echo $(cat "$1" "$2" -) "$4|$5|$#" > "$3"judgemessage.txt; exit 43"#;
    judged_by(folder.write("cases/p/a.sh", "echo 4"), script).gives("WA", "1 2 3 4 a b|c|5");
}

#[test]
fn each_exit_code_of_a_testlib_checker_has_its_verdict() {
    let folder = shell_problem(&table("[checker]", "testlib"));
    let says =
        |words: &str, code: i32| judged_by(&folder, &format!("echo '{words}' >&2; exit {code}"));
    says("ok", 0).exits(0).lacks("unread").gives("AC", "");
    for code in [1, 2, 4, 8] {
        says("too small", code).exits(1).gives("WA", "too small");
    }
    for code in [3, 5, 42, 43] {
        says("FAIL", code)
            .exits(3)
            .gives("JE", &format!("checker failed: exit code {code}: FAIL"));
    }
    says("points 0.5", 7).exits(1).gives("PC", "it earns 50%");
    says("a note\npartially correct (0)", 0).gives("JE", "full_score");
    says("Traceback (most recent call last):", 1).gives("JE", "Traceback");
    says("found Traceback (most recent call last):", 1).gives("WA", "found");
    says("", 1).gives("WA", "gave no reason");
    judged_by(&folder, "kill -SEGV $$").gives("JE", "SIGSEGV");
}

#[test]
fn each_ending_of_a_kattis_checker_has_its_verdict() {
    let folder = shell_problem(&table("[checker]", "kattis"));
    for (script, verdict, message) in [
        ("exit 42", "AC", ""),
        (
            "echo too small > $3/teammessage.txt; exit 43",
            "WA",
            "too small",
        ),
        ("echo too large >&2; exit 43", "WA", "too large"),
        ("exit 0", "JE", "the Kattis protocol expects 42 or 43"),
        (
            "echo bad answer > $3/judgeerror.txt; exit 1",
            "JE",
            "exit code 1: bad answer",
        ),
        ("kill -ABRT $$", "JE", "SIGABRT"),
        (
            "echo 7 > $3/score.txt; exit 42",
            "JE",
            "7, which is not between 0 and 1; set `full_score`",
        ),
        ("echo > $3/nextpass.in; exit 42", "JE", "another pass"),
    ] {
        judged_by(&folder, script).gives(verdict, message);
    }
}

#[test]
fn feedback_on_one_case_is_gone_by_the_next() {
    let folder = shell_problem(&table("[checker]", "kattis"));
    folder.case("p/2", "1 2\n", "3\n");
    folder.write(
        "cases/p/judge.sh",
        "test -e $3/seen && exit 43; echo > $3/seen; exit 42",
    );
    assert_eq!(folder.judge(&["-j1"]).verdicts(), ["p::1 AC", "p::2 AC"]);
}

#[test]
fn a_checker_that_does_not_compile_is_a_judge_error() {
    let folder = shell_problem("[checker]\nfile = 'check.rs'\nprotocol = 'testlib'");
    folder.write("cases/p/check.rs", "fn main() { missing() }");
    folder
        .judge(&[])
        .exits(3)
        .says("`missing`")
        .gives("JE", "cannot build the checker");
}

#[test]
fn without_an_answer_an_outside_checker_can_only_reject() {
    let folder = shell_problem(&table("[checker]", "testlib"));
    folder.remove("cases/p/1.ans");
    judged_by(&folder, r#"cmp "$2" "$3""#).gives("RAN", "there is no answer");
    judged_by(&folder, "echo malformed; exit 2").gives("WA", "malformed");
}

/// Audits the problem with this script as `judge.sh`.
fn verified_by(folder: &Folder, script: &str) -> Ran {
    folder.write("cases/p/judge.sh", script).run(&["verify"])
}

#[test]
fn a_validator_gets_the_input_and_its_arguments() {
    for (protocol, refusal) in [("testlib", 3), ("kattis", 43)] {
        let validator = table("[[validator]]", protocol);
        let folder = shell_problem(&format!(
            "validator_args = ['c']\n{validator}args = ['a b']"
        ));
        let script = format!(r#"echo $(cat) "$1|$2|$#" >&2; exit {refusal}"#);
        verified_by(&folder, &script).exits(1).says("1 2 a b|c|2");
    }
}

#[test]
fn each_ending_of_a_testlib_validator_has_its_meaning() {
    let folder = shell_problem(&table("[[validator]]", "testlib"));
    verified_by(&folder, "exit 0").exits(0).says("1 validator");
    verified_by(&folder, "echo FAIL too large >&2; exit 3")
        .exits(1)
        .says("FAIL too large");
    for code in [1, 42] {
        let ran = verified_by(&folder, &format!("exit {code}"));
        ran.exits(3)
            .says(&format!("the validator failed: exit code {code}"));
    }
    verified_by(&folder, "kill -SEGV $$")
        .exits(3)
        .says("SIGSEGV");
}

#[test]
fn each_ending_of_a_kattis_validator_has_its_meaning() {
    let folder = shell_problem(&table("[[validator]]", "kattis"));
    verified_by(&folder, "exit 42").exits(0).says("1 validator");
    for ending in ["exit 43", "exit 1", "kill -ABRT $$"] {
        verified_by(&folder, &format!("echo too large; {ending}"))
            .exits(1)
            .says("too large");
    }
    verified_by(&folder, "exit 0")
        .exits(1)
        .says("only 42 means valid");
    verified_by(&folder, "kill -SEGV $$")
        .exits(3)
        .says("the validator failed: killed by SIGSEGV");
}

#[test]
fn a_generator_gets_the_seed_and_the_size() {
    let case = "[[case]]\nname = 'made'\nseed = 7\nsize = 5\n[generator]\nfile = 'judge.sh'";
    let show = r#"echo "$1|$2|$#" >&2; exit 1"#;
    for (args, shown) in [
        ("", "7|5|2"),
        ("args = ['-n={size}', '{seed} x']", "-n=5|7 x|2"),
    ] {
        let folder = shell_problem(&format!("{case}\n{args}"));
        folder
            .remove("cases/p/1.in")
            .remove("cases/p/1.ans")
            .write("b.sh", "echo 0");
        let failed = format!("the generator failed: exit code 1: {shown}");
        judged_by(&folder, show).exits(3).gives("JE", &failed);
        folder.write("cases/p/judge.sh", "echo 20 22");
        folder
            .judge(&["--solution", "b.sh"])
            .gives("WA", "expected `42`, found `0`");
    }
}

#[test]
fn stress_takes_files_and_an_outside_generator() {
    let folder = shell_problem("[generator]\nfile = 'gen.sh'\nmax_size = 9");
    folder
        .write("cases/p/gen.sh", "echo $2 1")
        .write("right.sh", ADD);
    folder.write("wrong.sh", "read a b; echo $((a < 5 ? a + b : 0))");
    let stress = |solution| {
        let files = ["--solution", solution, "--against", "right.sh"];
        folder.run(&[&["stress", "p", "--seed=1", "--iterations=60"], &files[..]].concat())
    };
    stress("main").exits(0).says("No failure");
    stress("wrong.sh").exits(1).says("found `0`");
    folder.write("cases/p/gen.sh", "exit 9");
    stress("main")
        .exits(3)
        .says("the generator failed: exit code 9");
}

#[test]
fn no_judge_can_change_a_case_through_the_paths_that_it_gets() {
    let spoil = r#"for path in "$@"; do (echo 9 >"$path"); (echo 9 >>"$path"); done 2>/dev/null
        echo 'FAIL no such file' >&2; exit 3"#;
    for header in ["[checker]", "[interactor]"] {
        for (protocol, message) in [("testlib", "exit code 3"), ("kattis", "if it uses testlib")] {
            let folder = shell_problem(&table(header, protocol));
            judged_by(&folder, spoil).exits(3).gives("JE", message);
            assert_eq!(
                [folder.read("cases/p/1.in"), folder.read("cases/p/1.ans")],
                ["1 2\n", "3\n"]
            );
        }
    }
}

#[test]
fn a_thread_that_dies_in_another_language_is_named() {
    let folder = shell_problem("");
    let dies = r#"echo 'Exception in thread "Thread-0" java.lang.Error' >&2"#;
    folder.write("cases/p/a.sh", format!("{ADD}; {dies}"));
    let case = folder.judge(&[]).exits(0).gives("AC", "");
    assert!(
        case["warnings"][0]
            .as_str()
            .unwrap()
            .contains("a thread failed"),
        "{case}"
    );
    folder
        .write("cases/p/a.sh", dies)
        .judge(&[])
        .exits(1)
        .gives("WA", "a thread failed");
}

#[test]
fn verify_and_stress_show_what_a_crash_printed() {
    let folder = shell_problem("[generator]\nfile = 'gen.sh'");
    folder
        .write("cases/p/gen.sh", "echo 1 2")
        .write("good.sh", ADD);
    folder.write("cases/p/a.sh", "echo 'last words' >&2; exit 1");
    folder
        .run(&["verify"])
        .exits(1)
        .says("last words")
        .says("rerun: casebook run p::1");
    folder
        .run(&["stress", "p", "--solution", "good.sh"])
        .exits(3)
        .says("last words");
}
