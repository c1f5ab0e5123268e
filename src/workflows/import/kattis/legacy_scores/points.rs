//! Works out the points of casebook's groups from the legacy format's graders.

use super::rules::GradedFolder;
use crate::model::{Scale, Scoring};
use crate::workflows::import::kattis::data::Folder;
use crate::workflows::import::kattis::scores::{group_of, set_scale};
use crate::workflows::import::package::Package;

/// Why the groups of a problem cannot be given points.
pub(super) enum NoPoints {
    /// The output validator gives the scores, and the package does not say what the best score is.
    Unbounded,
    /// The package scores in a way that casebook lacks. The text is the reason, for the user.
    Unsupported(String),
}

/// How a group is scored in casebook.
struct GroupScoring {
    scoring: Scoring,
    points: f64,
}

/// Writes the scoring of a legacy package into the problem's groups and cases.
pub(super) struct LegacyScorer<'a> {
    pub package: &'a mut Package,
    /// Whether the output validator gives each case its score, in place of `accept_score`.
    pub validator_gives_scores: bool,
    /// Whether `data/sample` does not count towards the total.
    pub ignores_samples: bool,
}

impl LegacyScorer<'_> {
    /// Gives points to the groups of all folders. `root` is the folder `data/`. After an `Err`,
    /// some groups may already have points, which the caller must remove.
    pub(super) fn score_all(&mut self, root: &GradedFolder<'_>) -> Result<(), NoPoints> {
        let is_below_custom_grader = false;
        self.score_folder(root, is_below_custom_grader)?;
        Ok(())
    }

    /// Gives points to the group of `graded` and to the groups below it. Returns how many points
    /// the folder is worth in all. `is_below_custom_grader` says whether the custom grader of some
    /// folder above reads this folder's score.
    fn score_folder(
        &mut self,
        graded: &GradedFolder<'_>,
        is_below_custom_grader: bool,
    ) -> Result<f64, NoPoints> {
        let GradedFolder { folder, rules, .. } = graded;

        let custom_grader_reads_subfolders = is_below_custom_grader || rules.has_custom_grader();
        let mut subfolders = Vec::new();
        let mut subfolder_points = Vec::new();
        for subfolder in &graded.subfolders {
            if self.ignores_samples && subfolder.folder.name == "sample" {
                continue;
            }
            subfolder_points.push(self.score_folder(subfolder, custom_grader_reads_subfolders)?);
            subfolders.push(subfolder.folder);
        }

        // The format does not allow cases directly in `data/`, whose name is empty, so such cases
        // do not count.
        let has_own_cases = !folder.name.is_empty() && !folder.case_indices.is_empty();
        let GroupScoring { scoring, points } = if rules.has_custom_grader() {
            self.score_by_custom_grader(graded)?
        } else if subfolders.is_empty() && self.validator_gives_scores {
            self.score_cases_by_validator(graded, is_below_custom_grader)?
        } else if subfolders.is_empty() {
            score_cases_by_accept_score(graded)
        } else if !has_own_cases && (rules.scoring == Scoring::Sum || subfolders.len() == 1) {
            // casebook adds up the points of groups anyway, so this group needs none of its own.
            return Ok(subfolder_points.iter().sum());
        } else if rules.scoring == Scoring::Min && self.are_all_or_nothing(&subfolders) {
            // The minimum of parts that are all or nothing is itself all or nothing.
            let mut points = subfolder_points.into_iter().fold(f64::INFINITY, f64::min);
            if has_own_cases {
                points = points.min(rules.accept_score);
            }
            self.merge_into_one_group(&subfolders, points)
        } else {
            let name = &folder.name;
            let reason = format!("data/{name} combines groups in a way that casebook does not");
            return Err(NoPoints::Unsupported(reason));
        };

        let group = group_of(self.package, folder);
        group.scoring = scoring;
        group.points = Some(points);
        Ok(points)
    }

    /// Prepares the group and the cases of a folder for its custom grader, and returns the group's
    /// scoring. Fails if the folder has no `range`, since nothing else says what it is worth.
    fn score_by_custom_grader(
        &mut self,
        graded: &GradedFolder<'_>,
    ) -> Result<GroupScoring, NoPoints> {
        let GradedFolder { folder, rules, .. } = graded;
        let Some(max_score) = rules.max_score else {
            let name = &folder.name;
            let reason = format!("data/{name} has a custom grader and no `range`");
            return Err(NoPoints::Unsupported(reason));
        };

        let scale = if self.validator_gives_scores {
            Scale::Raw
        } else {
            Scale::OutOf(rules.accept_score)
        };
        for case in &mut self.package.problem.cases[folder.case_indices.clone()] {
            case.settings.full_score = Some(scale);
        }
        group_of(self.package, folder).aggregator_args = rules.grader_flags.clone();
        Ok(GroupScoring {
            scoring: Scoring::Custom,
            points: max_score,
        })
    }

    /// Returns the scoring of a folder that has only cases, whose scores come from the output
    /// validator, and gives each case its `full_score`: the folder's maximum, or else a raw score.
    /// Fails if the folder has no maximum score.
    fn score_cases_by_validator(
        &mut self,
        graded: &GradedFolder<'_>,
        is_below_custom_grader: bool,
    ) -> Result<GroupScoring, NoPoints> {
        let GradedFolder { folder, rules, .. } = graded;
        let Some(max_score) = rules.max_score else {
            return Err(NoPoints::Unbounded);
        };
        // An inherited `range` is that of several groups together, so it is not this folder's
        // maximum. Only `secret` is worth as much as the folder above it.
        if folder.own_value("range").is_null() && folder.name != "secret" {
            return Err(NoPoints::Unbounded);
        }

        // The group's maximum is also each case's maximum, unless the scores are added up. And a
        // higher score is known to be better only if no custom grader reads the score.
        let scoring = scoring_of_cases(graded);
        let scale = if scoring != Scoring::Sum && !is_below_custom_grader {
            Scale::OutOf(max_score)
        } else {
            Scale::Raw
        };
        set_scale(self.package, folder, scale);
        Ok(GroupScoring {
            scoring,
            points: max_score,
        })
    }

    /// Whether each of `folders`, which have been scored already, holds only cases and earns either
    /// all of its points or none. That is never so if the output validator gives the scores.
    fn are_all_or_nothing(&mut self, folders: &[&Folder]) -> bool {
        if self.validator_gives_scores {
            return false;
        }
        folders.iter().all(|folder| {
            folder.subfolders.is_empty() && group_of(self.package, folder).scoring == Scoring::All
        })
    }

    /// Takes the points away from the groups of `subfolders`, and returns the scoring with which
    /// their parent earns `points` if all of its cases pass.
    fn merge_into_one_group(&mut self, subfolders: &[&Folder], points: f64) -> GroupScoring {
        for subfolder in subfolders {
            group_of(self.package, subfolder).points = None;
        }
        GroupScoring {
            scoring: Scoring::All,
            points,
        }
    }
}

/// Returns the scoring of a folder that has only cases, each of which earns `accept_score` if it
/// passes and nothing if it fails.
fn score_cases_by_accept_score(graded: &GradedFolder<'_>) -> GroupScoring {
    let accept_score = graded.rules.accept_score;
    match scoring_of_cases(graded) {
        Scoring::Sum => GroupScoring {
            scoring: Scoring::Sum,
            points: accept_score * graded.folder.case_indices.len() as f64,
        },
        // One failed case makes the minimum 0, so the group is all or nothing.
        Scoring::Min => GroupScoring {
            scoring: Scoring::All,
            points: accept_score,
        },
        scoring => GroupScoring {
            scoring,
            points: accept_score,
        },
    }
}

/// Returns how the default grader combines the scores of a folder's cases. A folder with a single
/// case gets `Min`, since the sum, the mean, the minimum and the maximum of one score are equal.
fn scoring_of_cases(graded: &GradedFolder<'_>) -> Scoring {
    if graded.folder.case_indices.len() == 1 {
        Scoring::Min
    } else {
        graded.rules.scoring
    }
}
