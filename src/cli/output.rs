//! The flags that choose the form of a run's report.

use std::path::PathBuf;

use anyhow::Result;

use super::Display;
use crate::render::html::{self, Page};
use crate::render::{Document, Reporter, Verbosity, View, junit};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Jsonl,
    Junit,
    Markdown,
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

    pub(super) fn display(&self) -> Display {
        let view = match self.format {
            Format::Human => View::Tables,
            Format::Jsonl => View::Events,
            Format::Json | Format::Junit | Format::Markdown => View::Quiet,
        };
        Display {
            view,
            verbosity: Verbosity {
                all_cases: self.verbose,
                stderr: self.stderr,
            },
            flags: Vec::new(),
        }
    }

    /// Writes what is left of the report once the run has ended.
    pub(super) fn write(&self, report: &Document, reporter: &Reporter) -> Result<()> {
        // The page comes first, and fails last, so that neither report costs the other.
        let page = self
            .html
            .as_ref()
            .map(|path| html::write(path, &Page::of_run(report)));
        match self.format {
            Format::Human | Format::Jsonl => {}
            Format::Junit => reporter.write(junit::document(report)),
            Format::Markdown => reporter.write(report.markdown()),
            Format::Json => reporter.json(report),
        }
        reporter.conclude(report);
        page.unwrap_or(Ok(()))
    }
}
