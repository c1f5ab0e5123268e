//! Writes the root file of a plug-in's crate: around a module, or as a copy of a plain program.
//!
//! A program has to be the root itself, for its inner attributes and its `crate::` paths. The copy
//! has the same lines and columns, but another name for `main`, and absolute paths to the files
//! that the program names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::archive::modules::{self, module_item};
use crate::support::rust_source::{
    self, ModuleFile, ModuleFolders, ModuleLookup, Reference, ScannedSource,
};
use crate::support::{Diagnostic, paths};

/// What a program's own `main` is called in its copy. The name is as long as `main`, so that no
/// column changes.
const RENAMED_MAIN: &str = "ma1n";

/// The subfolder of a build's folder that holds the copies of the user's files.
const COPIES_FOLDER: &str = "copies";

/// The attribute for the shared library. No single problem uses all of the library.
const ALLOW_UNUSED: &str = "#[allow(dead_code, unused_imports, unused_macros)]\n";

/// The `main` of a plug-in that is built around a module.
const MODULE_MAIN: &str =
    "fn main() -> std::process::ExitCode {\n    __casebook::__private::main()\n}\n";

/// The allocator that reports a refused allocation on Windows, where no handler sees an abort.
const WINDOWS_ALLOCATOR: &str = "#[allow(unexpected_cfgs)]
mod casebook_allocator {
    use crate::__casebook::__private::NotingAllocator;
    #[cfg(casebook_allocator)]
    #[global_allocator]
    static ALLOCATOR: NotingAllocator = NotingAllocator;
    const _: Option<NotingAllocator> = None;
}
";

/// The source that `rustc` is given.
pub(super) struct Root {
    pub file: PathBuf,
    /// The flags that make rustc's messages name the user's files, and not their copies.
    pub flags: Vec<String>,
    /// The files that were copied, and that `rustc` therefore does not read.
    pub originals: Vec<PathBuf>,
}

/// Whether the `main` of a plain program is registered as the problem's main solution.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ProgramMain {
    Registered,
    NotRegistered,
}

/// Returns a message about a program's copy as it would be for the program itself, with `main`
/// under its own name.
pub(crate) fn restore_main_name(message: &str) -> String {
    message.replace(RENAMED_MAIN, "main")
}

/// Writes one root, and the copies that it needs, in the folder of one build.
pub(super) struct RootWriter<'a> {
    archive_root: &'a Path,
    build_folder: &'a Path,
    /// The root file of the shared library, if the archive has a library.
    library: Option<PathBuf>,
    /// The files that have been copied so far.
    originals: Vec<PathBuf>,
}

/// Text to insert into a source.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Insertion {
    offset: usize,
    text: String,
}

impl<'a> RootWriter<'a> {
    /// Makes a writer. `problems` is the archive's folder of modules.
    pub(super) fn new(archive_root: &'a Path, build_folder: &'a Path, problems: &Path) -> Self {
        let library = problems.join(modules::LIBRARY);
        Self {
            archive_root,
            build_folder,
            library: if library.exists() {
                Some(library)
            } else {
                None
            },
            originals: Vec::new(),
        }
    }

    /// Writes a crate's root file that declares the shared library, and the file `module` as
    /// `mod problem`.
    pub(super) fn write_for_module(self, module: &Path) -> Result<Root> {
        let mut text = String::new();
        if let Some(library) = &self.library {
            text += ALLOW_UNUSED;
            text += &library_item(library);
        }
        text += &module_item("problem", module);
        text += &casebook_items();
        text += MODULE_MAIN;

        let root_file = self.build_folder.join("main.rs");
        write_file(&root_file, &text)?;
        Ok(self.into_root(root_file))
    }

    /// Writes a crate's root file that is a copy of the plain program in `file`, whose content is
    /// `text`. The text need not be valid Rust, since rustc is to report what is wrong.
    pub(super) fn write_for_program(
        mut self,
        file: &Path,
        text: &str,
        main: ProgramMain,
    ) -> Result<Root> {
        let program = ScannedSource::new(text);
        if program.has("# ! [ no_main") {
            let message = "a program with `#![no_main]` cannot be registered; move it to the case \
                           directory, and list it under [[solution]] in problem.toml";
            return Err(Diagnostic::in_file(file, message).into());
        }

        let renamed = with_main_renamed(text, &program);
        let mut copied_text = self.with_absolute_paths(renamed, &ModuleFolders::beside(file))?;
        // After an unclosed bracket, more text would move the error past the end of the user's
        // file.
        if program.is_balanced() {
            copied_text += &self.items_after_program(&program, main);
        }
        let root_file = self.write_copy(file, &copied_text)?;
        Ok(self.into_root(root_file))
    }

