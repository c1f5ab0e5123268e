//! Finds where a solution spends its time on one case. `perf` samples the solution's call stack,
//! and `addr2line` turns the sampled addresses into functions and lines.

mod hot;
mod places;

use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

pub(crate) use self::hot::HotSpot;
use crate::archive::{Archive, bytes};
use crate::build::find_command;
use crate::engine::{Engine, OneSolution, TOOL_LIMITS, Task};
use crate::execute::{End, Executor, Job, Program, Rules, sys};
use crate::judge::KeepOutput;
use crate::model::units::{Memory, Size, Time};
use crate::model::{
    Case, CaseData, CaseResult, Frame, LoadedProblem, MAIN, Outcome, Problem, Reason, Settings,
    Stage, Status, Verdict,
};
use crate::plugin::protocol;
use crate::support::text;

/// The sampling rate is chosen to give about this many samples, within the two bounds below.
const WANTED_SAMPLES: f64 = 4000.0;
const MIN_SAMPLES_PER_SECOND: f64 = 250.0;
const MAX_SAMPLES_PER_SECOND: f64 = 20_000.0;

/// With this first argument, casebook runs a solution in the sandbox and does nothing else. The
/// further arguments are the sandbox's rules, and then the solution's executable.
pub(crate) const ENTER_SANDBOX: &str = "--casebook-enter-sandbox";

/// Where a solution spent its time on one case.
pub(crate) struct Profile {
    /// The result of an ordinary run, without `perf`.
    pub result: CaseResult,
    /// Each distinct call stack that was sampled.
    pub stacks: Vec<SampledStack>,
    /// The CPU time after which sampling was stopped, if the solution exceeded its time limit.
    pub stopped_after: Option<Duration>,
    /// The CPU time that one sample stands for.
    pub time_per_sample: Duration,
}

/// A call stack, and how often it was sampled.
pub(crate) struct SampledStack {
    /// The outermost frame comes first.
    pub frames: Vec<Frame>,
    /// The number of samples that have this stack.
    pub count: usize,
}

impl Profile {
    /// Returns the profile of a solution that could not be run, or whose run was interrupted.
    fn without_samples(result: CaseResult) -> Self {
        Self {
            result,
            stacks: Vec::new(),
            stopped_after: None,
            time_per_sample: Duration::ZERO,
        }
    }

    /// Returns the exit status of the command. Only a judge error or a skipped case makes it fail,
    /// since a solution that ran has a profile whatever its verdict.
    pub(crate) fn status(&self) -> Status {
        match self.result.outcome.verdict {
            Verdict::JE => Status::JudgeError,
            Verdict::SKIP => Status::Unusable,
            _ => Status::Passed,
        }
    }
}

/// Returns where a solution's flame graph goes unless the user names a file.
pub(crate) fn default_flame_graph_path(archive: &Archive, id: &str, solution: &str) -> PathBuf {
    let folder = archive.cache.join("profiles");
    if solution == MAIN {
        return folder.join(format!("{id}.svg"));
    }
    let safe_name = solution.replace(|letter: char| !letter.is_alphanumeric(), "_");
    folder.join(format!("{id}-{safe_name}.svg"))
}

/// Profiles a solution on the largest case of `problem`. The solution runs twice: once as usual,
/// for its verdict and its time, and once under `perf`.
pub(crate) fn profile(
    engine: &Engine<'_>,
    problem: LoadedProblem,
    solution_name: &str,
) -> Result<Profile> {
    let perf = find_perf(&engine.archive.root)?;
    let OneSolution { problem, solution } = &engine.prepare_solution(problem, solution_name)?;
    engine.ensure_judgeable(problem)?;
    let executor = &*engine.executor();
    let case = largest_case(problem, &solution.name)?;
    let program = engine.program(executor, problem, solution)?;

    // Find out now, before anything is run, whether the samples could be given names.
    let files = engine.files_of(solution);
    files.addr2line()?;
    let executable = program.native_executable().context(
        "`profile` supports only Rust, C and C++; \
         for Python try `py-spy`, and for Java `async-profiler`",
    )?;

    let _stage = engine.stage(Stage::Time, None);
    let task = Task {
        problem,
        solution,
        case: &case,
    };
    let result = task.result(engine.outcome(executor, task));
    let cpu_time = match result.outcome.usage.and_then(|usage| usage.cpu) {
        Some(cpu_time) if !engine.cancel.is_set() => cpu_time,
        // The solution did not run or was not timed, or the user has interrupted the run.
        _ => return Ok(Profile::without_samples(result)),
    };

    let folder = tempfile::Builder::new()
        .prefix("profile-")
        .tempdir_in(&engine.archive.cache)?;
    let sampler = Sampler::new(perf, folder.path(), cpu_time, case.settings.limits().time);
    let sampled_run = sampler.record(engine, executor, task, &program);
    if engine.cancel.is_set() {
        return Ok(Profile::without_samples(result));
    }
    sampler.ensure_recorded(sampled_run)?;

    let samples = sampler.read_samples(executor)?;
    let stacks = places::sampled_stacks(&samples, executable, files, executor)?;
    let stopped_after = if result.outcome.verdict == Verdict::TLE {
        Some(Duration::from_secs(sampler.cpu_limit_seconds))
    } else {
        None
    };
    Ok(Profile {
        result,
        stacks,
        stopped_after,
        time_per_sample: Duration::from_secs_f64(sampler.samples_per_second.recip()),
    })
}

