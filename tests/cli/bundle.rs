//! `casebook bundle`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{FOUNDING, Folder, REPOSITORY, Ran, SUM, casebook, module};

/// An archive with the files of [`TRAPS`].
fn traps() -> Folder {
    let archive = Folder::archive();
    for file in TRAPS.split("\n== ").skip(1) {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        archive.write(name, format!("{text}\n"));
    }
    archive
}

/// Compiles `source` with bare `rustc` as both editions, and returns the executable.
#[track_caller]
fn compile(folder: &Folder, source: &str) -> PathBuf {
    folder.write("bare/main.rs", source);
    for flags in [["--edition=2024", "--emit=metadata"], ["--edition=2021", "--emit=link"]] {
        let mut rustc = Command::new("rustc");
        rustc.current_dir(folder.path("bare")).args(flags).args(["-Dwarnings", "main.rs"]);
        Ran::of(&mut rustc).exits(0);
    }
    folder.path("bare/main")
}

fn execute(program: &Path, input: &Path) -> Ran {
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
    assert_eq!(answer.exits(0).stdout, archive.read(&format!("cases/{id}/1.ans")));
    ran
}

#[test]
fn library_macros_and_cfg_pairs_work_below_the_solution() {
    let archive = traps();
    let ran = bundled(&archive, "macros");
    ran.says("input.read();   // spaced   as   written\n").says("fn narrow").lacks("register!");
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
    Ran::of(&mut casebook(archive.path("cases/sum"), &["bundle"])).exits(0).says("Bundled sum:");
    archive.run(&["bundle"]).exits(2).says("name the problem: `casebook bundle ID`");
}

#[test]
fn a_module_may_ask_for_the_cfg_of_judges_without_a_warning() {
    let archive = Folder::archive();
    let source = module(&format!("#[cfg(ONLINE_JUDGE)] let _ = 0; {SUM}"));
    archive.write("problems/sum.rs", source.replace("#![allow(warnings)]", ""));
    archive.case("sum/1", "1 2", "3").run(&["run"]).exits(0).lacks("ONLINE_JUDGE");
}

#[test]
fn imports_and_impls_in_other_files_are_followed() {
    bundled(&traps(), "imports").lacks("macro_rules! twice").lacks("note:");
}

#[test]
fn a_path_that_a_macro_builds_falls_back_to_a_larger_bundle() {
    bundled(&traps(), "built-path").says("a smaller bundle did not compile");
}

#[test]
fn a_folder_gives_only_the_chosen_solution() {
    let archive = traps();
    bundled(&archive, "folder").lacks("Brute").lacks("mod judge").lacks("register!");
    let brute = archive.run(&["bundle", "folder", "--solution", "brute"]);
    brute.exits(0).says("struct Brute").lacks("struct Fast");
    archive.run(&["bundle", "folder", "--solution", "brut"]).exits(2).says("`brute`");
}

#[test]
fn text_survives_includes_and_windows_line_endings() {
    let archive = traps();
    let source = archive.read("problems/text/mod.rs").replace('\n', "\r\n");
    archive.write("problems/text/mod.rs", format!("\u{feff}{source}"));
    bundled(&archive, "text").says("//! Größe, 大きさ.\n").says("// ünd\n");
}

#[test]
fn the_stack_is_large_and_output_is_flushed_however_the_solution_ends() {
    let archive = traps();
    let ran = archive.run(&["bundle", "endings"]);
    ran.exits(0).says("only compiled, since it has no cases");
    let program = compile(&archive, &ran.stdout);
    for (ending, code) in [("return", 0), ("panic", 101), ("exit", 7), ("thread", 8)] {
        let ended = execute(&program, &archive.write("input", ending).path("input"));
        assert_eq!(ended.exits(code).stdout, "50000", "{ending}");
    }
}

