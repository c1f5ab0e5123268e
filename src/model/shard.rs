//! Splits the problems of an archive between several machines.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::support::Digest;

/// One of the parts into which the problems of an archive are split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    /// The number of this part, from 1 to `count`.
    pub index: u64,
    /// The number of parts in all.
    pub count: u64,
}

impl Shard {
    /// Returns whether the problem with this id belongs to this shard. The answer depends on the
    /// id alone, so adding a problem moves no other problem to another shard.
    pub(crate) fn holds(self, problem_id: &str) -> bool {
        let Digest(hash) = Digest::of(problem_id);
        hash % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// Reads a shard in the form `INDEX/COUNT`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HELP: &str = "write K/N with K from 1 to N, such as 2/4";

        let (index, count) = text.split_once('/').ok_or(HELP)?;
        let index: u64 = index.parse().map_err(|_| HELP)?;
        let count: u64 = count.parse().map_err(|_| HELP)?;
        if !(1..=count).contains(&index) {
            return Err(HELP);
        }
        Ok(Self { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
