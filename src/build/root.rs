//! Writes the root of a plug-in's crate: around a module, or as a copy of a plain program.
//!
//! A program has to be the root itself, for its inner attributes and its `crate::`. The copy has the
//! same lines and columns, but another name for `main`, and whole paths to the files that it names.

use std::cmp::Reverse;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::archive::modules::shape::{Reference, Shape};
use crate::archive::modules::{self, module_item};
use crate::support::{Diagnostic, paths};

/// What a program's own `main` is called in its copy.
const RENAMED: &str = "ma1n";

/// How a refused allocation is seen on Windows, where no handler sees an abort.
const ALLOCATOR: &str = "#[allow(unexpected_cfgs)]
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
    /// What makes messages name the originals.
    pub flags: Vec<String>,
    /// The files that were copied, and that `rustc` therefore does not read.
    pub originals: Vec<PathBuf>,
}

/// What every root has, in any edition.
fn common() -> String {
    let allocator = if cfg!(windows) { ALLOCATOR } else { "" };
    format!("\nextern crate casebook as __casebook;\n{allocator}")
}

/// The item that makes this file `crate::lib`. No one problem uses all of it.
fn library_item(file: &Path) -> String {
    format!(
        "#[allow(dead_code, unused_imports, unused_macros)]\n#[macro_use]\n{}",
        module_item("lib", file)
    )
}

/// A compiler's words, as they would be for the program itself.
pub(crate) fn unrenamed(words: &str) -> String {
    words.replace(RENAMED, "main")
}

/// Writes a root in the folder of one build.
pub(super) struct Roots<'a> {
    archive: &'a Path,
    folder: &'a Path,
    /// The item that brings in the shared library, if there is one.
    library: String,
    originals: Vec<PathBuf>,
}

impl<'a> Roots<'a> {
    pub(super) fn new(archive: &'a Path, folder: &'a Path, problems: &Path) -> Self {
        let library = Some(problems.join(modules::LIBRARY)).filter(|file| file.exists());
        let library = library.map(|file| library_item(&file)).unwrap_or_default();
        Self {
            archive,
            folder,
            library,
            originals: Vec::new(),
        }
    }

    pub(super) fn of_module(self, module: &Path) -> Result<Root> {
        let module = module_item("problem", module);
        let file = self.folder.join("main.rs");
        let main = "fn main() -> std::process::ExitCode {\n    __casebook::__private::main()\n}\n";
        write(&file, &[&self.library, &module, &common(), main].concat())?;
        Ok(self.root(file))
    }

    /// With `is_solution`, its `main` is registered as the main solution.
    pub(super) fn of_program(mut self, file: &Path, text: &str, is_solution: bool) -> Result<Root> {
        let (shape, mut renamed) = (Shape::of(text), text.to_owned());
        if shape.has("# ! [ no_main") {
            let message = "a program with `#![no_main]` cannot be registered; move it to the case directory, and name it under [[solution]] in problem.toml";
            return Err(Diagnostic::in_file(file, message).into());
        }
        let mut mains = Vec::from_iter(shape.mains());
        mains.sort_by_key(|(name, _)| Reverse(name.start));
        for (name, is_import) in mains {
            renamed.replace_range(
                name,
                &format!("{}{RENAMED}", if is_import { "main as " } else { "" }),
            );
        }
        let mut copy = self.relocated(file, &file.with_file_name(""), renamed)?;
        // Otherwise the error would point past the end of the user's file.
        if shape.is_whole {
            copy += &common();
            copy += &format!("fn main() {{ __casebook::__private::enter({RENAMED}) }}\n");
            copy.extend(is_solution.then(|| format!("__casebook::register!(@Main {RENAMED});\n")));
            // An `allow` under a `forbid` is an error.
            let library = self.library.lines().skip(shape.has("# ! [ forbid").into());
            copy.extend(library.filter(|_| shape.wants_library()));
        }
        let copy = self.copy(file, &copy)?;
        Ok(self.root(copy))
    }

    fn root(self, file: PathBuf) -> Root {
        let flags = vec![format!(
            "--remap-path-prefix={}=",
            self.folder.join("copies").display()
        )];
        Root {
            file,
            flags,
            originals: self.originals,
        }
    }

    /// The text of `file` for another place. Its modules' files are in `modules`.
    fn relocated(&mut self, file: &Path, modules: &Path, mut text: String) -> Result<String> {
        let attribute = |path: &Path| format!("#[path = {:?}] ", path.to_string_lossy());
        let mut insertions = Vec::new();
        for reference in Shape::of(&text).references() {
            insertions.push(match reference {
                Reference::Literal { path, .. } if Path::new(path).has_root() => continue,
                Reference::Literal { at, .. } => (at, paths::slashed(file.with_file_name(""))),
                Reference::Module {
                    at,
                    name,
                    is_inline,
                } => {
                    let (folder, flat) = (modules.join(name), modules.join(format!("{name}.rs")));
                    let path = if is_inline {
                        folder
                    } else if folder.join("mod.rs").exists() && flat.exists() {
                        // With both files in place and no attribute, `rustc` refuses to choose.
                        self.copy(&flat, "")?;
                        self.copy(&folder.join("mod.rs"), "")?;
                        continue;
                    } else if folder.join("mod.rs").exists() {
                        folder.join("mod.rs")
                    } else if let (true, Ok(inner)) = (folder.exists(), fs::read_to_string(&flat)) {
                        // Under a `path`, its own modules would be looked for beside it.
                        let inner = self.relocated(&flat, &folder, inner)?;
                        self.copy(&flat, &inner)?
                    } else {
                        flat
                    };
                    (at, attribute(&path))
                }
            });
        }
        insertions.sort();
        insertions
            .iter()
            .rev()
            .for_each(|(at, more)| text.insert_str(*at, more));
        Ok(text)
    }

    fn copy(&mut self, original: &Path, text: &str) -> Result<PathBuf> {
        self.originals.push(original.into());
        let inner = paths::relative(original, self.archive);
        let names = inner
            .components()
            .filter(|it| matches!(it, Component::Normal(_)));
        let copy = self.folder.join("copies").join(PathBuf::from_iter(names));
        write(&copy, text).map(|()| copy)
    }
}

fn write(file: &Path, text: &str) -> Result<()> {
    let written = fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(file, text));
    written.with_context(|| format!("cannot write {}", file.display()))
}
