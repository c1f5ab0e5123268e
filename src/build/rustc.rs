//! Calls `rustc` as the recipe says.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::blame::blame;
use super::tool::{Call, Ended};
use super::{Builder, Profile, order};
use crate::execute::Executor;
use crate::model::BuildError;
use crate::support::Image;
use crate::support::files::write_atomically;

/// Rust refers to glibc's list of thread-local destructors only weakly. A static link has to ask for it,
/// or those of the main thread would never run.
pub(super) const STATIC: [&str; 2] =
    ["-Ctarget-feature=+crt-static", "-Clink-arg=-Wl,-u,__cxa_thread_atexit_impl"];

/// The flag that gives a plug-in the allocator that notes a refusal.
const NOTING: &str = "--cfg=casebook_allocator";

/// The executable that a [`Compilation`] leaves in `folder`.
pub(crate) fn plugin_in(folder: &Path) -> PathBuf {
    folder.join("plugin").with_extension(std::env::consts::EXE_EXTENSION)
}

/// Whether the plug-in in `folder` has arrays for each thread. A program with shared libraries, as on a
/// judge, has them all resident from its start, and makes room for them beside each new stack. A static one
/// does neither.
pub(super) fn has_large_thread_locals(folder: &Path) -> anyhow::Result<bool> {
    Ok(Image::read(&plugin_in(folder))?.thread_locals() > 64 << 10)
}

/// One source, to be compiled with the archive's crates at hand.
#[derive(Clone)]
pub(super) struct Compilation<'a> {
    pub builder: &'a Builder<'a>,
    pub executor: &'a dyn Executor,
    pub compiler: PathBuf,
    pub source: PathBuf,
    pub folder: &'a Path,
    pub flags: Vec<String>,
    pub env: Vec<(OsString, OsString)>,
}

impl<'a> Builder<'a> {
    /// The compilation of `source` as a module would have it.
    pub(super) fn compilation(
        &'a self,
        executor: &'a dyn Executor,
        source: &Path,
        folder: &'a Path,
    ) -> Result<Compilation<'a>, BuildError> {
        let recipe = self.recipe(executor)?;
        let env = recipe.env.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let (compiler, flags) = (recipe.rustc.clone(), recipe.args.clone());
        let plain = Compilation {
            builder: self,
            executor,
            compiler,
            source: source.into(),
            folder,
            flags,
            env,
        };
        // A debugger finds the sources by their whole paths, from any folder.
        let remap = format!("--remap-path-prefix={}=", self.archive.root.display());
        let plain = plain.with((self.profile != Profile::Debug).then_some(remap));
        // After the recipe's flags, so that not even RUSTFLAGS can time an unoptimised solution.
        Ok(plain.with(self.profile.rust_flags().iter().copied()).with([
            "--crate-name=plugin",
            "--emit=link,dep-info",
            "--color=never",
            &format!("-Copt-level={}", self.profile.opt_level()),
        ]))
    }
}

impl Compilation<'_> {
    /// The same with further flags. An edition or a list of outputs replaces the earlier one.
    pub(super) fn with(&self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut this = self.clone();
        for flag in flags.into_iter().map(Into::into) {
            for once in ["--edition=", "--emit="].iter().filter(|once| flag.starts_with(*once)) {
                this.flags.retain(|earlier| !earlier.starts_with(once));
            }
            this.flags.push(flag);
        }
        this
    }

    /// Compiles a plug-in as this system runs it best. Returns the warnings.
    pub(super) fn link(&self) -> Result<String, BuildError> {
        // valgrind cannot follow the allocator of a static program.
        if cfg!(target_os = "linux") && self.builder.profile != Profile::Debug {
            let warnings = self.link_for_forking()?;
            return if has_large_thread_locals(self.folder)? {
                self.compile()
            } else {
                Ok(warnings)
            };
        }
        match self.with(cfg!(windows).then_some(NOTING)).compile() {
            // The module may have an allocator of its own.
            Err(BuildError::Compile(error))
                if cfg!(windows) && error.log.replace('_', " ").contains("global allocator") =>
            {
                self.compile()
            }
            built => built,
        }
    }

    /// Links statically where that works, since a process without shared libraries forks a fifth
    /// faster, and in the [`order`] that spares it most page faults.
    fn link_for_forking(&self) -> Result<String, BuildError> {
        let recipe = &self.builder.recipe(self.executor)?.folder;
        let script = recipe.join("order.ld");
        if !script.exists() {
            write_atomically(&script, order::script())?;
        }
        let statically = self.with(STATIC);
        let in_order = statically.with([format!("-Clink-arg=-T{}", script.display())]);
        self.link_as_first_of(&[
            (in_order, recipe.join("links-in-no-order")),
            (statically, recipe.join("links-dynamically")),
        ])
    }

    /// Tries each way in turn, and then the plain one. A way that works for no program at all leaves
    /// its marker, and is not tried again.
    fn link_as_first_of(&self, ways: &[(Self, PathBuf)]) -> Result<String, BuildError> {
        let [(way, marker), others @ ..] = ways else { return self.compile() };
        if marker.exists() {
            return self.link_as_first_of(others);
        }
        let failed = way.run()?;
        if failed.succeeded() {
            return Ok(failed.words);
        }
        match blame(&failed, self.folder, None) {
            BuildError::Compile(error) if !error.is_placed => {}
            error => return Err(error),
        }
        let warnings = self.link_as_first_of(others)?;
        if !way.control()?.succeeded() {
            let _ = fs::write(marker, "");
        }
        Ok(warnings)
    }

    /// Returns the warnings.
    pub(super) fn compile(&self) -> Result<String, BuildError> {
        let ended = self.run()?;
        if ended.succeeded() {
            return Ok(ended.words);
        }
        Err(blame(&ended, self.folder, Some(&|| self.control())))
    }

    /// Compiles a source that is known to be sound.
    fn control(&self) -> Result<Ended, BuildError> {
        let folder = super::outside::control_folder(self.folder, "main.rs", "fn main() {}")?;
        let (source, folder) = (folder.path().join("main.rs"), folder.path());
        Compilation { source, folder, ..self.with(["--cap-lints=allow"]) }.run()
    }

    pub(super) fn run(&self) -> Result<Ended, BuildError> {
        let mut argv: Vec<OsString> = vec![
            (&self.compiler).into(),
            (&self.source).into(),
            "--out-dir".into(),
            self.folder.into(),
        ];
        argv.extend(self.flags.iter().map(OsString::from));
        let call = self.builder.call(argv, &self.builder.archive.root);
        Call { env: self.env.clone(), ..call }.run(self.executor)
    }
}
