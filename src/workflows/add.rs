//! Adds a case to a problem, from two files or from text that the user pastes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::archive::store;
use crate::model::{CaseId, LoadedProblem, Problem};
use crate::support::{Blob, paths, text};

/// The line that separates the input from the answer in piped text.
const SEPARATOR: &[u8] = b"---";

/// A terminal silently drops what is pasted beyond this many bytes of one line.
const TERMINAL_LINE_LIMIT: usize = if cfg!(target_os = "macos") {
    1023
} else {
    4095
};

/// The bytes of a case that is yet to be saved.
pub(crate) struct NewCase {
    input: Blob,
    answer: Option<Blob>,
}

impl NewCase {
    pub(crate) fn from_files(input: &Path, answer: Option<&Path>) -> Result<Self> {
        Ok(Self {
            input: read_file(input)?,
            answer: answer.map(read_file).transpose()?,
        })
    }

    /// Reads piped text, in which a line of `---` separates the input from the answer.
    pub(crate) fn from_pipe(pipe: impl Read) -> Result<Self> {
        let text = text::read_normalized(pipe)?;
        let mut input = Vec::new();
        let mut answer = Vec::new();
        let mut is_in_answer = false;
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            if line.trim_ascii_end() == SEPARATOR {
                ensure!(
                    !is_in_answer,
                    "several lines are `---`, so it is not clear where the answer starts; \
                     pass --input and --answer"
                );
                is_in_answer = true;
            } else if is_in_answer {
                answer.extend_from_slice(line);
            } else {
                input.extend_from_slice(line);
            }
        }
        Self::from_pasted(&input, &answer)
    }

    /// Takes the bytes that a terminal gave for the input and for the answer.
    pub(crate) fn from_terminal(input: &[u8], answer: &[u8]) -> Result<Self> {
        // A console of Windows ends lines with `\r\n`, which decoding removes.
        let input = text::read_normalized(input)?;
        let answer = text::read_normalized(answer)?;
        for pasted in [&input, &answer] {
            let mut lines = pasted.split(|&byte| byte == b'\n');
            ensure!(
                lines.all(|line| line.len() < TERMINAL_LINE_LIMIT),
                "the terminal has cut a long line short; \
                 save the case in files, and pass --input and --answer"
            );
        }
        Self::from_pasted(&input, &answer)
    }

    /// Makes a case of pasted bytes. An empty `answer` means that the case has no answer yet. Fails
    /// if both `input` and `answer` are empty.
    fn from_pasted(input: &[u8], answer: &[u8]) -> Result<Self> {
        if input.is_empty() && answer.is_empty() {
            bail!("nothing was pasted, so no case was added");
        }
        let mut case = Self {
            input: Blob::from_reader(input)?,
            answer: None,
        };
        if !answer.is_empty() {
            case.answer = Some(Blob::from_reader(answer)?);
        }
        Ok(case)
    }

    pub(crate) fn has_answer(&self) -> bool {
        self.answer.is_some()
    }

    /// Writes the case's files under `name`, or with no name as `manual/N` with the first free
    /// number. No existing file is replaced.
    pub(crate) fn save(&self, problem: &Problem, name: Option<&str>) -> Result<CaseId> {
        let answer = self.answer.as_ref();
        let case = match name {
            Some(name) => {
                let is_saved = store::save(problem, name, &self.input, answer)?;
                ensure!(is_saved, name_is_taken(name));
                name.to_owned()
            }
            None => store::save_numbered(problem, "manual", &self.input, answer)?,
        };
        Ok(CaseId {
            problem: problem.id.clone(),
            solution: problem.main_solution_name().into(),
            case,
        })
    }
}

fn read_file(path: &Path) -> Result<Blob> {
    File::open(path)
        .and_then(Blob::from_reader)
        .with_context(|| format!("cannot read {}", path.display()))
}

/// Narrows a problem with parts to the part that the new answer is for. A case that is known to
/// come without an answer needs no part.
pub(crate) fn choose_part(
    problem: LoadedProblem,
    part: Option<&str>,
    may_have_answer: bool,
) -> Result<Problem> {
    let parts = &problem.shared.parts;
    match part {
        Some(part) if parts.iter().any(|name| name == part) => {
            Ok(problem.part_with_every_case(part))
        }
        None if parts.is_empty() || !may_have_answer => Ok(problem.shared),
        // In both remaining arms, `part` is unknown, or is missing although an answer may come.
        _ if parts.is_empty() => bail!("the problem has no parts; remove --part"),
        _ => bail!(
            "the problem has parts; use --part to choose the part that the answer is for: {}",
            parts.join(", ")
        ),
    }
}

/// Fails if a new case cannot have this name. Returns a warning if some other system could not
/// store the name. Call this before anything is pasted, since the pasted text would be lost.
pub(crate) fn check_name(problem: &Problem, name: &str) -> Result<Option<String>> {
    if problem.cases.iter().any(|case| case.name == name) {
        bail!(name_is_taken(name));
    }
    paths::check_portable(name)
}

fn name_is_taken(name: &str) -> String {
    format!("there is already a case `{name}`; choose another --name")
}
