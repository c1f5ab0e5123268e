//! Reads the groups of a `problem.toml`, and checks them against the problem's cases.

use std::collections::{HashMap, HashSet};

use super::load::{Overrides, ProblemToml, normalize_folder_name};
use super::schema::GroupTable;
use crate::model::units::Amount;
use crate::model::{
    Group, GroupTree, Groups, Mark, OnReject, Problem, Score, Scoring, Verdict, is_same_score,
};
use crate::support::{Diagnostic, text};

/// Once a problem has this many warnings, a warning about an empty group suggests no folder. Each
/// suggestion takes a pass over all the cases.
const MAX_WARNINGS_WITH_SUGGESTIONS: usize = 20;

/// Each `[[group]]` table, by the group's name.
type TablesByName<'a> = HashMap<&'a str, &'a GroupTable>;

impl ProblemToml {
    /// Fills in the `whole` and the `groups` of `problem`, whose cases are already known, and adds
    /// warnings about them. If `flags` replace the problem's cases, the groups that have none of
    /// the new cases are left out.
    pub(super) fn add_groups(
        &self,
        problem: &mut Problem,
        flags: &Overrides,
    ) -> Result<(), Diagnostic> {
        problem.whole = self.whole_group(problem.cases.len());
        if let Some(scoring) = &self.config.scoring {
            check_scoring(&problem.whole, problem)
                .map_err(|message| self.place_of(scoring).diagnostic(message))?;
        }
        if self.config.group_tables().is_empty() {
            return Ok(());
        }

        let tables_by_name = self.group_tables_by_name()?;
        problem.groups = self
            .config
            .group_tables()
            .iter()
            .map(|table| self.make_group(table.get_ref(), &tables_by_name, problem))
            .collect();
        let case_counts = problem.grouping().count(case_names(problem));
        for (group, count) in problem.groups.iter_mut().zip(case_counts) {
            group.cases = count;
        }

        let has_own_cases = flags.cases.is_none();
        let checker = GroupChecker {
            problem,
            tables_by_name,
            cases_and_folders: case_names(problem)
                .flat_map(text::name_and_ancestors)
                .collect(),
            has_own_cases,
        };
        let warnings = checker.check_all(self)?;
        problem.warnings.extend(warnings);

        if has_own_cases {
            problem.warnings.extend(warn_about_unequal_sums(problem));
        } else {
            problem.groups.retain(|group| group.cases > 0);
        }
        Ok(())
    }

    /// Returns the group that holds all cases, from the keys at the top of the file.
    fn whole_group(&self, case_count: usize) -> Group {
        let config = &self.config;
        let scoring = config.scoring.as_ref().map(|scoring| *scoring.get_ref());
        Group {
            points: config.points.map(|Amount(points)| points),
            scoring: scoring.unwrap_or_default(),
            on_reject: config.on_reject.unwrap_or_default(),
            aggregator_args: config.aggregator_args.clone().unwrap_or_default(),
            cases: case_count,
            ..Group::default()
        }
    }

    /// Returns each `[[group]]` by its name. Fails if two groups have the same name.
    fn group_tables_by_name(&self) -> Result<TablesByName<'_>, Diagnostic> {
        let mut tables_by_name = HashMap::new();
        for table in self.config.group_tables() {
            let name = normalize_folder_name(&table.get_ref().name);
            if tables_by_name.insert(name, table.get_ref()).is_some() {
                let message = format!("there is already a group `{name}`");
                return Err(self.place_of(table).diagnostic(message));
            }
        }
        Ok(tables_by_name)
    }

    /// Makes the group that `table` describes. The group inherits its settings and `on_reject` from
    /// the groups around it, and then from `problem`. Its cases are not counted yet.
    fn make_group(
        &self,
        table: &GroupTable,
        tables_by_name: &TablesByName<'_>,
        problem: &Problem,
    ) -> Group {
        let name = normalize_folder_name(&table.name);
        let nearest_on_reject: Option<OnReject> = text::name_and_ancestors(name)
            .filter_map(|folder| tables_by_name.get(folder))
            .find_map(|enclosing_table| enclosing_table.on_reject);
        Group {
            name: name.into(),
            points: table.points.map(|Amount(points)| points),
            scoring: table.scoring.unwrap_or_default(),
            on_reject: nearest_on_reject.unwrap_or(problem.whole.on_reject),
            includes: normalize_names(table.includes.as_deref().unwrap_or_default()),
            requires: normalize_names(table.requires.as_deref().unwrap_or_default()),
            aggregator_args: table.aggregator_args.clone().unwrap_or_default(),
            settings: self.settings_from_groups(name).or(&problem.settings),
            ..Group::default()
        }
    }
}

fn case_names(problem: &Problem) -> impl Iterator<Item = &str> {
    problem.cases.iter().map(|case| case.name.as_str())
}

fn normalize_names(names: &[String]) -> Vec<String> {
    names
        .iter()
        .map(|name| normalize_folder_name(name).to_owned())
        .collect()
}

/// Checks a problem's groups against each other and against its cases.
struct GroupChecker<'a> {
    problem: &'a Problem,
    tables_by_name: TablesByName<'a>,
    /// The name of every case, and of every folder that holds a case.
    cases_and_folders: HashSet<&'a str>,
    /// Whether the cases are the problem's own, and not other cases that a flag names.
    has_own_cases: bool,
}

