//! Drives one search, tells what it finds, and saves that.

use anyhow::{Result, ensure};

use super::Args;
use crate::archive::content::Cleaned;
use crate::archive::problem::{Answer, CaseData, Problem};
use crate::archive::settings::Compare;
use crate::build::{MAIN, Solution};
use crate::execute::Blob;
use crate::files::{create_new, replace_from};
use crate::judge::{Trial, excerpt_of};
use crate::pipeline::{RunOptions, Subject};
use crate::plugin::verdict::Verdict;
use crate::report::style::{self, BAD, BOLD, DIM, GOOD, paint};
use crate::report::{Console, Detail, Status, human};
use crate::stress::{Failure, Origin, Search, Slowest, Tally, Trouble};
use crate::text;

/// The folder of a case directory in which finds are saved.
const FOLDER: &str = "stress";

/// One stress test, and what it prints.
pub(super) struct Stress<'a> {
    pub args: &'a Args,
    pub subject: &'a Subject,
    pub search: &'a Search<'a>,
    pub options: RunOptions,
    pub console: Console,
}

impl<'a> Stress<'a> {
    /// The reference, if its own problem says that it gives wrong answers.
    pub(super) fn doubtful_reference(&self) -> Option<&'a Solution> {
        self.search.rig.reference.map(|it| it.0).filter(|it| it.expectation.permits(Verdict::WA))
    }

    pub(super) fn search(&mut self) -> Result<Status> {
        let (search, console) = (self.search, &mut self.console);
        let (tally, find) = search.run(|tally| console.status(|| pace(tally.inputs, search)));
        if let Some(size) = tally.beyond_reference {
            console.warn(format_args!(
                "the reference ran into a limit at size {size}, so only smaller inputs followed; \
                 give it a `max_size`, or pass --max-size"
            ));
        }
        let (origin, failure) = match find {
            None => return self.nothing_found(&tally),
            Some((origin, Err(trouble))) => return self.trouble(&trouble, Some(origin)),
            Some((origin, Ok(failure))) => (origin, failure),
        };
        let (verdict, before) = (failure.outcome.verdict, failure.input.len());
        console.print(format!(
            "Input {} (size {}, {}) gives {}.\n",
            tally.inputs,
            origin.size,
            text::size(before),
            paint(style::of_verdict(verdict), verdict)
        ))?;
        let (failure, cut_short) =
            search.shrink(origin, failure, self.args.shrink_time.0, |tries, bytes| {
                console.status(|| format!("Shrinking: {} after {tries} tries", text::size(bytes)));
            });
        let more = match cut_short {
            true if search.pipeline.cancel.is_set() => " before the interruption",
            true => "; with a longer --shrink-time it may get smaller",
            false => "",
        };
        console.print(match failure.input.len() {
            after if after < before => format!("Shrunk to {}{more}.\n", text::size(after)),
            _ => format!("No smaller input was found{more}.\n"),
        })?;
        self.failure(failure)
    }

    fn nothing_found(&mut self, tally: &Tally) -> Result<Status> {
        ensure!(tally.inputs > 0 || self.search.pipeline.cancel.is_set(), "no input was judged");
        let pace = pace(tally.inputs, self.search);
        self.console.print(format!(
            "{} in {pace}, up to size {}.\n",
            paint(GOOD, "No failure"),
            tally.largest_size
        ))?;
        if self.search.pipeline.cancel.is_set() {
            self.console.print("Interrupted: the inputs that were running were not judged.\n")?;
        }
        if tally.inputs > 20 && !tally.varied {
            self.console.warn("every input was the same; the generator must draw from its seed, and write to standard output");
        }
        if tally.unchecked > 0 {
            let (cause, cure) = match self.search.rig.settings.rule.compare {
                Compare::None => ("under `compare = \"none\"`", "add a checker"),
                _ => ("with no reference", "add a brute force, or name one with --against"),
            };
            self.console.warn(format_args!(
                "{cause}, the output of {} was not checked, so a wrong answer could pass; {cure}",
                text::count(tally.unchecked, "input")
            ));
        }
        Ok(Status::Passed)
    }

    pub(super) fn hunt(&mut self) -> Result<Status> {
        let (search, console) = (self.search, &mut self.console);
        let (inputs, result) = search.slowest(|inputs, record| {
            console.status(|| format!("{}; slowest {}", pace(inputs, search), text::time(record)));
        });
        match result {
            Ok(Some(slowest)) => self.slowest(inputs, &slowest),
            Ok(None) => self.nothing_found(&Tally::default()),
            Err(Ok(failure)) => self.failure(*failure),
            Err(Err(trouble)) => self.trouble(&trouble, None),
        }
    }

    fn slowest(&mut self, inputs: usize, slowest: &Slowest) -> Result<Status> {
        let (problem, archive) = (&self.subject.problem, self.search.pipeline.builder.archive);
        let limit = problem.settings.limits.time;
        let file = archive.cache.join("slowest").join(format!("{}.in", problem.id));
        replace_from(&file, slowest.input.reader())?;
        let seed = slowest.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
        let input = Detail { title: "input".into(), text: excerpt_of(&slowest.input)? };
        self.console.print(format!(
            "Slowest of {}: {}, {} of {} (size {}{seed}).\n{}  {} casebook add {} --input {}\n",
            pace(inputs, self.search),
            paint(BOLD, text::time(slowest.cpu)),
            text::percent(slowest.cpu.div_duration_f64(limit)),
            text::time_limit(limit),
            slowest.size,
            human::reasons("", &[input], ""),
            paint(DIM, "keep it:"),
            text::shell_quote(&problem.id),
            text::shell_quote(&file.to_string_lossy()),
        ))?;
        Ok(Status::Passed)
    }

    fn failure(&mut self, failure: Failure) -> Result<Status> {
        let Failure { outcome, input, answer, output } = failure;
        // The input and both outputs stand whole, in place of the excerpts around the difference.
        let own = ["input", "output", "answer", "expected", "found"];
        let mut details = vec![Detail { title: "input".into(), text: excerpt_of(&input)? }];
        let reference = self.search.rig.reference.map(|it| it.0.name.as_str()).unwrap_or_default();
        for (name, blob) in [(reference, &answer), (&self.subject.chosen[0].0, &output)] {
            if let Some(blob) = blob {
                details
                    .push(Detail { title: format!("output of {name}"), text: excerpt_of(blob)? });
            }
        }
        let long = [&answer, &output].into_iter().flatten().any(|blob| blob.len() > 200);
        let kept = |detail: &&Detail| {
            !own.contains(&&*detail.title) || (long && own[3..].contains(&&*detail.title))
        };
        details.extend(outcome.details.iter().filter(kept).cloned());
        let verdict = paint(style::of_verdict(outcome.verdict), outcome.verdict);
        self.console.print(format!(
            "\n{verdict}\n{}",
            human::reasons(&outcome.message, &details, &outcome.stderr)
        ))?;

        if !self.args.no_save && self.doubtful_reference().is_none() {
            self.save(&input, answer.as_ref())?;
        }
        Ok(Status::Failed)
    }

    /// Keeps a find as a case, or brings an earlier find with the same input up to date.
    fn save(&mut self, input: &Blob, answer: Option<&Blob>) -> Result<()> {
        let (problem, rig) = (&self.subject.problem, self.search.rig);
        let (name, stored) = match twin(problem, input)? {
            Some((name, stored)) => (name.into(), Some(stored)),
            None => (problem.save_numbered(FOLDER, input, answer)?, None),
        };
        let saved = if stored.is_some() { "It is already the case" } else { "Saved as the case" };
        let filter = text::shell_quote(&format!("{}::{name}", problem.id));
        let mut remark = String::new();
        match (stored, answer) {
            (Some(Answer::Missing(Some(path))), Some(answer)) => {
                create_new(path, answer.reader()).map(drop)?
            }
            (Some(Answer::Present(stored)), Some(answer)) => {
                let trial = Trial { input, answer: Some(answer), settings: rig.settings };
                let stored = Cleaned::new(stored.open()?, rig.settings.rule.raw_files)?.text;
                if rig.judge.assess(&self.search.pipeline.worker(), &stored, trial)?.verdict
                    == Verdict::WA
                {
                    let reference = text::shell_quote(rig.reference.map_or(MAIN, |it| &it.0.name));
                    remark = format!(
                        ", but its stored answer disagrees with the reference; if the reference is right, \
                         run `casebook record {filter} --replace --solution {reference}`"
                    );
                }
            }
            (None | Some(Answer::Missing(_)), None) if rig.judge.kit.interactor.is_none() => {
                remark = format!(
                    ", with no answer; once the bug is fixed, `casebook record {filter}` adds one"
                );
            }
            _ => {}
        }
        let rerun = self.options.rerun(&problem.id, &name, &self.subject.chosen[0].0);
        Ok(self.console.print(format!(
            "\n{saved} {}{remark}.\n  {} {rerun}\n",
            text::escape(&name),
            paint(DIM, "rerun:")
        ))?)
    }

    fn trouble(&mut self, trouble: &Trouble, origin: Option<Origin>) -> Result<Status> {
        let at = origin
            .map(|it| format!(" (generator seed {}, size {})", it.seed, it.size))
            .unwrap_or_default();
        let input = trouble.input.as_ref().map(excerpt_of).transpose()?;
        let details: Vec<Detail> =
            input.map(|text| Detail { title: "input".into(), text }).into_iter().collect();
        let reasons = human::reasons(&trouble.message, &details, "");
        self.console.print(format!(
            "{} The fault is not the solution's{at}:\n{reasons}",
            paint(BAD, "JE")
        ))?;
        Ok(Status::JudgeError)
    }
}

/// `1200 inputs (0.61 s, 1967 a second)`.
fn pace(inputs: usize, search: &Search<'_>) -> String {
    let elapsed = search.budget.started.elapsed();
    let rate = inputs as f64 / elapsed.as_secs_f64().max(1e-3);
    format!("{} ({}, {rate:.0} a second)", text::count(inputs, "input"), text::time(elapsed))
}

/// The name and the answer of an earlier find with this very input.
fn twin<'a>(problem: &'a Problem, input: &Blob) -> Result<Option<(&'a str, &'a Answer)>> {
    let digest = input.digest()?;
    let mut finds = problem.cases.iter().filter(|case| text::is_within(&case.name, FOLDER));
    Ok(finds.find_map(|case| match &case.data {
        CaseData::Stored { input, answer } if input.open().ok()?.digest().ok()? == digest => {
            Some((&*case.name, answer))
        }
        _ => None,
    }))
}
