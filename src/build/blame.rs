//! Decides whether a failed build is the fault of the source or of the machine.
//!
//! Four things decide: the compiler's exit status, the form of its first error line, what the
//! machine is short of, and whether the compiler still accepts an empty program.
//!
//! A compiler quotes the source, so a source can put any phrase into the message. The message is
//! therefore never searched for a phrase such as "out of memory". All that counts is how the first
//! error line begins: with a place in a source, or without one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::folders::cannot_write_in;
use super::tool::ToolOutput;
use crate::execute::End;
use crate::model::{BuildError, CompileError, Shortage};
use crate::support::{Diagnostic, os};

/// The exit code with which each compiler that casebook knows refuses a source.
const REFUSAL_EXIT_CODE: i32 = 1;

/// Compilers make do with a stack of this ordinary size, in bytes.
const ENOUGH_STACK: u64 = 8 << 20;

/// A linker that has this many bytes of address space, or may write a file of this many bytes,
/// refuses a program for reasons of its own.
const ENOUGH_ADDRESS_SPACE: u64 = 4 << 30;
const ENOUGH_FILE_SIZE: u64 = 256 << 20;

/// Repeats a failed build on a source that is known to be correct.
pub(super) type CompileEmptyProgram<'a> = &'a dyn Fn() -> Result<ToolOutput, BuildError>;

/// Returns the error for a compiler that has `failed` to build into `folder`. The error is
/// `BuildError::Compile` only if the source is to blame.
///
/// `compile_empty_program` repeats the build on a correct source, to show whether the compiler
/// works at all. It is `None` for a compiler that casebook does not know. Any exit code of such a
/// compiler counts as a refusal of the source.
pub(super) fn blame(
    failed: &ToolOutput,
    folder: &Path,
    compile_empty_program: Option<CompileEmptyProgram<'_>>,
) -> BuildError {
    let is_known_compiler = compile_empty_program.is_some();
    let first_error = find_first_error(&failed.message).unwrap_or(ErrorLine {
        index: 0,
        kind: ErrorKind::WithoutPlace,
    });
    let has_refused = match failed.end {
        End::Code(code) => code == REFUSAL_EXIT_CODE || !is_known_compiler,
        End::Crash(..) => false,
    };
    let has_source_location = has_refused && first_error.kind == ErrorKind::AtPlace;

    let shortage = if has_source_location {
        // Of all shortages, only a full disk can make a compiler fail at a place in the source.
        find_full_disk(failed, folder)
    } else {
        find_shortage(failed, folder)
    };
    if let Some(shortage) = shortage {
        return shortage_error(failed, &shortage);
    }

    let reports_own_failure = is_known_compiler && first_error.kind == ErrorKind::ToolFailure;
    if !has_refused || reports_own_failure {
        return broken_compiler_error(&failed.tool_name, "failed abnormally", &failed.message);
    }

    // An error without a place, such as a linker's, may come from the source or from a broken
    // installation. An empty program tells the two apart.
    if !has_source_location && let Some(compile_empty_program) = compile_empty_program {
        match compile_empty_program() {
            Ok(output) if output.succeeded() => {}
            Ok(output) => {
                let symptom = "fails on an empty program too";
                return broken_compiler_error(&failed.tool_name, symptom, &output.message);
            }
            Err(error) => return error,
        }
    }

    BuildError::Compile(CompileError {
        log: failed.message.clone(),
        first_error_line: first_error.index,
        has_source_location,
    })
}

/// Makes a temporary folder in `parent` that holds one source, called `file_name`, with `text`.
pub(super) fn write_empty_program(parent: &Path, file_name: &Path, text: &str) -> Result<TempDir> {
    let folder = tempfile::tempdir_in(parent).with_context(|| cannot_write_in(parent))?;
    fs::write(folder.path().join(file_name), text).with_context(|| cannot_write_in(parent))?;
    Ok(folder)
}

/// Returns the error that blames the compiler itself. `symptom` follows the compiler's name.
fn broken_compiler_error(tool_name: &str, symptom: &str, message: &str) -> BuildError {
    let text = format!("`{tool_name}` {symptom}, so the fault is not in your source:\n{message}");
    Diagnostic::new(text).into()
}

/// Returns the error that blames a `shortage` of the machine for a tool that has `failed`.
pub(super) fn shortage_error(failed: &ToolOutput, shortage: &Shortage) -> BuildError {
    let text = format!(
        "`{}` failed, and {shortage}\n{}",
        failed.tool_name, failed.message
    );
    Diagnostic::new(text).into()
}

/// Returns the first shortage of the machine that can explain why a tool has `failed` to write
/// `output_path`, or `None` if the machine had enough of everything.
pub(super) fn find_shortage(failed: &ToolOutput, output_path: &Path) -> Option<Shortage> {
    if let Some(full_disk) = nearly_full_disk(output_path) {
        return Some(full_disk);
    }

    let has_reported_error = failed.end == End::Code(REFUSAL_EXIT_CODE)
        && find_first_error(&failed.message)
            .is_some_and(|error| error.kind != ErrorKind::ToolFailure);
    for shortage in &failed.shortages {
        let can_explain_failure = match shortage {
            Shortage::Stack(bytes) => *bytes < ENOUGH_STACK,
            // If the tool has reported an ordinary error, only a low limit can be the cause.
            Shortage::AddressSpace(bytes) if has_reported_error => *bytes < ENOUGH_ADDRESS_SPACE,
            Shortage::FileSize(bytes) if has_reported_error => *bytes < ENOUGH_FILE_SIZE,
            // Any other shortage can explain the failure, and so can any limit on address space or
            // file size if the tool has reported no ordinary error.
            _ => true,
        };
        if can_explain_failure {
            return Some(shortage.clone());
        }
    }
    None
}

