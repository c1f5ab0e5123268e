//! What an executor is asked to run.

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Confinement;
use super::loans::Loans;
use crate::model::{Limits, Settings, Variables};
use crate::plugin::api::case::Context;
use crate::plugin::protocol::{self, Bounds, Launch, Task};
use crate::support::Blob;

/// Something that has been built and can be run. With no `confinement` it is outside the sandbox.
#[derive(Clone, Debug)]
pub(crate) enum Program {
    /// A function in a plug-in.
    Registered {
        plugin: PathBuf,
        entry: usize,
        is_plain: bool,
        confinement: Option<Arc<Confinement>>,
    },
    /// A command. `{heap_mib}` and the like in its arguments follow from the memory limit.
    Outside {
        argv: Vec<OsString>,
        env: Vec<(OsString, OsString)>,
        traits: Traits,
        own_files: Arc<[OwnFile]>,
        confinement: Option<Arc<Confinement>>,
    },
}

/// A file that a program expects a copy of where it starts.
#[derive(Clone, Debug)]
pub(crate) struct OwnFile {
    /// The path of the copy, from the working folder on.
    pub name: PathBuf,
    pub original: PathBuf,
}

/// What a back end must know of an outside program, for it to behave as it does on a judge.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    /// Whether casebook has linked its executable, and so decides the size of its main stack.
    pub is_ours: bool,
    /// Whether its runtime ends lines as the system does, and so on Windows writes `\r\n` for `\n`.
    #[cfg_attr(unix, allow(dead_code))]
    pub text_mode: bool,
    /// Whether it has the address sanitizer, whose memory is not the program's.
    pub is_sanitized: bool,
}

impl Program {
    /// A run that reads nothing and has no further arguments.
    pub(crate) fn job(&self, limits: Limits) -> Job<'_> {
        let (deadline, stack) = (limits.wall_deadline(), limits.memory);
        // Frames and small allocations grow by guards, and freed memory is held back.
        let (memory, stack) = match self.traits().is_sanitized {
            true => (
                stack.saturating_mul(3).saturating_add(1280 << 20),
                stack.max(1 << 30),
            ),
            false => (stack, stack),
        };
        Job {
            program: self,
            args: Vec::new(),
            env: None,
            stdin: None,
            draw: None,
            pace: None,
            limits: Limits { memory, ..limits },
            deadline,
            stack,
            dir: None,
            context: None,
            feedback: &[],
            keeps_dialogue: false,
        }
    }

    /// The same for a solution, which gets the variables of its `settings`.
    pub(crate) fn solution_job<'a>(&'a self, settings: &'a Settings, limits: Limits) -> Job<'a> {
        Job {
            env: settings.env.as_ref(),
            ..self.job(limits)
        }
    }

    /// An executable that casebook has built from Rust.
    pub(crate) fn executable(path: &Path, confinement: Option<Arc<Confinement>>) -> Self {
        let traits = Traits {
            is_ours: true,
            ..Traits::default()
        };
        Self::Outside {
            argv: vec![path.into()],
            env: Vec::new(),
            traits,
            own_files: Arc::default(),
            confinement,
        }
    }

    /// A command of which nothing else is known.
    pub(crate) fn command(
        argv: Vec<OsString>,
        env: Vec<(OsString, OsString)>,
        confinement: Option<Arc<Confinement>>,
    ) -> Self {
        Self::Outside {
            argv,
            env,
            traits: Traits::default(),
            own_files: Arc::default(),
            confinement,
        }
    }

    pub(crate) fn confinement(&self) -> Option<&Arc<Confinement>> {
        let (Self::Registered { confinement, .. } | Self::Outside { confinement, .. }) = self;
        confinement.as_ref()
    }

    pub(crate) fn own_files(&self) -> &[OwnFile] {
        if let Self::Outside { own_files, .. } = self {
            own_files
        } else {
            &[]
        }
    }

    /// Whether it is handed an `Input` and an `Output`, wherever those lead.
    pub(crate) fn is_handed_streams(&self) -> bool {
        matches!(
            self,
            Self::Registered {
                is_plain: false,
                ..
            }
        )
    }

    /// The command and the variables that run a solution with no runner, under this memory limit.
    pub(crate) fn alone(&self, memory: u64) -> (Vec<OsString>, Vec<(OsString, OsString)>) {
        match self {
            Self::Outside { argv, env, .. } => (
                argv.iter()
                    .map(|it| Heap::within(memory).fill(it))
                    .collect(),
                env.clone(),
            ),
            Self::Registered { plugin, entry, .. } => {
                let call = format!("{} {entry} {memory}", protocol::SOLVE);
                (
                    vec![plugin.into()],
                    vec![(protocol::CALL.into(), call.into())],
                )
            }
        }
    }

    /// Its executable, unless it is run by something else or with arguments.
    pub(crate) fn native(&self) -> Option<&Path> {
        match self {
            Self::Registered { plugin, .. } => Some(plugin),
            Self::Outside { argv, .. } => Some(Path::new(&argv[0]))
                .filter(|it| argv.len() == 1 && it.file_stem() == Some("program".as_ref())),
        }
    }

    pub(crate) fn traits(&self) -> Traits {
        if let Self::Outside { traits, .. } = self {
            *traits
        } else {
            Traits::default()
        }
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
        let (total, young) = (
            mib.saturating_sub(56).max(mib / 2).max(8),
            (mib / 16).max(2),
        );
        Self {
            total,
            young,
            stack: (mib.saturating_sub(32) / 2).clamp(1, 1024),
        }
    }

    pub(crate) fn fill(&self, argument: &OsString) -> OsString {
        let sizes = [
            ("{heap_mib}", self.total),
            ("{young_mib}", self.young),
            ("{stack_mib}", self.stack),
        ];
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
    /// For a solution: the variables of the setting `env`.
    pub env: Option<&'a Variables>,
    pub stdin: Option<&'a Blob>,
    /// For a registered generator.
    pub draw: Option<Draw>,
    /// For a registered solution: the bytes of its output whose input is to be found.
    pub pace: Option<Range<u64>>,
    pub limits: Limits,
    /// How long it may sleep or block.
    pub deadline: Duration,
    pub stack: u64,
    /// Where it starts, if not in an empty folder.
    pub dir: Option<&'a Path>,
    /// For a registered function that is no solution.
    pub context: Option<Context>,
    /// The files to fetch from its folder once it has ended.
    pub feedback: &'static [&'static str],
    /// For a solution that has an interactor: whether all that it says is kept.
    pub keeps_dialogue: bool,
}

