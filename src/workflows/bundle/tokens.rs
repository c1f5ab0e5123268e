//! A flat list of a file's tokens, each with its place in the text.
//!
//! Code inside a macro has no syntax tree, so everything that looks for names works on tokens.

use std::ops::Range;

use proc_macro2::{Group, Punct, Spacing, TokenStream, TokenTree};

/// What a token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// An identifier or a keyword. `$crate` becomes the word `crate`: its `$` is in no token.
    Word,
    /// A macro's variable, such as `$name`.
    Variable,
    /// A literal or a lifetime.
    Literal,
    /// One character of punctuation, or one of `::`, `..` and `->`.
    Punctuation,
    /// An opening bracket. Its closing bracket is `distance_to_close` tokens further on.
    Open { distance_to_close: usize },
    /// A closing bracket.
    Close,
}

/// One token. Comments, doc comments included, are not tokens.
#[derive(Clone)]
pub(super) struct Token {
    pub kind: TokenKind,
    pub text: String,
    /// Where the token is in its file, in bytes.
    pub range: Range<usize>,
}

impl Token {
    fn new(kind: TokenKind, range: Range<usize>, file_text: &str) -> Self {
        let text = file_text[range.clone()].to_owned();
        Self { kind, text, range }
    }

    /// Returns the token's text, if the token is an identifier or a keyword.
    pub fn word(&self) -> Option<&str> {
        match self.kind {
            TokenKind::Word => Some(&self.text),
            _ => None,
        }
    }

    /// Returns the token's value, if the token is a string literal.
    pub fn string_value(&self) -> Option<String> {
        if self.kind != TokenKind::Literal {
            return None;
        }
        let literal: syn::LitStr = syn::parse_str(&self.text).ok()?;
        Some(literal.value())
    }
}

/// Returns the text of `tokens[index]`, or "" if there is no such token.
pub(super) fn text_at(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// Returns the text of the token `distance` places before `index`, or "" if there is no such token.
pub(super) fn text_before(tokens: &[Token], index: usize, distance: usize) -> &str {
    match index.checked_sub(distance) {
        Some(earlier) => text_at(tokens, earlier),
        None => "",
    }
}

/// Returns whether the tokens from `start` on have these `texts`.
pub(super) fn has_texts_at(tokens: &[Token], start: usize, texts: &[&str]) -> bool {
    texts
        .iter()
        .enumerate()
        .all(|(distance, text)| text_at(tokens, start + distance) == *text)
}

/// Returns the index after `tokens[index]`. If that token opens a bracket, returns the index after
/// the closing bracket.
pub(super) fn index_after(tokens: &[Token], index: usize) -> usize {
    match tokens.get(index).map(|token| token.kind) {
        Some(TokenKind::Open { distance_to_close }) => index + distance_to_close + 1,
        _ => index + 1,
    }
}

/// Returns the index of the bracket that closes the bracket at the index `open`.
pub(super) fn closing_bracket(tokens: &[Token], open: usize) -> usize {
    index_after(tokens, open) - 1
}

/// Returns the index of the first token from `start` on that has one of these `texts`, without
/// looking inside brackets. Returns `tokens.len()` if there is no such token.
pub(super) fn find_outside_brackets(tokens: &[Token], start: usize, texts: &[&str]) -> usize {
    let mut index = start;
    while index < tokens.len() {
        if texts.contains(&text_at(tokens, index)) {
            return index;
        }
        index = index_after(tokens, index);
    }
    tokens.len()
}

/// Returns the tokens that begin in a range of bytes.
pub(super) fn within<'a>(tokens: &'a [Token], bytes: &Range<usize>) -> &'a [Token] {
    let count_before = |offset| tokens.partition_point(|token| token.range.start < offset);
    &tokens[count_before(bytes.start)..count_before(bytes.end)]
}

/// Returns whether the token at the index `name` is the name in a macro call, such as `vec![…]`.
pub(super) fn is_macro_call(tokens: &[Token], name: usize) -> bool {
    text_at(tokens, name + 1) == "!" && matches!(text_at(tokens, name + 2), "(" | "[" | "{")
}

/// Returns whether a `::` after this token continues a path. After a keyword such as `as`, the `::`
/// starts a new path.
pub(super) fn is_path_segment(token: &Token) -> bool {
    const KEYWORDS_BEFORE_PATHS: [&str; 10] = [
        "as", "dyn", "else", "for", "if", "impl", "in", "match", "mut", "return",
    ];
    token
        .word()
        .is_some_and(|word| !KEYWORDS_BEFORE_PATHS.contains(&word))
}

