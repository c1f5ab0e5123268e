//! Compiles one module into a plug-in, and asks the plug-in what it registered.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::cache::{cached, read_dep_info};
use super::reads::Trace;
use super::recipe::Recipe;
use super::{BuildError, Builder, tool};
use crate::archive::modules;
use crate::execute::Worker;
use crate::fault::Fault;
use crate::files::Digest;
use crate::plugin::protocol::{self, Offer};
use crate::plugin::wire::Wire;

/// A built plug-in.
pub(super) struct Plugin {
    pub path: PathBuf,
    pub offers: Vec<Offer>,
}

impl Builder<'_> {
    pub(super) fn plugin(
        &self,
        worker: &Worker,
        id: &str,
        module: &Path,
        trace: &mut Trace,
    ) -> Result<Plugin, BuildError> {
        let recipe = self.recipe(worker)?;
        let main = format!(
            "{}{}fn main() -> std::process::ExitCode {{\n    casebook::__private::main()\n}}\n",
            library_item(&self.archive.problems_dir()),
            modules::module_item("problem", module),
        );
        let slot = self
            .archive
            .cache
            .join("plugins")
            .join(self.profile.name())
            .join(Digest::of(id).to_string());
        trace.slot = Some(slot.clone());
        let folder = cached(&slot, Digest::of_value(&(recipe, &main)), |folder| {
            let (source, plugin) = (folder.join("main.rs"), folder.join("plugin"));
            fs::write(&source, &main)
                .with_context(|| format!("cannot write {}", source.display()))?;
            let root = &self.archive.root;
            let linked = self.link(worker, recipe, &source, folder);
            let mut read = read_dep_info(&folder.join("plugin.d"), root);
            trace.add(read.as_deref().unwrap_or_default());
            let warnings = linked.inspect_err(|error| trace.add_blamed(error, root, &[]))?;
            if !warnings.is_empty() {
                self.warn(
                    Fault::new(format!("rustc warns:\n{}", crate::text::abridge(&warnings, 40)))
                        .of(id),
                );
            }
            let listing =
                tool::run(worker, vec![plugin.into(), protocol::LIST.into()], Vec::new(), folder)?;
            let keep = || fs::write(folder.join("offers"), listing.stdout.head(usize::MAX)?);
            keep().with_context(|| format!("cannot write in {}", folder.display()))?;
            // The generated root is in the key, and is written after the build has begun.
            read.iter_mut().for_each(|read| drop(read.remove(0)));
            Ok(read)
        })?;
        let listing = fs::read(folder.join("offers")).ok().and_then(|bytes| Wire::decode(&bytes));
        match listing {
            Some((protocol::VERSION, offers)) => Ok(Plugin { path: folder.join("plugin"), offers }),
            _ => Err(anyhow!(
                "problems/Cargo.toml names another version of casebook than this one; \
                 use the same for both, as `cargo run -- COMMAND` does in casebook's own repository"
            )
            .into()),
        }
    }

    /// Links statically where that works, since a process without shared libraries forks a fifth
    /// faster. Once only dynamic linking has worked, the archive keeps to that.
    fn link(
        &self,
        worker: &Worker,
        recipe: &Recipe,
        source: &Path,
        folder: &Path,
    ) -> Result<String, BuildError> {
        let marker = self.archive.cache.join("link-dynamically");
        if !marker.exists() {
            match self.rustc(worker, recipe, source, folder, &["-Ctarget-feature=+crt-static"]) {
                Err(BuildError::Compile(words)) if words.contains("linking with") => {}
                built => return built,
            }
        }
        let warnings = self.rustc(worker, recipe, source, folder, &[])?;
        let _ = fs::write(marker, "");
        Ok(warnings)
    }

    /// Compiles `source` to `folder/plugin` as a module would be, with the archive's crates at hand.
    /// `flags` come last, and an edition among them replaces the archive's. Returns the warnings.
    pub(crate) fn rustc(
        &self,
        worker: &Worker,
        recipe: &Recipe,
        source: &Path,
        folder: &Path,
        flags: &[&str],
    ) -> Result<String, BuildError> {
        let root = &self.archive.root;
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
        Ok(tool::run(worker, argv, env, root)?.stderr)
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
