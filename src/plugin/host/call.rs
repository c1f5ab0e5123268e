//! One call of a registered function, in a process of its own.

use std::backtrace::Backtrace;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{process, thread};

use super::pace::Paced;
use super::{note_calls, slashed, sys};
use crate::plugin::api::case::{self, CONTEXT};
use crate::plugin::api::input::Input;
use crate::plugin::api::input::strict::Seen;
use crate::plugin::api::output::Output;
use crate::plugin::api::pending::{FLUSHED, GIVE_UP, flush_pending};
use crate::plugin::api::registry::{Registration, Role};
use crate::plugin::api::rng::Rng;
use crate::plugin::protocol::{Launch, Note, Task, Wire};

/// The exit code of a Rust program that panicked.
const PANICKED: i32 = 101;

/// Sets up what every call needs. Forked children inherit it.
pub(super) fn prepare() {
    panic::set_hook(Box::new(|panic| {
        let text = panic.payload().downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.payload().downcast_ref::<&str>().copied());
        let message = clip(text.unwrap_or("a panic without a message"));
        let place = panic
            .location()
            .map(|at| slashed(&at.to_string()))
            .unwrap_or_default();
        note(&Note::Panic { message, place });
        if !note_calls() && cfg!(debug_assertions) {
            eprint!("stack backtrace:\n{}", Backtrace::force_capture());
        }
    }));
    sys::at_exit(finish);
    // These allocate their buffers on first use, which no case should pay for.
    let _ = (io::stdin(), io::stdout());
}

extern "C" fn finish() {
    flush_pending();
    match FLUSHED.load(Ordering::Relaxed) {
        0 => {}
        bytes => note(&Note::Wrote(bytes)),
    }
}

/// Makes the call and exits. With a `stack`, it runs on a new thread that has one of that size.
pub(super) fn run(
    launch: &Launch,
    files: Vec<File>,
    stack: Option<u64>,
    entries: &[&Registration],
) -> ! {
    if let Some(context) = &launch.context {
        CONTEXT.get_or_init(|| context.clone());
    }
    match launch.task {
        Task::Exec { .. } => unreachable!("a program is no registered function"),
        Task::Call { entry } => exit_after(stack, || call(entries[entry].role, files)),
        Task::Pace { entry, start, end } => exit_after(stack, || {
            if let Role::Solution(solve) = entries[entry].role {
                solve(
                    &mut Input::new(Paced::new(start..end)),
                    &mut Output::stdout(),
                );
            }
        }),
        Task::Generate {
            entry,
            seed,
            size,
            replay,
        } => exit_after(stack, || {
            generate(
                entries[entry].role,
                Rng::new(seed),
                size,
                replay,
                files.into_iter().next(),
            )
            .expect("the runner's file of choices is usable");
            unasked().inspect(note);
        }),
    }
}

/// Runs a solution on this process's own streams, with Rust's usual panic messages.
pub(super) fn solve_unjudged(entry: &Registration, stack: u64) -> io::Result<()> {
    let role = entry.role;
    sys::at_exit(finish);
    sys::die_on_closed_pipe();
    GIVE_UP.get_or_init(|| sys::fail_at_once);
    exit_after(Some(stack), || call(role, Vec::new()))
}

/// Runs `work`, on a new thread if it needs a `stack` that the main thread cannot have.
fn exit_after(stack: Option<u64>, work: impl FnOnce() + Send) -> ! {
    let finished = match stack {
        None => panic::catch_unwind(AssertUnwindSafe(work)).is_ok(),
        Some(bytes) => thread::scope(|scope| {
            let thread = thread::Builder::new()
                .name("solution".into())
                .stack_size(bytes as usize);
            let refused = |error: &_| {
                let why = format!("no room for its stack: {error}");
                // `solve` reads no notes.
                eprintln!("the solution cannot start: {why}");
                note(&Note::NotStarted(why));
            };
            let work = || {
                #[cfg(windows)]
                sys::at_thread_exit();
                work();
            };
            thread
                .spawn_scoped(scope, work)
                .inspect_err(refused)
                .is_ok_and(|it| it.join().is_ok())
        }),
    };
    process::exit(if finished { 0 } else { PANICKED })
}

fn call(role: Role, files: Vec<File>) {
    match role {
        Role::Solution(solve) => solve_case(solve),
        Role::Program(solve) => {
            note(&Note::Plain);
            solve_case(solve);
        }
        Role::Function(answer) => {
            solve_case(|input, out| note(&Note::ListLevels(answer(input, out))))
        }
        Role::Checker(it) => check(files, |a, b, c| it(a, b, c).map(|()| None)),
        Role::Scorer(it) => check(files, |a, b, c| it(a, b, c).map(Some)),
        Role::Validator(validate) => conclude("input", |input| {
            validate(input)?;
            expect_end(input);
            Ok(None)
        }),
        Role::Interactor(it) => interact(files, |a, b, c| it(a, b, c).map(|()| None)),
        Role::ScoringInteractor(it) => interact(files, |a, b, c| it(a, b, c).map(Some)),
        Role::Generator(_) => unreachable!("a generator is called through `Task::Generate`"),
    }
}

