//! Writes the selected nodes by copying their text, so comments and layout stay as they are.
//!
//! A module from another file is not indented, since that could change a string that spans lines.

use std::ops::Range;

use anyhow::Result;

use super::imports::{Import, format_imports};
use super::macro_scope::MacroScope;
use super::prune::Selection;
use super::runtime;
use super::spacing::{Surroundings, divide_surroundings, skip_rest_of_line};
use super::tree::{Module, NodeId, NodeKind, Origin, ROOT, Tree};

/// The first line of a bundle. Pruning leaves imports and fields that only the pruned code used.
const ALLOW_UNUSED: &str = "#![allow(dead_code, unused_imports, unused_macros)]\n";

/// The order of the problem, the library and the runtime in a bundle. Crates always come last.
pub(super) enum Order<'a> {
    /// The problem comes first, with the exports and imports that let it call the library's macros.
    SolutionFirst(MacroScope<'a>),
    /// The problem comes last, below the library's macros.
    LibraryFirst,
    /// The problem is a plain program. It is the root, and comes first.
    ProgramAsRoot,
}

/// Returns the text of the bundle that holds the `selection` from `tree`, in this `order`.
pub(super) fn render(tree: &Tree, selection: &Selection, order: &Order<'_>) -> Result<String> {
    let macro_scope = match order {
        Order::SolutionFirst(macro_scope) => Some(macro_scope),
        Order::LibraryFirst | Order::ProgramAsRoot => None,
    };
    let mut renderer = Renderer {
        tree,
        selection,
        macro_scope,
        out: ALLOW_UNUSED.to_owned(),
    };
    for id in top_modules(tree, order) {
        if renderer.is_kept(id) {
            renderer.write_top_module(id)?;
        }
    }
    Ok(renderer.out)
}

/// Returns the outermost module of each origin, in this `order`.
fn top_modules(tree: &Tree, order: &Order<'_>) -> Vec<NodeId> {
    let origins = match order {
        Order::LibraryFirst => [Origin::Runtime, Origin::Library, Origin::Problem],
        Order::SolutionFirst(_) | Order::ProgramAsRoot => {
            [Origin::Problem, Origin::Library, Origin::Runtime]
        }
    };
    let mut modules: Vec<NodeId> = origins
        .into_iter()
        .filter_map(|origin| tree.top_module(origin))
        .collect();
    for &id in &tree[ROOT].children {
        if matches!(tree[id].origin, Origin::Crate(_)) {
            modules.push(id);
        }
    }
    modules
}

/// Returns whether the kept code of the problem and the library may exit from a thread of its own.
/// That is assumed if one name in that code has `exit` in it, and one name has `spawn`.
fn may_exit_from_thread(tree: &Tree, selection: &Selection) -> bool {
    let mut names: Vec<&String> = Vec::new();
    for &id in &selection.kept {
        let node = &tree[id];
        if matches!(node.origin, Origin::Problem | Origin::Library) {
            match node.as_import() {
                Some(import) => names.extend(import.path()),
                None => names.extend(node.mentions.words()),
            }
        }
    }
    let has_name_with = |part: &str| names.iter().any(|name| name.contains(part));
    has_name_with("exit") && has_name_with("spawn")
}

/// A child of a module or an `impl`, with the comments and whitespace that belong to the child.
struct Child<'a> {
    id: NodeId,
    surroundings: Surroundings<'a>,
}

/// Writes one bundle.
struct Renderer<'a> {
    tree: &'a Tree,
    selection: &'a Selection,
    /// `None` if the library gets `#[macro_use]` instead.
    macro_scope: Option<&'a MacroScope<'a>>,
    out: String,
}

