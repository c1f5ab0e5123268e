//! Repeated timing: the rounds, their statistics, baselines, and the forms of the report.

mod baseline;
pub(crate) mod export;
mod measure;
mod model;
mod stats;
pub(crate) mod table;

pub(crate) use self::baseline::{Baseline, Machine, Name};
pub(crate) use self::measure::{Options, measure};
pub(crate) use self::model::{Bench, Figures};
pub(crate) use self::stats::{Threshold, Trend};
