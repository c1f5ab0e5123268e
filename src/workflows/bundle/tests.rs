//! What pruning keeps and drops. The command's tests compile and run whole bundles.

use std::fs;

use super::{Bundle, Choice, Form, Request, candidates};
use crate::build::{Crate, Crates, Package};
use crate::model::Edition;

/// Bundles `p/mod.rs` of a folder that holds these files.
fn try_bundle(files: &[(&str, &str)], solution: &str) -> anyhow::Result<Vec<Bundle>> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, text)?;
    }
    let library = folder.path().join("_lib/mod.rs");
    let names = ["itertools", "rand"].map(String::from);
    let all = Vec::from(names.clone().map(|name| {
        let (root, features, dependencies, library, runs) = Default::default();
        let (package, edition) = (Package::default(), Edition::E2021);
        Crate {
            name,
            package,
            root,
            edition,
            features,
            dependencies,
            library,
            runs,
        }
    }));
    let crates = &Crates {
        all,
        direct: names.iter().cloned().zip(0..).collect(),
    };
    let candidates = candidates(&Request {
        form: Form::Module,
        module: &folder.path().join("p/mod.rs"),
        library: library.exists().then_some(&library),
        solution,
        choice: Choice {
            crates,
            judge_has: Some(&names),
        },
        stack_bytes: 256 << 20,
        files: [None, None],
    });
    Ok(candidates?.bundles)
}

/// A module with these items, whose solution has this body.
fn module(items: &str, body: &str) -> String {
    format!(
        "use casebook::prelude::*;\n{items}\nstruct Main;\nimpl Problem for Main {{\n    \
         fn solve(&self, input: &mut Input, out: &mut Output) {{ {body} }}\n}}\nregister!(Main);\n"
    )
}

fn bundles(items: &str, body: &str, library: &str) -> Vec<Bundle> {
    try_bundle(
        &[("p/mod.rs", &module(items, body)), ("_lib/mod.rs", library)],
        "main",
    )
    .unwrap()
}

#[track_caller]
fn assert_holds(bundle: &Bundle, present: &[&str], absent: &[&str]) {
    let source = &bundle.source;
    for text in present {
        assert!(source.contains(text), "`{text}` is missing from:\n{source}");
    }
    for text in absent {
        assert!(!source.contains(text), "`{text}` is in:\n{source}");
    }
}

#[test]
fn only_the_parts_of_the_runtime_in_use_are_kept() {
    let plain = &bundles("", "let n: u8 = input.read(); writeln!(out, \"{n}\");", "")[0];
    assert_holds(
        plain,
        &["fn write_fmt"],
        &["Rng", "fn grid", "ensure", "register", "mod lib"],
    );
    let random = &bundles("", "Rng::new(1).range(0..9);", "")[0];
    assert_holds(
        random,
        &["fn range", "integers!(i8 i16 i32 i64 isize"],
        &["fn shuffle"],
    );
}

#[test]
fn a_name_means_only_what_is_in_its_scope() {
    let library = "pub mod a { pub fn run() { /* wanted */ } } pub mod b { pub fn run() {} }";
    let all = bundles("use crate::lib::{a::run, b};", "run();", library);
    assert_holds(&all[0], &["use crate::lib::a::run;", "wanted"], &["mod b"]);
    assert_holds(&all[1], &["mod b"], &[]);
}

#[test]
fn a_local_namesake_does_not_keep_the_checker() {
    let items = "fn check() { /* the checker */ }\nregister!(checker = check);";
    assert_holds(
        &bundles(items, "let check = || 1; check();", "")[0],
        &[],
        &["the checker"],
    );
    assert_holds(
        &bundles(items, "check();", "")[0],
        &["the checker"],
        &["register!"],
    );
}

