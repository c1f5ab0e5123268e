//! Finds what a run shows beyond its verdict: likely causes of a failure, and risks in a case that
//! passes. No hint changes a verdict.

use std::io::{self, Read};

use super::failure;
use crate::archive::bytes::CaseBytes;
use crate::execute::{Dialogue, End, Exit, Program, StopReason, VmSizes};
use crate::model::{Difference, DifferenceKind, Excerpt, Failure, Hint, Outcome, Reason, Verdict};
use crate::plugin::api::input::is_blank;
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// Some editors start a UTF-8 file with these bytes. With `raw_files = true` they stay in the
/// answer, where they are invisible but make a correct output wrong.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// An answer is compared without its whitespace only if it has at most this many bytes.
const MAX_SMALL_ANSWER_LEN: usize = 4 * Excerpt::SIZE;

/// This many bytes are looked at to decide whether the unread rest of an input has a token.
const UNREAD_INPUT_SAMPLE_LEN: usize = 256;

const BYTES_PER_MIB: u64 = 1 << 20;

/// Returns a hint if the output is a near miss: all its differences from the answer are of one
/// minor kind, such as letter case, or the output is empty.
pub(super) fn for_difference(difference: &Difference) -> Option<Hint> {
    if difference.kind == DifferenceKind::Token || !difference.only_kind {
        return None;
    }
    let found = &difference.found;
    let has_no_first_token = found.line == 1 && found.token == 1 && found.word.bytes.is_empty();
    if difference.kind == DifferenceKind::CutShort && has_no_first_token {
        return Some(Hint::NoOutput);
    }
    Some(Hint::Only(difference.kind))
}

/// Returns true if `hint` suggests a free order for more levels of a function's result than are
/// plain lists. In a linked list or a tree, the order is part of the value.
pub(super) fn is_misleading_order_hint(hint: &Hint, exit: &Exit) -> bool {
    let Hint::OnlyOrder(suggested_levels) = hint else {
        return false;
    };
    exit.notes
        .iter()
        .any(|note| matches!(note, Note::ListLevels(list_levels) if list_levels < suggested_levels))
}

/// Returns a hint if a small output and a small answer differ only in whitespace, even where that
/// splits or joins tokens, or in a byte-order mark at the start of the answer.
pub(super) fn for_nearly_equal_texts(output: &Excerpt, answer: &Blob) -> io::Result<Option<Hint>> {
    let answer_head = answer.head(MAX_SMALL_ANSWER_LEN)?;
    let has_whole_output = output.head.len() as u64 == output.len;
    let has_whole_answer = answer_head.len() as u64 == answer.len();
    if !has_whole_output || !has_whole_answer {
        return Ok(None);
    }

    let (answer_text, hint) = match answer_head.strip_prefix(BYTE_ORDER_MARK) {
        Some(after_mark) => (after_mark, Hint::RawByteOrderMark),
        None => (answer_head.as_slice(), Hint::SameButForSpacing),
    };
    if without_whitespace(&output.head) == without_whitespace(answer_text) {
        Ok(Some(hint))
    } else {
        Ok(None)
    }
}

fn without_whitespace(text: &[u8]) -> Vec<u8> {
    text.iter()
        .copied()
        .filter(|&byte| !is_blank(byte))
        .collect()
}

/// Returns a hint at what may have caused a solution's `failure`. `memory_limit` is the case's
/// limit in bytes, which is also the size of the main stack.
pub(super) fn for_failure(
    failure: &Failure,
    exit: &Exit,
    solution: &Program,
    memory_limit: u64,
) -> Option<Hint> {
    match failure {
        Failure::StackOverflow => {
            // A thread that the solution started has a stack of its own, whose size is not known.
            let main_stack_size = if overflowed_in_spawned_thread(exit) {
                None
            } else {
                Some(memory_limit)
            };
            Some(Hint::Stack(main_stack_size))
        }
        // A very deep stack at the time limit suggests a recursion that does not end.
        Failure::CpuTime(_) if exit.stack > memory_limit / 4 => Some(Hint::DeepStack(exit.stack)),
        Failure::AllocationRefused if solution.is_told_heap_size() => {
            let sizes = VmSizes::for_memory_limit(memory_limit);
            Some(Hint::Heap {
                total: sizes.heap_mib * BYTES_PER_MIB,
                // One object has to fit in the part of the heap outside the young generation.
                largest: (sizes.heap_mib - sizes.young_mib) * BYTES_PER_MIB,
            })
        }
        // After any other crash, a shortage of the machine may be the cause.
        _ if failure.verdict() == Verdict::RE => {
            let shortage = exit.shortages.first()?;
            Some(Hint::Shortage(shortage.clone()))
        }
        _ => None,
    }
}

/// Returns true if Rust's runtime reported a stack overflow in a thread that the solution started.
fn overflowed_in_spawned_thread(exit: &Exit) -> bool {
    let Some(message) = failure::stack_overflow_message(exit) else {
        return false;
    };
    // A host may run the solution in a thread called `solution`, in place of the main thread.
    message.starts_with("thread '")
        && !message.contains("'main'")
        && !message.contains("'solution'")
}

