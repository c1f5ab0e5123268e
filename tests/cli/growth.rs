//! Tests of `bench --growth` that hold however slow or busy the machine is.
//!
//! Which sizes are tried, and which class is named, depends on measured times. The unit tests of
//! `workflows::bench::growth` check both on exact times, and `benches/growth.py` measures how often
//! the class is right on real times.

use serde_json::Value;

use crate::support::{Folder, Ran, module};

/// No test uses up this budget, so a slow machine reaches the same sizes as a fast machine. The
/// command ends as soon as it has nothing more to measure.
const AMPLE_BUDGET: &str = "--budget=600";

/// Returns an archive with the problem `p`. Its generator writes only the size. Its solution reads
/// the size into `n`, and then runs `body`. `generator_options` are added to `register!`.
fn archive_with(body: &str, generator_options: &str) -> Folder {
    let solution = module(&format!("let n: u64 = input.read(); {body}"));
    let generator = format!(
        "fn generate(_: &mut Rng, n: usize, out: &mut Output) {{ out.words([n]) }} \
         register!(generator = generate{generator_options});"
    );
    let archive = Folder::archive();
    archive.write("problems/p.rs", solution + &generator);
    archive
}

/// Runs `bench p --growth` with further `flags`.
fn bench_growth(archive: &Folder, flags: &[&str]) -> Ran {
    let mut args = vec!["bench", "p", "--growth"];
    args.extend(flags);
    archive.run(&args)
}

/// Returns the sizes that were measured, from one entry of `growth` in the JSON report.
fn measured_sizes(growth: &Value) -> Vec<u64> {
    let points = growth["points"].as_array().unwrap();
    points
        .iter()
        .map(|point| point["size"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_size_beyond_the_budget_is_not_measured() {
    // At the largest size, this solution would take weeks.
    let all_pairs = "let mut sum = 0; \
                     for i in 0..n { for j in 0..n { sum ^= std::hint::black_box(i * j) } } \
                     print!(\"{sum}\")";
    let archive = archive_with(all_pairs, ", max_size = 50_000_000");

    let ran = bench_growth(&archive, &["--budget=2", "--format=json"]);
    let growth = &ran.exits(0).json()["growth"][0];
    assert_eq!(growth["problem"], "p");
    assert_eq!(growth["solution"], "main");
    assert_eq!(growth["predicted_size"], 50_000_000);
    assert_eq!(growth.get("measured_ms"), Some(&Value::Null), "{ran}");
    // The first size is tried whatever remains of the budget.
    assert_eq!(measured_sizes(growth).first(), Some(&1), "{ran}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_size_beyond_the_generator_is_predicted() {
    // The solution watches its own CPU clock, so it takes n² microseconds on any machine.
    let spin = "unsafe extern \"C\" { fn clock() -> std::ffi::c_long; } \
                let cpu_micros = || unsafe { clock() } as u64; \
                let end = cpu_micros() + n * n; \
                while cpu_micros() < end {}";
    let archive = archive_with(spin, ", max_size = 400");

    let ran = bench_growth(&archive, &[AMPLE_BUDGET, "--at=4000", "--format=json"]);
    let growth = &ran.exits(0).json()["growth"][0];
    assert_eq!(measured_sizes(growth).last(), Some(&400), "{ran}");
    assert_eq!(growth.get("measured_ms"), Some(&Value::Null), "{ran}");

    // The true time is 16 seconds. The range leaves room for noise in starting a process, but not
    // for a linear or a cubic prediction.
    let Some(predicted_ms) = growth["predicted_ms"].as_f64() else {
        panic!("nothing is predicted: {ran}");
    };
    assert!((4_000.0..64_000.0).contains(&predicted_ms), "{ran}");
}

#[test]
fn a_size_within_the_budget_is_measured() {
    let archive = archive_with("", "");

    // A generator that declares no `max_size` goes up to 100.
    bench_growth(&archive, &[AMPLE_BUDGET])
        .exits(0)
        .says("measured")
        .says("at size 100,")
        .lacks("predicted");
    bench_growth(&archive, &[AMPLE_BUDGET, "--format=csv"]).says("p,main,100,4,");

    let flags = [
        AMPLE_BUDGET,
        "--at=3e3",
        "--format=json",
        "--html=page.html",
    ];
    let ran = bench_growth(&archive, &flags);
    let growth = &ran.exits(0).json()["growth"][0];
    assert_eq!(growth["predicted_size"], 3000);
    assert!(growth["measured_ms"].is_f64(), "{ran}");

    // A size is at most twice the size before it, so 13 or more sizes lead from 1 to 3000.
    let sizes = measured_sizes(growth);
    assert!(sizes.len() >= 13, "{ran}");
    assert!(sizes.is_sorted_by(|left, right| left < right), "{ran}");
    let circle_count = archive.read("page.html").matches("<circle").count();
    assert_eq!(circle_count, sizes.len());
}

#[test]
fn too_few_sizes_decide_nothing() {
    // Three sizes are too few for a class, whatever their times are.
    let archive = archive_with("", ", max_size = 3");

    bench_growth(&archive, &[AMPLE_BUDGET])
        .exits(0)
        .says("cannot tell how time grows")
        .says("`max_size`");
    bench_growth(&archive, &[AMPLE_BUDGET, "--format=markdown"])
        .says("| p | main | cannot tell how time grows");

    let ran = bench_growth(&archive, &[AMPLE_BUDGET, "--at=1000", "--format=json"]);
    let growth = &ran.exits(0).json()["growth"][0];
    assert_eq!(growth.get("class"), Some(&Value::Null), "{ran}");
    assert_eq!(growth.get("predicted_ms"), Some(&Value::Null), "{ran}");
}

#[test]
fn a_crash_is_reported_with_its_size() {
    let archive = archive_with("assert!(n < 40);", "");

    let ran = bench_growth(&archive, &[AMPLE_BUDGET]);
    ran.exits(1);
    // The measured times decide which size is the first to be tried above 39.
    let is_reported = |size| {
        let message = format!("RE at size {size}: panicked at problems/p.rs");
        ran.stdout.contains(&message)
    };
    assert!((40..=100).any(is_reported), "{ran}");
}

#[test]
fn a_missing_generator_and_a_compile_error_are_reported() {
    let archive = Folder::archive();

    archive.problem("p", "");
    bench_growth(&archive, &[])
        .exits(2)
        .says("needs a generator");

    archive.problem("p", "oops");
    bench_growth(&archive, &[])
        .exits(1)
        .says("cannot find value `oops`");
}

#[test]
fn an_endless_loop_above_some_size_is_reported_and_nothing_is_predicted() {
    let endless_above_5000 = "while std::hint::black_box(n) > 5000 {}";
    let archive = archive_with(endless_above_5000, ", max_size = 100_000");
    archive.write("cases/p/problem.toml", "time_limit = '300ms'");

    bench_growth(&archive, &[AMPLE_BUDGET])
        .exits(0)
        .says("the solution was still running after")
        .says("1 would exceed the time limit")
        .says("nothing is predicted")
        .lacks("grows like");
}
