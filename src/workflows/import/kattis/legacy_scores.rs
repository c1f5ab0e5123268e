//! The grading of the legacy format: `on_reject`, the default grader's flags, and custom graders.
//!
//! Where the specification drops the score of a group that is not accepted, Kattis's own tools hand
//! it up all the same. Packages are made with those, so this follows them.

use anyhow::Result;

use super::data::Folder;
use super::scores::{group, set_objective, set_scale};
use super::{Kattis, judges};
use crate::model::{Objective, OnReject, Scale, Scoring};
use crate::support::text::natural_order;
use crate::workflows::import::limits::amount;
use crate::workflows::import::package::Package;

/// What holds in one folder.
pub struct Rules {
    pub on_reject: OnReject,
    flags: Vec<String>,
    /// The default grader's last flag of that kind, or `Custom`.
    scoring: Scoring,
    accept_score: f64,
    reject_score: f64,
    /// The top of its `range`, if that is finite.
    most: Option<f64>,
}

impl Rules {
    pub fn of(folder: &Folder) -> Result<Self> {
        let flags = folder.inherited("grader_flags").words()?;
        let last = flags.iter().rev().find_map(|flag| match flag.as_str() {
            "sum" => Some(Scoring::Sum),
            "avg" => Some(Scoring::Mean),
            "min" => Some(Scoring::Min),
            "max" => Some(Scoring::Max),
            _ => None,
        });
        let is_custom = folder.inherited("grading").as_text() == Some("custom");
        let on_reject =
            folder
                .inherited("on_reject")
                .read("break or continue", |word| match word {
                    "break" => Some(OnReject::Break),
                    "continue" => Some(OnReject::Continue),
                    _ => None,
                })?;
        let score = |key| {
            folder
                .inherited(key)
                .read("a score that is not negative", amount)
        };
        Ok(Self {
            on_reject: on_reject.unwrap_or(OnReject::Break),
            scoring: if is_custom {
                Scoring::Custom
            } else {
                last.unwrap_or(Scoring::Sum)
            },
            accept_score: score("accept_score")?.unwrap_or(1.0),
            reject_score: score("reject_score")?.unwrap_or(0.0),
            most: folder
                .inherited("range")
                .words()?
                .get(1)
                .and_then(|top| amount(top)),
            flags,
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.scoring != Scoring::Custom && self.flags.iter().any(|it| it == flag)
    }

    /// Whether a worse failure than the one that gives its verdict may come in it.
    pub fn hides_failures(&self) -> bool {
        let flags = [
            "first_error",
            "accept_if_any_accepted",
            "ignore_sample",
            "always_accept",
        ];
        self.on_reject == OnReject::Continue
            && (self.scoring == Scoring::Custom || flags.iter().any(|it| self.has(it)))
    }
}

/// Why a folder has no bounded points here.
enum Obstacle {
    /// Nothing says what the most is that its checker gives.
    Unbounded,
    Because(String),
}

struct Legacy<'a> {
    package: &'a mut Package,
    /// Whether the output validator gives each case its score.
    has_numbers: bool,
}

pub fn assign(kattis: &Kattis, data: &Folder, package: &mut Package) -> Result<()> {
    let all = data
        .all()
        .into_iter()
        .map(|it| Ok((it, Rules::of(it)?)))
        .collect::<Result<Vec<_>>>()?;
    all.iter()
        .try_for_each(|(folder, rules)| set_on_reject(folder, rules, package))?;
    let is_custom = all.iter().any(|it| it.1.scoring == Scoring::Custom);
    if !kattis.is("scoring") {
        if is_custom {
            package.cannot_judge(
                "a custom grader decides the verdict of a problem that has no scores",
            );
        }
        return Ok(());
    }
    let mut legacy = Legacy {
        package,
        has_numbers: kattis.is("score"),
    };
    let sample = data.inner("sample").filter(|sample| {
        kattis.is_code_jam
            || all[0].1.has("ignore_sample")
            || Rules::of(sample).is_ok_and(|it| it.most == Some(0.0))
    });
    let sample = sample.filter(|_| all[0].1.scoring != Scoring::Custom);
    let is_min = ["grading", "scoring"]
        .iter()
        .any(|key| kattis.metadata.get(key).get("objective").as_text() == Some("min"));
    let outcome = match () {
        _ if is_min && legacy.has_numbers => Err(Obstacle::Unbounded),
        _ if is_min => Err(Obstacle::Because("fewer of them are better".into())),
        _ if all.iter().any(|it| it.1.reject_score != 0.0) => Err(Obstacle::Because(
            "a rejected case earns some (`reject_score`)".into(),
        )),
        _ if is_custom && !judges::aggregator(kattis, legacy.package)? => Err(Obstacle::Because(
            "graders/ does not hold one program that casebook can build".into(),
        )),
        _ => legacy.fill(data, sample, false)?.map(drop),
    };
    let Legacy {
        package,
        has_numbers,
    } = legacy;
    if let Err(obstacle) = outcome {
        if has_numbers {
            set_scale(package, data, Scale::Raw);
        }
        match obstacle {
            Obstacle::Because(why) => package.leave_points_out(why),
            Obstacle::Unbounded => {
                package.leave_points_out(
                    "its scores have no stated top; it is an optimisation problem here",
                );
                let is_sum = all.iter().all(|(folder, it)| {
                    it.scoring == Scoring::Sum || folder.cases.len() + folder.folders.len() == 1
                });
                set_objective(
                    package,
                    if is_min {
                        Objective::Min
                    } else {
                        Objective::Max
                    },
                    is_sum,
                );
            }
        }
    }
    sample
        .filter(|_| has_numbers)
        .inspect(|sample| set_scale(package, sample, Scale::Ignored));
    Ok(())
}

/// Here any rejection inside a group ends it, so one whose inner groups forgive some has to go on.
fn set_on_reject(folder: &Folder, rules: &Rules, package: &mut Package) -> Result<()> {
    let forgives = |inner: &Folder| -> Result<bool> {
        let (rules, has_several) = (
            Rules::of(inner)?,
            inner.cases.len() + inner.folders.len() > 1,
        );
        Ok(rules.has("always_accept") || (rules.has("accept_if_any_accepted") && has_several))
    };
    let earlier = &folder.folders[..folder.folders.len().saturating_sub(1)];
    let forgiving = earlier.iter().map(forgives).collect::<Result<Vec<_>>>()?;
    let breaks = rules.on_reject == OnReject::Break;
    if breaks && forgiving.contains(&true) {
        if !earlier
            .iter()
            .all(|it| Rules::of(it).is_ok_and(|it| it.has("always_accept")))
        {
            package.note(format!(
                "data/{} goes on here after a group that fails, since it forgives some failures",
                folder.name
            ));
        }
        return Ok(());
    }
    group(package, folder).on_reject = rules.on_reject;
    let cases = package.problem.cases[folder.cases.clone()]
        .iter()
        .map(|it| &it.name);
    let mut names = Vec::from_iter(cases.chain(folder.folders.iter().map(|it| &it.name)));
    names.sort();
    let is_reordered = !names.is_sorted_by(|a, b| natural_order(a, b).is_le());
    if breaks
        && is_reordered
        && !folder.inherited("accept_score").is_null()
        && rules.scoring != Scoring::Min
    {
        package.note(format!(
            "in data/{} what comes before a failure counts, and here `2` comes before `10`",
            folder.name
        ));
    }
    Ok(())
}

impl Legacy<'_> {
    /// Gives rules to a folder and to those below it, without the `ignored` one. Returns its points.
    /// With `is_read`, a custom grader reads its score.
    fn fill(
        &mut self,
        folder: &Folder,
        ignored: Option<&Folder>,
        is_read: bool,
    ) -> Result<Result<f64, Obstacle>> {
        let (rules, name) = (Rules::of(folder)?, &folder.name);
        let inner = Vec::from_iter(
            folder
                .folders
                .iter()
                .filter(|it| ignored.is_none_or(|other| other.name != it.name)),
        );
        let is_custom = rules.scoring == Scoring::Custom;
        let mut worths = Vec::new();
        for inner in &inner {
            match self.fill(inner, None, is_read || is_custom)? {
                Ok(worth) => worths.push(worth),
                obstacle => return Ok(obstacle),
            }
        }
        // The cases directly in `data/` are no part of the format.
        let cases = if name.is_empty() {
            0
        } else {
            folder.cases.len()
        };
        let is_all_or_nothing =
            |it: &&Folder| it.folders.is_empty() && group(self.package, it).scoring == Scoring::All;
        let (scoring, points) = match rules.scoring {
            Scoring::Custom => {
                let Some(most) = rules.most else {
                    return Ok(Err(Obstacle::Because(format!(
                        "data/{name} has a custom grader and no `range`"
                    ))));
                };
                let scale = if self.has_numbers {
                    Scale::Raw
                } else {
                    Scale::OutOf(rules.accept_score)
                };
                self.package.problem.cases[folder.cases.clone()]
                    .iter_mut()
                    .for_each(|it| it.settings.full_score = Some(scale));
                group(self.package, folder).aggregator_args = rules.flags;
                (Scoring::Custom, most)
            }
            _ if inner.is_empty() => match self.of_cases(folder, &rules, is_read) {
                Some(rule) => rule,
                None => return Ok(Err(Obstacle::Unbounded)),
            },
            scoring if cases == 0 && (scoring == Scoring::Sum || inner.len() == 1) => {
                return Ok(Ok(worths.iter().sum()));
            }
            Scoring::Min if !self.has_numbers && inner.iter().all(is_all_or_nothing) => {
                inner
                    .iter()
                    .for_each(|it| group(self.package, it).points = None);
                let own = (cases > 0).then_some(rules.accept_score);
                (
                    Scoring::All,
                    worths.into_iter().chain(own).fold(f64::INFINITY, f64::min),
                )
            }
            _ => {
                return Ok(Err(Obstacle::Because(format!(
                    "data/{name} combines groups in a way that casebook does not"
                ))));
            }
        };
        let group = group(self.package, folder);
        (group.scoring, group.points) = (scoring, Some(points));
        Ok(Ok(points))
    }

    /// The rule and the points of a folder that has only cases, unless they have no top.
    fn of_cases(
        &mut self,
        folder: &Folder,
        rules: &Rules,
        is_read: bool,
    ) -> Option<(Scoring, f64)> {
        let count = folder.cases.len();
        let scoring = if count == 1 {
            Scoring::Min
        } else {
            rules.scoring
        };
        if !self.has_numbers {
            let times = if scoring == Scoring::Sum {
                count as f64
            } else {
                1.0
            };
            return Some((
                if scoring == Scoring::Min {
                    Scoring::All
                } else {
                    scoring
                },
                rules.accept_score * times,
            ));
        }
        // A range from further out is that of several groups together.
        let most = rules
            .most
            .filter(|_| !folder.own("range").is_null() || folder.name == "secret")?;
        // Only then is the group's top that of each case, and more of it better.
        let is_share = scoring != Scoring::Sum && !is_read;
        set_scale(
            self.package,
            folder,
            if is_share {
                Scale::OutOf(most)
            } else {
                Scale::Raw
            },
        );
        Some((scoring, most))
    }
}
