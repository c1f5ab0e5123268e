//! Finds the items that a path may name.
//!
//! Unlike rustc it knows no namespaces, no shadowing and no `cfg`: a name means every item of that
//! name in the scope. So both halves of a `cfg` pair are found, and nothing that rustc finds is
//! missed unless a macro hides it.

use std::collections::{BTreeSet, HashMap};

use super::tree::{Kind, NodeId, ROOT, Tree};

/// What a path leads to.
#[derive(Default)]
pub(super) struct Resolution {
    /// Every module, import and item on the way.
    pub steps: Vec<NodeId>,
    /// The items at its end. There are none if it leads to another crate or to a local variable.
    pub targets: BTreeSet<NodeId>,
}

/// Looks up paths in a tree.
pub(super) struct Resolver<'a> {
    tree: &'a Tree,
    /// Every node that defines a name, by that name.
    named: HashMap<&'a str, Vec<NodeId>>,
    /// The glob imports of each module.
    globs: HashMap<NodeId, Vec<NodeId>>,
    /// The items that each import leads to.
    imported: HashMap<NodeId, BTreeSet<NodeId>>,
}

/// The search for one name, which globs may lead through many modules.
struct Search<'a> {
    name: &'a str,
    found: &'a mut Resolution,
    /// Whether a module has the name, with or without its private items.
    searched: HashMap<(NodeId, bool), bool>,
}

impl<'a> Resolver<'a> {
    /// Indexes the tree, and resolves its imports.
    pub fn new(tree: &'a Tree) -> Self {
        let (named, globs, imported) = Default::default();
        let mut resolver = Self {
            tree,
            named,
            globs,
            imported,
        };
        let mut imports = Vec::new();
        for id in tree
            .ids()
            .filter(|&id| !matches!(tree[id].kind, Kind::Member | Kind::Omitted))
        {
            for name in &tree[id].names {
                resolver.named.entry(name).or_default().push(id);
            }
            if let Kind::Import(import) = &tree[id].kind {
                imports.push((id, import));
                if import.is_glob() {
                    resolver.globs.entry(tree[id].module).or_default().push(id);
                }
            }
        }
        // Imports lead through one another, in any order and in cycles.
        let mut settled = false;
        while !std::mem::replace(&mut settled, true) {
            for &(id, import) in &imports {
                let found = resolver.resolve_import(tree[id].module, import.path());
                let known = resolver.imported.entry(id).or_default();
                settled &= found.targets.is_subset(known);
                known.extend(found.targets);
            }
        }
        resolver
    }

    /// Everything of this name, in whatever module.
    pub fn named(&self, name: &str) -> impl Iterator<Item = NodeId> {
        self.named.get(name).into_iter().flatten().copied()
    }

    /// Every macro of this name.
    pub fn macros(&self, name: &str) -> impl Iterator<Item = NodeId> {
        self.named(name).filter(|&id| self.tree[id].is_macro())
    }

    /// The items that an import leads to. Any other node leads to itself.
    pub fn targets(&self, id: NodeId) -> BTreeSet<NodeId> {
        match self.tree[id].kind {
            Kind::Import(_) => self.imported.get(&id).cloned().unwrap_or_default(),
            _ => BTreeSet::from([id]),
        }
    }

    /// Whether a glob in `viewer` can import the private items of `module`.
    pub fn sees_private(&self, viewer: NodeId, module: NodeId) -> bool {
        self.tree.lineage(viewer).any(|outer| outer == module)
    }

    /// Resolves the path of an import, where a bare name may be that of any earlier macro.
    pub fn resolve_import(&self, module: NodeId, path: &[String]) -> Resolution {
        let mut found = self.resolve(module, path);
        if let [name] = path {
            found.steps.extend(self.macros(name));
            found.targets.extend(self.macros(name));
        }
        found
    }

    /// Resolves a path that is written in `module`. It ends at the first item that is no module.
    pub fn resolve(&self, module: NodeId, path: &[String]) -> Resolution {
        let mut found = Resolution {
            steps: Vec::new(),
            targets: BTreeSet::from([module]),
        };
        for (index, name) in path.iter().enumerate() {
            for scope in std::mem::take(&mut found.targets) {
                let reached = match name.as_str() {
                    // Nothing follows a function in a path, so this is a namesake of a module.
                    _ if matches!(self.tree[scope].kind, Kind::Value | Kind::Macro { .. }) => None,
                    _ if !self.tree[scope].is_module() => Some(scope),
                    "crate" => Some(ROOT),
                    "casebook" if index == 0 => Some(ROOT),
                    "self" => Some(scope),
                    "super" => Some(self.tree[scope].module),
                    name => {
                        let searched = HashMap::new();
                        self.search(
                            scope,
                            true,
                            &mut Search {
                                name,
                                found: &mut found,
                                searched,
                            },
                        );
                        None
                    }
                };
                found.targets.extend(reached);
            }
        }
        found
    }

    /// Looks for a name in one module and behind its globs, and says whether it is there.
    fn search(&self, module: NodeId, private: bool, search: &mut Search<'_>) -> bool {
        if let Some(&outcome) = search.searched.get(&(module, private)) {
            return outcome;
        }
        search.searched.insert((module, private), false);
        let mut outcome = false;
        for id in self.named(search.name) {
            let node = &self.tree[id];
            let exported = matches!(node.kind, Kind::Macro { exported: true, .. });
            if (node.module == module && (private || node.public)) || (exported && module == ROOT) {
                search.found.steps.push(id);
                search.found.targets.extend(self.targets(id));
                outcome = true;
            }
        }
        let globs = self.globs.get(&module).into_iter().flatten();
        for &glob in globs.filter(|&&glob| private || self.tree[glob].public) {
            for target in self.targets(glob) {
                let supplies = match &self.tree[target].kind {
                    Kind::Module(_) => {
                        self.search(target, self.sees_private(module, target), search)
                    }
                    Kind::Type { variants } => variants.iter().any(|name| name == search.name),
                    _ => false,
                };
                if supplies {
                    search.found.steps.push(glob);
                    outcome = true;
                }
            }
        }
        search.searched.insert((module, private), outcome);
        outcome
    }
}
