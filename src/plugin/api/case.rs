//! What a checker, a validator, a generator or an interactor is told about the case at hand.
//!
//! A solution is told nothing, and nor is a function that a module's own test calls.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::str::FromStr;
use std::sync::{Mutex, OnceLock};

#[derive(Clone, Default)]
pub(crate) struct Context {
    pub group: String,
    pub args: Vec<String>,
    pub earlier_passes: u32,
}

/// The names that [`arg`] has been given. `None` once [`args`] has handed out them all.
static ASKED: Mutex<Option<Vec<String>>> = Mutex::new(Some(Vec::new()));

pub(crate) static CONTEXT: OnceLock<Context> = OnceLock::new();

/// The file, in its working folder, with which any checker or interactor asks for another pass.
pub(crate) const NEXT_PASS: &str = "nextpass.in";

/// The name of the case's `[[group]]`, which is empty if it has none.
///
/// A validator is called once more for each group that `includes` the case, with that name.
pub fn group() -> &'static str {
    CONTEXT.get().map_or("", |context| &context.group)
}

/// The `validator_args`, the `checker_args` or a generated case's `args`, by who is asking.
pub fn args() -> &'static [String] {
    ASKED.lock().iter_mut().for_each(|asked| **asked = None);
    given()
}

fn given() -> &'static [String] {
    CONTEXT.get().map_or(&[], |context| &context.args)
}

/// An argument that a function has passed over, although it reads others by name.
pub(crate) fn unasked() -> Option<&'static String> {
    let asked = ASKED
        .lock()
        .ok()?
        .clone()
        .filter(|names| !names.is_empty())?;
    let is_asked = |name: &str| asked.iter().any(|it| it == name);
    given()
        .iter()
        .find(|arg| !arg.split_once('=').is_some_and(|it| is_asked(it.0)))
}

/// The value of the last of [`args`] that is written `name=value`.
///
/// So that no misspelling goes unseen, a function that uses this fails if it succeeds without having
/// asked for each of its arguments, unless it calls [`args`] too.
///
/// # Panics
/// If that value is no `T`.
#[track_caller]
pub fn arg<T: FromStr>(name: &str) -> Option<T> {
    if let Some(asked) = ASKED.lock().ok().as_mut().and_then(|asked| asked.as_mut()) {
        asked.extend((!asked.iter().any(|it| it == name)).then(|| name.to_owned()));
    }
    let value = given()
        .iter()
        .rev()
        .find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='))?;
    match value.parse() {
        Ok(value) => Some(value),
        Err(_) => panic!(
            "the argument `{name}={value}` is no {}",
            std::any::type_name::<T>()
        ),
    }
}

/// Which run of the solution on this case is being judged, from 1.
pub fn pass() -> usize {
    CONTEXT
        .get()
        .map_or(1, |context| context.earlier_passes as usize + 1)
}

/// Has the solution run again if this pass is accepted. The problem must set `passes`.
///
/// From a checker, `input` goes to the solution. From an interactor, it is the interactor's own next input.
///
/// # Panics
/// If the working folder cannot be written.
pub fn next_pass(input: impl AsRef<[u8]>) {
    if CONTEXT.get().is_some() {
        std::fs::write(NEXT_PASS, input).expect("a checker's folder is writable");
    }
}
