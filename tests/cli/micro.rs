//! `casebook bench --micro`: the time of one call, and the solutions that have no such time.

use serde_json::Value;

use crate::support::{Folder, Ran, SUM, module, named};

/// Runs `bench --micro` with one timed run of each case, for a JSON report.
fn micro(archive: &Folder, args: &[&str]) -> Ran {
    let command = ["bench", "--micro", "--runs=1", "--format=json"];
    archive.run(&[&command[..], args].concat())
}

/// Returns the only case of a report, which must have been timed.
#[track_caller]
fn timed_case(ran: &Ran) -> Value {
    let case = ran.exits(0).gives("AC", "");
    assert!(case["median_ms"].as_f64().unwrap() > 0.0, "{ran}");
    case
}

/// Asserts that the only case of a report has no time, for the reason in `message`.
#[track_caller]
fn assert_untimed(ran: &Ran, message: &str) {
    let case = ran.exits(3).gives("JE", message);
    assert!(case["median_ms"].is_null(), "{ran}");
    assert!(
        case["rerun"].as_str().unwrap().ends_with("--micro"),
        "{ran}"
    );
}

/// Returns an archive with the problem `sum`, which has one case and these further solutions.
fn archive_with_sum(further_solutions: &[String]) -> Folder {
    let archive = Folder::archive();
    archive
        .write("problems/sum.rs", module(SUM) + &further_solutions.concat())
        .case("sum/1", "1 2", "3");
    archive
}

#[test]
fn parsing_is_timed_apart_from_a_part() {
    // A sleep lasts at least as long as it was asked to, however busy the machine is.
    let source = r#"
        fn parse(text: &str) -> Vec<&str> {
            std::thread::sleep(std::time::Duration::from_millis(40));
            text.split_whitespace().collect()
        }
        fn part1<'a>(words: &[&'a str]) -> Option<&'a str> { words.last().copied() }
        fn part2(text: &str) -> usize { text.len() }
        casebook::register!(parse = parse, parts = [part1]);
        casebook::register!(parts = [part2]);
    "#;
    let archive = Folder::archive();
    archive
        .write("problems/day.rs", source)
        .write("cases/day/1.in", "a b")
        .write("cases/day/1.part1.ans", "b")
        .write("cases/day/1.part2.ans", "4");

    let with_parse = timed_case(&micro(&archive, &["--solution=part1"]));
    assert!(with_parse["parse_ms"].as_f64().unwrap() >= 40.0);
    assert!(with_parse["median_ms"].as_f64().unwrap() < 40.0);
    let without_parse = timed_case(&micro(&archive, &["--solution=part2"]));
    assert!(without_parse["parse_ms"].is_null());
}

#[test]
fn the_table_of_problems_has_the_times_of_calls() {
    let archive = archive_with_sum(&[]);
    archive
        .write(
            "problems/day.rs",
            "fn part1(text: &&str) -> usize { text.len() }
             casebook::register!(parse = str::trim, parts = [part1]);",
        )
        .write("cases/day/1.in", "ab\n")
        .write("cases/day/1.part1.ans", "2");
    let ran = archive.run(&["bench", "--micro", "--runs=1"]);
    let rows: Vec<Vec<&str>> = ran
        .exits(0)
        .stdout
        .lines()
        .skip_while(|line| !line.contains("passed"))
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert_eq!(rows[0][..4], ["problem", "passed", "parse", "median"]);
    assert_eq!(rows[1][..4], ["AC", "day", "(part1)", "1/1"]);
    assert_eq!(rows[2][..3], ["AC", "sum", "1/1"]);
}

#[test]
fn a_cache_between_calls_gets_a_warning() {
    let fill_once = "static FILLED: std::sync::Once = std::sync::Once::new();
        FILLED.call_once(|| for step in 0..100_000_000_u64 { std::hint::black_box(step); });";
    let archive = archive_with_sum(&[named("cached", &format!("{fill_once} {SUM}"), "")]);
    archive
        .run(&["bench", "--micro", "--runs=3", "--solution=cached"])
        .exits(0)
        .says("keeps a table or a cache between calls");
}

