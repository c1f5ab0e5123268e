//! Tests of how the scores of cases become points.

use super::*;
use crate::model::OnReject;

/// Returns a group that offers `points`.
fn group(name: &str, points: f64, scoring: Scoring) -> Group {
    Group {
        name: name.into(),
        points: Some(points),
        scoring,
        ..Group::default()
    }
}

/// Returns the mark of a case that got `score`.
fn mark(name: &str, score: Score) -> Mark<'_> {
    Mark {
        name,
        verdict: score.verdict(),
        score: Some(score),
    }
}

/// Returns the mark of a case that got this `share` of its credit.
fn case(name: &str, share: f64) -> Mark<'_> {
    mark(name, Score::Share(share))
}

/// The aggregator of these tests, which gives twice the score of a group's first child.
fn double_first_score(_: &Group, marks: &[Mark<'_>]) -> Option<f64> {
    Some(2.0 * marks[0].score?.number())
}

/// Returns the points earned in each group, and last the total, when every case is selected.
fn earned(groups: Vec<Group>, cases: &[Mark<'_>]) -> Vec<Option<f64>> {
    earned_by_first_cases(groups, cases, cases.len())
}

/// Returns the points earned in each group, and last the total, when only the first
/// `selected_count` of the `cases` are selected.
fn earned_by_first_cases(
    mut groups: Vec<Group>,
    cases: &[Mark<'_>],
    selected_count: usize,
) -> Vec<Option<f64>> {
    let whole = Group::default();
    let case_counts = Groups::new(&groups, &whole).count(cases.iter().map(|case| case.name));
    for (group, count) in groups.iter_mut().zip(case_counts) {
        group.cases = count;
    }

    let selected = &cases[..selected_count];
    let root = GroupTree::new(
        Groups::new(&groups, &whole),
        selected,
        &mut double_first_score,
    );
    let mut trees = root.descendants();
    trees.push(&root);
    trees
        .iter()
        .map(|tree| tree.points.map(|points| points.earned))
        .collect()
}

/// Returns what `cases` earn in a group `a` of 16 points under the rules `All`, `Min`, `Sum`,
/// `Mean` and `Max`, in that order.
fn earned_under_each_rule(on_reject: OnReject, cases: &[Mark<'_>]) -> Vec<f64> {
    let mut points = Vec::new();
    for scoring in [
        Scoring::All,
        Scoring::Min,
        Scoring::Sum,
        Scoring::Mean,
        Scoring::Max,
    ] {
        let only_group = Group {
            on_reject,
            ..group("a", 16.0, scoring)
        };
        points.push(earned(vec![only_group], cases)[0].unwrap());
    }
    points
}

#[test]
fn each_rule_has_its_points_with_and_without_a_break() {
    let cases = [
        case("a/1", 0.5),
        case("a/2", 0.25),
        case("a/3", 0.0),
        case("a/4", 1.0),
    ];
    assert_eq!(
        earned_under_each_rule(OnReject::Continue, &cases),
        [0.0, 0.0, 7.0, 7.0, 16.0]
    );
    assert_eq!(
        earned_under_each_rule(OnReject::Break, &cases),
        [0.0, 0.0, 3.0, 4.0, 8.0]
    );
    assert_eq!(
        earned_under_each_rule(OnReject::Break, &cases[..2]),
        [0.0, 4.0, 6.0, 6.0, 8.0]
    );

    let raw_cases = [mark("a/1", Score::Raw(3.0)), mark("a/2", Score::Raw(5.0))];
    assert_eq!(
        earned_under_each_rule(OnReject::Continue, &raw_cases),
        [16.0, 3.0, 8.0, 4.0, 5.0]
    );
}

#[test]
fn decimal_fractions_give_decimal_points() {
    let groups = vec![
        group("a", 70.0, Scoring::Min),
        group("b", 0.1, Scoring::All),
    ];
    let cases = [case("a/1", 0.07), case("b/1", 1.0)];
    assert_eq!(earned(groups, &cases), [4.9, 0.1, 5.0].map(Some));
}

#[test]
fn includes_and_requires_reach_through_other_groups() {
    let cases = [case("a/1", 0.5), case("b/1", 1.0), case("c/1", 1.0)];
    let unlinked = ["a", "b", "c"].map(|name| group(name, 6.0, Scoring::Sum));

    let mut including = unlinked.to_vec();
    including[1].includes.push("a".into());
    including[2].includes.push("b".into());
    assert_eq!(earned(including, &cases), [3.0, 4.5, 5.0, 12.5].map(Some));

    let mut requiring = unlinked.to_vec();
    requiring[1].requires.push("a".into());
    requiring[2].requires.push("b".into());
    assert_eq!(earned(requiring, &cases), [3.0, 0.0, 0.0, 3.0].map(Some));
}

#[test]
fn an_outer_group_sums_or_breaks_or_asks_its_aggregator() {
    let cases = [
        case("s/a/1", 1.0),
        case("s/b/1", 0.0),
        case("s/b/2", 1.0),
        case("s/c/1", 1.0),
    ];
    let earned_inside = |outer: Group| {
        let mut groups = vec![outer];
        groups.extend(["s/a", "s/b", "s/c"].map(|name| group(name, 10.0, Scoring::Sum)));
        earned(groups, &cases)
    };

    let summing = group("s", 100.0, Scoring::All);
    assert_eq!(
        earned_inside(summing),
        [25.0, 10.0, 5.0, 10.0, 25.0].map(Some)
    );

    let breaking = Group {
        on_reject: OnReject::Break,
        ..group("s", 100.0, Scoring::All)
    };
    assert_eq!(
        earned_inside(breaking),
        [15.0, 10.0, 5.0, 0.0, 15.0].map(Some)
    );

    let custom = group("s", 100.0, Scoring::Custom);
    assert_eq!(
        earned_inside(custom),
        [20.0, 10.0, 5.0, 10.0, 20.0].map(Some)
    );
}

/// Returns three groups: `s`, which has this `scoring` and includes `t`; its inner group `s/a` of
/// 90 points; and `t` of 10 points.
fn outer_group_including_t(scoring: Scoring) -> Vec<Group> {
    let outer = Group {
        name: "s".into(),
        scoring,
        includes: vec!["t".into()],
        ..Group::default()
    };
    vec![
        outer,
        group("s/a", 90.0, Scoring::All),
        group("t", 10.0, Scoring::All),
    ]
}

#[test]
fn what_an_outer_group_holds_or_includes_can_cost_it_the_sum() {
    let all_pass = [case("s/1", 1.0), case("s/a/1", 1.0), case("t/1", 1.0)];
    let included_fails = [case("s/1", 1.0), case("s/a/1", 1.0), case("t/1", 0.0)];
    let own_gets_half = [case("s/1", 0.5), case("s/a/1", 1.0), case("t/1", 1.0)];
    let by_all = || outer_group_including_t(Scoring::All);
    let by_min = || outer_group_including_t(Scoring::Min);

    assert_eq!(
        earned(by_all(), &all_pass),
        [90.0, 90.0, 10.0, 100.0].map(Some)
    );
    assert_eq!(
        earned(by_all(), &included_fails),
        [0.0, 90.0, 0.0, 0.0].map(Some)
    );
    assert_eq!(
        earned(by_all(), &own_gets_half),
        [0.0, 90.0, 10.0, 10.0].map(Some)
    );
    assert_eq!(
        earned(by_min(), &own_gets_half),
        [45.0, 90.0, 10.0, 55.0].map(Some)
    );

    let without_included_case = earned_by_first_cases(by_all(), &all_pass, 2);
    assert_eq!(without_included_case[0], None);
}

#[test]
fn what_an_outer_group_includes_counts_although_an_inner_one_includes_it_too() {
    let outer = Group {
        name: "s".into(),
        includes: vec!["t".into()],
        ..Group::default()
    };
    let inner = Group {
        includes: vec!["t".into()],
        ..group("s/a", 10.0, Scoring::All)
    };
    let groups = vec![
        outer,
        inner,
        group("s/b", 80.0, Scoring::All),
        group("t", 10.0, Scoring::All),
    ];
    let cases = [case("s/a/1", 1.0), case("s/b/1", 1.0), case("t/1", 0.0)];
    assert_eq!(earned(groups, &cases), [0.0, 0.0, 80.0, 0.0, 0.0].map(Some));
}

#[test]
fn a_failure_reaches_the_end_of_a_long_chain() {
    const GROUP_COUNT: usize = 5000;
    const FAILING_GROUP: usize = 7;

    // Each group is worth one point, has one case, and requires the group before it.
    let case_names: Vec<String> = (0..GROUP_COUNT)
        .map(|number| format!("{number}/1"))
        .collect();
    let mut groups = Vec::new();
    let mut cases = Vec::new();
    for (number, case_name) in case_names.iter().enumerate() {
        let mut link = group(&number.to_string(), 1.0, Scoring::All);
        if number > 0 {
            link.requires.push((number - 1).to_string());
        }
        groups.push(link);

        let share = if number == FAILING_GROUP { 0.0 } else { 1.0 };
        cases.push(case(case_name, share));
    }

    let total = earned(groups, &cases).pop().unwrap();
    assert_eq!(total, Some(7.0));
}

#[test]
fn points_are_withheld_while_a_case_left_out_could_change_them() {
    let earned_by_first_of_two = |scoring, first_share| {
        let cases = [case("a/1", first_share), case("a/2", 1.0)];
        earned_by_first_cases(vec![group("a", 8.0, scoring)], &cases, 1)[0]
    };

    assert_eq!(earned_by_first_of_two(Scoring::All, 1.0), None);
    assert_eq!(earned_by_first_of_two(Scoring::All, 0.5), Some(0.0));
    assert_eq!(earned_by_first_of_two(Scoring::All, 0.0), Some(0.0));

    assert_eq!(earned_by_first_of_two(Scoring::Min, 1.0), None);
    assert_eq!(earned_by_first_of_two(Scoring::Min, 0.5), None);
    assert_eq!(earned_by_first_of_two(Scoring::Min, 0.0), Some(0.0));

    assert_eq!(earned_by_first_of_two(Scoring::Sum, 0.0), None);
}
