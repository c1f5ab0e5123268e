//! What a checker, a validator, a generator or an interactor is told about the case at hand.
//!
//! A solution is told nothing, and nor is a function that a module's own test calls.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::str::FromStr;
use std::sync::{Mutex, OnceLock};

/// What the runner tells a registered function about its case.
#[derive(Clone, Default)]
pub(crate) struct Context {
    /// The name of the case's group, or "".
    pub group: String,
    pub args: Vec<String>,
    /// How many times the solution has already been run on this case.
    pub earlier_passes: u32,
}

/// The context of this process's call. It is never set for a solution.
pub(crate) static CONTEXT: OnceLock<Context> = OnceLock::new();

/// The names that [`arg`] has been asked for. `None` once [`args`] has handed out every argument.
static REQUESTED_NAMES: Mutex<Option<Vec<String>>> = Mutex::new(Some(Vec::new()));

/// The file that any checker or interactor writes in its working folder to ask for another pass.
pub(crate) const NEXT_PASS: &str = "nextpass.in";

/// Returns the name of the case's `[[group]]`, which is empty if the case has no group.
///
/// A validator is called once more for each group that `includes` the case, with that group's name.
pub fn group() -> &'static str {
    match CONTEXT.get() {
        Some(context) => &context.group,
        None => "",
    }
}

/// Returns the caller's arguments: the `validator_args` for a validator, the `checker_args` for a
/// checker or an interactor, or the case's `args` for a generator.
pub fn args() -> &'static [String] {
    if let Ok(mut requested_names) = REQUESTED_NAMES.lock() {
        *requested_names = None;
    }
    context_args()
}

/// Returns the arguments of this call. Unlike [`args`], it does not mark them all as asked for.
fn context_args() -> &'static [String] {
    match CONTEXT.get() {
        Some(context) => &context.args,
        None => &[],
    }
}

/// Returns the first argument that [`arg`] was never asked for, which is probably misspelt.
/// Returns `None` too if [`arg`] was never called, or if [`args`] was called.
#[cfg(not(casebook_bundle))]
pub(crate) fn first_unrequested_arg() -> Option<&'static String> {
    let guard = REQUESTED_NAMES.lock().ok()?;
    let requested_names = guard.as_ref()?;
    if requested_names.is_empty() {
        return None;
    }
    let is_requested = |argument: &str| match argument.split_once('=') {
        Some((name, _)) => requested_names.iter().any(|requested| requested == name),
        None => false,
    };
    context_args()
        .iter()
        .find(|argument| !is_requested(argument))
}

/// Returns the value of the last of [`args`] that is written `name=value`.
///
/// So that no misspelling goes unseen, a function that calls `arg` must ask for each of its
/// arguments, or call [`args`] too. Otherwise its success counts as a judge error.
///
/// # Panics
/// If that value is not a `T`.
#[track_caller]
pub fn arg<T: FromStr>(name: &str) -> Option<T> {
    note_requested(name);
    let text = context_args()
        .iter()
        .rev()
        .find_map(|argument| argument.strip_prefix(name)?.strip_prefix('='))?;
    match text.parse() {
        Ok(value) => Some(value),
        Err(_) => panic!(
            "argument `{name}={text}` is not a {}",
            std::any::type_name::<T>()
        ),
    }
}

/// Records that [`arg`] has been asked for `name`. Does nothing once [`args`] has handed out every
/// argument.
fn note_requested(name: &str) {
    let Ok(mut guard) = REQUESTED_NAMES.lock() else {
        return;
    };
    let Some(requested_names) = guard.as_mut() else {
        return;
    };
    if !requested_names.iter().any(|requested| requested == name) {
        requested_names.push(name.to_owned());
    }
}

/// Returns which run of the solution on this case is being judged. The first run is 1.
pub fn pass() -> usize {
    match CONTEXT.get() {
        Some(context) => context.earlier_passes as usize + 1,
        None => 1,
    }
}

/// Has the solution run again if this pass is accepted. The problem must set `passes`.
///
/// From a checker, `input` goes to the solution. From an interactor, `input` is the interactor's
/// own next input.
///
/// # Panics
/// If the working folder cannot be written.
pub fn next_pass(input: impl AsRef<[u8]>) {
    // A function that a module's own test calls has no context, and must leave no file behind.
    if CONTEXT.get().is_some() {
        std::fs::write(NEXT_PASS, input).expect("a checker's folder is writable");
    }
}
