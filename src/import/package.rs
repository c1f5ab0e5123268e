//! What every reader yields: one problem, described in casebook's terms.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::program::{Judge, Solution};
use super::settings::Settings;

/// A problem that has been read, and is ready to be written as a case directory.
#[derive(Default)]
pub struct Package {
    /// The format that it came in, for the report.
    pub format: &'static str,
    pub title: Option<String>,
    pub url: Option<String>,
    pub tags: Vec<String>,
    /// What holds for each case that does not say otherwise.
    pub settings: Settings,
    pub interactive: bool,
    /// Each group comes after the groups that hold it.
    pub groups: Vec<Group>,
    pub cases: Vec<Case>,
    pub solutions: Vec<Solution>,
    pub checker: Option<Judge>,
    pub interactor: Option<Judge>,
    pub validators: Vec<Judge>,
    /// The files of the programs, by their path in the case directory.
    pub files: BTreeMap<String, Content>,
    /// Why casebook's verdicts would be wrong. One reason is enough to stop the judging.
    pub unsupported: Vec<String>,
    /// What was chosen, changed or left out, with no harm to the verdicts.
    pub notes: Vec<String>,
}

/// A folder of cases that has points or settings of its own.
pub struct Group {
    pub name: String,
    pub points: Option<f64>,
}

/// One case, to be written as `NAME.in` and `NAME.ans`.
pub struct Case {
    pub name: String,
    pub input: Content,
    pub answer: Option<Content>,
    /// Where it differs from the problem's settings.
    pub settings: Settings,
}

/// What a file of the case directory is made from.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// These files of the package, end to end.
    Files(Vec<PathBuf>),
    Bytes(Vec<u8>),
}

impl Content {
    /// A file with this text.
    pub fn text(text: &str) -> Self {
        Self::Bytes(text.into())
    }
}

impl Case {
    /// A case that has the problem's settings.
    pub fn new(name: String, input: Content, answer: Option<Content>) -> Self {
        Self { name, input, answer, settings: Settings::default() }
    }
}

impl Package {
    /// The time limit of a package that states none, unless its format suggests another.
    pub const USUAL_TIME_LIMIT: Duration = Duration::from_secs(2);

    /// An empty problem, to be filled from a package in `format`.
    pub fn new(format: &'static str) -> Self {
        Self { format, ..Self::default() }
    }

    /// Tells the user of something chosen, changed or left out.
    pub fn note(&mut self, note: impl Into<String>) {
        push_once(&mut self.notes, note.into());
    }

    /// Records a reason why the problem must not be judged.
    pub fn cannot_judge(&mut self, reason: impl Into<String>) {
        push_once(&mut self.unsupported, reason.into());
    }

    /// Sets the time limit to the one `stated`, or else to `fallback` with a note that says so.
    pub fn limit_time(&mut self, stated: Option<Duration>, fallback: Duration) {
        self.settings.time_limit = stated.or(Some(fallback));
        if stated.is_none() {
            self.note(format!(
                "no time limit is stated, so {fallback:?} was chosen; \
                 change `time_limit` in problem.toml to suit"
            ));
        }
    }

    /// Notes `what` for all of `names` at once, if there are any.
    pub fn note_all(&mut self, what: &str, names: &[String]) {
        if !names.is_empty() {
            self.note(format!("{what}: {}", some_of(names)));
        }
    }

    /// Notes the groups whose package lets a solution earn some of their points.
    pub fn note_partial_points(&mut self, groups: &[String]) {
        let what =
            "these groups can earn part of their points in the package, but all or none here";
        self.note_all(what, groups);
    }

    /// Notes the groups whose points, in the package, depend on other groups.
    pub fn note_dependencies(&mut self, groups: &[String]) {
        self.note_all("these groups depend on others in the package, but score alone here", groups);
    }
}

fn push_once(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The first several of `names`, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 16;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
