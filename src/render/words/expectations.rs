//! The words for what a solution is expected to get.

use crate::model::{Expectation, ExpectedScore, Verdict};
use crate::render::scores;

/// Returns the expected verdicts and score, as in `AC`, `WA|TLE`, `30 points` or `by group`.
pub(in crate::render) fn describe_expectation(expectation: &Expectation) -> String {
    let mut parts = Vec::new();
    if !expectation.expect.is_empty() {
        let verdicts: Vec<String> = expectation.expect.iter().map(Verdict::to_string).collect();
        parts.push(verdicts.join("|"));
    }
    if let Some(score) = expectation.score {
        parts.push(describe_expected_score(score));
    }

    if !parts.is_empty() {
        parts.join(", ")
    } else if expectation.leaves_verdicts_free() {
        "by group".into()
    } else {
        "AC".into()
    }
}

/// Returns `30 points`, `30 to 50 points` or `some points`.
pub(in crate::render) fn describe_expected_score(score: ExpectedScore) -> String {
    match score {
        ExpectedScore::Between(low, high) if low == high => {
            format!("{} points", scores::number(low))
        }
        ExpectedScore::Between(low, high) => {
            format!("{} to {} points", scores::number(low), scores::number(high))
        }
        ExpectedScore::Partial => "some points".into(),
    }
}
