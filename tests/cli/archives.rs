//! Archives and their modules: what is found, what is built again, and the commands that make them.

use std::fs::{self, File};

use crate::support::{Folder, Ran, SUM, module, solution};

/// The module with which the README starts.
const SUM_RS: &str = r#"//! Adds two integers.
use casebook::prelude::*;

struct Sum;

impl Problem for Sum {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let a: i64 = input.read();
        let b: i64 = input.read();
        writeln!(out, "{}", a + b);
    }
}

register!(Sum);
"#;

#[test]
fn a_dropped_in_module_is_judged_beside_one_that_does_not_compile() {
    let archive = Folder::archive();
    archive.write("problems/sum.rs", SUM_RS).case("sum/sample/1", "1 2\n", "3\n");
    let ran = archive.judge(&[]);
    let case = ran.exits(0).gives("AC", "");
    assert_eq!(ran.stderr, "");
    assert!(ran.json()["format"] == 1 && case["solution"] == "main" && case["case"] == "sample/1");
    assert!(["cpu_ms", "wall_ms", "peak_kib"].iter().all(|key| case[key].is_number()));

    archive.write("problems/broken.rs", "fn oops( {");
    assert_eq!(
        archive.judge(&[]).exits(1).verdicts(),
        ["broken::(no cases) CE", "sum::sample/1 AC"]
    );
    archive.case("broken/1", "", "").case("broken/2", "", "");
    let ran = archive.judge(&[]);
    assert_eq!(ran.exits(1).verdicts(), ["broken::1 CE", "broken::2 CE", "sum::sample/1 AC"]);
    assert!(ran.json()["cases"][0]["cpu_ms"].is_null());
    let ran = archive.run(&["-C", "problems/_lib", "run"]);
    ran.exits(1).says("unclosed delimiter").says("--> problems/broken.rs:1:").says("1 AC, 2 CE");
}

#[test]
fn what_cannot_be_judged_never_looks_like_success() {
    let archive = Folder::archive();
    archive.run(&["run"]).exits(2).says("the archive has no problems");
    archive.problem("caseless", SUM);
    archive.run(&["run"]).exits(2).says("caseless: there are no cases");
    archive.problem("sum", SUM).case("sum/1", "1 2", "3");
    archive.run(&["run"]).exits(0).says("warning: caseless: there are no cases");
    archive.run(&["run", "sum", "caseless"]).exits(2).says("error: caseless: there are no cases");

    let refused = |message: &str| {
        archive.run(&["run"]).exits(2).says(message).says("Failed: 1 AC");
    };
    archive.write("problems/odd.rs", "//! Nothing yet.");
    refused("problems/odd.rs: this module registers nothing");
    archive.case("odd/1", "1 2", "3");
    refused("problems/odd.rs: this module registers nothing");
    archive.write("problems/odd.rs", module(SUM) + &solution("Again", SUM) + "\nregister!(Again);");
    refused("problems/odd.rs:6: the solution name `main` is a duplicate");
    archive.write("problems/odd/mod.rs", module(SUM));
    refused("`odd` is both `odd.rs` and `odd/mod.rs`");
    archive.remove("problems/odd").write("problems/odd/inner.rs", module(SUM));
    refused("the id `odd` is a folder prefix of `odd/inner`");
    archive.remove("problems/odd").remove("problems/odd.rs");
    refused("cases/odd: these cases have no solution");

    Folder::empty().run(&["run"]).exits(2).says("there is no runner.toml");
}

