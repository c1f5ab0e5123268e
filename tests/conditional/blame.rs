//! Who is to blame: the solution, by what it did and not by what it says, or the machine.

use libtest_mimic::Trial;

use crate::support::{Folder, Ran, SUM};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    let named =
        |name: &str, need, body: fn()| test(format!("blame::{name}"), &[need, Need::Linux], body);
    let gcc = Need::Program("gcc");
    let cpp = Need::Program("g++");
    let python = Need::Program("python3");
    let java = Need::Program("javac");
    vec![
        named(
            "no_word_of_python_decides",
            python,
            no_word_of_python_decides,
        ),
        named("no_word_of_cpp_decides", cpp, no_word_of_cpp_decides),
        named("no_word_of_java_decides", java, no_word_of_java_decides),
        named("a_lowered_stack_is_named", gcc, a_lowered_stack_is_named),
        test(
            "blame::unwaited_children_use_time",
            &[gcc, Need::Linux, Need::SightOfChildren],
            unwaited_children_use_time,
        ),
        test(
            "blame::memory_outlasts_the_main_thread",
            &[gcc, Need::SightOfChildren],
            memory_outlasts_the_main_thread,
        ),
        named("a_flood_is_pushed_back", gcc, a_flood_is_pushed_back),
        named(
            "a_full_disk_is_no_compile_error",
            Need::Mounts,
            a_full_disk_is_no_compile_error,
        ),
    ]
}

/// Judges one file on an empty input whose answer is `ok`, after a shell has run `setup`.
fn judge(setup: &str, file: &str, source: &str, flags: &[&str]) -> Ran {
    let folder = Folder::empty();
    folder
        .write(file, source)
        .write("t/1.in", "")
        .write("t/1.ans", "ok");
    folder.run_after(
        setup,
        &[
            &["run", "--format=json", "--solution", file, "--cases", "t"],
            flags,
        ]
        .concat(),
    )
}

#[track_caller]
fn summary(ran: &Ran, verdict: &str) -> String {
    ran.gives(verdict, "")["message"]
        .as_str()
        .unwrap()
        .lines()
        .next()
        .unwrap()
        .into()
}

fn no_word_of_python_decides() {
    let python = |source| judge("true", "a.py", source, &[]);
    python("try: 1 // 0\nexcept (MemoryError, ZeroDivisionError): raise ValueError('MemoryError')")
        .gives("RE", "exit code 1");
    python("import sys\nsys.exit('MemoryError')").gives("RE", "exit code 1");
    python("x = [0] * 10**14").gives("MLE", "a memory allocation failed");
    let typo = summary(
        &python("try: pass\nexcept ValueError  # error: here\n    pass"),
        "CE",
    );
    assert!(
        typo.contains("SyntaxError") && !typo.contains("here"),
        "{typo}"
    );
}

