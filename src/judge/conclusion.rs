//! Reads what a checker or an interactor has concluded, by its protocol.

use super::passes::Pass;
use super::{BuiltHelper, ending};
use crate::execute::{End, Exit};
use crate::model::{Failure, Malfunction, Protocol, Reason, Scale, Score, Settings};
use crate::plugin::api::case::NEXT_PASS;
use crate::plugin::protocol::Note;
use crate::support::text;

const TRACEBACK: &str = "Traceback (most recent call last):";

/// What Python and Java print when they crash. They exit with 1, which is testlib's "wrong answer".
const CRASHES: [&str; 4] = [
    TRACEBACK,
    "Exception in thread \"main\"",
    "Error: Could not find or load main class",
    "Error: Main method not found",
];

/// How Code Jam's judges say that they or the answer are at fault. They exit as for a wrong output.
const CONFESSIONS: [&str; 7] = [
    "JUDGE_ERROR",
    "INTERNAL_ERROR",
    "Our output is ",
    "Invalid generator output",
    "Error in I/O generator",
    "Error in IO generator",
    "Bug in the IO generator",
];

/// The files that a Kattis checker or interactor may leave.
pub(super) const FEEDBACK: &[&str] = &[
    "judgemessage.txt",
    "teammessage.txt",
    "judgeerror.txt",
    "score.txt",
    "score_multiplier.txt",
    NEXT_PASS,
];

/// Where a judge of Code Jam is told to write its verdict.
pub(super) const STATUS_FILE: &str = "status.txt";

/// What a program has decided, whatever its protocol. A text is what it said.
enum Ruling {
    Accepts(Number, String),
    Rejects(String),
}

/// The number that comes with an acceptance.
enum Number {
    None,
    /// It is on the case's scale.
    Score(f64),
    Share(f64),
    /// testlib's `_pc`, whose scale has to be stated.
    Part(f64),
}

/// A program that has ended.
struct Ended<'a> {
    exit: &'a Exit,
    printed: &'a [u8],
    /// The output that it judged.
    shown: &'a dyn Fn() -> Vec<u8>,
}

type Read = Result<Ruling, Malfunction>;

impl BuiltHelper<'_> {
    /// Reads the end of a checker or an interactor that was `shown` a solution's output.
    pub(super) fn conclusion(
        &self,
        exit: &Exit,
        printed: &[u8],
        shown: &dyn Fn() -> Vec<u8>,
        (settings, pass): (&Settings, Option<&Pass<'_>>),
    ) -> Reason {
        let ended = Ended {
            exit,
            printed,
            shown,
        };
        let ruling = match (ending::broken_limit(exit), self.helper.protocol) {
            (Some(failure), _) => Err(Malfunction::Failed(failure, None)),
            (_, None) if exit.notes.contains(&Note::NeedsAnswer) => return Reason::NoAnswer,
            (_, None) => ended.registered(),
            (_, Some(Protocol::Testlib)) => ended.testlib(),
            (_, Some(Protocol::Kattis)) => ended.kattis(),
            (_, Some(Protocol::Cms)) => ended.cms(),
            (_, Some(Protocol::Ahc)) => ended.ahc(),
            (_, Some(Protocol::Codejam)) => ended.code_jam(),
            (_, Some(Protocol::CodejamStatus)) => ended.code_jam_status(),
        };
        let (goes_on, passes) = (ended.file(NEXT_PASS).is_some(), settings.passes());
        let may_go_on = pass.is_some_and(|it| it.earlier + 1 < passes);
        let reason = ruling.and_then(|ruling| match ruling {
            Ruling::Accepts(..) if goes_on && may_go_on => Ok(Reason::Accepted),
            Ruling::Accepts(..) if goes_on => Err(Malfunction::AnotherPass(passes)),
            Ruling::Rejects(_) if goes_on && self.helper.protocol.is_some() => {
                Err(Malfunction::Contradiction)
            }
            Ruling::Rejects(said) => Ok(Reason::Rejected(self.role, said)),
            Ruling::Accepts(number, said) => scored(number, said, settings),
        });
        reason.unwrap_or_else(|malfunction| self.failed(malfunction))
    }

    pub(super) fn crashed(&self, exit: &Exit, said: String) -> Reason {
        self.failed(crash(exit, said))
    }
}

