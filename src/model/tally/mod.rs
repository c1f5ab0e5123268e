//! The one place where the scores of cases become the points of groups and of the whole problem.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::{CutoffPolicy, Cutoffs, Group, Groups, Score, Scoring, Verdict};
use crate::support::text::natural_order;

/// The part of one result that scoring needs. The result is that of a case, or, in the input of an
/// aggregator, also that of an inner group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark<'a> {
    /// The name of the case or the group.
    pub name: &'a str,
    /// The verdict of the case. A group has the first verdict of its counted cases that is neither
    /// `AC` nor `PC`, and otherwise `AC`.
    pub verdict: Verdict,
    /// The score of the case, or the points of the group as a raw score. `None` means unknown.
    pub score: Option<Score>,
}

/// A function that returns the points of a group with `scoring = "custom"`, or `None` if it cannot
/// compute them. It gets the marks of the cases and groups directly inside that group.
pub(crate) type Aggregate<'a> = &'a mut dyn FnMut(&Group, &[Mark<'_>]) -> Option<f64>;

/// The points of a solution in one group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Points {
    /// The points that the solution earned.
    pub earned: f64,
    /// The most points that the group offers.
    pub offered: f64,
}

/// The result of a solution in one group, with its results in the inner groups. The root of the
/// tree is the whole problem.
#[derive(Debug, Default)]
pub(crate) struct GroupTree {
    /// The group that this result is about.
    pub group: Group,
    /// The group's selected cases, as indices into the marks from which the tree was made.
    pub members: Vec<usize>,
    /// The number of `members` that got full credit.
    pub passed: usize,
    /// `None` means that the group has no points, or that cases which were not selected would
    /// decide them.
    pub points: Option<Points>,
    /// The name of a group that this group requires and that has not passed, if there is one.
    pub failed_requirement: Option<String>,
    /// Whether none of the group's cases counts, because an outer group ended before this group.
    pub is_cut_off: bool,
    /// Whether the group has lost some or all of the sum of its inner groups' points, through a
    /// failed case that none of those inner groups scores.
    pub has_own_failure: bool,
    /// The results in the groups directly inside. A group with no selected case is left out.
    pub inner: Vec<GroupTree>,
}

impl GroupTree {
    /// Scores one solution, and returns the root of the tree. `marks` has one mark for each
    /// selected case, in the order of the cases. `aggregate` scores the custom groups.
    pub(crate) fn new(groups: Groups<'_>, marks: &[Mark<'_>], aggregate: Aggregate<'_>) -> Self {
        let mut cutoffs = Cutoffs::new(groups, CutoffPolicy::AsStated);
        for mark in marks {
            cutoffs.note(mark.name, mark.verdict);
        }

        let groups = &cutoffs.groups;
        let contents = collect_contents(&cutoffs, marks);
        let has_failed = |group: usize| contents[group].passed < contents[group].members.len();
        let is_incomplete = |group: usize| contents[group].members.len() < groups.all[group].cases;
        let tally = Tally {
            groups,
            marks,
            failed_requirements: groups.required_where(has_failed),
            incomplete_requirements: groups.required_where(is_incomplete),
            contents,
        };
        tally.score_group(groups.whole(), aggregate).tree
    }

    /// Returns every group below this one. Each group comes before the groups inside it.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        let mut descendants = Vec::new();
        for child in &self.inner {
            descendants.push(child);
            descendants.extend(child.descendants());
        }
        descendants
    }
}

/// The selected cases and the inner groups of one group. A case is an index into the marks, and a
/// group is an index into `Groups::all`.
#[derive(Clone, Default)]
struct GroupContents {
    /// All the selected cases of the group, including those of its inner groups.
    members: Vec<usize>,
    /// The members that count, because they come before the point where the group has ended.
    counted: Vec<usize>,
    /// The counted members that belong to the group directly, and not through an inner group.
    direct: Vec<usize>,
    /// The number of members that got full credit.
    passed: usize,
    /// The groups directly inside the group.
    inner_groups: Vec<usize>,
}

