//! The limits, cases and groups of a Polygon package.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::Element;
use super::assets::Checker;
use crate::model::{Case, Group, Scale, Scoring};
use crate::workflows::import::limits::{self, TIME_RANGE, amount};
use crate::workflows::import::package::Package;
use crate::workflows::import::source::Source;
use crate::workflows::import::{names, strays};

/// The tests that share a `group` attribute.
struct Members<'a> {
    name: &'a str,
    folder: String,
    /// The name and the points of each test that has any.
    points: Vec<(String, f64)>,
    count: usize,
}

/// Reads the main test set of `judging`.
pub fn read(
    source: &Source,
    judging: Element,
    checker: Checker,
    package: &mut Package,
) -> Result<()> {
    let testsets = judging.all("testset");
    let main = testsets
        .iter()
        .find(|testset| testset.attribute("name") == Some("tests"));
    let testset = main
        .copied()
        .map_or_else(|| judging.required("testset"), Ok)?;
    let others = testsets.iter().filter(|other| other.node != testset.node);
    let others: Vec<_> = others
        .filter_map(|set| set.attribute("name"))
        .map(Into::into)
        .collect();
    package.note_all("further test sets were left out", &others);

    let time = testset.read("time-limit", TIME_RANGE, |ms| {
        limits::time(amount(ms)? / 1e3)
    })?;
    package.limit_time(time, Package::USUAL_TIME_LIMIT);
    package.problem.settings.memory_limit =
        testset.read("memory-limit", limits::SIZE_RANGE, |bytes| {
            limits::memory(amount(bytes)? / 1048576.0)
        })?;

    let tests = testset.all("tests/test");
    let count = testset.read("test-count", "a number", |count| count.parse().ok())?;
    let count = count.unwrap_or(0).max(tests.len());
    if count == 0 {
        return Err(testset.error("the test set has no tests"));
    }
    let pattern = |tag, usual| -> Result<Pattern> {
        let stated = testset.read(tag, "a path with `%d` or `%02d` in it", Pattern::parse)?;
        Ok(stated
            .or_else(|| Pattern::parse(usual))
            .expect("the usual pattern is well formed"))
    };
    let inputs = pattern("input-path-pattern", "tests/%02d")?;
    let answers = pattern("answer-path-pattern", "tests/%02d.a")?;
    let file = |path: String| {
        ensure!(
            source.has_file(&path),
            "{} is missing, as generated files are from a standard package; \
             download the full package, or run its doall.sh first",
            source.show(&path)
        );
        source.file(&path)
    };

    let mut groups: Vec<Members> = Vec::new();
    for number in 1..=count {
        let test = tests.get(number - 1);
        let attribute = |name| test.and_then(|test| test.attribute(name));
        let input = file(inputs.path(number))?;
        let answer = if package.problem.interactive {
            source.optional_file(&answers.path(number))?
        } else {
            Some(file(answers.path(number))?)
        };
        let mut case = Case::new(String::new(), input, answer);
        let worth = test.map(|test| points(*test)).transpose()?.flatten();
        if let Some(name) = attribute("group") {
            let set = testset.attribute("name").unwrap_or("tests");
            let arguments = Vec::from(["--testset", set, "--group", name].map(String::from));
            case.settings.checker_args = checker.takes_group.then(|| arguments.clone());
            case.settings.validator_args = Some(arguments);
            let members = members(&mut groups, name);
            case.name = format!("{}/{number:02}", members.folder);
            members
                .points
                .extend(worth.map(|it| (case.name.clone(), it)));
            members.count += 1;
        } else {
            let folder = if attribute("sample") == Some("true") {
                "sample"
            } else {
                "tests"
            };
            case.name = format!("{folder}/{number:02}");
            package
                .problem
                .groups
                .extend(worth.filter(|&it| it > 0.0).map(|it| alone(&case.name, it)));
        }
        if checker.gives_points {
            let is_percent =
                judging.attribute("treat-points-from-checker-as-percent") == Some("true");
            let full = if is_percent {
                Some(100.0)
            } else {
                worth.filter(|&it| it > 0.0)
            };
            case.settings.full_score = Some(full.map_or(Scale::Ignored, Scale::OutOf));
        }
        package.problem.cases.push(case);
    }
    unlisted(source, &inputs, &answers, count, package)?;
    score(testset, &groups, checker, package)
}

