//! What every reader yields: a problem of the one model, and what else its import takes.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::units::Time;
use crate::model::{Content, FileName, Problem};

/// A problem that has been read, and is ready to be written as a case directory.
#[derive(Default)]
pub struct Package {
    /// The format that it came in, for the report.
    pub format: &'static str,
    /// Its programs' paths are in the case directory. Each group comes after those that hold it.
    pub problem: Problem,
    /// The files of the programs, by those paths.
    pub files: BTreeMap<String, Content>,
    /// What was chosen, changed or left out, with no harm to the verdicts.
    pub notes: Vec<String>,
}

impl Package {
    /// The time limit of a package that states none, unless its format suggests another.
    pub const USUAL_TIME_LIMIT: Duration = Duration::from_secs(2);

    /// An empty problem, to be filled from a package in `format`.
    pub fn new(format: &'static str) -> Self {
        Self {
            format,
            ..Self::default()
        }
    }

    /// Tells the user of something chosen, changed or left out.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = Some(note.into()).filter(|note| !self.notes.contains(note));
        self.notes.extend(note);
    }

    /// Records a reason why the problem must not be judged.
    pub fn cannot_judge(&mut self, reason: impl Into<String>) {
        let (reason, (all, _)) = (
            reason.into(),
            self.problem.unsupported.get_or_insert_default(),
        );
        if !all.contains(&reason) {
            *all += &format!("{}{reason}", if all.is_empty() { "" } else { "; " });
        }
    }

    /// Sets the time limit to the one `stated`, or else to `fallback` with a note that says so.
    pub fn limit_time(&mut self, stated: Option<Time>, fallback: Duration) {
        self.problem.settings.time_limit = stated.or(Some(Time(fallback)));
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

    /// Notes why no group has points.
    pub fn leave_points_out(&mut self, why: impl std::fmt::Display) {
        for group in self
            .problem
            .groups
            .iter_mut()
            .chain([&mut self.problem.whole])
        {
            (group.points, group.scoring) = Default::default();
        }
        self.note(format!("the points were left out, as {why}"));
    }

    /// Has solutions use these files in place of the standard streams.
    pub fn use_files(&mut self, input: Option<&str>, output: Option<&str>) {
        let [input, output] = [input, output].map(|name| {
            let file = FileName::try_from(name?.to_owned());
            file.map_err(|_| {
                self.cannot_judge(format!(
                    "solutions use `{}`, which is no plain name of a file",
                    name.unwrap_or_default()
                ))
            })
            .ok()
        });
        (
            self.problem.settings.input_file,
            self.problem.settings.output_file,
        ) = (input, output);
    }
}

/// The first several of `names`, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    first_of(names, 16)
}

/// The first `most` of `names`, and how many more there are.
pub fn first_of(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
