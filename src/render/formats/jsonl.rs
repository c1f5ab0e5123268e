//! `--format jsonl`: each event as a line of JSON, as it happens. `docs/reports.md` lists them.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Format, ReportKind, Sink, Verbosity};
use crate::model::{CaseReport, Event};
use crate::render::console::Console;
use crate::render::report::Details;
use crate::render::{Report, text};

inventory::submit! {
    Format::with_sink("jsonl", open).for_kinds(&[
        ReportKind::Run,
        ReportKind::Bench,
        ReportKind::Verify,
        ReportKind::Stress,
        ReportKind::EventsOnly,
    ])
}

/// The least time between two `progress` events. Those that come sooner are left out.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

struct EventStream {
    last_progress_at: Instant,
}

fn open(_kind: ReportKind) -> Box<dyn Sink> {
    Box::new(EventStream {
        last_progress_at: Instant::now(),
    })
}

/// The events that hold results in words, which the engine's own [`Event`] does not have.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum ResultEvent<'a> {
    CaseFinished(&'a CaseReport),
    Report(&'a Report),
}

impl Sink for EventStream {
    fn event(&mut self, event: &Event<'_>, _verbosity: Verbosity, console: &mut Console) {
        match event {
            Event::Warning(warning) => print_line(
                &Event::Warning(&text::diagnostic_for_report(warning)),
                console,
            ),
            Event::Error(error) => {
                print_line(&Event::Error(&text::diagnostic_for_report(error)), console)
            }
            Event::Progress(_) => {
                if self.last_progress_at.elapsed() >= PROGRESS_INTERVAL {
                    self.last_progress_at = Instant::now();
                    print_line(event, console);
                }
            }
            _ => print_line(event, console),
        }
    }

    fn case(&mut self, case: &CaseReport, console: &mut Console) {
        print_line(&ResultEvent::CaseFinished(case), console);
    }

    fn report(&mut self, report: &Report, _verbosity: Verbosity, console: &mut Console) {
        // The events of a run have told all that its report holds.
        if !matches!(report.details, Details::Run) {
            print_line(&ResultEvent::Report(report), console);
        }
    }

    fn streams_events(&self) -> bool {
        true
    }
}

fn print_line(event: &impl Serialize, console: &mut Console) {
    let mut line = serde_json::to_vec(event).expect("an event has only strings for keys");
    line.push(b'\n');
    console.print_bytes(&line);
}
