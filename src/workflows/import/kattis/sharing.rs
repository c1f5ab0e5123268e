//! Makes one case of those that a package links into several groups, so that it runs once.

use std::collections::{BTreeSet, HashMap};

use crate::model::{Case, CaseData, Content, Problem, SavedAnswer, Scoring, Settings};
use crate::support::text::natural_order;

fn folder(case: &Case) -> &str {
    case.name.rsplit_once('/').map_or("", |it| it.0)
}

/// Replaces each later link to a case by an entry in its group's `includes`.
pub fn share_linked_cases(problem: &mut Problem) {
    problem
        .cases
        .sort_by(|a, b| natural_order(&a.name, &b.name));
    let Problem { cases, groups, .. } = problem;
    // What only `verify` asks does not change how a case is judged.
    let judged = |it: &Settings| Settings {
        validator_args: None,
        valid_answers: None,
        ..it.clone()
    };
    let (mut firsts, mut kept) = (HashMap::<_, Vec<usize>>::new(), Vec::<Case>::new());
    for case in std::mem::take(cases) {
        let CaseData::Stored {
            input: Content::Joined(input),
            answer: SavedAnswer::Present(Content::Joined(answer)),
        } = &case.data
        else {
            kept.push(case);
            continue;
        };
        let earlier = firsts.entry((input.clone(), answer.clone())).or_default();
        let is_alike = |first: &&Case| {
            judged(&first.settings) == judged(&case.settings) && folder(first) != folder(&case)
        };
        let first = earlier.iter().map(|&at| &kept[at]).find(is_alike);
        // Under any other rule, the order or the number of its cases matters.
        let group = groups.iter_mut().find(|it| {
            it.name == folder(&case) && matches!(it.scoring, Scoring::All | Scoring::Min)
        });
        match first.zip(group.filter(|it| it.includes.is_empty() || it.settings == case.settings)) {
            Some((first, group)) => {
                group.includes.push(first.name.clone());
                group.settings = case.settings;
            }
            None => {
                earlier.push(kept.len());
                kept.push(case);
            }
        }
    }
    *cases = kept;
    name_whole_groups(problem);
}

/// Where a group includes all of another, that one's name stands for the cases.
fn name_whole_groups(problem: &mut Problem) {
    if problem.groups.iter().all(|it| it.includes.is_empty()) {
        return;
    }
    let (grouping, mut members) = (
        problem.grouping(),
        vec![BTreeSet::new(); problem.groups.len() + 1],
    );
    for case in &problem.cases {
        grouping
            .holders(&case.name)
            .into_iter()
            .for_each(|at| _ = members[at].insert(&case.name));
    }
    let names = Vec::from_iter(problem.groups.iter().map(|it| it.name.clone()));
    for group in problem
        .groups
        .iter_mut()
        .filter(|it| !it.includes.is_empty())
    {
        let all = BTreeSet::from_iter(&group.includes);
        let (mut left, mut whole) = (all.clone(), Vec::new());
        // The later groups are the larger ones.
        for (name, members) in names
            .iter()
            .zip(&members)
            .rev()
            .filter(|it| *it.0 != group.name)
        {
            if members.is_subset(&all) && !members.is_disjoint(&left) {
                left.retain(|it| !members.contains(it));
                whole.insert(0, name.clone());
            }
        }
        group.includes = whole.into_iter().chain(left.into_iter().cloned()).collect();
    }
}
