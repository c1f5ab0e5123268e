//! The one place where the scores of cases become points.

use std::collections::HashSet;

use super::{Cutoffs, Ending, Group, Groups, Score, Scoring, Verdict};
use crate::support::text::natural_order;

/// What scoring needs to know of one result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark<'a> {
    /// That of a case, or for an aggregator also of a group.
    pub name: &'a str,
    pub verdict: Verdict,
    pub score: Option<Score>,
}

/// Gives the points of a group with `scoring = "custom"`, from the cases and groups directly in it.
pub(crate) type Aggregate<'a> = &'a mut dyn FnMut(&Group, &[Mark<'_>]) -> Option<f64>;

/// How a solution fared in one group, or at the root in the whole problem.
#[derive(Debug, Default)]
pub(crate) struct GroupTree {
    pub group: Group,
    /// The places of its selected cases among the marks, and how many of them got full credit.
    pub members: Vec<usize>,
    pub passed: usize,
    /// Earned and on offer. `None` if it has no points, or the cases left out would decide them.
    pub points: Option<(f64, f64)>,
    /// A group that it requires, and that has not passed.
    pub lacks: Option<String>,
    /// Whether a group before it has ended the one around them.
    pub is_cut_off: bool,
    /// Whether a case that none of its inner groups scores has cost it the sum of their points.
    pub has_own_failure: bool,
    /// The groups directly inside it, apart from those of which nothing was selected.
    pub inner: Vec<GroupTree>,
}

/// A group while its tree is being made. Cases are places among the marks.
#[derive(Clone, Default)]
struct Node {
    members: Vec<usize>,
    /// The members that come before its end, and those of them that are in no group further in.
    counted: Vec<usize>,
    direct: Vec<usize>,
    passed: usize,
    inner: Vec<usize>,
}

struct Tally<'a> {
    groups: &'a Groups<'a>,
    marks: &'a [Mark<'a>],
    nodes: Vec<Node>,
    /// For each group, one that it requires and that has failed.
    failed_requirements: Vec<Option<usize>>,
    /// For each group, one that it requires and of which some cases are not selected.
    open_requirements: Vec<Option<usize>>,
}

/// A finished group, with what the one around it needs.
struct Settled<'a> {
    tree: GroupTree,
    mark: Mark<'a>,
    /// Whether it or any group below it has points.
    is_scored: bool,
}

impl GroupTree {
    /// The root, given a mark for each selected case, in order.
    pub(crate) fn new(groups: Groups<'_>, marks: &[Mark<'_>], aggregate: Aggregate<'_>) -> Self {
        let mut cutoffs = Cutoffs::new(groups, Ending::AsStated);
        marks
            .iter()
            .for_each(|mark| cutoffs.note(mark.name, mark.verdict));
        let groups = &cutoffs.groups;
        let mut nodes = vec![Node::default(); groups.all.len()];
        for at in 0..groups.whole() {
            groups
                .outwards(at)
                .skip(1)
                .take(1)
                .for_each(|outer| nodes[outer].inner.push(at));
        }
        for (index, mark) in marks.iter().enumerate() {
            let add =
                |list: &mut Vec<usize>| list.extend((list.last() != Some(&index)).then_some(index));
            for home in groups.homes(mark.name) {
                groups
                    .outwards(home)
                    .for_each(|at| add(&mut nodes[at].members));
                if cutoffs.counts_in(home, mark.name) {
                    groups
                        .outwards(home)
                        .for_each(|at| add(&mut nodes[at].counted));
                    add(&mut nodes[home].direct);
                }
            }
        }
        for node in &mut nodes {
            node.passed = node
                .members
                .iter()
                .filter(|&&it| marks[it].verdict == Verdict::AC)
                .count();
        }
        let failed_requirements =
            groups.required_where(|at| nodes[at].passed < nodes[at].members.len());
        let open_requirements =
            groups.required_where(|at| nodes[at].members.len() < groups.all[at].cases);
        let tally = Tally {
            groups,
            marks,
            nodes,
            failed_requirements,
            open_requirements,
        };
        tally.settle(groups.whole(), aggregate).tree
    }

    /// Every group below this one, each before those inside it.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        self.inner
            .iter()
            .flat_map(|it| [vec![it], it.descendants()])
            .flatten()
            .collect()
    }
}

