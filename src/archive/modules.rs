//! Finds the modules under `problems/`, and writes the `mod` items that bring them into a crate.
//!
//! This file is also the build script of `problems/`, so it uses only `std`.

#[path = "one_crate.rs"]
mod one_crate;
#[path = "shape.rs"]
#[allow(dead_code, reason = "the build script needs only some of it")]
pub(crate) mod shape;

use std::path::{Path, PathBuf};
use std::{fs, io};

/// How deep folders may nest under `problems/` and `cases/`.
pub const MAX_DEPTH: usize = 32;

/// The shared library's root, relative to `problems/`.
pub const LIBRARY: &str = "_lib/mod.rs";

/// What a scan found.
#[derive(Default)]
pub struct Scan {
    /// Each problem's id and root file, in no order.
    pub modules: Vec<(String, PathBuf)>,
    /// What could not be scanned, and why.
    pub errors: Vec<(PathBuf, String)>,
}

/// Scans `problems`. A missing folder holds no modules.
pub fn scan(problems: &Path) -> Scan {
    let mut scan = Scan::default();
    if problems.exists() {
        visit(problems, "", &mut Vec::new(), &mut scan);
    }
    scan
}

fn visit(folder: &Path, prefix: &str, above: &mut Vec<PathBuf>, scan: &mut Scan) {
    let entries = match enter(folder, above) {
        Ok(entries) => entries,
        Err(error) => return scan.errors.push((folder.into(), error.to_string())),
    };
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name());
        let name = name.to_string_lossy();
        if name.starts_with(['_', '.']) {
            continue;
        }
        if is_folder(&entry) {
            let root = path.join("mod.rs");
            if root.exists() {
                scan.modules.push((format!("{prefix}{name}"), root));
            } else if !path.join("CACHEDIR.TAG").exists() {
                visit(&path, &format!("{prefix}{name}/"), above, scan);
            }
        } else if let Some(stem) = name.strip_suffix(".rs") {
            scan.modules.push((format!("{prefix}{stem}"), path));
        }
    }
    above.pop();
}

/// Lists `folder` and pushes it on `above`, unless it is too deep or a link back to one of those.
pub fn enter(folder: &Path, above: &mut Vec<PathBuf>) -> io::Result<Vec<fs::DirEntry>> {
    if above.len() > MAX_DEPTH {
        return Err(io::Error::other(format!(
            "folders nest more than {MAX_DEPTH} deep here"
        )));
    }
    let real = match (above.last(), folder.file_name()) {
        (Some(parent), Some(name)) if !folder.is_symlink() => parent.join(name),
        _ => folder.canonicalize()?,
    };
    if above.iter().any(|outer| outer.starts_with(&real)) {
        return Err(io::Error::other(
            "this link loops back to a folder that holds it; remove it",
        ));
    }
    let entries = fs::read_dir(folder)?.collect::<io::Result<_>>()?;
    above.push(real);
    Ok(entries)
}

/// Whether the entry is a folder or a link to one.
pub fn is_folder(entry: &fs::DirEntry) -> bool {
    entry
        .file_type()
        .is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()))
}

/// The item that makes `file` the module `name`.
pub fn module_item(name: &str, file: &Path) -> String {
    format!("#[path = {:?}]\nmod {name};\n", file.to_string_lossy())
}

#[allow(dead_code, reason = "the runner does not call it")]
fn main() -> io::Result<()> {
    one_crate::write()
}
