//! Turns the scoring of a Kattis package into rules for groups.

use anyhow::Result;

use super::data::Folder;
use super::judges::Output;
use super::{Kattis, legacy_scores};
use crate::model::{Group, Objective, Scale, Scoring};
use crate::workflows::import::limits::amount;
use crate::workflows::import::package::Package;

/// Gives the groups of `package` their points.
pub fn assign(
    kattis: &Kattis,
    data: &Folder,
    output: &Output,
    package: &mut Package,
) -> Result<()> {
    if kattis.has_legacy_grading(data) {
        return legacy_scores::assign(kattis, data, package);
    }
    match data.inner("secret").filter(|_| kattis.is("scoring")) {
        Some(secret) => Modern {
            package,
            has_checker: matches!(output, Output::Custom),
        }
        .assign(data, secret),
        None => Ok(()),
    }
}

/// The group of a folder.
pub fn group<'a>(package: &'a mut Package, folder: &Folder) -> &'a mut Group {
    let problem = &mut package.problem;
    problem
        .groups
        .iter_mut()
        .find(|it| it.name == folder.name)
        .unwrap_or(&mut problem.whole)
}

/// Says what the checker's number means for every case at any depth of a folder.
pub fn set_scale(package: &mut Package, folder: &Folder, scale: Scale) {
    for at in folder.all().into_iter().flat_map(|it| it.cases.clone()) {
        package.problem.cases[at].settings.full_score = Some(scale);
    }
}

/// Makes it an optimisation problem, whose total is the sum of its cases.
pub fn set_objective(package: &mut Package, objective: Objective, is_sum: bool) {
    package.problem.settings.objective = Some(objective);
    if !is_sum {
        package
            .note("the total here is the sum of the cases' scores, and in the package it is not");
    }
}

/// The rules of 2025-09.
struct Modern<'a> {
    package: &'a mut Package,
    has_checker: bool,
}

/// A folder's `score_aggregation` and `max_score`, which drafts had under `scoring`.
fn rule(folder: &Folder, usual: (Scoring, Option<f64>)) -> Result<(Scoring, Option<f64>)> {
    let key = |new, old| folder.own(new).or(folder.own("scoring").get(old));
    let scoring = key("score_aggregation", "aggregation").read(
        "pass-fail, sum or min",
        |word| match word {
            "pass-fail" => Some(Scoring::All),
            "sum" => Some(Scoring::Sum),
            "min" => Some(Scoring::Min),
            _ => None,
        },
    )?;
    let most = key("max_score", "score").read("a number or `unbounded`", |word| match word {
        "unbounded" => Some(None),
        _ => amount(word).map(Some),
    })?;
    Ok((scoring.unwrap_or(usual.0), most.unwrap_or(usual.1)))
}

impl Modern<'_> {
    fn assign(&mut self, data: &Folder, secret: &Folder) -> Result<()> {
        let (overall, most) = rule(secret, (Scoring::Sum, Some(100.0)))?;
        let folders = secret
            .folders
            .iter()
            .filter(|folder| !folder.configs[0].is_null());
        let groups = folders
            .map(|it| Ok((it, rule(it, (Scoring::All, None))?)))
            .collect::<Result<Vec<_>>>()?;
        for folder in groups.iter().map(|it| it.0).chain([secret]) {
            let mut names = folder.own("require_pass").words()?;
            names.retain(|name| name != "sample" || data.inner(name).is_some());
            if let Some(name) = names.iter().find(|name| {
                data.all()
                    .iter()
                    .all(|it| it.name.is_empty() || it.name != **name)
            }) {
                return Err(folder
                    .own("require_pass")
                    .error(format!("`{name}` is no group that has cases")));
            }
            group(self.package, folder).requires = names;
        }
        data.inner("sample")
            .filter(|_| self.has_checker)
            .inspect(|it| set_scale(self.package, it, Scale::Ignored));
        let bounds = Vec::from_iter(groups.iter().filter_map(|(_, (_, most))| *most));
        let are = |scoring| groups.iter().all(|(_, (own, _))| *own == scoring);
        match (overall, most) {
            (_, None) if bounds.is_empty() => {
                set_objective(
                    self.package,
                    Objective::Max,
                    overall == Scoring::Sum && are(Scoring::Sum),
                );
            }
            (_, None) if bounds.len() < groups.len() => {
                self.package
                    .cannot_judge("some groups have a `max_score`, and others are unbounded");
            }
            (_, Some(most)) if groups.is_empty() || overall == Scoring::All => {
                self.score(secret, overall, most)
            }
            _ => {
                let mut unbounded = Vec::new();
                for &(folder, (scoring, most)) in &groups {
                    match most {
                        Some(most) => self.score(folder, scoring, most),
                        None => unbounded.push(folder.name.clone()),
                    }
                }
                self.package.note_all(
                    "these groups have no points, as they have no `max_score`",
                    &unbounded,
                );
                if overall == Scoring::Min && are(Scoring::All) {
                    groups
                        .iter()
                        .for_each(|it| group(self.package, it.0).points = None);
                    group(self.package, secret).points = bounds.into_iter().reduce(f64::min);
                } else if overall == Scoring::Min {
                    self.package.leave_points_out(
                        "the total is the least of groups that give partial credit",
                    );
                }
            }
        }
        Ok(())
    }

    fn score(&mut self, folder: &Folder, scoring: Scoring, most: f64) {
        let cases = if scoring == Scoring::Sum {
            folder.all_cases()
        } else {
            1
        };
        if self.has_checker && scoring != Scoring::All {
            set_scale(self.package, folder, Scale::OutOf(most / cases as f64));
        }
        let group = group(self.package, folder);
        (group.points, group.scoring) = (Some(most), scoring);
    }
}
