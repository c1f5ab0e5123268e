//! The audit of each case: its input, its answer, and what the checker makes of junk on it.

use std::collections::{HashMap, HashSet};

use super::{Finding, Flaw};
use crate::archive::bytes::Answer;
use crate::engine::{Engine, Prepared};
use crate::execute::Executor;
use crate::model::{Case, CaseData, Compare, Problem, Reason, Report, Stage, Verdict};
use crate::support::{Blob, Digest};

/// An output that no checker should accept, unless it is the answer.
#[derive(Clone, Copy)]
pub(crate) enum Junk {
    Empty,
    Text,
    Binary,
}

const JUNK: [(Junk, &[u8]); 3] = [
    (Junk::Empty, b""),
    (Junk::Text, b"zq#7 !junk? -+-\n@@ nan 1e999\n"),
    (Junk::Binary, b"\x00\xff\xfe\x80\x01\n"),
];

/// The findings about the cases of each prepared problem. `report` has the solutions' results.
pub(super) fn audit(
    engine: &Engine<'_>,
    prepared: &Prepared,
    report: &Report,
) -> Vec<Vec<Finding>> {
    let problems =
        prepared.problems.iter().enumerate().filter(|(_, built)| built.obstacle.is_none());
    let cases = problems.flat_map(|(at, built)| {
        built.problem.cases.iter().map(move |case| (at, &built.problem, case))
    });
    let sound = |case: &Case| case.excuse().is_none() && !matches!(case.data, CaseData::Broken(_));
    let cases = Vec::from_iter(cases.filter(|(_, _, case)| sound(case)));
    let unchecked = report.cases.iter().filter(|it| matches!(it.outcome.reason, Reason::NoAnswer));
    let unchecked: HashSet<_> =
        unchecked.map(|it| (&it.id.problem, &it.id.solution, &it.id.case)).collect();

    let audited = engine.map(Stage::Audit, &cases, |executor, (_, problem, case)| {
        Some(audit_case(engine, executor, problem, case)).filter(|_| !engine.cancel.is_set())
    });
    let (mut findings, mut inputs) =
        (Vec::from_iter(prepared.problems.iter().map(|_| Vec::new())), HashMap::new());
    for (&(at, problem, case), audited) in cases.iter().zip(audited.into_iter().map_while(|it| it))
    {
        let mut flaws = audited.map_or_else(
            |reason| vec![Flaw::Broken(reason)],
            |(digest, mut flaws)| {
                let first = *inputs.entry((at, digest)).or_insert(&case.name);
                flaws.extend((*first != case.name).then(|| Flaw::Duplicate(first.clone())));
                flaws
            },
        );
        let mut solutions = prepared.problems[at].chosen.iter();
        let is_unchecked =
            solutions.any(|it| unchecked.contains(&(&problem.id, &it.name, &case.name)));
        flaws.extend(is_unchecked.then_some(Flaw::NoAnswer));
        findings[at].extend(flaws.into_iter().map(|flaw| Finding {
            case: Some(case.name.clone()),
            solution: None,
            flaw,
        }));
    }
    findings
}

/// The digest of the case's input, and what is wrong with the case.
fn audit_case(
    engine: &Engine<'_>,
    executor: &dyn Executor,
    problem: &Problem,
    case: &Case,
) -> Result<(Digest, Vec<Flaw>), Reason> {
    let bytes = match &case.data {
        // Not from the cache, which would hide a generator that has changed.
        CaseData::Generated(generated) => engine.remake(executor, problem, case, generated)?,
        _ => engine.open(executor, problem, case)?,
    };
    let (digest, programs, mut flaws) = (bytes.input.digest()?, &problem.programs, Vec::new());
    if !bytes.is_inputless
        && let Some(said) = engine.refusal(executor, problem, &bytes.input, &case.settings)?
    {
        return Ok((digest, vec![Flaw::InvalidInput(said, bytes.ends_in_blank_lines()?)]));
    }
    if programs.checker.is_none()
        || programs.interactor.is_some()
        || case.settings.rule().compare == Compare::None
    {
        return Ok((digest, flaws));
    }
    let judge = engine.judge(executor, problem, &case.settings)?;
    // A lost answer is a flaw only if the checker asks for it, given the best output that there is.
    if let (Answer::Lost(why), CaseData::Generated(generated)) = (&bytes.answer, &case.data) {
        let output = engine.make(executor, problem, generated, &case.settings)?.1?;
        judge.assess(&output, &bytes)?.is_sound().then_some(()).ok_or(why.clone())?;
    }
    if let Some(answer) = bytes.answer.blob() {
        let outcome = judge.assess(answer, &bytes)?;
        flaws.extend((outcome.verdict != Verdict::AC).then_some(Flaw::Misjudged(None, outcome)));
    }
    let answer = bytes.answer.blob().map(|answer| answer.head(100)).transpose()?;
    let is_answer =
        |junk: &[u8]| answer.as_ref().is_some_and(|it| it.trim_ascii() == junk.trim_ascii());
    for (junk, text) in JUNK.into_iter().filter(|(_, text)| !is_answer(text)) {
        let outcome = judge.assess(&Blob::collect(text)?, &bytes)?;
        flaws.extend(
            matches!(outcome.verdict, Verdict::AC | Verdict::JE)
                .then(|| Flaw::Misjudged(Some(junk), outcome)),
        );
    }
    Ok((digest, flaws))
}
