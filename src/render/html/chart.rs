//! The chart of time against input size.

use std::collections::BTreeSet;
use std::time::Duration;

use maud::{Markup, html};

use super::plot::{Axis, BYTES, Plot, TIMES, nanos};
use crate::model::CaseReport;
use crate::render::report::SolutionReport;
use crate::render::tables::{cost, timings};
use crate::render::text;

/// A time limit is not drawn if it is more than this many times the slowest case's time, since the
/// dots would be squeezed together.
const MAX_LIMIT_RATIO: u32 = 100;

const MAX_DRAWN_LIMITS: usize = 4;

/// The style sheet has this many colours for solutions, as the classes `s0`, `s1` and so on.
const COLOUR_COUNT: usize = 5;

/// Dots count as being in the same place if they share a cell of a grid with so many cells a side.
const GRID_CELLS: f64 = 500.0;

/// One case of one solution in the chart.
struct Dot<'a> {
    case: &'a CaseReport,
    solution_index: usize,
    input_bytes: u64,
    /// The CPU time, or with `--micro` the time of one call.
    time: Duration,
}

/// Returns a chart with a dot for each case of each of one problem's solutions. Returns `None` if
/// the cases with a time do not have at least two sizes, since such a chart would show no growth.
pub(super) fn time_by_size(solutions: &[SolutionReport]) -> Option<Markup> {
    let dots = collect_dots(solutions);
    let first_size = dots.first()?.input_bytes;
    if dots.iter().all(|dot| dot.input_bytes == first_size) {
        return None;
    }
    let mut limits = nearby_time_limits(&dots);

    let sizes: Vec<f64> = dots.iter().map(|dot| dot.input_bytes as f64).collect();
    let mut times: Vec<f64> = dots.iter().map(|dot| nanos(dot.time)).collect();
    times.extend(limits.iter().copied().map(nanos));
    let plot = Plot {
        x_axis: Axis::logarithmic(&sizes, &BYTES)?,
        y_axis: Axis::logarithmic(&times, &TIMES)?,
    };

    limits.truncate(MAX_DRAWN_LIMITS);
    let caption = match cost::of_one_call(dots[0].case) {
        Some(_) => "Time of one call against input size",
        None => "CPU time against input size",
    };
    let lines = html!(@for &limit in &limits { (plot.limit_line(limit)) });
    Some(html! {
        figure.chart {
            (legend(caption, solutions, &limits))
            (plot.draw(caption, &lines, &draw_dots(&dots, &plot)))
        }
        "\n"
    })
}

/// Returns a dot for each case that has both an input size and a time.
fn collect_dots(solutions: &[SolutionReport]) -> Vec<Dot<'_>> {
    let mut dots = Vec::new();
    for (solution_index, solution) in solutions.iter().enumerate() {
        for case in &solution.cases {
            if let Some(input_bytes) = case.input_bytes
                && let Some(time) = cost::of_one_call(case).or(case.cpu)
            {
                dots.push(Dot {
                    case,
                    solution_index,
                    input_bytes,
                    time,
                });
            }
        }
    }
    dots
}

/// Returns the cases' different time limits in rising order, without those far above every dot.
fn nearby_time_limits(dots: &[Dot<'_>]) -> Vec<Duration> {
    let slowest = dots.iter().map(|dot| dot.time).max().unwrap_or_default();
    let limits: BTreeSet<Duration> = dots
        .iter()
        .filter_map(|dot| dot.case.time_limit)
        .filter(|&limit| limit <= slowest * MAX_LIMIT_RATIO)
        .collect();
    limits.into_iter().collect()
}

/// Returns the caption, with the colour of each solution if there are several, and the limits.
fn legend(caption: &str, solutions: &[SolutionReport], limits: &[Duration]) -> Markup {
    let limit_names: Vec<String> = limits.iter().copied().map(text::time_limit).collect();
    html! {
        figcaption.key {
            span { (caption) }
            @if solutions.len() > 1 {
                @for (index, solution) in solutions.iter().enumerate() {
                    @let name = text::escape(&solution.heading.solution);
                    span { span class=(colour_class(index)) { "●" } " " (name) }
                }
            }
            @if !limits.is_empty() {
                span { span.slower { "╌╌" } " limit, " (limit_names.join(", ")) }
            }
        }
    }
}

fn colour_class(solution_index: usize) -> String {
    format!("s{}", solution_index % COLOUR_COUNT)
}

/// Returns a circle for each dot, with a tooltip that names its case.
fn draw_dots(dots: &[Dot<'_>], plot: &Plot) -> Markup {
    // Thousands of cases fall on few pixels, so circles that would look the same are drawn once.
    let mut drawn = BTreeSet::new();
    let mut circles = Vec::new();
    for dot in dots {
        let case = dot.case;
        let position = plot.position(dot.input_bytes as f64, nanos(dot.time));
        let column = (position.x * GRID_CELLS) as i32;
        let row = (position.y * GRID_CELLS) as i32;
        let is_new = drawn.insert((column, row, dot.solution_index, case.failed));
        if !is_new {
            continue;
        }
        let time = timings::time_text(&case.figures(), Some(dot.time)).unwrap_or_default();
        circles.push(html! {
            circle.(colour_class(dot.solution_index)).missed[case.failed]
                cx=(position.left()) cy=(position.top()) r="4" {
                title {
                    (text::escape(&case.id.case)) ": " (case.verdict) ", "
                    (text::size(dot.input_bytes)) ", " (time)
                }
            }
        });
    }
    html!(@for circle in circles { (circle) })
}
