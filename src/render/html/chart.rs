//! Charts with logarithmic axes, on which a power law is a straight line: their axes and grid, and
//! the chart of time against input size.

use std::collections::BTreeSet;
use std::time::Duration;

use maud::{Markup, html};

use crate::model::CaseReport;
use crate::render::report::SolutionReport;
use crate::render::text;

/// The origin and the size of the whole picture.
pub(super) const VIEW_BOX: &str = "0 0 720 220";

/// The edges of the plot inside the picture. As always in SVG, `y` grows downwards.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 700.0;
pub(super) const TOP: f64 = 12.0;
const BOTTOM: f64 = 196.0;

/// The labels of the horizontal axis stand at this `y`, and those of the vertical axis end at this
/// `x`.
const X_LABELS_BASELINE: f64 = 213.0;
const Y_LABELS_END: f64 = 48.0;

/// A label of the vertical axis is moved down this far, so that its middle meets its grid line.
const Y_LABEL_OFFSET: f64 = 4.0;

/// A time limit is not drawn if it is more than this many times the slowest case's time, since the
/// dots would be squeezed together.
const MAX_LIMIT_RATIO: u32 = 100;

const MAX_DRAWN_LIMITS: usize = 4;

/// The style sheet has this many colours for solutions, as the classes `s0`, `s1` and so on.
const COLOUR_COUNT: usize = 5;

const CAPTION: &str = "CPU time against input size";

/// A logarithmic axis that runs from one whole power of ten to another.
pub(super) struct Axis {
    lowest_power: i32,
    highest_power: i32,
    /// The coordinates in the picture of the lowest power and of the highest power.
    start: f64,
    end: f64,
}

/// A power of ten on an axis.
struct Tick {
    coordinate: f64,
    label: String,
}

impl Axis {
    /// Returns the shortest horizontal axis that holds the values, or `None` if there are none.
    pub(super) fn horizontal(values: &[f64]) -> Option<Self> {
        Self::new(values, LEFT, RIGHT)
    }

    /// Returns the shortest vertical axis that holds the values, or `None` if there are none.
    pub(super) fn vertical(values: &[f64]) -> Option<Self> {
        Self::new(values, BOTTOM, TOP)
    }

    /// Returns the shortest axis that holds the values, drawn between the coordinates `start` and
    /// `end`. Returns `None` if there are no values.
    fn new(values: &[f64], start: f64, end: f64) -> Option<Self> {
        let logarithms = values.iter().copied().map(logarithm);
        let lowest_power = logarithms.clone().reduce(f64::min)?.floor() as i32;
        let highest_power = logarithms.reduce(f64::max)?.ceil() as i32;
        Some(Self {
            lowest_power,
            // An axis needs a length, even if all values are the same power of ten.
            highest_power: highest_power.max(lowest_power + 1),
            start,
            end,
        })
    }

    /// Returns where a value lies in the picture, along this axis.
    pub(super) fn coordinate(&self, value: f64) -> f64 {
        let lowest = f64::from(self.lowest_power);
        let highest = f64::from(self.highest_power);
        let share_of_length = (logarithm(value) - lowest) / (highest - lowest);
        self.start + share_of_length * (self.end - self.start)
    }

    /// Returns a tick for each power of ten. `units` names the units of the labels: the first unit
    /// is that of the values, and each further unit is a thousand times larger.
    fn ticks(&self, units: &[&str]) -> Vec<Tick> {
        const POWERS_PER_UNIT: usize = 3;

        let mut ticks = Vec::new();
        for power in self.lowest_power..=self.highest_power {
            let unit_index = (power as usize / POWERS_PER_UNIT).min(units.len() - 1);
            let power_of_unit = (unit_index * POWERS_PER_UNIT) as i32;
            let number = 10_f64.powi(power - power_of_unit);
            ticks.push(Tick {
                coordinate: self.coordinate(10_f64.powi(power)),
                label: format!("{number} {}", units[unit_index]),
            });
        }
        ticks
    }
}

/// Returns the logarithm to base 10. A value below 1 counts as 1, so that 0 has a place too.
fn logarithm(value: f64) -> f64 {
    value.max(1.0).log10()
}

/// Returns a time in microseconds, which is the unit of each vertical axis.
pub(super) fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// Returns the SVG path of a line across the whole plot.
fn horizontal_line(y: f64) -> String {
    format!("M{LEFT} {y:.0}H{RIGHT}")
}

/// Returns the line that marks a time limit.
pub(super) fn limit_line(limit: Duration, time_axis: &Axis) -> Markup {
    let y = time_axis.coordinate(micros(limit));
    html!(path.limit d=(horizontal_line(y)) {})
}

