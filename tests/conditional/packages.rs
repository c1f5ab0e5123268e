//! Imported packages that need another compiler, or the public judge data.

use std::fs;

use libtest_mimic::Trial;

use crate::support::{Folder, settings_for_imports};
use crate::{Need, judge_data, test};

pub fn tests() -> Vec<Trial> {
    let cpp = Need::Program("g++");
    let python = Need::Program("python3");
    vec![
        test(
            "packages::kattis_comparator_vectors",
            &[Need::JudgeData],
            kattis_comparator_vectors,
        ),
        test(
            "packages::code_jam_groups_and_points",
            &[Need::JudgeData],
            code_jam_groups_and_points,
        ),
        test(
            "packages::kattis_checker_gets_its_flags",
            &[python],
            kattis_checker_gets_its_flags,
        ),
        test("packages::kattis_interactor", &[python], kattis_interactor),
        test(
            "packages::polygon_interactor_and_checker",
            &[python],
            polygon_interactor_and_checker,
        ),
        test(
            "packages::library_checker_brings_headers",
            &[cpp],
            library_checker_brings_headers,
        ),
        test(
            "packages::polygon_standard_and_group",
            &[cpp],
            polygon_standard_and_group,
        ),
        test(
            "packages::kattis_2025_programs",
            &[cpp, python],
            kattis_2025_programs,
        ),
        test(
            "packages::code_jam_judge_of_an_older_gcc",
            &[cpp],
            code_jam_judge_of_an_older_gcc,
        ),
        test("packages::kattis_includes", &[cpp, python], kattis_includes),
        test("packages::cms_defines_eval", &[cpp], cms_defines_eval),
        test(
            "packages::domjudge_tags_are_honoured",
            &[python],
            domjudge_tags_are_honoured,
        ),
        test(
            "packages::a_group_bounds_the_time_limit",
            &[python],
            a_group_bounds_the_time_limit,
        ),
        test(
            "packages::brute_force_sets_no_bound",
            &[python],
            brute_force_sets_no_bound,
        ),
        test(
            "packages::python_2_runs_or_is_named",
            &[python],
            python_2_runs_or_is_named,
        ),
    ]
}

/// An archive into which these files were imported as `p`, from `path`, and then deleted.
fn imported(path: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::empty();
    folder.write("runner.toml", settings_for_imports());
    for (name, content) in files {
        folder.write(&format!("package/{name}"), content);
    }
    folder
        .run(&["import", path, "--as", "p"])
        .exits(0)
        .lacks("unsupported");
    folder.remove("package");
    folder
}

fn kattis_comparator_vectors() {
    let folder = Folder::empty();
    let echo =
        "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap(); }";
    folder.write("runner.toml", "").write("echo.rs", echo);
    let entries = fs::read_dir(judge_data().join("kattis-comparator")).unwrap();
    let vectors: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert_eq!(vectors.len(), 24);
    for vector in vectors {
        let id = vector.file_name().unwrap().to_str().unwrap();
        let read = |name| fs::read(vector.join(name)).unwrap();
        let flags = fs::read_to_string(vector.join("args.txt")).unwrap_or_default();
        folder
            .write(
                "package/problem.yaml",
                format!("validator_flags: {flags:?}"),
            )
            .write("package/data/secret/1.in", read("user.out"))
            .write("package/data/secret/1.ans", read("judge.ans"));
        folder.run(&["import", "package", "--as", id]).exits(0);
        let expected = match read("expected_exit_code.txt").trim_ascii() {
            b"42" => "AC",
            b"43" => "WA",
            other => panic!("{id} expects {other:?}"),
        };
        let verdicts = folder.judge(&[id, "--solution", "echo.rs"]).verdicts();
        assert_eq!(verdicts, [format!("{id}::secret/1 {expected}")]);
    }
}

