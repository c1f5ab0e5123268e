//! The host: a small process that forks one child a case, holds it to its limits and clears up.
//!
//! Children are never started from the runner, because a child's resident peak begins at its
//! parent's. The host also outlives a killed runner just long enough to remove what is left.

mod child;
#[allow(unsafe_code)]
pub(crate) mod linux;
mod scratch;
mod watchdog;

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Instant;

use self::linux as sys;
use self::scratch::Scratch;
use self::sys::{Channel, Supervisor};
use super::api::registry::{Registration, Role, registrations};
use super::protocol::{self, Kind, Offer, Request, Status, Wire};

/// The `main` of every plug-in.
pub fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let number = |text: &str| text.parse::<usize>().map_err(io::Error::other);
    let done = match arguments[..] {
        [protocol::HOST] => serve(),
        [protocol::LIST] => list(),
        [protocol::SOLVE, entry, stack] => number(entry)
            .and_then(|entry| Ok((entry, number(stack)?)))
            .and_then(|(entry, stack)| child::solve_unjudged(registrations()[entry], stack as u64)),
        _ => Err(io::Error::other("this is a casebook plug-in: use `casebook solve ID` to run it")),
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
            Role::Checker(_) => Kind::Checker,
            Role::Validator(_) => Kind::Validator,
            Role::Generator(_) => Kind::Generator,
            Role::Interactor(_) => Kind::Interactor,
        },
        name: entry.name.into(),
        expect: entry.expect.into(),
        allow: entry.allow.into(),
        max_size: entry.max_size,
        file: entry.file.into(),
        line: entry.line,
    };
    let offers: Vec<Offer> = registrations().into_iter().map(offer).collect();
    io::stdout().write_all(&(protocol::VERSION, offers).encode())
}

/// Serves launches until the runner goes away.
fn serve() -> io::Result<()> {
    let channel = Channel::from_stdin()?;
    let supervisor = Supervisor::new()?;
    let scratch = Scratch::create(std::env::temp_dir())?;
    let entries = registrations();
    child::prepare();

    let mut buffer = vec![0; protocol::MAX_MESSAGE];
    let mut files_kept = false;
    while supervisor.wait_for_request(&channel)? {
        let Some((message, files)) = channel.receive(&mut buffer)? else { break };
        let launch = match Request::decode(message) {
            Some(Request::Start(launch)) => launch,
            Some(Request::Stop) => continue,
            None => return Err(io::Error::other("the runner sent a malformed request")),
        };
        if files_kept {
            scratch.clear()?;
        }
        let started = Instant::now();
        let Some(pid) = sys::fork()? else {
            supervisor.become_child(&channel);
            child::run(&launch, files, &entries)
        };
        drop(files);
        let Some(exit) = watchdog::watch(&supervisor, &channel, pid, launch.bounds, started)?
        else {
            break;
        };
        channel.send(&exit.encode(), &[])?;
        // The runner looks at what a failed child has written, in case that filled the disk.
        files_kept = launch.keep_files || exit.status != Status::Code(0);
        if !files_kept {
            scratch.clear()?;
        }
    }
    Ok(())
}
