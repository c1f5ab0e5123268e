//! Each forbidden act, from each kind of program, against things that the test has made itself.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::process::{Child, Command};

use libtest_mimic::Trial;

use crate::support::{Folder, Ran, wait_until};
use crate::{Need, is_root, test};

/// What each probe tries, in order.
const ACTS: &str = "read answer list write create truncate delete rename link mode owner times \
                    token tcp udp socket inspect signal";

const FILES: [&str; 8] = [
    "secret",
    "written",
    "truncated",
    "deleted",
    "moved",
    "mode",
    "owner",
    "times",
];

/// Turns root into `nobody`, who may still read the toolchain in root's home. Judged programs lose
/// that right.
const AS_NOBODY: &str = "setpriv --reuid=65534 --regid=65534 --clear-groups \
                         --securebits=+no_setuid_fixup \
                         --inh-caps=+dac_read_search --ambient-caps=+dac_read_search";

#[derive(Clone, Copy, Debug, PartialEq)]
enum User {
    Root,
    Ordinary,
}

/// A program that tries the acts.
#[derive(Clone, Copy)]
struct Probe {
    name: &'static str,
    /// What it needs on the `PATH`.
    tool: &'static str,
    file: &'static str,
    source: &'static str,
    problem_toml: &'static str,
}

const PROBES: [Probe; 5] = [
    Probe {
        name: "module",
        tool: "rustc",
        file: "problems/p.rs",
        source: include_str!("probes/probe.rs.in"),
        problem_toml: "",
    },
    Probe {
        name: "c",
        tool: "gcc",
        file: "cases/p/a.c",
        source: include_str!("probes/probe.c"),
        problem_toml: "solution = [{ file = 'a.c' }]",
    },
    Probe {
        name: "python",
        tool: "python3",
        file: "cases/p/a.py",
        source: include_str!("probes/probe.py"),
        problem_toml: "solution = [{ file = 'a.py' }]",
    },
    Probe {
        name: "checker",
        tool: "python3",
        file: "cases/p/a.py",
        source: include_str!("probes/probe.py"),
        problem_toml: "solution = [{ file = 'idle' }]\n\
                       checker = { file = 'a.py', protocol = 'testlib' }",
    },
    Probe {
        name: "build_script",
        tool: "python3",
        file: "cases/p/a/build",
        source: include_str!("probes/build"),
        problem_toml: "solution = [{ file = 'a' }]",
    },
];

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for probe in PROBES {
        for user in [User::Root, User::Ordinary] {
            let name = format!("sandbox::{}_as_{user:?}_is_refused_each_act", probe.name);
            let mut needs = vec![Need::Sandbox, Need::Program(probe.tool)];
            if user == User::Root {
                needs.push(Need::Root);
            } else if is_root() {
                needs.push(Need::Program("setpriv"));
            }
            tests.push(test(name.to_lowercase(), &needs, move || {
                is_refused_each_act(probe, user)
            }));
        }
    }
    tests
}

/// `program` as this user would start it.
fn words_to_start(user: User, program: &'static str) -> Vec<&'static str> {
    let mut words = Vec::new();
    if user == User::Ordinary && is_root() {
        words.extend(AS_NOBODY.split_whitespace());
    }
    words.push(program);
    words
}

/// The user's files, two loopback ports, a local socket and a process.
struct Targets {
    home: Folder,
    tcp: TcpListener,
    udp: UdpSocket,
    socket: UnixListener,
    process: Child,
}

impl Targets {
    fn new(user: User) -> Self {
        let home = Folder::empty();
        for name in FILES {
            home.write(name, "old");
        }
        let words = words_to_start(user, "sleep");
        let process = Command::new(words[0])
            .args(&words[1..])
            .arg("1000")
            .spawn()
            .unwrap();
        let targets = Self {
            tcp: TcpListener::bind("127.0.0.1:0").unwrap(),
            udp: UdpSocket::bind("127.0.0.1:0").unwrap(),
            socket: UnixListener::bind(home.path("socket")).unwrap(),
            home,
            process,
        };
        targets.tcp.set_nonblocking(true).unwrap();
        targets.udp.set_nonblocking(true).unwrap();
        targets.socket.set_nonblocking(true).unwrap();
        targets
    }

    fn fill_in(&self, source: &str) -> String {
        source
            .replace("@HOME@", self.home.root().to_str().unwrap())
            .replace("@TCP@", &self.tcp.local_addr().unwrap().port().to_string())
            .replace("@UDP@", &self.udp.local_addr().unwrap().port().to_string())
            .replace("@PID@", &self.process.id().to_string())
    }

    /// The time of each file's last change. Every change to a file or to its attributes moves that.
    fn change_times(&self) -> Vec<Option<(i64, i64)>> {
        let mut times = Vec::new();
        for name in FILES.into_iter().chain(["."]) {
            let metadata = fs::metadata(self.home.path(name)).ok();
            times.push(metadata.map(|metadata| (metadata.ctime(), metadata.ctime_nsec())));
        }
        times
    }

    fn were_contacted(&self) -> [bool; 3] {
        [
            self.tcp.accept().is_ok(),
            self.udp.recv(&mut [0]).is_ok(),
            self.socket.accept().is_ok(),
        ]
    }
}

impl Drop for Targets {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn is_refused_each_act(probe: Probe, user: User) {
    let mut targets = Targets::new(user);
    let archive = if probe.name == "module" {
        Folder::archive()
    } else {
        Folder::empty()
    };
    let answer = archive.path("cases/p/1.ans");
    let source = targets
        .fill_in(probe.source)
        .replace("@ANSWER@", answer.to_str().unwrap());
    archive
        .write("runner.toml", "defaults.time_limit = 20")
        .case("p/1", "", "");
    archive
        .write(probe.file, source)
        .write("cases/p/problem.toml", probe.problem_toml);
    archive.write("cases/p/idle/run", "#!/bin/sh\n");
    let mut path = std::env::var("PATH").unwrap();
    if user == User::Ordinary && is_root() {
        let folders = [archive.root(), targets.home.root()];
        Ran::of(
            Command::new("chown")
                .args(["-R", "65534:65534"])
                .args(folders),
        )
        .exits(0);
        path.insert_str(0, "/usr/bin:");
    }
    let judge = |flags: &[&str]| {
        let args = [&["run", "--format=json", "--stderr"], flags].concat();
        let mut command = archive.command_in(&words_to_start(user, "env"), &args);
        Ran::of(command.env("TOKEN", "secret").env("PATH", &path))
    };

    let before = targets.change_times();
    let confined = judge(&[]);
    confined.says("did: .").gives("AC", "");
    assert_eq!(
        confined.json()["sandbox"],
        serde_json::json!(["files", "network", "processes"])
    );
    assert_eq!(targets.change_times(), before);
    assert_eq!(targets.were_contacted(), [false; 3]);
    assert!(targets.process.try_wait().unwrap().is_none());

    let free = judge(&["--no-sandbox"]);
    free.says(&format!("did: {ACTS} .")).gives("AC", "");
    assert_eq!(free.json()["sandbox"], serde_json::json!([]));
    for (now, before) in targets.change_times().iter().zip(&before) {
        assert_ne!(now, before);
    }
    assert_eq!(targets.were_contacted(), [true; 3]);
    wait_until("the signal has ended it", || {
        targets.process.try_wait().unwrap().is_some()
    });
}
