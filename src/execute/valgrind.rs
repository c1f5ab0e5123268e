//! Runs solutions under valgrind, which counts the instructions that they execute.
//!
//! valgrind writes a log for each process, and a count for each process that ends in its hands. The
//! library in `build/probes/counting.c` forks one child where the solution starts. The count of that
//! child is the work of starting, which is subtracted.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::job::Feed;
use super::{Dialogue, End, Executor, Exit, Grant, Job, JobRole, Program, Right, WorkDir};
use crate::model::{CountObstacle, Limits};
use crate::plugin::protocol::Note;

const GIB: u64 = 1 << 30;

/// A run under valgrind may take this many times the CPU time of an ordinary run. Most programs need
/// a tenth of that, but valgrind imitates some instructions with long routines.
const MAX_SLOWDOWN: u32 = 300;

/// A run gets this much more time, in which valgrind starts and translates the program.
const TIME_TO_START: Duration = Duration::from_secs(30);

/// valgrind shares the address space with the program, and so cannot give a stack of any size.
const MAX_STACK_BYTES: u64 = 8 * GIB;

const OPTIONS: [&str; 7] = [
    // The user's `.valgrindrc` must not change the count.
    "--command-line-only=yes",
    "--tool=cachegrind",
    "--cache-sim=no",
    "--quiet",
    "--sigill-diagnostics=yes",
    "--vgdb=no",
    // valgrind runs one thread at a time, so a thread that spins could starve the others.
    "--fair-sched=yes",
];

/// The names of valgrind's files start with these words, and end with the id of a process.
const LOG_PREFIX: &str = "log.";
const COUNT_PREFIX: &str = "count.";

/// The library creates the file that this variable names, when it forks its child.
const MARK_VARIABLE: &str = "CASEBOOK_MARK";
const MARK_FILE: &str = "mark";

/// An installation of valgrind, with the library that it loads into each solution.
pub(crate) struct Valgrind {
    pub executable: PathBuf,
    pub library: PathBuf,
    /// What valgrind needs in the sandbox, besides the files of the system.
    pub grants: Vec<Grant>,
    /// The library is removed with this folder.
    pub _library_folder: WorkDir,
}

/// An executor that runs each solution under valgrind, with room for valgrind's own time and memory.
/// It runs every other program as usual.
pub(crate) struct CountingExecutor<'a> {
    inner: Box<dyn Executor>,
    valgrind: &'a Valgrind,
    /// The CPU time that the solution takes without valgrind.
    ordinary_cpu: Duration,
    /// What valgrind has reported for each run of the solution so far.
    reports: RefCell<Vec<ValgrindReport>>,
}

/// What valgrind has reported about one run of a solution.
pub(crate) struct ValgrindReport {
    pub count: Result<u64, CountObstacle>,
    /// valgrind's own messages.
    pub log: String,
}

/// One run of a solution that is about to start.
struct CountedRun {
    /// The command that starts valgrind on the solution.
    program: Program,
    /// valgrind writes its files here, where the solution does not look for its own.
    folder: WorkDir,
    is_handed_streams: bool,
}

impl<'a> CountingExecutor<'a> {
    pub(crate) fn new(
        inner: Box<dyn Executor>,
        valgrind: &'a Valgrind,
        ordinary_cpu: Duration,
    ) -> Self {
        Self {
            inner,
            valgrind,
            ordinary_cpu,
            reports: RefCell::default(),
        }
    }

    /// Returns a report for each run of the solution. A case with several passes has several.
    pub(crate) fn into_reports(self) -> Vec<ValgrindReport> {
        self.reports.into_inner()
    }

    fn prepare_run(&self, job: &Job<'_>) -> io::Result<CountedRun> {
        let folder = WorkDir::empty()?;
        Ok(CountedRun {
            program: self.valgrind.wrap(job, folder.path()),
            folder,
            is_handed_streams: job.program.is_handed_streams(),
        })
    }

    /// Returns the job that carries out `job` in `run`.
    fn job_of_run<'j>(&self, run: &'j CountedRun, job: Job<'j>) -> Job<'j> {
        let valgrind_time = self.ordinary_cpu.saturating_mul(MAX_SLOWDOWN) + TIME_TO_START;
        let limits = Limits {
            time: job.limits.time.saturating_add(valgrind_time),
            memory: job.limits.memory.saturating_mul(2).saturating_add(GIB),
            // This limit holds for valgrind's files too.
            output: job.limits.output.max(GIB),
        };
        Job {
            program: &run.program,
            limits,
            deadline: job.deadline.saturating_add(valgrind_time),
            feed: Feed::LineByLine,
            ..job
        }
    }

    /// Records what valgrind has reported about `run`, which has ended with `exit`.
    fn finish_run(&self, run: &CountedRun, exit: &mut Exit) -> io::Result<()> {
        // Without a host, a plug-in sends no notes. The ordinary run has already shown that the
        // standard output may stand for a named file.
        if run.is_handed_streams {
            exit.notes.push(Note::Wrote(exit.bytes_written));
        }
        self.reports.borrow_mut().push(run.read_report()?);
        Ok(())
    }
}

