//! `casebook bundle`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{FOUNDING, Folder, REPOSITORY, Ran, SUM, casebook, module};

/// An archive of the code that bundlers get wrong.
fn traps() -> Folder {
    let archive = Folder::archive();
    for file in include_str!("../fixtures/bundle-traps.txt")
        .split("\n== ")
        .skip(1)
    {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        archive.write(name, format!("{text}\n"));
    }
    archive
}

/// Compiles `source` with bare `rustc` as both editions, and returns the executable.
#[track_caller]
pub fn compile(folder: &Folder, source: &str) -> PathBuf {
    folder.write("bare/main.rs", source);
    for flags in [
        ["--edition=2024", "--emit=metadata"],
        ["--edition=2021", "--emit=link"],
    ] {
        let mut rustc = Command::new("rustc");
        rustc
            .current_dir(folder.path("bare"))
            .args(flags)
            .args(["-Dwarnings", "main.rs"]);
        Ran::of(&mut rustc).exits(0);
    }
    folder.path("bare/main")
}

pub fn execute(program: &Path, input: &Path) -> Ran {
    Ran::of(Command::new(program).stdin(File::open(input).unwrap()))
}

/// Bundles a problem, and checks that the bundle has no excess and gives the exact answer.
#[track_caller]
fn bundled(archive: &Folder, id: &str) -> Ran {
    let ran = archive.run(&["bundle", id]);
    ran.exits(0).says("passed 1 case");
    for excess in ["UNWANTED", "inventory", "libc", "#[test]", "Rng"] {
        assert!(!ran.stdout.contains(excess), "{excess:?} in: {ran}");
    }
    let program = compile(archive, &ran.stdout);
    let answer = execute(&program, &archive.path(&format!("cases/{id}/1.in")));
    assert_eq!(
        answer.exits(0).stdout,
        archive.read(&format!("cases/{id}/1.ans"))
    );
    ran
}

#[test]
fn library_macros_and_cfg_pairs_work_below_the_solution() {
    let archive = traps();
    let ran = bundled(&archive, "macros");
    ran.says("input.read();   // spaced   as   written\n")
        .says("fn narrow")
        .lacks("register!");
    let place = |text| ran.stdout.find(text).unwrap();
    assert!(place("The idea comes first") < place("macro_rules! twice"));
    assert!(place("macro_rules! twice") < place("fn main"));
    // Here the order of the text decides which macro is meant.
    bundled(&archive, "shadow");
}

#[test]
fn the_problem_is_the_one_whose_folder_this_is() {
    let archive = Folder::archive();
    archive.problem("sum", SUM).case("sum/1", "1 2", "3");
    Ran::of(&mut casebook(archive.path("cases/sum"), &["bundle"]))
        .exits(0)
        .says("Bundled sum:");
    archive
        .run(&["bundle"])
        .exits(2)
        .says("give the problem's id");
    assert!(
        archive
            .run(&["bundle", "sum", "-o", "-"])
            .exits(0)
            .stdout
            .contains("fn main")
    );
    assert!(!archive.path("-").exists());
}

#[test]
fn a_module_may_ask_for_the_cfg_of_judges_without_a_warning() {
    let archive = Folder::archive();
    let source = module(&format!("#[cfg(ONLINE_JUDGE)] let _ = 0; {SUM}"));
    archive.write("problems/sum.rs", source.replace("#![allow(warnings)]", ""));
    archive
        .case("sum/1", "1 2", "3")
        .run(&["run"])
        .exits(0)
        .lacks("ONLINE_JUDGE");
}

#[test]
fn imports_and_impls_in_other_files_are_followed() {
    bundled(&traps(), "imports")
        .lacks("macro_rules! twice")
        .lacks("note:");
}

#[test]
fn a_path_that_a_macro_builds_falls_back_to_a_larger_bundle() {
    bundled(&traps(), "built-path").says("a smaller bundle did not compile");
}

#[test]
fn a_folder_gives_only_the_chosen_solution() {
    let archive = traps();
    bundled(&archive, "folder")
        .lacks("Brute")
        .lacks("mod judge")
        .lacks("register!");
    let brute = archive.run(&["bundle", "folder", "--solution", "brute"]);
    brute.exits(0).says("struct Brute").lacks("struct Fast");
    archive
        .run(&["bundle", "folder", "--solution", "brut"])
        .exits(2)
        .says("`brute`");
}

#[test]
fn text_survives_includes_and_windows_line_endings() {
    let archive = traps();
    let source = archive.read("problems/text/mod.rs").replace('\n', "\r\n");
    archive.write("problems/text/mod.rs", format!("\u{feff}{source}"));
    bundled(&archive, "text")
        .says("//! Größe, 大きさ.\n")
        .says("// ünd\n");
}

