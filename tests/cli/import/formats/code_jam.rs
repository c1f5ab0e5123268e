//! What carries over from the packages of Code Jam.

use toml::toml;

use crate::import::{assert_has, import, refuse, with_package};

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
