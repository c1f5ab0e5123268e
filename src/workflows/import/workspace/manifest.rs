//! Finds a workspace's packages, and reads what cargo and cargo-compete know of their binaries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::Imported;
use crate::archive::toml_file::TomlFile;
use crate::model::Edition;
use crate::support::{paths, text};
use crate::workflows::import::package::some_of;
use crate::workflows::import::source::{Source, join};

const CONFIG: &str = "compete.toml";

/// Where a suite is, unless the configuration says otherwise.
const USUAL_SUITE: &str = "{{ manifest_dir }}/testcases/{{ bin_alias }}.yml";

pub(super) struct Workspace {
    /// The folder with the configuration, if there is one.
    pub source: Source,
    /// The part of it that was asked for.
    folder: String,
    /// A template of Liquid.
    suite: String,
}

/// One binary or example that solves a problem.
pub(super) struct Binary {
    pub package: Rc<CargoPackage>,
    pub alias: String,
    pub url: String,
    pub edition: Edition,
    name: String,
    path: Option<String>,
}

pub(super) struct CargoPackage {
    pub name: String,
    pub folder: String,
    /// Each with the folder that its `path` starts from. Its own library is among them.
    pub dependencies: BTreeMap<String, (Table, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    package: Option<PackageTable>,
    workspace: Option<WorkspaceTable>,
    lib: Option<Target>,
    bin: Vec<Target>,
    example: Vec<Target>,
    dependencies: Table,
    dev_dependencies: Table,
}

#[derive(Deserialize)]
struct PackageTable {
    name: String,
    version: Option<Value>,
    edition: Option<Value>,
    #[serde(default)]
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorkspaceTable {
    package: Table,
    dependencies: Table,
}

#[derive(Default, Deserialize)]
struct Metadata {
    #[serde(rename = "cargo-compete")]
    compete: Option<Listing>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    bin: BTreeMap<String, Entry>,
    example: BTreeMap<String, Entry>,
}

/// Its key is the target's name. In the older form, which has `name`, it is the alias.
#[derive(Deserialize)]
struct Entry {
    name: Option<String>,
    alias: Option<String>,
    problem: Address,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "write the problem's URL, or a table with `url`")]
enum Address {
    Url(String),
    Table { url: String },
}

#[derive(Deserialize)]
struct Target {
    name: Option<String>,
    path: Option<String>,
    edition: Option<Edition>,
}

fn parse<T: DeserializeOwned>(source: &Source, file: &str) -> Result<T> {
    Ok(TomlFile::of(source.show(file).into(), source.text(file)?).parse()?)
}

/// The name that code has for the library in `folder`, if its manifest gives it one.
pub(super) fn library_name(folder: &Path) -> Option<String> {
    TomlFile::read(&folder.join("Cargo.toml"))
        .ok()?
        .parse::<Manifest>()
        .ok()?
        .lib?
        .name
}

/// Adds the name and version of the package in `folder`, and of each that it reaches by a path.
pub(super) fn add_packages(folder: &Path, places: &mut BTreeMap<PathBuf, String>) {
    let Ok(folder) = paths::real(folder) else {
        return;
    };
    let manifest = TomlFile::read(&folder.join("Cargo.toml")).and_then(|file| file.parse());
    let Ok(Manifest {
        package: Some(package),
        dependencies,
        ..
    }) = manifest
    else {
        return;
    };
    let version = package
        .version
        .as_ref()
        .and_then(Value::as_str)
        .unwrap_or("0.0.0");
    if places
        .insert(folder.clone(), format!("{} {version}", package.name))
        .is_none()
    {
        let paths = dependencies
            .values()
            .filter_map(|it| it.get("path")?.as_str());
        paths.for_each(|path| add_packages(&folder.join(path), places));
    }
}

impl Workspace {
    /// `None` unless the folder has a configuration, or the manifest of such a package.
    pub(super) fn open(path: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Config {
            #[serde(rename = "test-suite")]
            suite: Option<String>,
        }
        let Ok(real) = paths::real(path) else {
            return Ok(None);
        };
        let manifest = TomlFile::read(&real.join("Cargo.toml")).unwrap_or_default();
        if !real.join(CONFIG).exists() && !manifest.text.contains("cargo-compete") {
            return Ok(None);
        }
        let root = real
            .ancestors()
            .find(|it| it.join(CONFIG).exists())
            .unwrap_or(&real);
        let source = Source::open(root, if root == real { path } else { root })?;
        let config = source
            .has_file(CONFIG)
            .then(|| parse::<Config>(&source, CONFIG))
            .transpose()?;
        let suite = config.and_then(|it| it.suite).unwrap_or(USUAL_SUITE.into());
        Ok(Some(Self {
            folder: source.relative(&real),
            source,
            suite,
        }))
    }

