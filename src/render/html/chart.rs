//! Time against input size, on logarithmic axes, where a power law is a straight line.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use maud::{Markup, html};

use crate::render::report::SolutionReport;
use crate::render::text;

/// The edges of the plot, inside a picture of 720 by 220.
pub(super) const LEFT: f64 = 56.0;
pub(super) const RIGHT: f64 = 700.0;
pub(super) const TOP: f64 = 12.0;
pub(super) const BOTTOM: f64 = 196.0;

/// A limit this many times the slowest case is not drawn: it would flatten the dots.
const FAR: u32 = 100;

/// How many colours the style sheet has for solutions.
const COLOURS: usize = 5;

const CAPTION: &str = "CPU time against input size";

/// Whole powers of ten, spread between two coordinates.
pub(super) struct Axis {
    powers: RangeInclusive<i32>,
    ends: [f64; 2],
}

impl Axis {
    /// The shortest that holds these values. Any below 1 counts as 1.
    pub(super) fn holding(
        values: impl Iterator<Item = f64> + Clone,
        ends: [f64; 2],
    ) -> Option<Self> {
        let powers = values.map(|value| value.max(1.0).log10());
        let low = powers.clone().reduce(f64::min)?.floor() as i32;
        let high = powers.reduce(f64::max)?.ceil() as i32;
        Some(Self {
            powers: low..=high.max(low + 1),
            ends,
        })
    }

    pub(super) fn place(&self, value: f64) -> f64 {
        let (low, high) = (
            f64::from(*self.powers.start()),
            f64::from(*self.powers.end()),
        );
        let share = (value.max(1.0).log10() - low) / (high - low);
        self.ends[0] + share * (self.ends[1] - self.ends[0])
    }

    /// Each power's place and label. `units` are a thousand apart.
    fn ticks(&self, units: &[&str]) -> impl Iterator<Item = (f64, String)> {
        self.powers.clone().map(move |power| {
            let unit = (power as usize / 3).min(units.len() - 1);
            let number = 10_f64.powi(power - 3 * unit as i32);
            (
                self.place(10_f64.powi(power)),
                format!("{number} {}", units[unit]),
            )
        })
    }
}

pub(super) fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

/// The path across the plot at this height.
pub(super) fn level(y: f64) -> String {
    format!("M{LEFT} {y:.0}H{RIGHT}")
}

/// The grid and its labels: in `units` across, and in microseconds up.
pub(super) fn frame(across: &Axis, units: &[&str], up: &Axis) -> Markup {
    let (columns, rows) = (
        Vec::from_iter(across.ticks(units)),
        Vec::from_iter(up.ticks(&["µs", "ms", "s"])),
    );
    let grid = columns
        .iter()
        .map(|(x, _)| format!("M{x:.0} {TOP}V{BOTTOM}"));
    let grid: String = grid.chain(rows.iter().map(|(y, _)| level(*y))).collect();
    html! {
        @for (x, label) in &columns { text x=(x.round()) y="213" text-anchor="middle" { (label) } }
        @for (y, label) in &rows { text x="48" y=(y.round() + 4.0) text-anchor="end" { (label) } }
        path.grid d=(grid) {}
    }
}

/// A dot for each case of each solution of one problem; nothing if no case has a time.
pub(super) fn time_by_size(solutions: &[SolutionReport]) -> Option<Markup> {
    let mut dots = Vec::new();
    for (series, part) in solutions.iter().enumerate() {
        let results = part.cases.iter();
        dots.extend(results.filter_map(|it| Some((it.input_bytes?, it.cpu?, series, it))));
    }
    let slowest = dots.iter().map(|dot| dot.1).max().unwrap_or_default();
    let limits = dots.iter().filter_map(|dot| dot.3.time_limit);
    let limits: BTreeSet<Duration> = limits.filter(|&limit| limit <= slowest * FAR).collect();
    let times = dots
        .iter()
        .map(|dot| dot.1)
        .chain(limits.iter().copied())
        .map(micros);
    let across = Axis::holding(dots.iter().map(|dot| dot.0 as f64), [LEFT, RIGHT]);
    let (across, up) = across.zip(Axis::holding(times, [BOTTOM, TOP]))?;

    let limits = Vec::from_iter(limits.into_iter().take(4));
    let names = Vec::from_iter(limits.iter().map(|&limit| text::time_limit(limit))).join(", ");
    // Thousands of cases fall on few pixels, and each pixel is drawn once.
    let mut drawn = BTreeSet::new();
    Some(html! {
        figure.chart {
            figcaption.key {
                span { (CAPTION) }
                @for (series, part) in solutions.iter().enumerate().filter(|_| solutions.len() > 1) {
                    @let name = text::escape(&part.heading.solution);
                    span { span class={ "s" (series % COLOURS) } { "●" } " " (name) }
                }
                @if !limits.is_empty() { span { span.slower { "╌╌" } " limit, " (names) } }
            }
            svg viewBox="0 0 720 220" role="img" aria-label=(CAPTION) {
                (frame(&across, &["B", "kB", "MB", "GB"], &up))
                @for &limit in &limits { path.limit d=(level(up.place(micros(limit)))) {} }
                @for (bytes, cpu, series, result) in dots {
                    @let (x, y) = (across.place(bytes as f64) as i32, up.place(micros(cpu)) as i32);
                    @if drawn.insert((x, y, series, result.failed)) {
                        circle.{ "s" (series % COLOURS) }.missed[result.failed] cx=(x) cy=(y) r="4" {
                            title {
                                (text::escape(&result.id.case)) ": " (result.verdict) ", "
                                (text::size(bytes)) ", " (text::time(cpu))
                            }
                        }
                    }
                }
            }
        }
        "\n"
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_spans_whole_powers_of_ten() {
        let axis = Axis::holding([250.0, 40_000.0].into_iter(), [0.0, 300.0]).unwrap();
        let ticks: Vec<_> = axis
            .ticks(&["B", "kB"])
            .map(|(at, label)| format!("{at:.0}: {label}"))
            .collect();
        assert_eq!(
            ticks,
            ["0: 100 B", "100: 1 kB", "200: 10 kB", "300: 100 kB"]
        );
    }

    #[test]
    fn an_empty_input_has_a_place() {
        assert_eq!(
            Axis::holding([0.0].into_iter(), [5.0, 9.0])
                .unwrap()
                .place(0.0),
            5.0
        );
    }
}
