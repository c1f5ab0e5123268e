//! Groups of cases, which nest as their folders do, and the points that they earn.

use serde::{Deserialize, Serialize};

use crate::support::text::is_within;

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

impl GroupTree {
    /// The root above `groups`, given each selected case's name and score.
    pub(crate) fn new(groups: &[Group], cases: &[(&str, Option<Score>)]) -> Self {
        Self::of(Group::default(), &Vec::from_iter(groups), cases)
    }

    fn of(group: Group, below: &[&Group], cases: &[(&str, Option<Score>)]) -> Self {
        let holds =
            |outer: &Group, it: &Group| outer.name != it.name && is_within(&it.name, &outer.name);
        let direct = below.iter().filter(|it| !below.iter().any(|outer| holds(outer, it)));
        let subtree = |&own: &&Group| {
            let below = Vec::from_iter(below.iter().copied().filter(|it| holds(own, it)));
            let cases =
                Vec::from_iter(cases.iter().copied().filter(|it| is_within(it.0, &own.name)));
            (!cases.is_empty()).then(|| Self::of(own.clone(), &below, &cases))
        };
        let inner: Vec<Self> = direct.filter_map(subtree).collect();
        let selected = cases.len();
        let passed = cases.iter().filter(|(_, score)| *score == Some(Score::FULL)).count();
        // A group with scored groups inside it earns their sum, so that no point counts twice.
        let points = if below.iter().any(|it| it.points.is_some()) {
            inner.iter().filter_map(|it| it.points).reduce(|a, b| (a.0 + b.0, a.1 + b.1))
        } else {
            let decided = selected == group.cases || passed < selected;
            let share = f64::from(passed == group.cases);
            group.points.filter(|_| decided).map(|points| (share * points, points))
        };
        Self { group, selected, passed, points, inner }
    }

    /// Every group below this one, each before those inside it.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        self.inner.iter().flat_map(|it| [vec![it], it.descendants()]).flatten().collect()
    }
}
