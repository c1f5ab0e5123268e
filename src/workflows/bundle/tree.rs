//! The items of a problem, of its library, of its crates and of the runtime, as the one crate that they become.

use std::collections::BTreeSet;
use std::ops::{Index, Range};

use super::imports::Import;
use super::mentions::Mentions;
use super::outline::{Header, Outline};
use super::source::Source;
use super::tokens::{self, Token};

/// A node's place in its [`Tree`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub usize);

/// The crate's root module.
pub(super) const ROOT: NodeId = NodeId(0);

/// Whose code something is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Problem,
    Library,
    Runtime,
    /// A crate that is written in, by its place among the archive's.
    Crate(usize),
}

/// A stretch of one of the tree's sources.
#[derive(Clone)]
pub(super) struct Extent {
    pub source: usize,
    pub range: Range<usize>,
}

/// Something that a bundle holds or leaves out as a whole, unless it has children.
pub(super) struct Node {
    pub kind: Kind,
    pub origin: Origin,
    pub parent: Option<NodeId>,
    /// The module that it is in. The root is in itself.
    pub module: NodeId,
    pub children: Vec<NodeId>,
    /// Its text, with its attributes and doc comments.
    pub extent: Extent,
    /// The names that it defines.
    pub names: Vec<String>,
    /// Whether it has a `pub` of any kind.
    pub public: bool,
    /// What it refers to, apart from what its children do.
    pub mentions: Mentions,
}

/// What a node is, which decides when a bundle needs it.
pub(super) enum Kind {
    /// A module, whose children are its items.
    Module(Module),
    /// A `use` declaration, whose children are its imports. Its tree begins at `tree_start`.
    Use { tree_start: usize },
    /// One leaf of a `use`.
    Import(Import),
    /// A function, a constant, a static or anything else that is used only by name.
    Value,
    /// A struct, a union or an enum.
    Type { variants: Vec<String> },
    /// A type alias.
    Alias,
    /// A trait, which a call of one of its members uses without naming it. With `None`, a macro
    /// writes some of those.
    Trait { members: Option<BTreeSet<String>> },
    /// An `impl` of a trait.
    TraitImpl(Header),
    /// An `impl` of a type, whose children are its members. They lie in `body`.
    InherentImpl { header: Header, body: Range<usize> },
    /// A method or an associated constant. One without a name is a macro's call.
    Member,
    /// A `macro_rules!`, whose keyword is at `keyword`.
    Macro { exported: bool, keyword: usize },
    /// A macro called among items, with what it may define.
    Call(Outline),
    /// An item without a name, such as `const _`, which goes with the rest of its module.
    Unnamed,
    /// `main`, or an item such as a global allocator that acts without being named.
    Essential,
    /// The chosen solution's `register!`, whose text from `call` on becomes `replacement`.
    Entry { call: usize, replacement: String },
    /// A test or another registration.
    Omitted,
}

/// How a module is written.
pub(super) struct Module {
    /// Its attributes and `mod NAME`, if its items come from another file.
    pub declaration: Option<String>,
    /// The whole of its file, or what is between its braces.
    pub body: Extent,
    /// Where in `body` its inner attributes and doc comments end.
    pub items_start: usize,
    /// Whether its macros stay in scope after it.
    pub macro_use: bool,
}

/// All the code that a bundle could hold.
#[derive(Default)]
pub(super) struct Tree {
    pub sources: Vec<Source>,
    pub nodes: Vec<Node>,
    /// The names of the solutions that the problem registers.
    pub solutions: Vec<String>,
    /// The expressions that it registers, other than the chosen solution.
    pub other_parts: BTreeSet<String>,
    /// The module of each crate that loads macros from one of the judge's, with that one's name.
    pub hoisted: Vec<(NodeId, String)>,
    /// The calls of macros that in turn call `register!`.
    pub indirect_registrations: Vec<NodeId>,
}

impl Tree {
    /// Every node, each after its parent.
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// The node, its parent, and so on up to the root.
    pub fn lineage(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The module of the root that holds the code of this origin.
    pub fn top_module(&self, origin: Origin) -> Option<NodeId> {
        self.ids().find(|&id| self[id].origin == origin)
    }

    /// Whether a `register!` among the items names the chosen solution.
    pub fn has_entry(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| matches!(node.kind, Kind::Entry { .. }))
    }

    /// A module's items, with the imports of each `use` in its place.
    pub fn scope(&self, module: NodeId) -> impl Iterator<Item = NodeId> {
        self[module]
            .children
            .iter()
            .flat_map(|id| match self[*id].kind {
                Kind::Use { .. } => self[*id].children.iter().copied(),
                _ => std::slice::from_ref(id).iter().copied(),
            })
    }

    /// The tokens of a stretch of source.
    pub fn tokens(&self, extent: &Extent) -> &[Token] {
        tokens::within(&self.sources[extent.source].tokens, &extent.range)
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Node {
    /// Whether it is a `macro_rules!`.
    pub fn is_macro(&self) -> bool {
        matches!(self.kind, Kind::Macro { .. })
    }

    /// Whether it is a module.
    pub fn is_module(&self) -> bool {
        matches!(self.kind, Kind::Module(_))
    }

    /// Whether it defines this name.
    pub fn defines(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}
