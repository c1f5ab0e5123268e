//! What all charts share: two axes with their grid and labels.
//!
//! A chart is as wide as the screen allows, but its labels and dots keep their size. So they are
//! placed in percent, and only the lines are in an inner picture that is stretched.

use std::time::Duration;

use maud::{Markup, html};

/// A narrow screen has room for this many labels under a chart.
const MAX_NARROW_LABELS: usize = 5;

/// The ticks of an axis of factors divide its values into at most this many steps, and no step is
/// so small that it would make noise look like a change.
const MAX_FACTOR_STEPS: f64 = 5.0;
const MIN_FACTOR_STEP: f64 = 0.02;

/// The units of a logarithmic axis.
pub(super) struct Units {
    /// What follows the number in a label. The first name is that of the unit of the values.
    names: &'static [&'static str],
    /// Each unit is this many times the unit before it.
    factor: f64,
}

pub(super) const TIMES: Units = Units {
    names: &[" ns", " µs", " ms", " s"],
    factor: 1000.0,
};

pub(super) const BYTES: Units = Units {
    names: &[" B", " KiB", " MiB", " GiB"],
    factor: 1024.0,
};

pub(super) const COUNTS: Units = Units {
    names: &["", "k", "M", "G", "T"],
    factor: 1000.0,
};

impl Units {
    /// Returns one tick of the series 1, 10 and 100 of the first unit, then of the next, and so on.
    fn tick(&self, index: usize) -> Tick {
        const TICKS_PER_UNIT: usize = 3;

        let unit_index = (index / TICKS_PER_UNIT).min(self.names.len() - 1);
        let number = 10_f64.powi((index - unit_index * TICKS_PER_UNIT) as i32);
        Tick {
            value: number * self.factor.powi(unit_index as i32),
            label: format!("{number}{}", self.names[unit_index]),
        }
    }
}

/// Returns a time as a value for [`TIMES`]. A clock that is too coarse gives a time of zero, which
/// has no logarithm and is drawn as one microsecond.
pub(super) fn nanos(time: Duration) -> f64 {
    if time.is_zero() {
        return 1000.0;
    }
    time.as_nanos() as f64
}

/// A value that has a grid line and a label.
pub(super) struct Tick {
    pub value: f64,
    pub label: String,
}

#[derive(Clone, Copy)]
enum Scale {
    /// On two such axes a power law is a straight line.
    Logarithmic,
    Linear,
}

pub(super) struct Axis {
    scale: Scale,
    lowest: f64,
    highest: f64,
    ticks: Vec<Tick>,
}

impl Axis {
    /// Returns the shortest axis from one tick to another that holds the values, or `None` if there
    /// are no values.
    pub(super) fn logarithmic(values: &[f64], units: &Units) -> Option<Self> {
        let smallest = values.iter().copied().reduce(f64::min)?;
        let largest = values.iter().copied().reduce(f64::max)?;
        let mut first = 0;
        while units.tick(first + 1).value <= smallest {
            first += 1;
        }
        // An axis needs a length, even if all values lie on one tick.
        let mut last = first + 1;
        while units.tick(last).value < largest {
            last += 1;
        }
        Some(Self {
            scale: Scale::Logarithmic,
            lowest: units.tick(first).value,
            highest: units.tick(last).value,
            ticks: (first..=last).map(|index| units.tick(index)).collect(),
        })
    }

    /// Returns an axis with round ticks such as `1.05×` that holds 1 and all these factors.
    pub(super) fn of_factors(factors: &[f64]) -> Self {
        let smallest = factors.iter().copied().fold(1.0, f64::min);
        let largest = factors.iter().copied().fold(1.0, f64::max);
        let least_step = ((largest - smallest) / MAX_FACTOR_STEPS).max(MIN_FACTOR_STEP);
        let power = least_step.log10().floor();
        let step = [1.0, 2.0, 5.0]
            .map(|digit| digit * 10_f64.powf(power))
            .into_iter()
            .find(|&step| step >= least_step)
            .unwrap_or(10_f64.powf(power + 1.0));
        let decimals = (-step.log10()).ceil().max(0.0) as usize;

        let first = (smallest / step).floor() as i64;
        let last = ((largest / step).ceil() as i64).max(first + 1);
        let ticks = (first..=last).map(|index| {
            let value = index as f64 * step;
            let label = format!("{value:.decimals$}×");
            Tick { value, label }
        });
        Self::linear(first as f64 * step, last as f64 * step, ticks.collect())
    }

    pub(super) fn linear(lowest: f64, highest: f64, ticks: Vec<Tick>) -> Self {
        Self {
            scale: Scale::Linear,
            lowest,
            highest,
            ticks,
        }
    }

