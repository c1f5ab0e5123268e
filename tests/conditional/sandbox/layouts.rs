//! Wherever the cases and the libraries lie, a solution gets the libraries and not the cases.

use std::os::unix::fs::symlink;

use libtest_mimic::Trial;

use crate::support::{Folder, Ran};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    let with = |program: &'static str, name: &str, body: fn()| {
        test(
            format!("sandbox::{name}"),
            &[Need::Sandbox, Need::Program(program)],
            body,
        )
    };
    vec![
        with(
            "python3",
            "no_library_opens_the_cases",
            no_library_opens_the_cases,
        ),
        with(
            "python3",
            "read_opens_only_cases_that_it_names",
            read_opens_only_cases_that_it_names,
        ),
        with(
            "python3",
            "a_folder_gets_no_copy_of_its_cases",
            a_folder_gets_no_copy_of_its_cases,
        ),
        with(
            "python3",
            "no_solution_imports_its_interactor",
            no_solution_imports_its_interactor,
        ),
        with(
            "python3",
            "libraries_are_found_beside_the_cases",
            libraries_are_found_beside_cases,
        ),
        with(
            "gcc",
            "a_source_includes_data_from_beside_it",
            a_source_includes_data,
        ),
    ]
}

/// A solution that imports `library`, and prints the file `answer`.
fn copier(folder: &Folder, answer: &str) -> String {
    format!(
        "import library\nprint(open({:?}).read())",
        folder.path(answer)
    )
}

/// Runs in `place` with `PYTHONPATH` on `libraries`.
fn judge(folder: &Folder, place: &str, libraries: &str, flags: &[&str]) -> Ran {
    let mut command = folder.command(&[&["run", "--format=json"], flags].concat());
    Ran::of(
        command
            .current_dir(folder.path(place))
            .env("PYTHONPATH", folder.path(libraries)),
    )
}

/// The solution is refused the answer, which it gets without the sandbox.
fn assert_only_the_answer_is_refused(judge: impl Fn(&[&str]) -> Ran) {
    judge(&[]).says("PermissionError").gives("RE", "");
    judge(&["--no-sandbox"]).gives("AC", "");
}

fn no_library_opens_the_cases() {
    let loose = Folder::empty();
    loose
        .write("1.in", "")
        .write("1.ans", "3")
        .write("library.py", "");
    loose.write("own/a.py", copier(&loose, "1.ans"));
    assert_only_the_answer_is_refused(|flags| {
        judge(
            &loose,
            ".",
            ".",
            &[&["--solution=own/a.py", "--cases=."], flags].concat(),
        )
    });

    for (cases, libraries) in [("data/secret", "."), ("cases/p/secret", "cases/p/secret")] {
        let archive = Folder::empty();
        archive
            .write("runner.toml", "")
            .write(&format!("{libraries}/library.py"), "");
        archive
            .write(&format!("{cases}/1.in"), "")
            .write(&format!("{cases}/1.ans"), "3");
        archive.write("cases/p/problem.toml", "solution = [{ file = 'a.py' }]");
        archive.write("cases/p/a.py", copier(&archive, &format!("{cases}/1.ans")));
        if !archive.path("cases/p/secret").exists() {
            symlink(archive.path(cases), archive.path("cases/p/secret")).unwrap();
        }
        assert_only_the_answer_is_refused(|flags| judge(&archive, ".", libraries, flags));
    }
}

fn read_opens_only_cases_that_it_names() {
    let archive = Folder::empty();
    archive
        .case("p/1", "", "3")
        .write("cases/p/problem.toml", "solution = [{ file = 'a.py' }]");
    let source = format!("import sys; sys.path.append({:?})\n", archive.root());
    archive.write("cases/p/a.py", source + &copier(&archive, "cases/p/1.ans"));
    archive
        .write("library.py", "")
        .write("runner.toml", "sandbox.read = ['.']");
    assert_only_the_answer_is_refused(|flags| archive.judge(flags));
    archive
        .write("runner.toml", "sandbox.read = ['.', 'cases/p']")
        .judge(&[])
        .gives("AC", "");
}

fn a_folder_gets_no_copy_of_its_cases() {
    let folder = Folder::empty();
    folder
        .write("own/tests/1.in", "")
        .write("own/tests/1.ans", "3")
        .write("own/data.txt", "3");
    let judge = |file: &str| {
        folder.write("own/main.py", format!("print(open({file:?}).read())"));
        folder.judge(&["--solution=own", "--cases=own/tests"])
    };
    judge("data.txt").gives("AC", "");
    judge("tests/1.ans")
        .says("FileNotFoundError")
        .gives("RE", "");
    judge(folder.path("own/tests/1.ans").to_str().unwrap())
        .says("PermissionError")
        .gives("RE", "");
}

fn no_solution_imports_its_interactor() {
    let archive = Folder::empty();
    let toml = "solution = [{ file = 'a.py' }]\n\
                interactor = { file = 'judge.py', protocol = 'testlib' }";
    archive
        .write("runner.toml", "")
        .case("p/1", "", "")
        .write("cases/p/problem.toml", toml);
    let interactor =
        "SECRET = '7'\nif __name__ == '__main__': exit(open(0).readline().strip() != SECRET)";
    archive.write("cases/p/judge.py", interactor);
    archive.write("cases/p/a.py", "from judge import SECRET\nprint(SECRET)");
    archive.judge(&[]).exits(1).says("PermissionError");
    archive.judge(&["--no-sandbox"]).gives("AC", "");
}

fn libraries_are_found_beside_cases() {
    let folder = Folder::empty();
    let elsewhere = Folder::empty();
    elsewhere
        .write("linked/one.py", "ONE = 1")
        .write("near/one.py", "ONE = 1");
    folder
        .write("library/one.py", "ONE = 1")
        .write("round/1.in", "")
        .write("round/1.ans", "3");
    symlink(elsewhere.path("linked"), folder.path("linked")).unwrap();
    let source = "import library.one, linked.one, near.one\n\
                  print(library.one.ONE + linked.one.ONE + near.one.ONE)";
    folder.write("round/own/a.py", source);
    symlink(elsewhere.path("near"), folder.path("round/own/near")).unwrap();
    judge(&folder, "round", ".", &["--solution=own/a.py", "--cases=."]).gives("AC", "");
}

fn a_source_includes_data() {
    let folder = Folder::empty();
    folder
        .write("own/1.in", "")
        .write("own/1.ans", "3")
        .write("own/table.txt", "3");
    folder.write("own/.private", "3").write("notes.txt", "3");
    for (name, verdict) in [
        ("table.txt", "AC"),
        ("1.ans", "CE"),
        (".private", "CE"),
        ("../notes.txt", "CE"),
    ] {
        let source = format!(
            "#include <stdio.h>\nint main(void) {{ printf(\"%d\",\n#include \"{name}\"\n); }}"
        );
        folder
            .write("own/a.c", source)
            .judge(&["--solution=own/a.c", "--cases=own"])
            .gives(verdict, "");
    }
}
