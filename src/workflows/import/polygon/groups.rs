//! The groups of a Polygon test set, and their points.

use anyhow::Result;

use super::assets::CheckerFeatures;
use super::element::Element;
use crate::model::{Group, Scoring};
use crate::workflows::import::names;
use crate::workflows::import::package::Package;

/// The name of a group's folder is cut to this many bytes.
const MAX_FOLDER_NAME_LEN: usize = 40;

/// The groups that the tests name, in the order of their first tests.
#[derive(Default)]
pub struct TestGroups<'a> {
    groups: Vec<TestGroup<'a>>,
}

/// The tests that have the same `group` attribute.
struct TestGroup<'a> {
    /// The value of that attribute.
    name: &'a str,
    /// The folder of the group in the case directory.
    folder: String,
    test_count: usize,
    /// The tests that have a `points` attribute.
    scored_tests: Vec<ScoredTest>,
}

struct ScoredTest {
    case_name: String,
    points: f64,
}

impl<'a> TestGroups<'a> {
    /// Adds the test with this `number` to the group `group_name`. Returns the name of its case.
    pub fn add_test(&mut self, group_name: &'a str, number: usize, points: Option<f64>) -> String {
        let group = self.find_or_add(group_name);
        let case_name = format!("{}/{number:02}", group.folder);
        group.test_count += 1;
        if let Some(points) = points {
            let case_name = case_name.clone();
            group.scored_tests.push(ScoredTest { case_name, points });
        }
        case_name
    }

    /// Returns the group called `name`. A new group gets a folder that no other group has.
    fn find_or_add(&mut self, name: &'a str) -> &mut TestGroup<'a> {
        if let Some(index) = self.groups.iter().position(|group| group.name == name) {
            return &mut self.groups[index];
        }

        let mut slug = names::slug(name, MAX_FOLDER_NAME_LEN);
        if slug.is_empty() {
            slug = "group".into();
        }
        let folder = names::first_unused(&format!("groups/{slug}"), |folder| {
            self.groups.iter().any(|group| group.folder == folder)
        });
        let index = self.groups.len();
        self.groups.push(TestGroup {
            name,
            folder,
            test_count: 0,
            scored_tests: Vec::new(),
        });
        &mut self.groups[index]
    }

    /// Adds the groups to `package`, with the points and dependencies that `testset` declares.
    pub fn add_to_package(
        &self,
        testset: Element,
        checker: CheckerFeatures,
        package: &mut Package,
    ) -> Result<()> {
        let declarations = testset.find_all("groups/group");
        let empty_groups = self.names_without_tests(&declarations);
        package.note_all(
            "these groups and their points were left out, because they have no tests",
            &empty_groups,
        );

        let mut are_points_unclear = false;
        for group in &self.groups {
            let declaration = declarations
                .iter()
                .copied()
                .find(|declaration| declaration.attribute("name") == Some(group.name));
            let points = group.total_points(declaration)?;
            let policy = declaration.and_then(|element| element.attribute("points-policy"));
            let is_all_or_nothing = policy == Some("complete-group");

            let has_points = points.is_some_and(|points| points > 0.0);
            let combines_checker_points = checker.gives_points && group.test_count > 1;
            if is_all_or_nothing && combines_checker_points && has_points {
                are_points_unclear = true;
            }
            let scoring = if points.is_none() || (is_all_or_nothing && !checker.gives_points) {
                Scoring::All
            } else {
                Scoring::Sum
            };
            let requires = match declaration {
                Some(declaration) => self.required_folders(declaration, &empty_groups, package)?,
                None => Vec::new(),
            };
            package.problem.groups.push(Group {
                name: group.folder.clone(),
                points,
                scoring,
                requires,
                ..Group::default()
            });

            // A group shares its points evenly, so tests of unequal worth need groups of their own.
            if !is_all_or_nothing && !group.are_tests_worth_the_same() {
                for test in &group.scored_tests {
                    let test_group = group_of_one_case(&test.case_name, test.points);
                    package.problem.groups.push(test_group);
                }
            }
        }

        if are_points_unclear {
            package.leave_points_out(
                "Polygon does not say how `complete-group` combines the checker's points",
            );
        }
        Ok(())
    }

    /// Returns the name of each `<group>` element among `declarations` that no test belongs to.
    fn names_without_tests(&self, declarations: &[Element]) -> Vec<String> {
        declarations
            .iter()
            .filter_map(|declaration| declaration.attribute("name"))
            .filter(|&name| !self.groups.iter().any(|group| group.name == name))
            .map(String::from)
            .collect()
    }

    /// Returns the folders of the groups that the `<group>` element `declaration` depends on.
    ///
    /// A dependency on one of `empty_groups`, which have no tests, is left out with a note. Fails
    /// at a dependency on an unknown group, since the group that was meant may affect the points.
    fn required_folders(
        &self,
        declaration: Element,
        empty_groups: &[String],
        package: &mut Package,
    ) -> Result<Vec<String>> {
        let dependent = declaration.attribute("name").unwrap_or_default();
        let mut folders = Vec::new();
        for dependency in declaration.find_all("dependencies/dependency") {
            let Some(name) = dependency.attribute("group") else {
                return Err(dependency.error("expected a `group` in this element"));
            };
            if let Some(group) = self.groups.iter().find(|group| group.name == name) {
                folders.push(group.folder.clone());
            } else if empty_groups.iter().any(|empty_group| empty_group == name) {
                package.note(format!(
                    "the dependency of the group `{dependent}` on `{name}` was left out, \
                     because `{name}` has no tests"
                ));
            } else {
                return Err(dependency.error(format_args!(
                    "the group `{dependent}` depends on `{name}`, but there is no such group; \
                     correct the name, or remove the dependency"
                )));
            }
        }
        Ok(folders)
    }
}

impl TestGroup<'_> {
    /// Returns the points that the `<group>` element `declaration` states. If it states none or
    /// zero, and the tests have points, returns the sum of those.
    fn total_points(&self, declaration: Option<Element>) -> Result<Option<f64>> {
        let stated = match declaration {
            Some(declaration) => declaration.points()?,
            None => None,
        };
        if stated.is_some_and(|points| points > 0.0) || self.scored_tests.is_empty() {
            return Ok(stated);
        }
        Ok(Some(self.scored_tests.iter().map(|test| test.points).sum()))
    }

    /// Whether no test has points, or all tests have the same points.
    fn are_tests_worth_the_same(&self) -> bool {
        let tests = &self.scored_tests;
        let Some(first) = tests.first() else {
            return true;
        };
        tests.len() == self.test_count && tests.iter().all(|test| test.points == first.points)
    }
}

/// Returns the group that gives one case points of its own.
pub fn group_of_one_case(case_name: &str, points: f64) -> Group {
    Group {
        name: case_name.into(),
        points: Some(points),
        scoring: Scoring::Sum,
        ..Group::default()
    }
}
