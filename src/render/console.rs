//! The two streams: the report on standard output, and progress and warnings on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::ColorChoice;

use super::style::{self, DIM, paint};
use crate::execute::Cancel;
use crate::support::{os, text};

const REDRAW: Duration = Duration::from_millis(60);

/// Writes around a progress line, which shows on a terminal only.
pub(super) struct Console {
    colour: bool,
    pub live: bool,
    /// When the progress line was drawn, while it stands.
    drawn: Option<Instant>,
    /// Why standard output takes no more. The command is then cancelled.
    pub broken: Option<io::Error>,
    cancel: Cancel,
}

impl Console {
    pub(super) fn new(cancel: Cancel) -> Self {
        let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let colour = anstream::AutoStream::choice(&io::stdout()) != ColorChoice::Never
            && os::enable_escapes(&io::stdout());
        Self {
            colour,
            live: io::stderr().is_terminal() && !dumb && os::enable_escapes(&io::stderr()),
            drawn: None,
            broken: None,
            cancel,
        }
    }

    /// Writes to standard output, without its colours if they are not wanted.
    pub(super) fn print(&mut self, text: &str) {
        match text {
            "" => {}
            text if self.colour => self.print_raw(text.as_bytes()),
            text => self.print_raw(anstream::adapter::strip_str(text).to_string().as_bytes()),
        }
    }

    /// Writes to standard output, byte for byte.
    pub(super) fn print_raw(&mut self, bytes: &[u8]) {
        self.clear();
        let mut stdout = io::stdout().lock();
        if self.broken.is_none() {
            self.broken = stdout.write_all(bytes).and_then(|()| stdout.flush()).err();
            self.broken.iter().for_each(|_| self.cancel.set());
        }
    }

    /// Writes a line to standard error. If that fails there is nowhere left to say so.
    pub(super) fn note(&mut self, line: impl Display) {
        self.clear();
        let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
    }

    /// Shows a line that the next one replaces.
    pub(super) fn status(&mut self, line: impl FnOnce() -> String) {
        if !self.live || self.drawn.is_some_and(|last| last.elapsed() < REDRAW) {
            return;
        }
        // A line that wrapped could not be erased.
        let room = os::terminal_width().unwrap_or(80).saturating_sub(2);
        let mut line = line();
        if style::width(&line) > room {
            line = text::clip(&line, room / 2);
        }
        let _ = io::stderr().write_all(b"\r\x1b[K");
        let _ = anstream::stderr().write_all(paint(DIM, line).as_bytes());
        self.drawn = Some(Instant::now());
    }

    pub(super) fn clear(&mut self) {
        if self.drawn.take().is_some() {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}