/// Sorts the cases of `marks` into their groups, and returns the contents of each group.
fn collect_contents(cutoffs: &Cutoffs<'_>, marks: &[Mark<'_>]) -> Vec<GroupContents> {
    let groups = &cutoffs.groups;
    let mut contents = vec![GroupContents::default(); groups.all.len()];
    for group in 0..groups.all.len() {
        if let Some(parent) = groups.parent(group) {
            contents[parent].inner_groups.push(group);
        }
    }

    for (case, mark) in marks.iter().enumerate() {
        for direct_group in groups.direct_groups_of(mark.name) {
            let counts = cutoffs.counts_in(direct_group, mark.name);
            if counts {
                push_unless_last(&mut contents[direct_group].direct, case);
            }
            for level in groups.outwards(direct_group) {
                push_unless_last(&mut contents[level].members, case);
                if counts {
                    push_unless_last(&mut contents[level].counted, case);
                }
            }
        }
    }

    for group in &mut contents {
        let verdicts = group.members.iter().map(|&case| marks[case].verdict);
        group.passed = verdicts.filter(|&verdict| verdict == Verdict::AC).count();
    }
    contents
}

/// Appends `case` unless it is already the last item. A case can reach one group in several ways,
/// and cases are added in order, so this check is enough to keep `cases` free of duplicates.
fn push_unless_last(cases: &mut Vec<usize>, case: usize) {
    if cases.last() != Some(&case) {
        cases.push(case);
    }
}

impl GroupContents {
    /// Returns whether the group has selected cases, but an outer group ended before all of them.
    fn is_cut_off(&self) -> bool {
        self.counted.is_empty() && !self.members.is_empty()
    }
}

/// The data from which the groups of one solution are scored. Each `Vec` has an item for each
/// group, and the methods identify a group by its `index` in `Groups::all`.
struct Tally<'a> {
    groups: &'a Groups<'a>,
    /// The marks of the selected cases.
    marks: &'a [Mark<'a>],
    contents: Vec<GroupContents>,
    /// For each group, a group that it requires and that has failed, if there is one.
    failed_requirements: Vec<Option<usize>>,
    /// For each group, a group that it requires and that has unselected cases, if there is one.
    incomplete_requirements: Vec<Option<usize>>,
}

/// The result in one group, with the data that is needed to score the group around it.
struct GroupResult<'a> {
    tree: GroupTree,
    /// The result as an aggregator sees it.
    mark: Mark<'a>,
    /// Whether the group offers points, of its own or as the sum of its inner groups.
    has_points: bool,
}

/// The points of one group while it is scored. `None` means that the number is unknown, or that
/// there is none.
struct PartlyKnownPoints {
    earned: Option<f64>,
    offered: Option<f64>,
}

impl<'a> Tally<'a> {
    /// Scores the group at `index`, after scoring all the groups inside it.
    fn score_group(&self, index: usize, aggregate: Aggregate<'_>) -> GroupResult<'a> {
        let group = self.groups.all[index];
        let contents = &self.contents[index];
        let mut inner = Vec::new();
        for &inner_index in &contents.inner_groups {
            inner.push(self.score_group(inner_index, aggregate));
        }

        // A group whose inner groups have points earns their sum in place of points of its own, so
        // that no point counts twice.
        let sums_inner_groups =
            group.scoring != Scoring::Custom && inner.iter().any(|result| result.has_points);
        let kept_share = if sums_inner_groups {
            self.kept_share_of_inner_points(index, &inner)
        } else {
            Some(1.0)
        };
        inner.retain(|result| !result.tree.members.is_empty());

        let points = if sums_inner_groups {
            sum_inner_points(&inner, kept_share)
        } else {
            PartlyKnownPoints {
                earned: self.earned_points(index, &inner, aggregate),
                offered: group.points,
            }
        };
        let earned = points.earned.map(round_points);
        let offered = points.offered.map(round_points);

        let failed_requirement = self.failed_requirements[index];
        GroupResult {
            mark: Mark {
                name: &group.name,
                verdict: self.verdict_of_group(index),
                score: earned.map(Score::Raw),
            },
            has_points: sums_inner_groups || group.points.is_some(),
            tree: GroupTree {
                group: group.clone(),
                members: contents.members.clone(),
                passed: contents.passed,
                points: earned
                    .zip(offered)
                    .map(|(earned, offered)| Points { earned, offered }),
                failed_requirement: failed_requirement
                    .map(|required| self.groups.all[required].name.clone()),
                is_cut_off: contents.is_cut_off(),
                has_own_failure: kept_share.is_some_and(|share| share < 1.0),
                inner: inner.into_iter().map(|result| result.tree).collect(),
            },
        }
    }

    /// Returns the first verdict among the counted cases of the group at `index` that is neither
    /// `AC` nor `PC`. Returns `AC` if there is no such verdict.
    fn verdict_of_group(&self, index: usize) -> Verdict {
        self.counted_marks(index)
            .map(|mark| mark.verdict)
            .find(|verdict| !matches!(verdict, Verdict::AC | Verdict::PC))
            .unwrap_or(Verdict::AC)
    }

    /// Returns the marks of the cases that count in the group at `index`.
    fn counted_marks(&self, index: usize) -> impl Iterator<Item = Mark<'a>> {
        let counted = &self.contents[index].counted;
        counted.iter().map(|&case| self.marks[case])
    }

