//! Learns from cargo how to call `rustc` on a module.
//!
//! cargo builds the crates in `problems/Cargo.toml`, with this executable as its wrapper of `rustc`.
//! When it comes to the target that holds every module, the wrapper writes the command down and
//! compiles nothing. Each problem is then one direct `rustc` call with those flags: the archive's
//! lock file, lints and `.cargo/config.toml` all hold, and no edit waits for cargo.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, anyhow};
use serde::{Deserialize, Serialize};

use super::Builder;
use super::blame::starved;
use super::cache::Ingredient;
use super::cargo_config::CargoConfig;
use super::local::{self, LocalCrate};
use super::reads::Trace;
use super::tool::{self, Call};
use crate::archive::scaffold;
use crate::execute::{Executor, sys};
use crate::model::BuildError;
use crate::plugin::protocol;
use crate::support::Digest;
use crate::support::files::write_atomically;

/// Set for cargo: the file to which the wrapper writes.
const DESTINATION: &str = "CASEBOOK_RECIPE";

/// Set for cargo: the keys of its `[env]`, one a line.
const VARIABLES: &str = "CASEBOOK_RECIPE_VARIABLES";

/// What every crate is compiled with, as it is on a judge once it is part of a bundle.
pub(super) const JUDGE_CFG: &str = "--cfg=ONLINE_JUDGE";

/// The test target of `problems/Cargo.toml`.
const TARGET: &str = "modules";

/// The file beside a recipe that says what cargo has built.
pub(super) const MESSAGES: &str = "messages.json";

/// A call of `rustc` that lacks only the source, the crate's name and the output.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Recipe {
    pub(super) rustc: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    /// Of the above, of the compiler's version and of the content of every library. No time of a
    /// file is part of it, so builds outlive a new clone and a new installation of the same Rust.
    pub(super) digest: Digest,
    /// Where it is kept.
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

impl Recipe {
    /// As [`Self::externs`], less casebook.
    pub(super) fn crates(&self) -> impl Iterator<Item = (&str, &str)> {
        self.externs().filter(|(name, _)| *name != "casebook")
    }

    /// The flags that say where libraries are and how to link them, each as one argument.
    pub(super) fn linking(&self) -> Vec<String> {
        let mut arguments = self.args.iter();
        let whole = std::iter::from_fn(|| match arguments.next()?.as_str() {
            flag @ ("-C" | "-L") => Some(format!("{flag}{}", arguments.next()?)),
            flag @ ("--target" | "--sysroot") => Some(format!("{flag}={}", arguments.next()?)),
            flag => Some(flag.into()),
        });
        let starts = ["-L", "-Clink", "-Cstrip", "--target=", "--sysroot="];
        whole
            .filter(|flag| starts.iter().any(|start| flag.starts_with(start)))
            .collect()
    }

    /// The variables that `rustc` is called with.
    pub(super) fn variables(&self) -> Vec<(OsString, OsString)> {
        self.env
            .iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    /// Each crate that a module can name, with its library.
    fn externs(&self) -> impl Iterator<Item = (&str, &str)> {
        let externs = self.args.windows(2).filter(|pair| pair[0] == "--extern");
        externs.filter_map(|pair| pair[1].split_once('='))
    }

    /// The compiler and the libraries, in a form that is quick to check.
    fn stamp(&self) -> Vec<Ingredient> {
        let libraries = self.externs().map(|(_, library)| PathBuf::from(library));
        libraries
            .chain(tool::which(&self.rustc))
            .map(Ingredient::stamp)
            .collect()
    }
}

pub(super) fn cargo() -> anyhow::Result<PathBuf> {
    tool::which("cargo").or_else(|| tool::which(env::var_os("CARGO")?)).context(
        "`cargo` is not on the PATH, and modules are built with it; install Rust from https://rustup.rs",
    )
}

fn read(path: &Path) -> anyhow::Result<Recipe> {
    let bytes = fs::read(path)
        .context("cargo did not come to the `modules` target of problems/Cargo.toml")?;
    Ok(serde_json::from_slice(&bytes)?)
}

impl Builder<'_> {
    /// Asks cargo, unless nothing has changed that it would look at.
    pub(super) fn obtain_recipe(
        &self,
        executor: &dyn Executor,
        trace: &mut Trace,
    ) -> Result<Recipe, BuildError> {
        let archive = self.archive;
        let cargo = cargo()?;
        scaffold::refresh(archive)?;
        let steers = |name: &str| {
            [
                "CARGO_BUILD_",
                "CARGO_PROFILE_",
                "CARGO_ENCODED_",
                "RUSTC",
                "RUSTFLAGS",
                "RUSTUP_",
            ]
            .iter()
            .any(|prefix| name.starts_with(prefix))
                || (name.starts_with("CARGO_TARGET_") && name != "CARGO_TARGET_TMPDIR")
                || name == "CARGO_HOME"
        };
        let mut variables: Vec<_> = env::vars_os()
            .filter(|(name, _)| name.to_str().is_some_and(steers))
            .collect();
        variables.sort();
        let key = Digest::of_value(&(
            env!("CARGO_PKG_VERSION"),
            JUDGE_CFG,
            self.profile.cargo_settings(),
            protocol::VERSION,
            &archive.root,
            &cargo,
            variables,
        ));
        let slot = archive.cache.join("recipes").join(self.profile.name());
        let config = CargoConfig::of(&archive.root);
        trace.slot = Some(slot.clone());
        trace.ignored.clone_from(&config.files);
        trace
            .ignored
            .retain(|file| !file.starts_with(&archive.root) || !file.exists());
        let folder = self.cache.get(&slot, key, |folder| {
            self.ask_cargo(
                executor,
                &cargo,
                &config,
                &folder.join("recipe.json"),
                trace,
            )
        });
        let folder = folder.inspect_err(|error| trace.add_blamed(error, &archive.root, &[]))?;
        let recipe = read(&folder.join("recipe.json"))?;
        Ok(Recipe { folder, ..recipe })
    }

