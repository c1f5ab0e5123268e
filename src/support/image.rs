//! What the header of a Linux executable says about its segments.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// The kind of segment that is loaded into memory.
const LOAD: u64 = 1;

/// An executable of 64-bit, little-endian ELF. Any other file has no segments.
pub(crate) struct Image(Vec<Segment>);

struct Segment {
    kind: u64,
    offset: u64,
    address: u64,
    len_in_file: u64,
    len_in_memory: u64,
}

impl Image {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self(segments(&bytes).unwrap_or_default()))
    }

    /// The address that this offset in the file is loaded at.
    pub(crate) fn address_of(&self, offset: u64) -> Option<u64> {
        self.0.iter().filter(|it| it.kind == LOAD).find_map(|it| {
            let within = offset
                .checked_sub(it.offset)
                .filter(|&at| at < it.len_in_file)?;
            Some(it.address + within)
        })
    }

    /// How many bytes its code and its global variables take, once it is loaded.
    #[allow(dead_code, reason = "only the back ends for Unix ask")]
    pub(crate) fn size_in_memory(&self) -> u64 {
        let loaded = self.0.iter().filter(|segment| segment.kind == LOAD);
        loaded.fold(0, |size, segment| {
            size.saturating_add(segment.len_in_memory)
        })
    }
}

fn segments(bytes: &[u8]) -> Option<Vec<Segment>> {
    bytes.strip_prefix(b"\x7fELF\x02\x01")?;
    let number = |at: u64, len: usize| {
        let bytes = bytes.get(usize::try_from(at).ok()?..)?.get(..len)?;
        Some(
            bytes
                .iter()
                .rfold(0, |number, &byte| number << 8 | u64::from(byte)),
        )
    };
    let (table, size, count) = (number(0x20, 8)?, number(0x36, 2)?, number(0x38, 2)?);
    let segment = |at: u64| {
        Some(Segment {
            kind: number(at, 4)?,
            offset: number(at + 8, 8)?,
            address: number(at + 16, 8)?,
            len_in_file: number(at + 32, 8)?,
            len_in_memory: number(at + 40, 8)?,
        })
    };
    (0..count)
        .map(|index| segment(table + index * size))
        .collect()
}
