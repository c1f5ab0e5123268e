//! Builds a folder that has scripts of its own: a `run` script, or a `build` script that makes one.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::BuildRequest;
use crate::build::blame::blame;
use crate::build::fingerprint::{Fingerprint, search_path_fingerprints};
use crate::build::folders::{cannot_write, create_parent_folder};
use crate::build::sandbox::{self, NeededPaths};
use crate::build::{Builder, tool};
use crate::execute::{Program, ProgramProperties, RunTimeFiles};
use crate::model::{BuildError, CompileError};
use crate::support::{Digest, files, os, paths, text};

const BUILD_SCRIPT: &str = "build";
const RUN_SCRIPT: &str = "run";

/// Returns whether `folder` has a `build` script or a `run` script.
pub(super) fn has_scripts(folder: &Path) -> bool {
    folder.join(BUILD_SCRIPT).is_file() || folder.join(RUN_SCRIPT).is_file()
}

impl Builder<'_> {
    /// Copies the `files` of the requested folder into the cache, and runs the `build` script in
    /// the copy, unless the cache is current. The returned program is the copy's `run` script.
    pub(super) fn build_scripted_program(
        &self,
        request: &BuildRequest<'_>,
        files: &[PathBuf],
    ) -> Result<Program, BuildError> {
        let key = Digest::of_value(&(files, search_path_fingerprints(), self.sandbox.digest()));
        let folder = self.cache.get_or_build(request.slot, key, |folder| {
            copy_program(files, &request.source.path, folder)?;
            self.run_build_script(request, folder)?;
            check_run_script(folder)?;
            Ok(Some(files.iter().map(Fingerprint::content).collect()))
        })?;

        let argv = command_for_script(&folder.join(RUN_SCRIPT))?;
        let needed = paths_for_scripts(request);
        let sources = sandbox::user_module_folders();
        let mut installations = needed.installations.clone();
        installations.retain(|path| !sources.contains(path));
        let run_time_files = RunTimeFiles {
            sources,
            installations,
            library_folders: Vec::new(),
        };
        let confinement = self.sandbox.confine(|| NeededPaths {
            own_paths: vec![folder.clone()],
            ..needed
        });
        Ok(Program::Outside {
            argv,
            env: Vec::new(),
            properties: ProgramProperties {
                text_mode: true,
                ..ProgramProperties::default()
            },
            own_files: Default::default(),
            run_time_files: run_time_files.into(),
            confinement,
        })
    }

    /// Runs the `build` script in `folder`, if there is such a script. Fails if the script fails.
    fn run_build_script(
        &self,
        request: &BuildRequest<'_>,
        folder: &Path,
    ) -> Result<(), BuildError> {
        let script = folder.join(BUILD_SCRIPT);
        if !script.is_file() {
            return Ok(());
        }
        let mut call = self.tool_call(command_for_script(&script)?, folder);
        call.confinement = self.sandbox.confine(|| paths_for_scripts(request));
        let output = call.run(request.executor)?;
        if output.succeeded() {
            return Ok(());
        }
        // A script may call any compiler, so there is no empty program to try.
        let compile_empty_program = None;
        Err(blame(&output, folder, compile_empty_program))
    }
}

/// Returns the installations of the programs that the two scripts of the requested folder name.
///
/// The original scripts are read, and not the copies. A `run` that `build` has made is not the
/// user's own text, so what it names must not be opened to it.
fn paths_for_scripts(request: &BuildRequest<'_>) -> NeededPaths {
    let source = request.source;
    let mut scripts = fs::read(source.path.join(BUILD_SCRIPT)).unwrap_or_default();
    scripts.push(b'\n');
    scripts.extend(fs::read(source.path.join(RUN_SCRIPT)).unwrap_or_default());
    let script_text = text::escape_invalid_utf8(scripts);

    let is_imported = source.package.is_some();
    let installations = if is_imported {
        sandbox::paths_named_by_script(&script_text)
    } else {
        sandbox::paths_named_by_user_script(&script_text)
    };
    NeededPaths {
        installations,
        hidden: request.hidden.clone(),
        ..NeededPaths::default()
    }
}

