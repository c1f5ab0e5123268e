//! Time, memory, stack and output, on the solutions of `tests/fixtures`.

use serde_json::Value;

use crate::support::sees_children;
use crate::verdicts::{expect, fixture, text};

const CPU: &str = "used more than the CPU time limit of 300 ms";
const WALL: &str = "slept or blocked for longer than the wall deadline of 1.3 s";
const MEMORY: &str = "used more than the memory limit of 48 MiB";
const OUTPUT: &str = "wrote more than the output limit of 1 MiB";

fn peak_mib(case: &Value) -> f64 {
    case["peak_kib"].as_f64().unwrap() / 1024.0
}

#[test]
fn the_message_says_which_clock_ran_out() {
    let archive = fixture();
    let [looped, logged, napped, ..] = expect(
        &archive,
        &["time", "-j", "8"],
        [
            ("cpu_loop", "TLE", CPU),
            ("endless_stderr", "TLE", CPU),
            ("naps", "AC", ""),
            ("cpu_loop_in_a_thread", "TLE", CPU),
            (
                "cpu_loop_in_a_child",
                "TLE",
                if sees_children() { CPU } else { WALL },
            ),
            ("sleeps", "TLE", WALL),
            ("sleeps_and_prints", "TLE", WALL),
            ("blocked", "TLE", WALL),
        ],
    );
    assert!(looped["killed"] == true && napped["killed"] == false);
    assert!(text(&logged["stderr"]).starts_with("debug debug"));
    archive
        .run(&["run", "time", "--solution", "cpu_loop"])
        .exits(1)
        .says("slowest 1, ≥ ");

    let [logged] = expect(
        &archive,
        &["time", "--stderr"],
        [("endless_stderr", "TLE", CPU)],
    );
    let kept = text(&logged["stderr"]);
    assert!(
        kept.len() < 70_000 && kept.contains("bytes left out"),
        "{} bytes",
        kept.len()
    );
}

#[test]
fn memory_is_the_resident_peak_and_the_stack_may_use_all_of_it() {
    let archive = fixture();
    let [idle, holder, runaway, ..] = expect(
        &archive,
        &["space"],
        [
            ("main", "AC", ""),
            ("holds_20_mib", "AC", ""),
            ("runaway", "MLE", MEMORY),
            ("brief_spike", "MLE", MEMORY),
            ("refused_allocation", "MLE", "a memory allocation failed"),
            ("untouched_reserve", "AC", ""),
            ("huge_thread_stack", "AC", ""),
            ("million_deep", "AC", ""),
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
            ("overflow_of_a_stack_at_the_limit", "RE", "stack overflow"),
            ("endless_output", "OLE", OUTPUT),
            ("endless_blanks", "OLE", OUTPUT),
            ("endless_file", "OLE", OUTPUT),
        ],
    );
    assert_eq!(runaway["killed"], true);
    assert!(
        peak_mib(&idle) < if cfg!(target_os = "linux") { 3.0 } else { 12.0 },
        "{idle:#}"
    );
    assert!(
        (peak_mib(&holder) - peak_mib(&idle) - 20.0).abs() < 2.0,
        "{holder:#}"
    );

    // The runner holds this inline case, several times over, while it judges the other.
    let ballast = format!("[[case]]\ninput = '{}'", "1".repeat(4 << 20));
    archive.write("cases/space/problem.toml", ballast);
    let [beside_ballast] = expect(&archive, &["space::1"], [("main", "AC", "")]);
    assert!(
        (peak_mib(&beside_ballast) - peak_mib(&idle)).abs() < 2.0,
        "{beside_ballast:#}"
    );
}
