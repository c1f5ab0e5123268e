//! Calls `rustc` as the recipe says.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::blame::blame;
use super::tool::{Call, Ended};
use super::{Builder, Profile};
use crate::execute::Executor;
use crate::model::BuildError;

/// The flag that gives a plug-in the allocator that notes a refusal.
const NOTING: &str = "--cfg=casebook_allocator";

/// The executable that a [`Compilation`] leaves in `folder`.
pub(crate) fn plugin_in(folder: &Path) -> PathBuf {
    folder
        .join("plugin")
        .with_extension(std::env::consts::EXE_EXTENSION)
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
        let env = recipe.variables();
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
            for once in ["--edition=", "--emit="]
                .iter()
                .filter(|once| flag.starts_with(*once))
            {
                this.flags.retain(|earlier| !earlier.starts_with(once));
            }
            this.flags.push(flag);
        }
        this
    }

    /// Compiles a plug-in, which is linked as a judge links a program. Returns the warnings.
    pub(super) fn link(&self) -> Result<String, BuildError> {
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
        Compilation {
            source,
            folder,
            ..self.with(["--cap-lints=allow"])
        }
        .run()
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
        Call {
            env: self.env.clone(),
            ..call
        }
        .run(self.executor)
    }
}
