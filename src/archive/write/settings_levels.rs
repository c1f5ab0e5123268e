//! Decides at which level of a new `problem.toml` each setting is written: for the whole problem,
//! for a group, or for one case.

use std::collections::HashSet;

use super::new_file::with_empty_span;
use crate::archive::schema::{CaseTable, GroupTable, ProblemFile, omit_if_default, omit_if_empty};
use crate::model::units::Amount;
use crate::model::{Draft, Group, OnReject, Settings, is_default};
use crate::support::text::is_within;

/// What the problem, or a group that has a table, passes on to the groups and cases inside it.
struct Level {
    settings: Settings,
    on_reject: OnReject,
}

/// The levels that have been written so far.
struct WrittenLevels<'a> {
    top: Level,
    /// The name and the level of each group. A group comes after the groups that hold it.
    groups: Vec<(&'a str, Level)>,
}

impl WrittenLevels<'_> {
    /// Returns the innermost level that holds the group or case `name`.
    fn around(&self, name: &str) -> &Level {
        for (group_name, level) in self.groups.iter().rev() {
            if is_within(name, group_name) {
                return level;
            }
        }
        &self.top
    }
}

/// Returns a file that has only the settings of `problem`, with its `[[group]]` and `[[case]]`
/// tables. Each setting is put at the outermost level where all cases below agree on it.
///
/// In `problem.groups`, each group must come after the groups that hold it.
pub(super) fn distribute_settings(problem: &Draft) -> ProblemFile {
    let mut levels = WrittenLevels {
        top: Level {
            settings: top_level_settings(problem),
            on_reject: problem.whole.on_reject,
        },
        groups: Vec::new(),
    };

    let referenced_groups = referenced_group_names(problem);
    let mut group_tables = Vec::new();
    for group in &problem.groups {
        let Some(shared) = settings_shared_in(group, problem) else {
            continue;
        };
        let outer = levels.around(&group.name);
        let stated = shared.differing_from(&outer.settings);
        let is_referenced = referenced_groups.contains(group.name.as_str());
        if is_referenced || has_something_to_state(group, &stated, outer) {
            group_tables.push(with_empty_span(group_table(group, stated, outer)));
            let level = Level {
                settings: shared.or(&outer.settings),
                on_reject: group.on_reject,
            };
            levels.groups.push((&group.name, level));
        }
    }

    let mut case_tables = Vec::new();
    for case in &problem.cases {
        let settings = case.settings.or(&problem.settings);
        let stated = settings.differing_from(&levels.around(&case.name).settings);
        if stated != Settings::default() {
            case_tables.push(with_empty_span(CaseTable {
                name: Some(case.name.clone()),
                ..CaseTable::from_settings(stated)
            }));
        }
    }

    ProblemFile {
        case: omit_if_empty(case_tables),
        group: omit_if_empty(group_tables),
        ..ProblemFile::from_settings(levels.top.settings)
    }
}

/// Returns the settings for the top of the file: the problem's own settings, and those on which all
/// its cases agree. A setting is left out if a group that includes other cases disagrees.
fn top_level_settings(problem: &Draft) -> Settings {
    let shared_by_cases = problem
        .cases
        .iter()
        .map(|case| case.settings.or(&problem.settings))
        .reduce(|shared, next| shared.shared_with(&next));
    let mut settings = shared_by_cases.unwrap_or_default().or(&problem.settings);

    // A group's settings also apply to the cases that it includes, and they may differ from the
    // settings of every case in its own folder.
    for group in &problem.groups {
        if !group.includes.is_empty() {
            settings = settings.shared_with(&group.settings.or(&problem.settings));
        }
    }
    settings
}

/// Returns the settings on which everything in the folder of `group` agrees: the cases, and the
/// groups that include other cases. Returns `None` if the folder has neither.
fn settings_shared_in(group: &Group, problem: &Draft) -> Option<Settings> {
    let of_cases = problem
        .cases
        .iter()
        .filter(|case| is_within(&case.name, &group.name))
        .map(|case| &case.settings);
    let of_including_groups = problem
        .groups
        .iter()
        .filter(|inner| !inner.includes.is_empty() && is_within(&inner.name, &group.name))
        .map(|inner| &inner.settings);
    of_cases
        .chain(of_including_groups)
        .map(|settings| settings.or(&problem.settings))
        .reduce(|shared, next| shared.shared_with(&next))
}

/// Returns the names of the groups that a `requires` or a solution's expectation refers to. Such a
/// group needs a table even if it has nothing to state.
fn referenced_group_names(problem: &Draft) -> HashSet<&str> {
    let mut names = HashSet::new();
    for group in &problem.groups {
        names.extend(group.requires.iter().map(String::as_str));
    }
    for solution in &problem.programs.solutions {
        for (name, _expectation) in &solution.expectation.groups {
            names.insert(name.as_str());
        }
    }
    names
}

/// Returns whether `group` is more than a plain folder of cases. `stated` has the settings in which
/// the group differs from the level `outer` around it.
fn has_something_to_state(group: &Group, stated: &Settings, outer: &Level) -> bool {
    *stated != Settings::default()
        || group.points.is_some()
        || !is_default(&group.scoring)
        || !is_default(&group.on_reject)
        // Without a table, the group would inherit the `on_reject` of the level around it.
        || !is_default(&outer.on_reject)
        || !group.includes.is_empty()
        || !group.requires.is_empty()
}

/// Returns the table of `group`. `stated` has the settings in which the group differs from the
/// level `outer` around it.
fn group_table(group: &Group, stated: Settings, outer: &Level) -> GroupTable {
    let on_reject = if group.on_reject == outer.on_reject {
        None
    } else {
        Some(group.on_reject)
    };
    GroupTable {
        name: group.name.clone(),
        points: group.points.map(Amount),
        scoring: omit_if_default(group.scoring),
        on_reject,
        includes: omit_if_empty(group.includes.clone()),
        requires: omit_if_empty(group.requires.clone()),
        aggregator_args: omit_if_empty(group.aggregator_args.clone()),
        ..GroupTable::from_settings(stated)
    }
}
