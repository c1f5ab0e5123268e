//! A problem as its files describe it, with all its parts.
//!
//! Parts are several questions about the same inputs, each with a solution and answers of its own.
//! Each part is judged as a [`Problem`] of its own, so that no command has to know about parts.

use std::collections::HashMap;

use super::{Case, CaseData, MAIN, Problem, SavedAnswer};
use crate::support::Diagnostic;

/// A problem that has been read from an archive, and is not yet split into its parts.
#[derive(Clone)]
pub(crate) struct LoadedProblem {
    /// All that the parts share. If there are no parts, this is the problem to judge.
    pub shared: Problem,
    /// For the name of each case, what that case is in each part, in the order of the parts.
    pub part_cases: HashMap<String, Vec<PartCase>>,
    /// The cases that a filter has selected by their whole names.
    pub named_cases: Vec<String>,
}

/// What a case is in one part.
#[derive(Clone, Debug)]
pub(crate) struct PartCase {
    pub data: CaseData,
    /// Whether the case has answers only for other parts.
    pub is_for_other_parts: bool,
}

/// Which cases a part gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartScope {
    /// The part gets no case that has answers only for other parts. There is one exception: the
    /// user has named both the case and a solution of the part.
    Answered,
    /// The part gets every case.
    All,
}

impl LoadedProblem {
    /// Returns the part that `solution` answers, as a problem of its own. A problem without parts
    /// is returned whole. Fails if the solution's name does not say which part it answers.
    pub(crate) fn into_part_of(self, solution: &str) -> Result<Problem, Diagnostic> {
        if self.shared.parts.is_empty() {
            return Ok(self.shared);
        }
        let part = self.shared.part_of(solution)?;
        Ok(self.part(part, PartScope::Answered, &self.named_cases))
    }

    /// Returns one part, with every case of the problem.
    pub(crate) fn part_with_every_case(&self, part: &str) -> Problem {
        self.part(part, PartScope::All, &[])
    }

    /// Returns the parts that `solutions` answer, each as a problem of its own with the cases in
    /// `scope`. Every part is wanted if `solutions` is empty or has `main`. A problem without parts
    /// is returned whole, as the only item.
    pub(crate) fn into_parts(
        self,
        solutions: &[String],
        scope: PartScope,
    ) -> Result<Vec<Problem>, Diagnostic> {
        if self.shared.parts.is_empty() {
            return Ok(vec![self.shared]);
        }
        let mut wants_every_part = solutions.is_empty();
        let mut named_parts = Vec::new();
        for solution in solutions {
            if solution == MAIN || self.shared.has_solution_for_each_part(solution) {
                wants_every_part = true;
            } else {
                named_parts.push(self.shared.part_of(solution)?);
            }
        }

        let mut parts = Vec::new();
        for part in &self.shared.parts {
            if named_parts.contains(&part.as_str()) {
                parts.push(self.part(part, scope, &self.named_cases));
            } else if wants_every_part {
                parts.push(self.part(part, scope, &[]));
            }
        }

        // A part without cases is dropped, unless its lack of cases is to be reported. That is so
        // for a part that was asked for, and for the first part if no part has any case.
        let has_any_case = parts.iter().any(|part| !part.cases.is_empty());
        let mut kept = Vec::new();
        for (index, part) in parts.into_iter().enumerate() {
            let is_named = named_parts.contains(&part.main_solution_name());
            let must_report_no_cases = is_named || (index == 0 && !has_any_case);
            if !part.cases.is_empty() || must_report_no_cases {
                kept.push(part);
            }
        }
        Ok(kept)
    }

    /// Returns one part as a problem of its own. It gets the cases in `scope`, and `extra_cases`.
    fn part(&self, part: &str, scope: PartScope, extra_cases: &[String]) -> Problem {
        let mut cases = Vec::new();
        let mut dropped_names = Vec::new();
        for case in &self.shared.cases {
            match self.data_in_part(case, part, scope, extra_cases) {
                Some(data) => cases.push(Case {
                    name: case.name.clone(),
                    data,
                    settings: case.settings.clone(),
                }),
                None => dropped_names.push(case.name.as_str()),
            }
        }

        // A group's count includes the cases that a filter has left out, so it cannot be computed
        // again from `cases`. Only the cases that are not in this part are subtracted.
        let mut problem = self.shared.clone();
        let dropped_counts = self.shared.grouping().count(dropped_names.into_iter());
        let groups = problem.groups.iter_mut().chain([&mut problem.whole]);
        for (group, dropped_count) in groups.zip(dropped_counts) {
            group.cases -= dropped_count;
        }
        problem.groups.retain(|group| group.cases > 0);
        problem.cases = cases;
        problem.part = Some(part.into());
        problem
    }

    /// Returns the input and the answer that a case has in a part, or `None` if the part does not
    /// get the case. The part gets the cases in `scope`, and those that `extra_cases` names.
    fn data_in_part(
        &self,
        case: &Case,
        part: &str,
        scope: PartScope,
        extra_cases: &[String],
    ) -> Option<CaseData> {
        let part_index = self.shared.parts.iter().position(|name| name == part)?;
        let in_part = self.part_cases.get(&case.name)?.get(part_index)?;
        if !in_part.is_for_other_parts || scope == PartScope::All {
            return Some(in_part.data.clone());
        }
        if !extra_cases.contains(&case.name) {
            return None;
        }
        match (&in_part.data, &case.data) {
            // An inline case is written for one part, but its input serves any part.
            (CaseData::Absent, CaseData::Stored { input, .. }) => Some(CaseData::Stored {
                input: input.clone(),
                answer: SavedAnswer::Missing(None),
            }),
            _ => Some(in_part.data.clone()),
        }
    }
}
