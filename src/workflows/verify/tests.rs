//! Whole audits, on the fake executor.
//!
//! Each input is one number, and the right output is a copy of the input.

use std::time::Duration;

use super::*;
use crate::engine::fixture::TestArchive;
use crate::execute::{End, Exit};
use crate::model::Verdict;

/// The exit code with which a testlib checker rejects an output.
const WRONG_ANSWER: i32 = 1;

/// The exit code with which a testlib validator refuses an input.
const INVALID_INPUT: i32 = 3;

/// Plays the program called `name`, and returns its output. The input of a checker is the output
/// that it judges.
fn play(name: &str, input: &str, exit: &mut Exit) -> String {
    let number: Option<i64> = input.trim().parse().ok();
    let is_negative = number.is_some_and(|number| number < 0);
    match name {
        "right" => return input.into(),
        "drops_sign" => return input.replace('-', ""),
        "takes_700_ms" => {
            exit.usage.cpu = Some(Duration::from_millis(700));
            return input.into();
        }
        "refuses_negative" if is_negative => {
            exit.end = End::Code(INVALID_INPUT);
            exit.stderr = b"negative".to_vec();
        }
        "accepts_numbers" if number.is_none() => exit.end = End::Code(WRONG_ANSWER),
        _ => {}
    }
    String::new()
}

/// Returns an archive whose problem has `problem_toml`, and the cases `1`, `2` and so on with these
/// `inputs`. Each case has the right answer.
fn archive_with(problem_toml: &str, inputs: &[i64]) -> TestArchive {
    let archive = TestArchive::new(problem_toml, play);
    for (index, input) in inputs.iter().enumerate() {
        let name = index + 1;
        let line = format!("{input}\n");
        archive.write_problem_file(&format!("{name}.in"), &line);
        archive.write_problem_file(&format!("{name}.ans"), &line);
    }
    archive
}

fn options() -> VerifyOptions {
    VerifyOptions {
        solutions: Vec::new(),
        has_all_cases: true,
        cutoff_policy: CutoffPolicy::AsStated,
        save_time_limit: false,
    }
}

/// Audits the archive's one problem, and asserts that there is no error in the set-up.
#[track_caller]
fn run_verify(archive: &TestArchive, options: &VerifyOptions) -> Audit {
    let audit = verify(&archive.engine(), archive.plan(), options);
    assert_eq!(audit.report.errors, []);
    assert_eq!(audit.problems.len(), 1);
    audit
}

/// Returns the finding of an audit that must have exactly one.
#[track_caller]
fn only_finding(audit: &Audit) -> &Finding {
    let findings = &audit.problems[0].findings;
    assert_eq!(findings.len(), 1);
    &findings[0]
}

/// A right main solution, and a solution that is expected to be wrong on some case.
const RIGHT_AND_WRONG: &str = "solution = [
    { name = 'main', file = 'right.x' },
    { name = 'wrong', file = 'drops_sign.x', expect = 'WA' },
]";

#[test]
fn solutions_that_meet_their_expectations_give_no_finding() {
    let archive = archive_with(RIGHT_AND_WRONG, &[1, -2]);

    let audit = run_verify(&archive, &options());

    assert_eq!(audit.status(), Status::Passed);
    assert_eq!(audit.problems[0].as_expected, [Some(true), Some(true)]);
    assert!(audit.problems[0].findings.is_empty());
}

#[test]
fn an_unexpected_verdict_is_reported_once_with_its_first_case() {
    let problem_toml = "solution = [{ name = 'main', file = 'drops_sign.x' }]";
    let archive = archive_with(problem_toml, &[1, -2, -3]);

    let audit = run_verify(&archive, &options());

    assert_eq!(audit.status(), Status::Failed);
    assert_eq!(audit.problems[0].as_expected, [Some(false)]);
    let finding = only_finding(&audit);
    assert_eq!(finding.solution.as_deref(), Some("main"));
    assert_eq!(finding.case.as_deref(), Some("2"));
    let Flaw::UnexpectedVerdict {
        result,
        further_cases,
        ..
    } = &finding.flaw
    else {
        panic!("the flaw is not an unexpected verdict");
    };
    assert_eq!(result.outcome.verdict, Verdict::WA);
    assert_eq!(*further_cases, 1);
}

