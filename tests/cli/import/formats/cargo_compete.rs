//! What carries over from the test suites of cargo-compete.

use toml::toml;

use crate::import::{import, with_package};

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