/// Returns the hints about what the solution did with its threads, its streams and its time, in the
/// order in which they are shown.
pub(super) fn for_run(outcome: &Outcome, exit: &Exit, case: &CaseBytes) -> io::Result<Vec<Hint>> {
    let verdict = outcome.verdict;
    let mut hints = Vec::new();

    // A panic is reported to the host and not on standard error, so nothing else would show it.
    let failed_by_panic = matches!(outcome.reason, Reason::Failed(Failure::Panic(_)));
    if !failed_by_panic && let Some(panic) = failure::last_panic(exit) {
        hints.push(Hint::SurvivedPanic(panic));
    }
    if exit.end == End::Code(0) && reports_dead_thread(&exit.stderr) {
        hints.push(Hint::SurvivedThread);
    }

    if has_mixed_output(exit) {
        hints.push(Hint::MixedOutput);
    }
    if exit.notes.contains(&Note::StdinBeforeInput) && matches!(verdict, Verdict::WA | Verdict::RE)
    {
        hints.push(Hint::StdinBeforeInput);
    }
    let never_got_stdin_lock =
        exit.notes.contains(&Note::WantsInput) && !exit.notes.contains(&Note::HasInput);
    if never_got_stdin_lock && verdict == Verdict::TLE {
        hints.push(Hint::StdinLocked);
    }

    if outcome.is_accepted_or_ran() {
        let wall = exit.usage.wall;
        let limit = exit.limits.time;
        if wall > limit {
            hints.push(Hint::WallTime { wall, limit });
        }
    } else {
        if verdict != Verdict::SKIP && case.ends_in_blank_lines()? {
            hints.push(Hint::BlankLinesAtEnd);
        }
        if let Some(refusal) = exit.refusal {
            hints.push(Hint::Sandbox(refusal));
        }
    }
    Ok(hints)
}

/// Returns true if `stderr` has the message with which Java or Python reports an exception in a
/// thread, or Rust a panic.
fn reports_dead_thread(stderr: &[u8]) -> bool {
    String::from_utf8_lossy(stderr).lines().any(|line| {
        line.starts_with("Exception in thread ")
            || (line.starts_with("thread '") && line.contains(" panicked at "))
    })
}

/// Returns true if the solution wrote through `Output`, and also in some other way such as
/// `println!`. The count of bytes that `Output` reports at its end is then less than what the
/// runner has received.
fn has_mixed_output(exit: &Exit) -> bool {
    exit.notes
        .iter()
        .any(|note| matches!(note, Note::Wrote(bytes) if *bytes < exit.bytes_written))
}

/// Returns a hint if a solution left some of `input` unread, or read `stdin()` after `Input`.
/// Returns `None` if it simply read everything, or if it is unknown how much it read.
pub(super) fn for_input_reading(
    exit: &Exit,
    input: &Blob,
    solution: &Program,
) -> io::Result<Option<Hint>> {
    // This note shows that the solution has read through casebook's `Input`.
    if exit.notes.contains(&Note::HasInput) {
        return Ok(for_use_of_input_type(exit, input));
    }

    // A whole program may map its input or open it again by name. Neither moves the file position,
    // so a position of 0 does not show that nothing was read.
    let is_whole_program =
        matches!(solution, Program::Outside { .. }) || exit.notes.contains(&Note::PlainProgram);
    if exit.bytes_read == 0 && is_whole_program {
        return Ok(None);
    }

    let mut buffer = [0; UNREAD_INPUT_SAMPLE_LEN];
    let sample_len = input.reader_from(exit.bytes_read).read(&mut buffer)?;
    let has_unread_token = buffer[..sample_len].iter().any(|&byte| !is_blank(byte));
    if has_unread_token {
        let unknown_line = None;
        return Ok(Some(Hint::Unread(unknown_line)));
    }
    Ok(None)
}

/// Returns a hint if a solution that reads through `Input` also read `stdin()` afterwards, or left
/// a token of `input` unread.
fn for_use_of_input_type(exit: &Exit, input: &Blob) -> Option<Hint> {
    // `Input` leaves the file position before the last byte, and never moves it again. So if the
    // position is at the end, something else has read standard input too.
    if exit.bytes_read > 0 && exit.bytes_read == input.len() {
        return Some(Hint::StdinAfterInput);
    }
    for note in &exit.notes {
        if let Note::Unread(line) = note {
            return Some(Hint::Unread(Some(*line)));
        }
    }
    None
}

/// Returns the likely cause if the solution in a dialogue was stopped because it only waited.
pub(super) fn for_stalled_dialogue(dialogue: &Dialogue) -> Option<Hint> {
    let exit = &dialogue.solution;
    if !matches!(
        exit.stop,
        Some(StopReason::Idle | StopReason::Deadlock | StopReason::Silence)
    ) {
        return None;
    }
    if dialogue.is_mid_line {
        Some(Hint::UnendedLine)
    } else if exit.notes.contains(&Note::HasInput) {
        // `Input` flushes the output before it waits, so no flush can be missing.
        Some(Hint::OutOfStep)
    } else {
        Some(Hint::MissingFlush)
    }
}
