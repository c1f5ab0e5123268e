//! Spells the code of a crate as every later edition reads it, and drops the attributes that only
//! the crate's own build needs.

use crate::model::Edition;
use crate::workflows::bundle::conditions::constant_value;
use crate::workflows::bundle::edits::Edits;
use crate::workflows::bundle::tokens::{
    AttributeTokens, Token, TokenKind, index_after, text_at, text_before,
};

/// The attributes that say nothing to a judge's compiler, or that work only at a crate's root.
const NEEDLESS_ATTRIBUTES: [&str; 10] = [
    "doc",
    "deny",
    "forbid",
    "warn",
    "must_use",
    "no_std",
    "recursion_limit",
    "type_length_limit",
    "crate_name",
    "crate_type",
];

/// Adds to `edits` any change that the token at `index` needs in a crate of this `edition`.
pub(super) fn adapt_token(tokens: &[Token], index: usize, edition: Edition, edits: &mut Edits) {
    let previous = text_before(tokens, index, 1);
    let next = text_at(tokens, index + 1);
    let follows_macro_variable = previous == ":" && text_before(tokens, index, 2).starts_with('$');
    match text_at(tokens, index) {
        "#" => {
            if let Some(attribute) = AttributeTokens::starting_at(tokens, index)
                && is_needless(&attribute)
            {
                edits.remove_range(attribute.indices);
            }
        }
        // The argument is `local_inner_macros`. Calls of exported macros get full paths instead.
        "macro_export" if next == "(" => {
            edits.replace_range(index..index_after(tokens, index + 1), "macro_export");
        }
        // Later editions have made keywords of these names.
        "gen" if edition < Edition::E2024 => edits.replace(index, "r#gen"),
        name @ ("async" | "await" | "try") if edition == Edition::E2015 => {
            edits.replace(index, format!("r#{name}"));
        }
        // From edition 2021 on, the old meaning of `$x:pat` is spelt `$x:pat_param`.
        "pat" if edition < Edition::E2021 && follows_macro_variable => {
            edits.replace(index, "pat_param");
        }
        // The pattern `0...9` has become `0..=9`.
        ".." if next == "." && index > 0 && tokens[index - 1].kind == TokenKind::Literal => {
            edits.replace_range(index..index + 2, "..=");
        }
        // Edition 2024 wants `unsafe` before `extern {` and `extern "C" {`.
        "extern" if previous != "unsafe" && (next == "{" || text_at(tokens, index + 2) == "{") => {
            edits.replace(index, "unsafe extern");
        }
        _ => {}
    }
}

/// Returns whether a bundle can do without the attribute.
fn is_needless(attribute: &AttributeTokens<'_>) -> bool {
    // A macro's pattern, such as `#[doc = $text:literal]`, must keep its variables.
    let has_variable = attribute
        .content
        .iter()
        .any(|token| token.kind == TokenKind::Variable);
    let is_true_cfg = constant_value(attribute) == Some(true);
    !has_variable && (is_true_cfg || NEEDLESS_ATTRIBUTES.contains(&attribute.name()))
}