fn no_word_of_cpp_decides() {
    let cpp = |body: &str| {
        judge(
            "true",
            "a.cpp",
            &format!("#include <cstdio>\n#include <stdexcept>\nint main() {{\n{body}\n}}"),
            &[],
        )
    };
    let typo = summary(
        &cpp("try { typo(); } catch (std::bad_alloc &) { puts(\"No space left on device\"); }"),
        "CE",
    );
    assert!(typo.contains("a.cpp:4") && typo.contains("typo"), "{typo}");
    let survives =
        "try { char *volatile all = new char[1UL << 46]; puts(all); } catch (...) {} throw 1;";
    cpp(survives).gives("RE", "SIGABRT");
    judge(
        "ulimit -v 8000000 -f 1000000",
        "a.cpp",
        "int f(); int main() { return f(); }",
        &[],
    )
    .gives("CE", "");
    cpp(r#"throw std::runtime_error("std::bad_alloc");"#).gives("RE", "SIGABRT");
    cpp(r#"char *volatile all = new char[1UL << 46]; puts(all);"#)
        .gives("MLE", "a memory allocation failed");
    cpp("static volatile char all[1UL << 42]; return all[1];")
        .gives("MLE", "the global variables need 4");
}

fn no_word_of_java_decides() {
    let java = |body: &str| {
        judge(
            "true",
            "A.java",
            &format!("public class A {{ public static void main(String[] a) {{ {body} }} }}"),
            &[],
        )
    };
    java(r#"throw new Error("java.lang.OutOfMemoryError");"#).gives("RE", "exit code 1");
    let large = java(
        r#"int[] all = new int[50_000_000]; System.out.println(all[a.length] == 0 ? "ok" : "");"#,
    );
    large.gives("MLE", "hint: the Java heap is ");

    let folder = Folder::empty();
    let run = [
        "run",
        "--format=json",
        "--solution",
        "A.java",
        "--cases",
        "t",
    ];
    folder.write(
        "A.java",
        "class A { public static void main(String[] a) {} }",
    );
    folder
        .write("t/1.in", "")
        .write("t/1.ans", "")
        .run(&run)
        .gives("AC", "");
    folder
        .run_after("ulimit -v 400000", &run)
        .exits(3)
        .gives("JE", "`ulimit -v`");
}

fn a_lowered_stack_is_named() {
    let source = r#"#include <stdio.h>
        char *volatile kept;
        int down(int n) { char frame[100] = {1}; kept = frame; return n ? down(n - 1) + *frame : 0; }
        int main(void) { if (down(1000000)) puts("ok"); }"#;
    judge("ulimit -Ss 8192", "a.c", source, &[]).gives("AC", "");
    judge("ulimit -s 8192", "a.c", source, &[])
        .exits(3)
        .gives("JE", "`ulimit -s` has limited the stack to 8 MiB");
}

fn unwaited_children_use_time() {
    let source = r#"#include <signal.h>
        #include <stdio.h>
        #include <time.h>
        #include <unistd.h>
        #include <sys/wait.h>
        int main(void) {
            signal(SIGCHLD, SIG_IGN);
            for (int left = 10; left--; wait(NULL))
                if (fork() == 0) { while (clock() * 10 < CLOCKS_PER_SEC) {} _exit(0); }
            puts("ok");
        }"#;
    judge("true", "a.c", source, &["--time-limit=0.3"]).gives("TLE", "");
}

fn memory_outlasts_the_main_thread() {
    let source = r#"#include <pthread.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        char *volatile kept;
        void *grow(void *unused) {
            for (int left = 400; left--; usleep(2000)) memset(kept = malloc(1 << 20), 1, 1 << 20);
            return unused;
        }
        int main(void) { pthread_t other; pthread_create(&other, NULL, grow, NULL); pthread_exit(NULL); }"#;
    let case = judge("true", "a.c", source, &["--memory-limit=64"]).gives("MLE", "64 MiB");
    assert!(
        case["killed"] == true && case["peak_kib"].as_u64().unwrap() < 200 << 10,
        "{case:#}"
    );
}

fn a_flood_is_pushed_back() {
    let folder = Folder::archive();
    let interactor = r#"#include <stdio.h>
        #include <unistd.h>
        int main(void) {
            for (char question[16]; fgets(question, 16, stdin); fflush(stdout)) { usleep(100); puts("-"); }
            return 43;
        }"#;
    folder
        .write("cases/p/slow.c", interactor)
        .write("cases/p/1.in", "");
    folder.write(
        "cases/p/ask.c",
        "#include <stdio.h>\nint main(void) { while (puts(\"?\")) fflush(stdout); }",
    );
    let settings = "time_limit = 0.5\n[interactor]\nfile = 'slow.c'\nprotocol = 'kattis'\n[[solution]]\nname = 'main'\nfile = 'ask.c'";
    folder
        .write("cases/p/problem.toml", settings)
        .judge(&[])
        .exits(1)
        .gives("TLE", "");

    // This one is certain to reach its CPU limit first, and to leave the interactor a backlog.
    let spins = r#"#include <stdio.h>
        int main(void) { for (int left = 60000; left--;) puts("?"); fflush(stdout); for (;;) {} }"#;
    folder
        .write("cases/p/ask.c", spins)
        .judge(&[])
        .exits(1)
        .gives("TLE", "");
}

fn a_full_disk_is_no_compile_error() {
    let archive = Folder::archive();
    archive.problem("sum", SUM).case("sum/1", "1 2", "3");
    let script = r#"mv target warm && mkdir target && mount -t tmpfs -o size=200m none target &&
        cp -a warm/. target && "$0" run >/dev/null || exit 9
        for left in 200 900; do
            echo "// $left" >>problems/sum.rs
            head -c 300m /dev/zero >target/ballast 2>/dev/null; truncate -s -${left}K target/ballast
            "$0" run; echo "with $left: $?"; rm target/ballast
        done
        "$0" run"#;
    let ran = Ran::of(&mut archive.command_in(&["unshare", "-rm", "bash", "-c", script], &[]));
    ran.exits(0)
        .says("with 200: 2")
        .says("is full or nearly full")
        .says("Passed: 1 AC")
        .lacks("CE");
}
