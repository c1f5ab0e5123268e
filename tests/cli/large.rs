//! Large archives and libraries: builds that are shared, trimmed and freed, and reports that stay short.

use std::path::PathBuf;

use crate::support::{Folder, Ran, module};

/// Problems `p0` and so on, that each print their number. Every other one is a plain program.
fn numbered(count: usize) -> Folder {
    let archive = Folder::archive();
    for number in 0..count {
        let print = format!("println!(\"{number}\")");
        let source =
            if number % 2 == 0 { module(&print) } else { format!("fn main() {{ {print} }}") };
        archive.write(&format!("problems/p{number}.rs"), source).case(
            &format!("p{number}/1"),
            "",
            number.to_string(),
        );
    }
    archive
}

/// The executables of the builds under this folder of the cache.
fn plugins(archive: &Folder, folder: &str) -> Vec<PathBuf> {
    let (mut found, mut waiting) = (Vec::new(), vec![archive.path("target/casebook").join(folder)]);
    while let Some(path) = waiting.pop() {
        waiting.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        found.extend(path.with_extension("").ends_with("plugin").then_some(path));
    }
    found.retain(|file| file.extension().is_none_or(|it| it == "exe"));
    found.sort();
    found
}

fn failures(ran: &Ran) -> Vec<String> {
    ran.verdicts().into_iter().filter(|it| !it.ends_with(" AC")).collect()
}

#[test]
fn problems_share_a_build_and_a_broken_one_fails_alone() {
    let archive = numbered(24);
    archive
        .write("problems/p1.rs", "fn main() { missing() }")
        .write("problems/p3.rs", "fn main() { let v = vec![1]; drop(v); drop(v) }");
    archive
        .write("problems/p5.rs", "fn main() {\n    panic!(\"five\")\n}")
        .write("problems/p7.rs", "fn main() { let idle = 7; println!(\"7\") }");
    let check = "fn check(_: &mut Input, _: &mut Input, _: &mut Input) -> Check { Err(\"no\".into()) } register!(checker = check);";
    archive.write("problems/p2.rs", archive.read("problems/p2.rs") + check);
    let ran = archive.judge(&["-j1"]);
    assert_eq!(failures(&ran), ["p1::1 CE", "p2::1 WA", "p3::1 CE", "p5::1 RE"]);
    ran.says("1 | fn main() { missing() }").says("panicked at problems/p5.rs:2:5: five");
    assert_eq!(ran.json()["warnings"][0]["problem"], "p7", "{ran}");
    let shared = plugins(&archive, "shared");
    assert_eq!((shared.len(), plugins(&archive, "plugins").len()), (2, 0));

    archive.problem("p4", "print!(\"44\")");
    assert_eq!(failures(&archive.judge(&["p4", "p6"])), ["p4::1 WA"]);
    assert_eq!((plugins(&archive, "shared"), plugins(&archive, "plugins").len()), (shared, 1));
    assert_eq!(archive.run(&["solve", "p9"]).exits(0).stdout, "9\n");
    archive.run(&["bundle", "p9"]).exits(0);
    archive.run(&["harness", "p1"]).says("10 passed; 1 failed");
    archive.run(&["verify", "p8"]).exits(0);

    for number in (1..24).filter(|number| number % 2 == 1 || *number == 4) {
        archive.remove(&format!("problems/p{number}.rs")).remove(&format!("cases/p{number}"));
    }
    assert_eq!(failures(&archive.judge(&[])), ["p2::1 WA"]);
    assert_eq!((plugins(&archive, "shared").len(), plugins(&archive, "plugins").len()), (1, 0));
}

#[test]
fn no_problem_feels_its_neighbours() {
    let archive = numbered(24);
    archive.write("problems/_lib/mod.rs", "pub struct Shared;");
    let allocator = "struct None; unsafe impl std::alloc::GlobalAlloc for None {
        unsafe fn alloc(&self, _: std::alloc::Layout) -> *mut u8 { std::process::abort() }
        unsafe fn dealloc(&self, _: *mut u8, _: std::alloc::Layout) {} }
        #[global_allocator] static NONE: None = None;";
    archive.write("problems/p0.rs", module("") + allocator);
    archive.write(
        "problems/p2.rs",
        module("print!(\"2\")") + "impl crate::lib::Shared { pub fn four() -> u8 { 4 } }",
    );
    archive.problem("p4", "print!(\"{}\", crate::lib::Shared::four())");
    archive.problem("p6", "let start = std::time::Instant::now(); while start.elapsed().as_millis() < 900 {} print!(\"6\")");
    archive.write("cases/p6/problem.toml", "time_limit = 20");
    let alone = |archive: &Folder| plugins(archive, "plugins").len();
    assert_eq!(failures(&archive.judge(&[])), ["p0::1 SKIP", "p4::1 CE"]);
    assert_eq!(alone(&archive), 2, "the one that adds to the library, and the one that takes time");
    archive.run(&["bench", "p8", "--runs=1"]).exits(0);
    assert_eq!(alone(&archive), 3);
}

