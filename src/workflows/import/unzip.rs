//! Unpacks a zip into a folder, within limits.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use zip::ZipArchive;
use zip::result::ZipError;

use super::budget::Budget;
use crate::support::{os, paths};

/// How many bytes of a link's target are read.
const MAX_LINK_TARGET: u64 = 4096;

/// How many parts the path of an entry may have.
const MAX_DEPTH: usize = 64;

/// The bytes that start the header of an entry, and so start a zip that has entries.
const ENTRY_SIGNATURE: &[u8] = b"PK\x03\x04";

/// The bytes that start a zip with no entries.
const EMPTY_ZIP_SIGNATURE: &[u8] = b"PK\x05\x06";

/// The error for a zip that cannot be read.
pub const DAMAGED_MESSAGE: &str = "the zip is incomplete or damaged; download or create it again";

/// A symbolic link of a zip, which has not been created yet.
struct Link {
    /// The name of its entry in the zip.
    name: String,
    /// Where the link is to be created.
    path: PathBuf,
    target: String,
}

/// Whether the file at `path` starts as a zip does.
pub fn is_zip(path: &Path) -> bool {
    let Ok(mut file) = File::open(path) else {
        return false;
    };
    let mut signature = [0; 4];
    if file.read_exact(&mut signature).is_err() {
        return false;
    }
    signature == ENTRY_SIGNATURE || signature == EMPTY_ZIP_SIGNATURE
}

/// Creates `folder`, and unpacks the file `zip` into it.
pub fn unpack(zip: &Path, folder: &Path) -> Result<()> {
    let reader = BufReader::new(File::open(zip)?);
    match unpack_from(reader, folder, Budget::default()) {
        Err(error) if means_damaged_zip(&error) => Err(anyhow!(DAMAGED_MESSAGE)),
        result => result,
    }
}

/// Whether `error` comes from the zip's own bytes, and not from what it holds or from the disk.
fn means_damaged_zip(error: &Error) -> bool {
    match error.downcast_ref::<ZipError>() {
        Some(ZipError::InvalidArchive(_)) => true,
        Some(ZipError::Io(io_error)) => means_bad_data(io_error),
        // Bad data inside an entry gives a plain `io::Error` while the entry is copied.
        _ => error.downcast_ref().is_some_and(means_bad_data),
    }
}

fn means_bad_data(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof
    )
}

/// Creates `folder`, and unpacks the zip in `reader` into it. Fails if `budget` is exceeded.
fn unpack_from(reader: impl Read + Seek, folder: &Path, mut budget: Budget) -> Result<()> {
    let mut zip = ZipArchive::new(reader)?;
    // A zip that states its true size fails here, early. A zip that lies fails while it is copied.
    let stated_size = zip.decompressed_size().unwrap_or(0);
    budget.ensure_within_limits(zip.len(), u64::try_from(stated_size).unwrap_or(u64::MAX))?;
    fs::create_dir(folder)?;

    let mut links = Vec::new();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let name = entry.name()?.replace('\\', "/");
        let path = folder.join(safe_relative_path(&name)?);
        let context = || format!("at the entry {name:?}");

        if name.ends_with('/') {
            fs::create_dir_all(&path).with_context(context)?;
            continue;
        }
        fs::create_dir_all(path.parent().unwrap_or(folder)).with_context(context)?;
        if entry.is_symlink() {
            let target = io::read_to_string(entry.take(MAX_LINK_TARGET)).with_context(context)?;
            links.push(Link { name, path, target });
        } else {
            let mut file = File::create_new(&path).with_context(context)?;
            budget.copy(&mut entry, &mut file).with_context(context)?;
        }
    }

    // Links come last, when every folder exists, so nothing is ever written through a link.
    // `Source` refuses to read through a link that leads outside.
    let Some(create_link) = os::MAKE_SYMLINK else {
        return copy_link_targets(links, folder, &mut budget);
    };
    for Link { name, path, target } in links {
        create_link(target.as_ref(), &path).with_context(|| format!("at the link {name:?}"))?;
    }
    Ok(())
}

