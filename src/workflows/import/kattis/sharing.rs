//! Finds the cases that a package links into several groups, and keeps one copy of each, so that
//! the case runs only once.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use crate::model::{Case, CaseData, Content, Draft, Group, SavedAnswer, Scoring, Settings};
use crate::support::text::natural_order;

/// The files of a case after links are followed. All links to one case have equal `RealFiles`.
#[derive(PartialEq, Eq, Hash)]
struct RealFiles {
    input_parts: Vec<PathBuf>,
    answer_parts: Vec<PathBuf>,
}

impl RealFiles {
    /// Returns the real paths of the files of `case`, or `None` unless the case has both an input
    /// and an answer from the package's `data/`.
    fn of_case(case: &Case) -> Option<Self> {
        let CaseData::Stored {
            input: Content::Joined(input_parts),
            answer: SavedAnswer::Present(Content::Joined(answer_parts)),
        } = &case.data
        else {
            return None;
        };
        Some(Self {
            input_parts: input_parts.clone(),
            answer_parts: answer_parts.clone(),
        })
    }
}

/// Sorts the cases, and removes each case that is a link to the files of an earlier case. The group
/// of the removed case lists the earlier case in its `includes` instead.
pub(super) fn share_linked_cases(problem: &mut Draft) {
    let mut cases = std::mem::take(&mut problem.cases);
    cases.sort_by(|a, b| natural_order(&a.name, &b.name));

    let mut kept_cases: Vec<Case> = Vec::new();
    let mut kept_indices_by_files: HashMap<RealFiles, Vec<usize>> = HashMap::new();
    for case in cases {
        let Some(files) = RealFiles::of_case(&case) else {
            kept_cases.push(case);
            continue;
        };

        let indices_with_same_files = kept_indices_by_files.entry(files).or_default();
        let original = indices_with_same_files
            .iter()
            .map(|&index| &kept_cases[index])
            .find(|earlier| {
                is_judged_alike(earlier, &case) && folder_of(earlier) != folder_of(&case)
            });
        if let Some(original) = original
            && let Some(group) = group_that_can_include(&mut problem.groups, &case)
        {
            group.includes.push(original.name.clone());
            group.settings = case.settings;
        } else {
            indices_with_same_files.push(kept_cases.len());
            kept_cases.push(case);
        }
    }

    problem.cases = kept_cases;
    shorten_includes(problem);
}

/// Returns the name of the folder that `case` lies in, which is empty for a case in no folder.
fn folder_of(case: &Case) -> &str {
    match case.name.rsplit_once('/') {
        Some((folder, _base_name)) => folder,
        None => "",
    }
}

/// Whether two cases have the same settings for judging. The settings that only `verify` reads may
/// differ, since they do not change a verdict.
fn is_judged_alike(first: &Case, second: &Case) -> bool {
    let settings_for_judging = |case: &Case| Settings {
        validator_args: None,
        valid_answers: None,
        ..case.settings.clone()
    };
    settings_for_judging(first) == settings_for_judging(second)
}

/// Returns the group that `case` lies in, if an entry of `includes` can replace the case there.
fn group_that_can_include<'a>(groups: &'a mut [Group], case: &Case) -> Option<&'a mut Group> {
    // Under a scoring other than `All` and `Min`, the order or the number of the group's cases
    // matters.
    let group = groups.iter_mut().find(|group| {
        group.name == folder_of(case) && matches!(group.scoring, Scoring::All | Scoring::Min)
    })?;

    // A group has one set of settings for all the cases that it includes.
    if group.includes.is_empty() || group.settings == case.settings {
        Some(group)
    } else {
        None
    }
}

/// The name of a group, and the names of all the cases that count in the group.
struct GroupMembers {
    group_name: String,
    case_names: BTreeSet<String>,
}

/// Shortens each group's `includes`: if the list has every case of another group, the name of that
/// group replaces those cases.
fn shorten_includes(problem: &mut Draft) {
    if problem.groups.iter().all(|group| group.includes.is_empty()) {
        return;
    }
    let all_groups = members_of_groups(problem);
    for group in &mut problem.groups {
        if !group.includes.is_empty() {
            group.includes = shortened_includes(group, &all_groups);
        }
    }
}

/// Returns the cases of each group of `problem`, in the order of the groups.
fn members_of_groups(problem: &Draft) -> Vec<GroupMembers> {
    let mut all_groups = Vec::new();
    for group in &problem.groups {
        all_groups.push(GroupMembers {
            group_name: group.name.clone(),
            case_names: BTreeSet::new(),
        });
    }

    let grouping = problem.grouping();
    for case in &problem.cases {
        for group_index in grouping.all_groups_of(&case.name) {
            // The index after the last group stands for the whole problem, which is not wanted.
            if let Some(members) = all_groups.get_mut(group_index) {
                members.case_names.insert(case.name.clone());
            }
        }
    }
    all_groups
}

/// Returns a list that means the same as the `includes` of `group`. First come the other groups
/// whose cases are all included, and then the included cases that none of those groups has.
fn shortened_includes(group: &Group, all_groups: &[GroupMembers]) -> Vec<String> {
    let included_cases: BTreeSet<String> = group.includes.iter().cloned().collect();
    let mut uncovered_cases = included_cases.clone();
    let mut includes = Vec::new();

    // A later subtask usually includes the earlier subtasks, so the last group is tried first.
    for candidate in all_groups.iter().rev() {
        let is_wholly_included = candidate.case_names.is_subset(&included_cases);
        let has_uncovered_case = !candidate.case_names.is_disjoint(&uncovered_cases);
        if candidate.group_name != group.name && is_wholly_included && has_uncovered_case {
            uncovered_cases.retain(|name| !candidate.case_names.contains(name));
            includes.insert(0, candidate.group_name.clone());
        }
    }
    includes.extend(uncovered_cases);
    includes
}
