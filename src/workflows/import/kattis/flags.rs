//! The arguments of validators, which a folder or a case inherits from the folders above it.

use anyhow::Result;

use crate::model::{Compare, CompareRule, Tolerance};
use crate::workflows::import::limits::amount;
use crate::workflows::import::names::{file_name, stem};
use crate::workflows::import::yaml::Node;

/// The arguments that apply to one folder or case. They are kept as YAML nodes, so that an error
/// can name the file and the line where an argument was written.
#[derive(Clone, Default)]
pub(super) struct Flags {
    /// `validator_flags` of `problem.yaml`. The output validator always gets these first.
    problem_wide: Node,
    output_validator: Node,
    input_validators: Node,
    solution: Node,
}

impl Flags {
    /// Returns the flags that `metadata`, the content of `problem.yaml`, states.
    pub(super) fn of_problem(metadata: &Node) -> Self {
        Self {
            problem_wide: metadata.get("validator_flags"),
            // The format does not allow this key in `problem.yaml`, but Code Jam puts it there.
            output_validator: metadata.get("output_validator_flags"),
            ..Self::default()
        }
    }

    /// Returns the flags of an inner folder or case, whose YAML file is `config`. A key of `config`
    /// replaces the inherited value in `self`.
    pub(super) fn overridden_by(&self, config: &Node) -> Self {
        // Drafts of 2025-09 mix the new `_args` with the legacy `_flags`, so both are always read.
        let output_validator = config
            .get("output_validator_args")
            .or(config.get("output_validator_flags"));
        let input_validators = config
            .get("input_validator_args")
            .or(config.get("input_validator_flags"));
        Self {
            problem_wide: self.problem_wide.clone(),
            output_validator: output_validator.or(self.output_validator.clone()),
            input_validators: input_validators.or(self.input_validators.clone()),
            solution: config.get("args").or(self.solution.clone()),
        }
    }

    /// Whether the solution itself is given command-line arguments.
    pub(super) fn has_solution_args(&self) -> Result<bool> {
        Ok(!self.solution.words()?.is_empty())
    }

    /// Returns the arguments of the output validator, which casebook calls the checker.
    pub(super) fn checker_args(&self) -> Result<Vec<String>> {
        let mut args = self.problem_wide.words()?;
        args.extend(self.output_validator_flags().words()?);
        Ok(args)
    }

    /// Returns the node with the output validator's flags. A package writes the flags either
    /// directly, or in a map under the key `flags`.
    fn output_validator_flags(&self) -> Node {
        if self.output_validator.is_map() {
            self.output_validator.get("flags")
        } else {
            self.output_validator.clone()
        }
    }

    /// Returns the arguments of the input validator at `path`. The package may refer to the
    /// validator by its file name, with or without the extension.
    pub(super) fn input_validator_args(&self, path: &str) -> Result<Vec<String>> {
        let stated = &self.input_validators;

        // Plain words are for every validator.
        if !stated.is_map() {
            return stated.words();
        }

        // A map with `name` and `flags` is for one validator only.
        if let Some(name) = stated.get("name").as_text() {
            if name == stem(path) || name == file_name(path) {
                return stated.get("flags").words();
            }
            return Ok(Vec::new());
        }

        // Any other map has the names of validators as its keys.
        let args = stated.get(stem(path)).or(stated.get(file_name(path)));
        args.words()
    }

    /// Returns the comparison that the format's default output validator makes with these flags.
    /// Fails on a flag that the default validator does not have.
    pub(super) fn comparison(&self) -> Result<CompareRule> {
        let mut rule = CompareRule {
            ignore_case: true,
            ..CompareRule::default()
        };
        let mut tolerance = Tolerance::default();

        for node in [self.problem_wide.clone(), self.output_validator_flags()] {
            let mut words = node.words()?.into_iter();
            while let Some(flag) = words.next() {
                match flag.as_str() {
                    "case_sensitive" => rule.ignore_case = false,
                    "space_change_sensitive" => rule.compare = Compare::Exact,
                    "float_absolute_tolerance" => {
                        tolerance.absolute = Some(parse_tolerance(&flag, words.next(), &node)?);
                    }
                    "float_relative_tolerance" => {
                        tolerance.relative = Some(parse_tolerance(&flag, words.next(), &node)?);
                    }
                    "float_tolerance" => {
                        let number = parse_tolerance(&flag, words.next(), &node)?;
                        tolerance.absolute = Some(number);
                        tolerance.relative = Some(number);
                    }
                    _ => {
                        return Err(node.error(format!(
                            "the default validator has no flag `{flag}`; it has case_sensitive, \
                             space_change_sensitive, float_tolerance, float_absolute_tolerance \
                             and float_relative_tolerance"
                        )));
                    }
                }
            }
        }

        rule.tolerance = Some(tolerance);
        Ok(rule)
    }
}

/// Parses `next_word`, the word after `flag`, as a tolerance. If the word is missing or is no
/// number, the error names the line of `node`.
fn parse_tolerance(flag: &str, next_word: Option<String>, node: &Node) -> Result<f64> {
    match next_word.as_deref().and_then(amount) {
        Some(number) => Ok(number),
        None => Err(node.error(format!("expected a number after `{flag}`"))),
    }
}
