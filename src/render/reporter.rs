//! Shows a command's events as they come, and whatever else it has to say.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::console::Console;
use super::record::{self, Document, Record};
use super::style::{BAD, DIM, WARNING, paint};
use super::table::{self, Table};
use super::{Invocation, failures, overview, problems, recording, scores, stress, text};
use crate::execute::Cancel;
use crate::model::{CaseResult, Event, Heading, Observer, Progress, Report, Stage};
use crate::support::Diagnostic;

/// The least time between two `progress` events in a stream.
const PROGRESS_GAP: Duration = Duration::from_millis(100);
const BAR: usize = 24;

/// So many warnings are shown where there are many problems.
const WARNINGS: usize = 5;

/// What standard output gets while a command runs.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum View {
    /// No results of cases.
    #[default]
    Quiet,
    /// Not even a progress line, since something else draws on the terminal.
    Silent,
    Tables,
    /// Each event as a line of JSON. Text for people goes to standard error.
    Events,
}

/// What the user asked to see.
#[derive(Clone, Copy, Default)]
pub(crate) struct Verbosity {
    /// Every case on a row of its own, and every failure explained.
    pub all_cases: bool,
    /// Standard error of every case.
    pub stderr: bool,
}

/// The one way to the user's terminal.
pub(crate) struct Reporter {
    pub view: View,
    pub verbosity: Verbosity,
    pub invocation: Invocation,
    /// Set when standard output takes no more.
    pub cancel: Cancel,
    /// Whether the command ends with a table of problems, which can stand for the rest.
    pub can_be_brief: bool,
    state: Mutex<State>,
}

struct State {
    console: Console,
    table: Option<Table>,
    /// Whether there are so many problems that only failures are shown in full.
    is_brief: bool,
    /// The table so far, while it is brief and no case has failed.
    held: Option<String>,
    /// How many warnings there have been since it became brief.
    warnings: usize,
    /// The results of the current solution that have hints.
    remarkable: Vec<CaseResult>,
    stage_began: Instant,
    last_progress: Instant,
}

