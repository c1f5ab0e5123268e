//! Settles the conditions of a crate that turn on its features. Any other is for the judge.

use super::edits::Edits;
use crate::workflows::bundle::attributes::combined;
use crate::workflows::bundle::outline::find;
use crate::workflows::bundle::source::Source;
use crate::workflows::bundle::tokens::{Token, after, text_at};

/// What is never set on a judge.
const UNSET: [&str; 5] = ["test", "doc", "doctest", "docsrs", "miri"];

/// The text of `source` as these features make it.
pub(super) fn settled(source: &Source, features: &[String]) -> String {
    let (tokens, mut edits) = (&source.tokens[..], Edits::default());
    for (at, token) in tokens.iter().enumerate() {
        let open = at + 1 + usize::from(text_at(tokens, at + 1) == "!");
        if !matches!(&*token.text, "cfg" | "cfg_attr")
            || text_at(tokens, open) != "("
            || edits.has(at)
        {
            continue;
        }
        let (start, close) = (open + 1, after(tokens, open) - 1);
        let end = find(&tokens[..close], start, &[","]);
        let is_inner = text_at(tokens, at.wrapping_sub(2)) == "!";
        let hash = at.wrapping_sub(2 + usize::from(is_inner));
        let is_attribute = text_at(tokens, hash) == "#" && text_at(tokens, at - 1) == "[";
        match (&*token.text, value(tokens, start, features)) {
            ("cfg_attr", Some(false)) if is_attribute => edits.replace(hash..close + 2, ""),
            ("cfg_attr", Some(true)) if is_attribute && end + 1 < close => {
                edits.replace(at..end + 1, "");
                edits.replace(close..close + 1, "");
                let mut comma = end;
                while comma + 1 < close {
                    comma = find(&tokens[..close], comma + 1, &[","]);
                    let next = if is_inner { "] #![" } else { "] #[" };
                    edits.replace(comma..comma + 1, if comma + 1 < close { next } else { "" });
                }
            }
            (_, Some(value)) => edits.replace(start..end, constant(value)),
            (_, None) => {
                for at in (start..end).filter(|&at| tokens[at].text == "feature") {
                    value(tokens, at, features)
                        .inspect(|&it| edits.replace(at..at + 3, constant(it)));
                }
            }
        }
    }
    edits.apply(source)
}

fn constant(value: bool) -> &'static str {
    if value { "all()" } else { "any()" }
}

/// The value of the condition at `at`, if the features settle it.
fn value(tokens: &[Token], at: usize, features: &[String]) -> Option<bool> {
    let name = text_at(tokens, at);
    if text_at(tokens, at + 1) == "=" {
        return Some(
            features.contains(&tokens.get(at + 2)?.string().filter(|_| name == "feature")?),
        );
    }
    if text_at(tokens, at + 1) != "(" {
        return UNSET.contains(&name).then_some(false);
    }
    let inside = &tokens[..after(tokens, at + 1) - 1];
    let starts =
        std::iter::successors(Some(at + 2), |&start| Some(find(inside, start, &[","]) + 1));
    let starts = starts.take_while(|&start| start < inside.len());
    let values = Vec::from_iter(starts.map(|start| value(tokens, start, features)));
    combined(name, &values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_are_settled_and_other_conditions_stay() {
        for (before, after) in [
            (r#"#[cfg(feature = "on")]"#, "#[cfg(all())]"),
            (r#"cfg!(all(unix, not(feature = "on"),))"#, "cfg!(any())"),
            (
                r#"#[cfg(any(unix, feature = "off"))]"#,
                "#[cfg(any(unix,any()))]",
            ),
            (
                r#"#[cfg(target_feature = "on")]"#,
                r#"#[cfg(target_feature="on")]"#,
            ),
            (r#"#![cfg_attr(not(feature = "on"), no_std)] a"#, "a"),
            (
                r#"#[cfg_attr(feature = "on", a(b, c), d,)]"#,
                "#[a(b,c)]#[d]",
            ),
        ] {
            let source = Source::new("".into(), before.into()).unwrap();
            assert_eq!(settled(&source, &["on".into()]).replace(' ', ""), after);
        }
    }
}
