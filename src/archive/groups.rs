//! Reads the groups of a `problem.toml`, and holds them against its cases.

use std::collections::{HashMap, HashSet};

use super::load::{Described, folder_name};
use crate::model::{
    Group, GroupTree, Mark, OnReject, Problem, Score, Scoring, Verdict, is_same_score,
};
use crate::support::{Diagnostic, Place, text};

impl Described {
    /// Unless the cases are the problem's `own`, the groups that have none of them are left out.
    pub(super) fn find_groups(&self, problem: &mut Problem, own: bool) -> Result<(), Diagnostic> {
        let (config, tables) = (
            &self.config,
            self.config.group.as_deref().unwrap_or_default(),
        );
        problem.whole = Group {
            points: config.points.map(|it| it.0),
            scoring: config
                .scoring
                .as_ref()
                .map(|it| *it.get_ref())
                .unwrap_or_default(),
            on_reject: config.on_reject.unwrap_or_default(),
            aggregator_args: config.aggregator_args.clone().unwrap_or_default(),
            cases: problem.cases.len(),
            ..Group::default()
        };
        config
            .scoring
            .iter()
            .try_for_each(|key| check_scoring(&problem.whole, problem, || self.place(key)))?;
        if tables.is_empty() {
            return Ok(());
        }
        let mut stated = HashMap::<&str, Option<OnReject>>::new();
        for table in tables {
            let name = folder_name(&table.get_ref().name);
            if stated.insert(name, table.get_ref().on_reject).is_some() {
                return Err(self
                    .place(table)
                    .says(format!("there is already a group `{name}`")));
            }
        }
        let names = |list: &Option<Vec<String>>| {
            list.iter()
                .flatten()
                .map(|it| folder_name(it).into())
                .collect()
        };
        let groups = tables.iter().map(|table| {
            let (name, table) = (folder_name(&table.get_ref().name), table.get_ref());
            let on_reject = text::enclosing(name).find_map(|it| *stated.get(it)?);
            Group {
                name: name.into(),
                points: table.points.map(|it| it.0),
                scoring: table.scoring.unwrap_or_default(),
                on_reject: on_reject.unwrap_or(problem.whole.on_reject),
                includes: names(&table.includes),
                requires: names(&table.requires),
                aggregator_args: table.aggregator_args.clone().unwrap_or_default(),
                settings: self.in_groups(name).or(&problem.settings),
                ..Group::default()
            }
        });
        problem.groups = groups.collect();
        let cases = || problem.cases.iter().map(|case| &*case.name);
        let counts = problem.grouping().count(cases());
        problem
            .groups
            .iter_mut()
            .zip(counts)
            .for_each(|(group, count)| group.cases = count);

        let folders: HashSet<&str> = cases().flat_map(text::enclosing).collect();
        for (group, table) in problem.groups.iter().zip(tables) {
            check_scoring(group, problem, || self.place(table))?;
            let is_unknown = |name: &&String| !stated.contains_key(name.as_str());
            let mut included = group
                .includes
                .iter()
                .filter(|it| own && !folders.contains(it.as_str()));
            let unknown = [
                ("includes", included.find(is_unknown)),
                ("requires", group.requires.iter().find(is_unknown)),
            ];
            if let Some((key, name)) = unknown
                .into_iter()
                .find_map(|(key, name)| Some((key, name?)))
            {
                let near = text::suggest(name, problem.groups.iter().map(|it| &*it.name));
                let is_meant = near.is_empty() || folders.contains(name.as_str());
                let cure = if is_meant {
                    "; give it a [[group]] of its own"
                } else {
                    &near
                };
                return Err(self
                    .place(table)
                    .says(format!("`{key}` names `{name}`, which is no group{cure}")));
            }
            if group.requires.contains(&group.name) {
                problem.warnings.push(self.place(table).says(format!(
                    "`{}` requires itself, so it earns nothing unless all its cases pass; name another \
                     group, or say that with `scoring = \"all\"`",
                    group.name
                )));
            }
            if group.cases == 0 && own {
                // Each suggestion takes a pass over all the cases.
                let near = cases().filter_map(|name| Some(name.rsplit_once('/')?.0));
                let near = near.take(if problem.warnings.len() < 20 {
                    usize::MAX
                } else {
                    0
                });
                let (name, near) = (&group.name, text::suggest(&group.name, near));
                problem.warnings.push(
                    self.place(table)
                        .says(format!("the group `{name}` has no cases{near}")),
                );
            }
        }
        if own {
            problem.warnings.extend(unequal_sums(problem));
        } else {
            problem.groups.retain(|group| group.cases > 0);
        }
        Ok(())
    }
}

/// A warning for each group whose `points` give way to another sum of the groups inside it.
fn unequal_sums(problem: &Problem) -> Vec<Diagnostic> {
    let groups = problem.grouping();
    let is_scored = |at: &usize| groups.all[*at].points.is_some();
    if (0..groups.whole()).all(|at| groups.outwards(at).filter(is_scored).count() < 2) {
        return Vec::new();
    }
    let passed = |name| Mark {
        name,
        verdict: Verdict::AC,
        score: Some(Score::FULL),
    };
    let marks = Vec::from_iter(problem.cases.iter().map(|case| passed(&case.name)));
    let tree = GroupTree::new(groups, &marks, &mut |group, _| group.points);
    let warning = |GroupTree { group, points, .. }: &GroupTree| {
        let (stated, sum) = group.points.zip(points.map(|it| it.1))?;
        let what = if group.name.is_empty() {
            "the problem".into()
        } else {
            format!("`{}`", group.name)
        };
        let message = format!(
            "{what} has `points = {stated}`, but is worth the {sum} of the groups inside it; make them agree"
        );
        (!is_same_score(stated, sum)).then(|| Diagnostic::in_file(&problem.toml_path(), message))
    };
    tree.descendants()
        .into_iter()
        .chain([&tree])
        .filter_map(warning)
        .collect()
}

fn check_scoring(
    group: &Group,
    problem: &Problem,
    place: impl Fn() -> Place,
) -> Result<(), Diagnostic> {
    match group.scoring {
        Scoring::Custom if problem.programs.aggregator.is_none() => Err(place()
            .says("`scoring = \"custom\"` needs a program to do it; name one under [aggregator]")),
        Scoring::Custom if group.points.is_none() => {
            Err(place().says("`scoring = \"custom\"` needs `points`, the most that it can give"))
        }
        _ => Ok(()),
    }
}