fn code_jam_groups_and_points() {
    let folder = Folder::empty();
    folder.write("runner.toml", "");
    for (id, points) in [
        ("tic_tac_toe_tomek", &[10, 20][..]),
        ("lawnmower", &[10, 30]),
        ("fair_and_square", &[10, 35, 55]),
        ("treasure", &[20, 60]),
    ] {
        let package = judge_data().join("gcj2013").join(id);
        let ran = folder.run(&["import", package.to_str().unwrap(), "--as", id]);
        ran.exits(0)
            .says("Code Jam")
            .says(&format!("{} cases", points.len() + 1));
        ran.lacks("unknown key").lacks("left out");
        let config: toml::Table = folder
            .read(&format!("cases/{id}/problem.toml"))
            .parse()
            .unwrap();
        let subtasks = points.iter().zip(1..).map(|(&points, number)| {
            let name = format!("secret/subtask{number}");
            toml::Value::from(toml::toml! { name = name
            points = points })
        });
        let outer = toml::toml! { name = "secret" on_reject = "break" };
        let mut groups = vec![toml::Value::from(outer)];
        groups.extend(subtasks);
        assert_eq!(config["group"], groups.into(), "{id}");
        assert_eq!(config["tolerance"].as_float(), Some(1e-6));
    }
    folder.run(&["list"]).exits(0).says("Tic-Tac-Toe-Tomek");
}

fn kattis_checker_gets_its_flags() {
    let checker = "import sys\nslack = sum(map(int, sys.argv[4:]))\n\
        sys.exit(42 if abs(int(input()) - int(open(sys.argv[2]).read())) <= slack else 43)";
    let folder = imported(
        "package",
        &[
            ("problem.yaml", "validation: custom\nvalidator_flags: 1"),
            ("output_validators/near/near.py", checker),
            ("data/sample/1.in", ""),
            ("data/sample/1.ans", "10\n"),
            ("data/secret/testdata.yaml", "output_validator_flags: 2"),
            ("data/secret/1.in", ""),
            ("data/secret/1.ans", "10\n"),
            ("submissions/accepted/near.py", "print(11)"),
            ("submissions/wrong_answer/far.py", "print(13)"),
        ],
    );
    assert_eq!(
        folder.judge(&["p"]).exits(0).verdicts(),
        ["p::sample/1 AC", "p::secret/1 AC"]
    );
    let verdicts = folder
        .judge(&["p", "--solution", "wrong_answer/far.py"])
        .verdicts();
    assert_eq!(verdicts, ["p::sample/1 WA", "p::secret/1 AC"]);
}

fn kattis_interactor() {
    let interactor = "import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\n\
        sys.exit(42 if int(input()) == 2 * n else 43)";
    let folder = imported(
        "package",
        &[
            (
                "problem.yaml",
                "problem_format_version: 2023-07-draft\ntype: interactive",
            ),
            ("output_validator/double/double.py", interactor),
            ("data/sample/1.interaction", "<1\n>2\n"),
            ("data/secret/1.in", "21\n"),
            ("data/secret/1.ans", ""),
            ("submissions/accepted/twice.py", "print(2 * int(input()))"),
            ("submissions/wrong_answer/once.py", "print(input())"),
        ],
    );
    folder.judge(&["p"]).gives("AC", "");
    folder
        .judge(&["p", "--solution", "wrong_answer/once.py"])
        .gives("WA", "");
}

fn polygon_interactor_and_checker() {
    let xml = r#"<problem><judging><testset name="tests"><test-count>1</test-count></testset></judging>
        <assets><checker name="std::wcmp.cpp"><source path="files/check.py"/></checker>
        <interactor><source path="files/ask.py"/></interactor><solutions>
        <solution tag="wrong-answer"><source path="solutions/once.py"/></solution>
        <solution tag="main"><source path="solutions/twice.py"/></solution>
        </solutions></assets></problem>"#;
    let interactor = "import sys\nprint(int(open(sys.argv[1]).read()), flush=True)\n\
        open(sys.argv[2], 'w').write(input())";
    let checker =
        "import sys\nsys.exit(int(open(sys.argv[2]).read()) != int(open(sys.argv[3]).read()))";
    let folder = imported(
        "package",
        &[
            ("problem.xml", xml),
            ("tests/01", "21\r\n"),
            ("tests/01.a", "42\r\n"),
            ("files/ask.py", interactor),
            ("files/check.py", checker),
            ("solutions/twice.py", "print(2 * int(input()))"),
            ("solutions/once.py", "print(input())"),
        ],
    );
    folder.judge(&["p"]).gives("AC", "");
    folder
        .judge(&["p", "--solution", "once.py"])
        .gives("WA", "");
}

