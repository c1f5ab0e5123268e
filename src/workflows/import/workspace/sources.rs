//! Finds the files of one binary, and the names that could be the crates that the binary uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::Content;
use crate::support::paths;
use crate::support::rust_source::{ModuleFolders, ModuleLookup, Reference, ScannedSource};
use crate::workflows::import::source::{Source, join};

/// The name that the root file gets in a problem that is a folder.
const ROOT_NAME: &str = "mod.rs";

/// The source files of one binary.
///
/// The *name* of a file is its path from the folder of the binary's root file, with `/` between the
/// parts. The root file itself has the name [`ROOT_NAME`].
#[derive(Default)]
pub(super) struct BinarySources {
    /// Where each file is on disk, by its name.
    files: BTreeMap<String, PathBuf>,
    /// The paths that the files name outside the root file's folder. Those files are not copied.
    pub outside_paths: Vec<String>,
    /// Each word that starts a path or an import, and that could therefore name a crate.
    pub possible_crates: BTreeSet<String>,
}

impl BinarySources {
    /// Finds the files that a binary needs. `root_file` is the path of its root in `package`.
    pub(super) fn collect(package: &Source, root_file: &str) -> Result<Self> {
        let root_folder = match root_file.rsplit_once('/') {
            Some((folder, _)) => folder,
            None => "",
        };
        let mut collector = Collector {
            package,
            root_folder,
            sources: Self::default(),
            queue: vec![QueuedFile {
                name: ROOT_NAME.to_owned(),
                path_in_package: root_file.to_owned(),
                folders: ModuleFolders::beside(Path::new(ROOT_NAME)),
            }],
            scanned: BTreeSet::new(),
        };
        while let Some(file) = collector.queue.pop() {
            collector.add_file(file)?;
        }
        Ok(collector.sources)
    }

    /// Returns, for each file, its path under `problems/` for the problem `id`, and where the file
    /// is now. The root file comes first: until the root is written, any other file in the folder
    /// would be taken for a problem.
    pub(super) fn files(&self, id: &str) -> Vec<(String, &PathBuf)> {
        let root = &self.files[ROOT_NAME];
        if self.files.len() == 1 {
            return vec![(format!("{id}.rs"), root)];
        }
        let mut files = vec![(format!("{id}/{ROOT_NAME}"), root)];
        for (name, file) in &self.files {
            if name != ROOT_NAME {
                files.push((format!("{id}/{name}"), file));
            }
        }
        files
    }
}

/// A file that the binary needs, and that has not been read yet.
struct QueuedFile {
    /// The file's name in [`BinarySources`].
    name: String,
    path_in_package: String,
    /// Where the file's own modules are, from the root file's folder on.
    folders: ModuleFolders,
}

/// Follows the references from file to file.
struct Collector<'a> {
    package: &'a Source,
    /// The path in the package of the folder that holds the root file.
    root_folder: &'a str,
    sources: BinarySources,
    queue: Vec<QueuedFile>,
    /// The name and the folders of each file that has been scanned. A file can be reached in two
    /// ways, such as by `mod` and by `#[path]`, and its modules are then in different folders.
    scanned: BTreeSet<(String, ModuleFolders)>,
}