#[test]
fn only_an_unedited_bundle_is_replaced() {
    let archive = Folder::archive();
    archive.problem("sum", SUM).case("sum/1", "1 2", "3").write("mine.rs", "// mine\n");
    let bundle_to = |file| archive.run(&["bundle", "sum", "-o", file]);
    bundle_to("mine.rs").exits(2).says("mine.rs exists");
    assert_eq!(archive.read("mine.rs"), "// mine\n");
    bundle_to("cases").exits(2).says("cases exists");

    assert_eq!(bundle_to("out.rs").exits(0).says("of 64").lacks("warning").stdout, "");
    archive.problem("sum", &format!("{SUM} /* second */"));
    archive.write("runner.toml", "[bundle]\nsize_limit = \"1KB\"\n");
    bundle_to("out.rs").exits(0).says("warning").says("over the limit of 1024");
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
        archive.problem("sum", body).run(&["bundle", "sum", "-o", "out.rs"]).exits(1).says(reason);
        assert!(!archive.path("out.rs").exists());
    };
    refused("missing();", "cannot find function `missing`");
    refused(r#"write!(out, "{}", env!("CARGO_PKG_NAME"));"#, "needs `CARGO_PKG_NAME`");

    // The module passes, so this shows that it is the bundle that is judged.
    refused(r#"write!(out, "{}", if cfg!(ONLINE_JUDGE) { 4 } else { 3 });"#, "WA sum::1");
    archive.run(&["bundle", "sum", "--no-judge"]).exits(0).says("only compiled");

    refused(r#"if let Some(n) = Some(3) && n > 0 { write!(out, "{n}"); }"#, "--edition 2024");
    archive.run(&["bundle", "sum", "--edition", "2024"]).exits(0).says("passed 1 case");
}

#[test]
fn the_crates_that_the_solution_uses_are_named() {
    let archive = Folder::archive();
    let mut manifest = archive.read("problems/Cargo.toml");
    for name in ["adder", "dice"] {
        let package = format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n");
        archive.write(&format!("{name}/Cargo.toml"), package).write(
            &format!("{name}/src/lib.rs"),
            "pub trait Plus { fn plus(self, n: u8) -> u8; }\n\
             impl Plus for u8 { fn plus(self, n: u8) -> u8 { self + n } }",
        );
        let table = format!("[dependencies]\n{name} = {{ path = \"../{name}\" }}");
        manifest = manifest.replace("\n[dependencies]", &format!("\n{table}"));
    }
    let source = module(r#"write!(out, "{}", 1_u8.plus(2));"#)
        + "use adder::Plus;\nfn unused() { dice::Plus::plus(1, 1); }\n";
    archive.write("problems/Cargo.toml", manifest).write("problems/sum.rs", source);
    let ran = archive.case("sum/1", "", "3").run(&["bundle", "sum"]);
    ran.exits(0).says("must have these crates: adder\n").says("use adder::Plus;").lacks("dice");
}

#[test]
fn what_cannot_be_judged_is_only_compiled() {
    let archive = Folder::archive();
    archive.problem("sum", SUM).write("cases/sum/1.in", "1 2");
    archive.run(&["bundle", "sum"]).exits(0).says("ran 1 with nothing to check against");
    archive.write("cases/sum/problem.toml", "interactive = true");
    archive.run(&["bundle", "sum"]).exits(0).says("only compiled, since it has no interactor");
}

#[test]
fn the_founding_problems_bundle_and_pass_their_cases() {
    let folder = Folder::empty();
    for id in FOUNDING.into_iter().chain(["examples/first_bad_commit"]) {
        let ran = Ran::of(&mut casebook(REPOSITORY, &["bundle", id]));
        ran.exits(0).says("; passed ").lacks("note:").lacks("warning:").lacks("Rng");
        ran.lacks("mod brute").lacks("mod wrong").lacks("mod checker").lacks("mod tests");
        compile(&folder, &ran.stdout);
    }
}

/// What other bundlers get wrong. Each `== PATH` starts a file. No bundle may hold `UNWANTED`.
const TRAPS: &str = r#"
== problems/_lib/mod.rs
//! The shared library.
#![allow(clippy::all)]

#[macro_use]
mod macros;
pub mod ext;
pub mod geometry;
mod geometry_ops;
pub mod math;
#[path = "elsewhere/odd name.rs"]
pub mod moved;

pub use math::gcd as hcf;
pub mod prelude {
    pub use super::ext::Digits as _;
    pub use super::geometry::{Point, Turn::*};
    pub use std::fmt::Write as _;
}
== problems/_lib/macros.rs
macro_rules! twice {
    ($x:expr) => { plus!($x, $x) };
}
macro_rules! plus {
    ($a:expr, $b:expr) => { $crate::lib::math::add($a, $b) };
}
#[macro_export]
macro_rules! squared {
    ($x:expr) => { $crate::lib::math::square($x) };
}
macro_rules! call {
    ($module:ident, $function:ident) => { $crate::lib::$module::$function() };
}
macro_rules! solution {
    ($body:expr) => {
        struct Made;
        impl casebook::Problem for Made {
            fn solve(&self, _: &mut casebook::Input, out: &mut casebook::Output) {
                writeln!(out, "{}", $body);
            }
        }
        casebook::register!(Made);
    };
}
macro_rules! unused_macro {
    () => { "UNWANTED" };
}
== problems/_lib/math.rs
pub mod primes;

pub const MODULUS: i64 = 97;

pub fn add(a: i64, b: i64) -> i64 { a + b }
pub fn square(a: i64) -> i64 { a * a }
pub fn seven() -> i64 { 7 }
pub fn gcd(a: i64, b: i64) -> i64 { if b == 0 { a } else { gcd(b, a % b) } }
pub fn unused() -> &'static str { "UNWANTED" }

#[cfg(target_pointer_width = "16")]
pub fn width() -> &'static str { narrow() }
#[cfg(not(target_pointer_width = "16"))]
pub fn width() -> &'static str { "wide" }
fn narrow() -> &'static str { "narrow" }

#[cfg(test)]
mod tests {
    #[test]
    fn unwanted() { assert_eq!(super::seven(), 7, "UNWANTED"); }
}
== problems/_lib/math/primes.rs
pub fn is_prime(n: i64) -> bool { (2..n).all(|d| super::gcd(n, d) == 1) }
== problems/_lib/geometry.rs
#[derive(Clone, Copy)]
pub struct Point(pub i64, pub i64);
#[derive(Debug)]
pub enum Turn { Left, Right }
pub struct Circle(pub &'static str);
== problems/_lib/geometry_ops.rs
use super::geometry::{Circle, Point};
use casebook::{Input, Readable};

impl Point {
    pub fn norm(self) -> i64 { self.0.abs() + self.1.abs() }
    pub fn unused_method(self) -> &'static str { "UNWANTED" }
}
macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl std::ops::$name for Point {
            type Output = Self;
            fn $method(self, p: Self) -> Self { Self(self.0.$method(p.0), self.1.$method(p.1)) }
        }
    };
}
operator!(Add, add);
impl Readable for Point {
    fn read(input: &mut Input) -> Self { Self(input.read(), input.read()) }
}
impl Default for Circle {
    fn default() -> Self { Self("UNWANTED") }
}
== problems/_lib/ext.rs
pub trait Digits { fn digits(&self) -> usize; }
impl<T: ToString> Digits for T {
    fn digits(&self) -> usize { self.to_string().len() }
}
/// `Input` has a method of this name too, which is not public.
pub trait Token { fn token(&mut self) -> String; }
impl Token for casebook::Input {
    fn token(&mut self) -> String { format!("<{}>", self.read::<String>()) }
}
pub trait Idle { fn idle(&self) -> &str { "UNWANTED" } }
== problems/_lib/elsewhere/odd name.rs
mod beside;
pub use beside::*;
== problems/_lib/elsewhere/beside.rs
pub const PLACE: &str = "moved";
== problems/macros.rs
//! The idea comes first.
use casebook::prelude::*;

use crate::lib::math::MODULUS;

struct Macros;

impl Problem for Macros {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let n: i64 = input.read();   // spaced   as   written
        writeln!(out, "{} {MODULUS}", crate::lib::math::gcd(n, 4));
        out.words(vec![twice!(n), squared!(n), crate::squared!(2), inner::four()]);
        writeln!(out, "{}", crate::lib::math::width());
    }
}

mod inner {
    pub fn four() -> i64 { twice!(2) }
}

register!(Macros);
== cases/macros/1.in
6
== cases/macros/1.ans
2 97
12 36 4 4
wide
== problems/imports.rs
use crate::lib::prelude::*;
use crate::lib::{ext::Token, hcf, math::{self as numbers, unused}};
use casebook::{Input as In, Output, Problem, register};

struct Imports;

impl Problem for Imports {
    fn solve(&self, input: &mut In, out: &mut Output) {
        use super::lib::moved::*;
        let (a, b): (Point, Point) = input.read();
        let mut text = input.token();
        write!(text, " {:?} {PLACE}", if (a + b).norm() > 0 { Left } else { Right }).unwrap();
        writeln!(out, "{text} {} {} {}", hcf(12, 18), 1234.digits(), numbers::primes::is_prime(7));
    }
}

fn validate(_: &mut In) -> casebook::Check { Err(unused().into()) }

register!(Imports);
register!(validator = validate);
== cases/imports/1.in
1 2 3 4 word
== cases/imports/1.ans
<word> Left moved 6 4 true
== problems/folder/mod.rs
//! A problem of several files.
#![allow(clippy::all)]

mod brute;
mod fast;
mod judge;
#[cfg(test)]
mod tests;

use judge::{check, generate};

casebook::register!(checker = check);
casebook::register!(generator = generate);

fn main() -> i64 { lib::ONE }
mod lib {
    pub const ONE: i64 = 1;
}
== problems/folder/fast/mod.rs
use casebook::prelude::*;

mod formula;

struct Fast;

impl Problem for Fast {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let check = |n| formula::solve(n);
        writeln!(out, "{}", check(input.read()));
    }
}

