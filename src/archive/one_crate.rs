//! The build script of `problems/`: it makes one crate of all problems, for rust-analyzer, clippy and
//! their own tests. It uses only `std`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::shape::Shape;
use super::{LIBRARY, module_item, scan};

/// Nothing calls a program's `main` here, and some attributes mean something only at a crate's root.
const AS_MODULE: &str = "#[allow(dead_code, unused_attributes)]\n";

/// rust-analyzer makes the most of a file that would stop a compiler.
const EDITORS_ONLY: &str = "#[cfg(rust_analyzer)]\n";

/// Lists every module for `problems/_cargo/modules.rs`.
pub fn write() -> io::Result<()> {
    let variable = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .ok_or(io::ErrorKind::NotFound)
    };
    let (problems, out) = (variable("CARGO_MANIFEST_DIR")?, variable("OUT_DIR")?);
    let root = problems.parent().unwrap_or(&problems);
    println!("cargo::rerun-if-changed={}", problems.display());
    println!("cargo::rustc-check-cfg=cfg(has_library, rust_analyzer)");
    if problems.join(LIBRARY).exists() {
        println!("cargo::rustc-cfg=has_library");
    }

    // casebook only wants to learn how cargo would call the compiler.
    if env::var_os("CASEBOOK_RECIPE").is_some() {
        return fs::write(out.join("modules.rs"), "");
    }

    let own_edition = edition_in(&problems.join("Cargo.toml"), "[package]");
    let default_edition = edition_in(&root.join("runner.toml"), "[defaults]");
    let mut modules = scan(&problems).modules;
    modules.sort();
    let (mut source, mut taken, mut apart) = (String::new(), BTreeSet::new(), Vec::new());
    for (id, file) in modules {
        let words = id
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let mut name = words.fold("p".to_owned(), |name, word| {
            name + "_" + &word.to_lowercase()
        });
        while !taken.insert(name.clone()) {
            name.push_str("_again");
        }
        let (item, text) = (
            module_item(&name, &file),
            text_of(&file).unwrap_or_default(),
        );
        let edition = edition_in(&root.join("cases").join(&id).join("problem.toml"), "");
        let shape = Shape::of(&text);
        let is_program = shape.is_program();
        let is_foreign = edition
            .or(default_edition.clone())
            .is_some_and(|it| Some(it) != own_edition);
        if is_foreign || (is_program && needs_a_root(&shape)) {
            source += &format!("{EDITORS_ONLY}{item}");
            apart.push(id);
        } else if !is_program {
            source += &item;
        } else if let Some(text) = rerooted(&text, &shape, &name) {
            let copy = out.join("problems").join(format!("{id}.rs"));
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::write(&copy, text)?;
            let copy = module_item(&name, &copy);
            source += &format!("{EDITORS_ONLY}{item}#[cfg(not(rust_analyzer))]\n{AS_MODULE}{copy}");
        } else {
            source += &format!("{AS_MODULE}{item}");
        }
    }
    if let [first, others @ ..] = &apart[..] {
        let others = Some(others.len()).filter(|&count| count > 0);
        let others = others
            .map(|count| format!(" and {count} more"))
            .unwrap_or_default();
        println!(
            "cargo::warning=left out for needing another edition, or a crate apart: {first}{others}; \
             `casebook clippy` checks those"
        );
    }
    fs::write(out.join("modules.rs"), source)
}

/// Of a regular file only: a named pipe would block.
fn text_of(file: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&file.is_file().then(|| fs::read(file))?.ok()?).into())
}

/// The `edition` under this header of a TOML file, which then counts among the script's inputs.
fn edition_in(file: &Path, header: &str) -> Option<String> {
    let text = text_of(file)?.replace('\u{feff}', "");
    println!("cargo::rerun-if-changed={}", file.display());
    let mut lines = text.lines().map(str::trim);
    if !header.is_empty() {
        lines.find(|line| line.starts_with(header))?;
    }
    let pairs = lines
        .take_while(|line| !line.starts_with('['))
        .filter_map(|it| it.split_once('='));
    let mut values = pairs
        .filter(|(key, _)| key.trim() == "edition")
        .map(|(_, value)| value);
    Some(
        values
            .next()?
            .chars()
            .filter(char::is_ascii_digit)
            .take(4)
            .collect(),
    )
}

/// Whether a program works only as the root of a crate.
fn needs_a_root(shape: &Shape<'_>) -> bool {
    let acts_on_all = [
        "extern crate",
        "macro_export",
        "global_allocator",
        "no_mangle",
        "# ! [ feature",
        "# ! [ recursion_limit",
        "# ! [ no_main",
        "# ! [ no_std",
        "# ! [ forbid",
    ];
    // Its other files may speak of `crate`, and a copy would not find them.
    let references = shape.references();
    let has_modules = shape.find("mod").any(|at| shape.token(at + 2) == ";");
    acts_on_all.iter().any(|run| shape.has(run))
        || has_modules
        || (shape.has("crate ::") && !references.is_empty())
        || (shape.has("crate :: {") && shape.wants_library())
}

/// The text of a program that speaks of `crate`, for the module `name`.
fn rerooted(text: &str, shape: &Shape<'_>, name: &str) -> Option<String> {
    let wants_library = shape.wants_library();
    let own = shape
        .find("crate ::")
        .filter(|at| !wants_library || shape.token(at + 2) != "lib");
    let own = Vec::from_iter(own);
    let mut text = (!own.is_empty()).then(|| text.to_owned())?;
    for at in own.into_iter().rev() {
        text.insert_str(shape.range(at).end, &format!("::{name}"));
    }
    Some(text)
}
