//! Leaves out of a large library what one problem cannot be using, so that an edit need not wait for it.
//!
//! Nothing checks the result but the compiler, so this is far more cautious than a bundle's pruning. An
//! item goes only if its name occurs nowhere in what stays, and an `impl` only with its type or its
//! trait. Neither can change what the rest means. Each is blanked, so that lines and columns stay.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::archive::modules::shape::{Reference, Shape};

/// A library of fewer bytes compiles in a few hundredths of a second.
const WORTH_IT: usize = 12_000;

/// What acts without being named.
const ESSENTIAL: [&str; 5] =
    ["global_allocator", "used", "no_mangle", "export_name", "link_section"];

/// The trimmed text of each file of the library at `root`, for a problem with this source. `None` if
/// that would gain little, or some code is out of sight.
pub(super) fn trimmed(root: &Path, problem: &str) -> Option<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    read(root, &root.with_file_name(""), &mut files)?;
    let problem = Some(Shape::of(problem)).filter(|it| it.references().is_empty())?;
    if files.iter().map(|(_, text)| text.len()).sum::<usize>() < WORTH_IT {
        return None;
    }
    let shapes = Vec::from_iter(files.iter().map(|(_, text)| Shape::of(text)));
    let unused = unused(&shapes, &problem);
    let blanked = |(index, (file, text)): (usize, &(PathBuf, String))| {
        let mut bytes = text.clone().into_bytes();
        for (_, range) in unused.iter().filter(|(own, _)| *own == index) {
            bytes[range.clone()]
                .iter_mut()
                .filter(|byte| **byte != b'\n')
                .for_each(|byte| *byte = b' ');
        }
        Some((file.clone(), String::from_utf8(bytes).ok()?))
    };
    files.iter().enumerate().map(blanked).collect()
}

/// Adds `file`, and those of its modules, which lie in `folder`.
fn read(file: &Path, folder: &Path, files: &mut Vec<(PathBuf, String)>) -> Option<()> {
    let text = fs::read_to_string(file).ok()?;
    let shape = Some(Shape::of(&text)).filter(|shape| shape.is_whole)?;
    files.push((file.into(), text.clone()));
    shape.references().into_iter().try_for_each(|reference| {
        let Reference::Module { name, is_inline: false, .. } = reference else { return None };
        let (inner, flat) = (folder.join(name), folder.join(format!("{name}.rs")));
        read(&if flat.exists() { flat } else { inner.join("mod.rs") }, &inner, files)
    })
}

/// A stretch of one file that stays or goes as a whole.
struct Piece<'a> {
    file: usize,
    bytes: Range<usize>,
    /// It stays once one of these names occurs. With none, it needs no mention.
    names: Vec<&'a str>,
    /// And only if each of these does, as far as they are the library's types and traits.
    subjects: Vec<&'a str>,
    mentions: Vec<&'a str>,
}

struct Splitter<'s, 'a> {
    shape: &'s Shape<'a>,
    file: usize,
    pieces: &'s mut Vec<Piece<'a>>,
    /// The names of the library's types and traits.
    defined: &'s mut HashSet<&'a str>,
}

/// The places, in bytes, of all that `problem` cannot be using.
fn unused(library: &[Shape<'_>], problem: &Shape<'_>) -> Vec<(usize, Range<usize>)> {
    let (mut pieces, mut defined) = (Vec::new(), HashSet::new());
    for (file, shape) in library.iter().enumerate() {
        Splitter { shape, file, pieces: &mut pieces, defined: &mut defined }
            .split(0..shape.len(), None);
    }
    let mut mentioned = HashSet::<&str>::from_iter(problem.words(0..problem.len()));
    // `write!` calls it without naming it.
    mentioned.insert("write_fmt");
    loop {
        let occurs = |name: &&str| mentioned.contains(name);
        let is_needed = |piece: &Piece<'_>| {
            (piece.names.is_empty() || piece.names.iter().any(occurs))
                && piece.subjects.iter().all(|name| occurs(name) || !defined.contains(name))
        };
        let (needed, rest): (Vec<_>, _) = pieces.into_iter().partition(is_needed);
        pieces = rest;
        if needed.is_empty() {
            return pieces.into_iter().map(|piece| (piece.file, piece.bytes)).collect();
        }
        mentioned.extend(needed.into_iter().flat_map(|piece| piece.mentions));
    }
}

