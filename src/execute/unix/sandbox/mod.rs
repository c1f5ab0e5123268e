//! The sandbox of Linux, which needs neither root nor namespaces.
//!
//! A host starts with no privileges and with the seccomp filter of `calls`, and its children
//! inherit both at no cost. Each child then enters the Landlock ruleset of `files`. That gives it a
//! domain of its own, so it can neither signal nor inspect its host, the runner or another case.

mod calls;
mod deputy;
mod files;

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{LazyLock, mpsc};
use std::{io, thread};

use self::deputy::Deputy;
use crate::execute::{Right, Rules};
use crate::model::{Protection, Refusal};
use crate::plugin::host::unix::{enter_ruleset, is_portable, retry};
use crate::support::paths;

/// What this kernel can enforce. It is found by trying, since a container may forbid what the
/// kernel's version promises.
pub(crate) fn protections() -> &'static [Protection] {
    static FOUND: LazyLock<&[Protection]> = LazyLock::new(|| {
        let confine = || {
            let ruleset = files::for_program(&Rules::default(), &[])?;
            give_up_privileges()?;
            calls::filter_this_thread(&Rules::default())?;
            enter_ruleset(ruleset.as_raw_fd())
        };
        if is_portable() || on_a_thread_of_its_own(confine).is_err() {
            &[]
        } else if files::can_scope_signals() {
            &[
                Protection::Files,
                Protection::Network,
                Protection::Processes,
            ]
        } else {
            &[Protection::Files, Protection::Network]
        }
    });
    &FOUND
}

/// Runs a program that works in `folders`, on the streams of this process, and waits for its end.
/// It is killed if this process is. Also returns what the deputy has refused it.
pub(crate) fn run_confined(
    command: &mut Command,
    rules: &Rules,
    folders: &[&Path],
) -> io::Result<(ExitStatus, Option<Refusal>)> {
    close_inherited_files_at_exec()?;
    let ruleset = files::with_own_streams(rules, folders)?;
    let before_exec = move || {
        // SAFETY: the call takes no pointer.
        retry(|| unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) })?;
        enter_ruleset(ruleset.as_raw_fd())
    };
    // SAFETY: the hook only makes system calls, so it allocates nothing and takes no lock.
    unsafe { command.pre_exec(before_exec) };
    let (sender, listeners) = mpsc::channel();
    thread::scope(|scope| {
        // The signal comes when the thread that made the child ends, so that thread does the waiting.
        let waiter =
            thread::Builder::new()
                .stack_size(256 << 10)
                .spawn_scoped(scope, move || {
                    give_up_privileges()?;
                    let _ = sender.send(calls::filter_this_thread(rules)?);
                    let mut child = command.spawn()?;
                    leave_signals_to_child();
                    child.wait()
                })?;
        let listener = listeners.recv().ok().flatten();
        let deputy = listener.map(|listener| Deputy::start(listener, writable(rules, folders)));
        let deputy = deputy.transpose()?;
        let status = waiter.join().expect("confining a thread does not panic")?;
        Ok((status, deputy.and_then(|deputy| deputy.take_refusal())))
    })
}

/// The terminal sends its signals to a child too, which decides what comes of them. A request to
/// end is no longer caught, so it ends this process, and with it the child.
fn leave_signals_to_child() {
    // SAFETY: no handler is installed.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::signal(libc::SIGQUIT, libc::SIG_IGN);
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        // Under `nohup`, a hang-up is meant to pass unnoticed.
        if libc::signal(libc::SIGHUP, libc::SIG_IGN) != libc::SIG_IGN {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
        }
    }
}

/// Holds the children of one host to one program's rules.
pub(super) struct Enforcer {
    rules: Rules,
    /// Where the children work.
    folders: Vec<PathBuf>,
    ruleset: OwnedFd,
    /// `None` where a container has taken the one place for a deputy.
    deputy: Option<Deputy>,
}

