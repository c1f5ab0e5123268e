//! Calls `rustc` on one source, with the flags of the recipe.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::blame::{blame, write_empty_program};
use super::tool::{EnvVars, ToolOutput};
use super::{Builder, Profile};
use crate::execute::Executor;
use crate::model::BuildError;

/// The flag that gives a plug-in the allocator that tells casebook of a refused allocation.
const NOTING_ALLOCATOR_FLAG: &str = "--cfg=casebook_allocator";

/// The flags of which a compilation has only one, so that a later flag replaces an earlier flag.
const SINGLE_USE_FLAGS: [&str; 2] = ["--edition=", "--emit="];

/// Returns the path of the executable that a [`RustcCall`] leaves in `output_folder`.
pub(crate) fn plugin_path(output_folder: &Path) -> PathBuf {
    output_folder
        .join("plugin")
        .with_extension(std::env::consts::EXE_EXTENSION)
}

/// A call of `rustc` on one source, which can use the archive's crates.
#[derive(Clone)]
pub(super) struct RustcCall<'a> {
    builder: &'a Builder<'a>,
    executor: &'a dyn Executor,
    /// The executable of `rustc`, or of a tool that takes the same flags.
    pub compiler: PathBuf,
    source: PathBuf,
    output_folder: &'a Path,
    /// The arguments of the recipe, followed by the flags that have been added.
    pub flags: Vec<String>,
    env: EnvVars,
}

impl<'a> Builder<'a> {
    /// Returns the call that compiles `source` into `output_folder` with the flags of a module.
    pub(super) fn rustc_call(
        &'a self,
        executor: &'a dyn Executor,
        source: &Path,
        output_folder: &'a Path,
    ) -> Result<RustcCall<'a>, BuildError> {
        let recipe = self.recipe(executor)?;
        let mut call = RustcCall {
            builder: self,
            executor,
            compiler: recipe.rustc.clone(),
            source: source.into(),
            output_folder,
            flags: recipe.args.clone(),
            env: recipe.variables(),
        };

        // A build for a debugger keeps whole paths, so that the sources are found from any folder.
        if self.profile != Profile::Debug {
            let root = self.archive.root.display();
            call.add_flag(format!("--remap-path-prefix={root}="));
        }
        call.add_flags(self.profile.extra_rustc_flags());
        call.add_flags([
            "--crate-name=plugin",
            "--emit=link,dep-info",
            "--color=never",
        ]);
        // This flag follows those that come from cargo, so that not even RUSTFLAGS can make
        // casebook time an unoptimised solution.
        call.add_flag(format!("-Copt-level={}", self.profile.opt_level()));
        Ok(call)
    }
}

impl RustcCall<'_> {
    /// Appends `flag`. An `--edition=` or an `--emit=` replaces the earlier flag of its kind.
    pub(super) fn add_flag(&mut self, flag: impl Into<String>) {
        let flag = flag.into();
        for prefix in SINGLE_USE_FLAGS {
            if flag.starts_with(prefix) {
                self.flags.retain(|earlier| !earlier.starts_with(prefix));
            }
        }
        self.flags.push(flag);
    }

    /// Appends each of `flags`. An `--edition=` or an `--emit=` replaces the earlier flag of its
    /// kind.
    pub(super) fn add_flags(&mut self, flags: impl IntoIterator<Item = impl Into<String>>) {
        for flag in flags {
            self.add_flag(flag);
        }
    }

    /// Compiles a plug-in, which is linked as a judge links a program. Returns the warnings.
    ///
    /// On Windows no handler sees an abort, so there the plug-in gets an allocator that reports a
    /// refused allocation.
    pub(super) fn compile_plugin(&self) -> Result<String, BuildError> {
        if !cfg!(windows) {
            return self.compile();
        }
        let mut with_allocator = self.clone();
        with_allocator.add_flag(NOTING_ALLOCATOR_FLAG);
        match with_allocator.compile() {
            // The module may have an allocator of its own, and a program can have only one.
            Err(BuildError::Compile(error)) if mentions_global_allocator(&error.log) => {
                self.compile()
            }
            result => result,
        }
    }

    /// Compiles the source, and returns the warnings. The error is `BuildError::Compile` only if
    /// the source is to blame.
    pub(super) fn compile(&self) -> Result<String, BuildError> {
        let output = self.run()?;
        if output.succeeded() {
            return Ok(output.message);
        }
        // If an empty program fails too, the compiler is broken, and the source is not to blame.
        let compile_empty_program = || self.compile_empty_program();
        Err(blame(
            &output,
            self.output_folder,
            Some(&compile_empty_program),
        ))
    }

    /// Repeats this call in a temporary folder, on a program that is known to be correct.
    fn compile_empty_program(&self) -> Result<ToolOutput, BuildError> {
        let file_name = Path::new("main.rs");
        let folder = write_empty_program(self.output_folder, file_name, "fn main() {}")?;
        let mut call = RustcCall {
            source: folder.path().join(file_name),
            output_folder: folder.path(),
            ..self.clone()
        };
        // The archive's lints must not refuse the empty program.
        call.add_flag("--cap-lints=allow");
        call.run()
    }

    /// Runs the compiler in the archive's root. A compiler that refuses the source gives `Ok` too.
    pub(super) fn run(&self) -> Result<ToolOutput, BuildError> {
        let mut argv: Vec<OsString> = vec![
            self.compiler.clone().into(),
            self.source.clone().into(),
            "--out-dir".into(),
            self.output_folder.into(),
        ];
        argv.extend(self.flags.iter().map(OsString::from));
        let mut call = self.builder.tool_call(argv, &self.builder.archive.root);
        call.env.clone_from(&self.env);
        call.run(self.executor)
    }
}

/// Returns whether a `message` of rustc has "global allocator" or `global_allocator` in it.
fn mentions_global_allocator(message: &str) -> bool {
    message.replace('_', " ").contains("global allocator")
}
