//! `--format json`: the report as one JSON document.

use std::io::{self, Write};

use super::{Format, ReportKind};
use crate::render::Report;

inventory::submit! {
    Format::new("json", write)
        .for_kinds(&[
            ReportKind::Run,
            ReportKind::Bench,
            ReportKind::Verify,
            ReportKind::List,
            ReportKind::History,
        ])
}

fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}