fn library_checker_brings_headers() {
    let info = "title = 'Scale'\ntimelimit = 5\n[[tests]]\nname = 'example.in'\nnumber = 1\n\
        [[solutions]]\nname = 'wrong.cpp'\nexpect = 'WA'\nallow_tle = true\n\
        [[solutions]]\nname = 'part.cpp'\nfunction = true";
    let header = "#include <cstdio>\ninline int number(FILE* f) { int n = 0; fscanf(f, \"%d\", &n); return n; }";
    let source = |body: &str| format!("#include \"testlib.h\"\n{body}");
    let checker = source(
        r#"int main(int, char** v) { return number(fopen(v[2], "r")) != number(fopen(v[3], "r")); }"#,
    );
    let correct =
        source("#include \"../params.h\"\nint main() { printf(\"%d\", SCALE * number(stdin)); }");
    let grader = source(r#"int solve(int); int main() { printf("%d", solve(number(stdin))); }"#);
    let folder = imported(
        "package/math/scale",
        &[
            ("common/testlib.h", header),
            ("math/scale/info.toml", info),
            ("math/scale/params.h", "#define SCALE 2\n"),
            ("math/scale/checker.cpp", &checker),
            ("math/scale/gen/example_00.in", "21\n"),
            ("math/scale/in/example_00.in", "21\n"),
            ("math/scale/out/example_00.out", "42\n"),
            ("math/scale/grader/grader.cpp", &grader),
            ("math/scale/sol/correct.cpp", &correct),
            (
                "math/scale/sol/part.cpp",
                "int solve(int n) { return 2 * n; }",
            ),
            ("math/scale/sol/wrong.cpp", "int main() {}"),
        ],
    );
    let config = folder.read("cases/p/problem.toml");
    assert!(
        config.contains("time_limit = \"5s\"")
            && config.contains("expect = \"WA\"\nallow = \"TLE\"")
    );
    folder.judge(&["p"]).gives("AC", "");
    folder
        .judge(&["p", "--solution", "part.cpp"])
        .gives("AC", "");
    folder
        .judge(&["p", "--solution", "wrong.cpp"])
        .gives("WA", "");
}

fn polygon_standard_and_group() {
    let xml = r#"<problem><judging><testset name="tests"><time-limit>1000</time-limit>
        <tests><test group="g" points="100"/></tests></testset></judging><assets>
        <checker><source path="check.cpp"/></checker>
        <solutions><solution tag="main"><source path="m.cpp" type="cpp.g++17"/></solution></solutions>
        </assets></problem>"#;
    let solution = "static_assert(__cplusplus == 201703); int main() {}";
    let checker = "#include <cstdio>\nint main(int n, char **all) {
        for (int i = 4; i < n; i++) fprintf(stderr, \"%s \", all[i]); }";
    let files = [
        ("problem.xml", xml),
        ("m.cpp", solution),
        ("check.cpp", checker),
        ("tests/01", ""),
        ("tests/01.a", ""),
    ];
    imported("package", &files)
        .judge(&[])
        .gives("AC", "--testset tests --group g");
}

fn kattis_2025_programs() {
    let metadata =
        "problem_format_version: 2025-09\nsource: {name: X, url: 'https://example.org/x'}";
    let validator =
        "import sys\nsys.exit(42 if sys.stdin.read() == open('only.txt').read() else 43)";
    let solution =
        "#include <cstdio>\nstatic_assert(__cplusplus > 202002); int main() { puts(\"3\"); }";
    let files = [
        ("problem.yaml", metadata),
        ("data/secret/1.in", "1 2\n"),
        ("data/secret/1.ans", "3\n"),
        ("input_validators/v/v.py", validator),
        ("input_validators/v/only.txt", "1 2\n"),
        ("submissions/accepted/a.cpp", solution),
        ("submissions/accepted/b.py3", "print(3)"),
    ];
    let folder = imported("package", &files);
    folder
        .run(&["verify"])
        .exits(0)
        .says("1 validator")
        .says("2 solutions");
    assert_eq!(
        folder.judge(&[]).json()["problems"][0]["url"],
        "https://example.org/x"
    );
}

fn kattis_includes() {
    let driver = "#include <cstdio>\n#include \"sum.h\"\nint main() { printf(\"%d\", sum(1, 2)); }";
    let solution = "#include \"sum.h\"\nint sum(int a, int b) { return a + b; }";
    let files = [
        ("problem.yaml", ""),
        ("data/secret/1.in", "1 2\n"),
        ("data/secret/1.ans", "3\n"),
        ("include/cpp/driver.cpp", driver),
        ("include/cpp/sum.h", "int sum(int, int);"),
        (
            "include/python3/main.py",
            "from solution import add\nprint(add(1, 2))",
        ),
        ("submissions/accepted/a.cpp", solution),
        (
            "submissions/accepted/solution.py",
            "def add(a, b): return a + b",
        ),
    ];
    let folder = imported("package", &files);
    folder.run(&["verify"]).exits(0).says("2 solutions");
    let mine = ["--solution=mine.cpp"];
    folder
        .write("mine.cpp", solution.replace('+', "*"))
        .judge(&mine)
        .gives("WA", "found `2`");
    folder.write(
        "cases/p/include/cpp/driver.cpp",
        driver.replace("1, 2", "1, 3"),
    );
    folder.judge(&mine).gives("AC", "");
    folder
        .write("mine.cpp", "\nint sum(")
        .judge(&mine)
        .lacks("joined")
        .gives("CE", "mine.cpp:2");
}

fn python_2_runs_or_is_named() {
    let files = [
        ("problem.yaml", ""),
        ("data/secret/1.in", "1 2\n"),
        ("data/secret/1.ans", "3\n"),
        (
            "input_format_validators/v.py",
            "#!/usr/bin/python2\nraise SystemExit('it has run')",
        ),
        ("submissions/accepted/a.py", "print(3)"),
    ];
    let folder = imported("package", &files);
    let using = |program| {
        settings_for_imports().to_owned()
            + &format!("[languages.python2]\nrun = ['{program}', '{{source}}']")
    };
    let ran = folder
        .write("runner.toml", using("no-such-python"))
        .run(&["verify"]);
    ran.exits(0)
        .says("were not run: cases/p/input_format_validators/v.py");
    folder
        .write("runner.toml", using("python3"))
        .run(&["verify"])
        .exits(1)
        .says("it has run");
}

fn code_jam_judge_of_an_older_gcc() {
    let judge = "#include <iostream>\n#include <vector>\nusing namespace std;
        template <typename T> void show(const T& it) { cerr << it; }
        template <typename T> ostream& operator<<(ostream& out, const vector<T>& v) { return out << v[0]; }
        int main(int, char** argv) { show(vector<int>{7}); return !argv[3]; }";
    let files = [
        (
            "problem.yaml",
            "author: Google\nsource: Code Jam 2030\nvalidation: custom",
        ),
        ("data/secret/1.in", ""),
        ("data/secret/1.ans", ""),
        ("output_validators/validator/judge.cpp", judge),
        ("submissions/accepted/a.cpp", "int main() {}"),
    ];
    imported("package", &files).judge(&[]).gives("AC", "7");
}

fn cms_defines_eval() {
    let solution = r#"#include <stdio.h>
        int main(void) {
        #ifdef EVAL
            freopen("output.txt", "w", stdout);
        #endif
            puts("3");
        }"#;
    let files = [
        (
            "task.yaml",
            "name: s\ninfile: input.txt\noutfile: output.txt",
        ),
        ("input/input0.txt", "1 2\n"),
        ("output/output0.txt", "3\n"),
        ("sol/soluzione.c", solution),
    ];
    let folder = imported("package", &files);
    assert_eq!(
        folder.run(&["verify", "--format=json"]).exits(0).points(),
        ["soluzione.c 100/100"]
    );
    folder
        .write("mine.cpp", solution)
        .judge(&["--solution=mine.cpp"])
        .gives("AC", "");
}

fn domjudge_tags_are_honoured() {
    let files = [
        ("problem.yaml", ""),
        (".timelimit", "10"),
        ("data/secret/1.in", "1\n"),
        ("data/secret/1.ans", "2\n"),
        ("submissions/accepted/a.py", "print(2)"),
        (
            "submissions/wrong_answer/b.py",
            "# @EXPECTED_RESULTS@: WRONG-ANSWER, RUN-ERROR\n1 / 0",
        ),
        (
            "submissions/mixed/c.py",
            "# @EXPECTED_RESULTS@: CORRECT, TIMELIMIT\nprint(2)",
        ),
    ];
    let folder = imported("package", &files);
    folder.run(&["verify"]).exits(0).says("3 solutions");
    folder.write("cases/p/submissions/mixed/c.py", "print(3)");
    folder.run(&["verify"]).exits(1).says("solution mixed/c.py");

    let liar = (
        "submissions/wrong_answer/d.py",
        "# @EXPECTED_RESULTS@: CORRECT\nprint(3)",
    );
    let more = [
        liar,
        ("data/secret/2.in", "2\n"),
        ("data/secret/2.ans", "2\n"),
    ];
    let folder = imported("package", &[&files[..5], &more].concat());
    folder.write(
        "cases/p/submissions/wrong_answer/d.py",
        "print(int(input()) + 1)",
    );
    folder
        .run(&["verify"])
        .exits(1)
        .says("solution wrong_answer/d.py");
}

/// It needs 1.2 s of CPU time on the input 1, and a minute on any other.
const SLOW: &str = "import time\nn = int(input())\n\
    while time.process_time() < (1.2 if n == 1 else 60): pass\nprint(n)";

fn a_group_bounds_the_time_limit() {
    let promises = "time_limit_exceeded/s.py:\n  secret/g1: {permitted: [AC]}\n  \
        secret/g2: {permitted: [AC, TLE], required: [TLE]}";
    let files = [
        ("problem.yaml", "problem_format_version: 2025-09"),
        ("data/secret/g1/test_group.yaml", ""),
        ("data/secret/g1/1.in", "1\n"),
        ("data/secret/g1/1.ans", "1\n"),
        ("data/secret/g2/test_group.yaml", ""),
        ("data/secret/g2/1.in", "2\n"),
        ("data/secret/g2/1.ans", "2\n"),
        ("submissions/submissions.yaml", promises),
        ("submissions/accepted/a.py", "print(input())"),
        ("submissions/time_limit_exceeded/s.py", SLOW),
    ];
    imported("package", &files)
        .run(&["verify"])
        .exits(0)
        .says("time limit 3 s, derived");
}

fn brute_force_sets_no_bound() {
    let files = [
        ("problem.yaml", "problem_format_version: 2025-09"),
        ("data/secret/1.in", "1\n"),
        ("data/secret/1.ans", "1\n"),
        ("submissions/accepted/a.py", "print(input())"),
        ("submissions/brute_force/s.py", SLOW),
    ];
    let ran = imported("package", &files).run(&["verify"]);
    ran.exits(0)
        .says("time limit 1 s, derived")
        .lacks("small margin");
}
