//! The words for each reason and hint. All that these functions return is safe to show.

use super::excerpts;
use super::text::{self, abridge, escape, escape_lines, size, time_limit};
use super::{Invocation, flag, scores};
use crate::model::{
    CaseId, CompileError, Difference, DifferenceKind, Excuse, Expectation, ExpectedScore, Failure,
    Hint, JsonFault, Malfunction, Outcome, Panic, Reason, Remedy, Scale, Score, Spot, Step,
    ValueDifference, Verdict, WrongLines,
};

/// What the signals and exceptions that end a program mean.
const SIGNALS: [(&str, &str); 25] = [
    ("SIGSEGV", "invalid memory access"),
    ("SIGABRT", "aborted"),
    ("SIGFPE", "arithmetic error, such as a division by zero"),
    ("SIGBUS", "bus error"),
    ("SIGILL", "illegal instruction"),
    ("SIGTRAP", "trap"),
    (
        "SIGKILL",
        "not sent by casebook; the machine may be out of memory",
    ),
    ("SIGTERM", "terminated"),
    ("SIGINT", "interrupted"),
    ("SIGHUP", "hang-up"),
    ("SIGQUIT", "quit"),
    ("SIGPIPE", "wrote to a closed pipe"),
    ("SIGALRM", "alarm"),
    ("SIGUSR1", "user signal"),
    ("SIGUSR2", "user signal"),
    ("SIGSYS", "bad system call"),
    (
        "STATUS_ACCESS_VIOLATION",
        "access violation: invalid memory access",
    ),
    ("STATUS_STACK_BUFFER_OVERRUN", "aborted"),
    ("STATUS_FATAL_APP_EXIT", "aborted"),
    ("STATUS_INTEGER_DIVIDE_BY_ZERO", "division by zero"),
    ("STATUS_INTEGER_OVERFLOW", "overflow in a division"),
    ("STATUS_ILLEGAL_INSTRUCTION", "illegal instruction"),
    ("STATUS_HEAP_CORRUPTION", "a damaged heap"),
    ("STATUS_BREAKPOINT", "trap"),
    ("STATUS_CONTROL_C_EXIT", "interrupted"),
];

/// Returns the hints that help to explain a case's verdict.
pub(super) fn hints_of(outcome: &Outcome) -> impl Iterator<Item = &Hint> {
    outcome
        .hints
        .iter()
        .filter(|hint| !is_warning(hint, outcome))
}

/// Returns the hints that are warnings, since they are about a case with nothing wrong.
pub(super) fn warnings_of(outcome: &Outcome) -> impl Iterator<Item = &Hint> {
    outcome
        .hints
        .iter()
        .filter(|hint| is_warning(hint, outcome))
}

fn is_warning(hint: &Hint, outcome: &Outcome) -> bool {
    outcome.is_sound() && !matches!(hint, Hint::Unanswered(_))
}

/// The lines that hints add to a message.
pub(super) fn hint_lines(hints: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    hints
        .into_iter()
        .map(|hint| format!("\nhint: {}", hint.as_ref()))
        .collect()
}

impl Invocation {
    /// A hint about one case. One that names a flag ends with the whole command.
    pub(super) fn hint(&self, it: &Hint, id: &CaseId) -> String {
        match it {
            Hint::Unchecked => {
                format!(
                    "to see your own lines that led here: {}",
                    self.rerun_with(id, "--checked")
                )
            }
            Hint::Stopped => {
                format!(
                    "to learn how slow it really is: {}",
                    self.rerun_with(id, "--overtime")
                )
            }
            _ => hint(it),
        }
    }

    /// A summary on the first line; then more of it, and hints.
    pub(super) fn message(&self, outcome: &Outcome) -> String {
        self.reason(&outcome.reason) + &hint_lines(hints_of(outcome).map(hint))
    }

