//! The ways in which a build fails, and the resources that a machine may be short of.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use crate::support::Diagnostic;

/// The reason why a source did not become a program.
#[derive(Clone, Debug)]
pub(crate) enum BuildError {
    /// The compiler refused the source.
    Compile(CompileError),
    /// Something other than the source is at fault, such as a missing compiler or a full disk.
    Setup(Diagnostic),
    /// The build was cancelled before it finished.
    Interrupted,
}

/// What a compiler printed when it refused a source.
#[derive(Clone, Debug, Default)]
pub(crate) struct CompileError {
    /// The whole output of the compiler, warnings included.
    pub log: String,
    /// The index, from 0, of the line of `log` on which the first error starts.
    pub first_error_line: usize,
    /// Whether the first error points to a place in a source file. A linker's error does not.
    pub has_source_location: bool,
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

/// A way in which the machine gives a program less of a resource than casebook would allow.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(windows, allow(dead_code, reason = "it has no `ulimit`"))]
pub(crate) enum Shortage {
    /// `ulimit -s` limits the stack to this number of bytes.
    Stack(u64),
    /// The operating system itself limits the main thread's stack to this number of bytes.
    FixedStack(u64),
    /// `ulimit -v` or `ulimit -d` limits virtual memory to this number of bytes.
    AddressSpace(u64),
    /// `ulimit -f` limits each file to this number of bytes.
    FileSize(u64),
    /// `ulimit -t` limits the CPU time to this duration.
    CpuTime(Duration),
    /// The disk that holds this folder is full, or nearly full.
    Disk(PathBuf),
    /// The kernel has had to kill a process to get memory.
    Memory,
}

impl fmt::Display for Shortage {
    /// Writes what the machine is short of, and then how the user can remove the shortage.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stack(bytes) => {
                write_ulimit(formatter, "`ulimit -s`", "the stack", &in_mib(*bytes))
            }
            Self::AddressSpace(bytes) => write_ulimit(
                formatter,
                "`ulimit -v` or `-d`",
                "virtual memory",
                &in_mib(*bytes),
            ),
            Self::FileSize(bytes) => {
                write_ulimit(formatter, "`ulimit -f`", "each file", &in_mib(*bytes))
            }
            Self::CpuTime(time) => {
                let seconds = format!("{} s", time.as_secs());
                write_ulimit(formatter, "`ulimit -t`", "CPU time", &seconds)
            }
            Self::Disk(folder) => {
                let folder = folder.display();
                write!(
                    formatter,
                    "the disk of {folder} is full or nearly full; free some space"
                )
            }
            Self::FixedStack(bytes) => {
                let size = in_mib(*bytes);
                write!(
                    formatter,
                    "on this system its main stack has only {size}; recurse on a thread with a \
                     larger stack"
                )
            }
            Self::Memory => write!(formatter, "the machine ran out of memory; lower `-j`"),
        }
    }
}

/// Writes the message for a shell `command` that has limited `resource` to `amount`.
fn write_ulimit(
    formatter: &mut fmt::Formatter<'_>,
    command: &str,
    resource: &str,
    amount: &str,
) -> fmt::Result {
    write!(
        formatter,
        "{command} has limited {resource} to {amount}; use a shell without this limit"
    )
}

/// Formats `bytes` as mebibytes with at most two decimals, such as `7.81 MiB`.
fn in_mib(bytes: u64) -> String {
    const BYTES_PER_HUNDREDTH_OF_MIB: f64 = 10_485.76;
    let hundredths = (bytes as f64 / BYTES_PER_HUNDREDTH_OF_MIB).round();
    format!("{} MiB", hundredths / 100.0)
}
