//! Reads from the header of a Linux executable which segments are loaded into memory.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// The first bytes of an ELF file that is 64-bit and little-endian.
const ELF_64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";

/// The kind of segment that is loaded into memory. ELF calls it `PT_LOAD`.
const LOADED_KIND: u64 = 1;

/// Where an unsigned little-endian number lies in a header. Both figures are in bytes.
#[derive(Clone, Copy)]
struct HeaderField {
    offset: u64,
    len: usize,
}

// The fields of the file's header that describe the table of segments.
const TABLE_START: HeaderField = HeaderField { offset: 32, len: 8 };
const TABLE_ENTRY_SIZE: HeaderField = HeaderField { offset: 54, len: 2 };
const TABLE_ENTRY_COUNT: HeaderField = HeaderField { offset: 56, len: 2 };

// The fields of one entry in that table.
const SEGMENT_KIND: HeaderField = HeaderField { offset: 0, len: 4 };
const SEGMENT_FILE_OFFSET: HeaderField = HeaderField { offset: 8, len: 8 };
const SEGMENT_ADDRESS: HeaderField = HeaderField { offset: 16, len: 8 };
const SEGMENT_LEN_IN_FILE: HeaderField = HeaderField { offset: 32, len: 8 };
const SEGMENT_LEN_IN_MEMORY: HeaderField = HeaderField { offset: 40, len: 8 };

impl HeaderField {
    /// Reads this field of the header that starts at offset `header_start` of `file`. Returns
    /// `None` if the field lies beyond the end of the file.
    fn read(self, file: &[u8], header_start: u64) -> Option<u64> {
        let start = usize::try_from(header_start + self.offset).ok()?;
        let field_bytes = file.get(start..)?.get(..self.len)?;
        let mut padded = [0; size_of::<u64>()];
        padded[..self.len].copy_from_slice(field_bytes);
        Some(u64::from_le_bytes(padded))
    }
}

/// The layout in memory of an executable in the 64-bit, little-endian ELF format.
pub(crate) struct ElfImage {
    loaded_segments: Vec<Segment>,
}

/// A part of an executable that is loaded into memory as one piece.
struct Segment {
    file_offset: u64,
    address: u64,
    len_in_file: u64,
    len_in_memory: u64,
}

impl ElfImage {
    /// Reads the executable at `path`. A file of any other format gives an image without segments.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            loaded_segments: parse_loaded_segments(&file).unwrap_or_default(),
        })
    }

    /// Returns the address at which the byte at `file_offset` is loaded, or `None` if that byte is
    /// not loaded.
    pub(crate) fn address_of(&self, file_offset: u64) -> Option<u64> {
        for segment in &self.loaded_segments {
            if let Some(offset_in_segment) = file_offset.checked_sub(segment.file_offset)
                && offset_in_segment < segment.len_in_file
            {
                return Some(segment.address + offset_in_segment);
            }
        }
        None
    }

    /// Returns how many bytes the executable's code and global variables take once they are loaded.
    #[allow(dead_code, reason = "only the back ends for Unix call this")]
    pub(crate) fn size_in_memory(&self) -> u64 {
        let mut size: u64 = 0;
        for segment in &self.loaded_segments {
            size = size.saturating_add(segment.len_in_memory);
        }
        size
    }
}

/// Returns the segments that are loaded into memory, from the bytes of a whole executable. Returns
/// `None` if the file is not 64-bit, little-endian ELF, or if its table of segments is cut short.
fn parse_loaded_segments(file: &[u8]) -> Option<Vec<Segment>> {
    if !file.starts_with(ELF_64_LITTLE_ENDIAN) {
        return None;
    }
    let file_header_start = 0;
    let table_start = TABLE_START.read(file, file_header_start)?;
    let entry_size = TABLE_ENTRY_SIZE.read(file, file_header_start)?;
    let entry_count = TABLE_ENTRY_COUNT.read(file, file_header_start)?;

    let mut segments = Vec::new();
    for index in 0..entry_count {
        let entry_start = table_start + index * entry_size;
        let kind = SEGMENT_KIND.read(file, entry_start)?;
        let segment = Segment {
            file_offset: SEGMENT_FILE_OFFSET.read(file, entry_start)?,
            address: SEGMENT_ADDRESS.read(file, entry_start)?,
            len_in_file: SEGMENT_LEN_IN_FILE.read(file, entry_start)?,
            len_in_memory: SEGMENT_LEN_IN_MEMORY.read(file, entry_start)?,
        };
        if kind == LOADED_KIND {
            segments.push(segment);
        }
    }
    Some(segments)
}
