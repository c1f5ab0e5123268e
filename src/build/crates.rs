//! Lists the crates that problems may use, as cargo has resolved them, and compiles a source with
//! only some of those crates. `casebook bundle` needs both.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Builder;
use super::languages::rust_link_flags;
use super::recipe::{MESSAGES_FILE, Recipe, find_cargo, parse_cargo_messages, run_cargo};
use crate::execute::Executor;
use crate::model::{BuildError, Edition};

/// The kind of target that cargo calls a build script.
const BUILD_SCRIPT_KIND: &str = "custom-build";

/// How many bytes are read of the name of the host's platform, such as `x86_64-unknown-linux-gnu`.
const MAX_HOST_NAME_LENGTH: usize = 200;

/// The crates that `problems/Cargo.toml` depends on, directly or not. casebook is not among them.
#[derive(Default)]
pub(crate) struct Crates {
    pub all: Vec<Crate>,
    /// The crates that a problem can name.
    pub direct: Vec<Dependency>,
}

/// A crate as the code that depends on it sees it.
pub(crate) struct Dependency {
    /// The name by which the code refers to the crate.
    pub name: String,
    /// The index of the crate in [`Crates::all`].
    pub index: usize,
}

/// One library that cargo has built.
pub(crate) struct Crate {
    /// The name that the crate has in code, unless a manifest renames it.
    pub name: String,
    pub package: Package,
    /// The crate's root file, such as its `src/lib.rs`.
    pub root: PathBuf,
    pub edition: Edition,
    /// The features that are turned on.
    pub features: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// The file that `rustc` has made of the crate.
    pub library: PathBuf,
    /// The code that the crate runs at build time, if it has any.
    pub build_code: Option<BuildCode>,
}

/// A kind of code that runs while a program is built.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BuildCode {
    ProceduralMacro,
    Script,
}

/// A package, as `cargo metadata` describes it.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Package {
    id: String,
    pub name: String,
    pub version: String,
    /// The registry or repository that the package comes from. `None` if it is named by a path.
    pub source: Option<String>,
    pub manifest_path: PathBuf,
    pub license: Option<String>,
    pub license_file: Option<PathBuf>,
    pub repository: Option<String>,
    targets: Vec<CargoTarget>,
}

/// A library, a test, a build script or another target of a package.
#[derive(Clone, Deserialize)]
struct CargoTarget {
    name: String,
    #[serde(rename = "kind")]
    kinds: Vec<String>,
    src_path: PathBuf,
    edition: String,
}

impl CargoTarget {
    fn has_kind(&self, wanted: &str) -> bool {
        self.kinds.iter().any(|kind| kind == wanted)
    }
}

/// The output of `cargo metadata`.
#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    resolve: DependencyGraph,
}

#[derive(Deserialize)]
struct DependencyGraph {
    nodes: Vec<PackageNode>,
}

/// One package in the graph, with the packages that it depends on.
#[derive(Deserialize)]
struct PackageNode {
    id: String,
    deps: Vec<DependencyEdge>,
}

#[derive(Deserialize)]
struct DependencyEdge {
    /// The name by which the code of the depending package refers to the dependency.
    name: String,
    #[serde(rename = "pkg")]
    package_id: String,
}

/// The message in which `cargo build` says that it has built one target.
#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    target: CargoTarget,
    features: Vec<String>,
    filenames: Vec<PathBuf>,
    profile: ArtifactProfile,
}

#[derive(Deserialize)]
struct ArtifactProfile {
    opt_level: String,
}

impl Builder<'_> {
    /// Returns the crates that the archive's problems may use. If the archive has any besides
    /// casebook, `cargo metadata` is asked how they depend on each other.
    pub(crate) fn resolve_crates(&self, executor: &dyn Executor) -> Result<Crates, BuildError> {
        let recipe = self.recipe(executor)?;
        if recipe.user_libraries().is_empty() {
            return Ok(Crates::default());
        }
        let metadata = self.cargo_metadata(executor, recipe)?;
        let artifacts = read_library_artifacts(recipe)?;
        let crates = match_with_metadata(&artifacts, &metadata, &self.archive.manifest_path())
            .context(
                "the crates that cargo lists differ from those that it built; run this again",
            )?;
        Ok(crates)
    }

    /// Runs `cargo metadata` for the archive's crates, as they are on this machine's platform.
    fn cargo_metadata(
        &self,
        executor: &dyn Executor,
        recipe: &Recipe,
    ) -> Result<Metadata, BuildError> {
        let host = self.host_platform(executor, recipe)?;
        let argv: Vec<OsString> = vec![
            find_cargo()?.into(),
            "metadata".into(),
            "--format-version=1".into(),
            "--quiet".into(),
            "--filter-platform".into(),
            host.into(),
            "--manifest-path".into(),
            self.archive.manifest_path().into(),
        ];
        let json = run_cargo(executor, &self.cargo_call(argv), &recipe.folder)?;
        Ok(serde_json::from_slice(&json).context("cannot read cargo's metadata")?)
    }

    /// Asks the `rustc` of `recipe` for the name of this machine's platform, such as
    /// `x86_64-unknown-linux-gnu`.
    fn host_platform(
        &self,
        executor: &dyn Executor,
        recipe: &Recipe,
    ) -> Result<String, BuildError> {
        let argv = vec![recipe.rustc.clone().into(), "--print=host-tuple".into()];
        let output = self.tool_call(argv, &self.archive.root).run(executor)?;
        let name = output
            .stdout
            .head(MAX_HOST_NAME_LENGTH)
            .context("cannot read rustc's output")?;
        Ok(String::from_utf8_lossy(&name).trim().to_owned())
    }

    /// Compiles `source` as a judge would that has only `crates`, each given as its name and its
    /// library. The executable is [`super::rustc::plugin_path`] of `output_folder`.
    ///
    /// The compiler gets `flags`. Of the archive's own flags, it gets only those that make a link
    /// work on this machine.
    pub(crate) fn compile_standalone(
        &self,
        executor: &dyn Executor,
        source: &Path,
        output_folder: &Path,
        crates: &[(&str, &Path)],
        flags: &[&str],
    ) -> Result<(), BuildError> {
        let mut call = self.rustc_call(executor, source, output_folder)?;
        // The call's flags begin with the recipe's arguments, which are those that cargo would
        // pass. Only the ones for linking are kept.
        let recipe = self.recipe(executor)?;
        call.flags.splice(..recipe.args.len(), recipe.link_flags());

        for (name, library) in crates {
            call.add_flag(format!("--extern={name}={}", library.display()));
        }
        let probe = self.write_probes()?;
        for flag in rust_link_flags() {
            call.add_flag(flag.replace("{probe}", &probe.to_string_lossy()));
        }
        call.add_flags(flags.iter().copied());

        let _warnings = call.compile()?;
        Ok(())
    }
}

