//! Throwaway archives, and the `casebook` command run in them.

#![allow(
    dead_code,
    reason = "two test targets share this file, and neither uses all of it"
)]

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

#[cfg(unix)]
#[allow(unused_imports, reason = "as above")]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
#[allow(unused_imports, reason = "as above")]
pub use std::os::windows::fs::symlink_file as symlink;

use serde_json::Value;
use tempfile::TempDir;

/// This is the path of the executable under test.
pub const CASEBOOK: &str = env!("CARGO_BIN_EXE_casebook");

/// This is the root of the repository, which is an archive too.
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// These are the ids of the first five problems in the repository's archive.
pub const FOUNDING: [&str; 5] = [
    "codeforces/solitaire",
    "gcj2013/fair_and_square",
    "gcj2013/lawnmower",
    "gcj2013/tic_tac_toe_tomek",
    "gcj2013/treasure",
];

/// Returns the source of a module whose main solution has this body. The body can use `input` and
/// `out`.
pub fn module(body: &str) -> String {
    format!(
        "#![allow(warnings)]\nuse casebook::prelude::*;\n{}\nregister!(Main);\n",
        solution("Main", body)
    )
}

/// Returns the source of a type that implements `Problem` with this body. The source is one line if
/// the body is one line.
pub fn solution(name: &str, body: &str) -> String {
    format!(
        "struct {name}; impl Problem for {name} {{ \
         fn solve(&self, input: &mut Input, out: &mut Output) {{ {body} }} }}"
    )
}

/// Returns the source that defines and registers a further solution with this body. The `options`
/// follow the name of the solution in `register!`.
pub fn named(name: &str, body: &str, options: &str) -> String {
    format!(
        "{} register!(solution = {name}, name = \"{name}\"{options});\n",
        solution(name, body)
    )
}

/// This is the body of a solution that adds two integers.
pub const SUM: &str = r#"let (a, b): (i64, i64) = input.read(); writeln!(out, "{}", a + b);"#;

/// A test works in this temporary folder, which is removed when the value is dropped.
pub struct Folder(TempDir);

