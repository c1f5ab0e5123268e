//! What carries over from Polygon packages.

use toml::{Value, toml};

use crate::import::{Files, assert_has, import, refuse, with_package};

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

pub const POLYGON_FILES: Files = &[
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
