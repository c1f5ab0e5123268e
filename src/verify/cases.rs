//! The audit of each case: its input, its answer, and what the checker makes of junk on it.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::{Finding, Severity};
use crate::archive::content::Cleaned;
use crate::archive::problem::{Case, CaseData};
use crate::archive::settings::Compare;
use crate::execute::{Blob, Worker, in_order};
use crate::files::Digest;
use crate::judge::{Judge, Trial};
use crate::pipeline::{Pipeline, Prepared};
use crate::plugin::verdict::Verdict;
use crate::report::Report;
use crate::text;

/// Outputs that no checker should accept, unless one is the answer.
const JUNK: [(&str, &[u8]); 3] = [
    ("an empty output", b""),
    ("junk", b"zq#7 !junk? -+-\n@@ nan 1e999\n"),
    ("bytes that are not text", b"\x00\xff\xfe\x80\x01\n"),
];

type Remarks = Vec<(Severity, String)>;

/// Audits every case of every problem that was built. `report` has the solutions' results.
pub(crate) fn audit_cases(
    pipeline: &Pipeline<'_>,
    prepared: &Prepared,
    report: &Report,
    mut progress: impl FnMut(usize, usize) + Send,
) -> Vec<Finding> {
    let judges = prepared.subjects.iter().filter_map(|subject| subject.judge(pipeline).ok());
    let sound = |case: &&Case| !matches!(case.data, CaseData::Broken(_));
    let tasks: Vec<_> = judges
        .flat_map(|judge| judge.problem.cases.iter().filter(sound).map(move |case| (judge, case)))
        .collect();
    let unchecked =
        report.cases.iter().filter(|result| result.failed && result.verdict == Verdict::RAN);
    let unchecked: HashSet<_> = unchecked.map(|result| (&result.problem, &result.case)).collect();

    let (mut findings, mut inputs) = (Vec::new(), HashMap::new());
    let audit = |worker: &Worker, index: usize| audit(tasks[index].0, worker, tasks[index].1);
    in_order(pipeline.jobs, &pipeline.cancel, tasks.len(), audit, |index, audited| {
        let (problem, case) = (&tasks[index].0.problem.id, tasks[index].1);
        let mut remarks = match audited {
            _ if pipeline.cancel.is_set() => return,
            Err(error) => vec![(Severity::JudgeError, text::escape_lines(format!("{error:#}")))],
            Ok((digest, mut remarks)) => {
                let first = *inputs.entry((problem, digest)).or_insert(&case.name);
                if *first != case.name {
                    remarks.push((
                        Severity::Warning,
                        format!("its input is a duplicate of `{}`", text::escape(first)),
                    ));
                }
                remarks
            }
        };
        if unchecked.contains(&(problem, &case.name)) {
            remarks.push((
                Severity::Failure,
                "it has no recorded answer; `casebook record` makes one".into(),
            ));
        }
        findings.extend(remarks.into_iter().map(|(severity, message)| Finding {
            problem: problem.clone(),
            case: Some(case.name.clone()),
            solution: None,
            severity,
            message,
        }));
        progress(index + 1, tasks.len());
    });
    findings
}

/// The digest of the case's input, and what is wrong with the case.
fn audit(judge: Judge<'_>, worker: &Worker, case: &Case) -> Result<(Digest, Remarks)> {
    let (settings, raw) = (&case.settings, case.settings.rule.raw_files);
    let (input, answer) = match &case.data {
        // Not from the cache, which would hide a generator that has changed.
        CaseData::Generated(generated) => {
            judge.remake(worker, generated, settings).map(|it| (it.input, Some(it.answer)))?
        }
        _ => judge.open(worker, case)?,
    };
    let Cleaned { text: mut input, with_blank_lines } = Cleaned::new(input, raw)?;
    let (digest, mut remarks) = (input.digest()?, Vec::new());

    if let Some(reason) = judge.refusal(worker, &input, settings)? {
        match with_blank_lines {
            Some(whole) if judge.refusal(worker, &whole, settings)?.is_none() => input = whole,
            _ => {
                return Ok((
                    digest,
                    vec![(Severity::Failure, format!("the validator refuses its input: {reason}"))],
                ));
            }
        }
    }
    if judge.kit.checker.is_none()
        || judge.kit.interactor.is_some()
        || settings.rule.compare == Compare::None
    {
        return Ok((digest, remarks));
    }
    let trial = Trial { input: &input, answer: answer.as_ref(), settings };
    let answer = answer
        .as_ref()
        .map(|answer| Cleaned::new(answer.duplicate()?, raw))
        .transpose()?
        .map(|it| it.text);
    if let Some(answer) = &answer {
        let outcome = judge.assess(worker, answer, trial)?;
        match outcome.verdict {
            Verdict::AC => {}
            Verdict::WA => remarks.push((
                Severity::Failure,
                format!("the checker rejects its answer: {}", outcome.message),
            )),
            _ => {
                remarks.push((Severity::JudgeError, format!("on its answer, {}", outcome.message)))
            }
        }
    }
    let answer = answer.map(|answer| answer.head(100)).transpose()?;
    for (name, junk) in JUNK.iter().filter(|(_, junk)| answer.as_deref() != Some(junk)) {
        let outcome = judge.assess(worker, &Blob::collect(*junk)?, trial)?;
        remarks.push(match outcome.verdict {
            Verdict::AC => (Severity::Failure, format!("the checker accepts {name}")),
            Verdict::JE => (Severity::JudgeError, format!("on {name}, {}", outcome.message)),
            _ => continue,
        });
    }
    Ok((digest, remarks))
}
