//! Makes a problem's cases from its files and its `[[case]]` tables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::bytes::check_file;
use super::layout::Files;
use super::schema::CaseTable;
use crate::model::{Case, CaseData, Content, Generated, PartCase, SavedAnswer, Settings};
use crate::support::{Diagnostic, text};

/// The files of one case, with the answers of each part.
#[derive(Default)]
pub(super) struct Found {
    files: Files,
    by_part: BTreeMap<usize, Vec<PathBuf>>,
}

/// Gives each `NAME.PART.ans` to the case `NAME`.
pub(super) fn gather(files: BTreeMap<String, Files>, parts: &[String]) -> BTreeMap<String, Found> {
    let mut cases = BTreeMap::<String, Found>::new();
    for (name, files) in files {
        let owner = name.rsplit_once('.').filter(|_| files.inputs.is_empty());
        match owner.and_then(|(case, part)| Some((case, parts.iter().position(|it| it == part)?))) {
            Some((case, part)) => drop(
                cases
                    .entry(case.into())
                    .or_default()
                    .by_part
                    .insert(part, files.answers),
            ),
            None => cases.entry(name).or_default().files = files,
        }
    }
    cases
}

/// What is the same for all the cases of a problem.
pub(super) struct Maker<'a> {
    pub folder: &'a Path,
    pub parts: &'a [String],
    /// Whether none of them has an input, so that an answer alone is a case.
    pub is_inputless: bool,
}

