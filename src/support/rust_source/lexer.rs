//! Splits text into tokens. Unlike a compiler's lexer, this one accepts any text.

use std::ops::Range;

/// A word, a literal, `::` or any other single character.
pub(super) struct Token {
    /// Where the token is in the text, in bytes.
    pub range: Range<usize>,
    /// How many brackets are open around the token. A bracket is not inside itself.
    pub depth: usize,
}

/// The result of [`lex`].
pub(super) struct Lexed {
    pub tokens: Vec<Token>,
    /// Whether every bracket, string and comment is closed.
    pub is_balanced: bool,
}

/// Returns the tokens of `text`, without whitespace, comments and a `#!` line. The tokens end
/// before a string or a comment that is never closed.
pub(super) fn lex(text: &str) -> Lexed {
    let mut tokens = Vec::new();
    let mut depth = 0;
    let mut is_balanced = true;

    let mut offset = shebang_length(text);
    while offset < text.len() {
        let rest = &text[offset..];
        let Some(length) = first_piece_length(rest) else {
            is_balanced = false;
            break;
        };
        if rest.starts_with([')', ']', '}']) {
            if depth == 0 {
                is_balanced = false;
            } else {
                depth -= 1;
            }
        }
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        if !is_comment && !rest.starts_with(char::is_whitespace) {
            let range = offset..offset + length;
            tokens.push(Token { range, depth });
        }
        if rest.starts_with(['(', '[', '{']) {
            depth += 1;
        }
        offset += length;
    }

    Lexed {
        tokens,
        is_balanced: is_balanced && depth == 0,
    }
}

/// Returns the length of the `#!/…` line that `text` starts with, or 0 if there is no such line.
fn shebang_length(text: &str) -> usize {
    if text.starts_with("#!/") {
        text.find('\n').unwrap_or(0)
    } else {
        0
    }
}

/// Returns the length in bytes of the token, comment or whitespace character that `text` starts
/// with. `None` means that a string or a comment is never closed.
fn first_piece_length(text: &str) -> Option<usize> {
    let (word, after_word) = text.split_at(word_length(text));
    let is_raw_prefix = matches!(word, "r" | "br" | "cr");
    if is_raw_prefix && after_word.trim_start_matches('#').starts_with('"') {
        return Some(word.len() + raw_string_length(after_word)?);
    }
    if let Some(raw_identifier) = text.strip_prefix("r#") {
        return Some("r#".len() + word_length(raw_identifier));
    }
    if !word.is_empty() {
        return Some(word.len());
    }
    if text.starts_with("//") {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    if text.starts_with("/*") {
        return block_comment_length(text.as_bytes());
    }
    if text.starts_with('"') || starts_with_character_literal(text) {
        return quoted_length(text.as_bytes());
    }
    if text.starts_with("::") {
        return Some("::".len());
    }
    text.chars().next().map(char::len_utf8)
}

/// Returns how many bytes of letters, digits and `_` are at the start of `text`.
fn word_length(text: &str) -> usize {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    text.len() - text.trim_start_matches(is_word_character).len()
}

/// Returns whether `text` starts with a literal such as `'a'` or `'\n'`, and not with a lifetime.
fn starts_with_character_literal(text: &str) -> bool {
    let Some(after_quote) = text.strip_prefix('\'') else {
        return false;
    };
    after_quote.starts_with('\\') || after_quote.chars().nth(1) == Some('\'')
}

/// Returns the length of the `#"…"#` that `text` starts with, which may have any number of `#`.
/// `None` means that the string is never closed.
fn raw_string_length(text: &str) -> Option<usize> {
    let (hashes, content) = text.split_once('"')?;
    let closing = format!("\"{hashes}");
    let content_length = content.find(&closing)?;
    // The opening has as many characters as the closing.
    Some(content_length + 2 * closing.len())
}

/// Returns the length of the `/* … */` that `text` starts with, in which comments may nest.
/// `None` means that the comment is never closed.
fn block_comment_length(text: &[u8]) -> Option<usize> {
    let mut offset = "/*".len();
    let mut depth = 1;
    while depth > 0 {
        match text.get(offset..offset + 2)? {
            b"/*" => {
                depth += 1;
                offset += 2;
            }
            b"*/" => {
                depth -= 1;
                offset += 2;
            }
            _ => offset += 1,
        }
    }
    Some(offset)
}

/// Returns the length of the string or character literal that `text` starts with, quotes included.
/// `None` means that the literal is never closed.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let quote = text[0];
    let mut offset = 1;
    loop {
        match *text.get(offset)? {
            b'\\' => offset += 2,
            byte if byte == quote => return Some(offset + 1),
            _ => offset += 1,
        }
    }
}
