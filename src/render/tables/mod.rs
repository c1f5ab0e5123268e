//! The tables that several formats show, each built once from a report.

pub(super) mod calls;
pub(super) mod commits;
pub(super) mod cost;
pub(super) mod overview;
pub(super) mod published;
pub(super) mod scored_cases;
pub(super) mod scores_against;
pub(super) mod side_by_side;
pub(super) mod timings;
