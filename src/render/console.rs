//! The two streams: the report on standard output, and progress and warnings on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::ColorChoice;

use super::style::{self, DIM, paint};
use crate::execute::CancelToken;
use crate::support::{os, text};

/// The progress line is redrawn at most this often.
const REDRAW_INTERVAL: Duration = Duration::from_millis(60);

/// The escape codes that return to the start of the line and erase it.
const ERASE_LINE: &[u8] = b"\r\x1b[K";

/// The escape codes that go to the top of the screen and erase all of it.
const ERASE_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

/// Writes to both streams, and erases the progress line before it does.
pub(crate) struct Console {
    has_colour: bool,
    /// Whether standard error is a terminal that can show a progress line.
    can_show_progress: bool,
    /// When the progress line was drawn, as long as it is on the screen.
    progress_drawn_at: Option<Instant>,
    /// Why standard output takes no more.
    write_error: Option<io::Error>,
    /// This is set together with `write_error`, since nobody will see any further result.
    cancel: CancelToken,
}

impl Console {
    pub(super) fn new(cancel: CancelToken) -> Self {
        let wants_colour = anstream::AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let is_dumb_terminal = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self {
            has_colour: wants_colour && os::enable_escapes(&io::stdout()),
            can_show_progress: io::stderr().is_terminal()
                && !is_dumb_terminal
                && os::enable_escapes(&io::stderr()),
            progress_drawn_at: None,
            write_error: None,
            cancel,
        }
    }

    /// Writes text to standard output, without its colours if they are not wanted.
    pub(super) fn print(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if self.has_colour {
            self.print_bytes(text.as_bytes());
        } else {
            self.print_bytes(style::unpainted(text).as_bytes());
        }
    }

    /// Writes to standard output, byte for byte.
    pub(super) fn print_bytes(&mut self, bytes: &[u8]) {
        self.erase_progress();
        if self.write_error.is_some() {
            return;
        }
        let mut stdout = io::stdout().lock();
        if let Err(error) = stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            self.fail(error);
        }
    }

    /// Records that the report cannot be written, and cancels the command.
    pub(super) fn fail(&mut self, error: io::Error) {
        self.write_error = Some(error);
        self.cancel.set();
    }

    pub(super) fn take_write_error(&mut self) -> Option<io::Error> {
        self.write_error.take()
    }

    /// Writes a line to standard error. If that fails, there is nowhere left to say so.
    pub(super) fn note(&mut self, line: impl Display) {
        self.erase_progress();
        let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
    }

    /// Replaces the progress line. `make_line` is called only if the line is drawn now.
    pub(super) fn show_progress(&mut self, make_line: impl FnOnce() -> String) {
        let is_too_soon = self
            .progress_drawn_at
            .is_some_and(|time| time.elapsed() < REDRAW_INTERVAL);
        if !self.can_show_progress || is_too_soon {
            return;
        }

        // A line that wraps cannot be erased. One character takes up to two columns.
        let free_columns = os::terminal_width().unwrap_or(80).saturating_sub(2);
        let mut line = make_line();
        if style::width(&line) > free_columns {
            line = text::clip(&line, free_columns / 2);
        }
        let _ = io::stderr().write_all(ERASE_LINE);
        let _ = anstream::stderr().write_all(paint(DIM, line).as_bytes());
        self.progress_drawn_at = Some(Instant::now());
    }

    pub(super) fn erase_progress(&mut self) {
        if self.progress_drawn_at.take().is_some() {
            let _ = io::stderr().write_all(ERASE_LINE);
        }
    }

    /// Turns the progress line off from now on, for a command in which something else draws on the
    /// terminal.
    pub(super) fn disable_progress(&mut self) {
        self.can_show_progress = false;
    }

    /// Erases the screen, if standard output is a terminal.
    pub(super) fn erase_screen(&mut self) {
        if io::stdout().is_terminal() {
            self.print_bytes(ERASE_SCREEN);
        }
    }
}
