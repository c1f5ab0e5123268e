//! Runs a solution several times on one case, for as long as its checker or interactor asks for
//! another pass. Each pass is a new process.

use super::{BuiltHelper, Judge, KeepOutput};
use crate::archive::bytes::CaseBytes;
use crate::execute::{Program, WorkDir};
use crate::model::{Hint, Outcome, Reason, Usage, Verdict};
use crate::plugin::api::case::NEXT_PASS;
use crate::support::Blob;

/// One of several runs of a solution on a case.
pub(crate) struct Pass<'a> {
    /// How many passes came before this one.
    pub(super) earlier_passes: u32,
    /// The folder of the checker or interactor, which keeps its files until the last pass is over.
    pub(super) work_dir: &'a WorkDir,
    /// The case's own input, which is the input of the first pass.
    pub(super) first_input: &'a Blob,
}

impl Judge<'_> {
    /// Runs the solution until a pass is not accepted, or `helper` asks for no further pass.
    /// Returns the outcome and the stored output of the last pass, with the highest usage of any.
    ///
    /// The number of passes is not checked here. A helper that asks for more passes than the
    /// settings allow gets a judge error when its decision is read, and that ends the loop.
    pub(super) fn run_passes(
        &self,
        helper: &BuiltHelper<'_>,
        solution: &Program,
        case: &CaseBytes,
        keep_output: KeepOutput,
    ) -> Result<(Outcome, Option<Blob>), Reason> {
        let work_dir = WorkDir::for_program(&helper.program)?;
        let mut case_of_pass = case.clone();
        let mut highest_usage = Usage::default();
        let mut earlier_passes = 0;
        loop {
            let pass = Pass {
                earlier_passes,
                work_dir: &work_dir,
                first_input: &case.input,
            };
            let judge_of_pass = Judge {
                pass: Some(&pass),
                ..self.clone()
            };
            let (mut outcome, output) =
                judge_of_pass.run_once(solution, &case_of_pass, keep_output)?;
            highest_usage = max_usage(highest_usage, outcome.usage.unwrap_or_default());

            // The helper asks for another pass by leaving the input of that pass in a file.
            if let Some(next_input) = work_dir.take_file(NEXT_PASS, &helper.program)?
                && outcome.verdict == Verdict::AC
            {
                case_of_pass = CaseBytes::from_generated(next_input, case.answer.clone());
                earlier_passes += 1;
                continue;
            }

            if outcome.fails() {
                outcome.hints.push(Hint::Pass(earlier_passes + 1));
            }
            outcome.usage = Some(highest_usage);
            outcome.evidence.input_bytes = Some(case.input.len());
            return Ok((outcome, output));
        }
    }
}

/// Returns the larger of each figure of two usages. Whether the solution was killed is taken from
/// the `latest` pass.
fn max_usage(earlier: Usage, latest: Usage) -> Usage {
    Usage {
        cpu: latest.cpu.max(earlier.cpu),
        wall: latest.wall.max(earlier.wall),
        peak: latest.peak.max(earlier.peak),
        asleep: latest.asleep.max(earlier.asleep),
        killed: latest.killed,
    }
}
