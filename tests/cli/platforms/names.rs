//! Names that one system has and another refuses, or does not tell apart.

use crate::import::zip;
use crate::support::{Folder, Ran, SUM};

fn ignores_letter_case(archive: &Folder) -> bool {
    archive.path("RUNNER.TOML").exists()
}

#[test]
fn a_name_that_windows_forbids_is_refused_there_and_warned_of_elsewhere() {
    let archive = Folder::archive();
    let code = if cfg!(windows) { 2 } else { 0 };
    archive
        .run(&["new", "round/aux"])
        .exits(code)
        .says("use a name such as `round/aux_`");
    archive
        .run(&["new", "a:b"])
        .exits(2)
        .says("is not a valid id");
    archive.run(&["new", "sum"]).exits(0).lacks("Windows");
    archive
        .run_with(&["add", "sum", "--name", "what?"], "1")
        .exits(code)
        .says("such as `what_`");
    archive
        .write("package/1.in", "1")
        .write("package/1.out", "1");
    archive
        .run(&["import", "package", "--as", "nul"])
        .exits(code)
        .says("such as `nul_`");
}

#[test]
fn an_import_gives_its_cases_names_that_every_system_has() {
    let archive = Folder::archive();
    zip(
        &archive,
        &[
            ("problem.yaml", "name: Odd"),
            ("data/secret/con/a:1.in", "1 2\n"),
            ("data/secret/con/a:1.ans", "3\n"),
            ("data/secret/more/1.in", "-> 2.in"),
            ("data/secret/more/1.ans", "3\n"),
            ("data/secret/more/2.in", "-> ../con/a:1.in"),
            ("data/secret/more/2.ans", "3\n"),
        ],
    );
    archive
        .run(&["import", "package.zip", "--as", "p"])
        .exits(0);
    let verdicts = archive.problem("p", SUM).judge(&[]).exits(0).verdicts();
    assert_eq!(
        verdicts,
        [
            "p::secret/con_/a_1 AC",
            "p::secret/more/1 AC",
            "p::secret/more/2 AC"
        ]
    );
}

#[test]
fn letter_case_means_the_same_on_every_file_system() {
    let archive = Folder::archive();
    archive
        .problem("round/sum", SUM)
        .case("round/sum/1", "1 2", "3");
    archive
        .run(&["run", "Round/Sum"])
        .exits(2)
        .says("did you mean `round/sum`");
    let code = if ignores_letter_case(&archive) { 2 } else { 0 };
    archive
        .run(&["new", "Round/other"])
        .exits(code)
        .says("spell a name in different letter case");

    archive.problem("Twin", SUM).case("twin/1", "1 2", "3");
    let said = if ignores_letter_case(&archive) {
        "cases/twin: this name differs from `Twin` only in letter case"
    } else {
        "no cases"
    };
    archive.run(&["run", "Twin"]).exits(2).says(said);
}

#[test]
fn a_rerun_command_is_quoted_for_the_shell_and_works_there() {
    let archive = Folder::archive();
    archive
        .problem("sum", SUM)
        .case("sum/it's 100%PATH% $1 & more", "1 2", "4");
    let rerun = |set: Option<&str>| {
        let mut run = archive.command(&["run", "--format=json"]);
        run.env_remove("SHELL")
            .env_remove("MSYSTEM")
            .env_remove("PROMPT")
            .envs(set.map(|name| (name, "set")));
        Ran::of(&mut run).gives("WA", "")["rerun"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        rerun(Some("MSYSTEM")),
        r"casebook run 'sum::it'\''s 100%PATH% $1 & more'"
    );
    if cfg!(windows) {
        assert_eq!(
            rerun(None),
            r#"casebook run "sum::it's 100%PATH% `$1 & more""#
        );
        assert_eq!(
            rerun(Some("PROMPT")),
            r#"casebook run "sum::it's 100"%"PATH"%" $1 & more""#
        );
    }
}
