//! Results, the events that announce them, and the forms in which they are shown.

mod console;
pub(crate) mod html;
pub(crate) mod human;
pub(crate) mod junit;
mod markup;
pub(crate) mod merge;
mod model;
pub(crate) mod stored;
pub(crate) mod style;

use std::io;

pub(crate) use self::console::Console;
use self::human::{Table, Verbosity};
pub(crate) use self::model::*;
use crate::fault::Fault;

/// What the pipeline tells as it goes. Results come in the order of the report.
pub(crate) enum Event<'a> {
    /// `done` of `total` builds are ready.
    Building {
        done: usize,
        total: usize,
    },
    /// The builds are done, and this many results will follow.
    Judging {
        total: usize,
    },
    Warning(&'a Fault),
    /// The results of this solution follow. No case's name is wider than `name_width`.
    Section {
        heading: &'a Heading,
        name_width: usize,
    },
    Judged {
        result: &'a CaseResult,
        done: usize,
        total: usize,
    },
}

/// Takes events. After an error, the run stops.
pub(crate) trait Observer: Send {
    fn observe(&mut self, event: Event<'_>) -> io::Result<()>;
}

/// Shows progress and warnings, and if asked the tables of results as they arrive.
pub(crate) struct Terminal {
    pub console: Console,
    /// `None` where standard output is for something else.
    tables: Option<Verbosity>,
    table: Option<Table>,
}

impl Terminal {
    /// For a command that prints something else than the tables.
    pub(crate) fn quiet() -> Self {
        Self { console: Console::new(), tables: None, table: None }
    }

    /// For a terminal that something else is drawing on.
    pub(crate) fn without_progress(mut self) -> Self {
        self.console.live = false;
        self
    }

    pub(crate) fn with_tables(verbosity: Verbosity) -> Self {
        Self { tables: Some(verbosity), ..Self::quiet() }
    }

    /// Ends the report: the failures, the errors and the conclusion.
    pub(crate) fn conclude(&mut self, report: &Report) -> io::Result<()> {
        let ending =
            self.tables.map(|verbosity| human::ending(report, verbosity)).unwrap_or_default();
        let (failures, last_line) =
            ending.split_at(ending.trim_end().rfind('\n').map_or(0, |at| at + 1));
        self.console.print(failures)?;
        report.errors.iter().for_each(|error| self.console.error(error));
        self.console.print(last_line)
    }
}

impl Observer for Terminal {
    fn observe(&mut self, event: Event<'_>) -> io::Result<()> {
        match event {
            Event::Building { done, total } => self.console.progress("Building", done, total),
            Event::Judging { total } => self.console.progress("Judging", 0, total),
            Event::Warning(warning) => self.console.warn(warning),
            Event::Section { heading, name_width } => {
                if let Some(verbosity) = self.tables {
                    let (table, heading) = Table::new(heading, name_width, verbosity);
                    self.table = Some(table);
                    self.console.print(heading)?;
                }
            }
            Event::Judged { result, done, total } => {
                if let Some(table) = &mut self.table {
                    self.console.print(table.add(result))?;
                }
                self.console.progress("Judging", done, total);
            }
        }
        Ok(())
    }
}
