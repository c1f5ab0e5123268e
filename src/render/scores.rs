//! Points and scores in words.

use super::text;
use crate::model::{CaseReport, GroupTree, Heading, Objective, Points};

/// Returns a score with at most six decimals, since a sum of decimal fractions errs in its last
/// digits.
pub(super) fn number(score: f64) -> String {
    let rounded = if score.abs() < 1e9 {
        (score * 1e6).round() / 1e6
    } else {
        score
    };
    // Adding zero turns -0 into 0.
    (rounded + 0.0).to_string()
}

/// Returns points as in `30/100`.
pub(super) fn fraction(earned: f64, offered: f64) -> String {
    format!("{}/{}", number(earned), number(offered))
}

/// Returns a share or a relative score in percent. It has as many decimals as it needs, so that
/// only exactly 0 and exactly 1 are shown as 0% and 100%.
pub(super) fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    let is_all_or_nothing = share == 0.0 || share == 1.0;
    for decimals in [2, 4, 8] {
        let rounded = format!("{percent:.decimals$}");
        let digits = rounded.trim_end_matches('0').trim_end_matches('.');
        let looks_all_or_nothing = matches!(digits, "0" | "-0" | "100");
        if is_all_or_nothing || !looks_all_or_nothing {
            return format!("{digits}%");
        }
    }
    format!("{percent}%")
}

/// Returns a line such as `2 of 3 passed, 30/100 points`. It also says why a group has fewer points
/// than its own cases would earn.
pub(super) fn of_group(tree: &GroupTree) -> String {
    let mut line = format!("{} of {} passed", tree.passed, tree.group.cases);
    let Some(Points { earned, offered }) = tree.points else {
        if tree.members.len() < tree.group.cases {
            line += ", the rest not selected";
        }
        return line;
    };

    line += &format!(", {} points", fraction(earned, offered));
    if tree.is_cut_off {
        line += ", because an earlier group failed";
    } else if let Some(required_group) = &tree.failed_requirement {
        line += &format!(", because it requires {}", text::escape(required_group));
    } else if tree.has_own_failure {
        line += ", because a case outside its inner groups failed";
    }
    line
}

/// Returns a solution's points, as in `30/100`, or else the total of its raw scores.
pub(super) fn total(heading: &Heading) -> Option<String> {
    let score = heading.score?;
    Some(match heading.max_score {
        Some(max_score) => fraction(score, max_score),
        None => number(score),
    })
}

/// Returns a solution's cell in a column called "points": its points, as in `30/100`, or the total
/// of its raw scores with a label, as in `score 1234`. Returns `None` if it has no score.
pub(super) fn points_or_total(heading: &Heading) -> Option<String> {
    let total = total(heading)?;
    if heading.max_score.is_some() {
        Some(total)
    } else {
        Some(format!("score {total}"))
    }
}

/// Returns the words that follow `3 of 4 passed`, such as `, 30/100 points`.
pub(super) fn of_solution(heading: &Heading) -> String {
    let mut text = String::new();
    if let Some(total) = total(heading) {
        if heading.max_score.is_some() {
            text += &format!(", {total} points");
        } else {
            text += &format!(", total score {total}");
        }
    }
    // A report that an earlier release saved has only `mean_relative`.
    if let Some(mean) = heading.mean_of_best.or(heading.mean_relative) {
        text += &format!(", {} of the best on average", percent(mean));
    }
    text
}

/// Returns a case's raw score, if it has one. With an objective, it also says how the score
/// compares with the best so far. A new best gets no percentage, since the next run would be held
/// against a higher best, and so could show a lower percentage for a better score.
pub(super) fn of_case(case: &CaseReport, objective: Option<Objective>) -> Option<String> {
    let score = case.raw_score()?;
    let score_text = format!("score {}", number(score));
    let Some(objective) = objective else {
        return Some(score_text);
    };
    let Some(best) = objective.best_of([case.best, case.best_in_run]) else {
        return Some(format!("{score_text}, the first for this case"));
    };

    let relation = match objective.relative(score, best) {
        Some(share) => format!("{} of", percent(share)),
        None => "against".into(),
    };
    Some(if objective.prefers(score, best) {
        format!("{score_text}, a new best (it was {})", number(best))
    } else if score == best {
        format!("{score_text}, as good as the best")
    } else {
        format!("{score_text}, {relation} the best, {}", number(best))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_never_rounded_to_all_or_nothing() {
        assert_eq!(percent(1.0), "100%");
        assert_eq!(percent(0.0), "0%");
        assert_eq!(percent(0.5), "50%");
        assert_eq!(percent(1.0 / 3.0), "33.33%");
        assert_eq!(percent(0.99999), "99.999%");
        assert_eq!(percent(1e-5), "0.001%");
        assert_eq!(percent(1.2), "120%");
    }
}