    /// Those of every package. What keeps others from being read goes into `imported`.
    pub(super) fn binaries(&self, imported: &mut Imported) -> Vec<Binary> {
        let (mut binaries, mut strays, mut folders) =
            (Vec::new(), Vec::new(), vec![self.folder.clone()]);
        while let Some(folder) = folders.pop() {
            let mut visit = || {
                let inner = self
                    .source
                    .list(&folder)?
                    .into_iter()
                    .filter(|it| it.is_folder);
                let inner = inner.filter(|it| {
                    it.name != "target" && !self.source.has_file(&join(&it.path, "CACHEDIR.TAG"))
                });
                folders.extend(inner.map(|it| it.path).rev());
                self.package(&folder, &mut strays)
            };
            match visit() {
                Ok(more) => binaries.extend(more),
                Err(error) => imported.errors.push(error.into()),
            }
        }
        let note = format!(
            "cargo-compete knows no problem for these, so they were left out: {}",
            some_of(&strays)
        );
        imported.notes.extend((!strays.is_empty()).then_some(note));
        binaries
    }

    fn package(&self, folder: &str, strays: &mut Vec<String>) -> Result<Vec<Binary>> {
        let (source, file) = (&self.source, join(folder, "Cargo.toml"));
        let manifest: Manifest = if source.has_file(&file) {
            parse(source, &file)?
        } else {
            Manifest::default()
        };
        let Some(PackageTable {
            name,
            edition,
            metadata,
            ..
        }) = manifest.package
        else {
            return Ok(Vec::new());
        };
        let (shared, shared_from) = self.shared(folder);
        let edition = edition.and_then(|it| {
            if it.is_table() {
                shared.package.get("edition").cloned()
            } else {
                Some(it)
            }
        });
        let edition = edition.map_or(Ok(Edition::E2015), Edition::try_from);
        let edition = edition
            .map_err(anyhow::Error::msg)
            .with_context(|| source.show(&file))?;

        let table = |value: Value| {
            value
                .clone()
                .try_into()
                .unwrap_or_else(|_| Table::from_iter([("version".into(), value)]))
        };
        let mut dependencies = BTreeMap::new();
        for (key, value) in manifest
            .dev_dependencies
            .into_iter()
            .chain(manifest.dependencies)
        {
            let (mut own, mut from) = (table(value), folder);
            if let Some(inherited) = own.remove("workspace").and(shared.dependencies.get(&key)) {
                let inherited = table(inherited.clone());
                let features =
                    [&inherited, &own].map(|it| it.get("features").and_then(Value::as_array));
                let features = Vec::from_iter(features.into_iter().flatten().flatten().cloned());
                (own, from) = (inherited, &shared_from);
                own.insert("features".into(), features.into());
            }
            dependencies.insert(key, (own, from.to_owned()));
        }
        if manifest.lib.is_some() || source.has_file(&join(folder, "src/lib.rs")) {
            dependencies.insert(
                name.clone(),
                (
                    Table::from_iter([("path".into(), ".".into())]),
                    folder.into(),
                ),
            );
        }

        let package = Rc::new(CargoPackage {
            name,
            folder: folder.into(),
            dependencies,
        });
        let Listing { bin, example } = metadata.compete.unwrap_or_default();
        let mut binaries = Vec::new();
        for (listed, targets, usual) in [
            (bin, &manifest.bin, "src/bin"),
            (example, &manifest.example, "examples"),
        ] {
            for (
                key,
                Entry {
                    name,
                    alias,
                    problem: Address::Url(url) | Address::Table { url },
                },
            ) in listed
            {
                let (name, alias) = match (alias, name) {
                    (None, Some(name)) => (name, key),
                    (alias, _) => (key.clone(), alias.unwrap_or(key)),
                };
                let target = targets
                    .iter()
                    .find(|target| target.name.as_ref() == Some(&name));
                let stated = target
                    .and_then(|it| it.path.as_deref())
                    .map(|it| it.trim_start_matches("./").to_owned());
                let usual = [
                    format!("{usual}/{name}.rs"),
                    format!("{usual}/{name}/main.rs"),
                ]
                .into_iter();
                let usual = usual.chain((name == package.name).then(|| "src/main.rs".into()));
                let path = stated.map(|it| join(folder, &it)).or(usual
                    .map(|it| join(folder, &it))
                    .find(|it| source.has_file(it)));
                let edition = target.and_then(|it| it.edition).unwrap_or(edition);
                binaries.push(Binary {
                    package: Rc::clone(&package),
                    alias,
                    url,
                    edition,
                    name,
                    path,
                });
            }
        }
        binaries.sort_by(|a, b| text::natural_order(&a.alias, &b.alias));
        let files = source
            .list(&join(folder, "src/bin"))?
            .into_iter()
            .map(|it| it.path)
            .filter(|it| it.ends_with(".rs"));
        strays
            .extend(files.filter(|file| binaries.iter().all(|it| it.path.as_ref() != Some(file))));
        Ok(binaries)
    }

