//! The bytes that are kept of a run, to show why it failed.

use std::collections::VecDeque;

/// Apart from standard error and the size, all of it is kept only for a failure.
#[derive(Clone, Debug, Default)]
pub(crate) struct Evidence {
    pub input_bytes: Option<u64>,
    pub input: Option<Excerpt>,
    pub answer: Option<Excerpt>,
    pub output: Option<Excerpt>,
    pub transcript: Option<Transcript>,
    pub stderr: Vec<u8>,
}

/// The start of a text, and its whole size.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    pub head: Vec<u8>,
    pub len: u64,
}

impl Excerpt {
    /// How many bytes are kept.
    pub(crate) const SIZE: usize = 1000;
}

/// The first place at which an output is wrong.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub kind: DifferenceKind,
    pub expected: Spot,
    pub found: Spot,
    /// Whether every later difference is of the same kind.
    pub only_kind: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DifferenceKind {
    Spacing,
    LetterCase,
    /// Two numbers that agree within 1e-6.
    Precision,
    /// The output ends, and the answer goes on.
    CutShort,
    /// The answer ends, and the output goes on.
    Surplus,
    Token,
}

/// How an output differs from an answer, as JSON.
#[derive(Clone, Debug)]
pub(crate) enum ValueDifference {
    /// With what is wrong, and where.
    NotJson(String),
    FarLonger,
    /// The start of an item that only the answer has, in a list whose order is free, and of one that
    /// only the output has.
    Unmatched {
        lacking: Option<String>,
        surplus: Option<String>,
    },
    /// The start of the value that each has at this place, if it has one.
    At {
        path: Vec<Step>,
        expected: Option<String>,
        found: Option<String>,
    },
}

/// A way into JSON. Each number counts from 0.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// One of several values in a text.
    Value(usize),
    Item(usize),
    Key(String),
}

impl ValueDifference {
    /// The same, as seen from one step further out.
    pub(crate) fn under(mut self, step: Step) -> Self {
        if let Self::At { path, .. } = &mut self {
            path.insert(0, step);
        }
        self
    }
}

/// A place in an output or an answer.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    /// Both count from 1, and the token within its line.
    pub line: u64,
    pub token: u64,
    /// The token there, which is empty at whitespace and at the end.
    pub word: Snippet,
    /// The lines around it, by number. `None` is the end of the text.
    pub context: Vec<(u64, Option<Snippet>)>,
}

/// A part of a token or a line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snippet {
    pub bytes: Vec<u8>,
    pub cut_before: bool,
    pub cut_after: bool,
    /// Whether it is a last line whose missing newline matters.
    pub unended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Speaker {
    Solution,
    Interactor,
}

/// The last lines of a dialogue, each cut short.
#[derive(Clone, Debug, Default)]
pub(crate) struct Transcript {
    pub lines: VecDeque<(Speaker, Vec<u8>)>,
    pub dropped: usize,
    /// Whether the last line has no newline yet.
    open: bool,
}

impl Transcript {
    const LINES: usize = 12;

    pub(crate) fn push(&mut self, speaker: Speaker, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if !self.open || self.lines.back().is_none_or(|(last, _)| *last != speaker) {
                self.lines.push_back((speaker, Vec::new()));
            }
            if let Some((_, line)) = self.lines.back_mut() {
                line.extend(piece.iter().take(400 - line.len()));
            }
            self.open = !piece.ends_with(b"\n");
            if self.lines.len() > Self::LINES {
                self.lines.pop_front();
                self.dropped += 1;
            }
        }
    }
}