#[test]
fn a_large_library_gives_what_the_whole_of_it_would() {
    let archive = Folder::archive();
    let idle = String::from_iter(
        (0..300).map(|n| format!("pub fn idle_{n}() -> u32 {{ {n} + {n} + {n} }}\n")),
    );
    let own =
        "pub struct Guard; impl Drop for Guard { fn drop(&mut self) { print!(\" dropped\") } }
        impl Guard { pub fn name(&self) -> u8 { 1 } }\npub fn fail() { panic!() }\n";
    archive
        .write("problems/_lib/mod.rs", "//! Docs.\nmod a;\npub use a::{Guard, fail};\npub mod b;");
    archive.write("problems/_lib/a.rs", format!("{idle}{own}")).case("p/1", "", "1 dropped");
    archive.write("problems/_lib/b/mod.rs", "pub fn unnamed() -> u8 { \"is never compiled\" }");
    let name = "trait Name { fn name(&self) -> u8 { 2 } } impl<T> Name for T {}";
    archive.write("problems/p.rs", module("print!(\"{}\", crate::lib::Guard.name());") + name);
    archive.judge(&[]).gives("AC", "");
    archive.write("problems/_lib/a.rs", format!("{idle}{}", own.replace("{ 1 }", "{ 3 }")));
    archive.judge(&[]).gives("WA", "found `3`");
    archive.problem("p", "crate::lib::fail()").judge(&[]).gives("RE", "problems/_lib/a.rs:303:17");
    archive.problem("p", "crate::lib::b::unnamed();").judge(&[]).gives("CE", "mismatched types");
}

#[test]
fn a_report_on_many_problems_is_a_table_with_the_nearest_to_a_limit_first() {
    let archive = numbered(40);
    let ran = archive.run(&["run"]);
    ran.exits(0).says("15 more, none over").says("Passed: 40 AC in 40 problems");
    assert!(ran.stdout.lines().count() < 30, "{ran}");
    assert!(archive.run(&["run", "-v"]).stdout.lines().count() > 200);

    archive
        .problem("p7", "print!(\"{}\", std::hint::black_box(vec![7_u8; 40 << 20])[9])")
        .case("p9/1", "", "8");
    let settings = "title = 'a|*b*'\nurl = 'https://example.org/7'\nmemory_limit = 64\n[[group]]\nname = 'g'\npoints = 5";
    archive.write("cases/p7/problem.toml", settings).case("p7/g/1", "", "7");
    let ran = archive.run(&["run", "--html=page.html"]);
    let table = ran.exits(1).says("WA p9::1").stdout.split("slowest case\n").nth(1).unwrap();
    let starts = table.lines().take(2).map(|row| Vec::from_iter(row.split_whitespace().take(4)));
    assert!(
        matches!(&Vec::from_iter(starts)[..], [a, b] if a[..3] == ["WA", "p9", "0/1"] && b[..] == ["AC", "p7", "2/2", "5/5"]),
        "{ran}"
    );
    let page = archive.read("page.html");
    assert!(page.find(">p9<") < page.find(">p7<") && page.find(">p7<") < page.find(">p0<"));
    let markdown = archive.run(&["run", "--format=markdown"]);
    markdown.exits(1).says("| AC | p7 | [a\\|\\*b\\*](https://example.org/7) | 2/2 | 5/5 |");
    assert_eq!(markdown.stdout.lines().filter(|line| line.starts_with('|')).count(), 42);
}

#[test]
#[cfg(unix)]
fn bench_names_what_has_changed() {
    let archive = numbered(2);
    let slow = crate::support::solution(
        "Main",
        "let mut n = 1_u64; for _ in 0..30_000_000 { n = std::hint::black_box(n * 3) } print!(\"0\")",
    );
    let quick = archive.read("problems/p0.rs");
    archive.write("problems/p0.rs", format!("use casebook::prelude::*; {slow} register!(Main);"));
    archive.run(&["bench", "--runs=5", "--save-baseline=slow"]).exits(0).says("slowest case");
    let ran = archive.write("problems/p0.rs", quick).run(&["bench", "--runs=5", "--baseline=slow"]);
    assert!(
        ran.stdout.lines().any(|line| line.split_whitespace().take(2).eq(["faster", "p0::1"])),
        "{ran}"
    );
    archive
        .run(&["bench", "--runs=5", "--baseline=slow", "--format=markdown"])
        .says("| faster | p0::1 |");
}

#[test]
#[cfg(target_os = "linux")]
fn large_thread_locals_count_as_on_a_judge_and_for_no_neighbour() {
    let with = |megabytes: usize, print: u32| {
        format!(
            "thread_local! {{ static A: std::cell::Cell<[u8; {megabytes} << 20]> = const {{ std::cell::Cell::new([0; _]) }} }}
            fn main() {{
                A.with(|it| {{ std::hint::black_box(it); }});
                std::thread::Builder::new().stack_size(0).spawn(|| println!(\"{print}\")).unwrap().join().unwrap();
            }}"
        )
    };
    let archive = numbered(16);
    archive.write("problems/p1.rs", with(4, 1)).write("problems/p3.rs", with(24, 3));
    let ran = archive.write("cases/p3/problem.toml", "memory_limit = 20").judge(&["-j1"]);
    assert_eq!(failures(&ran), ["p3::1 MLE"]);
    let report = ran.json();
    let large = report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["peak_kib"].as_u64() > Some(4096));
    assert_eq!(Vec::from_iter(large.map(|it| &it["problem"])), ["p1", "p3"], "{ran}");
}
