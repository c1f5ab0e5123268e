//! The one place where the scores of cases become points.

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
        marks.iter().for_each(|mark| cutoffs.note(mark.name, mark.verdict));
        let groups = &cutoffs.groups;
        let mut nodes = vec![Node::default(); groups.all.len()];
        for at in 0..groups.whole() {
            groups.outwards(at).skip(1).take(1).for_each(|outer| nodes[outer].inner.push(at));
        }
        for (index, mark) in marks.iter().enumerate() {
            let add =
                |list: &mut Vec<usize>| list.extend((list.last() != Some(&index)).then_some(index));
            for home in groups.homes(mark.name) {
                groups.outwards(home).for_each(|at| add(&mut nodes[at].members));
                if cutoffs.counts_in(home, mark.name) {
                    groups.outwards(home).for_each(|at| add(&mut nodes[at].counted));
                    add(&mut nodes[home].direct);
                }
            }
        }
        for node in &mut nodes {
            node.passed =
                node.members.iter().filter(|&&it| marks[it].verdict == Verdict::AC).count();
        }
        Tally { groups, marks, nodes }.settle(groups.whole(), aggregate).tree
    }

    /// Every group below this one, each before those inside it.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        self.inner.iter().flat_map(|it| [vec![it], it.descendants()]).flatten().collect()
    }
}

