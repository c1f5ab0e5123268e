//! Finds where a solution spends its time on one case: `perf` samples it, and `addr2line` names the places.

mod hot;
mod places;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub(crate) use self::hot::Spot;
use crate::archive::bytes;
use crate::build::command_in;
use crate::engine::{Engine, TOOL_LIMITS, Task};
use crate::execute::{End, Executor, Job, Program, Rules, sys};
use crate::model::units::{Memory, Size, Time};
use crate::model::{Case, CaseData, CaseResult, Frame, Problem, Reason, Settings, Stage, Verdict};
use crate::plugin::protocol;
use crate::support::text;

/// So many samples are aimed at, with a rate in this range.
const SAMPLES: f64 = 4000.0;
const RATES: (f64, f64) = (250.0, 20_000.0);

pub(crate) struct Profile {
    /// Of a run without the sampler.
    pub result: CaseResult,
    /// The stacks that were seen, the outermost frame first, each with how often.
    pub stacks: Vec<(Vec<Frame>, usize)>,
    /// After how much CPU time the sampling ended, if the solution did not end by itself.
    pub cut_at: Option<Duration>,
    /// The CPU time that one sample stands for.
    pub period: Duration,
}

/// Profiles the largest case of `problem`.
pub(crate) fn profile(engine: &Engine<'_>, problem: Problem, solution: &str) -> Result<Profile> {
    ensure!(
        cfg!(target_os = "linux"),
        "`profile` needs the sampler `perf`, which only Linux has; on this system, try `samply` on a bundle"
    );
    let perf = command_in(&engine.archive.root, "perf").context(
        "`profile` needs `perf`, which is not on the PATH; install the package `linux-perf` on Debian, `linux-tools-generic` on Ubuntu, or `perf` elsewhere",
    )?;
    let built = engine.prepare_one(problem, solution)?;
    engine.ensure_judgeable(&built)?;
    let (executor, solution) = (&*engine.executor(), &built.chosen[0]);
    let size = |case: &&Case| match &case.data {
        CaseData::Generated(generated) => (generated.size.unwrap_or(usize::MAX), 0),
        CaseData::Stored { input, .. } => (0, bytes::open(input).map_or(0, |it| it.len())),
        CaseData::Absent | CaseData::Broken(_) => (0, 0),
    };
    let case = built
        .problem
        .cases
        .iter()
        .max_by_key(size)
        .with_context(|| {
            format!(
                "`{}` has no such case for `{}`; `casebook list -v` names them",
                built.problem.id, solution.name
            )
        })?;
    let case = &Case {
        settings: Settings {
            skip: None,
            ..case.settings.clone()
        },
        ..case.clone()
    };
    let (program, owner) = (
        engine.program(executor, &built, solution)?,
        engine.owner(solution),
    );
    owner.addr2line()?;
    let (mut argv, mut env) = program.alone(case.settings.limits().memory);
    let executable = program.native().context(
        "`profile` takes Rust, C and C++; for Python try `py-spy`, and for Java `async-profiler`",
    )?;

    let _stage = engine.stage(Stage::Time, None);
    let task = Task {
        built: &built,
        solution,
        case,
    };
    let result = task.result(engine.outcome(executor, task), false);
    let unsampled = |result| Profile {
        result,
        stacks: Vec::new(),
        cut_at: None,
        period: Duration::ZERO,
    };
    let Some(cpu) = result
        .outcome
        .usage
        .and_then(|usage| usage.cpu)
        .filter(|_| !engine.cancel.is_set())
    else {
        return Ok(unsampled(result));
    };
    let folder = tempfile::Builder::new()
        .prefix("profile-")
        .tempdir_in(&engine.archive.cache)?;
    let (data, limits) = (folder.path().join("perf.data"), case.settings.limits());
    // Killing `perf` would lose its samples, so the system ends a solution that goes on.
    let seconds = limits.time.as_secs() + 1;
    let rate = (SAMPLES / cpu.as_secs_f64()).clamp(RATES.0, RATES.1);
    let sampler = format!(
        "record --quiet --no-buildid --no-buildid-cache --no-bpf-event --call-graph dwarf -m 2048 -e cpu-clock:u -F {rate:.0} -o"
    );
    let before = [perf.clone().into()]
        .into_iter()
        .chain(sampler.split(' ').map(OsString::from));
    let limiter = [
        "--",
        "sh",
        "-c",
        &format!("ulimit -t {seconds}; exec \"$0\" \"$@\""),
    ]
    .map(OsString::from);
    // The sampler needs rights that the solution must not have, so the sandbox starts behind it.
    let mut confinement = program
        .confinement()
        .map(|confinement| (**confinement).clone());
    if let Some(rules) = confinement
        .as_mut()
        .and_then(|confinement| confinement.rules.take())
    {
        let entrance = [sys::own_executable().into(), ENTER_SANDBOX.into()];
        argv.splice(..0, entrance.into_iter().chain(rules.to_arguments()));
    }
    argv.splice(..0, before.chain([data.clone().into()]).chain(limiter));
    env.push((protocol::NOTES.into(), "/dev/null".into()));
    let settings = &Settings {
        time_limit: Some(Time(2 * limits.time + Duration::from_secs(10))),
        memory_limit: Some(Memory(limits.memory + (1 << 30))),
        output_limit: Some(Size(limits.output.max(1 << 30))),
        // Under the sampler it looks like any command, and would not be handed its streams.
        input_file: case
            .settings
            .input_file
            .clone()
            .filter(|_| !program.is_handed_streams()),
        ..case.settings.clone()
    };
    let sampled = || {
        let (bytes, program) = (
            engine.open(executor, &built.problem, case)?,
            Program::Outside {
                argv,
                env,
                traits: Default::default(),
                own_files: program.own_files().into(),
                confinement: confinement.map(Into::into),
            },
        );
        Ok::<_, Reason>(
            engine
                .judge(executor, &built.problem, settings)?
                .run(&program, &bytes, false)?
                .0,
        )
    };
    let said = sampled()
        .map(|outcome| text::lossless(&outcome.evidence.stderr))
        .unwrap_or_default();
    if engine.cancel.is_set() {
        return Ok(unsampled(result));
    }
    if data.metadata().map_or(true, |it| it.len() == 0) {
        bail!(
            "`perf` cannot sample here; allow it with `sudo sysctl kernel.perf_event_paranoid=2`, or in a container with the capability PERFMON\n{said}"
        );
    }
    let stacks = places::stacks(
        &samples(executor, &perf, &data)?,
        executable,
        owner,
        executor,
    )?;
    let cut_at = (result.outcome.verdict == Verdict::TLE).then(|| Duration::from_secs(seconds));
    Ok(Profile {
        result,
        stacks,
        cut_at,
        period: Duration::from_secs_f64(rate.recip()),
    })
}