    pub(crate) fn reason(&self, reason: &Reason) -> String {
        match reason {
            Reason::Accepted => String::new(),
            Reason::Scored(score, words) => {
                let share = match score {
                    Score::Share(share) if *share < 1.0 => {
                        Some(format!("it earns {}", scores::percent(*share)))
                    }
                    _ => None,
                };
                Vec::from_iter(
                    share
                        .into_iter()
                        .chain((!words.is_empty()).then(|| said(words))),
                )
                .join(": ")
            }
            Reason::NoOutputFile(name) => format!("it wrote no file `{}`", escape(name)),
            Reason::NotCompared => "not compared".into(),
            Reason::NoAnswer => "there is no answer to check the output against".into(),
            Reason::Differs(it) => {
                difference(it) + &it.lines.as_ref().map(wrong_lines).unwrap_or_default()
            }
            Reason::OtherValue(it) => value_difference(it),
            Reason::TooManyNearItems => {
                "too many items of a list in any order are within the tolerance of each other, so \
                 they cannot be paired in time; lower `tolerance`, or write a checker"
                    .into()
            }
            Reason::AnswerNotJson(JsonFault::TooDeep(limit)) => format!(
                "the answer nests deeper than the limit of {limit} lists and objects; \
                 set `compare = \"exact\"`, or write a checker"
            ),
            Reason::AnswerNotJson(JsonFault::Malformed(why)) => {
                let is_at_a_word = ["expected value", "expected ident", "key must be a string"]
                    .iter()
                    .any(|start| why.starts_with(start));
                let cure = if is_at_a_word {
                    "a string needs double quotes"
                } else {
                    "mend it"
                };
                format!("the answer is not JSON: {}; {cure}", escape(why))
            }
            Reason::Rejected(role, words) if words.is_empty() => {
                format!("the {role} rejected the output, and gave no reason")
            }
            Reason::Rejected(_, words) => said(words),
            Reason::Failed(it) => failure(it),
            Reason::DoesNotCompile(error) => compile_error(error),
            Reason::Helper(role, how) => malfunction(&format!("the {role}"), "", how),
            Reason::Author(name, how) => malfunction(
                &format!("`{}`", escape(name)),
                ", which gives the answer,",
                how,
            ),
            Reason::Drifted { filter, author } => {
                let what = match author {
                    Some(name) => format!("`{}` no longer gives the answer that the checksum records", escape(name)),
                    None => "the generator no longer makes the input that the checksum records, or the case's keys were edited".into(),
                };
                format!(
                    "{what}; undo the change, or accept it with `{}`",
                    self.replace(filter, None)
                )
            }
            Reason::Runner(error) => text::diagnostic(error),
            Reason::NeedsInput => {
                "the solution reads, but this answer has no input; add the input as NAME.in, \
                empty if need be, or set `optional = true` if inputs are private"
                    .into()
            }
            Reason::Untimed => "this system gives no CPU time, so nothing can be timed".into(),
            Reason::Excused(Excuse::Skipped(why)) => text::brief(why, 500),
            Reason::Excused(Excuse::InputAbsent) => {
                "it is optional, and its input is absent".into()
            }
            Reason::Obstructed(error) => escape(error.message.lines().next().unwrap_or_default()),
            Reason::AfterFailure => "an earlier case failed".into(),
            Reason::AfterGroup => "an earlier case has ended its group".into(),
        }
    }

    /// The command that records a case anew.
    pub(super) fn replace(&self, filter: &str, solution: Option<&str>) -> String {
        let solution = solution
            .into_iter()
            .flat_map(|name| flag("--solution", name));
        self.command(
            "record",
            filter,
            &Vec::from_iter(["--replace".into()].into_iter().chain(solution)),
        )
    }
}

/// What a helper printed.
pub(super) fn said(words: &str) -> String {
    if words.is_empty() {
        "it gave no reason".into()
    } else {
        abridge(&escape_lines(words), 10)
    }
}

/// The summary is the first error, and not a warning or a heading above it.
pub(super) fn compile_error(
    CompileError {
        log, first_error, ..
    }: &CompileError,
) -> String {
    let first = log.lines().nth(*first_error).filter(|_| *first_error > 0);
    abridge(
        &escape_lines(first.map_or(log.clone(), |first| format!("{}\n{log}", first.trim()))),
        60,
    )
}

