//! Lets the solution come before the library whose macros it calls.
//!
//! `#[macro_use] mod lib` serves only the code below it. A macro that is exported can be imported
//! from anywhere, so the bundle exports those that the solution calls and imports them there.

use std::collections::{BTreeMap, BTreeSet};

use super::prune::Selection;
use super::resolve::Resolver;
use super::tree::{Kind, NodeId, Origin, Tree};

/// The lines that take the place of `#[macro_use]`.
#[derive(Default)]
pub(super) struct MacroScope<'a> {
    /// The macros that need a `#[macro_export]`.
    pub exports: BTreeSet<NodeId>,
    /// The names that each module of the problem must import from the root.
    pub imports: BTreeMap<NodeId, BTreeSet<&'a str>>,
}

impl<'a> MacroScope<'a> {
    /// Works out the lines, unless the problem redefines such a macro: then only the order of the
    /// text can say which one a call means.
    pub fn of(tree: &'a Tree, resolver: &Resolver<'_>, selection: &Selection) -> Option<Self> {
        let mut scope = Self::default();
        for &(definition, module) in &selection.expansions {
            if tree[module].origin != Origin::Problem || !leaves_library(tree, definition) {
                continue;
            }
            let name = tree[definition].names[0].as_str();
            if resolver
                .macros(name)
                .any(|namesake| tree[namesake].origin == Origin::Problem)
            {
                return None;
            }
            let already_imported = resolver.named(name).any(|id| {
                tree[id].module == module
                    && selection.kept.contains(&id)
                    && resolver.targets(id).contains(&definition)
            });
            if already_imported {
                continue;
            }
            scope.imports.entry(module).or_default().insert(name);
            if matches!(
                tree[definition].kind,
                Kind::Macro {
                    exported: false,
                    ..
                }
            ) {
                scope.exports.insert(definition);
            }
        }
        Some(scope)
    }
}

/// Whether the macro is the library's, and still in scope after it.
fn leaves_library(tree: &Tree, definition: NodeId) -> bool {
    let library = tree.top_module(Origin::Library);
    let mut modules = tree
        .lineage(definition)
        .skip(1)
        .take_while(|&id| Some(id) != library);
    tree[definition].origin == Origin::Library
        && modules.all(|id| matches!(&tree[id].kind, Kind::Module(module) if module.macro_use))
}
