//! A problem and its cases, whether an archive or another tool's package describes them.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    Edition, Excuse, Grader, Group, Groups, MAIN, PartCase, Programs, Remedy, Settings, Skip,
    Solution, TimeMargins,
};
use crate::support::{Diagnostic, Digest, Place};

/// What an archive knows under one id. The trait of this name is one of its solutions.
#[derive(Clone, Default)]
pub(crate) struct Problem {
    pub id: String,
    pub title: Option<String>,
    pub url: Option<String>,
    pub tags: Vec<String>,
    /// Whether it needs an interactor.
    pub interactive: bool,
    /// Why its verdicts would be wrong, and where that is said.
    pub unsupported: Option<(String, Place)>,
    /// What holds for an input that is no case, and for each case that does not say otherwise.
    pub settings: Settings,
    pub groups: Vec<Group>,
    /// The group that has all its cases.
    pub whole: Group,
    pub time_margins: Option<TimeMargins>,
    /// Whether its own file or a flag states its time limit.
    pub has_time_limit: bool,
    pub graders: Vec<Grader>,
    /// The names of its parts, if it has any, and the one that it has been narrowed to.
    pub parts: Vec<String>,
    pub part: Option<String>,
    /// In natural order. A filter may leave some out.
    pub cases: Vec<Case>,
    /// The inputs and answers of all its cases, whichever are selected.
    pub case_files: Vec<PathBuf>,
    /// The cases that a filter gives by their whole names.
    pub named_cases: Vec<String>,
    /// Those that `problem.toml` names, and once the module is built, those that it registers.
    pub programs: Programs,
    /// Whether the programs in its case directory are a stranger's, which `import` has brought in.
    pub is_imported: bool,
    /// The root file of its module.
    pub module: Option<PathBuf>,
    /// Of its Rust sources, if its settings state one.
    pub edition: Option<Edition>,
    /// Its case directory, which need not exist.
    pub folder: PathBuf,
    /// Where its cases were looked for: `folder`, unless a flag names another.
    pub searched: PathBuf,
    /// What could not be read there, or fits no layout.
    pub unreadable: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl Problem {
    pub(crate) fn toml_path(&self) -> PathBuf {
        self.folder.join("problem.toml")
    }

    pub(crate) fn grouping(&self) -> Groups<'_> {
        Groups::new(&self.groups, &self.whole)
    }

    /// Whether its time limit is to follow from its margins, since it states none.
    pub(crate) fn is_time_open(&self) -> bool {
        self.time_margins.is_some() && !self.has_time_limit
    }

    /// The warning for judging it while that is so.
    pub(crate) fn lacks_time_limit(&self) -> Diagnostic {
        let (id, limit) = (&self.id, self.settings.limits().time);
        let cure = format!("`casebook verify {id} --save-time-limit` derives and stores it");
        Diagnostic::new(format!(
            "no time limit is stated, so {limit:?} stands in; {cure}"
        ))
        .of(id)
    }

    /// The name of the solution that gives a generated case its answer. An optimisation problem
    /// has none unless the case asks.
    pub(crate) fn author_of<'a>(&self, case: &'a Generated) -> Option<&'a str> {
        case.answer_from
            .as_deref()
            .or(self.settings.objective.is_none().then_some(MAIN))
    }

    /// Whether a case's answer is what some solution prints. A dialogue or a run of passes has none.
    pub(crate) fn has_outputs(&self, settings: &Settings) -> bool {
        self.programs.interactor.is_none() && settings.passes() == 1
    }

    /// What is wrong among its cases. The sound ones are still judged.
    pub(crate) fn errors(&self) -> impl Iterator<Item = Diagnostic> {
        let broken = self.cases.iter().filter_map(|case| match &case.data {
            CaseData::Broken(error) if case.excuse().is_none() => Some(error),
            _ => None,
        });
        self.unreadable
            .iter()
            .chain(broken)
            .map(|error| error.clone().of(&self.id))
    }

    /// Fails for a solution in a module that is still its template. That may pass a case by chance.
    pub(crate) fn ensure_started(&self, solution: &Solution) -> Result<(), Diagnostic> {
        match &self.module {
            Some(module) if self.programs.is_unstarted && solution.code.form().is_some() => {
                let message =
                    "this problem is not started; write its solution in place of the template";
                Err(Diagnostic::in_file(module, message))
            }
            _ => Ok(()),
        }
    }

    /// Why none of its solutions can be judged, once its programs are all known.
    pub(crate) fn obstacle(&self) -> Option<Diagnostic> {
        if let Some((why, place)) = &self.unsupported {
            return Some(place.says(format!("this problem cannot be judged: {why}")));
        }
        let Programs {
            checker,
            interactor,
            ..
        } = &self.programs;
        let is_unchecked = checker.is_none() && interactor.is_none();
        let message = if self.interactive && interactor.is_none() {
            "this problem is interactive, but has no interactor; add \
             `register!(interactor = interact)` to its module, or `[interactor]` here"
        } else if self.settings.objective.is_some() && is_unchecked {
            "this problem has an `objective`, but nothing gives a score; add \
             `register!(scorer = score)` to its module, or `[checker]` here"
        } else if self.settings.passes() > 1 && is_unchecked {
            "this problem has `passes`, but nothing asks for a second one; add \
             `register!(checker = check)` to its module, or `[checker]` here"
        } else {
            return None;
        };
        Some(Diagnostic::in_file(&self.toml_path(), message))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub name: String,
    pub data: CaseData,
    /// What it is for each part of its problem, until that has been narrowed to one.
    pub parts: Vec<PartCase>,
    pub settings: Settings,
}

