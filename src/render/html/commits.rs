//! The section of `bench --against A..B`: the table of commits, and for each solution a chart of
//! its time over the commits that have changed it.

use maud::{Markup, html};

use super::plot::{Axis, Plot, Tick};
use super::{MAX_UNFOLDED_PROBLEMS, tables};
use crate::model::statistics::Trend;
use crate::render::tables::{commits, timings};
use crate::render::text;
use crate::support::text::natural_order;
use crate::workflows::bench::CommitChange;

/// A chart has room for the hashes of this many commits.
const MAX_LABELLED_COMMITS: usize = 10;

/// The last commit's level goes on for this share of the distance between two commits.
const LAST_STEP_LENGTH: f64 = 0.5;

const MAX_SUBJECT_CHARS: usize = 200;

const CAPTION: &str = "Time after each commit, relative to the start";

/// Returns the table of commits, and a card for each solution. `changes` has the oldest first.
pub(super) fn section(changes: &[CommitChange]) -> Markup {
    let mut by_solution: Vec<&CommitChange> = changes.iter().collect();
    by_solution.sort_by(|a, b| {
        natural_order(&a.problem, &b.problem).then_with(|| natural_order(&a.solution, &b.solution))
    });
    let histories: Vec<Vec<Step<'_>>> = by_solution
        .chunk_by(|a, b| a.problem == b.problem && a.solution == b.solution)
        .map(steps_of)
        // Without a measured change, a chart would have only the point at its start.
        .filter(|steps| steps.iter().any(Step::is_measured))
        .collect();
    html! {
        (tables::layout_shared(commits::table(changes)))
        @for steps in &histories {
            @let has_slowdown = steps.iter().any(Step::is_slower);
            (card(steps, has_slowdown || histories.len() <= MAX_UNFOLDED_PROBLEMS))
        }
    }
}

/// A solution's time as a multiple of its time at the start. It is the product of the changes so
/// far, and its bounds are the products of their bounds.
#[derive(Clone, Copy)]
struct Level {
    estimate: f64,
    low: f64,
    high: f64,
}

impl Level {
    const START: Self = Self {
        estimate: 1.0,
        low: 1.0,
        high: 1.0,
    };
}

/// One commit that has changed a solution, and the level after it.
struct Step<'a> {
    change: &'a CommitChange,
    level: Level,
}

impl Step<'_> {
    fn is_measured(&self) -> bool {
        self.change.since_parent.change.is_some()
    }

    fn is_slower(&self) -> bool {
        self.change.since_parent.trend == Some(Trend::Slower)
    }
}

/// Returns a step for each change of one solution. The commit that adds the solution is its start.
fn steps_of<'a>(changes: &[&'a CommitChange]) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    let mut level = Level::START;
    for &change in changes {
        let since_parent = &change.since_parent;
        if steps.is_empty() && since_parent.trend == Some(Trend::New) {
            continue;
        }
        if let Some(fraction) = since_parent.change {
            level.estimate *= 1.0 + fraction;
            level.low *= 1.0 + since_parent.change_low.unwrap_or(fraction);
            level.high *= 1.0 + since_parent.change_high.unwrap_or(fraction);
        }
        steps.push(Step { change, level });
    }
    steps
}

