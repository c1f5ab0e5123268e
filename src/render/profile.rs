//! What `profile` shows: the functions and lines that take the most time, and a flame graph.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use inferno::flamegraph;

use super::style::{self, BOLD, DIM, paint};
use super::table::{Cell, Column, Table};
use super::{Reporter, text};
use crate::archive::Archive;
use crate::model::{CaseReport, Frame};
use crate::support::files;
use crate::workflows::profile::{HotSpot, Profile};

/// The table of functions and the table of lines each have at most this many rows.
const MAX_ROWS: usize = 10;

/// A function or a line gets a row if it has at least one in this many samples.
const ROW_NEEDS_ONE_IN: usize = 200;

/// A note appears if more than one in this many samples show none of the user's code.
const NOTE_NEEDS_ONE_IN: usize = 20;

/// With fewer samples than this, a share is little better than a guess.
const MIN_RELIABLE_SAMPLES: usize = 200;

/// The name of a function is cut after this many characters, in each place that shows one.
const MAX_NAME_CHARS_IN_TABLE: usize = 50;
const MAX_NAME_CHARS_IN_NOTE: usize = 60;
const MAX_NAME_CHARS_IN_GRAPH: usize = 200;

const MAX_SOURCE_LINE_CHARS: usize = 70;

/// Each flame graph ends with this text, which tells it from a file that must not be replaced.
const FLAME_GRAPH_MARKER: &str = "\n<!-- casebook profile -->\n";

/// Fails if writing a flame graph at `path` would replace anything but an earlier flame graph.
pub(crate) fn ensure_flame_graph_writable(path: &Path) -> Result<()> {
    let exists = path.symlink_metadata().is_ok();
    ensure!(
        !exists || is_flame_graph(path),
        "{} exists, and is not a flame graph that casebook wrote; remove it, or choose another \
         file",
        path.display()
    );
    Ok(())
}

/// Returns whether `path` is a flame graph that casebook wrote.
fn is_flame_graph(path: &Path) -> bool {
    path.is_file()
        && fs::read(path).is_ok_and(|bytes| bytes.ends_with(FLAME_GRAPH_MARKER.as_bytes()))
}

/// Prints the result of the case, the tables and the notes. Then writes the flame graph at
/// `graph_path`, if there are any samples to draw.
pub(crate) fn print_and_draw(
    profile: &Profile,
    archive: &Archive,
    graph_path: &Path,
    reporter: &Reporter,
) -> Result<()> {
    let hot_spots = profile.hot_spots();
    let sample_count = hot_spots.samples;
    let case = reporter.wording.case(&profile.result);
    print_heading(&case, sample_count, reporter);

    let line_table = line_table(&hot_spots.lines, sample_count, archive);
    if !line_table.rows.is_empty() {
        reporter.say(format!(
            "\n{}\n{}\n",
            function_table(&hot_spots.functions, sample_count).for_terminal(),
            line_table.for_terminal()
        ));
    }

    let notes = [
        note_on_early_end(profile),
        note_on_foreign_code(
            hot_spots.samples_outside_user_code,
            hot_spots.busiest_outside_function,
            sample_count,
        ),
        note_on_unsampled_time(case.cpu, profile.time_per_sample, sample_count),
    ];
    for note in notes.into_iter().flatten() {
        reporter.say(format!("  note: {note}\n"));
    }

    if sample_count > 0 {
        ensure_flame_graph_writable(graph_path)?;
        let svg = flame_graph(profile, text::case_name(&case.id))?;
        files::write_atomically(graph_path, svg)?;
        reporter.say(format!(
            "Flame graph: {}\n",
            text::escape(archive.display_path(graph_path))
        ));
    }
    Ok(())
}

/// Prints the case's name, verdict and time, and below them the reason for a failure.
fn print_heading(case: &CaseReport, sample_count: usize, reporter: &Reporter) {
    let time = match case.cpu {
        Some(cpu) => format!(", {}", text::time_or_lower_bound(case.killed, cpu)),
        None => String::new(),
    };
    reporter.say(format!(
        "{}  {}{time}, {}\n",
        paint(BOLD, text::case_name(&case.id)),
        style::verdict(case.verdict),
        text::count(sample_count, "sample")
    ));

    let summary = case.summary();
    if !summary.is_empty() {
        reporter.say(format!("  {summary}\n"));
    }
}

