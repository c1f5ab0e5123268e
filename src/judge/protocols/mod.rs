//! The conventions by which checkers, interactors and validators are called and give their answers.
//!
//! Each convention is one module that implements [`Convention`]: its arguments, its files, and how
//! its exit and its messages are read. [`convention_for`] is the only place in `judge` that looks
//! at a [`Protocol`].

mod ahc;
mod cms;
mod code_jam;
mod code_jam_status;
mod kattis;
mod registered;
mod testlib;

pub(super) use self::kattis::ACCEPTED as KATTIS_ACCEPTED;
use super::decision::Decision;
use super::helper_run::HelperRun;
use crate::execute::{Argument, End};
use crate::model::{Malfunction, Protocol};
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// Returns the convention of a helper with this `protocol`. `None` means a registered function.
pub(super) fn convention_for(protocol: Option<Protocol>) -> &'static dyn Convention {
    match protocol {
        None => &registered::Registered,
        Some(Protocol::Testlib) => &testlib::Testlib,
        Some(Protocol::Kattis) => &kattis::Kattis,
        Some(Protocol::Cms) => &cms::Cms,
        Some(Protocol::Ahc) => &ahc::Ahc,
        Some(Protocol::Codejam) => &code_jam::CodeJam,
        Some(Protocol::CodejamStatus) => &code_jam_status::CodeJamStatus,
    }
}

/// How a helper is called, and how its answer is read.
///
/// A convention that has only checkers keeps the default methods for interactors and validators.
/// Loading a problem refuses such a convention in those roles.
pub(super) trait Convention {
    /// Returns the arguments that a checker gets before those that the problem configures.
    fn checker_arguments(&self, files: &CheckerFiles<'_>) -> Vec<Argument>;

    /// Returns what a checker or an interactor decided, or how it went wrong. The caller has
    /// already made sure that the helper broke no limit.
    fn read_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction>;

    /// Returns the fixed facts about this convention.
    fn features(&self) -> Features {
        Features::USUAL
    }

    /// Returns true if a helper that ended in this way has accepted, as far as its end and its
    /// notes show. This is asked in the middle of a dialogue, before the whole run is known.
    fn has_accepted(&self, end: &End, _notes: &[Note]) -> bool {
        *end == End::Code(0)
    }

    /// Returns the arguments that an interactor gets before those that the problem configures.
    fn interactor_arguments(&self, files: &InteractorFiles) -> Vec<Argument> {
        read_only_files(&[Some(&files.input), Some(&files.answer)])
    }

    /// Returns what a validator decided, or how it went wrong. The caller has already made sure
    /// that the validator broke no limit.
    fn read_validator_decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        self.read_decision(run)
    }
}

/// The fixed facts about a convention that the callers of a helper must know.
pub(super) struct Features {
    /// The files to fetch from the folder of a checker or an interactor when it has ended, besides
    /// the file that asks for another pass.
    pub feedback_files: &'static [&'static str],
    /// Which part of a checker's standard output is read, if the output is long.
    pub stdout_part: StdoutPart,
    /// Whether a checker must be given an answer file, even for a case that has no answer.
    pub checker_needs_answer: bool,
    /// The exit code of a crash by which a checker may reject an output, if the convention has one.
    /// After such a crash, the checker is run on the answer to see whether it works at all.
    pub exit_code_of_rejecting_crash: Option<i32>,
    /// Whether an interactor writes a file that a checker or the comparison can judge afterwards.
    pub interactor_writes_output_file: bool,
    /// Whether a helper may ask for another pass and then reject. If not, that is a judge error.
    pub may_reject_after_asking_for_pass: bool,
}

impl Features {
    /// What holds for most conventions. Each convention states only where it differs.
    const USUAL: Self = Self {
        feedback_files: &[],
        stdout_part: StdoutPart::Start,
        checker_needs_answer: true,
        exit_code_of_rejecting_crash: None,
        interactor_writes_output_file: false,
        may_reject_after_asking_for_pass: false,
    };
}

/// One end of a long standard output.
#[derive(Clone, Copy)]
pub(super) enum StdoutPart {
    Start,
    End,
}

/// The files that a checker can be given.
pub(super) struct CheckerFiles<'a> {
    /// The input that the solution read in this pass.
    pub input: &'a Blob,
    /// The case's own input. It differs from `input` only in the later passes of a case.
    pub first_pass_input: &'a Blob,
    /// The output to judge. Every checker also gets it on standard input.
    pub output: &'a Blob,
    /// The answer. It is `None` only if [`Features::checker_needs_answer`] is false.
    pub answer: Option<&'a Blob>,
}

/// The files that an interactor can be given.
pub(super) struct InteractorFiles {
    pub input: Blob,
    /// An empty file, in which the interactor may write an output to be judged.
    pub output: Blob,
    /// The answer, or an empty file if the case has none.
    pub answer: Blob,
}

/// Returns one read-only file argument for each of `files`, in order. A `None` is left out.
fn read_only_files(files: &[Option<&Blob>]) -> Vec<Argument> {
    let present_files = files.iter().flatten();
    present_files
        .map(|&file| Argument::ReadOnly(file.clone()))
        .collect()
}

/// Returns the number in `text`, which a helper gave as its score. Fails if `text` is no number.
fn parse_score(text: &str) -> Result<f64, Malfunction> {
    text.trim()
        .parse()
        .map_err(|_| Malfunction::NoScore(text.to_owned()))
}
