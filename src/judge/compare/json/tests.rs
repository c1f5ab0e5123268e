//! Tests the comparison of JSON on chosen inputs, and on random ones against a naive comparison
//! that tries every order.

use super::value::Values;
use super::{BudgetExceeded, Comparison, compare_json};
use crate::model::Verdict::{self, AC, JE, WA};
use crate::model::{CompareRule, JsonFault, Reason, Tolerance};
use crate::plugin::api::rng::Rng;

fn verdict(answer: &str, output: &str, rule: CompareRule) -> Verdict {
    let outcome = compare_json(answer.as_bytes(), output.as_bytes(), rule).unwrap();
    outcome.verdict
}

/// Returns the rule under which the order is free in this many `levels` of nested lists.
fn any_order(levels: usize) -> CompareRule {
    CompareRule {
        any_order: levels,
        ..CompareRule::default()
    }
}

/// Returns `rule` with an absolute tolerance of `error`.
fn with_tolerance(rule: CompareRule, error: f64) -> CompareRule {
    let tolerance = Tolerance {
        absolute: Some(error),
        relative: None,
    };
    CompareRule {
        tolerance: Some(tolerance),
        ..rule
    }
}

#[test]
fn spelling_does_not_matter_and_every_digit_does() {
    let rule = CompareRule::default();
    let equal_texts = [
        ("[0, 1]\n", "[0,1]"),
        ("2.00000 -0 1e2", "2\n0\n100"),
        (r#"{"a": "\u00e9", "b": null}"#, r#"{"b":null,"a":"é"}"#),
    ];
    for (answer, output) in equal_texts {
        assert_eq!(verdict(answer, output, rule), AC, "{output}");
    }

    let many_digits = "9".repeat(50);
    let far_too_long = "[".repeat(1 << 21);
    let far_too_deep = "[".repeat(9999) + &"]".repeat(9999);
    let different_texts = [
        ("[0,1]", "[1,0]"),
        ("[0,1]", "[0,1,2]"),
        ("[0,1]", "[0,1] [0,1]"),
        ("[0,1]", "[0,1"),
        ("1", ""),
        ("1", "\"1\""),
        ("\"a b\"", "\"a  b\""),
        ("{}", r#"{"a":1}"#),
        ("9007199254740993", "9007199254740992"),
        (&format!("{many_digits}1"), &format!("{many_digits}2")),
        ("1", &far_too_long),
        ("1", &far_too_deep),
    ];
    for (answer, output) in different_texts {
        assert_eq!(verdict(answer, output, rule), WA, "{answer}");
    }

    let malformed_answer = "[0,";
    assert_eq!(verdict(malformed_answer, "[0]", rule), JE);
}

#[test]
fn order_is_free_only_as_deep_as_it_is_said_to_be() {
    let rules = [any_order(0), any_order(1), any_order(2)];
    let verdicts = |answer, output| rules.map(|rule| verdict(answer, output, rule));
    assert_eq!(
        verdicts("[[1,2],[3],null]", "[null,[3],[1,2]]"),
        [WA, AC, AC]
    );
    assert_eq!(verdicts("[[1,2],[3]]", "[[3],[2,1]]"), [WA, WA, AC]);
    assert_eq!(verdicts("[1,1,2]", "[1,2,2]"), [WA, WA, WA]);

    let tolerant = with_tolerance(any_order(1), 1e-5);
    assert_eq!(verdict("[0.33333,2]", "[2.0,0.3333333]", tolerant), AC);
}

#[test]
fn a_whole_number_is_exact_in_every_spelling() {
    let strict = CompareRule::default();
    for rule in [strict, with_tolerance(strict, 1e-6)] {
        let odd_number = "1000000000000000001";
        assert_eq!(verdict(odd_number, "1e18", rule), WA);
        assert_eq!(verdict(odd_number, "1000000000000000000.0", rule), WA);
        assert_eq!(verdict("1000000000000000000", "1e18", rule), AC);
        assert_eq!(verdict("1e999", "10e998", rule), AC);
        assert_eq!(verdict("1e999", "2e999", rule), WA);
    }
    assert_eq!(verdict("0.1", "0.10000000000000001", strict), AC);
}

#[test]
fn a_repeated_key_is_a_wrong_answer() {
    let output = r#"{"a":1,"a":2}"#;
    assert_eq!(verdict(r#"{"a":2}"#, output, CompareRule::default()), WA);
}

#[test]
fn any_order_finds_the_pairs_that_sorting_would_miss() {
    let strict = any_order(1);
    assert_eq!(verdict("[[1,3],[1.0,5]]", "[[1.0,3],[1.0,5]]", strict), AC);

    let tolerant = with_tolerance(any_order(1), 1e-5);
    let output = "[[0.30000000000000004,1.0],[0.3,2.0]]";
    assert_eq!(verdict("[[0.3,1],[0.3,2]]", output, tolerant), AC);
}

/// Returns `value` inside `depth` nested objects, as in `{"a":{"a":1}}`.
fn nested(depth: usize, value: &str) -> String {
    let openings = r#"{"a":"#.repeat(depth);
    let closings = "}".repeat(depth);
    format!("{openings}{value}{closings}")
}

#[test]
fn nesting_is_cheap_up_to_its_limit() {
    let rule = CompareRule::default();
    assert_eq!(verdict(&nested(100, "1"), &nested(100, "1.0"), rule), AC);
    assert_eq!(verdict(&nested(100, "1"), &nested(100, "2"), rule), WA);

    let too_deep = nested(101, "1");
    let outcome = compare_json(too_deep.as_bytes(), too_deep.as_bytes(), rule).unwrap();
    assert!(matches!(
        outcome.reason,
        Reason::AnswerNotJson(JsonFault::TooDeep(100))
    ));

    // Brackets inside a string do not nest, even after an escaped quote.
    let string_of_brackets = format!(r#""\"{}""#, "[".repeat(200));
    assert_eq!(verdict(&string_of_brackets, &string_of_brackets, rule), AC);
}

fn json_list(items: &[String]) -> String {
    format!("[{}]", items.join(","))
}

#[test]
fn long_lists_of_near_and_equal_items_are_paired_within_the_budget() {
    let mut rng = Rng::new(1);
    let mut answer_items = Vec::new();
    let mut output_items = Vec::new();
    for index in 0..5000 {
        // The first 1000 items all have y = 0, so many of them are equal.
        let x = f64::from(index % 3) + 0.5;
        let y = index / 1000 * index;
        let nearly_x = x + f64::from(rng.range(-9..=9)) * 1e-6;
        answer_items.push(format!("[{x},{y}]"));
        output_items.push(format!("[{nearly_x},{y}]"));
    }
    rng.shuffle(&mut output_items);
    let output = json_list(&output_items);

    for levels in [1, 2] {
        let rule = with_tolerance(any_order(levels), 1e-5);
        assert_eq!(verdict(&json_list(&answer_items), &output, rule), AC);
    }

    answer_items[4999] = answer_items[0].clone();
    let rule = with_tolerance(any_order(1), 1e-5);
    assert_eq!(verdict(&json_list(&answer_items), &output, rule), WA);
}

#[test]
fn a_search_that_exceeds_its_budget_decides_nothing() {
    let expected = Values::parse(b"[1,2]").unwrap();
    let found = Values::parse(b"[2.1,1.1]").unwrap();
    let rule = with_tolerance(any_order(1), 0.5);
    let compare_with_budget = |budget| Comparison::new(rule, budget).compare_texts(expected, found);
    assert!(matches!(compare_with_budget(100), Ok(None)));
    assert!(matches!(compare_with_budget(4), Err(BudgetExceeded)));
}

/// A JSON value of the random test.
#[derive(Clone, Debug)]
enum Tree {
    Null,
    /// A number, counted in quarters, which an `f64` holds exactly.
    Quarters(i32),
    /// A string of one letter.
    Letter(char),
    List(Vec<Tree>),
    Object(Vec<TreeMember>),
}

#[derive(Clone, Debug)]
struct TreeMember {
    key: char,
    value: Tree,
}

/// How likely [`Tree::changed`] is to change each part of a tree.
#[derive(Clone, Copy)]
struct ChangeChances {
    /// The chance that a number changes a little. Letters and lengths change less often.
    edit: f64,
    /// The chance that a list is shuffled.
    shuffle: f64,
}

impl Tree {
    const LETTERS: [char; 3] = ['a', 'A', 'b'];
    const KEYS: [char; 3] = ['a', 'b', 'c'];

    /// Returns a list whose items are all near to each other, so that the choice of partners
    /// matters.
    fn random_list_of_similar_items(rng: &mut Rng) -> Self {
        let len = rng.range(0..=6);
        let model = Self::random(rng, 1);
        let chances = ChangeChances {
            edit: 0.7,
            shuffle: 0.0,
        };
        Self::List((0..len).map(|_| model.changed(rng, chances)).collect())
    }

    /// Returns a random value for a place inside `depth` lists and objects.
    fn random(rng: &mut Rng, depth: usize) -> Self {
        let may_nest = depth < 3;
        let len = rng.range(0..=3);
        match rng.range(0..10) {
            0..4 if may_nest => {
                let items = (0..len).map(|_| Self::random(rng, depth + 1)).collect();
                Self::List(items)
            }
            4 if may_nest => {
                let mut members = Vec::new();
                for &key in &Self::KEYS[..len] {
                    let value = Self::random(rng, depth + 1);
                    members.push(TreeMember { key, value });
                }
                Self::Object(members)
            }
            5 => Self::Letter(*rng.choose(&Self::LETTERS)),
            6 if rng.chance(0.3) => Self::Null,
            _ => Self::Quarters(rng.range(-4..=4)),
        }
    }

    /// Returns a copy with random small changes. The members of an object are always shuffled.
    fn changed(&self, rng: &mut Rng, chances: ChangeChances) -> Self {
        match self {
            Self::Quarters(quarters) if rng.chance(chances.edit) => {
                Self::Quarters(quarters + rng.range(-1..=1))
            }
            Self::Letter(_) if rng.chance(chances.edit / 4.0) => {
                Self::Letter(*rng.choose(&Self::LETTERS))
            }
            Self::List(items) => {
                let mut changed_items: Vec<Self> = items
                    .iter()
                    .map(|item| item.changed(rng, chances))
                    .collect();
                if rng.chance(chances.shuffle) {
                    rng.shuffle(&mut changed_items);
                }
                if rng.chance(chances.edit / 30.0) {
                    changed_items.pop();
                }
                Self::List(changed_items)
            }
            Self::Object(members) => {
                let mut changed_members = Vec::new();
                for member in members {
                    changed_members.push(TreeMember {
                        key: member.key,
                        value: member.value.changed(rng, chances),
                    });
                }
                rng.shuffle(&mut changed_members);
                Self::Object(changed_members)
            }
            unchanged => unchanged.clone(),
        }
    }

    /// Returns the value as JSON text, with a random choice of spacing, escapes and number formats.
    fn random_spelling(&self, rng: &mut Rng) -> String {
        let comma = *rng.choose(&[",", ", ", "\n,"]);
        match self {
            Self::Null => "null".into(),
            Self::Quarters(quarters) => {
                let number = f64::from(*quarters) / 4.0;
                let hundredths = quarters * 25;
                let spellings = [
                    number.to_string(),
                    format!("{number:.5}"),
                    format!("{hundredths}E-2"),
                ];
                rng.choose(&spellings).clone()
            }
            Self::Letter(letter) if rng.chance(0.3) => format!("\"\\u{:04x}\"", u32::from(*letter)),
            Self::Letter(letter) => format!("\"{letter}\""),
            Self::List(items) => {
                let texts: Vec<String> =
                    items.iter().map(|item| item.random_spelling(rng)).collect();
                format!("[{} ]", texts.join(comma))
            }
            Self::Object(members) => {
                let mut texts = Vec::new();
                for member in members {
                    let key = Self::Letter(member.key).random_spelling(rng);
                    let value = member.value.random_spelling(rng);
                    texts.push(format!("{key} : {value}"));
                }
                format!("{{{}}}", texts.join(comma))
            }
        }
    }
}

/// Returns true if two values agree under `rule`, by a slow comparison that is easy to trust. The
/// values lie inside `depth` lists and objects.
fn naive_agree(expected: &Tree, found: &Tree, depth: usize, rule: CompareRule) -> bool {
    match (expected, found) {
        (Tree::Null, Tree::Null) => true,
        (Tree::Quarters(expected), Tree::Quarters(found)) => {
            let tolerance = rule.tolerance.unwrap_or_default();
            let error_in_quarters = f64::from((expected - found).abs());
            error_in_quarters <= 4.0 * tolerance.absolute.unwrap_or(0.0)
                || error_in_quarters
                    <= tolerance.relative.unwrap_or(0.0) * f64::from(expected.abs())
        }
        (Tree::Letter(expected), Tree::Letter(found)) => {
            expected == found || (rule.ignore_case && expected.eq_ignore_ascii_case(found))
        }
        (Tree::List(expected), Tree::List(found)) if depth < rule.any_order => {
            naive_agree_in_some_order(expected, found, depth + 1, rule)
        }
        (Tree::List(expected), Tree::List(found)) => {
            let mut pairs = expected.iter().zip(found);
            expected.len() == found.len()
                && pairs.all(|(left, right)| naive_agree(left, right, depth + 1, rule))
        }
        (Tree::Object(expected), Tree::Object(found)) => {
            naive_members_agree(expected, found, depth + 1, rule)
        }
        _ => false,
    }
}

/// Returns true if two objects have the same keys, and the values of each key agree.
fn naive_members_agree(
    expected: &[TreeMember],
    found: &[TreeMember],
    depth: usize,
    rule: CompareRule,
) -> bool {
    for member in expected {
        let Some(partner) = found.iter().find(|candidate| candidate.key == member.key) else {
            return false;
        };
        if !naive_agree(&member.value, &partner.value, depth, rule) {
            return false;
        }
    }
    expected.len() == found.len()
}

/// Returns true if some order of the `found` items agrees with the `expected` items. It tries every
/// partner for the first expected item, and then the rest of both lists.
fn naive_agree_in_some_order(
    expected: &[Tree],
    found: &[Tree],
    depth: usize,
    rule: CompareRule,
) -> bool {
    let Some((first_expected, remaining_expected)) = expected.split_first() else {
        return found.is_empty();
    };
    for index in 0..found.len() {
        let mut remaining_found = found.to_vec();
        let partner = remaining_found.remove(index);
        if naive_agree(first_expected, &partner, depth, rule)
            && naive_agree_in_some_order(remaining_expected, &remaining_found, depth, rule)
        {
            return true;
        }
    }
    false
}

fn random_rule(rng: &mut Rng) -> CompareRule {
    let absolute = Tolerance {
        absolute: Some(0.25),
        relative: None,
    };
    let relative = Tolerance {
        absolute: None,
        relative: Some(0.5),
    };
    CompareRule {
        any_order: rng.range(0..=3),
        ignore_case: rng.chance(0.5),
        tolerance: *rng.choose(&[None, Some(absolute), Some(relative)]),
        ..CompareRule::default()
    }
}

#[test]
fn agrees_with_a_naive_comparison() {
    let mut passed = 0;
    for seed in 0..6000 {
        let mut rng = Rng::new(seed);
        let expected = Tree::random_list_of_similar_items(&mut rng);
        let chances = ChangeChances {
            edit: *rng.choose(&[0.0, 0.3, 0.9, 0.9]),
            shuffle: *rng.choose(&[0.0, 0.3, 1.0]),
        };
        let found = expected.changed(&mut rng, chances);
        let rule = random_rule(&mut rng);
        let answer = expected.random_spelling(&mut rng);
        let output = found.random_spelling(&mut rng);

        let should_pass = naive_agree(&expected, &found, super::TOP_LEVEL, rule);
        let correct_verdict = if should_pass { AC } else { WA };
        assert_eq!(
            verdict(&answer, &output, rule),
            correct_verdict,
            "seed {seed}: {answer} {output} {rule:?}"
        );
        if should_pass {
            passed += 1;
        }
    }
    assert!(
        (2000..5000).contains(&passed),
        "{passed} passed: the test should see both outcomes"
    );
}
