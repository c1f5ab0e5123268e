//! What whole solutions cost, in the metric of their report.

use std::collections::HashMap;
use std::time::Duration;

use super::timings;
use crate::model::{CaseReport, Metric};
use crate::render::report::SolutionReport;
use crate::render::text;

/// Returns the cost of these solutions together, with their parsing. Returns `None` if none of them
/// was measured.
pub(in crate::render) fn total(solutions: &[&SolutionReport], metric: Metric) -> Option<String> {
    sum(solutions, parse_time(solutions).unwrap_or_default(), metric)
}

/// Returns the cost of one solution, in which `--micro` leaves the parsing out.
pub(super) fn without_parsing(solution: &SolutionReport, metric: Metric) -> Option<String> {
    sum(&[solution], Duration::ZERO, metric)
}

fn sum(solutions: &[&SolutionReport], parse_time: Duration, metric: Metric) -> Option<String> {
    let mut cases = solutions.iter().flat_map(|solution| &solution.cases);
    if cases.clone().any(lacks_a_time) {
        return None;
    }
    match metric {
        Metric::Cpu => {
            let times = solutions.iter().filter_map(|solution| cpu_time(solution));
            let is_any_killed = cases.any(|case| case.killed);
            let time = times.reduce(|sum, time| sum + time)?;
            Some(text::time_or_lower_bound(is_any_killed, time))
        }
        Metric::Calls => {
            let time = cases
                .filter_map(of_one_call)
                .reduce(|sum, time| sum + time)?;
            Some(text::fine_time(parse_time + time))
        }
        Metric::Instructions => {
            let counts = cases.filter_map(|case| case.figures().instructions);
            timings::instructions_text(counts.reduce(|sum, count| sum + count))
        }
    }
}

/// `bench` has no time for a case that failed, and a total without it would mislead.
fn lacks_a_time(case: &CaseReport) -> bool {
    case.failed && case.cpu.is_none()
}

/// Returns the CPU time of all the cases of a solution.
pub(super) fn cpu_time(solution: &SolutionReport) -> Option<Duration> {
    if solution.cases.iter().any(lacks_a_time) {
        return None;
    }
    let times = solution.cases.iter().filter_map(|case| case.cpu);
    times.reduce(|sum, time| sum + time)
}

/// Returns the median time of one call, if `--micro` has measured the case.
pub(in crate::render) fn of_one_call(case: &CaseReport) -> Option<Duration> {
    let figures = case.figures();
    match figures.metric {
        Metric::Calls => figures.median,
        Metric::Cpu | Metric::Instructions => None,
    }
}

/// Returns the time of parsing each input once. Every part of a problem has timed the parsing of
/// its inputs, so of those times only the shortest counts.
pub(super) fn parse_time(solutions: &[&SolutionReport]) -> Option<Duration> {
    let mut time_by_input: HashMap<(&str, &str), Duration> = HashMap::new();
    for case in solutions.iter().flat_map(|solution| &solution.cases) {
        if let Some(time) = case.figures().parse {
            let input = (case.id.problem.as_str(), case.id.case.as_str());
            let shortest = time_by_input.entry(input).or_insert(time);
            *shortest = time.min(*shortest);
        }
    }
    time_by_input.into_values().reduce(|sum, time| sum + time)
}
