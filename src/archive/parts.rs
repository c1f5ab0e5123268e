//! Finds the parts of a problem whose `problem.toml` does not list them.

use std::path::Path;

use crate::model::{MAIN, parts_among};
use crate::support::rust_source::{self, ScannedSource};
use crate::support::{Diagnostic, Place};

/// Returns the parts that the root file of a module names in `register!(parts = […])`. Fails if a
/// function's name cannot be the name of a part.
pub(super) fn read_from_module(module: &Path) -> Result<Vec<String>, Diagnostic> {
    // The build reports a file that cannot be read.
    let text = rust_source::read_lossy(module).unwrap_or_default();
    // Most modules have no parts, and need not be split into tokens.
    if !text.contains("parts") {
        return Ok(Vec::new());
    }

    let mut names = Vec::new();
    for function in ScannedSource::new(&text).part_functions() {
        let name = function.name;
        if !is_valid_name(name) {
            let line = 1 + text[..function.offset].matches('\n').count();
            return Err(Place::new(module, Some(line)).diagnostic(format!(
                "a part cannot be called `{name}`; give the function a name that starts with a \
                 letter and is not `main`, such as `part1`"
            )));
        }
        names.push(name);
    }
    Ok(parts_among(&names))
}

pub(super) fn is_valid_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "_-".contains(character);
    name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed) && name != MAIN
}
