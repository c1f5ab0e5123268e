//! Finds the headers that C and C++ files ask for, whether or not those headers exist.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::fingerprint::{Fingerprint, is_system_file};
use crate::support::text;

/// The word that `#include`, `#include_next` and `__has_include` have in common.
const KEYWORD: &str = "include";

/// The headers that some files ask for.
#[derive(Default)]
pub(super) struct Includes {
    /// The name of each header, as a source spells it.
    pub names: BTreeSet<String>,
    /// The names that the user's own files give in quotes.
    pub quoted: BTreeSet<QuotedInclude>,
}

/// A header that is named in quotes. A compiler looks for it first beside the file that names it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QuotedInclude {
    /// The folder of the file that names the header.
    pub folder: PathBuf,
    pub name: String,
}

impl Includes {
    /// Returns the headers that the files among `fingerprints` ask for.
    ///
    /// Returns `None` if the headers cannot be known: a file cannot be read, or one of the user's
    /// files names a header by a macro.
    pub(super) fn of_files(fingerprints: &[Fingerprint]) -> Option<Self> {
        let mut includes = Self::default();
        for file in fingerprints.iter().filter_map(Fingerprint::file_read) {
            let is_user_file = !is_system_file(file);
            for header in File::open(file).and_then(header_names_in).ok()? {
                match header {
                    HeaderName::Quoted(name) if is_user_file => {
                        includes.names.insert(name.clone());
                        let folder = file.with_file_name("");
                        includes.quoted.insert(QuotedInclude { folder, name });
                    }
                    HeaderName::Quoted(name) | HeaderName::Angled(name) => {
                        includes.names.insert(name);
                    }
                    HeaderName::Macro if is_user_file => return None,
                    // A macro in a header of the system is ignored, so that programs which use that
                    // header can still be cached.
                    HeaderName::Macro => {}
                }
            }
        }
        Some(includes)
    }

    /// Returns whether `folder` has a header with one of the names that are asked for.
    pub(super) fn has_any_in(&self, folder: &Path) -> bool {
        self.names.iter().any(|name| folder.join(name).is_file())
    }
}

/// How an `#include` or a `__has_include` names its header.
#[derive(Debug, PartialEq)]
enum HeaderName {
    /// As in `#include "name"`.
    Quoted(String),
    /// As in `#include <name>`.
    Angled(String),
    /// As in `#include NAME`, where only the compiler knows what the macro stands for.
    Macro,
}

impl HeaderName {
    /// Reads the name at the start of `argument`, which is the text after a directive.
    fn parse(argument: &str) -> Self {
        if let Some(rest) = argument.strip_prefix('"')
            && let Some((name, _)) = rest.split_once('"')
        {
            return Self::Quoted(name.into());
        }
        if let Some(rest) = argument.strip_prefix('<')
            && let Some((name, _)) = rest.split_once('>')
        {
            return Self::Angled(name.into());
        }
        Self::Macro
    }
}

/// Returns every header that `source` asks for. A directive in a comment or in an unused branch of
/// an `#if` counts too, which does no harm.
fn header_names_in(source: impl Read) -> io::Result<Vec<HeaderName>> {
    let mut bytes = Vec::new();
    text::utf8_reader(source).read_to_end(&mut bytes)?;

    let mut names = Vec::new();
    for keyword_start in memchr::memmem::find_iter(&bytes, KEYWORD) {
        let before = last_line(&bytes[..keyword_start]);
        let after = first_line(&bytes[keyword_start + KEYWORD.len()..]);
        let before = String::from_utf8_lossy(before);
        let after = String::from_utf8_lossy(after);
        if let Some(argument) = directive_argument(&before, &after) {
            names.push(HeaderName::parse(argument));
        }
    }
    Ok(names)
}

/// Takes the parts of a line `before` and `after` the word `include`. If the word is part of a
/// directive that names a header, returns the text from that name on.
fn directive_argument<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let argument = after.strip_prefix("_next").unwrap_or(after).trim_start();
    if before.ends_with("__has_") {
        // Without a bracket, the source only asks whether the compiler has `__has_include`.
        return Some(argument.strip_prefix('(')?.trim_start());
    }
    if before.trim() == "#" {
        return Some(argument);
    }
    None
}

/// Returns the bytes before the first `\n`, or all of them if there is no `\n`.
fn first_line(bytes: &[u8]) -> &[u8] {
    match memchr::memchr(b'\n', bytes) {
        Some(newline) => &bytes[..newline],
        None => bytes,
    }
}

/// Returns the bytes after the last `\n`, or all of them if there is no `\n`.
fn last_line(bytes: &[u8]) -> &[u8] {
    match memchr::memrchr(b'\n', bytes) {
        Some(newline) => &bytes[newline + 1..],
        None => bytes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_found_in_every_spelling() {
        let source = "\u{feff}#include<a/b.h>\r\n  #  include_next \"c.h\" // include d\n\
                      #if defined(__has_include) && __has_include( <e> ) || __has_include(F)\n\
                      #include G\nint include(int);";
        let expected = [
            HeaderName::Angled("a/b.h".into()),
            HeaderName::Quoted("c.h".into()),
            HeaderName::Angled("e".into()),
            HeaderName::Macro,
            HeaderName::Macro,
        ];
        assert_eq!(header_names_in(source.as_bytes()).unwrap(), expected);
    }
}