/// Returns the grid lines and the labels of both axes. Each of the `size_units` is a thousand times
/// the unit before it.
pub(super) fn grid(size_axis: &Axis, size_units: &[&str], time_axis: &Axis) -> Markup {
    let size_ticks = size_axis.ticks(size_units);
    let time_ticks = time_axis.ticks(&["µs", "ms", "s"]);

    let mut grid_path = String::new();
    for tick in &size_ticks {
        grid_path += &format!("M{:.0} {TOP}V{BOTTOM}", tick.coordinate);
    }
    for tick in &time_ticks {
        grid_path += &horizontal_line(tick.coordinate);
    }

    html! {
        @for tick in &size_ticks {
            @let x = tick.coordinate.round();
            text x=(x) y=(X_LABELS_BASELINE) text-anchor="middle" { (tick.label) }
        }
        @for tick in &time_ticks {
            @let y = tick.coordinate.round() + Y_LABEL_OFFSET;
            text x=(Y_LABELS_END) y=(y) text-anchor="end" { (tick.label) }
        }
        path.grid d=(grid_path) {}
    }
}

/// One case of one solution in the chart.
struct Dot<'a> {
    case: &'a CaseReport,
    solution_index: usize,
    input_bytes: u64,
    cpu: Duration,
}

/// Returns a chart with a dot for each case of each of one problem's solutions. Returns `None` if
/// no case has a time.
pub(super) fn time_by_size(solutions: &[SolutionReport]) -> Option<Markup> {
    let dots = collect_dots(solutions);
    let mut limits = nearby_time_limits(&dots);

    let sizes: Vec<f64> = dots.iter().map(|dot| dot.input_bytes as f64).collect();
    let mut times: Vec<f64> = dots.iter().map(|dot| micros(dot.cpu)).collect();
    times.extend(limits.iter().copied().map(micros));
    let size_axis = Axis::horizontal(&sizes)?;
    let time_axis = Axis::vertical(&times)?;

    limits.truncate(MAX_DRAWN_LIMITS);
    Some(html! {
        figure.chart {
            (legend(solutions, &limits))
            svg viewBox=(VIEW_BOX) role="img" aria-label=(CAPTION) {
                (grid(&size_axis, &["B", "kB", "MB", "GB"], &time_axis))
                @for &limit in &limits { (limit_line(limit, &time_axis)) }
                (draw_dots(&dots, &size_axis, &time_axis))
            }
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
                && let Some(cpu) = case.cpu
            {
                dots.push(Dot {
                    case,
                    solution_index,
                    input_bytes,
                    cpu,
                });
            }
        }
    }
    dots
}

/// Returns the cases' different time limits in rising order, without those far above every dot.
fn nearby_time_limits(dots: &[Dot<'_>]) -> Vec<Duration> {
    let slowest = dots.iter().map(|dot| dot.cpu).max().unwrap_or_default();
    let limits: BTreeSet<Duration> = dots
        .iter()
        .filter_map(|dot| dot.case.time_limit)
        .filter(|&limit| limit <= slowest * MAX_LIMIT_RATIO)
        .collect();
    limits.into_iter().collect()
}

/// Returns the caption, with the colour of each solution if there are several, and the limits.
fn legend(solutions: &[SolutionReport], limits: &[Duration]) -> Markup {
    let limit_names: Vec<String> = limits.iter().copied().map(text::time_limit).collect();
    html! {
        figcaption.key {
            span { (CAPTION) }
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
fn draw_dots(dots: &[Dot<'_>], size_axis: &Axis, time_axis: &Axis) -> Markup {
    // Thousands of cases fall on few pixels, so circles that would look the same are drawn once.
    let mut drawn = BTreeSet::new();
    let mut circles = Vec::new();
    for dot in dots {
        let case = dot.case;
        let x = size_axis.coordinate(dot.input_bytes as f64) as i32;
        let y = time_axis.coordinate(micros(dot.cpu)) as i32;
        let is_new = drawn.insert((x, y, dot.solution_index, case.failed));
        if !is_new {
            continue;
        }
        circles.push(html! {
            circle.(colour_class(dot.solution_index)).missed[case.failed] cx=(x) cy=(y) r="4" {
                title {
                    (text::escape(&case.id.case)) ": " (case.verdict) ", "
                    (text::size(dot.input_bytes)) ", " (text::time(dot.cpu))
                }
            }
        });
    }
    html!(@for circle in circles { (circle) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_spans_whole_powers_of_ten() {
        let axis = Axis::new(&[250.0, 40_000.0], 0.0, 300.0).unwrap();
        let ticks: Vec<String> = axis
            .ticks(&["B", "kB"])
            .iter()
            .map(|tick| format!("{:.0}: {}", tick.coordinate, tick.label))
            .collect();
        assert_eq!(
            ticks,
            ["0: 100 B", "100: 1 kB", "200: 10 kB", "300: 100 kB"]
        );
    }

    #[test]
    fn an_empty_input_lies_at_the_start_of_the_axis() {
        let axis = Axis::horizontal(&[0.0]).unwrap();
        assert_eq!(axis.coordinate(0.0), LEFT);
    }
}
