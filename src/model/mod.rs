//! What every stage talks about: data, and the rules that need no I/O.

mod backtrace;
mod build;
pub(crate) mod case_report;
mod edition;
mod event;
mod evidence;
mod expectation;
mod group;
mod outcome;
mod parts;
mod problem;
mod programs;
mod report;
mod sandbox;
mod score;
mod settings;
mod shard;
pub(crate) mod statistics;
mod tally;
mod timing;
pub(crate) mod units;

pub(crate) use self::{
    backtrace::*, build::*, case_report::*, edition::*, event::*, evidence::*, expectation::*,
    group::*, outcome::*, parts::*, problem::*, programs::*, report::*, sandbox::*, score::*,
    settings::*, shard::*, tally::*, timing::*,
};
pub(crate) use crate::plugin::api::verdict::Verdict;
