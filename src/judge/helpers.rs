//! Calls checkers, validators and interactors, each by its own convention.

use std::io;

use super::ending;
use crate::execute::{Argument, Crash, End, Executor, Exit, Job, Program};
use crate::model::{Failure, Helper, Malfunction, Protocol, Reason, Role, Settings};
use crate::plugin::protocol::Note;
use crate::support::{Blob, text};

const TRACEBACK: &str = "Traceback (most recent call last):";

/// What Python and Java print when they crash. They exit with 1, which is testlib's "wrong answer".
const CRASHES: [&str; 4] = [
    TRACEBACK,
    "Exception in thread \"main\"",
    "Error: Could not find or load main class",
    "Error: Main method not found",
];

/// The files that a Kattis checker or interactor may leave.
const FEEDBACK: &[&str] = &[
    "judgemessage.txt",
    "teammessage.txt",
    "judgeerror.txt",
    "score.txt",
    "score_multiplier.txt",
    "nextpass.in",
];

/// A helper, and the program that it was built into.
#[derive(Clone)]
pub(crate) struct BuiltHelper<'a> {
    pub role: Role,
    pub helper: &'a Helper,
    pub program: Program,
}

impl BuiltHelper<'_> {
    /// The job of a checker or an interactor, which gets these files.
    pub(super) fn judging(&self, mut args: Vec<Argument>, settings: &Settings) -> Job<'_> {
        let is_kattis = self.helper.protocol == Some(Protocol::Kattis);
        args.extend(is_kattis.then(|| Argument::Text("./".into())));
        Job {
            feedback: if is_kattis { FEEDBACK } else { &[] },
            ..self.job(args, &settings.checker_args, settings)
        }
    }

    fn job(
        &self,
        mut args: Vec<Argument>,
        further: &Option<Vec<String>>,
        settings: &Settings,
    ) -> Job<'_> {
        args.extend(
            self.helper.args.iter().chain(further.iter().flatten()).cloned().map(Argument::Text),
        );
        Job { args, ..self.program.job(settings.limits().for_helpers()) }
    }

    /// Has a checker judge `output`. Only a registered one can do without an answer.
    pub(super) fn check(
        &self,
        executor: &dyn Executor,
        [input, output]: [&Blob; 2],
        answer: Option<&Blob>,
        settings: &Settings,
    ) -> io::Result<Reason> {
        let shown = Some(output).filter(|_| self.helper.protocol == Some(Protocol::Testlib));
        let files = [Some(input), shown, answer].into_iter().flatten().cloned();
        let job = self.judging(files.map(Argument::ReadOnly).collect(), settings);
        let (exit, printed) = executor.capture(Job { stdin: Some(output), ..job })?;
        Ok(self.conclusion(&exit, &printed.head(1 << 12)?, &|| {
            output.head(1 << 24).unwrap_or_default()
        }))
    }

    /// Has a validator judge `input`.
    pub(crate) fn validate(
        &self,
        executor: &dyn Executor,
        input: &Blob,
        settings: &Settings,
    ) -> io::Result<Reason> {
        let job = self.job(Vec::new(), &settings.validator_args, settings);
        let (exit, printed) = executor.capture(Job { stdin: Some(input), ..job })?;
        let printed = printed.head(1 << 12)?;
        let rejected =
            |start: &str| Reason::Rejected(self.role, format!("{start}{}", words(&exit, &printed)));
        Ok(
            match (
                self.helper.protocol.filter(|_| ending::broken_limit(&exit).is_none()),
                &exit.end,
            ) {
                (Some(Protocol::Testlib), End::Code(0))
                | (Some(Protocol::Kattis), End::Code(42)) => Reason::Accepted,
                (Some(Protocol::Testlib), End::Code(3)) => rejected(""),
                (Some(Protocol::Testlib), _) => self.crashed(&exit, words(&exit, &printed)),
                (Some(Protocol::Kattis), End::Code(0)) => {
                    rejected("exit code 0, where only 42 means valid: ")
                }
                // Kattis validators commonly refuse an input by failing an assertion.
                (Some(Protocol::Kattis), End::Code(_) | End::Crash(Crash::Abort, _)) => {
                    rejected("")
                }
                _ => self.conclusion(&exit, &printed, &Vec::new),
            },
        )
    }

    /// Whether an interactor that ended so has accepted.
    pub(super) fn accepts(&self, end: &End, notes: &[Note]) -> bool {
        let code = if self.helper.protocol == Some(Protocol::Kattis) { 42 } else { 0 };
        *end == End::Code(code)
            && (self.helper.protocol.is_some() || notes.contains(&Note::Accepted))
    }

    /// Reads the end of a checker or an interactor that was `shown` a solution's output.
    pub(super) fn conclusion(
        &self,
        exit: &Exit,
        printed: &[u8],
        shown: &dyn Fn() -> Vec<u8>,
    ) -> Reason {
        if let Some(failure) = ending::broken_limit(exit) {
            return self.failed(Malfunction::Failed(failure, None));
        }
        let Some(protocol) = self.helper.protocol else { return self.registered_conclusion(exit) };
        // Words that the solution has written may only be a quotation.
        let logged = |openings: &[&str]| {
            let opens = |opening: &str| {
                exit.log.split(|&byte| byte == b'\n').any(|it| it.starts_with(opening.as_bytes()))
            };
            openings
                .iter()
                .any(|it| opens(it) && memchr::memmem::find(&shown(), it.as_bytes()).is_none())
        };
        let file = |name: &str| {
            exit.feedback.iter().find(|it| it.0 == name).map(|it| text::lossless(it.1.trim_ascii()))
        };
        let first_of =
            |names: [&str; 2]| names.into_iter().filter_map(file).find(|text| !text.is_empty());
        let said = || words(exit, printed);
        match (protocol, &exit.end) {
            (Protocol::Testlib, end) if *end == End::Code(7) || logged(&["partially correct"]) => {
                self.failed(Malfunction::PartialScore(said()))
            }
            (Protocol::Testlib, End::Code(0)) => Reason::Accepted,
            (Protocol::Testlib, End::Code(1 | 2 | 4 | 8)) if !logged(&CRASHES) => {
                Reason::Rejected(self.role, said())
            }
            (Protocol::Testlib, _) => self.crashed(exit, said()),
            (Protocol::Kattis, End::Code(42)) if file("nextpass.in").is_some() => {
                self.failed(Malfunction::AnotherPass)
            }
            (Protocol::Kattis, End::Code(42)) => first_of(["score.txt", "score_multiplier.txt"])
                .map_or(Reason::Accepted, |score| self.failed(Malfunction::PartialScore(score))),
            (Protocol::Kattis, End::Code(43)) => Reason::Rejected(
                self.role,
                first_of(["judgemessage.txt", "teammessage.txt"]).unwrap_or_else(said),
            ),
            (Protocol::Kattis, &End::Code(code))
                if code == 0 || (code == 3 && logged(&["FAIL "])) =>
            {
                self.failed(Malfunction::WrongProtocol(code, said()))
            }
            (Protocol::Kattis, _) => self.crashed(
                exit,
                first_of(["judgeerror.txt", "judgemessage.txt"]).unwrap_or_else(said),
            ),
        }
    }

    fn registered_conclusion(&self, exit: &Exit) -> Reason {
        let concluded = exit.notes.iter().find_map(|note| match note {
            Note::Accepted => Some(Reason::Accepted),
            Note::Rejected(why) => Some(Reason::Rejected(self.role, why.trim().into())),
            Note::NeedsAnswer => Some(Reason::NoAnswer),
            _ => None,
        });
        match ending::failure(exit) {
            Some(failure) => self.failed(Malfunction::Failed(failure, None)),
            None => concluded.unwrap_or_else(|| self.failed(Malfunction::NoResult)),
        }
    }

    fn crashed(&self, exit: &Exit, said: String) -> Reason {
        self.failed(Malfunction::Failed(
            ending::failure(exit).unwrap_or(Failure::ExitCode(0)),
            Some(said),
        ))
    }

    pub(super) fn failed(&self, malfunction: Malfunction) -> Reason {
        Reason::Helper(self.role, malfunction.into())
    }
}

/// What a program said on standard error, or else `printed`. Python's exception is put first,
/// since it comes only after the frames of its traceback.
pub(super) fn words(exit: &Exit, printed: &[u8]) -> String {
    let log = text::lossless(exit.log.trim_ascii());
    let mut lines = log.lines().rev().take_while(|line| *line != TRACEBACK);
    let is_traceback = lines.clone().count() < log.lines().count();
    let exception =
        lines.by_ref().filter(|line| line.starts_with(|it: char| !it.is_whitespace())).last();
    match exception.filter(|_| is_traceback) {
        Some(exception) => format!("{exception}\n{log}"),
        None if log.is_empty() => text::lossless(printed.trim_ascii()),
        None => log,
    }
}
