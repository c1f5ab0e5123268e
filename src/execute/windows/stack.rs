//! The size of a main stack, which on Windows stands in the executable's header.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::support::files::create_new;

/// Where `SizeOfStackReserve` lies in a file of the PE format.
fn field(image: &[u8]) -> Option<Range<usize>> {
    let signature = u32::from_le_bytes(*image.get(0x3c..)?.first_chunk()?) as usize;
    // The signature and the file header come before the optional header.
    let header = image
        .get(signature..)?
        .starts_with(b"PE\0\0")
        .then_some(signature + 24)?;
    let width = match u16::from_le_bytes(*image.get(header..)?.first_chunk()?) {
        0x10b => 4,
        0x20b => 8,
        _ => return None,
    };
    Some(header + 72..header + 72 + width).filter(|field| field.end <= image.len())
}

/// The size in bytes that `program` asks for.
pub(super) fn of(program: &Path) -> Option<u64> {
    let mut image = Vec::new();
    File::open(program)
        .ok()?
        .take(1 << 12)
        .read_to_end(&mut image)
        .ok()?;
    Some(
        image[field(&image)?]
            .iter()
            .rev()
            .fold(0, |size, &byte| size << 8 | u64::from(byte)),
    )
}

/// A copy beside `program` that asks for this size. An executable that may be running cannot be
/// changed, and the cases of one program can have different limits.
pub(super) fn resized(program: &Path, bytes: u64) -> io::Result<PathBuf> {
    let copy = program.with_extension(format!("stack-{bytes}.exe"));
    if !copy.exists() {
        let mut image = fs::read(program)?;
        let Some(field) = field(&image) else {
            return Ok(program.into());
        };
        // A program of 32 bits has little address space, and each of its threads reserves as much.
        let bytes = if field.len() == 4 {
            bytes.min(256 << 20)
        } else {
            bytes
        };
        image[field.clone()].copy_from_slice(&bytes.to_le_bytes()[..field.len()]);
        create_new(&copy, &image[..]).map_err(|error| io::Error::other(format!("{error:#}")))?;
    }
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_asks_for_the_size_and_other_files_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (program, text) = (
            folder.path().join("program.exe"),
            folder.path().join("text.exe"),
        );
        fs::copy(std::env::current_exe().unwrap(), &program).unwrap();
        fs::write(&text, "no executable").unwrap();
        assert_eq!(of(&resized(&program, 5 << 30).unwrap()), Some(5 << 30));
        assert!(of(&program).is_some_and(|bytes| (1 << 20..=8 << 20).contains(&bytes)));
        assert_eq!((resized(&text, 1).unwrap(), of(&text)), (text, None));
    }
}
