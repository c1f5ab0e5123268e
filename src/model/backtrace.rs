//! The call stack of a program, at a crash or in a sample of the profiler.

use std::path::PathBuf;

/// One function call on a stack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame {
    /// The name of the function that was running.
    pub function: String,
    /// The source file, relative to the archive's root, and the line number. The line is 0 if the
    /// optimiser has lost it. `None` means that the code is not the user's own.
    pub place: Option<(PathBuf, usize)>,
}

/// The calls in the user's own code that led to a crash.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Backtrace {
    /// The calls, with the innermost first. The list is never empty.
    pub rows: Vec<BacktraceRow>,
    /// Whether the stack had more calls than were recorded.
    pub is_truncated: bool,
}

/// One row of a backtrace: a single call, or all the calls of a recursion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BacktraceRow {
    /// The distinct frames of the row, in the order in which they first appear.
    pub frames: Vec<Frame>,
    /// The number of calls that the row stands for, repeated frames included.
    pub count: usize,
}

impl Backtrace {
    /// Makes a backtrace from the user's own `frames`, which come with the innermost first. Each
    /// recursion is folded into one row. Returns `None` if no frame is in the user's code.
    pub(crate) fn new(mut frames: Vec<Frame>, is_truncated: bool) -> Option<Self> {
        frames.retain(|frame| frame.place.is_some());
        if frames.is_empty() {
            return None;
        }

        let mut rows = Vec::new();
        let mut remaining = frames.as_slice();
        while !remaining.is_empty() {
            let row = first_row(remaining);
            remaining = &remaining[row.count..];
            rows.push(row);
        }
        Some(Self { rows, is_truncated })
    }

    /// Returns `FILE:LINE` for the innermost call whose line is known, or `None` if no line is.
    pub(crate) fn place(&self) -> Option<String> {
        for frame in self.rows.iter().flat_map(|row| &row.frames) {
            if let Some((file, line)) = &frame.place
                && *line > 0
            {
                return Some(format!("{}:{line}", file.display()));
            }
        }
        None
    }
}

/// Returns the row that starts at the first frame of `stack`, which must not be empty.
///
/// The row grows until none of its frames appears again later in the stack. So a recursion is one
/// row even if it alternates between several functions.
fn first_row(stack: &[Frame]) -> BacktraceRow {
    let mut frames = Vec::new();
    let mut count = 1;
    let mut index = 0;
    while index < count {
        let frame = &stack[index];
        if !frames.contains(frame) {
            frames.push(frame.clone());
            if let Some(last_index) = stack.iter().rposition(|later| later == frame) {
                count = count.max(last_index + 1);
            }
        }
        index += 1;
    }
    BacktraceRow { frames, count }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In these tests, this line number stands for a frame outside the user's code.
    const LIBRARY: usize = 0;

    fn frame_at(line: usize) -> Frame {
        let place = match line {
            LIBRARY => None,
            _ => Some(("a".into(), line)),
        };
        Frame {
            function: "f".into(),
            place,
        }
    }

    /// Returns the number of distinct frames and the number of calls in each row of the backtrace
    /// whose frames are at `lines`.
    fn row_sizes(lines: &[usize]) -> Vec<(usize, usize)> {
        let frames = lines.iter().copied().map(frame_at).collect();
        let is_truncated = false;
        let Some(backtrace) = Backtrace::new(frames, is_truncated) else {
            return Vec::new();
        };
        let rows = backtrace.rows.iter();
        rows.map(|row| (row.frames.len(), row.count)).collect()
    }

    #[test]
    fn a_recursion_is_one_row_however_its_calls_alternate() {
        assert_eq!(
            row_sizes(&[LIBRARY, 1, 2, LIBRARY, 2, 2, 9]),
            [(1, 1), (1, 3), (1, 1)]
        );
        assert_eq!(
            row_sizes(&[2, 3, 2, 4, 3, 4, 8, 9]),
            [(3, 6), (1, 1), (1, 1)]
        );
        assert_eq!(row_sizes(&[LIBRARY]), []);
    }
}
