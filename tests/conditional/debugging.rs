//! Backtraces, sanitizers and compilers' flags, and the real gdb.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, Ran, deadlock, module};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    let gdb = Need::Program("gdb");
    let cpp = Need::Program("g++");
    let python = Need::Program("python3");
    let names = Need::Program("addr2line");
    let test = |name: &str, needs: &[Need], body: fn()| {
        test(
            format!("debugging::{name}"),
            &[needs, &[Need::Linux]].concat(),
            body,
        )
    };
    vec![
        test(
            "gdb_stops_in_a_module_and_prints_a_local",
            &[gdb],
            gdb_in_rust,
        ),
        test("gdb_stops_in_cpp", &[gdb, cpp], gdb_in_cpp),
        test("a_missing_debugger_is_named", &[cpp], no_debugger),
        test(
            "a_module_shows_its_own_frames",
            &[names],
            frames_of_a_module,
        ),
        test(
            "a_rust_file_shows_its_own_frames",
            &[names],
            frames_of_a_file,
        ),
        test("cpp_leads_with_its_line_and_reason", &[cpp], sanitized),
        test("the_sanitizer_is_not_charged", &[cpp], sanitizer_is_free),
        test("warnings_outlast_the_build", &[cpp], warnings),
        test("flags_add_to_a_language", &[cpp], flags),
        test(
            "stress_needs_only_three_files",
            &[cpp, python],
            loose_stress,
        ),
        test(
            "reading_to_the_end_is_named_in_a_dialogue",
            &[],
            reads_to_end,
        ),
    ]
}

/// A folder with one case under `t/`, whose input is `2 3` and whose answer is `5`.
fn loose(file: &str, source: &str) -> Folder {
    let folder = Folder::empty();
    folder
        .write("t/1.in", "2 3\n")
        .write("t/1.ans", "5\n")
        .write(file, source);
    folder
}

fn judge(folder: &Folder, file: &str, flags: &[&str]) -> Ran {
    folder.judge(&[&["--solution", file, "--cases=t"], flags].concat())
}

/// The rows of a backtrace, without their padding.
#[track_caller]
fn backtrace(case: &Value) -> Vec<String> {
    let found = case["details"]
        .as_array()
        .unwrap()
        .iter()
        .find(|detail| detail["title"] == "backtrace");
    let text = found.unwrap_or_else(|| panic!("no backtrace in {case:#}"))["text"].as_str();
    text.unwrap()
        .lines()
        .map(|row| row.split_whitespace().collect::<Vec<&str>>().join(" "))
        .collect()
}

fn in_gdb(folder: &Folder, case: &[&str], place: &str, local: &str) -> Ran {
    let stop = format!("break {place}");
    let print = format!("print {local}");
    let gdb = [
        "--", "gdb", "-batch", "-nx", "-ex", &stop, "-ex", "run", "-ex", &print,
    ];
    folder.run(&[&["debug"], case, &gdb].concat())
}

fn gdb_in_rust() {
    let archive = Folder::archive();
    let body = "let (a, b): (i64, i64) = input.read();\nlet product = a * b;\nout.words([a + b]);";
    archive.problem("p", body).case("p/1", "6 7", "13");
    in_gdb(&archive, &["p::1"], "p.rs:5", "product")
        .exits(0)
        .says("$1 = 42");
    let plain = "fn main() {\nlet line = std::io::stdin().lines().next().unwrap().unwrap();\n\
                 let length = line.len();\nprintln!(\"13\");\n}";
    in_gdb(
        archive.write("problems/p.rs", plain),
        &["p::1"],
        "p.rs:4",
        "length",
    )
    .says("$1 = 3");
    let file = ["p::1", "--solution=a.rs"];
    in_gdb(archive.write("a.rs", plain), &file, "a.rs:4", "length").says("$1 = 3");
    let batch = [
        "debug", "p::1", "--", "gdb", "-batch", "-nx", "-ex", "run", "-ex", "bt",
    ];
    archive
        .problem("p", "panic!()")
        .run(&batch)
        .says(") at problems/p.rs:3");
}

fn gdb_in_cpp() {
    let source = "#include <stdio.h>\nint main() {\nint a, b; scanf(\"%d %d\", &a, &b);\n\
                  int product = a * b;\nputs(\"5\");\n}";
    for file in ["a.cpp", "a.c"] {
        let case = ["::1", "--solution", file, "--cases=t"];
        in_gdb(&loose(file, source), &case, &format!("{file}:5"), "product").says("$1 = 6");
    }
}

fn no_debugger() {
    let folder = loose("a.cpp", "int main() {}");
    let script = "mkdir bin && ln -s $(which g++ as ld) bin && PATH=$PWD/bin";
    let ran = folder.run_after(script, &["debug", "::1", "--solution=a.cpp", "--cases=t"]);
    ran.exits(2).says("needs `gdb` or `lldb`");
}

