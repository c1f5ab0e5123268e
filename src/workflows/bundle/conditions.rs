//! Evaluates the `cfg` conditions whose values the bundler knows. Every other condition is left for
//! the judge's compiler.
//!
//! This works on tokens, so it reaches into macros too, and the layout of the text does not matter.

use std::ops::Range;

use super::edits::Edits;
use super::source::SourceFile;
use super::tokens::{
    AttributeTokens, Token, closing_bracket, find_outside_brackets, has_texts_at, text_at,
    text_before,
};

/// The `cfg` names that are never set on a judge.
const NEVER_SET: [&str; 5] = ["test", "doc", "doctest", "docsrs", "miri"];

/// The conditions whose values are known.
#[derive(Clone, Copy)]
pub(super) enum KnownConditions<'a> {
    /// Those of a crate that is written in: exactly these features are on, and the names in
    /// [`NEVER_SET`] are off.
    Features(&'a [String]),
    /// The value of one name, such as `casebook_bundle`.
    Flag { name: &'a str, is_set: bool },
}

/// Returns the text of `source` with the `known` conditions evaluated.
///
/// A true condition becomes `all()` and a false condition `any()`, which every compiler reads as
/// constants. A `cfg_attr` becomes its attributes if it is true, and is removed if it is false.
pub(super) fn evaluate(source: &SourceFile, known: KnownConditions<'_>) -> String {
    let mut evaluator = Evaluator {
        tokens: &source.tokens,
        known,
        edits: Edits::default(),
    };
    for (index, token) in source.tokens.iter().enumerate() {
        if matches!(&*token.text, "cfg" | "cfg_attr") && !evaluator.edits.is_edited(index) {
            evaluator.rewrite_call(index);
        }
    }
    evaluator.edits.apply(source)
}

/// Returns the value of a `#[cfg(…)]` whose condition is one of the two constants that [`evaluate`]
/// writes. Returns `None` for any other attribute.
pub(super) fn constant_value(attribute: &AttributeTokens<'_>) -> Option<bool> {
    if has_texts_at(attribute.content, 0, &["cfg", "(", "all", "(", ")", ")"]) {
        Some(true)
    } else if has_texts_at(attribute.content, 0, &["cfg", "(", "any", "(", ")", ")"]) {
        Some(false)
    } else {
        None
    }
}

/// Returns the value of the `operator`, which is `not`, `all` or `any`, for these `operands`.
/// `None` stands for an unknown value, both in the operands and in the result.
pub(super) fn apply_operator(operator: &str, operands: &[Option<bool>]) -> Option<bool> {
    // One operand with the deciding value gives the whole that value.
    let deciding_value = match operator {
        "not" => return operands.first()?.map(|value| !value),
        "all" => false,
        "any" => true,
        _ => return None,
    };
    if operands.contains(&Some(deciding_value)) {
        Some(deciding_value)
    } else if operands.contains(&None) {
        None
    } else {
        Some(!deciding_value)
    }
}

/// Returns a condition that always has this value.
fn constant_condition(value: bool) -> &'static str {
    if value { "all()" } else { "any()" }
}

/// Collects the edits that evaluate the conditions in one source.
struct Evaluator<'a> {
    tokens: &'a [Token],
    known: KnownConditions<'a>,
    edits: Edits,
}