#[test]
fn the_stack_is_large_and_output_is_flushed_however_the_solution_ends() {
    let archive = traps();
    let ran = archive.run(&["bundle", "endings"]);
    ran.exits(0)
        .says("only compiled, since the problem has no cases");
    let program = compile(&archive, &ran.stdout);
    for (ending, code) in [("return", 0), ("panic", 101), ("exit", 7), ("thread", 8)] {
        let ended = execute(&program, &archive.write("input", ending).path("input"));
        assert_eq!(ended.exits(code).stdout, "50000", "{ending}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_heap_has_its_room_where_a_judge_limits_address_space() {
    let archive = Folder::archive();
    let body = r#"write!(out, "{}", std::hint::black_box(vec![0_u8; 1200 << 20]).len() >> 20);"#;
    archive
        .problem("heap", body)
        .write("cases/heap/problem.toml", "memory_limit = \"2GiB\"");
    let program = compile(&archive, &archive.run(&["bundle", "heap"]).exits(0).stdout);
    let limited = ["-c", "ulimit -v 2097152 && exec \"$0\""];
    assert_eq!(
        Ran::of(Command::new("sh").args(limited).arg(program))
            .exits(0)
            .stdout,
        "1200"
    );
}

#[test]
fn only_an_unedited_bundle_is_replaced() {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .case("sum/1", "1 2", "3")
        .write("mine.rs", "// mine\n");
    let bundle_to = |file| archive.run(&["bundle", "sum", "-o", file]);
    bundle_to("mine.rs").exits(2).says("mine.rs exists");
    assert_eq!(archive.read("mine.rs"), "// mine\n");
    bundle_to("cases").exits(2).says("cases exists");

    assert_eq!(
        bundle_to("out.rs")
            .exits(0)
            .says("of 64")
            .lacks("warning")
            .stdout,
        ""
    );
    archive.problem("sum", &format!("{SUM} /* second */"));
    archive.write("runner.toml", "[bundle]\nsize_limit = \"1KB\"\n");
    bundle_to("out.rs")
        .exits(0)
        .says("warning")
        .says("over the limit of 1024");
    assert!(archive.read("out.rs").contains("/* second */"));

    let edited = archive.read("out.rs").replace("second", "edited");
    archive.write("out.rs", &edited);
    bundle_to("out.rs").exits(2);
    assert_eq!(archive.read("out.rs"), edited);
}

#[test]
fn a_bundle_that_fails_is_not_handed_over() {
    let archive = Folder::archive();
    archive.case("sum/1", "1 2", "3");
    let refused = |body: &str, reason| {
        archive
            .problem("sum", body)
            .run(&["bundle", "sum", "-o", "out.rs"])
            .exits(1)
            .says(reason);
        assert!(!archive.path("out.rs").exists());
    };
    refused("missing();", "cannot find function `missing`");
    refused(
        r#"write!(out, "{}", env!("CARGO_PKG_NAME"));"#,
        "needs `CARGO_PKG_NAME`",
    );

    // The module passes, so this shows that it is the bundle that is judged.
    refused(
        r#"write!(out, "{}", if file!().contains("problems") { 3 } else { 4 });"#,
        "WA sum::1",
    );
    archive
        .run(&["bundle", "sum", "--no-judge"])
        .exits(0)
        .says("only compiled");

    refused(
        r#"if let Some(n) = Some(3) && n > 0 { write!(out, "{n}"); }"#,
        "--edition 2024",
    );
    archive
        .run(&["bundle", "sum", "--edition", "2024"])
        .exits(0)
        .says("passed 1 case");
}

#[test]
fn what_cannot_be_judged_is_only_compiled() {
    let archive = Folder::archive();
    archive.problem("sum", SUM).write("cases/sum/1.in", "1 2");
    archive
        .run(&["bundle", "sum"])
        .exits(0)
        .says("ran 1 with no answer to check against");
    archive.write("cases/sum/problem.toml", "interactive = true");
    archive
        .run(&["bundle", "sum"])
        .exits(0)
        .says("only compiled, since the problem has no interactor");
    for setting in ["objective = 'max'", "passes = 2"] {
        archive.write("cases/sum/problem.toml", setting);
        archive
            .run(&["bundle", "sum"])
            .exits(0)
            .says("only compiled, since the problem needs a checker and has none");
    }
}

#[test]
fn the_founding_problems_bundle_and_pass_their_cases() {
    let folder = Folder::empty();
    for id in FOUNDING.into_iter().chain(["examples/first_bad_commit"]) {
        let ran = Ran::of(&mut casebook(REPOSITORY, &["bundle", id]));
        ran.exits(0)
            .says("; passed ")
            .lacks("note:")
            .lacks("warning:")
            .lacks("Rng");
        ran.lacks("mod brute")
            .lacks("mod wrong")
            .lacks("mod checker")
            .lacks("mod tests");
        compile(&folder, &ran.stdout);
    }
}
