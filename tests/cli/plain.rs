//! Plain programs as problems, under every command.

use std::process::Command;

use crate::bundle::compile;
use crate::support::{CASEBOOK, Folder, Ran, SUM, module};

/// Defines `sum()`, which adds the numbers on standard input.
const ADD: &str = "fn sum() -> i64 {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    text.split_whitespace().map(|word| word.parse::<i64>().unwrap()).sum()
}\n";

/// An archive whose problem `p` has this before [`ADD`], and one case.
fn with(source: &str) -> Folder {
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", format!("{source}\n{ADD}"))
        .case("p/1", "1 2", "3");
    archive
}

fn cargo(archive: &Folder, args: &[&str]) -> Ran {
    let mut cargo = Command::new("cargo");
    cargo
        .current_dir(archive.root())
        .args(args)
        .args(["--workspace", "--offline"]);
    Ran::of(
        cargo
            .env("CASEBOOK", CASEBOOK)
            .env_remove("CARGO_TARGET_DIR"),
    )
}

#[test]
fn a_program_keeps_its_attributes_its_crate_and_its_arguments() {
    let source = "\u{feff}//! Größe\r\n#![allow(non_snake_case)]\r\n#![deny(warnings)]\r\n\
        mod lib { pub fn Twice() -> i64 { 2 * crate::sum() } }\r\n\
        #[macro_export] macro_rules! half { () => { $crate::lib::Twice() / 2 } }\r\n\
        fn main() { assert_eq!(std::env::args().count(), 1); println!(\"{}\", crate::half!()) }";
    let archive = with(source);
    archive.write("problems/_lib/mod.rs", "not Rust");
    archive
        .judge(&[])
        .exits(0)
        .lacks("rustc warns")
        .gives("AC", "");
    archive.run(&["bench", "--runs=2"]).exits(0);
    archive.run(&["harness"]).exits(0).says("1 passed");
    assert_eq!(
        archive.run_with(&["solve", "p"], "4 5").exits(0).stdout,
        "9\n"
    );
    archive
        .write("cases/p/2.in", "5 6")
        .run(&["record", "p"])
        .exits(0);
    assert_eq!(archive.read("cases/p/2.ans"), "11\n");
}