impl Evaluator<'_> {
    /// Rewrites the `cfg(…)`, `cfg!(…)` or `cfg_attr(…)` whose name is at the index `name`.
    fn rewrite_call(&mut self, name: usize) {
        let tokens = self.tokens;
        let is_macro = text_at(tokens, name + 1) == "!";
        let open = if is_macro { name + 2 } else { name + 1 };
        if text_at(tokens, open) != "(" {
            return;
        }
        let close = closing_bracket(tokens, open);
        let condition = open + 1..find_outside_brackets(&tokens[..close], open + 1, &[","]);

        let Some(value) = self.value_at(condition.start) else {
            self.replace_known_parts(condition);
            return;
        };
        if text_at(tokens, name) == "cfg_attr"
            && let Some(hash) = attribute_start(tokens, name)
        {
            if !value {
                // A `]` follows the `)`.
                self.edits.remove_range(hash..close + 2);
                return;
            }
            let has_attributes = condition.end + 1 < close;
            if has_attributes {
                self.unwrap_cfg_attr(name, condition.end, close);
                return;
            }
        }
        self.edits
            .replace_range(condition, constant_condition(value));
    }

    /// Turns `#[cfg_attr(true, a, b)]` into `#[a] #[b]`. The arguments are the indices of the word
    /// `cfg_attr`, of the comma after the condition, and of the `)`.
    fn unwrap_cfg_attr(&mut self, name: usize, first_comma: usize, close: usize) {
        let is_inner = text_before(self.tokens, name, 2) == "!";
        let between_attributes = if is_inner { "] #![" } else { "] #[" };
        self.edits.remove_range(name..first_comma + 1);
        self.edits.remove(close);

        let arguments = &self.tokens[..close];
        let mut comma = find_outside_brackets(arguments, first_comma + 1, &[","]);
        while comma < close {
            let is_trailing = comma + 1 == close;
            if is_trailing {
                self.edits.remove(comma);
            } else {
                self.edits.replace(comma, between_attributes);
            }
            comma = find_outside_brackets(arguments, comma + 1, &[","]);
        }
    }

    /// Replaces each feature or flag by a constant, in a `condition` whose own value is unknown.
    fn replace_known_parts(&mut self, condition: Range<usize>) {
        for index in condition {
            let token_count = match (self.known, text_at(self.tokens, index)) {
                // The tokens are `feature`, `=` and a string.
                (KnownConditions::Features(_), "feature") => 3,
                (KnownConditions::Flag { name, .. }, text) if text == name => 1,
                _ => continue,
            };
            if let Some(value) = self.value_at(index) {
                self.edits
                    .replace_range(index..index + token_count, constant_condition(value));
            }
        }
    }

    /// Returns the value of the condition that starts at `index`, or `None` if it is unknown.
    fn value_at(&self, index: usize) -> Option<bool> {
        let word = text_at(self.tokens, index);
        // The next token tells `all(…)` and `key = "value"` from a bare name such as `test`.
        match (text_at(self.tokens, index + 1), self.known) {
            ("(", _) => apply_operator(word, &self.operand_values(index + 1)),
            ("=", KnownConditions::Features(features)) if word == "feature" => {
                let feature = self.tokens.get(index + 2)?.string_value()?;
                Some(features.contains(&feature))
            }
            // The value of any other `key = "value"` is for the judge's compiler to decide.
            ("=", _) => None,
            (_, KnownConditions::Features(_)) if NEVER_SET.contains(&word) => Some(false),
            (_, KnownConditions::Flag { name, is_set }) if word == name => Some(is_set),
            _ => None,
        }
    }

    /// Returns the value of each condition in the list whose `(` is at the index `open`.
    fn operand_values(&self, open: usize) -> Vec<Option<bool>> {
        let close = closing_bracket(self.tokens, open);
        let mut values = Vec::new();
        let mut start = open + 1;
        while start < close {
            values.push(self.value_at(start));
            start = find_outside_brackets(&self.tokens[..close], start, &[","]) + 1;
        }
        values
    }
}

/// Returns the index of the `#`, if the word at the index `name` directly follows `#[` or `#![`.
fn attribute_start(tokens: &[Token], name: usize) -> Option<usize> {
    let before = |distance| text_before(tokens, name, distance);
    match (before(3), before(2), before(1)) {
        ("#", "!", "[") => Some(name - 3),
        (_, "#", "[") => Some(name - 2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns `code` with the conditions evaluated, and without spaces.
    fn evaluated(code: &str, known: KnownConditions<'_>) -> String {
        let source = SourceFile::new("test.rs".into(), code.into()).unwrap();
        evaluate(&source, known).replace(' ', "")
    }

    #[test]
    fn features_are_evaluated_and_other_conditions_stay() {
        let features = ["on".to_owned()];
        let evaluated = |code| evaluated(code, KnownConditions::Features(&features));

        assert_eq!(evaluated(r#"#[cfg(feature = "on")]"#), "#[cfg(all())]");
        assert_eq!(
            evaluated(r#"cfg!(all(unix, not(feature = "on"),))"#),
            "cfg!(any())"
        );
        assert_eq!(
            evaluated(r#"#[cfg(any(unix, feature = "off"))]"#),
            "#[cfg(any(unix,any()))]"
        );
        assert_eq!(
            evaluated(r#"#[cfg(target_feature = "on")]"#),
            r#"#[cfg(target_feature="on")]"#
        );
        assert_eq!(
            evaluated(r#"#![cfg_attr(not(feature = "on"), no_std)] a"#),
            "a"
        );
        assert_eq!(
            evaluated(r#"#[cfg_attr(feature = "on", a(b, c), d,)]"#),
            "#[a(b,c)]#[d]"
        );
    }

    #[test]
    fn a_flag_is_evaluated_and_other_conditions_stay() {
        let flag = KnownConditions::Flag {
            name: "flag",
            is_set: true,
        };
        assert_eq!(evaluated("#[cfg(not(flag))]", flag), "#[cfg(any())]");
        assert_eq!(evaluated("#![cfg_attr(flag, a, b)]", flag), "#![a]#![b]");
        assert_eq!(
            evaluated("#[cfg(all(flag, test))]", flag),
            "#[cfg(all(all(),test))]"
        );
    }
}
