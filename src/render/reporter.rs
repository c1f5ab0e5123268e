//! Passes a command's events and its report on to all that shows them.

use std::fmt::Display;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::console::Console;
use super::formats::{Format, ReportKind, Sink, Verbosity};
use super::progress::ProgressLine;
use super::style::{BAD, DIM, paint};
use super::warnings::{CaseWarnings, WarningPrinter};
use super::{Invocation, Report, Wording, problems, recording, stress, text};
use crate::execute::CancelToken;
use crate::model::{CaseReport, Event, Observer};
use crate::support::Diagnostic;

/// A report of `run` or `bench` on more problems than this is brief, unless a flag asks for more.
const BRIEF_ABOVE_PROBLEMS: usize = 12;

/// How a command's flags ask for its results to be shown.
pub(crate) struct Presentation {
    pub kind: ReportKind,
    pub format: &'static Format,
    pub verbosity: Verbosity,
    pub invocation: Invocation,
}

/// The presentation of a command that has no `--format`.
impl Default for Presentation {
    fn default() -> Self {
        Self {
            kind: ReportKind::EventsOnly,
            format: Format::default_format(),
            verbosity: Verbosity::default(),
            invocation: Invocation::default(),
        }
    }
}

/// The one way to the user's terminal. Any thread may use it.
pub(crate) struct Reporter {
    pub wording: Wording,
    kind: ReportKind,
    state: Mutex<State>,
}

struct State {
    console: Console,
    verbosity: Verbosity,
    /// The chosen format.
    sink: Box<dyn Sink>,
    progress_line: ProgressLine,
    warning_printer: WarningPrinter,
    /// The warnings of the solution whose cases are coming in.
    case_warnings: CaseWarnings,
}

impl Reporter {
    /// Returns a reporter that shows results as `presentation` asks. The reporter sets `cancel`
    /// when standard output can no longer be written, as after `| head`.
    pub(crate) fn new(presentation: Presentation, cancel: CancelToken) -> Self {
        let state = State {
            console: Console::new(cancel),
            verbosity: presentation.verbosity,
            sink: presentation.format.open(presentation.kind),
            progress_line: ProgressLine::new(),
            warning_printer: WarningPrinter::default(),
            case_warnings: CaseWarnings::default(),
        };
        Self {
            wording: Wording {
                invocation: presentation.invocation,
                keeps_whole_stderr: presentation.verbosity.shows_stderr,
            },
            kind: presentation.kind,
            state: Mutex::new(state),
        }
    }

    /// Turns the progress line off, for a command in which something else draws on the terminal.
    pub(crate) fn disable_progress(&self) {
        self.state().console.disable_progress();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the user's flags, from which messages build the commands that they suggest.
    pub(crate) fn invocation(&self) -> &Invocation {
        &self.wording.invocation
    }

    /// Prints text for people. It goes to standard output, unless that is a stream of events.
    pub(crate) fn say(&self, text: impl AsRef<str>) {
        let mut state = self.state();
        if state.sink.streams_events() {
            for line in text.as_ref().lines() {
                state.console.note(line);
            }
        } else {
            state.console.print(text.as_ref());
        }
    }

    /// Prints bytes to standard output, as they are.
    pub(crate) fn write(&self, bytes: impl AsRef<[u8]>) {
        self.state().console.print_bytes(bytes.as_ref());
    }

    /// Prints a line to standard error.
    pub(crate) fn note(&self, line: impl Display) {
        self.state().console.note(line);
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        self.observe(Event::Warning(&Diagnostic::new(warning)));
    }

    pub(crate) fn errors<'a>(&self, errors: impl IntoIterator<Item = &'a Diagnostic>) {
        for error in errors {
            self.observe(Event::Error(error));
        }
    }

    /// Returns why standard output could not be written, if it could not.
    pub(crate) fn take_write_error(&self) -> Option<io::Error> {
        self.state().console.take_write_error()
    }

