//! `casebook import`. Packages whose programs have to be built are in `conditional/packages.rs`.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;

use toml::{Table, Value, toml};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Folder, Ran};

type Files<'a> = &'a [(&'a str, &'a str)];

const ONE_CASE: Files = &[("data/secret/1.in", "1 2\n"), ("data/secret/1.ans", "3\n")];

/// An archive with no crates, and these files in its folder `package`. The first of a name stays.
fn with_package(files: &[Files]) -> Folder {
    let folder = Folder::empty();
    folder.write("runner.toml", "");
    for (path, content) in files.concat().iter().rev() {
        folder.write(&format!("package/{path}"), content);
    }
    folder
}

/// Imports `path` as `p`, checks that the runner can load it, and returns its `problem.toml`.
#[track_caller]
fn import(folder: &Folder, path: &str) -> (Ran, Table) {
    let ran = folder.run(&["import", path, "--as", "p"]);
    ran.exits(0);
    folder.run(&["list"]).exits(0).lacks("error");
    (ran, folder.read("cases/p/problem.toml").parse().unwrap())
}

/// Asserts that the import fails with this message, and leaves nothing.
#[track_caller]
fn refuse(folder: &Folder, path: &str, message: &str) {
    folder.run(&["import", path, "--as", "new/p"]).exits(2).says(message);
    assert_eq!(fs::read_dir(folder.path("cases")).into_iter().flatten().count(), 0);
}

/// Asserts that `actual` has every key of `expected`, with the same value.
#[track_caller]
fn assert_has(actual: &Table, expected: Table) {
    for (key, value) in &expected {
        assert_eq!(actual.get(key), Some(value), "`{key}` in:\n{actual}");
    }
}

