//! Colours and widths on a terminal. The console strips the colours where they are not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::Verdict;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const HINT: Style = AnsiColor::Cyan.on_default();

/// Wraps a text in the escape codes of a style. An empty text stays empty.
pub(super) fn paint(style: Style, text: impl Display) -> String {
    let text = text.to_string();
    if text.is_empty() {
        return text;
    }
    format!("{style}{text}{style:#}")
}

/// Removes the escape codes that [`paint`] added.
pub(super) fn unpainted(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub(super) fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::AC => GOOD,
        Verdict::WA | Verdict::RE | Verdict::CE => BAD,
        Verdict::TLE | Verdict::MLE | Verdict::OLE | Verdict::PC | Verdict::RAN => WARNING,
        Verdict::JE => AnsiColor::Magenta.on_default().bold(),
        Verdict::SKIP => DIM,
    }
}

/// Returns the name of a verdict, painted in its colour.
pub(super) fn verdict(verdict: Verdict) -> String {
    paint(of_verdict(verdict), verdict)
}

/// Returns how many columns of a terminal a text takes, painted or not.
pub(super) fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text)
        .map(UnicodeWidthStr::width)
        .sum()
}

/// Returns the spaces that make a text as wide as `columns`.
pub(super) fn padding(text: &str, columns: usize) -> String {
    " ".repeat(columns.saturating_sub(width(text)))
}

/// Adds spaces after a text until it is as wide as `columns`.
pub(super) fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", padding(text, columns))
}