impl<'a> Tally<'a> {
    fn settle(&self, at: usize, aggregate: Aggregate<'_>) -> Settled<'a> {
        let (group, node) = (self.groups.all[at], &self.nodes[at]);
        let mut inner = Vec::from_iter(node.inner.iter().map(|&it| self.settle(it, aggregate)));
        let is_sum = group.scoring != Scoring::Custom && inner.iter().any(|it| it.is_scored);
        let own_share = if is_sum {
            self.own_share(at, &inner)
        } else {
            Some(1.0)
        };
        inner.retain(|it| !it.tree.members.is_empty());

        let failed = self.failed_requirements[at];
        let is_cut_off = node.counted.is_empty() && !node.members.is_empty();
        let (earned, offered) = if is_sum {
            // No point counts twice.
            let each = inner.iter().filter_map(|it| it.tree.points);
            let (sum, offered) = each.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).unzip();
            (sum.zip(own_share).map(|(sum, share)| sum * share), offered)
        } else if failed.is_some() || is_cut_off {
            (Some(0.0), group.points)
        } else {
            let earned = match group.scoring {
                Scoring::Custom if self.is_whole(at) => {
                    aggregate(group, &self.children(node, &inner))
                }
                _ => self.earned(at),
            };
            let is_free = self.open_requirements[at].is_none();
            (
                earned.filter(|&earned| is_free || earned == 0.0),
                group.points,
            )
        };
        let [earned, offered] = [earned, offered].map(|it| it.map(tidy));
        let mut verdicts = node.counted.iter().map(|&it| self.marks[it].verdict);
        let verdict = verdicts.find(|it| !matches!(it, Verdict::AC | Verdict::PC));
        Settled {
            mark: Mark {
                name: &group.name,
                verdict: verdict.unwrap_or(Verdict::AC),
                score: earned.map(Score::Raw),
            },
            is_scored: is_sum || group.points.is_some(),
            tree: GroupTree {
                group: group.clone(),
                members: node.members.clone(),
                passed: node.passed,
                points: earned.zip(offered),
                lacks: failed.map(|it| self.groups.all[it].name.clone()),
                is_cut_off,
                has_own_failure: own_share.is_some_and(|share| share < 1.0),
                inner: inner.into_iter().map(|it| it.tree).collect(),
            },
        }
    }

