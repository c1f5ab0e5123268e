//! The runner as a library: judge an archive from your own program, or make your own `casebook`
//! command with a further report format.
//!
//! ```no_run
//! use casebook::runner::{self, Archive, Selection};
//!
//! fn main() -> Result<(), runner::Diagnostic> {
//!     runner::init();
//!     let archive = Archive::open("contests")?;
//!     let report = archive.run(&Selection::all().filter("abc300"), &())?;
//!     for case in report.cases() {
//!         println!("{} {}::{}", case.verdict(), case.problem(), case.name());
//!     }
//!     Ok(())
//! }
//! ```
//!
//! [`Archive::run`] prints nothing, and neither reads nor changes the current folder. It gives the
//! verdicts that `casebook run` gives, with the same sandbox and the same cache of builds.

mod archive;
mod report;

use std::env;
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::archive::{Archive, Observer, Selection};
pub use self::report::Diagnostic;
#[doc(inline)]
pub use crate::__register_format as register_format;
pub use crate::model::case_report::CaseReport;
pub use crate::plugin::api::verdict::Verdict;
use crate::plugin::{host, protocol};
#[doc(hidden)]
pub use crate::render::formats::Format as __Format;
pub use crate::render::report::{Report, SolutionReport};
use crate::workflows::profile::{ENTER_SANDBOX, enter_sandbox};
use crate::{build, cli};

/// Whether [`init`] has been called in this process.
static IS_INITIALISED: AtomicBool = AtomicBool::new(false);

/// Prepares this program for judging. Call it first in `main`, before anything is printed or
/// parsed.
///
/// The runner starts further copies of the program that it is part of: as the parent process of
/// solutions, and as a wrapper of the Rust compiler. In such a copy this function does that work
/// and ends the process. So a test that judges needs a `main` of its own, with `harness = false`.
pub fn init() {
    if let Some(exit_code) = run_as_helper_process() {
        process::exit(if exit_code == ExitCode::SUCCESS { 0 } else { 1 });
    }
    IS_INITIALISED.store(true, Ordering::Relaxed);
}

/// Runs the whole `casebook` command on this process's arguments. It calls [`init`] itself.
///
/// The command has every format that the program has added with [`register_format!`].
pub fn main() -> ExitCode {
    init();
    cli::main()
}

/// If the runner has started this process as a host of programs, as the way into the sandbox, or as
/// cargo's wrapper of `rustc`, does that work and returns the code to exit with. Returns `None` in
/// any other process.
fn run_as_helper_process() -> Option<ExitCode> {
    let first_argument = env::args_os().nth(1).unwrap_or_default();
    if first_argument == protocol::HOST_COMMAND {
        return Some(host::run_command(protocol::HOST_COMMAND));
    }
    if first_argument == ENTER_SANDBOX {
        // The solution takes over this process, so the call returns only with an error.
        let Err(error) = enter_sandbox(env::args_os().skip(2));
        eprintln!("cannot start the solution in the sandbox: {error}");
        return Some(ExitCode::FAILURE);
    }
    build::wrap_rustc()
}

/// Adds a value of `--format` to the commands `run` and `merge` of [`main`].
///
/// It takes the format's name, and a function that writes the whole report once the run has ended.
/// The name must be a new one.
///
/// ```no_run
/// use std::io::{self, Write};
///
/// use casebook::runner::{self, Report, register_format};
///
/// fn write_verdicts(report: &Report, out: &mut dyn Write) -> io::Result<()> {
///     for case in report.cases() {
///         writeln!(out, "{}", case.verdict())?;
///     }
///     Ok(())
/// }
///
/// register_format!("verdicts", write_verdicts);
///
/// fn main() -> std::process::ExitCode {
///     runner::main()
/// }
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __register_format {
    ($name:literal, $write:expr $(,)?) => {
        $crate::__private::submit! { $crate::runner::__Format::new($name, $write) }
    };
}
