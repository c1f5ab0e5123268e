//! Warnings: those that the cases of a solution give, and how any warning is shown.

use std::mem::discriminant;

use super::console::Console;
use super::style::{WARNING, paint};
use super::{text, words};
use crate::model::{CaseId, CaseResult, Hint};
use crate::support::Diagnostic;

/// A brief report shows only this many warnings, each cut to `BRIEF_WARNING_LINES`.
const BRIEF_WARNINGS: usize = 5;
const BRIEF_WARNING_LINES: usize = 4;

/// Prints warnings on standard error. In a brief report it holds most of them back.
#[derive(Default)]
pub(super) struct WarningPrinter {
    /// How many warnings have come while the report was brief.
    brief_count: usize,
}

impl WarningPrinter {
    pub(super) fn print(&mut self, warning: &Diagnostic, is_brief: bool, console: &mut Console) {
        let mut message = text::diagnostic(warning);
        if is_brief {
            self.brief_count += 1;
            if self.brief_count > BRIEF_WARNINGS {
                return;
            }
            message = text::abridge(&message, BRIEF_WARNING_LINES);
        }
        console.note(format_args!("{} {message}", paint(WARNING, "warning:")));
    }

    /// Says how many warnings were held back, if any were, and starts counting again.
    pub(super) fn finish(&mut self, console: &mut Console) {
        let held_back = std::mem::take(&mut self.brief_count).saturating_sub(BRIEF_WARNINGS);
        if held_back > 0 {
            console.note(format_args!(
                "{} {}; to see them, run fewer problems, or use `casebook clippy` for compiler \
                 warnings",
                paint(WARNING, "warning:"),
                text::count(held_back, "more warning"),
            ));
        }
    }
}

/// Gathers the warnings of one solution's cases, so that each kind is said only once.
#[derive(Default)]
pub(super) struct CaseWarnings {
    kinds: Vec<WarningKind>,
}

struct WarningKind {
    /// The first warning of this kind, and the case that gave it.
    hint: Hint,
    first_case: CaseId,
    other_cases: usize,
}

impl CaseWarnings {
    pub(super) fn add(&mut self, result: &CaseResult) {
        for hint in words::warnings_of(&result.outcome) {
            let same_kind = self
                .kinds
                .iter_mut()
                .find(|kind| discriminant(&kind.hint) == discriminant(hint));
            match same_kind {
                Some(kind) => kind.other_cases += 1,
                None => self.kinds.push(WarningKind {
                    hint: hint.clone(),
                    first_case: result.id.clone(),
                    other_cases: 0,
                }),
            }
        }
    }

    /// Returns one warning for each kind that was added, and forgets them all.
    pub(super) fn take(&mut self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for kind in self.kinds.drain(..) {
            let mut cases = text::escape(&kind.first_case.case);
            if kind.other_cases > 0 {
                cases += &format!(" and {}", text::count(kind.other_cases, "other"));
            }
            let message = format!("case {cases}: {}", words::describe_hint(&kind.hint));
            warnings.push(Diagnostic::new(message).for_problem(&kind.first_case.problem));
        }
        warnings
    }
}
