//! Large archives and libraries: builds that are kept and freed, and reports that stay short.

use crate::support::{Folder, Ran, module};

/// Problems `p0` and so on, that each print their number. Every other one is a plain program.
fn numbered(count: usize) -> Folder {
    let archive = Folder::archive();
    for number in 0..count {
        let print = format!("println!(\"{number}\")");
        let source = if number % 2 == 0 {
            module(&print)
        } else {
            format!("fn main() {{ {print} }}")
        };
        archive
            .write(&format!("problems/p{number}.rs"), source)
            .case(&format!("p{number}/1"), "", number.to_string());
    }
    archive
}

/// How many problems have a build.
fn builds(archive: &Folder) -> usize {
    archive
        .path("target/casebook/plugins/casebook")
        .read_dir()
        .unwrap()
        .count()
}

fn failures(ran: &Ran) -> Vec<String> {
    ran.verdicts()
        .into_iter()
        .filter(|line| !line.ends_with(" AC"))
        .collect()
}

#[test]
fn a_broken_problem_fails_alone_and_a_deleted_one_is_freed() {
    let archive = numbered(4);
    archive.write("problems/p1.rs", "fn main() { missing() }");
    archive.write(
        "problems/p3.rs",
        "fn main() { let idle = 3; println!(\"3\") }",
    );
    let ran = archive.judge(&[]);
    assert_eq!(
        failures(ran.says("1 | fn main() { missing() }")),
        ["p1::1 CE"]
    );
    assert_eq!(ran.json()["warnings"][0]["problem"], "p3", "{ran}");
    assert_eq!(builds(&archive), 4);

    for number in 1..4 {
        archive
            .remove(&format!("problems/p{number}.rs"))
            .remove(&format!("cases/p{number}"));
    }
    archive.judge(&[]).exits(0);
    assert_eq!(builds(&archive), 1);
}

#[test]
fn all_of_a_large_library_is_compiled() {
    let archive = numbered(1);
    let mut library = String::new();
    for number in 0..600 {
        library += &format!("pub fn idle_{number}() -> u32 {{ {number} }}\n");
    }
    archive.write(
        "problems/_lib/mod.rs",
        library + "pub fn unnamed() -> u8 { \"no number\" }",
    );
    archive.judge(&[]).gives("CE", "mismatched types");
}

#[test]
fn a_report_on_many_problems_is_a_table_with_the_nearest_to_a_limit_first() {
    let archive = numbered(28);
    let ran = archive.run(&["run"]);
    ran.exits(0)
        .says("3 more, none over")
        .says("Passed: 28 AC in 28 problems");
    assert!(ran.stdout.lines().count() < 30, "{ran}");
    assert!(archive.run(&["run", "-v"]).stdout.lines().count() > 140);

    archive
        .problem(
            "p7",
            "print!(\"{}\", std::hint::black_box(vec![7_u8; 40 << 20])[9])",
        )
        .case("p9/1", "", "8");
    let settings = "title = 'a|*b*'\nurl = 'https://example.org/7'\nmemory_limit = 64\n[[group]]\nname = 'g'\npoints = 5";
    archive
        .write("cases/p7/problem.toml", settings)
        .case("p7/g/1", "", "7");
    let ran = archive.run(&["run", "--html=page.html"]);
    let table = ran
        .exits(1)
        .says("WA p9::1")
        .stdout
        .split("slowest case\n")
        .nth(1)
        .unwrap();
    let starts = table
        .lines()
        .take(2)
        .map(|row| row.split_whitespace().take(4).collect::<Vec<&str>>());
    assert!(
        matches!(&Vec::from_iter(starts)[..], [a, b] if a[..3] == ["WA", "p9", "0/1"] && b[..] == ["AC", "p7", "2/2", "5/5"]),
        "{ran}"
    );
    let page = archive.read("page.html");
    assert!(page.find(">p9<") < page.find(">p7<") && page.find(">p7<") < page.find(">p0<"));
    let markdown = archive.run(&["run", "--format=markdown"]);
    markdown
        .exits(1)
        .says("| AC | p7 | [a\\|\\*b\\*](https://example.org/7) | 2/2 | 5/5 |");
    assert_eq!(
        markdown
            .stdout
            .lines()
            .filter(|line| line.starts_with('|'))
            .count(),
        30
    );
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
    archive.write(
        "problems/p0.rs",
        format!("use casebook::prelude::*; {slow} register!(Main);"),
    );
    archive
        .run(&["bench", "--runs=5", "--save-baseline=slow"])
        .exits(0)
        .says("slowest case");
    let ran = archive
        .write("problems/p0.rs", quick)
        .run(&["bench", "--runs=5", "--baseline=slow"]);
    assert!(
        ran.stdout
            .lines()
            .any(|line| line.split_whitespace().take(2).eq(["faster", "p0::1"])),
        "{ran}"
    );
    archive
        .run(&["bench", "--runs=5", "--baseline=slow", "--format=markdown"])
        .says("| faster | p0::1 |");
}

#[test]
#[cfg(target_os = "linux")]
fn large_thread_locals_count_as_on_a_judge() {
    let with = |megabytes: usize, print: u32| {
        format!(
            "thread_local! {{ static A: std::cell::Cell<[u8; {megabytes} << 20]> = const {{ std::cell::Cell::new([0; _]) }} }}
            fn main() {{
                A.with(|it| {{ std::hint::black_box(it); }});
                std::thread::Builder::new().stack_size(0).spawn(|| println!(\"{print}\")).unwrap().join().unwrap();
            }}"
        )
    };
    let archive = numbered(4);
    archive
        .write("problems/p1.rs", with(4, 1))
        .write("problems/p3.rs", with(24, 3));
    let ran = archive
        .write("cases/p3/problem.toml", "memory_limit = 20")
        .judge(&["-j1"]);
    assert_eq!(failures(&ran), ["p3::1 MLE"]);
    let report = ran.json();
    let large = report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|case| case["peak_kib"].as_u64() > Some(5000));
    assert_eq!(
        Vec::from_iter(large.map(|it| &it["problem"])),
        ["p1", "p3"],
        "{ran}"
    );
}
