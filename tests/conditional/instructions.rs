//! `bench --instructions` with the real valgrind.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Ran, SUM, module, named};
use crate::{Need, test};

pub fn tests() -> Vec<Trial> {
    let counting = |name: &str, more_needs: &[Need], body: fn()| {
        let needs = [&[Need::Linux, Need::Program("valgrind")], more_needs].concat();
        test(format!("instructions::{name}"), &needs, body)
    };
    let c = [Need::Program("gcc")];
    let cpp = [Need::Program("g++")];
    let git = [Need::Program("git")];
    vec![
        counting("a_count_repeats_in_any_environment", &[], repeats),
        counting("other_programs_are_not_counted", &[], other_programs),
        counting("one_percent_more_work_is_flagged", &git, one_percent),
        counting("named_files_are_counted", &[], named_files),
        counting("a_function_is_counted", &[], function),
        counting("deep_recursion_and_threads_are_counted", &cpp, stacks),
        counting("passes_add_up_and_pauses_do_not_count", &[], dialogue),
        counting("what_valgrind_cannot_count_is_refused", &c, refusals),
        counting("growth_is_fitted_on_counts", &[], growth),
        test("instructions::a_missing_valgrind_is_named", &[], missing),
    ]
}

const COUNT: [&str; 5] = [
    "bench",
    "--instructions",
    "--runs=1",
    "--warmup=0",
    "--format=json",
];

fn count(archive: &Folder, args: &[&str]) -> Ran {
    archive.run(&[&COUNT, args].concat())
}

/// Returns the count of each case of a command that has passed.
#[track_caller]
fn counts_of(ran: &Ran) -> Vec<u64> {
    let report = ran.exits(0).json();
    let cases = report["cases"].as_array().unwrap().iter();
    cases
        .map(|case| case["instructions"].as_u64().unwrap())
        .collect()
}

#[track_caller]
fn assert_repeats(first: u64, second: u64) {
    let allowed_difference = first / 2000;
    assert!(
        first.abs_diff(second) <= allowed_difference,
        "{first} and then {second}"
    );
}

/// Returns a solution whose work is `percent` of the input's number of steps. With random keys, the
/// work of so small a map would vary.
fn hashing(percent: u32) -> String {
    format!(
        r#"let steps: u64 = input.read();
        let mut map = std::collections::HashMap::<u64, u64>::new();
        for step in 0..steps * {percent} / 100 {{ *map.entry(step % 56).or_default() += 1; }}
        writeln!(out, "{{}}", map.len());"#
    )
}

fn repeats() {
    let archive = Folder::archive();
    archive.problem("p", &hashing(100)).case("p/1", "100", "56");
    let plain = r#"fn main() { let set: std::collections::HashSet<u32> = (0..56).collect();
        println!("{}", set.len()); }"#;
    archive.write("a.rs", plain);
    let first = counts_of(&count(&archive, &["--solution=main", "--solution=a.rs"]));

    let flags = ["--solution=main", "--solution=a.rs", "--no-sandbox"];
    let mut command = archive.command(&[&COUNT[..], &flags].concat());
    for index in 0..40 {
        command.env(format!("VARIABLE_{index}"), "value");
    }
    command.env("VALGRIND_OPTS", "--no-such-option");
    let second = counts_of(&Ran::of(&mut command));
    assert_repeats(first[0], second[0]);
    assert_repeats(first[1], second[1]);
}

