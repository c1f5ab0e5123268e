//! What an executor is asked to run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::Limits;
use crate::support::Blob;

/// Something that has been built and can be run.
#[derive(Clone, Debug)]
pub(crate) enum Program {
    /// A function in a plug-in.
    Registered { plugin: PathBuf, entry: usize },
    /// A command. `{heap_mib}` and the like in its arguments follow from the memory limit.
    Outside { argv: Vec<OsString>, env: Vec<(OsString, OsString)> },
}

impl Program {
    pub(crate) fn command(argv: Vec<OsString>) -> Self {
        Self::Outside { argv, env: Vec::new() }
    }

    /// A run that reads nothing and has no further arguments.
    pub(crate) fn job(&self, limits: Limits) -> Job<'_> {
        let (deadline, stack) = (limits.wall_deadline(), limits.memory);
        let (args, stdin, draw, dir) = Default::default();
        Job { program: self, args, stdin, draw, limits, deadline, stack, dir, feedback: &[] }
    }

    /// Whether it is told the size of its heap.
    pub(crate) fn has_heap(&self) -> bool {
        let tells = |argument: &OsString| argument.to_string_lossy().contains("{heap_mib}");
        matches!(self, Self::Outside { argv, .. } if argv.iter().any(tells))
    }
}

/// The sizes in MiB that a virtual machine is told, which leave it room for itself.
pub(crate) struct Heap {
    pub total: u64,
    pub young: u64,
    stack: u64,
}

impl Heap {
    pub(crate) fn within(memory: u64) -> Self {
        let mib = memory >> 20;
        let (total, young) = (mib.saturating_sub(56).max(mib / 2).max(8), (mib / 16).max(2));
        Self { total, young, stack: (mib.saturating_sub(32) / 2).clamp(1, 1024) }
    }

    pub(crate) fn fill(&self, argument: &OsString) -> OsString {
        let sizes =
            [("{heap_mib}", self.total), ("{young_mib}", self.young), ("{stack_mib}", self.stack)];
        let fill = |text: String, (key, size): (&str, u64)| text.replace(key, &size.to_string());
        let text = argument.to_str().filter(|text| text.contains("_mib}"));
        text.map_or_else(
            || argument.clone(),
            |text| sizes.into_iter().fold(text.into(), fill).into(),
        )
    }
}

/// One run of one program.
pub(crate) struct Job<'a> {
    pub program: &'a Program,
    pub args: Vec<Argument>,
    pub stdin: Option<&'a Blob>,
    /// For a registered generator.
    pub draw: Option<Draw>,
    pub limits: Limits,
    /// How long it may sleep or block.
    pub deadline: Duration,
    pub stack: u64,
    /// Where it starts, if not in an empty folder.
    pub dir: Option<&'a Path>,
    /// The files to fetch from that empty folder once it has ended.
    pub feedback: &'static [&'static str],
}

/// An outside program gets a file as a path. A registered function gets it open, and no text.
#[derive(Clone)]
pub(crate) enum Argument {
    Text(String),
    ReadOnly(Blob),
    Writable(Blob),
}

/// What a generator is given. With `replay`, its file holds the choices to make.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    pub seed: u64,
    pub size: usize,
    pub replay: bool,
}
