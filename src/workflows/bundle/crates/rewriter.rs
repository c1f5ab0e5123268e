//! Rewrites the files of one crate so that they mean the same as a part of the bundle's crate.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{notice, paths};
use crate::model::Edition;
use crate::workflows::bundle::conditions::{self, KnownConditions};
use crate::workflows::bundle::source::SourceFile;

/// A crate that becomes a module of the bundle's root.
#[derive(Clone)]
pub struct CrateModule {
    /// The name of the module, such as `__rand`.
    pub name: String,
    pub edition: Edition,
    /// The features that are on.
    pub features: Vec<String>,
    /// The original names of the macros that the crate exports.
    pub exported_macros: BTreeSet<String>,
}

impl CrateModule {
    /// Returns the name that one of the crate's exported macros has in the bundle. The name starts
    /// with the module's name, since the exported macros of all crates share the root.
    pub(super) fn renamed_macro(&self, original_name: &str) -> String {
        format!("{}_{original_name}", self.name)
    }

    /// Returns the path that one of the crate's exported macros has in the bundle.
    pub(super) fn macro_path(&self, original_name: &str) -> String {
        format!("crate::{}", self.renamed_macro(original_name))
    }
}

/// Rewrites the files of one crate, or of the user's own code. The rewriter learns from each file,
/// so the crate's root file must come first.
#[derive(Default)]
pub struct Rewriter {
    /// The module that the crate becomes. `None` for the user's own code, which keeps its layout.
    pub(super) crate_module: Option<CrateModule>,
    /// The module that holds the user's plain program, if the program is not the bundle's root.
    pub program_module: Option<&'static str>,
    /// The path in the bundle of each crate that the code can name, by that name.
    pub crate_paths: BTreeMap<String, String>,
    /// The values of `crate_paths` that the files so far have used.
    pub used_crate_paths: BTreeSet<String>,
    /// The path in the bundle of each macro that a `#[macro_use] extern crate` has loaded.
    pub(super) macro_paths: BTreeMap<String, String>,
    /// The crates outside the bundle from which the code loads macros with `#[macro_use]`. Only the
    /// bundle's root can do that.
    pub external_macro_crates: BTreeSet<String>,
    /// The licence notice in the crate's root file. `None` until that file has been rewritten.
    root_notice: Option<String>,
}

impl Rewriter {
    /// Returns a rewriter for the crate that becomes `module`.
    pub fn for_crate(module: CrateModule) -> Self {
        Self {
            crate_module: Some(module),
            ..Self::default()
        }
    }

    /// Returns the path in the bundle of each crate that has a `#[macro_use] extern crate` in
    /// `source`.
    pub fn paths_of_macro_use_crates(&self, source: &SourceFile) -> Vec<String> {
        (0..source.tokens.len())
            .filter_map(|index| paths::macro_use_crate_at(&source.tokens, index))
            .filter_map(|crate_name| self.crate_paths.get(crate_name).cloned())
            .collect()
    }

    /// Makes the exported macros of `module` callable by their bare names, as `#[macro_use]` does.
    pub fn bring_macros_into_scope(&mut self, module: &CrateModule) {
        for name in &module.exported_macros {
            self.macro_paths
                .insert(name.clone(), module.macro_path(name));
        }
    }

    /// Returns `source` as it has to be written in the bundle.
    pub fn rewrite(&mut self, source: &SourceFile) -> Result<SourceFile> {
        match self.crate_module.clone() {
            Some(module) => self.rewrite_crate_file(source, &module),
            None => source.with_text(paths::edits_for_file(self, &source.tokens).apply(source)),
        }
    }

    /// Rewrites one file of the crate that becomes `module`. The file loses its comments, except
    /// for its licence notice. A notice that only repeats the notice of the crate's root file is
    /// lost too.
    fn rewrite_crate_file(
        &mut self,
        original: &SourceFile,
        module: &CrateModule,
    ) -> Result<SourceFile> {
        let features = KnownConditions::Features(&module.features);
        let source = original.with_text(conditions::evaluate(original, features))?;
        let mut text = paths::edits_for_file(self, &source.tokens).apply_compactly(&source);

        let notice = notice::notices_in_comments(original);
        let repeats_root_notice = self.root_notice.as_ref() == Some(&notice);
        if !notice.is_empty() && !repeats_root_notice {
            // The blank line keeps the notice from being pruned with the first item.
            text = format!("{notice}\n{text}");
        }

        let is_root_file = self.root_notice.is_none();
        if is_root_file {
            self.root_notice = Some(notice);
            // A path such as `name::some_macro!` must still lead to the renamed macro.
            for name in &module.exported_macros {
                text += &format!("pub use {} as {name};\n", module.macro_path(name));
            }
        }

        let mut rewritten = source.with_text(text)?;
        rewritten.has_original_lines = false;
        Ok(rewritten)
    }
}