/// Returns a table of the first `functions` that have enough of the `sample_count` samples.
fn function_table(functions: &[HotSpot<'_>], sample_count: usize) -> Table {
    let shown_functions = functions
        .iter()
        .filter(|function| function.total_samples * ROW_NEEDS_ONE_IN >= sample_count)
        .take(MAX_ROWS);
    let mut rows = Vec::new();
    for function in shown_functions {
        let name = text::escape_and_clip(function.function, MAX_NAME_CHARS_IN_TABLE);
        rows.push(vec![
            Cell::plain(percent_of_samples(function.self_samples, sample_count)),
            Cell::plain(percent_of_samples(function.total_samples, sample_count)),
            Cell::plain(name),
            Cell::styled(DIM, file_and_line(function)),
        ]);
    }
    Table {
        columns: vec![
            Column::figures("own"),
            Column::figures("total"),
            Column::text("function"),
            Column::text("busiest line"),
        ],
        rows,
    }
}

/// Returns a table of the first `lines` that have enough of the `sample_count` samples. Each row
/// quotes its line from the source file in `archive`.
fn line_table(lines: &[HotSpot<'_>], sample_count: usize, archive: &Archive) -> Table {
    let shown_lines = lines
        .iter()
        .filter(|line| line.self_samples * ROW_NEEDS_ONE_IN >= sample_count)
        .take(MAX_ROWS);
    let mut rows = Vec::new();
    for line in shown_lines {
        let (file, line_number) = line.place;
        let code = read_source_line(&archive.root.join(file), line_number).unwrap_or_default();
        rows.push(vec![
            Cell::plain(percent_of_samples(line.self_samples, sample_count)),
            Cell::plain(file_and_line(line)),
            Cell::styled(DIM, text::escape_and_clip(&code, MAX_SOURCE_LINE_CHARS)),
        ]);
    }
    Table {
        columns: vec![
            Column::figures("own"),
            Column::text("line"),
            Column::text(""),
        ],
        rows,
    }
}

/// Returns a line of a file without whitespace around it. Lines count from 1. Returns `None` if
/// the file cannot be read or has no such line.
fn read_source_line(path: &Path, line_number: usize) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    let source = String::from_utf8_lossy(&bytes);
    let line = source.lines().nth(line_number.checked_sub(1)?)?;
    Some(line.trim().to_owned())
}

fn percent_of_samples(count: usize, sample_count: usize) -> String {
    format!("{:.1}%", 100.0 * count as f64 / sample_count as f64)
}

fn file_and_line(spot: &HotSpot<'_>) -> String {
    let (file, line_number) = spot.place;
    text::escape(format!("{}:{line_number}", file.display()))
}

/// Returns a note if the sampling ended before the solution did.
fn note_on_early_end(profile: &Profile) -> Option<String> {
    let sampled_time = profile.stopped_after?;
    Some(format!(
        "the sampling ended after {}; raise `--time-limit` to sample for longer",
        text::time_limit(sampled_time)
    ))
}

/// Returns a note if many samples show none of the user's code. `foreign_count` is the number of
/// such samples, and `busiest_function` has the most of them.
fn note_on_foreign_code(
    foreign_count: usize,
    busiest_function: &str,
    sample_count: usize,
) -> Option<String> {
    if foreign_count * NOTE_NEEDS_ONE_IN <= sample_count {
        return None;
    }
    Some(format!(
        "{} of the samples show none of your code, and the busiest function there is `{}`",
        percent_of_samples(foreign_count, sample_count),
        text::escape_and_clip(busiest_function, MAX_NAME_CHARS_IN_NOTE)
    ))
}

/// Returns a note if the samples are few, or cover less than half of the case's `cpu` time. A case
/// with no CPU time gets no note.
fn note_on_unsampled_time(
    cpu: Option<Duration>,
    time_per_sample: Duration,
    sample_count: usize,
) -> Option<String> {
    let cpu = cpu?;
    if sample_count < MIN_RELIABLE_SAMPLES {
        let note = "there are too few samples to be reliable; the case runs too briefly, or spends \
                    its time in the kernel, which is not sampled";
        return Some(note.into());
    }
    let sampled_time = time_per_sample.mul_f64(sample_count as f64);
    if sampled_time >= cpu / 2 {
        return None;
    }
    Some(format!(
        "the samples cover only {}; the rest of the time is probably spent in the kernel, on \
         reads, writes or new memory",
        text::time(sampled_time)
    ))
}

/// Returns the flame graph of a profile, as the bytes of an SVG file.
fn flame_graph(profile: &Profile, title: String) -> Result<Vec<u8>> {
    let lines: Vec<String> = profile
        .stacks
        .iter()
        .map(|stack| folded_stack(&stack.frames, stack.count))
        .collect();
    let mut options = flamegraph::Options::default();
    options.title = title;
    options.deterministic = true;

    let mut svg = Vec::new();
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)
        .context("cannot draw the flame graph")?;
    svg.extend(FLAME_GRAPH_MARKER.as_bytes());
    Ok(svg)
}

/// Returns a stack as the line that `inferno` reads, such as `main;solve;sort 12`. The line has the
/// user's own functions, the outermost first, and then the library function that they have called.
fn folded_stack(stack: &[Frame], sample_count: usize) -> String {
    // Only the frames of the user's own code have a place.
    let mut frames: Vec<&Frame> = stack.iter().filter(|frame| frame.place.is_some()).collect();
    let library_frame = match stack.iter().rposition(|frame| frame.place.is_some()) {
        Some(innermost_user_index) => stack.get(innermost_user_index + 1),
        None => stack.last(),
    };
    if let Some(frame) = library_frame {
        frames.push(frame);
    }
    // A function that calls itself is drawn once.
    frames.dedup_by_key(|frame| &frame.function);

    let mut names = Vec::new();
    for frame in frames {
        // `;` separates the frames, so a name such as `[u8; 4]` must not keep it.
        let name = frame.function.replace(';', ",");
        names.push(text::escape_and_clip(&name, MAX_NAME_CHARS_IN_GRAPH));
    }
    format!("{} {sample_count}", names.join(";"))
}
