//! Lists the problems of an archive, from the names under `problems/` and `cases/`.

use std::collections::BTreeMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::spelling::SpellingChecker;
use super::{Archive, PROBLEM_TOML, layout, modules};
use crate::support::{Diagnostic, paths, text};

/// A problem's id and paths, which are known without reading any of its files.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub id: String,
    /// The root file of the problem's module, if it has a module.
    pub module: Option<PathBuf>,
    /// The problem's case directory, which need not exist.
    pub folder: PathBuf,
    /// Why the id cannot be used, if it cannot.
    pub error: Option<Diagnostic>,
}

impl Archive {
    /// Returns every problem in natural order, and an error for each folder that could not be
    /// scanned and each input that belongs to no problem.
    pub(crate) fn entries(&self) -> (Vec<Entry>, Vec<Diagnostic>) {
        let module_scan = modules::scan(&self.problems_dir());
        let mut entries = self.entries_of_modules(module_scan.modules);
        reject_ids_that_hold_others(&mut entries);
        let errors: Vec<Diagnostic> = module_scan
            .errors
            .iter()
            .map(|(path, message)| Diagnostic::in_file(path, message))
            .collect();

        let mut search = CaseFolderSearch {
            entries,
            errors,
            ancestors: Vec::new(),
        };
        if self.cases_dir().exists() {
            search.visit_folder(&self.cases_dir(), "");
        }

        let mut entries: Vec<Entry> = search.entries.into_values().collect();
        entries.sort_by(|left, right| text::natural_order(&left.id, &right.id));
        (entries, search.errors)
    }

    /// Returns an entry for each module, by id. `modules` has each module's id and root file.
    fn entries_of_modules(&self, modules: Vec<(String, PathBuf)>) -> BTreeMap<String, Entry> {
        let mut entries = BTreeMap::new();
        let mut spelling = SpellingChecker::new(&self.root);
        for (id, module) in modules {
            let error = if entries.contains_key(&id) {
                let file = self.problems_dir().join(format!("{id}.rs"));
                let message =
                    format!("`{id}` is both `{id}.rs` and `{id}/mod.rs`; remove or rename one");
                Some(Diagnostic::in_file(&file, message))
            } else if id.contains("::") {
                let message = "an id cannot contain `::`, which starts a case's name";
                Some(Diagnostic::in_file(&module, message))
            } else {
                spelling.find_mismatch(&self.cases_dir(), &id)
            };
            let entry = Entry {
                id: id.clone(),
                module: Some(module),
                folder: self.cases_dir().join(&id),
                error,
            };
            entries.insert(id, entry);
        }
        entries
    }

    /// Finds the problem with exactly this id, without scanning the archive. `None` does not mean
    /// that there is no such problem, only that it takes [`Self::entries`] to tell.
    pub(crate) fn entry(&self, id: &str) -> Option<Entry> {
        let problems_dir = self.problems_dir();
        let module = find_module(&problems_dir, id)?;

        let mut spelling = SpellingChecker::new(&self.root);
        let relative_module =
            paths::with_forward_slashes(paths::relative_to(&module, &problems_dir));
        let module_mismatch = spelling.find_mismatch(&problems_dir, &relative_module);
        if module_mismatch.is_some() || spelling.find_mismatch(&self.cases_dir(), id).is_some() {
            return None;
        }

        Some(Entry {
            id: id.into(),
            module: Some(module),
            folder: self.cases_dir().join(id),
            error: None,
        })
    }
}

/// Returns the root file of the module `id`, which is `ID.rs` or `ID/mod.rs`. Returns `None` if
/// there is no such module, or if a full scan might skip or reject it.
fn find_module(problems_dir: &Path, id: &str) -> Option<PathBuf> {
    let is_skipped_by_scan = id
        .split('/')
        .any(|name| name.is_empty() || name.starts_with(['_', '.']));
    if is_skipped_by_scan || id.contains("::") || paths::check_portable(id).is_err() {
        return None;
    }

    let folder = problems_dir.join(id);
    let is_inside_another_module = folder
        .ancestors()
        .skip(1)
        .take_while(|ancestor| *ancestor != problems_dir)
        .any(|ancestor| ancestor.join("mod.rs").exists());
    if is_inside_another_module {
        return None;
    }

    let single_file = problems_dir.join(format!("{id}.rs"));
    let mod_file = folder.join("mod.rs");
    match (single_file.exists(), folder.exists()) {
        (true, false) => Some(single_file),
        (false, true) if mod_file.exists() => Some(mod_file),
        // Either there is no module, or both `ID.rs` and the folder `ID` exist, and only a full
        // scan can tell whether those two conflict.
        _ => None,
    }
}

