//! The crates that problems may use, as cargo has resolved them, and compiling with only some of them.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::recipe::{self, Recipe};
use super::tool::Call;
use super::{Builder, languages};
use crate::execute::Executor;
use crate::model::{BuildError, Edition};

/// The crates of `problems/Cargo.toml`, and theirs. casebook's own is not among them.
#[derive(Default)]
pub(crate) struct Crates {
    pub all: Vec<Crate>,
    /// Those that a problem can name.
    pub direct: Dependencies,
}

/// Each by the name that code has for it, with its place in [`Crates::all`].
pub(crate) type Dependencies = Vec<(String, usize)>;

pub(crate) struct Crate {
    /// Its own name in code.
    pub name: String,
    pub package: Package,
    pub root: PathBuf,
    pub edition: Edition,
    pub features: Vec<String>,
    pub dependencies: Dependencies,
    /// What `rustc` has made of it.
    pub library: PathBuf,
    /// What it runs when it is built, if anything.
    pub runs: Option<BuildCode>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BuildCode {
    ProceduralMacro,
    Script,
}

/// As `cargo metadata` has it.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Package {
    id: String,
    pub name: String,
    pub version: String,
    /// `None` for a path.
    pub source: Option<String>,
    pub manifest_path: PathBuf,
    pub license: Option<String>,
    pub license_file: Option<PathBuf>,
    pub repository: Option<String>,
    targets: Vec<Target>,
}

#[derive(Clone, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    edition: String,
}

impl Target {
    fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|own| own == kind)
    }
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    resolve: Resolve,
}

#[derive(Deserialize)]
struct Resolve {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    name: String,
    pkg: String,
}

/// A message of `cargo build`.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    target: Target,
    features: Vec<String>,
    filenames: Vec<PathBuf>,
    profile: Profile,
}

#[derive(Deserialize)]
struct Profile {
    opt_level: String,
}

impl Builder<'_> {
    pub(crate) fn crates(&self, executor: &dyn Executor) -> Result<Crates, BuildError> {
        let recipe = self.recipe(executor)?;
        if recipe.crates().next().is_none() {
            return Ok(Crates::default());
        }
        let (root, manifest) = (&self.archive.root, self.archive.manifest());
        let argv = vec![(&recipe.rustc).into(), "--print=host-tuple".into()];
        let host = self.call(argv, root).run(executor)?.stdout.head(200);
        let host = String::from_utf8_lossy(&host.context("cannot ask rustc")?)
            .trim()
            .to_owned();
        let mut argv: Vec<OsString> = vec![recipe::cargo()?.into(), "metadata".into()];
        argv.extend(["--format-version=1", "--quiet", "--filter-platform", &host].map(Into::into));
        argv.extend(["--manifest-path".into(), (&manifest).into()]);
        let call = Call {
            time_limit: 10 * self.archive.config.build_time_limit(),
            ..self.call(argv, root)
        };
        let metadata = serde_json::from_slice(&recipe::run_cargo(executor, &call, &recipe.folder)?);
        Ok(resolved(
            &metadata.context("cannot read cargo's metadata")?,
            recipe,
            &manifest,
        )?)
    }

    /// Compiles `source` to [`super::plugin_in`] `folder` as a judge would that has only these
    /// crates. Of the archive's flags it gets only those that make a link work on this machine.
    pub(crate) fn compile_alone(
        &self,
        executor: &dyn Executor,
        (source, folder): (&Path, &Path),
        crates: &[(&str, &Path)],
        flags: &[&str],
    ) -> Result<(), BuildError> {
        let mut compilation = self.compilation(executor, source, folder)?;
        let recipe = self.recipe(executor)?;
        compilation
            .flags
            .splice(..recipe.args.len(), recipe.linking());
        let crates = crates
            .iter()
            .map(|(name, file)| format!("--extern={name}={}", file.display()));
        let probe = self.probe()?.display().to_string();
        let linking = languages::rust_link_flags();
        let linking = linking
            .split_whitespace()
            .map(|flag| flag.replace("{probe}", &probe));
        compilation
            .with(crates.chain(linking))
            .with(flags.iter().copied())
            .compile()
            .map(drop)
    }
}

fn resolved(metadata: &Metadata, recipe: &Recipe, manifest: &Path) -> Result<Crates> {
    let messages =
        fs::read(recipe.folder.join(recipe::MESSAGES)).context("cannot read cargo's messages")?;
    let built = messages
        .split(|&byte| byte == b'\n')
        .flat_map(serde_json::from_slice::<Artifact>);
    let mut built =
        Vec::from_iter(built.filter(|it| !it.target.is("custom-build") && !it.target.is("test")));
    // A crate that a build script uses too is built twice, and for the script without optimisation.
    built.sort_by_key(|it| (it.package_id.clone(), it.profile.opt_level == "0"));
    built.dedup_by(|a, b| a.package_id == b.package_id);
    built.retain(|it| it.target.name != "casebook");

    let places: HashMap<&str, usize> = built.iter().map(|it| &*it.package_id).zip(0..).collect();
    let dependencies = |package: &Package| {
        let edges = metadata
            .resolve
            .nodes
            .iter()
            .filter(|it| it.id == package.id)
            .flat_map(|it| &it.deps);
        edges
            .filter_map(|edge| Some((edge.name.clone(), *places.get(&*edge.pkg)?)))
            .collect()
    };
    let of = |artifact: &Artifact| {
        let package = metadata
            .packages
            .iter()
            .find(|it| it.id == artifact.package_id)?;
        let has_script = package.targets.iter().any(|it| it.is("custom-build"));
        let script = has_script.then_some(BuildCode::Script);
        let is_rlib = |file: &&PathBuf| file.extension().is_some_and(|it| it == "rlib");
        Some(Crate {
            name: artifact.target.name.replace('-', "_"),
            package: package.clone(),
            root: artifact.target.src_path.clone(),
            edition: artifact.target.edition.parse().ok()?,
            features: artifact.features.clone(),
            dependencies: dependencies(package),
            library: artifact
                .filenames
                .iter()
                .find(is_rlib)
                .or(artifact.filenames.first())?
                .clone(),
            runs: artifact
                .target
                .is("proc-macro")
                .then_some(BuildCode::ProceduralMacro)
                .or(script),
        })
    };
    let all = built.iter().map(of).collect::<Option<_>>();
    let own = metadata
        .packages
        .iter()
        .find(|it| it.manifest_path == manifest);
    let crates = all.zip(own).map(|(all, own)| Crates {
        all,
        direct: dependencies(own),
    });
    crates.context("cargo describes other crates than it has built; run this again")
}
