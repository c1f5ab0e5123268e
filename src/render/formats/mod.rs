//! The values of `--format`. Each file here registers one through `inventory`, so a new format is
//! a new file and its `mod` line.

mod csv;
mod human;
mod json;
mod jsonl;
mod junit;
mod markdown;

use std::io::{self, Write};

use anyhow::{Result, ensure};

use super::Report;
use super::console::Console;
use crate::model::{CaseReport, Event};

/// The format that a command uses unless `--format` names another.
pub(crate) const DEFAULT_FORMAT: &str = "human";

/// Writes a whole report, once the command has ended.
type WriteReport = fn(&Report, &mut dyn Write) -> io::Result<()>;

/// One value of `--format`.
#[derive(Debug)]
pub struct Format {
    name: &'static str,
    /// The commands that offer this format are those with these kinds of report.
    kinds: &'static [ReportKind],
    writer: Writer,
    /// Whether the format may say where the results come from.
    pub(crate) shows_origin: bool,
}

inventory::collect!(Format);

#[derive(Debug)]
enum Writer {
    Function(WriteReport),
    /// Makes the sink for a command with this kind of report.
    Sink(fn(ReportKind) -> Box<dyn Sink>),
}

/// What a command has to report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ReportKind {
    /// The report of `run`, and of `merge`.
    Run,
    Bench,
    Verify,
    Stress,
    List,
    History,
    /// The command tells events and ends with no report, as `record` and `listen` do.
    EventsOnly,
}

/// How much the user wants to see.
#[derive(Clone, Copy, Default)]
pub(crate) struct Verbosity {
    /// With `-v`, every case has a row of its own, and every failure is explained.
    pub shows_every_case: bool,
    /// With `--stderr`, standard error is shown for the cases that pass too.
    pub shows_stderr: bool,
    /// Whether there are so many problems that only those with a failure are shown in full. The
    /// reporter sets this once the problems are selected.
    pub is_brief: bool,
}

impl Verbosity {
    /// Returns the verbosity of a command whose only flag for it is `-v`.
    pub(crate) fn of_verbose_flag(is_given: bool) -> Self {
        Self {
            shows_every_case: is_given,
            ..Self::default()
        }
    }
}

/// A format that prints while the command runs, or that depends on the [`Verbosity`].
pub(crate) trait Sink: Send {
    /// Takes any event but the result of a case.
    fn event(&mut self, _event: &Event<'_>, _verbosity: Verbosity, _console: &mut Console) {}

    /// Takes the result of a case. Results come in the order that the report has them.
    fn case(&mut self, _case: &CaseReport, _console: &mut Console) {}

    /// Takes the whole report, once the command has ended.
    fn report(&mut self, report: &Report, verbosity: Verbosity, console: &mut Console);

    /// Prints what is to follow the report's errors, which go to standard error.
    fn last_line(&mut self, _report: &Report, _console: &mut Console) {}

    /// Whether standard output holds only events, so that text for people goes to standard error.
    fn streams_events(&self) -> bool {
        false
    }
}

impl Format {
    /// Returns a format of `run` and `merge`, which `write` writes once the run has ended.
    pub const fn new(name: &'static str, write: WriteReport) -> Self {
        Self {
            name,
            kinds: &[ReportKind::Run],
            writer: Writer::Function(write),
            // The function can serialise the report, and must then get all that JSON has.
            shows_origin: true,
        }
    }

    /// Returns a format of `run` and `merge` that is a [`Sink`], which `open` makes.
    const fn with_sink(name: &'static str, open: fn(ReportKind) -> Box<dyn Sink>) -> Self {
        Self {
            name,
            kinds: &[ReportKind::Run],
            writer: Writer::Sink(open),
            shows_origin: false,
        }
    }

    /// Offers the format for these kinds of report, in place of only that of `run`.
    const fn for_kinds(self, kinds: &'static [ReportKind]) -> Self {
        Self { kinds, ..self }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        inventory::iter::<Self>().find(|format| format.name == name)
    }

    pub(crate) fn default_format() -> &'static Self {
        Self::named(DEFAULT_FORMAT).expect("the default format is registered")
    }

    /// Returns the names of the formats for a kind of report: the default, and then the others in
    /// alphabetical order.
    pub(crate) fn names_for(kind: ReportKind) -> Vec<&'static str> {
        let mut names: Vec<&str> = inventory::iter::<Self>()
            .filter(|format| format.kinds.contains(&kind))
            .map(|format| format.name)
            .collect();
        names.sort_by_key(|&name| (name != DEFAULT_FORMAT, name));
        names
    }

    /// Fails if two formats have the same name. Otherwise the order of linking would decide which
    /// of them is used.
    pub(crate) fn ensure_unique_names() -> Result<()> {
        let mut names = Vec::new();
        for format in inventory::iter::<Self>() {
            ensure!(
                !names.contains(&format.name),
                "two report formats are called `{}`; give yours another name in `register_format!`",
                format.name
            );
            names.push(format.name);
        }
        Ok(())
    }

    /// Returns the sink that writes this format for one command.
    pub(super) fn open(&self, kind: ReportKind) -> Box<dyn Sink> {
        match self.writer {
            Writer::Function(write) => Box::new(FunctionSink(write)),
            Writer::Sink(open) => open(kind),
        }
    }
}

/// The sink of a format that is only a function.
struct FunctionSink(WriteReport);

impl Sink for FunctionSink {
    fn report(&mut self, report: &Report, _verbosity: Verbosity, console: &mut Console) {
        let Self(write) = *self;
        // The bytes are gathered first, so that a format that fails prints no half of a report.
        let mut bytes = Vec::new();
        match write(report, &mut bytes) {
            Ok(()) => console.print_bytes(&bytes),
            Err(error) => console.fail(error),
        }
    }
}
