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

/// The file that has one line for each case, and commands such as `#ST: 30` that start subtasks.
const GEN: &str = "gen/GEN";

/// The points of a task that has no subtasks and no `total_value`.
const USUAL_TOTAL_POINTS: f64 = 100.0;

/// How a task is scored.
#[derive(Default)]
pub struct ScoringScheme {
    /// The file that the scheme was read from.
    pub file: &'static str,
    /// How many cases that file counts, if it counts them.
    pub case_count: Option<usize>,
    subtasks: Vec<Subtask>,
    /// The points of all the cases together. Only a task without subtasks uses this number.
    total_points: f64,
    /// Why casebook cannot give the same points as CMS, if it cannot.
    why_unsupported: Option<String>,
}

#[derive(Default)]
struct Subtask {
    points: f64,
    /// The numbers of its cases. A case lies in the folder of the first subtask that has it.
    cases: BTreeSet<usize>,
    /// The name that `#STNAME:` gives to the subtask.
    name: String,
    /// The indices of the subtasks that `#STDEP:` adds to this subtask.
    included_subtasks: Vec<usize>,
}

/// One name in a `#STDEP:` line.
struct Dependency<'a> {
    /// The index of the subtask that the line belongs to.
    subtask_index: usize,
    included_name: &'a str,
}

impl ScoringScheme {
    /// Reads the subtasks and the points from `task`, which is `task.yaml`, or else from `gen/GEN`.
    /// `has_checker` matters because only a checker can make a case partly correct. `package` gets
    /// the notes about `gen/GEN`.
    pub fn read(
        source: &Source,
        task: &Node,
        has_checker: bool,
        package: &mut Package,
    ) -> Result<Self> {
        let score_type = task.get("score_type").as_text().map(str::to_lowercase);
        let parameters = task.get("score_type_parameters");
        let case_count = task.get("n_input").read("a number of cases", |text| {
            text.parse::<usize>().ok().filter(|&n| n <= MAX_FILES)
        })?;
        // CMS uses `score_type`, `score_type_parameters` and `n_input` only if all three are
        // stated.
        if let Some(score_type) = &score_type
            && let Some(case_count) = case_count
            && !parameters.is_null()
        {
            return Self::from_parameters(score_type, &parameters, case_count, has_checker);
        }

        let mut scheme = if source.has_file(GEN) {
            Self::from_gen_file(source, package)?
        } else {
            Self::default()
        };
        let stated_total = task.get("total_value").read("a number of points", amount)?;
        scheme.total_points = stated_total.unwrap_or(USUAL_TOTAL_POINTS);

        let has_unusual_type = score_type.is_some_and(|name| !scheme.is_default_type(&name));
        if has_unusual_type || !parameters.is_null() {
            let reason =
                "task.yaml has only some of `score_type`, `score_type_parameters` and `n_input`";
            scheme.why_unsupported = Some(reason.into());
        } else if !source.has_file(GEN) && source.has_file("gen/cases.gen") {
            let reason =
                "the subtasks are in gen/cases.gen, and task-maker has not converted it to gen/GEN";
            scheme.why_unsupported = Some(reason.into());
        }
        Ok(scheme)
    }

    /// Whether CMS would score this scheme by `score_type` even if `task.yaml` did not say so.
    fn is_default_type(&self, score_type: &str) -> bool {
        if self.subtasks.is_empty() {
            score_type == "sum"
        } else {
            matches!(score_type, "min" | "groupmin")
        }
    }

    /// Makes the scheme from the keys of `task.yaml`. `score_type` is in lower case.
    fn from_parameters(
        score_type: &str,
        parameters: &Node,
        case_count: usize,
        has_checker: bool,
    ) -> Result<Self> {
        let mut scheme = Self {
            file: "task.yaml",
            case_count: Some(case_count),
            ..Self::default()
        };
        match score_type {
            "sum" => {
                let points_per_case = parameters.read("the points of one case", amount)?;
                scheme.total_points = points_per_case.unwrap_or_default() * case_count as f64;
            }
            "groupmin" => scheme.subtasks = read_subtasks(parameters, case_count)?,
            // Where each case is all or nothing, a product is the same as a minimum.
            "groupmul" if !has_checker => scheme.subtasks = read_subtasks(parameters, case_count)?,
            _ => {
                let reason = format!("casebook has no rule like the `score_type` {score_type}");
                scheme.why_unsupported = Some(reason);
            }
        }
        Ok(scheme)
    }

