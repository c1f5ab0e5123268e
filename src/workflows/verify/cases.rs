//! The audit of each case: its input, its answer, and what the checker makes of junk on it.

use std::collections::{HashMap, HashSet};

use super::{Finding, Flaw};
use crate::archive::bytes::Answer;
use crate::engine::{Engine, Prepared};
use crate::execute::Executor;
use crate::model::{
    Case, CaseData, Compare, Group, Objective, Problem, Reason, Report, Scale, Score, Settings,
    Stage, Verdict,
};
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
    let problems = prepared
        .problems
        .iter()
        .enumerate()
        .filter(|(_, built)| built.obstacle.is_none());
    let cases = problems.flat_map(|(at, built)| {
        built
            .problem
            .cases
            .iter()
            .map(move |case| (at, &built.problem, case))
    });
    let sound = |case: &Case| case.excuse().is_none() && !matches!(case.data, CaseData::Broken(_));
    let cases = Vec::from_iter(cases.filter(|(_, _, case)| sound(case)));
    let unchecked = report
        .cases
        .iter()
        .filter(|it| matches!(it.outcome.reason, Reason::NoAnswer));
    let unchecked: HashSet<_> = unchecked
        .map(|it| (&it.id.problem, &it.id.solution, &it.id.case))
        .collect();

    let groupings = Vec::from_iter(prepared.problems.iter().map(|it| it.problem.grouping()));
    let audited = engine.map(Stage::Audit, &cases, |executor, &(at, problem, case)| {
        let includers = groupings[at]
            .homes(&case.name)
            .into_iter()
            .skip(1)
            .map(|it| groupings[at].all[it]);
        Some(audit_case(
            engine,
            executor,
            problem,
            case,
            includers.collect(),
        ))
        .filter(|_| !engine.cancel.is_set())
    });
    let (mut findings, mut inputs) = (
        Vec::from_iter(prepared.problems.iter().map(|_| Vec::new())),
        HashMap::new(),
    );
    for (&(at, problem, case), audited) in cases.iter().zip(audited.into_iter().map_while(|it| it))
    {
        let mut flaws = audited.map_or_else(
            |reason| vec![Flaw::Broken(reason).into()],
            |(digest, mut flaws)| {
                let first = *inputs.entry((at, digest)).or_insert(&case.name);
                flaws.extend((*first != case.name).then(|| Flaw::Duplicate(first.clone()).into()));
                flaws
            },
        );
        let mut solutions = prepared.problems[at].chosen.iter();
        let is_unchecked =
            solutions.any(|it| unchecked.contains(&(&problem.id, &it.name, &case.name)));
        // Such a case judges every solution but its author.
        let is_served = matches!(&case.data, CaseData::Generated(it) if it.is_in_range && it.answer_from.is_some());
        if is_unchecked && !is_served {
            flaws.push(Flaw::NoAnswer(case.remedy(problem.part.as_deref())).into());
        }
        findings[at].extend(flaws.into_iter().map(|it| Finding {
            case: Some(case.name.clone()),
            ..it
        }));
    }
    findings
}

/// The digest of the case's input, and what is wrong with the case, also for the groups that include it.
fn audit_case(
    engine: &Engine<'_>,
    executor: &dyn Executor,
    problem: &Problem,
    case: &Case,
    includers: Vec<&Group>,
) -> Result<(Digest, Vec<Finding>), Reason> {
    let bytes = match &case.data {
        // Not from the cache, which would hide a generator that has changed.
        CaseData::Generated(generated) => engine.remake(executor, problem, case, generated)?,
        _ => engine.open(executor, problem, case)?,
    };
    let (digest, programs, mut flaws) = (bytes.input.digest()?, &problem.programs, Vec::new());
    let elsewhere = includers.into_iter().map(
        |Group {
             name,
             settings: own,
             ..
         }| {
            let (group, validator_args) = (own.group.clone(), own.validator_args.clone());
            (
                Some(name.clone()),
                Settings {
                    group,
                    validator_args,
                    ..case.settings.clone()
                },
            )
        },
    );
    for (group, settings) in [(None, case.settings.clone())].into_iter().chain(elsewhere) {
        if !bytes.is_inputless
            && let Some(said) = engine.refusal(executor, problem, &bytes.input, &settings)?
        {
            let flaw = Flaw::InvalidInput(said, bytes.ends_in_blank_lines()?);
            return Ok((
                digest,
                vec![Finding {
                    group,
                    ..flaw.into()
                }],
            ));
        }
    }
    if programs.checker.is_none() || case.settings.rule().compare == Compare::None {
        return Ok((digest, flaws));
    }
    let judge = engine.judge(executor, problem, &case.settings)?;
    if !problem.has_outputs(&case.settings) {
        return Ok((digest, flaws));
    }
    // A lost answer is a flaw only if the checker asks for it, given the best output that there is.
    if let (Answer::Lost(why), CaseData::Generated(generated)) = (&bytes.answer, &case.data) {
        let output = engine
            .make(executor, problem, generated, &case.settings)?
            .1?;
        judge
            .assess(&output, &bytes)?
            .is_sound()
            .then_some(())
            .ok_or(why.clone())?;
    }
    let is_made = !matches!(&case.data, CaseData::Generated(it) if problem.author_of(it).is_none());
    if let Some(answer) = bytes
        .answer
        .blob()
        .filter(|_| is_made && case.settings.valid_answers != Some(false))
    {
        let outcome = judge.assess(answer, &bytes)?;
        flaws.extend(
            (outcome.verdict != Verdict::AC).then(|| Flaw::Misjudged(None, outcome).into()),
        );
    }
    let answer = bytes
        .answer
        .blob()
        .map(|answer| answer.head(100))
        .transpose()?;
    // Where any valid output scores, doing nothing is often valid.
    let may_pass = |junk: &[u8]| {
        (junk.is_empty() && case.settings.objective.is_some())
            || answer
                .as_ref()
                .is_some_and(|it| it.trim_ascii() == junk.trim_ascii())
    };
    for (junk, text) in JUNK.into_iter().filter(|(_, text)| !may_pass(text)) {
        let outcome = judge.assess(&Blob::collect(text)?, &bytes)?;
        let earns_nothing = case.settings.scale() == Scale::Ignored
            || (outcome.score == Some(Score::Raw(0.0))
                && case.settings.objective != Some(Objective::Min));
        if outcome.verdict == Verdict::AC && earns_nothing {
            flaws.push(Flaw::Indulged(junk).into());
            break;
        }
        flaws.extend(
            matches!(outcome.verdict, Verdict::AC | Verdict::PC | Verdict::JE)
                .then(|| Flaw::Misjudged(Some(junk), outcome).into()),
        );
    }
    Ok((digest, flaws))
}