    /// How much a group keeps of the sum of its `inner` groups, by the cases that it holds or includes
    /// outside of those. `None` if a case that is left out may be one of them.
    fn own_share(&self, at: usize, inner: &[Settled<'_>]) -> Option<f64> {
        // What a problem has outside its groups, such as its samples, is worth nothing.
        if at == self.groups.whole() {
            return Some(1.0);
        }
        let group = self.groups.all[at];
        let members = &self.nodes[at].members;
        let mut scored = HashSet::<usize>::new();
        let mut left_out_inside = 0;
        for Settled { tree, .. } in inner.iter().filter(|settled| settled.is_scored) {
            scored.extend(&tree.members);
            left_out_inside += tree.group.cases.saturating_sub(tree.members.len());
        }
        // What the group includes from outside is its own, although an inner one may include it too.
        scored.retain(|&member| {
            let homes = self.groups.homes(self.marks[member].name);
            let is_inside = self.groups.outwards(homes[0]).any(|outer| outer == at);
            !homes.contains(&at) || is_inside
        });
        let mut share = 1.0_f64;
        for member in members.iter().filter(|member| !scored.contains(member)) {
            share = share.min(match self.marks[*member] {
                Mark {
                    verdict: Verdict::AC,
                    ..
                } => 1.0,
                Mark {
                    score: Some(Score::Share(own)),
                    ..
                } if group.scoring == Scoring::Min => own,
                _ => 0.0,
            });
        }
        let left_out = group.cases.saturating_sub(members.len());
        let has_own = scored.len() < members.len() || !group.includes.is_empty();
        let is_open = left_out > left_out_inside || (left_out > 0 && has_own);
        (share == 0.0 || !is_open).then_some(share)
    }

    /// Whether all the cases of a group are selected.
    fn is_whole(&self, at: usize) -> bool {
        self.nodes[at].members.len() >= self.groups.all[at].cases
    }

    /// The cases and the groups directly in a group, in order and up to its end.
    fn children(&self, node: &Node, inner: &[Settled<'a>]) -> Vec<Mark<'a>> {
        let groups = inner
            .iter()
            .filter(|it| !it.tree.is_cut_off)
            .map(|it| it.mark);
        let mut all = Vec::from_iter(node.direct.iter().map(|&it| self.marks[it]).chain(groups));
        all.sort_by(|a, b| natural_order(a.name, b.name));
        all
    }

    /// What a group earns from its cases, unless those left out would decide it. Shares are of its
    /// points, and raw scores are points themselves.
    fn earned(&self, at: usize) -> Option<f64> {
        let (group, node) = (self.groups.all[at], &self.nodes[at]);
        let marks = node.counted.iter().map(|&it| self.marks[it]);
        let is_raw = marks
            .clone()
            .any(|it| matches!(it.score, Some(Score::Raw(_))));
        let numbers = marks.clone().map(|it| it.score.map_or(0.0, Score::number));
        let is_lost = match group.scoring {
            Scoring::All => {
                node.passed < node.members.len() || node.counted.len() < node.members.len()
            }
            Scoring::Min => !is_raw && numbers.clone().any(|it| it == 0.0),
            _ => false,
        };
        if is_lost {
            return Some(0.0);
        } else if !self.is_whole(at) {
            return None;
        }
        let sum = numbers.clone().fold(0.0, |sum, it| sum + it);
        let number = match group.scoring {
            Scoring::All => return group.points,
            Scoring::Custom => return None,
            Scoring::Min => numbers.reduce(f64::min)?,
            Scoring::Max => numbers.reduce(f64::max)?,
            Scoring::Sum if is_raw => sum,
            Scoring::Sum => sum / node.members.len().max(1) as f64,
            Scoring::Mean => sum / node.counted.len().max(1) as f64,
        };
        if is_raw {
            Some(number)
        } else {
            group.points.map(|points| points * number)
        }
    }
}

/// Without the error in the last digits that decimal fractions bring: 70 × 0.1 is 7.
fn tidy(points: f64) -> f64 {
    if points.abs() < 1e6 {
        (points * 1e9).round() / 1e9
    } else {
        points
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::OnReject;

    fn group(name: &str, points: f64, scoring: Scoring) -> Group {
        Group {
            name: name.into(),
            points: Some(points),
            scoring,
            ..Group::default()
        }
    }

    /// What each group earns and then the total, where only the first `selected` cases are judged.
    fn earned(
        mut groups: Vec<Group>,
        scores: &[(&str, Score)],
        selected: usize,
    ) -> Vec<Option<f64>> {
        let whole = Group::default();
        let counts = Groups::new(&groups, &whole).count(scores.iter().map(|it| it.0));
        groups
            .iter_mut()
            .zip(counts)
            .for_each(|(group, count)| group.cases = count);
        let mark = |&(name, score): &(_, Score)| Mark {
            name,
            verdict: score.verdict(),
            score: Some(score),
        };
        let marks = Vec::from_iter(scores.iter().take(selected).map(mark));
        let double = &mut |_: &Group, marks: &[Mark<'_>]| Some(2.0 * marks[0].score?.number());
        let tree = GroupTree::new(Groups::new(&groups, &whole), &marks, double);
        tree.descendants()
            .into_iter()
            .chain([&tree])
            .map(|it| it.points.map(|it| it.0))
            .collect()
    }

    fn shares(scores: &[(&'static str, f64)]) -> Vec<(&'static str, Score)> {
        scores
            .iter()
            .map(|&(name, share)| (name, Score::Share(share)))
            .collect()
    }

    #[test]
    fn each_rule_has_its_points_with_and_without_a_break() {
        use Scoring::*;
        let scores = shares(&[("a/1", 0.5), ("a/2", 0.25), ("a/3", 0.0), ("a/4", 1.0)]);
        let row = |on_reject, scores: &[_]| {
            [All, Min, Sum, Mean, Max].map(|it| {
                earned(
                    vec![Group {
                        on_reject,
                        ..group("a", 16.0, it)
                    }],
                    scores,
                    9,
                )[0]
                .unwrap()
            })
        };
        assert_eq!(row(OnReject::Continue, &scores), [0.0, 0.0, 7.0, 7.0, 16.0]);
        assert_eq!(row(OnReject::Break, &scores), [0.0, 0.0, 3.0, 4.0, 8.0]);
        assert_eq!(
            row(OnReject::Break, &scores[..2]),
            [0.0, 4.0, 6.0, 6.0, 8.0]
        );
        let raw = [("a/1", Score::Raw(3.0)), ("a/2", Score::Raw(5.0))];
        assert_eq!(row(OnReject::Continue, &raw), [16.0, 3.0, 8.0, 4.0, 5.0]);
    }

    #[test]
    fn decimal_fractions_give_decimal_points() {
        let groups = vec![
            group("a", 70.0, Scoring::Min),
            group("b", 0.1, Scoring::All),
        ];
        assert_eq!(
            earned(groups, &shares(&[("a/1", 0.07), ("b/1", 1.0)]), 9),
            [4.9, 0.1, 5.0].map(Some)
        );
    }

    #[test]
    fn includes_and_requires_reach_through_other_groups() {
        let scores = shares(&[("a/1", 0.5), ("b/1", 1.0), ("c/1", 1.0)]);
        let chain = |link: fn(&mut Group) -> &mut Vec<String>| {
            let mut groups = ["a", "b", "c"].map(|name| group(name, 6.0, Scoring::Sum));
            link(&mut groups[1]).push("a".into());
            link(&mut groups[2]).push("b".into());
            earned(groups.into(), &scores, 9)
        };
        assert_eq!(
            chain(|it| &mut it.includes),
            [3.0, 4.5, 5.0, 12.5].map(Some)
        );
        assert_eq!(chain(|it| &mut it.requires), [3.0, 0.0, 0.0, 3.0].map(Some));
    }

    #[test]
    fn an_outer_group_sums_or_breaks_or_asks_its_aggregator() {
        let scores = shares(&[
            ("s/a/1", 1.0),
            ("s/b/1", 0.0),
            ("s/b/2", 1.0),
            ("s/c/1", 1.0),
        ]);
        let with = |outer| {
            let inner = ["s/a", "s/b", "s/c"].map(|name| group(name, 10.0, Scoring::Sum));
            earned([outer].into_iter().chain(inner).collect(), &scores, 9)
        };
        let outer = group("s", 100.0, Scoring::All);
        assert_eq!(with(outer.clone()), [25.0, 10.0, 5.0, 10.0, 25.0].map(Some));
        assert_eq!(
            with(Group {
                on_reject: OnReject::Break,
                ..outer
            }),
            [15.0, 10.0, 5.0, 0.0, 15.0].map(Some)
        );
        assert_eq!(
            with(group("s", 100.0, Scoring::Custom)),
            [20.0, 10.0, 5.0, 10.0, 20.0].map(Some)
        );
    }

    #[test]
    fn what_an_outer_group_holds_or_includes_can_cost_it_the_sum() {
        let with = |scoring, own: f64, included: f64, selected| {
            let includes = vec!["t".into()];
            let outer = Group {
                name: "s".into(),
                scoring,
                includes,
                ..Group::default()
            };
            let groups = vec![
                outer,
                group("s/a", 90.0, Scoring::All),
                group("t", 10.0, Scoring::All),
            ];
            let scores = shares(&[("s/1", own), ("s/a/1", 1.0), ("t/1", included)]);
            earned(groups, &scores, selected)
        };
        assert_eq!(
            with(Scoring::All, 1.0, 1.0, 3),
            [90.0, 90.0, 10.0, 100.0].map(Some)
        );
        assert_eq!(
            with(Scoring::All, 1.0, 0.0, 3),
            [0.0, 90.0, 0.0, 0.0].map(Some)
        );
        assert_eq!(
            with(Scoring::All, 0.5, 1.0, 3),
            [0.0, 90.0, 10.0, 10.0].map(Some)
        );
        assert_eq!(
            with(Scoring::Min, 0.5, 1.0, 3),
            [45.0, 90.0, 10.0, 55.0].map(Some)
        );
        assert_eq!(with(Scoring::All, 1.0, 1.0, 2)[0], None);
    }

    #[test]
    fn what_an_outer_group_includes_counts_although_an_inner_one_includes_it_too() {
        let including = |group| Group {
            includes: vec!["t".into()],
            ..group
        };
        let groups = vec![
            including(Group {
                name: "s".into(),
                ..Group::default()
            }),
            including(group("s/a", 10.0, Scoring::All)),
            group("s/b", 80.0, Scoring::All),
            group("t", 10.0, Scoring::All),
        ];
        let scores = shares(&[("s/a/1", 1.0), ("s/b/1", 1.0), ("t/1", 0.0)]);
        assert_eq!(
            earned(groups, &scores, 3),
            [0.0, 0.0, 80.0, 0.0, 0.0].map(Some)
        );
    }

    #[test]
    fn a_failure_reaches_the_end_of_a_long_chain() {
        let names: Vec<String> = (0..5000).map(|number| format!("{number}/1")).collect();
        let mut groups = Vec::new();
        let mut scores = Vec::new();
        for (number, name) in names.iter().enumerate() {
            let requires = number.checked_sub(1).iter().map(usize::to_string).collect();
            groups.push(Group {
                requires,
                ..group(&number.to_string(), 1.0, Scoring::All)
            });
            scores.push((
                name.as_str(),
                Score::Share(if number == 7 { 0.0 } else { 1.0 }),
            ));
        }
        assert_eq!(earned(groups, &scores, 5000).last(), Some(&Some(7.0)));
    }

    #[test]
    fn points_are_withheld_while_a_case_left_out_could_change_them() {
        let first = |scoring, share| {
            earned(
                vec![group("a", 8.0, scoring)],
                &shares(&[("a/1", share), ("a/2", 1.0)]),
                1,
            )[0]
        };
        assert_eq!(
            [1.0, 0.5, 0.0].map(|it| first(Scoring::All, it)),
            [None, Some(0.0), Some(0.0)]
        );
        assert_eq!(
            [1.0, 0.5, 0.0].map(|it| first(Scoring::Min, it)),
            [None, None, Some(0.0)]
        );
        assert_eq!(first(Scoring::Sum, 0.0), None);
    }
}
