//! Turns the example submissions of a Kattis package into solutions with expected verdicts and
//! points.

mod description;
mod grading;
mod requirements;
mod verdicts;

use anyhow::Result;

use self::description::SubmissionDescription;
use self::grading::ProblemGrading;
pub(super) use self::verdicts::{KattisVerdict, VerdictSet};
use super::Kattis;
use super::data::Folder;
use super::domjudge::Tags;
use crate::model::{Code, Solution};
use crate::workflows::import::package::Package;
use crate::workflows::import::program::ProgramKind;
use crate::workflows::import::source::Entry;
use crate::workflows::import::yaml::Node;

/// Adds the submissions in `submissions/` to `package` as solutions. `data` is the tree of `data/`.
/// The package must already have its groups and their points, which expectations refer to.
pub(super) fn read(kattis: &Kattis, data: &Folder, package: &mut Package) -> Result<()> {
    let mut reader = SubmissionReader {
        kattis,
        config: kattis.read_yaml("submissions/submissions.yaml")?,
        grading: ProblemGrading::read(kattis, data, &package.problem)?,
        solutions: Vec::new(),
        unbuildable: Vec::new(),
        without_expectation: Vec::new(),
        contradictory: Vec::new(),
        contradictory_groups: Vec::new(),
        partly_checked: Vec::new(),
    };

    let mut folders = Vec::new();
    for entry in kattis.list("submissions")? {
        if entry.is_folder {
            folders.push(entry);
        } else if entry.name != "submissions.yaml" && !entry.name.starts_with("README") {
            // A submission outside the folders has no verdict that it must get.
            reader.without_expectation.push(entry.name);
        }
    }
    for folder in &folders {
        for submission in kattis.list(&folder.path)? {
            reader.read_submission(&folder.name, &submission, package)?;
        }
    }

    reader.finish(package);
    Ok(())
}

/// The key by which solutions are sorted. The first accepted solution is used as the problem's
/// `main`, so the best candidate has to come first. Fields compare in order, `false` before `true`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_not_model_solution: bool,
    is_outside_accepted_folder: bool,
    folder: String,
    kind: ProgramKind,
}

struct RankedSolution {
    rank: Rank,
    solution: Solution,
}

/// Collects the solutions of a package, and the names of the submissions that need a note.
struct SubmissionReader<'a> {
    kattis: &'a Kattis<'a>,
    /// The content of `submissions.yaml`, or null.
    config: Node,
    grading: ProblemGrading,
    solutions: Vec<RankedSolution>,
    /// The submissions that are left out because casebook cannot build them as they are meant.
    unbuildable: Vec<String>,
    /// The submissions that are left out because the package promises nothing for them.
    without_expectation: Vec<String>,
    /// The submissions that are left out because their requirements contradict each other.
    contradictory: Vec<String>,
    /// The groups in which the requirements of a submission contradict each other, each in the form
    /// `GROUP of SUBMISSION`.
    contradictory_groups: Vec<String>,
    /// The submissions that are kept, but have requirements that casebook does not check.
    partly_checked: Vec<String>,
}

impl SubmissionReader<'_> {
    /// Makes a solution of `submission`, a file or folder in `submissions/FOLDER`, and copies its
    /// files into `package`. A submission that cannot be used is only remembered for a note.
    fn read_submission(
        &mut self,
        folder: &str,
        submission: &Entry,
        package: &mut Package,
    ) -> Result<()> {
        let source = self.kattis.source;
        let name = format!("{folder}/{}", submission.name);
        let tags = Tags::read(source, submission, package)?;
        let mut description = SubmissionDescription::read(
            folder,
            &name,
            tags,
            &self.config,
            &self.grading,
            &package.problem.groups,
        )?;

        let Some(kind) = self.find_program_kind(submission, &description)? else {
            self.unbuildable.push(name);
            return Ok(());
        };
        if description.is_contradictory() {
            self.contradictory.push(name);
            return Ok(());
        }
        for group in &description.contradictory_groups {
            self.contradictory_groups.push(format!("{group} of {name}"));
        }
        let Some(expectation) = description.build_expectation(&self.grading) else {
            self.without_expectation.push(name);
            return Ok(());
        };
        if description.has_unchecked_requirements {
            self.partly_checked.push(name.clone());
        }

        package.copy(source, &submission.path, &submission.path)?;
        let code = Code::Source(kind.source(&submission.path, self.kattis.cpp_standard()));
        let solution = Solution {
            expectation,
            ..Solution::new(name, code)
        };
        let rank = Rank {
            is_not_model_solution: !description.is_model_solution,
            is_outside_accepted_folder: folder != "accepted",
            folder: folder.into(),
            kind,
        };
        self.solutions.push(RankedSolution { rank, solution });
        Ok(())
    }

    /// Returns what kind of program `submission` is. Returns `None` if casebook cannot build the
    /// submission, or would not build it in the way that `description` states.
    fn find_program_kind(
        &self,
        submission: &Entry,
        description: &SubmissionDescription,
    ) -> Result<Option<ProgramKind>> {
        let Some(guessed_kind) = ProgramKind::detect(self.kattis.source, &submission.path)? else {
            return Ok(None);
        };
        let stated_language = description.language.as_text();
        let kind = guessed_kind
            .with_stated_version(|version| Some(version.kattis_name()) == stated_language);

        if description.is_built_as_stated(kind, submission) {
            Ok(Some(kind))
        } else {
            Ok(None)
        }
    }

    /// Puts the solutions into `package` in the order of their ranks, and tells the user which
    /// submissions were left out or are only partly checked.
    fn finish(mut self, package: &mut Package) {
        self.solutions.sort_by(|a, b| a.rank.cmp(&b.rank));
        package.problem.programs.solutions = self
            .solutions
            .into_iter()
            .map(|ranked| ranked.solution)
            .collect();

        package.note_foreign("submissions", &self.unbuildable);
        package.note_all(
            "these submissions were left out, because the package has no expected verdict for them",
            &self.without_expectation,
        );
        package.note_all(
            "these submissions were left out, because their expected results contradict each other",
            &self.contradictory,
        );
        package.note_all(
            "the expected results for these groups were left out, \
             because they contradict each other",
            &self.contradictory_groups,
        );
        package.note_all(
            "casebook checks verdicts and scores, but not every rule in submissions.yaml, \
             for these submissions",
            &self.partly_checked,
        );
    }
}