fn scored(number: Number, said: String, settings: &Settings) -> Result<Reason, Malfunction> {
    let (scale, number) = match (number, settings.scale()) {
        (Number::None | Number::Share(_), Scale::Raw) => return Err(Malfunction::NoScore(said)),
        (Number::None, _) | (_, Scale::Ignored) => (Scale::Ignored, 0.0),
        (Number::Part(_), _) if settings.full_score.is_none() => {
            return Err(Malfunction::Unscaled(said));
        }
        (Number::Share(share), _) => (Scale::OutOf(1.0), share),
        (Number::Score(number) | Number::Part(number), scale) => (scale, number),
    };
    match scale.score(number) {
        Some(score) if score == Score::FULL && said.is_empty() => Ok(Reason::Accepted),
        Some(score) => Ok(Reason::Scored(score, said)),
        None => Err(Malfunction::OutOfRange(number, scale)),
    }
}

fn crash(exit: &Exit, said: String) -> Malfunction {
    Malfunction::Failed(
        ending::failure(exit).unwrap_or(Failure::ExitCode(0)),
        Some(said),
    )
}

/// What a registered function has done wrong, if it has passed over an argument.
pub(super) fn unasked(exit: &Exit) -> Option<Malfunction> {
    exit.notes.iter().find_map(|note| match note {
        Note::Unasked(argument) => Some(Malfunction::Unasked(argument.clone())),
        _ => None,
    })
}

fn number(text: &str) -> Result<f64, Malfunction> {
    text.trim()
        .parse()
        .map_err(|_| Malfunction::NoScore(text.into()))
}

