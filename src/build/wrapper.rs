//! What casebook does when cargo starts it as its wrapper of `rustc`.
//!
//! For an ordinary crate, the wrapper adds one flag and calls `rustc`. For the target that holds
//! every module, it compiles nothing, and writes the command down as a [`Recipe`].

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, fs};

use super::recipe::Recipe;
use crate::execute::sys;

/// The variable that tells the wrapper to which file it must write the recipe.
pub(super) const RECIPE_PATH_VARIABLE: &str = "CASEBOOK_RECIPE";

/// The variable that tells the wrapper the names in cargo's `[env]` tables, one name a line.
pub(super) const CONFIGURED_NAMES_VARIABLE: &str = "CASEBOOK_RECIPE_VARIABLES";

/// The flag that every crate is compiled with, as it is on a judge once it is part of a bundle.
pub(super) const JUDGE_CFG_FLAG: &str = "--cfg=ONLINE_JUDGE";

/// The test target of `problems/Cargo.toml`, which holds every module.
pub(super) const MODULES_TARGET: &str = "modules";

/// If cargo has started this process as its wrapper of `rustc`, passes the call on to `rustc` with
/// one more flag. The call for the target that holds every module is only written to a file, as the
/// recipe for later builds. Returns the code to exit with, or `None` if this process is an ordinary
/// casebook command.
pub(crate) fn wrap_rustc() -> Option<ExitCode> {
    let recipe_path = env::var_os(RECIPE_PATH_VARIABLE)?;
    // cargo calls `WRAPPER RUSTC ARGUMENTS…`.
    let mut command_line = env::args_os().skip(1);
    let rustc = PathBuf::from(command_line.next()?);
    let mut arguments: Vec<OsString> = command_line.collect();
    arguments.push(JUDGE_CFG_FLAG.into());

    if !is_compiling_modules_target() {
        // `exec` returns only if `rustc` cannot be started.
        let error = sys::exec(Command::new(&rustc).args(arguments));
        eprintln!("cannot run {}: {error}", rustc.display());
        return Some(ExitCode::FAILURE);
    }

    let recipe = Recipe {
        rustc,
        args: without_target_arguments(&arguments),
        env: variables_for_recipe(),
        ..Recipe::default()
    };
    let json = serde_json::to_vec(&recipe).ok()?;
    match fs::write(recipe_path, json) {
        Ok(()) => Some(ExitCode::SUCCESS),
        Err(error) => {
            eprintln!("cannot write casebook's recipe: {error}");
            Some(ExitCode::FAILURE)
        }
    }
}

/// Returns whether cargo has asked for the target that holds every module, and not for one of the
/// crates that the modules use.
fn is_compiling_modules_target() -> bool {
    env::var_os("CARGO_PRIMARY_PACKAGE").is_some()
        && env::var_os("CARGO_CRATE_NAME").is_some_and(|name| name == MODULES_TARGET)
}

/// Returns, sorted, the variables that cargo and rustup have set for `rustc` and that a direct call
/// of `rustc` needs too. A variable that is not UTF-8 is left out.
fn variables_for_recipe() -> Vec<(String, String)> {
    let configured_names = env::var(CONFIGURED_NAMES_VARIABLE).unwrap_or_default();
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        if let Ok(name) = name.into_string()
            && let Ok(value) = value.into_string()
        {
            let is_configured = configured_names.lines().any(|line| line == name);
            if is_configured || is_set_by_toolchain(&name) {
                variables.push((name, value));
            }
        }
    }
    variables.sort();
    variables
}

/// Returns whether cargo or rustup sets the variable `name` for `rustc` or for the code's `env!`.
fn is_set_by_toolchain(name: &str) -> bool {
    name.starts_with("CARGO_PKG_")
        || name.starts_with("CARGO_MANIFEST_")
        || name == "RUSTUP_TOOLCHAIN"
        // On macOS, rustup sets this variable so that the tools which `rustc` starts can find LLVM.
        || name == "DYLD_FALLBACK_LIBRARY_PATH"
}

/// Returns the `arguments` of `rustc` without those that suit only the one target that cargo was
/// compiling: its source, its name, its outputs and the format of its messages.
fn without_target_arguments(arguments: &[OsString]) -> Vec<String> {
    const TARGET_FLAGS: [&str; 5] = [
        "--test",
        "--emit",
        "--error-format",
        "--json",
        "--diagnostic-width",
    ];
    const TARGET_CODEGEN_OPTIONS: [&str; 3] = ["metadata=", "extra-filename=", "incremental="];

    let mut kept = Vec::new();
    let mut remaining = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .peekable();
    while let Some(argument) = remaining.next() {
        let drops_next_too = match argument.as_str() {
            "--crate-name" | "--out-dir" => true,
            "-C" => remaining
                .peek()
                .is_some_and(|option| starts_with_any(option, &TARGET_CODEGEN_OPTIONS)),
            _ => false,
        };
        if drops_next_too {
            remaining.next();
        } else if !argument.ends_with(".rs") && !starts_with_any(&argument, &TARGET_FLAGS) {
            kept.push(argument);
        }
    }
    kept
}

/// Returns whether `text` starts with one of the `prefixes`.
pub(super) fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| text.starts_with(prefix))
}