impl Case {
    /// A stored case with no settings of its own.
    pub(crate) fn new(name: String, input: Content, answer: Option<Content>) -> Self {
        let answer = answer.map_or(SavedAnswer::Missing(None), SavedAnswer::Present);
        Self {
            name,
            data: CaseData::Stored { input, answer },
            parts: Vec::new(),
            settings: Settings::default(),
        }
    }

    pub(crate) fn is_skipped(&self) -> bool {
        self.settings.skips()
    }

    /// Why its settings keep it from being judged, which is no failure.
    pub(crate) fn excuse(&self) -> Option<Excuse> {
        match (&self.settings.skip, &self.data) {
            (Some(Skip(Some(why))), _) => Some(Excuse::Skipped(why.clone())),
            (_, CaseData::Absent) => Some(Excuse::InputAbsent),
            _ => None,
        }
    }

    pub(crate) fn remedy(&self, part: Option<&str>) -> Remedy {
        match &self.data {
            CaseData::Generated(generated) if generated.is_in_range => Remedy::OtherAuthor,
            CaseData::Generated(_) => Remedy::Checksum,
            _ => part.map_or(Remedy::File, |part| Remedy::FileOfPart(part.into())),
        }
    }

    /// Whether it has no answer, or none but what a solution would give now.
    pub(crate) fn is_unanswered(&self) -> bool {
        match &self.data {
            // A scorer needs none.
            _ if self.settings.objective.is_some() => false,
            CaseData::Stored { answer, .. } => matches!(answer, SavedAnswer::Missing(_)),
            CaseData::Generated(generated) => generated.checksum.is_none(),
            CaseData::Absent | CaseData::Broken(_) => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum CaseData {
    Stored {
        input: Content,
        answer: SavedAnswer,
    },
    Generated(Generated),
    /// It is `optional`, and its input is not here.
    Absent,
    /// Its files contradict each other.
    Broken(Diagnostic),
}

/// Where an input, an answer or an imported source is kept.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    File(PathBuf),
    /// These files, end to end.
    Joined(Vec<PathBuf>),
    Text(String),
    /// The input of a problem that has none.
    Nothing,
}

#[derive(Clone, Debug)]
pub(crate) enum SavedAnswer {
    Present(Content),
    /// With the file that `record` would write; an inline case has none.
    Missing(Option<PathBuf>),
}

/// A case that the generator and a solution make on demand.
#[derive(Clone, Debug)]
pub(crate) struct Generated {
    pub seed: u64,
    /// With none, the largest that its generator supports.
    pub size: Option<usize>,
    pub generator: Option<String>,
    pub args: Vec<String>,
    pub answer_from: Option<String>,
    pub checksum: Option<Checksum>,
    /// Whether it is one of a range of seeds, which has no place for checksums.
    pub is_in_range: bool,
}

/// What a generated case was when it was recorded, written `INPUT-ANSWER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Checksum {
    pub input: Digest,
    pub answer: Digest,
}

impl TryFrom<String> for Checksum {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digest = |half: &str| Digest::try_from(half.to_owned()).ok();
        let halves = text.split_once('-');
        halves
            .and_then(|(input, answer)| {
                Some(Self {
                    input: digest(input)?,
                    answer: digest(answer)?,
                })
            })
            .ok_or("this is not a checksum; remove the line, and `casebook record` writes it")
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.input, self.answer)
    }
}