fn difference(
    Difference {
        kind,
        expected,
        found,
        ..
    }: &Difference,
) -> String {
    let at = |spot: &Spot| format!("line {}, token {}", spot.line, spot.token);
    let (wanted, got) = (excerpts::word(expected), excerpts::word(found));
    match kind {
        DifferenceKind::Spacing => format!("line {}: the whitespace differs", found.line),
        DifferenceKind::Surplus => {
            format!(
                "{}: expected the end of the output, found `{got}`",
                at(found)
            )
        }
        DifferenceKind::CutShort if got.is_empty() => {
            format!(
                "{}: expected `{wanted}`, found the end of the output",
                at(expected)
            )
        }
        _ => format!("{}: expected `{wanted}`, found `{got}`", at(found)),
    }
}

/// A further line, such as `2 of 60 lines differ: 37 and 50`.
fn wrong_lines(
    WrongLines {
        count,
        total,
        first,
        shift,
        ..
    }: &WrongLines,
) -> String {
    let mut names = Vec::from_iter(first.iter().map(u64::to_string));
    let more = *count as usize - names.len();
    names.extend((more > 0).then(|| format!("{} more", text::thousands(more))));
    let (last, [some, all]) = (
        names.pop().unwrap_or_default(),
        [count, total].map(|it| text::thousands(*it as usize)),
    );
    let tally = match count {
        _ if *total < 2 => String::new(),
        _ if count == total => format!("\nall {all} lines differ"),
        1 => format!("\n1 of {all} lines differs: {last}"),
        _ => format!(
            "\n{some} of {all} lines differ: {} and {last}",
            names.join(", ")
        ),
    };
    if *shift == 0 {
        return tally;
    }
    let lines = text::count(shift.unsigned_abs() as usize, "line");
    let how = if *shift < 0 { "few" } else { "many" };
    format!("{tally}\nthe output has {lines} too {how}, so later lines may only be shifted")
}

fn value_difference(difference: &ValueDifference) -> String {
    let (path, expected, found) = match difference {
        ValueDifference::NotJson(JsonFault::Malformed(why)) => {
            return format!("the output is not JSON: {}", escape(why));
        }
        ValueDifference::NotJson(JsonFault::TooDeep(limit)) => {
            return format!("the output nests deeper than the limit of {limit} lists and objects");
        }
        ValueDifference::FarLonger => return "the output is far longer than the answer".into(),
        ValueDifference::Unmatched { lacking, surplus } => {
            let both = [("lacks", lacking), ("has one too many of", surplus)];
            let both = both
                .iter()
                .filter_map(|(verb, it)| Some(format!("{verb} `{}`", escape(it.as_ref()?))));
            return format!(
                "in whatever order, the list {}",
                Vec::from_iter(both).join(", and ")
            );
        }
        ValueDifference::At {
            path,
            expected,
            found,
        } => (path, expected, found),
    };
    let place = String::from_iter(path.iter().map(|step| match step {
        Step::Value(index) => format!("value {}", index + 1),
        Step::Item(index) => format!("[{index}]"),
        Step::Key(key) => format!("[\"{}\"]", text::brief(key, 60)),
    }));
    let [expected, found] = [expected, found].map(|it| {
        it.as_ref()
            .map_or("nothing".into(), |it| format!("`{}`", escape(it)))
    });
    let place = if place.is_empty() {
        place
    } else {
        format!("at {place}: ")
    };
    format!("{place}expected {expected}, found {found}")
}

