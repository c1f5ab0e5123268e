//! The verdicts, which registrations name and the runner gives.

use std::fmt;

/// What became of one case. `docs/verdicts.md` defines each verdict.
#[allow(
    clippy::upper_case_acronyms,
    reason = "these are the names that every judge uses"
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// Accepted.
    AC,
    /// Partly correct: the case earns some of its credit, but not all.
    PC,
    /// Wrong answer.
    WA,
    /// Time limit exceeded.
    TLE,
    /// Memory limit exceeded.
    MLE,
    /// Output limit exceeded.
    OLE,
    /// Run-time error.
    RE,
    /// Compile error.
    CE,
    /// Judge error: the fault is not the solution's.
    JE,
    /// Finished, with nothing to check it against.
    RAN,
    /// Not run.
    SKIP,
}

impl Verdict {
    /// Every verdict, in the order of their declaration.
    pub(crate) const ALL: [Self; 11] = {
        use Verdict::*;
        [AC, PC, WA, TLE, MLE, OLE, RE, CE, JE, RAN, SKIP]
    };
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}"))
    }
}