    /// Returns whether all the cases of the group at `index` are selected.
    fn is_fully_selected(&self, index: usize) -> bool {
        self.contents[index].members.len() >= self.groups.all[index].cases
    }

    /// Returns the points earned in the group at `index`, which does not sum its `inner` groups.
    /// Returns `None` if the group has no points, or if unselected cases could change them.
    fn earned_points(
        &self,
        index: usize,
        inner: &[GroupResult<'a>],
        aggregate: Aggregate<'_>,
    ) -> Option<f64> {
        if self.failed_requirements[index].is_some() || self.contents[index].is_cut_off() {
            return Some(0.0);
        }

        let group = self.groups.all[index];
        let earned = if group.scoring == Scoring::Custom && self.is_fully_selected(index) {
            aggregate(group, &self.marks_for_aggregator(index, inner))?
        } else {
            self.points_from_cases(index)?
        };

        // An unselected case of a required group could fail, and so take the points away.
        if self.incomplete_requirements[index].is_some() && earned != 0.0 {
            return None;
        }
        Some(earned)
    }

    /// Returns the marks of the cases and the `inner` groups directly in the group at `index`.
    /// The marks are in natural order, and stop where the group has ended.
    fn marks_for_aggregator(&self, index: usize, inner: &[GroupResult<'a>]) -> Vec<Mark<'a>> {
        let direct_cases = &self.contents[index].direct;
        let mut marks: Vec<Mark<'a>> = direct_cases.iter().map(|&case| self.marks[case]).collect();
        for result in inner {
            if !result.tree.is_cut_off {
                marks.push(result.mark);
            }
        }
        marks.sort_by(|left, right| natural_order(left.name, right.name));
        marks
    }

    /// Returns the points that the group at `index` earns from its cases by its `scoring` rule.
    /// Shares are multiplied by the group's points, and raw scores are points themselves.
    ///
    /// Returns `None` if unselected cases could change the points, if the group has no points to
    /// multiply, or if only the aggregator can score the group.
    fn points_from_cases(&self, index: usize) -> Option<f64> {
        let group = self.groups.all[index];
        let contents = &self.contents[index];
        let member_count = contents.members.len();
        let has_raw_scores = self
            .counted_marks(index)
            .any(|mark| matches!(mark.score, Some(Score::Raw(_))));
        let scores: Vec<f64> = self
            .counted_marks(index)
            .map(|mark| mark.score.map_or(0.0, Score::number))
            .collect();

        let is_certainly_zero = match group.scoring {
            Scoring::All => {
                let has_failed_case = contents.passed < member_count;
                let has_uncounted_case = scores.len() < member_count;
                has_failed_case || has_uncounted_case
            }
            Scoring::Min => !has_raw_scores && scores.contains(&0.0),
            Scoring::Sum | Scoring::Mean | Scoring::Max | Scoring::Custom => false,
        };
        if is_certainly_zero {
            return Some(0.0);
        }
        if !self.is_fully_selected(index) {
            return None;
        }

        // `Iterator::sum` would give -0.0 for an empty list.
        let sum = scores.iter().fold(0.0, |sum, score| sum + score);
        let combined = match group.scoring {
            Scoring::All => return group.points,
            Scoring::Custom => return None,
            Scoring::Min => scores.into_iter().reduce(f64::min)?,
            Scoring::Max => scores.into_iter().reduce(f64::max)?,
            Scoring::Sum if has_raw_scores => sum,
            Scoring::Sum => sum / member_count.max(1) as f64,
            Scoring::Mean => sum / scores.len().max(1) as f64,
        };
        if has_raw_scores {
            Some(combined)
        } else {
            group.points.map(|points| points * combined)
        }
    }

    /// Returns the share, from 0 to 1, that the group at `index` keeps of the points of its `inner`
    /// groups.
    ///
    /// The group's *own cases* decide the share. They are the cases that it holds or includes, and
    /// that no inner group scores. Returns `None` if an unselected case may be an own case, and so
    /// could still lower the share.
    fn kept_share_of_inner_points(&self, index: usize, inner: &[GroupResult<'_>]) -> Option<f64> {
        // The cases that a problem has outside its groups, such as its samples, affect no points.
        if index == self.groups.whole() {
            return Some(1.0);
        }
        let group = self.groups.all[index];
        let members = &self.contents[index].members;

        let mut scored_inside: HashSet<usize> = HashSet::new();
        let mut unselected_inside = 0;
        for result in inner.iter().filter(|result| result.has_points) {
            let tree = &result.tree;
            scored_inside.extend(&tree.members);
            unselected_inside += tree.group.cases.saturating_sub(tree.members.len());
        }
        // A case that the group includes from outside is its own case, even if an inner group
        // includes that case too.
        scored_inside.retain(|&case| !self.includes_from_outside(index, case));

        let mut share = 1.0_f64;
        for &case in members {
            if !scored_inside.contains(&case) {
                share = share.min(share_left_by_own_case(self.marks[case], group.scoring));
            }
        }

        let unselected = group.cases.saturating_sub(members.len());
        let has_own_cases = scored_inside.len() < members.len() || !group.includes.is_empty();
        let may_miss_own_case = unselected > unselected_inside || (unselected > 0 && has_own_cases);
        if may_miss_own_case && share != 0.0 {
            return None;
        }
        Some(share)
    }

    /// Returns whether the group at `index` has `case` through its `includes`, while the case lies
    /// outside the group's folder. `case` is an index into the marks.
    fn includes_from_outside(&self, index: usize, case: usize) -> bool {
        let direct_groups = self.groups.direct_groups_of(self.marks[case].name);
        // The first direct group is the innermost one whose folder holds the case.
        let group_of_folder = direct_groups[0];
        let is_in_folder = self
            .groups
            .outwards(group_of_folder)
            .any(|level| level == index);
        direct_groups.contains(&index) && !is_in_folder
    }
}

/// Returns the share of its inner groups' points that a group with this `scoring` can keep, given
/// the `mark` of a case that no inner group scores. Only `Scoring::Min` accepts partial credit.
fn share_left_by_own_case(mark: Mark<'_>, scoring: Scoring) -> f64 {
    if mark.verdict == Verdict::AC {
        return 1.0;
    }
    match mark.score {
        Some(Score::Share(share)) if scoring == Scoring::Min => share,
        _ => 0.0,
    }
}

/// Adds up the points of those `inner` groups whose points are known, and multiplies the earned
/// points by `kept_share`. If the share is unknown, the earned points are unknown too.
fn sum_inner_points(inner: &[GroupResult<'_>], kept_share: Option<f64>) -> PartlyKnownPoints {
    let mut earned_parts = Vec::new();
    let mut offered_parts = Vec::new();
    for result in inner {
        if let Some(Points { earned, offered }) = result.tree.points {
            earned_parts.push(earned);
            offered_parts.push(offered);
        }
    }
    if earned_parts.is_empty() {
        return PartlyKnownPoints {
            earned: None,
            offered: None,
        };
    }

    let earned_sum: f64 = earned_parts.iter().sum();
    PartlyKnownPoints {
        earned: kept_share.map(|share| earned_sum * share),
        offered: Some(offered_parts.iter().sum()),
    }
}

/// Rounds `points` to nine decimal places. That removes the error in the last digits that decimal
/// fractions bring, so that 70 × 0.1 is exactly 7.
fn round_points(points: f64) -> f64 {
    /// An `f64` of this size or more has hardly any digits after the ninth decimal place.
    const TOO_LARGE_TO_ROUND: f64 = 1e6;

    if points.abs() < TOO_LARGE_TO_ROUND {
        (points * 1e9).round() / 1e9
    } else {
        points
    }
}