pub(super) fn failure(failure: &Failure) -> String {
    match failure {
        Failure::NotStarted(error) => format!("could not be started: {}", escape(error)),
        Failure::Starved(shortage) => {
            format!(
                "it ended in a way that the machine may have caused: {}",
                escape(shortage.to_string())
            )
        }
        Failure::Interrupted => "interrupted".into(),
        Failure::CpuTime(limit) => {
            format!(
                "used more than the CPU time limit of {}",
                time_limit(*limit)
            )
        }
        Failure::Idle(limit) => {
            format!(
                "slept or blocked for longer than the wall deadline of {}",
                time_limit(*limit)
            )
        }
        Failure::Wall(limit) => {
            format!(
                "ran or waited for longer than the wall deadline of {}",
                time_limit(*limit)
            )
        }
        Failure::Silence(limit) => format!(
            "neither the solution nor the interactor did anything for the wall deadline of {}; this system does not show which was waiting for the other",
            time_limit(*limit)
        ),
        Failure::Deadlock => "the solution and the interactor are both waiting for input".into(),
        Failure::Flood(limit) => format!(
            "wrote faster than the interactor read, until the wall deadline of {}",
            time_limit(*limit)
        ),
        Failure::Memory(limit) => format!("used more than the memory limit of {}", size(*limit)),
        Failure::AllocationRefused => "an allocation was refused".into(),
        Failure::Globals(bytes) => {
            format!(
                "its global variables take {}, which the system refused",
                size(*bytes)
            )
        }
        Failure::Output(limit) => format!("wrote more than the output limit of {}", size(*limit)),
        Failure::StackOverflow => "stack overflow".into(),
        Failure::Panic(it) => panic(it),
        Failure::Caught(Panic { place, message }) => {
            text::brief(&format!("{place}: {message}"), 400)
        }
        Failure::ExitCode(code) => format!("exit code {code}"),
        Failure::Signal(name) => match SIGNALS.iter().find(|signal| signal.0 == name) {
            Some((_, meaning)) => format!("killed by {name} ({meaning})"),
            None => format!("killed by {name}"),
        },
    }
}

/// A failure, and what the program said of it.
pub(super) fn failure_saying(how: &Failure, words: Option<&str>) -> String {
    failure(how)
        + &words
            .map(|words| format!(": {}", said(words)))
            .unwrap_or_default()
}

fn panic(Panic { place, message }: &Panic) -> String {
    abridge(&escape_lines(format!("panicked at {place}: {message}")), 12)
}

pub(super) fn malfunction(who: &str, aside: &str, how: &Malfunction) -> String {
    let how = match how {
        Malfunction::Unbuilt(error) => return format!("cannot build {who}: {}", text::message(&error.to_string(), 60)),
        Malfunction::NothingToCheck => return "only a testlib interactor leaves a checker anything to read; remove the checker".into(),
        Malfunction::Failed(how, words) => failure_saying(how, words.as_deref()),
        Malfunction::WrongProtocol(0, _) => "ended with exit code 0, but the Kattis protocol has 42 and 43".into(),
        Malfunction::WrongProtocol(code, words) => {
            format!("exit code {code}: {}{}", said(words), hint_lines(["if it uses testlib, set `protocol = \"testlib\"`"]))
        }
        Malfunction::NoResult => "exited without returning a result".into(),
        Malfunction::OutOfRange(score, Scale::OutOf(full)) => format!(
            "gave the score {score}, which is not from 0 to {full}; set `full_score` to the most that it gives, or \
             `objective` to \"min\" or \"max\" if there is no such number"
        ),
        Malfunction::OutOfRange(score, _) => format!("gave the score {score}, which is not a finite number"),
        Malfunction::NoScore(words) if words.is_empty() => "had to give a score, and gave none".into(),
        Malfunction::NoScore(words) => format!("had to give a score, and gave no number: {}", said(words)),
        Malfunction::Unscaled(words) => {
            format!("gave a partial score on no known scale; set `full_score` to its top: {}", said(words))
        }
        Malfunction::Unrepeatable => "made two different inputs from one seed; take all its randomness from the seed".into(),
        Malfunction::Unasked(argument) => {
            format!("never asked for its argument `{}`; write that as `name=value`, with a name that it gives to `arg`", escape(argument))
        }
        Malfunction::Confessed(words) => format!("says that it or the case is at fault: {}", said(words)),
        Malfunction::Contradiction => "gave two scores, or rejected the output and still gave a score or asked for another pass".into(),
        Malfunction::AnotherPass(1) => "asked for another pass; allow that with `passes = 2`".into(),
        Malfunction::AnotherPass(most) => format!("asked for another pass, and `passes` allows only {most}"),
    };
    format!("{who}{aside} failed: {how}")
}

