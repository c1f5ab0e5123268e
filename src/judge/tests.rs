//! Tests which verdict comes first where several apply. The fake executor plays the programs.

use super::{BuiltHelper, Judge, KeepOutput};
use crate::archive::bytes::{Answer, CaseBytes};
use crate::execute::fake::FakeExecutor;
use crate::execute::{Crash, End, Exit, Program, StopReason};
use crate::model::Verdict::{self, AC, JE, MLE, OLE, RE, SKIP, TLE, WA};
use crate::model::{
    Code, CompareRule, Helper, Protocol, Reason, Refusal, Role, Settings, Shortage,
};
use crate::plugin::protocol::Note;
use crate::support::Blob;

/// Plays a program whose name is a `script`: a list of words that say what happens to the program.
/// A number is its exit code. Returns the program's output, which is the first word.
fn play_script(script: &str, _input: &str, exit: &mut Exit) -> String {
    for word in script.split(' ') {
        match word {
            "slow" => exit.usage.cpu = Some(exit.limits.time * 2),
            "large" => exit.usage.peak = Some(exit.limits.memory * 2),
            "floods" => exit.stop = Some(StopReason::Output),
            "cancelled" => exit.stop = Some(StopReason::Cancelled),
            "overflows" => exit.notes.push(Note::StackOverflow),
            "refused" => exit.notes.push(Note::AllocationRefused),
            "prints-errors" => {
                exit.stderr = b"MemoryError\nthread 'main' has overflowed its stack".into();
            }
            "blocked" => exit.refusal = Some(Refusal::File),
            "scores-zero" => exit.stderr = b"Score = 0".into(),
            "segfaults" => exit.end = End::Crash(Crash::BadAccess, "SIGSEGV".into()),
            "low-ulimits" => {
                exit.shortages = vec![Shortage::Stack(0), Shortage::AddressSpace(1 << 40)];
            }
            _ => {
                if let Ok(code) = word.parse() {
                    exit.end = End::Code(code);
                }
            }
        }
    }
    script.split(' ').next().unwrap().to_owned()
}

/// Returns a program that the fake executor plays by `script`.
fn scripted_program(script: &str) -> Program {
    let confinement = None;
    Program::executable(script.as_ref(), confinement)
}

/// Judges a scripted solution on a case whose answer is `right`. `helper` is the problem's checker
/// or interactor, if it has one.
fn judge_script(solution_script: &str, helper: Option<BuiltHelper<'_>>) -> Verdict {
    let mut judge = Judge {
        executor: &FakeExecutor(play_script),
        settings: &Settings::default(),
        rule: CompareRule::default(),
        checker: None,
        interactor: None,
        pass: None,
    };
    if let Some(helper) = helper {
        if helper.role == Role::Checker {
            judge.checker = Some(helper);
        } else {
            judge.interactor = Some(helper);
        }
    }

    let input = Blob::empty().unwrap();
    let answer = Blob::from_reader("right".as_bytes()).unwrap();
    let case = CaseBytes::from_generated(input, Answer::from_output(answer));
    let solution = scripted_program(solution_script);
    let (outcome, _) = judge.run_case(&solution, &case, KeepOutput::No).unwrap();
    outcome.verdict
}

/// Returns the verdict of a scripted solution whose output is compared with the answer `right`.
fn verdict(solution_script: &str) -> Verdict {
    let helper = None;
    judge_script(solution_script, helper)
}

/// Returns the verdict of a scripted solution under a scripted Kattis checker or interactor.
fn verdict_with_helper(solution_script: &str, role: Role, helper_script: &str) -> Verdict {
    let helper = BuiltHelper {
        role,
        helper: &Helper::new(Code::at(""), Some(Protocol::Kattis)),
        program: scripted_program(helper_script),
    };
    judge_script(solution_script, Some(helper))
}