/// Returns a disk that is nearly full now, or was so when a tool `failed` to write `output_path`.
fn find_full_disk(failed: &ToolOutput, output_path: &Path) -> Option<Shortage> {
    if let Some(full_disk) = nearly_full_disk(output_path) {
        return Some(full_disk);
    }
    failed
        .shortages
        .iter()
        .find(|shortage| matches!(shortage, Shortage::Disk(_)))
        .cloned()
}

/// Returns a shortage if the disk of `output_path`, or the disk of temporary files, is nearly full.
fn nearly_full_disk(output_path: &Path) -> Option<Shortage> {
    let output_folder = output_path.parent().unwrap_or(output_path);
    [output_folder.to_owned(), std::env::temp_dir()]
        .into_iter()
        .find(|folder| os::is_disk_nearly_full(folder))
        .map(Shortage::Disk)
}

/// A line of a compiler's message that begins an error.
#[derive(Debug, PartialEq)]
struct ErrorLine {
    /// The index of the line in the message, from 0.
    index: usize,
    kind: ErrorKind,
}

#[derive(Debug, PartialEq)]
enum ErrorKind {
    /// The error has a file and a line, as in `a.c:7:3: error: …`.
    AtPlace,
    /// The error has no place in a source, as an error of the linker has none.
    WithoutPlace,
    /// A tool says that it cannot go on, as in `g++: fatal error: Killed`.
    ToolFailure,
}

/// Returns the first line of `message` that begins an error, in the style of rustc or in the style
/// of gcc and javac. Quoted source is never taken for that line: a quote is indented, or follows a
/// line number and a `|`, or comes after the first error.
fn find_first_error(message: &str) -> Option<ErrorLine> {
    let lines: Vec<&str> = message.lines().collect();
    for (index, line) in lines.iter().enumerate() {
        if line.starts_with("error:") || line.starts_with("error[") {
            let kind = rustc_error_kind(&lines[index + 1..]);
            return Some(ErrorLine { index, kind });
        }
        if let Some(kind) = gcc_error_kind(line) {
            return Some(ErrorLine { index, kind });
        }
    }
    None
}

/// Returns the kind of an error of rustc, given the lines after its first line. rustc gives the
/// place in one of the indented lines that follow, as `--> FILE:LINE`.
fn rustc_error_kind(following_lines: &[&str]) -> ErrorKind {
    let has_place = following_lines
        .iter()
        .take_while(|line| line.starts_with(' '))
        .any(|line| line.trim_start().starts_with("--> "));
    if has_place {
        ErrorKind::AtPlace
    } else {
        ErrorKind::WithoutPlace
    }
}

/// Returns the kind of the error that `line` begins in the style of gcc, `WHERE: error: WHAT`.
/// Returns `None` if the line is something else, such as a warning or quoted source.
fn gcc_error_kind(line: &str) -> Option<ErrorKind> {
    const ERROR: &str = ": error: ";
    const FATAL_ERROR: &str = ": fatal error: ";
    const MARKERS: [&str; 5] = [ERROR, FATAL_ERROR, ": warning: ", ": note: ", " | "];

    if line.starts_with(' ') {
        return None;
    }
    // Only the first marker in the line is the compiler's own. A later marker may be quoted source.
    let (position, marker) = MARKERS
        .into_iter()
        .filter_map(|marker| Some((line.find(marker)?, marker)))
        .min()?;
    if marker != ERROR && marker != FATAL_ERROR {
        return None;
    }

    let follows_line_number = line[..position]
        .rsplit_once(':')
        .is_some_and(|(_file, number)| number.parse::<u32>().is_ok());
    if follows_line_number {
        Some(ErrorKind::AtPlace)
    } else if marker == FATAL_ERROR {
        Some(ErrorKind::ToolFailure)
    } else {
        Some(ErrorKind::WithoutPlace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_first_error(message: &str, index: usize, kind: ErrorKind) {
        assert_eq!(find_first_error(message), Some(ErrorLine { index, kind }));
    }

    #[test]
    fn quoted_source_begins_no_error() {
        let gcc = "a.c: In function 'error':\na.c:1:9: warning: x: error: y\n\
                   10001 | a:1: error: b\na.c:7:3: error: no";
        assert_first_error(gcc, 3, ErrorKind::AtPlace);

        let rustc = "warning: error\n --> a.rs:1:1\nerror[E0425]: no\n --> a.rs:2:1";
        assert_first_error(rustc, 2, ErrorKind::AtPlace);
    }

    #[test]
    fn the_errors_of_tools_have_no_place() {
        let linker = "error: linking failed\n  |\n\n --> a";
        assert_first_error(linker, 0, ErrorKind::WithoutPlace);
        assert_first_error("g++: fatal error: Killed", 0, ErrorKind::ToolFailure);
    }
}
