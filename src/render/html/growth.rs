//! Time against the generator's size: what was measured, the fit, and the limit.

use maud::{Markup, html};

use super::chart::{Axis, BOTTOM, LEFT, RIGHT, TOP, frame, level, micros};
use crate::render::report::GrowthReport;
use crate::render::text;
use crate::workflows::bench::growth::{Curve, Growth};

/// The picture ends at this many times the limit, however far over it a prediction is.
const HEADROOM: f64 = 1000.0;

/// So many straight pieces make a curve.
const PIECES: u8 = 48;

const CAPTION: &str = "CPU time against the generator's size";

/// Returns a card for each solution whose growth was measured.
pub(super) fn cards(solutions: &[GrowthReport]) -> Markup {
    html!(@for solution in solutions { (card(solution)) })
}

fn card(finding: &GrowthReport) -> Markup {
    let (heading, is_over) = (&finding.growth.heading, finding.share() >= Some(1.0));
    html! {
        details.card open {
            summary {
                b { (text::escape(&heading.problem)) (text::solution_suffix(&heading.solution)) } " "
                span.dim { (text::brief(heading.title.as_deref().unwrap_or_default(), 200)) }
            }
            div.inside {
                @for (index, line) in finding.message.lines().enumerate() {
                    p.dim[index > 0].slower[index == 0 && is_over] { (line) }
                }
                @if let Some(chart) = chart(&finding.growth) { (chart) }
            }
        }
        "\n"
    }
}

fn chart(growth: &Growth) -> Option<Markup> {
    let (limit, target) = (micros(growth.limits.time), growth.target as f64);
    let (curve, largest) = (growth.time.curve, growth.points.last()?.size as f64);
    let predicted = curve
        .filter(|_| growth.measured().is_none())
        .map(|it| it.at(target)[1] * 1e3);
    let times = growth.points.iter().map(|it| micros(it.cpu)).chain([limit]);
    let up = Axis::holding(
        times.chain(predicted.map(|it| it.min(HEADROOM * limit))),
        [BOTTOM, TOP],
    )?;
    let across = Axis::holding(
        growth
            .points
            .iter()
            .map(|it| it.size as f64)
            .chain([target]),
        [LEFT, RIGHT],
    )?;
    // The least, the likeliest or the most, between two sizes.
    let trace = |curve: &Curve, which: usize, [from, to]: [f64; 2]| {
        let sizes =
            (0..=PIECES).map(|piece| from * (to / from).powf(f64::from(piece) / f64::from(PIECES)));
        let place = |size| {
            format!(
                "{:.1},{:.1} ",
                across.place(size),
                up.place(curve.at(size)[which] * 1e3).max(-TOP)
            )
        };
        String::from_iter(sizes.map(place))
    };
    Some(html! {
        figure.chart {
            figcaption.key {
                span { (CAPTION) }
                span { span.s0 { "●" } " measured" }
                @if curve.is_some() { span { span.s0 { "──" } " fit" } }
                @if predicted.is_some() { span { span.s1 { "╌╌" } " predicted, with its range" } }
                span { span.slower { "╌╌" } " limit, " (text::time_limit(growth.limits.time)) }
            }
            svg viewBox="0 0 720 220" role="img" aria-label=(CAPTION) {
                (frame(&across, &["", "k", "M", "G", "T"], &up))
                path.limit d=(level(up.place(limit))) {}
                @if let Some(curve) = &curve {
                    polyline.fit.s0 points=(trace(curve, 1, [curve.from, largest])) {}
                    @if target > largest {
                        polygon.range.s1 points={ (trace(curve, 0, [largest, target])) (trace(curve, 2, [target, largest])) } {}
                        polyline.fit.guess.s1 points=(trace(curve, 1, [largest, target])) {}
                    }
                }
                @for point in &growth.points {
                    circle.s0 cx=(across.place(point.size as f64).round()) cy=(up.place(micros(point.cpu)).round()) r="3.5" {
                        title { "size " (text::thousands(point.size)) ": " (text::time(point.cpu)) }
                    }
                }
            }
        }
    })
}
