//! What a checker, a validator, a generator or an interactor is told about the case at hand.
//!
//! A solution is told nothing, and nor is a function that a module's own test calls.
//!
//! Bundles contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::str::FromStr;
use std::sync::OnceLock;

#[derive(Clone, Default)]
pub(crate) struct Context {
    pub group: String,
    pub args: Vec<String>,
    pub earlier_passes: u32,
}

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
    CONTEXT.get().map_or(&[], |context| &context.args)
}

/// The value of the last of [`args`] that is written `name=value`.
///
/// # Panics
/// If that value is no `T`.
#[track_caller]
pub fn arg<T: FromStr>(name: &str) -> Option<T> {
    let value = args().iter().rev().find_map(|arg| arg.strip_prefix(name)?.strip_prefix('='))?;
    match value.parse() {
        Ok(value) => Some(value),
        Err(_) => panic!("the argument `{name}={value}` is no {}", std::any::type_name::<T>()),
    }
}

/// Which run of the solution on this case is being judged, from 1.
pub fn pass() -> usize {
    CONTEXT.get().map_or(1, |context| context.earlier_passes as usize + 1)
}

/// Has the solution run again, on `input`, if this pass is accepted. The problem must set `passes`.
///
/// # Panics
/// If the working folder cannot be written.
pub fn next_pass(input: impl AsRef<[u8]>) {
    if CONTEXT.get().is_some() {
        std::fs::write(NEXT_PASS, input).expect("a checker's folder is writable");
    }
}
