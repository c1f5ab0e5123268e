//! What holds for every format: zips, links, bad input, and no file lost in silence.

use super::formats::polygon::POLYGON_FILES;
use super::*;
use crate::support::symlink;

#[test]
fn a_zip_may_have_a_top_folder_and_links() {
    for top in ["", "sum/"] {
        let folder = with_package(&[]);
        let names = ["problem.yaml", "data/sample/1.in", "data/secret/1.in"]
            .map(|path| format!("{top}{path}"));
        let link = (&*names[2], "-> ../sample/1.in");
        zip(
            &folder,
            &[
                (&names[0], ""),
                (&names[1], "1 2\n"),
                link,
                ("__MACOSX/x", ""),
            ],
        );
        import(&folder, "package.zip").0.says("2 cases");
        assert_eq!(folder.read("cases/p/secret/1.in"), "1 2\n");
        assert_eq!(fs::read_dir(folder.path("cases")).unwrap().count(), 1);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs links")]
fn nothing_outside_the_package_is_read_or_written() {
    let folder = with_package(&[ONE_CASE]);
    let outside = Folder::empty();
    let secret = outside.write("secret", "1").path("secret");
    let absolute = outside.path("x");
    let to_file = format!("-> {}", secret.display());
    let to_folder = format!("-> {}", outside.root().display());
    let zips: [(Files, &str); 6] = [
        (&[("../../../x", "")], "points outside"),
        (&[("..\\..\\..\\x", "")], "points outside"),
        (&[(absolute.to_str().unwrap(), "")], "points outside"),
        (&[("data/secret/1.in", &to_file)], "points outside"),
        (&[("link", &to_folder), ("link/x", "")], "at the link"),
        (&[("link", &to_folder), ("link/x", "-> y")], "at the link"),
    ];
    for (entries, message) in zips {
        zip(&folder, entries);
        refuse(&folder, "package.zip", message);
    }
    assert!(!folder.path("x").exists());
    assert_eq!(fs::read_dir(outside.root()).unwrap().count(), 1);

    let link = "package/data/secret/2.in";
    symlink(&secret, folder.path(link)).unwrap();
    refuse(&folder, "package", "2.in points outside");
    symlink(".", folder.remove(link).path("package/data/secret/loop")).unwrap();
    refuse(&folder, "package", "if a link forms a loop");
}

#[test]
fn bad_input_is_named_with_its_line() {
    let huge = "#".repeat(17 << 20);
    for (file, content, message) in [
        (
            "problem.yaml",
            "name: a\nlimits: [",
            "problem.yaml:3: this is not YAML",
        ),
        (
            "problem.yaml",
            "limits:\n  memory: lots",
            "problem.yaml:2: expected a size",
        ),
        (
            "problem.yaml",
            "problem_format_version: 2099-01",
            "problem.yaml:1: expected a version",
        ),
        ("problem.yaml", "type: guessing", "`guessing` is not one of"),
        (
            "problem.yaml",
            "validation: custom",
            "asks for an output validator",
        ),
        ("problem.yaml", &huge, "larger than 16 MiB"),
        (
            "data/testdata.yaml",
            "\noutput_validator_flags: lenient",
            "testdata.yaml:2: the default",
        ),
        (".timelimit", "0", ".timelimit:1: expected a time"),
    ] {
        refuse(
            &with_package(&[&[(file, content)], ONE_CASE]),
            "package",
            message,
        );
    }
    let folder = with_package(&[&[("notes.txt", ""), ("a.json", "{}"), ("a.zip", "PK\x03\x04")]]);
    refuse(&folder, "package", "not in a format");
    refuse(&folder, "package/a.json", "missing field `name` at line 1");
    refuse(&folder, "package/a.zip", "cannot unpack package/a.zip");
    refuse(&folder, "absent", "cannot read absent");
    refuse(
        &with_package(&[&[("info.toml", "timelimit = 2")]]),
        "package",
        "generate.py",
    );
}

const LIBRARY_CHECKER: Files = &[
    ("info.toml", ""),
    ("checker.cpp", ""),
    ("in/a.in", "1\n"),
    ("out/a.out", "1\n"),
];

const SUITE: Files = &[
    (
        "a.yml",
        "type: Batch\nextend: [{type: Text, path: ./a, in: /in/*.txt, out: /out/*.txt}]",
    ),
    ("a/in/x.txt", "1\n"),
    ("a/out/x.txt", "1\n"),
];

const OJ: Files = &[("test/a.in", "1\n"), ("test/a.out", "1\n")];

#[test]
fn what_run_refuses_is_refused_in_every_format() {
    let orphan = "this answer has no input";
    for (base, file, message) in [
        (ONE_CASE, "data/secret/2.ans", orphan),
        (ONE_CASE, "data/2.ans", orphan),
        (
            ONE_CASE,
            "data/secret/1.out",
            "this answer differs from `1.ans`",
        ),
        (OJ, "test/c.out", orphan),
        (
            &[("d.in", ""), ("d.ans", "1\n")],
            "d.out",
            "this answer differs from `d.ans`",
        ),
        (OJ, "test/a.in.txt", "`a.in` has the same case name"),
        (POLYGON_FILES, "tests/03.a", orphan),
        (LIBRARY_CHECKER, "out/b.out", orphan),
        (SUITE, "a/out/y.txt", orphan),
    ] {
        let folder = with_package(&[base, &[(file, "9\n")]]);
        refuse(&folder, "package", &format!("package/{file}: {message}"));
    }
}

#[test]
fn files_that_are_not_taken_are_named_in_every_format() {
    for (base, file) in [
        (ONE_CASE, "data/secret/2.input"),
        (ONE_CASE, "data/secret/-2.in"),
        (ONE_CASE, "data/secret/testdata.yml"),
        (ONE_CASE, "data/secret/1.in.part00"),
        (OJ, "test/b.txt"),
        (POLYGON_FILES, "tests/03"),
        (LIBRARY_CHECKER, "in/b.txt"),
        (SUITE, "a/in/y.in"),
    ] {
        import(&with_package(&[base]), "package")
            .0
            .lacks("not part of any case");
        let folder = with_package(&[base, &[(file, "9\n")]]);
        import(&folder, "package")
            .0
            .says(&format!("not part of any case: {file}\n"));
    }
}

#[test]
fn every_case_that_can_be_paired_is_taken() {
    // A package, an input and an answer to add to it, and the case that they make.
    let packages: [(Files, _, _, _); 7] = [
        (ONE_CASE, "data/1.in", "data/1.ans", "1"),
        (
            ONE_CASE,
            "data/secret/2.IN",
            "data/secret/2.out",
            "secret/2",
        ),
        (OJ, "test/big/1.in", "test/big/1.out", "big/1"),
        (OJ, "test/b.IN", "test/b.OUT", "b"),
        (OJ, "a.in", "a.ans", "a"),
        (
            &[("in/a.txt", ""), ("out/a.txt", "")],
            "in/b.txt",
            "out/b.txt",
            "b",
        ),
        (
            &[("top/in/a.txt", ""), ("top/out/a.txt", "")],
            "top/input3.txt",
            "top/output3.txt",
            "3",
        ),
    ];
    for (base, input, answer, case) in packages {
        let folder = with_package(&[base, &[(input, "7\n"), (answer, "8\n")]]);
        import(&folder, "package")
            .0
            .says("2 cases")
            .lacks("left out");
        let read = |extension| folder.read(&format!("cases/p/{case}.{extension}"));
        assert_eq!(read("in") + &read("ans"), "7\n8\n");
    }
}

#[test]
fn builds_and_other_packages_are_not_taken_for_cases() {
    let work: Files = &[
        ("a.out", "\x7fELF"),
        ("main.cpp", ""),
        ("target/CACHEDIR.TAG", ""),
        ("target/1", ""),
    ];
    import(&with_package(&[OJ, work]), "package")
        .0
        .says("1 case,")
        .lacks("left out");
    let contest: Files = &[
        ("a/problem.yaml", ""),
        ("a/data/1.in", ""),
        ("b/problem.xml", ""),
    ];
    refuse(
        &with_package(&[contest]),
        "package",
        "contains packages; choose one of a, b",
    );
}

#[test]
fn unknown_keys_are_named_with_the_nearest_real_one() {
    let says = |ran: &Ran, file: &str, key: &str, real: &str| {
        ran.says(&format!(
            "{file}: the unknown key `{key}` was ignored; did you mean `{real}`?"
        ));
    };
    let kattis: Files = &[
        (
            "problem.yaml",
            "validator_flag: x\nlicense: cc0\nlimits: {memmory: 64, code: 128}",
        ),
        (
            "data/secret/testdata.yaml",
            "acept_score: 3\non_reject: break",
        ),
    ];
    let (ran, _) = import(&with_package(&[kattis, ONE_CASE]), "package");
    says(&ran, "problem.yaml", "validator_flag", "validator_flags");
    says(&ran, "problem.yaml", "memmory", "memory");
    says(&ran, "secret/testdata.yaml", "acept_score", "accept_score");
    ran.lacks("`license`").lacks("`code`").lacks("`on_reject`");

    let suite = "type: Batch\nmtach: Exact\n\
        cases: [{in: a, outt: b, match: {Float: {relative_eror: 1}}}]";
    let (ran, _) = import(&with_package(&[&[("a.yml", suite)]]), "package/a.yml");
    says(&ran, "a.yml", "mtach", "match");
    says(&ran, "a.yml", "outt", "out");
    says(&ran, "a.yml", "relative_eror", "relative_error");
}

#[test]
fn an_empty_suite_and_a_broken_zip_are_explained() {
    let folder = with_package(&[&[("e.yml", "")]]);
    refuse(
        &folder,
        "package/e.yml",
        "package/e.yml:1: expected `type: Batch`",
    );
    zip(&folder, ONE_CASE);
    let whole = fs::read(folder.path("package.zip")).unwrap();
    let mut damaged = whole.clone();
    damaged[30 + ONE_CASE[0].0.len() + 1] ^= 0x55;
    for bytes in [&whole[..2], &whole[..whole.len() / 2], &damaged] {
        refuse(
            folder.write("package.zip", bytes),
            "package.zip",
            "incomplete or damaged",
        );
    }
}

#[test]
fn an_import_replaces_nothing() {
    let folder = with_package(&[ONE_CASE]);
    folder.case("mine/1", "5 5\n", "10\n");
    for (id, message) in [
        ("mine", "already exists"),
        ("mine/1", "inside"),
        ("../x", "not a valid id"),
    ] {
        folder
            .run(&["import", "package", "--as", id])
            .exits(2)
            .says(message);
    }
    assert_eq!(fs::read_dir(folder.path("cases/mine")).unwrap().count(), 2);
    assert_eq!(folder.read("cases/mine/1.ans"), "10\n");
}

#[test]
fn a_package_may_have_files_beside_it_and_its_python_solutions_stand_alone() {
    let folder = with_package(&[]);
    let accepted = "p/submissions/accepted";
    let wrong = "p/submissions/wrong_answer";
    let programs = [
        format!("{accepted}/a.py"),
        format!("{accepted}/re.py"),
        format!("{wrong}/b.py"),
    ];
    let mut entries = vec![("README.md", ""), ("p/problem.yaml", "")];
    entries.extend([("p/data/secret/1.in", "1"), ("p/data/secret/1.ans", "1")]);
    entries.extend(programs.iter().map(|path| (path.as_str(), "print(1)")));
    zip(&folder, &entries);
    let config = import(&folder, "package.zip").1;
    let files = config["solution"]
        .as_array()
        .unwrap()
        .iter()
        .map(|solution| solution["file"].as_str().unwrap());
    let files: Vec<_> = files
        .map(|file| file.trim_start_matches("submissions/"))
        .collect();
    assert_eq!(
        files,
        [
            "accepted/a-py/a.py",
            "accepted/re-py/re.py",
            "wrong_answer/b.py"
        ]
    );
    assert_eq!(
        folder.read("cases/p/submissions/accepted/re-py/re.py"),
        "print(1)"
    );
}
