//! Calls checkers, validators, interactors and generators, each by its own convention.

use std::fs::File;
use std::io::{self, Read};

use super::ending;
use crate::archive::config::Protocol;
use crate::archive::settings::Settings;
use crate::build::{Generator, Helper};
use crate::execute::{Blob, Finished, Job, Program, Worker, sys};
use crate::plugin::protocol::{Exit, Note, Status, Task};
use crate::plugin::wire::Wire;
use crate::text;

const TRACEBACK: &str = "Traceback (most recent call last):";

/// What Python and Java print when they crash. They exit with 1, which is testlib's "wrong answer".
const CRASHES: [&str; 4] = [
    TRACEBACK,
    "Exception in thread \"main\"",
    "Error: Could not find or load main class",
    "Error: Main method not found",
];

/// What a checker, a validator or an interactor made of what it was shown.
#[derive(Debug, PartialEq)]
pub(crate) enum Opinion {
    Accepted,
    Rejected(String),
    /// It cannot say without an answer.
    NeedsAnswer,
    /// It failed itself. The text continues "the checker …".
    Failed(String),
}

/// A helper, and the program that it was built into.
#[derive(Clone, Copy)]
pub(crate) struct Ready<'a> {
    pub helper: &'a Helper,
    pub program: &'a Program,
}