    /// Returns the items that turn the copy of `program` into a plug-in.
    fn items_after_program(&self, program: &ScannedSource<'_>, main: ProgramMain) -> String {
        let mut items = casebook_items();
        items += &format!("fn main() {{ __casebook::__private::enter({RENAMED_MAIN}) }}\n");
        if main == ProgramMain::Registered {
            items += &format!("__casebook::register!(@Main {RENAMED_MAIN});\n");
        }
        if let Some(library) = &self.library
            && program.uses_shared_library()
        {
            // An `allow` under a `forbid` is an error.
            if !program.has("# ! [ forbid") {
                items += ALLOW_UNUSED;
            }
            items += &library_item(library);
        }
        items
    }

    fn into_root(self, file: PathBuf) -> Root {
        let copies = self.build_folder.join(COPIES_FOLDER);
        Root {
            file,
            flags: vec![format!("--remap-path-prefix={}=", copies.display())],
            originals: self.originals,
        }
    }

    /// Changes the `text` of a source so that a copy in another folder still finds the files that
    /// the source names. `folders` says where rustc looks for those files from the original.
    fn with_absolute_paths(&mut self, mut text: String, folders: &ModuleFolders) -> Result<String> {
        let mut insertions = Vec::new();
        for reference in ScannedSource::new(&text).references() {
            if let Some(insertion) = self.insertion_for(&reference, folders)? {
                insertions.push(insertion);
            }
        }

        // Work from the end, so that the earlier offsets stay true.
        insertions.sort();
        for insertion in insertions.iter().rev() {
            text.insert_str(insertion.offset, &insertion.text);
        }
        Ok(text)
    }

    /// Returns the text that gives `reference`, a path or a `mod` item in a source, an absolute
    /// path, and the offset at which to insert that text. Returns `None` if the path is absolute
    /// already, or if the module has two files, which rustc is to report.
    fn insertion_for(
        &mut self,
        reference: &Reference<'_>,
        folders: &ModuleFolders,
    ) -> Result<Option<Insertion>> {
        match *reference {
            Reference::Path { path, .. } if Path::new(path).has_root() => Ok(None),
            Reference::Path { offset, .. } => {
                // Joining "" adds the final `/`.
                let text = paths::with_forward_slashes(folders.by_path.join(""));
                Ok(Some(Insertion { offset, text }))
            }
            Reference::Module {
                offset,
                name,
                is_inline,
            } => {
                let path = if is_inline {
                    Some(folders.inside_inline_module(name, None).by_name)
                } else {
                    self.path_of_file_module(name, folders)?
                };
                Ok(path.map(|path| Insertion {
                    offset,
                    text: format!("#[path = {:?}] ", path.to_string_lossy()),
                }))
            }
        }
    }

    /// Returns the path that a `#[path]` on `mod name;` must have in a copy. `None` means that the
    /// module has two files, and must get no attribute so that rustc reports the two files.
    fn path_of_file_module(
        &mut self,
        name: &str,
        folders: &ModuleFolders,
    ) -> Result<Option<PathBuf>> {
        match folders.find_module(name, None, Path::exists) {
            ModuleLookup::Found(module) => Ok(Some(self.original_or_copy(module)?)),
            ModuleLookup::Missing(path) => Ok(Some(path)),
            ModuleLookup::Ambiguous { name_rs, mod_rs } => {
                // rustc looks for the two files beside the copy, and does not read them.
                self.write_copy(&name_rs.path, "")?;
                self.write_copy(&mod_rs.path, "")?;
                Ok(None)
            }
        }
    }

    /// Returns a file that means the same as `module` when a `#[path]` names it.
    ///
    /// Under a `#[path]`, rustc looks for a file's own modules beside the file. So a `name.rs` that
    /// has its modules in `name/` is copied, with absolute paths to those modules.
    fn original_or_copy(&mut self, module: ModuleFile) -> Result<PathBuf> {
        let ModuleFile { path, folders } = module;
        if folders == ModuleFolders::beside(&path) || !folders.by_name.exists() {
            return Ok(path);
        }
        // rustc will report a file that cannot be read.
        let Ok(text) = rust_source::read(&path) else {
            return Ok(path);
        };
        let copied_text = self.with_absolute_paths(text, &folders)?;
        self.write_copy(&path, &copied_text)
    }

