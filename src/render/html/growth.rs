//! The cards of `bench --growth`. Each has a chart of time against the generator's size, with the
//! measured points, the fitted curve and the time limit. With `--instructions`, the counts have a
//! chart too.

use std::time::Duration;

use maud::{Markup, html};

use super::plot::{Axis, COUNTS, Plot, TIMES, Units, nanos};
use crate::render::report::GrowthReport;
use crate::render::text;
use crate::workflows::bench::growth::{Curve, Fit, Growth, Prediction};

/// An axis makes room for a prediction up to this many times its highest other value.
const MAX_PREDICTION_RATIO: f64 = 1000.0;

/// A curve is drawn as this many straight segments.
const SEGMENT_COUNT: u8 = 48;

/// A fitted curve gives milliseconds, and the time axis takes nanoseconds.
const NANOS_PER_MILLI: f64 = 1e6;

const MAX_TITLE_CHARS: usize = 200;

/// Returns a card for each solution whose growth was measured.
pub(super) fn cards(solutions: &[GrowthReport]) -> Markup {
    html!(@for solution in solutions { (card(solution)) })
}

/// Returns a card with a solution's name, the sentences about its growth, and its chart.
fn card(report: &GrowthReport) -> Markup {
    let heading = &report.growth.heading;
    let name = text::escape(&heading.problem) + &text::solution_suffix(&heading.solution);
    let title = heading.title.as_deref().unwrap_or_default();
    let reaches_limit = report
        .share_of_time_limit()
        .is_some_and(|share| share >= 1.0);
    html! {
        details.card open {
            summary {
                b { (name) } " "
                span.dim { (text::escape_and_clip(title, MAX_TITLE_CHARS)) }
            }
            div.inside {
                @for (index, line) in report.message.lines().enumerate() {
                    @let is_first = index == 0;
                    p.dim[!is_first].slower[is_first && reaches_limit] { (line) }
                }
                @if let Some(counts) = Quantity::instructions(&report.growth) {
                    @if let Some(chart) = chart(&counts) { (chart) }
                }
                @if let Some(chart) = chart(&Quantity::time(&report.growth)) { (chart) }
            }
        }
        "\n"
    }
}

/// What one chart shows against the generator's size.
struct Quantity<'a> {
    caption: &'static str,
    units: &'static Units,
    dots: Vec<Dot>,
    curve: Option<AxisCurve<'a>>,
    limit: Option<Duration>,
    target_size: usize,
}

/// One measured size.
struct Dot {
    size: usize,
    /// The value on the chart's axis.
    value: f64,
    /// The value as the tables write it.
    label: String,
}

/// A fitted curve that predicts values on the chart's axis.
#[derive(Clone, Copy)]
struct AxisCurve<'a> {
    fitted: &'a Curve,
    /// A cost that `fitted` predicts, times this factor, is a value on the axis.
    factor: f64,
}

impl<'a> AxisCurve<'a> {
    fn of_fit(fit: &'a Fit, factor: f64) -> Option<Self> {
        let fitted = fit.curve.as_ref()?;
        Some(Self { fitted, factor })
    }

    fn predict(self, size: f64) -> Prediction {
        let cost = self.fitted.predict(size);
        Prediction {
            low: cost.low * self.factor,
            likely: cost.likely * self.factor,
            high: cost.high * self.factor,
        }
    }
}

impl<'a> Quantity<'a> {
    fn time(growth: &'a Growth) -> Self {
        let dots = growth.points.iter().map(|point| Dot {
            size: point.size,
            value: nanos(point.cpu),
            label: text::time(point.cpu),
        });
        Self {
            caption: "Median CPU time against the generator's size",
            units: &TIMES,
            dots: dots.collect(),
            curve: AxisCurve::of_fit(&growth.time, NANOS_PER_MILLI),
            limit: Some(growth.limits.time),
            target_size: growth.target_size,
        }
    }

    /// Returns `None` if no size was counted.
    fn instructions(growth: &'a Growth) -> Option<Self> {
        let fit = growth.instructions.as_ref()?;
        let mut dots = Vec::new();
        for point in &growth.points {
            if let Some(count) = point.instructions {
                dots.push(Dot {
                    size: point.size,
                    value: count as f64,
                    label: format!("{} instructions", text::thousands(count as usize)),
                });
            }
        }
        Some(Self {
            caption: "Instructions against the generator's size",
            units: &COUNTS,
            dots,
            curve: AxisCurve::of_fit(fit, 1.0),
            limit: None,
            target_size: growth.target_size,
        })
    }

    /// Returns the likeliest value at the target size. Returns `None` if that size was measured, or
    /// if no curve fits.
    fn predicted_value(&self) -> Option<f64> {
        if self.dots.iter().any(|dot| dot.size == self.target_size) {
            return None;
        }
        Some(self.curve?.predict(self.target_size as f64).likely)
    }

