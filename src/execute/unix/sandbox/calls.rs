//! The seccomp filter, for the calls of the system that Landlock does not cover.
//!
//! A program for another processor, such as one of 32 bits, is killed at its first call.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use crate::execute::Rules;
use crate::plugin::host::unix::retry;

/// Calls by their numbers. One matches if any of its rules does, or if it has none.
type Calls = BTreeMap<i64, Vec<SeccompRule>>;

/// The calls that change an owner, or reach the keys, queues and memory that processes share.
/// `io_uring` makes calls that no filter sees.
const FORBIDDEN: &[i64] = &[
    libc::SYS_fchown,
    libc::SYS_fchownat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    // The C library uses `utimensat` in place of these three.
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_msgctl,
    libc::SYS_msgget,
    libc::SYS_msgrcv,
    libc::SYS_msgsnd,
    libc::SYS_semctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_shmget,
    libc::SYS_io_uring_setup,
    libc::SYS_ioprio_set,
];

/// The calls that tune the process whose id is their first argument, where 0 is the caller.
pub(super) const TUNING: [i64; 5] = [
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

/// The requests of `ioctl` that type into the user's terminal, or change a file that is only read.
const FORBIDDEN_REQUESTS: [u64; 4] = [
    libc::TIOCSTI as _,
    libc::TIOCLINUX as _,
    libc::FS_IOC_SETFLAGS as _,
    FS_IOC_FSSETXATTR,
];
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;

/// The calls that change a file's attributes. Tools that copy those go on if they are unsupported.
const ATTRIBUTES: [i64; 6] = [
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

/// The calls that change a mode or a time, which is right in a program's own folder.
const MODES_AND_TIMES: &[i64] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_utimensat,
];

/// The number of `fchmodat2`. From there on every call seems not to exist, so no later kernel opens
/// a new way round these lists, and nor do the calls of the x32 interface.
const FIRST_UNKNOWN: u32 = 452;

/// Filters the calls of this thread, and of each process that it starts. A call whose rightness
/// depends on a path or a process waits for a deputy, who gets the descriptor that is returned.
///
/// A container may have taken the one place for a deputy. Those calls are then refused.
pub(super) fn filter_this_thread(rules: &Rules) -> io::Result<Option<OwnedFd>> {
    let with_deputy = chain([forbidden()?, unsupported()?, for_deputy(rules)?]);
    if let Ok(listener) = install(&with_deputy, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) {
        // SAFETY: with that flag the call returns a new descriptor, which nothing else owns.
        return Ok(Some(unsafe { OwnedFd::from_raw_fd(listener) }));
    }
    let refused = compile(doubtful(rules), failure(libc::EACCES))?;
    install(&chain([forbidden()?, unsupported()?, refused]), 0)?;
    Ok(None)
}

/// One filter that asks each of these in turn, until one does not allow the call. The kernel takes
/// it more quickly than several.
fn chain(filters: [BpfProgram; 3]) -> BpfProgram {
    let mut whole = BpfProgram::new();
    for filter in filters {
        let end = whole.len();
        for (index, step) in whole.iter_mut().enumerate() {
            if step.code == RETURN && step.k == libc::SECCOMP_RET_ALLOW {
                step.code = (libc::BPF_JMP | libc::BPF_JA) as u16;
                step.k = (end - index - 1) as u32;
            }
        }
        whole.extend(filter);
    }
    whole
}

/// Refuses what no judged program needs.
fn forbidden() -> io::Result<BpfProgram> {
    let mut forbidden = every_use_of(FORBIDDEN);
    // With another first argument than this, it is about a whole group or a user.
    let is_of_several = rule(condition(0, Ne, libc::PRIO_PROCESS as u64));
    forbidden.insert(libc::SYS_setpriority, vec![is_of_several]);
    let requests = FORBIDDEN_REQUESTS.map(|request| rule(condition(1, Eq, request)));
    forbidden.insert(libc::SYS_ioctl, requests.into());
    compile(forbidden, failure(libc::EPERM))
}

/// Makes it seem that the system has no attributes of files, and no call newer than these lists.
fn unsupported() -> io::Result<BpfProgram> {
    let attributes = compile(every_use_of(&ATTRIBUTES), failure(libc::EOPNOTSUPP))?;
    Ok([&unknown_calls()[..], &attributes].concat())
}

/// Hands over the doubtful calls, and those that make a file which can never have a name.
fn for_deputy(rules: &Rules) -> io::Result<BpfProgram> {
    // The crate has no action for this, so another one is put in its place.
    let stand_in = SeccompAction::Trace(0);
    let mut calls = doubtful(rules);
    let nameless = (libc::O_TMPFILE | libc::O_EXCL) as u64;
    calls.insert(
        libc::SYS_openat,
        vec![rule(condition(2, MaskedEq(nameless), nameless))],
    );
    let mut program = compile(calls, stand_in.clone())?;
    for step in &mut program {
        if step.code == RETURN && step.k == u32::from(stand_in.clone()) {
            step.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(program)
}

/// Without the network, a program can make only local sockets that need a connection to send. A
/// refusal of any other goes by the deputy too, so that it is known for certain.
fn doubtful(rules: &Rules) -> Calls {
    let mut calls = every_use_of(MODES_AND_TIMES);
    for call in TUNING {
        calls.insert(call, vec![rule(condition(0, Ne, 0))]);
    }
    calls.insert(libc::SYS_setpriority, vec![rule(condition(1, Ne, 0))]);
    if !rules.allows_network {
        let is_of_kind = |kind: i32| rule(condition(1, MaskedEq(0xf), kind as u64));
        let is_remote = rule(condition(0, Ne, libc::AF_UNIX as u64));
        let others = vec![
            is_remote,
            is_of_kind(libc::SOCK_DGRAM),
            is_of_kind(libc::SOCK_RAW),
        ];
        calls.insert(libc::SYS_socket, others.clone());
        calls.insert(libc::SYS_socketpair, others);
        calls.insert(libc::SYS_connect, Vec::new());
    }
    calls
}

const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;

/// The start of a filter, since the crate cannot match a range of numbers.
fn unknown_calls() -> [sock_filter; 3] {
    let load_number = (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16;
    let jump_if_at_least = (libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K) as u16;
    [
        sock_filter {
            code: load_number,
            jt: 0,
            jf: 0,
            k: 0,
        },
        sock_filter {
            code: jump_if_at_least,
            jt: 0,
            jf: 1,
            k: FIRST_UNKNOWN,
        },
        sock_filter {
            code: RETURN,
            jt: 0,
            jf: 0,
            k: failure(libc::ENOSYS).into(),
        },
    ]
}

fn every_use_of(calls: &[i64]) -> Calls {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

/// The kernel reads each of these arguments as 32 bits, so the others must not count.
fn condition(argument: u8, comparison: SeccompCmpOp, value: u64) -> SeccompCondition {
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value)
        .expect("a call has six arguments")
}

fn rule(condition: SeccompCondition) -> SeccompRule {
    SeccompRule::new(vec![condition]).expect("the rule has a condition")
}

fn failure(error: i32) -> SeccompAction {
    SeccompAction::Errno(error as u32)
}

/// A filter that takes `action` on these calls, and allows all others.
fn compile(calls: Calls, action: SeccompAction) -> io::Result<BpfProgram> {
    let processor = std::env::consts::ARCH
        .try_into()
        .map_err(io::Error::other)?;
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, action, processor);
    filter
        .and_then(BpfProgram::try_from)
        .map_err(io::Error::other)
}

/// Some kernels slow a filtered program down against side channels unless told not to, which would
/// change its timings. The crate cannot pass that flag.
fn install(program: &[sock_filter], flags: libc::c_ulong) -> io::Result<i32> {
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let filter = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut().cast(),
    };
    // SAFETY: the pointers are to the live filter and its steps, which have the kernel's layout and
    // which it only reads.
    let add = || unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const filter,
        )
    };
    retry(add).map(|result| result as i32)
}