    /// Makes the scheme from `gen/GEN`. A line that describes a subtask before any subtask has
    /// started gets a note in `package`.
    fn from_gen_file(source: &Source, package: &mut Package) -> Result<Self> {
        let text = source.text(GEN)?;
        let mut subtasks: Vec<Subtask> = Vec::new();
        let mut dependencies = Vec::new();
        let mut case_count = 0;
        for (line_index, line) in text.lines().enumerate() {
            let number = line_index + 1;
            match GenLine::parse(line) {
                GenLine::SubtaskStart { points } => {
                    let Some(points) = amount(points) else {
                        bail!(
                            "{}:{number}: expected a number of points",
                            source.display_path(GEN)
                        );
                    };
                    subtasks.push(Subtask {
                        points,
                        ..Subtask::default()
                    });
                }
                GenLine::SubtaskName(_) | GenLine::Dependencies { .. } if subtasks.is_empty() => {
                    package.note(format!(
                        "{GEN}:{number}: `{}` was ignored, because it comes before any `#ST:`",
                        line.trim()
                    ));
                }
                GenLine::SubtaskName(name) => {
                    if let Some(subtask) = subtasks.last_mut() {
                        subtask.name = name.into();
                    }
                }
                GenLine::Dependencies { names } => {
                    for included_name in names.split_whitespace() {
                        dependencies.push(Dependency {
                            subtask_index: subtasks.len() - 1,
                            included_name,
                        });
                    }
                }
                GenLine::Case => {
                    if let Some(subtask) = subtasks.last_mut() {
                        subtask.cases.insert(case_count);
                    }
                    case_count += 1;
                }
                GenLine::Comment => {}
            }
        }

        link_dependencies(source, &dependencies, &mut subtasks)?;
        Ok(Self {
            file: GEN,
            case_count: Some(case_count),
            subtasks,
            ..Self::default()
        })
    }

    /// Returns the index of the first subtask that has the case with this `number`.
    fn first_subtask_with(&self, number: usize) -> Option<usize> {
        self.subtasks
            .iter()
            .position(|subtask| subtask.cases.contains(&number))
    }

    /// Returns the name of the case with this `number`: `subtaskK/NUMBER` for the first subtask
    /// that has the case, or `tests/NUMBER` if no subtask has it.
    pub fn case_name(&self, number: usize) -> String {
        let folder = match self.first_subtask_with(number) {
            Some(index) => subtask_folder(index),
            None => "tests".into(),
        };
        format!("{folder}/{number}")
    }

    /// Adds a group with points to `package` for each subtask. Without subtasks, gives the points
    /// to the whole problem.
    pub fn give_points(&self, package: &mut Package) {
        for (index, subtask) in self.subtasks.iter().enumerate() {
            let mut includes = Vec::new();
            for &included_index in &subtask.included_subtasks {
                includes.push(subtask_folder(included_index));
            }
            for &number in &subtask.cases {
                let is_in_own_folder = self.first_subtask_with(number) == Some(index);
                if !is_in_own_folder {
                    includes.push(self.case_name(number));
                }
            }
            package.problem.groups.push(Group {
                name: subtask_folder(index),
                points: Some(subtask.points),
                scoring: Scoring::Min,
                includes,
                ..Group::default()
            });
        }

        if self.subtasks.is_empty() {
            package.problem.whole.points = Some(self.total_points);
            package.problem.whole.scoring = Scoring::Sum;
        }
        if let Some(reason) = &self.why_unsupported {
            package.leave_points_out(reason);
        }
    }
}