#[test]
fn a_program_ends_as_it_would_alone() {
    let ends = |source, verdict, message| with(source).judge(&[]).gives(verdict, message);
    ends(
        "fn main() -> Result<(), u8> { println!(\"{}\", sum()); Ok(()) }",
        "AC",
        "",
    );
    let failed = ends(
        "fn main() -> Result<(), i64> { Err(sum()) }",
        "RE",
        "exit code 1",
    );
    assert_eq!(failed["stderr"], "Error: 3");
    ends(
        "fn main() -> std::process::ExitCode { (sum() as u8).into() }",
        "RE",
        "exit code 3",
    );
    ends(
        "fn main() { panic!(\"{}\", sum()) }",
        "RE",
        "panicked at problems/p.rs:1:13: 3",
    );
    let buffered = "use std::{cell::RefCell, io::*};
        thread_local!(static OUT: RefCell<BufWriter<Stdout>> = RefCell::new(BufWriter::new(stdout())));
        mod inner { pub fn main() { use std::io::Write; crate::OUT.with_borrow_mut(|out| write!(out, \"{}\", crate::sum())).unwrap() } }
        use inner::main;";
    ends(buffered, "AC", "");
    let again = "static ONCE: std::sync::Once = std::sync::Once::new();
        fn main() { if ONCE.is_completed() { print!(\"{}\", sum()) } else { ONCE.call_once(|| ()); main() } }";
    ends(again, "AC", "");
}

#[test]
fn errors_show_the_file_as_it_was_written() {
    let archive = with("fn main() { \"1\".parse::<u8>()?; }");
    archive
        .run(&["run"])
        .exits(1)
        .says("problems/p.rs:1:30")
        .says("1 | fn main() {")
        .lacks("ma1n");
    archive
        .write("problems/p.rs", "#![no_main] fn main() {}")
        .run(&["run"])
        .exits(2)
        .says("[[solution]]");
    archive.write("problems/p.rs", "fn main() {\n");
    archive
        .run(&["run"])
        .exits(1)
        .says("unclosed delimiter")
        .lacks("casebook::");
}

#[test]
fn the_edition_can_be_set_and_an_older_one_is_suggested() {
    let archive = with("fn main() { let gen = sum(); println!(\"{}\", gen) }");
    archive
        .judge(&[])
        .gives("CE", "set `edition = \"2021\"` in cases/p/problem.toml");
    for edition in ["'2021'", "2015"] {
        archive
            .write("cases/p/problem.toml", format!("edition = {edition}"))
            .judge(&[])
            .gives("AC", "");
    }
    archive
        .write("runner.toml", "[defaults]\nedition = '2018'")
        .remove("cases/p/problem.toml");
    archive.write(
        "old.rs",
        "fn main() { print!(\"{}\", [3].into_iter().map(|it| *it).sum::<u8>()) }",
    );
    archive
        .judge(&["--solution=main", "--solution=old.rs"])
        .exits(0);
    archive
        .run(&["bundle", "p"])
        .exits(1)
        .says("pass `--edition 2021`");
    archive.write(
        "runner.toml",
        "[defaults]\nedition = '2018'\n[bundle]\nedition = '2018'",
    );
    archive.run(&["bundle", "p"]).exits(0);
    archive.write("cases/p/problem.toml", "\nedition = '2020'");
    archive
        .run(&["run"])
        .exits(2)
        .says("problem.toml:2: an edition is 2015, 2018, 2021 or 2024");
}

#[test]
fn no_edition_is_suggested_for_what_the_linker_refuses() {
    let archive = with("unsafe extern \"C\" { safe fn nowhere(); } fn main() { nowhere() }");
    archive
        .judge(&[])
        .lacks("compiles as edition")
        .gives("CE", "linking with");
}

#[test]
fn its_other_files_are_found_and_watched() {
    let archive = Folder::archive();
    let main = "mod a; mod inline { pub mod c; } #[path = \"../_d.rs\"] mod d;
        fn main() { println!(\"{} {} {} {}\", a::b::B, inline::c::C, d::D, include_str!(\"e\")) }";
    for (file, text) in [
        ("p/mod.rs", main),
        ("p/a.rs", "pub mod b;"),
        ("p/a/b.rs", "pub const B: u8 = 1;"),
        ("p/inline/c.rs", "pub const C: u8 = crate::d::D - 1;"),
        ("_d.rs", "pub const D: u8 = 3;"),
        ("p/e", "4"),
    ] {
        archive.write(&format!("problems/{file}"), text);
    }
    archive
        .case("p/1", "", "1 2 3 4")
        .judge(&[])
        .gives("AC", "");
    compile(&archive, &archive.run(&["bundle", "p"]).exits(0).stdout);
    archive
        .write("problems/p/a.rs", "pub mod b { pub const B: u8 = 0; }")
        .judge(&[])
        .gives("WA", "");
    archive
        .write("problems/p/a.rs", "oops!();")
        .judge(&[])
        .gives("CE", "problems/p/a.rs:1:1");
}

#[test]
fn it_may_register_the_other_parts_and_use_the_library() {
    let archive = with(&format!(
        "use casebook::prelude::*;
        fn main() {{ println!(\"{{}}\", crate::lib::capped(sum())) }}
        {} register!(solution = Brute, name = \"brute\");
        fn generate(rng: &mut Rng, _: usize, out: &mut Output) {{ out.words([rng.range(0..9), 1]) }}
        register!(generator = generate);",
        crate::support::solution("Brute", &format!("let _ = crate::sum; {SUM}"))
    ));
    archive.write(
        "problems/_lib/mod.rs",
        "pub fn capped(n: i64) -> i64 { n.min(7) } fn unwanted() {}",
    );
    archive.run(&["verify"]).exits(0);
    let bundled = archive.run(&["bundle", "p"]);
    compile(
        &archive,
        &bundled
            .exits(0)
            .lacks("unwanted")
            .lacks("Input")
            .lacks("Brute")
            .stdout,
    );
    archive
        .run(&["bundle", "p", "--solution=brute"])
        .exits(0)
        .lacks("capped");
    archive
        .run(&["stress", "p", "--seed=1"])
        .exits(1)
        .says("expected `8`, found `7`");
}

#[test]
fn a_stray_main_leaves_a_registered_solution_the_main_one() {
    let archive = with(&(module(SUM) + "fn main() {}"));
    archive.judge(&[]).gives("AC", "");
    archive
        .remove("problems/p.rs")
        .write("problems/p/mod.rs", "mod real; fn main() {}");
    archive
        .write("problems/p/real.rs", module(SUM))
        .judge(&[])
        .gives("AC", "");
    archive.run(&["bundle", "p"]).exits(0);
}

#[test]
fn a_program_that_needs_nothing_is_its_own_bundle() {
    let archive = with("// Mine.\nfn main() { println!(\"{}\", sum()) }\nfn idle() {}");
    let source = archive.read("problems/p.rs");
    for _ in 0..2 {
        archive
            .run(&["bundle", "p", "-o", "out.rs"])
            .exits(0)
            .says("passed 1 case");
        assert_eq!(archive.read("out.rs"), source);
    }
    archive
        .run(&["bundle", "p", "-o", "problems/p.rs"])
        .exits(2)
        .says("is not a bundle");
    archive
        .write("out.rs", source + "// Edited.")
        .run(&["bundle", "p", "-o", "out.rs"])
        .exits(2);
}

#[test]
fn programs_and_files_get_the_archives_crates() {
    let archive = with("fn main() { println!(\"{}\", sum() + extra::ZERO) }");
    archive
        .library("extra", "", "pub const ZERO: i64 = 0;")
        .depend("extra", "");
    archive.write("file.rs", archive.read("problems/p.rs"));
    let both = || {
        archive
            .judge(&["--solution=main", "--solution=file.rs"])
            .verdicts()
    };
    assert_eq!(both(), ["p::1 AC"; 2]);
    archive.library("extra", "", "pub const ZERO: i64 = 1;");
    assert_eq!(both(), ["p::1 WA"; 2]);
}

#[test]
fn cargo_and_clippy_see_programs() {
    let test = "#[test] fn own() { assert_eq!(crate::one(), 1) } fn one() -> i64 { 1 }";
    let archive = with(&format!(
        "#![allow(unused)]\nfn main() {{ print!(\"{{}}\", sum()) }}\n{test}"
    ));
    archive.write(
        "problems/simple.rs",
        "fn main() {\n    return;\n}\n#[test]\nfn runs() {\n    main()\n}",
    );
    archive.write(
        "problems/old.rs",
        "fn main() { let gen = 0; return drop(gen); }",
    );
    archive.write(
        "cases/old/problem.toml",
        "title = 'Old'\nedition = \"2021\" # 2024 soon",
    );
    cargo(&archive, &["test"])
        .exits(0)
        .says("test p::1 ")
        .says("p_p::own ... ok")
        .says("p_simple::runs ... ok")
        .says("another edition or a separate crate: old;")
        .lacks("never used");
    if Command::new("cargo-clippy")
        .arg("-V")
        .output()
        .is_ok_and(|output| output.status.success())
    {
        cargo(&archive, &["clippy", "--all-targets"])
            .exits(0)
            .says("problems/simple.rs:2:5");
        archive
            .run(&["clippy"])
            .exits(0)
            .says("problems/old.rs:1:26")
            .says("2 with warnings");
        archive
            .run(&["clippy", "old", "--", "-Dwarnings"])
            .exits(1)
            .says("1 with errors");
    }
}