impl Enforcer {
    /// Starts a host whose children work in `folders`. A plug-in is confined itself too, since a
    /// module can have code that runs before `main`.
    pub(super) fn spawn(
        command: &mut Command,
        rules: &Rules,
        folders: &[&Path],
        is_plugin: bool,
    ) -> io::Result<(Child, Self)> {
        close_inherited_files_at_exec()?;
        let mut own_ruleset = None;
        let ruleset = if is_plugin {
            own_ruleset = Some(files::for_host(rules, folders)?);
            files::within_host(rules, folders)?
        } else {
            files::for_program(rules, folders)?
        };
        // A hook before `exec` would cost a copy of the runner's memory for each host. So a thread
        // is confined in its place, and ends as soon as the host has started.
        let (child, listener) = on_a_thread_of_its_own(|| {
            give_up_privileges()?;
            let listener = calls::filter_this_thread(rules)?;
            if let Some(ruleset) = &own_ruleset {
                enter_ruleset(ruleset.as_raw_fd())?;
            }
            Ok((command.spawn()?, listener))
        })?;
        let deputy = listener.map(|listener| Deputy::start(listener, writable(rules, folders)));
        let enforcer = Self {
            rules: rules.clone(),
            folders: folders.iter().map(PathBuf::from).collect(),
            ruleset,
            deputy: deputy.transpose()?,
        };
        Ok((child, enforcer))
    }

    /// Has the next child work in `folders`, and in no earlier ones.
    pub(super) fn move_to(&mut self, folders: &[&Path]) -> io::Result<()> {
        if self.folders != folders {
            self.ruleset = files::for_program(&self.rules, folders)?;
            self.folders = folders.iter().map(PathBuf::from).collect();
            if let Some(deputy) = &self.deputy {
                deputy.act_in(writable(&self.rules, folders));
            }
        }
        Ok(())
    }

    /// What a new child enters.
    pub(super) fn ruleset(&self) -> BorrowedFd<'_> {
        self.ruleset.as_fd()
    }

    /// What the deputy has refused since the last call.
    pub(super) fn take_refusal(&self) -> Option<Refusal> {
        self.deputy.as_ref()?.take_refusal()
    }
}

/// The real paths of all that a program may change.
fn writable(rules: &Rules, folders: &[&Path]) -> Vec<PathBuf> {
    let granted = rules
        .grants
        .iter()
        .filter(|(right, _)| *right == Right::Write);
    let all = granted
        .map(|(_, path)| path.as_path())
        .chain(folders.iter().copied());
    all.filter_map(|path| paths::real(path).ok()).collect()
}

fn on_a_thread_of_its_own<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new()
            .stack_size(256 << 10)
            .spawn_scoped(scope, work)?;
        thread.join().expect("confining a thread does not panic")
    })
}

/// Keeps from every program the files that the user's shell has left open.
fn close_inherited_files_at_exec() -> io::Result<()> {
    // SAFETY: the call takes no pointer, and only sets a flag of each descriptor.
    let mark = || unsafe {
        libc::syscall(
            libc::SYS_close_range,
            3,
            libc::c_uint::MAX,
            libc::CLOSE_RANGE_CLOEXEC,
        )
    };
    retry(mark).map(drop)
}

/// Takes root's capabilities from the calling thread, and keeps any program from giving them back.
///
/// The one to pass over a file's mode stays, since root often works in an archive that another user
/// owns. Landlock binds it all the same.
fn give_up_privileges() -> io::Result<()> {
    /// These two are the kernel's `__user_cap_header_struct` and `__user_cap_data_struct`.
    #[repr(C)]
    struct Header {
        version: u32,
        thread: i32,
    }
    #[repr(C)]
    #[derive(Clone, Copy, Default)]
    struct Sets {
        effective: u32,
        permitted: u32,
        inheritable: u32,
    }
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;

    let mut header = Header {
        version: VERSION_3,
        thread: 0,
    };
    let mut held = [Sets::default(); 2];
    // SAFETY: each pointer is to a live header, or to the two sets that this version has.
    unsafe {
        retry(|| libc::syscall(libc::SYS_capget, &raw mut header, held.as_mut_ptr()))?;
        let kept = held[0].effective & DAC_OVERRIDE;
        let left = [
            Sets {
                effective: kept,
                permitted: kept,
                inheritable: 0,
            },
            Sets::default(),
        ];
        retry(|| libc::syscall(libc::SYS_capset, &raw mut header, left.as_ptr()))?;
        retry(|| libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)).map(drop)
    }
}
