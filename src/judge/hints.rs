//! What a run shows beyond its verdict: likely causes of a failure, and risks in a pass.

use std::io::{self, Read};

use super::ending;
use crate::archive::bytes::CaseBytes;
use crate::execute::{End, Exit, Heap, Program};
use crate::model::{Difference, DifferenceKind, Excerpt, Failure, Hint, Outcome, Reason, Verdict};
use crate::plugin::api::input::is_blank;
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// The near miss that a difference is, if it is one.
pub(super) fn of_difference(difference: &Difference) -> Option<Hint> {
    let found = &difference.found;
    let at_start = (found.line, found.token) == (1, 1) && found.word.bytes.is_empty();
    match difference.kind {
        DifferenceKind::Token => None,
        _ if !difference.only_kind => None,
        DifferenceKind::CutShort if at_start => Some(Hint::NoOutput),
        kind => Some(Hint::Only(kind)),
    }
}

/// False for a hint to free the order of a function's result where that order is part of the value.
pub(super) fn suits_the_result(hint: &Hint, exit: &Exit) -> bool {
    let Hint::OnlyOrder(wanted) = hint else {
        return true;
    };
    !exit
        .notes
        .iter()
        .any(|note| matches!(note, Note::ListLevels(levels) if levels < wanted))
}

/// Whether two small texts differ only in whitespace, even where that splits or joins tokens.
pub(super) fn of_small_texts(output: &Excerpt, answer: &Blob) -> io::Result<Option<Hint>> {
    let squeeze =
        |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|&byte| !is_blank(byte)));
    let expected = answer.head(4 * Excerpt::SIZE)?;
    let (unmarked, hint) = match expected.strip_prefix("\u{feff}".as_bytes()) {
        Some(rest) => (rest, Hint::RawByteOrderMark),
        None => (&expected[..], Hint::SameButForSpacing),
    };
    let whole = (output.head.len() as u64, expected.len() as u64) == (output.len, answer.len());
    Ok((whole && squeeze(&output.head) == squeeze(unmarked)).then_some(hint))
}

/// What may have caused a solution's failure.
pub(super) fn of_failure(
    failure: &Failure,
    exit: &Exit,
    solution: &Program,
    memory: u64,
) -> Option<Hint> {
    match failure {
        Failure::StackOverflow => {
            // A host may start a thread called `solution`, in place of the main one.
            let in_thread = ending::overflow_line(exit).is_some_and(|line| {
                line.starts_with("thread '")
                    && !line.contains("'main'")
                    && !line.contains("'solution'")
            });
            Some(Hint::Stack((!in_thread).then_some(memory)))
        }
        Failure::CpuTime(_) if exit.stack > memory / 4 => Some(Hint::DeepStack(exit.stack)),
        Failure::AllocationRefused if solution.has_heap() => {
            let Heap { total, young, .. } = Heap::within(memory);
            Some(Hint::Heap {
                total: total << 20,
                largest: (total - young) << 20,
            })
        }
        _ if failure.verdict() == Verdict::RE => {
            exit.shortages.first().cloned().map(Hint::Shortage)
        }
        _ => None,
    }
}

/// What the solution did with its threads, its streams and its time.
pub(super) fn of_run(outcome: &Outcome, exit: &Exit, case: &CaseBytes) -> io::Result<Vec<Hint>> {
    let (has, verdict) = (|note| exit.notes.contains(&note), outcome.verdict);
    let lost_a_thread = String::from_utf8_lossy(&exit.log).lines().any(|line| {
        line.starts_with("Exception in thread ")
            || (line.starts_with("thread '") && line.contains(" panicked at "))
    });
    let wrote_less = |note: &Note| matches!(note, Note::Wrote(bytes) if *bytes < exit.written);
    let (wall, limit) = (exit.usage.wall, exit.limits.time);
    let hints = [
        (
            exit.end == End::Code(0) && lost_a_thread,
            Hint::SurvivedThread,
        ),
        (exit.notes.iter().any(wrote_less), Hint::MixedOutput),
        (
            has(Note::LateInput) && matches!(verdict, Verdict::WA | Verdict::RE),
            Hint::StdinBeforeInput,
        ),
        (
            has(Note::WantsInput) && !has(Note::HasInput) && verdict == Verdict::TLE,
            Hint::StdinLocked,
        ),
        (
            outcome.is_sound() && wall > limit,
            Hint::WallTime { wall, limit },
        ),
        (
            !outcome.is_sound() && verdict != Verdict::SKIP && case.ends_in_blank_lines()?,
            Hint::BlankLinesAtEnd,
        ),
    ];
    // A panic goes to the host and not to standard error, so nothing else would show it.
    let survived = ending::last_panic(exit)
        .filter(|_| !matches!(outcome.reason, Reason::Failed(Failure::Panic(_))));
    let hints = hints
        .into_iter()
        .filter_map(|(applies, hint)| applies.then_some(hint));
    let refusal = exit
        .refusal
        .filter(|_| !outcome.is_sound())
        .map(Hint::Sandbox);
    Ok(survived
        .map(Hint::SurvivedPanic)
        .into_iter()
        .chain(hints)
        .chain(refusal)
        .collect())
}

/// How a solution that has ended went through its input file, unless it simply read it all.
pub(super) fn of_reading(
    exit: &Exit,
    input: &Blob,
    solution: &Program,
) -> io::Result<Option<Hint>> {
    if exit.notes.contains(&Note::HasInput) {
        let unread = |note: &Note| {
            if let Note::Unread(line) = note {
                Some(Hint::Unread(Some(*line)))
            } else {
                None
            }
        };
        // `Input` leaves the position before the last byte, and never moves it again.
        let mixed = exit.fetched > 0 && exit.fetched == input.len();
        return Ok(mixed
            .then_some(Hint::StdinAfterInput)
            .or_else(|| exit.notes.iter().find_map(unread)));
    }
    // Mapping the file, or opening it again by name, moves nothing.
    if exit.fetched == 0
        && (matches!(solution, Program::Outside { .. }) || exit.notes.contains(&Note::Plain))
    {
        return Ok(None);
    }
    let mut rest = [b' '; 256];
    let _ = input.reader_from(exit.fetched).read(&mut rest)?;
    Ok((!rest.into_iter().all(is_blank)).then_some(Hint::Unread(None)))
}