    /// Returns all the values that the chart's axis must hold: those that were measured, the limit
    /// and the prediction.
    fn values_on_axis(&self) -> Vec<f64> {
        let mut values: Vec<f64> = self.dots.iter().map(|dot| dot.value).collect();
        values.extend(self.limit.map(nanos));
        if let Some(predicted) = self.predicted_value() {
            let highest = values.iter().copied().fold(0.0, f64::max);
            values.push(predicted.min(MAX_PREDICTION_RATIO * highest));
        }
        values
    }
}

/// Returns the chart of a quantity, or `None` if fewer than two sizes were measured.
fn chart(quantity: &Quantity<'_>) -> Option<Markup> {
    let [_, .., largest] = &quantity.dots[..] else {
        return None;
    };
    let largest_size = largest.size as f64;
    let target_size = quantity.target_size as f64;
    let plot = plot_of(quantity)?;
    let lines = html! {
        @if let Some(limit) = quantity.limit { (plot.limit_line(limit)) }
        @if let Some(curve) = quantity.curve {
            (draw_fit(&plot, curve, largest_size))
            @if target_size > largest_size {
                (draw_prediction(&plot, curve, largest_size, target_size))
            }
        }
    };
    let dots = html!(@for dot in &quantity.dots { (draw_dot(&plot, dot)) });
    let picture = plot.draw(quantity.caption, &lines, &dots);
    Some(html!(figure.chart { (legend(quantity)) (picture) }))
}

/// Returns the caption, and the meaning of each kind of mark in the chart.
fn legend(quantity: &Quantity<'_>) -> Markup {
    html! {
        figcaption.key {
            span { (quantity.caption) }
            span { span.s0 { "●" } " measured" }
            @if quantity.curve.is_some() {
                span { span.s0 { "──" } " fit" }
            }
            @if quantity.predicted_value().is_some() {
                span { span.s2 { "╌╌" } " predicted, with its range" }
            }
            @if let Some(limit) = quantity.limit {
                span { span.slower { "╌╌" } " limit, " (text::time_limit(limit)) }
            }
        }
    }
}

/// Returns axes that hold the measured points, the target size, the limit and the prediction.
fn plot_of(quantity: &Quantity<'_>) -> Option<Plot> {
    let mut sizes: Vec<f64> = quantity.dots.iter().map(|dot| dot.size as f64).collect();
    sizes.push(quantity.target_size as f64);
    Some(Plot {
        x_axis: Axis::logarithmic(&sizes, &COUNTS)?,
        y_axis: Axis::logarithmic(&quantity.values_on_axis(), quantity.units)?,
    })
}

/// Returns a circle for one measured size, with a tooltip.
fn draw_dot(plot: &Plot, dot: &Dot) -> Markup {
    let position = plot.position(dot.size as f64, dot.value);
    html! {
        circle.s0 cx=(position.left()) cy=(position.top()) r="3.5" {
            title { "size " (text::thousands(dot.size)) ": " (dot.label) }
        }
    }
}

/// Returns the curve over the sizes that it was fitted to, which end at `largest_size`.
fn draw_fit(plot: &Plot, curve: AxisCurve<'_>, largest_size: f64) -> Markup {
    let likely_value = |size| curve.predict(size).likely;
    let points = svg_points(plot, curve.fitted.smallest_size, largest_size, likely_value);
    html!(polyline.fit.s0 points=(points) {})
}

/// Returns the curve from the largest measured size to the target size, on a band that shows how
/// far off the prediction may be.
fn draw_prediction(
    plot: &Plot,
    curve: AxisCurve<'_>,
    largest_size: f64,
    target_size: f64,
) -> Markup {
    let predict = |size| curve.predict(size);
    // The outline of the band goes out along the lower edge, and back along the upper edge.
    let lower_edge = svg_points(plot, largest_size, target_size, |size| predict(size).low);
    let upper_edge = svg_points(plot, target_size, largest_size, |size| predict(size).high);
    let middle = svg_points(plot, largest_size, target_size, |size| predict(size).likely);
    html! {
        polygon.range.s2 points={ (lower_edge) (upper_edge) } {}
        polyline.fit.guess.s2 points=(middle) {}
    }
}

/// Returns the SVG attribute `points` for a line from `first_size` to `last_size`. `value_at`
/// gives the line's value at a size.
fn svg_points(
    plot: &Plot,
    first_size: f64,
    last_size: f64,
    value_at: impl Fn(f64) -> f64,
) -> String {
    let mut points = String::new();
    for step in 0..=SEGMENT_COUNT {
        // The sizes grow by a constant factor, so they are evenly spaced on the axis.
        let progress = f64::from(step) / f64::from(SEGMENT_COUNT);
        let size = first_size * (last_size / first_size).powf(progress);
        let position = plot.position(size, value_at(size));
        points += &position.in_line();
    }
    points
}