register!(Fast);
== problems/folder/fast/formula.rs
pub fn solve(n: i64) -> i64 { n * (n + super::super::main()) / 2 }
== problems/folder/brute.rs
use casebook::prelude::*;

struct Brute;

fn solve(n: i64) -> i64 { (1..=n).sum() /* UNWANTED */ }

impl Problem for Brute {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        writeln!(out, "{}", solve(input.read()));
    }
}

register!(solution = Brute, name = "brute", expect = AC | TLE);
== problems/folder/judge.rs
use casebook::prelude::*;

pub fn check(_: &mut Input, output: &mut Input, answer: &mut Input) -> Check {
    ensure!(output.read::<i64>() == answer.read(), "UNWANTED");
    Ok(())
}

pub fn generate(rng: &mut Rng, size: usize, out: &mut Output) {
    writeln!(out, "{}", rng.range(0..=size)); // UNWANTED
}
== problems/folder/tests.rs
const NOTE: &str = "UNWANTED";
== cases/folder/1.in
10
== cases/folder/1.ans
55
== problems/text/mod.rs
//! Größe, 大きさ.
use casebook::prelude::*;

fn übrig() -> &'static str { "UNWANTED é" } const POEM: &str = "one
  two → \
  three

/// four";

include!("items.rs");

struct Text;

