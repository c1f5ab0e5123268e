//! `casebook run --watch`, and a contest round from the browser to the bundle.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use crate::background::Background;
use crate::scripts::shell_problem;
use crate::support::{Folder, Ran, SUM, module, symlink, wait_until};

/// Saves as many editors do: under another name, which is then renamed.
fn save(folder: &Folder, path: &str, content: String) {
    folder.write(&format!("{path}.tmp"), content);
    fs::rename(folder.path(&format!("{path}.tmp")), folder.path(path)).unwrap();
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn watch_judges_what_changed_and_survives_what_breaks() {
    let folder = Folder::archive();
    folder
        .open_to_programs()
        .write("problems/_lib/mod.rs", "pub const EXTRA: i64 = 0;");
    folder
        .problem("alpha", &SUM.replace("a + b", "a + b + crate::lib::EXTRA"))
        .case("alpha/1", "1 2", "3");
    folder
        .problem("beta", SUM)
        .case("beta/1", "1 2", "3")
        .case("beta/2", "2 2", "5");
    let mut watch = Background::start(&folder, &["run", "--watch", "--time-limit=1h"]);
    watch.report_with("Failed: 2 AC, 1 WA in 2 problems");

    folder.write("cases/beta/2.ans", "4");
    let report = watch.report_with("Passed: 2 AC in 1 problem");
    assert!(
        report.find("AC   2") < report.find("AC   1") && report.contains("AC   2"),
        "{report}"
    );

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

    folder
        .case("new/gamma/1", "1 1", "2")
        .problem("new/gamma", SUM);
    assert!(
        watch
            .report_with("Passed: 1 AC in 1 problem")
            .contains("new/gamma")
    );
    save(
        &folder,
        "problems/_lib/mod.rs",
        "pub const EXTRA: i64 = 1;".into(),
    );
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
#[cfg_attr(windows, ignore = "it needs links")]
fn watch_follows_a_module_out_of_the_archive() {
    let folder = Folder::archive();
    let outside = Folder::empty();
    let set =
        |file: &str, value: &str| save(&outside, file, format!("pub const N: i64 = {value};"));
    let files = ["linked.rs", "far/named.rs", "dep/src/lib.rs"];
    for file in files {
        set(file, "0");
    }
    outside.write(
        "dep/Cargo.toml",
        "[package]\nname = 'dep'\nedition = '2024'",
    );
    let manifest = folder.read("problems/Cargo.toml");
    folder.write(
        "problems/Cargo.toml",
        format!("{manifest}dep.path = {:?}", outside.path("dep")),
    );
    let library = format!(
        "pub mod linked; #[path = {:?}] pub mod named;",
        outside.path(files[1])
    );
    folder.write("problems/_lib/mod.rs", library);
    symlink(
        outside.path(files[0]),
        folder.path("problems/_lib/linked.rs"),
    )
    .unwrap();
    let sum = SUM.replace(
        "a + b",
        "a + b + crate::lib::linked::N + crate::lib::named::N + dep::N",
    );
    folder.problem("alpha", &sum).case("alpha/1", "1 2", "3");
    folder.problem("beta", SUM).case("beta/1", "1 2", "3");

    // Nothing has ever been built, so only the compiler's words tell of this file.
    set(files[2], "(");
    let mut watch = Background::start(&folder, &["run", "--watch"]);
    watch.report_with("unclosed delimiter");
    set(files[2], "0");
    watch.report_with("Passed: 2 AC in 2 problems");
    for (index, file) in files.iter().enumerate() {
        set(file, "1");
        assert!(
            watch
                .report_with(&format!("found `{}`", 4 + index))
                .contains("in 2 problems")
        );
    }
    outside.remove("far");
    watch.report_with("couldn't read");
    set(files[1], "-2");
    watch.report_with("Passed: 2 AC in 2 problems");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn watch_follows_the_modules_of_a_file_that_comes_later() {
    let folder = shell_problem("");
    folder.open_to_programs();
    let args = ["run", "--watch", "--solution=new/a.rs", "--time-limit=1h"];
    let mut watch = Background::start(&folder, &args);
    watch.report_with("neither a file nor a solution");
    save(
        &folder,
        "new/a.rs",
        r#"mod m; fn main() { println!("{}", m::n()) }"#.into(),
    );
    watch.report_with("file not found for module");
    let set = |body: &str| {
        save(
            &folder,
            "new/m/mod.rs",
            format!("pub fn n() -> u8 {{ {body} }}"),
        )
    };
    set("3");
    watch.report_with("Passed: 1 AC");
    drop(watch);

    // This build comes from the cache.
    let mut watch = Background::start(&folder, &args);
    watch.report_with("Passed: 1 AC");
    let started = folder.path("started");
    set(&format!(
        "std::fs::write({started:?}, []).unwrap(); loop {{}}"
    ));
    wait_until("the endless solution runs", || started.exists());
    drop(watch);

    // The first run is cancelled too.
    let mut watch = Background::start(folder.remove("started"), &args);
    wait_until("the endless solution runs", || started.exists());
    set("4");
    watch.report_with("found `4`");
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn watch_sees_an_edit_during_the_build_that_first_reads_the_file() {
    let folder = shell_problem("");
    let build = r#"cp "$1" program; echo "program: $1" | sed 's/ /\\ /2g' > program.d
        echo 'echo 3' > "$1.new"; cmp -s "$1" "$1.new" || mv "$1.new" "$1""#;
    let part = folder
        .write("lib/part", "echo 4")
        .write("a.sh", "")
        .path("lib/part");
    let language = format!(
        "[languages.sh]\nextensions = ['sh']\nrun = ['sh', '{{exe}}']\n\
         build = ['sh', '-c', {build:?}, 'sh', {part:?}]"
    );
    folder.write("runner.toml", language).open_to_programs();
    let mut watch = Background::start(&folder, &["run", "--watch", "--solution=a.sh"]);
    assert!(watch.until("Watching for changes").contains("Passed: 1 AC"));
}

#[test]
fn a_round_goes_from_the_browser_to_a_file_that_a_judge_accepts() {
    let folder = Folder::archive();
    let mut listen = Background::start(&folder, &["listen", "--port=0"]);
    let banner = listen.until("\n");
    let port: u16 = banner
        .split(|character: char| !character.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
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
        write!(
            stream,
            "{head}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut status = [0; 10];
        stream.read_exact(&mut status).unwrap();
        assert_eq!(&status, b"HTTP/1.1 2");
    }
    wait_until("three problems are there", || {
        ["a", "b", "c"].iter().all(|letter| {
            folder
                .path(&format!("problems/codeforces/9001{letter}.rs"))
                .exists()
        })
    });
    listen.until("9001c");

    let mut watch = Background::start(&folder, &["run", "--watch"]);
    let opening = watch.report_with("These problems are not started");
    assert!(
        opening.contains("codeforces/9001a, codeforces/9001b, codeforces/9001c"),
        "{opening}"
    );
    assert!(!opening.contains("WA"), "{opening}");
    let path = "problems/codeforces/9001b.rs";
    save(
        &folder,
        path,
        folder.read(path).replace(
            "input.read();",
            "input.read::<i64>() + input.read::<i64>();",
        ),
    );
    assert!(
        watch
            .report_with("Passed: 1 AC in 1 problem")
            .contains("B. Two numbers")
    );

    folder.run(&["bundle", "9001b", "-o", "submit.rs"]).exits(0);
    Ran::of(
        Command::new("rustc")
            .args(["--edition=2021", "submit.rs"])
            .current_dir(folder.root()),
    )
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
    let commands = crate::support::commands_in(&help);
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

#[test]
#[cfg_attr(windows, ignore = "the current folder cannot be removed")]
fn watch_outlives_the_folder_that_it_was_started_in() {
    let folder = shell_problem("");
    let mut watch = Background::start(&folder, &["run", "--watch", "-C", "cases/p"]);
    watch.report_with("Passed: 1 AC");
    let toml = folder.read("cases/p/problem.toml");
    let solution = folder.read("cases/p/a.sh");
    folder.remove("cases/p");
    watch.report_with("cannot enter");
    folder
        .write("cases/p/problem.toml", toml)
        .write("cases/p/a.sh", solution);
    folder.case("p/1", "1 2", "3").case("p/2", "2 2", "4");
    watch.report_with("Passed: 2 AC");
}
