//! The hottest functions and lines, and the flame graph.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use inferno::flamegraph;

use super::style::{self, BOLD, DIM, paint};
use super::table::{Cell, Column, Table};
use super::{Reporter, text};
use crate::archive::Archive;
use crate::model::Frame;
use crate::support::files;
use crate::workflows::profile::{Profile, Spot};

/// So many functions are shown, and so many lines.
const ROWS: usize = 10;

/// With fewer samples, a share is little better than a guess.
const FEW: usize = 200;

/// How a flame graph ends, and so how one is told from a file that must not be replaced.
const END: &str = "\n<!-- casebook profile -->\n";

/// Fails if writing a flame graph at `path` would replace something else.
pub(crate) fn check(path: &Path) -> Result<()> {
    ensure!(
        path.symlink_metadata().is_err()
            || (path.is_file() && fs::read(path).is_ok_and(|it| it.ends_with(END.as_bytes()))),
        "{} exists, and is not a flame graph of casebook's; remove it, or name another file",
        path.display()
    );
    Ok(())
}

/// Prints the tables, and writes the flame graph at `path` if there is anything to draw.
pub(crate) fn show(
    profile: &Profile,
    archive: &Archive,
    path: &Path,
    reporter: &Reporter,
) -> Result<()> {
    let (hot, result) = (profile.hot(), reporter.wording.case(&profile.result));
    let name = text::escape(format!("{}::{}", result.id.problem, result.id.case))
        + &text::solution_suffix(&result.id.solution);
    let time = result
        .cpu
        .map(|cpu| format!(", {}", text::at_least(result.killed, cpu)))
        .unwrap_or_default();
    let samples = text::count(hot.samples, "sample");
    reporter.say(format!(
        "{}  {}{time}, {samples}\n",
        paint(BOLD, &name),
        style::verdict(result.verdict)
    ));
    reporter.say(
        Some(result.summary())
            .filter(|it| !it.is_empty())
            .map(|it| format!("  {it}\n"))
            .unwrap_or_default(),
    );

    let share = |count: usize| format!("{:.1}%", 100.0 * count as f64 / hot.samples as f64);
    let place =
        |spot: &Spot<'_>| text::escape(format!("{}:{}", spot.place.0.display(), spot.place.1));
    let function = |spot: &Spot<'_>| {
        vec![
            Cell::plain(share(spot.own)),
            Cell::plain(share(spot.total)),
            Cell::plain(text::brief(spot.function, 50)),
            Cell::styled(DIM, place(spot)),
        ]
    };
    let line = |spot: &Spot<'_>| {
        let source =
            String::from_utf8_lossy(&fs::read(archive.root.join(spot.place.0)).unwrap_or_default())
                .into_owned();
        let code = source
            .lines()
            .nth(spot.place.1.wrapping_sub(1))
            .unwrap_or_default()
            .trim();
        vec![
            Cell::plain(share(spot.own)),
            Cell::plain(place(spot)),
            Cell::styled(DIM, text::brief(code, 70)),
        ]
    };
    if hot.lines.iter().any(|it| it.own * 200 >= hot.samples) {
        let functions = hot
            .functions
            .iter()
            .filter(|it| it.total * 200 >= hot.samples)
            .take(ROWS)
            .map(function);
        let lines = hot
            .lines
            .iter()
            .filter(|it| it.own * 200 >= hot.samples)
            .take(ROWS)
            .map(line);
        let functions = Table {
            columns: vec![
                Column::figures("own"),
                Column::figures("in all"),
                Column::text("function"),
                Column::text("busiest line"),
            ],
            rows: functions.collect(),
        };
        let lines = Table {
            columns: vec![
                Column::figures("own"),
                Column::text("line"),
                Column::text(""),
            ],
            rows: lines.collect(),
        };
        reporter.say(format!(
            "\n{}\n{}\n",
            functions.for_terminal(),
            lines.for_terminal()
        ));
    }
    let covered = profile.period.mul_f64(hot.samples as f64);
    let notes = [
        profile.cut_at.map(|time| {
            format!(
                "the sampling ended after {}; `--time-limit` gives it longer",
                text::time_limit(time)
            )
        }),
        (hot.elsewhere * 20 > hot.samples).then(|| {
            format!(
                "{} of the samples show none of your code, and the busiest function there is `{}`",
                share(hot.elsewhere),
                text::brief(hot.stranger, 60)
            )
        }),
        result.cpu.filter(|&cpu| hot.samples >= FEW && covered < cpu / 2).map(|_| {
            format!(
                "the samples cover only {}; the rest probably goes to the kernel, for reads, writes or new memory",
                text::time(covered)
            )
        }),
        (hot.samples < FEW && result.cpu.is_some())
            .then(|| "so few samples say little; the case is brief, or its time goes to the kernel, which is not sampled".into()),
    ];
    notes
        .iter()
        .flatten()
        .for_each(|note| reporter.say(format!("  note: {note}\n")));
    if hot.samples > 0 {
        check(path)?;
        files::write_atomically(path, flame_graph(profile, name)?)?;
        reporter.say(format!(
            "Flame graph: {}\n",
            text::escape(archive.show(path))
        ));
    }
    Ok(())
}

/// The user's own frames, and above them the library function that they are in.
fn flame_graph(profile: &Profile, title: String) -> Result<Vec<u8>> {
    let folded = |(stack, count): &(Vec<Frame>, usize)| {
        let last = stack.iter().rposition(|frame| frame.place.is_some());
        let called = stack.get(last.map_or(stack.len().saturating_sub(1), |last| last + 1));
        let mut frames = Vec::from_iter(
            stack
                .iter()
                .filter(|frame| frame.place.is_some())
                .chain(called),
        );
        frames.dedup_by_key(|frame| &frame.function);
        let names = frames
            .iter()
            .map(|frame| text::brief(&frame.function, 200).replace(';', ","));
        format!("{} {count}", Vec::from_iter(names).join(";"))
    };
    let (lines, mut svg) = (
        Vec::from_iter(profile.stacks.iter().map(folded)),
        Vec::new(),
    );
    let mut options = flamegraph::Options::default();
    (options.title, options.deterministic) = (title, true);
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)
        .context("cannot draw the flame graph")?;
    svg.extend(END.as_bytes());
    Ok(svg)
}
