#!/usr/bin/env python3
"""Measures how well `bench --against` sees small changes on a busy machine, and prints a Markdown table.

    benches/against.py [--verbose] [ROW...]

Each trial edits one program of a scratch archive, and compares it with the commit before the edit.
Four busy processes run beside the timed rows. The script builds the release executable, unless
CASEBOOK names one. It exits 1 if a target is missed.
"""

import argparse
import contextlib
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
import speed
from speed import REPOSITORY, run, seconds

CASEBOOK = os.environ.get("CASEBOOK", speed.CASEBOOK)
BUSY_PROCESSES = 4
MILLISECONDS = [5, 15, 40, 100]
TIME_PER_CASE = 15

# What bounds each program, and code whose work is in proportion to `n`. The random reads stay among the
# first `usual_n` entries, because a larger range would make each read cost more too.
PROGRAMS = {
    "arithmetic": """let mut x = 1_u64;
        for i in 0..n as u64 { x = (x * 48_271 + i) % 2_147_483_647; }
        x""",
    "memory": """let table: Vec<u32> = (0..n as u32).collect();
        let (mut x, mut sum) = (1_u64, 0_u64);
        for _ in 0..n {
            x = x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            sum += table[((x >> 32) * usual_n as u64 >> 32) as usize] as u64;
        }
        (sum, table)""",
    "allocation": """let mut live: Vec<Vec<u64>> = vec![Vec::new(); 4096];
        for i in 0..n { live[i * 2_654_435_761 % 4096] = vec![i as u64; 1 + i * 7 % 24]; }
        live""",
}


def source(kind, percent_more, padding=0):
    """A module that does `percent_more` more work. `padding` moves its code about, and is never run."""
    unused = "".join(f"x = black_box(x * {3 + 2 * line} + {line});" for line in range(padding))
    return speed.module(f"""use std::hint::black_box;
        let n: usize = input.read();
        if n == 0 {{ let mut x = 1_u64; {unused} }}
        let usual_n = n;
        let n = n * {100 + percent_more} / 100;
        black_box({{ {PROGRAMS[kind]} }});
        writeln!(out, "done");""")


@contextlib.contextmanager
def busy_machine():
    processes = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(BUSY_PROCESSES)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


