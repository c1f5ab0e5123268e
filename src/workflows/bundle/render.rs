//! Writes the selected nodes by copying their text, so comments and layout stay as they are.
//!
//! A module from another file is not indented, which could change a string that spans lines.

use std::ops::Range;

use super::imports;
use super::macro_scope::MacroScope;
use super::prune::Selection;
use super::spacing::{self, Slot, end_of_line};
use super::tree::{Kind, Module, NodeId, Origin, ROOT, Tree};

/// Pruning leaves imports and fields that only the code left out had a use for.
const ALLOW: &str = "#![allow(dead_code, unused_imports, unused_macros)]\n";

/// What comes first. Crates come last.
#[derive(Clone, Copy)]
pub(super) enum Order<'a> {
    /// With the lines that let it call the library's macros all the same.
    SolutionFirst(&'a MacroScope<'a>),
    LibraryFirst,
    /// It is the root.
    Program,
}

pub(super) fn render(tree: &Tree, selection: &Selection, order: Order<'_>) -> String {
    let (origins, macros) = match order {
        Order::SolutionFirst(macros) => (
            [Origin::Problem, Origin::Library, Origin::Runtime],
            Some(macros),
        ),
        Order::LibraryFirst => ([Origin::Runtime, Origin::Library, Origin::Problem], None),
        Order::Program => ([Origin::Problem, Origin::Library, Origin::Runtime], None),
    };
    let mut writer = Writer {
        tree,
        selection,
        macros,
        out: ALLOW.to_owned(),
    };
    let crates = tree[ROOT]
        .children
        .iter()
        .filter(|&&id| matches!(tree[id].origin, Origin::Crate(_)));
    let modules = origins
        .into_iter()
        .filter_map(|origin| tree.top_module(origin))
        .chain(crates.copied());
    for id in modules.filter(|id| selection.kept.contains(id)) {
        writer.blank_line();
        if macros.is_none() && tree[id].origin == Origin::Library {
            writer.out += "#[macro_use]\n";
        }
        for (_, name) in tree.hoisted.iter().filter(|(module, _)| *module == id) {
            writer.out += &format!("#[macro_use]\nextern crate {name} as _;\n");
        }
        writer.node(id);
        writer.end_line();
    }
    writer.out
}

struct Writer<'a> {
    tree: &'a Tree,
    selection: &'a Selection,
    macros: Option<&'a MacroScope<'a>>,
    out: String,
}

impl Writer<'_> {
    fn is_kept(&self, id: NodeId) -> bool {
        self.selection.kept.contains(&id)
    }

    fn node(&mut self, id: NodeId) {
        let tree = self.tree;
        let node = &tree[id];
        let text = &tree.sources[node.extent.source].text;
        let Range { start, end } = node.extent.range;
        match &node.kind {
            Kind::Module(module) if id == ROOT => self.module_body(id, module),
            Kind::Module(
                module @ Module {
                    declaration: Some(declaration),
                    ..
                },
            ) => {
                self.out += &format!("{declaration} {{\n");
                self.module_body(id, module);
                self.end_line();
                self.out += &format!("}} // mod {}\n", node.names[0]);
            }
            Kind::Module(module) => {
                self.out += &text[start..module.body.range.start];
                self.module_body(id, module);
                self.out += "}";
            }
            Kind::InherentImpl { body, .. } => {
                let first = end_of_line(&text[..body.end], body.start);
                self.out += &text[start..first];
                self.children(id, text, first..body.end);
                self.out += "}";
            }
            Kind::Use { tree_start } if !node.children.iter().all(|&leaf| self.is_kept(leaf)) => {
                let kept = node
                    .children
                    .iter()
                    .filter_map(|&leaf| match &tree[leaf].kind {
                        Kind::Import(import) if self.is_kept(leaf) => Some(import),
                        _ => None,
                    });
                let use_tree = imports::print(&kept.collect::<Vec<_>>());
                self.out += &format!("{}{use_tree};", &text[start..*tree_start]);
            }
            Kind::Macro { keyword, .. } if self.macros.is_some_and(|m| m.exports.contains(&id)) => {
                self.out +=
                    &[&text[start..*keyword], &text[*keyword..end]].join("#[macro_export] ");
            }
            Kind::Entry { call, replacement } => {
                self.out += &text[start..*call];
                self.out += replacement;
            }
            _ => self.out += &text[start..end],
        }
    }

    fn module_body(&mut self, id: NodeId, module: &Module) {
        let text = &self.tree.sources[module.body.source].text;
        let Range { start, end } = module.body.range;
        let first = end_of_line(&text[..end], module.items_start);
        self.out += &text[start..first];
        for name in self
            .macros
            .and_then(|macros| macros.imports.get(&id))
            .into_iter()
            .flatten()
        {
            self.out += &format!("use crate::{name};\n");
        }
        self.children(id, text, first..end);
    }

    /// Writes the kept children of a node, which lie in `body`, with their comments.
    fn children(&mut self, parent: NodeId, text: &str, body: Range<usize>) {
        let tree = self.tree;
        let own = |id: &NodeId| tree[*id].origin == tree[parent].origin;
        let items: Vec<_> = tree[parent].children.iter().copied().filter(own).collect();
        let ranges = items.iter().map(|&id| tree[id].extent.range.clone());
        let (slots, rest) = spacing::slots(text, body, ranges);
        let items: Vec<(NodeId, Slot<'_>)> = items.into_iter().zip(slots).collect();

        let mut wants_blank_line = false;
        // A comment that stands apart heads a section, and is left out only with all of that.
        for (index, section) in items
            .chunk_by(|_, (_, next)| !next.has_heading())
            .enumerate()
        {
            let (first, slot) = &section[0];
            let opens_module = index == 0 && tree[parent].is_module();
            if opens_module || section.iter().any(|(id, _)| self.is_kept(*id)) {
                self.space(slot.apart);
            }
            // Above a file's first import, a comment is about the file.
            let is_use = matches!(tree[*first].kind, Kind::Use { .. });
            if opens_module && is_use && !self.is_kept(*first) {
                self.out += slot.above.trim_end_matches([' ', '\t']);
            }
            for (id, slot) in section {
                wants_blank_line |= id != first && !slot.apart.is_empty();
                if self.is_kept(*id) {
                    if std::mem::take(&mut wants_blank_line) {
                        self.space("\n");
                    }
                    self.out += slot.above;
                    self.node(*id);
                    self.space(slot.beside);
                }
            }
        }
        self.space(rest);
    }

    /// Writes comments and whitespace, less the blank lines that would only mark what is left out.
    fn space(&mut self, mut text: &str) {
        let unwanted = ["\n\n", "{\n"]
            .iter()
            .any(|ending| self.out.ends_with(ending));
        if unwanted {
            text = text.trim_start_matches('\n');
        }
        self.out += text;
    }

    fn end_line(&mut self) {
        self.out.truncate(self.out.trim_end().len());
        self.out.push('\n');
    }

    fn blank_line(&mut self) {
        self.end_line();
        self.out.push('\n');
    }
}