impl Maker<'_> {
    pub(super) fn needs_no_input<'a>(found: impl IntoIterator<Item = &'a Found>) -> bool {
        found.into_iter().all(|it| it.files.inputs.is_empty())
    }

    pub(super) fn of_files(
        &self,
        name: String,
        Found { files, by_part }: Found,
        settings: Settings,
    ) -> Case {
        if self.parts.is_empty() {
            return Case {
                name,
                data: self.data(files, &settings),
                parts: Vec::new(),
                settings,
            };
        }
        let for_part = |(index, part): (usize, &String)| {
            let mut own = Files {
                answers: by_part.get(&index).cloned().unwrap_or_default(),
                ..files.clone()
            };
            own.answer_path = self.folder.join(format!("{name}.{part}.ans"));
            let left_out = own.answers.is_empty() && !by_part.is_empty();
            let data = match files.answers.first() {
                Some(answer) => {
                    let message = format!(
                        "the problem has parts, so say which this answers, as in NAME.{}.ans",
                        self.parts[0]
                    );
                    CaseData::Broken(Diagnostic::in_file(answer, message))
                }
                None if left_out && own.inputs.is_empty() => CaseData::Absent,
                None => self.data(own, &settings),
            };
            PartCase { data, left_out }
        };
        let parts = self.parts.iter().enumerate().map(for_part).collect();
        with_parts(name, parts, settings)
    }

    fn data(&self, files: Files, settings: &Settings) -> CaseData {
        let present = |answer| SavedAnswer::Present(Content::File(answer));
        if settings.optional == Some(true) && files.lacks_input() {
            return CaseData::Absent;
        } else if let (true, [answer]) = (self.is_inputless, &files.answers[..]) {
            return match check_file(answer) {
                Ok(_) => CaseData::Stored {
                    input: Content::Nothing,
                    answer: present(answer.clone()),
                },
                Err(error) => CaseData::Broken(Diagnostic::in_file(answer, error)),
            };
        }
        files.pair().map_or_else(CaseData::Broken, |pair| {
            let answer = if pair.answered {
                present(pair.answer)
            } else {
                SavedAnswer::Missing(Some(pair.answer))
            };
            CaseData::Stored {
                input: Content::File(pair.input),
                answer,
            }
        })
    }

    /// The case that a table holds. `None` if it only has settings for a case in files.
    pub(super) fn of_table(
        &self,
        name: &str,
        table: &CaseTable,
        settings: &Settings,
    ) -> Result<Option<Case>, String> {
        let data = self.written(table)?;
        let is_answered = table.output.is_some() || table.is_generated();
        match (&table.part, &data) {
            (Some(part), _) if !self.parts.contains(part) => {
                let near = text::suggest(part, self.parts.iter().map(String::as_str));
                return Err(format!(
                    "`parts` at the top of this file does not list `{part}`{near}"
                ));
            }
            (Some(_), None) => {
                return Err(
                    "the names of a case's files say which parts it has; remove `part`".into(),
                );
            }
            (None, _) if is_answered && !self.parts.is_empty() => {
                return Err(format!(
                    "the problem has parts, so say which this case answers, as in `part = \"{}\"`",
                    self.parts[0]
                ));
            }
            _ => {}
        }
        Ok(data.map(|data| self.alike(name.into(), data, table.part.as_ref(), settings.clone())))
    }

    /// A case that is the same for every part, or is `only` for one.
    pub(super) fn alike(
        &self,
        name: String,
        data: CaseData,
        only: Option<&String>,
        settings: Settings,
    ) -> Case {
        let for_part = |part| match only.is_some_and(|only| only != part) {
            true => PartCase {
                data: CaseData::Absent,
                left_out: true,
            },
            false => PartCase {
                data: data.clone(),
                left_out: false,
            },
        };
        Case {
            name,
            parts: self.parts.iter().map(for_part).collect(),
            data,
            settings,
        }
    }

    fn written(&self, table: &CaseTable) -> Result<Option<CaseData>, &'static str> {
        let for_generated =
            table.size.is_some() || table.answer_from.is_some() || table.checksum.is_some();
        let answer = table.output.clone().map(Content::Text);
        let answer = answer.map_or(SavedAnswer::Missing(None), SavedAnswer::Present);
        match (
            &table.input,
            table.is_generated().then(|| table.seed.unwrap_or(0)),
        ) {
            (Some(_), Some(_)) => Err("a case has either `input` or `seed`; remove one"),
            _ if table.seeds.is_some() && (table.seed.is_some() || table.checksum.is_some()) => {
                Err("a range of `seeds` takes no `seed` and no `checksum`; remove that")
            }
            (None, seed) if table.output.is_some() && (seed.is_some() || !self.is_inputless) => {
                Err("this case has `output` but no `input`")
            }
            (_, None) if for_generated => Err("`size`, `answer_from` and `checksum` need a `seed`"),
            (None, None) => Ok(table.output.as_ref().map(|_| CaseData::Stored {
                input: Content::Nothing,
                answer,
            })),
            (Some(input), None) => Ok(Some(CaseData::Stored {
                input: Content::Text(input.clone()),
                answer,
            })),
            _ if table.size == Some(0) => Err("a generated case needs a `size` of 1 or more"),
            (None, Some(seed)) => Ok(Some(CaseData::Generated(Generated {
                seed,
                size: table.size,
                generator: table.generator.clone(),
                args: table.args.clone().unwrap_or_default(),
                answer_from: table.answer_from.clone(),
                checksum: table.checksum,
                is_in_range: table.seeds.is_some(),
            }))),
        }
    }
}

/// The generated `case` with another seed.
pub(super) fn reseeded(mut case: Case, seed: u64) -> Case {
    for data in case
        .parts
        .iter_mut()
        .map(|part| &mut part.data)
        .chain([&mut case.data])
    {
        if let CaseData::Generated(generated) = data {
            generated.seed = seed;
        }
    }
    case
}

/// Until it is narrowed to a part, a case shows what is wrong with any, or else is that of the first.
fn with_parts(name: String, parts: Vec<PartCase>, settings: Settings) -> Case {
    let shown = parts
        .iter()
        .min_by_key(|it| (!matches!(it.data, CaseData::Broken(_)), it.left_out));
    Case {
        name,
        data: shown.map_or(CaseData::Absent, |it| it.data.clone()),
        parts,
        settings,
    }
}