impl Folder {
    /// Creates an empty folder that is not inside an archive.
    pub fn empty() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("casebook test ")
                .tempdir()
                .unwrap(),
        )
    }

    /// Creates an archive as `init` does, but without the example. The archive starts with a copy
    /// of a finished build of its crates, which saves time.
    pub fn archive() -> Self {
        let folder = Self::empty();
        folder.copy_in(warm_archive());
        folder.remove("problems/example.rs").remove("cases/example");
        folder
    }

    /// Copies everything in the folder `source` into this folder, and keeps the modification times.
    pub fn copy_in(&self, source: impl AsRef<Path>) -> &Self {
        /// Copies a file or a whole folder, and keeps the modification time of each file.
        fn copy(from: &Path, to: &Path) {
            if from.is_dir() {
                fs::create_dir_all(to).unwrap();
                for entry in fs::read_dir(from).unwrap().flatten() {
                    copy(&entry.path(), &to.join(entry.file_name()));
                }
                return;
            }
            fs::copy(from, to).unwrap();
            let time = from.metadata().unwrap().modified().unwrap();
            File::options()
                .write(true)
                .open(to)
                .unwrap()
                .set_modified(time)
                .unwrap();
        }
        if cfg!(unix) {
            // An executable that this process wrote could not be run while another test forks.
            Ran::of(
                Command::new("cp")
                    .arg("-a")
                    .arg(source.as_ref().join("."))
                    .arg(self.root()),
            )
            .exits(0);
        } else {
            copy(source.as_ref(), self.root());
        }
        self
    }

    /// Returns the path of this folder.
    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// Returns the full path for a path that is relative to this folder.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root().join(relative)
    }

    /// Writes a file in this folder, and creates the folders that lead to the file.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Returns the text of a file in this folder.
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    /// Removes a file, or a folder with everything in it.
    pub fn remove(&self, relative: &str) -> &Self {
        let path = self.path(relative);
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else {
            fs::remove_file(path).unwrap();
        }
        self
    }

    /// Writes `problems/ID.rs`, with a main solution that has this body.
    pub fn problem(&self, id: &str, body: &str) -> &Self {
        self.write(&format!("problems/{id}.rs"), module(body))
    }

    /// Writes the crate `crates/NAME`. The text `manifest` follows the name of the package in the
    /// crate's `Cargo.toml`.
    pub fn library(&self, name: &str, manifest: &str, source: &str) -> &Self {
        self.write(
            &format!("crates/{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\n{manifest}"),
        )
        .write(&format!("crates/{name}/src/lib.rs"), source)
    }

    /// Lets problems use the crate `crates/NAME`. The text `more` adds keys to the dependency, and
    /// starts with a comma unless it is empty.
    pub fn depend(&self, name: &str, more: &str) -> &Self {
        let line = format!("{name} = {{ path = '../crates/{name}'{more} }}\n");
        self.write(
            "problems/Cargo.toml",
            self.read("problems/Cargo.toml") + &line,
        )
    }

    /// Lets judged programs write in this folder, so that they can show a test what they do.
    pub fn open_to_programs(&self) -> &Self {
        let settings = fs::read_to_string(self.path("runner.toml")).unwrap_or_default();
        let table = "\n[sandbox]\nwrite = ['.']\n";
        self.write("runner.toml", settings.replace(table, "") + table)
    }

    /// Writes `cases/NAME.in` and `cases/NAME.ans`.
    pub fn case(&self, name: &str, input: impl AsRef<[u8]>, answer: impl AsRef<[u8]>) -> &Self {
        self.write(&format!("cases/{name}.in"), input)
            .write(&format!("cases/{name}.ans"), answer)
    }

    /// Returns the command `casebook ARGS` for this folder, without starting it. The command has
    /// its cache in this folder too.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = casebook(self.root(), args);
        command.env("XDG_CACHE_HOME", self.path(".cache"));
        command
    }

    /// Runs `casebook ARGS` in this folder.
    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs `casebook ARGS` in this folder, after a shell has run `setup`, such as `ulimit -n 32`.
    pub fn run_after(&self, setup: &str, args: &[&str]) -> Ran {
        Ran::of(&mut self.command_in(
            &["bash", "-c", &format!(r#"{setup} && exec "$0" "$@""#)],
            args,
        ))
    }

    /// Returns the command `WRAPPER casebook ARGS` for this folder, without starting it.
    pub fn command_in(&self, wrapper: &[&str], args: &[&str]) -> Command {
        let inner = self.command(args);
        let mut command = Command::new(wrapper[0]);
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
            .args(&wrapper[1..])
            .arg(CASEBOOK)
            .args(args)
            .current_dir(self.root())
            .stdin(Stdio::null());
        command
    }

    /// Runs `casebook ARGS` in this folder, with the text `stdin` as its standard input.
    pub fn run_with(&self, args: &[&str], stdin: &str) -> Ran {
        let mut command = self.command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command that fails early has closed the pipe, which its output then shows.
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        child.wait_with_output().unwrap().into()
    }

    /// Runs `casebook run --format json ARGS` in this folder.
    pub fn judge(&self, args: &[&str]) -> Ran {
        self.run(&[&["run", "--format", "json"], args].concat())
    }
}

/// Returns the command `casebook ARGS` for the folder `dir`, without starting it. The command does
/// not inherit the test's variables for colour, for the target folder and for nextest.
pub fn casebook(dir: impl AsRef<Path>, args: &[&str]) -> Command {
    let mut command = Command::new(CASEBOOK);
    command.current_dir(dir).args(args).stdin(Stdio::null());
    for name in ["CARGO_TARGET_DIR", "CLICOLOR_FORCE", "NO_COLOR", "NEXTEST"] {
        command.env_remove(name);
    }
    // cargo puts its target folder on this path. Another test builds there, which would look to
    // `run --changed` like a changed library.
    if let Some(path) = std::env::var_os("LD_LIBRARY_PATH") {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let folders = std::env::split_paths(&path).filter(|folder| !folder.starts_with(target));
        command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap());
    }
    // Commands are then quoted alike on every system.
    command.env("SHELL", "sh");
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP,
    );
    command
}

/// Returns the names of the commands that `help`, the output of `casebook --help`, lists.
pub fn commands_in(help: &str) -> Vec<&str> {
    let listed = help.lines().take_while(|line| *line != "Options:");
    listed
        .filter_map(|line| line.strip_prefix("  ")?.split_whitespace().next())
        .collect()
}

/// Returns whether the back end under test is the one for Linux, and not the portable one or the
/// one for Windows.
pub fn sees_everything() -> bool {
    cfg!(target_os = "linux")
        && std::env::var_os("CASEBOOK_BACKEND").is_none_or(|backend| backend != "portable")
}

/// Returns the version of Landlock that the back end under test can use, or 0 if it can use none.
#[allow(unsafe_code)]
pub fn landlock_version() -> i64 {
    #[cfg(target_os = "linux")]
    if sees_everything() {
        // SAFETY: with this flag and no attributes, the call only returns the version.
        return unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) }.max(0);
    }
    0
}

