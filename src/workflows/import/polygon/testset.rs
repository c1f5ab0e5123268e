//! The limits and the cases of a Polygon package.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::assets::CheckerFeatures;
use super::element::Element;
use super::groups::{TestGroups, group_of_one_case};
use super::path_pattern::PathPattern;
use crate::model::{Case, Content, Scale};
use crate::workflows::import::limits::{self, SIZE_RANGE, TIME_RANGE, amount};
use crate::workflows::import::package::Package;
use crate::workflows::import::source::Source;
use crate::workflows::import::unused_files;

const MS_PER_SECOND: f64 = 1000.0;
const BYTES_PER_MIB: f64 = 1024.0 * 1024.0;

/// Reads the main test set of the element `judging` into `package`.
pub fn read(
    source: &Source,
    judging: Element,
    checker: CheckerFeatures,
    package: &mut Package,
) -> Result<()> {
    let testset = choose_main_testset(judging, package)?;
    read_limits(testset, package)?;
    let tests = testset.find_all("tests/test");
    let files = TestFiles::from_testset(source, testset, tests.len())?;

    let mut groups = TestGroups::default();
    for number in 1..=files.test_count {
        let input = files.input(number)?;
        let answer = files.answer(number, package.problem.interactive)?;
        let test = match tests.get(number - 1) {
            Some(element) => Test::from_element(*element)?,
            None => Test::default(),
        };

        let name = match test.group {
            Some(group) => groups.add_test(group, number, test.points),
            None if test.is_sample => format!("sample/{number:02}"),
            None => format!("tests/{number:02}"),
        };
        let mut case = Case::new(name, input, answer);
        if let Some(group) = test.group {
            let arguments = group_arguments(testset, group);
            if checker.takes_group {
                case.settings.checker_args = Some(arguments.clone());
            }
            case.settings.validator_args = Some(arguments);
        } else if let Some(points) = test.positive_points() {
            let own_group = group_of_one_case(&case.name, points);
            package.problem.groups.push(own_group);
        }
        if checker.gives_points {
            case.settings.full_score = Some(checker_scale(judging, &test));
        }
        package.problem.cases.push(case);
    }

    files.report_unused(package)?;
    groups.add_to_package(testset, checker, package)
}

/// Returns the test set called `tests`, or else the first. Notes that the others are left out.
fn choose_main_testset<'a>(judging: Element<'a>, package: &mut Package) -> Result<Element<'a>> {
    let testsets = judging.find_all("testset");
    let named_tests = testsets
        .iter()
        .find(|testset| testset.attribute("name") == Some("tests"));
    let main = match named_tests {
        Some(testset) => *testset,
        None => judging.require("testset")?,
    };

    let other_names: Vec<String> = testsets
        .iter()
        .filter(|testset| **testset != main)
        .filter_map(|testset| testset.attribute("name"))
        .map(String::from)
        .collect();
    package.note_all("these other test sets were left out", &other_names);
    Ok(main)
}

/// Gives `package` the limits on time and memory of `testset`.
fn read_limits(testset: Element, package: &mut Package) -> Result<()> {
    let time_limit = testset.read_child("time-limit", TIME_RANGE, |ms| {
        limits::time(amount(ms)? / MS_PER_SECOND)
    })?;
    package.limit_time(time_limit, Package::USUAL_TIME_LIMIT);

    let memory_limit = testset.read_child("memory-limit", SIZE_RANGE, |bytes| {
        limits::memory(amount(bytes)? / BYTES_PER_MIB)
    })?;
    package.problem.settings.memory_limit = memory_limit;
    Ok(())
}

/// Returns the arguments that tell a testlib program which test set and `group` a test is in.
fn group_arguments(testset: Element, group: &str) -> Vec<String> {
    let testset_name = testset.attribute("name").unwrap_or("tests");
    let arguments = ["--testset", testset_name, "--group", group];
    arguments.into_iter().map(String::from).collect()
}

/// Returns which score from the checker is full credit on `test`: 100 if `judging` says that the
/// scores are percentages, and otherwise the test's points. If the test has no points either, the
/// score is ignored.
fn checker_scale(judging: Element, test: &Test) -> Scale {
    if judging.attribute("treat-points-from-checker-as-percent") == Some("true") {
        return Scale::OutOf(100.0);
    }
    match test.positive_points() {
        Some(points) => Scale::OutOf(points),
        None => Scale::Ignored,
    }
}

