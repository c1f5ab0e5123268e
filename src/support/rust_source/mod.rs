//! Reads Rust sources without compiling them: their text, their tokens and the files that they
//! name.
//!
//! The build script of `problems/` is compiled with this folder too, so the folder uses only `std`.
//! A new file here must be added to the list of copied files in `archive/scaffold.rs`.

mod lexer;
mod module_files;
mod references;
mod scanned;

use std::path::Path;
use std::{fs, io};

pub(crate) use self::module_files::{ModuleFile, ModuleFolders, ModuleLookup};
pub(crate) use self::references::Reference;
pub(crate) use self::scanned::ScannedSource;

/// Returns the text of a source file without its byte-order mark, which rustc ignores too.
/// Fails, as rustc does, if the file is not UTF-8.
pub(crate) fn read(file: &Path) -> io::Result<String> {
    let text = fs::read_to_string(file)?;
    Ok(without_byte_order_mark(&text).to_owned())
}

/// Returns the text of a source file without its byte-order mark, and with U+FFFD in place of bytes
/// that are not UTF-8.
pub(crate) fn read_lossy(file: &Path) -> io::Result<String> {
    let bytes = fs::read(file)?;
    Ok(without_byte_order_mark(&String::from_utf8_lossy(&bytes)).to_owned())
}

fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_read_without_its_byte_order_mark() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("main.rs");

        fs::write(&file, "\u{feff}mod a;\r\n").unwrap();
        assert_eq!(read(&file).unwrap(), "mod a;\r\n");

        fs::write(&file, b"\xef\xbb\xbf// \xff").unwrap();
        assert!(read(&file).is_err());
        assert_eq!(read_lossy(&file).unwrap(), "// \u{fffd}");
    }
}
