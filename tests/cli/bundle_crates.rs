//! Crates in bundles: those that are written in, those that are left, and those that cannot be had.

use crate::bundle::{compile, execute};
use crate::support::{Folder, Ran, module};

const BASE: &str = r#"// Copyright 2020 The Base Project
#![no_std]
extern crate alloc;
mod inner;
pub use inner::*;
#[macro_export]
macro_rules! say { ($x:expr) => { $crate::one() + $x } }
"#;

/// In edition 2015, where an import starts at the root and `try` is a name.
const BASE_INNER: &str = "use alloc::vec::Vec;
use inner::helper::try;
mod helper { pub fn try(n: u8) -> u8 { match n { 0...5 => 1, _ => ::one() } } }
pub fn one() -> u8 { try(Vec::<u8>::new().len() as u8) }
pub fn unwanted() {}
";

const MINE: &str = r#"//! UNWANTED documentation.
#![deny(missing_docs)]
#[macro_use] extern crate renamed;
/// UNWANTED
pub mod math {
    /// UNWANTED
    pub struct Number(pub u8);
    impl Number {
        pub(crate) fn get(&self) -> u8 { 0 }
        /// UNWANTED
        pub fn gen(&self) -> u8 { crate::bonus() + self.0 + self.get() + say!(0) - renamed::one() }
    }
}
#[cfg(feature = "ten")] fn bonus() -> u8 { if cfg!(feature = "other") { 99 } else { 10 } }
#[cfg(not(feature = "ten"))] fn bonus() -> u8 { compile_error!("UNWANTED") }
/// UNWANTED
#[macro_export(local_inner_macros)]
macro_rules! number { ($x:expr) => { twice!($crate::math::Number($x).gen()) } }
#[doc(hidden)] #[macro_export]
macro_rules! twice { ($x:expr) => { 2 * $x } }
#[cfg(test)] mod tests;
"#;

fn archive() -> Folder {
    let archive = Folder::archive();
    archive
        .library("base", "", BASE)
        .write("crates/base/src/inner.rs", BASE_INNER);
    let manifest = "edition = '2018'\nlicense = 'MIT'\n[features]\nten = []\nother = []\n\
        [dependencies]\nrenamed = { package = 'base', path = '../base' }";
    archive.library("mine", manifest, MINE).write(
        "crates/mine/LICENSE",
        "Copyright 2021 Mine\r\n\r\nKeep this.",
    );
    archive
        .depend("mine", ", features = ['ten']")
        .case("p/1", "", "22 7");
    archive
}

#[track_caller]
fn bundled(archive: &Folder, source: &str) -> Ran {
    let ran = archive.write("problems/p.rs", source).run(&["bundle", "p"]);
    ran.exits(0)
        .says("passed 1 case")
        .lacks("note:")
        .lacks("UNWANTED")
        .lacks("unwanted");
    let program = compile(archive, &ran.stdout);
    assert_eq!(
        execute(&program, &archive.path("cases/p/1.in"))
            .exits(0)
            .stdout,
        "22 7"
    );
    ran
}

#[test]
fn path_dependencies_are_written_in_with_their_features_macros_editions_and_notices() {
    let archive = archive();
    // Its own `get` and `twice` must not meet the crate's.
    let own = "trait Get { fn get(&self) -> u8 { 7 } } impl Get for ::mine::math::Number {}
        macro_rules! twice { ($x:expr) => { $x } }";
    let print = r#"print!("{} {}", number!(1), twice!(math::Number(0).get()))"#;
    let ran = bundled(
        &archive,
        &format!("use mine::{{self, math, number}};\n{own}\nfn main() {{ {print} }}"),
    );
    ran.says("// Copyright 2021 Mine\n// Keep this.\n")
        .says("// Copyright 2020 The Base Project");
    let aliased = "#[macro_use] extern crate mine as m; use m::math;";
    bundled(
        &archive,
        &format!("{aliased}\n{own}\nfn main() {{ {print} }}"),
    );
    bundled(&archive, &module(&format!("use mine::*; {own} {print}")));
}

#[test]
fn the_judges_crates_are_left_and_named() {
    let archive = archive();
    archive.write(
        "problems/p.rs",
        r#"fn main() { print!("{} 7", mine::number!(1)) }"#,
    );
    let with = |crates: &str| {
        archive
            .write("runner.toml", format!("[bundle]\ncrates = {crates}"))
            .run(&["bundle", "p"])
    };
    with("['base', 'absent']")
        .exits(0)
        .says("must have these crates: base\n")
        .says("mod __mine")
        .lacks("__base");
    let ran = with("['mine']");
    assert_eq!(
        ran.exits(0).says("must have these crates: mine\n").stdout,
        archive.read("problems/p.rs") + "\n"
    );
}

#[test]
fn a_bundle_is_checked_without_the_archives_features_and_flags() {
    let archive = Folder::archive();
    let manifest =
        archive.read("problems/Cargo.toml") + "[features]\ndefault = ['local']\nlocal = []";
    archive
        .write("problems/Cargo.toml", manifest)
        .case("p/1", "", "1");
    archive.problem(
        "p",
        r#"write!(out, "{}", u8::from(cfg!(feature = "local")));"#,
    );
    archive.run(&["run"]).exits(0);
    archive
        .run(&["bundle", "p"])
        .exits(1)
        .says("expected `1`, found `0`");
}

#[test]
fn what_cannot_be_written_in_is_named_if_it_is_needed() {
    let archive = Folder::archive();
    let derive = "extern crate proc_macro; use proc_macro::TokenStream as T;
        #[proc_macro_attribute] pub fn fast(_: T, item: T) -> T { item }";
    archive.library("quick", "[lib]\nproc-macro = true", derive);
    let manifest = "edition = '2021'\n[dependencies]\nquick = { path = '../quick' }";
    archive
        .library("io", manifest, "pub use quick::*; pub const ONE: u8 = 1;")
        .depend("io", "");
    archive
        .library("made", "", "pub const ONE: u8 = 1;")
        .depend("made", "");
    archive
        .write("crates/made/build.rs", "fn main() {}")
        .case("p/1", "", "1");
    let with = |source: &str| archive.write("problems/p.rs", source).run(&["bundle", "p"]);
    with("use io::*; fn main() { print!(\"{ONE}\") }")
        .exits(0)
        .lacks("quick");
    with("use io::*; #[fast] fn main() { print!(\"{ONE}\") }")
        .exits(1)
        .says("cannot contain `quick`, a procedural macro");
    archive.run(&["run"]).exits(0);
    with("fn main() { print!(\"{}\", made::ONE) }")
        .exits(1)
        .says("cannot contain `made`, a crate with a build script");
    archive
        .write("runner.toml", "[bundle]\ncrates = ['made']")
        .run(&["bundle", "p"])
        .exits(0);
}
