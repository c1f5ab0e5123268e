//! The roles in which a program can run, each with what only that role is given.

use std::ops::Range;

use crate::model::Variables;
use crate::plugin::api::case::Context;
use crate::support::Blob;

/// Why a job's program runs. Each `env` holds the variables of the setting `env`.
pub(crate) enum JobRole<'a> {
    /// A solution that reads an input and writes an output.
    Solution {
        env: Option<&'a Variables>,
        /// This is `None` if the solution has its input only as a named file.
        stdin: Option<&'a Blob>,
    },
    /// A registered solution that gets its input one line at a time. The run finds out which lines
    /// the solution read in order to write the bytes at the offsets `output_span`.
    PacedSolution {
        env: Option<&'a Variables>,
        input: &'a Blob,
        output_span: Range<u64>,
    },
    /// A solution that reads what its interactor writes.
    InteractiveSolution {
        env: Option<&'a Variables>,
        /// Whether to keep all that the solution writes.
        keeps_output: bool,
    },
    Checker {
        arguments: HelperArguments,
        /// The output to judge.
        output: &'a Blob,
        feedback_names: Vec<&'static str>,
    },
    Interactor {
        arguments: HelperArguments,
        feedback_names: Vec<&'static str>,
    },
    Validator {
        arguments: HelperArguments,
        input: &'a Blob,
    },
    Aggregator {
        arguments: HelperArguments,
        /// The results of a group's cases, one on each line.
        results: &'a Blob,
    },
    Generator {
        arguments: HelperArguments,
        params: GeneratorParams,
    },
    /// A program that works for casebook itself, such as a compiler.
    Tool { stdin: Option<&'a Blob> },
}

/// What a checker, an interactor, a validator, an aggregator or a generator is called with.
pub(crate) struct HelperArguments {
    /// The arguments that follow those in the program's own command.
    pub list: Vec<Argument>,
    /// What a registered function is told about the case. This is `None` for an outside program.
    pub context: Option<Context>,
}

/// An argument of a helper. An outside program gets a text as it is, and a file as a path. A
/// registered function gets each file already open, and does not get the texts.
#[derive(Clone)]
pub(crate) enum Argument {
    Text(String),
    /// A file that the program reads.
    ReadOnly(Blob),
    /// A file that the program may write, for the caller to read afterwards.
    Writable(Blob),
}

/// What a registered generator is given.
#[derive(Clone, Copy)]
pub(crate) struct GeneratorParams {
    pub seed: u64,
    pub size: usize,
    /// Whether the file among the generator's arguments holds the random choices to make.
    pub replay: bool,
}

impl<'a> JobRole<'a> {
    /// Returns the program's standard input. `None` means an empty input, except in a dialogue,
    /// where each side reads what the other writes.
    pub(super) fn stdin(&self) -> Option<&'a Blob> {
        match *self {
            Self::Solution { stdin, .. } | Self::Tool { stdin } => stdin,
            Self::PacedSolution { input, .. } | Self::Validator { input, .. } => Some(input),
            Self::Checker { output, .. } => Some(output),
            Self::Aggregator { results, .. } => Some(results),
            Self::InteractiveSolution { .. } | Self::Interactor { .. } | Self::Generator { .. } => {
                None
            }
        }
    }

    /// Returns the variables of the setting `env`, which only a solution gets.
    pub(super) fn env(&self) -> Option<&'a Variables> {
        match *self {
            Self::Solution { env, .. }
            | Self::PacedSolution { env, .. }
            | Self::InteractiveSolution { env, .. } => env,
            _ => None,
        }
    }

    /// Returns the arguments that follow those in the program's own command.
    pub(super) fn arguments(&self) -> &[Argument] {
        match self.helper_arguments() {
            Some(arguments) => &arguments.list,
            None => &[],
        }
    }

    /// Returns what a registered helper is told about the case.
    pub(super) fn context(&self) -> Option<&Context> {
        self.helper_arguments()?.context.as_ref()
    }

    /// Returns the names of the files to read from the working folder once the program has ended.
    /// Only a checker or an interactor has any.
    pub(super) fn feedback_names(&self) -> &[&'static str] {
        match self {
            Self::Checker { feedback_names, .. } | Self::Interactor { feedback_names, .. } => {
                feedback_names
            }
            _ => &[],
        }
    }

    /// Returns whether a dialogue must keep all that the program writes. Only an interactive
    /// solution can ask for that.
    pub(super) fn keeps_dialogue_output(&self) -> bool {
        match *self {
            Self::InteractiveSolution { keeps_output, .. } => keeps_output,
            _ => false,
        }
    }

    fn helper_arguments(&self) -> Option<&HelperArguments> {
        match self {
            Self::Checker { arguments, .. }
            | Self::Interactor { arguments, .. }
            | Self::Validator { arguments, .. }
            | Self::Aggregator { arguments, .. }
            | Self::Generator { arguments, .. } => Some(arguments),
            Self::Solution { .. }
            | Self::PacedSolution { .. }
            | Self::InteractiveSolution { .. }
            | Self::Tool { .. } => None,
        }
    }
}
