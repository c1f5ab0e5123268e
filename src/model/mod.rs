//! What every stage talks about: data, and the rules that need no I/O.

mod backtrace;
mod build;
mod edition;
mod event;
mod evidence;
mod group;
mod outcome;
mod parts;
mod problem;
mod programs;
mod report;
mod settings;
mod shard;
pub(crate) mod units;

pub(crate) use self::{
    backtrace::*, build::*, edition::*, event::*, evidence::*, group::*, outcome::*, parts::*,
    problem::*, programs::*, report::*, settings::*, shard::*,
};
pub(crate) use crate::plugin::api::verdict::Verdict;
