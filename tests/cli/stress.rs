//! `casebook stress`, and the random source behind it.

use casebook::Rng;

use crate::support::{Folder, REPOSITORY, Ran, casebook, solution};

/// The sum of a list, with a reference, a generator, a validator and solutions with bugs.
fn lists() -> Folder {
    let sum = |extra: &str| {
        format!(
            r#"let n = input.read(); let mut v: Vec<i64> = input.vec(n); {extra}; writeln!(out, "{{}}", v.iter().sum::<i64>());"#
        )
    };
    let others = [
        ("Brute", "brute", "", ""),
        ("Dedup", "dedup", "v.dedup()", ", expect = WA"),
        (
            "Crash",
            "crash",
            r#"assert!(!v.contains(&77), "seventy-seven")"#,
            ", expect = RE",
        ),
        (
            "Spin",
            "spin",
            "while v.len() > 2 { std::hint::black_box(0); }",
            ", expect = AC | TLE",
        ),
    ];
    let mut module = format!(
        "#![allow(warnings)]\nuse casebook::prelude::*;\n{}\nregister!(Main);\n",
        solution("Main", &sum(""))
    );
    for (kind, name, bug, options) in others {
        module += &format!(
            "{}\nregister!(solution = {kind}, name = \"{name}\"{options});\n",
            solution(kind, &sum(bug))
        );
    }
    module += r#"
        fn generate(rng: &mut Rng, size: usize, out: &mut Output) {
            assert!(size <= 200, "too large");
            let n = rng.range(1..=size);
            writeln!(out, "{n}");
            out.words((0..n).map(|_| rng.range(1..=99)));
        }
        register!(generator = generate, max_size = 30);
        fn validate(input: &mut Input) -> Check {
            let n = input.read_in(1..=40);
            input.vec::<u8>(n);
            Ok(())
        }
        register!(validator = validate);
    "#;
    let folder = Folder::archive();
    folder.write("problems/sum.rs", module);
    folder
}

#[test]
fn a_wrong_answer_is_shrunk_saved_and_the_same_at_any_number_of_jobs() {
    let folder = lists();
    let stress = |more: &[&str]| {
        folder.run(
            &[
                &[
                    "stress",
                    "sum",
                    "--solution=dedup",
                    "--seed=5",
                    "--iterations=9000",
                ],
                more,
            ]
            .concat(),
        )
    };
    let alone = stress(&["-j1", "--no-save"]);
    alone
        .exits(1)
        .says("dedup against main")
        .says("input:\n    2\n    1 1\n");
    alone
        .says("output of main:\n    2\n")
        .says("output of dedup:\n    1\n");
    assert_eq!(alone.stdout, stress(&["-j5", "--no-save"]).stdout);
    assert!(!folder.path("cases/sum").exists());

    folder
        .write("cases/sum/stress/1.in", "mine")
        .write("cases/sum/stress/2.out", "mine");
    stress(&[])
        .exits(1)
        .says("Saved as the case stress/3")
        .says("casebook run sum::stress/3 --solution dedup");
    assert_eq!(
        [
            folder.read("cases/sum/stress/1.in"),
            folder.read("cases/sum/stress/2.out")
        ],
        ["mine", "mine"]
    );
    stress(&[])
        .exits(1)
        .says("already saved as the case stress/3");
    folder
        .judge(&["sum::stress/3", "--solution=dedup"])
        .gives("WA", "expected `2`, found `1`");
    folder.judge(&["sum::stress/3"]).gives("AC", "");

    folder.write("cases/sum/stress/3.ans", "1\n");
    stress(&[]).says("its stored answer disagrees with the reference");
    folder.remove("cases/sum/stress/3.ans");
    stress(&[]).exits(1);
    assert_eq!(folder.read("cases/sum/stress/3.ans"), "2\n");
}

#[test]
fn crashes_and_timeouts_are_failures_and_a_right_solution_has_none() {
    let folder = lists();
    let stress =
        |more: &[&str]| folder.run(&[&["stress", "sum", "--seed=1", "--no-save"], more].concat());
    stress(&["--iterations=300"])
        .exits(0)
        .says("main against brute")
        .says("No failure in 300 inputs");
    stress(&["--time=200ms"]).exits(0).says("No failure");
    stress(&["--solution=crash", "--iterations=9000"])
        .exits(1)
        .says("seventy-seven")
        .says("input:\n    1\n    77\n");
    let slow = stress(&[
        "--solution=spin",
        "--iterations=9000",
        "--time-limit=50ms",
        "--shrink-time=1s",
    ]);
    slow.exits(1)
        .says("gives TLE")
        .says("CPU time limit of 50 ms");
    stress(&["--against=main"])
        .exits(2)
        .says("always agrees with itself");
    stress(&["--against=brut"])
        .exits(2)
        .says("did you mean `brute`?");
}