#[test]
fn what_acts_without_being_named_is_kept() {
    let library = "pub struct Guard; impl Drop for Guard { fn drop(&mut self) { /* drops */ } }
        pub struct Idle; impl Drop for Idle { fn drop(&mut self) {} }
        #[global_allocator] static HEAP: std::alloc::System = std::alloc::System;
        pub const WIDTH: usize = 3; pub const SHOWN: u8 = 1; pub const HIDDEN: u8 = 2;";
    let body = "let _guard = Guard; println!(\"HIDDEN {SHOWN:0WIDTH$}\");";
    let bundle = &bundles("use crate::lib::*;", body, library)[0];
    assert_holds(
        bundle,
        &["drops", "HEAP", "const WIDTH", "const SHOWN"],
        &["Idle", "const HIDDEN"],
    );
}

#[test]
fn a_macros_impls_go_with_their_type() {
    let library = "pub struct Used; pub struct Unused;
        macro_rules! default { ($t:ident) => { impl Default for $t { fn default() -> $t { $t } } } }
        default!(Used); default!(Unused);
        macro_rules! unit { ($name:ident) => { pub struct $name; } }
        unit!(Made); unit!(Unmade);";
    let bundle = &bundles("use crate::lib::*;", "let _ = (Used, Made);", library)[0];
    assert_holds(
        bundle,
        &["default!(Used)", "unit!(Made)"],
        &["Unused", "Unmade"],
    );
}

#[test]
fn comments_go_with_their_items() {
    let items = "\n// Helpers\n\n// About gone.\nfn gone() {} // beside gone\n\n\
        /* About\n\n   stays. */\nfn stays() {} // beside stays\n\n// Judging\n\nfn check() {}\n\n\
        // The solution\n";
    let expected = "use casebook::prelude::*;\n\n// Helpers\n\n/* About\n\n   stays. */\n\
        fn stays() {} // beside stays\n\n// The solution\n\nstruct Main;\n";
    assert_holds(&bundles(items, "stays();", "")[0], &[expected], &[]);
}

#[test]
fn tests_are_never_kept() {
    let items = "#[test] fn one() {} #[cfg(test)] mod missing; #[cfg(all(unix, test))] fn two() {}
        #[cfg(not(test))] fn three() {} #[cfg(any(test, unix))] fn four() {}";
    let whole = bundles(items, "", "").pop().unwrap();
    assert_holds(
        &whole,
        &["fn three", "fn four"],
        &["fn one", "mod missing", "fn two"],
    );
}

#[test]
fn only_the_crates_of_kept_code_are_named() {
    let items = "use rand::Rng as _; fn generate() { rand::rng(); }";
    let all = bundles(items, "itertools::join([1], \" \");", "");
    assert_eq!(Vec::from_iter(&all[0].crates), ["itertools"]);
    assert_eq!(Vec::from_iter(&all[1].crates), ["itertools", "rand"]);
}

#[test]
fn many_globs_that_lead_to_one_another_are_resolved() {
    let module =
        |n| format!("pub use m{n}::*; mod m{n} {{ pub use super::*; pub fn f{n}() {{}} }}");
    let library: String = (0..40).map(module).collect();
    let bundle = &bundles("use crate::lib::*;", "f17();", &library)[0];
    assert_holds(bundle, &["fn f17", "pub use m17::*"], &["fn f16"]);
}

#[test]
fn errors_name_the_place() {
    let error = |items: &str, solution| {
        let outcome = try_bundle(&[("p/mod.rs", &module(items, ""))], solution);
        outcome.err().expect("bundling fails").to_string()
    };
    assert!(error("fn (", "main").contains("p/mod.rs:2: this is not valid Rust"));
    assert!(error("mod lost;", "main").contains("p/mod.rs:2: the module `lost` has no file"));
    assert!(error("#[path = \"mod.rs\"] mod again;", "main").contains("contains itself"));
    assert!(error("include!(\"mod.rs\");", "main").contains("includes itself"));
    assert!(error("#[cfg_attr(unix, path = \"a.rs\")] mod a;", "main").contains("`cfg_attr`"));
    assert!(error("", "brute").ends_with("named `brute`; pass `--solution` with one of: main"));
}
