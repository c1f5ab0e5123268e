//! What `bundle` says on standard error.

use super::{Reporter, failures, text};
use crate::model::{Reason, Report, Verdict};
use crate::support::Diagnostic;
use crate::workflows::bundle::{Bundled, Judged, Pruning};

fn with(report: &Report, verdict: Verdict) -> usize {
    report
        .cases
        .iter()
        .filter(|case| case.outcome.verdict == verdict)
        .count()
}

/// Explains why a bundle that failed is held back.
pub(crate) fn refused(
    Bundled {
        judged, edition, ..
    }: &Bundled,
    reporter: &Reporter,
) {
    let Judged::Report(
        report @ Report {
            interrupted: false, ..
        },
    ) = judged
    else {
        return;
    };
    let first = report
        .cases
        .iter()
        .find(|it| !it.outcome.is_sound() && !matches!(it.outcome.reason, Reason::Excused(_)));
    first
        .into_iter()
        .for_each(|failure| reporter.note(failures::explain(&reporter.wording.case(failure))));
    let (passed, all) = (
        with(report, Verdict::AC),
        text::count(report.cases.len(), "case"),
    );
    let refusal = format!(
        "the bundle passed {passed} of {all}, so it is held back; `--no-judge` lets it through all the same"
    );
    reporter.note(format_args!(
        "note: unlike `run`, this built it as edition {edition}, with none of the archive's flags or features; `--edition` names your judge's"
    ));
    reporter.errors(report.errors.iter().chain([&Diagnostic::new(refusal)]));
}

/// Sums up a bundle that was written.
pub(crate) fn written(
    Bundled {
        id, bundle, judged, ..
    }: &Bundled,
    limit: u64,
    reporter: &Reporter,
) {
    let judged = match judged {
        Judged::Report(report) => {
            let mut words = format!("passed {}", text::count(with(report, Verdict::AC), "case"));
            let (unchecked, skipped) = (with(report, Verdict::RAN), with(report, Verdict::SKIP));
            words.extend(
                (unchecked > 0)
                    .then(|| format!(", and ran {unchecked} with nothing to check against")),
            );
            words.extend((skipped > 0).then(|| format!(", and skipped {skipped}")));
            words
        }
        Judged::NotAsked => "only compiled, since `--no-judge` was given".into(),
        Judged::Unsupported => "only compiled, since the problem is marked `unsupported`".into(),
        Judged::NoInteractor => "only compiled, since it has no interactor".into(),
        Judged::NoCases => "only compiled, since it has no cases".into(),
    };
    let size = bundle.source.len() as u64;
    reporter.note(format_args!(
        "Bundled {}: {} of {}; {judged}",
        text::escape(id),
        text::size(size),
        text::size(limit)
    ));
    if !bundle.crates.is_empty() {
        let crates = Vec::from_iter(bundle.crates.iter().map(String::as_str)).join(", ");
        reporter.note(format_args!(
            "note: the judge must have these crates: {crates}"
        ));
    }
    if bundle.pruning >= Pruning::ByName {
        reporter.note("note: a smaller bundle did not compile, so this one may hold unused code");
    }
    if size > limit {
        reporter.warn(format_args!(
            "the bundle is {size} bytes, over the limit of {limit}; if your judge takes more, \
             raise `size_limit` under [bundle] in runner.toml"
        ));
    }
}
