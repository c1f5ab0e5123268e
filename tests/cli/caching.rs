//! What is built again, and what is not.

use std::fs::{self, File};
#[cfg(unix)]
use std::{path::Path, time::SystemTime};

use crate::support::{Folder, Ran, SUM, module};

/// The record of each problem's build, which names the folder that it was made in.
fn records(archive: &Folder) -> Vec<Vec<u8>> {
    let slots = fs::read_dir(archive.path("target/casebook/plugins/casebook")).unwrap();
    slots
        .map(|slot| fs::read(slot.unwrap().path().join("record.json")).unwrap())
        .collect()
}

/// Replaces text with other text of the same length, and puts the modification time back.
fn edit_stealthily(archive: &Folder, file: &str, from: &str, to: &str) {
    let modified = fs::metadata(archive.path(file))
        .unwrap()
        .modified()
        .unwrap();
    archive.write(file, archive.read(file).replace(from, to));
    File::open(archive.path(file))
        .unwrap()
        .set_modified(modified)
        .unwrap();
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
    let before = records(&archive);
    assert_eq!(news(&archive, &[]), 0);
    assert!(
        records(&archive) == before,
        "it was built again for nothing"
    );

    edit_stealthily(&archive, "problems/p/mod.rs", "[\"old", "[\"new");
    assert_eq!(news(&archive, &[]), 1);
    let files = ["p/part.rs", "p/a #1.txt", "_lib/mod.rs"].map(|file| format!("problems/{file}"));
    let crates = ["near/src/lib.rs", "far/src/lib.rs"].map(String::from);
    for (file, count) in files.iter().chain(&crates).zip(2..) {
        let (old, new) = if file.ends_with("txt") {
            ("old", "new")
        } else {
            ("= \"old", "= \"new")
        };
        edit_stealthily(&archive, file, old, new);
        assert_eq!(news(&archive, &[]), count, "{file}");
    }
    let manifest = archive.read("problems/Cargo.toml");
    archive.write(
        "problems/Cargo.toml",
        manifest.replace("near' }", "near', features = ['on'] }"),
    );
    assert_eq!(news(&archive, &[]), 7);
    assert_eq!(news(&archive, &[("WORD", "new")]), 8);

    archive.write("far/src/lib.rs", "fn");
    archive
        .run(&["solve", "p"])
        .exits(2)
        .says("cargo cannot build the crates");
}

#[test]
fn no_flag_slips_past_the_build_cache_in_another_target_folder() {
    let archive = many_sourced_archive();
    let target = Folder::empty();
    archive.remove("target");
    let elsewhere = ("CARGO_TARGET_DIR", target.root().to_str().unwrap());
    assert_eq!(news(&archive, &[elsewhere]), 0);
    edit_stealthily(&archive, "problems/p/part.rs", "old", "new");
    edit_stealthily(&archive, "far/src/lib.rs", "old", "new");
    assert_eq!(news(&archive, &[elsewhere]), 2);
    assert_eq!(
        news(&archive, &[elsewhere, ("RUSTFLAGS", "--cfg flagged")]),
        3
    );
    assert_eq!(news(&archive, &[elsewhere]), 2);
    archive.write(
        ".cargo/config.toml",
        "build.rustflags = ['--cfg', 'flagged']",
    );
    assert_eq!(news(&archive, &[elsewhere]), 3);
    assert!(!archive.path("target").exists());
}

#[test]
fn a_feature_that_a_dependency_inherits_from_its_workspace_is_tracked() {
    let archive = Folder::archive();
    let outside = Folder::empty();
    let workspace = |features: &str| {
        let far = format!("far = {{ path = 'far', features = [{features}] }}");
        let manifest = format!("[workspace]\nmembers = ['near']\n[workspace.dependencies]\n{far}");
        outside.write("Cargo.toml", manifest);
    };
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    outside.write(
        "near/Cargo.toml",
        package("near") + "[dependencies]\nfar.workspace = true",
    );
    outside.write("near/src/lib.rs", "pub use far::IS_ON;");
    outside.write("far/Cargo.toml", package("far") + "[features]\non = []");
    outside.write(
        "far/src/lib.rs",
        r#"pub const IS_ON: bool = cfg!(feature = "on");"#,
    );
    let dependency = format!("near.path = {:?}", outside.path("near"));
    archive.write(
        "problems/Cargo.toml",
        archive.read("problems/Cargo.toml") + &dependency,
    );
    archive
        .problem("p", r#"print!("{}", near::IS_ON)"#)
        .case("p/1", "", "false");
    workspace("");
    archive.judge(&[]).gives("AC", "");
    workspace("'on'");
    archive.judge(&[]).gives("WA", "found `true`");
}

#[test]
fn an_older_copy_of_a_build_script_is_noticed() {
    let archive = Folder::archive();
    let script = r#"fn main() { println!("cargo::rustc-env=WORD=old") }"#;
    archive.library(
        "near",
        "edition = '2024'",
        r#"pub const WORD: &str = env!("WORD");"#,
    );
    archive
        .write("crates/near/build.rs", script)
        .depend("near", "");
    archive
        .problem("p", r#"print!("{}", near::WORD)"#)
        .case("p/1", "", "old");
    archive.judge(&[]).gives("AC", "");
    edit_stealthily(&archive, "crates/near/build.rs", "old", "new");
    archive.judge(&[]).gives("WA", "found `new`");
}

#[test]
fn a_second_file_for_a_module_is_noticed() {
    let archive = Folder::archive();
    archive
        .write("problems/_lib/mod.rs", "pub mod part;")
        .write("problems/_lib/part.rs", "");
    archive
        .problem("p", SUM)
        .case("p/1", "1 2", "3")
        .judge(&[])
        .gives("AC", "");
    archive
        .write("problems/_lib/part/mod.rs", "")
        .judge(&[])
        .gives("CE", "found at both");
}

/// Gives each file under `folder` a new time, as a clone or a restored cache does.
#[cfg(unix)]
fn renew_times(folder: &Path, time: SystemTime) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            renew_times(&path, time);
        } else {
            File::open(path).unwrap().set_modified(time).unwrap();
        }
    }
}

#[test]
#[cfg(unix)]
fn new_times_on_every_file_build_no_problem_again() {
    let archive = many_sourced_archive();
    // The build that it starts with was made at another path.
    archive.remove("target");
    assert_eq!(news(&archive, &[]), 0);
    let before = records(&archive);
    renew_times(archive.root(), SystemTime::now());
    // The sources are newer than what cargo has built, so it builds the crates again.
    for sources in [".casebook", "problems", "near", "far"] {
        renew_times(&archive.path(sources), SystemTime::now());
    }
    assert_eq!(news(&archive, &[]), 0);
    assert!(
        records(&archive) == before,
        "it was built again for nothing"
    );
}

#[test]
fn no_upper_bound_on_a_crate_of_ours_can_clash_with_a_dependency() {
    let manifest: toml::Table = Folder::archive()
        .read(".casebook/Cargo.toml")
        .parse()
        .unwrap();
    let requirement = manifest["dependencies"]["inventory"].as_str().unwrap();
    assert!(!requirement.contains(['<', '=', '~']), "{requirement}");
}
