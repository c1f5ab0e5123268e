//! Keeps what code needs without naming it: impls, methods, traits in scope and macros' items.

use std::collections::{BTreeSet, HashSet};

use super::{Pruner, Pruning};
use crate::workflows::bundle::imports::NamePath;
use crate::workflows::bundle::outline::{Header, Outline};
use crate::workflows::bundle::tree::{Kind, NodeId, Origin};

/// How many aliases may stand between an `impl` and its type.
const MAX_ALIASES: usize = 8;

impl Pruner<'_> {
    /// Keeps whatever the code kept so far could be using in these ways.
    pub(super) fn keep_implicit(&mut self) {
        for id in self.tree.ids() {
            if !self.is_kept(id) && self.is_implied(id) {
                self.keep(id);
            }
        }
        let (own, imported) = (self.active.clone(), self.glob_scopes.clone());
        for module in own.union(&imported) {
            self.keep_in_scope(*module, own.contains(module), &mut HashSet::new());
        }
    }

    fn is_implied(&self, id: NodeId) -> bool {
        let node = &self.tree[id];
        match &node.kind {
            Kind::TraitImpl(header) => self.is_in_use(node.module, header),
            Kind::Member => {
                node.names
                    .iter()
                    .all(|name| self.is_called(name, node.origin))
                    && node
                        .parent
                        .is_some_and(|parent| match &self.tree[parent].kind {
                            Kind::InherentImpl { header, .. } => {
                                self.is_in_use(node.module, header)
                            }
                            _ => false,
                        })
            }
            Kind::Call(outline) => self.is_call_implied(id, outline),
            Kind::Unnamed => self.goes_with_module(id),
            _ => false,
        }
    }

    /// Whether code that can see a member of this origin mentions its name.
    fn is_called(&self, member: &str, origin: Origin) -> bool {
        self.user_members.contains(member)
            || (origin == Origin::Runtime && self.runtime_members.contains(member))
    }

    fn goes_with_module(&self, id: NodeId) -> bool {
        self.pruning >= Pruning::ByName || self.active.contains(&self.tree[id].module)
    }

    fn is_call_implied(&self, id: NodeId, outline: &Outline) -> bool {
        let node = &self.tree[id];
        if self.tree.indirect_registrations.contains(&id) && !self.tree.has_entry() {
            return true;
        }
        let opaque = node.names.is_empty() && outline.impls.is_empty();
        if opaque || (self.pruning >= Pruning::ByName && node.origin != Origin::Runtime) {
            return self.goes_with_module(id);
        }
        let arguments = self.types(node.module, &node.mentions.paths, MAX_ALIASES);
        outline.impls.iter().any(|header| {
            // One of an impl's types is always our own. If the macro names none, it is given one.
            let given = header.has_variables
                && self
                    .types(node.module, &header.paths, MAX_ALIASES)
                    .is_empty();
            self.is_in_use(node.module, header) && (!given || self.any_kept(&arguments))
        })
    }

    /// Whether every one of our own traits and types in the header is kept.
    fn is_in_use(&self, module: NodeId, header: &Header) -> bool {
        header
            .paths
            .iter()
            .all(|path| self.any_kept(&self.types(module, [path], MAX_ALIASES)))
    }

    /// Whether one of the candidates is kept. With none, the type is another crate's.
    fn any_kept(&self, candidates: &BTreeSet<NodeId>) -> bool {
        candidates.is_empty() || candidates.iter().any(|&id| self.is_kept(id))
    }

    /// Our own types and traits that the paths may name, behind at most so many aliases.
    fn types<'p>(
        &self,
        module: NodeId,
        paths: impl IntoIterator<Item = &'p NamePath>,
        aliases: usize,
    ) -> BTreeSet<NodeId> {
        let mut types = BTreeSet::new();
        for id in paths
            .into_iter()
            .flat_map(|path| self.resolver.resolve(module, path).targets)
        {
            let node = &self.tree[id];
            match node.kind {
                Kind::Type { .. } | Kind::Trait { .. } | Kind::Call(_) => {
                    types.insert(id);
                }
                Kind::Alias if aliases > 0 => {
                    let meaning = node
                        .mentions
                        .paths
                        .iter()
                        .filter(|path| **path != node.names);
                    types.extend(self.types(node.module, Vec::from_iter(meaning), aliases - 1));
                }
                _ => {}
            }
        }
        types
    }

    /// Keeps the traits in a module's scope whose members are mentioned, with the imports that
    /// bring them there, and says whether there are any.
    fn keep_in_scope(&mut self, module: NodeId, private: bool, seen: &mut HashSet<NodeId>) -> bool {
        if !seen.insert(module) {
            return false;
        }
        let (tree, mut any) = (self.tree, false);
        for id in tree.scope(module).filter(|&id| private || tree[id].public) {
            let import = match &tree[id].kind {
                Kind::Import(import) => Some(import),
                _ => None,
            };
            let is_glob = import.is_some_and(|import| import.is_glob());
            let targets = self.resolver.targets(id);
            let mut needed = import.is_some_and(|import| {
                let source = &*import.path()[0];
                let guessed_unused = self.foreign.impossible.contains(source)
                    || (self.pruning == Pruning::Tight && self.foreign.left.contains(source));
                targets.is_empty() && import.may_act_unnamed() && !guessed_unused
            });
            for target in targets {
                needed |= match &tree[target].kind {
                    Kind::Trait { members: None } => true,
                    Kind::Trait {
                        members: Some(members),
                    } => members
                        .iter()
                        .any(|member| self.is_called(member, tree[target].origin)),
                    Kind::Call(outline) => outline.has_trait || is_glob,
                    Kind::Module(_) if is_glob => {
                        let private = self.resolver.sees_private(module, target);
                        self.keep_in_scope(target, private, seen)
                    }
                    _ => false,
                };
            }
            if needed {
                self.keep(id);
                any = true;
            }
        }
        any
    }
}