#[test]
fn each_call_of_a_function_gets_the_arguments_of_the_case() {
    let source = r#"
        #![forbid(warnings)]
        fn by_value(mut numbers: Vec<i32>, extra: i32) -> Vec<i32> { numbers.push(extra); numbers }
        fn in_place(numbers: &mut Vec<i32>, extra: i32) { numbers.push(extra); }
        fn borrowed(numbers: &[i32], extra: &i32) -> Vec<i32> { [numbers, &[*extra]].concat() }
        casebook::register!(function = by_value);
        casebook::register!(function = in_place, name = "in_place");
        casebook::register!(function = borrowed, name = "borrowed");
    "#;
    let archive = Folder::archive();
    archive
        .write("problems/push.rs", source)
        .case("push/1", "[1, 2]\n3", "[1,2,3]");
    for solution in ["main", "in_place", "borrowed"] {
        let case = timed_case(&micro(&archive, &["--solution", solution]));
        assert!(case["parse_ms"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn state_that_survives_a_call_is_an_error() {
    let count_calls = "use std::sync::atomic::*; static CALLS: AtomicI64 = AtomicI64::new(0); \
                       let call = 1 + CALLS.fetch_add(1, Ordering::Relaxed);";
    let counting = |name, body: &str| named(name, &format!("{count_calls} {body}"), "");
    let archive = archive_with_sum(&[
        counting("grows", &SUM.replace("a + b", "a + b + call - 1")),
        counting(
            "late",
            &SUM.replace("a + b", "a + b + i64::from(call == 6)"),
        ),
        counting("panics", &format!("assert!(call < 6); {SUM}")),
    ]);
    assert!(timed_case(&micro(&archive, &["--solution=main"]))["parse_ms"].is_null());
    assert_untimed(
        &micro(&archive, &["--solution=grows"]),
        "state survives a call, or the output is random: call 2 gave `4` where the first call gave `3`",
    );
    // On a busy machine, a process may use up its time before it gets to the sixth call.
    let many_runs = ["bench", "--micro", "--runs=10", "--format=json"];
    for (solution, message) in [
        ("--solution=late", "call 6 gave `4`"),
        ("--solution=panics", "call 6 in the same process failed"),
    ] {
        assert_untimed(
            &archive.run(&[&many_runs[..], &[solution]].concat()),
            message,
        );
    }
}

#[test]
fn state_in_parse_is_an_error_too() {
    let source = "
        thread_local!(static SEEN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });
        fn parse(text: &str) -> usize { SEEN.set(SEEN.get() + text.len()); SEEN.get() }
        fn part1(length: &usize) -> usize { *length }
        casebook::register!(parse = parse, parts = [part1]);
    ";
    let archive = Folder::archive();
    archive
        .write("problems/day.rs", source)
        .write("cases/day/1.in", "ab\n")
        .write("cases/day/1.part1.ans", "3");
    assert_untimed(&micro(&archive, &[]), "state survives a call");
}

#[test]
fn what_cannot_be_timed_says_why() {
    let reads_stdin = r#"let text = std::io::read_to_string(std::io::stdin()).unwrap();
                         let input = &mut Input::from(text.as_str());"#;
    let archive = archive_with_sum(&[
        named("prints", &SUM.replace("writeln!(out, ", "println!("), ""),
        named("mixes", &format!("{SUM} print!(\" \");"), ""),
        named("reads", &format!("{reads_stdin} {SUM}"), ""),
        named("exits", &format!("{SUM} std::process::exit(0);"), ""),
    ]);
    archive.write("outside.rs", r#"fn main() { println!("3"); }"#);
    for (solution, message) in [
        ("prints", "prints with `println!`"),
        ("mixes", "prints with `println!`"),
        ("reads", "reads standard input itself"),
        ("exits", "calls `process::exit`"),
        ("outside.rs", "an outside program"),
    ] {
        assert_untimed(&micro(&archive, &["sum", "--solution", solution]), message);
    }

    archive
        .write("problems/plain.rs", r#"fn main() { println!("3"); }"#)
        .case("plain/1", "", "3");
    assert_untimed(&micro(&archive, &["plain"]), "a plain program");

    let interactor = r#"
        fn interact(_: &mut Input, from: &mut Input, to: &mut Output) -> Check {
            writeln!(to, "1 2");
            from.read::<i64>();
            Ok(())
        }
        register!(interactor = interact);
    "#;
    archive
        .write("problems/talk.rs", module(SUM) + interactor)
        .case("talk/1", "", "");
    assert_untimed(&micro(&archive, &["talk"]), "an interactive problem");
}

#[test]
fn only_the_limits_of_a_single_call_count() {
    let leak = |mib: u32| format!("std::hint::black_box(vec![1_u8; {mib} << 20]).leak(); {SUM}");
    let archive = archive_with_sum(&[
        named("leaks", &leak(40), ""),
        named("too_large", &leak(80), ""),
        named("endless", "loop {}", ""),
        named("wrong", &SUM.replace("a + b", "a - b"), ""),
    ]);
    archive.write("cases/sum/problem.toml", "memory_limit = '64 MiB'");
    timed_case(&micro(&archive, &["--solution=leaks"]));
    micro(&archive, &["--solution=too_large"])
        .exits(1)
        .gives("MLE", "64 MiB");
    micro(&archive, &["--solution=endless", "--time-limit=50ms"])
        .exits(1)
        .gives("TLE", "50 ms");
    micro(&archive, &["--solution=wrong"])
        .exits(1)
        .gives("WA", "-1");
}

#[test]
fn a_checker_named_files_and_a_missing_input_work_as_in_a_run() {
    let checker = r#"
        fn check(_: &mut Input, output: &mut Input, _: &mut Input) -> Check {
            ensure!(output.read::<i64>() > 0, "not positive");
            Ok(())
        }
        register!(checker = check);
    "#;
    let archive = archive_with_sum(&[checker.into()]);
    archive.case("sum/1", "1 2", "another answer").write(
        "cases/sum/problem.toml",
        "input_file = 'sum.in'\noutput_file = 'sum.out'",
    );
    timed_case(&micro(&archive, &["sum"]));

    archive
        .problem("euler", r#"writeln!(out, "7");"#)
        .write("cases/euler/1.ans", "7");
    timed_case(&micro(&archive, &["euler"]));
}
