//! The calls that were under way, at a crash or in a sample.

use std::path::PathBuf;

/// One call under way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub function: String,
    /// Its file, from the archive's root on, and its line, if those are the user's own. The optimiser may have left the line 0.
    pub place: Option<(PathBuf, usize)>,
}

/// The user's own calls, the innermost first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Backtrace {
    pub rows: Vec<Calls>,
    /// Whether there were more calls than were kept.
    pub is_cut: bool,
}

/// One call, or a whole recursion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Calls {
    /// Each once.
    pub frames: Vec<Frame>,
    pub count: usize,
}

impl Backtrace {
    /// `None` if none of the frames is the user's.
    pub(crate) fn new(mut frames: Vec<Frame>, is_cut: bool) -> Option<Self> {
        frames.retain(|frame| frame.place.is_some());
        let (mut rows, mut rest) = (Vec::new(), &frames[..]);
        while !rest.is_empty() {
            // A recursion lasts until none of its calls comes again.
            let (mut frames, mut count, mut at) = (Vec::new(), 1, 0);
            while at < count {
                if !frames.contains(&rest[at]) {
                    frames.push(rest[at].clone());
                    count = count.max(rest.iter().rposition(|it| *it == rest[at])? + 1);
                }
                at += 1;
            }
            rows.push(Calls { frames, count });
            rest = &rest[count..];
        }
        (!rows.is_empty()).then_some(Self { rows, is_cut })
    }

    /// `FILE:LINE` of the innermost call that has a line.
    pub(crate) fn place(&self) -> Option<String> {
        let frames = self.rows.iter().flat_map(|row| &row.frames);
        let (file, line) = frames
            .filter_map(|frame| frame.place.as_ref())
            .find(|place| place.1 > 0)?;
        Some(format!("{}:{line}", file.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recursion_is_one_row_however_its_calls_alternate() {
        let frame = |line| Frame {
            function: "f".into(),
            place: (line > 0).then(|| ("a".into(), line)),
        };
        let rows = |lines: &[usize]| {
            let trace = Backtrace::new(lines.iter().copied().map(frame).collect(), false);
            Vec::from_iter(
                trace
                    .into_iter()
                    .flat_map(|it| it.rows)
                    .map(|row| (row.frames.len(), row.count)),
            )
        };
        assert_eq!(rows(&[0, 1, 2, 0, 2, 2, 9]), [(1, 1), (1, 3), (1, 1)]);
        assert_eq!(rows(&[2, 3, 2, 4, 3, 4, 8, 9]), [(3, 6), (1, 1), (1, 1)]);
        assert_eq!(rows(&[0]), []);
    }
}
