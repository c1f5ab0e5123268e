//! The subtasks and the points of a CMS task, from `task.yaml` or else from `gen/GEN`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use regex_lite::Regex;

use crate::model::{Group, Scoring};
use crate::workflows::import::budget::MAX_FILES;
use crate::workflows::import::limits::amount;
use crate::workflows::import::package::Package;
use crate::workflows::import::source::Source;
use crate::workflows::import::yaml::Node;

const GEN: &str = "gen/GEN";

/// How a task is scored.
#[derive(Default)]
pub struct Scheme {
    /// The file that says so.
    pub file: &'static str,
    /// How many cases that file counts, if it does.
    pub cases: Option<usize>,
    subtasks: Vec<Subtask>,
    /// Without subtasks: the points of all the cases together.
    total: f64,
    /// Why casebook cannot give the same points, if it cannot.
    obstacle: Option<String>,
}

#[derive(Default)]
struct Subtask {
    points: f64,
    /// The numbers of its cases. Each lies in the folder of the first subtask that has it.
    cases: BTreeSet<usize>,
    /// What `#STNAME:` calls it.
    name: String,
    /// The places of the subtasks that `#STDEP:` adds to it.
    includes: Vec<usize>,
}

impl Scheme {
    /// Only with a checker can a case be partly correct.
    pub fn read(source: &Source, task: &Node, has_checker: bool) -> Result<Self> {
        let kind = task.get("score_type").as_text().map(str::to_lowercase);
        let parameters = task.get("score_type_parameters");
        let count = task.get("n_input").read("a number of cases", |text| {
            text.parse()
                .ok()
                .filter(|&count: &usize| count <= MAX_FILES)
        })?;
        // CMS goes by these three keys only if all are there.
        if let (Some(kind), Some(count), false) = (&kind, count, parameters.is_null()) {
            return Self::of_parameters(kind, &parameters, count, has_checker);
        }
        let mut scheme = if source.has_file(GEN) {
            Self::of_gen(source)?
        } else {
            Self::default()
        };
        scheme.total = task
            .get("total_value")
            .read("a number of points", amount)?
            .unwrap_or(100.0);
        let usual = if scheme.subtasks.is_empty() {
            &["sum"][..]
        } else {
            &["min", "groupmin"]
        };
        if kind.is_some_and(|kind| !usual.contains(&kind.as_str())) || !parameters.is_null() {
            let why =
                "task.yaml has only some of `score_type`, `score_type_parameters` and `n_input`";
            scheme.obstacle = Some(why.into());
        } else if !source.has_file(GEN) && source.has_file("gen/cases.gen") {
            let why =
                "the subtasks are in gen/cases.gen, and task-maker has not yet made gen/GEN of it";
            scheme.obstacle = Some(why.into());
        }
        Ok(scheme)
    }

    fn of_parameters(
        kind: &str,
        parameters: &Node,
        count: usize,
        has_checker: bool,
    ) -> Result<Self> {
        let mut scheme = Self {
            file: "task.yaml",
            cases: Some(count),
            ..Self::default()
        };
        if kind == "sum" {
            let each = parameters.read("the points of one case", amount)?;
            scheme.total = each.unwrap_or_default() * count as f64;
            return Ok(scheme);
        }
        // Where each case is all or nothing, a product is the same as a minimum.
        if kind != "groupmin" && (kind != "groupmul" || has_checker) {
            scheme.obstacle = Some(format!("casebook has no rule like the `score_type` {kind}"));
            return Ok(scheme);
        }
        let mut next = 0;
        for parameter in parameters.items()? {
            let (points, selection) = match parameter.items() {
                Ok([points, selection, ..]) => (points.clone(), selection.clone()),
                _ => (parameter.get("max_score"), parameter.get("testcases")),
            };
            let Some(points) = points.read("a number of points", amount)? else {
                return Err(parameter.error("expected the points and the cases, as in [30, 5]"));
            };
            let cases = selected(&selection, next, count)?;
            next += cases.len();
            scheme.subtasks.push(Subtask {
                points,
                cases,
                ..Subtask::default()
            });
        }
        Ok(scheme)
    }