impl<'a> Ready<'a> {
    fn job(self, paths: &[String], further: &[String], settings: &Settings) -> Job<'a> {
        let args = [paths, &self.helper.args, further].concat();
        self.program.job(&args, settings.limits.for_helpers())
    }

    /// `file` as a checker or an interactor may have it. One of another protocol than its table
    /// says opens the wrong path for writing, which must not empty the user's file.
    pub(crate) fn lend(self, file: &Blob) -> io::Result<Blob> {
        if self.helper.protocol.is_some() { file.sealed() } else { file.duplicate() }
    }

    /// The job of a checker or an interactor. A registered one gets `files` open, an outside one
    /// their paths.
    fn judging(self, files: &[&'a Blob], settings: &Settings) -> io::Result<Job<'a>> {
        let files = files.iter().map(|file| file.rewound()).collect::<io::Result<Vec<_>>>()?;
        let is_kattis = self.helper.protocol == Some(Protocol::Kattis);
        let feedback_folder = is_kattis.then(|| "./".into());
        let paths: Vec<String> = files.iter().map(sys::path_of).chain(feedback_folder).collect();
        let mut job = self.job(&paths, &settings.checker_args, settings);
        job.keep_files = is_kattis;
        if self.helper.protocol.is_none() {
            job.files = files;
        }
        Ok(job)
    }

    /// Has a checker judge `output`.
    pub(crate) fn check(
        self,
        worker: &Worker,
        [input, output]: [&Blob; 2],
        answer: Option<&Blob>,
        settings: &Settings,
    ) -> io::Result<Opinion> {
        // An outside checker must be given some answer. The output itself can only show it wrong.
        let stand_in = answer.unwrap_or(output);
        let files: Vec<&Blob> = match self.helper.protocol {
            None => [input].into_iter().chain(answer).collect(),
            Some(Protocol::Testlib) => vec![input, output, stand_in],
            Some(Protocol::Kattis) => vec![input, stand_in],
        };
        let files =
            files.into_iter().map(|file| self.lend(file)).collect::<io::Result<Vec<_>>>()?;
        let job = self.judging(&Vec::from_iter(&files), settings)?;
        let (run, said) = worker.capture(job, Some(output))?;
        Ok(match self.opinion(&run, Some(&said)) {
            Opinion::Accepted if answer.is_none() && self.helper.protocol.is_some() => {
                Opinion::NeedsAnswer
            }
            opinion => opinion,
        })
    }

    /// Has a validator judge `input`.
    pub(crate) fn validate(
        self,
        worker: &Worker,
        input: &Blob,
        settings: &Settings,
    ) -> io::Result<Opinion> {
        let (run, said) =
            worker.capture(self.job(&[], &settings.validator_args, settings), Some(input))?;
        let reason = || first_words(&run, Some(&said));
        Ok(match (self.helper.protocol, run.exit.status) {
            _ if ending::broken_limit(&run).is_some() => self.opinion(&run, Some(&said)),
            (Some(Protocol::Testlib), Status::Code(3)) => Opinion::Rejected(reason()),
            (Some(Protocol::Testlib), Status::Code(1..)) => unexpected(&run, &reason()),
            (Some(Protocol::Testlib), Status::Code(0)) => Opinion::Accepted,
            (Some(Protocol::Kattis), Status::Code(42)) => Opinion::Accepted,
            (Some(Protocol::Kattis), Status::Code(0)) => {
                Opinion::Rejected(format!("exit code 0, where only 42 means valid: {}", reason()))
            }
            // Kattis validators commonly refuse an input by failing an assertion.
            (Some(Protocol::Kattis), Status::Code(1..) | Status::Signal(sys::SIGABRT)) => {
                Opinion::Rejected(reason())
            }
            _ => self.opinion(&run, Some(&said)),
        })
    }

    /// The job of an interactor. A testlib one writes its own account of the dialogue to `account`.
    pub(crate) fn interaction(
        self,
        [input, answer, account]: [&'a Blob; 3],
        settings: &Settings,
    ) -> io::Result<Job<'a>> {
        match self.helper.protocol {
            None => self.judging(&[input], settings),
            Some(Protocol::Testlib) => self.judging(&[input, account, answer], settings),
            Some(Protocol::Kattis) => self.judging(&[input, answer], settings),
        }
    }

    /// Whether an interactor that ended so has accepted.
    pub(crate) fn accepts(self, exit: &Exit) -> bool {
        match self.helper.protocol {
            None => exit.status == Status::Code(0) && exit.notes.contains(&Note::Accepted),
            Some(Protocol::Testlib) => exit.status == Status::Code(0),
            Some(Protocol::Kattis) => exit.status == Status::Code(42),
        }
    }

    /// Reads the end of a checker or an interactor, which printed `said`.
    pub(crate) fn opinion(self, run: &Finished, said: Option<&Blob>) -> Opinion {
        if let Some((_, reason)) = ending::broken_limit(run) {
            return Opinion::Failed(reason);
        }
        let Some(protocol) = self.helper.protocol else { return registered_opinion(run) };
        let feedback = |name: &str| {
            let mut bytes = Vec::new();
            File::open(run.scratch.join(name))
                .and_then(|it| it.take(1 << 12).read_to_end(&mut bytes))
                .ok()?;
            Some(brief(&bytes))
        };
        let words = || first_words(run, said);
        let first_of = |names: &[&str]| {
            names.iter().filter_map(|name| feedback(name)).find(|text| !text.is_empty())
        };
        let partial = |score: String| {
            Opinion::Failed(format!("gave a partial score, which is not supported: {score}"))
        };
        match (protocol, run.exit.status) {
            (Protocol::Testlib, _) if logged(run, &["partially correct"]) => partial(words()),
            (Protocol::Testlib, Status::Code(7)) => partial(words()),
            (Protocol::Testlib, Status::Code(0)) => Opinion::Accepted,
            (Protocol::Testlib, Status::Code(1 | 2 | 4 | 8)) if !logged(run, &CRASHES) => {
                Opinion::Rejected(words())
            }
            (Protocol::Kattis, Status::Code(42)) if feedback("nextpass.in").is_some() => {
                Opinion::Failed("asked for another pass, which is not supported".into())
            }
            (Protocol::Kattis, Status::Code(42)) => {
                let score = first_of(&["score.txt", "score_multiplier.txt"]);
                score.map_or(Opinion::Accepted, partial)
            }
            (Protocol::Kattis, Status::Code(43)) => Opinion::Rejected(
                first_of(&["judgemessage.txt", "teammessage.txt"]).unwrap_or_else(words),
            ),
            (Protocol::Kattis, Status::Code(0)) => Opinion::Failed(
                "ended with exit code 0, but the Kattis protocol has 42 and 43".into(),
            ),
            (Protocol::Kattis, Status::Code(3)) if logged(run, &["FAIL "]) => unexpected(
                run,
                &format!("{}\nhint: if it uses testlib, set `protocol = \"testlib\"`", words()),
            ),
            (Protocol::Kattis, _) => unexpected(
                run,
                &first_of(&["judgeerror.txt", "judgemessage.txt"]).unwrap_or_else(words),
            ),
            (Protocol::Testlib, _) => unexpected(run, &words()),
        }
    }
}

fn registered_opinion(run: &Finished) -> Opinion {
    if let Some(crash) = ending::crash(run) {
        return Opinion::Failed(crash);
    }
    let concluded = run.exit.notes.iter().find_map(|note| match note {
        Note::Accepted => Some(Opinion::Accepted),
        Note::Rejected(reason) => Some(Opinion::Rejected(brief(reason.as_bytes()))),
        Note::NeedsAnswer => Some(Opinion::NeedsAnswer),
        _ => None,
    });
    concluded.unwrap_or_else(|| Opinion::Failed("exited without returning a result".into()))
}

/// Whether a line of standard error starts with one of these. Further on, it may be a quotation.
fn logged(run: &Finished, openings: &[&str]) -> bool {
    let log = String::from_utf8_lossy(&run.log);
    log.lines().any(|line| openings.iter().any(|opening| line.starts_with(opening)))
}

fn unexpected(run: &Finished, words: &str) -> Opinion {
    Opinion::Failed(format!("{}: {words}", ending::crash(run).unwrap_or_default()))
}

/// What it printed, on standard error or else on standard output.
fn first_words(run: &Finished, said: Option<&Blob>) -> String {
    if let Some(exception) = python_exception(run) {
        return format!("{exception}\n{}", brief(&run.log));
    }
    let printed = said.and_then(|said| said.head(1 << 12).ok()).unwrap_or_default();
    let texts = [&run.log, &printed].map(|bytes| brief(bytes));
    texts.into_iter().find(|text| !text.is_empty()).unwrap_or_else(|| "it gave no reason".into())
}

/// The exception that ended a Python program, which comes only after the frames of its traceback.
fn python_exception(run: &Finished) -> Option<String> {
    let log = String::from_utf8_lossy(&run.log);
    let (_, traceback) = log.rsplit_once(TRACEBACK).filter(|_| logged(run, &[TRACEBACK]))?;
    let line = traceback.lines().find(|line| line.starts_with(|it: char| !it.is_whitespace()))?;
    Some(brief(line.as_bytes()))
}

fn brief(bytes: &[u8]) -> String {
    text::abridge(&text::escape_lines(bytes.trim_ascii()), 10)
}

/// What decides the input that a generator makes.
#[derive(Clone, Copy)]
pub(crate) enum Draw<'a> {
    Seed(u64),
    /// The same, and the generator tells its choices.
    Recorded(u64),
    /// These choices, in place of random ones. The generator tells which it used.
    Replay(&'a [u64]),
}

/// A generated input, and the choices behind it if they were asked for and can be had.
pub(crate) struct Drawn {
    pub input: Blob,
    pub choices: Option<Vec<u64>>,
}

/// Runs a generator. The inner error says how it failed.
pub(crate) fn generate(
    worker: &Worker,
    (generator, program): (&Generator, &Program),
    draw: Draw<'_>,
    size: usize,
    settings: &Settings,
) -> io::Result<Result<Drawn, String>> {
    let (seed, choices) = match draw {
        Draw::Seed(seed) => (seed, None),
        Draw::Recorded(seed) => (seed, Some(Blob::empty()?)),
        Draw::Replay(choices) => (0, Some(Blob::collect(&choices.to_vec().encode()[..])?)),
    };
    let fill =
        |it: &String| it.replace("{seed}", &seed.to_string()).replace("{size}", &size.to_string());
    let args: Vec<String> = generator.args.iter().map(fill).collect();
    let mut job = program.job(&args, settings.limits.for_helpers());
    if let Task::Call { entry } = job.task {
        job.task = Task::Generate { entry, seed, size, replay: matches!(draw, Draw::Replay(_)) };
        job.files = choices.iter().map(Blob::rewound).collect::<io::Result<_>>()?;
    }
    let (run, input) = worker.capture(job, None)?;
    if let Some((_, reason)) = ending::failure(&run) {
        let reason = python_exception(&run).map_or(reason.clone(), |it| format!("{reason}: {it}"));
        let log = Some(brief(&run.log)).filter(|log| !log.is_empty());
        return Ok(Err(log.map_or(reason.clone(), |log| format!("{reason}\n{log}"))));
    }
    let choices = choices.map(|blob| blob.written()?.head(usize::MAX)).transpose()?;
    Ok(Ok(Drawn { input, choices: choices.and_then(|bytes| Vec::decode(&bytes)) }))
}
