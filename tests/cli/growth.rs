//! `bench --growth`. How often it is right is a benchmark, and the fit has tests on exact data.

use crate::support::{Folder, module};

/// The problem `p`, whose solution has `n`, and whose generator writes only that.
fn with(body: &str, max_size: &str) -> Folder {
    let archive = Folder::archive();
    let generator = format!(
        "fn generate(_: &mut Rng, n: usize, out: &mut Output) {{ out.words([n]) }} register!(generator = generate{max_size});"
    );
    archive.write(
        "problems/p.rs",
        module(&format!("let n: u64 = input.read(); {body}")) + &generator,
    );
    archive
}

#[test]
fn a_size_that_is_too_dear_is_predicted_and_not_measured() {
    let pairs = "let mut sum = 0; for i in 0..n { for j in 0..n { sum ^= std::hint::black_box(i * j) } } print!(\"{sum}\")";
    let archive = with(pairs, ", max_size = 50_000_000");
    let ran = archive.run(&[
        "bench",
        "p",
        "--growth",
        "--budget=4",
        "--format=json",
        "--html=page.html",
    ]);
    let found = &ran.exits(0).json()["growth"][0];
    assert_eq!(
        (&found["problem"], &found["solution"]),
        (&"p".into(), &"main".into())
    );
    assert_eq!(found["predicted_size"], 50_000_000);
    assert!(found["measured_ms"].is_null(), "{ran}");
    let sizes = Vec::from_iter(
        found["points"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["size"].as_u64().unwrap()),
    );
    assert!(sizes.len() > 8 && sizes.is_sorted(), "{ran}");
    // On a busy machine the data may not decide, but they must not mislead.
    assert!(
        found["predicted_ms"]
            .as_f64()
            .is_none_or(|it| it > 60_000.0),
        "{ran}"
    );
    assert!(
        found["class"]
            .as_str()
            .is_none_or(|it| it.starts_with("n^2")),
        "{ran}"
    );
    assert_eq!(
        archive.read("page.html").matches("<circle").count(),
        sizes.len()
    );
}

#[test]
fn a_cheap_size_is_measured_and_too_little_data_are_said_to_be() {
    let archive = with("", "");
    let ran = archive.run(&["bench", "p", "--growth"]);
    ran.exits(0)
        .says("do not decide")
        .says("measured")
        .says("at size 100,")
        .says("`max_size`")
        .lacks("predicted");
    let ran = archive.run(&["bench", "p", "--growth", "--at=3e3", "--format=json"]);
    let found = &ran.json()["growth"][0];
    assert!(
        found["class"].is_null()
            && found["measured_ms"].is_f64()
            && found["predicted_size"] == 3000,
        "{ran}"
    );
    archive
        .run(&["bench", "p", "--growth", "--format=csv"])
        .says("p,main,100,4,");
    archive
        .run(&["bench", "p", "--growth", "--format=markdown"])
        .says("| p | main | the data do not decide");
}

#[test]
fn what_goes_wrong_is_named_with_its_size() {
    let archive = with("assert!(n < 40);", "");
    let ran = archive.run(&["bench", "p", "--growth"]);
    // The times decide which sizes are tried.
    let is_named = |size| {
        ran.stdout
            .contains(&format!("RE at size {size}: panicked at problems/p.rs"))
    };
    assert!((40..=100).any(is_named), "{ran}");
    ran.exits(1);
    archive
        .problem("p", "")
        .run(&["bench", "p", "--growth"])
        .exits(2)
        .says("needs a generator");
    archive
        .problem("p", "oops")
        .run(&["bench", "p", "--growth"])
        .exits(1)
        .says("cannot find value `oops`");
}

#[test]
fn a_leap_is_no_calm_result() {
    let archive = with(
        "while std::hint::black_box(n) > 5000 {}",
        ", max_size = 100_000",
    );
    archive.write("cases/p/problem.toml", "time_limit = '300ms'");
    let ran = archive.run(&["bench", "p", "--growth", "--budget=3"]);
    ran.exits(0)
        .says("it had not ended after")
        .says("1 would exceed the time limit");
    ran.lacks("grows like").says("nothing is predicted");
}