    fn of_gen(source: &Source) -> Result<Self> {
        let mut subtasks = Vec::<Subtask>::new();
        let mut dependencies = Vec::new();
        let mut count = 0;
        let text = source.text(GEN)?;
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            let command = line.strip_prefix('#').and_then(|rest| rest.split_once(':'));
            let (command, value) = command.unwrap_or_default();
            match (command.trim(), subtasks.last_mut()) {
                ("ST", _) => {
                    let Some(points) = amount(value.trim()) else {
                        bail!("{}:{number}: expected a number of points", source.show(GEN))
                    };
                    subtasks.push(Subtask {
                        points,
                        ..Subtask::default()
                    });
                }
                ("STNAME", Some(last)) => last.name = value.trim().into(),
                ("STDEP", Some(_)) => {
                    dependencies.extend(
                        value
                            .split_whitespace()
                            .map(|name| (subtasks.len() - 1, name)),
                    );
                }
                (command, last)
                    if command == "COPY" || !(line.is_empty() || line.starts_with('#')) =>
                {
                    if let Some(last) = last {
                        last.cases.insert(count);
                    }
                    count += 1;
                }
                _ => {}
            }
        }
        for (place, name) in dependencies {
            let Some(included) = subtasks.iter().position(|subtask| subtask.name == name) else {
                bail!(
                    "{}: `#STDEP:` has `{name}`, and no `#STNAME:` has",
                    source.show(GEN)
                );
            };
            subtasks[place].includes.push(included);
        }
        Ok(Self {
            file: GEN,
            cases: Some(count),
            subtasks,
            ..Self::default()
        })
    }

    /// The place of the subtask in whose folder a case lies.
    fn home_of(&self, case: usize) -> Option<usize> {
        self.subtasks
            .iter()
            .position(|subtask| subtask.cases.contains(&case))
    }

    pub fn case_name(&self, case: usize) -> String {
        format!(
            "{}/{case}",
            self.home_of(case).map_or("tests".into(), folder_of)
        )
    }

    pub fn give_points(&self, package: &mut Package) {
        for (place, subtask) in self.subtasks.iter().enumerate() {
            let mut includes: Vec<String> =
                subtask.includes.iter().copied().map(folder_of).collect();
            for &case in &subtask.cases {
                if self.home_of(case) != Some(place) {
                    includes.push(self.case_name(case));
                }
            }
            package.problem.groups.push(Group {
                name: folder_of(place),
                points: Some(subtask.points),
                scoring: Scoring::Min,
                includes,
                ..Group::default()
            });
        }
        if self.subtasks.is_empty() {
            package.problem.whole.points = Some(self.total);
            package.problem.whole.scoring = Scoring::Sum;
        }
        if let Some(why) = &self.obstacle {
            package.leave_points_out(why);
        }
    }
}

fn folder_of(place: usize) -> String {
    format!("subtask{}", place + 1)
}

/// The cases that a subtask selects among `count`: so many from `next` on, those whose names a
/// pattern matches, or a list of names. The name of a case is its number in three digits.
fn selected(selection: &Node, next: usize, count: usize) -> Result<BTreeSet<usize>> {
    let cases: BTreeSet<usize> = match selection.as_text() {
        Some(text) => match text.parse::<usize>() {
            Ok(length) if !selection.is_quoted() => (next..count).take(length).collect(),
            _ => {
                let pattern = Regex::new(&format!("^(?:{text})")).map_err(|error| {
                    selection.error(format_args!(
                        "cannot read this pattern ({error}); list the cases"
                    ))
                })?;
                (0..count)
                    .filter(|case| pattern.is_match(&format!("{case:03}")))
                    .collect()
            }
        },
        None => {
            let number = |name: &String| name.parse().ok().filter(|&case: &usize| case < count);
            let cases: Option<_> = selection.words()?.iter().map(number).collect();
            cases.ok_or_else(|| selection.error("expected names of cases, such as \"007\""))?
        }
    };
    if cases.is_empty() {
        return Err(selection.error("this selects no case; check it against `n_input`"));
    }
    Ok(cases)
}
