//! rustc's rule for which file a `mod name;` means.
//!
//! Start with [`ModuleFolders::beside`] the crate's root file. Each module that is found comes with
//! the folders for the modules that it declares in turn.

use std::path::{Path, PathBuf};

/// Where rustc looks for the files of the modules that one module declares.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModuleFolders {
    /// The folder in which `mod name;` means `name.rs` or `name/mod.rs`.
    pub by_name: PathBuf,
    /// The folder at which a relative `#[path = "…"]` starts.
    pub by_path: PathBuf,
}

/// The file of a module.
#[derive(Debug, PartialEq)]
pub(crate) struct ModuleFile {
    pub path: PathBuf,
    /// The folders for the modules that this file declares.
    pub folders: ModuleFolders,
}

/// The result of looking for the file of a module.
#[derive(Debug, PartialEq)]
pub(crate) enum ModuleLookup {
    Found(ModuleFile),
    /// No file exists. The path is that of a file which would be right.
    Missing(PathBuf),
    /// Both `name.rs` and `name/mod.rs` exist, and rustc refuses to choose.
    Ambiguous {
        name_rs: ModuleFile,
        mod_rs: ModuleFile,
    },
}

impl ModuleFolders {
    /// Returns the folders of a file whose modules are beside it. Such a file is a crate's root, a
    /// `mod.rs`, or any file that a `#[path]` or an `include!` names.
    pub(crate) fn beside(file: &Path) -> Self {
        let folder = file.parent().unwrap_or(Path::new(""));
        Self::both_at(folder.to_owned())
    }

    fn both_at(folder: PathBuf) -> Self {
        Self {
            by_name: folder.clone(),
            by_path: folder,
        }
    }

    /// Returns the folders inside `mod name { … }`. On such a module, the string of a `#[path]`
    /// names a folder and not a file.
    pub(crate) fn inside_inline_module(&self, name: &str, path_attribute: Option<&str>) -> Self {
        match path_attribute {
            Some(path) => Self::both_at(self.by_path.join(path)),
            None => Self::both_at(self.by_name.join(name)),
        }
    }

    /// Looks for the file of `mod name;`. `path_attribute` is the string of the module's `#[path]`,
    /// and `exists` says whether there is a file at a path.
    pub(crate) fn find_module(
        &self,
        name: &str,
        path_attribute: Option<&str>,
        exists: impl Fn(&Path) -> bool,
    ) -> ModuleLookup {
        if let Some(path) = path_attribute {
            let path = self.by_path.join(path);
            if !exists(&path) {
                return ModuleLookup::Missing(path);
            }
            let folders = Self::beside(&path);
            return ModuleLookup::Found(ModuleFile { path, folders });
        }

        let module_folder = self.by_name.join(name);
        let name_rs = ModuleFile {
            path: self.by_name.join(format!("{name}.rs")),
            folders: Self {
                by_name: module_folder.clone(),
                by_path: self.by_name.clone(),
            },
        };
        let mod_rs = ModuleFile {
            path: module_folder.join("mod.rs"),
            folders: Self::both_at(module_folder),
        };
        match (exists(&name_rs.path), exists(&mod_rs.path)) {
            (true, true) => ModuleLookup::Ambiguous { name_rs, mod_rs },
            (true, false) => ModuleLookup::Found(name_rs),
            (false, true) => ModuleLookup::Found(mod_rs),
            (false, false) => ModuleLookup::Missing(name_rs.path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folders(by_name: &str, by_path: &str) -> ModuleFolders {
        ModuleFolders {
            by_name: by_name.into(),
            by_path: by_path.into(),
        }
    }

    fn file(path: &str, folders: ModuleFolders) -> ModuleFile {
        let path = path.into();
        ModuleFile { path, folders }
    }

    /// Returns a test for existence that knows only these files.
    fn among<'a>(files: &'a [&str]) -> impl Fn(&Path) -> bool + 'a {
        move |path| files.iter().any(|file| Path::new(file) == path)
    }

    fn root() -> ModuleFolders {
        ModuleFolders::beside(Path::new("src/main.rs"))
    }

    #[test]
    fn the_modules_of_a_mod_rs_are_beside_it() {
        assert_eq!(
            root().find_module("a", None, among(&["src/a/mod.rs"])),
            ModuleLookup::Found(file("src/a/mod.rs", folders("src/a", "src/a")))
        );
    }

    #[test]
    fn the_modules_of_another_file_are_in_its_folder_but_its_paths_start_beside_it() {
        assert_eq!(
            root().find_module("a", None, among(&["src/a.rs"])),
            ModuleLookup::Found(file("src/a.rs", folders("src/a", "src")))
        );
    }

    #[test]
    fn the_modules_of_a_file_that_a_path_names_are_beside_it() {
        let in_a_rs = folders("src/a", "src");
        assert_eq!(
            in_a_rs.find_module("b", Some("x/y.rs"), among(&["src/x/y.rs", "src/a/b.rs"])),
            ModuleLookup::Found(file("src/x/y.rs", folders("src/x", "src/x")))
        );
    }

    #[test]
    fn an_inline_module_is_a_folder() {
        let in_a_rs = folders("src/a", "src");
        assert_eq!(
            in_a_rs.inside_inline_module("b", None),
            folders("src/a/b", "src/a/b")
        );
        assert_eq!(
            in_a_rs.inside_inline_module("b", Some("x")),
            folders("src/x", "src/x")
        );
    }

    #[test]
    fn a_missing_module_names_the_file_to_create() {
        assert_eq!(
            root().find_module("a", None, among(&[])),
            ModuleLookup::Missing("src/a.rs".into())
        );
        assert_eq!(
            root().find_module("a", Some("x.rs"), among(&["src/a.rs"])),
            ModuleLookup::Missing("src/x.rs".into())
        );
    }

    #[test]
    fn two_files_for_one_module_are_ambiguous() {
        let lookup = root().find_module("a", None, among(&["src/a.rs", "src/a/mod.rs"]));
        assert!(matches!(lookup, ModuleLookup::Ambiguous { .. }));
    }
}
