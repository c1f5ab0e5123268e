//! What `clippy`, `import` and `listen` say about problems.

use super::{Reporter, text};
use crate::model::{Event, Problem, Saved};
use crate::workflows::import::{Package, workspace::Imported};

/// Shows what clippy has said of a problem. Returns 1 if that is anything.
pub(crate) fn lints(words: &str, reporter: &Reporter) -> usize {
    let said = Some(words).filter(|words| !words.is_empty());
    said.inspect(|words| reporter.say(text::escape_lines(words) + "\n\n"))
        .iter()
        .len()
}

pub(crate) fn linted(all: usize, warned: usize, refused: usize, reporter: &Reporter) {
    let all = text::count(all, "problem");
    reporter.say(format!(
        "Checked {all}: {warned} with warnings, {refused} with errors\n"
    ));
}

/// What `import` has made of a package, and what to do next.
pub(crate) fn imported(
    id: &str,
    package: &Package,
    made: Option<String>,
    has_module: bool,
    reporter: &Reporter,
) {
    let (problem, command) = (&package.problem, |name| {
        reporter.invocation().command(name, id, &[])
    });
    reporter.say(format!(
        "Imported cases/{id} ({}): {}\n",
        package.format,
        summary(problem)
    ));
    made.into_iter()
        .for_each(|module| reporter.say(format!("Made {module}\n")));
    remarks(problem, &package.notes, reporter);
    reporter.say(match problem.unsupported {
        Some(_) => String::new(),
        None if has_module => format!("Judge with `{}`.\n", command("run")),
        None if problem.programs.solutions.is_empty() => {
            format!("Start a solution with `{}`.\n", command("new"))
        }
        None => format!(
            "Check it with `{}`, or solve it with `{}`.\n",
            command("verify"),
            command("new")
        ),
    });
}

/// What `import` has made of a workspace.
pub(crate) fn imported_all(prefix: &str, imported: &Imported, reporter: &Reporter) {
    let (problems, cases) = (
        text::count(imported.problems, "problem"),
        text::count(imported.cases, "case"),
    );
    reporter.say(format!(
        "Imported {problems} with {cases} as {prefix}/… (cargo-compete)\n"
    ));
    if !imported.crates.is_empty() {
        reporter.say(format!(
            "Added to problems/Cargo.toml: {}\n",
            text::escape(imported.crates.join(", "))
        ));
    }
    remarks(&Problem::default(), &imported.notes, reporter);
    imported
        .clashes
        .iter()
        .for_each(|clash| reporter.warn(clash));
    reporter.errors(&imported.errors);
    if imported.problems > 0 {
        reporter.say(format!(
            "Judge with `{}`.\n",
            reporter
                .invocation()
                .command("run", &format!("{prefix}/"), &[])
        ));
    }
}

pub(super) fn announce(reporter: &Reporter, event: &Event<'_>) {
    if let Event::Listening { addresses } = event {
        let addresses = Vec::from_iter(addresses.iter().map(ToString::to_string)).join(" and ");
        reporter.say(format!(
            "Listening on {addresses} for Competitive Companion. Ctrl-C stops.\n"
        ));
    }
    let Event::Received {
        problem: id,
        saved,
        contest,
        notes,
        contents,
    } = *event
    else {
        return;
    };
    let counter = contest
        .map(|it| format!("[{}/{}] ", it.received, it.size))
        .unwrap_or_default();
    match saved {
        Saved::New => reporter.say(format!("{counter}{id}: {}\n", summary(contents))),
        Saved::Filled { kept_keys } => {
            let samples = text::count(contents.cases.len(), "sample");
            reporter.say(format!(
                "{counter}{id}: was here with no cases, and got {samples}\n"
            ));
            if !kept_keys.is_empty() {
                reporter.say(format!(
                    "  note: problem.toml keeps its own {}\n",
                    kept_keys.join(", ")
                ));
            }
        }
        Saved::Kept { lacking_samples } => {
            reporter.say(format!("{counter}{id}: is here already, and was kept\n"));
            if let Some(numbers) = lacking_samples
                .iter()
                .map(ToString::to_string)
                .reduce(|a, b| a + ", " + &b)
            {
                reporter.warn(format_args!(
                    "the samples differ: no case file of {id} matches the page's sample {}; paste what you need with `{}`",
                    text::clip(&numbers, 100),
                    reporter.invocation().command("add", id, &[])
                ));
            }
        }
    }
    if !matches!(saved, Saved::Kept { .. }) {
        remarks(contents, notes, reporter);
    }
    if let Some(contest) = contest.filter(|it| it.received >= it.size) {
        reporter.say(format!(
            "Received the whole contest: {}.\n",
            text::count(contest.size, "problem")
        ));
    }
}

/// The title, and what the problem holds.
fn summary(
    Problem {
        title,
        cases,
        settings,
        groups,
        programs,
        ..
    }: &Problem,
) -> String {
    let mut parts = Vec::from_iter(
        title
            .iter()
            .map(|it| text::brief(it, 60))
            .chain([text::count(cases.len(), "case")]),
    );
    parts.extend(settings.time_limit.map(|time| text::time_limit(time.0)));
    parts.extend(settings.memory_limit.map(|size| text::size(size.0)));
    parts.extend(text::counts(&[
        (
            groups.iter().filter(|group| group.points.is_some()).count(),
            "scored group",
        ),
        (programs.checker.iter().len(), "checker"),
        (programs.interactor.iter().len(), "interactor"),
        (programs.validators.len(), "validator"),
        (programs.solutions.len(), "solution"),
    ]));
    parts.join(", ")
}

/// What was chosen or left out, and why the problem cannot be judged.
fn remarks(problem: &Problem, notes: &[String], reporter: &Reporter) {
    notes
        .iter()
        .for_each(|note| reporter.say(format!("  note: {}\n", text::brief(note, 1000))));
    if let Some((why, _)) = &problem.unsupported {
        reporter.warn(format_args!(
            "marked unsupported, so it will not be judged: {}",
            text::escape(why)
        ));
    } else if problem.obstacle().is_some() {
        reporter.say(
            "  note: the problem is interactive, and is not judged until it has an interactor\n",
        );
    }
}