fn solve_case(solve: impl FnOnce(&mut Input, &mut Output)) {
    let mut input = Input::new(NotedStdin { source: None });
    solve(&mut input, &mut Output::stdout());
    if READS_A_FILE.load(Ordering::Relaxed)
        && !input.at_end()
        && let Some(line) = input.unread_line()
    {
        note(&Note::Unread(line));
    }
}

/// A score if it gives one, or else why it rejects.
type Conclusion = Result<Option<f64>, String>;

/// The files of a checker or an interactor, as its input and its answer.
fn opened(files: Vec<File>) -> [Input; 2] {
    let mut files = files.into_iter();
    ["input", "answer"].map(|name| named(name, files.next().map_or_else(no_answer, Input::new)))
}

fn check(files: Vec<File>, check: impl FnOnce(&mut Input, &mut Input, &mut Input) -> Conclusion) {
    let [mut input, mut answer] = opened(files);
    conclude("output", |output| {
        check(&mut input, output, &mut answer).inspect(|_| expect_end(output))
    });
}

fn interact(
    files: Vec<File>,
    talk: impl FnOnce(&mut Input, &mut Input, &mut Output) -> Conclusion,
) {
    let [mut input, _] = opened(files);
    conclude("output", |from| {
        let score = talk(&mut input, from, &mut Output::stdout())?;
        // The solution may be reading until its input ends.
        flush_pending();
        sys::close_stdout();
        expect_end(from);
        Ok(score)
    });
}

fn generate(
    role: Role,
    mut rng: Rng,
    size: usize,
    replay: bool,
    choices: Option<File>,
) -> io::Result<()> {
    let Role::Generator(generate) = role else {
        unreachable!("the runner names a generator")
    };
    let Some(mut file) = choices else {
        generate(&mut rng, size, &mut Output::stdout());
        return Ok(());
    };
    if replay {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        rng.replay = Vec::decode(&bytes).map(Vec::into_iter);
    }
    rng.record = Some(Vec::new());
    generate(&mut rng, size, &mut Output::stdout());
    file.set_len(0)?;
    file.rewind()?;
    file.write_all(&rng.record.unwrap_or_default().encode())
}

/// Judges standard input. A failed read of it is a rejection; any other panic stays a panic.
fn conclude(name: &'static str, judge: impl FnOnce(&mut Input) -> Conclusion) {
    let mut subject = named(name, Input::new(io::stdin()));
    match panic::catch_unwind(AssertUnwindSafe(|| judge(&mut subject))) {
        Ok(Ok(score)) => note(&unasked().unwrap_or(Note::Accepted(score))),
        Ok(Err(reason)) => note(&Note::Rejected(clip(&reason))),
        Err(panic) => match panic.downcast_ref::<String>() {
            Some(reason) if subject.failed => note(&Note::Rejected(clip(reason))),
            _ => panic::resume_unwind(panic),
        },
    }
}

fn unasked() -> Option<Note> {
    case::unasked().map(|argument| Note::Unasked(clip(argument)))
}

fn expect_end(subject: &mut Input) {
    if !subject.token().is_empty() {
        subject.expected("nothing more");
    }
    subject.saw(Seen::Tokens);
}

fn named(name: &'static str, mut input: Input) -> Input {
    input.name = name;
    input
}

/// Stands in for an answer that the case lacks. Reading it ends the check without a conclusion.
fn no_answer() -> Input {
    struct Missing;
    impl Read for Missing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            note(&Note::NeedsAnswer);
            process::exit(0)
        }
    }
    Input::new(Missing)
}

/// Standard input, read so that the runner can tell whether anything else reads it afterwards.
struct NotedStdin {
    /// From the first read on: what `stdin()` had buffered, and then the rest.
    source: Option<Box<dyn Read + Send>>,
}

/// Whether `Input` has taken over a file, in which a read never blocks.
static READS_A_FILE: AtomicBool = AtomicBool::new(false);

impl Read for NotedStdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(source) = &mut self.source {
            return source.read(buffer);
        }
        note(&Note::WantsInput);
        let mut stdin = io::stdin().lock();
        note(&Note::HasInput);
        let start = sys::stdin_position().filter(|&position| position > 0);
        let buffered = stdin.fill_buf()?.to_vec();
        if start.is_some() && (buffered.is_empty() || sys::stdin_position() != start) {
            note(&Note::LateInput);
        }
        stdin.consume(buffered.len());
        let buffered = io::Cursor::new(buffered);
        let source: Box<dyn Read + Send> = match sys::take_over_stdin() {
            Some(rest) => {
                READS_A_FILE.store(true, Ordering::Relaxed);
                Box::new(buffered.chain(rest))
            }
            // A terminal would be asked for its end a second time.
            None if buffered.get_ref().is_empty() => Box::new(buffered),
            None => Box::new(buffered.chain(io::stdin())),
        };
        self.source.insert(source).read(buffer)
    }
}

pub(super) fn note(note: &Note) {
    sys::write_note(&note.encode());
}

/// Shortens a message so that its note is one atomic write.
fn clip(message: &str) -> String {
    match (0..=2000).rfind(|&end| message.is_char_boundary(end)) {
        Some(end) if end < message.len() => format!("{}...", &message[..end]),
        _ => message.into(),
    }
}
