//! Makes one crate of all problems, for rust-analyzer, clippy and the problems' own tests.
//!
//! Only the build script of `problems/` is compiled with this file, so the file uses only `std`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::modules::{LIBRARY, module_item, scan};
use crate::support::rust_source::{self, ScannedSource};

/// The attribute for a program that is used as a module. Nothing calls its `main` there, and some
/// of its attributes mean something only at a crate's root.
const ALLOW_PROGRAM_AS_MODULE: &str = "#[allow(dead_code, unused_attributes)]\n";

/// The attribute for a module that only editors see. rust-analyzer is still of use in a file that
/// would stop a compiler.
const EDITORS_ONLY: &str = "#[cfg(rust_analyzer)]\n";

/// Patterns of tokens that affect a whole crate, or that work only in its root file.
const CRATE_WIDE_PATTERNS: [&str; 9] = [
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

/// An edition is a year of this many digits.
const EDITION_DIGITS: usize = 4;

/// Writes `modules.rs` in cargo's `OUT_DIR`, with a `mod` item for every problem.
/// `problems/_cargo/modules.rs` includes that file.
pub fn write_module_list() -> io::Result<()> {
    let problems = path_from_variable("CARGO_MANIFEST_DIR")?;
    let out_dir = path_from_variable("OUT_DIR")?;
    println!("cargo::rerun-if-changed={}", problems.display());
    println!("cargo::rustc-check-cfg=cfg(has_library, rust_analyzer)");
    if problems.join(LIBRARY).exists() {
        println!("cargo::rustc-cfg=has_library");
    }

    // With this variable, casebook only wants to learn how cargo would call the compiler.
    let items = if env::var_os("CASEBOOK_RECIPE").is_some() {
        String::new()
    } else {
        module_items(&problems, &out_dir)?
    };
    fs::write(out_dir.join("modules.rs"), items)
}

fn path_from_variable(name: &str) -> io::Result<PathBuf> {
    match env::var_os(name) {
        Some(value) => Ok(PathBuf::from(value)),
        None => Err(io::ErrorKind::NotFound.into()),
    }
}

/// Returns a `mod` item for each problem under `problems`, and warns of the problems that only
/// editors will see. Programs that have to be changed are copied into `out_dir`.
fn module_items(problems: &Path, out_dir: &Path) -> io::Result<String> {
    let archive = problems.parent().unwrap_or(problems);
    let crate_edition = read_edition(&problems.join("Cargo.toml"), Some("[package]"));
    let default_edition = read_edition(&archive.join("runner.toml"), Some("[defaults]"));
    let mut modules = scan(problems).modules;
    modules.sort();

    let mut items = String::new();
    let mut used_names = BTreeSet::new();
    let mut left_out = Vec::new();
    for (id, file) in modules {
        let name = unique_module_name(&id, &mut used_names);
        let text = read_regular_file(&file).unwrap_or_default();
        let source = ScannedSource::new(&text);
        let is_program = source.is_program();

        let problem_toml = archive.join("cases").join(&id).join("problem.toml");
        let edition = read_edition(&problem_toml, None).or(default_edition.clone());
        let has_other_edition = edition.is_some() && edition != crate_edition;

        let item = module_item(&name, &file);
        if has_other_edition || (is_program && must_be_crate_root(&source)) {
            items += &format!("{EDITORS_ONLY}{item}");
            left_out.push(id);
        } else if !is_program {
            items += &item;
        } else if let Some(changed_text) = with_crate_paths_in_module(&text, &source, &name) {
            // Editors see the original, and the compiler sees the changed copy.
            let copy = out_dir.join("problems").join(format!("{id}.rs"));
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::write(&copy, changed_text)?;
            let copy_item = module_item(&name, &copy);
            items += &format!("{EDITORS_ONLY}{item}");
            items += &format!("#[cfg(not(rust_analyzer))]\n{ALLOW_PROGRAM_AS_MODULE}{copy_item}");
        } else {
            items += &format!("{ALLOW_PROGRAM_AS_MODULE}{item}");
        }
    }
    warn_of_left_out(&left_out);
    Ok(items)
}

/// Returns a module name for the problem `id` that is not in `used_names`, and adds it there.
/// The id `Round-1/a` gives `p_round_1_a`.
fn unique_module_name(id: &str, used_names: &mut BTreeSet<String>) -> String {
    let mut name = "p".to_owned();
    for word in id.split(|character: char| !character.is_ascii_alphanumeric()) {
        if !word.is_empty() {
            name.push('_');
            name.push_str(&word.to_lowercase());
        }
    }
    while !used_names.insert(name.clone()) {
        name.push_str("_again");
    }
    name
}

/// Has cargo show a warning about the problems with these `ids`, if there are any.
fn warn_of_left_out(ids: &[String]) {
    let Some((first, rest)) = ids.split_first() else {
        return;
    };
    let and_more = if rest.is_empty() {
        String::new()
    } else {
        format!(" and {} more", rest.len())
    };
    println!(
        "cargo::warning=these problems were left out, because they need another edition or a \
         separate crate: {first}{and_more}; `casebook clippy` checks those"
    );
}

/// Returns the text of `file`, or `None` if the file is unreadable or not a regular file. Reading
/// a named pipe would block.
fn read_regular_file(file: &Path) -> Option<String> {
    if !file.is_file() {
        return None;
    }
    rust_source::read_lossy(file).ok()
}

/// Returns the `edition` in a TOML file, and has cargo run this script again if the file changes.
/// The key is looked for under `table_header`, or with `None` above the first table.
fn read_edition(file: &Path, table_header: Option<&str>) -> Option<String> {
    let text = read_regular_file(file)?;
    println!("cargo::rerun-if-changed={}", file.display());

    let mut lines = text.lines().map(str::trim);
    if let Some(header) = table_header {
        lines.find(|line| line.starts_with(header))?;
    }
    for line in lines.take_while(|line| !line.starts_with('[')) {
        let Some((key, value)) = line.split_once('=') else {
            continue;
        };
        if key.trim() == "edition" {
            let digits = value.chars().filter(char::is_ascii_digit);
            return Some(digits.take(EDITION_DIGITS).collect());
        }
    }
    None
}

/// Returns whether a program works only as the root of a crate, and not as a module.
fn must_be_crate_root(program: &ScannedSource<'_>) -> bool {
    let affects_whole_crate = CRATE_WIDE_PATTERNS
        .iter()
        .any(|pattern| program.has(pattern));
    // The files of its modules may use `crate::` too, and those files are not changed.
    let has_file_modules = program
        .find("mod")
        .any(|keyword| program.declares_file_module(keyword));
    // A program that uses `crate::` is copied, and the copy would not find the files it names.
    let copy_would_miss_files = program.has("crate ::") && !program.references().is_empty();
    // One `crate::{…}` cannot lead both to the program's items and to the shared library.
    let may_mix_imports = program.has("crate :: {") && program.uses_shared_library();

    affects_whole_crate || has_file_modules || copy_would_miss_files || may_mix_imports
}

/// Returns the `text` of a program with `crate::` changed to `crate::MODULE::`, except in paths to
/// the shared library. `program` is the scan of that text. `None` means that nothing has to change.
fn with_crate_paths_in_module(
    text: &str,
    program: &ScannedSource<'_>,
    module: &str,
) -> Option<String> {
    let uses_library = program.uses_shared_library();
    // `::` is one token, so the name after `crate::` is two tokens after the keyword.
    let leads_to_library = |keyword: usize| uses_library && program.token(keyword + 2) == "lib";
    let keywords: Vec<usize> = program
        .find("crate ::")
        .filter(|&keyword| !leads_to_library(keyword))
        .collect();
    if keywords.is_empty() {
        return None;
    }

    // Work from the end, so that the earlier offsets stay true.
    let mut changed_text = text.to_owned();
    for keyword in keywords.into_iter().rev() {
        changed_text.insert_str(program.range(keyword).end, &format!("::{module}"));
    }
    Some(changed_text)
}