class Trials:
    """A scratch archive in git, with a case of each length for each program."""

    def __init__(self, work, is_verbose):
        self.is_verbose = is_verbose
        self.has_missed = False
        self.archive = work / "archive"
        os.environ["XDG_CACHE_HOME"] = str(work / "cache")
        run(CASEBOOK, "init", self.archive)
        for kind in PROGRAMS:
            self.write(f"problems/{kind}.rs", source(kind, 0))
            for milliseconds in MILLISECONDS:
                self.calibrate(kind, milliseconds)
        run("git", "init", cwd=self.archive)
        run("git", "add", ".", cwd=self.archive)
        run("git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "commit", "-m", "Start", cwd=self.archive)

    def write(self, path, text):
        path = self.archive / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def bench(self, case, *flags):
        command = [CASEBOOK, "bench", case, "--format=json", *flags]
        done = subprocess.run(command, cwd=self.archive, capture_output=True, text=True)
        if done.returncode > 1:
            sys.exit(done.stderr)
        return json.loads(done.stdout)["cases"][0]

    def calibrate(self, kind, milliseconds):
        """Finds the input on which a program takes this long."""
        n = 500_000
        self.write(f"cases/{kind}/{milliseconds}.ans", "done\n")
        for _ in range(4):
            self.write(f"cases/{kind}/{milliseconds}.in", f"{n}\n")
            n = round(n * milliseconds / self.bench(f"{kind}::{milliseconds}", "--runs=3")["median_ms"])

    def compare(self, count, percent_more, *flags):
        """Returns the reported case of each of `count` trials, with the `seconds` that it took."""
        cases = itertools.cycle(itertools.product(MILLISECONDS, PROGRAMS))
        results = []
        for trial, (milliseconds, kind) in enumerate(itertools.islice(cases, count)):
            padding = 1 + trial if percent_more == 0 else 0
            self.write(f"problems/{kind}.rs", source(kind, percent_more, padding))
            case = f"{kind}::{milliseconds}"
            # Both versions are built before the clock starts.
            self.bench(case, "--against=HEAD", "--runs=1", "--warmup=0")
            taken = seconds(lambda: results.append(self.bench(case, "--against=HEAD", *flags)))
            result = results[-1]
            result["seconds"] = taken
            if result["identical"]:
                sys.exit(f"{case} was not timed, because its executable has not changed")
            if self.is_verbose:
                figures = [result[field] for field in ["change", "change_low", "change_high"]]
                percents = " ".join(f"{figure:+.2%}" for figure in figures)
                print(f"{case} {result['median_ms']} ms: {percents} {result['trend']}, {result['runs']} pairs, {taken:.1f} s", file=sys.stderr)
        return results

    def row(self, work, target, measured, holds):
        self.has_missed |= not holds
        print(f"| {work} | {target} | {measured}{'' if holds else ' **missed**'} |", flush=True)


def count_with(results, *trends):
    return sum(result["trend"] in trends for result in results)


def five_percent(trials):
    with busy_machine():
        results = trials.compare(20, 5)
    flagged = count_with(results, "slower")
    trials.row("5% more work", "Flagged in 19 of 20", f"{flagged} of 20", flagged >= 19)
    near = sum(abs(result["change"] - 0.05) <= 0.02 for result in results)
    trials.row("", "Read within 2 points in 18 of 20", f"{near} of 20", near >= 18)
    times = [result["seconds"] for result in results]
    measured = f"{statistics.median(times):.1f} s, and at most {max(times):.1f} s"
    trials.row("", f"Within {TIME_PER_CASE} s a case", measured, max(times) <= TIME_PER_CASE)


def two_percent(trials):
    with busy_machine():
        results = trials.compare(20, 2, "--threshold=1")
    flagged = count_with(results, "slower")
    trials.row("2% more work, with `--threshold 1`", "Flagged in 16 of 20", f"{flagged} of 20", flagged >= 16)


def equal(trials):
    with busy_machine():
        results = trials.compare(40, 0)
    flagged = count_with(results, "slower", "faster")
    measured = f"{flagged} of 40; {count_with(results, 'undecided')} undecided"
    trials.row("Equal work in another executable", "Flagged in at most 1 of 40", measured, flagged <= 1)


def instructions(trials):
    widest = 0
    for kind in PROGRAMS:
        counts = [trials.bench(f"{kind}::5", "--instructions")["instructions"] for _ in range(5)]
        widest = max(widest, max(counts) / min(counts) - 1)
    trials.row("`--instructions`, 5 times on each program", "Repeats within 0.05%", f"{widest:.4%}", widest <= 0.0005)
    results = trials.compare(len(PROGRAMS), 1, "--instructions")
    flagged = count_with(results, "slower")
    changes = ", ".join(f"{result['change']:.2%}" for result in results)
    trials.row("", "Flags 1% more work", f"{flagged} of {len(results)}, read as {changes}", flagged == len(results))


ROWS = {"five": five_percent, "two": two_percent, "equal": equal, "instructions": instructions}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--verbose", action="store_true", help="print each trial")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row is named {unknown.pop()}")
    os.environ.pop("CARGO_TARGET_DIR", None)
    if "CASEBOOK" not in os.environ:
        run("cargo", "build", "--release", "--locked", cwd=REPOSITORY)
    with tempfile.TemporaryDirectory() as work:
        trials = Trials(Path(work), arguments.verbose)
        print("| Work | Target | Measured |\n|---|---|---|")
        for name in arguments.rows or ROWS:
            ROWS[name](trials)
    sys.exit(trials.has_missed)


if __name__ == "__main__":
    main()
