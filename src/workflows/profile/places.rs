//! Turns the addresses in samples into functions and lines, inlined ones included.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::archive::Archive;
use crate::build::is_system;
use crate::support::paths;

/// One call under way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame {
    pub function: String,
    /// Its file and line, if those are the user's own.
    pub place: Option<(PathBuf, usize)>,
}

/// Tells the user's files from others.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub archive: &'a Archive,
    /// That of an outside program.
    pub source: Option<&'a Path>,
}

impl Owner<'_> {
    /// The place in `FILE:LINE (discriminator N)`, if it is the user's.
    fn place(self, text: &str) -> Option<(PathBuf, usize)> {
        let (file, line) = text.split(" (discriminator").next()?.rsplit_once(':')?;
        let (root, file) = (&self.archive.root, paths::real(self.archive.root.join(file)).ok()?);
        let is_ours = [self.archive.cache.clone(), root.join(".casebook"), root.join("src/plugin")]
            .iter()
            .any(|it| file.starts_with(it));
        let is_source = self.source.is_some_and(|source| file.starts_with(source));
        (is_source || !(is_ours || is_system(&file))).then_some((file, line.parse().ok()?))
    }
}

/// The distinct stacks in what `perf script` printed. `name` asks `addr2line` about some addresses.
pub(super) fn stacks(
    samples: &str,
    executable: &Path,
    owner: Owner<'_>,
    name: impl FnOnce(&str) -> Result<String>,
) -> Result<Vec<(Vec<Frame>, usize)>> {
    let image =
        fs::read(executable).with_context(|| format!("cannot read {}", executable.display()))?;
    let own = format!(" ({})", paths::real(executable)?.display());
    // Each frame is an address in the executable, or else the name that `perf` has for it.
    let frame = |(depth, line): (usize, &str)| {
        let (offset, rest) = line.trim().split_once(' ').unwrap_or_default();
        let offset = u64::from_str_radix(offset, 16).ok().filter(|_| rest.ends_with(&own));
        // A return address lies just past its call.
        let address =
            offset.and_then(|offset| address_of(&image, offset)?.checked_sub((depth > 0).into()));
        address.ok_or_else(|| rest.rsplit_once(" (").map_or(rest, |it| it.0).to_owned())
    };
    let mut counts = BTreeMap::<Vec<_>, usize>::new();
    for sample in samples.split("\n\n").map(str::trim).filter(|it| !it.is_empty()) {
        *counts.entry(sample.lines().enumerate().map(frame).collect()).or_default() += 1;
    }
    let addresses = BTreeSet::from_iter(counts.keys().flatten().flatten());
    let names = name(&String::from_iter(addresses.iter().map(|address| format!("{address:x}\n"))))?;

    let (mut frames, mut places) = (HashMap::<u64, Vec<Frame>>::new(), HashMap::new());
    for about in format!("\n{names}").split("\n0x").skip(1) {
        let lines = Vec::from_iter(about.lines());
        let frame = |pair: &[&str]| {
            let place =
                places.entry(pair[1].to_owned()).or_insert_with(|| owner.place(pair[1])).clone();
            Frame { function: plain(pair[0], place.is_some()), place }
        };
        frames.insert(
            u64::from_str_radix(lines[0], 16).unwrap_or(0),
            lines[1..].chunks_exact(2).map(frame).collect(),
        );
    }
    let mut stacks = BTreeMap::<Vec<Frame>, usize>::new();
    for (stack, count) in counts {
        let named = stack.into_iter().flat_map(|frame| match frame {
            Ok(address) => frames.get(&address).cloned().unwrap_or_default(),
            Err(function) => vec![Frame { function, place: None }],
        });
        *stacks.entry(named.rev().collect()).or_default() += count;
    }
    Ok(stacks.into_iter().collect())
}

/// A function's name without the crate and the module that casebook has put the user's code in.
fn plain(function: &str, is_own: bool) -> String {
    let wrappers = ["plugin::problem::", "plugin::", "program::"];
    let name = wrappers.iter().fold(function.to_owned(), |name, wrapper| {
        if is_own { name.replace(wrapper, "") } else { name }
    });
    let name = crate::build::unrenamed(&name);
    match name.strip_prefix('<').and_then(|it| it.split_once(" as casebook::")) {
        Some((own, rest)) if is_own => {
            format!("{own}{}", rest.split_once('>').map_or("", |it| it.1))
        }
        _ => name,
    }
}

/// The address that this offset in an executable of 64-bit, little-endian ELF is loaded at.
fn address_of(image: &[u8], offset: u64) -> Option<u64> {
    const LOAD: u64 = 1;
    let number = |at: u64, len: usize| {
        let bytes = image.get(usize::try_from(at).ok()?..)?.get(..len)?;
        Some(bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    };
    let (table, size, count) = (number(0x20, 8)?, number(0x36, 2)?, number(0x38, 2)?);
    (0..count).map(|index| table + index * size).find_map(|segment| {
        let (start, address, len) =
            (number(segment + 8, 8)?, number(segment + 16, 8)?, number(segment + 32, 8)?);
        (number(segment, 4)? == LOAD && (start..start + len).contains(&offset))
            .then(|| address + (offset - start))
    })
}
