//! The cards of `bench --growth`. Each has a chart of time against the generator's size, with the
//! measured points, the fitted curve and the time limit.

use maud::{Markup, html};

use super::plot::{Axis, COUNTS, Plot, TIMES, nanos};
use crate::render::report::GrowthReport;
use crate::render::text;
use crate::workflows::bench::growth::{Curve, Growth, Point};

/// The time axis makes room for a prediction up to this many times the limit, and no further.
const MAX_PREDICTION_RATIO: f64 = 1000.0;

/// A curve is drawn as this many straight segments.
const SEGMENT_COUNT: u8 = 48;

/// A fitted curve gives milliseconds, and the time axis takes nanoseconds.
const NANOS_PER_MILLI: f64 = 1e6;

const MAX_TITLE_CHARS: usize = 200;

const CAPTION: &str = "Median CPU time against the generator's size";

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
                @if let Some(chart) = chart(&report.growth) { (chart) }
            }
        }
        "\n"
    }
}

/// Returns the chart of one solution, or `None` if fewer than two sizes were measured.
fn chart(growth: &Growth) -> Option<Markup> {
    let [_, .., largest] = &growth.points[..] else {
        return None;
    };
    let largest_size = largest.size as f64;
    let target_size = growth.target_size as f64;
    let plot = plot_of(growth)?;
    let lines = html! {
        (plot.limit_line(growth.limits.time))
        @if let Some(curve) = &growth.time.curve {
            (draw_fit(&plot, curve, largest_size))
            @if target_size > largest_size {
                (draw_prediction(&plot, curve, largest_size, target_size))
            }
        }
    };
    let dots = html!(@for point in &growth.points { (draw_point(&plot, point)) });
    Some(html!(figure.chart { (legend(growth)) (plot.draw(CAPTION, &lines, &dots)) }))
}

/// Returns the likeliest time at the target size, in nanoseconds. Returns `None` if that size was
/// measured, or if no curve fits.
fn predicted_nanos(growth: &Growth) -> Option<f64> {
    if growth.point_at_target().is_some() {
        return None;
    }
    let prediction = growth.time.predict(growth.target_size)?;
    Some(prediction.likely * NANOS_PER_MILLI)
}

/// Returns the caption, and the meaning of each kind of mark in the chart.
fn legend(growth: &Growth) -> Markup {
    html! {
        figcaption.key {
            span { (CAPTION) }
            span { span.s0 { "●" } " measured" }
            @if growth.time.curve.is_some() {
                span { span.s0 { "──" } " fit" }
            }
            @if predicted_nanos(growth).is_some() {
                span { span.s2 { "╌╌" } " predicted, with its range" }
            }
            span { span.slower { "╌╌" } " limit, " (text::time_limit(growth.limits.time)) }
        }
    }
}

/// Returns axes that hold the measured points, the target size, the limit and the prediction.
fn plot_of(growth: &Growth) -> Option<Plot> {
    let points = &growth.points;
    let mut sizes: Vec<f64> = points.iter().map(|point| point.size as f64).collect();
    sizes.push(growth.target_size as f64);

    let limit = nanos(growth.limits.time);
    let mut times: Vec<f64> = points.iter().map(|point| nanos(point.cpu)).collect();
    times.push(limit);
    if let Some(predicted) = predicted_nanos(growth) {
        times.push(predicted.min(MAX_PREDICTION_RATIO * limit));
    }
    Some(Plot {
        x_axis: Axis::logarithmic(&sizes, &COUNTS)?,
        y_axis: Axis::logarithmic(&times, &TIMES)?,
    })
}

/// Returns a circle for one measured size, with a tooltip.
fn draw_point(plot: &Plot, point: &Point) -> Markup {
    let position = plot.position(point.size as f64, nanos(point.cpu));
    html! {
        circle.s0 cx=(position.left()) cy=(position.top()) r="3.5" {
            title { "size " (text::thousands(point.size)) ": " (text::time(point.cpu)) }
        }
    }
}

/// Returns the curve over the sizes that it was fitted to, which end at `largest_size`.
fn draw_fit(plot: &Plot, curve: &Curve, largest_size: f64) -> Markup {
    let likely_millis = |size| curve.predict(size).likely;
    let points = svg_points(plot, curve.smallest_size, largest_size, likely_millis);
    html!(polyline.fit.s0 points=(points) {})
}

/// Returns the curve from the largest measured size to the target size, on a band that shows how
/// far off the prediction may be.
fn draw_prediction(plot: &Plot, curve: &Curve, largest_size: f64, target_size: f64) -> Markup {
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

/// Returns the SVG attribute `points` for a line from `first_size` to `last_size`. `millis_at`
/// gives the line's time at a size.
fn svg_points(
    plot: &Plot,
    first_size: f64,
    last_size: f64,
    millis_at: impl Fn(f64) -> f64,
) -> String {
    let mut points = String::new();
    for step in 0..=SEGMENT_COUNT {
        // The sizes grow by a constant factor, so they are evenly spaced on the axis.
        let progress = f64::from(step) / f64::from(SEGMENT_COUNT);
        let size = first_size * (last_size / first_size).powf(progress);
        let position = plot.position(size, millis_at(size) * NANOS_PER_MILLI);
        points += &position.in_line();
    }
    points
}
