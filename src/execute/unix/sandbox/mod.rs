//! The sandbox of Linux, which needs neither root nor namespaces.
//!
//! A host starts with no privileges and with the filter of `seccomp.rs`, and its children inherit
//! both at no cost. Each child then enters a Landlock ruleset from `rulesets.rs`. That gives the
//! child a Landlock domain of its own, so it can neither signal nor inspect its host, the runner or
//! another case. The few system calls that the filter cannot decide go to `supervisor.rs`.

mod caller;
mod listener;
mod privileges;
mod request;
mod rulesets;
mod seccomp;
mod supervisor;

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

use self::listener::Listener;
use self::supervisor::SeccompSupervisor;
use crate::execute::{Right, Rules};
use crate::model::{Protection, Refusal};
use crate::plugin::host::unix::{enter_ruleset, retry_syscall, uses_portable_backend};
use crate::support::paths;

/// The size in bytes of the stack of each thread that the sandbox starts.
const THREAD_STACK_SIZE: usize = 256 << 10;

/// Returns what the sandbox can enforce on this kernel. The answer is found at the first call.
pub(crate) fn protections() -> &'static [Protection] {
    static PROTECTIONS: LazyLock<&[Protection]> = LazyLock::new(detect_protections);
    &PROTECTIONS
}

/// Finds out what the sandbox can enforce. It does so by trying, since a container may forbid what
/// the kernel's version promises.
fn detect_protections() -> &'static [Protection] {
    if uses_portable_backend() || confine_a_trial_thread().is_err() {
        &[]
    } else if rulesets::can_scope_signals() {
        &[
            Protection::Files,
            Protection::Network,
            Protection::Processes,
        ]
    } else {
        &[Protection::Files, Protection::Network]
    }
}

/// Applies every part of the sandbox to a thread that then ends. Fails if the system refuses a
/// part.
fn confine_a_trial_thread() -> io::Result<()> {
    let rules = Rules::default();
    let ruleset = rulesets::for_program(&rules, &[])?;
    run_on_filtered_thread(
        &rules,
        |_listener| Ok(()),
        || enter_ruleset(ruleset.as_raw_fd()),
    )?;
    Ok(())
}

/// Runs `command` in the sandbox, on the standard streams of this process, and waits for its end.
/// The program may write in `folders`. It is killed if this process is killed.
///
/// Returns the program's exit status, and what the seccomp supervisor has refused it, if anything.
pub(crate) fn run_confined(
    command: &mut Command,
    rules: &Rules,
    folders: &[&Path],
) -> io::Result<(ExitStatus, Option<Refusal>)> {
    close_inherited_files_at_exec()?;
    let ruleset = rulesets::for_program_on_runner_streams(rules, folders)?;
    // SAFETY: the hook only makes system calls, so it allocates nothing and takes no lock.
    unsafe { command.pre_exec(move || confine_before_exec(&ruleset)) };

    // The child is killed when the thread that started it ends, so that thread must also wait for
    // the child.
    let (status, supervisor) = run_on_filtered_thread(
        rules,
        |listener| start_supervisor(listener, rules, folders),
        || {
            let mut child = command.spawn()?;
            leave_signals_to_child();
            child.wait()
        },
    )?;
    let refusal = supervisor.and_then(|supervisor| supervisor.take_refusal());
    Ok((status, refusal))
}

/// Has the calling process killed when the thread that started it ends, and makes the process enter
/// the Landlock `ruleset`.
///
/// This runs in a new child between `fork` and `exec`, so it must stay async-signal-safe.
fn confine_before_exec(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the call takes no pointer.
    retry_syscall(|| unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) })?;
    enter_ruleset(ruleset.as_raw_fd())
}

