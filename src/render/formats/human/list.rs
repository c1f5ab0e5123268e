//! The report of `list` on a terminal.

use crate::render::report::ListedProblem;
use crate::render::style::{self, BOLD, DIM, WARNING, pad, paint};
use crate::render::{Verbosity, text};

/// Returns a line for each problem, and with `-v` one for each of its cases.
pub(super) fn text(problems: &[ListedProblem], verbosity: Verbosity) -> String {
    let mut id_width = 0;
    let mut title_width = 0;
    for problem in problems {
        id_width = id_width.max(style::width(&text::escape(&problem.problem)));
        title_width = title_width.max(style::width(&short_title(problem)));
    }

    let mut lines = String::new();
    for problem in problems {
        let id = paint(BOLD, pad(&text::escape(&problem.problem), id_width));
        let noun = if problem.cases == 1 { "case " } else { "cases" };
        let title = pad(&short_title(problem), title_width);
        let mut line = format!("{id} {:>5} {noun}  {title}", problem.cases);
        if !problem.tags.is_empty() {
            let tags = text::escape(problem.tags.join(", "));
            line += &format!("  {}", paint(DIM, tags));
        }
        if problem.is_skipped {
            line += &format!("  {}", paint(WARNING, "skipped"));
        } else if !problem.has_solution {
            line += &format!("  {}", paint(WARNING, "no solution"));
        }
        lines += &format!("{}\n", line.trim_end());

        if verbosity.shows_every_case {
            for name in &problem.case_names {
                lines += &format!("  {}\n", text::escape(name));
            }
        }
    }
    lines
}

fn short_title(problem: &ListedProblem) -> String {
    text::escape_and_clip(problem.title.as_deref().unwrap_or_default(), 60)
}
