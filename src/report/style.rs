//! Colour and padding. The streams strip colour where it is not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::plugin::verdict::Verdict;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const HINT: Style = AnsiColor::Cyan.on_default();

pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::AC => GOOD,
        Verdict::WA | Verdict::RE | Verdict::CE => BAD,
        Verdict::TLE | Verdict::MLE | Verdict::OLE | Verdict::RAN => WARNING,
        Verdict::JE => AnsiColor::Magenta.on_default().bold(),
        Verdict::SKIP => DIM,
    }
}

/// How many columns plain text takes.
pub(crate) fn width(text: &str) -> usize {
    text.width()
}

/// Plain text, with spaces after it up to `columns`.
pub(crate) fn pad(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}
