//! The two streams: the report on standard output, and progress and warnings on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::ColorChoice;

use super::style::{self, BAD, DIM, WARNING, paint};
use crate::execute::sys;
use crate::text;

const REDRAW: Duration = Duration::from_millis(60);
const BAR: usize = 24;

/// Writes around a progress line, which shows on a terminal only.
pub(crate) struct Console {
    colour: bool,
    pub(super) live: bool,
    drawn: bool,
    last_draw: Option<Instant>,
}

impl Console {
    pub(crate) fn new() -> Self {
        let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self {
            colour: anstream::AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            live: io::stderr().is_terminal() && !dumb,
            drawn: false,
            last_draw: None,
        }
    }

    /// Writes to standard output, without its colours if they are not wanted.
    pub(crate) fn print(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        match text.as_ref() {
            "" => Ok(()),
            text if self.colour => self.print_raw(text.as_bytes()),
            text => self.print_raw(anstream::adapter::strip_str(text).to_string().as_bytes()),
        }
    }

    /// Writes to standard output, byte for byte.
    pub(crate) fn print_raw(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.clear();
        let mut stdout = io::stdout().lock();
        let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
        written.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write the report: {error}"))
        })
    }

    /// Writes a line to standard error. If that fails there is nowhere left to say so.
    pub(crate) fn note(&mut self, line: impl Display) {
        self.clear();
        let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
    }

    pub(crate) fn warn(&mut self, warning: impl Display) {
        self.note(format_args!("{} {warning}", paint(WARNING, "warning:")));
    }

    pub(crate) fn error(&mut self, error: impl Display) {
        self.note(format_args!("{} {error}", paint(BAD, "error:")));
    }

    /// Shows a bar.
    pub(crate) fn progress(&mut self, doing: &str, done: usize, total: usize) {
        // A new stage shows at once, since its first step may be long.
        self.last_draw.take_if(|_| done == 0);
        self.status(|| {
            let filled = BAR * done / total.max(1);
            format!(
                "{doing} [{}{}] {done}/{total}",
                "=".repeat(filled),
                " ".repeat(BAR.saturating_sub(filled))
            )
        });
    }

    /// Shows a line that the next one replaces.
    pub(crate) fn status(&mut self, line: impl FnOnce() -> String) {
        if !self.live || (self.drawn && self.last_draw.is_some_and(|last| last.elapsed() < REDRAW))
        {
            return;
        }
        // A line that wrapped could not be erased.
        let room = sys::terminal_width().unwrap_or(80).saturating_sub(2);
        let mut line = line();
        if style::width(&line) > room {
            line = text::clip(&line, room / 2);
        }
        let _ = io::stderr().write_all(b"\r\x1b[K");
        let _ = anstream::stderr().write_all(paint(DIM, line).as_bytes());
        (self.drawn, self.last_draw) = (true, Some(Instant::now()));
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.drawn) {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.clear();
    }
}
