//! What carries over from Kattis packages, both in the legacy version and in the version of 2025.

use toml::{Table, Value, toml};

use crate::import::{Files, ONE_CASE, assert_has, import, with_package};
use crate::support::{Ran, symlink};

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