fn other_programs() {
    let answer = |text: &str| format!(r#"out.bytes(b"{text}");"#);
    let mut larger_module = module(&answer("3"));
    for index in 0..100 {
        larger_module += &named(&format!("other{index}"), &answer(&index.to_string()), "");
    }
    let archive = Folder::archive();
    archive
        .problem("p", &answer("3"))
        .write("larger.rs", larger_module)
        .case("p/1", "", "3");
    // Loading and sorting a hundred registrations takes many thousands of instructions.
    let counts = counts_of(&count(&archive, &["--solution=larger.rs"]));
    assert!(counts[0].abs_diff(counts[1]) <= 50, "{counts:?}");
}

fn one_percent() {
    let archive = Folder::archive();
    archive
        .problem("p", &hashing(100))
        .case("p/1", "20000", "56")
        .write(".gitignore", "target\n.cache\n");
    for args in ["init", "add --all", "commit --message=first"] {
        let mut git = Command::new("git");
        git.current_dir(archive.root())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .args(["-c", "user.name=test", "-c", "user.email=test@localhost"]);
        Ran::of(git.args(args.split(' '))).exits(0);
    }
    let saved = counts_of(&count(&archive, &["--save-baseline=before"]));

    archive.problem("p", &hashing(101));
    for comparison in ["--against=HEAD", "--baseline=before"] {
        let case = count(&archive, &[comparison]).exits(1).gives("AC", "");
        assert_eq!(case["trend"], "slower");
        let change = case["change"].as_f64().unwrap();
        assert!((0.009..0.011).contains(&change), "{change}");
        assert_repeats(saved[0], case["baseline_instructions"].as_u64().unwrap());
    }
}

fn named_files() {
    let plain = r#"fn main() { let text = std::fs::read_to_string("sum.in").unwrap();
        std::fs::write("sum.out", text.len().to_string()).unwrap(); }"#;
    let archive = Folder::archive();
    archive.problem("a", SUM).write("problems/b.rs", plain);
    for id in ["a", "b"] {
        archive.case(&format!("{id}/1"), "1 2", "3").write(
            &format!("cases/{id}/problem.toml"),
            "input_file = 'sum.in'\noutput_file = 'sum.out'\nraw_files = true\n",
        );
    }
    for count in counts_of(&count(&archive, &[])) {
        assert!((1000..100_000).contains(&count), "{count}");
    }
}

fn function() {
    let source = "use casebook::prelude::*;
        fn spin(steps: u64) -> u64 { (0..steps).map(std::hint::black_box).count() as u64 }
        register!(function = spin);";
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", source)
        .case("p/1", "1", "1")
        .case("p/2", "1000000", "1000000");
    let counts = counts_of(&count(&archive, &[]));
    assert!(counts[1] > counts[0] + 1_000_000, "{counts:?}");
}

fn stacks() {
    // Each call takes a kilobyte, so the stack grows to 100 MB.
    let rust = r#"fn depth(left: u32) -> u32 { let frame = [0_u8; 1000];
            let below = if left == 0 { 0 } else { depth(left - 1) + 1 };
            std::hint::black_box(&frame); below }
        writeln!(out, "{}", depth(input.read()));"#;
    let cpp = "#include <cstdio>
        int depth(int left) { volatile char frame[1000]; frame[0] = 0;
            int below = left ? depth(left - 1) + 1 : 0; return below + frame[0]; }
        int main() { printf(\"%d\", depth(100000)); }";
    let threads = r#"fn main() {
        let spin = || (0..5_000_000_u32).map(std::hint::black_box).count();
        let threads = [std::thread::spawn(spin), std::thread::spawn(spin)];
        println!("{}", threads.map(|thread| thread.join().unwrap()).iter().sum::<usize>() / 100); }"#;
    let archive = Folder::archive();
    archive
        .problem("p", rust)
        .write("deep.cpp", cpp)
        .write("threads.rs", threads)
        .case("p/1", "100000", "100000");
    let solutions = [
        "--solution=main",
        "--solution=deep.cpp",
        "--solution=threads.rs",
    ];
    let counts = counts_of(&count(&archive, &solutions));
    assert!(counts[0] > 100_000 && counts[1] > 100_000, "{counts:?}");
    assert!(counts[2] > 10_000_000, "{counts:?}");
}

