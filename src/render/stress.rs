//! What `stress` prints.

use std::io;
use std::time::Duration;

use super::excerpts;
use super::failures::{indented_details, indented_message, indented_stderr, suggestion};
use super::report::{Details, StressDetails, StressEnding};
use super::style::{self, BAD, BOLD, GOOD, paint};
use super::{Invocation, Report, Reporter, flag, text, words};
use crate::judge::excerpt;
use crate::model::{CaseId, Compare, Detail, Event, Malfunction, Reason};
use crate::support::{Blob, Diagnostic};
use crate::workflows::stress::{
    AnswerFate, Ending, Find, SavedFind, Shrunk, Stressed, Trouble, TroubleKind,
};

/// `1200 inputs (0.61 s, 1967 a second)`.
pub(super) fn pace(inputs: usize, elapsed: Duration) -> String {
    let rate = inputs as f64 / elapsed.as_secs_f64().max(1e-3);
    format!(
        "{} ({}, {rate:.0} a second)",
        text::count(inputs, "input"),
        text::time(elapsed)
    )
}

pub(super) fn announce(reporter: &Reporter, event: &Event<'_>) {
    if let Event::StressStarted {
        problem,
        solution,
        reference,
        doubt,
        max_size,
        seed,
    } = *event
    {
        let against = reference
            .map(|it| format!(" against {}", text::escape(it)))
            .unwrap_or_default();
        let (problem, solution) = (paint(BOLD, text::escape(problem)), text::escape(solution));
        reporter.say(format!(
            "{problem}  {solution}{against}, sizes 1 to {max_size}, seed {seed}\n"
        ));
        if let Some(expected) = doubt.map(words::expectation) {
            reporter.warn(format_args!(
                "the reference is expected to get {expected}, so a find may be its fault, and is not saved; \
                 to test it, name it with --solution"
            ));
        }
    } else if let Event::Found {
        inputs,
        size,
        input_bytes,
        verdict,
    } = *event
    {
        let (bytes, verdict) = (text::size(input_bytes), style::verdict(verdict));
        reporter.say(format!(
            "Input {inputs} (size {size}, {bytes}) gives {verdict}.\n"
        ));
    }
}

pub(crate) fn print(test: &Stressed, reporter: &Reporter) -> io::Result<()> {
    let (tally, invocation) = (&test.tally, reporter.invocation());
    if let Some(size) = tally.beyond_reference {
        reporter.warn(format_args!(
            "the reference ran into a limit at size {size}, so only smaller inputs followed; \
             give it a `max_size`, or pass --max-size"
        ));
    }
    let (mut verdict, mut case) = (None, None);
    let ending = match &test.ending {
        Ending::NothingFound => {
            nothing_found(test, reporter);
            StressEnding::NothingFound
        }
        Ending::Slowest(slowest, file) => {
            let limit = test.problem.settings.limits().time;
            reporter.say(format!(
                "Slowest of {}: {}, {} of {} (size {}{}).\n{}{}",
                pace(tally.inputs, tally.elapsed),
                paint(BOLD, text::time(slowest.cpu)),
                text::percent(slowest.cpu.div_duration_f64(limit)),
                text::time_limit(limit),
                slowest.size,
                slowest
                    .seed
                    .map(|seed| format!(", seed {seed}"))
                    .unwrap_or_default(),
                indented_details(&[detail("input", &slowest.input)?]),
                suggestion(
                    "keep it:",
                    &invocation.command(
                        "add",
                        &test.problem.id,
                        &flag("--input", &file.to_string_lossy())
                    )
                ),
            ));
            StressEnding::Slowest
        }
        Ending::Found {
            find,
            shrunk,
            saved,
        } => {
            reporter.say(
                shrunk
                    .as_ref()
                    .map(|it| shrinking(test, it, find))
                    .unwrap_or_default()
                    + &failure(test, find, invocation)?,
            );
            match saved {
                Some(Ok(saved)) => reporter.say(saving(test, case.insert(saved), invocation)),
                Some(Err(error)) => reporter.errors([&Diagnostic::new(error)]),
                None => {}
            }
            verdict = Some(find.outcome.verdict);
            StressEnding::Found
        }
        Ending::Trouble(Trouble(kind, input), origin) => {
            let at = origin
                .map(|it| format!(" (generator seed {}, size {})", it.seed, it.size))
                .unwrap_or_default();
            let input = input.as_ref().map(|it| detail("input", it)).transpose()?;
            let reasons = indented_message(&trouble(test, kind, invocation), &[])
                + &indented_details(input.as_slice());
            reporter.say(format!(
                "{} The fault is not the solution's{at}:\n{reasons}",
                paint(BAD, "JE")
            ));
            StressEnding::JudgeError
        }
    };
    let details = StressDetails {
        ending,
        inputs: tally.inputs,
        verdict,
        case: case.map(|saved| saved.case.clone()),
    };
    reporter.finish(&Report {
        interrupted: test.interrupted,
        ..Report::with_details(test.status(), Details::Stress(details))
    });
    Ok(())
}

fn detail(title: &str, text: &Blob) -> io::Result<Detail> {
    Ok(Detail::of(&text::escape(title), &excerpt(text)?))
}

