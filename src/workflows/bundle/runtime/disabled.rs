//! Removes the code that a false `cfg` disables, which would only make a bundle larger.

use std::ops::Range;

use anyhow::{Context, Result};
use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Field, FieldValue, Stmt, Token};

use crate::workflows::bundle::conditions::constant_value;
use crate::workflows::bundle::edits::Edits;
use crate::workflows::bundle::source::SourceFile;
use crate::workflows::bundle::tokens::{self, AttributeTokens, find_outside_brackets};

/// A function that consumes one element of code from the start of its input.
type ElementParser = fn(ParseStream<'_>) -> syn::Result<()>;

/// The elements that a `cfg` may disable in the runtime.
const ELEMENT_PARSERS: [ElementParser; 3] = [parse_statement, parse_field, parse_field_value];

/// Returns the text of `source` without each item, statement or field that has `#[cfg(any())]`, and
/// without each `#[cfg(all())]`. The conditions must have been evaluated to those constants.
///
/// The element may be inside a macro, but must not use the macro's variables. Fails if the end of a
/// disabled element cannot be found.
pub(super) fn remove_disabled_code(source: &SourceFile) -> Result<String> {
    let mut edits = Edits::default();
    let mut index = 0;
    while index < source.tokens.len() {
        let attributes = outer_attributes_at(source, index);
        let Some(last_attribute) = attributes.last() else {
            index += 1;
            continue;
        };
        let element_start = last_attribute.indices.end;

        let is_false = |attribute| constant_value(attribute) == Some(false);
        if attributes.iter().any(is_false) {
            let element_end = element_end(source, element_start)?;
            edits.remove_range(index..element_end);
            index = element_end;
            continue;
        }
        for attribute in attributes {
            if constant_value(&attribute) == Some(true) {
                edits.remove_range(attribute.indices);
            }
        }
        index = element_start;
    }
    Ok(edits.apply(source))
}

/// Returns the `#[…]` attributes that follow one another from the token at the index `start` on.
fn outer_attributes_at(source: &SourceFile, start: usize) -> Vec<AttributeTokens<'_>> {
    let mut attributes = Vec::new();
    let mut index = start;
    while tokens::text_at(&source.tokens, index + 1) != "!"
        && let Some(attribute) = AttributeTokens::starting_at(&source.tokens, index)
    {
        index = attribute.indices.end;
        attributes.push(attribute);
    }
    attributes
}

/// Returns the index of the token after the item, statement or field whose first token is at the
/// index `start`. A field includes its comma.
fn element_end(source: &SourceFile, start: usize) -> Result<usize> {
    let bytes = bytes_to_end_of_bracket(source, start);
    let code = &source.text[bytes.clone()];
    let length = ELEMENT_PARSERS
        .into_iter()
        .find_map(|parser| parsed_length(code, parser))
        .with_context(|| {
            let place = source.place_of(bytes.start);
            format!("{place}: this `cfg` is not on an item, a statement or a field")
        })?;
    let element = tokens::within(&source.tokens, &(bytes.start..bytes.start + length));
    Ok(start + element.len())
}

/// Returns the bytes from the token at the index `start` to the end of the bracket around that
/// token, or to the end of the file.
fn bytes_to_end_of_bracket(source: &SourceFile, start: usize) -> Range<usize> {
    let offset_of = |index: usize| match source.tokens.get(index) {
        Some(token) => token.range.start,
        None => source.text.len(),
    };
    let close = find_outside_brackets(&source.tokens, start, &[")", "]", "}"]);
    offset_of(start)..offset_of(close)
}

/// Returns how many bytes `parse_element` consumes at the start of `code`, or `None` if it fails.
fn parsed_length(code: &str, parse_element: ElementParser) -> Option<usize> {
    let parse_and_return_rest = |input: ParseStream<'_>| {
        parse_element(input)?;
        input.parse::<TokenStream>()
    };
    let rest = parse_and_return_rest.parse_str(code).ok()?;
    match rest.into_iter().next() {
        Some(next_token) => Some(next_token.span().byte_range().start),
        None => Some(code.len()),
    }
}

/// Consumes a statement. An item, a method included, is a statement too.
fn parse_statement(input: ParseStream<'_>) -> syn::Result<()> {
    input.parse::<Stmt>()?;
    Ok(())
}

/// Consumes the `name: Type,` of a struct's definition.
fn parse_field(input: ParseStream<'_>) -> syn::Result<()> {
    Field::parse_named(input)?;
    parse_comma_or_end(input)
}

/// Consumes the `name: value,` of a struct expression.
fn parse_field_value(input: ParseStream<'_>) -> syn::Result<()> {
    input.parse::<FieldValue>()?;
    parse_comma_or_end(input)
}

fn parse_comma_or_end(input: ParseStream<'_>) -> syn::Result<()> {
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(())
}
