//! Selects what a solution needs: whatever it mentions, whatever that mentions, and so on.

mod implicit;

use std::collections::{BTreeSet, HashSet};

use super::mentions::Mentions;
use super::resolve::Resolver;
use super::tree::{Kind, NodeId, Origin, ROOT, Tree};

/// How much to leave out. Each level keeps more than the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum Pruning {
    /// As `ByScope`, with two guesses that can only fail by not compiling: an import from a
    /// crate of the judge's is needed only if it is named, and a local `check` is not the checker.
    Tight,
    /// A name keeps the items that it can mean where it is written.
    ByScope,
    /// A name keeps the items of that name in every module, since a macro can build any path.
    ByName,
    /// Only tests and registrations are left out of the user's code.
    Nothing,
}

/// What goes into a bundle.
#[derive(Default)]
pub(super) struct Selection {
    pub kept: HashSet<NodeId>,
    /// Each macro, with a module in which it is expanded.
    pub expansions: BTreeSet<(NodeId, NodeId)>,
    /// The foreign crates that the kept code names.
    pub crates: BTreeSet<String>,
}

/// The crates that are not written in, as code spells them.
pub(super) struct Foreign<'a> {
    pub left: BTreeSet<&'a str>,
    /// Those that the judge lacks too. What is imported from one is kept only if it is named, or
    /// with `keeps_impossible`.
    pub impossible: BTreeSet<&'a str>,
    pub keeps_impossible: bool,
}

/// Selects the nodes that the entry point needs.
pub(super) fn select(
    tree: &Tree,
    resolver: &Resolver<'_>,
    pruning: Pruning,
    foreign: &Foreign<'_>,
) -> Selection {
    let mut pruner = Pruner {
        tree,
        resolver,
        pruning,
        foreign,
        selection: Selection::default(),
        unread: Vec::new(),
        active: BTreeSet::new(),
        // `write!` calls it, and without it the call could silently go to a trait's method.
        user_members: HashSet::from(["write_fmt"]),
        runtime_members: HashSet::new(),
        glob_scopes: BTreeSet::new(),
    };
    for id in tree.ids().filter(|&id| is_root(tree, id, pruning, foreign)) {
        pruner.keep(id);
    }
    while !pruner.unread.is_empty() {
        while let Some((id, module)) = pruner.unread.pop() {
            pruner.read(id, module);
        }
        pruner.keep_implicit();
    }
    let mut selection = pruner.selection;
    let hoisted = tree
        .hoisted
        .iter()
        .filter(|(module, _)| selection.kept.contains(module));
    selection
        .crates
        .extend(hoisted.map(|(_, name)| name.clone()));
    selection
}

fn is_root(tree: &Tree, id: NodeId, pruning: Pruning, foreign: &Foreign<'_>) -> bool {
    let node = &tree[id];
    match &node.kind {
        Kind::Import(import) if foreign.impossible.contains(&*import.path()[0]) => {
            foreign.keeps_impossible
        }
        Kind::Omitted => false,
        Kind::Entry { .. } | Kind::Essential => true,
        _ if node.origin == Origin::Runtime => node.module == ROOT && node.defines("casebook"),
        _ if matches!(node.origin, Origin::Crate(_)) => false,
        _ => pruning == Pruning::Nothing,
    }
}

struct Pruner<'a> {
    tree: &'a Tree,
    resolver: &'a Resolver<'a>,
    pruning: Pruning,
    foreign: &'a Foreign<'a>,
    selection: Selection,
    /// Kept code whose mentions are still to be followed, with the module that they are read in.
    unread: Vec<(NodeId, NodeId)>,
    /// The modules that hold kept code, rather than only imports and other modules.
    active: BTreeSet<NodeId>,
    /// The members that the user's kept code mentions, and those that the runtime's does.
    user_members: HashSet<&'a str>,
    runtime_members: HashSet<&'a str>,
    /// The modules that kept code imports with a glob inside a block.
    glob_scopes: BTreeSet<NodeId>,
}

