//! Packages that are judged after their import as their own tools judge them. Their programs are
//! folders with a `run` script.

use toml::toml;

use super::*;
use crate::support::symlink;

const ECHO: &str = "#!/bin/sh\ncat\n";
/// As saved on Windows.
const ONE: &str = "\u{feff}#!/bin/sh\r\necho 1\r\n";

/// It gives the output as the score.
const SCORER: &str = "#!/bin/sh\ncat > $3/score.txt; grep -qx '[0-9][0-9]*' $3/score.txt && exit 42
    rm $3/score.txt; exit 43\n";

const TWO_GROUPS: Files = &[
    ("data/secret/g1/1.in", "1\n"),
    ("data/secret/g1/1.ans", "1\n"),
    ("data/secret/g2/1.in", "2\n"),
    ("data/secret/g2/1.ans", "2\n"),
];

const HALVES: Files = &[("data/secret/testdata.yaml", "accept_score: 50")];

/// The points of each submission, in a package that has to verify.
#[track_caller]
fn verified(folder: &Folder) -> Vec<String> {
    import(folder, "package").0.lacks("unsupported");
    folder.run(&["verify", "--format=json"]).exits(0).points()
}

#[test]
fn a_grader_that_always_accepts_lets_a_submission_earn_its_part() {
    let files = &[
        ("problem.yaml", "type: scoring"),
        (
            "data/testdata.yaml",
            "on_reject: continue\ngrader_flags: always_accept",
        ),
        ("submissions/accepted/full/run", ECHO),
        ("submissions/accepted/half/run", ONE),
    ];
    let folder = with_package(&[files, HALVES, TWO_GROUPS]);
    assert_eq!(
        verified(&folder),
        ["accepted/full 100/100", "accepted/half 50/100"]
    );
}

#[test]
fn nothing_counts_after_the_first_rejection() {
    let files = &[
        ("problem.yaml", "type: scoring"),
        ("submissions/accepted/full/run", ECHO),
        (
            "submissions/wrong_answer/crashes-later/run",
            "#!/bin/sh\ngrep 1 | tr 1 0 | grep 0\n",
        ),
        (
            "submissions/wrong_answer/right-later/run",
            "#!/bin/sh\necho 2\n",
        ),
    ];
    let folder = with_package(&[files, HALVES, TWO_GROUPS]);
    let later = [
        "wrong_answer/crashes-later 0/100",
        "wrong_answer/right-later 0/100",
    ];
    assert_eq!(verified(&folder)[1..], later);
    let ran = folder.judge(&["--solution=wrong_answer/right-later"]);
    assert_eq!(ran.verdicts(), ["p::secret/g1/1 WA", "p::secret/g2/1 AC"]);
    assert_eq!(ran.points(), later[1..]);
}

#[test]
fn a_submission_that_is_meant_to_earn_a_part_must_earn_some() {
    let files = &[
        ("problem.yaml", "type: scoring"),
        ("submissions/accepted/full/run", ECHO),
        (
            "submissions/partially_accepted/none/run",
            "#!/bin/sh\necho 0\n",
        ),
    ];
    let folder = with_package(&[files, HALVES, TWO_GROUPS]);
    import(&folder, "package");
    folder
        .run(&["verify"])
        .exits(1)
        .says("expected some points but not all, but it earns 0/100");
}

#[test]
fn a_custom_grader_gets_the_validator_s_scores_and_its_flags() {
    let files = &[
        (
            "problem.yaml",
            "type: scoring\nvalidation: custom score\nlimits: {validation_time: 70}",
        ),
        ("output_validators/v/run", SCORER),
        (
            "graders/g/run",
            "#!/bin/sh\nread verdict score; echo $verdict $((score * $1))\n",
        ),
        (
            "data/secret/g1/testdata.yaml",
            "grading: custom\ngrader_flags: 10\nrange: 0 10",
        ),
        (
            "data/secret/g2/testdata.yaml",
            "grading: custom\ngrader_flags: 45\nrange: 0 90",
        ),
        ("submissions/accepted/full/run", ECHO),
        ("submissions/partially_accepted/one/run", ONE),
    ];
    let folder = with_package(&[files, TWO_GROUPS]);
    assert_eq!(
        verified(&folder),
        ["accepted/full 100/100", "partially_accepted/one 55/100"]
    );
    assert!(
        folder
            .read("cases/p/problem.toml")
            .contains("time_limit = \"70s\"")
    );
}

