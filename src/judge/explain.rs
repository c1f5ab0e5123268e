//! Puts a failure into words: the first difference, hints, and excerpts that stay short.

use std::io::{self, Read};

use super::compare::{Difference, Kind};
use super::{Outcome, ending};
use crate::archive::content::Decoded;
use crate::execute::{Blob, Finished, Program};
use crate::plugin::input::is_blank;
use crate::plugin::protocol::{Note, Status};
use crate::plugin::verdict::Verdict;
use crate::text;

/// An input or an output is shown whole up to this size.
const SMALL_BYTES: usize = 1000;
const SMALL_LINES: usize = 20;

pub(super) fn wrong_answer(difference: Difference) -> Outcome {
    let Difference { kind, expected, found, only_kind } = difference;
    let at = |spot: &super::compare::Spot| format!("line {}, token {}", spot.line, spot.token);
    let summary = match kind {
        Kind::Spacing => format!("line {}: the whitespace differs", found.line),
        Kind::Surplus => {
            format!("{}: expected the end of the output, found `{}`", at(&found), found.text)
        }
        Kind::CutShort if found.text.is_empty() => {
            format!("{}: expected `{}`, found the end of the output", at(&expected), expected.text)
        }
        _ => format!("{}: expected `{}`, found `{}`", at(&found), expected.text, found.text),
    };
    let mut outcome = Outcome::new(Verdict::WA, summary);
    match kind {
        _ if !only_kind => {}
        Kind::Spacing => outcome.hint("only the spacing differs; `compare = \"tokens\"` ignores it"),
        Kind::LetterCase => outcome.hint("only the letter case differs; if any case is right, set `ignore_case = true`"),
        Kind::Precision => outcome.hint(
            "the numbers agree within 1e-6; print more digits or the same format, or set `tolerance`",
        ),
        Kind::CutShort if found.line == 1 && found.token == 1 && found.text.is_empty() => outcome.hint("the output is empty, or was cut short; only standard output is judged"),
Kind::CutShort => outcome.hint("the output is right so far, but cut short"),
        Kind::Surplus => outcome.hint("the output is right, but goes on; debug output belongs on standard error"),
        Kind::Token => {}
    }
    outcome.attach("expected", expected.excerpt);
    outcome.attach("found", found.excerpt);
    outcome
}

/// A text whole if it is small, or else its start. `len` is its full size.
pub(crate) fn excerpt(head: &[u8], len: u64) -> String {
    let lines = head[..head.len().min(SMALL_BYTES)].split_inclusive(|&byte| byte == b'\n');
    let small = len <= SMALL_BYTES as u64 && lines.clone().count() <= SMALL_LINES;
    if small {
        return if head.trim_ascii().is_empty() {
            "(nothing)".into()
        } else {
            text::escape_lines(head)
        };
    }
    let start = lines.take(5).map(|line| text::clip(&text::escape(line.trim_ascii_end()), 100));
    start.chain([format!("… {} in all", text::size(len))]).collect::<Vec<_>>().join("\n")
}

pub(crate) fn excerpt_of(blob: &Blob) -> io::Result<String> {
    Ok(excerpt(&blob.head(SMALL_BYTES)?, blob.len()))
}

/// A reader that keeps the start of what passes through it.
pub(super) struct Tap<R> {
    source: R,
    pub head: Vec<u8>,
}

impl<R> Tap<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, head: Vec::new() }
    }
}

impl<R: Read> Read for Tap<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.head.extend_from_slice(&buffer[..count.min(SMALL_BYTES - self.head.len())]);
        Ok(count)
    }
}

/// Whether two whole texts differ only in whitespace, even where that splits or joins tokens.
pub(super) fn same_but_for_spacing(output: (&[u8], u64), answer: &Blob) -> io::Result<bool> {
    let squeeze =
        |bytes: &[u8]| bytes.iter().copied().filter(|&byte| !is_blank(byte)).collect::<Vec<_>>();
    if output.0.len() as u64 != output.1 || answer.len() > 4 * SMALL_BYTES as u64 {
        return Ok(false);
    }
    let mut expected = Vec::new();
    Decoded::new(answer.reader()).read_to_end(&mut expected)?;
    Ok(squeeze(output.0) == squeeze(&expected))
}

/// Names what the solution did with its streams, if that may explain the outcome or is a risk.
pub(super) fn streams(outcome: &mut Outcome, run: &Finished) {
    let notes = &run.exit.notes;
    // A panic goes to the host and not to standard error, so nothing else would show it.
    if let Some(panic) = ending::last_panic(run).filter(|it| !outcome.message.contains(it)) {
        outcome.remark(&format!("the solution went on after a panic, as a thread {panic}"));
    }
    if run.exit.status == Status::Code(0) && ending::lost_a_thread(run) {
        outcome.remark("the solution went on after a thread failed; standard error says why");
    }
    if outcome.message.starts_with("panicked at /rustc/") {
        outcome.hint("this line is the standard library's; `--checked` finds your own");
    }
    if notes.iter().any(|note| matches!(note, Note::Wrote(bytes) if *bytes < run.written)) {
        outcome.remark(
            "both `out` and `println!` wrote output, and `out` is buffered, so the order \
             is not that of the code; use only one of them",
        );
    }
    if notes.contains(&Note::LateInput) && matches!(outcome.verdict, Verdict::WA | Verdict::RE) {
        outcome.hint(
            "standard input was read before `input`; if by a `BufReader` or `proconio`, `input` \
             misses what that has read ahead, so use only one of them",
        );
    }
    let locked_out = notes.contains(&Note::WantsInput) && !notes.contains(&Note::HasInput);
    if locked_out && outcome.verdict == Verdict::TLE {
        outcome
            .hint("`input` waited for the lock that `stdin().lock()` holds; use only one of them");
    }
}

/// How a solution that has ended went through its input file.
pub(super) enum Reading {
    Whole,
    /// With the line of the first token that it left, if that is known.
    Partial(Option<usize>),
    /// Something else read standard input after `Input` had taken it over.
    Mixed,
}

impl Reading {
    pub(super) fn of(run: &Finished, input: &Blob, solution: &Program) -> io::Result<Self> {
        let (notes, position) = (&run.exit.notes, input.position()?);
        if notes.contains(&Note::HasInput) {
            // `Input` leaves the position before the last byte, and never moves it again.
            let mixed = position > 0 && position == input.len();
            let unread = notes.iter().find_map(|note| match note {
                Note::Unread(line) => Some(Self::Partial(Some(*line))),
                _ => None,
            });
            return Ok(if mixed { Self::Mixed } else { unread.unwrap_or(Self::Whole) });
        }
        // Mapping the file, or opening it again by name, moves nothing.
        if position == 0 && matches!(solution, Program::Outside(_)) {
            return Ok(Self::Whole);
        }
        let mut rest = [0; 256];
        let count = input.reader_from(position).read(&mut rest)?;
        Ok(if rest[..count].iter().all(|&byte| is_blank(byte)) {
            Self::Whole
        } else {
            Self::Partial(None)
        })
    }

    pub(super) fn explain(self, outcome: &mut Outcome) {
        match self {
            Self::Mixed => outcome.remark(
                "`input` reads ahead, so `stdin()` or `proconio` finds nothing after it; use only one of them",
            ),
            Self::Partial(line) if outcome.verdict == Verdict::AC => {
                let from = line.map(|line| format!(", from line {line} on")).unwrap_or_default();
                outcome.warnings.push(format!("the solution left input unread{from}"));
            }
            _ => {}
        }
    }
}
