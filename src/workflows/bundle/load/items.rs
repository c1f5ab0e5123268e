//! Turns one item of the syntax tree into a node.

use std::ops::Range;

use anyhow::Result;
use syn::spanned::Spanned;
use syn::{Ident, ImplItem, Item, ItemImpl, ItemMacro, ItemTrait, TraitItem};

use super::{Folders, Loader, after_inner_attributes, inside};
use crate::workflows::bundle::imports::Import;
use crate::workflows::bundle::mentions::Mentions;
use crate::workflows::bundle::outline::{self, Header, Outline};
use crate::workflows::bundle::registration::{Registration, entry_point};
use crate::workflows::bundle::tokens;
use crate::workflows::bundle::tree::{Extent, Kind, NodeId, ROOT};
use crate::workflows::bundle::{Form, attributes};

impl Loader<'_> {
    /// Adds an item, and whatever is in it, to `module`.
    pub(super) fn add_item(&mut self, module: NodeId, item: &Item, at: &Folders) -> Result<()> {
        let id = self.add_child(module, item.span().byte_range());
        if attributes::only_in_tests(attributes::of(item)) {
            return Ok(());
        }
        let tokens = self.tree.tokens(&self.tree[id].extent);
        let public = outline::find(tokens, 0, &["pub"]) < tokens.len();
        self.tree.nodes[id.0].public = public;

        let plain_type = Kind::Type {
            variants: Vec::new(),
        };
        match item {
            Item::Mod(item) => {
                self.tree.nodes[id.0].names.push(item.ident.to_string());
                self.fill_module(id, item, at)?;
            }
            Item::Use(item) => self.fill_use(id, item.tree.span().byte_range().start),
            Item::Impl(item) => self.fill_impl(id, item),
            Item::Macro(item) => self.fill_macro(id, item)?,
            Item::Const(item) if item.ident == "_" => self.fill(id, Kind::Unnamed, None),
            Item::Const(item) => self.fill(id, Kind::Value, Some(&item.ident)),
            Item::Static(item) => self.fill(id, Kind::Value, Some(&item.ident)),
            Item::Fn(item) => self.fill(id, Kind::Value, Some(&item.sig.ident)),
            Item::Struct(item) => self.fill(id, plain_type, Some(&item.ident)),
            Item::Union(item) => self.fill(id, plain_type, Some(&item.ident)),
            Item::Enum(item) => {
                let variants = item
                    .variants
                    .iter()
                    .map(|variant| variant.ident.to_string());
                self.fill(
                    id,
                    Kind::Type {
                        variants: variants.collect(),
                    },
                    Some(&item.ident),
                );
            }
            Item::Type(item) => self.fill(id, Kind::Alias, Some(&item.ident)),
            Item::Trait(item) => self.fill(id, trait_kind(item), Some(&item.ident)),
            Item::ExternCrate(item) => {
                let name = item.rename.as_ref().map_or(&item.ident, |(_, name)| name);
                self.fill(id, Kind::Value, Some(name));
                // As a path of two parts, it counts as a use of the crate.
                let path = vec![item.ident.to_string(), "self".to_owned()];
                self.tree.nodes[id.0].mentions.paths.insert(path);
            }
            Item::ForeignMod(_) => {
                self.fill(id, Kind::Value, None);
                let mut outline = Outline::default();
                outline.scan(self.tree.tokens(&self.tree[id].extent));
                self.tree.nodes[id.0].names.extend(outline.names);
                self.tree.nodes[id.0].public = true;
            }
            _ => self.fill(id, Kind::Unnamed, None),
        }
        let is_main = module == ROOT && self.tree[id].defines("main");
        let loads_macros = matches!(item, Item::ExternCrate(it) if attributes::find(&it.attrs, "macro_use").is_some());
        if is_main || loads_macros || attributes::acts_unnamed(attributes::of(item)) {
            self.tree.nodes[id.0].kind = Kind::Essential;
        }
        Ok(())
    }

    /// Adds a node that is omitted until it is filled.
    fn add_child(&mut self, parent: NodeId, range: Range<usize>) -> NodeId {
        let source = match &self.tree[parent].kind {
            Kind::Module(module) => module.body.source,
            _ => self.tree[parent].extent.source,
        };
        self.add(
            Some(parent),
            self.tree[parent].origin,
            Extent { source, range },
            Kind::Omitted,
        )
    }

    fn fill(&mut self, id: NodeId, kind: Kind, name: Option<&Ident>) {
        let mentions = Mentions::of(self.tree.tokens(&self.tree[id].extent));
        let node = &mut self.tree.nodes[id.0];
        (node.kind, node.mentions) = (kind, mentions);
        node.names.extend(name.map(Ident::to_string));
    }

    fn fill_use(&mut self, id: NodeId, tree_start: usize) {
        self.tree.nodes[id.0].kind = Kind::Use { tree_start };
        let Extent { source, range } = self.tree[id].extent.clone();
        let use_tree = Extent {
            source,
            range: tree_start..range.end,
        };
        for import in Import::parse(self.tree.tokens(&use_tree)) {
            let (leaf, public) = (self.add_child(id, range.clone()), self.tree[id].public);
            let node = &mut self.tree.nodes[leaf.0];
            node.names.extend(import.name().map(str::to_owned));
            (node.kind, node.public) = (Kind::Import(import), public);
        }
    }

    fn fill_impl(&mut self, id: NodeId, item: &ItemImpl) {
        let Extent { source, range } = self.tree[id].extent.clone();
        let header = Header::of(self.tree.tokens(&self.tree[id].extent));
        // Any member of a trait's impl may be called implicitly, or replace a default.
        if item.trait_.is_some() {
            return self.fill(id, Kind::TraitImpl(header), None);
        }
        let mut body = inside(&item.brace_token);
        let head = Extent {
            source,
            range: range.start..body.start - 1,
        };
        body.start = after_inner_attributes(&item.attrs).unwrap_or(body.start);
        self.tree.nodes[id.0].mentions = Mentions::of(self.tree.tokens(&head));
        self.tree.nodes[id.0].kind = Kind::InherentImpl { header, body };
        for member in &item.items {
            let child = self.add_child(id, member.span().byte_range());
            let (attributes, name) = match member {
                ImplItem::Fn(member) => (member.attrs.as_slice(), Some(&member.sig.ident)),
                ImplItem::Const(member) => (member.attrs.as_slice(), Some(&member.ident)),
                _ => ([].as_slice(), None),
            };
            if !attributes::only_in_tests(attributes) {
                self.fill(child, Kind::Member, name);
            }
        }
    }

    fn fill_macro(&mut self, id: NodeId, item: &ItemMacro) -> Result<()> {
        let start = item.mac.path.span().byte_range().start;
        if let Some(name) = &item.ident {
            let exported = attributes::find(&item.attrs, "macro_export").is_some();
            self.fill(
                id,
                Kind::Macro {
                    exported,
                    keyword: start,
                },
                Some(name),
            );
        } else if let Some(registration) = Registration::of(&item.mac) {
            let text = &self.tree.sources[self.tree[id].extent.source].text;
            let expression = text[registration.expression].to_owned();
            if registration.solution.as_deref() == Some(self.request.solution)
                && self.request.form != Form::Program
            {
                let replacement = entry_point(&expression, registration.is_function);
                let node = &mut self.tree.nodes[id.0];
                node.mentions = Mentions::of(&tokens::lex(&replacement)?);
                node.kind = Kind::Entry {
                    call: start,
                    replacement,
                };
            } else {
                self.tree.other_parts.insert(expression);
            }
            self.tree.solutions.extend(registration.solution);
        } else {
            self.fill(id, Kind::Call(Outline::default()), None);
        }
        Ok(())
    }
}

fn trait_kind(item: &ItemTrait) -> Kind {
    let name = |member: &TraitItem| match member {
        TraitItem::Fn(member) => Some(member.sig.ident.to_string()),
        TraitItem::Const(member) => Some(member.ident.to_string()),
        TraitItem::Type(member) => Some(member.ident.to_string()),
        _ => None,
    };
    Kind::Trait {
        members: item.items.iter().map(name).collect(),
    }
}
