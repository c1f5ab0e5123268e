//! `casebook verify`.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;

use super::Global;
use super::args::{Engine, LimitFlags, Select};
use super::list::Format;
use super::output::json;
use crate::archive::Archive;
use crate::execute::Cancel;
use crate::pipeline::{Subject, Which};
use crate::plugin::verdict::Verdict;
use crate::report::style::{BAD, BOLD, DIM, GOOD, WARNING, paint};
use crate::report::{CaseResult, Heading, Report, Status, Terminal};
use crate::text;
use crate::verify::{self, Finding, Severity};

/// How many findings of one problem are shown without `-v`.
const SHOWN: usize = 10;

/// Audit problems: inputs are valid, answers pass, and every solution gets its expected verdict
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  casebook verify\n  casebook verify gcj2013/treasure")]
pub(super) struct Args {
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    engine: Engine,
    /// The form of the report on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show every finding
    #[arg(short, long)]
    verbose: bool,
}

/// The JSON report: that of a run of every solution, and the findings.
#[derive(Serialize)]
struct Audit<'a> {
    /// Keeps `merge` from taking it for a run, and dropping the findings.
    kind: &'static str,
    #[serde(flatten)]
    report: &'a Report,
    findings: &'a [Finding],
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Status> {
    let archive = Archive::current()?;
    let pipeline = args.engine.pipeline(&archive, &Cancel::on_signals());
    let mut terminal = Terminal::quiet();
    let prepared = pipeline.prepare(
        args.select.plan(&archive, args.limits.overrides())?,
        &Which::All,
        &mut terminal,
    )?;
    let mut report =
        pipeline.run(&prepared, &args.limits.run_options(global, &args.engine), &mut terminal)?;
    let console = &mut terminal.console;
    console.progress(
        "Auditing",
        0,
        prepared.subjects.iter().map(|it| it.problem.cases.len()).sum(),
    );
    let mut of_cases = verify::audit_cases(&pipeline, &prepared, &report, |done, total| {
        console.progress("Auditing", done, total)
    });
    report.interrupted = pipeline.cancel.is_set();

    let complete = !args.select.filters.iter().any(|filter| filter.contains("::"));
    let (mut sections, mut findings, mut page) = (report.sections(), Vec::new(), String::new());
    for subject in &prepared.subjects {
        let sections: Vec<_> = sections.by_ref().take(subject.chosen.len()).collect();
        let mut own: Vec<Finding> =
            of_cases.extract_if(.., |finding| finding.problem == subject.problem.id).collect();
        page += &solutions(subject, &sections, complete, &mut own);
        own.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        page += &describe(&own, if args.verbose { usize::MAX } else { SHOWN });
        findings.extend(own);
    }
    drop(sections);

    let statuses = findings.iter().map(|finding| finding.severity.status());
    let status = statuses
        .chain((!report.errors.is_empty()).then_some(Status::Unusable))
        .max()
        .unwrap_or(Status::Passed);
    match args.format {
        Format::Json => console.print_raw(&json(&Audit {
            kind: "verify",
            report: &report,
            findings: &findings,
        })?)?,
        Format::Human => console.print(page)?,
    }
    report.errors.iter().for_each(|error| console.error(error));
    if matches!(args.format, Format::Human) {
        console.print(conclusion(&report, prepared.subjects.len(), &findings, status))?;
    }
    Ok(status)
}

/// A problem's heading and matrix. What its solutions got wrong is added to `findings`.
fn solutions(
    subject: &Subject,
    sections: &[(&Heading, &[CaseResult])],
    complete: bool,
    findings: &mut Vec<Finding>,
) -> String {
    let id = paint(BOLD, text::escape(&subject.problem.id));
    let (Ok(kit), Some(&(heading, _))) = (&subject.kit, sections.first()) else {
        let broken = sections
            .iter()
            .flat_map(|section| section.1)
            .find(|result| result.verdict == Verdict::CE);
        findings.extend(broken.map(|result| Finding {
            problem: result.problem.clone(),
            case: None,
            solution: None,
            severity: Severity::Failure,
            message: format!("the module does not compile: {}", result.message),
        }));
        return format!("{id}  {}\n", paint(DIM, "not audited"));
    };
    let mut rows = Vec::new();
    for (&(_, place), &(_, results)) in subject.chosen.iter().zip(sections) {
        let finding = verify::audit_solution(kit, &kit.solutions[place], results, complete);
        let judged = results.iter().all(|result| result.verdict != Verdict::SKIP);
        let as_expected = finding.iter().all(|it| it.severity == Severity::Warning);
        rows.push((
            &kit.solutions[place],
            results,
            (judged || !as_expected).then_some(as_expected),
        ));
        findings.extend(finding);
    }
    let mut parts = vec![text::count(heading.cases, "case")];
    parts.push(if kit.validators.is_empty() {
        "no validator".into()
    } else {
        text::count(kit.validators.len(), "validator")
    });
    parts.extend(kit.checker.iter().chain(&kit.interactor).map(|helper| helper.role.into()));
    format!("{id}  {}\n{}", paint(DIM, parts.join(", ")), verify::matrix(heading, &rows))
}

fn describe(findings: &[Finding], most: usize) -> String {
    let mut out = String::new();
    for finding in findings.iter().take(most) {
        let label = match finding.severity {
            Severity::Warning => paint(WARNING, "warning:"),
            Severity::Failure => paint(BAD, "failure:"),
            Severity::JudgeError => paint(BAD, "judge error:"),
        };
        let places = [("solution", &finding.solution), ("case", &finding.case)];
        let places = places
            .iter()
            .filter_map(|(kind, name)| Some(format!("{kind} {}", text::escape(name.as_ref()?))));
        let place = places.collect::<Vec<_>>().join(", ");
        let colon = if place.is_empty() { "" } else { ": " };
        let _ = writeln!(
            out,
            "  {label} {place}{colon}{}",
            text::abridge(&finding.message, 20).replace('\n', "\n    ")
        );
    }
    if findings.len() > most {
        let _ = writeln!(
            out,
            "  {}",
            paint(DIM, format_args!("`-v` shows {} more", findings.len() - most))
        );
    }
    out + "\n"
}

fn conclusion(report: &Report, problems: usize, findings: &[Finding], status: Status) -> String {
    let word = match status {
        _ if report.interrupted => paint(WARNING, "Interrupted"),
        Status::Passed => paint(GOOD, "Verified"),
        _ => paint(BAD, "Failed"),
    };
    let warnings = findings.iter().filter(|finding| finding.severity == Severity::Warning).count();
    let remarks = [
        (findings.len() - warnings, "failure"),
        (report.errors.len(), "error"),
        (warnings, "warning"),
    ];
    let remarks = remarks
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| format!(", {}", text::count(*count, noun)));
    let (problems, solutions) =
        (text::count(problems, "problem"), text::count(report.problems.len(), "solution"));
    format!("{word}: {problems}, {solutions}{}\n", remarks.collect::<String>())
}