impl Renderer<'_> {
    fn is_kept(&self, id: NodeId) -> bool {
        self.selection.kept.contains(&id)
    }

    /// Writes the problem, the library, the runtime or a crate, after a blank line.
    fn write_top_module(&mut self, id: NodeId) -> Result<()> {
        let origin = self.tree[id].origin;
        self.end_line();
        self.out.push('\n');
        if origin == Origin::Library && self.macro_scope.is_none() {
            self.out += "#[macro_use]\n";
        }
        for import in &self.tree.root_macro_imports {
            if import.importer == id {
                self.out += &format!("#[macro_use]\nextern crate {} as _;\n", import.crate_name);
            }
        }

        let module_start = self.out.len();
        self.write_node(id);
        if origin == Origin::Runtime {
            let runtime_text = self.out.split_off(module_start);
            let may_exit = may_exit_from_thread(self.tree, self.selection);
            self.out += &runtime::choose_exit_handler(runtime_text, may_exit)?;
        }
        self.end_line();
        Ok(())
    }

    /// Writes a kept node, without its children that are not kept.
    fn write_node(&mut self, id: NodeId) {
        let node = &self.tree[id];
        let text = &self.tree.source_of(id).text;
        let Range { start, end } = node.range.bytes;
        match &node.kind {
            NodeKind::Module(module) => self.write_module(id, module),
            NodeKind::InherentImpl { body, .. } => {
                let members_start = skip_rest_of_line(&text[..body.end], body.start);
                self.out += &text[start..members_start];
                self.write_children(id, text, members_start..body.end);
                self.out += "}";
            }
            NodeKind::Use { paths_offset } if self.has_pruned_child(id) => {
                self.out += &text[start..*paths_offset];
                self.write_kept_imports(id);
            }
            NodeKind::Macro { keyword_offset, .. } if self.needs_export(id) => {
                self.out += &text[start..*keyword_offset];
                self.out += "#[macro_export] ";
                self.out += &text[*keyword_offset..end];
            }
            NodeKind::EntryPoint {
                call_offset,
                replacement,
            } => {
                self.out += &text[start..*call_offset];
                self.out += replacement;
            }
            // Every other node is copied as it is written.
            _ => self.out += &text[start..end],
        }
    }

    fn has_pruned_child(&self, id: NodeId) -> bool {
        let mut children = self.tree[id].children.iter();
        children.any(|&child| !self.is_kept(child))
    }

    /// Returns whether the bundle must add `#[macro_export]` to the macro `definition`.
    fn needs_export(&self, definition: NodeId) -> bool {
        self.macro_scope
            .is_some_and(|scope| scope.exports.contains(&definition))
    }

    /// Writes the part of a `use` declaration after its keyword, with only the kept imports.
    fn write_kept_imports(&mut self, declaration: NodeId) {
        let children = self.tree[declaration].children.iter();
        let kept_imports: Vec<&Import> = children
            .filter(|&&child| self.is_kept(child))
            .filter_map(|&child| self.tree[child].as_import())
            .collect();
        self.out += &format_imports(&kept_imports);
        self.out += ";";
    }

    /// Writes the module `id`. A module from another file becomes an inline module.
    fn write_module(&mut self, id: NodeId, module: &Module) {
        let node = &self.tree[id];
        if id == ROOT {
            self.write_module_body(id, module);
        } else if let Some(declaration) = &module.declaration {
            self.out += &format!("{declaration} {{\n");
            self.write_module_body(id, module);
            self.end_line();
            self.out += &format!("}} // mod {}\n", node.names[0]);
        } else {
            let up_to_brace = node.range.bytes.start..module.body.bytes.start;
            self.out += &self.tree.source_of(id).text[up_to_brace];
            self.write_module_body(id, module);
            self.out += "}";
        }
    }

    /// Writes a module's inner attributes, the imports of macros that it needs, and its kept items.
    fn write_module_body(&mut self, id: NodeId, module: &Module) {
        let text = &self.tree.sources[module.body.source].text;
        let Range { start, end } = module.body.bytes;
        let items_start = skip_rest_of_line(&text[..end], module.items_offset);
        self.out += &text[start..items_start];

        if let Some(scope) = self.macro_scope
            && let Some(macro_names) = scope.imports.get(&id)
        {
            for name in macro_names {
                self.out += &format!("use crate::{name};\n");
            }
        }
        self.write_children(id, text, items_start..end);
    }

    /// Writes the kept children of `parent` with their comments. The children lie in `text[body]`.
    fn write_children(&mut self, parent: NodeId, text: &str, body: Range<usize>) {
        let tree = self.tree;
        // The root's children of other origins are not in its text, and are written separately.
        let mut ids = tree[parent].children.clone();
        ids.retain(|&id| tree[id].origin == tree[parent].origin);

        let ranges = ids.iter().map(|&id| tree[id].range.bytes.clone());
        let (all_surroundings, after_last_child) = divide_surroundings(text, body, ranges);
        let children: Vec<Child<'_>> = ids
            .into_iter()
            .zip(all_surroundings)
            .map(|(id, surroundings)| Child { id, surroundings })
            .collect();

        // A heading starts a section, and is left out only if the whole section is left out.
        let sections = children.chunk_by(|_, next| !next.surroundings.has_heading());
        let mut needs_blank_line = false;
        for (index, section) in sections.enumerate() {
            if index == 0 && tree[parent].is_module() {
                self.write_comments_about_module(&section[0]);
            } else if section.iter().any(|child| self.is_kept(child.id)) {
                self.write_spacing(section[0].surroundings.detached);
            }
            for (position, child) in section.iter().enumerate() {
                // A blank line above a pruned child moves to the next kept child.
                if position > 0 && !child.surroundings.detached.is_empty() {
                    needs_blank_line = true;
                }
                if !self.is_kept(child.id) {
                    continue;
                }
                if needs_blank_line {
                    self.write_spacing("\n");
                    needs_blank_line = false;
                }
                self.out += child.surroundings.above;
                self.write_node(child.id);
                self.write_spacing(child.surroundings.beside);
            }
        }
        self.write_spacing(after_last_child);
    }

    /// Writes the comments above the `first` item of a module that are about the whole module, and
    /// that therefore stay even if the item is pruned.
    fn write_comments_about_module(&mut self, first: &Child<'_>) {
        self.write_spacing(first.surroundings.detached);
        // A comment directly above a file's first import is about the file too.
        let is_use = matches!(self.tree[first.id].kind, NodeKind::Use { .. });
        if is_use && !self.is_kept(first.id) {
            self.out += first.surroundings.above.trim_end_matches([' ', '\t']);
        }
    }

    /// Writes comments and whitespace, without the blank lines that would only show where code was
    /// pruned.
    fn write_spacing(&mut self, spacing: &str) {
        if self.out.ends_with("\n\n") || self.out.ends_with("{\n") {
            self.out += spacing.trim_start_matches('\n');
        } else {
            self.out += spacing;
        }
    }

    /// Makes the text end with exactly one line break.
    fn end_line(&mut self) {
        self.out.truncate(self.out.trim_end().len());
        self.out.push('\n');
    }
}