#[test]
fn the_fault_of_another_program_is_never_the_solutions() {
    let folder = lists();
    let stress = |more: &[&str]| {
        folder.run(&[&["stress", "sum", "--seed=1", "--iterations=9000"], more].concat())
    };
    stress(&["--against=crash"])
        .exits(3)
        .says("not the solution's")
        .says("the reference `crash` failed with RE");
    stress(&["--max-size=200"])
        .exits(3)
        .says("the validator rejects a generated input")
        .says("a value in 1..=40");
    stress(&["--slowest", "--max-size=201"])
        .exits(3)
        .says("the generator failed")
        .says("too large");
    assert!(!folder.path("cases/sum").exists());

    let slow = folder.run(&[
        "stress",
        "sum",
        "--seed=1",
        "--iterations=200",
        "--against=spin",
        "--time-limit=50ms",
    ]);
    slow.exits(0)
        .says("the reference exceeded a limit")
        .says("No failure in 200 inputs");
    folder.write("broken.rs", "fn main(");
    stress(&["--against=broken.rs"])
        .exits(3)
        .says("cannot build the reference `broken.rs`");
}

#[test]
fn without_a_reference_the_checker_still_decides() {
    let generator = r#"
        fn generate(rng: &mut Rng, size: usize, out: &mut Output) { writeln!(out, "{}", rng.range(2..=size + 2)); }
        register!(generator = generate);"#;
    let checker = r#"
        fn check(input: &mut Input, output: &mut Input, _: &mut Input) -> Check {
            let (n, divisor): (u32, u32) = (input.read(), output.read());
            ensure!(divisor > 1 && n % divisor == 0, "{divisor} does not divide {n}");
            Ok(())
        }
        register!(checker = check);"#;
    let module =
        crate::support::module(r#"let n: u32 = input.read(); writeln!(out, "{}", 2 + n % 2);"#);
    let folder = Folder::archive();
    let stress = || folder.run(&["stress", "divisor", "--seed=2", "--iterations=200"]);

    folder.write("problems/divisor.rs", &module);
    stress().exits(2).says("has no generator");
    folder.write("problems/divisor.rs", format!("{module}{generator}"));
    stress().exits(0).says("a wrong answer could pass");
    folder.write(
        "problems/divisor.rs",
        format!("{module}{generator}{checker}"),
    );
    stress().exits(1).says("3 does not divide 5");
    assert_eq!(folder.read("cases/divisor/stress/1.in"), "5\n");
}

#[test]
fn slowest_finds_a_worst_case_that_no_random_input_is() {
    let folder = lists();
    let body = "let n = input.read(); let v: Vec<u8> = input.vec(n); \
                while n > 25 && v[5..].iter().all(|&x| x == v[5]) { std::hint::black_box(0); } \
                let start = std::time::Instant::now(); while start.elapsed().as_micros() < 50 * n as u128 {}";
    let module = folder.read("problems/sum.rs")
        + &solution("Flat", body)
        + "register!(solution = Flat, name = \"flat\");";
    folder.write("problems/sum.rs", module);
    let hunt = |more: &[&str]| {
        folder.run(
            &[
                &["stress", "sum", "--slowest", "--seed=1", "--no-save"],
                more,
            ]
            .concat(),
        )
    };
    hunt(&["--iterations=40"])
        .exits(0)
        .says("Slowest of 40 inputs")
        .says("casebook add sum --input");
    assert!(!folder.read("target/casebook/slowest/sum.in").is_empty());
    hunt(&[
        "--solution=flat",
        "--iterations=20000",
        "--time-limit=100ms",
    ])
    .exits(1)
    .says("TLE");
}

#[test]
fn each_founding_bug_is_found_and_shrunk_to_one_small_test() {
    for (id, wrong, most_tokens) in [
        ("gcj2013/tic_tac_toe_tomek", "one_diagonal", 5),
        ("gcj2013/lawnmower", "lowest_only", 9),
        ("gcj2013/fair_and_square", "any_root", 3),
        ("gcj2013/treasure", "every_type", 30),
        ("codeforces/solitaire", "lone_j2", 20),
    ] {
        let args = [
            "stress",
            id,
            "--solution",
            wrong,
            "--against=brute",
            "--seed=1",
            "--iterations=5000",
            "--no-save",
        ];
        let ran = Ran::of(&mut casebook(REPOSITORY, &args));
        ran.exits(1).says("gives WA");
        let input = ran
            .stdout
            .split("  input:\n")
            .nth(1)
            .unwrap()
            .split("  output of")
            .next()
            .unwrap();
        let input = input.replace("(1 blank line)", "");
        assert!(input.split_whitespace().count() <= most_tokens, "{ran}");
    }
}

#[test]
fn a_permutation_shrinks_to_the_items_that_matter() {
    let body = r#"let n = input.read(); let order: Vec<u32> = input.vec(n);
        assert!(!order.windows(5).any(|run| run.is_sorted_by(|a, b| a > b)));"#;
    let generator = r#"fn generate(rng: &mut Rng, size: usize, out: &mut Output) {
        let n = rng.range(1..=40 * size); writeln!(out, "{n}"); out.words(rng.permutation(n)); }
        register!(generator = generate);"#;
    let folder = Folder::archive();
    folder.write("problems/runs.rs", crate::support::module(body) + generator);
    let ran = folder.run(&[
        "stress",
        "runs",
        "--seed=3",
        "--iterations=5000",
        "--shrink-time=5min",
    ]);
    ran.exits(1)
        .says("input:\n    5\n    4 3 2 1 0\n")
        .says("with no answer");
}

