//! Finds and monitors the descendants of a process through `/proc`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::plugin::host::unix::{Pid, portable};
use crate::plugin::host::watchdog::{Activity, ProcessCpu, ProcessMonitor, UsageSnapshot};

// The numbers of some fields in a `stat` file, as the manual page proc_pid_stat(5) gives them.
const STATE_FIELD: usize = 3;
const PARENT_FIELD: usize = 4;
const CHILDREN_USER_TICKS_FIELD: usize = 16;
const CHILDREN_SYSTEM_TICKS_FIELD: usize = 17;
const RESIDENT_PAGES_FIELD: usize = 24;

/// The state of a thread that is running or waiting for a core.
const RUNNABLE_STATE: char = 'R';

/// The state of a thread in an uninterruptible wait, as for a disk or during its `vfork`.
const UNINTERRUPTIBLE_STATE: char = 'D';

/// Monitors every process below `root`.
pub(crate) struct DescendantsMonitor {
    pub root: Pid,
}

impl ProcessMonitor for DescendantsMonitor {
    fn snapshot(&mut self, memory_limit: u64) -> UsageSnapshot {
        let processes = descendants(self.root);

        // Related processes share pages, which must count only once. Finding those pages is slow,
        // so that is done only if the simple sum is over the limit.
        let simple_sum: u64 = processes.iter().map(|process| process.resident).sum();
        let resident = if processes.len() > 1 && simple_sum > memory_limit {
            combined_resident(&processes)
        } else {
            largest_resident(&processes)
        };

        let living = processes
            .iter()
            .map(|process| ProcessCpu {
                id: process.pid.0,
                cpu: portable::cpu_time_of(process.pid),
            })
            .collect();
        let reaped = processes.iter().map(|process| process.children_cpu).sum();
        let largest_stack = processes.iter().map(ProcessInfo::main_stack_size).max();
        UsageSnapshot {
            living,
            reaped,
            resident,
            stack: largest_stack.unwrap_or(0),
        }
    }

    /// Returns `Busy` if any process is busy, or else `Reading` if any is blocked in a read of
    /// standard input, or else `Waiting`. A case with no processes counts as busy, since it is only
    /// just starting or ending.
    fn activity(&mut self) -> Activity {
        let processes = descendants(self.root);
        if processes.is_empty() || processes.iter().any(ProcessInfo::is_busy) {
            Activity::Busy
        } else if processes.iter().any(ProcessInfo::is_reading_stdin) {
            Activity::Reading
        } else {
            Activity::Waiting
        }
    }
}

/// One process, as it was a moment ago.
pub(super) struct ProcessInfo {
    pub pid: Pid,
    parent: Pid,
    /// The folder under `/proc` that shows the process's memory. It is the process's own folder, or
    /// the folder of another thread once the main thread has ended.
    memory_folder: PathBuf,
    /// The CPU time of the children that the process has reaped.
    children_cpu: Duration,
    /// The resident memory, in bytes.
    resident: u64,
}

impl ProcessInfo {
    /// Reads the figures of a process from `/proc`. Returns `None` if the process is gone.
    fn read(pid: Pid) -> Option<Self> {
        let process = Self::read_from_folder(pid, process_folder(pid))?;
        if process.resident > 0 {
            return Some(process);
        }

        // Once the main thread has ended, only the folders of living threads show the memory.
        for folder in thread_folders(pid) {
            if let Some(thread) = Self::read_from_folder(pid, folder)
                && thread.resident > 0
            {
                return Some(thread);
            }
        }
        Some(process)
    }

    /// Reads the figures of process `pid` from the `stat` file in `folder`, which is the folder of
    /// the process or of one of its threads. Returns `None` if that file cannot be read.
    fn read_from_folder(pid: Pid, folder: PathBuf) -> Option<Self> {
        let stat = read_stat_after_name(&folder)?;
        let fields: Vec<&str> = stat.split(' ').collect();
        // The constants number the fields of the whole file, but `fields` starts at the state
        // field. So the field `number` has the index `number - STATE_FIELD`.
        let field = |number: usize| fields.get(number - STATE_FIELD)?.parse::<u64>().ok();

        // SAFETY: `sysconf` takes no pointer.
        let ticks_per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as u64;
        // SAFETY: `sysconf` takes no pointer.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;

        let children_ticks =
            field(CHILDREN_USER_TICKS_FIELD)? + field(CHILDREN_SYSTEM_TICKS_FIELD)?;
        Some(Self {
            pid,
            parent: Pid(field(PARENT_FIELD)? as i32),
            memory_folder: folder,
            children_cpu: Duration::from_millis(children_ticks * 1000 / ticks_per_second),
            resident: field(RESIDENT_PAGES_FIELD)? * page_size,
        })
    }

    /// Returns the size of the main thread's stack in bytes, or 0 if the size cannot be read.
    fn main_stack_size(&self) -> u64 {
        read_size(&self.memory_folder.join("status"), "VmStk:").unwrap_or(0)
    }

    /// Returns the resident memory in bytes, with each shared page divided among the processes that
    /// share the page. Returns 0 if the size cannot be read.
    fn proportional_resident(&self) -> u64 {
        read_size(&self.memory_folder.join("smaps_rollup"), "Pss:").unwrap_or(0)
    }

    /// Returns whether any thread is running, waiting for a core or waiting for a disk.
    fn is_busy(&self) -> bool {
        thread_folders(self.pid)
            .filter_map(|folder| read_stat_after_name(&folder))
            .any(|stat| stat.starts_with([RUNNABLE_STATE, UNINTERRUPTIBLE_STATE]))
    }

