//! The flags that choose the form of a report.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::flags::format_parser;
use crate::render::markdown::readme;
use crate::render::{
    DEFAULT_FORMAT, Format, Presentation, Report, ReportKind, Reporter, Verbosity, html,
};

#[derive(Clone, clap::Args)]
pub(super) struct ReportFlags {
    /// The format of the report on standard output
    #[arg(long, default_value = DEFAULT_FORMAT, value_parser = format_parser(ReportKind::Run))]
    format: &'static Format,
    #[command(flatten)]
    files: ReportFileFlags,
    /// Show every case on its own row, and explain every failure
    #[arg(short, long)]
    verbose: bool,
    /// Show what solutions wrote to standard error, also when they pass
    #[arg(long)]
    pub stderr: bool,
}

impl ReportFlags {
    /// Fails now if a file could not be written at the end.
    pub(super) fn ensure_writable(&self) -> Result<()> {
        self.files.ensure_writable()
    }

    /// Whether some form of the report says where the results come from.
    pub(super) fn shows_origin(&self) -> bool {
        self.format.shows_origin || self.files.html.is_some() || self.files.readme.is_some()
    }

    /// Returns the same flags, with the relative paths of the files resolved in `folder`.
    pub(super) fn with_paths_in(&self, folder: &Path) -> Self {
        let files = ReportFileFlags {
            html: self.files.html.as_ref().map(|path| folder.join(path)),
            readme: self.files.readme.as_ref().map(|path| folder.join(path)),
        };
        Self {
            files,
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

    /// Writes the files, and prints what is left of the report once the run has ended.
    pub(super) fn write(&self, report: &Report, reporter: &Reporter) -> Result<()> {
        // The files are written first, and their error is returned last. So a closed standard
        // output does not cost the files, and a failure to write one does not cost the report.
        let files_result = self.files.write(report, reporter);
        reporter.finish(report);
        files_result
    }
}

/// The flags that put a report into files.
#[derive(Clone, clap::Args)]
pub(super) struct ReportFileFlags {
    /// Also write the report as one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also put the table of problems into this Markdown file, between the lines
    /// `<!-- casebook:start -->` and `<!-- casebook:end -->`
    #[arg(long, value_name = "FILE")]
    readme: Option<PathBuf>,
}

impl ReportFileFlags {
    /// Fails now if a file could not be written at the end.
    pub(super) fn ensure_writable(&self) -> Result<()> {
        if let Some(path) = &self.html {
            html::ensure_writable(path)?;
        }
        if let Some(path) = &self.readme {
            readme::ensure_writable(path)?;
        }
        Ok(())
    }

    /// Writes each file, also if another one fails.
    pub(super) fn write(&self, report: &Report, reporter: &Reporter) -> Result<()> {
        let page_result = match &self.html {
            Some(path) => html::write(path, report),
            None => Ok(()),
        };
        let readme_result = match &self.readme {
            Some(path) => readme::write(path, report, reporter),
            None => Ok(()),
        };
        page_result.and(readme_result)
    }
}