#[test]
fn scores_with_no_top_make_an_optimisation_problem() {
    let metadata = "type: scoring\nvalidation: custom score\ngrading: {objective: min}";
    let files = &[
        ("problem.yaml", metadata),
        ("output_validators/v/run", SCORER),
        ("submissions/accepted/a/run", ECHO),
    ];
    let folder = with_package(&[files, TWO_GROUPS]);
    assert_eq!(verified(&folder), ["accepted/a 3/-"]);
    assert!(
        folder
            .read("cases/p/problem.toml")
            .contains("objective = \"min\"")
    );
}

#[test]
fn a_linked_case_runs_once_and_counts_in_both_groups() {
    let files = &[
        ("problem.yaml", "type: scoring"),
        ("data/secret/testdata.yaml", "on_reject: continue"),
        (
            "data/secret/g1/testdata.yaml",
            "accept_score: 40\ngrader_flags: min",
        ),
        (
            "data/secret/g2/testdata.yaml",
            "accept_score: 60\ngrader_flags: min",
        ),
        ("submissions/accepted/full/run", ECHO),
        ("submissions/wrong_answer/two/run", "#!/bin/sh\necho 2\n"),
    ];
    let folder = with_package(&[files, TWO_GROUPS]);
    for ending in ["in", "ans"] {
        let link = folder.path(&format!("package/data/secret/g2/0.{ending}"));
        symlink(format!("../g1/1.{ending}"), link).unwrap();
    }
    assert_eq!(
        verified(&folder),
        ["accepted/full 100/100", "wrong_answer/two 0/100"]
    );
    assert_eq!(
        folder.judge(&[]).verdicts(),
        ["p::secret/g1/1 AC", "p::secret/g2/1 AC"]
    );
}

#[test]
fn the_new_format_has_its_aggregation_its_requirements_and_its_promised_scores() {
    let promises = "other/one: {score: 70}\nother/two: {secret/g2: {score: 0}}";
    let files = &[
        (
            "problem.yaml",
            "problem_format_version: 2025-09\ntype: scoring",
        ),
        (
            "output_validator/run",
            "#!/bin/sh\nread n; test $n = 1 -o $n = $(cat $2) || exit 43
            test $n = $(cat $2) || echo 0.5 > $3/score_multiplier.txt; exit 42\n",
        ),
        ("data/secret/g1/test_group.yaml", "max_score: 40"),
        (
            "data/secret/g2/test_group.yaml",
            "max_score: 60\nscore_aggregation: min\nrequire_pass: secret/g1",
        ),
        ("submissions/submissions.yaml", promises),
        ("submissions/accepted/full/run", ECHO),
        ("submissions/other/one/run", ONE),
        ("submissions/other/two/run", "#!/bin/sh\necho 2\n"),
    ];
    let folder = with_package(&[files, TWO_GROUPS]);
    assert_eq!(
        verified(&folder),
        [
            "accepted/full 100/100",
            "other/one 70/100",
            "other/two 0/100"
        ]
    );
    folder.write("cases/p/submissions/other/one/run", ECHO);
    folder
        .run(&["verify"])
        .exits(1)
        .says("expected 70 points, but it earns 100/100");
}

