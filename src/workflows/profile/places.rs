//! Turns the addresses in samples into functions and lines, inlined ones included.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::engine::Owner;
use crate::execute::Executor;
use crate::model::Frame;
use crate::support::{Image, paths};

/// The distinct stacks in what `perf script` printed.
pub(super) fn stacks(
    samples: &str,
    executable: &Path,
    owner: Owner<'_>,
    executor: &dyn Executor,
) -> Result<Vec<(Vec<Frame>, usize)>> {
    let image = Image::read(executable)?;
    let own = format!(" ({})", paths::real(executable)?.display());
    // Each frame is an address in the executable, or else the name that `perf` has for it.
    let frame = |line: &str| {
        let (offset, rest) = line.trim().split_once(' ').unwrap_or_default();
        let offset = u64::from_str_radix(offset, 16)
            .ok()
            .filter(|_| rest.ends_with(&own));
        let address = offset.and_then(|offset| image.address_of(offset));
        address.ok_or_else(|| rest.rsplit_once(" (").map_or(rest, |it| it.0).to_owned())
    };
    let mut counts = BTreeMap::<Vec<_>, usize>::new();
    for sample in samples
        .split("\n\n")
        .map(str::trim)
        .filter(|it| !it.is_empty())
    {
        *counts
            .entry(sample.lines().map(frame).collect())
            .or_default() += 1;
    }
    let addresses = counts.keys().flatten().flatten().copied().collect();
    let mut frames = owner.frames_at(executor, executable, addresses)?;
    // The copy of a plain program goes on with lines of casebook's.
    let mut lengths = BTreeMap::new();
    for frame in frames.values_mut().flatten() {
        frame.place.take_if(|(file, line)| {
            let length = || {
                let text = fs::read(owner.archive.root.join(&file));
                text.map_or(usize::MAX, |text| {
                    text.split_inclusive(|&it| it == b'\n').count()
                })
            };
            *line > *lengths.entry(file.clone()).or_insert_with(length)
        });
    }
    let mut stacks = BTreeMap::<Vec<Frame>, usize>::new();
    for (stack, count) in counts {
        let named = stack.into_iter().flat_map(|frame| match frame {
            Ok(address) => frames.get(&address).cloned().unwrap_or_default(),
            Err(function) => vec![Frame {
                function,
                place: None,
            }],
        });
        *stacks.entry(named.rev().collect()).or_default() += count;
    }
    Ok(stacks.into_iter().collect())
}