    /// Returns whether any thread is known to be blocked in a read of standard input.
    fn is_reading_stdin(&self) -> bool {
        // A `syscall` file starts with the number of the call, and then its first argument.
        let read_of_stdin = format!("{} 0x0 ", libc::SYS_read);
        thread_folders(self.pid)
            .filter_map(|folder| fs::read_to_string(folder.join("syscall")).ok())
            .any(|syscall| syscall.starts_with(&read_of_stdin))
    }

    /// Returns whether this process is a child of `parent` that is between `vfork` and `exec`.
    /// Such a child has no memory of its own, and shows its parent's memory a second time.
    fn is_vfork_child_of(&self, parent: &Self) -> bool {
        if parent.pid != self.parent {
            return false;
        }
        // Until the child's `exec`, the parent is in an uninterruptible wait, and both show the
        // same auxiliary vector (the data that the kernel gives a program at its start).
        let is_parent_waiting = read_stat_after_name(&process_folder(parent.pid))
            .is_some_and(|stat| stat.starts_with(UNINTERRUPTIBLE_STATE));
        is_parent_waiting && read_auxiliary_vector(parent.pid) == read_auxiliary_vector(self.pid)
    }
}

/// Returns every process below `root`. A parent comes before its children.
pub(super) fn descendants(root: Pid) -> Vec<ProcessInfo> {
    // A kernel without CONFIG_PROC_CHILDREN leaves only the slow way, which reads every process.
    let all_processes = if Path::new("/proc/thread-self/children").exists() {
        None
    } else {
        Some(read_all_processes())
    };

    // The list is also the queue of a breadth-first search.
    let mut found = children_of(root, all_processes.as_deref());
    let mut next_index = 0;
    while let Some(process) = found.get(next_index) {
        let children = children_of(process.pid, all_processes.as_deref());
        found.extend(children);
        next_index += 1;
    }
    found
}

/// Returns every process on the machine that `/proc` shows.
fn read_all_processes() -> Vec<ProcessInfo> {
    paths_in("/proc".into())
        .filter_map(|folder| ProcessInfo::read(pid_of_folder(&folder)?))
        .collect()
}

/// Returns the children of `parent`. They are picked from `all_processes` if that list is given.
/// Otherwise they are read from the `children` file of each of the parent's threads.
fn children_of(parent: Pid, all_processes: Option<&[ProcessInfo]>) -> Vec<ProcessInfo> {
    let pids: Vec<Pid> = if let Some(processes) = all_processes {
        processes
            .iter()
            .filter(|process| process.parent == parent)
            .map(|process| process.pid)
            .collect()
    } else {
        let listed_pids: String = thread_folders(parent)
            .filter_map(|folder| fs::read_to_string(folder.join("children")).ok())
            .collect();
        listed_pids
            .split_whitespace()
            .filter_map(|word| word.parse().ok().map(Pid))
            .collect()
    };
    pids.into_iter().filter_map(ProcessInfo::read).collect()
}

/// Returns the resident memory of the largest process in bytes, or 0 if there is no process.
fn largest_resident(processes: &[ProcessInfo]) -> u64 {
    let sizes = processes.iter().map(|process| process.resident);
    sizes.max().unwrap_or(0)
}

/// Returns how many bytes of memory the processes hold together, with each shared page counted
/// once. The result is at least the memory of the largest process.
fn combined_resident(processes: &[ProcessInfo]) -> u64 {
    let mut total = 0;
    for process in processes {
        let shows_memory_of_parent = processes
            .iter()
            .any(|parent| process.is_vfork_child_of(parent));
        if !shows_memory_of_parent {
            total += process.proportional_resident();
        }
    }
    total.max(largest_resident(processes))
}

/// Returns the folder under `/proc` that describes a process.
fn process_folder(pid: Pid) -> PathBuf {
    format!("/proc/{}", pid.0).into()
}

/// Returns the id of the process that a folder under `/proc` describes. Returns `None` if the
/// folder's name is not a number.
fn pid_of_folder(folder: &Path) -> Option<Pid> {
    let name = folder.file_name()?.to_str()?;
    name.parse().ok().map(Pid)
}

/// Returns the paths of the entries in `folder`. Errors are skipped, because a process can end, and
/// its folder vanish, at any moment.
fn paths_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.filter_map(Result::ok).map(|entry| entry.path())
}

/// Returns the folder under `/proc` of each thread of a process.
fn thread_folders(pid: Pid) -> impl Iterator<Item = PathBuf> {
    paths_in(process_folder(pid).join("task"))
}

/// Returns the content of the `stat` file in `folder`, from the state field on. Returns `None` if
/// the file cannot be read.
fn read_stat_after_name(folder: &Path) -> Option<String> {
    let bytes = fs::read(folder.join("stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The field before the state is the program's name in brackets, which may hold any byte.
    let (_pid_and_name, fields) = text.rsplit_once(") ")?;
    Some(fields.to_owned())
}

/// Returns the auxiliary vector that the kernel gave a process at its last `exec`.
fn read_auxiliary_vector(pid: Pid) -> Option<Vec<u8>> {
    fs::read(process_folder(pid).join("auxv")).ok()
}

/// Finds the line of `file` that starts with `label`, such as `VmStk:  132 kB`, and returns the
/// size on that line in bytes. Returns `None` if the file cannot be read or has no such line.
fn read_size(file: &Path, label: &str) -> Option<u64> {
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let after_label = text.lines().find_map(|line| line.strip_prefix(label))?;
    let kibibytes: u64 = after_label.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}