impl Reporter {
    pub(crate) fn new(view: View, verbosity: Verbosity, invocation: Invocation) -> Self {
        let (cancel, now) = (Cancel::default(), Instant::now());
        let mut console = Console::new(cancel.clone());
        console.live &= view != View::Silent;
        let state = State {
            console,
            table: None,
            is_brief: false,
            held: None,
            warnings: 0,
            remarkable: Vec::new(),
            stage_began: now,
            last_progress: now,
        };
        Self {
            view,
            verbosity,
            invocation,
            cancel,
            can_be_brief: false,
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_brief(&self) -> bool {
        self.state().is_brief
    }

    /// Prints text for people.
    pub(crate) fn say(&self, text: impl AsRef<str>) {
        match text.as_ref() {
            text if self.view != View::Events => self.state().console.print(text),
            text => text.lines().for_each(|line| self.note(line)),
        }
    }

    /// Prints bytes as they are.
    pub(crate) fn write(&self, bytes: impl AsRef<[u8]>) {
        self.state().console.print_raw(bytes.as_ref());
    }

    /// Prints one JSON document, or in a stream of events, one more called `report`.
    pub(crate) fn json(&self, document: &impl Serialize) {
        #[derive(Serialize)]
        #[serde(tag = "event", rename = "report")]
        struct Tagged<T> {
            #[serde(flatten)]
            document: T,
        }
        let text = match self.view {
            View::Events => serde_json::to_string(&Tagged { document }),
            _ => serde_json::to_string_pretty(document),
        };
        self.write(text.expect("a report has only strings for keys") + "\n");
    }

    /// Prints a line to standard error.
    pub(crate) fn note(&self, line: impl Display) {
        self.state().console.note(line);
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        self.observe(Event::Warning(&Diagnostic::new(warning)));
    }

    pub(crate) fn errors<'a>(&self, errors: impl IntoIterator<Item = &'a Diagnostic>) {
        errors
            .into_iter()
            .for_each(|error| self.observe(Event::Error(error)));
    }

    /// Why standard output could not be written, if it could not.
    pub(crate) fn take_write_error(&self) -> Option<io::Error> {
        self.state().console.broken.take()
    }

    pub(crate) fn record(&self, result: &CaseResult) -> Record {
        Record::new(result, &self.invocation, self.verbosity.stderr)
    }

    pub(crate) fn document(&self, report: &Report) -> Document {
        Document::new(report, &self.invocation, self.verbosity.stderr)
    }

    /// Shows a finished run as it was shown while it went.
    pub(crate) fn replay(&self, report: &Document) {
        self.observe(Event::Planned {
            problems: report.problem_count(),
        });
        report
            .warnings
            .iter()
            .for_each(|warning| self.observe(Event::Warning(warning)));
        for (heading, records) in report.sections() {
            self.stream(&Event::ProblemStarted {
                heading,
                cases: &[],
            });
            self.open_table(heading, records.iter().map(|it| &it.id.case));
            for record in records {
                self.stream(&Event::CaseStarted(&record.id));
                self.show(record);
            }
            self.stream(&Event::finished(heading));
            self.close_table(heading);
        }
    }

    /// Ends a run: the failures, the errors and the conclusion.
    pub(crate) fn conclude(&self, report: &Document) {
        let tables = self.view == View::Tables;
        for (heading, records) in report.sections().filter(|_| tables) {
            self.say(failures::of_solution(
                heading,
                records,
                self.verbosity.all_cases,
            ));
        }
        if tables {
            self.say(scores::comparisons(report.sections()));
            self.say(overview::table(
                report.standings(),
                self.verbosity.all_cases,
            ));
        }
        self.end_warnings();
        self.errors(&report.errors);
        if tables {
            self.say(failures::last_line(report));
        }
    }

    /// Says how many warnings were not shown.
    pub(super) fn end_warnings(&self) {
        let mut state = self.state();
        state.is_brief = false;
        for more in text::counts(&[(
            std::mem::take(&mut state.warnings).saturating_sub(WARNINGS),
            "more warning",
        )]) {
            state.console.note(format_args!("{} {more}; a run of fewer problems shows them, and so does `casebook clippy` for a compiler's", paint(WARNING, "warning:")));
        }
    }

    fn show_warning(&self, warning: &Diagnostic) {
        let State {
            console,
            is_brief,
            warnings,
            ..
        } = &mut *self.state();
        *warnings += usize::from(*is_brief);
        let (label, words) = (paint(WARNING, "warning:"), text::diagnostic(warning));
        match *is_brief {
            false => console.note(format_args!("{label} {words}")),
            true if *warnings <= WARNINGS => {
                console.note(format_args!("{label} {}", text::abridge(&words, 4)))
            }
            true => {}
        }
    }

    fn stream(&self, event: &impl Serialize) {
        if self.view == View::Events {
            self.write(
                serde_json::to_string(event).expect("an event has only strings for keys") + "\n",
            );
        }
    }

    fn open_table<'a>(&self, heading: &Heading, cases: impl Iterator<Item = &'a String>) {
        if self.view == View::Tables {
            let (mut state, caption) = (
                self.state(),
                table::caption(heading, Some(&heading.solution)),
            );
            state.table = Some(Table::new(heading, cases, self.verbosity));
            state.held = state.is_brief.then(|| caption.clone());
            if !state.is_brief {
                state.console.print(&caption);
            }
        }
    }

    fn close_table(&self, heading: &Heading) {
        let State {
            console,
            table,
            held,
            ..
        } = &mut *self.state();
        if let Some(table) = table.take().filter(|_| held.is_none()) {
            console.print(&table.totals(heading));
        }
    }