    fn ask_cargo(
        &self,
        executor: &dyn Executor,
        cargo: &Path,
        config: &CargoConfig,
        destination: &Path,
        trace: &mut Trace,
    ) -> Result<Option<Vec<Ingredient>>, BuildError> {
        let (archive, profile) = (self.archive, self.profile);
        let manifest = archive.manifest();
        if !manifest.exists() {
            let cure = "copy it, with problems/_cargo/ and .casebook/, from a new archive of `casebook init`";
            return Err(anyhow!("problems/Cargo.toml is missing; {cure}").into());
        }
        let mut argv: Vec<OsString> = vec![
            cargo.into(),
            "build".into(),
            "--manifest-path".into(),
            (&manifest).into(),
        ];
        argv.extend(["--target-dir".into(), archive.cache.join("cargo").into()]);
        argv.extend(
            [
                "--test",
                TARGET,
                "--profile",
                profile.name(),
                "--quiet",
                "--color=never",
            ]
            .map(OsString::from),
        );
        argv.push("--message-format=json-render-diagnostics".into());
        for setting in profile.cargo_settings() {
            argv.extend([
                "--config".into(),
                format!("profile.{}.{setting}", profile.name()).into(),
            ]);
        }
        let env: Vec<(OsString, OsString)> = vec![
            ("RUSTC_WRAPPER".into(), sys::own_executable().into()),
            ("RUSTC_WORKSPACE_WRAPPER".into(), "".into()),
            (DESTINATION.into(), destination.into()),
            (VARIABLES.into(), config.variables.join("\n").into()),
        ];
        // It builds many crates, and may wait for a lock or the network.
        let call = Call {
            argv,
            env,
            dir: &archive.root,
            time_limit: 10 * archive.config.build_time_limit(),
            confinement: None,
        };
        let mut messages = run_cargo(executor, &call, destination)?;
        let mut crates = LocalCrate::all_in(&messages, &manifest, &archive.root);
        if local::discard_stale(&crates)? {
            messages = run_cargo(executor, &call, destination)?;
            crates = LocalCrate::all_in(&messages, &manifest, &archive.root);
            // Notes the sources of what was just built, which may now be other files.
            local::discard_stale(&crates)?;
        }
        write_atomically(&destination.with_file_name(MESSAGES), &messages)?;
        let mut recipe = read(destination)?;
        let stamps = recipe.stamp();
        recipe.digest = self.digest_of(executor, &recipe, &messages)?;
        write_atomically(
            destination,
            serde_json::to_vec(&recipe).context("a path is not UTF-8")?,
        )?;

        crates.iter().for_each(|local| local.add_to(trace));
        let Some(mut ingredients) = local::ingredients(crates) else {
            return Ok(None);
        };
        ingredients.extend(stamps);
        ingredients.extend([Ingredient::stamp(cargo), Ingredient::content(&manifest)]);
        // cargo may just have written the lock file, which is no sign of an edit under way.
        ingredients.push(Ingredient::stamp(archive.root.join("Cargo.lock")));
        ingredients.extend(config.files.iter().map(Ingredient::content));
        ingredients.extend(
            config
                .variables
                .iter()
                .map(|name| Ingredient::variable(name)),
        );
        Ok(Some(ingredients))
    }