#[test]
fn the_first_verdict_that_applies_is_given() {
    // Each event is added to all the earlier ones, and must outrank them.
    let events = [
        ("wrong", WA),
        ("1", RE),
        ("refused", MLE),
        ("slow", TLE),
        ("large", MLE),
        ("floods", OLE),
        ("overflows", RE),
        ("cancelled", SKIP),
    ];
    let mut words = Vec::new();
    for (event, expected_verdict) in events {
        words.push(event);
        let script = words.join(" ");
        assert_eq!(verdict(&script), expected_verdict, "{script}");
    }
}

#[test]
fn a_refused_allocation_does_not_fail_a_program_that_survives_it() {
    assert_eq!(verdict("right refused"), AC);
}

#[test]
fn what_a_program_prints_never_chooses_its_verdict() {
    assert_eq!(verdict("right 1 prints-errors"), RE);
    assert_eq!(verdict("right 1 prints-errors large"), MLE);
}

#[test]
fn the_machine_is_blamed_only_for_an_end_that_its_limits_would_cause() {
    assert_eq!(verdict("1 low-ulimits"), RE);
    assert_eq!(verdict("segfaults low-ulimits"), JE);
    assert_eq!(verdict("1 refused low-ulimits"), JE);
}

/// Returns the verdicts of one solution under five Kattis helpers: one that accepts, one that
/// rejects, one that rejects before the solution ends, one that crashes, and one that is too slow.
fn verdicts_under_five_helpers(solution_script: &str, role: Role) -> [Verdict; 5] {
    let helper_scripts = ["42", "43", "first 43", "1", "42 slow"];
    helper_scripts.map(|helper_script| verdict_with_helper(solution_script, role, helper_script))
}

#[test]
fn a_checker_is_asked_only_after_the_solution_has_ended_well() {
    let after_good_end = verdicts_under_five_helpers("wrong", Role::Checker);
    assert_eq!(after_good_end, [AC, WA, WA, JE, JE]);
    let after_crash = verdicts_under_five_helpers("right 1", Role::Checker);
    assert_eq!(after_crash, [RE; 5]);
}

#[test]
fn an_interactor_that_fails_or_rejects_first_outranks_a_failed_solution() {
    let after_good_end = verdicts_under_five_helpers("wrong", Role::Interactor);
    assert_eq!(after_good_end, [AC, WA, WA, JE, JE]);
    let after_timeout = verdicts_under_five_helpers("right slow", Role::Interactor);
    assert_eq!(after_timeout, [TLE, TLE, WA, JE, JE]);
}

/// Returns how many hints about the sandbox are in the message of a scripted checker.
fn sandbox_hint_count(protocol: Protocol, checker_script: &str) -> usize {
    let checker = BuiltHelper {
        role: Role::Checker,
        helper: &Helper::new(Code::at(""), Some(protocol)),
        program: scripted_program(checker_script),
    };
    let executor = FakeExecutor(play_script);
    let empty = Blob::empty().unwrap();
    let settings = Settings::default();
    let pass = None;
    let reason = checker.check(&executor, &empty, &empty, Some(&empty), &settings, pass);
    match reason.unwrap() {
        Reason::Rejected(_, message) | Reason::Scored(_, message) => {
            message.matches("hint: the sandbox").count()
        }
        Reason::Accepted => 0,
        other => panic!("the checker gave {:?}", other.verdict()),
    }
}

#[test]
fn a_checker_that_withholds_credit_gets_the_sandbox_hint_whatever_its_exit_code() {
    assert_eq!(sandbox_hint_count(Protocol::Cms, "0.0 blocked"), 1);
    assert_eq!(sandbox_hint_count(Protocol::Cms, "0.5 blocked"), 1);
    assert_eq!(sandbox_hint_count(Protocol::Ahc, "scores-zero blocked"), 1);
    assert_eq!(sandbox_hint_count(Protocol::Kattis, "43 blocked"), 1);
    assert_eq!(sandbox_hint_count(Protocol::Cms, "1.0 blocked"), 0);
    assert_eq!(sandbox_hint_count(Protocol::Cms, "0.0"), 0);
}