/// What a `<test>` element says. A test that is counted but has no element gets the default.
#[derive(Default)]
struct Test<'a> {
    group: Option<&'a str>,
    points: Option<f64>,
    is_sample: bool,
}

impl<'a> Test<'a> {
    fn from_element(element: Element<'a>) -> Result<Self> {
        Ok(Self {
            group: element.attribute("group"),
            points: element.points()?,
            is_sample: element.attribute("sample") == Some("true"),
        })
    }

    fn positive_points(&self) -> Option<f64> {
        self.points.filter(|&points| points > 0.0)
    }
}

/// The files of the tests, which are numbered from 1 to `test_count`.
struct TestFiles<'a> {
    source: &'a Source,
    test_count: usize,
    inputs: PathPattern,
    answers: PathPattern,
}

impl<'a> TestFiles<'a> {
    /// Reads how many tests `testset` has, and where their files are. `element_count` is the number
    /// of its `<test>` elements, which may differ from the count that it states.
    fn from_testset(source: &'a Source, testset: Element, element_count: usize) -> Result<Self> {
        let stated_count =
            testset.read_child("test-count", "a number", |text| text.parse().ok())?;
        let test_count = element_count.max(stated_count.unwrap_or(0));
        if test_count == 0 {
            return Err(testset.error("the test set has no tests"));
        }
        Ok(Self {
            source,
            test_count,
            inputs: read_pattern(testset, "input-path-pattern", "tests/%02d")?,
            answers: read_pattern(testset, "answer-path-pattern", "tests/%02d.a")?,
        })
    }

    fn input(&self, number: usize) -> Result<Content> {
        self.required_file(&self.inputs.path_of(number))
    }

    /// Returns the answer of the test with this `number`. Only an interactive problem may lack it.
    fn answer(&self, number: usize, is_interactive: bool) -> Result<Option<Content>> {
        let path = self.answers.path_of(number);
        if is_interactive {
            self.source.optional_file(&path)
        } else {
            Ok(Some(self.required_file(&path)?))
        }
    }

    /// Returns the file at `path`. If it is missing, the error says how to get the generated files.
    fn required_file(&self, path: &str) -> Result<Content> {
        ensure!(
            self.source.has_file(path),
            "{} is missing, and a standard package does not include generated files; \
             download the full package, or run its doall.sh first",
            self.source.display_path(path)
        );
        self.source.file(path)
    }

    /// Notes the files that lie among the tests but belong to no test of `problem.xml`. Fails if
    /// one of them is an answer without an input.
    fn report_unused(&self, package: &mut Package) -> Result<()> {
        let mut unused = BTreeSet::new();
        unused.extend(self.files_around(&self.inputs)?);
        unused.extend(self.files_around(&self.answers)?);
        for number in 1..=self.test_count {
            unused.remove(&self.inputs.path_of(number));
            unused.remove(&self.answers.path_of(number));
        }

        let (answers_without_input, other_files): (Vec<String>, Vec<String>) = unused
            .into_iter()
            .partition(|path| self.is_answer_without_input(path));
        unused_files::refuse_answers(self.source, &answers_without_input)?;
        unused_files::add_note(package, other_files);
        Ok(())
    }

    /// Returns all files in the folder of `pattern`. If that folder is the package itself, returns
    /// only the paths that fit the pattern.
    fn files_around(&self, pattern: &PathPattern) -> Result<Vec<String>> {
        if let Some(folder) = pattern.folder() {
            return self.source.walk(folder);
        }
        let entries = self.source.list("")?;
        Ok(entries
            .into_iter()
            .map(|entry| entry.path)
            .filter(|path| pattern.number_in(path).is_some())
            .collect())
    }

    fn is_answer_without_input(&self, path: &str) -> bool {
        match self.answers.number_in(path) {
            Some(number) => !self.source.has_file(&self.inputs.path_of(number)),
            None => false,
        }
    }
}

/// Returns the pattern in the child `tag` of `testset`, or `usual_pattern` if the child is missing.
fn read_pattern(testset: Element, tag: &str, usual_pattern: &str) -> Result<PathPattern> {
    let wanted = "a path with `%d` or `%02d` in it";
    match testset.read_child(tag, wanted, PathPattern::parse)? {
        Some(pattern) => Ok(pattern),
        None => Ok(PathPattern::parse(usual_pattern).expect("the usual pattern is well formed")),
    }
}
