//! Names the places in an executable, inlined functions included, and tells the user's from others.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::archive::Archive;
use crate::build::{find_command, is_system_file, restore_main_name};
use crate::execute::{End, Executor, Job, JobRole, Program};
use crate::model::{Code, Frame, Limits};
use crate::support::{Blob, paths, text};

/// The limits of a tool that reads an executable or its samples.
pub(crate) const TOOL_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    memory: 8 << 30,
    output: 4 << 30,
};

const ADDR2LINE_STACK_BYTES: u64 = 64 << 20;

/// Knows which files are one solution's own, as opposed to casebook's or the system's.
#[derive(Clone, Copy)]
pub(crate) struct SolutionFiles<'a> {
    pub archive: &'a Archive,
    pub code: &'a Code,
}

impl SolutionFiles<'_> {
    /// Returns the frame of a function at `FILE:LINE`. It has a place only in the user's own code.
    pub(crate) fn frame(self, function: &str, file_and_line: &str) -> Frame {
        // The optimiser can leave a library's function with a line of its caller.
        let is_library = function.starts_with("core::") || function.starts_with("alloc::");
        let place = if is_library {
            None
        } else {
            self.own_place(file_and_line)
        };
        let function = if place.is_some() {
            own_function_name(function)
        } else {
            restore_main_name(function)
        };
        Frame { function, place }
    }

    /// Returns the file, from the archive's root, and the line of `FILE:LINE`. Returns `None`
    /// unless the file is the user's own.
    pub(super) fn own_place(self, file_and_line: &str) -> Option<(PathBuf, usize)> {
        // `addr2line` may add ` (discriminator 2)` to a line.
        let file_and_line = file_and_line.split(" (discriminator").next()?;
        let (file, line) = file_and_line.rsplit_once(':')?;
        let file = paths::canonical(self.archive.root.join(file)).ok()?;
        if !self.is_own_file(&file) {
            return None;
        }
        Some((
            self.archive.display_path(&file).into(),
            line.parse().unwrap_or(0),
        ))
    }

    /// Whether a file is the user's own: it is part of the solution's source, or it belongs neither
    /// to casebook nor to the system.
    fn is_own_file(self, real_path: &Path) -> bool {
        if let Some(source) = self.code.source()
            && paths::canonical(&source.path).is_ok_and(|source| real_path.starts_with(source))
        {
            return true;
        }
        let root = &self.archive.root;
        let is_casebooks = real_path.starts_with(&self.archive.cache)
            || real_path.starts_with(root.join(".casebook"))
            || real_path.starts_with(root.join("src/plugin"));
        !is_casebooks && !is_system_file(real_path)
    }

    /// Returns the frames at each address of an executable. An address has several where functions
    /// were inlined, and the innermost comes first.
    pub(crate) fn frames_at(
        self,
        executor: &dyn Executor,
        executable: &Path,
        addresses: BTreeSet<u64>,
    ) -> Result<HashMap<u64, Vec<Frame>>> {
        let output = self.run_addr2line(executor, executable, &addresses)?;

        // For each address there is a line `0xADDRESS`, and then two lines for each frame: the
        // function, and `FILE:LINE`.
        let mut frames_by_address = HashMap::new();
        for entry in format!("\n{output}").split("\n0x").skip(1) {
            let lines: Vec<&str> = entry.lines().collect();
            let address = u64::from_str_radix(lines[0], 16).unwrap_or(0);
            let frames = lines[1..]
                .chunks_exact(2)
                .map(|pair| self.frame(pair[0], pair[1]));
            frames_by_address.insert(address, frames.collect());
        }
        Ok(frames_by_address)
    }

    fn run_addr2line(
        self,
        executor: &dyn Executor,
        executable: &Path,
        addresses: &BTreeSet<u64>,
    ) -> Result<String> {
        // The flags ask for each address, its functions, the inlined ones too, and demangled names.
        let argv: Vec<OsString> =
            vec![self.addr2line()?.into(), "-afiCe".into(), executable.into()];
        let program = Program::command(argv, Vec::new(), None);
        let mut input = String::new();
        for address in addresses {
            input += &format!("{address:x}\n");
        }
        let input = Blob::from_reader(input.as_bytes())?;

        let role = JobRole::Tool {
            stdin: Some(&input),
        };
        let (exit, output) = executor.capture(Job {
            stack: ADDR2LINE_STACK_BYTES,
            ..program.job(role, TOOL_LIMITS)
        })?;
        if exit.end != End::Code(0) {
            bail!(
                "`addr2line` failed:\n{}",
                text::escape_invalid_utf8(exit.stderr)
            );
        }
        Ok(String::from_utf8_lossy(&output.head(usize::MAX)?).into_owned())
    }

    /// Returns the path of `addr2line`, or an error that says how to get it.
    pub(crate) fn addr2line(self) -> Result<PathBuf> {
        find_command(&self.archive.root, "addr2line").context(
            "casebook needs `addr2line` to show functions and lines, but it is not on the PATH; \
             install the package `binutils`",
        )
    }
}

/// Returns the name of one of the user's functions as the user wrote it: without the crate and the
/// module that casebook has put it in, and with `Sum::solve` for
/// `<Sum as casebook::Problem>::solve`.
fn own_function_name(function: &str) -> String {
    let mut name = function.to_owned();
    for wrapper in ["plugin::problem::", "plugin::", "program::"] {
        name = name.replace(wrapper, "");
    }
    let name = restore_main_name(&name);

    let qualified = name.strip_prefix('<');
    let Some((type_name, rest)) = qualified.and_then(|rest| rest.split_once(" as casebook::"))
    else {
        return name;
    };
    let (_trait_name, method) = rest.split_once('>').unwrap_or_default();
    format!("{type_name}{method}")
}
