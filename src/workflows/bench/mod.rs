//! Repeated timing: the rounds, their statistics, and baselines.

mod baseline;
pub(crate) mod growth;
mod measure;
mod results;

pub(crate) use self::baseline::{Baseline, Machine, Name};
pub(crate) use self::measure::{Options, measure};
pub(crate) use self::results::{Bench, Reference};