    /// The [`Recipe::digest`] of a recipe whose libraries cargo has named in `messages`.
    fn digest_of(
        &self,
        executor: &dyn Executor,
        recipe: &Recipe,
        messages: &[u8],
    ) -> Result<Digest, BuildError> {
        #[derive(Deserialize)]
        struct Artifact {
            manifest_path: PathBuf,
            filenames: Vec<PathBuf>,
        }
        let mut files = Vec::new();
        for line in messages.split(|&byte| byte == b'\n') {
            if let Ok(artifact) = serde_json::from_slice::<Artifact>(line)
                && artifact.manifest_path != self.archive.manifest()
            {
                files.extend(artifact.filenames);
            }
        }
        files.sort();
        let libraries: Vec<Ingredient> = files.into_iter().map(Ingredient::content).collect();
        let argv = vec![(&recipe.rustc).into(), "-vV".into()];
        let call = Call {
            env: recipe.variables(),
            ..self.call(argv, &self.archive.root)
        };
        let version = call
            .run(executor)?
            .stdout
            .digest()
            .context("cannot ask rustc")?;
        Ok(Digest::of_value(&(
            &recipe.rustc,
            &recipe.args,
            &recipe.env,
            version,
            libraries,
        )))
    }
}

/// Runs cargo, and returns its JSON messages.
pub(super) fn run_cargo(
    executor: &dyn Executor,
    call: &Call<'_>,
    destination: &Path,
) -> Result<Vec<u8>, BuildError> {
    // Most archives have all they need, and a contest's network can be slow or gone.
    let mut offline = call.clone();
    offline.argv.push("--offline".into());
    let ended = offline.run(executor)?;
    let ended = if ended.succeeded() {
        ended
    } else {
        call.clone().run(executor)?
    };
    if !ended.succeeded() {
        let refusal = anyhow!(
            "cargo cannot build the crates of problems/Cargo.toml:\n{}",
            ended.words
        );
        return Err(starved(&ended, destination, false).unwrap_or(refusal.into()));
    }
    Ok(ended
        .stdout
        .head(usize::MAX)
        .context("cannot read cargo's messages")?)
}

/// If cargo started this process as its wrapper of `rustc`, does that job.
pub(crate) fn wrap_rustc() -> Option<ExitCode> {
    let destination = env::var_os(DESTINATION)?;
    let mut arguments = env::args_os().skip(1);
    let rustc = PathBuf::from(arguments.next()?);
    let mut arguments: Vec<OsString> = arguments.collect();
    arguments.push(JUDGE_CFG.into());
    let is_target = env::var_os("CARGO_PRIMARY_PACKAGE").is_some()
        && env::var_os("CARGO_CRATE_NAME").is_some_and(|name| name == TARGET);
    if !is_target {
        eprintln!(
            "cannot run {}: {}",
            rustc.display(),
            sys::exec(Command::new(&rustc).args(arguments))
        );
        return Some(ExitCode::FAILURE);
    }
    let configured = env::var(VARIABLES).unwrap_or_default();
    let passed_on = |name: &str| {
        configured.lines().any(|key| key == name)
            || name.starts_with("CARGO_PKG_")
            || name.starts_with("CARGO_MANIFEST_")
            || name == "RUSTUP_TOOLCHAIN"
            // On macOS, rustup sets this so that the tools which `rustc` starts can find LLVM.
            || name == "DYLD_FALLBACK_LIBRARY_PATH"
    };
    let variables = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut env: Vec<_> = variables.filter(|(name, _)| passed_on(name)).collect();
    env.sort();
    let args = general_flags(
        arguments
            .iter()
            .map(|argument| argument.to_string_lossy().into_owned()),
    );
    let recipe = serde_json::to_vec(&Recipe {
        rustc,
        args,
        env,
        ..Recipe::default()
    })
    .ok()?;
    Some(match fs::write(destination, recipe) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cannot write casebook's recipe: {error}");
            ExitCode::FAILURE
        }
    })
}

/// Drops what is particular to the one target: its source, name, outputs and message format.
fn general_flags(arguments: impl Iterator<Item = String>) -> Vec<String> {
    let (mut arguments, mut kept) = (arguments.peekable(), Vec::new());
    let starts_with_any =
        |text: &str, prefixes: &[&str]| prefixes.iter().any(|it| text.starts_with(it));
    while let Some(argument) = arguments.next() {
        let per_target = |value: &String| {
            starts_with_any(value, &["metadata=", "extra-filename=", "incremental="])
        };
        if argument == "--crate-name" || argument == "--out-dir" {
            arguments.next();
        } else if !(argument == "-C" && arguments.next_if(per_target).is_some()
            || argument.ends_with(".rs")
            || starts_with_any(
                &argument,
                &[
                    "--test",
                    "--emit",
                    "--error-format",
                    "--json",
                    "--diagnostic-width",
                ],
            ))
        {
            kept.push(argument);
        }
    }
    kept
}