impl<'a> Pruner<'a> {
    fn is_kept(&self, id: NodeId) -> bool {
        self.selection.kept.contains(&id)
    }

    fn keep(&mut self, id: NodeId) {
        for id in self.tree.lineage(id) {
            if !self.selection.kept.insert(id) {
                break;
            }
            // The names in a macro mean what they do where it is called.
            if !self.tree[id].is_macro() {
                self.unread.push((id, self.tree[id].module));
            }
        }
    }

    fn keep_all(&mut self, ids: impl IntoIterator<Item = NodeId>) {
        ids.into_iter().for_each(|id| self.keep(id));
    }

    fn expand(&mut self, definition: NodeId, module: NodeId) {
        // The user's namesake of a standard macro is not in scope in the runtime.
        let in_runtime = |id: NodeId| self.tree[id].origin == Origin::Runtime;
        if in_runtime(module) && !in_runtime(definition) {
            return;
        }
        self.keep(definition);
        if self.selection.expansions.insert((definition, module)) {
            self.unread.push((definition, module));
        }
    }

    /// Keeps what a node mentions, taking it to be written in `module`.
    fn read(&mut self, id: NodeId, module: NodeId) {
        let (node, resolver) = (&self.tree[id], self.resolver);
        match &node.kind {
            Kind::Module(_) | Kind::Use { .. } => return,
            Kind::Import(import) => {
                self.note_crate(module, &import.path()[0]);
                return self.keep_all(resolver.resolve_import(module, import.path()).steps);
            }
            _ => self.active.insert(module),
        };
        let mentions = &node.mentions;
        let members = match node.origin {
            Origin::Runtime => &mut self.runtime_members,
            _ => &mut self.user_members,
        };
        members.extend(mentions.members.iter().map(String::as_str));
        for path in &mentions.paths {
            self.follow(module, path, mentions);
        }
        for path in &mentions.macros {
            let targets = self.follow(module, path, mentions);
            let renamed = targets
                .into_iter()
                .filter(|&target| self.tree[target].is_macro());
            for definition in resolver.macros(&path[path.len() - 1]).chain(renamed) {
                self.expand(definition, module);
            }
        }
        for path in &mentions.globs {
            let targets = resolver.resolve(module, path).targets;
            self.keep_all(targets.iter().copied());
            self.glob_scopes
                .extend(targets.into_iter().filter(|&id| self.tree[id].is_module()));
        }
        if self.pruning >= Pruning::ByName && node.origin != Origin::Runtime {
            self.keep_namesakes(module, mentions);
        }
    }

    /// Keeps what a path leads through, and returns where it ends.
    fn follow(&mut self, module: NodeId, path: &[String], of: &Mentions) -> BTreeSet<NodeId> {
        let found = self.resolver.resolve(module, path);
        if let [name] = path {
            let only_modules = found.targets.iter().all(|&id| self.tree[id].is_module());
            let is_variable = (only_modules && !found.targets.is_empty())
                || (self.pruning == Pruning::Tight && self.tree.other_parts.contains(name));
            if is_variable && of.locals.contains(name) {
                return BTreeSet::new();
            }
        } else {
            self.note_crate(module, &path[0]);
        }
        self.keep_all(found.steps);
        found.targets
    }

    fn keep_namesakes(&mut self, module: NodeId, mentions: &'a Mentions) {
        let resolver = self.resolver;
        for word in mentions.words() {
            for id in resolver.named(word) {
                match self.tree[id].origin {
                    Origin::Runtime => {}
                    _ if self.tree[id].is_macro() => self.expand(id, module),
                    _ => self.keep(id),
                }
            }
        }
    }

    /// Records a foreign crate, unless a module of that name is meant.
    fn note_crate(&mut self, module: NodeId, name: &String) {
        if !self.foreign.left.contains(&**name) && !self.foreign.impossible.contains(&**name) {
            return;
        }
        let local = self
            .resolver
            .resolve(module, std::slice::from_ref(name))
            .targets;
        if !local.iter().any(|&id| self.tree[id].is_module()) {
            self.selection.crates.insert(name.clone());
        }
    }
}
