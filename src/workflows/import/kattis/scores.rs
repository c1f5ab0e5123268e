//! Turns the scoring of a Kattis package into rules for groups.
//!
//! This file has the scoring of 2025-09, and the steps that it shares with the legacy format.

use anyhow::Result;

use super::data::Folder;
use super::judges::OutputValidator;
use super::{Kattis, legacy_scores};
use crate::model::{Group, Objective, Scale, Scoring};
use crate::workflows::import::limits::amount;
use crate::workflows::import::package::Package;

/// Gives the groups of `package` their points, their scoring, and their `requires` or `on_reject`.
/// A 2025-09 problem without scores is left as it is. `data` is the tree of `data/`.
pub(super) fn assign(
    kattis: &Kattis,
    data: &Folder,
    output_validator: &OutputValidator,
    package: &mut Package,
) -> Result<()> {
    if kattis.has_legacy_grading(data) {
        return legacy_scores::assign(kattis, data, package);
    }
    if kattis.has_kind("scoring")
        && let Some(secret) = data.subfolder("secret")
    {
        let mut scorer = ModernScorer {
            package,
            has_checker: *output_validator == OutputValidator::Custom,
        };
        scorer.assign(data, secret)?;
    }
    Ok(())
}

/// Returns the group of `package` that stands for `folder`. The folder `data/` has no group of its
/// own, and gets the group of the whole problem.
pub(super) fn group_of<'a>(package: &'a mut Package, folder: &Folder) -> &'a mut Group {
    let problem = &mut package.problem;
    problem
        .groups
        .iter_mut()
        .find(|group| group.name == folder.name)
        .unwrap_or(&mut problem.whole)
}

/// Sets the `full_score` of every case at any depth of `folder`. `scale` says whether the checker's
/// score is out of some maximum, is a raw score, or is ignored.
pub(super) fn set_scale(package: &mut Package, folder: &Folder, scale: Scale) {
    for descendant in folder.with_descendants() {
        for case in &mut package.problem.cases[descendant.case_indices.clone()] {
            case.settings.full_score = Some(scale);
        }
    }
}

/// Makes the problem an optimisation problem, whose total is always the sum of its cases' scores.
/// `is_total_a_sum` says whether the package adds the scores up too. If not, the user gets a note.
pub(super) fn set_objective(package: &mut Package, objective: Objective, is_total_a_sum: bool) {
    package.problem.settings.objective = Some(objective);
    if !is_total_a_sum {
        package.note(
            "casebook's total is the sum of the cases' scores, but the package's total is not",
        );
    }
}

/// How 2025-09 scores `secret`, or one of the groups in `secret`.
#[derive(Clone, Copy)]
struct ScoreRule {
    scoring: Scoring,
    /// `None` means `unbounded`.
    max_score: Option<f64>,
}

impl ScoreRule {
    const DEFAULT_FOR_SECRET: Self = Self {
        scoring: Scoring::Sum,
        max_score: Some(100.0),
    };
    const DEFAULT_FOR_GROUP: Self = Self {
        scoring: Scoring::All,
        max_score: None,
    };

    /// Reads `score_aggregation` and `max_score` from the folder's own YAML file. A key that is
    /// missing gets its value from `default`.
    fn read(folder: &Folder, default: Self) -> Result<Self> {
        // Drafts of the format had both keys under `scoring`, and by other names.
        let draft_keys = folder.own_value("scoring");
        let scoring = folder
            .own_value("score_aggregation")
            .or(draft_keys.get("aggregation"))
            .read("pass-fail, sum or min", parse_aggregation)?;

        let max_score_node = folder.own_value("max_score").or(draft_keys.get("score"));
        let max_score = if max_score_node.as_text() == Some("unbounded") {
            None
        } else {
            let stated = max_score_node.read("a number or `unbounded`", amount)?;
            stated.or(default.max_score)
        };

        Ok(Self {
            scoring: scoring.unwrap_or(default.scoring),
            max_score,
        })
    }
}

/// Parses the value of `score_aggregation`.
fn parse_aggregation(word: &str) -> Option<Scoring> {
    match word {
        "pass-fail" => Some(Scoring::All),
        "sum" => Some(Scoring::Sum),
        "min" => Some(Scoring::Min),
        _ => None,
    }
}

/// A group as 2025-09 defines it: a direct subfolder of `secret` that has a YAML file. A subfolder
/// without the file only organises cases.
struct TestGroup<'a> {
    folder: &'a Folder,
    rule: ScoreRule,
}

/// Returns the groups in the folder `secret`, each with its rule.
fn read_test_groups(secret: &Folder) -> Result<Vec<TestGroup<'_>>> {
    let mut groups = Vec::new();
    for folder in &secret.subfolders {
        if folder.has_own_config() {
            let rule = ScoreRule::read(folder, ScoreRule::DEFAULT_FOR_GROUP)?;
            groups.push(TestGroup { folder, rule });
        }
    }
    Ok(groups)
}

/// Whether each of `groups` combines the scores of its cases by `scoring`.
fn all_use_scoring(groups: &[TestGroup<'_>], scoring: Scoring) -> bool {
    groups.iter().all(|group| group.rule.scoring == scoring)
}

/// Writes the scoring of a 2025-09 package into the problem's groups and cases.
struct ModernScorer<'a> {
    package: &'a mut Package,
    /// Whether the package has its own output validator, which may give a case a score.
    has_checker: bool,
}

