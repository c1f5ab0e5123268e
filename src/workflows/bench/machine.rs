//! Describes the computer on which times were measured.

use std::fmt;
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use crate::support::os;

/// The properties of a computer that affect its times. Baselines and reports store these fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    /// The processor's model name, if the system gives one.
    processor: Option<String>,
    arch: String,
    cores: usize,
}

impl Machine {
    /// Describes the computer that casebook is running on.
    pub(crate) fn current() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self {
            processor: os::processor_name(),
            arch: std::env::consts::ARCH.into(),
            cores,
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.processor.as_ref().unwrap_or(&self.arch);
        let plural_suffix = if self.cores == 1 { "" } else { "s" };
        write!(formatter, "{name}, {} core{plural_suffix}", self.cores)
    }
}
