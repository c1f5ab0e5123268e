//! The flags that choose the form of a run's report.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::flags::format_parser;
use crate::render::{
    DEFAULT_FORMAT, Format, Presentation, Report, ReportKind, Reporter, Verbosity, html,
};

#[derive(Clone, clap::Args)]
pub(super) struct ReportFlags {
    /// The format of the report on standard output
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = format_parser(ReportKind::Run))]
    format: &'static Format,
    /// Also write the report as one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show every case on its own row, and explain every failure
    #[arg(short, long)]
    verbose: bool,
    /// Show what solutions wrote to standard error, also when they pass
    #[arg(long)]
    pub stderr: bool,
}

impl ReportFlags {
    /// Fails now if the HTML page of `--html` could not be written at the end of the run.
    pub(super) fn ensure_writable(&self) -> Result<()> {
        match &self.html {
            Some(path) => html::ensure_writable(path),
            None => Ok(()),
        }
    }

    /// Returns the same flags, with a relative path of `--html` resolved in `folder`.
    pub(super) fn with_paths_in(&self, folder: &Path) -> Self {
        Self {
            html: self.html.as_ref().map(|path| folder.join(path)),
            ..self.clone()
        }
    }

    pub(super) fn presentation(&self) -> Presentation {
        Presentation {
            kind: ReportKind::Run,
            format: self.format,
            verbosity: Verbosity {
                shows_every_case: self.verbose,
                shows_stderr: self.stderr,
                is_brief: false,
            },
            ..Presentation::default()
        }
    }

    /// Writes the HTML page if `--html` asks for one, and prints what is left of the report once
    /// the run has ended.
    pub(super) fn write(&self, report: &Report, reporter: &Reporter) -> Result<()> {
        // The page is written first, and its error is returned last. So a closed standard output
        // does not cost the page, and a page that cannot be written does not cost the report.
        let page_result = match &self.html {
            Some(path) => html::write(path, report),
            None => Ok(()),
        };
        reporter.finish(report);
        page_result
    }
}
