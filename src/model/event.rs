//! What a command tells as it goes. `--format jsonl` prints these, so their names are a promise.

use std::net::SocketAddr;
use std::time::Duration;

use serde::Serialize;

use super::{CaseId, CaseResult, Expectation, Heading, Problem, Verdict, millis};
use crate::support::Diagnostic;

/// `docs/reports.md` describes each.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event<'a> {
    Started {
        format: u32,
        command: &'a str,
    },
    Finished {
        exit_code: u8,
    },
    /// So many problems are selected.
    Planned {
        problems: usize,
    },
    StageStarted(Progress),
    Progress(Progress),
    StageFinished(Progress),
    BuildStarted {
        problem: &'a str,
        source: &'a str,
    },
    BuildFinished {
        problem: &'a str,
        source: &'a str,
        built: bool,
    },
    ProblemStarted {
        #[serde(flatten)]
        heading: &'a Heading,
        #[serde(skip)]
        case_names: &'a [&'a str],
    },
    ProblemFinished {
        problem: &'a str,
        solution: &'a str,
        score: Option<f64>,
        max_score: Option<f64>,
        #[serde(skip)]
        heading: &'a Heading,
    },
    CaseStarted(&'a CaseId),
    /// Whoever serialises it adds the result, in words.
    CaseFinished {
        #[serde(skip)]
        result: &'a CaseResult,
    },
    Warning(&'a Diagnostic),
    Error(&'a Diagnostic),
    RoundStarted {
        first: bool,
    },
    RoundFinished {
        stale: bool,
    },
    StressStarted {
        problem: &'a str,
        solution: &'a str,
        reference: Option<&'a str>,
        /// What is expected of the reference, if that includes wrong answers.
        #[serde(skip)]
        doubt: Option<&'a Expectation>,
        max_size: usize,
        seed: u64,
    },
    Found {
        inputs: usize,
        size: usize,
        input_bytes: u64,
        verdict: Verdict,
    },
    /// A watch does not judge these, since their modules are untouched templates.
    Unstarted {
        problems: &'a [String],
    },
    Recorded {
        problem: &'a str,
        case: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        part: Option<&'a str>,
        what: Recorded,
    },
    Listening {
        addresses: &'a [SocketAddr],
    },
    Received {
        problem: &'a str,
        #[serde(flatten)]
        saved: &'a Saved,
        contest: Option<Contest>,
        notes: &'a [String],
        #[serde(skip)]
        contents: &'a Problem,
    },
}

impl<'a> Event<'a> {
    /// The end of one solution's results, whose `heading` has been settled.
    pub(crate) fn finished(heading: &'a Heading) -> Self {
        let Heading {
            problem,
            solution,
            score,
            max_score,
            ..
        } = heading;
        Self::ProblemFinished {
            problem,
            solution,
            score: *score,
            max_score: *max_score,
            heading,
        }
    }
}

/// A part of a command that takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Build,
    Judge,
    WarmUp,
    Time,
    Recheck,
    Audit,
    Record,
    Import,
    Search,
    Shrink,
}

/// How far a stage has come.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Progress {
    pub stage: Stage,
    pub done: usize,
    /// `None` where a budget of time ends the stage.
    pub total: Option<usize>,
    /// Of the best input so far: its size when shrinking, and its time in a hunt for the slowest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_bytes: Option<u64>,
    #[serde(
        rename = "cpu_ms",
        with = "millis",
        skip_serializing_if = "Option::is_none"
    )]
    pub cpu: Option<Duration>,
}

/// What `record` has written for a case.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Recorded {
    Answer,
    ReplacedAnswer,
    Checksum,
}

/// What became of a problem from the browser.
#[derive(Serialize)]
#[serde(tag = "saved", rename_all = "snake_case")]
pub(crate) enum Saved {
    New,
    /// It was here with no cases. Its `problem.toml` has other values for these keys.
    Filled {
        kept_keys: Vec<String>,
    },
    /// It was here, but for the samples with these numbers.
    Kept {
        lacking_samples: Vec<usize>,
    },
}

/// How many of a contest's problems have arrived.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Contest {
    pub received: usize,
    pub size: usize,
}

/// Takes events, from any thread.
pub(crate) trait Observer: Sync {
    fn observe(&self, event: Event<'_>);
}

/// A stage under way. It finishes when this is dropped, so that every start has its end.
pub(crate) struct OpenStage<'a> {
    observer: &'a dyn Observer,
    pub progress: Progress,
}

impl<'a> OpenStage<'a> {
    pub(crate) fn new(observer: &'a dyn Observer, stage: Stage, total: Option<usize>) -> Self {
        let progress = Progress {
            stage,
            done: 0,
            total,
            input_bytes: None,
            cpu: None,
        };
        observer.observe(Event::StageStarted(progress));
        Self { observer, progress }
    }

    pub(crate) fn advance(&mut self) {
        self.progress.done += 1;
        self.observer.observe(Event::Progress(self.progress));
    }
}

impl Drop for OpenStage<'_> {
    fn drop(&mut self) {
        self.observer.observe(Event::StageFinished(self.progress));
    }
}
