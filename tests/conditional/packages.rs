//! Imported packages that need another compiler, or the public judge data.

use std::fs;

use libtest_mimic::Trial;

use crate::support::Folder;
use crate::{Need, judge_data, test};

pub fn tests() -> Vec<Trial> {
    let (cpp, python) = (Need::Program("g++"), Need::Program("python3"));
    vec![
        test("packages::kattis_comparator_vectors", &[Need::JudgeData], kattis_comparator_vectors),
        test(
            "packages::code_jam_groups_and_points",
            &[Need::JudgeData],
            code_jam_groups_and_points,
        ),
        test("packages::kattis_checker_gets_its_flags", &[python], kattis_checker_gets_its_flags),
        test("packages::kattis_interactor", &[python], kattis_interactor),
        test("packages::polygon_interactor_and_checker", &[python], polygon_interactor_and_checker),
        test("packages::library_checker_brings_headers", &[cpp], library_checker_brings_headers),
    ]
}

/// An archive into which these files were imported as `p`, from `path`, and then deleted.
fn imported(path: &str, files: &[(&str, &str)]) -> Folder {
    let folder = Folder::empty();
    folder.write("runner.toml", "");
    for (name, content) in files {
        folder.write(&format!("package/{name}"), content);
    }
    folder.run(&["import", path, "--as", "p"]).exits(0).lacks("unsupported");
    folder.remove("package");
    folder
}

fn kattis_comparator_vectors() {
    let folder = Folder::empty();
    let echo =
        "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap(); }";
    folder.write("runner.toml", "").write("echo.rs", echo);
    let entries = fs::read_dir(judge_data().join("kattis-comparator")).unwrap();
    let vectors: Vec<_> = entries.map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert_eq!(vectors.len(), 24);
    for vector in vectors {
        let id = vector.file_name().unwrap().to_str().unwrap();
        let read = |name| fs::read(vector.join(name)).unwrap();
        let flags = fs::read_to_string(vector.join("args.txt")).unwrap_or_default();
        folder
            .write("package/problem.yaml", format!("validator_flags: {flags:?}"))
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
        ran.exits(0).says("Code Jam").says(&format!("{} cases", points.len() + 1));
        ran.lacks("unknown key").lacks("left out");
        let config: toml::Table = folder.read(&format!("cases/{id}/problem.toml")).parse().unwrap();
        let groups = points.iter().zip(1..).map(|(&points, number)| {
            let name = format!("secret/subtask{number}");
            toml::Value::from(toml::toml! { name = name
            points = points })
        });
        assert_eq!(config["group"], groups.collect::<Vec<_>>().into(), "{id}");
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
    assert_eq!(folder.judge(&["p"]).exits(0).verdicts(), ["p::sample/1 AC", "p::secret/1 AC"]);
    let verdicts = folder.judge(&["p", "--solution", "wrong_answer/far.py"]).verdicts();
    assert_eq!(verdicts, ["p::sample/1 WA", "p::secret/1 AC"]);
}

fn kattis_interactor() {
    let interactor = "import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\n\
        sys.exit(42 if int(input()) == 2 * n else 43)";
    let folder = imported(
        "package",
        &[
            ("problem.yaml", "problem_format_version: 2023-07-draft\ntype: interactive"),
            ("output_validator/double/double.py", interactor),
            ("data/sample/1.interaction", "<1\n>2\n"),
            ("data/secret/1.in", "21\n"),
            ("data/secret/1.ans", ""),
            ("submissions/accepted/twice.py", "print(2 * int(input()))"),
            ("submissions/wrong_answer/once.py", "print(input())"),
        ],
    );
    folder.judge(&["p"]).gives("AC", "");
    folder.judge(&["p", "--solution", "wrong_answer/once.py"]).gives("WA", "");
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
    folder.judge(&["p", "--solution", "once.py"]).gives("WA", "");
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
            ("math/scale/sol/part.cpp", "int solve(int n) { return 2 * n; }"),
            ("math/scale/sol/wrong.cpp", "int main() {}"),
        ],
    );
    let config = folder.read("cases/p/problem.toml");
    assert!(
        config.contains("time_limit = \"5s\"")
            && config.contains("expect = \"WA\"\nallow = \"TLE\"")
    );
    folder.judge(&["p"]).gives("AC", "");
    folder.judge(&["p", "--solution", "part.cpp"]).gives("AC", "");
    folder.judge(&["p", "--solution", "wrong.cpp"]).gives("WA", "");
}
