//! Keeps a find as a case, which `run` then judges on the very same bytes.

use anyhow::Result;

use super::trial::{Find, StressTest};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::archive::store;
use crate::model::{CaseData, SavedAnswer, Verdict};
use crate::support::files::create_new;
use crate::support::text::is_within;

/// The folder of a case directory in which finds are saved.
const FOLDER: &str = "stress";

pub(crate) struct SavedFind {
    pub case: String,
    /// False if an earlier find has the same input.
    pub is_new: bool,
    /// Whether it got settings in `problem.toml` that keep its bytes as they are.
    pub is_raw: bool,
    pub answer: AnswerFate,
}

pub(crate) enum AnswerFate {
    Fine,
    Lacking,
    /// The earlier find has an answer that the reference disagrees with.
    Disputed,
}

pub(super) fn save(test: &StressTest<'_>, Find { input, answer, .. }: &Find) -> Result<SavedFind> {
    let (problem, digest, executor) = (test.problem, input.digest()?, test.engine.executor());
    let needs_none = !problem.has_outputs(&test.settings) || test.settings.objective.is_some();
    let lacking = if answer.is_none() && !needs_none {
        AnswerFate::Lacking
    } else {
        AnswerFate::Fine
    };
    let earlier = problem
        .cases
        .iter()
        .filter(|case| is_within(&case.name, FOLDER))
        .find_map(|case| {
            let CaseData::Stored { input, answer } = &case.data else {
                return None;
            };
            let bytes = CaseBytes::saved(input, answer, &case.settings).ok()?;
            (bytes.input.digest().ok()? == digest).then_some((case, answer, bytes))
        });
    let Some((case, saved, bytes)) = earlier else {
        let case = store::save_numbered(problem, FOLDER, input, answer.as_ref())?;
        let is_raw = store::keep_exact(problem, &case, input, answer.as_ref())?;
        return Ok(SavedFind {
            case,
            is_new: true,
            is_raw,
            answer: lacking,
        });
    };
    let fate = match (saved, bytes.answer.blob(), answer) {
        (SavedAnswer::Missing(Some(path)), _, Some(answer)) => {
            let answer = store::as_read(problem, &Answer::saved(answer.clone(), &case.settings)?)?;
            create_new(path, answer.reader()).map(|_| AnswerFate::Fine)?
        }
        (_, Some(stored), Some(answer)) => {
            let judge = test.engine.judge(&*executor, problem, &case.settings);
            match judge
                .and_then(|judge| judge.assess(stored, &bytes.with(Answer::made(answer.clone()))))
            {
                Ok(outcome) if outcome.verdict == Verdict::WA => AnswerFate::Disputed,
                _ => AnswerFate::Fine,
            }
        }
        (_, Some(_), None) => AnswerFate::Fine,
        _ => lacking,
    };
    Ok(SavedFind {
        case: case.name.clone(),
        is_new: false,
        is_raw: false,
        answer: fate,
    })
}
