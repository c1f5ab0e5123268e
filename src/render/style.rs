//! Colour and columns. The streams strip colour where it is not wanted.

use std::fmt::Display;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::{Status, Verdict};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const HINT: Style = AnsiColor::Cyan.on_default();

pub(super) fn paint(style: Style, text: impl Display) -> String {
    Some(text.to_string())
        .filter(|it| !it.is_empty())
        .map_or_else(String::new, |it| format!("{style}{it}{style:#}"))
}

fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::AC => GOOD,
        Verdict::WA | Verdict::RE | Verdict::CE => BAD,
        Verdict::TLE | Verdict::MLE | Verdict::OLE | Verdict::PC | Verdict::RAN => WARNING,
        Verdict::JE => AnsiColor::Magenta.on_default().bold(),
        Verdict::SKIP => DIM,
    }
}

pub(super) fn verdict(verdict: Verdict) -> String {
    paint(of_verdict(verdict), verdict)
}

/// How many columns a text takes, painted or not.
pub(super) fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text)
        .map(UnicodeWidthStr::width)
        .sum()
}

/// A text with spaces after it up to `columns`.
pub(super) fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

/// Rows under their titles, without the columns that are empty. Those in `figures` stand right.
pub(super) fn columns(titles: &[&str], rows: &[Vec<String>], figures: Range<usize>) -> String {
    let widest = |at: usize| {
        rows.iter()
            .map(|row| width(&row[at]))
            .max()
            .filter(|&it| it > 0)
    };
    let widths =
        (0..titles.len()).filter_map(|at| Some((at, widest(at)?.min(50).max(width(titles[at])))));
    let (widths, titles) = (
        Vec::from_iter(widths),
        Vec::from_iter(titles.iter().map(|it| paint(DIM, it))),
    );
    let line = |row: &Vec<String>| {
        let cells = widths
            .iter()
            .map(|&(at, columns)| match figures.contains(&at) {
                true => pad("", 2 + columns.saturating_sub(width(&row[at]))) + &row[at],
                false => format!("  {}", pad(&row[at], columns)),
            });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    [&titles].into_iter().chain(rows).map(line).collect()
}

/// How a command ended, in one word.
#[derive(Clone, Copy, Debug)]
pub(super) enum Conclusion {
    Passed,
    Verified,
    /// Nothing failed, but not everything was checked.
    Finished,
    Failed,
    Interrupted,
}

impl Conclusion {
    pub(super) fn new(
        status: Status,
        interrupted: bool,
        mut verdicts: impl Iterator<Item = Verdict>,
    ) -> Self {
        match status {
            _ if interrupted => Self::Interrupted,
            Status::Passed
                if verdicts.next() == Some(Verdict::AC) && verdicts.all(|it| it == Verdict::AC) =>
            {
                Self::Passed
            }
            Status::Passed => Self::Finished,
            _ => Self::Failed,
        }
    }

    pub(super) fn word(self) -> String {
        format!("{self:?}")
    }

    /// The last line of a report.
    pub(super) fn line(self, counts: &str) -> String {
        let look = match self {
            Self::Passed | Self::Verified => GOOD,
            Self::Failed => BAD,
            Self::Finished | Self::Interrupted => WARNING,
        };
        format!("{}: {counts}\n", paint(look, self.word()))
    }
}
