//! Compiles one module into a plug-in, and asks the plug-in what it registered.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::Builder;
use super::blame::blame;
use super::cache::read_dep_info;
use super::reads::Trace;
use super::tool::{Call, Ended};
use crate::archive::modules;
use crate::execute::Executor;
use crate::model::{BuildError, Code, Helper, Problem, Programs, Role, Solution};
use crate::plugin::protocol::{self, Kind, Offer, Wire};
use crate::support::{Diagnostic, Digest, Place};

const STATIC: &str = "-Ctarget-feature=+crt-static";

/// The flag that gives a plug-in [`ALLOCATOR`].
const NOTING: &str = "--cfg=casebook_allocator";

/// How a refused allocation is seen on Windows, where no handler sees an abort.
const ALLOCATOR: &str = "#[allow(unexpected_cfgs)]
mod casebook_allocator {
    #[cfg(casebook_allocator)]
    #[global_allocator]
    static ALLOCATOR: casebook::__private::NotingAllocator = casebook::__private::NotingAllocator;
}
";

/// The executable that [`Builder::rustc`] leaves in `folder`.
pub(crate) fn plugin_in(folder: &Path) -> PathBuf {
    folder.join("plugin").with_extension(std::env::consts::EXE_EXTENSION)
}

impl Builder<'_> {
    /// Builds the problem's module, if it has one, and gathers all the problem's programs.
    pub(crate) fn programs(
        &self,
        executor: &dyn Executor,
        problem: &Problem,
    ) -> Result<Programs, BuildError> {
        let mut programs = Programs::default();
        let Some(module) = &problem.module else { return Ok(programs.join(&problem.programs)?) };
        let (plugin, offers) =
            self.traced(module, |trace| self.plugin(executor, &problem.id, module, trace))?;
        if offers.is_empty() {
            let message = "this module registers nothing; add `register!(YourSolution);`, \
                           or start its name with `_` if it is no problem";
            return Err(Diagnostic::in_file(module, message).into());
        }
        for (entry, Offer { kind, name, expect, allow, max_size, file, line }) in
            offers.into_iter().enumerate()
        {
            let code = Code::Registered { plugin: plugin.clone(), entry };
            let place = Place::new(Path::new(&file), Some(line as usize));
            let role = match kind {
                Kind::Solution => {
                    let solution = Solution { max_size, ..Solution::new(name, code) };
                    programs.add_solution(solution.expecting(expect, allow), &place)?;
                    continue;
                }
                Kind::Checker => Role::Checker,
                Kind::Validator => Role::Validator,
                Kind::Generator => Role::Generator,
                Kind::Interactor => Role::Interactor,
            };
            programs.add(role, Helper { max_size, ..Helper::new(code, None) }, &place)?;
        }
        Ok(programs.join(&problem.programs)?)
    }

    fn plugin(
        &self,
        executor: &dyn Executor,
        id: &str,
        module: &Path,
        trace: &mut Trace,
    ) -> Result<(PathBuf, Vec<Offer>), BuildError> {
        let recipe = self.recipe(executor)?;
        let main = format!(
            "{}{}{}fn main() -> std::process::ExitCode {{\n    casebook::__private::main()\n}}\n",
            library_item(&self.archive.problems_dir()),
            modules::module_item("problem", module),
            if cfg!(windows) { ALLOCATOR } else { "" },
        );
        let slot =
            self.archive.cache.join(format!("plugins/{}/{}", self.profile.name(), Digest::of(id)));
        trace.slot = Some(slot.clone());
        let key =
            Digest::of_value(&(&recipe.rustc, &recipe.args, &recipe.env, &recipe.stamps, &main));
        let folder = self.cache.get(&slot, key, |folder| {
            let (source, root) = (folder.join("main.rs"), &self.archive.root);
            let unwritable = || format!("cannot write in {}", folder.display());
            fs::write(&source, &main).with_context(unwritable)?;
            let linked = self.link(executor, &source, folder);
            let mut read = read_dep_info(&folder.join("plugin.d"), root);
            trace.add(read.as_deref().unwrap_or_default());
            let warnings = linked.inspect_err(|error| trace.add_blamed(error, root, &[]))?;
            if !warnings.is_empty() {
                let warning = Diagnostic::new(format!("rustc warns:\n{warnings}")).of(id);
                self.warnings.lock().expect("no builder panicked").push(warning);
            }
            let argv = vec![plugin_in(folder).into(), protocol::LIST.into()];
            let listing = self.call(argv, folder).run(executor)?;
            if !listing.succeeded() {
                return Err(
                    anyhow!("the module's program fails before `main`: {}", listing.words).into()
                );
            }
            let keep = || fs::write(folder.join("offers"), listing.stdout.head(usize::MAX)?);
            keep().with_context(unwritable)?;
            // The generated root is in the key, and is written after the build has begun.
            read.iter_mut().for_each(|read| drop(read.remove(0)));
            Ok(read)
        })?;
        let listing = fs::read(folder.join("offers")).ok().and_then(|bytes| Wire::decode(&bytes));
        match listing {
            Some((protocol::VERSION, offers)) => Ok((plugin_in(&folder), offers)),
            _ => Err(anyhow!(
                "problems/Cargo.toml names another version of casebook than this one; \
                 use the same for both, as `cargo run -- COMMAND` does in casebook's own repository"
            )
            .into()),
        }
    }

    /// Compiles a plug-in as this system runs it best.
    fn link(
        &self,
        executor: &dyn Executor,
        source: &Path,
        folder: &Path,
    ) -> Result<String, BuildError> {
        if cfg!(target_os = "linux") {
            return self.link_statically(executor, source, folder);
        }
        let flags = if cfg!(windows) { &[NOTING][..] } else { &[] };
        match self.rustc(executor, source, folder, flags) {
            // The module may have an allocator of its own.
            Err(BuildError::Compile(error))
                if cfg!(windows) && error.log.replace('_', " ").contains("global allocator") =>
            {
                self.rustc(executor, source, folder, &[])
            }
            built => built,
        }
    }

    /// Links statically where that works, since a process without shared libraries forks a fifth
    /// faster. If it works for no program at all, it is not tried again with this recipe.
    fn link_statically(
        &self,
        executor: &dyn Executor,
        source: &Path,
        folder: &Path,
    ) -> Result<String, BuildError> {
        let marker = self.recipe(executor)?.folder.join("links-dynamically");
        if marker.exists() {
            return self.rustc(executor, source, folder, &[]);
        }
        let failed = self.run_rustc(executor, source, folder, &[STATIC])?;
        if failed.succeeded() {
            return Ok(failed.words);
        }
        match blame(&failed, folder, None) {
            BuildError::Compile(error) if !error.is_placed => {}
            error => return Err(error),
        }
        let warnings = self.rustc(executor, source, folder, &[])?;
        if !self.control(executor, folder, &[STATIC])?.succeeded() {
            let _ = fs::write(marker, "");
        }
        Ok(warnings)
    }

    /// Compiles `source` to [`plugin_in`] `folder` as a module would be, with the archive's crates at hand.
    /// `flags` come last, and an edition among them replaces the archive's. Returns the warnings.
    pub(crate) fn rustc(
        &self,
        executor: &dyn Executor,
        source: &Path,
        folder: &Path,
        flags: &[&str],
    ) -> Result<String, BuildError> {
        let ended = self.run_rustc(executor, source, folder, flags)?;
        let control = || self.control(executor, folder, flags);
        if ended.succeeded() { Ok(ended.words) } else { Err(blame(&ended, folder, Some(&control))) }
    }

    /// Compiles a source that is known to be sound.
    fn control(
        &self,
        executor: &dyn Executor,
        folder: &Path,
        flags: &[&str],
    ) -> Result<Ended, BuildError> {
        let folder = super::outside::control_folder(folder, "main.rs", "fn main() {}")?;
        let flags = [flags, &["--cap-lints=allow"]].concat();
        self.run_rustc(executor, &folder.path().join("main.rs"), folder.path(), &flags)
    }

    fn run_rustc(
        &self,
        executor: &dyn Executor,
        source: &Path,
        folder: &Path,
        flags: &[&str],
    ) -> Result<Ended, BuildError> {
        let (root, recipe) = (&self.archive.root, self.recipe(executor)?);
        let is_edition = |flag: &str| flag.starts_with("--edition");
        let replaced = |flag: &&String| is_edition(flag) && flags.iter().any(|it| is_edition(it));
        let mut argv: Vec<OsString> =
            vec![(&recipe.rustc).into(), source.into(), "--out-dir".into(), folder.into()];
        argv.extend(recipe.args.iter().filter(|flag| !replaced(flag)).map(OsString::from));
        // After the recipe's flags, so that not even RUSTFLAGS can time an unoptimised solution.
        let own = ["--crate-name=plugin", "--emit=link,dep-info", "--color=never", "-Copt-level=3"];
        argv.extend(own.iter().chain(flags).map(OsString::from));
        argv.push(format!("--remap-path-prefix={}=", root.display()).into());
        let env = recipe.env.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Call { env, ..self.call(argv, root) }.run(executor)
    }
}

/// The item that makes the shared library `crate::lib`, if there is one.
fn library_item(problems: &Path) -> String {
    let root = problems.join(modules::LIBRARY);
    if !root.exists() {
        return String::new();
    }
    // No one problem uses all of the library.
    format!(
        "#[allow(dead_code, unused_imports, unused_macros)]\n#[macro_use]\n{}",
        modules::module_item("lib", &root)
    )
}
