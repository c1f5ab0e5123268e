//! The flags that choose the form of a run's report.

use std::path::PathBuf;

use anyhow::Result;

use crate::report::html::{self, Page};
use crate::report::human::Verbosity;
use crate::report::{Report, Terminal, junit};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Junit,
}

#[derive(Clone, Default, clap::Args)]
pub(super) struct ReportFlags {
    /// The form of the report on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show every case on a row of its own, and explain every failure
    #[arg(short, long)]
    verbose: bool,
    /// Show what solutions wrote to standard error, also when they pass
    #[arg(long)]
    pub stderr: bool,
}

impl ReportFlags {
    /// Fails now if the report could not be written later.
    pub(super) fn check(&self) -> Result<()> {
        self.html.as_deref().map_or(Ok(()), html::check)
    }

    /// What shows the run while it goes.
    pub(super) fn terminal(&self) -> Terminal {
        match self.format {
            Format::Human => {
                Terminal::with_tables(Verbosity { all_cases: self.verbose, stderr: self.stderr })
            }
            _ => Terminal::quiet(),
        }
    }

    /// Writes what is left of the report once the run has ended.
    pub(super) fn write(&self, report: &Report, terminal: &mut Terminal) -> Result<()> {
        // The page comes first, and fails last, so that neither report costs the other.
        let page = self.html.as_ref().map(|path| html::write(path, &Page::of_run(report)));
        match self.format {
            Format::Human => {}
            Format::Junit => terminal.console.print_raw(junit::document(report).as_bytes())?,
            Format::Json => terminal.console.print_raw(&json(report)?)?,
        }
        terminal.conclude(report)?;
        page.unwrap_or(Ok(()))
    }
}

/// One JSON document, with a final newline.
pub(super) fn json(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}