impl ModernScorer<'_> {
    /// Gives points to `secret` or to the groups in it, and records which groups they require. If
    /// neither `secret` nor any group has a `max_score`, the problem becomes an optimisation
    /// problem instead. `data` is the root folder, which holds `secret`.
    fn assign(&mut self, data: &Folder, secret: &Folder) -> Result<()> {
        let secret_rule = ScoreRule::read(secret, ScoreRule::DEFAULT_FOR_SECRET)?;
        let groups = read_test_groups(secret)?;

        for group in &groups {
            self.set_required_groups(group.folder, data)?;
        }
        self.set_required_groups(secret, data)?;

        // A sample earns nothing, whatever score the checker gives it.
        if self.has_checker
            && let Some(sample) = data.subfolder("sample")
        {
            set_scale(self.package, sample, Scale::Ignored);
        }

        let bounded_count = groups
            .iter()
            .filter(|group| group.rule.max_score.is_some())
            .count();
        match secret_rule.max_score {
            // No score has a maximum, so there are no points to give.
            None if bounded_count == 0 => {
                let is_total_a_sum =
                    secret_rule.scoring == Scoring::Sum && all_use_scoring(&groups, Scoring::Sum);
                set_objective(self.package, Objective::Max, is_total_a_sum);
            }
            // Only some groups have a maximum, and casebook cannot mix points with raw scores.
            None if bounded_count < groups.len() => {
                self.package
                    .cannot_judge("some groups have a `max_score`, and others are unbounded");
            }
            // `secret` is scored as one group: it has no groups in it, or it is pass-fail.
            Some(max_score) if groups.is_empty() || secret_rule.scoring == Scoring::All => {
                self.set_points(secret, secret_rule.scoring, max_score);
            }
            // The groups carry the points. Either `secret` is unbounded and every group has a
            // maximum, or `secret` has a maximum and takes the sum or the minimum of its groups.
            _ => {
                self.set_points_of_groups(&groups);
                if secret_rule.scoring == Scoring::Min {
                    self.make_total_the_minimum(secret, &groups);
                }
            }
        }
        Ok(())
    }

    /// Turns the `require_pass` of `folder` into the `requires` of its group. Fails if the key
    /// names anything but a folder with cases below the root folder `data`.
    fn set_required_groups(&mut self, folder: &Folder, data: &Folder) -> Result<()> {
        let require_pass = folder.own_value("require_pass");
        let mut names = require_pass.words()?;

        // A package may require `sample` although it has no samples. That requirement is always
        // met, so it is dropped.
        if data.subfolder("sample").is_none() {
            names.retain(|name| name != "sample");
        }

        let known_folders = data.with_descendants();
        for name in &names {
            // The empty name is that of `data/`, which is no group.
            if name.is_empty() || !known_folders.iter().any(|known| known.name == *name) {
                return Err(require_pass.error(format!("`{name}` is not a group with cases")));
            }
        }
        group_of(self.package, folder).requires = names;
        Ok(())
    }

    /// Gives each of `groups` its `max_score` as points. The groups without one get a note.
    fn set_points_of_groups(&mut self, groups: &[TestGroup<'_>]) {
        let mut unbounded_names = Vec::new();
        for TestGroup { folder, rule } in groups {
            match rule.max_score {
                Some(max_score) => self.set_points(folder, rule.scoring, max_score),
                None => unbounded_names.push(folder.name.clone()),
            }
        }
        self.package.note_all(
            "these groups have no points, because they have no `max_score`",
            &unbounded_names,
        );
    }

    /// Handles a `secret` whose score is the least of the scores of its `groups`.
    ///
    /// casebook adds up the points of groups, so it can express the minimum only if every group is
    /// pass-fail. `secret` is then pass-fail too, and is worth the smallest `max_score`. In any
    /// other case the problem loses its points.
    fn make_total_the_minimum(&mut self, secret: &Folder, groups: &[TestGroup<'_>]) {
        if !all_use_scoring(groups, Scoring::All) {
            self.package.leave_points_out(
                "the total is the lowest score among groups that give partial credit",
            );
            return;
        }

        for group in groups {
            group_of(self.package, group.folder).points = None;
        }
        let smallest_max_score = groups
            .iter()
            .filter_map(|group| group.rule.max_score)
            .reduce(f64::min);
        group_of(self.package, secret).points = smallest_max_score;
    }

    /// Makes the group of `folder` worth `max_score` points, earned by `scoring`. If the checker
    /// may give partial credit there, each case is also told which score is full credit.
    fn set_points(&mut self, folder: &Folder, scoring: Scoring, max_score: f64) {
        if self.has_checker && scoring != Scoring::All {
            // In a sum the cases share the maximum evenly. In a minimum each case can reach it.
            let max_score_of_case = if scoring == Scoring::Sum {
                max_score / folder.total_case_count() as f64
            } else {
                max_score
            };
            set_scale(self.package, folder, Scale::OutOf(max_score_of_case));
        }

        let group = group_of(self.package, folder);
        group.points = Some(max_score);
        group.scoring = scoring;
    }
}
