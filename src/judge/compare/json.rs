//! Holds an output against an answer as JSON values.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::io::{self, Read};

use serde_json::value::RawValue;

use super::{integer, is_close, number};
use crate::model::{Hint, Outcome, Reason, Rule, Step, Tolerance, ValueDifference};

/// How deep lists and objects may nest.
const MAX_DEPTH: usize = 100;

/// Numbers that agree this well earn a hint. LeetCode shows five decimals.
const NEARLY: Tolerance = Tolerance { absolute: Some(1e-5), relative: Some(1e-5) };

/// A value, and its text.
struct Value<'a> {
    text: &'a str,
    kind: Kind<'a>,
}

enum Kind<'a> {
    /// `true`, `false` or `null`.
    Word,
    /// Its digits stay in its text, so that a large integer loses none.
    Number(f64),
    String(String),
    List(Vec<Value<'a>>),
    /// A list whose order is free, sorted.
    Bag(Vec<Value<'a>>),
    Object(BTreeMap<String, Value<'a>>),
}

/// Both are read whole. Each may hold several values, one after the other.
pub(crate) fn compare(mut answer: impl Read, output: impl Read, rule: Rule) -> io::Result<Outcome> {
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    answer.read_to_end(&mut expected)?;
    // No spelling of the answer is longer, and a flood must not fill the runner's memory.
    let room = 32 * expected.len() + (1 << 20);
    output.take(room as u64 + 1).read_to_end(&mut found)?;
    let difference = |rule: Rule| {
        let expected = values(&expected, rule).map_err(Reason::AnswerNotJson)?;
        if found.len() > room {
            return Ok(Some(ValueDifference::FarLonger));
        }
        Ok::<_, Reason>(match (&expected[..], values(&found, rule)) {
            (_, Err(why)) => Some(ValueDifference::NotJson(why)),
            ([expected], Ok(found)) if found.len() == 1 => differ(expected, &found[0], rule),
            (_, Ok(found)) => differ_in_lists(&expected, &found, rule, Step::Value),
        })
    };
    let first = match difference(rule) {
        Ok(Some(first)) => first,
        Ok(None) => return Ok(Reason::Accepted.into()),
        Err(reason) => return Ok(reason.into()),
    };
    let looser = [
        (Rule { any_order: 1, ..rule }, Hint::OnlyOrder(1)),
        (Rule { any_order: 2, ..rule }, Hint::OnlyOrder(2)),
        (Rule { tolerance: Some(NEARLY), ..rule }, Hint::OnlyPrecision),
    ];
    // An integer that is a little off is simply wrong.
    let count = if [&expected, &found].iter().any(|text| text.contains(&b'.')) { 3 } else { 2 };
    let hint =
        looser.into_iter().take(count).find(|(rule, _)| matches!(difference(*rule), Ok(None)));
    let hints = hint.into_iter().map(|(_, hint)| hint).collect();
    Ok(Outcome { hints, ..Reason::OtherValue(first).into() })
}

/// The values in a text, with every list whose order does not matter sorted.
fn values(text: &[u8], rule: Rule) -> Result<Vec<Value<'_>>, String> {
    let all = serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>();
    all.map(|raw| value(raw?.get(), 0, rule)).collect::<Result<_, _>>().map_err(|it| it.to_string())
}

fn value(text: &str, depth: usize, rule: Rule) -> serde_json::Result<Value<'_>> {
    let inner = |raw| value(RawValue::get(raw), depth + 1, rule);
    let kind = match text.as_bytes()[0] {
        _ if depth > MAX_DEPTH => return Err(serde::de::Error::custom("it nests too deeply")),
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(inner);
            let mut items = items.collect::<Result<Vec<_>, _>>()?;
            if depth < rule.any_order {
                items.sort_by(order);
                Kind::Bag(items)
            } else {
                Kind::List(items)
            }
        }
        b'{' => {
            let members = serde_json::from_str::<BTreeMap<String, &RawValue>>(text)?.into_iter();
            Kind::Object(
                members
                    .map(|(key, raw)| Ok((key, inner(raw)?)))
                    .collect::<serde_json::Result<_>>()?,
            )
        }
        b'"' => {
            let string: String = serde_json::from_str(text)?;
            Kind::String(if rule.ignore_case { string.to_ascii_lowercase() } else { string })
        }
        _ => number(text.as_bytes()).map_or(Kind::Word, Kind::Number),
    };
    Ok(Value { text, kind })
}

