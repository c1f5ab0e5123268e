//! What Wine cannot show, since it keeps no accounts of a job, loses a stack overflow, calls no
//! exit handler of an executable and sends no Ctrl-Break.

use super::{breeding, is_held};
use crate::support::{Folder, Ran, SUM, interrupt};
use crate::verdicts::{expect, fixture};

#[test]
fn cpu_time_and_the_final_peak_are_measured() {
    let archive = fixture();
    let [looped] = expect(
        &archive,
        &["time"],
        [("cpu_loop", "TLE", "CPU time limit of 300 ms")],
    );
    assert!(looped["cpu_ms"].as_f64().unwrap() >= 300.0, "{looped:#}");
    let [idle, holder, _] = expect(
        &archive,
        &["space"],
        [
            ("main", "AC", ""),
            ("holds_20_mib", "AC", ""),
            ("brief_spike", "MLE", ""),
        ],
    );
    let [idle, holder] = [idle, holder].map(|case| case["peak_kib"].as_f64().unwrap() / 1024.0);
    assert!(
        (holder - idle - 20.0).abs() < 3.0,
        "{idle} and {holder} MiB"
    );
}

#[test]
fn a_stack_overflow_is_named() {
    expect(
        &fixture(),
        &["space"],
        [
            (
                "overflow",
                "RE",
                "stack overflow\nhint: the stack is as large as the memory limit",
            ),
            (
                "overflow_in_a_thread",
                "RE",
                "stack overflow\nhint: each thread has its own stack",
            ),
        ],
    );
}

#[test]
fn output_is_flushed_when_another_thread_or_a_bundle_exits() {
    let archive = Folder::archive();
    let exit = "std::thread::spawn(|| std::process::exit(0)).join();";
    archive
        .problem("sum", &format!("{SUM} {exit}"))
        .case("sum/1", "1 2", "3");
    archive.judge(&[]).exits(0).gives("AC", "");
    archive.problem("sum", &format!("{SUM} std::process::exit(0);"));
    archive
        .run(&["bundle", "sum"])
        .exits(0)
        .says("passed 1 case");
}

#[test]
fn an_interruption_ends_the_case_and_keeps_the_report() {
    let folder = Folder::empty();
    let runner = breeding(&folder, "stay");
    interrupt(&runner);
    Ran::from(runner.wait_with_output().unwrap())
        .exits(130)
        .gives("SKIP", "interrupted");
    assert!(!is_held(&folder));
}
