//! Groups of cases, which nest as their folders do: which cases each counts, and where it ends.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Settings, Verdict};
use crate::support::text::{enclosing, natural_order};

/// A test set or subtask: the cases in one folder, and those that it includes. The whole problem is
/// one too, with no name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Group {
    pub name: String,
    pub points: Option<f64>,
    /// How many cases it has, whatever a filter selects.
    pub cases: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub scoring: Scoring,
    #[serde(skip_serializing_if = "is_default")]
    pub on_reject: OnReject,
    /// Groups, folders and cases that count here too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    /// The groups without which it earns nothing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// In a report: what the solution has earned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip)]
    pub aggregator_args: Vec<String>,
    /// What holds in it, with which an included case is validated.
    #[serde(skip)]
    pub settings: Settings,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How a group's points follow from the scores of its cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scoring {
    #[default]
    All,
    Min,
    Sum,
    Mean,
    Max,
    /// The problem's aggregator decides.
    Custom,
}

/// What a rejected case means for the rest of its group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnReject {
    #[default]
    Continue,
    /// The cases and groups after it do not count.
    Break,
}

/// A problem's groups by number, with the whole problem last.
pub(crate) struct Groups<'a> {
    pub all: Vec<&'a Group>,
    places: HashMap<&'a str, usize>,
    /// For each name in some `includes`, the groups that have it there.
    includers: HashMap<&'a str, Vec<usize>>,
    outer: Vec<Option<usize>>,
}

impl<'a> Groups<'a> {
    pub(crate) fn new(groups: &'a [Group], whole: &'a Group) -> Self {
        let places: HashMap<&str, usize> = groups.iter().map(|it| &*it.name).zip(0..).collect();
        let mut includers = HashMap::<&str, Vec<usize>>::new();
        for (at, group) in groups.iter().enumerate() {
            group
                .includes
                .iter()
                .for_each(|name| includers.entry(name).or_default().push(at));
        }
        let outer = groups.iter().map(|group| {
            let named = enclosing(&group.name)
                .skip(1)
                .find_map(|name| places.get(name));
            named.copied().or(Some(groups.len()))
        });
        let outer = outer.chain([None]).collect();
        Self {
            all: groups.iter().chain([whole]).collect(),
            places,
            includers,
            outer,
        }
    }

    pub(crate) fn whole(&self) -> usize {
        self.all.len() - 1
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// A group, and then each that it lies in.
    pub(crate) fn outwards(&self, group: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(group), |&at| self.outer[at])
    }

    /// The innermost group that holds a case, and then each that includes it.
    pub(crate) fn homes(&self, case: &str) -> Vec<usize> {
        let mut homes = vec![
            enclosing(case)
                .find_map(|it| self.find(it))
                .unwrap_or(self.whole()),
        ];
        let mut seen = HashSet::new();
        let mut names = vec![case];
        while let Some(name) = names.pop() {
            for &at in enclosing(name)
                .filter_map(|it| self.includers.get(it))
                .flatten()
            {
                if at != homes[0] && seen.insert(at) {
                    homes.push(at);
                    names.push(&self.all[at].name);
                }
            }
        }
        homes
    }

    /// Every group that has a case, once each.
    pub(crate) fn holders(&self, case: &str) -> Vec<usize> {
        let mut all = Vec::from_iter(
            self.homes(case)
                .into_iter()
                .flat_map(|it| self.outwards(it)),
        );
        all.sort_unstable();
        all.dedup();
        all
    }

    /// How many of these cases each group has.
    pub(crate) fn count<'c>(&self, cases: impl Iterator<Item = &'c str>) -> Vec<usize> {
        let mut counts = vec![0; self.all.len()];
        cases
            .flat_map(|case| self.holders(case))
            .for_each(|at| counts[at] += 1);
        counts
    }

    /// For each group, one that it requires and that passes `test`, if there is one. A group also
    /// requires what those that it requires do, and what those that it lies in do.
    pub(crate) fn required_where(&self, test: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut dependents = vec![Vec::new(); self.all.len()];
        for group in 0..self.all.len() {
            let names = self.outwards(group).flat_map(|at| &self.all[at].requires);
            for required in names.filter_map(|name| self.find(name)) {
                dependents[required].push(group);
            }
        }
        let mut found = vec![None; self.all.len()];
        let sources = (0..self.all.len()).filter(|&group| test(group));
        let mut open: VecDeque<(usize, usize)> = sources.map(|group| (group, group)).collect();
        while let Some((group, source)) = open.pop_front() {
            for &dependent in &dependents[group] {
                if found[dependent].is_none() {
                    found[dependent] = Some(source);
                    open.push_back((dependent, source));
                }
            }
        }
        found
    }
}

/// When a group ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// Where its `on_reject` says so.
    AsStated,
    /// Also at any failure after which its points cannot change.
    Eagerly,
}

/// Where one solution has ended each group, as its results come in order.
pub(crate) struct Cutoffs<'a> {
    pub groups: Groups<'a>,
    ending: Ending,
    /// The case, or the group directly inside, at which each has ended.
    ended: Vec<Option<&'a str>>,
    /// The groups that have one with points inside. A case outside of that does not settle those.
    around_points: HashSet<usize>,
}

impl<'a> Cutoffs<'a> {
    pub(crate) fn new(groups: Groups<'a>, ending: Ending) -> Self {
        let mut around_points = HashSet::new();
        for (at, group) in groups.all.iter().enumerate() {
            if group.points.is_some() {
                around_points.extend(groups.outwards(at).skip(1));
            }
        }
        Self {
            ended: vec![None; groups.all.len()],
            groups,
            ending,
            around_points,
        }
    }

    pub(crate) fn note(&mut self, case: &'a str, verdict: Verdict) {
        if !verdict.is_rejection() && verdict != Verdict::PC {
            return;
        }
        for home in self.groups.homes(case) {
            if !self.counts_in(home, case) {
                continue;
            }
            let is_settled = !self.around_points.contains(&home)
                && self
                    .groups
                    .outwards(home)
                    .all(|at| match self.groups.all[at].scoring {
                        Scoring::All => true,
                        scoring => scoring == Scoring::Min && verdict != Verdict::PC,
                    });
            let (mut is_eager, mut child) = (is_settled && self.ending == Ending::Eagerly, case);
            for at in self.groups.outwards(home) {
                let group = self.groups.all[at];
                if is_eager || (group.on_reject == OnReject::Break && verdict != Verdict::PC) {
                    let both = self.ended[at].into_iter().chain([child]);
                    self.ended[at] = both.min_by(|a, b| natural_order(a, b));
                }
                (is_eager, child) = (false, &group.name);
            }
        }
    }

    /// Whether a case comes before the end of its `home`, and that before the end of those around it.
    pub(crate) fn counts_in(&self, home: usize, case: &str) -> bool {
        let names = self
            .groups
            .outwards(home)
            .map(|at| &*self.groups.all[at].name);
        let mut steps = self
            .groups
            .outwards(home)
            .zip([case].into_iter().chain(names));
        steps.all(|(at, child)| self.ended[at].is_none_or(|end| natural_order(child, end).is_le()))
    }

    /// Whether any group still counts a case.
    pub(crate) fn counts(&self, case: &str) -> bool {
        self.groups
            .homes(case)
            .into_iter()
            .any(|home| self.counts_in(home, case))
    }
}