/// Sets how this process treats signals while it waits for a child in the terminal.
///
/// The terminal sends Ctrl-C and `Ctrl-\` to the child too, which decides what comes of them, so
/// this process ignores them. A request to end is no longer caught: it ends this process, and with
/// it the child.
fn leave_signals_to_child() {
    // SAFETY: the calls set only `SIG_IGN` and `SIG_DFL`, which run no code of this program.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::signal(libc::SIGQUIT, libc::SIG_IGN);
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        // Under `nohup`, a hang-up is ignored, and is meant to stay ignored.
        let previous_action = libc::signal(libc::SIGHUP, libc::SIG_IGN);
        if previous_action != libc::SIG_IGN {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
        }
    }
}

/// Holds the children of one host to the rules of one program.
pub(super) struct HostSandbox {
    rules: Rules,
    /// The folders in which the next child works.
    working_folders: Vec<PathBuf>,
    /// The Landlock ruleset that the next child enters.
    child_ruleset: OwnedFd,
    /// `None` if a container already has a supervisor, since the kernel allows only one.
    supervisor: Option<SeccompSupervisor>,
}

impl HostSandbox {
    /// Starts the `command` of a host whose children work in `folders`, and returns the host's
    /// process with its sandbox.
    ///
    /// Every host gets the seccomp filter. A host that is a plug-in also starts inside a Landlock
    /// ruleset, since a module can have code that runs before `main`.
    pub(super) fn spawn_host(
        command: &mut Command,
        rules: &Rules,
        folders: &[&Path],
        is_plugin: bool,
    ) -> io::Result<(Child, Self)> {
        close_inherited_files_at_exec()?;
        let mut host_ruleset = None;
        // A ruleset says which files a process may touch. The children of a plug-in inherit its
        // ruleset, so their own ruleset only has to narrow that one.
        let child_ruleset = if is_plugin {
            host_ruleset = Some(rulesets::for_host(rules, folders)?);
            rulesets::for_child_of_confined_host(rules, folders)?
        } else {
            rulesets::for_program(rules, folders)?
        };

        // A hook before `exec` would cost a copy of the runner's memory for each host. Instead, a
        // thread is confined, starts the host, and ends. The host inherits the thread's
        // confinement.
        let (process, supervisor) = run_on_filtered_thread(
            rules,
            |listener| start_supervisor(listener, rules, folders),
            || {
                if let Some(ruleset) = &host_ruleset {
                    enter_ruleset(ruleset.as_raw_fd())?;
                }
                command.spawn()
            },
        )?;

        let sandbox = Self {
            supervisor,
            rules: rules.clone(),
            working_folders: folders.iter().map(PathBuf::from).collect(),
            child_ruleset,
        };
        Ok((process, sandbox))
    }

    /// Lets the next child work in `folders`, and no longer in the folders of earlier children.
    pub(super) fn set_working_folders(&mut self, folders: &[&Path]) -> io::Result<()> {
        if self.working_folders == folders {
            return Ok(());
        }
        self.child_ruleset = rulesets::for_program(&self.rules, folders)?;
        self.working_folders = folders.iter().map(PathBuf::from).collect();
        if let Some(supervisor) = &self.supervisor {
            supervisor.set_writable_paths(real_writable_paths(&self.rules, folders));
        }
        Ok(())
    }

    /// Returns the Landlock ruleset that the next child must enter.
    pub(super) fn child_ruleset(&self) -> BorrowedFd<'_> {
        self.child_ruleset.as_fd()
    }

    /// Returns what the seccomp supervisor has refused since the last call, if anything.
    pub(super) fn take_refusal(&self) -> Option<Refusal> {
        self.supervisor.as_ref()?.take_refusal()
    }
}

/// Starts a thread that gives up its privileges, installs the seccomp filter for `rules`, and then
/// calls `work`. Every process that `work` starts inherits the filter and has no privileges.
///
/// If the filter has a listener (the descriptor on which it hands over the system calls that it
/// cannot decide), `work` gets that listener, to pass on to [`start_supervisor`].
fn spawn_filtered_thread<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    rules: &'scope Rules,
    work: impl FnOnce(Option<Listener>) -> io::Result<T> + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, io::Result<T>>> {
    let builder = thread::Builder::new().stack_size(THREAD_STACK_SIZE);
    builder.spawn_scoped(scope, move || {
        privileges::drop_from_this_thread()?;
        let listener = seccomp::filter_this_thread(rules)?;
        work(listener)
    })
}

