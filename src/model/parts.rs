//! Parts: several questions about the same inputs, each with a solution and answers of its own.
//!
//! A problem with parts is judged as one problem for each, so no command has to know of them.

use std::path::Path;

use super::{Case, CaseData, MAIN, Problem, Programs, SavedAnswer};
use crate::support::Diagnostic;

/// What a case is for one part.
#[derive(Clone, Debug)]
pub(crate) struct PartCase {
    pub data: CaseData,
    /// Whether it has answers only for other parts.
    pub left_out: bool,
}

/// Which cases a part gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartScope {
    /// All but those that have answers only for other parts.
    Answered,
    /// Also those that a filter names, since the user has asked for this part on them.
    Named,
    All,
}

impl Problem {
    /// The name of the solution that commands take unless told otherwise.
    pub(crate) fn main(&self) -> &str {
        self.part.as_deref().unwrap_or(MAIN)
    }

    /// The part that a solution answers: the one whose name is a word of its own, or of its file's.
    pub(crate) fn part_of(&self, solution: &str) -> Result<&str, Diagnostic> {
        let name = Path::new(solution)
            .file_name()
            .and_then(|it| it.to_str())
            .unwrap_or(solution);
        let is_word = |part: &&String| {
            let mut places = name.match_indices(part.as_str());
            places.any(|(at, _)| {
                !name[..at].ends_with(char::is_alphanumeric)
                    && !name[at + part.len()..].starts_with(char::is_alphanumeric)
            })
        };
        let exact = self.parts.iter().find(|part| *part == name);
        match exact.map_or_else(
            || Vec::from_iter(self.parts.iter().filter(is_word)),
            |it| vec![it],
        )[..]
        {
            [part] => Ok(part),
            _ => {
                let (all, first) = (
                    self.parts.join(", "),
                    self.parts.first().map_or("", |it| it),
                );
                Err(Diagnostic::new(match solution {
                    MAIN => {
                        format!("this problem has parts; choose one of {all} with `--solution`")
                    }
                    _ => format!(
                        "it is not clear which part `{solution}` answers; \
                         put one of {all} in its name, as in `{first}_brute`"
                    ),
                }))
            }
        }
    }

    /// The problem that `part` poses, with as many cases as `scope` says.
    pub(crate) fn for_part(&self, part: &str, scope: PartScope) -> Self {
        let index = self.parts.iter().position(|it| it == part);
        let own = |case: &Case| {
            let PartCase { data, left_out } = case.parts.get(index?)?;
            let is_named = || scope == PartScope::Named && self.named_cases.contains(&case.name);
            let data = match (data, &case.data) {
                _ if !left_out || scope == PartScope::All => data.clone(),
                _ if !is_named() => return None,
                // An inline case is written for one part, and its input serves any.
                (CaseData::Absent, CaseData::Stored { input, .. }) => CaseData::Stored {
                    input: input.clone(),
                    answer: SavedAnswer::Missing(None),
                },
                _ => data.clone(),
            };
            Some(Case {
                data,
                parts: Vec::new(),
                ..case.clone()
            })
        };
        let mut problem = self.clone();
        // A filter may have left out some cases of a group, which still count.
        let gone = self.cases.iter().filter(|case| own(case).is_none());
        let gone = self.grouping().count(gone.map(|case| &*case.name));
        for (group, gone) in problem
            .groups
            .iter_mut()
            .chain([&mut problem.whole])
            .zip(gone)
        {
            group.cases -= gone;
        }
        problem.groups.retain(|group| group.cases > 0);
        problem.cases = self.cases.iter().filter_map(own).collect();
        Self {
            part: Some(part.into()),
            ..problem
        }
    }

    /// Itself, or a problem for each part that has cases and that one of `solutions` answers.
    /// With no solutions, or `main`, every part is wanted.
    pub(crate) fn into_parts(
        self,
        solutions: &[String],
        every_case: bool,
    ) -> Result<Vec<Self>, Diagnostic> {
        if self.parts.is_empty() || self.part.is_some() {
            return Ok(vec![self]);
        }
        let named = solutions
            .iter()
            .filter(|it| *it != MAIN)
            .map(|it| self.part_of(it));
        let named = named.collect::<Result<Vec<_>, _>>()?;
        let is_wanted =
            |part: &&String| named.len() < solutions.len().max(1) || named.contains(&part.as_str());
        let mut parts = Vec::new();
        for part in self.parts.iter().filter(is_wanted) {
            let scope = if every_case {
                PartScope::All
            } else if named.contains(&part.as_str()) {
                PartScope::Named
            } else {
                PartScope::Answered
            };
            parts.push(self.for_part(part, scope));
        }
        // One without cases stays if it was asked for, or is all that there is, so that this is said.
        let first = parts
            .first()
            .filter(|_| parts.iter().all(|it| it.cases.is_empty()))
            .map(|it| it.main().to_owned());
        parts.retain(|it| {
            !it.cases.is_empty()
                || named.contains(&it.main())
                || first.as_deref() == Some(it.main())
        });
        Ok(parts)
    }

    /// Whether a solution of this name is about this problem, and not about another part.
    pub(crate) fn is_answered_by(&self, solution: &str) -> bool {
        self.part.is_none()
            || solution == MAIN
            || self.part_of(solution).ok() == self.part.as_deref()
    }

    /// Those of `programs` that are about this problem, with its main solution first.
    pub(crate) fn own(&self, mut programs: Programs) -> Result<Programs, Diagnostic> {
        let Some(part) = &self.part else {
            return Ok(programs);
        };
        // A `main` beside parts would never be judged, nor would any other that names no part.
        for solution in &programs.solutions {
            self.part_of(&solution.name)
                .map_err(|error| match &*solution.name {
                    MAIN => Diagnostic::new(format!(
                        "a problem with parts has no main solution; write \
                     `register!(solution = …, name = \"{part}\")`"
                    )),
                    _ => error,
                })?;
        }
        programs
            .solutions
            .retain(|solution| self.is_answered_by(&solution.name));
        programs
            .solutions
            .sort_by_key(|solution| solution.name != *part);
        Ok(programs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_solution_names_its_part_in_a_word() {
        let parts = ["part1", "part10", "a", "a_b"].map(String::from).into();
        let problem = Problem {
            parts,
            ..Problem::default()
        };
        let part = |name| problem.part_of(name).ok();
        assert_eq!(
            ["part1", "part10-fast", "part1/day3_a.py", "a_b"].map(part),
            ["part1", "part10", "a", "a_b"].map(Some)
        );
        assert_eq!(["main", "fast", "part1_a", "part100"].map(part), [None; 4]);
    }
}