fn nothing_found(
    Stressed {
        tally,
        problem,
        interrupted,
        ..
    }: &Stressed,
    reporter: &Reporter,
) {
    let (none, pace) = (paint(GOOD, "No failure"), pace(tally.inputs, tally.elapsed));
    reporter.say(format!(
        "{none} in {pace}, up to size {}.\n",
        tally.largest_size
    ));
    if *interrupted {
        reporter.say("Interrupted: the inputs that were running were not judged.\n");
    }
    if tally.inputs > 20 && !tally.varied {
        reporter.warn(
            "every input was the same; the generator must draw from its seed, \
            and write to standard output",
        );
    }
    for inputs in text::counts(&[(tally.unchecked, "input")]) {
        let (cause, cure) = match problem.settings.rule().compare {
            Compare::None => ("under `compare = \"none\"`", "add a checker"),
            _ => (
                "with no reference",
                "add a brute force, or name one with --against",
            ),
        };
        reporter.warn(format_args!(
            "{cause}, the output of {inputs} was not checked, so a wrong answer could pass; {cure}"
        ));
    }
}

fn shrinking(test: &Stressed, shrunk: &Shrunk, find: &Find) -> String {
    let more = match shrunk.cut_short {
        true if test.interrupted => " before the interruption",
        true => "; with a longer --shrink-time it may get smaller",
        false => "",
    };
    match find.input.len() {
        after if after < shrunk.from_bytes => format!("Shrunk to {}{more}.\n", text::size(after)),
        _ => format!("No smaller input was found{more}.\n"),
    }
}

/// The input and both outputs stand whole, with the lines around the difference if they are long.
fn failure(
    test: &Stressed,
    Find {
        outcome,
        input,
        answer,
        output,
    }: &Find,
    invocation: &Invocation,
) -> io::Result<String> {
    let mut details =
        Vec::from_iter(excerpts::of_the_code(outcome).chain([detail("input", input)?]));
    for (name, blob) in [
        (test.reference.as_ref(), answer),
        (Some(&test.solution), output),
    ] {
        details.extend(
            name.zip(blob.as_ref())
                .map(|(name, blob)| detail(&format!("output of {name}"), blob))
                .transpose()?,
        );
    }
    let long = [answer, output]
        .into_iter()
        .flatten()
        .any(|blob| blob.len() > 200);
    details.extend(excerpts::difference(outcome).into_iter().filter(|_| long));
    details.extend(outcome.evidence.transcript.as_ref().map(excerpts::dialogue));
    let (hints, stderr) = (
        Vec::from_iter(outcome.hints.iter().map(words::hint)),
        text::escape_lines(&outcome.evidence.stderr),
    );
    Ok(format!(
        "\n{}\n{}",
        style::verdict(outcome.verdict),
        indented_message(&invocation.message(outcome), &hints)
            + &indented_details(&details)
            + &indented_stderr(&stderr)
    ))
}

fn saving(test: &Stressed, saved: &SavedFind, invocation: &Invocation) -> String {
    let id = CaseId {
        problem: test.problem.id.clone(),
        solution: test.solution.clone(),
        case: saved.case.clone(),
    };
    let filter = format!("{}::{}", id.problem, id.case);
    let remark = match saved.answer {
        AnswerFate::Fine => String::new(),
        // `record` needs an archive.
        AnswerFate::Lacking if invocation.flags.iter().any(|flag| flag == "--cases") => {
            format!(
                ", with no answer; save one as {}.ans",
                text::escape(&id.case)
            )
        }
        AnswerFate::Lacking => {
            format!(
                ", with no answer; once the bug is fixed, `{}` adds one",
                invocation.command("record", &filter, &[])
            )
        }
        AnswerFate::Disputed => format!(
            ", but its stored answer disagrees with the reference; if the reference is right, run `{}`",
            invocation.replace(&filter, test.reference.as_deref())
        ),
    };
    let start = if saved.is_new {
        "Saved as the case"
    } else {
        "It is already the case"
    };
    let raw = if saved.is_raw {
        " It has `raw_files = true` in problem.toml, so that its bytes stay as they are."
    } else {
        ""
    };
    format!(
        "\n{start} {}{remark}.{raw}\n{}",
        text::escape(&id.case),
        suggestion("rerun:", &invocation.rerun(&id))
    )
}

fn trouble(test: &Stressed, kind: &TroubleKind, invocation: &Invocation) -> String {
    let reference = format!(
        "the reference `{}`",
        text::escape(test.reference.as_deref().unwrap_or_default())
    );
    match kind {
        TroubleKind::Broken(Reason::Author(_, how)) if matches!(**how, Malfunction::Unbuilt(_)) => {
            words::malfunction(&reference, "", how)
        }
        TroubleKind::Broken(reason) => invocation.reason(reason),
        TroubleKind::InvalidInput(said) => {
            format!(
                "the validator refuses a generated input: {}",
                words::said(said)
            )
        }
        TroubleKind::ReferenceFailed(how, said) => {
            format!(
                "{reference} failed with {}: {}",
                how.verdict(),
                words::failure_saying(how, said.as_deref())
            )
        }
        TroubleKind::ReferenceRejected(outcome) => {
            format!(
                "the checker rejects {reference}: {}",
                invocation.message(outcome)
            )
        }
        TroubleKind::ReferenceNeverFinishes => {
            "the reference runs into a limit even at size 1".into()
        }
    }
}
