//! The bytes of a case, which are the same for every command.

use super::Engine;
use super::generated::ensure_input_matches_checksum;
use crate::archive::bytes::CaseBytes;
use crate::execute::Executor;
use crate::model::{BuiltProblem, Case, CaseData, Reason, SkipReason};
use crate::support::Blob;

impl Engine<'_> {
    /// Returns the input and the answer of a case: from its files, from the cache, or made now.
    pub(crate) fn case_bytes(
        &self,
        executor: &dyn Executor,
        problem: &BuiltProblem,
        case: &Case,
    ) -> Result<CaseBytes, Reason> {
        match &case.data {
            CaseData::Stored { input, answer } => {
                Ok(CaseBytes::from_saved(input, answer, &case.settings)?)
            }
            CaseData::Generated(generated) => match self.cached_case(problem, generated) {
                Some(bytes) => Ok(bytes),
                None => self.regenerate_case(executor, problem, case, generated),
            },
            CaseData::Absent => Err(Reason::LeftOut(SkipReason::InputAbsent)),
            CaseData::Broken(error) => Err(Reason::BlockedByError(error.clone())),
        }
    }

    /// Returns only the input of a case. For a generated case, the solution that gives the answer
    /// is not run, so this succeeds even if that solution is broken.
    pub(crate) fn case_input(
        &self,
        executor: &dyn Executor,
        problem: &BuiltProblem,
        case: &Case,
    ) -> Result<Blob, Reason> {
        let CaseData::Generated(generated) = &case.data else {
            return Ok(self.case_bytes(executor, problem, case)?.input);
        };
        if let Some(bytes) = self.cached_case(problem, generated) {
            return Ok(bytes.input);
        }
        let input = self.generate_input(executor, problem, generated, &case.settings)?;
        ensure_input_matches_checksum(problem, case, generated, &input)?;
        Ok(input)
    }
}
