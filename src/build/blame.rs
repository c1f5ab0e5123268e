//! Whether a failed build is the source's fault or the machine's.
//!
//! A compiler quotes the source, so no word of its message decides that. Its exit status does, and
//! the state of the machine, and whether it still compiles a source that is known to be sound.

use std::path::Path;

use super::tool::Ended;
use crate::execute::End;
use crate::model::{BuildError, CompileError, Shortage};
use crate::support::{Diagnostic, os};

/// The same build on a sound source. Only a compiler that casebook knows has one.
pub(super) type Control<'a> = &'a dyn Fn() -> Result<Ended, BuildError>;

/// The error for a compiler that has failed to fill `folder`.
pub(super) fn blame(failed: &Ended, folder: &Path, control: Option<Control<'_>>) -> BuildError {
    let (first_error, opening) = first_error(&failed.words).unwrap_or((0, Opening::Unplaced));
    // Each compiler that casebook knows refuses a source with exit code 1.
    let refused = matches!(failed.end, End::Code(code) if code == 1 || control.is_none());
    let is_placed = refused && opening == Opening::Placed;
    if let Some(error) = starved(failed, folder, is_placed) {
        return error;
    }
    let broken = |how: &str, words: &str| {
        Diagnostic::new(format!(
            "`{}` {how}, so the source is not to blame:\n{words}",
            failed.name
        ))
        .into()
    };
    if !refused || (opening == Opening::OfItself && control.is_some()) {
        return broken("broke down", &failed.words);
    }
    match control.filter(|_| !is_placed).map(|control| control()) {
        Some(Err(error)) => error,
        Some(Ok(sound)) if !sound.succeeded() => {
            broken("fails on an empty program too", &sound.words)
        }
        _ => BuildError::Compile(CompileError {
            log: failed.words.clone(),
            first_error,
            is_placed,
        }),
    }
}

/// The error for a tool that has failed while the machine was short of something. Only a full disk
/// can make it fail at a place in the source.
pub(super) fn starved(failed: &Ended, folder: &Path, is_placed: bool) -> Option<BuildError> {
    let disks = [
        folder.parent().unwrap_or(folder).into(),
        std::env::temp_dir(),
    ];
    let disk = disks
        .into_iter()
        .find(|it| os::is_nearly_full(it))
        .map(Shortage::Disk);
    let has_refused = failed.end == End::Code(1)
        && first_error(&failed.words).is_some_and(|it| it.1 != Opening::OfItself);
    let cause = disk
        .iter()
        .chain(&failed.shortages)
        .find(|shortage| match shortage {
            Shortage::Disk(_) => true,
            _ if is_placed => false,
            // Compilers make do with an ordinary stack, and a linker that has this much refuses a
            // program for reasons of its own.
            Shortage::Stack(bytes) => *bytes < 8 << 20,
            Shortage::AddressSpace(bytes) if has_refused => *bytes < 4 << 30,
            Shortage::FileSize(bytes) if has_refused => *bytes < 256 << 20,
            _ => true,
        })?;
    Some(
        Diagnostic::new(format!(
            "`{}` failed, and {cause}\n{}",
            failed.name, failed.words
        ))
        .into(),
    )
}

/// How an error's line opens.
#[derive(Debug, PartialEq)]
enum Opening {
    /// With a file and a line.
    Placed,
    Unplaced,
    /// With the name of a tool that cannot go on.
    OfItself,
}

/// The first line that opens an error, in the manner of rustc or of gcc and javac. Quoted source is
/// indented, or has a gutter, or comes later.
fn first_error(log: &str) -> Option<(usize, Opening)> {
    let lines: Vec<&str> = log.lines().collect();
    let opening = |index: usize| {
        let line = lines[index];
        if line.starts_with("error:") || line.starts_with("error[") {
            let mut rest = lines[index + 1..]
                .iter()
                .take_while(|line| line.starts_with(' '));
            let placed = rest.any(|line| line.trim_start().starts_with("--> "));
            return Some(if placed {
                Opening::Placed
            } else {
                Opening::Unplaced
            });
        }
        let marks = [
            ": error: ",
            ": fatal error: ",
            ": warning: ",
            ": note: ",
            " | ",
        ];
        let (at, mark) = marks
            .iter()
            .filter_map(|mark| Some((line.find(mark)?, *mark)))
            .min()?;
        let number = line[..at]
            .rsplit_once(':')
            .map(|(_, number)| number.parse::<u32>());
        match (mark, number) {
            _ if line.starts_with(' ') || !mark.ends_with("error: ") => None,
            (_, Some(Ok(_))) => Some(Opening::Placed),
            (": fatal error: ", _) => Some(Opening::OfItself),
            _ => Some(Opening::Unplaced),
        }
    };
    (0..lines.len()).find_map(|index| Some((index, opening(index)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_source_opens_no_error() {
        let gcc = "a.c: In function 'error':\na.c:1:9: warning: x: error: y\n10001 | a:1: error: b\na.c:7:3: error: no";
        assert_eq!(first_error(gcc), Some((3, Opening::Placed)));
        let rustc = "warning: error\n --> a.rs:1:1\nerror[E0425]: no\n --> a.rs:2:1";
        assert_eq!(first_error(rustc), Some((2, Opening::Placed)));
        assert_eq!(
            first_error("error: linking failed\n  |\n\n --> a"),
            Some((0, Opening::Unplaced))
        );
        assert_eq!(
            first_error("g++: fatal error: Killed"),
            Some((0, Opening::OfItself))
        );
    }
}
