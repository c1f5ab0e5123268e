//! The time limits that solutions allow, and deriving one. The solutions watch their own CPU clock.

use crate::support::{Folder, SUM, module, named};

/// The body of a solution that uses this many milliseconds of CPU time.
fn taking(millis: u32) -> String {
    format!(
        "unsafe extern \"C\" {{ fn clock() -> std::ffi::c_long; }}
        while unsafe {{ clock() }} < {millis}000 {{}} {SUM}"
    )
}

fn with(solutions: &[String], toml: &str) -> Folder {
    let archive = Folder::archive();
    archive.write("problems/p.rs", module(SUM) + &solutions.concat());
    archive
        .case("p/1", "1 2", "3")
        .write("cases/p/problem.toml", toml);
    archive
}

#[test]
fn a_thin_margin_is_warned_of() {
    let near = [
        named("near", &taking(300), ""),
        named("slow", &taking(500), ", expect = TLE"),
    ];
    let archive = with(&near, "time_limit = '400ms'");
    let ran = archive.run(&["verify"]);
    ran.exits(0)
        .says("small margin")
        .says("(near on 1) has to pass")
        .says("(slow on 1) has to fail");
    let range = &archive.run(&["verify", "--format=json"]).json()["time_limits"][0];
    let [least, most] = ["least_ms", "most_ms"].map(|key| range[key].as_f64().unwrap());
    assert!(
        (300.0..400.0).contains(&least) && (500.0..600.0).contains(&most),
        "{range}"
    );

    let lenient = "time_limit = '400ms'\n[time_margins]\naccepted = 1\ntoo_slow = 1.1";
    let ran = archive
        .write("cases/p/problem.toml", lenient)
        .run(&["verify"]);
    ran.exits(0)
        .says("the solutions allow a limit from")
        .lacks("small margin");
}

#[test]
fn a_limit_is_derived_by_the_margins_and_stored_on_request() {
    let solutions = [
        named("near", &taking(55), ""),
        named("slow", &taking(1500), ", expect = TLE"),
    ];
    let toml = "# mine\ntitle = 'P'\n\n[time_margins]\naccepted = 4\nstep = '200ms'\n";
    let archive = with(&solutions, toml);
    archive
        .run(&["run"])
        .exits(0)
        .says("so casebook uses 2s")
        .says("--save-time-limit");
    archive
        .run(&["verify"])
        .exits(0)
        .says("time limit 400 ms, derived")
        .lacks("warning");
    assert_eq!(archive.read("cases/p/problem.toml"), toml);

    archive
        .run(&["verify", "--save-time-limit"])
        .exits(0)
        .says("written to problem.toml");
    let saved = toml.replace("'P'\n", "'P'\ntime_limit = \"400ms\"\n");
    assert_eq!(archive.read("cases/p/problem.toml"), saved);
    archive
        .judge(&["--solution=slow"])
        .lacks("so casebook uses")
        .gives("TLE", "400 ms");
    archive
        .run(&["verify", "--save-time-limit", "--solution=main"])
        .exits(0)
        .says("is kept");
}

#[test]
fn no_limit_is_stored_from_a_solution_that_fails_or_from_some_of_the_cases() {
    let archive = with(&[], "[time_margins]");
    archive.case("p/2", "2 2", "5");
    archive
        .run(&["verify", "--save-time-limit"])
        .exits(2)
        .says("was not saved");
    archive
        .run(&["verify", "p::1", "--save-time-limit"])
        .says("judged on every case");
    assert_eq!(archive.read("cases/p/problem.toml"), "[time_margins]");

    let archive = with(&[named("slow", &taking(200), ", expect = TLE")], "");
    archive
        .run(&["verify", "--save-time-limit"])
        .exits(2)
        .says("a smaller `step`");
    assert_eq!(archive.read("cases/p/problem.toml"), "");
}