/// The first argument that makes casebook run a solution in the sandbox. Rules and the
/// solution's executable follow.
pub(crate) const ENTER_SANDBOX: &str = "--casebook-enter-sandbox";

/// Does so, given the arguments after the first. It returns only on failure.
pub(crate) fn enter_sandbox(mut arguments: impl Iterator<Item = OsString>) -> io::Result<()> {
    let rules = Rules::from_arguments(&mut arguments).ok_or(io::ErrorKind::InvalidInput)?;
    let executable = arguments.next().ok_or(io::ErrorKind::InvalidInput)?;
    let folders = [&*std::env::current_dir()?, &*std::env::temp_dir()];
    let (status, _) = sys::run_confined(&mut Command::new(executable), &rules, &folders)?;
    sys::end_like(status)
}

/// The samples in `data`, as text.
fn samples(executor: &dyn Executor, perf: &Path, data: &Path) -> Result<String> {
    let script = ["script", "--no-inline", "-F", "ip,sym,dso", "-i"].map(OsString::from);
    let argv = [perf.into()]
        .into_iter()
        .chain(script)
        .chain([data.into()])
        .collect();
    let program = Program::command(argv, Vec::new(), None);
    let (exit, output) = executor.capture(Job {
        stack: 64 << 20,
        ..program.job(TOOL_LIMITS)
    })?;
    match exit.end {
        End::Code(0) => Ok(String::from_utf8_lossy(&output.head(usize::MAX)?).into()),
        // That is how `perf` says that there are none.
        _ if output.len() == 0 && exit.stop.is_none() => Ok(String::new()),
        _ => Err(anyhow!(
            "{} failed:\n{}",
            perf.display(),
            text::lossless(exit.log)
        )),
    }
}
