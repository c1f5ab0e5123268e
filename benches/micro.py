#!/usr/bin/env python3
"""Times the same functions with `bench --micro` and with criterion, and prints a Markdown table.

    benches/micro.py [NAME...]

A name is a kind of work and a time, such as `parsing_10us`, or any part of one, such as `100ns`.
It builds the release executable, unless CASEBOOK names an executable, and builds criterion from
crates.io in target/micro/. It exits 1 unless every figure is within 10% of criterion's, and casebook
takes at most a fifth of criterion's time. Builds are not timed. Run it on an idle machine.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import speed
from speed import REPOSITORY, Bench, ms, run, seconds

CRITERION_TARGET = REPOSITORY / "target/micro"
MAX_DIFFERENCE = 0.1
MAX_SHARE_OF_TIME = 0.2

CRITERION_MANIFEST = """[package]
name = "peer"
edition = "2024"

[dependencies]
criterion = { version = "0.8", default-features = false }

[workspace]
"""

CRITERION_MAIN = """fn measure(criterion: &mut criterion::Criterion) {
    let input_file = std::env::var("INPUT_FILE").unwrap();
    let text = std::fs::read_to_string(input_file).unwrap();
    let text = text.as_str();
%s}

criterion::criterion_group!(benches, measure);
criterion::criterion_main!(benches);
"""

CRITERION_CALL = """    criterion.bench_function("%s", |bencher| bencher.iter(|| %s::work(std::hint::black_box(text))));
"""


def count_as_text(count):
    return f"{count}\n"


def numbers_as_text(count):
    rng = random.Random(1)
    return " ".join(str(rng.randrange(10**8, 10**9)) for _ in range(count)) + "\n"


# For each kind of work: the body of `fn work(text: &str) -> u64`, the input for a number of steps,
# and about how many nanoseconds a step takes.
KINDS = {
    "arithmetic": (
        """let count: u64 = text.trim_end().parse().unwrap();
        (0..count).fold(count, |hash, step| (hash ^ (hash >> 29) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15))""",
        count_as_text,
        2,
    ),
    "allocating": (
        """let count: usize = text.trim_end().parse().unwrap();
        let lists: Vec<Vec<u64>> = (0..count).map(|index| vec![index as u64 + 1; 1 + index % 8]).collect();
        std::hint::black_box(&lists).iter().map(|list| list[0]).sum()""",
        count_as_text,
        30,
    ),
    "parsing": (
        "text.split_ascii_whitespace().map(|word| word.parse::<u64>().unwrap()).sum()",
        numbers_as_text,
        15,
    ),
}
NANOSECONDS = {"100ns": 10**2, "1us": 10**3, "10us": 10**4, "100us": 10**5, "1ms": 10**6}
FUNCTIONS = [f"{kind}_{time}" for kind in KINDS for time in NANOSECONDS]


def source_of(kind):
    body, _, _ = KINDS[kind]
    return f"pub fn work(text: &str) -> u64 {{\n    {body}\n}}\n"


def prepare_casebook(bench):
    """Writes a problem for each kind of work, with a case for each time, and builds them all."""
    for kind, (_, input_for, step_nanoseconds) in KINDS.items():
        bench.write(f"problems/{kind}.rs", source_of(kind) + "casebook::register!(parts = [work]);\n")
        for time, nanoseconds in NANOSECONDS.items():
            bench.write(f"cases/{kind}/{time}.in", input_for(nanoseconds // step_nanoseconds))
    bench.casebook("record", *KINDS)()


def prepare_criterion(bench):
    """Builds a benchmark of criterion for each kind of work, and returns the executable."""
    folder = bench.work / "peer"
    bench.write("Cargo.toml", CRITERION_MANIFEST, folder)
    modules = "".join(f"mod {kind} {{\n{source_of(kind)}}}\n" for kind in KINDS)
    calls = "".join(CRITERION_CALL % (kind, kind) for kind in KINDS)
    bench.write("src/main.rs", modules + CRITERION_MAIN % calls, folder)
    run("cargo", "build", "--release", "--target-dir", CRITERION_TARGET, cwd=folder)
    return CRITERION_TARGET / "release/peer"


def time_with_casebook(bench, kind, time):
    """Returns the nanoseconds of one call, and the seconds that the command took."""
    reports = []
    command = bench.casebook("bench", "--micro", f"{kind}::{time}", "--format=json")
    taken = seconds(lambda: reports.append(command()))
    [case] = json.loads(reports[0])["cases"]
    return case["median_ms"] * 1e6, taken


def time_with_criterion(bench, executable, kind, time):
    """Returns the nanoseconds of one call as criterion prints them, and the seconds that it took."""
    # In a folder of its own, criterion finds no earlier result to spend time on comparing with.
    results = bench.work / "criterion" / time
    variables = [f"CRITERION_HOME={results}", f"INPUT_FILE={bench.archive}/cases/{kind}/{time}.in"]
    taken = seconds(lambda: run("env", *variables, executable, "--bench", "--noplot", "--exact", kind, cwd=bench.work))
    estimates = json.loads((results / kind / "new/estimates.json").read_text())
    typical = estimates["slope"] or estimates["mean"]
    return typical["point_estimate"], taken


def compare(bench, criterion, name):
    """Prints the row of one function, and returns whether that row meets both targets."""
    kind, time = name.split("_")
    ours, our_seconds = time_with_casebook(bench, kind, time)
    theirs, their_seconds = time_with_criterion(bench, criterion, kind, time)
    agrees = abs(ours / theirs - 1) <= MAX_DIFFERENCE
    is_quick = our_seconds <= MAX_SHARE_OF_TIME * their_seconds

    ratio = f"{ours / theirs:.3f} ×{'' if agrees else ' **missed**'}"
    share = f"{our_seconds / their_seconds:.2f} × ({ms(our_seconds)} against {ms(their_seconds)})"
    print(f"| {name} | {ours:,.0f} ns | {theirs:,.0f} ns | {ratio} | {share}{'' if is_quick else ' **missed**'} |", flush=True)
    return agrees and is_quick


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(FUNCTIONS))
    wanted = parser.parse_args().names
    for part in wanted:
        if not any(part in name for name in FUNCTIONS):
            parser.error(f"no function is named {part}")
    names = [name for name in FUNCTIONS if not wanted or any(part in name for part in wanted)]

    os.environ.pop("CARGO_TARGET_DIR", None)
    if executable := os.environ.get("CASEBOOK"):
        speed.CASEBOOK = Path(executable).resolve()
    else:
        run("cargo", "build", "--release", "--locked", cwd=REPOSITORY)

    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Path(work), peers=False)
        prepare_casebook(bench)
        criterion = prepare_criterion(bench)
        print("| Function | casebook | criterion | Ratio | Time taken |\n|---|---|---|---|---|")
        rows_hold = [compare(bench, criterion, name) for name in names]
    sys.exit(not all(rows_hold))


if __name__ == "__main__":
    main()