impl Collector<'_> {
    /// Adds a file to the sources. If the file is Rust, queues the files that it names.
    fn add_file(&mut self, file: QueuedFile) -> Result<()> {
        let Content::File(path_on_disk) = self.package.file(&file.path_in_package)? else {
            return Ok(());
        };
        let earlier = self.sources.files.insert(file.name.clone(), path_on_disk);
        let is_new_file = earlier.is_none();
        let needs_scan =
            file.name.ends_with(".rs") && self.scanned.insert((file.name, file.folders.clone()));
        if !needs_scan {
            return Ok(());
        }

        let text = self.package.text(&file.path_in_package)?;
        let source = ScannedSource::new(&text);
        self.sources
            .possible_crates
            .extend(possible_crates(&source));
        for reference in source.references() {
            match reference {
                Reference::Path { path, .. } if path.contains("..") || path.starts_with('/') => {
                    // A file may be scanned twice, but its outside paths are listed once.
                    if is_new_file {
                        self.sources.outside_paths.push(path.into());
                    }
                }
                Reference::Path { path, .. } => {
                    let name = file.folders.by_path.join(path.trim_start_matches("./"));
                    self.queue_file_or_folder(&name)?;
                }
                Reference::Module { name, .. } => self.queue_module(name, &file.folders)?,
            }
        }
        Ok(())
    }

    /// Queues the files of the module `name`, which a file with these `folders` declares.
    fn queue_module(&mut self, name: &str, folders: &ModuleFolders) -> Result<()> {
        // The module's folder is taken whole, since a scan does not see every file that is needed
        // there. This includes a `name/mod.rs`.
        let module_folder = folders.inside_inline_module(name, None).by_name;
        self.queue_file_or_folder(&module_folder)?;

        let exists = |name: &Path| self.package.has_file(&self.path_in_package(name));
        let module = match folders.find_module(name, None, exists) {
            ModuleLookup::Found(module) => module,
            ModuleLookup::Ambiguous { name_rs, .. } => name_rs,
            ModuleLookup::Missing(_) => return Ok(()),
        };
        self.queue.push(QueuedFile {
            name: paths::with_forward_slashes(&module.path),
            path_in_package: self.path_in_package(&module.path),
            folders: module.folders,
        });
        Ok(())
    }

    /// Queues the file with this `name`, or every file under the folder with this `name`. Queues
    /// nothing if neither exists.
    fn queue_file_or_folder(&mut self, name: &Path) -> Result<()> {
        let path = self.path_in_package(name);
        let mut file_paths = self.package.walk(&path)?;
        if self.package.has_file(&path) {
            file_paths.push(path);
        }
        for path_in_package in file_paths {
            let file_name = path_in_package[self.root_folder.len()..].trim_start_matches('/');
            self.queue.push(QueuedFile {
                name: file_name.to_owned(),
                folders: ModuleFolders::beside(Path::new(file_name)),
                path_in_package,
            });
        }
        Ok(())
    }

    /// Returns the path in the package for a path that starts at the root file's folder.
    fn path_in_package(&self, name: &Path) -> String {
        join(self.root_folder, &paths::with_forward_slashes(name))
    }
}

/// Returns each word of `source` that starts a path, or that follows `use` or `crate`.
fn possible_crates(source: &ScannedSource<'_>) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for (index, word) in source.tokens().enumerate() {
        let previous = source.token_before(index, 1);
        // The `::` of `use ::name` does not continue a path.
        let continues_path = previous == "::" && source.token_before(index, 2) != "use";
        let starts_path = source.token(index + 1) == "::" && !continues_path;
        if starts_path || matches!(previous, "use" | "crate") {
            words.insert(word.to_owned());
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Collects the binary `src/main.rs` of a package whose `src/` holds these files, each with its
    /// name and text.
    fn collect(files: &[(&str, &str)]) -> BinarySources {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join("src").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let package = Source::open(folder.path(), folder.path()).unwrap();
        BinarySources::collect(&package, "src/main.rs").unwrap()
    }

    fn destinations(sources: &BinarySources) -> Vec<String> {
        let files = sources.files("p");
        files.into_iter().map(|(path, _)| path).collect()
    }

    #[test]
    fn a_single_file_stays_a_single_file() {
        let sources = collect(&[("main.rs", "fn main() {}"), ("unused.rs", "")]);
        assert_eq!(destinations(&sources), ["p.rs"]);
    }

    #[test]
    fn modules_are_found_where_rustc_finds_them() {
        let sources = collect(&[
            ("main.rs", "mod a; #[path = \"x/y.rs\"] mod y;"),
            ("a.rs", "mod b; const C: &str = include_str!(\"./c.txt\");"),
            ("a/b.rs", ""),
            ("b.rs", "// Not the `b` that a.rs declares."),
            ("c.txt", ""),
            ("x/y.rs", "mod z;"),
            ("x/z.rs", ""),
        ]);
        let expected = "p/mod.rs p/a.rs p/a/b.rs p/c.txt p/x/y.rs p/x/z.rs";
        assert_eq!(destinations(&sources).join(" "), expected);
    }

    #[test]
    fn a_path_outside_the_folder_is_reported_once() {
        let sources = collect(&[
            ("main.rs", "mod a; #[path = \"a.rs\"] mod again;"),
            ("a.rs", "include!(\"../x.rs\");"),
        ]);
        assert_eq!(sources.outside_paths, ["../x.rs"]);
    }

    #[test]
    fn only_the_first_word_of_a_path_can_be_a_crate() {
        let text = "use one; use ::two::no; extern crate three; fn f() { four::no::no() }";
        let crates = possible_crates(&ScannedSource::new(text));
        for name in ["one", "two", "three", "four"] {
            assert!(crates.contains(name), "{name}");
        }
        assert!(!crates.contains("no"));
    }
}
