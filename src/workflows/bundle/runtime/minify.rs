//! Writes the runtime in few bytes, since judges limit a file's size.

use crate::workflows::bundle::source::SourceFile;
use crate::workflows::bundle::tokens::{Token, TokenKind, text_at, text_before};

/// The pairs of characters that mean something else when they touch than when they are apart.
const JOINING_PAIRS: [&str; 24] = [
    "==", "=>", "!=", "<=", ">=", "<<", ">>", "<-", "->", "&&", "||", "::", "..", ".=", "+=", "-=",
    "*=", "/=", "%=", "^=", "&=", "|=", "//", "/*",
];

/// Returns the text of `source` with each item of a module on one line, and without comments,
/// needless spaces or a comma before a `}`. The layout of `source` does not affect the result.
pub(super) fn minify(source: &SourceFile) -> String {
    let tokens = &source.tokens;
    let mut text = String::new();
    // For each bracket that is open, whether it is the body of a module.
    let mut is_module_body = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let next = text_at(tokens, index + 1);
        if token.text == "," && next == "}" {
            continue;
        }
        if !text.ends_with('\n') && needs_space_before(source, index) {
            text.push(' ');
        }
        // The `$` of `$crate` is in no token.
        if source.gap_before(index).ends_with('$') {
            text.push('$');
        }
        text += &token.text;

        let opens_module = token.text == "{" && text_before(tokens, index, 2) == "mod";
        match token.kind {
            TokenKind::Open { .. } => is_module_body.push(opens_module),
            TokenKind::Close => {
                is_module_body.pop();
            }
            _ => {}
        }
        let is_among_items = is_module_body.last().copied().unwrap_or(true);
        let ends_item = token.text == ";" || (token.text == "}" && next != ";");
        if opens_module || (is_among_items && ends_item) {
            text.push('\n');
        }
    }
    text
}

/// Returns whether the token at `index` would merge with the token before it without a space.
fn needs_space_before(source: &SourceFile, index: usize) -> bool {
    if index == 0 {
        return false;
    }
    let previous = &source.tokens[index - 1];
    let token = &source.tokens[index];
    if is_wordlike(previous) {
        // A word directly before `#` would be read as the prefix of a literal.
        return is_wordlike(token) || token.text == "#";
    }

    // Punctuation that touches in the source is one operator, such as `+=`, and must stay so.
    let touch_in_source = source.gap_before(index).is_empty();
    let would_join = JOINING_PAIRS.iter().any(|pair| {
        let (left, right) = pair.split_at(1);
        previous.text.ends_with(left) && token.text.starts_with(right)
    });
    would_join && !touch_in_source
}

fn is_wordlike(token: &Token) -> bool {
    matches!(
        token.kind,
        TokenKind::Word | TokenKind::Variable | TokenKind::Literal
    )
}