impl Problem for Text {
    fn solve(&self, _: &mut Input, out: &mut Output) {
        writeln!(out, "{POEM}\n{}{}", include_str!("data.txt"), include!("value.rs") * THREE);
        out.bytes(std::include_bytes!("data.txt"));
    }
}

register!(Text); // ünd
== problems/text/data.txt
"naïve" \ {data}
== problems/text/items.rs
const THREE: u8 = 3;
== problems/text/value.rs
1 + 1 // two
== cases/text/1.in
== cases/text/1.ans
one
  two → three

/// four
"naïve" \ {data}
6
"naïve" \ {data}
== problems/built-path.rs
solution!(call!(math, seven));
== cases/built-path/1.in
== cases/built-path/1.ans
7
== problems/shadow.rs
fn before() -> i64 { twice!(5) }
macro_rules! twice {
    ($x:expr) => { [$x; 2].len() };
}
solution!(format!("{} {}", before(), twice!(5)));
== cases/shadow/1.in
== cases/shadow/1.ans
10 2
== problems/endings.rs
use casebook::prelude::*;

struct Endings;

fn descend(depth: u32) -> u32 {
    let frame = std::hint::black_box([1_u8; 1024]);
    if depth == 0 { 0 } else { descend(depth - 1) + u32::from(std::hint::black_box(&frame)[0]) }
}

impl Problem for Endings {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let ending: String = input.read();
        write!(out, "{}", descend(50_000));
        match ending.as_str() {
            "panic" => panic!("as asked"),
            "exit" => std::process::exit(7),
            "thread" => std::thread::spawn(|| std::process::exit(8)).join().unwrap(),
            _ => {}
        }
    }
}

register!(Endings);"#;