#[test]
fn the_random_stream_never_changes() {
    // The first outputs of SplitMix64 for this seed, as published with the algorithm.
    let mut rng = Rng::new(1_234_567);
    let words = [(); 3].map(|()| rng.range(0..=u64::MAX));
    assert_eq!(
        words,
        [
            6_457_827_717_110_365_317,
            3_203_168_211_198_807_973,
            9_817_491_932_198_370_423
        ]
    );

    let rng = &mut Rng::new(2013);
    let drawn = [
        format!("{:?}", [(); 4].map(|()| rng.range(-5..20))),
        format!(
            "{:?} {:?}",
            rng.float(1.0..2.0),
            [(); 4].map(|()| rng.chance(0.5))
        ),
        format!(
            "{:?} {:?}",
            rng.choose(&['a', 'b', 'c']),
            rng.string(6, "xyz")
        ),
        format!("{:?} {:?}", rng.permutation(5), rng.distinct(3, 10..100)),
        format!("{:?}", rng.tree(5)),
        format!("{:?}", rng.graph(5, 3)),
        format!("{:?}", rng.connected_graph(4, 4)),
    ];
    assert_eq!(
        drawn,
        [
            "[9, 9, 8, 18]",
            "1.5624648670925774 [true, true, true, false]",
            "'b' \"zyzzzx\"",
            "[1, 3, 2, 4, 0] [55, 80, 99]",
            "[(0, 4), (0, 2), (1, 0), (0, 3)]",
            "[(0, 1), (2, 3), (1, 4)]",
            "[(0, 2), (0, 1), (1, 3), (2, 3)]"
        ]
    );
}

#[test]
fn random_structures_are_what_they_claim() {
    let components = |vertices: usize, edges: &[(usize, usize)]| {
        let mut label: Vec<usize> = (0..vertices).collect();
        for &(a, b) in edges {
            let from = label[a];
            let to = label[b];
            for component in &mut label {
                if *component == from {
                    *component = to;
                }
            }
        }
        (0..vertices)
            .filter(|&vertex| label.contains(&vertex))
            .count()
    };
    let is_simple = |edges: &[(usize, usize)]| {
        (0..edges.len()).all(|at| edges[at].0 < edges[at].1 && !edges[..at].contains(&edges[at]))
    };
    let mut seen = [0; 7];
    for seed in 0..700 {
        let rng = &mut Rng::new(seed);
        let vertices = rng.range(1..12_usize);
        let count = rng.range(vertices - 1..=vertices * (vertices - 1) / 2);
        let tree = rng.tree(vertices);
        let graph = rng.graph(vertices, count);
        let connected = rng.connected_graph(vertices, count);
        assert!(
            tree.len() == vertices - 1 && components(vertices, &tree) == 1,
            "seed {seed}"
        );
        assert!(
            graph.len() == count && is_simple(&graph) && graph.iter().all(|edge| edge.1 < vertices),
            "seed {seed}"
        );
        assert!(
            connected.len() == count
                && is_simple(&connected)
                && components(vertices, &connected) == 1,
            "seed {seed}"
        );

        let mut permutation = rng.permutation(vertices);
        permutation.sort_unstable();
        assert_eq!(
            permutation,
            rng.distinct(vertices, 0..vertices),
            "seed {seed}"
        );
        assert_eq!(permutation, Vec::from_iter(0..vertices));
        seen[(rng.range(-2..=4_i8) + 2) as usize] += 1;
        rng.range(i64::MIN..=i64::MAX);
        assert!(rng.chance(1.0) && !rng.chance(0.0));
    }
    assert!(
        seen.iter().all(|count| (70..130).contains(count)),
        "{seen:?}"
    );
}

#[test]
fn an_answer_from_a_reference_that_is_known_to_be_wrong_is_not_saved() {
    let folder = lists();
    let ran = folder.run(&["stress", "sum", "--against", "dedup", "--seed", "1"]);
    ran.exits(1)
        .says("the reference is expected to get WA")
        .lacks("Saved");
    assert!(!folder.path("cases/sum").exists());
    folder.write("cases/sum/problem.toml", "compare = 'none'");
    let inside = &mut casebook(folder.path("cases/sum"), &["stress", "--iterations", "3"]);
    Ran::of(inside)
        .exits(0)
        .says("with `compare = \"none\"`, the output of 3 inputs");
}
