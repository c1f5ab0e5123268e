//! The arguments of validators, which a folder or a case inherits from the folders above it.

use anyhow::Result;

use crate::model::{Compare, Rule, Tolerance};
use crate::workflows::import::limits::amount;
use crate::workflows::import::yaml::Node;

/// The values in force, each still at the place where it was written.
#[derive(Clone, Default)]
pub struct Flags {
    /// `validator_flags` of `problem.yaml`, which always come before `output`.
    leading: Node,
    output: Node,
    input: Node,
    solution: Node,
}

impl Flags {
    /// The flags of `problem.yaml`. Code Jam's have `output_validator_flags` there, against the rules.
    pub fn of_problem(metadata: &Node) -> Self {
        let (leading, output) = (
            metadata.get("validator_flags"),
            metadata.get("output_validator_flags"),
        );
        Self {
            leading,
            output,
            ..Self::default()
        }
    }

    /// The flags within the folder or case that has `config`. Drafts mix old and new spellings.
    pub fn within(&self, config: &Node) -> Self {
        let pick = |new, old, outer: &Node| config.get(new).or(config.get(old)).or(outer.clone());
        Self {
            leading: self.leading.clone(),
            output: pick(
                "output_validator_args",
                "output_validator_flags",
                &self.output,
            ),
            input: pick("input_validator_args", "input_validator_flags", &self.input),
            solution: config.get("args").or(self.solution.clone()),
        }
    }

    /// Whether the solution itself is given arguments.
    pub fn has_solution_args(&self) -> Result<bool> {
        Ok(!self.solution.words()?.is_empty())
    }

    /// The arguments of the output validator.
    pub fn checker_args(&self) -> Result<Vec<String>> {
        Ok([self.leading.words()?, self.output_flags().words()?].concat())
    }

    fn output_flags(&self) -> Node {
        if self.output.is_map() {
            self.output.get("flags")
        } else {
            self.output.clone()
        }
    }

    /// The arguments of the input validator that is known by any of `names`.
    pub fn validator_args(&self, names: [&str; 2]) -> Result<Vec<String>> {
        if !self.input.is_map() {
            return self.input.words();
        }
        match self.input.get("name").as_text() {
            Some(name) if names.contains(&name) => self.input.get("flags").words(),
            Some(_) => Ok(Vec::new()),
            None => self
                .input
                .get(names[0])
                .or(self.input.get(names[1]))
                .words(),
        }
    }

    /// What the default output validator does with these flags.
    pub fn comparison(&self) -> Result<Rule> {
        let (mut rule, mut errors) = (
            Rule {
                ignore_case: true,
                ..Rule::default()
            },
            Tolerance::default(),
        );
        for place in [self.leading.clone(), self.output_flags()] {
            let mut words = place.words()?.into_iter();
            while let Some(flag) = words.next() {
                let mut tolerance = || {
                    let number = words.next().and_then(|word| amount(&word));
                    number
                        .map(Some)
                        .ok_or_else(|| place.error(format!("expected a number after `{flag}`")))
                };
                match flag.as_str() {
                    "case_sensitive" => rule.ignore_case = false,
                    "space_change_sensitive" => rule.compare = Compare::Exact,
                    "float_absolute_tolerance" => errors.absolute = tolerance()?,
                    "float_relative_tolerance" => errors.relative = tolerance()?,
                    "float_tolerance" => {
                        errors.absolute = tolerance()?;
                        errors.relative = errors.absolute;
                    }
                    _ => {
                        return Err(place.error(format!(
                            "the default validator has no flag `{flag}`; it has case_sensitive, \
                             space_change_sensitive, float_tolerance, float_absolute_tolerance \
                             and float_relative_tolerance"
                        )));
                    }
                }
            }
        }
        Ok(Rule {
            tolerance: Some(errors),
            ..rule
        })
    }
}
