//! How a solution's time and memory grow with the generator's size, and what they come to at the real one.

mod climb;
mod fit;

use std::time::{Duration, Instant};

use self::climb::Climb;
pub(crate) use self::fit::{Class, Curve, Doubt, Fit};
use crate::engine::{BuiltProblem, Engine, Plan, Which};
use crate::judge::Judge;
use crate::model::{
    Case, Content, Heading, Helper, Limits, Reason, Solution, Stage, Status, Verdict,
};
use crate::support::{Diagnostic, os};

/// Peaks of memory that differ by fewer bytes are alike.
const MEMORY_NOISE: f64 = 512.0 * 1024.0;

/// Times that differ by fewer milliseconds are alike.
fn noise() -> f64 {
    (4.0 * os::CPU_STEP.as_secs_f64() * 1e3).max(0.12)
}

pub(crate) struct Options {
    /// The name of one of the problem's generators.
    pub generator: Option<String>,
    /// The size to predict for, if not the generator's largest.
    pub at: Option<usize>,
    /// For each solution.
    pub budget: Duration,
}

/// One size, as it was measured.
#[derive(Clone, Copy)]
pub(crate) struct Point {
    pub size: usize,
    pub input_bytes: u64,
    /// The median of its runs.
    pub cpu: Duration,
    /// In bytes.
    pub peak: Option<u64>,
}

impl Point {
    fn time(self) -> (f64, f64) {
        (self.size as f64, self.cpu.as_secs_f64() * 1e3)
    }
}

/// Why no larger size was measured.
#[derive(Clone)]
pub(crate) enum Stop {
    Reached,
    Budget,
    /// A larger input would take too much memory.
    Input,
    /// A run of this size was given up after so long, which no smaller size would suggest.
    Stalled(usize, Duration),
    /// At this size.
    Failed(usize, Reason),
}

/// What was found for one solution.
#[derive(Clone)]
pub(crate) struct Growth {
    pub heading: Heading,
    pub limits: Limits,
    /// By size.
    pub points: Vec<Point>,
    /// In milliseconds, and in bytes.
    pub time: Fit,
    pub memory: Fit,
    /// The real size.
    pub target: usize,
    /// Whether inputs of one size differ much, so that the largest of several was taken.
    pub varies: bool,
    pub stop: Stop,
}

impl Growth {
    /// The real size, if it was measured.
    pub(crate) fn measured(&self) -> Option<&Point> {
        self.points.iter().find(|point| point.size == self.target)
    }

    /// Whether a size up to the real one was seen to pass the time limit, and was given up.
    pub(crate) fn has_stalled(&self) -> bool {
        matches!(self.stop, Stop::Stalled(size, waited) if size <= self.target && waited >= self.limits.time)
    }

    /// A prediction fails nothing. A crash does, and so does the memory limit at the real size or below.
    pub(crate) fn status(&self) -> Status {
        match &self.stop {
            Stop::Failed(size, reason)
                if *size <= self.target || reason.verdict() != Verdict::MLE =>
            {
                Status::of_case(reason.verdict(), true)
            }
            _ => Status::Passed,
        }
    }
}

/// The growth of each solution in `plan`, with the errors and the warnings.
pub(crate) fn measure(
    engine: &Engine<'_>,
    plan: Plan,
    which: &Which,
    options: &Options,
) -> (Vec<Growth>, [Vec<Diagnostic>; 2]) {
    let mut plan = plan.in_parts(which.names(), true);
    for problem in &mut plan.problems {
        // The generator takes the place of its cases.
        let case = Case::new(String::new(), Content::Nothing, None);
        problem.cases = vec![Case {
            settings: problem.settings.clone(),
            ..case
        }];
    }
    plan.problems.retain(|problem| !problem.settings.skips());
    let mut prepared = engine.prepare(plan, which);
    let (mut all, mut lacking) = (Vec::new(), Vec::new());
    for built in &prepared.problems {
        if built.obstacle.is_none() && built.problem.programs.generators.is_empty() {
            lacking.push(built.problem.id.clone());
        } else {
            let solutions = built.chosen.iter().take_while(|_| !engine.cancel.is_set());
            all.extend(solutions.map(|solution| of_solution(engine, built, solution, options)));
        }
    }
    lacking.dedup();
    let cure = "add `register!(generator = generate, max_size = N)` to the module, or `[generator]` to problem.toml";
    if let Some(first) = lacking.first() {
        let others = Some(lacking.len() - 1)
            .filter(|&count| count > 0)
            .map(|count| format!(" and {count} more"));
        let lack = Diagnostic::new(format!(
            "`--growth` needs a generator, and there is none for {first}{}; {cure}",
            others.unwrap_or_default()
        ));
        if all.is_empty() {
            prepared.errors.push(lack);
        } else {
            engine.warn(&lack);
            prepared.warnings.push(lack);
        }
    }
    (all, [prepared.errors, prepared.warnings])
}

fn of_solution(
    engine: &Engine<'_>,
    built: &BuiltProblem,
    solution: &Solution,
    options: &Options,
) -> Growth {
    let (problem, executor) = (&built.problem, &*engine.executor());
    let name = options.generator.as_deref();
    let stated = problem
        .programs
        .generator(name)
        .ok()
        .and_then(|generator| generator.max_size);
    let ceiling = stated
        .unwrap_or(options.at.unwrap_or_default().max(Helper::MAX_SIZE))
        .max(1);
    let target = options.at.unwrap_or(ceiling);
    let climb = || {
        let (solution, generator) = (
            &engine.program(executor, built, solution)?,
            &engine.generator(executor, problem, name)?,
        );
        let judge = Judge {
            checker: None,
            ..engine.judge(executor, problem, &problem.settings)?
        };
        let (stage, deadline) = (
            engine.stage(Stage::Time, None),
            Instant::now() + options.budget,
        );
        let (cancel, points) = (&engine.cancel, Vec::new());
        let mut climb = Climb {
            executor,
            judge,
            generator,
            solution,
            cancel,
            stage,
            deadline,
            points,
            seed: 1,
            varies: false,
            barrier: None,
        };
        let stop = climb.run(target.min(ceiling), ceiling);
        Ok((climb.varies, stop, climb.barrier, climb.into_points()))
    };
    let (varies, mut stop, barrier, points) =
        climb().unwrap_or_else(|reason| (false, Stop::Failed(0, reason), None, Vec::new()));
    let mut time = fit::fit(&Vec::from_iter(points.iter().map(|it| it.time())), noise());
    if let (Stop::Budget, Some((size, waited))) = (&stop, barrier)
        && time
            .curve
            .is_none_or(|curve| 2.0 * curve.at(size as f64)[2] < waited.as_secs_f64() * 1e3)
    {
        stop = Stop::Stalled(size, waited);
        time = Fit {
            class: Err(Doubt::Leap),
            curve: None,
            ..time
        };
    }
    let peaks = points
        .iter()
        .filter_map(|it| Some((it.size as f64, it.peak? as f64)));
    let memory = fit::fit(&Vec::from_iter(peaks), MEMORY_NOISE);
    let (heading, limits) = (
        Heading::new(problem, &solution.name),
        problem.settings.limits(),
    );
    Growth {
        heading,
        limits,
        points,
        time,
        memory,
        target,
        varies,
        stop,
    }
}