#[test]
fn an_expected_failure_that_no_case_shows_is_reported() {
    let archive = archive_with(RIGHT_AND_WRONG, &[1, 2]);

    let audit = run_verify(&archive, &options());

    assert_eq!(audit.status(), Status::Failed);
    assert_eq!(audit.problems[0].as_expected, [Some(true), Some(false)]);
    let finding = only_finding(&audit);
    assert_eq!(finding.solution.as_deref(), Some("wrong"));
    assert!(matches!(finding.flaw, Flaw::ExpectedFailureMissing(_)));
}

#[test]
fn an_expected_failure_is_not_demanded_when_cases_are_filtered_out() {
    let archive = archive_with(RIGHT_AND_WRONG, &[1, 2]);
    let options = VerifyOptions {
        has_all_cases: false,
        ..options()
    };

    let audit = run_verify(&archive, &options);

    assert!(audit.problems[0].findings.is_empty());
}

#[test]
fn an_input_that_the_validator_refuses_is_reported() {
    let problem_toml = "solution = [{ name = 'main', file = 'right.x' }]
        validator = [{ file = 'refuses_negative.x', protocol = 'testlib' }]";
    let archive = archive_with(problem_toml, &[1, -2]);

    let audit = run_verify(&archive, &options());

    assert_eq!(audit.status(), Status::Failed);
    let finding = only_finding(&audit);
    assert_eq!(finding.case.as_deref(), Some("2"));
    let Flaw::InvalidInput { message, .. } = &finding.flaw else {
        panic!("the flaw is not an invalid input");
    };
    assert_eq!(message, "negative");
}

#[test]
fn a_checker_that_accepts_junk_is_reported_for_each_kind_of_junk() {
    let problem_toml = "solution = [{ name = 'main', file = 'right.x' }]
        checker = { file = 'accepts_anything.x', protocol = 'testlib' }";
    let archive = archive_with(problem_toml, &[1]);

    let audit = run_verify(&archive, &options());

    assert_eq!(audit.status(), Status::Failed);
    let mut accepted_junk = Vec::new();
    for finding in &audit.problems[0].findings {
        let Flaw::CheckerMisjudges {
            junk: Some(junk),
            outcome,
        } = &finding.flaw
        else {
            panic!("the flaw is not about junk");
        };
        assert_eq!(outcome.verdict, Verdict::AC);
        accepted_junk.push(*junk);
    }
    assert!(matches!(
        accepted_junk[..],
        [Junk::Empty, Junk::Text, Junk::Binary]
    ));
}

#[test]
fn a_checker_that_rejects_junk_gives_no_finding() {
    let problem_toml = "solution = [{ name = 'main', file = 'right.x' }]
        checker = { file = 'accepts_numbers.x', protocol = 'testlib' }";
    let archive = archive_with(problem_toml, &[1]);

    let audit = run_verify(&archive, &options());

    assert!(audit.problems[0].findings.is_empty());
}

#[test]
fn a_duplicate_input_is_only_a_warning_and_names_the_earlier_case() {
    let problem_toml = "solution = [{ name = 'main', file = 'right.x' }]";
    let archive = archive_with(problem_toml, &[7, 8, 7]);

    let audit = run_verify(&archive, &options());

    assert_eq!(audit.status(), Status::Passed);
    let finding = only_finding(&audit);
    assert_eq!(finding.case.as_deref(), Some("3"));
    assert!(matches!(&finding.flaw, Flaw::DuplicateInput(earlier) if earlier == "1"));
}

#[test]
fn a_time_limit_is_derived_from_the_solutions_and_saved() {
    let problem_toml = "solution = [{ name = 'main', file = 'takes_700_ms.x' }]
        time_margins = { accepted = 4 }";
    let archive = archive_with(problem_toml, &[1]);
    let options = VerifyOptions {
        save_time_limit: true,
        ..options()
    };

    let audit = run_verify(&archive, &options);

    // Four times 700 ms is rounded up to a whole second.
    let expected_limit = Duration::from_secs(3);
    let range = audit.problems[0].limit_range.as_ref().unwrap();
    assert!(range.source == LimitSource::Saved);
    assert_eq!(range.limit, expected_limit);
    assert_eq!(
        archive.problem().shared.settings.limits().time,
        expected_limit
    );
}
