//! Looks at a process's descendants through `/proc`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::plugin::host::unix::{Pid, portable};
use crate::plugin::host::watchdog::{Activity, Look, Lookout};

/// Every process below this one.
pub(crate) struct Descendants(pub Pid);

impl Lookout for Descendants {
    fn look(&mut self, memory_limit: u64) -> Look {
        let members = descendants(self.0);
        let each = members.iter().map(|member| member.resident);
        // Related processes share pages, which must count once.
        let resident = match members.len() > 1 && each.clone().sum::<u64>() > memory_limit {
            true => resident_together(&members),
            false => each.max().unwrap_or(0),
        };
        Look {
            living: members
                .iter()
                .map(|it| (it.pid.0, portable::cpu_clock(it.pid)))
                .collect(),
            reaped: members.iter().map(|member| member.children_cpu).sum(),
            resident,
            stack: members.iter().map(Member::stack).max().unwrap_or(0),
        }
    }

    fn activity(&mut self) -> Activity {
        let members = descendants(self.0);
        if members.is_empty() || members.iter().any(Member::is_busy) {
            Activity::Busy
        } else if members.iter().any(Member::is_reading_stdin) {
            Activity::Reading
        } else {
            Activity::Waiting
        }
    }
}

/// One process, as it was a moment ago.
pub(super) struct Member {
    pub pid: Pid,
    parent: Pid,
    /// Where its memory shows: its own folder, or a thread's once the main thread has ended.
    memory: PathBuf,
    /// The CPU time of the children that it has reaped.
    children_cpu: Duration,
    /// In bytes.
    resident: u64,
}

impl Member {
    fn read(pid: Pid) -> Option<Self> {
        let whole = Self::read_at(pid, folder(pid))?;
        let living = || {
            threads(pid)
                .filter_map(|it| Self::read_at(pid, it))
                .find(|it| it.resident > 0)
        };
        Some(if whole.resident > 0 {
            whole
        } else {
            living().unwrap_or(whole)
        })
    }

    fn read_at(pid: Pid, memory: PathBuf) -> Option<Self> {
        let stat = stat(&memory)?;
        let fields: Vec<&str> = stat.split(' ').collect();
        // The numbers are those of proc_pid_stat(5), where the state is field 3.
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        // SAFETY: `sysconf` takes no pointer.
        let setting = |name| unsafe { libc::sysconf(name) } as u64;
        let ticks = field(16)? + field(17)?;
        Some(Self {
            pid,
            parent: Pid(field(4)? as i32),
            memory,
            children_cpu: Duration::from_millis(ticks * 1000 / setting(libc::_SC_CLK_TCK)),
            resident: field(24)? * setting(libc::_SC_PAGESIZE),
        })
    }

    /// The size of the main thread's stack, in bytes.
    fn stack(&self) -> u64 {
        size_in(&self.memory.join("status"), "VmStk:").unwrap_or(0)
    }

    /// Whether any thread is running, waiting for a core or waiting for a disk.
    fn is_busy(&self) -> bool {
        threads(self.pid)
            .filter_map(|thread| stat(&thread))
            .any(|stat| stat.starts_with(['R', 'D']))
    }

    /// Whether a thread is known to be blocked in a read of standard input.
    fn is_reading_stdin(&self) -> bool {
        let call = format!("{} 0x0 ", libc::SYS_read);
        threads(self.pid)
            .filter_map(|thread| fs::read_to_string(thread.join("syscall")).ok())
            .any(|current| current.starts_with(&call))
    }
}

/// Every process below `root`, parents first.
pub(super) fn descendants(root: Pid) -> Vec<Member> {
    // A kernel without CONFIG_PROC_CHILDREN leaves only the slow way: ask every process.
    let everyone: Option<Vec<Member>> =
        (!Path::new("/proc/thread-self/children").exists()).then(|| {
            entries("/proc".into())
                .filter_map(|path| Member::read(pid_of(&path)?))
                .collect()
        });
    let children = |parent: Pid| -> Vec<Member> {
        let pids: Vec<Pid> = match &everyone {
            Some(all) => all
                .iter()
                .filter(|it| it.parent == parent)
                .map(|it| it.pid)
                .collect(),
            None => threads(parent)
                .filter_map(|thread| fs::read_to_string(thread.join("children")).ok())
                .collect::<String>()
                .split_whitespace()
                .filter_map(|pid| pid.parse().ok().map(Pid))
                .collect(),
        };
        pids.into_iter().filter_map(Member::read).collect()
    };
    let mut members = children(root);
    let mut next = 0;
    while let Some(member) = members.get(next) {
        members.extend(children(member.pid));
        next += 1;
    }
    members
}

/// The memory that the processes hold between them, with shared pages counted once.
fn resident_together(members: &[Member]) -> u64 {
    // Between `vfork` and `exec`, a child is its parent's memory over again.
    let borrows = |child: &&Member| {
        let auxv = |pid| fs::read(folder(pid).join("auxv")).ok();
        members.iter().any(|parent| {
            parent.pid == child.parent
                && stat(&folder(parent.pid)).is_some_and(|stat| stat.starts_with('D'))
                && auxv(parent.pid) == auxv(child.pid)
        })
    };
    let share = |member: &Member| size_in(&member.memory.join("smaps_rollup"), "Pss:");
    let largest = members
        .iter()
        .map(|member| member.resident)
        .max()
        .unwrap_or(0);
    members
        .iter()
        .filter(|member| !borrows(member))
        .filter_map(share)
        .sum::<u64>()
        .max(largest)
}

fn folder(pid: Pid) -> PathBuf {
    format!("/proc/{}", pid.0).into()
}

fn pid_of(folder: &Path) -> Option<Pid> {
    folder.file_name()?.to_str()?.parse().ok().map(Pid)
}

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn threads(pid: Pid) -> impl Iterator<Item = PathBuf> {
    entries(folder(pid).join("task"))
}

/// The fields of `stat` from the state on. The name before them may hold any byte.
fn stat(folder: &Path) -> Option<String> {
    let bytes = fs::read(folder.join("stat")).ok()?;
    Some(String::from_utf8_lossy(&bytes).rsplit_once(") ")?.1.into())
}

/// A line such as `VmStk:  132 kB`, in bytes.
fn size_in(file: &Path, label: &str) -> Option<u64> {
    let bytes = fs::read(file).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let value = text.lines().find_map(|line| line.strip_prefix(label))?;
    value
        .split_whitespace()
        .next()?
        .parse::<u64>()
        .ok()
        .map(|kib| kib * 1024)
}