/// Calls `work` on a new thread that has no privileges and has the seccomp filter for `rules`, and
/// waits for the result. Returns that result, and the result of `supervise` if that was called.
///
/// The filter may have a listener, a descriptor on which it hands over the system calls that it
/// cannot decide. `supervise` then first gets the listener on the calling thread, to have those
/// calls answered. If `supervise` fails, `work` is not called, so no process is started that nobody
/// would answer or wait for.
fn run_on_filtered_thread<T: Send, S>(
    rules: &Rules,
    supervise: impl FnOnce(Listener) -> io::Result<S>,
    work: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<(T, Option<S>)> {
    thread::scope(|scope| {
        let (listener_sender, listener_receiver) = mpsc::channel();
        let (start_sender, start_receiver) = mpsc::channel();
        let thread = spawn_filtered_thread(scope, rules, move |listener| {
            let _ = listener_sender.send(listener);
            start_receiver.recv().map_err(io::Error::other)?;
            work()
        })?;

        // If the thread could not be filtered, it sends nothing, and joining it gives the error.
        let listener = listener_receiver.recv().unwrap_or(None);
        // An early return drops `start_sender`, which makes the thread end without its work.
        let supervisor = listener.map(supervise).transpose()?;
        let _ = start_sender.send(());
        let result = thread.join().expect("confining a thread does not panic")?;
        Ok((result, supervisor))
    })
}

/// Starts the supervisor, a thread that answers the system calls which a seccomp filter hands over
/// on `listener`. The calls are those of a program that has `rules` and works in `folders`.
fn start_supervisor(
    listener: Listener,
    rules: &Rules,
    folders: &[&Path],
) -> io::Result<SeccompSupervisor> {
    SeccompSupervisor::start(listener, real_writable_paths(rules, folders))
}

/// Returns all the paths that a program may change: those on which `rules` grant the right to
/// write, and the `folders` in which the program works.
fn writable_paths<'a>(rules: &'a Rules, folders: &'a [&'a Path]) -> impl Iterator<Item = &'a Path> {
    let granted = rules
        .grants
        .iter()
        .filter(|grant| grant.right == Right::Write)
        .map(|grant| grant.path.as_path());
    granted.chain(folders.iter().copied())
}

/// Returns the paths that a program may change, with their links resolved: those on which `rules`
/// grant the right to write, and the `folders` in which it works. A path that does not exist is
/// left out.
fn real_writable_paths(rules: &Rules, folders: &[&Path]) -> Vec<PathBuf> {
    writable_paths(rules, folders)
        .filter_map(|path| paths::canonical(path).ok())
        .collect()
}

/// Marks every descriptor of this process but the standard streams as close-on-exec, so that no
/// program gets the files that the user's shell has left open.
fn close_inherited_files_at_exec() -> io::Result<()> {
    let first = libc::STDERR_FILENO + 1;
    let last = libc::c_uint::MAX;
    let flags = libc::CLOSE_RANGE_CLOEXEC;
    // SAFETY: the call takes no pointer, and only sets a flag of each descriptor.
    retry_syscall(|| unsafe { libc::syscall(libc::SYS_close_range, first, last, flags) })?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_started_if_the_supervisor_cannot_start() {
        let mut has_started = false;
        let result: io::Result<((), Option<()>)> = run_on_filtered_thread(
            &Rules::default(),
            |_listener| Err(io::Error::other("no thread")),
            || {
                has_started = true;
                Ok(())
            },
        );
        // In a container that has its own supervisor, none is needed, and the result is `Ok`.
        assert_eq!(has_started, result.is_ok());
    }
}