    /// Sends the events of a saved run to the format again, so that its cases are shown as they
    /// were during the run. The caller then ends the report with [`Self::finish`].
    pub(crate) fn replay(&self, report: &Report) {
        self.observe(Event::Planned {
            problems: report.problem_count(),
        });
        for warning in &report.warnings {
            self.observe(Event::Warning(warning));
        }
        for solution in &report.solutions {
            let case_names: Vec<&str> = solution.cases.iter().map(|case| &*case.id.case).collect();
            self.observe(Event::ProblemStarted {
                heading: &solution.heading,
                case_names: &case_names,
            });
            for case in &solution.cases {
                self.observe(Event::CaseStarted(&case.id));
                self.state().show_case(case);
            }
            self.observe(Event::finished(&solution.heading));
        }
    }

    /// Ends a command: prints its report in the chosen format, then its errors, then the last line.
    pub(crate) fn finish(&self, report: &Report) {
        let state = &mut *self.state();
        state
            .sink
            .report(report, state.verbosity, &mut state.console);
        state.warning_printer.finish(&mut state.console);
        state.verbosity.is_brief = false;
        for error in &report.errors {
            state.show_event(&Event::Error(error));
        }
        state.sink.last_line(report, &mut state.console);
    }

    /// Prints a line for people about an event of `--watch`, `record`, `stress` or `listen`,
    /// whatever the format is. Ignores other events.
    fn announce(&self, event: &Event<'_>) {
        match *event {
            Event::RoundFinished { stale: false } => {
                self.note(paint(DIM, "Watching for changes. Press Ctrl-C to stop."));
            }
            Event::Unstarted { problems } => {
                let ids = text::escape_and_clip(&problems.join(", "), 300);
                let line = format!(
                    "These problems are not started, and will be judged once you edit them: {ids}"
                );
                self.note(paint(DIM, line));
            }
            Event::Recorded {
                problem,
                case,
                part,
                what,
            } => self.say(recording::recorded_line(problem, case, part, what)),
            Event::StressStarted { .. } | Event::Found { .. } => stress::announce(self, event),
            Event::Listening { .. } | Event::Received { .. } => problems::announce(self, event),
            _ => {}
        }
    }
}

impl Observer for Reporter {
    fn observe(&self, event: Event<'_>) {
        match event {
            Event::Planned { problems } => {
                let has_overview = matches!(self.kind, ReportKind::Run | ReportKind::Bench);
                let mut state = self.state();
                state.verbosity.is_brief = has_overview
                    && problems > BRIEF_ABOVE_PROBLEMS
                    && !state.verbosity.shows_every_case
                    && !state.verbosity.shows_stderr;
                state.show_event(&event);
            }
            Event::CaseFinished { result } => {
                let case = self.wording.case(result);
                let mut state = self.state();
                state.show_case(&case);
                state.case_warnings.add(result);
            }
            Event::ProblemFinished { .. } => {
                let mut state = self.state();
                state.show_event(&event);
                for warning in state.case_warnings.take() {
                    state.show_event(&Event::Warning(&warning));
                }
            }
            _ => self.state().show_event(&event),
        }
        self.announce(&event);
    }
}

impl State {
    fn show_case(&mut self, case: &CaseReport) {
        self.sink.case(case, &mut self.console);
    }

    /// Passes an event on to the format, to the progress line, and to standard error.
    fn show_event(&mut self, event: &Event<'_>) {
        let console = &mut self.console;
        self.sink.event(event, self.verbosity, console);
        self.progress_line.observe(event, console);
        match event {
            Event::Warning(warning) => {
                let is_brief = self.verbosity.is_brief;
                self.warning_printer.print(warning, is_brief, console);
            }
            Event::Error(error) => {
                let message = text::diagnostic(error);
                console.note(format_args!("{} {message}", paint(BAD, "error:")));
            }
            Event::RoundStarted { first: false } if !self.sink.streams_events() => {
                console.erase_screen();
            }
            _ => {}
        }
    }
}
