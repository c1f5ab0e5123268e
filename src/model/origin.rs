//! Where results come from. The names of serialised fields are a promise.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::support::git::CommitId;

/// When results were made, from which sources, with which compilers and on which machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The moment at which the command started.
    pub date: Timestamp,
    /// The commit that was checked out. This is `None` outside a git repository.
    pub commit: Option<CommitId>,
    /// Whether the working tree differed from that commit.
    pub uncommitted_changes: bool,
    /// The name and the version of each compiler and interpreter that the programs needed.
    pub compilers: BTreeSet<String>,
    pub machine: Machine,
}

impl Origin {
    /// Adds `self` to the origins of other shards. Shards that ran the same sources on the same
    /// kind of machine share one origin, which has the earliest date and all their compilers.
    pub(crate) fn add_to(&self, origins: &mut Vec<Self>) {
        for other in origins.iter_mut() {
            if other.commit == self.commit
                && other.uncommitted_changes == self.uncommitted_changes
                && other.machine == self.machine
            {
                other.date = other.date.min(self.date);
                other.compilers.extend(self.compilers.iter().cloned());
                return;
            }
        }
        origins.push(self.clone());
    }
}

/// The properties of a computer that affect its times. Baselines and reports store these fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    /// The processor's model name, if the system gives one.
    pub processor: Option<String>,
    pub arch: String,
    pub cores: usize,
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.processor.as_ref().unwrap_or(&self.arch);
        let plural_suffix = if self.cores == 1 { "" } else { "s" };
        write!(formatter, "{name}, {} core{plural_suffix}", self.cores)
    }
}
