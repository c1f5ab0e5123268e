//! Lets the solution come before the library whose macros it calls.
//!
//! `#[macro_use] mod lib` serves only the code below it. A macro that is exported can be imported
//! from anywhere. So the bundle exports the macros that the solution calls, and imports them where
//! they are called.

use std::collections::{BTreeMap, BTreeSet};

use super::prune::{Expansion, Selection};
use super::resolve::Resolver;
use super::tree::{NodeId, NodeKind, Origin, Tree};

/// The exports and imports that take the place of the library's `#[macro_use]`.
#[derive(Default)]
pub(super) struct MacroScope<'a> {
    /// The macros that need a `#[macro_export]`.
    pub exports: BTreeSet<NodeId>,
    /// For each module of the problem, the names of the macros that it must import from the root.
    pub imports: BTreeMap<NodeId, BTreeSet<&'a str>>,
}

impl<'a> MacroScope<'a> {
    /// Works out the exports and imports for the selected code.
    ///
    /// Returns `None` if the problem redefines a macro of the library that it calls. Then only the
    /// order of the text can say which macro a call means, so the library has to come first.
    pub fn new(tree: &'a Tree, resolver: &Resolver<'_>, selection: &Selection) -> Option<Self> {
        let mut scope = Self::default();
        for &Expansion { definition, module } in &selection.expansions {
            if tree[module].origin != Origin::Problem
                || !is_in_scope_after_library(tree, definition)
            {
                continue;
            }
            let name = tree[definition].names[0].as_str();
            let is_redefined = resolver
                .macros_named(name)
                .any(|id| tree[id].origin == Origin::Problem);
            if is_redefined {
                return None;
            }

            let is_already_imported = resolver.nodes_named(name).any(|id| {
                tree[id].module == module
                    && selection.kept.contains(&id)
                    && resolver.targets(id).contains(&definition)
            });
            if is_already_imported {
                continue;
            }
            scope.imports.entry(module).or_default().insert(name);
            if !tree[definition].is_exported_macro() {
                scope.exports.insert(definition);
            }
        }
        Some(scope)
    }
}

/// Returns whether the macro `definition` is in the library, and is still in scope after the
/// library. For that, every module around the macro inside the library needs `#[macro_use]`.
fn is_in_scope_after_library(tree: &Tree, definition: NodeId) -> bool {
    if tree[definition].origin != Origin::Library {
        return false;
    }
    let library = tree.top_module(Origin::Library);
    let ancestors = tree.path_to_root(definition).skip(1);
    ancestors
        .take_while(|&id| Some(id) != library)
        .all(|id| matches!(&tree[id].kind, NodeKind::Module(module) if module.has_macro_use))
}