/// Copies `files` from the folder `from` to the folder `to`, and makes each copy executable.
fn copy_program(files: &[PathBuf], from: &Path, to: &Path) -> Result<()> {
    for original in files {
        let copy = to.join(paths::relative_to(original, from));
        create_parent_folder(&copy).with_context(|| cannot_write(&copy))?;
        let copied = if copy == to.join(BUILD_SCRIPT) || copy == to.join(RUN_SCRIPT) {
            copy_script(original, &copy)
        } else {
            files::copy(original, &copy)
        };
        copied.with_context(|| cannot_write(&copy))?;
        os::make_executable(&copy).with_context(|| cannot_write(&copy))?;
    }
    Ok(())
}

/// Copies a `build` or `run` file so that the system can start the copy.
///
/// No system starts a script whose `#!` line was saved with a byte-order mark or with CRLF. So if
/// decoding changes the `#!` line, the decoded text is written. Any other file keeps its bytes,
/// because it may be an executable, or a script that carries binary data.
fn copy_script(original: &Path, copy: &Path) -> io::Result<()> {
    let saved = fs::read(original)?;
    let decoded = text::read_normalized(saved.as_slice())?;
    if decoded.starts_with(b"#!") && first_line(&decoded) != first_line(&saved) {
        fs::write(copy, decoded)
    } else {
        files::copy(original, copy)
    }
}

/// Returns the bytes before the first `\n`.
fn first_line(bytes: &[u8]) -> &[u8] {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    lines.next().unwrap_or_default()
}

/// Fails with a compile error unless `folder` has a `run` file that can be started.
fn check_run_script(folder: &Path) -> Result<(), BuildError> {
    let script = folder.join(RUN_SCRIPT);
    // On Windows a script is given to a shell, so any file will do.
    let can_start = os::find_executable(&script).is_some() || (cfg!(windows) && script.is_file());
    if can_start {
        return Ok(());
    }
    Err(BuildError::Compile(CompileError {
        log: "the `build` script did not create an executable `run`".into(),
        ..CompileError::default()
    }))
}

/// Returns the command that runs `script`. Windows starts no script by itself, so there the command
/// is a shell. Fails if a shell is needed and none is installed.
fn command_for_script(script: &Path) -> Result<Vec<OsString>> {
    if let Some(executable) = os::find_executable(script) {
        return Ok(vec![executable.into()]);
    }
    let shell = tool::which("sh")
        .context("a `build` or `run` script needs `sh` on the PATH; use Git Bash, which has one")?;
    Ok(vec![
        shell.into(),
        paths::with_forward_slashes(script).into(),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the bytes that [`copy_script`] writes for a file with the bytes `saved`.
    fn copy_of(saved: &[u8]) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let original = folder.path().join("original");
        let copy = folder.path().join("copy");
        fs::write(&original, saved).unwrap();
        copy_script(&original, &copy).unwrap();
        fs::read(copy).unwrap()
    }

    #[test]
    fn a_script_from_windows_is_decoded() {
        assert_eq!(copy_of(b"#!/bin/sh\r\nls\r\n"), b"#!/bin/sh\nls\n");
        assert_eq!(
            copy_of(b"\xef\xbb\xbf#!/bin/sh\nls\r\n"),
            b"#!/bin/sh\nls\n"
        );
    }

    #[test]
    fn binary_data_keeps_its_bytes() {
        let executable = b"\x7fELF\r\n\xff";
        assert_eq!(copy_of(executable), executable);
        let script_with_data = b"#!/bin/sh\nexit\n\xff\r\n";
        assert_eq!(copy_of(script_with_data), script_with_data);
    }
}
