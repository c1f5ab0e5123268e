//! The work behind `casebook bench`: repeated timing, baselines, and the growth of time with size.

mod baseline;
pub(crate) mod growth;
mod machine;
mod measure;
mod results;
mod rounds;
mod series;

pub(crate) use self::baseline::{Baseline, BaselineName};
pub(crate) use self::machine::Machine;
pub(crate) use self::measure::{BenchOptions, measure};
pub(crate) use self::results::{BaselineComparison, BenchResults};

// RENAME: Bench -> BenchResults
pub(crate) use self::BenchResults as Bench;
// RENAME: Name -> BaselineName
pub(crate) use self::BaselineName as Name;
// RENAME: Options -> BenchOptions
pub(crate) use self::BenchOptions as Options;
// RENAME: Reference -> BaselineComparison
pub(crate) use self::BaselineComparison as Reference;
