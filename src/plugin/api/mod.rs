//! What a problem is written against. None of it depends on the operating system.

pub(crate) mod case;
pub(crate) mod function;
pub(crate) mod input;
pub(crate) mod json;
pub(crate) mod nodes;
pub(crate) mod output;
pub(crate) mod pending;
pub(crate) mod problem;
pub(crate) mod registry;
pub(crate) mod rng;
pub(crate) mod verdict;