    /// What the package in `folder` may inherit from cargo's workspace, and that one's folder.
    fn shared(&self, folder: &str) -> (WorkspaceTable, String) {
        let found = Path::new(folder)
            .ancestors()
            .map(paths::slashed)
            .find_map(|outer| {
                Some((
                    parse::<Manifest>(&self.source, &join(&outer, "Cargo.toml"))
                        .ok()?
                        .workspace?,
                    outer,
                ))
            });
        found.unwrap_or_default()
    }

    /// Where a binary's suite would be.
    pub(super) fn suite(&self, binary: &Binary) -> Result<String> {
        let (mut path, mut rest) = (String::new(), &*self.suite);
        while let Some((before, (inside, after))) = rest
            .split_once("{{")
            .and_then(|(a, b)| Some((a, b.split_once("}}")?)))
        {
            let mut words = inside.split('|').map(str::trim);
            let mut url = binary
                .url
                .split('/')
                .skip_while(|it| !matches!(*it, "contests" | "contest"));
            let mut value = match words.next().unwrap_or_default() {
                "manifest_dir" => format!("./{}", binary.package.folder),
                "contest" => url.nth(1).unwrap_or_default().into(),
                "bin_name" => binary.name.clone(),
                "bin_alias" | "problem" => binary.alias.clone(),
                other => bail!("{CONFIG}: `test-suite` has the unknown variable `{other}`"),
            };
            for filter in words {
                value = match filter {
                    "kebabcase" => value.to_lowercase().replace(['_', ' '], "-"),
                    "downcase" => value.to_lowercase(),
                    "upcase" => value.to_uppercase(),
                    other => bail!(
                        "{CONFIG}: `import` does not know the filter `{other}` in `test-suite`; do without it"
                    ),
                };
            }
            path += &(before.to_owned() + &value);
            rest = after;
        }
        path += rest;
        Ok(Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | "."))).join("/"))
    }
}

impl Binary {
    /// Its root file.
    pub(super) fn path(&self) -> Result<String> {
        let (name, folder) = (&self.name, &self.package.folder);
        self.path.clone().with_context(|| {
            format!(
                "{}: `{name}` has no source; give it a [[bin]] with a `path`",
                join(folder, "Cargo.toml")
            )
        })
    }
}
