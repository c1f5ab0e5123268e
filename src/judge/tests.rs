//! The order of verdicts, on the fake executor.

use super::*;
use crate::execute::fake::Fake;
use crate::execute::{Crash, End, Stop};
use crate::model::{Code, Helper, Protocol, Role, Rule, Shortage};
use crate::plugin::protocol::Note;

/// A program's name lists what befalls it, and a number in it is its exit code.
fn play(name: &str, _: &str, exit: &mut Exit) -> String {
    for deed in name.split(' ') {
        match deed {
            "slow" => exit.usage.cpu = Some(exit.limits.time * 2),
            "large" => exit.usage.peak = Some(exit.limits.memory * 2),
            "floods" => exit.stop = Some(Stop::Output),
            "cancelled" => exit.stop = Some(Stop::Cancelled),
            "overflows" => exit.notes.push(Note::StackOverflow),
            "refused" => exit.notes.push(Note::AllocationRefused),
            "boasts" => exit.log = b"MemoryError\nthread 'main' has overflowed its stack".into(),
            "segfaults" => exit.end = End::Crash(Crash::BadAccess, "SIGSEGV".into()),
            "cramped" => exit.shortages = vec![Shortage::Stack(0), Shortage::AddressSpace(1 << 40)],
            _ => exit.end = deed.parse().map_or(exit.end.clone(), End::Code),
        }
    }
    name.split(' ').next().unwrap().into()
}

fn verdict(solution: &str, helper: Option<(Role, &str)>) -> Verdict {
    let (about, program) = (
        Helper::new(Code::at(""), Some(Protocol::Kattis)),
        |name: &str| Program::executable(name.as_ref(), None),
    );
    let built = |role| {
        helper.filter(|it| it.0 == role).map(|it| BuiltHelper {
            role,
            helper: &about,
            program: program(it.1),
        })
    };
    let (checker, interactor) = (built(Role::Checker), built(Role::Interactor));
    let judge = Judge {
        executor: &Fake(play),
        settings: &Settings::default(),
        rule: Rule::default(),
        checker,
        interactor,
        pass: None,
    };
    let case = CaseBytes::made(
        Blob::empty().unwrap(),
        Answer::made(Blob::collect(&b"right"[..]).unwrap()),
    );
    judge
        .run(&program(solution), &case, false)
        .unwrap()
        .0
        .verdict
}

#[test]
fn the_first_verdict_that_applies_is_given() {
    use Verdict::*;
    let all = [
        "wrong",
        "1",
        "refused",
        "slow",
        "large",
        "floods",
        "overflows",
        "cancelled",
    ];
    let verdicts = (1..=all.len()).map(|count| verdict(&all[..count].join(" "), None));
    assert_eq!(
        Vec::from_iter(verdicts),
        [WA, RE, MLE, TLE, MLE, OLE, RE, SKIP]
    );
    let others = [
        "right refused",
        "right 1 boasts",
        "right 1 boasts large",
        "1 cramped",
        "segfaults cramped",
        "1 refused cramped",
    ];
    assert_eq!(
        others.map(|solution| verdict(solution, None)),
        [AC, RE, MLE, RE, JE, JE]
    );
}

#[test]
fn a_checker_is_asked_only_after_a_good_end_and_an_interactor_may_come_first() {
    use Verdict::*;
    let helpers = ["42", "43", "first 43", "1", "42 slow"];
    let row = |solution, role| helpers.map(|helper| verdict(solution, Some((role, helper))));
    assert_eq!(row("wrong", Role::Checker), [AC, WA, WA, JE, JE]);
    assert_eq!(row("right 1", Role::Checker), [RE; 5]);
    assert_eq!(row("wrong", Role::Interactor), [AC, WA, WA, JE, JE]);
    assert_eq!(row("right slow", Role::Interactor), [TLE, TLE, WA, JE, JE]);
}
