//! The grading of the legacy format: `on_reject`, the default grader's flags, and custom graders.
//!
//! The specification drops the score of a group that is not accepted, but Kattis's own tools pass
//! that score on to the parent group. Packages are made with those tools, so casebook follows the
//! tools.

mod on_reject;
mod points;
mod rules;

use anyhow::Result;

use self::on_reject::set_on_reject;
use self::points::{LegacyScorer, NoPoints};
use self::rules::GradedFolder;
pub(super) use self::rules::GradingRules;
use super::data::Folder;
use super::scores::{set_objective, set_scale};
use super::{Kattis, judges};
use crate::model::{Objective, Scale, Scoring};
use crate::workflows::import::package::Package;

/// Gives the groups of `package` their `on_reject`, and their points if the problem has scores.
/// `data` is the tree of `data/`.
pub(super) fn assign(kattis: &Kattis, data: &Folder, package: &mut Package) -> Result<()> {
    let root = GradedFolder::read(data)?;
    for graded in root.with_descendants() {
        set_on_reject(graded, package);
    }

    if kattis.has_kind("scoring") {
        return assign_points(kattis, &root, package);
    }
    if root.has_rules_where(GradingRules::has_custom_grader) {
        package.cannot_judge("a custom grader decides the verdict of a problem that has no scores");
    }
    Ok(())
}

/// Gives the groups of a problem with scores their points. If casebook cannot express the package's
/// scoring, the groups get no points, and the user gets a note. `root` is the folder `data/`.
fn assign_points(kattis: &Kattis, root: &GradedFolder<'_>, package: &mut Package) -> Result<()> {
    let validator_gives_scores = kattis.has_kind("score");
    let objective = read_objective(kattis);
    let ignored_samples = find_ignored_samples(kattis, root);
    let has_custom_grader = root.has_rules_where(GradingRules::has_custom_grader);

    let result = if objective == Objective::Min && validator_gives_scores {
        Err(NoPoints::Unbounded)
    } else if objective == Objective::Min {
        Err(NoPoints::Unsupported("a lower score is better".into()))
    } else if root.has_rules_where(|rules| rules.reject_score != 0.0) {
        let reason = "a rejected case earns points (`reject_score`)";
        Err(NoPoints::Unsupported(reason.into()))
    } else if has_custom_grader && !judges::add_custom_grader(kattis, package)? {
        let reason = "graders/ does not contain exactly one program, or casebook cannot build it";
        Err(NoPoints::Unsupported(reason.into()))
    } else {
        let mut scorer = LegacyScorer {
            package,
            validator_gives_scores,
            ignores_samples: ignored_samples.is_some(),
        };
        scorer.score_all(root)
    };

    if let Err(no_points) = result {
        // Without points there is no maximum to scale by, so each score is kept as it is.
        if validator_gives_scores {
            set_scale(package, root.folder, Scale::Raw);
        }
        match no_points {
            NoPoints::Unsupported(reason) => package.leave_points_out(reason),
            NoPoints::Unbounded => make_optimisation_problem(root, objective, package),
        }
    }
    if validator_gives_scores && let Some(samples) = ignored_samples {
        set_scale(package, samples, Scale::Ignored);
    }
    Ok(())
}

/// Returns whether `problem.yaml` wants high scores, which is the default, or low scores. Packages
/// put `objective` under `grading` or under `scoring`.
fn read_objective(kattis: &Kattis) -> Objective {
    for section in ["grading", "scoring"] {
        if kattis.metadata.get(section).get("objective").as_text() == Some("min") {
            return Objective::Min;
        }
    }
    Objective::Max
}

/// Returns the folder `data/sample` if it does not count towards the total. Returns `None` if the
/// samples count, or if there are none. `root` is the folder `data/`.
fn find_ignored_samples<'a>(kattis: &Kattis, root: &GradedFolder<'a>) -> Option<&'a Folder> {
    // A custom grader gets the result of the samples, and decides for itself what they are worth.
    if root.rules.has_custom_grader() {
        return None;
    }

    let samples = root
        .subfolders
        .iter()
        .find(|graded| graded.folder.name == "sample")?;
    let is_ignored = kattis.is_code_jam
        || root.rules.has_default_grader_flag("ignore_sample")
        || samples.rules.max_score == Some(0.0);
    if is_ignored {
        Some(samples.folder)
    } else {
        None
    }
}

/// Removes all points, and makes the problem an optimisation problem with `objective`. This is for
/// scores that have no known best value. `root` is the folder `data/`.
fn make_optimisation_problem(root: &GradedFolder<'_>, objective: Objective, package: &mut Package) {
    package.leave_points_out(
        "the scores have no stated maximum; casebook treats this as an optimisation problem",
    );

    // A folder with a single child passes that child's score on, just as a sum does.
    let is_total_a_sum = root
        .with_descendants()
        .iter()
        .all(|graded| graded.rules.scoring == Scoring::Sum || graded.folder.child_count() == 1);
    set_objective(package, objective, is_total_a_sum);
}
