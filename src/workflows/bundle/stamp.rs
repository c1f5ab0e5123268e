//! Shows that casebook wrote a file and nobody changed it, so that it may be replaced.
//!
//! A bundle says so in its last line. A program that is its own bundle has a note in the cache.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Bundle;
use crate::archive::Archive;
use crate::support::{Digest, files, paths};

const PREFIX: &str = "// Bundled by casebook, checksum ";

/// Adds the last line to `source`, which ends with a line break.
pub(super) fn stamped(source: &str) -> String {
    format!("{source}{PREFIX}{}\n", Digest::of(source))
}

/// Whether `contents` are a bundle as it was written, so that replacing it loses nothing.
fn is_untouched_bundle(contents: impl AsRef<[u8]>) -> bool {
    let Ok(text) = std::str::from_utf8(contents.as_ref()) else {
        return false;
    };
    // git may have changed its line ends, which rustc does not see either.
    let text = text.replace("\r\n", "\n");
    text.rsplit_once(PREFIX)
        .is_some_and(|(source, _)| stamped(source) == text)
}

fn note_on(archive: &Archive, path: &Path) -> PathBuf {
    archive
        .cache
        .join("bundles")
        .join(Digest::of_value(&paths::real(path).ok()).to_string())
}

/// Fails unless writing to `path` would lose nothing of the user's.
pub(crate) fn ensure_replaceable(archive: &Archive, path: &Path) -> Result<()> {
    let is_untouched = |contents: Vec<u8>| {
        let noted = fs::read_to_string(note_on(archive, path));
        noted.is_ok_and(|noted| noted == Digest::of(&contents).to_string())
            || is_untouched_bundle(contents)
    };
    ensure!(
        path.symlink_metadata().is_err()
            || (path.is_file() && fs::read(path).is_ok_and(is_untouched)),
        "{} exists, and is not a bundle as casebook wrote it; remove it, or name another file",
        path.display()
    );
    Ok(())
}

pub(crate) fn save(archive: &Archive, path: &Path, bundle: &Bundle) -> Result<()> {
    if !files::create_new(path, bundle.source.as_bytes())? {
        // Again, since it may have been edited while the bundle was being judged.
        ensure_replaceable(archive, path)?;
        files::write_atomically(path, &bundle.source)?;
    }
    if bundle.is_verbatim {
        files::write_atomically(
            &note_on(archive, path),
            Digest::of(&bundle.source).to_string(),
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_breaks_the_stamp() {
        let bundle = stamped("fn main() {}\n");
        assert!(is_untouched_bundle(&bundle) && is_untouched_bundle(bundle.replace('\n', "\r\n")));
        for edited in [
            bundle.replace("{}", "{ }"),
            format!("{bundle}// mine\n"),
            String::new(),
        ] {
            assert!(!is_untouched_bundle(&edited), "{edited}");
        }
    }
}
