//! `casebook import`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::archive::{Archive, scaffold};
use crate::import::{self, Package, Stage, companion};
use crate::report::{Console, Status};
use crate::text;

/// Take a problem from another tool's package
#[derive(clap::Args)]
#[command(after_help = "Example:\n  casebook import different.zip --as kattis/different\n\n\
It reads packages of Kattis/ICPC, the Code Jam archive, Polygon and Library Checker, a test folder \
of oj, a suite of cargo-compete, and the JSON of Competitive Companion. It runs nothing.")]
pub(super) struct Args {
    /// A folder, a zip, or a .yml or .json file
    path: PathBuf,
    /// The problem's id; cases/ID must not exist yet
    #[arg(long = "as", value_name = "ID")]
    id: String,
}

pub(super) fn run(Args { path, id }: &Args) -> Result<Status> {
    let archive = Archive::current()?;
    scaffold::check_id(&archive, id)?;
    let folder = archive.cases_dir().join(id);
    ensure!(
        folder.symlink_metadata().is_err(),
        "cases/{id} exists already, and is left as it is; remove it, or choose another id"
    );
    let stage = Stage::new(&archive.cases_dir())?;
    let package = import::read(path, &stage)?;
    stage.install(&package, &folder)?;

    let mut console = Console::new();
    let summary = summary(&package);
    console.print(format!("Imported cases/{id} ({}): {summary}\n", package.format))?;
    // A package may bring solutions of its own, and an empty module would displace them as `main`.
    if package.format == companion::FORMAT
        && let Some(module) = create_module(&archive, id, &package)?
    {
        console.print(format!("Made {}\n", archive.show(&module)))?;
    }
    print_remarks(&mut console, &package)?;
    if package.unsupported.is_empty() {
        console.print(if scaffold::existing_module(&archive, id).is_some() {
            format!("Judge with `casebook run {id}`.\n")
        } else if package.solutions.is_empty() {
            format!("Start a solution with `casebook new {id}`.\n")
        } else {
            format!("Check it with `casebook verify {id}`, or solve it with `casebook new {id}`.\n")
        })?;
    }
    Ok(Status::Passed)
}

/// Makes the problem's module, unless it has one.
pub(super) fn create_module(
    archive: &Archive,
    id: &str,
    package: &Package,
) -> Result<Option<PathBuf>> {
    let title = package.title.as_deref().unwrap_or(id);
    scaffold::create_module(archive, id, title, package.url.as_deref())
}

/// The title, and what the package holds.
pub(super) fn summary(package: &Package) -> String {
    let title = package.title.iter().map(|title| text::clip(&text::escape(title), 60));
    let mut parts: Vec<_> = title.chain([text::count(package.cases.len(), "case")]).collect();
    parts.extend(package.settings.time_limit.map(text::time_limit));
    parts.extend(package.settings.memory_limit.map(|size| text::size(size.0)));
    let scored = package.groups.iter().filter(|group| group.points.is_some());
    let counts = [
        (scored.count(), "scored group"),
        (package.checker.iter().len(), "checker"),
        (package.interactor.iter().len(), "interactor"),
        (package.validators.len(), "validator"),
        (package.solutions.len(), "solution"),
    ];
    let present = counts.into_iter().filter(|(number, _)| *number > 0);
    parts.extend(present.map(|(number, noun)| text::count(number, noun)));
    parts.join(", ")
}

/// Prints what was chosen or left out, and why the problem cannot be judged.
pub(super) fn print_remarks(console: &mut Console, package: &Package) -> Result<()> {
    let safe = |remark: &str| text::clip(&text::escape(remark), 1000);
    for note in &package.notes {
        console.print(format!("  note: {}\n", safe(note)))?;
    }
    if package.interactive && package.interactor.is_none() && package.unsupported.is_empty() {
        console.print(
            "  note: the problem is interactive, and is not judged until it has an interactor\n",
        )?;
    }
    for reason in &package.unsupported {
        console
            .warn(format_args!("marked unsupported, so it will not be judged: {}", safe(reason)));
    }
    Ok(())
}