#[test]
fn odd_ids_folder_problems_and_the_library_work() {
    let archive = Folder::archive();
    archive.write("problems/_lib/mod.rs", "pub fn add(a: i64, b: i64) -> i64 { a + b }");
    let with =
        |function| format!(r#"writeln!(out, "{{}}", {function}(input.read(), input.read()))"#);
    archive.problem("71d", &with("crate::lib::add")).problem("round 1/two-sum", SUM);
    archive.write("problems/fn/mod.rs", module(&with("part::add")) + "mod part;");
    archive.write("problems/fn/part.rs", "pub use crate::lib::add;");
    for ignored in ["_draft.rs", ".hidden.rs", "_old/a.rs", "71d.rs~", "notes.md"] {
        archive.write(&format!("problems/{ignored}"), "not Rust");
    }
    for id in ["71d", "fn", "round 1/two-sum"] {
        archive.case(&format!("{id}/1"), "1 2", "3");
    }
    let verdicts = archive.judge(&[]).exits(0).verdicts();
    assert_eq!(verdicts, ["71d::1 AC", "fn::1 AC", "round 1/two-sum::1 AC"]);
}

#[test]
fn init_new_list_and_solve_start_an_archive() {
    let folder = Folder::empty();
    folder.run(&["init", "a/b"]).exits(0);
    folder.run(&["-C", "a/b", "list"]).exits(0).says("example     1 case   The largest number");
    folder.run(&["init", "a/b"]).exits(2).says("is an archive already");
    folder.write("Cargo.toml", "mine").run(&["init"]).exits(2).says("Cargo.toml exists");
    assert!(folder.read("Cargo.toml") == "mine" && !folder.path("problems").exists());

    let archive = Folder::archive();
    let title = "A \"title\" */\nof two lines";
    archive.run(&["new", "cf/4a", "--title", title, "--url", "https://example.org/4a"]).exits(0);
    archive.case("cf/4a/1", "8", "8");
    assert_eq!(archive.run(&["run"]).exits(0).stderr, "");
    let listed = &archive.run(&["list", "--format", "json"]).exits(0).json()["problems"][0];
    assert!(listed["problem"] == "cf/4a" && listed["title"] == title && listed["cases"] == 1);

    let source = archive.read("problems/cf/4a.rs");
    for id in ["cf/4a", "cf", "cf/4a/b", "../up", "/root", "_x", "a::b", "a.rs", "x/mod", ""] {
        archive.run(&["new", id]).exits(2).says("error: ");
    }
    assert_eq!(archive.read("problems/cf/4a.rs"), source);
    archive.write("problems/_template.rs", "// {{id}}\n").run(&["new", "cf/4b"]).exits(0);
    assert_eq!(archive.read("problems/cf/4b.rs"), "// cf/4b\n");

    assert_eq!(archive.run_with(&["solve", "4a"], "42").exits(0).stdout, "42\n");
    let malformed = archive.run_with(&["solve", "4a"], "\n x");
    malformed.exits(101).says("input line 2, column 2: expected i64, found `x`");
    let saved = File::open(archive.write("saved", "\u{feff}7\r\n").path("saved")).unwrap();
    assert_eq!(Ran::of(archive.command(&["solve", "4a"]).stdin(saved)).exits(0).stdout, "7\n");
    archive.run(&["solve", "cf/4"]).exits(2).says("needs one problem, but 2 match");
    archive.write("problems/cf/4b.rs", "fn").run(&["solve", "4b"]).exits(1).says("not compile");
}

/// Replaces text with other text of the same length, and puts the modification time back.
fn edit_stealthily(archive: &Folder, file: &str, from: &str, to: &str) {
    let modified = fs::metadata(archive.path(file)).unwrap().modified().unwrap();
    archive.write(file, archive.read(file).replace(from, to));
    File::open(archive.path(file)).unwrap().set_modified(modified).unwrap();
}

/// An archive whose problem `p` prints a word from each kind of source.
fn many_sourced_archive() -> Folder {
    let archive = Folder::archive();
    let body = r#"out.words(["old", part::WORD, crate::lib::WORD, include_str!("a #1.txt"),
        near::WORD, near::far::WORD, near::FEATURE, option_env!("WORD").unwrap_or("old"),
        if cfg!(flagged) { "new" } else { "old" }]);"#;
    let word = r#"pub const WORD: &str = "old";"#;
    let feature = r#"pub const FEATURE: &str = if cfg!(feature = "on") { "new" } else { "old" };"#;
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let near = package("near") + "[features]\non = []\n[dependencies]\nfar.path = '../far'";
    let manifest = archive.read("problems/Cargo.toml") + "near = { path = '../near' }\n";
    archive
        .write("problems/p/mod.rs", module(body) + "mod part;")
        .write("problems/p/part.rs", word)
        .write("problems/p/a #1.txt", "old")
        .write("problems/_lib/mod.rs", word)
        .write("near/Cargo.toml", near)
        .write("near/src/lib.rs", format!("pub use far; {word} {feature}"))
        .write("far/Cargo.toml", package("far"))
        .write("far/src/lib.rs", word)
        .write("problems/Cargo.toml", manifest);
    archive
}