fn dialogue() {
    let solution = r#"for _ in 0..20 { let (a, b): (u32, u32) = input.read();
        writeln!(out, "{}", a + b); }"#;
    let interactor = r#"fn talk(input: &mut Input, from: &mut Input, to: &mut Output) -> Check {
        let (pauses, passes): (bool, u32) = (input.read::<u32>() == 1, input.read());
        for _ in 0..20 {
            writeln!(to, "1");
            if pauses { to.flush(); std::thread::sleep(std::time::Duration::from_millis(5)); }
            writeln!(to, "2");
            ensure!(from.read::<u32>() == 3, "another sum");
        }
        if passes > 1 { casebook::case::next_pass("0 1\n") }
        Ok(()) } register!(interactor = talk);"#;
    let archive = Folder::archive();
    archive
        .write("problems/p.rs", module(solution) + interactor)
        .write("cases/p/problem.toml", "passes = 2")
        .write("cases/p/1.in", "0 1\n")
        .write("cases/p/2.in", "1 1\n")
        .write("cases/p/3.in", "0 2\n");
    let counts = counts_of(&count(&archive, &[]));
    assert_repeats(counts[0], counts[1]);
    assert_repeats(2 * counts[0], counts[2]);
}

fn refusals() {
    let archive = Folder::empty();
    archive
        .write(
            "runner.toml",
            "[languages.shell]\nextensions = ['sh']\nrun = ['sh', '{source}']\n",
        )
        .write("a.sh", "echo 3")
        .write("t/1.in", "")
        .write("t/1.ans", "3");
    count(&archive, &["--cases=t", "--solution=a.sh"])
        .exits(3)
        .gives("JE", "not a plain executable that casebook has compiled");

    let count_c = |body: &str| {
        let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n";
        archive.write("a.c", format!("{headers}int main(void) {{ {body} }}"));
        count(&archive, &["--cases=t", "--solution=a.c"])
    };
    let only_under_valgrind =
        |statement: &str| format!(r#"if (getenv("CASEBOOK_MARK")) {{ {statement}; }} puts("3");"#);
    count_c(r#"puts("4");"#).exits(1).gives("WA", "");
    count_c(r#"return system("echo 3");"#).gives("JE", "it starts another process");
    count_c(r#"execl("/bin/echo", "echo", "3", NULL);"#).gives("JE", "valgrind gave no count");
    count_c(&only_under_valgrind("return 7")).gives("JE", "it fails under valgrind");
    if cfg!(target_arch = "x86_64") {
        let avx_512 = r#"__asm__("vpxord %zmm0, %zmm0, %zmm0")"#;
        count_c(&only_under_valgrind(avx_512)).gives("JE", "valgrind does not know");
    }
}

fn growth() {
    let quadratic = r#"let size: usize = input.read();
        writeln!(out, "{}", (0..size * size).map(std::hint::black_box).count());"#;
    let generator = r#"fn generate(_: &mut Rng, size: usize, out: &mut Output) {
        writeln!(out, "{size}"); } register!(generator = generate, max_size = 1000);"#;
    let archive = Folder::archive();
    archive.write("problems/p.rs", module(quadratic) + generator);
    let flags =
        "bench --growth --instructions --at=1e5 --budget=60s --format=json --html=page.html";
    let flags: Vec<&str> = flags.split(' ').collect();
    let report = archive.run(&flags).exits(0).json();

    let growth = &report["growth"][0];
    assert_eq!(report["metric"], "instructions");
    assert_eq!(growth["class"], "n^2", "{growth}");
    let largest = growth["points"].as_array().unwrap().last().unwrap();
    let scaled = largest["instructions"].as_f64().unwrap() * 100.0 * 100.0;
    let ratio = growth["predicted_instructions"].as_f64().unwrap() / scaled;
    assert!((0.9..1.1).contains(&ratio), "{growth}");
    let page = archive.read("page.html");
    assert!(page.contains("Instructions against") && page.contains("CPU time against"));
}

fn missing() {
    let archive = Folder::archive();
    archive
        .problem("p", "does_not_compile()")
        .case("p/1", "", "");
    let mut command = archive.command(&["bench", "--instructions"]);
    Ran::of(command.env("PATH", ""))
        .exits(2)
        .says("`--instructions` needs")
        .says("valgrind")
        .lacks("cargo");
}
