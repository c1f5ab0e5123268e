//! A flat list of a file's tokens, each with its place in the text.
//!
//! Code inside a macro has no syntax tree, so everything that looks for names works on these.

use std::ops::Range;

use proc_macro2::{Spacing, TokenStream, TokenTree};

/// What a token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// An identifier or a keyword. `$crate` reads as `crate`.
    Word,
    /// A macro's variable, such as `$name`.
    Variable,
    /// A literal or a lifetime.
    Literal,
    /// One character of punctuation, or one of `::`, `..` and `->`.
    Punctuation,
    /// An opening bracket. The closing one is `len` tokens further on.
    Open { len: usize },
    /// A closing bracket.
    Close,
}

/// One token. Comments, doc comments included, are not tokens.
#[derive(Clone)]
pub(super) struct Token {
    pub class: Class,
    pub text: String,
    /// Where it is in the file, in bytes.
    pub range: Range<usize>,
}

impl Token {
    /// Its text, if it is an identifier or a keyword.
    pub fn word(&self) -> Option<&str> {
        (self.class == Class::Word).then_some(&self.text)
    }

    /// Its value, if it is a string literal.
    pub fn string(&self) -> Option<String> {
        let literal = (self.class == Class::Literal).then_some(&self.text)?;
        syn::parse_str::<syn::LitStr>(literal)
            .ok()
            .map(|literal| literal.value())
    }
}

/// The text of `tokens[at]`, which is empty outside the list.
pub(super) fn text_at(tokens: &[Token], at: usize) -> &str {
    tokens.get(at).map_or("", |token| &token.text)
}

/// The index that follows `tokens[at]`, or the whole group if that opens one.
pub(super) fn after(tokens: &[Token], at: usize) -> usize {
    match tokens.get(at).map(|token| token.class) {
        Some(Class::Open { len }) => at + len + 1,
        _ => at + 1,
    }
}

/// The tokens that begin in `range`.
pub(super) fn within<'a>(tokens: &'a [Token], range: &Range<usize>) -> &'a [Token] {
    let index = |offset| tokens.partition_point(|token| token.range.start < offset);
    &tokens[index(range.start)..index(range.end)]
}

/// Splits `text` into tokens.
pub(super) fn lex(text: &str) -> syn::Result<Vec<Token>> {
    let mut tokens = Vec::new();
    flatten(text.parse()?, text, &mut tokens);
    Ok(tokens)
}

fn flatten(stream: TokenStream, text: &str, tokens: &mut Vec<Token>) {
    let mut trees = stream.into_iter().peekable();
    while let Some(tree) = trees.next() {
        let mut range = tree.span().byte_range();
        // A doc comment arrives as an attribute, every part of which spans the whole comment.
        if ["//", "/*"]
            .iter()
            .any(|opening| text[range.clone()].starts_with(opening))
        {
            continue;
        }
        let class = match tree {
            TokenTree::Ident(_) => Class::Word,
            TokenTree::Literal(_) => Class::Literal,
            TokenTree::Punct(first) => {
                let joint = first.spacing() == Spacing::Joint;
                let class = match (first.as_char(), trees.peek()) {
                    ('$', Some(TokenTree::Ident(name))) if name == "crate" => continue,
                    ('$', Some(TokenTree::Ident(_))) => Some(Class::Variable),
                    ('\'', Some(TokenTree::Ident(_))) => Some(Class::Literal),
                    (first, Some(TokenTree::Punct(second))) if joint => matches!(
                        (first, second.as_char()),
                        (':', ':') | ('.', '.') | ('-', '>')
                    )
                    .then_some(Class::Punctuation),
                    _ => None,
                };
                if let Some(second) = trees.next_if(|_| class.is_some()) {
                    range.end = second.span().byte_range().end;
                }
                class.unwrap_or(Class::Punctuation)
            }
            TokenTree::Group(group) => {
                let open = tokens.len();
                tokens.push(token(
                    Class::Open { len: 0 },
                    range.start..range.start + 1,
                    text,
                ));
                flatten(group.stream(), text, tokens);
                tokens[open].class = Class::Open {
                    len: tokens.len() - open,
                };
                range.start = range.end - 1;
                Class::Close
            }
        };
        tokens.push(token(class, range, text));
    }
}

fn token(class: Class, range: Range<usize>, text: &str) -> Token {
    Token {
        class,
        text: text[range.clone()].to_owned(),
        range,
    }
}
