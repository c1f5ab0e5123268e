//! Nothing outlives its case, however the case or the runner ends.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::{Folder, Ran, SUM, wait_until};
use crate::verdicts::fixture;

/// `casebook run ARGS`, with a temporary folder of its own and a mark that its descendants inherit.
fn marked(archive: &Folder, args: &[&str]) -> Command {
    fs::create_dir_all(archive.path("tmp")).unwrap();
    archive.write(
        "runner.toml",
        "sandbox = { write = ['.'], env = ['LITTERED'] }",
    );
    let mut command = archive.command(&[&["run"], args].concat());
    command
        .env("TMPDIR", archive.path("tmp"))
        .env("LITTERED", archive.path("littered"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The marked processes, and the files in their temporary folder.
fn leftovers(archive: &Folder) -> Vec<String> {
    let mark = format!("LITTERED={}", archive.path("littered").display());
    let paths = |folder| {
        fs::read_dir(folder)
            .unwrap()
            .flatten()
            .map(|entry| entry.path())
    };
    let processes = paths("/proc".into()).filter(|process| {
        let environment = fs::read(process.join("environ")).unwrap_or_default();
        environment
            .split(|&byte| byte == 0)
            .any(|variable| variable == mark.as_bytes())
    });
    processes
        .chain(paths(archive.path("tmp")))
        .map(|path| path.display().to_string())
        .collect()
}

fn signal(runner: &Child, name: &str) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -{name} {}", runner.id())])).exits(0);
}

/// A runner that has judged one solution, and whose second has littered and will not end.
fn stuck_runner(archive: &Folder, format: &str) -> Child {
    let _ = fs::remove_file(archive.path("littered"));
    let mut command = marked(
        archive,
        &["children", "-j1", "--time-limit=200", "--format", format],
    );
    command.args([
        "--solution=main",
        "--solution=litters_and_loops",
        "--solution=litters",
    ]);
    let runner = command.spawn().unwrap();
    wait_until("the solution has littered", || {
        archive.path("littered").exists()
    });
    // The runner, a host, the solution, three sleepers and a folder.
    wait_until("the litter shows", || leftovers(archive).len() >= 7);
    runner
}

#[test]
fn nothing_outlives_a_case_or_the_runner() {
    let archive = fixture();
    let mut command = marked(&archive, &["children", "-j1", "--format=json"]);
    command.args([
        "--solution=litters",
        "--solution=litters_and_loops",
        "--solution=main",
    ]);
    let verdicts = Ran::of(&mut command).exits(1).verdicts();
    assert_eq!(
        verdicts,
        ["children::1 AC", "children::1 TLE", "children::1 AC"]
    );
    assert_eq!(leftovers(&archive), [""; 0]);

    let runner = stuck_runner(&archive, "human");
    signal(&runner, "INT");
    let interrupted = Ran::from(runner.wait_with_output().unwrap());
    interrupted
        .exits(130)
        .says("1 of 1 passed")
        .says("Interrupted: 1 AC, 2 SKIP");
    assert_eq!(leftovers(&archive), [""; 0]);

    let runner = stuck_runner(&archive, "json");
    signal(&runner, "TERM");
    let terminated = Ran::from(runner.wait_with_output().unwrap());
    assert_eq!(terminated.exits(143).json()["interrupted"], true);
    assert_eq!(
        terminated.verdicts(),
        ["children::1 AC", "children::1 SKIP", "children::1 SKIP"]
    );
    assert_eq!(leftovers(&archive), [""; 0]);

    let mut runner = stuck_runner(&archive, "human");
    runner.kill().unwrap();
    runner.wait().unwrap();
    wait_until("the host has cleared up", || leftovers(&archive).is_empty());
}

#[test]
fn suspending_the_runner_costs_a_solution_nothing() {
    // It stops its host's parent, the runner, and then blocks on a pipe that nobody empties.
    let suspend = r#"
        let host = std::os::unix::process::parent_id();
        let script = format!("kill -STOP $(cut -d ' ' -f 4 /proc/{host}/stat); : >\"$LITTERED\"");
        std::process::Command::new("sh").args(["-c", &script]).status().unwrap();
        out.bytes(&vec![b' '; 2 << 20]);"#;
    let archive = Folder::archive();
    archive
        .problem("sum", &format!("{suspend}{SUM}"))
        .case("sum/1", "1 2", "3");
    let flags = ["--time-limit=0.5", "--format=json", "--no-sandbox"];
    let runner = marked(&archive, &flags).spawn().unwrap();
    wait_until("the runner is stopped", || {
        archive.path("littered").exists()
    });
    std::thread::sleep(Duration::from_secs(2));
    signal(&runner, "CONT");
    let case = Ran::from(runner.wait_with_output().unwrap())
        .exits(0)
        .gives("AC", "");
    assert!(
        case["wall_ms"].as_f64().unwrap() > 1500.0,
        "it never passed the deadline: {case:#}"
    );
}

#[test]
fn a_closed_pipe_or_a_full_disk_ends_a_command_cleanly() {
    let archive = fixture();
    let closed_pipe = || std::io::pipe().unwrap().1;
    let full_disk = || File::create("/dev/full").unwrap();
    for format in ["human", "json"] {
        let run = || {
            marked(
                &archive,
                &["children", "--solution=litters", "--format", format],
            )
        };
        assert_eq!(Ran::of(run().stdout(closed_pipe())).exits(141).stderr, "");
        Ran::of(run().stdout(full_disk()))
            .exits(2)
            .says("error: cannot write the report: No space left on device")
            .lacks("panicked");
        assert_eq!(leftovers(&archive), [""; 0]);
    }
    assert_eq!(
        Ran::of(archive.command(&["list"]).stdout(closed_pipe()))
            .exits(141)
            .stderr,
        ""
    );
    Ran::of(marked(&archive, &["nothing"]).stderr(full_disk())).exits(2);

    let input = File::open(archive.path("cases/children/1.in")).unwrap();
    let mut solve = archive.command(&["solve", "children"]);
    solve
        .current_dir(archive.path("tmp"))
        .stdin(input)
        .stdout(full_disk());
    Ran::of(&mut solve)
        .exits(1)
        .says("cannot write the output: No space left on device");
}

#[test]
fn each_of_many_brief_cases_has_every_core() {
    let archive = Folder::archive();
    let cores = std::thread::available_parallelism().unwrap().to_string();
    // The second host is started by a thread that the cases of the first have held.
    for problem in ["p", "q"] {
        archive.problem(
            problem,
            r#"println!("{}", std::thread::available_parallelism().unwrap());"#,
        );
        for case in 0..40 {
            archive.case(&format!("{problem}/{case}"), "", &cores);
        }
    }
    archive.run(&["run", "-j1"]).exits(0).says("80 AC");
}