/// One line of `gen/GEN`.
enum GenLine<'a> {
    /// `#ST: 30`
    SubtaskStart { points: &'a str },
    /// `#STNAME: small`
    SubtaskName(&'a str),
    /// `#STDEP: small medium`
    Dependencies { names: &'a str },
    /// The arguments of the generator for one case, or `#COPY: file`.
    Case,
    /// An empty line, a comment, or a command that does not affect the scores.
    Comment,
}

impl<'a> GenLine<'a> {
    fn parse(line: &'a str) -> Self {
        let line = line.trim();
        if line.is_empty() {
            return Self::Comment;
        }
        let Some(comment) = line.strip_prefix('#') else {
            return Self::Case;
        };
        let Some((command, value)) = comment.split_once(':') else {
            return Self::Comment;
        };
        let value = value.trim();
        match command.trim() {
            "ST" => Self::SubtaskStart { points: value },
            "STNAME" => Self::SubtaskName(value),
            "STDEP" => Self::Dependencies { names: value },
            "COPY" => Self::Case,
            _ => Self::Comment,
        }
    }
}

/// Records each of `dependencies` in its subtask. Fails if a dependency gives a name that no
/// subtask has.
fn link_dependencies(
    source: &Source,
    dependencies: &[Dependency],
    subtasks: &mut [Subtask],
) -> Result<()> {
    for dependency in dependencies {
        let name = dependency.included_name;
        let Some(included_index) = subtasks.iter().position(|subtask| subtask.name == name) else {
            bail!(
                "{}: `#STDEP:` refers to `{name}`, but no `#STNAME:` defines that name",
                source.display_path(GEN)
            );
        };
        let subtask = &mut subtasks[dependency.subtask_index];
        subtask.included_subtasks.push(included_index);
    }
    Ok(())
}

/// Returns the folder of the subtask at `index`. The folders are numbered from 1.
fn subtask_folder(index: usize) -> String {
    format!("subtask{}", index + 1)
}

/// Reads the list `score_type_parameters`. Each item is `[points, cases]`, or a map with the keys
/// `max_score` and `testcases`.
fn read_subtasks(parameters: &Node, case_count: usize) -> Result<Vec<Subtask>> {
    let mut subtasks = Vec::new();
    let mut next_case = 0;
    for item in parameters.items()? {
        let (points, selection) = match item.items() {
            Ok([points, selection, ..]) => (points.clone(), selection.clone()),
            _ => (item.get("max_score"), item.get("testcases")),
        };
        let Some(points) = points.read("a number of points", amount)? else {
            return Err(item.error("expected the points and the cases, as in [30, 5]"));
        };

        let cases = select_cases(&selection, next_case, case_count)?;
        if cases.is_empty() {
            return Err(selection.error("this value selects no cases; compare it with `n_input`"));
        }
        next_case += cases.len();
        subtasks.push(Subtask {
            points,
            cases,
            ..Subtask::default()
        });
    }
    Ok(subtasks)
}

/// Returns the numbers, all below `case_count`, of the cases that `selection` stands for.
///
/// A number selects that many cases from `next_case` on. Any other text is a regular expression
/// for the start of a case's name, which is its number in three digits. A list gives the names.
fn select_cases(selection: &Node, next_case: usize, case_count: usize) -> Result<BTreeSet<usize>> {
    let Some(text) = selection.as_text() else {
        return listed_cases(selection, case_count);
    };
    if !selection.is_quoted()
        && let Ok(length) = text.parse::<usize>()
    {
        return Ok((next_case..case_count).take(length).collect());
    }

    let pattern = Regex::new(&format!("^(?:{text})")).map_err(|error| {
        selection.error(format_args!(
            "cannot read this pattern ({error}); list the cases instead"
        ))
    })?;
    Ok((0..case_count)
        .filter(|number| pattern.is_match(&format!("{number:03}")))
        .collect())
}

/// Returns the numbers of the cases that `list` names. Fails unless all are below `case_count`.
fn listed_cases(list: &Node, case_count: usize) -> Result<BTreeSet<usize>> {
    let mut cases = BTreeSet::new();
    for name in list.words()? {
        match name.parse::<usize>() {
            Ok(number) if number < case_count => cases.insert(number),
            _ => return Err(list.error("expected names of cases, such as \"007\"")),
        };
    }
    Ok(cases)
}
