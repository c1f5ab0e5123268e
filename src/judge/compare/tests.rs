//! The comparator against a naive one. In tests its window is tiny, so every edge is crossed.

use super::*;
use crate::plugin::api::rng::Rng;

/// Gives its bytes in pieces of random length.
struct Pieces<'a>(&'a [u8], Rng);

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1.range(1..=40));
        self.0.read(&mut buffer[..len])
    }
}

fn difference(answer: &str, output: &str, rule: Rule) -> Option<Difference> {
    compare(answer.as_bytes(), output.as_bytes(), rule).unwrap()
}

fn kind(answer: &str, output: &str, rule: Rule) -> Option<(Kind, bool)> {
    difference(answer, output, rule).map(|difference| (difference.kind, difference.only_kind))
}

fn naive_tokens_agree(expected: &str, found: &str, rule: Rule) -> bool {
    let value = |token: &str| {
        token
            .parse::<f64>()
            .ok()
            .filter(|_| !token.contains(['n', 'N']))
    };
    let close = match (rule.tolerance, value(expected), value(found)) {
        (Some(tolerance), Some(a), Some(b)) => Some((a - b).abs()) <= tolerance.absolute,
        _ => false,
    };
    close
        || expected == found
        || (rule.ignore_case && expected.to_lowercase() == found.to_lowercase())
}

