//! What makes a plug-in a program: it lists its registrations, and calls them for the runner.

mod call;
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
#[allow(unsafe_code)]
mod calls;
mod pace;
pub(crate) mod program;
#[cfg(unix)]
#[allow(unsafe_code)]
pub(crate) mod unix;
pub(crate) mod watchdog;
#[cfg(windows)]
#[allow(unsafe_code)]
pub(crate) mod windows;

use std::io::{self, Write};
use std::process::ExitCode;

#[cfg(unix)]
use self::unix as sys;
#[cfg(windows)]
use self::windows as sys;
use super::api::registry::{Registration, Role, registrations};
use super::protocol::{self, Kind, Offer, Wire};

/// The `main` of a module's plug-in.
pub fn main() -> ExitCode {
    answer(&take_call().unwrap_or_default())
}

/// What the runner asks of this process, and not of any that it starts.
#[allow(unsafe_code)]
fn take_call() -> Option<String> {
    let Ok(call) = std::env::var(protocol::CALL) else {
        let own = std::env::current_exe()
            .ok()
            .filter(|_| cfg!(debug_assertions))?;
        return std::fs::read_to_string(own.with_extension(protocol::CALL_FILE)).ok();
    };
    // SAFETY: the variable is there only when `main` has just begun, and no other thread has.
    unsafe { std::env::remove_var(protocol::CALL) };
    Some(call)
}

/// Does as a call says.
pub(crate) fn answer(call: &str) -> ExitCode {
    let number = |text: &str| text.parse::<usize>().map_err(io::Error::other);
    let done = match Vec::from_iter(call.split(' '))[..] {
        [protocol::HOST] => sys::serve(),
        [protocol::LIST] => list(),
        [protocol::SOLVE, entry, stack] => number(entry)
            .and_then(|entry| Ok((entry, number(stack)?)))
            .and_then(|(entry, stack)| call::solve_unjudged(registrations()[entry], stack as u64)),
        _ => Err(io::Error::other(
            "this is a casebook plug-in: use `casebook solve ID` to run it",
        )),
    };
    done.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn list() -> io::Result<()> {
    let offer = |entry: &Registration| Offer {
        kind: match entry.role {
            Role::Solution(_) => Kind::Solution,
            Role::Function(_) => Kind::Function,
            Role::Program(_) => Kind::Program,
            Role::Checker(_) | Role::Scorer(_) => Kind::Checker,
            Role::Validator(_) => Kind::Validator,
            Role::Generator(_) => Kind::Generator,
            Role::Interactor(_) | Role::ScoringInteractor(_) => Kind::Interactor,
        },
        name: entry.name.into(),
        expect: entry.expect.into(),
        allow: entry.allow.into(),
        expect_score: entry.expect_score,
        expect_groups: entry
            .expect_groups
            .iter()
            .map(|it| (it.0.into(), it.1.into()))
            .collect(),
        max_size: entry.max_size,
        file: slashed(entry.file),
        line: entry.line,
    };
    let offers: Vec<Offer> = registrations().into_iter().map(offer).collect();
    io::stdout().write_all(&(protocol::VERSION, offers).encode())
}

/// In a checked build, notes the calls that are under way. False if this build or system cannot.
fn note_calls() -> bool {
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ))]
    if cfg!(debug_assertions) {
        calls::note();
        return true;
    }
    false
}

/// A place in a source, as every system writes it.
fn slashed(place: &str) -> String {
    place.replace(std::path::MAIN_SEPARATOR, "/")
}
