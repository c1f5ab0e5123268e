//! Why there is no program, and what the machine may be short of.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::support::Diagnostic;

/// Why a source did not become a program.
#[derive(Clone, Debug)]
pub(crate) enum BuildError {
    /// The compiler refused the source.
    Compile(CompileError),
    /// Something else stands in the way, such as a missing compiler or a full disk.
    Setup(Diagnostic),
    Interrupted,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CompileError {
    /// All that the compiler said, and which line of that is its first error.
    pub log: String,
    pub first_error: usize,
    /// Whether that error has a place in a source, as one of the linker has not.
    pub is_placed: bool,
}

impl From<anyhow::Error> for BuildError {
    fn from(error: anyhow::Error) -> Self {
        Self::Setup(error.into())
    }
}

impl From<Diagnostic> for BuildError {
    fn from(error: Diagnostic) -> Self {
        Self::Setup(error)
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compile(error) => write!(formatter, "it does not compile:\n{}", error.log),
            Self::Setup(error) => error.fmt(formatter),
            Self::Interrupted => formatter.write_str("interrupted"),
        }
    }
}

impl std::error::Error for BuildError {}

/// A way in which the machine gives a program less than casebook would. Sizes are bytes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(windows, allow(dead_code, reason = "it has no `ulimit`"))]
pub(crate) enum Shortage {
    Stack(u64),
    /// The system itself gives it no larger a main stack.
    FixedStack(u64),
    AddressSpace(u64),
    FileSize(u64),
    CpuTime(Duration),
    /// The disk of this folder is nearly full.
    Disk(PathBuf),
    /// The kernel has had to kill a process to get memory.
    Memory,
}

/// The cause and its cure, as any error of the set-up has them.
impl fmt::Display for Shortage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mib = |bytes: &u64| format!("{} MiB", (*bytes as f64 / 10_485.76).round() / 100.0);
        let (flag, what, amount) = match self {
            Self::Stack(bytes) => ('s', "the stack", mib(bytes)),
            Self::AddressSpace(bytes) => ('v', "virtual memory", mib(bytes)),
            Self::FileSize(bytes) => ('f', "each file", mib(bytes)),
            Self::CpuTime(time) => ('t', "CPU time", format!("{} s", time.as_secs())),
            Self::Disk(folder) => {
                let folder = folder.display();
                return write!(
                    formatter,
                    "the disk of {folder} is full, or nearly; free some space"
                );
            }
            Self::FixedStack(bytes) => {
                let size = mib(bytes);
                return write!(
                    formatter,
                    "on this system its main stack has only {size}; recurse on a thread with a larger one"
                );
            }
            Self::Memory => return write!(formatter, "the machine ran out of memory; lower `-j`"),
        };
        let also = if flag == 'v' { " or `-d`" } else { "" };
        write!(
            formatter,
            "`ulimit -{flag}`{also} has limited {what} to {amount}; use a shell without it"
        )
    }
}
