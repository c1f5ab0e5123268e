//! Unpacks a zip into a folder, within limits.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use zip::ZipArchive;
use zip::result::ZipError;

use super::budget::Budget;
use crate::support::{os, paths};

/// The longest target that a link may have.
const MAX_LINK: u64 = 4096;

/// What is said of a zip that cannot be read.
pub const DAMAGED: &str = "the zip is cut short or damaged; download or make it again";

/// Whether `file` starts as a zip does.
pub fn is_zip(file: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(file)
        .and_then(|mut file| file.read_exact(&mut magic))
        .is_ok()
        && matches!(&magic, b"PK\x03\x04" | b"PK\x05\x06")
}

/// Unpacks `zip` into `folder`, which is new.
pub fn unpack(zip: &Path, folder: &Path) -> Result<()> {
    unpack_from(BufReader::new(File::open(zip)?), folder, Budget::default()).map_err(|error| {
        if is_damage(&error) {
            anyhow!(DAMAGED)
        } else {
            error
        }
    })
}

/// Whether the zip's own bytes are at fault, as opposed to its contents or the disk.
fn is_damage(error: &Error) -> bool {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    let is_bad_data =
        |error: &io::Error| matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof);
    match error.downcast_ref() {
        Some(ZipError::InvalidArchive(_)) => true,
        Some(ZipError::Io(error)) => is_bad_data(error),
        _ => error.downcast_ref().is_some_and(is_bad_data),
    }
}

fn unpack_from(reader: impl Read + Seek, folder: &Path, mut budget: Budget) -> Result<()> {
    let mut zip = ZipArchive::new(reader)?;
    // What a zip says of itself lets an honest one fail early. The budget catches the others.
    let stated = zip
        .decompressed_size()
        .map_or(0, |size| size.try_into().unwrap_or(u64::MAX));
    budget.check(zip.len(), stated)?;
    fs::create_dir(folder)?;

    let mut links = Vec::new();
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index)?;
        let name = entry.name()?.replace('\\', "/");
        let path = folder.join(relative_path(&name)?);
        let mut unpack_entry = || -> Result<()> {
            if name.ends_with('/') {
                return Ok(fs::create_dir_all(&path)?);
            }
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            if entry.is_symlink() {
                links.push((
                    name.clone(),
                    path.clone(),
                    io::read_to_string((&mut entry).take(MAX_LINK))?,
                ));
                return Ok(());
            }
            budget.copy(&mut entry, &mut File::create_new(&path)?)
        };
        unpack_entry().with_context(|| format!("at the entry {name:?}"))?;
    }
    // Links come last, when every folder exists, so nothing is ever written through one.
    // `Source` refuses to read through those that lead outside.
    let Some(link) = os::LINK else {
        return copy_links(links, folder, &mut budget);
    };
    for (name, path, target) in links {
        link(target.as_ref(), &path).with_context(|| format!("at the link {name:?}"))?;
    }
    Ok(())
}

/// Where links cannot be made, puts a copy of its file in the place of each. One may lead to another.
fn copy_links(
    mut links: Vec<(String, PathBuf, String)>,
    folder: &Path,
    budget: &mut Budget,
) -> Result<()> {
    let folder = paths::real(folder)?;
    while let Some((name, ..)) = links.first().cloned() {
        let (waiting, mut later) = (links.len(), Vec::new());
        for link in links {
            let (_, path, target) = &link;
            let real = paths::real(path.with_file_name("").join(paths::portable(target)));
            match real
                .ok()
                .filter(|real| real.is_file() && real.starts_with(&folder))
            {
                Some(file) => budget.copy(File::open(file)?, &mut File::create_new(path)?)?,
                None => later.push(link),
            }
        }
        ensure!(
            later.len() < waiting,
            "the link {name:?} leads to no file in the package; put a copy in its place"
        );
        links = later;
    }
    Ok(())
}

fn relative_path(name: &str) -> Result<PathBuf> {
    if name.starts_with('/') || name.split('/').any(|part| part == "..") {
        bail!("the entry {name:?} leads outside the package");
    }
    ensure!(
        name.split('/').count() <= 64,
        "the entry {name:?} nests too deep"
    );
    // On Windows, `C:` would lead outside and `con` to a device.
    Ok(if os::TAKES_ANY_NAME {
        name.into()
    } else {
        paths::portable(name).into()
    })
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use zip::write::{SimpleFileOptions, ZipWriter};

    use super::*;

    /// A zip of three files of 1,000 bytes.
    fn zip() -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["a", "b", "c"] {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&[0; 1000]).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    /// The outcome, and how many bytes were written.
    fn unpack_within(zip: Vec<u8>, budget: Budget) -> (Result<()>, u64) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("out");
        let outcome = unpack_from(Cursor::new(zip), &folder, budget);
        let files = fs::read_dir(folder).into_iter().flatten();
        (
            outcome,
            files
                .map(|file| file.unwrap().metadata().unwrap().len())
                .sum(),
        )
    }

    #[test]
    fn the_limits_are_exact() {
        assert!(matches!(
            unpack_within(zip(), Budget::new(3, 3000)),
            (Ok(()), 3000)
        ));
        assert!(matches!(
            unpack_within(zip(), Budget::new(2, 3000)),
            (Err(_), 0)
        ));
        assert!(matches!(
            unpack_within(zip(), Budget::new(3, 2999)),
            (Err(_), 0)
        ));
    }

    #[test]
    fn a_zip_that_understates_its_size_is_stopped() {
        let mut zip = zip();
        for at in 0..zip.len() - 28 {
            let size_offset = match &zip[at..at + 4] {
                b"PK\x03\x04" => 22,
                b"PK\x01\x02" => 24,
                _ => continue,
            };
            zip[at + size_offset..][..4].copy_from_slice(&1u32.to_le_bytes());
        }
        let (outcome, written) = unpack_within(zip, Budget::new(3, 1500));
        assert!(outcome.is_err());
        assert!(written <= 1501, "{written} bytes were written");
    }
}
