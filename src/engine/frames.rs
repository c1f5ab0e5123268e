//! Names the places in an executable, inlined functions included, and tells the user's from others.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::archive::Archive;
use crate::build::{command_in, is_system, unrenamed};
use crate::execute::{End, Executor, Job, Program};
use crate::model::{Code, Frame, Limits};
use crate::support::{Blob, paths, text};

/// What a tool that reads an executable or its samples may use.
pub(crate) const TOOL_LIMITS: Limits = Limits {
    time: Duration::from_secs(120),
    memory: 8 << 30,
    output: 4 << 30,
};

/// Knows the files of one solution.
#[derive(Clone, Copy)]
pub(crate) struct Owner<'a> {
    pub archive: &'a Archive,
    pub code: &'a Code,
}

impl Owner<'_> {
    /// The frame of a function at `FILE:LINE`.
    pub(crate) fn frame(self, function: &str, place: &str) -> Frame {
        // The optimiser can leave a library's function with a line of its caller.
        let is_library = ["core::", "alloc::"]
            .iter()
            .any(|it| function.starts_with(it));
        let place = self.place(place).filter(|_| !is_library);
        Frame {
            function: plain(function, place.is_some()),
            place,
        }
    }

    fn place(self, text: &str) -> Option<(PathBuf, usize)> {
        let (file, line) = text.split(" (discriminator").next()?.rsplit_once(':')?;
        let (root, file) = (
            &self.archive.root,
            paths::real(self.archive.root.join(file)).ok()?,
        );
        let is_ours = [
            self.archive.cache.clone(),
            root.join(".casebook"),
            root.join("src/plugin"),
        ]
        .iter()
        .any(|it| file.starts_with(it));
        let source = self
            .code
            .source()
            .and_then(|source| paths::real(&source.path).ok());
        let is_source = source.is_some_and(|source| file.starts_with(source));
        (is_source || !(is_ours || is_system(&file)))
            .then(|| (self.archive.show(&file).into(), line.parse().unwrap_or(0)))
    }

    /// The frames at each address of an executable, the innermost first.
    pub(crate) fn frames_at(
        self,
        executor: &dyn Executor,
        executable: &Path,
        addresses: BTreeSet<u64>,
    ) -> Result<HashMap<u64, Vec<Frame>>> {
        let argv = [self.addr2line()?.into()]
            .into_iter()
            .chain(["-afiCe".into(), executable.into()]);
        let argv: Vec<OsString> = argv.collect();
        let program = Program::command(argv, Vec::new(), None);
        let asked = String::from_iter(addresses.iter().map(|address| format!("{address:x}\n")));
        let (asked, job) = (Blob::collect(asked.as_bytes())?, program.job(TOOL_LIMITS));
        let (exit, names) = executor.capture(Job {
            stdin: Some(&asked),
            stack: 64 << 20,
            ..job
        })?;
        ensure!(
            exit.end == End::Code(0),
            "`addr2line` failed:\n{}",
            text::lossless(exit.log)
        );
        let names = format!("\n{}", String::from_utf8_lossy(&names.head(usize::MAX)?));
        let frames = |about: &str| {
            let lines = Vec::from_iter(about.lines());
            let frames = lines[1..]
                .chunks_exact(2)
                .map(|pair| self.frame(pair[0], pair[1]));
            (
                u64::from_str_radix(lines[0], 16).unwrap_or(0),
                frames.collect(),
            )
        };
        Ok(names.split("\n0x").skip(1).map(frames).collect())
    }

    pub(crate) fn addr2line(self) -> Result<PathBuf> {
        command_in(&self.archive.root, "addr2line").context(
            "naming functions and lines needs `addr2line`, which is not on the PATH; install the package `binutils`",
        )
    }
}

/// A function's name without the crate and the module that casebook has put the user's code in.
fn plain(function: &str, is_own: bool) -> String {
    let wrappers = ["plugin::problem::", "plugin::", "program::"];
    let name = wrappers.iter().fold(function.to_owned(), |name, wrapper| {
        if is_own {
            name.replace(wrapper, "")
        } else {
            name
        }
    });
    let name = unrenamed(&name);
    match name
        .strip_prefix('<')
        .and_then(|it| it.split_once(" as casebook::"))
    {
        Some((own, rest)) if is_own => {
            format!("{own}{}", rest.split_once('>').map_or("", |it| it.1))
        }
        _ => name,
    }
}
