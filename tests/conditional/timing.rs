//! `profile` with the real sampler, and the precompiled header.

use libtest_mimic::Trial;

use crate::support::{Folder, Ran, module, solution};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    let cpp = Need::Program("g++");
    vec![
        test(
            "timing::rust_is_profiled_by_inlined_function_and_line",
            &[Need::Sampler],
            rust,
        ),
        test(
            "timing::cpp_is_profiled_until_its_time_is_up",
            &[Need::Sampler, cpp],
            endless_cpp,
        ),
        test(
            "timing::a_library_counts_for_its_caller",
            &[Need::Sampler, cpp],
            library,
        ),
        test("timing::a_part_is_profiled", &[Need::Sampler], part),
        test(
            "timing::a_missing_sampler_is_named",
            &[Need::Linux],
            no_sampler,
        ),
        test(
            "timing::a_precompiled_header_changes_no_meaning",
            &[Need::Linux, cpp],
            header,
        ),
    ]
}

/// The first row under a title of the report.
fn first_under<'a>(ran: &'a Ran, title: &str) -> &'a str {
    let mut lines = ran.stdout.lines().skip_while(|line| !line.ends_with(title));
    lines
        .nth(1)
        .unwrap_or_else(|| panic!("no {title:?} in: {ran}"))
}

fn rust() {
    let work = "#[inline(always)] fn scramble(mut x: u64) -> u64 {
        for _ in 0..60_000_000 { x = std::hint::black_box(x * 31 + 7) % 1_000_003 }
        x
    }
    fn outer() -> u64 { scramble(1) }\n";
    let archive = Folder::archive();
    archive
        .case("p/small", "", "0")
        .case("p/large", "1 2 3", "0");
    for source in [
        format!("{work}fn main() {{ print!(\"{{}}\", outer() * 0) }}"),
        work.to_owned() + &module("outer(); print!(\"0\")").replace("#![", "#["),
    ] {
        let ran = archive
            .write("problems/p.rs", source)
            .run(&["profile", "p", "-o", "flame.svg"]);
        ran.exits(0)
            .says("p::large  AC")
            .says("outer")
            .lacks("ma1n")
            .lacks("plugin")
            .lacks("casebook::");
        assert!(
            first_under(&ran, "busiest line").contains("scramble"),
            "{ran}"
        );
        assert!(
            first_under(&ran, " line").contains("problems/p.rs:2"),
            "{ran}"
        );
        assert!(archive.read("flame.svg").contains("<title>scramble ("));
    }
    // Starting its thread takes most of the time, in a line that casebook has added to the program.
    let source = "thread_local!(static A: [u8; 30 << 20] = const { [0; _] });
        fn main() { A.with(|it| print!(\"{}\", std::hint::black_box(it)[0])) }";
    let ran = archive
        .write("problems/p.rs", source)
        .run(&["profile", "p"]);
    ran.exits(0).says("of the samples show none of your code");
    assert!(
        (3..9).all(|line| !ran.stdout.contains(&format!("p.rs:{line}"))),
        "{ran}"
    );
    archive
        .run(&["profile", "p::small", "-o", "problems/p.rs"])
        .exits(2)
        .says("is not a flame graph");
    archive
        .run(&["profile", "p::smal"])
        .exits(2)
        .says("did you mean `small`");
}

fn endless_cpp() {
    let folder = Folder::empty();
    folder.write(
        "a.cpp",
        "volatile int x;\nstatic void spin() {\n    for (;;) x = x * 3;\n}\nint main() { spin(); }",
    );
    folder.write("t/1.in", "");
    let ran = folder.run(&[
        "profile",
        "::1",
        "--solution=a.cpp",
        "--cases=t",
        "--time-limit=0.3",
    ]);
    ran.exits(0)
        .says("TLE")
        .says("the sampling ended after 1 s");
    assert!(
        first_under(&ran, "busiest line").ends_with("a.cpp:3"),
        "{ran}"
    );
}

fn library() {
    let source = "#include <cstdio>\nchar text[99];\nvoid word(int i) {\n    \
                  std::snprintf(text, 99, \"%f\", i / 7.0);\n}\n\
                  int main() { for (int i = 0; i < 1000000; i++) word(i); }";
    let folder = Folder::empty();
    folder.write("a.cpp", source).write("t/1.in", "");
    let ran = folder.run(&["profile", "::1", "--solution=a.cpp", "--cases=t"]);
    assert!(
        first_under(ran.exits(0), "busiest line").ends_with("a.cpp:4"),
        "{ran}"
    );
}

fn part() {
    let archive = Folder::archive();
    let slow = "for i in 0..300_000_000 { std::hint::black_box(i); } out.words([2])";
    let source = format!(
        "use casebook::prelude::*;\n{}\n{}\nregister!(solution = One, name = \"part1\");\n\
         register!(solution = Two, name = \"part2\");",
        solution("One", ""),
        solution("Two", slow)
    );
    archive
        .write("problems/p.rs", source)
        .write("cases/p/problem.toml", "parts = ['part1', 'part2']");
    archive
        .write("cases/p/large.in", "1 2 3")
        .write("cases/p/large.part1.ans", "");
    archive
        .write("cases/p/small.in", "")
        .write("cases/p/small.part2.ans", "2");
    let ran = archive.run(&["profile", "p", "--solution=part2"]);
    ran.exits(0).says("p::small");
    assert!(
        first_under(&ran, "busiest line").ends_with("problems/p.rs:3"),
        "{ran}"
    );
}

fn no_sampler() {
    let archive = Folder::archive();
    let mut command = archive
        .problem("p", "")
        .case("p/1", "", "")
        .command(&["profile", "p::1"]);
    Ran::of(command.env("PATH", "/nonexistent"))
        .exits(2)
        .says("needs `perf`")
        .says("linux-perf");
}

fn header() {
    let folder = Folder::empty();
    folder.write("t/1.in", "").write("t/1.ans", "1");
    let judge = |before: &str| {
        let main = "int main() { assert(0); std::cout << std::vector<int>(1).size(); }";
        folder.write("a.cpp", format!("{before}#include <bits/stdc++.h>\n{main}"));
        folder.judge(&["--solution=a.cpp", "--cases=t"])
    };
    judge("// A comment.\n").gives("RE", "SIGABRT");
    let headers = folder.path(".cache/casebook/headers");
    assert_eq!(headers.read_dir().unwrap().count(), 1);
    judge("#define NDEBUG\n").gives("AC", "");
    judge("#include <bits/stdc++.h>\n").gives("RE", "SIGABRT");

    folder.write("runner.toml", "[languages.cpp]\nflags = ['-I{root}/own']");
    judge("").gives("RE", "SIGABRT");
    let own = "#include <iostream>\n#include <vector>\n#define assert(x)";
    folder.write("own/bits/stdc++.h", own);
    judge("").gives("AC", "");
}