/// Gives an error to each module whose id is a folder in another id, as `a` is in `a/b`.
fn reject_ids_that_hold_others(entries: &mut BTreeMap<String, Entry>) {
    let ids: Vec<String> = entries.keys().cloned().collect();
    for id in &ids {
        for (slash_index, _) in id.match_indices('/') {
            let outer = &id[..slash_index];
            if let Some(outer_entry) = entries.get_mut(outer)
                && let Some(module) = &outer_entry.module
            {
                let message = format!(
                    "the id `{outer}` is a folder prefix of `{id}`; rename one, or if they \
                     are one problem, move this file to problems/{outer}/mod.rs"
                );
                outer_entry.error = Some(Diagnostic::in_file(module, message));
            }
        }
    }
}

/// A search under `cases/` for the problems that have no module. Such a problem is a folder with a
/// `problem.toml` or with cases.
struct CaseFolderSearch {
    /// The problems found so far, by id, including all problems that have a module.
    entries: BTreeMap<String, Entry>,
    errors: Vec<Diagnostic>,
    /// The folders that the search is inside. [`modules::enter_folder`] uses them to detect link
    /// loops.
    ancestors: Vec<PathBuf>,
}

impl CaseFolderSearch {
    /// Adds the problems below `folder`, whose ids all start with `id_prefix`.
    fn visit_folder(&mut self, folder: &Path, id_prefix: &str) {
        let children = match modules::enter_folder(folder, &mut self.ancestors) {
            Ok(children) => children,
            Err(error) => {
                self.errors.push(Diagnostic::in_file(folder, error));
                return;
            }
        };
        for child in children {
            self.visit_child(&child, id_prefix);
        }
        self.ancestors.pop();
    }

    /// Searches `child`, which lies in a folder that is not itself a problem. A folder is searched
    /// for problems, whose ids start with `id_prefix`. An `.in` file is recorded as an error, since
    /// it belongs to no problem.
    fn visit_child(&mut self, child: &DirEntry, id_prefix: &str) {
        let file_name = child.file_name();
        let name = file_name.to_string_lossy();
        if name.starts_with('_') || layout::is_ignored_name(&name) {
            return;
        }

        if modules::is_folder(child) {
            let id = format!("{id_prefix}{name}");
            if !self.entries.contains_key(&id) {
                self.add_or_descend(child.path(), id);
            }
        } else if name.to_lowercase().ends_with(".in") {
            let message = "this input belongs to no problem; move it into cases/ID/";
            let error = Diagnostic::in_file(&child.path(), message);
            self.errors.push(error);
        }
    }

    /// Adds `folder` as the problem `id`, or searches inside it if it only holds other problems.
    /// A folder that has neither cases nor a `problem.toml` is left out.
    fn add_or_descend(&mut self, folder: PathBuf, id: String) {
        let inner_prefix = format!("{id}/");
        let holds_known_problems = self.has_id_starting_with(&inner_prefix);
        let problem_toml = folder.join(PROBLEM_TOML);

        let mut error = None;
        if problem_toml.exists() {
            if holds_known_problems {
                let message = "this folder contains other problems, so it cannot be a problem \
                               itself; move this file";
                error = Some(Diagnostic::in_file(&problem_toml, message));
            }
        } else if holds_known_problems || self.has_problem_toml_below(&folder) {
            self.visit_folder(&folder, &inner_prefix);
            return;
        } else {
            let (cases, _errors) = layout::scan(&folder, &[]);
            if cases.is_empty() {
                return;
            }
        }

        let entry = Entry {
            id: id.clone(),
            module: None,
            folder,
            error,
        };
        self.entries.insert(id, entry);
    }

    fn has_id_starting_with(&self, prefix: &str) -> bool {
        // The map is sorted, so only the first id from `prefix` onwards needs a look.
        match self.entries.range(prefix.to_owned()..).next() {
            Some((id, _)) => id.starts_with(prefix),
            None => false,
        }
    }

    /// Returns whether any folder below `folder`, at any depth, has a `problem.toml`.
    fn has_problem_toml_below(&mut self, folder: &Path) -> bool {
        let Ok(children) = modules::enter_folder(folder, &mut self.ancestors) else {
            return false;
        };
        let is_found = children
            .iter()
            .filter(|child| modules::is_folder(child))
            .map(DirEntry::path)
            .any(|path| path.join(PROBLEM_TOML).exists() || self.has_problem_toml_below(&path));
        self.ancestors.pop();
        is_found
    }
}