impl GroupChecker<'_> {
    /// Checks every group, and returns the warnings. `file` has the tables that made the groups.
    fn check_all(&self, file: &ProblemToml) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut warnings = Vec::new();
        for (group, table) in self.problem.groups.iter().zip(file.config.group_tables()) {
            let at_table = |message: &str| file.place_of(table).diagnostic(message);
            check_scoring(group, self.problem).map_err(at_table)?;
            if let Some(message) = self.find_unknown_reference(group) {
                return Err(at_table(&message));
            }

            let name = &group.name;
            if group.requires.contains(name) {
                warnings.push(at_table(&format!(
                    "`{name}` requires itself, so it earns nothing unless all its cases pass; \
                     require another group, or use `scoring = \"all\"`"
                )));
            }
            if group.cases == 0 && self.has_own_cases {
                let warning_count = self.problem.warnings.len() + warnings.len();
                let suggestion = if warning_count < MAX_WARNINGS_WITH_SUGGESTIONS {
                    self.suggest_folder(name)
                } else {
                    String::new()
                };
                let message = format!("the group `{name}` has no cases{suggestion}");
                warnings.push(at_table(&message));
            }
        }
        Ok(warnings)
    }

    /// Returns an error message for the first unknown name in the `includes` or `requires` of
    /// `group`. `includes` may name a group, a folder or a case, and `requires` only a group.
    fn find_unknown_reference(&self, group: &Group) -> Option<String> {
        // Cases that a flag names need not have the folders that `includes` lists.
        if self.has_own_cases {
            for name in &group.includes {
                if !self.is_group(name) && !self.cases_and_folders.contains(name.as_str()) {
                    return Some(self.unknown_group_message("includes", name));
                }
            }
        }
        for name in &group.requires {
            if !self.is_group(name) {
                return Some(self.unknown_group_message("requires", name));
            }
        }
        None
    }

    fn is_group(&self, name: &str) -> bool {
        self.tables_by_name.contains_key(name)
    }

    /// Returns the message for a `name` that is listed under `key` but is not a group. The message
    /// suggests a similar group if the name looks like a typo.
    fn unknown_group_message(&self, key: &str, name: &str) -> String {
        let group_names = self.problem.groups.iter().map(|group| group.name.as_str());
        let suggestion = text::did_you_mean(name, group_names);
        let looks_like_typo = !suggestion.is_empty() && !self.cases_and_folders.contains(name);
        let advice = if looks_like_typo {
            &suggestion
        } else {
            "; give it a [[group]] of its own"
        };
        format!("`{key}` lists `{name}`, which is not a group{advice}")
    }

    /// Returns "; did you mean …?" for the folder of cases whose name is nearest to `group_name`,
    /// or an empty string if no folder is near.
    fn suggest_folder(&self, group_name: &str) -> String {
        let folders = case_names(self.problem)
            .filter_map(|case_name| case_name.rsplit_once('/'))
            .map(|(folder, _)| folder);
        text::did_you_mean(group_name, folders)
    }
}

/// Checks that a group with `scoring = "custom"` has `points`, and that its problem has an
/// aggregator. An `Err` has the message for the user.
fn check_scoring(group: &Group, problem: &Problem) -> Result<(), &'static str> {
    if group.scoring != Scoring::Custom {
        return Ok(());
    }
    if problem.outside_programs.aggregator.is_none() {
        return Err(
            "`scoring = \"custom\"` needs a program that computes the score; add one under \
             [aggregator]",
        );
    }
    if group.points.is_none() {
        return Err("`scoring = \"custom\"` needs `points`, the highest possible score");
    }
    Ok(())
}

/// Returns a warning for each group whose `points` differ from the sum of the groups inside it.
/// The sum is what counts, so such `points` mislead.
fn warn_about_unequal_sums(problem: &Problem) -> Vec<Diagnostic> {
    let groups = problem.grouping();
    if !has_nested_points(&groups) {
        return Vec::new();
    }

    // Scoring a solution that passes every case shows what each group is worth.
    let full_marks: Vec<Mark<'_>> = case_names(problem)
        .map(|name| Mark {
            name,
            verdict: Verdict::AC,
            score: Some(Score::FULL),
        })
        .collect();
    let whole_tree = GroupTree::new(groups, &full_marks, &mut |group, _marks| group.points);

    let mut trees = whole_tree.descendants();
    trees.push(&whole_tree);
    trees
        .into_iter()
        .filter_map(unequal_sum_message)
        .map(|message| Diagnostic::in_file(&problem.toml_path(), message))
        .collect()
}

/// Returns whether a group with points lies inside another group, or a problem, with points.
fn has_nested_points(groups: &Groups<'_>) -> bool {
    // The whole problem comes last, so its index is the number of the named groups.
    let group_count = groups.whole();
    (0..group_count).any(|group_index| {
        let levels_with_points = groups
            .outwards(group_index)
            .filter(|&index| groups.all[index].points.is_some());
        levels_with_points.count() >= 2
    })
}

/// Returns a warning's text if the `points` that the top group of `tree` states are not the points
/// that it really offers.
fn unequal_sum_message(tree: &GroupTree) -> Option<String> {
    let stated = tree.group.points?;
    let sum = tree.points?.offered;
    if is_same_score(stated, sum) {
        return None;
    }

    let subject = if tree.group.name.is_empty() {
        "the problem".to_owned()
    } else {
        format!("`{}`", tree.group.name)
    };
    Some(format!(
        "{subject} has `points = {stated}`, but is worth {sum}, the sum of the groups inside it; \
         make the two numbers equal"
    ))
}
