//! Groups of cases, which nest as their folders do, and the points that they earn.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::support::text::enclosing;

/// A test set: the cases in one folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    pub name: String,
    pub points: Option<f64>,
    /// How many cases it has, whatever a filter selects.
    pub cases: usize,
}

/// The share of a case's credit that a solution has earned, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score(pub f64);

impl Score {
    pub(crate) const FULL: Self = Self(1.0);
}

/// How a solution fared in one group, or at the root in the whole problem.
#[derive(Debug, Default)]
pub(crate) struct GroupTree {
    pub group: Group,
    /// How many of its cases were selected, and how many of those got full credit.
    pub selected: usize,
    pub passed: usize,
    /// Earned and on offer. `None` if it has no points, or the cases left out would decide them.
    pub points: Option<(f64, f64)>,
    /// The groups directly inside it, apart from those of which nothing was selected.
    pub inner: Vec<GroupTree>,
}

/// A group while its tree is being made, with the places of those directly inside it.
struct Node {
    group: Group,
    selected: usize,
    passed: usize,
    inner: Vec<usize>,
}

impl Node {
    fn new(group: Group) -> Self {
        Self { group, selected: 0, passed: 0, inner: Vec::new() }
    }
}

impl GroupTree {
    /// The root above `groups`, given each selected case's name and score.
    pub(crate) fn new(groups: &[Group], cases: &[(&str, Option<Score>)]) -> Self {
        let places: HashMap<&str, usize> = groups.iter().map(|it| &*it.name).zip(0..).collect();
        // The root comes after the groups.
        let mut nodes =
            Vec::from_iter(groups.iter().cloned().chain([Group::default()]).map(Node::new));
        for (index, group) in groups.iter().enumerate() {
            let outer = enclosing(&group.name).skip(1).find_map(|name| places.get(name));
            nodes[outer.copied().unwrap_or(groups.len())].inner.push(index);
        }
        for (name, score) in cases {
            for index in
                enclosing(name).filter_map(|it| places.get(it).copied()).chain([groups.len()])
            {
                nodes[index].selected += 1;
                nodes[index].passed += usize::from(*score == Some(Score::FULL));
            }
        }
        Self::of(&nodes, groups.len()).0
    }

    /// With whether it or any group below it has points.
    fn of(nodes: &[Node], index: usize) -> (Self, bool) {
        let Node { ref group, selected, passed, ref inner } = nodes[index];
        let (mut inner, scored): (Vec<Self>, Vec<bool>) =
            inner.iter().map(|&it| Self::of(nodes, it)).unzip();
        inner.retain(|it| it.selected > 0);
        // A group with scored groups inside it earns their sum, so that no point counts twice.
        let points = if scored.contains(&true) {
            inner.iter().filter_map(|it| it.points).reduce(|a, b| (a.0 + b.0, a.1 + b.1))
        } else {
            let decided = selected == group.cases || passed < selected;
            let share = f64::from(passed == group.cases);
            group.points.filter(|_| decided).map(|points| (share * points, points))
        };
        let is_scored = scored.contains(&true) || group.points.is_some();
        (Self { group: group.clone(), selected, passed, points, inner }, is_scored)
    }

    /// Every group below this one, each before those inside it.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        self.inner.iter().flat_map(|it| [vec![it], it.descendants()]).flatten().collect()
    }
}
