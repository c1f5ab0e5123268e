//! Recognises the solutions that are modules in files of their own.

use std::path::Path;

use super::Archive;
use crate::model::{Code, MAIN, ModuleSolution, Problem, Solution, Source, name_in_part};
use crate::support::rust_source::{self, ScannedSource};

impl Archive {
    /// Returns whether the solution in `source` is to be built as a module, and not as an outside
    /// program.
    pub(crate) fn is_module(&self, source: &Source) -> bool {
        // A module is compiled outside the sandbox, which a stranger's file must never be.
        source.package.is_none() && source.language.is_none() && self.is_module_file(&source.path)
    }

    /// Returns whether `file` is in Rust and uses the crate `casebook`, which only an archive has.
    pub(crate) fn is_module_file(&self, file: &Path) -> bool {
        if file.extension() != Some("rs".as_ref()) || !self.has_runner_toml() || !file.is_file() {
            return false;
        }
        rust_source::read(file).is_ok_and(|text| uses_casebook(&ScannedSource::new(&text)))
    }

    /// Marks each `[[solution]]` of `problem` that is a module. If the problem has parts, and the
    /// solution's name has none of them, that solution becomes one solution for each part.
    pub(super) fn mark_module_solutions(&self, problem: &mut Problem) {
        let mut solutions = Vec::new();
        for solution in std::mem::take(&mut problem.outside_programs.solutions) {
            let Some(source) = solution
                .code
                .source()
                .filter(|source| self.is_module(source))
            else {
                solutions.push(solution);
                continue;
            };
            let taking = |registered_name: &str| Solution {
                code: Code::Source(Source {
                    module: Some(ModuleSolution::new(registered_name).into()),
                    ..source.clone()
                }),
                ..solution.clone()
            };

            if problem.parts.is_empty() || solution.name == MAIN {
                solutions.push(taking(MAIN));
            } else if let Ok(part) = problem.part_of(&solution.name) {
                solutions.push(taking(part));
            } else {
                problem.modules_for_all_parts.push(solution.name.clone());
                for part in &problem.parts {
                    solutions.push(Solution {
                        name: name_in_part(&solution.name, part),
                        ..taking(part)
                    });
                }
            }
        }
        problem.outside_programs.solutions = solutions;
    }
}

/// Returns whether a source needs the crate `casebook`. A bundle does not, as it has a stand-in.
fn uses_casebook(source: &ScannedSource<'_>) -> bool {
    if source.has("self as casebook") || source.has("mod casebook") {
        return false;
    }
    // A module may have its `register!` from the shared library.
    source.has("casebook ::") || (source.has("register !") && source.has("crate :: lib"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_source_that_needs_the_crate_is_a_module() {
        let is_module = |text| uses_casebook(&ScannedSource::new(text));
        assert!(is_module("use casebook::prelude::*; register!(Sum);"));
        assert!(is_module("use crate::lib::*; register!(Sum);"));
        assert!(!is_module("fn main() { /* casebook::prelude */ }"));
        assert!(!is_module("#![no_main] register!(main);"));
        assert!(!is_module(
            "use casebook::prelude::*; extern crate self as casebook;"
        ));
    }
}
