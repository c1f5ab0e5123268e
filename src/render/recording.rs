//! What `record` prints.

use super::{Reporter, text};
use crate::model::{Recorded, Verdict};
use crate::support::Diagnostic;
use crate::workflows::record::{Recording, Refusal};

pub(super) fn line(problem: &str, case: &str, part: Option<&str>, what: Recorded) -> String {
    let done = match what {
        Recorded::Answer => "recorded its answer",
        Recorded::ReplacedAnswer => "replaced its answer",
        Recorded::Checksum => "recorded its checksum",
    };
    let part = part
        .map(|part| format!(" for {}", text::escape(part)))
        .unwrap_or_default();
    format!(
        "{}: {done}{part}\n",
        text::escape(format!("{problem}::{case}"))
    )
}

pub(crate) fn print(recording: &Recording, reporter: &Reporter) {
    let gets = |name: &str, verdict, why: &str| {
        format!("not recorded, since `{name}` gets {verdict}: {why}")
    };
    for (about, refusal) in &recording.refusals {
        let why = match refusal {
            Refusal::Unbuilt(error) => error.to_string(),
            Refusal::Unsound(name, outcome) => gets(
                name,
                outcome.verdict,
                &reporter.invocation().message(outcome),
            ),
            Refusal::NeedsRawFiles(name) => gets(
                name,
                Verdict::WA,
                "saved answers are decoded, and then this one would not match; \
                    set `raw_files = true`",
            ),
            Refusal::Broken(reason) => reporter.invocation().reason(reason),
            Refusal::Setup(error) => error.to_string(),
        };
        reporter.errors([&Diagnostic::new(format!("{}: {why}", text::escape(about)))]);
    }
    reporter.errors(&recording.errors);
    reporter.say(format!(
        "Recorded {}.\n",
        text::count(recording.recorded, "answer")
    ));
}
