//! Shows that casebook wrote a file and nobody changed it, so that the file may be replaced.
//!
//! A bundle has a *stamp*: a last line with the checksum of the rest. A program that is its own
//! bundle has no stamp, so its checksum is kept in the cache.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Bundle;
use crate::archive::Archive;
use crate::support::{Digest, files, paths};

const STAMP_PREFIX: &str = "// Bundled by casebook, checksum ";

/// Returns `source`, which must end with a line break, with its stamp added: a last line that holds
/// the checksum of `source`.
pub(super) fn with_stamp(source: &str) -> String {
    format!("{source}{STAMP_PREFIX}{}\n", Digest::of(source))
}

/// Returns whether `contents` end with a stamp, which is a line with a checksum, and that checksum
/// is right for the text before the line.
fn has_valid_stamp(contents: impl AsRef<[u8]>) -> bool {
    let Ok(text) = std::str::from_utf8(contents.as_ref()) else {
        return false;
    };
    // git may have changed the line ends. That is no edit, since rustc does not see it either.
    let text = text.replace("\r\n", "\n");
    text.rsplit_once(STAMP_PREFIX)
        .is_some_and(|(source, _)| with_stamp(source) == text)
}

/// Returns the file in the cache that holds the checksum of the bundle saved at `path`. Only a
/// bundle that is the user's unchanged program needs that file, since any other bundle has its
/// checksum in its last line.
fn checksum_file(archive: &Archive, path: &Path) -> PathBuf {
    let name = Digest::of_value(&paths::canonical(path).ok()).to_string();
    archive.cache.join("bundles").join(name)
}

/// Returns whether `path` is a regular file that holds a bundle exactly as casebook wrote it.
fn is_unedited_bundle(archive: &Archive, path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let Ok(contents) = fs::read(path) else {
        return false;
    };
    let saved_checksum = fs::read_to_string(checksum_file(archive, path));
    saved_checksum.is_ok_and(|checksum| checksum == Digest::of(&contents).to_string())
        || has_valid_stamp(contents)
}

/// Fails unless writing to `path` would lose nothing of the user's.
pub(crate) fn ensure_replaceable(archive: &Archive, path: &Path) -> Result<()> {
    let exists = path.symlink_metadata().is_ok();
    ensure!(
        !exists || is_unedited_bundle(archive, path),
        "{} exists, and is not a bundle or has been edited; remove it, or choose another file",
        path.display()
    );
    Ok(())
}

/// Writes `bundle` to `path`. Fails if anything other than an unedited bundle is there.
pub(crate) fn save(archive: &Archive, path: &Path, bundle: &Bundle) -> Result<()> {
    let is_new = files::create_if_absent(path, bundle.source.as_bytes())?;
    if !is_new {
        // The caller has checked the file, but it may have been edited while the bundle was judged.
        ensure_replaceable(archive, path)?;
        files::write_atomically(path, &bundle.source)?;
    }
    // An unchanged program has no line with its checksum, so the cache keeps the checksum.
    if bundle.is_verbatim {
        let checksum = Digest::of(&bundle.source).to_string();
        files::write_atomically(&checksum_file(archive, path), checksum)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_breaks_the_stamp() {
        let bundle = with_stamp("fn main() {}\n");
        assert!(has_valid_stamp(&bundle));
        assert!(has_valid_stamp(bundle.replace('\n', "\r\n")));
        for edited in [
            bundle.replace("{}", "{ }"),
            format!("{bundle}// mine\n"),
            String::new(),
        ] {
            assert!(!has_valid_stamp(&edited), "{edited}");
        }
    }
}
