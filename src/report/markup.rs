//! Text inside XML and HTML.

use crate::text;

/// Text for an element or a quoted attribute. Line breaks stay; every other control character, and
/// all else that XML forbids, becomes a visible escape.
pub(super) fn escape(words: &str) -> String {
    let mut out = String::with_capacity(words.len());
    for (index, line) in words.split('\n').enumerate() {
        if index > 0 {
            out.push('\n');
        }
        for character in text::escape(line).chars() {
            match character {
                '&' => out += "&amp;",
                '<' => out += "&lt;",
                '>' => out += "&gt;",
                '"' => out += "&quot;",
                '\'' => out += "&#39;",
                _ => out.push(character),
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_no_markup_and_no_forbidden_character() {
        assert_eq!(escape("<a b=\"'&\">]]>"), "&lt;a b=&quot;&#39;&amp;&quot;&gt;]]&gt;");
        assert_eq!(escape("\0\x1b\u{ffff}\né"), "\\x00\\x1b\\u{ffff}\né");
    }
}
