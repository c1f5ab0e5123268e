//! The seccomp filter, for the system calls that Landlock does not cover.
//!
//! A program for another processor, such as a 32-bit program, is killed at its first call.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::listener::Listener;
use crate::execute::Rules;
use crate::plugin::host::unix::retry_syscall;

/// System calls by their numbers, each with rules on its arguments. A call matches if any of its
/// rules does, or if it has no rules.
type CallRules = BTreeMap<i64, Vec<SeccompRule>>;

/// The calls that change the owner of a file, or reach the keys, queues and memory that processes
/// share. `io_uring` is here because it makes calls that no filter sees.
const FORBIDDEN_CALLS: &[i64] = &[
    libc::SYS_fchown,
    libc::SYS_fchownat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    // The C library uses `utimensat` in place of the next three calls.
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

/// The calls that change the limits or the scheduling of a process. The first argument of each is
/// the id of that process, or [`CALLER_ID`].
pub(super) const PROCESS_TUNING_CALLS: [i64; 5] = [
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

/// The process id with which a call means the caller itself.
const CALLER_ID: u64 = 0;

/// The requests of `ioctl` that type into the user's terminal, or change a file that is open only
/// for reading.
const FORBIDDEN_IOCTL_REQUESTS: [u64; 4] = [
    libc::TIOCSTI as _,
    libc::TIOCLINUX as _,
    libc::FS_IOC_SETFLAGS as _,
    FS_IOC_FSSETXATTR,
];
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;

/// The calls that change the extended attributes of a file. They fail as unsupported, because tools
/// that copy attributes then go on.
const EXTENDED_ATTRIBUTE_CALLS: [i64; 6] = [
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

/// The calls that change the mode or the times of a file. A program may make them only on the
/// files that it may write.
const MODE_AND_TIME_CALLS: &[i64] = &[
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_utimensat,
];

/// The number of `fchmodat2`. Every call from this number on seems not to exist. So neither a later
/// kernel nor the calls of the x32 interface open a way around the lists above.
const FIRST_UNKNOWN_CALL: u32 = 452;

/// The bits of a socket's type that say its kind, such as `SOCK_DGRAM`. The other bits are flags.
const SOCKET_KIND_MASK: u64 = 0xf;

// The operation codes of the BPF instructions that are written or changed by hand. The operand of
// an instruction is its field `k`.
const LOAD_WORD: u16 = (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16;
const JUMP: u16 = (libc::BPF_JMP | libc::BPF_JA) as u16;
const JUMP_IF_AT_LEAST: u16 = (libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K) as u16;
const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;

/// Where the number of a call is in the data that a filter reads, in bytes.
const CALL_NUMBER_OFFSET: u32 = 0;

const NO_FLAGS: libc::c_ulong = 0;

/// Installs the filter for the calling thread, and so for every process that the thread starts.
///
/// Whether some calls are allowed depends on a path or a process. Such a call waits for a
/// supervisor, which must answer it on the listener that is returned.
///
/// The kernel allows only one listener, and a container may already have it. In that case those
/// calls are refused, and the result is `None`.
pub(super) fn filter_this_thread(rules: &Rules) -> io::Result<Option<Listener>> {
    let supervised = whole_filter(notifying_filter(rules)?)?;
    if let Ok(descriptor) = install(&supervised, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) {
        // SAFETY: with that flag the call returns a new descriptor, which nothing else owns.
        let descriptor = unsafe { OwnedFd::from_raw_fd(descriptor) };
        return Ok(Some(Listener::new(descriptor)));
    }

    let refusing_filter = compile(supervised_calls(rules), fail_with(libc::EACCES))?;
    install(&whole_filter(refusing_filter)?, NO_FLAGS)?;
    Ok(None)
}

/// Returns a filter that refuses the forbidden and the unsupported calls, and leaves every other
/// call to `last_filter`. The kernel installs one such filter more quickly than three.
fn whole_filter(last_filter: BpfProgram) -> io::Result<BpfProgram> {
    let mut filter = forbidden_calls_filter()?;
    append_filter(&mut filter, unsupported_calls_filter()?);
    append_filter(&mut filter, last_filter);
    Ok(filter)
}

/// Appends `next` to `filter`, so that `next` decides about each call that `filter` would allow.
/// For that, every instruction of `filter` that allows a call becomes a jump to the start of
/// `next`.
fn append_filter(filter: &mut BpfProgram, next: BpfProgram) {
    let start_of_next = filter.len();
    for (index, instruction) in filter.iter_mut().enumerate() {
        if instruction.code == RETURN && instruction.k == libc::SECCOMP_RET_ALLOW {
            // A jump counts from the instruction that follows it.
            let instructions_to_skip = start_of_next - index - 1;
            instruction.code = JUMP;
            instruction.k = instructions_to_skip as u32;
        }
    }
    filter.extend(next);
}

/// Returns a filter that refuses, with `EPERM`, the calls that no judged program needs.
fn forbidden_calls_filter() -> io::Result<BpfProgram> {
    let mut calls = with_any_arguments(FORBIDDEN_CALLS);

    // `setpriority(which, who, priority)` with another `which` is about a whole group or a user.
    let is_not_for_one_process = argument_rule(0, SeccompCmpOp::Ne, libc::PRIO_PROCESS as u64);
    calls.insert(libc::SYS_setpriority, vec![is_not_for_one_process]);

    // The rules are on the request of `ioctl(descriptor, request, ...)`.
    let is_forbidden_request: Vec<SeccompRule> = FORBIDDEN_IOCTL_REQUESTS
        .iter()
        .map(|&request| argument_rule(1, SeccompCmpOp::Eq, request))
        .collect();
    calls.insert(libc::SYS_ioctl, is_forbidden_request);

    compile(calls, fail_with(libc::EPERM))
}

/// Returns a filter under which the system seems to have no extended attributes of files, and no
/// call that is newer than the lists of this module.
fn unsupported_calls_filter() -> io::Result<BpfProgram> {
    let attribute_calls = with_any_arguments(&EXTENDED_ATTRIBUTE_CALLS);
    let attribute_filter = compile(attribute_calls, fail_with(libc::EOPNOTSUPP))?;
    let mut filter = unknown_call_check().to_vec();
    filter.extend(attribute_filter);
    Ok(filter)
}

/// Returns the first instructions of a filter. They fail every call from [`FIRST_UNKNOWN_CALL`] on
/// with `ENOSYS`, and go on to the following instructions for any other call.
///
/// They are written by hand, since `seccompiler` cannot match a range of numbers.
fn unknown_call_check() -> [sock_filter; 3] {
    let load_call_number = sock_filter {
        code: LOAD_WORD,
        jt: 0,
        jf: 0,
        k: CALL_NUMBER_OFFSET,
    };
    // `jt` and `jf` are how many instructions to skip if the test is true, and if it is false.
    let skip_next_if_known = sock_filter {
        code: JUMP_IF_AT_LEAST,
        jt: 0,
        jf: 1,
        k: FIRST_UNKNOWN_CALL,
    };
    let fail_as_unknown = sock_filter {
        code: RETURN,
        jt: 0,
        jf: 0,
        k: fail_with(libc::ENOSYS).into(),
    };
    [load_call_number, skip_next_if_known, fail_as_unknown]
}

/// Returns a filter that hands calls over to the supervisor, the runner's thread that decides about
/// them: the [`supervised_calls`], and the calls that make a file which can never have a name, as
/// C's `tmpfile` does.
fn notifying_filter(rules: &Rules) -> io::Result<BpfProgram> {
    let mut calls = supervised_calls(rules);
    // The rule is on the flags of `openat(folder, path, flags, mode)`.
    let nameless_flags = (libc::O_TMPFILE | libc::O_EXCL) as u64;
    let is_nameless = argument_rule(2, SeccompCmpOp::MaskedEq(nameless_flags), nameless_flags);
    calls.insert(libc::SYS_openat, vec![is_nameless]);

    // `seccompiler` has no action that notifies a supervisor. So the filter is compiled with
    // another action, which is then replaced.
    let placeholder = SeccompAction::Trace(0);
    let placeholder_code = u32::from(placeholder.clone());
    let mut filter = compile(calls, placeholder)?;
    for instruction in &mut filter {
        if instruction.code == RETURN && instruction.k == placeholder_code {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    Ok(filter)
}

/// Returns the calls about which the supervisor (a thread of the runner) decides: changes to modes
/// and times, changes to the limits or the scheduling of a process that is named by its id and,
/// unless `rules` allow the network, the use of sockets.
fn supervised_calls(rules: &Rules) -> CallRules {
    let mut calls = with_any_arguments(MODE_AND_TIME_CALLS);

    for call in PROCESS_TUNING_CALLS {
        let names_a_process = argument_rule(0, SeccompCmpOp::Ne, CALLER_ID);
        calls.insert(call, vec![names_a_process]);
    }
    // In `setpriority(which, who, priority)`, the id is the second argument.
    let names_a_process = argument_rule(1, SeccompCmpOp::Ne, CALLER_ID);
    calls.insert(libc::SYS_setpriority, vec![names_a_process]);

    if !rules.allows_network {
        // A forbidden socket is always refused. The call still goes to the supervisor, so that the
        // runner knows of the refusal for certain.
        calls.insert(libc::SYS_socket, forbidden_socket_rules());
        calls.insert(libc::SYS_socketpair, forbidden_socket_rules());
        let any_arguments = Vec::new();
        calls.insert(libc::SYS_connect, any_arguments);
    }
    calls
}

/// Returns the rules on `socket(family, type, ...)` that match the sockets which a program without
/// the network may not make. Such a program can make only local sockets that need a connection
/// before they can send.
fn forbidden_socket_rules() -> Vec<SeccompRule> {
    let has_kind =
        |kind: i32| argument_rule(1, SeccompCmpOp::MaskedEq(SOCKET_KIND_MASK), kind as u64);
    let is_not_local = argument_rule(0, SeccompCmpOp::Ne, libc::AF_UNIX as u64);
    vec![
        is_not_local,
        has_kind(libc::SOCK_DGRAM),
        has_kind(libc::SOCK_RAW),
    ]
}

/// Returns rules that match each of `calls`, whatever its arguments are.
fn with_any_arguments(calls: &[i64]) -> CallRules {
    calls.iter().map(|&call| (call, Vec::new())).collect()
}

/// Returns a rule that compares one argument of a call with `value`. The first argument has the
/// `index` 0.
///
/// Only the low 32 bits are compared. The kernel reads each of the arguments in this module as 32
/// bits, so the high bits must not count.
fn argument_rule(index: u8, comparison: SeccompCmpOp, value: u64) -> SeccompRule {
    let condition = SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value)
        .expect("a call has six arguments");
    SeccompRule::new(vec![condition]).expect("the rule has a condition")
}

/// Returns the action that makes a call fail with the error number `errno`.
fn fail_with(errno: i32) -> SeccompAction {
    SeccompAction::Errno(errno as u32)
}

/// Returns a filter that takes `action` on the matching `calls`, and allows all other calls.
fn compile(calls: CallRules, action: SeccompAction) -> io::Result<BpfProgram> {
    let architecture = std::env::consts::ARCH
        .try_into()
        .map_err(io::Error::other)?;
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, action, architecture)
        .map_err(io::Error::other)?;
    BpfProgram::try_from(filter).map_err(io::Error::other)
}

/// Installs `filter` for the calling thread. If `flags` ask for a listener, the result is the
/// listener's descriptor.
fn install(filter: &[sock_filter], flags: libc::c_ulong) -> io::Result<i32> {
    // Without this flag, some kernels slow a filtered program down to guard against side channels,
    // which would change its timings. `seccompiler` cannot pass the flag, so the call is made here.
    let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut().cast(),
    };
    // SAFETY: the pointers are to the live program and its instructions, which have the kernel's
    // layout and which the kernel only reads.
    let result = retry_syscall(|| unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const program,
        )
    })?;
    Ok(result as i32)
}