/// Returns the path of `perf`, or an error that says how to get a profiler on this system.
fn find_perf(archive_root: &Path) -> Result<PathBuf> {
    ensure!(
        cfg!(target_os = "linux"),
        "`profile` needs the profiler `perf`, which only Linux has; \
         on this system, try `samply` on a bundle"
    );
    find_command(archive_root, "perf").context(
        "`profile` needs `perf`, which is not on the PATH; install the package `linux-perf` \
         on Debian, `linux-tools-generic` on Ubuntu, or `perf` elsewhere",
    )
}

/// Returns a copy of the problem's largest case, which will run even if its settings skip it. The
/// error for a problem without cases mentions `solution_name`.
fn largest_case(problem: &Problem, solution_name: &str) -> Result<Case> {
    let Some(largest) = problem
        .cases
        .iter()
        .max_by_key(|case| CaseSize::of_case(case))
    else {
        bail!(
            "`{}` has no such case for `{solution_name}`; `casebook list -v` lists the cases",
            problem.id
        );
    };
    let mut case = largest.clone();
    case.settings.skip = None;
    Ok(case)
}

/// Orders cases by size without generating them. `generator_size` is compared first, so a generated
/// case counts as larger than a stored case.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct CaseSize {
    generator_size: usize,
    stored_input_bytes: u64,
}

impl CaseSize {
    /// Returns the size of `case`. A case whose input cannot be read is the smallest.
    fn of_case(case: &Case) -> Self {
        match &case.data {
            CaseData::Generated(generated) => Self {
                // A case that names no size gets the generator's largest size.
                generator_size: generated.size.unwrap_or(usize::MAX),
                stored_input_bytes: 0,
            },
            CaseData::Stored { input, .. } => Self {
                generator_size: 0,
                stored_input_bytes: bytes::open(input).map_or(0, |blob| blob.len()),
            },
            CaseData::Absent | CaseData::Broken(_) => Self::default(),
        }
    }
}

/// Records the call stacks of one run with `perf`, and reads them back.
struct Sampler {
    perf: PathBuf,
    /// The file that `perf` writes its samples to.
    data_file: PathBuf,
    samples_per_second: f64,
    /// The system ends the solution after this much CPU time. The usual time limit cannot be used,
    /// because it would kill `perf` too, and the samples would be lost.
    cpu_limit_seconds: u64,
}

impl Sampler {
    /// Returns a sampler that keeps its data in `folder`, for a solution that took `cpu_time` in an
    /// ordinary run under `time_limit`.
    fn new(perf: PathBuf, folder: &Path, cpu_time: Duration, time_limit: Duration) -> Self {
        let ideal_rate = WANTED_SAMPLES / cpu_time.as_secs_f64();
        Self {
            perf,
            data_file: folder.join("perf.data"),
            samples_per_second: ideal_rate.clamp(MIN_SAMPLES_PER_SECOND, MAX_SAMPLES_PER_SECOND),
            cpu_limit_seconds: time_limit.as_secs() + 1,
        }
    }

    /// Runs `program`, which is the task's solution, under `perf` on the task's case. Returns the
    /// outcome of that run. `Err` says why the run could not take place.
    fn record(
        &self,
        engine: &Engine<'_>,
        executor: &dyn Executor,
        task: Task<'_>,
        program: &Program,
    ) -> Result<Outcome, Reason> {
        let problem = task.problem;
        let program_under_perf = self.wrap_in_perf(program, task.case.settings.limits().memory);
        let settings = settings_for_sampling(&task.case.settings, program);

        let case_bytes = engine.case_bytes(executor, problem, task.case)?;
        let judge = engine.judge(executor, problem, &settings)?;
        let (outcome, _) = judge.run_case(&program_under_perf, &case_bytes, KeepOutput::No)?;
        Ok(outcome)
    }

    /// Returns a program that runs `solution` under `perf`. Its command is a chain in which each
    /// part starts the next: `perf record`, a shell that limits the CPU time, casebook entering the
    /// sandbox (if the solution has one), and the solution. `memory_limit` is in bytes.
    fn wrap_in_perf(&self, solution: &Program, memory_limit: u64) -> Program {
        let mut argv = self.record_command();
        let limit_cpu_time = format!("ulimit -t {}; exec \"$0\" \"$@\"", self.cpu_limit_seconds);
        argv.extend(["sh", "-c", &limit_cpu_time].map(OsString::from));

        // `perf` needs rights that the solution must not have. So the sandbox's rules are taken off
        // the command as a whole, and are applied after `perf` has started.
        let mut confinement = solution.confinement().map(|shared| shared.as_ref().clone());
        if let Some(confinement) = &mut confinement
            && let Some(rules) = confinement.rules.take()
        {
            argv.push(sys::own_executable().into());
            argv.push(ENTER_SANDBOX.into());
            argv.extend(rules.to_arguments());
        }

        let standalone = solution.standalone_command(memory_limit);
        argv.extend(standalone.argv);
        let mut env = standalone.env;
        // Under `perf`, the solution's notes, which are its messages to the runner, are dropped.
        env.push((protocol::NOTES_VARIABLE.into(), "/dev/null".into()));
        Program::Outside {
            argv,
            env,
            properties: Default::default(),
            own_files: solution.own_files().into(),
            run_time_files: Default::default(),
            confinement: confinement.map(Into::into),
        }
    }