impl Value<'_> {
    fn start(&self) -> String {
        crate::support::text::clip(self.text, 60)
    }

    /// The sign and the digits of a number that is written as an integer.
    fn digits(&self) -> Option<&str> {
        let is_integer = !self.text.contains(['.', 'e', 'E']);
        is_integer.then_some(if self.text == "-0" { "0" } else { self.text })
    }
}

/// A total order, in which equal values lie side by side.
fn order(left: &Value<'_>, right: &Value<'_>) -> Ordering {
    let rank = |value: &Value<'_>| match value.kind {
        Kind::Word => 0,
        Kind::Number(_) => 1,
        Kind::String(_) => 2,
        Kind::List(_) | Kind::Bag(_) => 3,
        Kind::Object(_) => 4,
    };
    let first =
        |orders: &mut dyn Iterator<Item = Ordering>| orders.fold(Ordering::Equal, Ordering::then);
    match (&left.kind, &right.kind) {
        (Kind::Word, Kind::Word) => left.text.cmp(right.text),
        (Kind::Number(a), Kind::Number(b)) => {
            (a + 0.0).total_cmp(&(b + 0.0)).then_with(|| left.digits().cmp(&right.digits()))
        }
        (Kind::String(a), Kind::String(b)) => a.cmp(b),
        (Kind::List(a), Kind::List(b)) | (Kind::Bag(a), Kind::Bag(b)) => a
            .len()
            .cmp(&b.len())
            .then_with(|| first(&mut a.iter().zip(b).map(|(a, b)| order(a, b)))),
        (Kind::Object(a), Kind::Object(b)) => (a.keys().cmp(b.keys()))
            .then_with(|| first(&mut a.values().zip(b.values()).map(|(a, b)| order(a, b)))),
        _ => rank(left).cmp(&rank(right)),
    }
}

fn differ(expected: &Value<'_>, found: &Value<'_>, rule: Rule) -> Option<ValueDifference> {
    let agree = match (&expected.kind, &found.kind) {
        (Kind::Word, Kind::Word) => expected.text == found.text,
        (Kind::String(expected), Kind::String(found)) => expected == found,
        (&Kind::Number(a), &Kind::Number(b)) => {
            let exact =
                || integer(expected.text.as_bytes())?.checked_sub(integer(found.text.as_bytes())?);
            expected.digits().zip(found.digits()).map_or(a == b, |(a, b)| a == b)
                || rule.tolerance.is_some_and(|tolerance| is_close((a, b), exact(), tolerance))
        }
        (Kind::List(expected), Kind::List(found)) => {
            return differ_in_lists(expected, found, rule, Step::Item);
        }
        (Kind::Bag(expected), Kind::Bag(found)) => return unmatched(expected, found, rule),
        (Kind::Object(expected), Kind::Object(found)) => {
            let differ_at = |key: &String| {
                Some(
                    differ_if_there(expected.get(key), found.get(key), rule)?
                        .under(Step::Key(key.clone())),
                )
            };
            return expected.keys().chain(found.keys()).find_map(differ_at);
        }
        _ => false,
    };
    (!agree).then(|| at_top(Some(expected), Some(found)))
}