    /// Writes `text` as the copy of the file `original`, and returns the path of the copy. The
    /// copies are laid out as the originals are in the archive.
    fn write_copy(&mut self, original: &Path, text: &str) -> Result<PathBuf> {
        self.originals.push(original.into());
        let mut copy = self.build_folder.join(COPIES_FOLDER);
        for component in paths::relative_to(original, self.archive_root).components() {
            if let Component::Normal(name) = component {
                copy.push(name);
            }
        }
        write_file(&copy, text)?;
        Ok(copy)
    }
}

/// Returns the `text` of a program with each top-level `main` called [`RENAMED_MAIN`]. `program` is
/// the scan of that text.
fn with_main_renamed(text: &str, program: &ScannedSource<'_>) -> String {
    let mut renamed = text.to_owned();
    // Work from the end, so that the earlier offsets stay true.
    for name in program.main_names().into_iter().rev() {
        if name.is_plain_import {
            renamed.replace_range(name.range, &format!("main as {RENAMED_MAIN}"));
        } else {
            renamed.replace_range(name.range, RENAMED_MAIN);
        }
    }
    renamed
}

/// Returns the items that the root file of every plug-in has: the crate `casebook`, and on Windows
/// an allocator. They compile in any edition.
fn casebook_items() -> String {
    let allocator = if cfg!(windows) { WINDOWS_ALLOCATOR } else { "" };
    format!("\nextern crate casebook as __casebook;\n{allocator}")
}

/// Returns the item that makes `file` the module `crate::lib`.
fn library_item(file: &Path) -> String {
    format!("#[macro_use]\n{}", module_item("lib", file))
}

/// Writes a file, and makes the folders that the file needs.
fn write_file(file: &Path, text: &str) -> Result<()> {
    let context = || format!("cannot write {}", file.display());
    fs::create_dir_all(file.with_file_name("")).with_context(context)?;
    fs::write(file, text).with_context(context)
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    /// Makes an archive in which `problems/p/` holds these files, each with its name and text.
    fn archive_with(files: &[(&str, &str)]) -> TempDir {
        let archive = tempfile::tempdir().unwrap();
        for (name, text) in files {
            write_file(&archive.path().join("problems/p").join(name), text).unwrap();
        }
        archive
    }

    /// Writes the root for the program `problems/p/mod.rs`, with `build/` as the build's folder.
    fn write_root(archive: &TempDir) -> Root {
        let problems = archive.path().join("problems");
        let build_folder = archive.path().join("build");
        let program = problems.join("p/mod.rs");
        let text = rust_source::read(&program).unwrap();
        RootWriter::new(archive.path(), &build_folder, &problems)
            .write_for_program(&program, &text, ProgramMain::Registered)
            .unwrap()
    }

    #[test]
    fn a_copy_keeps_its_lines_and_columns() {
        let archive = archive_with(&[("mod.rs", "// main\r\nfn main() { main() }")]);
        let copy = fs::read_to_string(write_root(&archive).file).unwrap();
        assert!(copy.starts_with("// main\r\nfn ma1n() { main() }\n"));
        assert!(copy.contains("register!(@Main ma1n)"));
    }

    #[test]
    fn nothing_is_added_after_an_unclosed_bracket() {
        let archive = archive_with(&[("mod.rs", "fn main() {\n")]);
        let copy = fs::read_to_string(write_root(&archive).file).unwrap();
        assert_eq!(copy, "fn ma1n() {\n");
    }

    #[test]
    fn only_a_module_with_a_folder_of_its_own_modules_is_copied() {
        let archive = archive_with(&[
            ("mod.rs", "mod a; mod c; mod d; fn main() {}"),
            ("a.rs", "\u{feff}mod b;"),
            ("a/b.rs", ""),
            ("c/mod.rs", ""),
            ("d.rs", ""),
        ]);
        let problem = archive.path().join("problems/p");
        let root = write_root(&archive);
        assert_eq!(
            root.originals,
            [problem.join("a.rs"), problem.join("mod.rs")]
        );

        let copy_of_a = fs::read_to_string(root.file.with_file_name("a.rs")).unwrap();
        assert!(copy_of_a.starts_with("#[path = "), "{copy_of_a}");
        assert!(copy_of_a.ends_with("b.rs\"] mod b;"), "{copy_of_a}");
    }

    #[test]
    fn a_module_with_two_files_is_left_for_rustc_to_report() {
        let archive = archive_with(&[
            ("mod.rs", "mod a; fn main() {}"),
            ("a.rs", ""),
            ("a/mod.rs", ""),
        ]);
        let root = write_root(&archive);
        assert!(
            fs::read_to_string(&root.file)
                .unwrap()
                .starts_with("mod a;")
        );
        assert!(root.file.with_file_name("a.rs").exists());
        assert!(root.file.with_file_name("a").join("mod.rs").exists());
    }
}
