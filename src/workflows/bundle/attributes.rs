//! What an item's attributes mean for a bundle.

use syn::punctuated::Punctuated;
use syn::{Attribute, Item, Meta, Token};

use super::conditions::apply_operator;

/// The attributes that give an item an effect even if no code names the item. `unsafe(…)` wraps
/// `no_mangle`, `export_name` and `link_section`.
const EFFECTIVE_WITHOUT_USE: [&str; 6] = [
    "global_allocator",
    "used",
    "unsafe",
    "no_mangle",
    "export_name",
    "link_section",
];

/// Returns the attributes of an item, its inner attributes included.
pub(super) fn of_item(item: &Item) -> &[Attribute] {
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
        // Only unstable syntax is left: a trait alias, or tokens that `syn` does not interpret.
        _ => &[],
    }
}

/// Returns the first attribute with this name.
pub(super) fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes
        .iter()
        .find(|attribute| attribute.path().is_ident(name))
}

/// Returns whether there is an attribute with this name.
pub(super) fn has(attributes: &[Attribute], name: &str) -> bool {
    find(attributes, name).is_some()
}

/// Returns whether no judge would compile an item with these attributes, because the item is only
/// for tests or needs one of the archive's features. Any other `cfg` is for the judge to decide.
pub(super) fn is_disabled_on_judge(attributes: &[Attribute]) -> bool {
    has(attributes, "test") || has(attributes, "bench") || attributes.iter().any(is_false_cfg)
}

/// Returns whether the attribute is a `cfg` that is known to be false on a judge.
fn is_false_cfg(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute
            .parse_args()
            .is_ok_and(|condition| value_on_judge(&condition) == Some(false))
}

/// Returns the value of a `cfg` condition where `test` and every feature are off. `None` means that
/// the value depends on something else.
fn value_on_judge(condition: &Meta) -> Option<bool> {
    if condition.path().is_ident("test") || condition.path().is_ident("feature") {
        return Some(false);
    }
    let operands: Vec<_> = arguments(condition)?.iter().map(value_on_judge).collect();
    let operator = condition.path().get_ident()?.to_string();
    apply_operator(&operator, &operands)
}

/// Returns whether an item with these attributes has an effect even if no code names the item.
pub(super) fn has_effect_without_use(attributes: &[Attribute]) -> bool {
    EFFECTIVE_WITHOUT_USE
        .iter()
        .any(|name| has(attributes, name))
}

/// Returns whether a `cfg_attr` among a module's attributes may set the module's `path`.
pub(super) fn has_conditional_path(attributes: &[Attribute]) -> bool {
    for attribute in attributes {
        if attribute.path().is_ident("cfg_attr")
            && let Some(arguments) = arguments(&attribute.meta)
        {
            // The first argument is the condition.
            let mut conditional = arguments.iter().skip(1);
            if conditional.any(|argument| argument.path().is_ident("path")) {
                return true;
            }
        }
    }
    false
}

/// Returns the `a` and `b` of `name(a, b)`, or `None` if `meta` does not have that form.
fn arguments(meta: &Meta) -> Option<Punctuated<Meta, Token![,]>> {
    let list = meta.require_list().ok()?;
    list.parse_args_with(Punctuated::parse_terminated).ok()
}