impl<'a> Tally<'a> {
    fn settle(&self, at: usize, aggregate: Aggregate<'_>) -> Settled<'a> {
        let (group, node) = (self.groups.all[at], &self.nodes[at]);
        let mut inner = Vec::from_iter(node.inner.iter().map(|&it| self.settle(it, aggregate)));
        let is_sum = group.scoring != Scoring::Custom && inner.iter().any(|it| it.is_scored);
        inner.retain(|it| !it.tree.members.is_empty());

        let required = self.groups.required(at).into_iter();
        let failed =
            required.clone().find(|&it| self.nodes[it].passed < self.nodes[it].members.len());
        let is_cut_off = node.counted.is_empty() && !node.members.is_empty();
        let (earned, offered) = if is_sum {
            // No point counts twice.
            let each = inner.iter().filter_map(|it| it.tree.points);
            each.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).unzip()
        } else if failed.is_some() || is_cut_off {
            (Some(0.0), group.points)
        } else {
            let earned = match group.scoring {
                Scoring::Custom if self.is_whole(at) => {
                    aggregate(group, &self.children(node, &inner))
                }
                _ => self.earned(at),
            };
            let is_free = required.clone().all(|it| self.is_whole(it));
            (earned.filter(|&earned| is_free || earned == 0.0), group.points)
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
                inner: inner.into_iter().map(|it| it.tree).collect(),
            },
        }
    }

    /// Whether all the cases of a group are selected.
    fn is_whole(&self, at: usize) -> bool {
        self.nodes[at].members.len() >= self.groups.all[at].cases
    }

    /// The cases and the groups directly in a group, in order and up to its end.
    fn children(&self, node: &Node, inner: &[Settled<'a>]) -> Vec<Mark<'a>> {
        let groups = inner.iter().filter(|it| !it.tree.is_cut_off).map(|it| it.mark);
        let mut all = Vec::from_iter(node.direct.iter().map(|&it| self.marks[it]).chain(groups));
        all.sort_by(|a, b| natural_order(a.name, b.name));
        all
    }

    /// What a group earns from its cases, unless those left out would decide it. Shares are of its
    /// points, and raw scores are points themselves.
    fn earned(&self, at: usize) -> Option<f64> {
        let (group, node) = (self.groups.all[at], &self.nodes[at]);
        let marks = node.counted.iter().map(|&it| self.marks[it]);
        let is_raw = marks.clone().any(|it| matches!(it.score, Some(Score::Raw(_))));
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
        if is_raw { Some(number) } else { group.points.map(|points| points * number) }
    }
}

/// Without the error in the last digits that decimal fractions bring: 70 × 0.1 is 7.
fn tidy(points: f64) -> f64 {
    if points.abs() < 1e6 { (points * 1e9).round() / 1e9 } else { points }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::OnReject;

    fn group(name: &str, points: f64, scoring: Scoring) -> Group {
        Group { name: name.into(), points: Some(points), scoring, ..Group::default() }
    }

    /// What each group earns and then the total, where only the first `selected` cases are judged.
    fn earned(
        mut groups: Vec<Group>,
        scores: &[(&str, Score)],
        selected: usize,
    ) -> Vec<Option<f64>> {
        let whole = Group::default();
        let counts = Groups::new(&groups, &whole).count(scores.iter().map(|it| it.0));
        groups.iter_mut().zip(counts).for_each(|(group, count)| group.cases = count);
        let mark = |&(name, score): &(_, Score)| Mark {
            name,
            verdict: score.verdict(),
            score: Some(score),
        };
        let marks = Vec::from_iter(scores.iter().take(selected).map(mark));
        let double = &mut |_: &Group, marks: &[Mark<'_>]| Some(2.0 * marks[0].score?.number());
        let tree = GroupTree::new(Groups::new(&groups, &whole), &marks, double);
        tree.descendants().into_iter().chain([&tree]).map(|it| it.points.map(|it| it.0)).collect()
    }

    fn shares(scores: &[(&'static str, f64)]) -> Vec<(&'static str, Score)> {
        scores.iter().map(|&(name, share)| (name, Score::Share(share))).collect()
    }

    #[test]
    fn each_rule_has_its_points_with_and_without_a_break() {
        use Scoring::*;
        let scores = shares(&[("a/1", 0.5), ("a/2", 0.25), ("a/3", 0.0), ("a/4", 1.0)]);
        let row = |on_reject, scores: &[_]| {
            [All, Min, Sum, Mean, Max].map(|it| {
                earned(vec![Group { on_reject, ..group("a", 16.0, it) }], scores, 9)[0].unwrap()
            })
        };
        assert_eq!(row(OnReject::Continue, &scores), [0.0, 0.0, 7.0, 7.0, 16.0]);
        assert_eq!(row(OnReject::Break, &scores), [0.0, 0.0, 3.0, 4.0, 8.0]);
        assert_eq!(row(OnReject::Break, &scores[..2]), [0.0, 4.0, 6.0, 6.0, 8.0]);
        let raw = [("a/1", Score::Raw(3.0)), ("a/2", Score::Raw(5.0))];
        assert_eq!(row(OnReject::Continue, &raw), [16.0, 3.0, 8.0, 4.0, 5.0]);
    }

    #[test]
    fn decimal_fractions_give_decimal_points() {
        let groups = vec![group("a", 70.0, Scoring::Min), group("b", 0.1, Scoring::All)];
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
        assert_eq!(chain(|it| &mut it.includes), [3.0, 4.5, 5.0, 12.5].map(Some));
        assert_eq!(chain(|it| &mut it.requires), [3.0, 0.0, 0.0, 3.0].map(Some));
    }

    #[test]
    fn an_outer_group_sums_or_breaks_or_asks_its_aggregator() {
        let scores = shares(&[("s/a/1", 1.0), ("s/b/1", 0.0), ("s/b/2", 1.0), ("s/c/1", 1.0)]);
        let with = |outer| {
            let inner = ["s/a", "s/b", "s/c"].map(|name| group(name, 10.0, Scoring::Sum));
            earned([outer].into_iter().chain(inner).collect(), &scores, 9)
        };
        let outer = group("s", 100.0, Scoring::All);
        assert_eq!(with(outer.clone()), [25.0, 10.0, 5.0, 10.0, 25.0].map(Some));
        assert_eq!(
            with(Group { on_reject: OnReject::Break, ..outer }),
            [15.0, 10.0, 5.0, 0.0, 15.0].map(Some)
        );
        assert_eq!(
            with(group("s", 100.0, Scoring::Custom)),
            [20.0, 10.0, 5.0, 10.0, 20.0].map(Some)
        );
    }

    #[test]
    fn points_are_withheld_while_a_case_left_out_could_change_them() {
        let first = |scoring, share| {
            earned(vec![group("a", 8.0, scoring)], &shares(&[("a/1", share), ("a/2", 1.0)]), 1)[0]
        };
        assert_eq!([1.0, 0.5, 0.0].map(|it| first(Scoring::All, it)), [None, Some(0.0), Some(0.0)]);
        assert_eq!([1.0, 0.5, 0.0].map(|it| first(Scoring::Min, it)), [None, None, Some(0.0)]);
        assert_eq!(first(Scoring::Sum, 0.0), None);
    }
}