/// A `#[…]` or a `#![…]` in a list of tokens.
pub(super) struct AttributeTokens<'a> {
    /// The indices of all its tokens, from the `#` to the `]`.
    pub indices: Range<usize>,
    /// The tokens between its square brackets.
    pub content: &'a [Token],
}

impl<'a> AttributeTokens<'a> {
    /// Returns the attribute that starts at `tokens[start]`, or `None` if none starts there.
    pub fn starting_at(tokens: &'a [Token], start: usize) -> Option<Self> {
        let open = if has_texts_at(tokens, start, &["#", "["]) {
            start + 1
        } else if has_texts_at(tokens, start, &["#", "!", "["]) {
            start + 2
        } else {
            return None;
        };
        let close = closing_bracket(tokens, open);
        Some(Self {
            indices: start..close + 1,
            content: &tokens[open + 1..close],
        })
    }

    /// Returns the first word of the attribute, such as `derive`.
    pub fn name(&self) -> &str {
        text_at(self.content, 0)
    }
}

/// Splits `text` into tokens. Fails if a bracket, a string or a comment is not closed.
pub(super) fn lex(text: &str) -> syn::Result<Vec<Token>> {
    let mut tokens = Vec::new();
    push_stream(text.parse()?, text, &mut tokens);
    Ok(tokens)
}

/// Appends the tokens of `stream`, which was parsed from `text`, to `tokens`.
fn push_stream(stream: TokenStream, text: &str, tokens: &mut Vec<Token>) {
    let mut trees = stream.into_iter().peekable();
    while let Some(tree) = trees.next() {
        let range = tree.span().byte_range();
        // A doc comment arrives as an attribute, every part of which spans the whole comment.
        let spanned_text = &text[range.clone()];
        if spanned_text.starts_with("//") || spanned_text.starts_with("/*") {
            continue;
        }
        match tree {
            TokenTree::Ident(_) => tokens.push(Token::new(TokenKind::Word, range, text)),
            TokenTree::Literal(_) => tokens.push(Token::new(TokenKind::Literal, range, text)),
            TokenTree::Group(group) => push_group(&group, text, tokens),
            TokenTree::Punct(punct) if is_dollar_of_crate(&punct, trees.peek()) => {}
            TokenTree::Punct(punct) => {
                if let Some(kind) = kind_of_pair(&punct, trees.peek())
                    && let Some(second) = trees.next()
                {
                    let both = range.start..second.span().byte_range().end;
                    tokens.push(Token::new(kind, both, text));
                } else {
                    tokens.push(Token::new(TokenKind::Punctuation, range, text));
                }
            }
        }
    }
}

/// Appends the two brackets of `group`, and the tokens between them, to `tokens`.
fn push_group(group: &Group, text: &str, tokens: &mut Vec<Token>) {
    let Range { start, end } = group.span().byte_range();
    let open = tokens.len();
    // The kind is set below, when the distance is known.
    tokens.push(Token::new(TokenKind::Punctuation, start..start + 1, text));
    push_stream(group.stream(), text, tokens);

    let distance_to_close = tokens.len() - open;
    tokens[open].kind = TokenKind::Open { distance_to_close };
    tokens.push(Token::new(TokenKind::Close, end - 1..end, text));
}

fn is_dollar_of_crate(punct: &Punct, next: Option<&TokenTree>) -> bool {
    punct.as_char() == '$' && matches!(next, Some(TokenTree::Ident(name)) if name == "crate")
}

/// Returns the kind of the one token that `first` and `next` make together, as in `$name`, `'a` or
/// `::`. `None` means that `first` is a token by itself.
fn kind_of_pair(first: &Punct, next: Option<&TokenTree>) -> Option<TokenKind> {
    match (first.as_char(), next?) {
        ('$', TokenTree::Ident(_)) => Some(TokenKind::Variable),
        ('\'', TokenTree::Ident(_)) => Some(TokenKind::Literal),
        (_, TokenTree::Punct(second)) if first.spacing() == Spacing::Joint => {
            match (first.as_char(), second.as_char()) {
                (':', ':') | ('.', '.') | ('-', '>') => Some(TokenKind::Punctuation),
                _ => None,
            }
        }
        _ => None,
    }
}
