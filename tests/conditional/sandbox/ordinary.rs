//! Ordinary work in the sandbox, the hints and grants for what is not, and each command's use of it.

use std::net::TcpListener;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::json;

use crate::support::{Folder, Ran, SUM, module, named};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    let in_python = |name: &str, body: fn()| {
        test(
            format!("sandbox::{name}"),
            &[Need::Sandbox, Need::Program("python3")],
            body,
        )
    };
    vec![
        in_python("python_has_its_usual_tools", python_has_its_usual_tools),
        in_python("a_virtual_environment_works", a_virtual_environment_works),
        in_python(
            "a_hint_names_the_key_that_allows_it",
            a_hint_names_the_key_that_allows_it,
        ),
        in_python("a_silent_refusal_gets_a_hint", a_silent_refusal_gets_a_hint),
        in_python(
            "solve_ends_as_its_solution_does",
            solve_ends_as_its_solution_does,
        ),
        in_python("a_hint_changes_no_verdict", a_hint_changes_no_verdict),
        in_python(
            "an_interactor_keeps_its_secret",
            an_interactor_keeps_its_secret,
        ),
        in_python(
            "imports_reach_no_source_of_the_user",
            imports_reach_no_source_of_the_user,
        ),
        test(
            "sandbox::a_script_starts_the_users_scorer",
            &[Need::Sandbox],
            script_starts_scorer,
        ),
        test(
            "sandbox::a_passed_variable_causes_a_build",
            &[Need::Sandbox],
            variable_causes_build,
        ),
        test(
            "sandbox::every_command_confines_every_role",
            &[Need::Sandbox],
            every_command,
        ),
    ]
}

/// An archive whose problem `p` has this solution, and the case `1 2` with the answer `3`.
fn with_solution(source: &str) -> Folder {
    let folder = Folder::empty();
    folder
        .write("runner.toml", "")
        .case("p/1", "1 2\n", "3\n")
        .write("cases/p/a.py", source);
    folder.write(
        "cases/p/problem.toml",
        "time_limit = 30\nsolution = [{ file = 'a.py' }]",
    );
    folder
}

fn python_has_its_usual_tools() {
    let source = r#"
import ctypes, mmap, multiprocessing, os, resource, shutil, subprocess, sys, tempfile
if __name__ == "__main__":
    assert mmap.mmap(0, 0, prot=mmap.PROT_READ)[:] == b"1 2\n"
    assert open("/dev/stdin").read() == "1 2\n"
    sys.stdin.buffer.seek(2)
    assert input() == "2"
    with tempfile.TemporaryDirectory() as folder:
        with open(folder + "/tool", "w") as tool:
            tool.write('#!/bin/sh\necho 3 > /dev/stdout; echo said > /dev/stderr')
        os.chmod(folder + "/tool", 0o700)
        shutil.copy2(folder + "/tool", "copy")
    assert ctypes.CDLL(None).tmpfile() != 0
    with tempfile.TemporaryFile() as file:
        file.write(b"kept")
        file.seek(0)
        assert file.read() == b"kept"
    child = subprocess.Popen(["sleep", "100"])
    for process in os.getpid(), child.pid:
        os.sched_setaffinity(process, os.sched_getaffinity(0))
        os.setpriority(os.PRIO_PROCESS, process, os.getpriority(os.PRIO_PROCESS, 0))
        resource.prlimit(process, resource.RLIMIT_CORE, (0, 0))
    child.kill()
    for method in "fork", "forkserver", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map(abs, [-1, -2]) == [1, 2]
    subprocess.run(["./copy"], check=True)
"#;
    let folder = with_solution(source);
    folder.judge(&[]).gives("AC", "");
    folder.run(&["solve", "p::1"]).exits(0).says("said");
}