/// Returns the libraries that cargo has built for `recipe`, one for each package, sorted by the id
/// of the package. casebook's own library is left out.
fn read_library_artifacts(recipe: &Recipe) -> Result<Vec<Artifact>> {
    let messages =
        fs::read(recipe.folder.join(MESSAGES_FILE)).context("cannot read cargo's messages")?;
    let mut artifacts: Vec<Artifact> = parse_cargo_messages(&messages);
    artifacts.retain(|artifact| {
        !artifact.target.has_kind(BUILD_SCRIPT_KIND) && !artifact.target.has_kind("test")
    });

    // A crate that a build script uses too is built twice, and for the script without
    // optimisation. The optimised build is sorted first, so that it is the one that stays.
    artifacts.sort_by_key(|artifact| {
        let is_unoptimised = artifact.profile.opt_level == "0";
        (artifact.package_id.clone(), is_unoptimised)
    });
    artifacts.dedup_by(|later, earlier| later.package_id == earlier.package_id);

    artifacts.retain(|artifact| artifact.target.name != "casebook");
    Ok(artifacts)
}

/// Combines the built `artifacts` with cargo's `metadata` about their packages. The direct crates
/// are the dependencies of `problems_manifest`. Returns `None` if the two do not fit together.
fn match_with_metadata(
    artifacts: &[Artifact],
    metadata: &Metadata,
    problems_manifest: &Path,
) -> Option<Crates> {
    let mut index_by_package_id = HashMap::new();
    for (index, artifact) in artifacts.iter().enumerate() {
        index_by_package_id.insert(artifact.package_id.as_str(), index);
    }

    let packages = &metadata.packages;
    let mut all = Vec::new();
    for artifact in artifacts {
        let package = packages
            .iter()
            .find(|package| package.id == artifact.package_id)?;
        let dependencies = built_dependencies(package, metadata, &index_by_package_id);
        all.push(crate_from(artifact, package, dependencies)?);
    }

    let problems_package = packages
        .iter()
        .find(|package| package.manifest_path == problems_manifest)?;
    let direct = built_dependencies(problems_package, metadata, &index_by_package_id);
    Some(Crates { all, direct })
}

/// Returns the dependencies of `package` that have been built. `index_by_package_id` gives the
/// index that each built package has in [`Crates::all`].
fn built_dependencies(
    package: &Package,
    metadata: &Metadata,
    index_by_package_id: &HashMap<&str, usize>,
) -> Vec<Dependency> {
    let mut dependencies = Vec::new();
    for node in &metadata.resolve.nodes {
        if node.id != package.id {
            continue;
        }
        for edge in &node.deps {
            if let Some(&index) = index_by_package_id.get(edge.package_id.as_str()) {
                dependencies.push(Dependency {
                    name: edge.name.clone(),
                    index,
                });
            }
        }
    }
    dependencies
}

/// Describes the library `artifact` of `package`. Returns `None` if the artifact has no file, or
/// has an edition that casebook does not know.
fn crate_from(
    artifact: &Artifact,
    package: &Package,
    dependencies: Vec<Dependency>,
) -> Option<Crate> {
    let target = &artifact.target;
    let rlib = artifact
        .filenames
        .iter()
        .find(|file| file.extension() == Some("rlib".as_ref()));
    let library = rlib.or(artifact.filenames.first())?;

    let has_build_script = package
        .targets
        .iter()
        .any(|package_target| package_target.has_kind(BUILD_SCRIPT_KIND));
    let build_code = if target.has_kind("proc-macro") {
        Some(BuildCode::ProceduralMacro)
    } else if has_build_script {
        Some(BuildCode::Script)
    } else {
        None
    };

    Some(Crate {
        name: target.name.replace('-', "_"),
        package: package.clone(),
        root: target.src_path.clone(),
        edition: target.edition.parse().ok()?,
        features: artifact.features.clone(),
        dependencies,
        library: library.clone(),
        build_code,
    })
}