#[test]
fn a_multi_pass_package_has_its_passes() {
    let validator = "#!/bin/sh\ncmp -s - $1 || exit 43; echo >> $3/passes
        test $(wc -l < $3/passes) = 3 || echo 9 > $3/nextpass.in; exit 42\n";
    let metadata =
        "problem_format_version: 2025-09\ntype: multi-pass\nlimits: {validation_passes: 3}";
    let files = &[
        ("problem.yaml", metadata),
        ("output_validator/run", validator),
        ("submissions/accepted/a/run", ECHO),
        ("submissions/wrong_answer/w/run", ONE),
    ];
    assert_eq!(verified(&with_package(&[files, &TWO_GROUPS[..2]])).len(), 2);
}

#[test]
fn a_code_jam_judge_has_the_convention_that_its_source_shows() {
    let metadata = "author: Google\nsource: Code Jam 2030\nvalidation: custom";
    for (name, source, table) in [
        (
            "a.py",
            "sys.argv[1:]",
            toml! { protocol = "codejam" language = "python2" },
        ),
        ("a.py3", "sys.argv[3]", toml! { protocol = "codejam" }),
        (
            "a.cc",
            "argv[3] \"status: INVALID\"",
            toml! { protocol = "codejam-status" },
        ),
    ] {
        let judge = format!("output_validators/validator/{name}");
        let folder = with_package(&[&[("problem.yaml", metadata), (&judge, source)], ONE_CASE]);
        assert_has(
            import(&folder, "package").1["checker"].as_table().unwrap(),
            table,
        );
    }
}

#[test]
fn a_cms_task_keeps_its_limits_subtasks_and_checker() {
    let files = &[
        (
            "task.yaml",
            "name: echo\ntime_limit: 0.5\nmemory_limit: 64\ninfile: ''\ntitel: E\n",
        ),
        (
            "gen/GEN",
            "#ST: 40\n#STNAME: easy\n1\n#ST: 60\n#STDEP: easy\n2\n",
        ),
        ("input/input0.txt", "1\n"),
        ("output/output0.txt", "1\n"),
        ("input/input1.txt", "2\n"),
        ("output/output1.txt", "2\n"),
        ("check/checker.cpp", ""),
    ];
    let folder = with_package(&[files]);
    let expected = toml! {
        time_limit = "500ms"
        memory_limit = "64MiB"
        output_file = "output.txt"
        group = [
            { name = "subtask1", points = 40, scoring = "min" },
            { name = "subtask2", points = 60, scoring = "min", includes = ["subtask1"] },
        ]
        checker = { file = "check/checker.cpp", protocol = "cms" }
    };
    let (ran, config) = import(&folder, "package");
    ran.says("`titel` was ignored; did you mean `title`")
        .says("solutions use output.txt");
    assert_has(&config, expected);
    folder
        .remove("cases/p")
        .write("package/input/input2.txt", "3\n");
    import(&folder, "package")
        .0
        .says("gen/GEN does not list input/input2.txt");
    folder.remove("cases/p").remove("package/input/input1.txt");
    refuse(
        &folder,
        "package",
        "input1.txt is missing; generate the cases first",
    );
}

#[test]
fn the_score_type_of_a_cms_task_gives_its_points() {
    let points = |kind: &str, parameters: &str| {
        let task = format!(
            "name: t\nn_input: 3\ninfile: ''\noutfile: ''\n\
             score_type: {kind}\nscore_type_parameters: {parameters}"
        );
        let folder = with_package(&[&[("task.yaml", &task)]]);
        for (number, value) in ["1", "1", "2"].iter().enumerate() {
            folder.write(&format!("package/input/input{number}.txt"), value);
            folder.write(&format!("package/output/output{number}.txt"), value);
        }
        import(&folder, "package");
        folder
            .write("one/run", ONE)
            .judge(&["--solution=one"])
            .points()
            .concat()
    };
    assert_eq!(points("GroupMin", "[[30, 2], [70, 1]]"), "one 30/100");
    assert_eq!(
        points("GroupMul", "[[30, '00[01]'], [70, '.*']]"),
        "one 30/100"
    );
    assert_eq!(points("Sum", "5"), "one 10/15");
    assert_eq!(
        points("GroupThreshold", "[[30, 2, 1], [70, 1, 1]]"),
        "one -/-"
    );
}