/// Accounts for the files that lie beside the `count` tests of `problem.xml`.
fn unlisted(
    source: &Source,
    inputs: &Pattern,
    answers: &Pattern,
    count: usize,
    package: &mut Package,
) -> Result<()> {
    let mut left = BTreeSet::new();
    for pattern in [inputs, answers] {
        match pattern.before.rsplit_once('/') {
            Some((folder, _)) => left.extend(source.walk(folder)?),
            None => {
                let paths = source.list("")?.into_iter().map(|entry| entry.path);
                left.extend(paths.filter(|path| pattern.number(path).is_some()));
            }
        }
    }
    for number in 1..=count {
        left.remove(&inputs.path(number));
        left.remove(&answers.path(number));
    }
    let (orphans, others): (Vec<_>, _) = left.into_iter().partition(|path| {
        answers
            .number(path)
            .is_some_and(|number| !source.has_file(&inputs.path(number)))
    });
    strays::refuse_answers(source, &orphans)?;
    strays::note(package, others);
    Ok(())
}

fn members<'a, 'b>(groups: &'b mut Vec<Members<'a>>, name: &'a str) -> &'b mut Members<'a> {
    let index = groups
        .iter()
        .position(|group| group.name == name)
        .unwrap_or_else(|| {
            let slug = Some(names::slug(name, 40)).filter(|slug| !slug.is_empty());
            let folder = format!("groups/{}", slug.as_deref().unwrap_or("group"));
            let folder = names::unused(&folder, |name| {
                groups.iter().any(|group| group.folder == name)
            });
            groups.push(Members {
                name,
                folder,
                points: Vec::new(),
                count: 0,
            });
            groups.len() - 1
        });
    &mut groups[index]
}

/// The group of one test that has points of its own.
fn alone(case: &str, points: f64) -> Group {
    Group {
        name: case.into(),
        points: Some(points),
        scoring: Scoring::Sum,
        ..Group::default()
    }
}

fn score(
    testset: Element,
    groups: &[Members],
    checker: Checker,
    package: &mut Package,
) -> Result<()> {
    let (declared, mut is_unclear) = (testset.all("groups/group"), false);
    for Members {
        name,
        folder,
        points: each,
        count,
    } in groups
    {
        let group = declared
            .iter()
            .find(|group| group.attribute("name") == Some(name));
        let stated = group.map(|group| points(*group)).transpose()?.flatten();
        let sum = (!each.is_empty()).then(|| each.iter().map(|it| it.1).sum());
        let points = stated.filter(|&points| points > 0.0).or(sum).or(stated);
        let needed = group
            .map(|group| group.all("dependencies/dependency"))
            .unwrap_or_default();
        let needed = needed.iter().filter_map(|it| {
            groups
                .iter()
                .find(|group| it.attribute("group") == Some(group.name))
        });
        let requires = needed.map(|it| it.folder.clone()).collect();
        let is_whole = group.and_then(|g| g.attribute("points-policy")) == Some("complete-group");
        let is_even =
            each.is_empty() || (each.len() == *count && each.iter().all(|it| it.1 == each[0].1));
        is_unclear |= is_whole && checker.gives_points && *count > 1 && points > Some(0.0);
        let scoring = if points.is_none() || (is_whole && !checker.gives_points) {
            Scoring::All
        } else {
            Scoring::Sum
        };
        package.problem.groups.push(Group {
            name: folder.clone(),
            points,
            scoring,
            requires,
            ..Group::default()
        });
        if !is_whole && !is_even {
            package
                .problem
                .groups
                .extend(each.iter().map(|(case, points)| alone(case, *points)));
        }
    }
    if is_unclear {
        package.leave_points_out(
            "Polygon does not say how `complete-group` combines the checker's points",
        );
    }
    Ok(())
}

fn points(element: Element) -> Result<Option<f64>> {
    let read = |text| amount(text).ok_or_else(|| element.error("expected a number of `points`"));
    element.attribute("points").map(read).transpose()
}

/// A path with a `printf` number in it, such as `tests/%02d.a`.
struct Pattern {
    before: String,
    width: u8,
    after: String,
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let (before, rest) = text.split_once('%')?;
        let (width, after) = rest.split_once('d')?;
        let width = if width.is_empty() {
            0
        } else {
            width.parse().ok()?
        };
        Some(Self {
            before: before.into(),
            width,
            after: after.into(),
        })
    }

    fn number(&self, path: &str) -> Option<usize> {
        path.strip_prefix(&self.before)?
            .strip_suffix(&self.after)?
            .parse()
            .ok()
    }

    fn path(&self, number: usize) -> String {
        let Self {
            before,
            width,
            after,
        } = self;
        format!(
            "{before}{number:0width$}{after}",
            width = usize::from(*width)
        )
    }
}
