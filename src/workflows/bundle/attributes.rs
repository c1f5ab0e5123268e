//! What an item's attributes mean for a bundle.

use syn::punctuated::Punctuated;
use syn::{Attribute, Item, Meta, Token};

/// The attributes of an item, inner ones included.
pub(super) fn of(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::ExternCrate(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::ForeignMod(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Union(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

/// The attribute with this name.
pub(super) fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes
        .iter()
        .find(|attribute| attribute.path().is_ident(name))
}

/// Whether the item is compiled only into tests, or with a feature of the archive's. Any other `cfg` is for the judge to decide.
pub(super) fn only_in_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let path = attribute.path();
        let disabled = || {
            attribute
                .parse_args()
                .is_ok_and(|cfg| outside_tests(&cfg) == Some(false))
        };
        path.is_ident("test") || path.is_ident("bench") || (path.is_ident("cfg") && disabled())
    })
}

/// Whether the item has an effect even if no code names it.
pub(super) fn acts_unnamed(attributes: &[Attribute]) -> bool {
    // `unsafe(...)` wraps `no_mangle`, `export_name` and `link_section`.
    [
        "global_allocator",
        "used",
        "unsafe",
        "no_mangle",
        "export_name",
        "link_section",
    ]
    .iter()
    .any(|name| find(attributes, name).is_some())
}

/// Whether a `cfg_attr` may set the module's `path`.
pub(super) fn has_conditional_path(attributes: &[Attribute]) -> bool {
    let conditional = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg_attr"));
    conditional
        .filter_map(|attribute| arguments(&attribute.meta))
        .any(|parts| {
            parts
                .iter()
                .skip(1)
                .any(|part| part.path().is_ident("path"))
        })
}

/// The value of a `cfg` condition where `test` and every feature are off, if that settles it.
fn outside_tests(condition: &Meta) -> Option<bool> {
    if condition.path().is_ident("test") || condition.path().is_ident("feature") {
        return Some(false);
    }
    let values: Vec<_> = arguments(condition)?.iter().map(outside_tests).collect();
    combined(&condition.path().get_ident()?.to_string(), &values)
}

/// The value of `not`, `all` or `any`, if those of its arguments that are known settle it.
pub(super) fn combined(operator: &str, values: &[Option<bool>]) -> Option<bool> {
    let decisive = match operator {
        "not" => return values.first()?.map(|value| !value),
        "all" => false,
        "any" => true,
        _ => return None,
    };
    if values.contains(&Some(decisive)) {
        return Some(decisive);
    }
    (!values.contains(&None)).then_some(!decisive)
}

fn arguments(meta: &Meta) -> Option<Punctuated<Meta, Token![,]>> {
    meta.require_list()
        .ok()?
        .parse_args_with(Punctuated::parse_terminated)
        .ok()
}