/// The first item of each sorted list that has no partner in the other.
fn unmatched(
    mut expected: &[Value<'_>],
    mut found: &[Value<'_>],
    rule: Rule,
) -> Option<ValueDifference> {
    let (mut lacking, mut surplus) = (None, None);
    while let (Some(wanted), Some(given)) = (expected.first(), found.first()) {
        let order = differ(wanted, given, rule).map_or(Ordering::Equal, |_| order(wanted, given));
        lacking = lacking.or(order.is_lt().then_some(wanted));
        surplus = surplus.or(order.is_gt().then_some(given));
        (expected, found) = (&expected[order.is_le().into()..], &found[order.is_ge().into()..]);
    }
    let [lacking, surplus] =
        [lacking.or(expected.first()), surplus.or(found.first())].map(|it| it.map(Value::start));
    (lacking.is_some() || surplus.is_some())
        .then_some(ValueDifference::Unmatched { lacking, surplus })
}

fn differ_in_lists(
    expected: &[Value<'_>],
    found: &[Value<'_>],
    rule: Rule,
    step: fn(usize) -> Step,
) -> Option<ValueDifference> {
    (0..expected.len().max(found.len())).find_map(|at| {
        Some(differ_if_there(expected.get(at), found.get(at), rule)?.under(step(at)))
    })
}

fn differ_if_there(
    expected: Option<&Value<'_>>,
    found: Option<&Value<'_>>,
    rule: Rule,
) -> Option<ValueDifference> {
    match expected.zip(found) {
        Some((expected, found)) => differ(expected, found, rule),
        None => Some(at_top(expected, found)),
    }
}

fn at_top(expected: Option<&Value<'_>>, found: Option<&Value<'_>>) -> ValueDifference {
    let [expected, found] = [expected, found].map(|value| value.map(Value::start));
    ValueDifference::At { path: Vec::new(), expected, found }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Verdict;

    fn verdict(answer: &str, output: &str, rule: Rule) -> Verdict {
        compare(answer.as_bytes(), output.as_bytes(), rule).unwrap().verdict
    }

    #[test]
    fn spelling_does_not_matter_and_every_digit_does() {
        let same = [
            ("[0, 1]\n", "[0,1]"),
            ("2.00000 -0 1e2", "2\n0\n100"),
            (r#"{"a": "\u00e9", "b": null}"#, r#"{"b":null,"a":"é"}"#),
        ];
        for (answer, output) in same {
            assert_eq!(verdict(answer, output, Rule::default()), Verdict::AC, "{output}");
        }
        let huge = "9".repeat(50);
        let other = [
            ("[0,1]", "[1,0]"),
            ("[0,1]", "[0,1,2]"),
            ("[0,1]", "[0,1] [0,1]"),
            ("[0,1]", "[0,1"),
            ("1", ""),
            ("1", "\"1\""),
            ("\"a b\"", "\"a  b\""),
            ("{}", r#"{"a":1}"#),
            ("9007199254740993", "9007199254740992"),
            (&format!("{huge}1"), &format!("{huge}2")),
            ("1", &"[".repeat(1 << 21)),
            ("1", &("[".repeat(9999) + &"]".repeat(9999))),
        ];
        for (answer, output) in other {
            assert_eq!(verdict(answer, output, Rule::default()), Verdict::WA, "{answer}");
        }
        assert_eq!(verdict("[0,", "[0]", Rule::default()), Verdict::JE);
    }

    #[test]
    fn order_is_free_only_as_deep_as_it_is_said_to_be() {
        let verdicts = |answer, output| {
            [0, 1, 2].map(|any_order| {
                verdict(answer, output, Rule { any_order, ..Rule::default() }) == Verdict::AC
            })
        };
        assert_eq!(verdicts("[[1,2],[3],null]", "[null,[3],[1,2]]"), [false, true, true]);
        assert_eq!(verdicts("[[1,2],[3]]", "[[3],[2,1]]"), [false, false, true]);
        assert_eq!(verdicts("[1,1,2]", "[1,2,2]"), [false; 3]);
        let tolerance = Some(Tolerance { absolute: Some(1e-5), relative: None });
        let rule = Rule { any_order: 1, tolerance, ..Rule::default() };
        assert_eq!(verdict("[0.33333,2]", "[2.0,0.3333333]", rule), Verdict::AC);
    }
}
