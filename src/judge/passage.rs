//! Finds the test inside a file: the part of the input that was read for the first wrong line.

use std::io::{self, BufRead, BufReader, Read};

use super::Judge;
use crate::archive::bytes::CaseBytes;
use crate::execute::{Job, Program};
use crate::model::{Limits, Outcome, Passage, Reason};
use crate::plugin::protocol::Note;

/// How many lines are kept at each end, and how many bytes of each.
const HEAD: u64 = 20;
const TAIL: u64 = 10;
const WIDTH: u64 = 500;

impl Judge<'_> {
    /// Runs a module's solution again, up to the line that was wrong in `outcome`. That run judges
    /// nothing, and counts only if it goes wrong at the same place, with all its output from `Output`.
    pub(crate) fn passage(
        &self,
        solution: &Program,
        case: &CaseBytes,
        outcome: &Outcome,
    ) -> io::Result<Option<Passage>> {
        let span = |outcome: &Outcome| match &outcome.reason {
            Reason::Differs(it) => it.lines.as_ref()?.span.clone(),
            _ => None,
        };
        let Some(bytes) = span(outcome).filter(|_| outcome.evidence.is_paceable) else {
            return Ok(None);
        };
        // It flushes after each test now.
        let limits = self.settings.limits();
        let job = solution.solution_job(
            self.settings,
            Limits {
                time: limits.for_helpers().time,
                ..limits
            },
        );
        let (job, mut again) = (
            Job {
                stdin: Some(&case.input),
                pace: Some(bytes.clone()),
                ..job
            },
            None,
        );
        let exit = self.executor.run(job, &mut |output| {
            self.compare(output, &case.answer)
                .map(|outcome| again = span(&outcome))
        })?;
        let is_alike = again == Some(bytes) && exit.notes.contains(&Note::Wrote(exit.written));
        // If a line is missing, the first wrong one may be the next test's, and right.
        let may_be_next = matches!(&outcome.reason, Reason::Differs(it)
            if it.found.token == 1 && it.lines.as_ref().is_some_and(|lines| lines.shift < 0));
        let mut noted = exit
            .notes
            .iter()
            .filter(|note| matches!(note, Note::Passage { .. }));
        let (with_earlier, alone) = (noted.next(), noted.next());
        let has_earlier = may_be_next && with_earlier != alone;
        let found = if has_earlier { with_earlier } else { alone };
        let Some(&Note::Passage {
            offset,
            first,
            last,
        }) = found.filter(|_| is_alike)
        else {
            return Ok(None);
        };
        let (mut input, mut lines) = (BufReader::new(case.input.reader_from(offset)), Vec::new());
        for number in first..=last {
            let mut line = Vec::new();
            (&mut input).take(WIDTH).read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            lines.extend((number - first < HEAD || last - number < TAIL).then_some((number, line)));
        }
        Ok((!lines.is_empty()).then_some(Passage { lines, has_earlier }))
    }
}
