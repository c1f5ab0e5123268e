//! What carries over from each format, and what is marked unsupported.

use toml::{Value, toml};

use super::*;
use crate::support::symlink;

#[test]
#[cfg_attr(windows, ignore = "it needs links")]
fn a_legacy_package_keeps_its_limits_points_and_flags() {
    let folder = with_package(&[&[
        (
            "problem.yaml",
            "name: Sum\ntype: scoring\nvalidator_flags: case_sensitive\nlimits: {memory: 64}",
        ),
        (".timelimit", "1.5\n"),
        (
            "data/testdata.yaml",
            "grader_flags: min\noutput_validator_flags: float_tolerance 1e-6",
        ),
        ("data/secret/testdata.yaml", "grader_flags: sum"),
        (
            "data/secret/a/testdata.yaml",
            "accept_score: 30\ngrader_flags: min",
        ),
        ("data/secret/a/1.in", "1 2\n"),
        ("data/secret/a/1.ans", "3\n"),
        (
            "data/secret/b/testdata.yaml",
            "accept_score: 35\noutput_validator_flags: ''",
        ),
        ("data/secret/b/2.in", "2 2\n"),
        ("data/secret/b/2.ans", "4\n"),
    ]]);
    for file in ["1.in", "1.ans"] {
        symlink(
            format!("../a/{file}"),
            folder.path(&format!("package/data/secret/b/{file}")),
        )
        .unwrap();
    }
    let (ran, config) = import(&folder, "package");
    ran.lacks("note:");
    let expected = toml! {
        format = 1
        title = "Sum"
        on_reject = "break"
        time_limit = "1500ms"
        memory_limit = "64MiB"
        raw_files = true
        compare = "tokens"
        ignore_case = false
        group = [
            { name = "secret" },
            { name = "secret/a", points = 30, tolerance = 1e-6 },
            { name = "secret/b", points = 70, scoring = "sum", tolerance = "none" },
        ]
    };
    assert_eq!(config, expected);

    folder
        .remove("package")
        .write("a.rs", r#"fn main() { println!("3.0") }"#);
    let verdicts = folder.judge(&["p", "--solution", "a.rs"]).verdicts();
    assert_eq!(
        verdicts,
        ["p::secret/a/1 AC", "p::secret/b/1 WA", "p::secret/b/2 WA"]
    );
}

#[test]
fn submissions_are_expected_to_get_their_folders_verdicts() {
    let submissions: Files = &[
        ("submissions/accepted/a.py", ""),
        ("submissions/accepted/b.cc", ""),
        ("submissions/accepted/c.hs", ""),
        ("submissions/accepted/d.py", "#!/usr/bin/env python2\n"),
        ("submissions/other/e.c", ""),
        ("submissions/stray.c", ""),
        ("submissions/run_time_error/f/f.c", ""),
        ("submissions/time_limit_exceeded/g.c", ""),
        ("input_validators/v.ctd", ""),
    ];
    let solutions = |metadata: Files| {
        let (ran, config) = import(&with_package(&[metadata, ONE_CASE, submissions]), "package");
        ran.says("language: accepted/c.hs\n")
            .says("v.ctd")
            .says("`verify` derives it");
        let line = |solution: &Value| {
            let allow = solution
                .get("allow")
                .map(Value::to_string)
                .unwrap_or_default();
            format!("{} {} {allow}", solution["name"], solution["expect"])
                .replace('"', "")
                .trim()
                .to_owned()
        };
        let imported = config["solution"].as_array().unwrap();
        let lines: Vec<String> = imported.iter().map(line).collect();
        (ran, lines)
    };
    let (ran, legacy) = solutions(&[("problem.yaml", "")]);
    ran.says("no expected verdict for them: stray.c, other/e.c");
    let expected = [
        "accepted/b.cc AC",
        "accepted/a.py AC",
        "accepted/d.py AC",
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
    ran.says("submissions.yaml, for these submissions: other/e.c");
    let expected = [
        "accepted/a.py AC",
        "accepted/b.cc AC",
        "accepted/d.py AC",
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
        (
            "output_validator/check.cpp",
            "int max[] = {{{max}}}, other = {{unknown}};",
        ),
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
        group = [
            { name = "sample", full_score = "ignored" },
            { name = "secret", valid_answers = false, validator_args = ["99"] },
            { name = "secret/g", points = 100 },
        ]
        case = [{ name = "sample/1", checker_args = ["own"] }]
        checker = { file = "output_validator", flags = ["-std=gnu++23"], protocol = "kattis", time_limit = "60s" }
        validator = [{ file = "input_validators/range.py", protocol = "kattis", time_limit = "60s" }]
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
        name: Sum 2: It's Back\noutput_validator_flags: float_tolerance 1e-6";
    let statement = "Time limit: 5 seconds.<br/>Time limit (for the entire test set): 15 seconds.\
        <br/>Memory limit: 2 GB.";
    let folder = with_package(&[&[
        ("problem.yaml", metadata),
        ("problem_statement/problem.html", statement),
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
        title = "Sum 2: It's Back"
        time_limit = "15s"
        memory_limit = "2048MiB"
        tolerance = 1e-6
        group = [
            { name = "sample" },
            { name = "secret" },
            { name = "secret/subtask1", points = 9, time_limit = "5s" },
            { name = "secret/subtask2", points = 11 },
        ]
    };
    assert_has(&import(&folder, "package").1, expected);
    assert_eq!(folder.read("cases/p/secret/subtask2/1.in"), "10 20\n");
    assert_eq!(folder.read("cases/p/sample/1.ans"), "0\n");

    folder
        .remove("cases/p")
        .remove("package/data/secret/subtask2/1.in.part00");
    refuse(&folder, "package", "part 00 is missing");

    folder.remove("package/data/secret/subtask2/1.in.part01");
    let (ran, config) = import(
        folder.remove("package/data/secret/subtask2/1.ans"),
        "package",
    );
    ran.says("because they have no cases: data/secret/subtask2");
    assert!(
        config.to_string().contains("time_limit = \"5s\""),
        "{config}"
    );
}

#[test]
fn what_cannot_be_judged_is_named_and_not_judged() {
    let modern = |rest: &str| format!("problem_format_version: 2025-09\n{rest}");
    let code_jam =
        "# The custom judge does not follow problemtools specifications.\nvalidation: custom";
    let judge = ("output_validators/a.cpp", "");
    let packages: [(&str, &str, Files); 10] = [
        ("submit-answer", &modern("type: submit-answer"), &[]),
        ("NAME.files", &modern(""), &[("data/secret/1.files/a", "")]),
        (
            "arguments",
            &modern(""),
            &[("data/secret/1.yaml", "args: [x]")],
        ),
        ("does not use a protocol", code_jam, &[judge]),
        (
            "never published",
            code_jam,
            &[("output_validators/A.java", "import cocolib.Reader;")],
        ),
        (
            "several output",
            "validation: custom",
            &[judge, ("output_validators/b.c", "")],
        ),
        (
            "built-in language",
            "validation: custom",
            &[("output_validators/a.go", "")],
        ),
        (
            "named `main`",
            "validation: custom",
            &[
                ("output_validators/c/a.py", ""),
                ("output_validators/c/b.py", ""),
            ],
        ),
        (
            "the script `float`",
            "",
            &[("domjudge-problem.ini", "special_compare = 'float'")],
        ),
        (
            "custom grader",
            "",
            &[("data/testdata.yaml", "grading: custom")],
        ),
    ];
    for (reason, metadata, files) in packages {
        let folder = with_package(&[&[("problem.yaml", metadata)], files, ONE_CASE]);
        let (ran, config) = import(&folder, "package");
        ran.says(reason);
        assert!(
            config["unsupported"].as_str().unwrap().contains(reason),
            "{config}"
        );
        folder.write("a.rs", "fn main() {}");
        assert_eq!(
            folder
                .judge(&["p", "--solution", "a.rs"])
                .exits(2)
                .verdicts(),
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
    <solution tag="main"><source path="solutions/main.cpp" type="cpp.g++17"/></solution>
    <solution tag="accepted"><source path="solutions/old.py" type="python.2"/></solution>
  </solutions>
</assets></problem>"#;

pub(super) const POLYGON_FILES: Files = &[
    ("problem.xml", POLYGON),
    ("tests/01", "1 2\r\n"),
    ("tests/01.a", "3\r\n"),
    ("tests/02", "2 2\r\n"),
    ("tests/02.a", "4\r\n"),
    ("check.cpp", "int my_pc(int);"),
    ("files/testlib.h", ""),
    ("solutions/main.cpp", ""),
    ("solutions/slow.py", ""),
    ("solutions/old.py", ""),
];

#[test]
fn a_polygon_package_keeps_its_groups_checker_and_tags() {
    let folder = with_package(&[POLYGON_FILES]);
    let (ran, config) = import(&folder, "package");
    ran.lacks("note:");
    let expected = toml! {
        title = "A & B"
        time_limit = "1750ms"
        memory_limit = "64MiB"
        group = [{ name = "groups/big", points = 40, validator_args = ["--testset", "tests", "--group", "../Big"] }]
        checker = { file = "files/check.cpp", include = ["files"], protocol = "testlib" }
        solution = [
            { file = "solutions/main.cpp", include = ["files"], flags = ["-std=gnu++17"], name = "main.cpp", expect = "AC" },
            { file = "solutions/slow-py/slow.py", include = ["files"], name = "slow.py", expect = ["AC", "TLE"] },
            { file = "solutions/old-py/old.py", language = "python2", optional = true, include = ["files"], name = "old.py", expect = "AC" },
        ]
    };
    assert_has(&config, expected);
    assert_eq!(folder.read("cases/p/sample/01.in"), "1 2\r\n");
    assert_eq!(folder.read("cases/p/groups/big/02.ans"), "4\r\n");
}

#[test]
fn a_polygon_package_keeps_points_by_test_dependencies_and_graders() {
    let groups = r#"<groups><group name="a" points-policy="complete-group"/>
      <group name="b" points-policy="each-test"><dependencies><dependency group="a"/></dependencies></group>"#;
    let grader = r#"<files><resources><file path="files/grader.cpp" for-types="cpp.*">
      <assets><asset name="solution"/></assets></file></resources></files><assets>"#;
    let xml = POLYGON
        .replace(
            r#"<test sample="true"/>"#,
            r#"<test group="a" points="10"/>"#,
        )
        .replace(r#"<test group="../Big""#, r#"<test group="b""#)
        .replace(
            r#"<groups><group name="../Big" points-policy="complete-group"/>"#,
            groups,
        )
        .replace("<assets>", grader);
    let files = [
        ("problem.xml", &*xml),
        ("files/grader.cpp", ""),
        ("check.cpp", "quitp(5, \"some\");"),
    ];
    let config = import(&with_package(&[&files, POLYGON_FILES]), "package").1;
    let stated = |at: usize, key| config["group"][at].get(key).map(Value::to_string);
    let stated = |key| [0, 1].map(|at| stated(at, key).unwrap_or_default());
    assert_eq!(stated("points"), ["10", "40"], "{config}");
    assert_eq!(stated("full_score"), ["10", "40"], "{config}");
    assert_eq!(stated("scoring"), [r#""sum""#; 2], "{config}");
    assert_eq!(stated("requires"), ["", r#"["groups/a"]"#], "{config}");
    assert_eq!(
        config["grader"][0]["language"].as_str(),
        Some("cpp"),
        "{config}"
    );
}

#[test]
fn a_polygon_grader_for_javascript_is_not_a_grader_for_java() {
    let import_grader = |types: &str| {
        let resources = format!(
            r#"<files><resources><file path="files/grader" for-types="{types}">
            <assets><asset name="solution"/></assets></file></resources></files><assets>"#
        );
        let xml = POLYGON.replace("<assets>", &resources);
        let files = [("problem.xml", &*xml), ("files/grader", "")];
        import(&with_package(&[&files, POLYGON_FILES]), "package")
    };
    for types in ["java.*", "java11", "java*"] {
        let (ran, config) = import_grader(types);
        ran.lacks("left out");
        assert_eq!(config["grader"][0]["language"].as_str(), Some("java"));
    }

    let (ran, config) = import_grader("javascript.*");
    ran.says("files/grader was left out");
    assert_eq!(config.get("grader"), None);
}

#[test]
fn a_kattis_package_without_a_limit_has_the_margins_of_its_version() {
    let versions = [
        ("", toml! { accepted = 5 too_slow = 2 }),
        (
            "limits: {time_multiplier: 3}",
            toml! { accepted = 3 too_slow = 2 },
        ),
        (
            "problem_format_version: 2025-09\nlimits: {time_multipliers: {time_limit_to_tle: 4}}",
            toml! { too_slow = 4 },
        ),
    ];
    for (metadata, margins) in versions {
        let files = [
            ("problem.yaml", metadata),
            ("submissions/accepted/a.cpp", ""),
        ];
        let (ran, config) = import(&with_package(&[&files, ONE_CASE]), "package");
        ran.says("`verify` derives it");
        assert_eq!(config.get("time_limit"), None);
        assert_has(config["time_margins"].as_table().unwrap(), margins);
    }
}

#[test]
fn a_polygon_package_may_be_unsupported_or_unsound() {
    let changed = |from, to| {
        with_package(&[
            &[("problem.xml", &POLYGON.replace(from, to))],
            POLYGON_FILES,
        ])
    };
    let with_file = import(
        &changed(r#"input-file="""#, r#"input-file="a.txt""#),
        "package",
    )
    .1;
    assert_has(&with_file, toml! { input_file = "a.txt" });
    import(&changed("<judging", r#"<judging run-count="2""#), "package")
        .0
        .says("run twice");
    let scoring = with_package(&[&[("check.cpp", "quitf(_pc(5), \"half\");")], POLYGON_FILES]);
    import(&scoring, "package").0.says("partial scores");

    refuse(
        &changed("1750", "soon"),
        "package",
        "problem.xml:4: expected a time",
    );
    refuse(&changed("</tests>", ""), "package", "problem.xml:8:");
    refuse(&changed(">2<", ">3<"), "package", "tests/03 is missing");
    refuse(
        changed("check.cpp", "../secret.cpp").write("secret.cpp", ""),
        "package",
        "points outside",
    );
}

#[test]
fn library_checker_s_programs_are_built_as_cpp_17() {
    let files = [
        ("info.toml", ""),
        ("checker.cpp", ""),
        ("in/a.in", "1\n"),
        ("out/a.out", "1\n"),
    ];
    let config = import(&with_package(&[&files]), "package").1;
    assert_has(
        config["checker"].as_table().unwrap(),
        toml! { flags = ["-std=gnu++17"] },
    );
}

#[test]
fn an_oj_folder_is_compared_exactly() {
    let files = [
        ("test/sample-1.in", "1 2\n"),
        ("test/sample-1.out", "3\n"),
        ("test/own.in", ""),
    ];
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
    let folder = with_package(&[&[
        ("a.yml", suite),
        ("a/in/x.txt", "2 2\n"),
        ("a/out/x.txt", "4\n"),
    ]]);
    let (ran, config) = import(&folder, "package/a.yml");
    ran.says("system test cases");
    let expected = toml! {
        format = 1
        time_limit = "2500ms"
        compare = "rows"
        ignore_case = false
        relative_tolerance = 1e-8
        case = [
            { name = "one", time_limit = "9s", compare = "exact", tolerance = "none" },
        ]
    };
    assert_eq!(config, expected);
    assert_eq!(
        folder.read("cases/p/one.in") + &folder.read("cases/p/tests/x.ans"),
        "1 2\n4\n"
    );

    let shell = with_package(&[&[(
        "a.yml",
        "type: Batch\nmatch: {Checker: {cmd: x, shell: Bash}}",
    )]]);
    assert!(
        import(&shell, "package/a.yml")
            .1
            .contains_key("unsupported")
    );
}

#[test]
fn companion_json_makes_a_module_too() {
    let json =
        r#"{"name": "Sum", "timeLimit": 500, "tests": [{"input": "1 2\n", "output": "3\n"}]}"#;
    let folder = Folder::archive();
    let (_, config) = import(folder.write("sum.json", json), "sum.json");
    assert_has(&config, toml! { time_limit = "500ms" });
    folder.judge(&["p"]).gives("SKIP", "not started");
}

#[test]
fn a_time_limit_that_is_out_of_range_is_not_called_missing() {
    let json = r#"{"name": "Sum", "timeLimit": -5, "tests": [{"input": "1", "output": "1"}]}"#;
    let folder = Folder::archive();
    let (ran, config) = import(folder.write("sum.json", json), "sum.json");
    ran.says("the time limit is not a time from 1 ms to 24 hours")
        .lacks("no time limit");
    assert_has(&config, toml! { time_limit = "2s" });
}

#[test]
fn a_listed_solution_of_library_checker_must_exist() {
    for name in ["correct.cpp", "other.cpp"] {
        let info = format!("[[solutions]]\nname = '{name}'");
        let files = [
            ("info.toml", info.as_str()),
            ("checker.cpp", ""),
            ("in/a.in", "1\n"),
            ("out/a.out", "1\n"),
        ];
        refuse(&with_package(&[&files]), "package", &format!("sol/{name}"));
    }
}

#[test]
fn use_for_time_limit_is_a_promise_about_timeouts() {
    let uses = "brute_force/a.py: {use_for_time_limit: upper}\n\
                other/b.py: {use_for_time_limit: lower}\n\
                time_limit_exceeded/c.py: {use_for_time_limit: false}";
    let files = &[
        ("problem.yaml", "problem_format_version: 2025-09"),
        ("submissions/submissions.yaml", uses),
        ("submissions/brute_force/a.py", ""),
        ("submissions/other/b.py", ""),
        ("submissions/time_limit_exceeded/c.py", ""),
    ];
    let (_, config) = import(&with_package(&[files, ONE_CASE]), "package");
    let expected = [
        toml! { name = "brute_force/a.py" expect = "TLE" allow = ["RE", "MLE"] },
        toml! { name = "other/b.py" sets_time_limit = true },
        toml! { name = "time_limit_exceeded/c.py" sets_time_limit = false },
    ];
    for (index, expected) in expected.into_iter().enumerate() {
        assert_has(config["solution"][index].as_table().unwrap(), expected);
    }
}

/// Imports a package with scores that has the groups `secret/a` and `secret/b`, the submission
/// `rejected/x.py`, and these `rules` as its `submissions.yaml`.
fn import_with_rules(rules: &str) -> (Ran, Table) {
    let metadata = "problem_format_version: 2025-09\ntype: scoring";
    let files = &[
        ("problem.yaml", metadata),
        ("data/secret/a/test_group.yaml", "max_score: 40"),
        ("data/secret/a/1.in", "1\n"),
        ("data/secret/a/1.ans", "1\n"),
        ("data/secret/b/test_group.yaml", "max_score: 60"),
        ("data/secret/b/1.in", "2\n"),
        ("data/secret/b/1.ans", "2\n"),
        ("submissions/submissions.yaml", rules),
        ("submissions/rejected/x.py", ""),
    ];
    import(&with_package(&[files]), "package")
}

#[test]
fn kattis_score_ranges_that_do_not_overlap_are_reported() {
    let (ran, config) =
        import_with_rules("rejected: {score: [0, 40]}\nrejected/x.py: {score: [40, 60]}");
    ran.lacks("contradict");
    let solution = config["solution"][0].as_table().unwrap();
    assert_has(solution, toml! { expect_score = 40 });

    for rules in [
        "rejected: {score: [0, 30]}\nrejected/x.py: {score: [40, 60]}",
        // A later range that overlaps both ranges does not end the contradiction.
        "rejected: {score: 0}\nrejected/x.py: {score: 40}\n'*/x.py': {score: [0, 60]}",
    ] {
        let (ran, config) = import_with_rules(rules);
        ran.says("their expected results contradict each other: rejected/x.py\n");
        assert_eq!(config.get("solution"), None);
    }
}

#[test]
fn kattis_rules_for_a_group_that_cannot_be_kept_are_reported() {
    let contradiction = "they contradict each other: secret/b of rejected/x.py\n";
    for (rules_of_b, note) in [
        (
            "secret/b: {permitted: [AC], required: [TLE]}",
            contradiction,
        ),
        ("secret/b: {score: 0}, '*/b': {score: 60}", contradiction),
        (
            "secret/b: {use_for_time_limit: false}",
            "not every rule in submissions.yaml, for these submissions: rejected/x.py\n",
        ),
    ] {
        let rules = format!("rejected/x.py: {{secret/a: {{permitted: [AC]}}, {rules_of_b}}}");
        let (ran, config) = import_with_rules(&rules);
        ran.says(note);
        let groups = config["solution"][0]["expect_groups"].as_table().unwrap();
        assert_eq!(groups.keys().collect::<Vec<_>>(), ["secret/a"], "{rules}");
    }
}

#[test]
fn limits_that_disagree_are_named() {
    let files = &[
        (
            "problem.yaml",
            "problem_format_version: 2025-09\nlimits: {time_limit: 1}",
        ),
        (".timelimit", "5\n"),
        (".memlimit", "64\n"),
    ];
    let (ran, config) = import(&with_package(&[files, ONE_CASE]), "package");
    ran.says("1s in problem.yaml, 5s in .timelimit")
        .says(".memlimit was ignored");
    assert_has(&config, toml! { time_limit = "1s" });
}

#[test]
fn a_polygon_grader_serves_every_language_that_it_lists() {
    for (types, languages, unknown_type) in [
        ("cpp.*;c.*", vec!["cpp", "c"], None),
        ("cpp.g++17; cpp.g++20;", vec!["cpp"], None),
        ("pascal.*;c.*", vec!["c"], Some("pascal.*")),
    ] {
        let resources = format!(
            r#"<files><resources><file path="files/task.h" for-types="{types}">
            <assets><asset name="solution"/></assets></file></resources></files><assets>"#
        );
        let xml = POLYGON.replace("<assets>", &resources);
        let files = [("problem.xml", &*xml), ("files/task.h", "")];
        let (ran, config) = import(&with_package(&[&files, POLYGON_FILES]), "package");
        let graders = config["grader"].as_array().unwrap();
        let imported: Vec<&str> = graders
            .iter()
            .map(|grader| grader["language"].as_str().unwrap())
            .collect();
        assert_eq!(imported, languages, "{types}");
        match unknown_type {
            Some(name) => ran.says(&format!("are not a built-in language: {name}\n")),
            None => ran.lacks("note:"),
        };
    }
}

#[test]
fn a_polygon_dependency_that_cannot_be_kept_is_reported() {
    let with_dependency = |dependency: &str| {
        let groups = format!(
            r#"<group name="empty" points="5"/>
            <group name="../Big"><dependencies>{dependency}</dependencies></group>"#
        );
        let xml = POLYGON.replace(
            r#"<group name="../Big" points-policy="complete-group"/>"#,
            &groups,
        );
        with_package(&[&[("problem.xml", &*xml)], POLYGON_FILES])
    };

    let (ran, config) = import(
        &with_dependency(r#"<dependency group="empty"/>"#),
        "package",
    );
    ran.says("the dependency of the group `../Big` on `empty` was left out")
        .says("their points were left out, because they have no tests: empty\n");
    assert_eq!(config["group"][0].get("requires"), None);

    refuse(
        &with_dependency(r#"<dependency group="emtpy"/>"#),
        "package",
        "the group `../Big` depends on `emtpy`, but there is no such group",
    );
    refuse(
        &with_dependency("<dependency/>"),
        "package",
        "expected a `group`",
    );
}

#[test]
fn score_tags_that_differ_are_reported() {
    let import_with_tags = |first_score: &str, second_score: &str| {
        let source =
            format!("# @EXPECTED_SCORE@: {first_score}\n# @EXPECTED_SCORE@: {second_score}\n");
        let files = [
            (
                "problem.yaml",
                "problem_format_version: 2025-09\ntype: scoring",
            ),
            ("submissions/partially_accepted/x.py", &*source),
        ];
        import(&with_package(&[&files, ONE_CASE]), "package")
    };

    let (ran, config) = import_with_tags("40", "40.0");
    ran.lacks("contradict");
    let solution = config["solution"][0].as_table().unwrap();
    assert_has(solution, toml! { expect_score = 40 });

    let (ran, config) = import_with_tags("40", "60");
    ran.says("their expected results contradict each other: partially_accepted/x.py\n");
    assert_eq!(config.get("solution"), None);
}

#[test]
fn cms_commands_before_the_first_subtask_are_reported() {
    let files = [
        ("task.yaml", "name: echo"),
        (
            "gen/GEN",
            "#STNAME: all\n#STDEP: easy\n#ST: 100\n#STNAME: easy\n1\n",
        ),
        ("input/input0.txt", "1\n"),
        ("output/output0.txt", "1\n"),
    ];
    let (ran, config) = import(&with_package(&[&files]), "package");
    ran.says("gen/GEN:1: `#STNAME: all` was ignored")
        .says("gen/GEN:2: `#STDEP: easy` was ignored")
        .lacks("gen/GEN:4");
    assert_eq!(config["group"][0].get("includes"), None);
}

#[test]
fn unknown_keys_of_library_checker_are_reported() {
    let info = "title = 'A'\ntimelimit = 2.0\nforum = 'https://example.com'\n\
        checker = 'checker.cpp'\nverifier = 'verifier.cpp'\n\
        [[tests]]\nname = 'a.in'\nnumber = 1\n\
        [[solutions]]\nname = 'slow.cpp'\nexpect = 'WA'\nfunction = false\n\
        allow_wa = false\nallow_re = false\nallow_tle = true\nwrong = false\n\
        [params]\nN_MAX = 5\n";
    let import_info = |info: &str| {
        let files = [
            ("info.toml", info),
            ("checker.cpp", ""),
            ("sol/slow.cpp", ""),
            ("in/a_00.in", "1\n"),
            ("out/a_00.out", "1\n"),
        ];
        import(&with_package(&[&files]), "package").0
    };
    import_info(info).lacks("note:");

    let misspelt = info
        .replace("timelimit", "time_limit")
        .replace("number = 1", "number = 1\nseed = 7")
        .replace("wrong = false", "wrong = true")
        .replace("allow_tle", "alow_tle");
    import_info(&misspelt)
        .says("info.toml: the unknown key `time_limit` was ignored; did you mean `timelimit`")
        .says("the unknown key `seed` was ignored")
        .says("the unknown key `wrong` was ignored")
        .says("`alow_tle` was ignored; did you mean `allow_tle`");
}