    fn show(&self, record: &Record) {
        #[derive(Serialize)]
        #[serde(tag = "event", rename = "case_finished")]
        struct Tagged<'a> {
            #[serde(flatten)]
            record: &'a Record,
        }
        self.stream(&Tagged { record });
        let State {
            console,
            table,
            held,
            ..
        } = &mut *self.state();
        let rows = table
            .as_mut()
            .map(|table| table.add(record))
            .unwrap_or_default();
        match held {
            Some(held) if !record.failed => *held += &rows,
            _ => console.print(&(held.take().unwrap_or_default() + &rows)),
        }
    }

    fn progress(&self, progress: Progress) {
        let State {
            console,
            stage_began,
            ..
        } = &mut *self.state();
        let Progress {
            stage,
            done,
            total,
            input_bytes,
            cpu,
        } = progress;
        let doing = match stage {
            Stage::Search => {
                let slowest = || {
                    cpu.map(|cpu| format!("; slowest {}", text::time(cpu)))
                        .unwrap_or_default()
                };
                return console.status(|| stress::pace(done, stage_began.elapsed()) + &slowest());
            }
            Stage::Shrink => {
                let size = || {
                    input_bytes.map(|bytes| format!(": {} after {done} tries", text::size(bytes)))
                };
                return console.status(|| format!("Shrinking{}", size().unwrap_or_default()));
            }
            Stage::Build => "Building",
            Stage::Judge => "Judging",
            Stage::WarmUp => "Warming up",
            Stage::Time => "Timing",
            Stage::Recheck => "Timing again what looks slower",
            Stage::Audit => "Auditing",
            Stage::Record => "Recording",
            Stage::Import => "Importing",
        };
        console.status(|| match total {
            Some(total) => {
                format!(
                    "{doing} [{:BAR$}] {done}/{total}",
                    "=".repeat(BAR * done / total.max(1))
                )
            }
            None => doing.into(),
        });
    }
}

impl Observer for Reporter {
    fn observe(&self, event: Event<'_>) {
        match &event {
            Event::CaseFinished { .. } => {}
            Event::Warning(raw) => self.stream(&Event::Warning(&text::tidy(raw))),
            Event::Error(raw) => self.stream(&Event::Error(&text::tidy(raw))),
            Event::Progress(_)
                if self.view != View::Events
                    || self.state().last_progress.elapsed() < PROGRESS_GAP => {}
            Event::Progress(_) => {
                self.state().last_progress = Instant::now();
                self.stream(&event);
            }
            _ => self.stream(&event),
        }
        match event {
            Event::StageStarted(progress) => {
                self.state().stage_began = Instant::now();
                self.progress(progress);
            }
            Event::Progress(progress) => self.progress(progress),
            Event::StageFinished(_) => self.state().console.clear(),
            Event::ProblemStarted { heading, cases } => {
                self.open_table(heading, cases.iter().map(|it| &it.name))
            }
            Event::CaseFinished { result } => {
                if matches!(self.view, View::Tables | View::Events) {
                    self.show(&self.record(result));
                }
                self.state()
                    .remarkable
                    .extend((!result.outcome.hints.is_empty()).then(|| result.clone()));
            }
            Event::ProblemFinished { heading, .. } => {
                self.close_table(heading);
                let results = std::mem::take(&mut self.state().remarkable);
                record::case_warnings(&results)
                    .iter()
                    .for_each(|it| self.observe(Event::Warning(it)));
            }
            Event::Planned { problems } => {
                let Verbosity { all_cases, stderr } = self.verbosity;
                self.state().is_brief =
                    self.can_be_brief && problems > overview::MANY && !all_cases && !stderr;
            }
            Event::Warning(it) => self.show_warning(it),
            Event::Error(it) => self.note(format_args!(
                "{} {}",
                paint(BAD, "error:"),
                text::diagnostic(it)
            )),
            Event::RoundStarted { first: false }
                if self.view != View::Events && io::stdout().is_terminal() =>
            {
                self.write("\x1b[H\x1b[2J")
            }
            Event::RoundFinished { stale: false } => {
                self.note(paint(DIM, "Watching for changes. Ctrl-C ends."))
            }
            Event::Unstarted { problems } => {
                let ids = text::clip(&text::escape(problems.join(", ")), 300);
                self.note(paint(
                    DIM,
                    format!("Not started, and judged once you edit them: {ids}"),
                ))
            }
            Event::StressStarted { .. } | Event::Found { .. } => stress::announce(self, &event),
            Event::Recorded {
                problem,
                case,
                part,
                what,
            } => self.say(recording::line(problem, case, part, what)),
            Event::Listening { .. } | Event::Received { .. } => problems::announce(self, &event),
            _ => {}
        }
    }
}
