//! The size of a program's main stack, which on Windows is written in the executable's header.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::support::files::create_if_absent;

/// The offset, in a file of the PE format, of the number that says where the signature is.
const SIGNATURE_POINTER_OFFSET: usize = 0x3c;
const SIGNATURE: &[u8] = b"PE\0\0";
/// The size of the file header, which lies between the signature and the optional header.
const FILE_HEADER_SIZE: usize = 20;

/// The first two bytes of the optional header, in a 32-bit and in a 64-bit executable.
const MAGIC_32_BIT: u16 = 0x10b;
const MAGIC_64_BIT: u16 = 0x20b;
/// The offset of the field `SizeOfStackReserve` in the optional header.
const STACK_FIELD_OFFSET: usize = 72;

/// How many bytes at the start of an executable are read to find its headers.
const HEADERS_SIZE: u64 = 1 << 12;

/// The largest stack that a 32-bit program is given. Such a program has little address space, and
/// each of its threads reserves as much as the main stack.
const MAX_32_BIT_STACK: u64 = 256 << 20;

/// Returns the range of bytes in an executable's `image` that holds the size of the main stack.
/// Returns `None` if the image is not in the PE format, or ends too early.
fn find_stack_field(image: &[u8]) -> Option<Range<usize>> {
    let signature_pointer = image.get(SIGNATURE_POINTER_OFFSET..)?.first_chunk()?;
    let signature_offset = u32::from_le_bytes(*signature_pointer) as usize;
    if !image.get(signature_offset..)?.starts_with(SIGNATURE) {
        return None;
    }

    let optional_header_offset = signature_offset + SIGNATURE.len() + FILE_HEADER_SIZE;
    let magic = image.get(optional_header_offset..)?.first_chunk()?;
    let field_size = match u16::from_le_bytes(*magic) {
        MAGIC_32_BIT => size_of::<u32>(),
        MAGIC_64_BIT => size_of::<u64>(),
        _ => return None,
    };

    let start = optional_header_offset + STACK_FIELD_OFFSET;
    let end = start + field_size;
    if end > image.len() {
        return None;
    }
    Some(start..end)
}

/// Returns the size in bytes of the main stack that `executable` asks for. Returns `None` if the
/// file cannot be read, or is not in the PE format.
pub(super) fn read_size(executable: &Path) -> Option<u64> {
    let file = File::open(executable).ok()?;
    let mut headers = Vec::new();
    file.take(HEADERS_SIZE).read_to_end(&mut headers).ok()?;

    let field = &headers[find_stack_field(&headers)?];
    // The field is little-endian, so the high bytes of a 32-bit size stay zero.
    let mut size_bytes = [0; size_of::<u64>()];
    size_bytes[..field.len()].copy_from_slice(field);
    Some(u64::from_le_bytes(size_bytes))
}

/// Returns the path of a copy of `executable` that asks for a main stack of `stack_size` bytes. The
/// copy is made beside the original, unless it is already there. If the file is not in the PE
/// format, its own path is returned.
///
/// A copy is needed because an executable that may be running cannot be changed, and because the
/// cases of one program can have different limits.
pub(super) fn copy_with_size(executable: &Path, stack_size: u64) -> io::Result<PathBuf> {
    let copy = executable.with_extension(format!("stack-{stack_size}.exe"));
    if copy.exists() {
        return Ok(copy);
    }

    let mut image = fs::read(executable)?;
    let Some(field_range) = find_stack_field(&image) else {
        return Ok(executable.to_path_buf());
    };
    let field = &mut image[field_range];
    let is_32_bit = field.len() == size_of::<u32>();
    if is_32_bit {
        let capped_size = stack_size.min(MAX_32_BIT_STACK) as u32;
        field.copy_from_slice(&capped_size.to_le_bytes());
    } else {
        field.copy_from_slice(&stack_size.to_le_bytes());
    }

    create_if_absent(&copy, image.as_slice())
        .map_err(|error| io::Error::other(format!("{error:#}")))?;
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;
    const GIB: u64 = 1 << 30;

    #[test]
    fn a_copy_asks_for_the_new_size_and_the_original_is_unchanged() {
        let folder = tempfile::tempdir().unwrap();
        let original = folder.path().join("program.exe");
        fs::copy(std::env::current_exe().unwrap(), &original).unwrap();

        let copy = copy_with_size(&original, 5 * GIB).unwrap();

        assert_eq!(read_size(&copy), Some(5 * GIB));
        let original_size = read_size(&original).unwrap();
        assert!((MIB..=8 * MIB).contains(&original_size));
    }

    #[test]
    fn a_file_that_is_no_executable_is_not_copied() {
        let folder = tempfile::tempdir().unwrap();
        let text_file = folder.path().join("text.exe");
        fs::write(&text_file, "no executable").unwrap();

        assert_eq!(copy_with_size(&text_file, MIB).unwrap(), text_file);
        assert_eq!(read_size(&text_file), None);
    }
}