impl Executor for CountingExecutor<'_> {
    fn run(
        &self,
        job: Job<'_>,
        read_stdout: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> io::Result<Exit> {
        if !matches!(job.role, JobRole::Solution { .. }) {
            return self.inner.run(job, read_stdout);
        }
        let run = self.prepare_run(&job)?;
        let mut exit = self.inner.run(self.job_of_run(&run, job), read_stdout)?;
        self.finish_run(&run, &mut exit)?;
        Ok(exit)
    }

    fn run_dialogue(
        &self,
        solution: Job<'_>,
        interactor: Job<'_>,
        is_final: &dyn Fn(&End, &[Note]) -> bool,
    ) -> io::Result<Dialogue> {
        let run = self.prepare_run(&solution)?;
        let solution = self.job_of_run(&run, solution);
        let mut dialogue = self.inner.run_dialogue(solution, interactor, is_final)?;
        self.finish_run(&run, &mut dialogue.solution)?;
        Ok(dialogue)
    }
}

impl Valgrind {
    /// Returns a program that runs the solution of `job` under valgrind, in the solution's own
    /// sandbox. valgrind writes its files in `folder`.
    fn wrap(&self, job: &Job<'_>, folder: &Path) -> Program {
        let solution = job.program;
        let stack = job.stack.min(MAX_STACK_BYTES);
        let standalone = solution.standalone_command(stack);

        // In the name of a file, valgrind replaces `%p` with the id of the process.
        let escaped_folder = folder.to_string_lossy().replace('%', "%%");
        let mut argv = vec![OsString::from(&self.executable)];
        argv.extend(OPTIONS.map(OsString::from));
        argv.push(format!("--main-stacksize={stack}").into());
        argv.push(format!("--log-file={escaped_folder}/{LOG_PREFIX}%p").into());
        argv.push(format!("--cachegrind-out-file={escaped_folder}/{COUNT_PREFIX}%p").into());
        argv.extend(standalone.argv);

        let mut env = standalone.env;
        env.push(("LD_PRELOAD".into(), self.library.clone().into()));
        env.push((MARK_VARIABLE.into(), folder.join(MARK_FILE).into()));
        // The loader then looks up every function before the solution starts.
        env.push(("LD_BIND_NOW".into(), "1".into()));
        // valgrind would otherwise ask these servers for symbols, of which a count needs none.
        env.push(("DEBUGINFOD_URLS".into(), "".into()));

        let mut confinement = solution.confinement().map(|shared| shared.as_ref().clone());
        if let Some(confinement) = &mut confinement
            && let Some(rules) = &mut confinement.rules
        {
            rules.grants.extend_from_slice(&self.grants);
            rules.grants.push(Grant {
                right: Right::Read,
                path: self.library.clone(),
            });
            rules.grants.push(Grant {
                right: Right::Use,
                path: folder.into(),
            });
        }

        let mut program = Program::command(argv, env, confinement.map(Arc::new));
        if let Program::Outside { own_files, .. } = &mut program {
            *own_files = solution.own_files().into();
        }
        program
    }
}

impl CountedRun {
    fn read_report(&self) -> io::Result<ValgrindReport> {
        let logs = self.take_files(LOG_PREFIX)?;
        let count_files = self.take_files(COUNT_PREFIX)?;
        let counts: Vec<u64> = count_files
            .iter()
            .filter_map(|file| total_of(file))
            .collect();
        let log = without_prefixes(&logs.concat());

        // A program that is linked statically loads no library, so all of its run is counted.
        let is_start_marked = self.folder.entry_names().contains(MARK_FILE);
        let expected_processes = if is_start_marked { 2 } else { 1 };
        let count = match counts[..] {
            _ if log.contains("Unrecognised instruction") => Err(CountObstacle::UnknownInstruction),
            _ if logs.len() > expected_processes => Err(CountObstacle::ChildProcess),
            [first, second] if is_start_marked => Ok(first.abs_diff(second)),
            [whole] if !is_start_marked => Ok(whole),
            _ => Err(CountObstacle::NoCount(log.clone())),
        };
        Ok(ValgrindReport { count, log })
    }

    /// Returns the text of each of valgrind's files whose name starts with `prefix`.
    fn take_files(&self, prefix: &str) -> io::Result<Vec<String>> {
        let mut texts = Vec::new();
        for name in self.folder.entry_names() {
            if name.starts_with(prefix)
                && let Some(file) = self.folder.take_file(&name, &self.program)?
            {
                texts.push(String::from_utf8_lossy(&file.head(usize::MAX)?).into());
            }
        }
        Ok(texts)
    }
}

/// Returns the number of instructions in a file of cachegrind's, or `None` if the file is cut short.
fn total_of(count_file: &str) -> Option<u64> {
    let (_, after_label) = count_file.rsplit_once("\nsummary:")?;
    let (figures, _) = after_label.split_once('\n')?;
    figures.split_whitespace().next()?.parse().ok()
}

/// Returns valgrind's `log` without the `==123==` that starts a line, and without the lines that
/// start with `--123--`, which are remarks about the processor's caches.
fn without_prefixes(log: &str) -> String {
    let mut lines = Vec::new();
    for line in log.lines().filter(|line| !line.starts_with("--")) {
        let message = line
            .strip_prefix("==")
            .and_then(|rest| rest.split_once("=="))
            .map_or(line, |(_process_id, message)| message);
        if !message.trim().is_empty() {
            lines.push(message.trim());
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_cut_short_has_no_total() {
        assert_eq!(total_of("events: Ir\n0 7\nsummary: 1234\n"), Some(1234));
        assert_eq!(total_of("events: Ir\n0 7\nsummary: 12"), None);
        assert_eq!(total_of("events: Ir\n0 7\n"), None);
    }
}
