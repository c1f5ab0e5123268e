//! Runs a solution again for as long as its checker or interactor asks, each time afresh.

use super::{BuiltHelper, Judge};
use crate::archive::bytes::CaseBytes;
use crate::execute::{Desk, Program};
use crate::model::{Hint, Outcome, Reason, Usage, Verdict};
use crate::plugin::api::case::NEXT_PASS;
use crate::support::Blob;

/// One of several runs on a case.
pub(crate) struct Pass<'a> {
    pub(super) earlier: u32,
    /// Where the program that judges keeps what it likes until the last.
    pub(super) desk: &'a Desk,
    /// The case's own input, which a registered checker gets in every pass.
    pub(super) first_input: &'a Blob,
}

impl Judge<'_> {
    /// The outcome of the last pass that `helper` asks for, with the most that any pass has used.
    pub(super) fn in_passes(
        &self,
        helper: &BuiltHelper<'_>,
        solution: &Program,
        case: &CaseBytes,
        keep: bool,
    ) -> Result<(Outcome, Option<Blob>), Reason> {
        let (desk, mut bytes, mut most) =
            (Desk::of(&helper.program)?, case.clone(), Usage::default());
        for earlier in 0.. {
            let pass = Pass {
                earlier,
                desk: &desk,
                first_input: &case.input,
            };
            let (mut outcome, output) = Judge {
                pass: Some(&pass),
                ..self.clone()
            }
            .once(solution, &bytes, keep)?;
            let Usage {
                cpu,
                wall,
                peak,
                asleep,
                killed,
            } = outcome.usage.unwrap_or_default();
            most = Usage {
                cpu: cpu.max(most.cpu),
                wall: wall.max(most.wall),
                peak: peak.max(most.peak),
                asleep: asleep.max(most.asleep),
                killed,
            };
            match desk
                .take(NEXT_PASS, &helper.program)?
                .filter(|_| outcome.verdict == Verdict::AC)
            {
                Some(input) => bytes = CaseBytes::made(input, case.answer.clone()),
                None => {
                    outcome
                        .hints
                        .extend(outcome.fails().then_some(Hint::Pass(earlier + 1)));
                    (outcome.usage, outcome.evidence.input_bytes) =
                        (Some(most), Some(case.input.len()));
                    return Ok((outcome, output));
                }
            }
        }
        unreachable!("asking for more passes than the settings allow is a judge error")
    }
}
