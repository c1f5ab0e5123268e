//! Writes the root of a plug-in's crate: around a module, or as a copy of a plain program.
//!
//! A program has to be the root itself, for its inner attributes and its `crate::`. The copy has the
//! same lines and columns, but another name for `main`, and whole paths to the files that it names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::archive::modules::shape::{Reference, Shape};
use crate::archive::modules::{self, module_item};
use crate::support::paths;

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

/// The item that makes the shared library `crate::lib`, if there is one.
pub(super) fn library_item(problems: &Path) -> String {
    let root = problems.join(modules::LIBRARY);
    if !root.exists() {
        return String::new();
    }
    // No one problem uses all of the library.
    let item = module_item("lib", &root);
    format!("#[allow(dead_code, unused_imports, unused_macros)]\n#[macro_use]\n{item}")
}

/// A compiler's words, as they would be for the program itself.
pub(super) fn unrenamed(words: &str) -> String {
    words.replace(RENAMED, "main")
}

/// Writes roots in the folder of one build.
pub(super) struct Roots<'a> {
    pub archive: &'a Path,
    pub folder: &'a Path,
    /// From [`library_item`].
    pub library: &'a str,
}

impl Roots<'_> {
    pub(super) fn of_module(&self, module: &Path) -> Result<Root> {
        let (file, item) = (self.folder.join("main.rs"), module_item("problem", module));
        let main = "fn main() -> std::process::ExitCode {\n    __casebook::__private::main()\n}\n";
        write(&file, &[self.library, &item, &common(), main].concat())?;
        Ok(Root { file, flags: Vec::new(), originals: Vec::new() })
    }

    /// With `is_solution`, its `main` is registered as the main solution.
    pub(super) fn of_program(&self, file: &Path, text: &str, is_solution: bool) -> Result<Root> {
        let (shape, mut originals) = (Shape::of(text), vec![file.to_owned()]);
        let mut renamed = text.to_owned();
        shape.mains().for_each(|name| renamed.replace_range(name, RENAMED));
        let mut copy = self.relocated(file, &file.with_file_name(""), renamed, &mut originals)?;
        // Otherwise the error would point past the end of the user's file.
        if shape.is_whole {
            copy += &common();
            copy += &format!("fn main() {{ __casebook::__private::enter({RENAMED}) }}\n");
            copy.extend(is_solution.then(|| format!("__casebook::register!(@Main {RENAMED});\n")));
            copy.extend(shape.wants_library().then_some(self.library));
        }
        let flags = vec![format!("--remap-path-prefix={}=", self.folder.join("copies").display())];
        Ok(Root { file: self.save(file, &copy)?, flags, originals })
    }

    /// The text of `file` for another place. Its modules' files are in `modules`.
    fn relocated(
        &self,
        file: &Path,
        modules: &Path,
        mut text: String,
        originals: &mut Vec<PathBuf>,
    ) -> Result<String> {
        let attribute = |path: &Path| format!("#[path = {:?}] ", path.to_string_lossy());
        let mut insertions = Vec::new();
        for reference in Shape::of(&text).references() {
            insertions.push(match reference {
                Reference::Literal { path, .. } if Path::new(path).has_root() => continue,
                Reference::Literal { at, .. } => (at, paths::slashed(file.with_file_name(""))),
                Reference::Module { at, name, is_inline } => {
                    let (folder, flat) = (modules.join(name), modules.join(format!("{name}.rs")));
                    let path = if is_inline {
                        folder
                    } else if folder.join("mod.rs").exists() {
                        folder.join("mod.rs")
                    } else if let (true, Ok(inner)) = (folder.exists(), fs::read_to_string(&flat)) {
                        // Under a `path`, its own modules would be looked for beside it.
                        originals.push(flat.clone());
                        self.save(&flat, &self.relocated(&flat, &folder, inner, originals)?)?
                    } else {
                        flat
                    };
                    (at, attribute(&path))
                }
            });
        }
        insertions.sort();
        insertions.iter().rev().for_each(|(at, more)| text.insert_str(*at, more));
        Ok(text)
    }

    fn save(&self, original: &Path, text: &str) -> Result<PathBuf> {
        let inner = paths::relative(original, self.archive);
        let names = inner.components().filter(|it| matches!(it, Component::Normal(_)));
        let copy = self.folder.join("copies").join(PathBuf::from_iter(names));
        write(&copy, text).map(|()| copy)
    }
}

fn write(file: &Path, text: &str) -> Result<()> {
    let written = fs::create_dir_all(file.with_file_name("")).and_then(|()| fs::write(file, text));
    written.with_context(|| format!("cannot write {}", file.display()))
}
