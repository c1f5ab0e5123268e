//! Takes a whole workspace or package of cargo-compete: its sources, suites, editions and crates.

mod crates;
mod manifest;
mod sources;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::crates::Wanted;
use self::manifest::{Binary, Workspace};
use self::sources::Sources;
use super::package::first_of;
use super::{Package, Staging, cargo_compete};
use crate::archive::{Archive, scaffold};
use crate::model::units::Memory;
use crate::model::{Observer, OpenStage, Stage};
use crate::support::{Diagnostic, files};

/// cargo-compete has no memory limit. This is AtCoder's, and few judges give more.
const MEMORY_LIMIT: Memory = Memory(1 << 30);

/// What became of a workspace.
#[derive(Default)]
pub struct Imported {
    pub problems: usize,
    pub cases: usize,
    /// The crates that were added to the archive's.
    pub crates: Vec<String>,
    /// Crates that were asked for in several versions.
    pub clashes: Vec<String>,
    pub notes: Vec<String>,
    /// What could not be taken.
    pub errors: Vec<Diagnostic>,
}

/// One binary, read and ready to be written.
struct Arrival {
    id: String,
    package: Package,
    sources: Sources,
}

/// Makes `PREFIX/PACKAGE/PROBLEM` of each binary. `None` if `path` is no such workspace or package.
pub fn import(
    archive: &Archive,
    path: &Path,
    prefix: &str,
    observer: &dyn Observer,
) -> Result<Option<Imported>> {
    let Some(workspace) = Workspace::open(path)? else {
        return Ok(None);
    };
    let (mut imported, mut notes) = (Imported::default(), BTreeMap::<String, Vec<String>>::new());
    let binaries = workspace.binaries(&mut imported);
    ensure!(
        !binaries.is_empty() || !imported.errors.is_empty(),
        "{} has no package with binaries under [package.metadata.cargo-compete]",
        path.display()
    );
    scaffold::check_id_among(archive, prefix, &[])?;
    let mut ids = Vec::from_iter(archive.entries().0.into_iter().map(|entry| entry.id));
    let (mut arrivals, mut wanted) = (Vec::new(), Wanted::default());
    let mut stage = OpenStage::new(observer, Stage::Import, Some(2 * binaries.len()));
    for binary in &binaries {
        let id = format!("{prefix}/{}/{}", binary.package.name, binary.alias);
        let mut note = |note: &str| notes.entry(note.into()).or_default().push(id.clone());
        if scaffold::existing_module(archive, &id).is_some()
            || archive.cases_dir().join(&id).exists()
        {
            note("these were here already, and are left as they are");
        } else {
            match read(archive, &workspace, binary, &id, &ids) {
                Ok(arrival) => {
                    arrival.package.notes.iter().for_each(|it| note(it));
                    wanted.add(&workspace, binary, &arrival.sources.crates);
                    ids.push(id);
                    arrivals.push(arrival);
                }
                Err(error) => imported.errors.push(Diagnostic::new(
                    error.context(format!("{id} was not taken")),
                )),
            }
        }
        stage.advance();
    }
    // First, so that whatever has been written can be built.
    wanted.add_to(archive, &mut imported)?;
    stage.progress.done = 2 * binaries.len() - arrivals.len();
    for Arrival {
        id,
        package,
        sources,
    } in &arrivals
    {
        Staging::new(&archive.cases_dir())?.install(package, &archive.cases_dir().join(id))?;
        for (name, file) in sources.files(id) {
            let file =
                File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
            let is_new = files::create_new(&archive.problems_dir().join(&name), file)?;
            ensure!(
                is_new,
                "problems/{name} exists already, and is left as it is"
            );
        }
        imported.problems += 1;
        imported.cases += package.problem.cases.len();
        stage.advance();
    }
    imported.notes.extend(
        notes
            .into_iter()
            .map(|(note, ids)| format!("{note}: {}", first_of(&ids, 5))),
    );
    Ok(Some(imported))
}

fn read(
    archive: &Archive,
    workspace: &Workspace,
    binary: &Binary,
    id: &str,
    ids: &[String],
) -> Result<Arrival> {
    let objection = scaffold::check_id_among(archive, id, ids)?;
    let (source, suite) = (&workspace.source, workspace.suite(binary)?);
    let mut package = Package::new(cargo_compete::FORMAT);
    let (folder, name) = suite.rsplit_once('/').unwrap_or(("", &suite));
    if source.has_file(&suite) && !cargo_compete::is_dummy(source, &suite)? {
        package = cargo_compete::read(&source.enter(folder)?, name)?;
    }
    package.make_names_portable();
    let sources = Sources::of(source, &binary.path()?)?;
    let problem = &mut package.problem;
    (problem.url, problem.edition) = (Some(binary.url.clone()), Some(binary.edition));
    problem.settings.memory_limit = Some(MEMORY_LIMIT);
    let remark = match &problem.unsupported {
        Some((why, _)) => Some(format!("these are marked unsupported, since {why}")),
        None if problem.interactive => {
            Some("these are interactive, and are not judged until they have an interactor".into())
        }
        None => problem
            .cases
            .is_empty()
            .then(|| "these have no suite, or one without cases".into()),
    };
    let lacking = sources.lacking.iter().map(|path| {
        format!(
            "these name `{path}`, which was not copied; put it in problems/, and correct the path"
        )
    });
    package
        .notes
        .extend(remark.into_iter().chain(objection).chain(lacking));
    Ok(Arrival {
        id: id.into(),
        package,
        sources,
    })
}