fn naive(answer: &str, output: &str, rule: Rule) -> bool {
    let tokens = |text: &str| {
        text.split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    // The text with each token reduced to `x`.
    let skeleton = |text: &str| {
        let mut marks: Vec<char> = text
            .chars()
            .map(|c| if c.is_whitespace() { c } else { 'x' })
            .collect();
        marks.dedup_by(|a, b| *a == 'x' && *b == 'x');
        marks.into_iter().collect::<String>()
    };
    let lines = |text: &str| {
        skeleton(text)
            .trim_end()
            .split('\n')
            .map(|line| line.trim_end().to_owned())
            .collect::<Vec<_>>()
    };
    let (expected, found) = (tokens(answer), tokens(output));
    expected.len() == found.len()
        && expected
            .iter()
            .zip(&found)
            .all(|(a, b)| naive_tokens_agree(a, b, rule))
        && match rule.compare {
            Compare::Lines => lines(answer) == lines(output),
            Compare::Exact => skeleton(answer) == skeleton(output),
            _ => true,
        }
}

fn random_piece(rng: &mut Rng, gap: bool) -> String {
    match (gap, rng.chance(0.1)) {
        (true, true) => {
            let len = rng.range(1..90);
            rng.string(len, " \n\t\r")
        }
        (true, false) => (*rng.choose(&[" ", " ", "\n", " \n", "\n ", "\n\n"])).into(),
        (false, true) => "a".repeat(rng.range(1..90)) + *rng.choose(&["", "b", "B"]),
        (false, false) => {
            (*rng.choose(&["1", "1.0", "1.04", "2", "yes", "YES", "nan", "inf"])).into()
        }
    }
}

#[test]
fn agrees_with_a_naive_comparison() {
    let mut passed = 0;
    for seed in 0..6000 {
        let mut rng = Rng::new(seed);
        let (len, start) = (rng.range(0..40_usize), rng.range(0..2_usize));
        let answer: Vec<String> = (0..len)
            .map(|at| random_piece(&mut rng, at % 2 == start))
            .collect();
        let mut output = answer.clone();
        for _ in 0..rng.range(0..3).min(len) {
            let at = rng.range(0..len);
            output[at] = random_piece(&mut rng, at % 2 == start);
        }
        if rng.chance(0.1) {
            output.truncate(rng.range(0..=len));
        }
        let (mut answer, mut output) = (answer.concat(), output.concat());
        if rng.chance(0.3) {
            std::mem::swap(&mut answer, &mut output);
        }
        let rule = Rule {
            any_order: 0,
            compare: *rng.choose(&[Compare::Tokens, Compare::Lines, Compare::Exact]),
            ignore_case: rng.chance(0.5),
            tolerance: rng.chance(0.5).then_some(Tolerance {
                absolute: Some(0.1),
                relative: None,
            }),
            raw_files: true,
        };
        let streams =
            [&answer, &output].map(|text| Pieces(text.as_bytes(), Rng::new(rng.range(0..99))));
        let [left, right] = streams;
        let result = compare(left, right, rule).unwrap();
        let context = format!("seed {seed}: {answer:?} against {output:?} by {rule:?}");
        assert_eq!(result.is_none(), naive(&answer, &output, rule), "{context}");
        passed += usize::from(result.is_none());

        let numbered = output.split('\n').zip(1..).flat_map(|(line, number)| {
            line.split_whitespace()
                .zip(1..)
                .map(move |(token, place)| (token, (number, place)))
        });
        let mut pairs = answer.split_whitespace().zip(numbered);
        let first_wrong =
            pairs.find(|(expected, (found, _))| !naive_tokens_agree(expected, found, rule));
        if let (Compare::Tokens, Some((_, (_, place))), Some(result)) =
            (rule.compare, first_wrong, result)
        {
            assert_eq!((result.found.line, result.found.token), place, "{context}");
        }
    }
    assert!(
        (2000..4000).contains(&passed),
        "{passed} passed: the test should see both outcomes"
    );
}

#[test]
fn tells_near_misses_apart() {
    let tokens = Rule::from(Compare::Tokens);
    assert_eq!(
        kind("O won\nX won", "O Won\nX Won", tokens),
        Some((Kind::LetterCase, true))
    );
    assert_eq!(
        kind("O won\nX won", "O Won\nO won", tokens),
        Some((Kind::LetterCase, false))
    );
    assert_eq!(
        kind("0.5", "0.5000001", tokens),
        Some((Kind::Precision, true))
    );
    assert_eq!(
        kind("1000000001", "1000000000", tokens),
        Some((Kind::Token, true))
    );
    assert_eq!(kind("1 2", "1\n", tokens), Some((Kind::CutShort, true)));
    assert_eq!(kind("1 234", "1 23", tokens), Some((Kind::CutShort, true)));
    assert_eq!(kind("1", "1 2", tokens), Some((Kind::Surplus, true)));
    assert_eq!(
        kind("1 2", "1\n2", Rule::from(Compare::Lines)),
        Some((Kind::Spacing, true))
    );
}

#[test]
fn numbers_are_text_without_a_tolerance_and_words_are_words_with_one() {
    assert!(difference("1.0", "1.00", Rule::from(Compare::Tokens)).is_some());
    let loose = Rule {
        tolerance: Some(NEARLY),
        ..Rule::default()
    };
    for (answer, output) in [
        ("1", "1.0"),
        ("0.1", "0.100001"),
        ("1e9", "1000000999"),
        ("nan", "nan"),
    ] {
        assert!(
            difference(answer, output, loose).is_none(),
            "{answer} {output}"
        );
    }
    for (answer, output) in [
        ("1", "nan"),
        ("inf", "1e999"),
        ("inf", "infinity"),
        ("0.1", "0.1000011"),
    ] {
        assert!(
            difference(answer, output, loose).is_some(),
            "{answer} {output}"
        );
    }
}

#[test]
fn large_integers_differ_by_what_they_differ() {
    let tolerance = Some(Tolerance {
        absolute: Some(1e-6),
        relative: None,
    });
    let rule = Rule {
        tolerance,
        ..Rule::default()
    };
    assert!(difference("1000000000000000001", "1000000000000000002", rule).is_some());
    assert!(difference("1000000000000000001", "1e18", rule).is_some());
    assert!(difference("1000000000000000001", "1000000000000000001.000", rule).is_none());
    assert!(difference("1000000000000000001", "+1000000000000000001", rule).is_none());
}

#[test]
fn rows_keep_their_tokens_but_not_their_spacing() {
    let outputs = [
        ("  1\t 2 \n 3", true),
        ("1 2\n3\n\n", true),
        ("1\n2 3\n", false),
        ("1 2 3\n", false),
        ("1 2\n\n3\n", false),
        ("1 2\n4\n", false),
    ];
    for (output, passes) in outputs {
        let found = difference("1 2\n3\n", output, Compare::Rows.into());
        assert_eq!(found.is_none(), passes, "{output:?}");
    }
}

#[test]
fn an_exact_answer_may_lack_its_final_newline_and_nothing_else() {
    let exact = Rule::from(Compare::Exact);
    let texts = ["", "\n", "3", "3\n", "3 ", "3 \n", "3\n\n"];
    for (answer, output) in texts
        .iter()
        .flat_map(|answer| texts.map(|output| (*answer, output)))
    {
        let passes = answer == output || [("3", "3\n"), ("3 ", "3 \n")].contains(&(answer, output));
        assert_eq!(
            difference(answer, output, exact).is_none(),
            passes,
            "{answer:?} {output:?}"
        );
    }
    assert!(
        difference(
            "3",
            "3\n",
            Rule {
                raw_files: true,
                ..exact
            }
        )
        .is_some()
    );
}

#[test]
fn counts_the_lines_that_a_comparison_of_lines_finds() {
    for seed in 0..3000 {
        let mut rng = Rng::new(seed);
        // No token can pass for the first of the next line.
        let line = |rng: &mut Rng, number: usize| {
            let words = (0..rng.range(0..30_usize) / 10).map(|_| format!(" {}", rng.range(10..13)));
            format!("#{number}{}", String::from_iter(words))
        };
        let answer = Vec::from_iter((0..rng.range(1..40)).map(|number| line(&mut rng, number)));
        let len = if rng.chance(0.7) {
            answer.len()
        } else {
            rng.range(0..40)
        };
        let output = Vec::from_iter((0..len).map(|number| match answer.get(number) {
            Some(right) if rng.chance(0.9) => right.clone(),
            _ => line(&mut rng, number),
        }));
        let total = answer.len().max(len);
        let wrong = (0..total)
            .filter(|&at| answer.get(at) != output.get(at))
            .map(|at| at as u64 + 1);
        let wrong = Vec::from_iter(wrong);
        let compare = *rng.choose(&[Compare::Tokens, Compare::Lines]);
        let texts = [&answer, &output].map(|it| it.join("\n") + *rng.choose(&["", "\n", "\n\n"]));
        let lines = difference(&texts[0], &texts[1], compare.into()).map(|it| it.lines.unwrap());
        let context = format!("seed {seed}: {texts:?}");
        let Some(lines) = lines else {
            assert!(wrong.is_empty(), "{context}");
            continue;
        };
        assert_eq!(
            (lines.count, lines.total),
            (wrong.len() as u64, total as u64),
            "{context}"
        );
        assert_eq!(
            lines.first,
            wrong[..wrong.len().min(WrongLines::NAMED)],
            "{context}"
        );
        if wrong[0] < answer.len().min(len) as u64 {
            assert_eq!(lines.shift, len as i64 - answer.len() as i64, "{context}");
        }
        let start = output
            .get(wrong[0] as usize - 1)
            .map(|line| texts[1].find(line).unwrap() as u64);
        assert_eq!(lines.span.map(|span| span.start), start, "{context}");
    }
    let wrapped = difference("1\n2\n3\n", "1 2 4\n", Compare::Tokens.into());
    assert!(wrapped.unwrap().lines.is_none());
}