    /// Returns where a value lies, from 0 at the start of the axis to 1 at its end.
    fn share(&self, value: f64) -> f64 {
        match self.scale {
            // A value below 1 counts as 1, so that an empty input has a place too.
            Scale::Logarithmic => (value.max(1.0) / self.lowest).log(self.highest / self.lowest),
            Scale::Linear => (value - self.lowest) / (self.highest - self.lowest),
        }
    }
}

/// A place in a plot, as shares of its width and height. As always in SVG, `y` grows downwards.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub x: f64,
    pub y: f64,
}

impl Position {
    /// Returns the horizontal coordinate of a dot or a label.
    pub(super) fn left(self) -> String {
        format!("{:.1}%", self.x * 100.0)
    }

    /// Returns the vertical coordinate of a dot or a label.
    pub(super) fn top(self) -> String {
        format!("{:.1}%", self.y * 100.0)
    }

    /// Returns both coordinates, as one of the `points` of a line or a band.
    pub(super) fn in_line(self) -> String {
        // A curve can leave the picture by any distance, and is cut off at the edge.
        let y = self.y.clamp(-1.0, 2.0);
        format!("{:.2},{:.2} ", self.x * 100.0, y * 100.0)
    }
}

/// The two axes of a chart, which place what is drawn.
pub(super) struct Plot {
    pub x_axis: Axis,
    pub y_axis: Axis,
}

impl Plot {
    pub(super) fn position(&self, x_value: f64, y_value: f64) -> Position {
        Position {
            x: self.x_axis.share(x_value),
            y: 1.0 - self.y_axis.share(y_value),
        }
    }

    /// Returns the line that marks a time limit.
    pub(super) fn limit_line(&self, limit: Duration) -> Markup {
        html!(path.limit d=(self.horizontal_line(nanos(limit))) {})
    }

    /// Returns the SVG path of a line across the whole plot.
    pub(super) fn horizontal_line(&self, y_value: f64) -> String {
        let start = self.position(self.x_axis.lowest, y_value);
        format!("M{}H100", start.in_line())
    }

    /// Returns the picture: the grid and its labels, then `lines`, and `dots` on top.
    pub(super) fn draw(&self, description: &str, lines: &Markup, dots: &Markup) -> Markup {
        let mut grid = String::new();
        for tick in &self.x_axis.ticks {
            let foot = self.position(tick.value, self.y_axis.lowest);
            grid += &format!("M{}V0", foot.in_line());
        }
        for tick in &self.y_axis.ticks {
            grid += &self.horizontal_line(tick.value);
        }
        html! {
            div.plot {
                svg role="img" aria-label=(description) {
                    (self.labels())
                    svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                        path.grid d=(grid) {}
                        (lines)
                    }
                    (dots)
                }
            }
        }
    }

    fn labels(&self) -> Markup {
        let narrow_step = self.x_axis.ticks.len().div_ceil(MAX_NARROW_LABELS);
        html! {
            @for (index, tick) in self.x_axis.ticks.iter().enumerate() {
                @let foot = self.position(tick.value, self.y_axis.lowest);
                text.crowded[index % narrow_step != 0]
                    x=(foot.left()) y="100%" dy="17" text-anchor="middle" { (tick.label) }
            }
            @for tick in &self.y_axis.ticks {
                @let start = self.position(self.x_axis.lowest, tick.value);
                text x="-8" y=(start.top()) dy="4" text-anchor="end" { (tick.label) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_of_bytes_has_the_units_of_the_tables() {
        let axis = Axis::logarithmic(&[250.0, 40_000.0], &BYTES).unwrap();
        let labels: Vec<&str> = axis.ticks.iter().map(|tick| &*tick.label).collect();
        assert_eq!(labels, ["100 B", "1 KiB", "10 KiB", "100 KiB"]);
        assert_eq!(axis.ticks[1].value, 1024.0);
        assert_eq!(axis.share(100.0), 0.0);
        assert_eq!(axis.share(102_400.0), 1.0);
    }

    #[test]
    fn an_axis_of_factors_has_round_ticks_and_holds_one() {
        let labels = |factors: &[f64]| -> Vec<String> {
            let ticks = Axis::of_factors(factors).ticks;
            ticks.into_iter().map(|tick| tick.label).collect()
        };
        assert_eq!(labels(&[1.03]), ["1.00×", "1.02×", "1.04×"]);
        assert_eq!(labels(&[0.6, 1.9]), ["0.5×", "1.0×", "1.5×", "2.0×"]);
        assert_eq!(labels(&[35.0]), ["0×", "10×", "20×", "30×", "40×"]);
    }

    #[test]
    fn an_empty_input_lies_at_the_start_of_the_axis() {
        let axis = Axis::logarithmic(&[0.0], &BYTES).unwrap();
        assert_eq!(axis.share(0.0), 0.0);
    }
}