/// Puts a copy of its target in the place of each link, for a system that cannot create links.
/// Fails if a link leads to no file inside `folder`.
fn copy_link_targets(mut links: Vec<Link>, folder: &Path, budget: &mut Budget) -> Result<()> {
    let folder = paths::canonical(folder)?;
    // A link may lead to another link, so each round copies the targets that exist by then.
    while !links.is_empty() {
        let count_before = links.len();
        let mut postponed = Vec::new();
        for link in links {
            match find_target_inside(&link, &folder) {
                Some(file) => budget.copy(File::open(file)?, &mut File::create_new(&link.path)?)?,
                None => postponed.push(link),
            }
        }
        if postponed.len() == count_before {
            let name = &postponed[0].name;
            bail!(
                "the link {name:?} does not point to a file in the package; \
                 replace it with a copy of the file"
            );
        }
        links = postponed;
    }
    Ok(())
}

/// Returns the file that `link` leads to, or `None` unless that is an existing file in `folder`.
fn find_target_inside(link: &Link, folder: &Path) -> Option<PathBuf> {
    let link_folder = link.path.with_file_name("");
    let target = paths::canonical(link_folder.join(paths::to_portable(&link.target))).ok()?;
    if target.is_file() && target.starts_with(folder) {
        Some(target)
    } else {
        None
    }
}

/// Returns the path at which the entry `name` is unpacked. Fails if it would leave the folder.
fn safe_relative_path(name: &str) -> Result<PathBuf> {
    if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        bail!("the entry {name:?} points outside the package");
    }
    ensure!(
        name.split('/').count() <= MAX_DEPTH,
        "the entry {name:?} is nested too deeply"
    );
    if os::ALLOWS_ANY_FILE_NAME {
        Ok(name.into())
    } else {
        // On Windows, `C:` would lead outside and `con` would lead to a device.
        Ok(paths::to_portable(name).into())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use zip::write::{SimpleFileOptions, ZipWriter};

    use super::*;

    /// Returns a zip of three files of 1,000 bytes each.
    fn sample_zip() -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["a", "b", "c"] {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&[0; 1000]).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    /// Unpacks `zip`. Returns the result, and how many bytes were written.
    fn unpack_within(zip: Vec<u8>, budget: Budget) -> (Result<()>, u64) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("out");
        let result = unpack_from(Cursor::new(zip), &folder, budget);

        let mut written = 0;
        if let Ok(files) = fs::read_dir(folder) {
            for file in files {
                written += file.unwrap().metadata().unwrap().len();
            }
        }
        (result, written)
    }

    #[test]
    fn the_limits_are_exact() {
        let just_enough = unpack_within(sample_zip(), Budget::new(3, 3000));
        assert!(matches!(just_enough, (Ok(()), 3000)));

        let one_file_short = unpack_within(sample_zip(), Budget::new(2, 3000));
        assert!(matches!(one_file_short, (Err(_), 0)));

        let one_byte_short = unpack_within(sample_zip(), Budget::new(3, 2999));
        assert!(matches!(one_byte_short, (Err(_), 0)));
    }

    #[test]
    fn a_zip_that_understates_its_size_is_stopped() {
        // A zip states the size of a file twice: in the file's header, and in the directory.
        const DIRECTORY_SIGNATURE: &[u8] = b"PK\x01\x02";
        const SIZE_OFFSET_IN_HEADER: usize = 22;
        const SIZE_OFFSET_IN_DIRECTORY: usize = 24;

        let false_size = 1u32.to_le_bytes();
        let mut zip = sample_zip();
        for start in 0..zip.len() - SIZE_OFFSET_IN_DIRECTORY - false_size.len() {
            let size_start = match &zip[start..start + 4] {
                ENTRY_SIGNATURE => start + SIZE_OFFSET_IN_HEADER,
                DIRECTORY_SIGNATURE => start + SIZE_OFFSET_IN_DIRECTORY,
                _ => continue,
            };
            zip[size_start..size_start + false_size.len()].copy_from_slice(&false_size);
        }

        let (result, written) = unpack_within(zip, Budget::new(3, 1500));
        assert!(result.is_err());
        assert!(written <= 1501, "{written} bytes were written");
    }
}