impl Job<'_> {
    pub(super) fn bounds(&self) -> Bounds {
        let Limits {
            time: cpu,
            memory,
            output: file_size,
        } = self.limits;
        Bounds {
            cpu,
            memory,
            stack: self.stack,
            file_size,
        }
    }

    /// The request for a `task`, but for what only a host on Unix is told.
    pub(super) fn launch(&self, task: Task) -> Launch {
        Launch {
            task,
            bounds: self.bounds(),
            keep_files: !self.feedback.is_empty(),
            dir: None,
            context: self.context.clone(),
            env: Vec::new(),
            has_ruleset: false,
        }
    }

    /// The variables that it is given beside its environment. A later one prevails.
    pub(super) fn variables(&self) -> Vec<(OsString, OsString)> {
        let mut variables = Vec::new();
        if let Program::Outside { env, .. } = self.program {
            variables.clone_from(env);
        }
        for (name, value) in self.env.iter().flat_map(|env| &env.0) {
            variables.push((name.into(), value.into()));
        }
        variables
    }

    /// What a plug-in is asked for, to have its `entry` called.
    pub(super) fn call(&self, entry: usize) -> Task {
        let generate = |Draw { seed, size, replay }| Task::Generate {
            entry,
            seed,
            size,
            replay,
        };
        let pace = |Range { start, end }| Task::Pace { entry, start, end };
        self.draw
            .map(generate)
            .or(self.pace.clone().map(pace))
            .unwrap_or(Task::Call { entry })
    }

    /// The files among its arguments, and whether each may be written.
    pub(super) fn files(&self) -> impl Iterator<Item = (&Blob, bool)> {
        self.args.iter().filter_map(|argument| match argument {
            Argument::Text(_) => None,
            Argument::ReadOnly(blob) => Some((blob, false)),
            Argument::Writable(blob) => Some((blob, true)),
        })
    }

    /// The whole command of an outside program that starts with `argv`. With no `loans`, there is a
    /// gap in the place of each of its [`Self::files`].
    pub(super) fn command(
        &self,
        argv: &[OsString],
        mut loans: Option<&mut Loans>,
    ) -> io::Result<Vec<Option<OsString>>> {
        let heap = Heap::within(self.limits.memory);
        let mut words: Vec<_> = argv.iter().map(|word| Some(heap.fill(word))).collect();
        for argument in &self.args {
            words.push(match (argument, &mut loans) {
                (Argument::Text(text), _) => Some(text.into()),
                (_, None) => None,
                (Argument::ReadOnly(blob), Some(loans)) => Some(loans.lend(blob, false)?.into()),
                (Argument::Writable(blob), Some(loans)) => Some(loans.lend(blob, true)?.into()),
            });
        }
        Ok(words)
    }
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
