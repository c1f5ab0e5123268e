//! Turns the addresses in the samples of `perf` into functions and lines, including functions that
//! were inlined.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::SampledStack;
use crate::engine::SolutionFiles;
use crate::execute::Executor;
use crate::model::Frame;
use crate::support::{ElfImage, paths};

/// A frame as `perf` has recorded it, before its source line is looked up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RawFrame {
    /// The frame is at this address in the solution's executable.
    Address(u64),
    /// The frame is somewhere else, such as in a shared library. The string is the name that
    /// `perf` has for its function.
    Function(String),
}

/// Returns the distinct call stacks in `samples`, each with the number of its samples.
///
/// `samples` is the output of `perf script` for a run of `executable`. `files` decides which source
/// files are the user's own, and `executor` runs the tool that looks up the addresses.
pub(super) fn sampled_stacks(
    samples: &str,
    executable: &Path,
    files: SolutionFiles<'_>,
    executor: &dyn Executor,
) -> Result<Vec<SampledStack>> {
    let raw_stacks = count_raw_stacks(samples, executable)?;

    let mut addresses = BTreeSet::new();
    for raw_frame in raw_stacks.keys().flatten() {
        if let RawFrame::Address(address) = raw_frame {
            addresses.insert(*address);
        }
    }
    let mut frames_by_address = files.frames_at(executor, executable, addresses)?;
    clear_places_past_end_of_file(&mut frames_by_address, &files.archive.root);

    // Different addresses can lie on the same line, so several raw stacks can become one stack.
    let mut counts: BTreeMap<Vec<Frame>, usize> = BTreeMap::new();
    for (raw_stack, count) in raw_stacks {
        let stack = resolve_stack(raw_stack, &frames_by_address);
        *counts.entry(stack).or_default() += count;
    }
    Ok(counts
        .into_iter()
        .map(|(frames, count)| SampledStack { frames, count })
        .collect())
}

/// Parses the output of `perf script` for a run of `executable`, and returns how often each stack
/// occurs. In that output a blank line ends a sample, and the innermost frame comes first.
fn count_raw_stacks(samples: &str, executable: &Path) -> Result<BTreeMap<Vec<RawFrame>, usize>> {
    let image = ElfImage::read(executable)?;
    let executable_suffix = format!(" ({})", paths::canonical(executable)?.display());

    let mut counts = BTreeMap::new();
    for sample in samples.split("\n\n").map(str::trim) {
        if sample.is_empty() {
            continue;
        }
        let stack: Vec<RawFrame> = sample
            .lines()
            .map(|line| parse_frame(line, &image, &executable_suffix))
            .collect();
        *counts.entry(stack).or_default() += 1;
    }
    Ok(counts)
}

/// Parses one `line` of a sample, which has the form `HEX_OFFSET FUNCTION (FILE)`. The frame is in
/// the executable that `image` describes if the line ends with `executable_suffix`.
fn parse_frame(line: &str, image: &ElfImage, executable_suffix: &str) -> RawFrame {
    let (hex_offset, function_and_file) = line.trim().split_once(' ').unwrap_or_default();
    if function_and_file.ends_with(executable_suffix)
        && let Ok(offset) = u64::from_str_radix(hex_offset, 16)
        && let Some(address) = image.address_of(offset)
    {
        return RawFrame::Address(address);
    }

    let function = match function_and_file.rsplit_once(" (") {
        Some((function, _file)) => function,
        None => function_and_file,
    };
    RawFrame::Function(function.to_owned())
}

/// Removes the place from each frame whose line is past the end of its source file.
///
/// A plain program is compiled from a copy to which casebook has appended lines, and those lines
/// are not the user's code. The paths in the frames are relative to `archive_root`.
fn clear_places_past_end_of_file(
    frames_by_address: &mut HashMap<u64, Vec<Frame>>,
    archive_root: &Path,
) {
    let mut line_counts = BTreeMap::new();
    for frame in frames_by_address.values_mut().flatten() {
        let Some((file, line)) = &frame.place else {
            continue;
        };
        let line_count = *line_counts
            .entry(file.clone())
            .or_insert_with(|| count_lines(&archive_root.join(file)));
        if line_count.is_some_and(|last_line| *line > last_line) {
            frame.place = None;
        }
    }
}

/// Returns the number of lines in the file at `path`, or `None` if the file cannot be read.
fn count_lines(path: &Path) -> Option<usize> {
    let text = fs::read(path).ok()?;
    Some(text.split_inclusive(|&byte| byte == b'\n').count())
}

/// Replaces each address in `raw_stack` with its frames, of which inlining can make several.
/// `raw_stack` has the innermost frame first, and the result has the outermost frame first.
fn resolve_stack(
    raw_stack: Vec<RawFrame>,
    frames_by_address: &HashMap<u64, Vec<Frame>>,
) -> Vec<Frame> {
    let mut stack = Vec::new();
    for raw_frame in raw_stack {
        match raw_frame {
            RawFrame::Address(address) => {
                if let Some(frames) = frames_by_address.get(&address) {
                    stack.extend_from_slice(frames);
                }
            }
            RawFrame::Function(function) => stack.push(Frame {
                function,
                place: None,
            }),
        }
    }
    stack.reverse();
    stack
}
