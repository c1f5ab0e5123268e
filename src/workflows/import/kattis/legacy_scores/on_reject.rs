//! Carries the legacy `on_reject` over to casebook's groups, and notes where the two differ.

use super::rules::GradedFolder;
use crate::model::{OnReject, Scoring};
use crate::support::text::natural_order;
use crate::workflows::import::kattis::data::Folder;
use crate::workflows::import::kattis::scores::group_of;
use crate::workflows::import::package::Package;

/// Gives the group of `graded` the folder's `on_reject`, where casebook can follow that rule.
///
/// With `break`, Kattis stops at the first child that is rejected as a whole, while casebook stops
/// at any rejected case inside the group. So if a subfolder can be accepted in spite of a rejected
/// case, the group keeps casebook's default, which is to continue.
pub(super) fn set_on_reject(graded: &GradedFolder<'_>, package: &mut Package) {
    let GradedFolder { folder, rules, .. } = graded;
    let breaks = rules.on_reject == OnReject::Break;

    // No subfolder comes after the last, so it does not matter whether judging stops there.
    let all_but_last = match graded.subfolders.as_slice() {
        [earlier @ .., _last] => earlier,
        [] => &[],
    };
    if breaks && all_but_last.iter().any(forgives_rejected_cases) {
        // If these subfolders are always accepted, Kattis does not stop at any of them either.
        let is_same_as_kattis = all_but_last
            .iter()
            .all(|subfolder| subfolder.rules.has_default_grader_flag("always_accept"));
        if !is_same_as_kattis {
            package.note(format!(
                "unlike Kattis, casebook continues after a failed group in data/{}, \
                 because a group there can be accepted even if some of its cases fail",
                folder.name
            ));
        }
        return;
    }
    group_of(package, folder).on_reject = rules.on_reject;

    // With `break`, the children before a failure keep their scores, unless the minimum is taken.
    let order_changes_score = breaks
        && rules.scoring != Scoring::Min
        && !folder.inherited_value("accept_score").is_null();
    if order_changes_score && is_run_in_another_order(folder, package) {
        package.note(format!(
            "the score of data/{} may differ from Kattis's, because only the cases before the \
             first failure count, and casebook runs `2` before `10`",
            folder.name
        ));
    }
}

/// Whether the default grader may accept the folder although one of its cases is rejected.
fn forgives_rejected_cases(graded: &GradedFolder<'_>) -> bool {
    let GradedFolder { folder, rules, .. } = graded;
    rules.has_default_grader_flag("always_accept")
        || (rules.has_default_grader_flag("accept_if_any_accepted") && folder.child_count() > 1)
}

/// Whether casebook runs the cases and subfolders of `folder` in another order than Kattis does.
/// Kattis sorts names as text, so `10` comes before `2`. casebook sorts numbers by their value.
fn is_run_in_another_order(folder: &Folder, package: &Package) -> bool {
    let mut names = Vec::new();
    for case in &package.problem.cases[folder.case_indices.clone()] {
        names.push(&case.name);
    }
    for subfolder in &folder.subfolders {
        names.push(&subfolder.name);
    }
    names.sort();
    !names.is_sorted_by(|a, b| natural_order(a, b).is_le())
}