    /// Returns the `perf record` command, up to the `--` after which the sampled command follows.
    fn record_command(&self) -> Vec<OsString> {
        let options = format!(
            "record --quiet --no-buildid --no-buildid-cache --no-bpf-event --call-graph dwarf \
             -m 2048 -e cpu-clock:u -F {:.0} -o",
            self.samples_per_second
        );
        let mut argv = vec![OsString::from(&self.perf)];
        argv.extend(options.split(' ').map(OsString::from));
        argv.push(OsString::from(&self.data_file));
        argv.push("--".into());
        argv
    }

    /// Fails if `perf` has written no data. The error quotes the standard error of `sampled_run`,
    /// which is what [`Sampler::record`] returned.
    fn ensure_recorded(&self, sampled_run: Result<Outcome, Reason>) -> Result<()> {
        let has_data = self.data_file.metadata().is_ok_and(|file| file.len() > 0);
        if has_data {
            return Ok(());
        }
        let stderr = match sampled_run {
            Ok(outcome) => text::escape_invalid_utf8(&outcome.evidence.stderr),
            Err(_) => String::new(),
        };
        bail!(
            "`perf` cannot record samples here; \
             allow it with `sudo sysctl kernel.perf_event_paranoid=2`, \
             or in a container with the capability PERFMON\n{stderr}"
        )
    }

    /// Returns the recorded samples as `perf script` prints them: a line for each frame, and an
    /// empty line between two samples.
    fn read_samples(&self, executor: &dyn Executor) -> Result<String> {
        const PERF_STACK_BYTES: u64 = 64 << 20;

        let mut argv = vec![OsString::from(&self.perf)];
        argv.extend(["script", "--no-inline", "-F", "ip,sym,dso", "-i"].map(OsString::from));
        argv.push(OsString::from(&self.data_file));
        let env = Vec::new();
        let confinement = None;
        let perf_script = Program::command(argv, env, confinement);
        let (exit, output) = executor.capture(Job {
            stack: PERF_STACK_BYTES,
            ..perf_script.tool_job(TOOL_LIMITS)
        })?;

        if matches!(exit.end, End::Code(0)) {
            let whole_output = output.head(usize::MAX)?;
            return Ok(String::from_utf8_lossy(&whole_output).into());
        }
        // If there are no samples, `perf` fails by itself without printing any output.
        if output.len() == 0 && exit.stop.is_none() {
            return Ok(String::new());
        }
        bail!(
            "{} failed:\n{}",
            self.perf.display(),
            text::escape_invalid_utf8(exit.stderr)
        )
    }
}

/// Returns the settings for running `solution` under `perf`. They are the case's settings with
/// limits that leave room for the time, the memory and the data file of `perf` itself.
fn settings_for_sampling(case_settings: &Settings, solution: &Program) -> Settings {
    const EXTRA_TIME: Duration = Duration::from_secs(10);
    const GIB: u64 = 1 << 30;

    let limits = case_settings.limits();
    let mut settings = case_settings.clone();
    settings.time_limit = Some(Time(2 * limits.time + EXTRA_TIME));
    settings.memory_limit = Some(Memory(limits.memory + GIB));
    settings.output_limit = Some(Size(limits.output.max(GIB)));
    // A registered solution is normally handed a named input file as its stream. Under `perf` the
    // solution looks like any other command, so its input has to come on standard input.
    if solution.is_handed_streams() {
        settings.input_file = None;
    }
    settings
}

/// Runs a solution in the sandbox, and ends this process in the way that the solution ended.
/// `arguments` are those after [`ENTER_SANDBOX`]. The function returns only on failure.
pub(crate) fn enter_sandbox(
    mut arguments: impl Iterator<Item = OsString>,
) -> io::Result<Infallible> {
    let rules = Rules::from_arguments(&mut arguments).ok_or(io::ErrorKind::InvalidInput)?;
    let executable = arguments.next().ok_or(io::ErrorKind::InvalidInput)?;

    let working_folder = std::env::current_dir()?;
    let temporary_folder = std::env::temp_dir();
    let writable_folders = [working_folder.as_path(), temporary_folder.as_path()];
    let (status, _) = sys::run_confined(&mut Command::new(executable), &rules, &writable_folders)?;
    sys::exit_like(status)
}