impl Ended<'_> {
    fn said(&self) -> String {
        words(self.exit, self.printed)
    }

    fn crashed(&self) -> Read {
        Err(crash(self.exit, self.said()))
    }

    fn file(&self, name: &str) -> Option<String> {
        self.exit
            .feedback
            .iter()
            .find(|it| it.0 == name)
            .map(|it| text::lossless(it.1.trim_ascii()))
    }

    /// What follows `opening` on the last line of standard error that has it. Words that the solution
    /// has written may only be a quotation.
    fn logged(&self, opening: &str) -> Option<String> {
        let mut lines = self.exit.log.rsplit(|&byte| byte == b'\n');
        let rest = lines.find_map(|line| line.strip_prefix(opening.as_bytes()))?;
        memchr::memmem::find(&(self.shown)(), opening.as_bytes())
            .is_none()
            .then(|| text::lossless(rest))
    }

    fn has_crashed(&self) -> bool {
        CRASHES.iter().any(|it| self.logged(it).is_some())
    }

    fn confesses(&self, said: &[u8]) -> bool {
        let has = |text: &[u8], words: &str| memchr::memmem::find(text, words.as_bytes()).is_some();
        CONFESSIONS
            .iter()
            .any(|it| has(said, it) && !has(&(self.shown)(), it))
    }

    fn registered(&self) -> Read {
        if let Some(failure) = ending::failure(self.exit) {
            return Err(Malfunction::Failed(failure, None));
        }
        let ruling = self.exit.notes.iter().find_map(|note| match note {
            Note::Accepted(score) => Some(Ruling::Accepts(
                score.map_or(Number::None, Number::Score),
                String::new(),
            )),
            Note::Rejected(why) => Some(Ruling::Rejects(why.trim().into())),
            _ => None,
        });
        ruling.ok_or_else(|| unasked(self.exit).unwrap_or(Malfunction::NoResult))
    }

    fn testlib(&self) -> Read {
        // The exit code of `_pc(n)` is `n`, so only the words tell it from the others.
        if let (Some(rest), End::Code(_)) = (self.logged("partially correct"), &self.exit.end) {
            let part = rest
                .strip_prefix(" (")
                .and_then(|it| it.split_once(')'))
                .unwrap_or_default()
                .0;
            let part = part
                .parse()
                .map_err(|_| Malfunction::NoScore(self.said()))?;
            return Ok(Ruling::Accepts(Number::Part(part), self.said()));
        }
        match self.exit.end {
            End::Code(0) => Ok(Ruling::Accepts(Number::None, self.said())),
            End::Code(7) => {
                let said = self.said();
                let line = said.lines().find_map(|line| line.strip_prefix("points "));
                let line = line.ok_or_else(|| Malfunction::NoScore(said.clone()))?;
                let (points, message) = line.split_once(' ').unwrap_or((line, ""));
                Ok(Ruling::Accepts(
                    Number::Score(number(points)?),
                    message.trim().into(),
                ))
            }
            End::Code(1 | 2 | 4 | 8) if !self.has_crashed() => Ok(Ruling::Rejects(self.said())),
            _ => self.crashed(),
        }
    }

    fn kattis(&self) -> Read {
        let first_of = |names: [&str; 2]| {
            let mut texts = names.into_iter().filter_map(|name| self.file(name));
            texts
                .find(|text| !text.is_empty())
                .unwrap_or_else(|| self.said())
        };
        let said = || first_of(["judgemessage.txt", "teammessage.txt"]);
        let score = || match [self.file("score.txt"), self.file("score_multiplier.txt")] {
            [None, None] => Ok(Number::None),
            [Some(score), None] => number(&score).map(Number::Score),
            [None, Some(share)] => number(&share).map(Number::Share),
            _ => Err(Malfunction::Contradiction),
        };
        match self.exit.end {
            End::Code(42) => Ok(Ruling::Accepts(score()?, said())),
            End::Code(43) => match score()? {
                Number::None | Number::Score(0.0) | Number::Share(0.0) => {
                    Ok(Ruling::Rejects(said()))
                }
                _ => Err(Malfunction::Contradiction),
            },
            End::Code(code) if code == 0 || (code == 3 && self.logged("FAIL ").is_some()) => {
                Err(Malfunction::WrongProtocol(code, self.said()))
            }
            _ => Err(crash(
                self.exit,
                first_of(["judgeerror.txt", "judgemessage.txt"]),
            )),
        }
    }

    fn cms(&self) -> Read {
        if self.exit.end != End::Code(0) {
            return self.crashed();
        }
        let [score, said] = [self.printed, &self.exit.log].map(text::lossless);
        let said = match said.trim() {
            "translate:success" => "the output is correct",
            "translate:partial" => "the output is partly correct",
            "translate:wrong" => "the output is not correct",
            said => said,
        };
        Ok(Ruling::Accepts(
            Number::Score(number(score.lines().next().unwrap_or_default())?),
            said.into(),
        ))
    }

    /// These tools give an invalid output a score of 0, whichever way scores get better.
    fn ahc(&self) -> Read {
        if self.exit.end != End::Code(0) {
            return self.crashed();
        }
        let streams = [self.printed, &self.exit.log].map(text::lossless);
        let lines = streams.iter().flat_map(|it| it.lines()).map(str::trim);
        let (scores, others): (Vec<_>, Vec<_>) = lines.partition(|it| it.starts_with("Score = "));
        let said = others.join("\n").trim().to_owned();
        match scores
            .last()
            .map(|line| number(&line["Score = ".len()..]))
            .transpose()?
        {
            None => Err(Malfunction::NoScore(said)),
            Some(0.0) => Ok(Ruling::Rejects(said)),
            Some(score) => Ok(Ruling::Accepts(Number::Score(score), said)),
        }
    }

    fn code_jam(&self) -> Read {
        match self.exit.end {
            End::Code(0) => Ok(Ruling::Accepts(Number::None, self.said())),
            End::Code(1) if self.confesses(&self.exit.log) => {
                Err(Malfunction::Confessed(self.said()))
            }
            End::Code(1) if !self.has_crashed() => Ok(Ruling::Rejects(self.said())),
            _ => self.crashed(),
        }
    }

    fn code_jam_status(&self) -> Read {
        let status = self.file(STATUS_FILE).unwrap_or_default();
        let value = |key| {
            status
                .lines()
                .find_map(|line| line.strip_prefix(key))
                .map(str::trim)
        };
        let said: String = value("status_message:")
            .unwrap_or_default()
            .trim_matches(['\'', '"'])
            .into();
        match (&self.exit.end, value("status:")) {
            (End::Code(0), Some("VALID")) => Ok(Ruling::Accepts(Number::None, said)),
            (End::Code(0), Some("INVALID")) if self.confesses(said.as_bytes()) => {
                Err(Malfunction::Confessed(said))
            }
            (End::Code(0), Some("INVALID")) => Ok(Ruling::Rejects(said)),
            (End::Code(0), _) => Err(Malfunction::NoResult),
            _ => self.crashed(),
        }
    }
}

/// What a program said on standard error, or else `printed`. Python's exception is put first,
/// since it comes only after the frames of its traceback.
pub(super) fn words(exit: &Exit, printed: &[u8]) -> String {
    let log = text::lossless(exit.log.trim_ascii());
    let mut lines = log.lines().rev().take_while(|line| *line != TRACEBACK);
    let is_traceback = lines.clone().count() < log.lines().count();
    let exception = lines
        .by_ref()
        .filter(|line| line.starts_with(|it: char| !it.is_whitespace()))
        .last();
    let words = match exception.filter(|_| is_traceback) {
        Some(exception) => format!("{exception}\n{log}"),
        None if log.is_empty() => text::lossless(printed.trim_ascii()),
        None => log,
    };
    // Only an accepting program has one of these exit codes.
    match exit
        .refusal
        .filter(|_| !matches!(exit.end, End::Code(0 | 42)))
    {
        Some(refusal) => format!("{words}\nhint: {refusal}"),
        None => words,
    }
}