fn card(steps: &[Step<'_>], is_unfolded: bool) -> Markup {
    let change = steps[0].change;
    let name = text::escape(&change.problem) + &text::solution_suffix(&change.solution);
    let plot = plot_of(steps);
    let dots = html!(@for (index, step) in steps.iter().enumerate() { (dot(&plot, index, step)) });
    html! {
        details.card open[is_unfolded] {
            summary {
                b { (name) } " "
                span.dim { "changed by " (text::count(steps.len(), "commit")) }
            }
            div.inside {
                figure.chart { (legend(steps)) (plot.draw(CAPTION, &lines(&plot, steps), &dots)) }
            }
        }
        "\n"
    }
}

/// Returns where the step with this index lies on the horizontal axis. The start lies at 0.
fn place_of(step_index: usize) -> f64 {
    step_index as f64 + 1.0
}

fn plot_of(steps: &[Step<'_>]) -> Plot {
    let mut ticks = vec![Tick {
        value: 0.0,
        label: "start".into(),
    }];
    let labelled_every = steps.len().div_ceil(MAX_LABELLED_COMMITS);
    let mut bounds = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if (index + 1) % labelled_every == 0 {
            ticks.push(Tick {
                value: place_of(index),
                label: step.change.commit.short(),
            });
        }
        bounds.extend([step.level.low, step.level.high]);
    }
    Plot {
        x_axis: Axis::linear(0.0, steps.len() as f64 + LAST_STEP_LENGTH, ticks),
        y_axis: Axis::of_factors(&bounds),
    }
}

/// Returns the level as a staircase on the band of its interval. The band ends at the first change
/// without an interval. After a change that was not measured at all, the line is dashed.
fn lines(plot: &Plot, steps: &[Step<'_>]) -> Markup {
    let corners_of = |value_of: fn(Level) -> f64| {
        let mut corners = vec![plot.position(0.0, 1.0).in_line()];
        let mut value = 1.0;
        for (index, step) in steps.iter().enumerate() {
            corners.push(plot.position(place_of(index), value).in_line());
            value = value_of(step.level);
            corners.push(plot.position(place_of(index), value).in_line());
        }
        let end = steps.len() as f64 + LAST_STEP_LENGTH;
        corners.push(plot.position(end, value).in_line());
        corners
    };
    let middle = corners_of(|level| level.estimate);
    let mut band = corners_of(|level| level.low);
    let mut upper_edge = corners_of(|level| level.high);

    // Each step has two corners, and so have the two ends together.
    let corners_while =
        |holds: fn(&Step<'_>) -> bool| 2 * steps.iter().take_while(|step| holds(step)).count() + 2;
    let known_count = corners_while(|step| step.is_measured());
    let bounded_count = corners_while(|step| step.change.since_parent.change_low.is_some());
    band.truncate(bounded_count);
    upper_edge.truncate(bounded_count);
    band.extend(upper_edge.into_iter().rev());
    html! {
        path.level d=(plot.horizontal_line(1.0)) {}
        polygon.range.s0 points=(band.concat()) {}
        polyline.fit.s0 points=(middle[..known_count].concat()) {}
        @if known_count < middle.len() {
            polyline.fit.guess.s0 points=(middle[known_count - 1..].concat()) {}
        }
    }
}

/// Returns the circle of one commit, with a tooltip. A slower commit has a larger circle.
fn dot(plot: &Plot, index: usize, step: &Step<'_>) -> Markup {
    let change = step.change;
    let colour = match change.since_parent.trend {
        Some(Trend::Slower) => "slower",
        Some(Trend::Faster) => "faster",
        _ => "s0",
    };
    let subject = text::escape_and_clip(&change.subject, MAX_SUBJECT_CHARS);
    let factor = timings::factor_text(step.level.estimate);
    let radius = if step.is_slower() { 6 } else { 4 };
    let position = plot.position(place_of(index), step.level.estimate);
    html! {
        circle.commit.(colour).unmeasured[!step.is_measured()]
            cx=(position.left()) cy=(position.top()) r=(radius) {
            title {
                (change.commit.short()) " " (subject)
                "\n" (text::escape(&change.date)) ": " (timings::change_text(&change.since_parent))
                @if step.is_measured() { ", " (factor) " so far" }
                @if let Some(message) = &change.message { "\n" (text::escape(message)) }
            }
        }
    }
}

fn legend(steps: &[Step<'_>]) -> Markup {
    let has_faster_commit = steps
        .iter()
        .any(|step| step.change.since_parent.trend == Some(Trend::Faster));
    html! {
        figcaption.key {
            span { (CAPTION) ", with its interval" }
            @if steps.iter().any(Step::is_slower) { span { span.slower { "●" } " slower" } }
            @if has_faster_commit { span { span.faster { "●" } " faster" } }
            @if !steps.iter().all(Step::is_measured) {
                span { span.s0 { "○╌╌" } " not measured, so the line leaves this change out" }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SinceEarlier;

    /// Returns a commit's change, whose interval reaches 10 points to each side of `fraction`.
    fn change(subject: &str, trend: Trend, fraction: Option<f64>) -> CommitChange {
        let mut since_parent = SinceEarlier::from(trend);
        since_parent.change = fraction;
        since_parent.change_low = fraction.map(|fraction| fraction - 0.1);
        since_parent.change_high = fraction.map(|fraction| fraction + 0.1);
        CommitChange {
            commit: serde_json::from_str(r#""0123456789""#).unwrap(),
            date: "2026-01-02".into(),
            subject: subject.into(),
            problem: "sum".into(),
            solution: "main".into(),
            since_parent,
            message: None,
        }
    }

    #[test]
    fn a_chart_shows_the_product_of_the_changes() {
        let changes = [
            change("Add", Trend::New, None),
            change("<b>Double", Trend::Slower, Some(1.0)),
            change("Trim", Trend::Faster, Some(-0.25)),
        ];
        let steps = steps_of(&changes.each_ref());
        let last = steps[1].level;
        let bounds = format!("{:.3} {:.3} {:.3}", last.low, last.estimate, last.high);
        assert_eq!(bounds, "1.235 1.500 1.785");

        let page = section(&changes).into_string();
        assert_eq!(page.matches("<circle").count(), 2);
        assert_eq!(page.matches(r#"class="commit slower"#).count(), 1);
        assert!(page.contains("<title>0123456 &lt;b&gt;Double\n2026-01-02: +100"));
        assert!(!page.contains("guess"));
    }

    #[test]
    fn a_change_that_was_not_measured_is_not_drawn_as_none() {
        let broken = change("Break", Trend::NotBuilt, None);
        let page = section(std::slice::from_ref(&broken)).into_string();
        assert!(page.contains("not built") && !page.contains("<svg"));

        let page = section(&[broken, change("Tune", Trend::Same, Some(0.0))]).into_string();
        assert!(page.contains("unmeasured") && page.contains("guess"));
    }
}