pub(super) fn hint(hint: &Hint) -> String {
    const RECURSION: &str = "look for recursion without end";
    match hint {
        Hint::Only(DifferenceKind::Spacing) => "only the spacing differs; `compare = \"tokens\"` ignores it",
        Hint::Only(DifferenceKind::LetterCase) => "only the letter case differs; if any case is right, set `ignore_case = true`",
        Hint::Only(DifferenceKind::Precision) => "the numbers agree within 1e-6; print more digits or the same format, or set `tolerance`",
        Hint::Only(DifferenceKind::CutShort) => "the output is right so far, but cut short",
        Hint::Only(DifferenceKind::Surplus) => "the output is right, but goes on; debug output belongs on standard error",
        Hint::Only(DifferenceKind::Token) => "only some tokens differ",
        Hint::OnlyOrder(1) => "only the order of the list differs; if any order is right, set `any_order = true`",
        Hint::OnlyOrder(levels) => return format!("only the order of the lists differs; if any order is right, set `any_order = {levels}`"),
        Hint::OnlyPrecision => "the numbers are near; if that is enough, set `tolerance = 1e-5`",
        Hint::NoOutput => "the output is empty, or was cut short; only standard output is judged",
        Hint::SameButForSpacing => "only the spacing differs",
        Hint::RawByteOrderMark => "the answer starts with a byte-order mark, which `raw_files = true` keeps",
        Hint::BlankLinesAtEnd => "the input ends in blank lines; if they are not data, `trim_input = true` drops them",
        Hint::ReadsFromFile(name) => return format!("its input is the file `{}`, and standard input is empty", escape(name)),
        Hint::Unanswered(Remedy::Checksum) => "it would only agree with itself; `casebook record` accepts this output as the answer",
        Hint::Unanswered(Remedy::OtherAuthor) => "it would only agree with itself, and a range of `seeds` cannot be recorded; \
            name another solution in `answer_from`",
        Hint::Unanswered(Remedy::FileOfPart(part)) => return format!("save the answer beside the input, as NAME.{part}.ans; \
            `casebook record --solution {part}` saves this output as that"),
        Hint::Unanswered(Remedy::File) => "save the answer beside the input, as NAME.ans; in an archive, \
            `casebook record` saves this output as that",
        Hint::Stack(Some(bytes)) => return format!("the stack is as large as the memory limit, {}; {RECURSION}", size(*bytes)),
        Hint::Stack(None) => return format!("a thread has a stack of its own, 2 MiB unless `stack_size` sets it; {RECURSION}"),
        Hint::DeepStack(bytes) => return format!("the stack had grown to {}; {RECURSION}", size(*bytes)),
        Hint::Heap { total, largest } => {
            let (total, largest) = (size(*total), size(*largest));
            return format!("the Java heap is {total} of the memory limit, and one array can take at most {largest} of that");
        }
        Hint::Shortage(shortage) => return escape(shortage.to_string()),
        Hint::Unchecked => "`--checked` shows your own lines that led here",
        Hint::Stopped => "`run --overtime` shows how slow it really is",
        Hint::Overtime { cpu, limit, verdict } => {
            let (time, times) = (text::time(*cpu), cpu.div_duration_f64(*limit));
            return match verdict {
                Verdict::TLE => format!("given more time, it had not ended after {time}, {times:.0} times the limit"),
                Verdict::AC => format!("given more time, it took {time}, {times:.1} times the limit, and its output was right"),
                Verdict::RAN => format!("given more time, it took {time}, {times:.1} times the limit"),
                other => format!("given more time, it got {other} after {time}, {times:.1} times the limit"),
            };
        }
        Hint::CostOfChecks => "checks cost time, memory and stack, so it may keep its limits without `--checked`",
        Hint::SanitizedPeak(peak) => {
            return format!("with the sanitizer it used {}, which is not held to the limit; judge its memory without `--checked`", size(*peak));
        }
        Hint::SurvivedPanic(it) => return format!("the solution went on after a panic, as a thread {}", panic(it)),
        Hint::SurvivedThread => "the solution went on after a thread failed; standard error says why",
        Hint::MixedOutput => "both `out` and `println!` wrote output, and `out` is buffered, so the order \
            is not that of the code; use only one of them, and `eprintln!` for debugging",
        Hint::StdinBeforeInput => "standard input was read before `input`; if by a `BufReader` or `proconio`, `input` \
            misses what that has read ahead, so use only one of them",
        Hint::StdinAfterInput => "`input` reads ahead, so `stdin()` or `proconio` finds nothing after it; \
            use only one of them",
        Hint::StdinLocked => "`input` waited for the lock that `stdin().lock()` holds; use only one of them",
        Hint::Unread(None) => "the solution left input unread",
        Hint::Unread(Some(line)) => return format!("the solution left input unread, from line {line} on"),
        Hint::WallTime { wall, limit } => {
            let (wall, limit) = (text::time(*wall), time_limit(*limit));
            return format!("it took {wall} of wall time, over the limit of {limit}; only CPU time counts here, \
                but a judge that goes by the clock would give TLE");
        }
        Hint::Sandbox(refusal) => return refusal.to_string(),
        Hint::ShareOfCore(share) => {
            let share = text::percent(*share);
            return format!("it had only {share} of a core, so its score may be low, and sets no best; lower `-j`, or stop other programs");
        }
        Hint::SolutionFailedFirst(how) => {
            let (verdict, words) = (how.verdict(), failure(how));
            let summary = words.lines().next().unwrap_or_default();
            return format!("its input had ended, because the solution failed first ({verdict}: {summary})");
        }
        Hint::UnendedLine => "the solution's output does not end with a newline, \
            so the interactor may be waiting for the rest of the line",
        Hint::OutOfStep => "`input` flushes the output before it waits, so does one side expect a line that the other never writes?",
        Hint::Flush => "did the solution flush its output after each line?",
        Hint::ReadsToEnd("input!") => "it reads to the end of input, which in a dialogue never comes: \
            proconio's `input!` does that; use `input_interactive!`, or `from` a `LineSource`",
        Hint::ReadsToEnd(call) => {
            return format!("it seems that it reads to the end of input, with `{call}`, which in a dialogue never comes; read a line at a time");
        }
        Hint::ComparesAccount => "this compares the interactor's output file with the answer; \
            with `compare = \"none\"` its exit code alone decides",
        Hint::PassedBefore => "an earlier run of this case passed",
        Hint::Pass(number) => return format!("this was pass {number}"),
        Hint::OtherFile(name) => return format!("it wrote `{}`; use the name that `output_file` gives", escape(name)),
        Hint::WritesToFile(name) => return format!("it wrote to standard output, and `output_file` says that only `{}` is judged", escape(name)),
    }
    .into()
}

/// `AC`, `WA|TLE`, `30 points` or `by group`.
pub(super) fn expectation(it: &Expectation) -> String {
    let verdicts = Some(Vec::from_iter(it.expect.iter().map(Verdict::to_string)).join("|"))
        .filter(|it| !it.is_empty());
    let all = verdicts
        .into_iter()
        .chain(it.score.map(expected_score))
        .reduce(|a, b| a + ", " + &b);
    all.unwrap_or(if it.is_open() { "by group" } else { "AC" }.into())
}

pub(super) fn expected_score(score: ExpectedScore) -> String {
    match score {
        ExpectedScore::Between(low, high) if low == high => {
            format!("{} points", scores::number(low))
        }
        ExpectedScore::Between(low, high) => {
            format!("{} to {} points", scores::number(low), scores::number(high))
        }
        ExpectedScore::Partial => "some points".into(),
    }
}
