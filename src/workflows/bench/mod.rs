//! The work behind `casebook bench`: repeated timing, comparisons with other solutions, revisions and
//! baselines, and the growth of time with size.
//!
//! `meter` measures one run. A `Series` holds the runs of one solution on one case, and a `Lineup`
//! holds all the series of that case, with a `Pairing` for each two that are compared. `rounds`
//! decides when each series runs.

mod baseline;
mod commits;
pub(crate) mod growth;
mod lineup;
mod load;
mod measure;
mod meter;
mod pairing;
mod results;
mod rounds;
mod series;
mod since_baseline;

pub(crate) use self::baseline::{Baseline, BaselineName};
pub(crate) use self::commits::{CommitChange, measure_commits};
pub(crate) use self::measure::{BenchOptions, measure, measure_against};
pub(crate) use self::results::{BaselineComparison, BenchResults, RevisionComparison};
