//! The comparison of JSON on chosen inputs, and against a naive one that tries every order.

use super::*;
use crate::model::{JsonFault, Verdict};
use crate::plugin::api::rng::Rng;

fn verdict(answer: &str, output: &str, rule: Rule) -> Verdict {
    compare(answer.as_bytes(), output.as_bytes(), rule)
        .unwrap()
        .verdict
}

#[test]
fn spelling_does_not_matter_and_every_digit_does() {
    let same = [
        ("[0, 1]\n", "[0,1]"),
        ("2.00000 -0 1e2", "2\n0\n100"),
        (r#"{"a": "\u00e9", "b": null}"#, r#"{"b":null,"a":"é"}"#),
    ];
    for (answer, output) in same {
        assert_eq!(
            verdict(answer, output, Rule::default()),
            Verdict::AC,
            "{output}"
        );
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
        assert_eq!(
            verdict(answer, output, Rule::default()),
            Verdict::WA,
            "{answer}"
        );
    }
    assert_eq!(verdict("[0,", "[0]", Rule::default()), Verdict::JE);
}

#[test]
fn order_is_free_only_as_deep_as_it_is_said_to_be() {
    let verdicts = |answer, output| {
        [0, 1, 2].map(|any_order| {
            verdict(
                answer,
                output,
                Rule {
                    any_order,
                    ..Rule::default()
                },
            ) == Verdict::AC
        })
    };
    assert_eq!(
        verdicts("[[1,2],[3],null]", "[null,[3],[1,2]]"),
        [false, true, true]
    );
    assert_eq!(verdicts("[[1,2],[3]]", "[[3],[2,1]]"), [false, false, true]);
    assert_eq!(verdicts("[1,1,2]", "[1,2,2]"), [false; 3]);
    let tolerance = Some(Tolerance {
        absolute: Some(1e-5),
        relative: None,
    });
    let rule = Rule {
        any_order: 1,
        tolerance,
        ..Rule::default()
    };
    assert_eq!(verdict("[0.33333,2]", "[2.0,0.3333333]", rule), Verdict::AC);
}

fn within(error: f64, any_order: usize) -> Rule {
    let tolerance = Some(Tolerance {
        absolute: Some(error),
        relative: None,
    });
    Rule {
        any_order,
        tolerance,
        ..Rule::default()
    }
}

#[test]
fn a_whole_number_is_exact_in_every_spelling() {
    for rule in [Rule::default(), within(1e-6, 0)] {
        assert_eq!(verdict("1000000000000000001", "1e18", rule), Verdict::WA);
        assert_eq!(
            verdict("1000000000000000001", "1000000000000000000.0", rule),
            Verdict::WA
        );
        assert_eq!(verdict("1000000000000000000", "1e18", rule), Verdict::AC);
        assert_eq!(verdict("1e999", "10e998", rule), Verdict::AC);
        assert_eq!(verdict("1e999", "2e999", rule), Verdict::WA);
    }
    assert_eq!(
        verdict("0.1", "0.10000000000000001", Rule::default()),
        Verdict::AC
    );
}

#[test]
fn a_key_that_comes_twice_is_one_too_many() {
    assert_eq!(
        verdict(r#"{"a":2}"#, r#"{"a":1,"a":2}"#, Rule::default()),
        Verdict::WA
    );
}

#[test]
fn any_order_finds_the_pairs_that_sorting_would_miss() {
    let exact = Rule {
        any_order: 1,
        ..Rule::default()
    };
    assert_eq!(
        verdict("[[1,3],[1.0,5]]", "[[1.0,3],[1.0,5]]", exact),
        Verdict::AC
    );
    let output = "[[0.30000000000000004,1.0],[0.3,2.0]]";
    assert_eq!(
        verdict("[[0.3,1],[0.3,2]]", output, within(1e-5, 1)),
        Verdict::AC
    );
}

#[test]
fn nesting_is_cheap_up_to_its_limit() {
    let nested = |depth, value| format!("{}{value}{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    assert_eq!(
        verdict(&nested(100, "1"), &nested(100, "1.0"), Rule::default()),
        Verdict::AC
    );
    assert_eq!(
        verdict(&nested(100, "1"), &nested(100, "2"), Rule::default()),
        Verdict::WA
    );
    let deep = nested(101, "1");
    let outcome = compare(deep.as_bytes(), deep.as_bytes(), Rule::default()).unwrap();
    assert!(matches!(
        outcome.reason,
        Reason::AnswerNotJson(JsonFault::TooDeep(100))
    ));
    let brackets = format!(r#""\"{}""#, "[".repeat(200));
    assert_eq!(verdict(&brackets, &brackets, Rule::default()), Verdict::AC);
}

#[test]
fn long_lists_of_near_and_equal_items_are_paired_within_the_budget() {
    let mut rng = Rng::new(1);
    let list = |items: &[String]| format!("[{}]", items.join(","));
    let mut answer = Vec::new();
    let mut output = Vec::new();
    for index in 0..5000 {
        let x = f64::from(index % 3) + 0.5;
        let y = index / 1000 * index;
        answer.push(format!("[{x},{y}]"));
        output.push(format!("[{},{y}]", x + f64::from(rng.range(-9..=9)) * 1e-6));
    }
    rng.shuffle(&mut output);
    for any_order in [1, 2] {
        assert_eq!(
            verdict(&list(&answer), &list(&output), within(1e-5, any_order)),
            Verdict::AC
        );
    }
    answer[4999] = answer[0].clone();
    assert_eq!(
        verdict(&list(&answer), &list(&output), within(1e-5, 1)),
        Verdict::WA
    );
}

#[test]
fn a_search_that_outruns_its_budget_decides_nothing() {
    let expected = Values::parse(b"[1,2]").unwrap();
    let found = Values::parse(b"[2.1,1.1]").unwrap();
    let with = |budget| {
        Comparison {
            rule: within(0.5, 1),
            budget,
        }
        .of_texts(expected, found)
    };
    assert!(matches!(with(100), Ok(None)));
    assert!(matches!(with(4), Err(TooCostly)));
}

/// A value of the property test. Its numbers count quarters, which an `f64` holds exactly.
#[derive(Clone, Debug)]
enum Tree {
    Null,
    Quarters(i32),
    Letter(char),
    List(Vec<Tree>),
    Object(Vec<(char, Tree)>),
}

impl Tree {
    fn random(rng: &mut Rng, depth: usize) -> Self {
        let len = rng.range(0..=if depth == 0 { 6 } else { 3 });
        match rng.range(0..10) {
            _ if depth == 0 => Self::List(Self::alike(rng, len)),
            0..4 if depth < 3 => {
                Self::List((0..len).map(|_| Self::random(rng, depth + 1)).collect())
            }
            4 if depth < 3 => {
                let keys = ['a', 'b', 'c'].into_iter().take(len);
                Self::Object(
                    keys.map(|key| (key, Self::random(rng, depth + 1)))
                        .collect(),
                )
            }
            5 => Self::Letter(*rng.choose(&['a', 'A', 'b'])),
            6 if rng.chance(0.3) => Self::Null,
            _ => Self::Quarters(rng.range(-4..=4)),
        }
    }

    /// Items that are near to each other, so that the choice of partners matters.
    fn alike(rng: &mut Rng, len: usize) -> Vec<Self> {
        let model = Self::random(rng, 1);
        (0..len).map(|_| model.changed(rng, 0.7, 0.0)).collect()
    }

    /// A copy in which each part is changed a little, and each list shuffled, by these chances.
    fn changed(&self, rng: &mut Rng, nudge: f64, shuffle: f64) -> Self {
        match self {
            Self::Quarters(number) if rng.chance(nudge) => {
                Self::Quarters(number + rng.range(-1..=1))
            }
            Self::Letter(_) if rng.chance(nudge / 4.0) => {
                Self::Letter(*rng.choose(&['a', 'A', 'b']))
            }
            Self::List(items) => {
                let mut items: Vec<Self> = items
                    .iter()
                    .map(|item| item.changed(rng, nudge, shuffle))
                    .collect();
                if rng.chance(shuffle) {
                    rng.shuffle(&mut items);
                }
                if rng.chance(nudge / 30.0) {
                    items.pop();
                }
                Self::List(items)
            }
            Self::Object(members) => {
                let mut changed = Vec::new();
                for (key, value) in members {
                    changed.push((*key, value.changed(rng, nudge, shuffle)));
                }
                rng.shuffle(&mut changed);
                Self::Object(changed)
            }
            other => other.clone(),
        }
    }

    /// One of its spellings.
    fn spelt(&self, rng: &mut Rng) -> String {
        let comma = *rng.choose(&[",", ", ", "\n,"]);
        match self {
            Self::Null => "null".into(),
            Self::Quarters(quarters) => {
                let number = f64::from(*quarters) / 4.0;
                let hundredths = quarters * 25;
                rng.choose(&[
                    number.to_string(),
                    format!("{number:.5}"),
                    format!("{hundredths}E-2"),
                ])
                .clone()
            }
            Self::Letter(letter) if rng.chance(0.3) => format!("\"\\u{:04x}\"", u32::from(*letter)),
            Self::Letter(letter) => format!("\"{letter}\""),
            Self::List(items) => {
                let items: Vec<String> = items.iter().map(|item| item.spelt(rng)).collect();
                format!("[{} ]", items.join(comma))
            }
            Self::Object(members) => {
                let mut texts = Vec::new();
                for (key, value) in members {
                    texts.push(format!(
                        "{} : {}",
                        Self::Letter(*key).spelt(rng),
                        value.spelt(rng)
                    ));
                }
                format!("{{{}}}", texts.join(comma))
            }
        }
    }
}

fn naive(expected: &Tree, found: &Tree, depth: usize, rule: Rule) -> bool {
    let agree = |expected: &Tree, found: &Tree| naive(expected, found, depth + 1, rule);
    match (expected, found) {
        (Tree::Null, Tree::Null) => true,
        (Tree::Quarters(a), Tree::Quarters(b)) => {
            let Tolerance { absolute, relative } = rule.tolerance.unwrap_or_default();
            let error = f64::from((a - b).abs());
            error <= 4.0 * absolute.unwrap_or(0.0)
                || error <= relative.unwrap_or(0.0) * f64::from(a.abs())
        }
        (Tree::Letter(a), Tree::Letter(b)) => {
            a == b || (rule.ignore_case && a.eq_ignore_ascii_case(b))
        }
        (Tree::List(a), Tree::List(b)) if depth < rule.any_order => in_some_order(a, b, &agree),
        (Tree::List(a), Tree::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        }
        (Tree::Object(a), Tree::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|a| b.iter().any(|b| a.0 == b.0 && agree(&a.1, &b.1)))
        }
        _ => false,
    }
}

fn in_some_order(expected: &[Tree], found: &[Tree], agree: &dyn Fn(&Tree, &Tree) -> bool) -> bool {
    let [first, rest @ ..] = expected else {
        return found.is_empty();
    };
    (0..found.len()).any(|index| {
        let mut others = found.to_vec();
        agree(first, &others.remove(index)) && in_some_order(rest, &others, agree)
    })
}

#[test]
fn agrees_with_a_naive_comparison() {
    let tolerances = [
        None,
        Some(Tolerance {
            absolute: Some(0.25),
            relative: None,
        }),
        Some(Tolerance {
            absolute: None,
            relative: Some(0.5),
        }),
    ];
    let mut passed = 0;
    for seed in 0..6000 {
        let mut rng = Rng::new(seed);
        let expected = Tree::random(&mut rng, 0);
        let nudge = *rng.choose(&[0.0, 0.3, 0.9, 0.9]);
        let shuffle = *rng.choose(&[0.0, 0.3, 1.0]);
        let found = expected.changed(&mut rng, nudge, shuffle);
        let rule = Rule {
            any_order: rng.range(0..=3),
            ignore_case: rng.chance(0.5),
            tolerance: *rng.choose(&tolerances),
            ..Rule::default()
        };
        let answer = expected.spelt(&mut rng);
        let output = found.spelt(&mut rng);
        let right = if naive(&expected, &found, 0, rule) {
            Verdict::AC
        } else {
            Verdict::WA
        };
        assert_eq!(
            verdict(&answer, &output, rule),
            right,
            "seed {seed}: {answer} {output} {rule:?}"
        );
        passed += usize::from(right == Verdict::AC);
    }
    assert!(
        (2000..5000).contains(&passed),
        "{passed} passed: the test should see both outcomes"
    );
}