/// How many of the words of `p` are new.
#[track_caller]
fn news(archive: &Folder, env: &[(&str, &str)]) -> usize {
    let ran = Ran::of(archive.command(&["solve", "p"]).envs(env.iter().copied()));
    assert_eq!(ran.exits(0).stdout.split(' ').count(), 9, "{ran}");
    ran.stdout.matches("new").count()
}

#[test]
fn no_edit_slips_past_the_build_cache() {
    let archive = many_sourced_archive();
    assert_eq!(news(&archive, &[]), 0);
    let products = || {
        let slots = fs::read_dir(archive.path("target/casebook/plugins/casebook")).unwrap();
        let record = |slot: fs::DirEntry| fs::read(slot.path().join("record.json")).unwrap();
        slots.flatten().map(record).collect::<Vec<_>>()
    };
    let before = products();
    assert_eq!(news(&archive, &[]), 0);
    assert!(products() == before, "it was built again for nothing");

    edit_stealthily(&archive, "problems/p/mod.rs", "[\"old", "[\"new");
    assert_eq!(news(&archive, &[]), 1);
    let files = ["p/part.rs", "p/a #1.txt", "_lib/mod.rs"].map(|file| format!("problems/{file}"));
    let crates = ["near/src/lib.rs", "far/src/lib.rs"].map(String::from);
    for (file, count) in files.iter().chain(&crates).zip(2..) {
        let (old, new) =
            if file.ends_with("txt") { ("old", "new") } else { ("= \"old", "= \"new") };
        edit_stealthily(&archive, file, old, new);
        assert_eq!(news(&archive, &[]), count, "{file}");
    }
    let manifest = archive.read("problems/Cargo.toml");
    archive.write("problems/Cargo.toml", manifest.replace("near' }", "near', features = ['on'] }"));
    assert_eq!(news(&archive, &[]), 7);
    assert_eq!(news(&archive, &[("WORD", "new")]), 8);

    archive.write("far/src/lib.rs", "fn");
    archive.run(&["solve", "p"]).exits(2).says("cargo cannot build the crates");
}

#[test]
fn no_flag_slips_past_the_build_cache_in_another_target_folder() {
    let (archive, target) = (many_sourced_archive(), Folder::empty());
    archive.remove("target");
    let elsewhere = ("CARGO_TARGET_DIR", target.root().to_str().unwrap());
    assert_eq!(news(&archive, &[elsewhere]), 0);
    edit_stealthily(&archive, "problems/p/part.rs", "old", "new");
    edit_stealthily(&archive, "far/src/lib.rs", "old", "new");
    assert_eq!(news(&archive, &[elsewhere]), 2);
    assert_eq!(news(&archive, &[elsewhere, ("RUSTFLAGS", "--cfg flagged")]), 3);
    assert_eq!(news(&archive, &[elsewhere]), 2);
    archive.write(".cargo/config.toml", "build.rustflags = ['--cfg', 'flagged']");
    assert_eq!(news(&archive, &[elsewhere]), 3);
    assert!(!archive.path("target").exists());
}

#[test]
fn init_keeps_a_gitignore_and_says_what_it_lacks() {
    let folder = Folder::empty();
    folder.run(&["init", "new"]).exits(0).lacks("warning");
    folder.write("old/.gitignore", "*.log\n").run(&["init", "old"]).exits(0).says("add `/target`");
    assert_eq!(folder.read("old/.gitignore"), "*.log\n");
}