/// Writes `package.zip`. A content that starts with `-> ` makes a link.
fn zip(folder: &Folder, entries: Files) {
    let mut zip = ZipWriter::new(File::create(folder.path("package.zip")).unwrap());
    for (name, content) in entries {
        if let Some(target) = content.strip_prefix("-> ") {
            zip.add_symlink(name, target, SimpleFileOptions::default()).unwrap();
        } else {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
    }
    zip.finish().unwrap();
}

#[test]
fn a_legacy_package_keeps_its_limits_points_and_flags() {
    let folder = with_package(&[&[
        (
            "problem.yaml",
            "name: Sum\ntype: scoring\nvalidator_flags: case_sensitive\nlimits: {memory: 64}",
        ),
        (".timelimit", "1.5\n"),
        ("data/testdata.yaml", "grader_flags: min\noutput_validator_flags: float_tolerance 1e-6"),
        ("data/secret/testdata.yaml", "grader_flags: sum"),
        ("data/secret/a/testdata.yaml", "accept_score: 30\ngrader_flags: min"),
        ("data/secret/a/1.in", "1 2\n"),
        ("data/secret/a/1.ans", "3\n"),
        ("data/secret/b/testdata.yaml", "accept_score: 35\noutput_validator_flags: ''"),
        ("data/secret/b/2.in", "2 2\n"),
        ("data/secret/b/2.ans", "4\n"),
    ]]);
    for file in ["1.in", "1.ans"] {
        symlink(format!("../a/{file}"), folder.path(&format!("package/data/secret/b/{file}")))
            .unwrap();
    }
    let (ran, config) = import(&folder, "package");
    ran.says("all or none here: secret/b").lacks("no time limit");
    let expected = toml! {
        format = 1
        title = "Sum"
        time_limit = "1500ms"
        memory_limit = "64MiB"
        raw_files = true
        group = [
            { name = "secret/a", points = 30, compare = "tokens", ignore_case = false, tolerance = 1e-6 },
            { name = "secret/b", points = 70, compare = "tokens", ignore_case = false, tolerance = "none" },
        ]
    };
    assert_eq!(config, expected);

    folder.remove("package").write("a.rs", r#"fn main() { println!("3.0") }"#);
    let verdicts = folder.judge(&["p", "--solution", "a.rs"]).verdicts();
    assert_eq!(verdicts, ["p::secret/a/1 AC", "p::secret/b/1 WA", "p::secret/b/2 WA"]);
}

#[test]
fn submissions_are_expected_to_get_their_folders_verdicts() {
    let submissions: Files = &[
        ("submissions/accepted/a.py", ""),
        ("submissions/accepted/b.cc", ""),
        ("submissions/accepted/c.hs", ""),
        ("submissions/accepted/d.py", "#!/usr/bin/env python2\n"),
        ("submissions/other/e.c", ""),
        ("submissions/run_time_error/f/f.c", ""),
        ("submissions/time_limit_exceeded/g.c", ""),
        ("input_validators/v.ctd", ""),
    ];
    let solutions = |metadata: Files| {
        let (ran, config) = import(&with_package(&[metadata, ONE_CASE, submissions]), "package");
        ran.says("language: accepted/c.hs, accepted/d.py").says("v.ctd").says("2s was chosen");
        let line = |it: &Value| {
            let allow = it.get("allow").map(Value::to_string).unwrap_or_default();
            format!("{} {} {allow}", it["name"], it["expect"]).replace('"', "").trim().to_owned()
        };
        (ran, config["solution"].as_array().unwrap().iter().map(line).collect::<Vec<_>>())
    };
    let (ran, legacy) = solutions(&[("problem.yaml", "")]);
    ran.says("no verdict for them: other/e.c");
    let expected = [
        "accepted/b.cc AC",
        "accepted/a.py AC",
        "run_time_error/f [RE, MLE] [WA, OLE, TLE]",
        "time_limit_exceeded/g.c TLE [WA, OLE]",
    ];
    assert_eq!(legacy, expected);

    let rules = "'*/{e,x}.c': {permitted: [AC, TLE], message: slow}\n\
        accepted/a.py: {model_solution: true}\ntime_limit_exceeded: {permitted: [AC, TLE, RTE]}";
    let (ran, modern) = solutions(&[
        ("problem.yaml", "problem_format_version: 2025-09"),
        ("submissions/submissions.yaml", rules),
    ]);
    ran.says("submissions.yaml asks, for: other/e.c");
    let expected = [
        "accepted/a.py AC",
        "accepted/b.cc AC",
        "other/e.c [AC, TLE]",
        "run_time_error/f [RE, MLE]",
        "time_limit_exceeded/g.c TLE [RE, MLE]",
    ];
    assert_eq!(modern, expected);
}

#[test]
fn a_2025_package_keeps_its_validators_and_their_arguments() {
    let metadata = "problem_format_version: 2025-09\ntype: [scoring]\nname: {sv: Summa, en: Sum}\n\
        limits: {time_limit: 3, output: 16}\nconstants: {max: 99}";
    let folder = with_package(&[&[
        ("problem.yaml", metadata),
        ("output_validator/check.cpp", "int max[] = {{{max}}}, other = {{unknown}};"),
        ("input_validators/range.py", ""),
        ("data/sample/1.in", "1 2\n"),
        ("data/sample/1.ans", "3\n"),
        ("data/sample/1.out", "three\n"),
        ("data/sample/1.yaml", "output_validator_args: [own]"),
        ("data/sample/2.in", "1 2\n"),
        ("data/invalid_input/1.in", "x\n"),
        (
            "data/secret/g/test_group.yaml",
            "max_score: 100\ninput_validator_args: {range: [{{max}}]}",
        ),
        ("data/secret/g/1.in", "1 2\n"),
        ("data/secret/g/1.ans", "3\n"),
    ]]);
    let (ran, config) = import(&folder, "package");
    ran.says("3 cases").says("data/invalid_input");
    let expected = toml! {
        title = "Sum"
        time_limit = "3s"
        output_limit = "16MiB"
        group = [{ name = "secret", validator_args = ["99"] }, { name = "secret/g", points = 100 }]
        case = [{ name = "sample/1", checker_args = ["own"] }]
        checker = { file = "output_validator", protocol = "kattis" }
        validator = [{ file = "input_validators/range.py", protocol = "kattis" }]
    };
    assert_has(&config, expected);
    assert_eq!(folder.read("cases/p/sample/1.ans"), "3\n");
    assert!(!folder.path("cases/p/sample/1.out").exists());
    let checker = folder.read("cases/p/output_validator/check.cpp");
    assert_eq!(checker, "int max[] = {99}, other = {{unknown}};");
}

#[test]
fn a_code_jam_package_is_joined_and_takes_what_its_statement_has() {
    let metadata = "author: Google\nsource: Code Jam 2030\ntype: scoring\n\
        output_validator_flags: float_tolerance 1e-6";
    let folder = with_package(&[&[
        ("problem.yaml", metadata),
        ("problem_statement/problem.html", "Time limit: 5 seconds.<br/>Time limit: 15 seconds."),
        ("problem_statement/x_sample_ts1_input.txt", "0 0\n"),
        ("problem_statement/x_sample_ts1_output.txt", "0\n"),
        ("data/secret/subtask1/testdata.yaml", "accept_score: 9"),
        ("data/secret/subtask1/1.in", "1 2\n"),
        ("data/secret/subtask1/1.ans", "3\n"),
        ("data/secret/subtask2/testdata.yaml", "accept_score: 11"),
        ("data/secret/subtask2/1.in.part00", "10 2"),
        ("data/secret/subtask2/1.in.part01", "0\n"),
        ("data/secret/subtask2/1.ans", "30\n"),
    ]]);
    let expected = toml! {
        time_limit = "15s"
        tolerance = 1e-6
        group = [
            { name = "secret/subtask1", points = 9, time_limit = "5s" },
            { name = "secret/subtask2", points = 11 },
        ]
    };
    assert_has(&import(&folder, "package").1, expected);
    assert_eq!(folder.read("cases/p/secret/subtask2/1.in"), "10 20\n");
    assert_eq!(folder.read("cases/p/sample/1.ans"), "0\n");

    folder.remove("cases/p").remove("package/data/secret/subtask2/1.in.part00");
    refuse(&folder, "package", "part 00 is missing");
}

#[test]
fn what_cannot_be_judged_is_named_and_not_judged() {
    let modern = |rest: &str| format!("problem_format_version: 2025-09\n{rest}");
    let code_jam =
        "# The custom judge does not follow problemtools specifications.\nvalidation: custom";
    let judge = ("output_validators/a.cpp", "");
    let packages: [(&str, &str, Files); 12] = [
        ("multi-pass", &modern("type: multi-pass"), &[judge]),
        ("submit-answer", &modern("type: submit-answer"), &[]),
        ("partial scores", &modern("type: scoring"), &[("output_validator/a.py", "'score.txt'")]),
        ("NAME.files", &modern(""), &[("data/secret/1.files/a", "")]),
        ("arguments", &modern(""), &[("data/secret/1.yaml", "args: [x]")]),
        ("Code Jam custom judge", code_jam, &[judge]),
        ("partial scores", "type: scoring\nvalidation: custom score", &[judge]),
        ("several output", "validation: custom", &[judge, ("output_validators/b.c", "")]),
        ("built-in language", "validation: custom", &[("output_validators/a.go", "")]),
        (
            "named `main`",
            "validation: custom",
            &[("output_validators/c/a.py", ""), ("output_validators/c/b.py", "")],
        ),
        ("the script `float`", "", &[("domjudge-problem.ini", "special_compare = 'float'")]),
        ("include/", "", &[("include/cpp/driver.cpp", "")]),
    ];
    for (reason, metadata, files) in packages {
        let folder = with_package(&[&[("problem.yaml", metadata)], files, ONE_CASE]);
        let (ran, config) = import(&folder, "package");
        ran.says(reason);
        assert!(config["unsupported"].as_str().unwrap().contains(reason), "{config}");
        folder.write("a.rs", "fn main() {}");
        assert_eq!(
            folder.judge(&["p", "--solution", "a.rs"]).exits(2).verdicts(),
            ["p::secret/1 SKIP"]
        );
    }
}

const POLYGON: &str = r#"<problem url="https://example.org/p">
<names><name language="russian" value="Сумма"/><name language="english" value="A &amp; B"/></names>
<judging input-file="" output-file=""><testset name="tests">
  <time-limit>1750</time-limit><memory-limit>67108864</memory-limit><test-count>2</test-count>
  <input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
  <tests><test sample="true"/><test group="../Big" points="40.0"/></tests>
  <groups><group name="../Big" points-policy="complete-group"/></groups>
</testset></judging>
<assets>
  <checker><source path="check.cpp"/><testset><test-count>9</test-count></testset></checker>
  <solutions>
    <solution tag="time-limit-exceeded-or-accepted"><source path="solutions/slow.py"/></solution>
    <solution tag="main"><source path="solutions/main.cpp"/></solution>
    <solution tag="accepted"><source path="solutions/old.py" type="python.2"/></solution>
  </solutions>
</assets></problem>"#;

const POLYGON_FILES: Files = &[
    ("problem.xml", POLYGON),
    ("tests/01", "1 2\r\n"),
    ("tests/01.a", "3\r\n"),
    ("tests/02", "2 2\r\n"),
    ("tests/02.a", "4\r\n"),
    ("check.cpp", "int my_pc(int);"),
    ("files/testlib.h", ""),
    ("solutions/main.cpp", ""),
    ("solutions/slow.py", ""),
];

#[test]
fn a_polygon_package_keeps_its_groups_checker_and_tags() {
    let folder = with_package(&[POLYGON_FILES]);
    let (ran, config) = import(&folder, "package");
    ran.says("solutions/old.py").lacks("unsupported");
    let expected = toml! {
        title = "A & B"
        time_limit = "1750ms"
        memory_limit = "64MiB"
        group = [{ name = "groups/big", points = 40, validator_args = ["--testset", "tests", "--group", "../Big"] }]
        checker = { file = "files/check.cpp", include = ["files"], protocol = "testlib" }
        solution = [
            { file = "solutions/main.cpp", include = ["files"], name = "main.cpp", expect = "AC" },
            { file = "solutions/slow.py", include = ["files"], name = "slow.py", expect = ["AC", "TLE"] },
        ]
    };
    assert_has(&config, expected);
    assert_eq!(folder.read("cases/p/sample/01.in"), "1 2\r\n");
    assert_eq!(folder.read("cases/p/groups/big/02.ans"), "4\r\n");
}

#[test]
fn a_polygon_package_may_be_unsupported_or_unsound() {
    let changed =
        |from, to| with_package(&[&[("problem.xml", &POLYGON.replace(from, to))], POLYGON_FILES]);
    import(&changed(r#"input-file="""#, r#"input-file="a.txt""#), "package")
        .0
        .says("the file a.txt");
    import(&changed("<judging", r#"<judging run-count="2""#), "package").0.says("multi-pass");
    let scoring = with_package(&[&[("check.cpp", "quitp(0.5);")], POLYGON_FILES]);
    import(&scoring, "package").0.says("partial scores");

    refuse(&changed("1750", "soon"), "package", "problem.xml:4: expected a time");
    refuse(&changed("</tests>", ""), "package", "problem.xml:8:");
    refuse(&changed(">2<", ">3<"), "package", "tests/03 is missing");
    refuse(
        changed("check.cpp", "../secret.cpp").write("secret.cpp", ""),
        "package",
        "leads outside",
    );
}

#[test]
fn an_oj_folder_is_compared_exactly() {
    let files = [("test/sample-1.in", "1 2\n"), ("test/sample-1.out", "3\n"), ("test/own.in", "")];
    for path in ["package", "package/test"] {
        let folder = with_package(&[&files]);
        let (ran, config) = import(&folder, path);
        ran.says("2 cases").says("not judged: own");
        assert_has(&config, toml! { compare = "exact" });
        assert_eq!(folder.read("cases/p/sample-1.ans"), "3\n");
    }
}

#[test]
fn a_cargo_compete_suite_keeps_its_cases_and_overrides() {
    let suite = "type: Batch\ntimelimit: 2s 500ms\nmatch: {Float: {relative_error: 1e-8, absolute_error: ~}}\n\
        cases:\n- {name: ../one, in: \"1 2\\n\", out: \"3\\n\", match: Exact, timelimit: 9s}\n\
        extend:\n- {type: Text, path: ./a, in: /in/*.txt, out: /out/*.txt}\n- type: SystemTestCases";
    let folder =
        with_package(&[&[("a.yml", suite), ("a/in/x.txt", "2 2\n"), ("a/out/x.txt", "4\n")]]);
    let (ran, config) = import(&folder, "package/a.yml");
    ran.says("system test cases");
    let expected = toml! {
        format = 1
        time_limit = "2500ms"
        compare = "tokens"
        ignore_case = false
        relative_tolerance = 1e-8
        case = [
            { name = "one", time_limit = "9s", compare = "exact", ignore_case = false, tolerance = "none" },
        ]
    };
    assert_eq!(config, expected);
    assert_eq!(folder.read("cases/p/one.in") + &folder.read("cases/p/tests/x.ans"), "1 2\n4\n");

    let shell =
        with_package(&[&[("a.yml", "type: Batch\nmatch: {Checker: {cmd: x, shell: Bash}}")]]);
    assert!(import(&shell, "package/a.yml").1.contains_key("unsupported"));
}

#[test]
fn companion_json_makes_a_module_too() {
    let json =
        r#"{"name": "Sum", "timeLimit": 500, "tests": [{"input": "1 2\n", "output": "3\n"}]}"#;
    let folder = Folder::archive();
    let (_, config) = import(folder.write("sum.json", json), "sum.json");
    assert_has(&config, toml! { time_limit = "500ms" });
    assert_eq!(folder.judge(&["p"]).verdicts(), ["p::sample/1 WA"]);
}

#[test]
fn a_zip_may_have_a_top_folder_and_links() {
    for top in ["", "sum/"] {
        let folder = with_package(&[]);
        let names =
            ["problem.yaml", "data/sample/1.in", "data/secret/1.in"].map(|it| format!("{top}{it}"));
        let link = (&*names[2], "-> ../sample/1.in");
        zip(&folder, &[(&names[0], ""), (&names[1], "1 2\n"), link, ("__MACOSX/x", "")]);
        import(&folder, "package.zip").0.says("2 cases");
        assert_eq!(folder.read("cases/p/secret/1.in"), "1 2\n");
        assert_eq!(fs::read_dir(folder.path("cases")).unwrap().count(), 1);
    }
}

#[test]
fn nothing_outside_the_package_is_read_or_written() {
    let (folder, outside) = (with_package(&[ONE_CASE]), Folder::empty());
    let secret = outside.write("secret", "1").path("secret");
    let (absolute, to_file) = (outside.path("x"), format!("-> {}", secret.display()));
    let to_folder = format!("-> {}", outside.root().display());
    let zips: [(Files, &str); 6] = [
        (&[("../../../x", "")], "leads outside"),
        (&[("..\\..\\..\\x", "")], "leads outside"),
        (&[(absolute.to_str().unwrap(), "")], "leads outside"),
        (&[("data/secret/1.in", &to_file)], "leads outside"),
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
    refuse(&folder, "package", "2.in leads outside");
    symlink(".", folder.remove(link).path("package/data/secret/loop")).unwrap();
    refuse(&folder, "package", "if a link loops");
}

#[test]
fn bad_input_is_named_with_its_line() {
    let huge = "#".repeat(17 << 20);
    for (file, content, message) in [
        ("problem.yaml", "name: a\nlimits: [", "problem.yaml:3: this is not YAML"),
        ("problem.yaml", "limits:\n  memory: lots", "problem.yaml:2: expected a size"),
        ("problem.yaml", "problem_format_version: 2099-01", "problem.yaml:1: expected a version"),
        ("problem.yaml", "type: guessing", "`guessing` is none of"),
        ("problem.yaml", "validation: custom", "asks for an output validator"),
        ("problem.yaml", &huge, "larger than 16 MiB"),
        ("data/testdata.yaml", "\noutput_validator_flags: lenient", "testdata.yaml:2: the default"),
        (".timelimit", "0", ".timelimit:1: expected a time"),
    ] {
        refuse(&with_package(&[&[(file, content)], ONE_CASE]), "package", message);
    }
    let folder = with_package(&[&[("notes.txt", ""), ("a.json", "{}"), ("a.zip", "PK\x03\x04")]]);
    refuse(&folder, "package", "in no format");
    refuse(&folder, "package/a.json", "missing field `name` at line 1");
    refuse(&folder, "package/a.zip", "cannot unpack package/a.zip");
    refuse(&folder, "absent", "cannot read absent");
    refuse(&with_package(&[&[("info.toml", "timelimit = 2")]]), "package", "generate.py");
}

const LIBRARY_CHECKER: Files =
    &[("info.toml", ""), ("checker.cpp", ""), ("in/a.in", "1\n"), ("out/a.out", "1\n")];

const SUITE: Files = &[
    ("a.yml", "type: Batch\nextend: [{type: Text, path: ./a, in: /in/*.txt, out: /out/*.txt}]"),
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
        (ONE_CASE, "data/secret/1.out", "this answer differs from `1.ans`"),
        (OJ, "test/c.out", orphan),
        (&[("d.in", ""), ("d.ans", "1\n")], "d.out", "this answer differs from `d.ans`"),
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
        import(&with_package(&[base]), "package").0.lacks("part of no case");
        let folder = with_package(&[base, &[(file, "9\n")]]);
        import(&folder, "package").0.says(&format!("part of no case: {file}\n"));
    }
}

#[test]
fn every_case_that_can_be_paired_is_taken() {
    // A package, an input and an answer to add to it, and the case that they make.
    let packages: [(Files, _, _, _); 7] = [
        (ONE_CASE, "data/1.in", "data/1.ans", "1"),
        (ONE_CASE, "data/secret/2.IN", "data/secret/2.out", "secret/2"),
        (OJ, "test/big/1.in", "test/big/1.out", "big/1"),
        (OJ, "test/b.IN", "test/b.OUT", "b"),
        (OJ, "a.in", "a.ans", "a"),
        (&[("in/a.txt", ""), ("out/a.txt", "")], "in/b.txt", "out/b.txt", "b"),
        (&[("top/in/a.txt", ""), ("top/out/a.txt", "")], "top/input3.txt", "top/output3.txt", "3"),
    ];
    for (base, input, answer, case) in packages {
        let folder = with_package(&[base, &[(input, "7\n"), (answer, "8\n")]]);
        import(&folder, "package").0.says("2 cases").lacks("left out");
        let read = |extension| folder.read(&format!("cases/p/{case}.{extension}"));
        assert_eq!(read("in") + &read("ans"), "7\n8\n");
    }
}

#[test]
fn builds_and_other_packages_are_not_taken_for_cases() {
    let work: Files =
        &[("a.out", "\x7fELF"), ("main.cpp", ""), ("target/CACHEDIR.TAG", ""), ("target/1", "")];
    import(&with_package(&[OJ, work]), "package").0.says("1 case,").lacks("left out");
    let contest: Files = &[("a/problem.yaml", ""), ("a/data/1.in", ""), ("b/problem.xml", "")];
    refuse(&with_package(&[contest]), "package", "holds packages; give one of a, b");
}

#[test]
fn unknown_keys_are_named_with_the_nearest_real_one() {
    let says = |ran: &Ran, file: &str, key: &str, real: &str| {
        ran.says(&format!("{file}: the unknown key `{key}` was ignored; did you mean `{real}`?"));
    };
    let kattis: Files = &[
        ("problem.yaml", "validator_flag: x\nlicense: cc0\nlimits: {memmory: 64, code: 128}"),
        ("data/secret/testdata.yaml", "acept_score: 3\non_reject: break"),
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
    refuse(&folder, "package/e.yml", "package/e.yml:1: expected `type: Batch`");
    zip(&folder, ONE_CASE);
    let whole = fs::read(folder.path("package.zip")).unwrap();
    let mut damaged = whole.clone();
    damaged[30 + ONE_CASE[0].0.len() + 1] ^= 0x55;
    for bytes in [&whole[..2], &whole[..whole.len() / 2], &damaged] {
        refuse(folder.write("package.zip", bytes), "package.zip", "cut short or damaged");
    }
}

#[test]
fn an_import_replaces_nothing() {
    let folder = with_package(&[ONE_CASE]);
    folder.case("mine/1", "5 5\n", "10\n");
    for (id, message) in [("mine", "exists already"), ("mine/1", "inside"), ("../x", "not an id")] {
        folder.run(&["import", "package", "--as", id]).exits(2).says(message);
    }
    assert_eq!(fs::read_dir(folder.path("cases/mine")).unwrap().count(), 2);
    assert_eq!(folder.read("cases/mine/1.ans"), "10\n");
}

#[test]
fn a_package_may_have_files_beside_it_and_its_python_solutions_stand_alone() {
    let folder = with_package(&[]);
    let (accepted, wrong) = ("p/submissions/accepted", "p/submissions/wrong_answer");
    let programs =
        [format!("{accepted}/a.py"), format!("{accepted}/re.py"), format!("{wrong}/b.py")];
    let mut entries = vec![("README.md", ""), ("p/problem.yaml", "")];
    entries.extend([("p/data/secret/1.in", "1"), ("p/data/secret/1.ans", "1")]);
    entries.extend(programs.iter().map(|path| (path.as_str(), "print(1)")));
    zip(&folder, &entries);
    let config = import(&folder, "package.zip").1;
    let files =
        config["solution"].as_array().unwrap().iter().map(|it| it["file"].as_str().unwrap());
    let files: Vec<_> = files.map(|file| file.trim_start_matches("submissions/")).collect();
    assert_eq!(files, ["accepted/a-py/a.py", "accepted/re-py/re.py", "wrong_answer/b.py"]);
    assert_eq!(folder.read("cases/p/submissions/accepted/re-py/re.py"), "print(1)");
}