/// Returns the text of a `runner.toml` under which imported programs run. The text turns the
/// sandbox off if this machine cannot confine the programs.
pub fn settings_for_imports() -> &'static str {
    if landlock_version() >= 3 {
        ""
    } else {
        "sandbox.enabled = false\n"
    }
}

/// Returns the `time_limit` setting for a dialogue in which each side waits for the other, and a
/// part of the message of its `TLE`. A back end that sees both sides wait ends the dialogue before
/// the limit, so the limit can be long there.
pub fn deadlock() -> (&'static str, &'static str) {
    if sees_everything() {
        ("time_limit = 60", "both waiting for input")
    } else {
        (
            "time_limit = 1",
            "does not show which was waiting for the other",
        )
    }
}

/// Returns whether the back end under test sees the CPU time of a solution's children while they
/// run. A back end that uses only POSIX calls does not see it.
pub fn sees_children() -> bool {
    sees_everything() || !cfg!(target_os = "linux")
}

/// Interrupts a running command, as Ctrl-C does.
#[cfg(unix)]
pub fn interrupt(command: &Child) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -INT {}", command.id())])).exits(0);
}

/// Interrupts a running command, as Ctrl-Break does. Windows cannot send Ctrl-C to one process
/// group.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn interrupt(command: &Child) {
    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
    // SAFETY: the call takes no pointer.
    let sent = unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, command.id()) };
    assert!(sent != 0, "{}", std::io::Error::last_os_error());
}

/// Returns the path of a shared archive that has been run once, so that its crates are built. The
/// archive is made once for each build of the executable.
fn warm_archive() -> &'static Path {
    static WARM: OnceLock<PathBuf> = OnceLock::new();
    WARM.get_or_init(|| {
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let root = shared.join("warm");
        let marker = shared.join("warm.lock");
        let mut lock = File::options()
            .create(true)
            .append(true)
            .open(&marker)
            .unwrap();
        lock.lock().unwrap();
        let build = format!("{:?}", fs::metadata(CASEBOOK).unwrap().modified().unwrap());
        if fs::read_to_string(&marker).unwrap() != build || !root.exists() {
            let _ = fs::remove_dir_all(&root);
            Ran::of(&mut casebook(shared, &["init", "warm"])).exits(0);
            Ran::of(&mut casebook(&root, &["run"])).exits(0);
            lock.set_len(0).unwrap();
            lock.write_all(build.as_bytes()).unwrap();
        }
        root
    })
}

/// Waits until `happened` returns true. The event must be certain to happen: the time limit only
/// keeps a failing test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(
            start.elapsed() < Duration::from_secs(180),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// This is the result of a command that has ended. When one of its assertions fails, the message
/// shows all the output of the command.
pub struct Ran {
    /// The exit code is `None` if a signal killed the command.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "exit {:?}\n--- stdout\n{}\n--- stderr\n{}",
            self.code, self.stdout, self.stderr
        )
    }
}

impl Ran {
    /// Runs the command to its end, and captures its output.
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// Asserts that the command ended with this exit code.
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{self}");
        self
    }

    /// Asserts that standard output or standard error contains this text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in: {self}"
        );
        self
    }

    /// Asserts that neither standard output nor standard error contains this text.
    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in: {self}"
        );
        self
    }

    /// Parses the standard output as JSON, and panics if it is not JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in: {self}"))
    }

    /// Returns `PROBLEM::CASE VERDICT` for each case of the JSON report.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let line = |case: &Value| {
            let [problem, name, verdict] =
                ["problem", "case", "verdict"].map(|key| case[key].as_str().unwrap());
            format!("{problem}::{name} {verdict}")
        };
        self.json()["cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// Returns `SOLUTION EARNED/OFFERED` for each entry of the JSON report's `problems`. A missing
    /// number is shown as `-`.
    #[track_caller]
    pub fn points(&self) -> Vec<String> {
        let line = |entry: &Value| {
            let [earned, offered] = ["score", "max_score"].map(|key| {
                entry[key]
                    .as_f64()
                    .map_or("-".into(), |points| points.to_string())
            });
            format!("{} {earned}/{offered}", entry["solution"].as_str().unwrap())
        };
        self.json()["problems"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// Asserts that the JSON report has exactly one case, that the case has this verdict, and that
    /// its message contains this text. Returns the case.
    #[track_caller]
    pub fn gives(&self, verdict: &str, message: &str) -> Value {
        let report = self.json();
        let [case] = &report["cases"].as_array().unwrap()[..] else {
            panic!("not one case in: {self}")
        };
        assert_eq!(case["verdict"], verdict, "{self}");
        assert!(
            case["message"].as_str().unwrap().contains(message),
            "no {message:?} in: {self}"
        );
        case.clone()
    }
}
