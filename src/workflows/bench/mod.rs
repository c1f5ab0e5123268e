//! The work behind `casebook bench`: repeated timing, baselines, and the growth of time with size.

mod baseline;
pub(crate) mod growth;
mod measure;
mod results;
mod rounds;
mod series;

pub(crate) use self::baseline::{Baseline, BaselineName};
pub(crate) use self::measure::{BenchOptions, measure};
pub(crate) use self::results::{BaselineComparison, BenchResults};