/// Lines 1 to 8. A letter says how to fail.
const FAILURES: &str = "fn pick(all: &[u8], at: usize) -> u8 { all[at] }
fn down(n: u64) -> u64 { std::hint::black_box(down(n + 1)) + 1 }
fn wild() { unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(1) } }
fn fail(how: &str) {
    pick(&[1], usize::from(how == \"a\"));
    pick(&[1], usize::from(how == \"b\"));
    if how == \"o\" { down(0); }
    if how == \"s\" { wild(); } }
";

fn with_failures(archive: &Folder) -> &Folder {
    for how in ["a", "b", "o", "s"] {
        archive.case(&format!("p/{how}"), how, "");
    }
    archive
}

fn frames_of_a_module() {
    let archive = Folder::archive();
    let main = module("fail(&input.read::<String>())").replace("#![allow(warnings)]\n", "");
    with_failures(&archive).write("problems/p.rs", FAILURES.to_owned() + &main);
    archive
        .judge(&["p::a"])
        .gives("RE", "casebook run p::a --checked");
    let rows = |case, why| backtrace(&archive.judge(&[case, "--checked"]).gives("RE", why));
    let pick = "problems/p.rs:1 pick";
    let solve = "problems/p.rs:10 Main::solve";
    assert_eq!(
        rows("p::a", "out of bounds"),
        [pick, "problems/p.rs:5 fail", solve]
    );
    assert_eq!(
        rows("p::b", "out of bounds"),
        [pick, "problems/p.rs:6 fail", solve]
    );
    assert_eq!(
        rows("p::s", "SIGSEGV"),
        ["problems/p.rs:3 wild", "problems/p.rs:8 fail", solve]
    );
    let folded = rows("p::o", "stack overflow");
    assert!(
        folded.len() <= 2 && folded[0].starts_with("problems/p.rs:2 down"),
        "{folded:?}"
    );

    let generator = "fn generate(_: &mut Rng, _: usize, out: &mut Output) { out.words(['b']) } \
                     register!(generator = generate);";
    archive.write("problems/p.rs", archive.read("problems/p.rs") + generator);
    archive
        .run(&["stress", "p", "--checked", "--no-save"])
        .exits(1)
        .says("problems/p.rs:6");
    archive
        .run(&["verify", "p", "--checked"])
        .exits(1)
        .says("out of bounds");
    archive
        .run(&["solve", "p::b", "--checked"])
        .says("problems/p.rs:6");

    archive.write(
        "problems/p.rs",
        "fn main() {\n\"x\".parse::<u8>().unwrap();\n}",
    );
    assert_eq!(rows("p::a", "InvalidDigit"), ["problems/p.rs:2 main"]);
}

fn frames_of_a_file() {
    let archive = Folder::archive();
    let main = "fn main() { fail(&std::io::read_to_string(std::io::stdin()).unwrap().trim()) }";
    with_failures(&archive).write("a.rs", FAILURES.to_owned() + main);
    let rows = |case, why| {
        backtrace(
            &archive
                .judge(&[case, "--solution=a.rs", "--checked"])
                .gives("RE", why),
        )
    };
    assert_eq!(
        rows("p::b", ""),
        ["a.rs:1 pick", "a.rs:6 fail", "a.rs:9 main"]
    );
    assert_eq!(
        rows("p::s", "SIGSEGV"),
        ["a.rs:3 wild", "a.rs:8 fail", "a.rs:9 main"]
    );
    assert!(rows("p::o", "stack overflow")[0].starts_with("a.rs:2 down"));
}

fn sanitized() {
    let source = "#include <vector>
        #include <cstdio>
        int down(int n) { volatile int kept = n; return down(n + 1) + kept; }
        int main() { std::vector<int> all(2); int how = getchar(), *first = all.data();
            if (how == 'i') return all[how];
            if (how == 'f') all.resize(1000);
            if (how == 'o') return down(0);
            if (how == 'w') return how * 100000000;
            return *first; }";
    let folder = loose("a.cpp", source);
    let checked = |how: &str, why| {
        judge(folder.write("t/1.in", how), "a.cpp", &["--checked"]).gives("RE", why)
    };
    assert_eq!(
        backtrace(&checked("i", "a.cpp:5: assertion")),
        ["a.cpp:5 main"]
    );
    checked(
        "f",
        "a.cpp:9: heap use after free, in a read of 4 bytes; it was freed at a.cpp:6",
    );
    checked("w", "a.cpp:8: signed integer overflow");
    let folded = backtrace(&checked("o", "stack overflow"));
    assert!(
        folded.len() <= 2 && folded[0].starts_with("a.cpp:3 down"),
        "{folded:?}"
    );

    // Its time runs out while the sanitizer's larger stack still has room.
    let slow = "#include <ctime>\nint down(int n) { volatile int kept = n; \
                while (n == 1000000 && clock() < 2 * CLOCKS_PER_SEC) {} return down(n + 1) + kept; } \
                int main() { return down(0); }";
    let flags = ["--checked", "--time-limit=1.5", "--memory-limit=16"];
    judge(folder.write("a.cpp", slow), "a.cpp", &flags).gives("RE", "stack overflow");
}

fn sanitizer_is_free() {
    let leaks = "#include <cstdio>\nint *volatile kept; int main() { \
                 for (int i = 0; i < 400000; i++) kept = new int(i); std::puts(\"5\"); }";
    let folder = loose("a.cpp", leaks);
    judge(&folder, "a.cpp", &["--memory-limit=17"]).gives("AC", "");
    let ran = judge(&folder, "a.cpp", &["--memory-limit=17", "--checked"]);
    ran.says("where the limit does not apply").gives("AC", "");

    let deep = "#include <cstdio>\nint *volatile kept; int down(int n) { int own[2] = {n}; \
                kept = own; return n ? down(n - 1) + *own % 1 : 5; } \
                int main() { std::printf(\"%d\", down(1000000)); }";
    for checked in [&[][..], &["--checked"]] {
        let flags = [&["--memory-limit=48", "--time-limit=20"], checked].concat();
        judge(folder.write("a.cpp", deep), "a.cpp", &flags).gives("AC", "");
    }
    folder.write("a.cpp", "volatile int x; int main() { for (;;) x = 1; }");
    let ran = judge(&folder, "a.cpp", &["--checked", "--time-limit=0.2"]);
    ran.lacks("--overtime").gives("TLE", "without `--checked`");
}

fn warnings() {
    let source = "#include <cstdio>\nint unsaid() {}\nint main() { std::puts(\"5\"); }";
    let folder = loose("a.cpp", source);
    let warning = "no return statement";
    let run = |folder: &Folder| folder.run(&["run", "--solution=a.cpp", "--cases=t"]);
    run(&folder).exits(0).says(warning);
    run(&folder).exits(0).lacks(warning);
    run(folder.write("t/1.ans", "6")).exits(1).says(warning);
}

fn flags() {
    let source = "#include <cstdio>\nint main() {\n#ifdef LOCAL\nint *none = 0; return *none;\n\
                  #endif\nstd::printf(\"%ld\", __cplusplus / 100); }";
    let folder = loose("a.cpp", source);
    judge(&folder, "a.cpp", &[]).gives("WA", "found `2020`");
    folder.write(
        "runner.toml",
        "[languages.cpp]\nflags = ['-std=c++17']\ndebug_flags = ['-DLOCAL']",
    );
    judge(&folder, "a.cpp", &[]).gives("WA", "found `2017`");
    judge(&folder, "a.cpp", &["--checked"]).gives("RE", "a.cpp:4: load of null pointer");
    folder.write(
        "cases/p/problem.toml",
        "[[solution]]\nfile = 'a.cpp'\nflags = ['-std=c++14']",
    );
    folder
        .write("cases/p/a.cpp", source)
        .case("p/1", "", "2014")
        .judge(&[])
        .gives("AC", "");
    folder
        .write("runner.toml", "[languages.python]\nflags = ['-O']")
        .write("a.py", "");
    judge(&folder, "a.py", &[])
        .exits(2)
        .says("no compiler to pass `flags` to");
}

fn loose_stress() {
    let source = "#include <cstdio>\nint main() { int a, b; std::scanf(\"%d %d\", &a, &b); \
                  std::printf(\"%d\", a > 5 ? a : a + b); }";
    let folder = loose("a.cpp", source);
    // As most people write one, it takes no seed.
    folder.write(
        "g.py",
        "from random import randint\nprint(randint(1, 9), randint(1, 9))",
    );
    folder
        .write("b.py", "print(sum(map(int, input().split())))")
        .write("a.out", "\x7fELF");
    let files = [
        "stress",
        "--solution=a.cpp",
        "--against=b.py",
        "--shrink-time=0.2",
    ];
    folder.run(&files).exits(2).says("needs `--generator FILE`");
    let ran = folder.run(&[&files[..], &["--generator=g.py", "--iterations=500"]].concat());
    let rerun = ran
        .exits(1)
        .stdout
        .split_once("rerun: casebook run ")
        .unwrap()
        .1;
    let (case, flags) = rerun.trim().split_once(" --").unwrap();
    assert_eq!(flags, "solution a.cpp --cases .");
    folder
        .judge(&[case.trim_matches('\''), "--solution=a.cpp", "--cases=."])
        .gives("WA", "");
}

fn reads_to_end() {
    let archive = Folder::archive();
    let input = "#[macro_export] macro_rules! input { ($name:ident: $t:ty) => { let $name: $t = \
                 std::io::read_to_string(std::io::stdin()).unwrap().trim().parse().unwrap(); } }";
    archive
        .library("proconio", "version = '0.4.5'", input)
        .depend("proconio", "");
    let interactor = "use casebook::prelude::*;
        fn interact(_: &mut Input, from: &mut Input, to: &mut Output) -> Check {
            to.words([1]); from.read::<u8>(); Ok(()) }
        register!(interactor = interact);";
    let main = "fn main() { proconio::input! { n: u8 } println!(\"{n}\"); }";
    archive
        .write("problems/p.rs", interactor)
        .write("a.rs", main)
        .write("cases/p/1.in", "");
    archive.write("cases/p/problem.toml", deadlock().0);
    let ran = archive.judge(&["--solution=a.rs"]);
    ran.lacks("flush").gives("TLE", "for the end of input");
}
