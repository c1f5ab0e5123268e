//! Takes problems from other tools: their packages on disk.
//!
//! Each format has a reader, which runs nothing and yields a [`Package`]. A [`Staging`] then writes
//! that as a case directory, so what is true of one import's safety is true of them all.

mod budget;
mod cargo_compete;
mod cms;
pub mod companion;
mod kattis;
mod library_checker;
mod limits;
pub mod names;
mod oj;
mod package;
mod polygon;
mod portable;
mod program;
mod source;
mod stage;
mod strays;
mod unzip;
pub mod workspace;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use package::Package;
use source::Source;
pub use stage::Staging;

use crate::archive::{Archive, scaffold};
use crate::support::paths;

const FORMATS: &str = "a folder or zip with problem.yaml (Kattis, Code Jam), problem.xml (Polygon), \
    task.yaml (CMS), info.toml (Library Checker) or files of cases (oj), a cargo-compete workspace, package or .yml file, \
    or a Competitive Companion .json file";

/// The files that make their folder a package.
const DESCRIPTIONS: [&str; 4] = ["problem.yaml", "problem.xml", "task.yaml", "info.toml"];

/// Makes `cases/ID` from the package at `path`. Returns that, and the module if it made one.
pub fn import(archive: &Archive, path: &Path, id: &str) -> Result<(Package, Option<PathBuf>)> {
    let objection = scaffold::check_id(archive, id)?;
    let folder = archive.cases_dir().join(id);
    ensure!(
        folder.symlink_metadata().is_err(),
        "cases/{id} exists already, and is left as it is; remove it, or choose another id"
    );
    let stage = Staging::new(&archive.cases_dir())?;
    let mut package = read(path, &stage)?;
    package.notes.extend(objection);
    stage.install(&package, &folder)?;
    // A package may bring solutions of its own, and an empty module would displace them as `main`.
    let module = (package.format == companion::FORMAT)
        .then(|| scaffold::create_module(archive, id, &package.problem));
    Ok((package, module.transpose()?.flatten()))
}

/// Reads the package at `path`. A zip is unpacked in `stage`, which the result then refers to.
fn read(path: &Path, stage: &Staging) -> Result<Package> {
    let shown = path.display();
    let about = path
        .metadata()
        .with_context(|| format!("cannot read {shown}"))?;
    let mut package = if about.is_dir() {
        let source = Source::open(path, path)?;
        let common = library_checker::common_beside(&source);
        read_folder(&source, common.as_ref())?
    } else if !about.is_file() {
        bail!("{shown} is not an ordinary file; give {FORMATS}");
    } else if unzip::is_zip(path) {
        let folder = stage.unpacked();
        unzip::unpack(path, &folder).with_context(|| format!("cannot unpack {shown}"))?;
        read_folder(&Source::open(&folder, path)?, None)?
    } else {
        read_file(path)?
    };

    package.problem.is_imported = !package.files.is_empty();
    package.isolate_importing_solutions();
    package.make_names_portable();
    if !package.problem.interactive && package.problem.programs.checker.is_none() {
        let unanswered = package
            .problem
            .cases
            .iter()
            .filter(|case| case.is_unanswered());
        let unanswered: Vec<_> = unanswered.map(|case| case.name.clone()).collect();
        package.note_all(
            "these cases have no answer, so they can be run but not judged",
            &unanswered,
        );
    }
    Ok(package)
}

fn read_folder(source: &Source, common: Option<&Source>) -> Result<Package> {
    if let Some(package) = recognise(source, common)? {
        return Ok(package);
    }
    // A zip often wraps the package in one folder.
    let (folders, files): (Vec<_>, _) = source.list("")?.into_iter().partition(|it| it.is_folder);
    if let [only] = &folders[..] {
        let inner = source.enter(&only.path)?;
        let is_described = DESCRIPTIONS.iter().any(|name| inner.has_file(name));
        if (is_described || files.is_empty())
            && let Some(mut package) = recognise(&inner, None)?
        {
            strays::note(&mut package, files.into_iter().map(|file| file.path));
            return Ok(package);
        }
        if files.is_empty()
            && let Some(package) = oj::read(&inner)?
        {
            return Ok(package);
        }
    }
    // This comes last, since every other format has files of cases too.
    if let Some(package) = oj::read(source)? {
        return Ok(package);
    }
    bail!(
        "{} is in no format that `import` knows; give {FORMATS}",
        source.show("")
    )
}

fn recognise(source: &Source, common: Option<&Source>) -> Result<Option<Package>> {
    Ok(Some(
        if source.has_file("problem.yaml") || source.has_folder("data/secret") {
            kattis::read(source)?
        } else if source.has_file("problem.xml") {
            polygon::read(source)?
        } else if source.has_file("task.yaml") {
            cms::read(source)?
        } else if source.has_file("info.toml") {
            library_checker::read(source, common)?
        } else if oj::recognise(source)? {
            return oj::read(source);
        } else if let Some(suite) = cargo_compete::find(source)? {
            cargo_compete::read(source, &suite)?
        } else {
            return Ok(None);
        },
    ))
}

fn read_file(path: &Path) -> Result<Package> {
    let shown = path.display();
    let real = paths::real(path).with_context(|| format!("cannot read {shown}"))?;
    let (Some(folder), Some(name)) = (real.parent(), real.file_name().and_then(|n| n.to_str()))
    else {
        bail!("{shown}: the name is not UTF-8; rename the file");
    };
    ensure!(
        !DESCRIPTIONS.contains(&name),
        "{shown} is only a part of a package; give the folder that holds it"
    );
    let source = Source::open(folder, path.parent().unwrap_or(folder))?;
    match names::extension(name) {
        "yml" | "yaml" => cargo_compete::read(&source, name),
        "json" => {
            let problem = companion::Page::parse(source.text(name)?.as_bytes());
            Ok(problem.with_context(|| shown.to_string())?.package())
        }
        "zip" => bail!("cannot unpack {shown}: {}", unzip::DAMAGED),
        _ => bail!("{shown} is in no format that `import` knows; give {FORMATS}"),
    }
}
