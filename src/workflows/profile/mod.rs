//! Finds where a solution spends its time on one case: `perf` samples it, and `addr2line` names the places.

mod hot;
mod places;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub(crate) use self::hot::Spot;
pub(crate) use self::places::Frame;
use crate::build::command_in;
use crate::engine::{Engine, Task};
use crate::execute::{End, Executor, Job, Program};
use crate::model::units::{Memory, Size, Time};
use crate::model::{Case, CaseResult, Limits, Problem, Reason, Settings, Stage, Verdict};
use crate::plugin::protocol;
use crate::support::{Blob, text};

/// So many samples are aimed at, with a rate in this range.
const SAMPLES: f64 = 4000.0;
const RATES: (f64, f64) = (250.0, 20_000.0);

/// What `perf` and `addr2line` may use.
const TOOL_LIMITS: Limits =
    Limits { time: Duration::from_secs(120), memory: 8 << 30, output: 4 << 30 };

pub(crate) struct Profile {
    /// Of a run without the sampler.
    pub result: CaseResult,
    /// The stacks that were seen, the outermost frame first, each with how often.
    pub stacks: Vec<(Vec<Frame>, usize)>,
    /// After how much CPU time the sampling ended, if the solution did not end by itself.
    pub cut_at: Option<Duration>,
}

/// Profiles the only case of `problem`.
pub(crate) fn profile(engine: &Engine<'_>, problem: Problem, solution: &str) -> Result<Profile> {
    ensure!(
        cfg!(target_os = "linux"),
        "`profile` needs the sampler `perf`, which only Linux has; on this system, try `samply` on a bundle"
    );
    let tool = |name: &str, cure: &str| {
        command_in(&engine.archive.root, name)
            .with_context(|| format!("`profile` needs `{name}`, which is not on the PATH; {cure}"))
    };
    let perf = tool(
        "perf",
        "install the package `linux-perf` on Debian, `linux-tools-generic` on Ubuntu, or `perf` elsewhere",
    )?;
    let addr2line = tool("addr2line", "install the package `binutils`")?;
    let built = engine.prepare_one(problem, solution)?;
    engine.ensure_judgeable(&built)?;
    let (executor, solution) = (&*engine.executor(), &built.chosen[0]);
    let case = built.problem.cases.first().context("this case is not for that part")?;
    let case = &Case { settings: Settings { skip: None, ..case.settings.clone() }, ..case.clone() };
    let (mut argv, mut env) =
        engine.program(executor, &built, solution)?.alone(case.settings.limits().memory);
    let executable = PathBuf::from(&argv[0]);
    ensure!(
        executable.starts_with(&engine.archive.cache) && argv.len() == 1,
        "`profile` takes Rust, C and C++; for Python try `py-spy`, and for Java `async-profiler`"
    );

    let _stage = engine.stage(Stage::Time, None);
    let task = Task { built: &built, solution, case };
    let result = task.result(engine.outcome(executor, task), false);
    let Some(cpu) =
        result.outcome.usage.and_then(|usage| usage.cpu).filter(|_| !engine.cancel.is_set())
    else {
        return Ok(Profile { result, stacks: Vec::new(), cut_at: None });
    };
    let folder = tempfile::Builder::new().prefix("profile-").tempdir_in(&engine.archive.cache)?;
    let (data, limits) = (folder.path().join("perf.data"), case.settings.limits());
    // Killing `perf` would lose its samples, so the system ends a solution that goes on.
    let seconds = limits.time.as_secs() + 1;
    let rate = (SAMPLES / cpu.as_secs_f64()).clamp(RATES.0, RATES.1);
    let sampler = format!(
        "record --quiet --no-buildid --no-buildid-cache --no-bpf-event -g -e cpu-clock:u -F {rate:.0} -o"
    );
    let before = [perf.clone().into()].into_iter().chain(sampler.split(' ').map(OsString::from));
    let limiter =
        ["--", "sh", "-c", &format!("ulimit -t {seconds}; exec \"$0\"")].map(OsString::from);
    argv.splice(..0, before.chain([data.clone().into()]).chain(limiter));
    env.push((protocol::NOTES.into(), "/dev/null".into()));
    let settings = &Settings {
        time_limit: Some(Time(2 * limits.time + Duration::from_secs(10))),
        memory_limit: Some(Memory(limits.memory + (1 << 30))),
        output_limit: Some(Size(limits.output.max(1 << 30))),
        ..case.settings.clone()
    };
    let sampled = || {
        let (bytes, program) = (
            engine.open(executor, &built.problem, case)?,
            Program::Outside { argv, env, traits: Default::default() },
        );
        Ok::<_, Reason>(
            engine.judge(executor, &built.problem, settings)?.run(&program, &bytes, false)?.0,
        )
    };
    let said =
        sampled().map(|outcome| text::lossless(&outcome.evidence.stderr)).unwrap_or_default();
    if engine.cancel.is_set() {
        return Ok(Profile { result, stacks: Vec::new(), cut_at: None });
    }
    if data.metadata().map_or(true, |it| it.len() == 0) {
        bail!(
            "`perf` cannot sample here; allow it with `sudo sysctl kernel.perf_event_paranoid=2`, or in a container with the capability PERFMON\n{said}"
        );
    }
    let script = ["script", "--no-inline", "-F", "ip,sym,dso", "-i"].map(OsString::from);
    let samples = output_of(executor, &perf, script.into_iter().chain([data.into()]), None)?;
    let name = |addresses: &str| {
        let flags = ["-a", "-f", "-i", "-C", "-e"]
            .map(OsString::from)
            .into_iter()
            .chain([executable.clone().into()]);
        output_of(executor, &addr2line, flags, Some(&Blob::collect(addresses.as_bytes())?))
    };
    let own = solution.code.source().map(|source| source.path.as_path());
    let stacks = places::stacks(
        &samples,
        &executable,
        places::Owner { archive: engine.archive, source: own },
        name,
    )?;
    let cut_at = (result.outcome.verdict == Verdict::TLE).then(|| Duration::from_secs(seconds));
    Ok(Profile { result, stacks, cut_at })
}

fn output_of(
    executor: &dyn Executor,
    tool: &Path,
    arguments: impl Iterator<Item = OsString>,
    stdin: Option<&Blob>,
) -> Result<String> {
    let argv = [tool.into()].into_iter().chain(arguments).collect();
    let program = Program::Outside { argv, env: Vec::new(), traits: Default::default() };
    let (exit, output) =
        executor.capture(Job { stdin, stack: 64 << 20, ..program.job(TOOL_LIMITS) })?;
    match exit.end {
        End::Code(0) => Ok(String::from_utf8_lossy(&output.head(usize::MAX)?).into()),
        // That is how `perf` says that there are none.
        _ if output.len() == 0 && stdin.is_none() && exit.stop.is_none() => Ok(String::new()),
        _ => Err(anyhow!("{} failed:\n{}", tool.display(), text::lossless(exit.log))),
    }
}
