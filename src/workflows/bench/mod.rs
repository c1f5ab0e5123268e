//! Repeated timing: the rounds, their statistics, and baselines.

mod baseline;
pub(crate) mod growth;
mod measure;
mod results;
mod stats;

pub(crate) use self::baseline::{Baseline, Machine, Name};
pub(crate) use self::measure::{Options, measure};
pub(crate) use self::results::{Bench, Figures, Reference, Section, TimedCase};
pub(crate) use self::stats::{Threshold, Trend};
