//! Builds the [`Tree`]: follows `mod` declarations from file to file, as rustc does.

mod calls;
mod items;
mod roots;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{AttrStyle, Attribute, ItemMod};

pub(super) use self::roots::{RUNTIME, load};
use super::crates::Dialect;
use super::mentions::Mentions;
use super::source::{MAX_DEPTH, Source};
use super::tree::{Extent, Kind, Module, Node, NodeId, Origin, ROOT, Tree};
use super::{Request, attributes};

struct Loader<'a> {
    tree: Tree,
    request: &'a Request<'a>,
    /// That of the crate whose files are being read.
    dialect: Dialect,
}

/// Where the files of a module's own modules are.
struct Folders {
    /// For `mod name;`.
    by_name: PathBuf,
    /// For `#[path = "..."] mod name;`.
    by_path: PathBuf,
}

impl Folders {
    fn both(folder: PathBuf) -> Self {
        Self {
            by_name: folder.clone(),
            by_path: folder,
        }
    }

    /// Those of a `mod.rs`, or of any file that `#[path]` names.
    fn beside(file: &Path) -> Self {
        Self::both(file.parent().unwrap_or(Path::new("")).into())
    }
}

impl Loader<'_> {
    fn add(&mut self, parent: Option<NodeId>, origin: Origin, at: Extent, kind: Kind) -> NodeId {
        let id = NodeId(self.tree.nodes.len());
        let module = parent.map_or(ROOT, |parent| match self.tree[parent].kind {
            Kind::Module(_) => parent,
            _ => self.tree[parent].module,
        });
        self.tree.nodes.push(Node {
            kind,
            origin,
            parent,
            module,
            children: Vec::new(),
            extent: at,
            names: Vec::new(),
            public: false,
            mentions: Mentions::default(),
        });
        if let Some(parent) = parent {
            self.tree.nodes[parent.0].children.push(id);
        }
        id
    }

    /// Makes `id` the module that `item` declares.
    fn fill_module(&mut self, id: NodeId, item: &ItemMod, folders: &Folders) -> Result<()> {
        let Extent { source, range } = self.tree[id].extent.clone();
        let name = item.ident.unraw().to_string();
        let path_attribute = attributes::find(&item.attrs, "path");
        let path = path_attribute.and_then(|attribute| {
            let value = Extent {
                source,
                range: attribute.span().byte_range(),
            };
            Some(
                folders
                    .by_path
                    .join(self.tree.tokens(&value).iter().find_map(|t| t.string())?),
            )
        });
        let macro_use = attributes::find(&item.attrs, "macro_use").is_some();
        if let Some((braces, items)) = &item.content {
            let body = Extent {
                source,
                range: inside(braces),
            };
            self.open_module(id, None, body, &item.attrs);
            let folders = Folders::both(path.unwrap_or_else(|| folders.by_name.join(name)));
            return items
                .iter()
                .try_for_each(|item| self.add_item(id, item, &folders));
        }

        let place = self.tree.sources[source].place(item.ident.span().byte_range().start);
        ensure!(
            !attributes::has_conditional_path(&item.attrs),
            "{place}: a `path` inside `cfg_attr` cannot be bundled; \
             declare the module once for each file, with `#[cfg(...)]` and `#[path = ...]`"
        );
        ensure!(
            self.tree.lineage(id).count() < MAX_DEPTH,
            "{place}: the module `{name}` contains itself; correct its `path`"
        );
        let folder = folders.by_name.join(&name);
        let flat = folders.by_name.join(format!("{name}.rs"));
        let (file, inner) = match path {
            Some(path) => (path.clone(), Folders::beside(&path)),
            None if folder.join("mod.rs").exists() => {
                (folder.join("mod.rs"), Folders::both(folder))
            }
            None => (
                flat,
                Folders {
                    by_name: folder,
                    by_path: folders.by_name.clone(),
                },
            ),
        };
        if !file.exists() {
            if attributes::find(&item.attrs, "cfg").is_some() {
                return Ok(());
            }
            bail!(
                "{place}: the module `{name}` has no file; create {}",
                file.display()
            );
        }

        let text = &self.tree.sources[source].text;
        let end = item.ident.span().byte_range().end;
        let declaration = match path_attribute.map(|attribute| attribute.span().byte_range()) {
            Some(cut) => [
                &text[range.start..cut.start],
                text[cut.end..end].trim_start(),
            ]
            .concat(),
            None => text[range.start..end].to_owned(),
        };
        self.fill_from_file(id, declaration, Source::read(&file)?, &inner)?;
        if let Kind::Module(module) = &mut self.tree.nodes[id.0].kind {
            module.macro_use |= macro_use;
        }
        Ok(())
    }

    fn fill_from_file(
        &mut self,
        id: NodeId,
        declaration: String,
        source: Source,
        folders: &Folders,
    ) -> Result<()> {
        let source = self.rewritten(source)?;
        let file = source.parse()?;
        if attributes::only_in_tests(&file.attrs) {
            return Ok(());
        }
        let body = Extent {
            source: self.tree.sources.len(),
            range: 0..source.text.len(),
        };
        self.tree.sources.push(source);
        self.open_module(id, Some(declaration), body, &file.attrs);
        file.items
            .iter()
            .try_for_each(|item| self.add_item(id, item, folders))
    }

    fn open_module(
        &mut self,
        id: NodeId,
        declaration: Option<String>,
        body: Extent,
        attributes: &[Attribute],
    ) {
        let items_start = after_inner_attributes(attributes).unwrap_or(body.range.start);
        let macro_use = attributes::find(attributes, "macro_use").is_some();
        self.tree.nodes[id.0].kind = Kind::Module(Module {
            declaration,
            body,
            items_start,
            macro_use,
        });
    }
}

/// What is between a pair of braces.
fn inside(braces: &syn::token::Brace) -> Range<usize> {
    braces.span.open().byte_range().end..braces.span.close().byte_range().start
}

fn after_inner_attributes(attributes: &[Attribute]) -> Option<usize> {
    let last = attributes
        .iter()
        .rfind(|attribute| matches!(attribute.style, AttrStyle::Inner(_)))?;
    Some(last.bracket_token.span.join().byte_range().end)
}