impl<'a> Splitter<'_, 'a> {
    /// Divides the items of a module, or with `subjects` those of a type's own `impl`.
    fn split(&mut self, tokens: Range<usize>, subjects: Option<&[&'a str]>) {
        let (shape, mut start) = (self.shape, tokens.start);
        while start < tokens.end {
            if [shape.token(start), shape.token(start + 1)] == ["#", "!"] {
                start = shape.after(start + 2);
                continue;
            }
            let outer = || {
                std::iter::successors(Some(start), |&at| Some(shape.after(at)))
                    .take_while(|&at| at < tokens.end)
            };
            let is_prefix = |&at: &usize| {
                matches!(shape.token(at), "#" | "[" | "pub" | "(" | "unsafe" | "async")
                    || (shape.token(at) == "const"
                        && matches!(shape.token(at + 1), "fn" | "unsafe"))
            };
            let keyword = outer().find(|at| !is_prefix(at)).unwrap_or(start);
            let ends_in_braces =
                !matches!(shape.token(keyword), "const" | "static" | "type" | "use");
            let last = outer().find(|&at| {
                shape.token(at) == ";"
                    || (ends_in_braces
                        && shape.token(at) == "{"
                        && !matches!(shape.token(at - 1), "<" | "="))
            });
            let last = last.unwrap_or(tokens.end - 1);
            self.item(start..shape.after(last), keyword, last, subjects);
            start = shape.after(last);
        }
    }

    fn item(
        &mut self,
        tokens: Range<usize>,
        keyword: usize,
        last: usize,
        within: Option<&[&'a str]>,
    ) {
        let (shape, name) = (self.shape, self.shape.token(keyword + 1));
        let (mut names, mut subjects, mut own) =
            (Vec::new(), within.unwrap_or_default().to_vec(), tokens.clone());
        let body = last + 1..tokens.end - 1;
        match shape.token(keyword) {
            _ if shape.words(tokens.start..keyword).any(|word| ESSENTIAL.contains(&word)) => {}
            "mod" if shape.token(last) == "{" => return self.split(body, None),
            "mod" => return,
            "fn" => names.push(name),
            "struct" | "enum" | "trait" => {
                self.defined.insert(name);
                // A trait is used through the names of its members too.
                let members = body.filter(|&at| {
                    shape.token(keyword) == "trait"
                        && matches!(shape.token(at - 1), "fn" | "const" | "type")
                });
                names.extend(members.map(|at| shape.token(at)).chain([name]));
            }
            "impl" => {
                subjects = shape.subject_of_impl(keyword).unwrap_or_default();
                if !(keyword..last).any(|at| shape.token(at) == "for") {
                    self.split(body, Some(&subjects));
                    own.end = last;
                }
            }
            "use" => return self.imports(tokens, keyword),
            _ => {}
        }
        let bytes = self.bytes(&tokens);
        self.pieces.push(Piece {
            file: self.file,
            bytes,
            names,
            subjects,
            mentions: shape.words(own).collect(),
        });
    }

    /// Where an item is, with the comments above it.
    fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = tokens.start.checked_sub(1).map_or(0, |before| self.shape.range(before).end);
        start..self.shape.range(tokens.end - 1).end
    }

    /// An import of one of the library's own types goes with that type. Any other counts as a mention.
    fn imports(&mut self, tokens: Range<usize>, keyword: usize) {
        let shape = self.shape;
        for at in keyword + 1..tokens.end {
            let (name, next) = (shape.token(at), shape.token(at + 1));
            if !matches!(next, "," | "}" | ";")
                || shape.token(at - 1) == "as"
                || shape.words(at..at + 1).next().is_none()
            {
                let mentions = shape.words(at..at + 1).collect();
                self.pieces.push(Piece {
                    file: self.file,
                    bytes: 0..0,
                    names: Vec::new(),
                    subjects: Vec::new(),
                    mentions,
                });
                continue;
            }
            let first = (keyword..at)
                .rfind(|&at| matches!(shape.token(at), "{" | ","))
                .filter(|_| next != ";");
            let bytes = match first {
                Some(before) => {
                    shape.range(before).end..shape.range(at + usize::from(next == ",")).end
                }
                None => self.bytes(&tokens),
            };
            self.pieces.push(Piece {
                file: self.file,
                bytes,
                names: Vec::new(),
                subjects: vec![name],
                mentions: vec![name],
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_never_named_goes() {
        let library = "#![allow(x)] pub use a::{Kept, Gone, b::Gone as Other}; use a::Lost; use std::fmt::Write;
            pub mod a { /** doc */ #[derive(Debug)] pub struct Lost(u8); pub struct Kept; struct Gone;
                impl Lost { fn new() {} } impl<T: Bound> Drop for Kept { fn drop() { needed() } }
                impl Kept { pub const fn new() {} pub(crate) fn idle() { lost() } const N: u8 = { 1 }; } }
            trait Bound {} trait Ext { fn twice(); } impl Ext for u8 {} trait Idle { fn f(); } impl Idle for u8 {}
            fn needed() {} fn lost() {} fn shown() {} #[no_mangle] fn hook() {} each!(u8);";
        let problem = Shape::of("fn main() { Kept::new(); 1.twice(); println!(\"{shown:p}\") }");
        let gone = unused(&[Shape::of(library)], &problem)
            .into_iter()
            .map(|(_, bytes)| library[bytes].trim());
        let expected = [
            "use a::Lost;",
            "/** doc */ #[derive(Debug)] pub struct Lost(u8);",
            "fn new() {}",
            "impl Lost { fn new() {} }",
            "pub(crate) fn idle() { lost() }",
            "trait Idle { fn f(); }",
            "impl Idle for u8 {}",
            "fn lost() {}",
        ];
        assert_eq!(Vec::from_iter(gone), expected);
    }
}