fn a_virtual_environment_works() {
    let folder = with_solution("import three\nprint(three.THREE)");
    let home = Folder::empty();
    Ran::of(
        Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(home.root()),
    )
    .exits(0);
    let version = home
        .path("lib")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .file_name();
    home.write(
        &format!("lib/{}/site-packages/three.py", version.display()),
        "THREE = 3",
    );
    let path = format!(
        "{}:{}",
        home.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    Ran::of(folder.command(&["run", "--format=json"]).env("PATH", path)).gives("AC", "");
}

fn a_hint_names_the_key_that_allows_it() {
    let home = Folder::empty();
    home.write("data.txt", "3")
        .write("pylib/three.py", "THREE = 3");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let connect = format!("import socket; socket.create_connection(('127.0.0.1', {port}))");
    for (act, hint, grant) in [
        (
            "open('HOME/data.txt')",
            "add the path to `read` or `write`",
            "read = ['~/data.txt']",
        ),
        (
            "open('HOME/log', 'w')",
            "add the path to `read` or `write`",
            "write = ['~']",
        ),
        (
            "import os; os.chmod('HOME/data.txt', 0o600)",
            "`write`",
            "write = ['~/data.txt']",
        ),
        (
            "import sys; sys.path.append('HOME/pylib'); import three",
            "add the folder to `read`",
            "read = ['~/pylib']",
        ),
        (
            "import os; os.environ['TOKEN']",
            "add the name to `env`",
            "env = ['TOKEN']",
        ),
        (&connect, "set `network = true`", "network = true"),
        (
            "import os; os.sched_setaffinity(os.getppid(), os.sched_getaffinity(0))",
            "set `enabled = false`",
            "enabled = false",
        ),
        (
            "import os; os.kill(os.getppid(), 0)",
            "set `enabled = false`",
            "enabled = false",
        ),
    ] {
        let source = act.replace("HOME", home.root().to_str().unwrap()) + "\nprint(3)";
        let folder = with_solution(&source);
        let judge = || {
            let mut command = folder.command(&["run", "--format=json"]);
            Ran::of(command.env("TOKEN", "secret").env("HOME", home.root()))
        };
        judge()
            .says(hint)
            .says("under [sandbox] in runner.toml")
            .gives("RE", "");
        folder.write("runner.toml", format!("[sandbox]\n{grant}"));
        let allowed = judge();
        allowed.gives("AC", "");
        if grant == "network = true" {
            assert_eq!(allowed.json()["sandbox"], json!(["files", "processes"]));
        }
    }
}

fn a_silent_refusal_gets_a_hint() {
    let home = Folder::empty();
    home.write("data.txt", "3");
    let opens = format!(
        "try: print(open({:?}).read())\nexcept OSError: pass",
        home.path("data.txt")
    );
    for (source, hint) in [
        (
            "import os; print(os.getenv('THREE', 0))",
            "add the name to `env`",
        ),
        (&opens, "add the path to `read`"),
    ] {
        let folder = with_solution(source);
        let mut command = folder.command(&["run", "--format=json"]);
        Ran::of(command.env("THREE", "3"))
            .says(hint)
            .gives("WA", "");
    }
    let honest = with_solution("import os; print(os.getenv('PATH'))").judge(&[]);
    assert!(
        !honest.gives("WA", "").to_string().contains("sandbox"),
        "{honest}"
    );
}

fn solve_ends_as_its_solution_does() {
    let solve = |source: &str| {
        let folder = with_solution(source);
        folder.command(&["solve", "p::1"]).output().unwrap()
    };
    let quiet = solve("print(3)");
    assert_eq!(
        (quiet.status.code(), &*quiet.stdout, &*quiet.stderr),
        (Some(0), &b"3\n"[..], &b""[..])
    );
    assert_eq!(
        solve("import os; os.abort()").status.signal(),
        Some(libc::SIGABRT)
    );
    for (source, code, hint) in [
        ("exit(7)", 7, "--no-sandbox"),
        ("import socket; socket.socket()", 1, "`network = true`"),
    ] {
        let failed = solve(source);
        assert_eq!(failed.status.code(), Some(code));
        assert!(
            String::from_utf8_lossy(&failed.stderr).contains(hint),
            "{failed:?}"
        );
    }
    // Whoever follows a hint among loose files has made an archive of their folder.
    let loose = Folder::empty();
    loose
        .write("runner.toml", "sandbox.read = ['a.py']")
        .write("a.py", "print(3)");
    loose.run(&["solve", "--solution=a.py"]).exits(0).says("3");
}

fn variable_causes_build() {
    let folder = Folder::empty();
    folder
        .case("p/1", "", "3")
        .write("cases/p/problem.toml", "solution = [{ file = 'a' }]");
    folder.write(
        "cases/p/a/build",
        "#!/bin/sh\nprintf '#!/bin/sh\\necho %s' \"$V\" > run; chmod +x run",
    );
    for (names, value, verdict) in [
        ("", "3", "WA"),
        ("'V'", "3", "AC"),
        ("'V'", "4", "WA"),
        ("'V'", "3", "AC"),
        ("", "3", "WA"),
    ] {
        folder.write("runner.toml", format!("sandbox.env = [{names}]"));
        Ran::of(folder.command(&["run", "--format=json"]).env("V", value)).gives(verdict, "");
    }
}

fn a_hint_changes_no_verdict() {
    let survivor = "import socket, sys\ntry: socket.socket()\n\
                    except OSError as error: print(error, file=sys.stderr)\nprint(3)";
    with_solution(survivor).judge(&[]).exits(0).gives("AC", "");
    let pretender = "import sys; print('Permission denied', file=sys.stderr); print(4)";
    with_solution(pretender)
        .judge(&[])
        .exits(1)
        .gives("WA", "expected `3`, found `4`");
}

/// The solution looks in the folders and the open files of the other programs of its own command.
fn an_interactor_keeps_its_secret() {
    let snoop = r#"
import glob, os
input()
def parent(process):
    try: return open(process + "/stat").read().rsplit(")")[-1].split()[1]
    except OSError: return None
runner = parent(f"/proc/{os.getppid()}")
relatives = [it for it in glob.glob("/proc/[0-9]*") if parent(f"/proc/{parent(it)}") == runner]
places = {
    "folder": glob.glob("../*/note"),
    "proc": [path for it in relatives for path in glob.glob(it + "/cwd/note")],
    "input": [path for it in relatives for path in glob.glob(it + "/fd/*") if os.path.isfile(path)],
}
def has_secret(path):
    try: return open(path, "rb").read(3) == b"1 2"
    except OSError: return False
print("found", *(name for name, paths in places.items() if any(map(has_secret, paths))), ".")
"#;
    let interactor = "import shutil, sys\nshutil.copy(sys.argv[1], 'note')\n\
                      print('go', flush=True)\nprint(input(), file=sys.stderr)";
    let folder = with_solution(snoop);
    let table = "\ninteractor = { file = 'judge.py', protocol = 'testlib' }";
    folder.write(
        "cases/p/problem.toml",
        folder.read("cases/p/problem.toml") + table,
    );
    folder.write("cases/p/judge.py", interactor);
    let temporary = Folder::empty();
    let judge = |flags: &[&str]| {
        let mut command = folder.command(&[&["run", "--format=json"], flags].concat());
        Ran::of(command.env("TMPDIR", temporary.root()))
    };
    judge(&[]).gives("AC", "found .");
    judge(&["--no-sandbox"]).gives("AC", "found folder proc input .");
}

fn imports_reach_no_source_of_the_user() {
    let folder = with_solution("");
    folder.write("cases/mine.py", "print(3)");
    std::fs::remove_file(folder.path("cases/p/a.py")).unwrap();
    folder.write("cases/a.py", "import mine");
    folder.write("cases/p/problem.toml", "solution = [{ file = '../a.py' }]");
    folder.judge(&[]).gives("AC", "");
    folder.write(
        "cases/p/problem.toml",
        "imported = true\nsolution = [{ file = '../a.py' }]",
    );
    folder.judge(&[]).gives("RE", "");
}

fn script_starts_scorer() {
    let home = Folder::empty();
    home.write(
        "tools/vis",
        "#!/bin/sh\necho Score = $(cat \"$2\") && echo picture > vis.html",
    );
    Ran::of(Command::new("chmod").arg("+x").arg(home.path("tools/vis"))).exits(0);
    let folder = Folder::empty();
    let toml = "objective = 'max'\nsolution = [{ file = 'a' }]\n\
                checker = { file = 'vis', protocol = 'ahc' }";
    folder
        .write("runner.toml", "")
        .write("cases/p/problem.toml", toml)
        .write("cases/p/1.in", "");
    folder.write("cases/p/a/run", "#!/bin/sh\necho 7");
    folder.write(
        "cases/p/vis/run",
        format!("#!/bin/sh\nexec {:?} \"$@\"", home.path("tools/vis")),
    );
    assert_eq!(folder.judge(&[]).gives("AC", "")["score"], 7.0);
}

/// Each program of the problem panics if it can read a file of the user's or remove a folder, or
/// if it cannot move and remove what is its own.
fn every_command() {
    let home = Folder::empty();
    std::fs::create_dir(home.path("empty")).unwrap();
    let guard = format!(
        r#"use std::fs;
        assert!(fs::read({:?}).is_err() && fs::remove_dir({:?}).is_err());
        fs::create_dir_all("a/b").and(fs::rename("a/b", "c")).unwrap();
        fs::remove_dir("a").and(fs::remove_dir("c")).unwrap();"#,
        home.path("secret"),
        home.path("empty"),
    );
    home.write("secret", "");
    let source = format!(
        "{}{}
        register!(generator = |rng, _, out| {{ {guard} out.words([rng.range(0..9), 1]) }});
        register!(validator = |input| {{ {guard} input.read::<(u8, u8)>(); Ok(()) }});
        register!(checker = |_, output, answer| {{
            {guard}
            ensure!(output.read::<u8>() == answer.read::<u8>(), \"wrong\");
            Ok(())
        }});",
        module(&format!("{guard} {SUM}")),
        named("brute", &format!("{guard} {SUM}"), ""),
    );
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", source)
        .case("p/1", "1 2\n", "3\n");
    for command in [
        "run p",
        "bench p --runs=2",
        "stress p --iterations=3 --no-save",
        "verify p",
        "record p --replace",
        "solve p::1",
        "bundle p",
    ] {
        let mut args: Vec<&str> = command.split(' ').collect();
        archive.run(&args).exits(0);
        args.push("--no-sandbox");
        let free = archive.run(&args);
        assert_ne!(free.code, Some(0), "{command}: {free}");
        free.says("assertion failed");
    }
    archive.run(&["harness"]).exits(0).says("p::1 ... ok");
    archive.write("runner.toml", "sandbox.enabled = false");
    archive.run(&["harness"]).says("p::1 ... FAILED");
}
