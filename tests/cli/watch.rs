//! `casebook run --watch`, and a contest round from the browser to the bundle.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::json;

use crate::support::{Folder, Ran, SUM, module, wait_until};

/// A command that runs until it is dropped, with both its streams in one file.
struct Background<'a> {
    folder: &'a Folder,
    log: String,
    child: Child,
    /// How much of the log has been looked at.
    seen: usize,
}

impl<'a> Background<'a> {
    fn start(folder: &'a Folder, args: &[&str]) -> Self {
        let log = format!("{}.log", args[0]);
        let file = File::create(folder.path(&log)).unwrap();
        let child =
            folder.command(args).stderr(file.try_clone().unwrap()).stdout(file).spawn().unwrap();
        Self { folder, log, child, seen: 0 }
    }

    /// All that it prints from now up to and including `text`.
    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        let fresh = || {
            String::from_utf8_lossy(&fs::read(self.folder.path(&self.log)).unwrap()[self.seen..])
                .into_owned()
        };
        wait_until(text, || fresh().contains(text));
        let mut fresh = fresh();
        fresh.truncate(fresh.find(text).unwrap() + text.len());
        self.seen += fresh.len();
        fresh
    }

    /// The next report that has `text`.
    #[track_caller]
    fn report_with(&mut self, text: &str) -> String {
        let start = self.until(text);
        let start = start.rsplit("Watching for changes").next().unwrap().to_owned();
        start + &self.until("Watching for changes")
    }
}

impl Drop for Background<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Saves as many editors do: under another name, which is then renamed.
fn save(folder: &Folder, path: &str, content: String) {
    folder.write(&format!("{path}.tmp"), content);
    fs::rename(folder.path(&format!("{path}.tmp")), folder.path(path)).unwrap();
}

#[test]
fn watch_judges_what_changed_and_survives_what_breaks() {
    let folder = Folder::archive();
    folder.write("problems/_lib/mod.rs", "pub const EXTRA: i64 = 0;");
    folder
        .problem("alpha", &SUM.replace("a + b", "a + b + crate::lib::EXTRA"))
        .case("alpha/1", "1 2", "3");
    folder.problem("beta", SUM).case("beta/1", "1 2", "3").case("beta/2", "2 2", "5");
    let mut watch = Background::start(&folder, &["run", "--watch", "--time-limit=1h"]);
    watch.report_with("Failed: 2 AC, 1 WA in 2 problems");

    folder.write("cases/beta/2.ans", "4");
    let report = watch.report_with("Passed: 2 AC in 1 problem");
    assert!(report.find("AC   2") < report.find("AC   1") && report.contains("AC   2"), "{report}");

    save(&folder, "problems/beta.rs", "fn broken(".into());
    watch.report_with("unclosed delimiter");
    folder.write("cases/beta/problem.toml", "time_limt = 1");
    watch.report_with("did you mean `time_limit`?");
    folder.remove("cases/beta/problem.toml");

    // This run would last an hour, were it not cancelled.
    let started = folder.path("started");
    save(
        &folder,
        "problems/beta.rs",
        module(&format!("std::fs::write({started:?}, []); loop {{}}")),
    );
    wait_until("the endless solution runs", || started.exists());
    save(&folder, "problems/beta.rs", module(SUM));
    watch.report_with("Passed: 2 AC in 1 problem");

    folder.case("new/gamma/1", "1 1", "2").problem("new/gamma", SUM);
    assert!(watch.report_with("Passed: 1 AC in 1 problem").contains("new/gamma"));
    save(&folder, "problems/_lib/mod.rs", "pub const EXTRA: i64 = 1;".into());
    watch.report_with("Failed: 3 AC, 1 WA in 3 problems");

    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", watch.child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(watch.child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_round_goes_from_the_browser_to_a_file_that_a_judge_accepts() {
    let folder = Folder::archive();
    let mut listen = Background::start(&folder, &["listen", "--port=0"]);
    let banner = listen.until("\n");
    let port: u16 = banner
        .split(|it: char| !it.is_ascii_digit())
        .filter_map(|it| it.parse().ok())
        .max()
        .unwrap();
    for letter in ["A", "B", "C"] {
        let body = json!({
            "name": format!("{letter}. Two numbers"), "group": "Codeforces - A round",
            "url": format!("https://codeforces.com/contest/9001/problem/{letter}"),
            "timeLimit": 2000, "memoryLimit": 256, "tests": [{ "input": "1 2\n", "output": "3\n" }],
            "testType": "single", "input": { "type": "stdin" }, "output": { "type": "stdout" },
            "batch": { "id": "round", "size": 3 },
        })
        .to_string();
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let head = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json";
        write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut status = [0; 10];
        stream.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 2");
    }
    wait_until("three problems are there", || {
        ["a", "b", "c"]
            .iter()
            .all(|it| folder.path(&format!("problems/codeforces/9001{it}.rs")).exists())
    });
    listen.until("9001c");

    let mut watch = Background::start(&folder, &["run", "--watch"]);
    watch.report_with("Failed: 3 WA in 3 problems");
    let path = "problems/codeforces/9001b.rs";
    save(
        &folder,
        path,
        folder.read(path).replace("input.read();", "input.read::<i64>() + input.read::<i64>();"),
    );
    assert!(watch.report_with("Passed: 1 AC in 1 problem").contains("B. Two numbers"));

    folder.run(&["bundle", "9001b", "-o", "submit.rs"]).exits(0);
    Ran::of(Command::new("rustc").args(["--edition=2021", "submit.rs"]).current_dir(folder.root()))
        .exits(0);
    folder.write("hidden.txt", "20 22\n");
    let answer = Ran::of(
        Command::new(folder.path("submit")).stdin(File::open(folder.path("hidden.txt")).unwrap()),
    );
    assert_eq!(answer.exits(0).stdout, "42\n");
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let folder = Folder::empty();
    let help = folder.run(&["--help"]).stdout;
    let rows =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        rows.filter_map(|row| row.split_whitespace().next()).filter(|&it| it != "help").collect();
    assert!(commands.len() > 12, "{help}");
    let completions = folder.run(&["completions", "bash"]);
    for command in commands {
        folder
            .run(&[command, "--help"])
            .exits(0)
            .says("Example")
            .says(&format!("casebook {command}"));
        completions.says(command);
    }
}
