#!/usr/bin/env python3
"""Measures how often `bench --growth` is right, on 20 algorithms, and prints a Markdown table.

    benches/growth.py [NAME...]

For each it compares the class, a logarithmic factor aside. For a polynomial one it also compares the
prediction for ten times the largest measured size with a real run there. It exits 1 if fewer than 19
classes are right, or if over a tenth of the predictions are off by more than a factor of 2.
"""

import json
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
from speed import CASEBOOK, REPOSITORY, module, ms, run

# What a generator writes for the size `n`.
ONLY_N = 'writeln!(out, "{n}");'
NUMBERS = ONLY_N + "out.words((0..n).map(|_| rng.range(0..1_000_000_000_u64)));"
UP_TO_N = "let n = rng.range(1..=n);" + NUMBERS
READ = "let mut a: Vec<u64> = input.vec(n);"
GRID = "let mut d: Vec<Vec<u64>> = (0..n).map(|i| (0..n).map(|j| a[i] ^ a[j] >> 3).collect()).collect();"

# The class, the largest size to measure, the generator, and a block that has `n` and gives a number.
ALGORITHMS = {
    "modular powers": ("log n", 10**18, ONLY_N, """(2..200_000_u64).map(|mut b| { let (mut e, mut r) = (n, 1_u64);
        while e > 0 { if e & 1 == 1 { r = r * b % 1_000_000_007 } b = b * b % 1_000_000_007; e >>= 1 } r }).sum::<u64>()"""),
    "trial division": ("sqrt n", 10**15, ONLY_N, "(1..).take_while(|d| d * d <= n).filter(|d| n % d == 0).count()"),
    "maximum subarray": ("n", 10**6, NUMBERS, READ + """a.iter().scan(0, |run, &x| { *run = 0.max(*run + x as i64 - 500_000_000); Some(*run) }).max().unwrap()"""),
    "monotonic stack": ("n", 10**6, UP_TO_N, READ + """let mut stack = Vec::new();
        a.iter().map(|&x| { while stack.last().is_some_and(|&y| y < x) { stack.pop(); } stack.push(x); stack.len() }).sum::<usize>()"""),
    "distinct values": ("n", 10**6, NUMBERS, READ + "a.iter().collect::<std::collections::HashSet<_>>().len()"),
    "union-find": ("n", 10**6, NUMBERS, READ + """let mut up: Vec<usize> = (0..n).collect();
        fn top(up: &mut [usize], mut x: usize) -> usize { while up[x] != x { up[x] = up[up[x]]; x = up[x] } x }
        (0..n).filter(|&i| { let (x, y) = (top(&mut up, i), top(&mut up, a[i] as usize % n)); up[x.max(y)] = x.min(y); x != y }).count()"""),
    "sorting": ("n log n", 10**6, NUMBERS, READ + "a.sort(); a[n / 2]"),
    "running median": ("n log n", 10**6, NUMBERS, READ + """let (mut low, mut high) = (std::collections::BinaryHeap::new(), std::collections::BinaryHeap::new());
        a.iter().map(|&x| { high.push(!x); low.push(!high.pop().unwrap()); if low.len() > high.len() + 1 { high.push(!low.pop().unwrap()) } low.len() }).sum::<usize>()"""),
    "increasing subsequence": ("n log n", 10**6, UP_TO_N, READ + """let mut ends = Vec::new();
        for x in a { let at = ends.partition_point(|&y| y < x); if at == ends.len() { ends.push(x) } else { ends[at] = x } } ends.len()"""),
    "divisors of each": ("n sqrt n", 10**5, ONLY_N, "(1..=n).map(|x| (1..).take_while(|d| d * d <= x).filter(|d| x % d == 0).count()).sum::<usize>()"),
    "inversions": ("n^2", 10**4, NUMBERS, READ + "(0..n).map(|i| a[..i].iter().filter(|&&x| x > a[i]).count()).sum::<usize>()"),
    "insertion sort": ("n^2", 10**4, UP_TO_N, READ + "for i in 1..n { let mut j = i; while j > 0 && a[j - 1] > a[j] { a.swap(j - 1, j); j -= 1 } } a[n / 2]"),
    "edit distance": ("n^2", 4000, NUMBERS, READ + """let mut row: Vec<usize> = (0..=n).collect();
        for i in 0..n { let mut corner = row[0]; row[0] = i + 1; for j in 0..n {
        let best = (corner + usize::from(a[i] % 4 != a[j] / 4 % 4)).min(row[j] + 1).min(row[j + 1] + 1); corner = row[j + 1]; row[j + 1] = best } } row[n]"""),
    "sorted rows": ("n^2 log n", 1500, NUMBERS, READ + "a.iter().map(|x| { let mut row: Vec<u64> = a.iter().map(|y| x * y % 1_000_003).collect(); row.sort(); row[n / 2] }).sum::<u64>()"),
    "Floyd-Warshall": ("n^3", 200, NUMBERS, READ + GRID + "for k in 0..n { for i in 0..n { for j in 0..n { d[i][j] = d[i][j].min(d[i][k] + d[k][j]) } } } d[0][n - 1]"),
    "triples": ("n^3", 300, NUMBERS, READ + "let mut c = 0_u64; for i in 0..n { for j in 0..i { for k in 0..j { c += u64::from((a[i] + a[j] + a[k]) % 7 == 0) } } } c"),
    "rectangles": ("n^4", 50, NUMBERS, READ + GRID + """let mut c = 0_u64;
        for i in 0..n { for j in 0..n { for k in 0..=i { for l in 0..=j { c += (d[i][j] + d[k][l] + d[i][l] + d[k][j]) % 7 / 6 } } } } c"""),
    "subset sums": ("2^n", 60, NUMBERS, READ + "fn count(a: &[u64], sum: u64) -> u64 { match a { [] => u64::from(sum % 7 == 0), [x, rest @ ..] => count(rest, sum) + count(rest, sum + x) } } count(&a, 0)"),
    "submasks": ("3^n", 30, ONLY_N, """let mut best = vec![1_u32; 1 << n];
        for all in 1..1_usize << n { let mut part = all; while part > 0 { best[all] = best[all].max(best[all ^ part] + part.trailing_zeros()); part = (part - 1) & all } } best[(1 << n) - 1]"""),
    "permutations": ("n!", 20, NUMBERS, READ + """fn best(a: &mut [u64], last: u64) -> u64 {
        (0..a.len()).map(|i| { a.swap(0, i); let x = a[0]; let cost = (x ^ last) + best(&mut a[1..], x); a.swap(0, i); cost }).min().unwrap_or(0) } best(&mut a, 0)"""),
}


def without_log(name):
    return name and (name.replace("log n", "").strip() or "1")


def main():
    run("cargo", "build", "--release", "--locked", cwd=REPOSITORY)
    classes, predictions = [], []
    print("| Algorithm | Class | Found | Slope | Size | Predicted | Measured |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        run(CASEBOOK, "init", work)
        (Path(work) / "cases/p").mkdir()
        for name in sys.argv[1:] or ALGORITHMS:
            known, largest, generator, block = ALGORITHMS[name]
            source = module(f'let n: usize = input.read(); let result = {{ {block} }}; writeln!(out, "{{result}}");')
            source += f"fn generate(rng: &mut Rng, n: usize, out: &mut Output) {{ {generator} }}\nregister!(generator = generate, max_size = {largest});"
            (Path(work) / "problems/p.rs").write_text(source)
            settings, toml = "time_limit = 100\nmemory_limit = 2048\ncompare = 'none'\n", Path(work) / "cases/p/problem.toml"
            toml.write_text(settings)
            is_polynomial = known not in ("log n", "2^n", "3^n", "n!")
            at = ["--at", 10 * largest] if is_polynomial else []
            [found] = json.loads(run(CASEBOOK, "bench", "p", "--growth", "--format=json", *at, cwd=work))["growth"]
            classes.append(without_log(found["class"]) == without_log(known))
            figures = " | | "
            if is_polynomial:
                assert found["points"][-1]["size"] == largest, f"{name} did not reach its largest size"
                # The real worst case: the input that has all of the size.
                whole = generator.replace("rng.range(1..=n)", "n")
                (Path(work) / "problems/p.rs").write_text(source.replace(generator, whole))
                toml.write_text(f"{settings}[[case]]\nseed = 1\nsize = {10 * largest}\n")
                real = min(json.loads(run(CASEBOOK, "run", "p", "--format=json", cwd=work))["cases"][0]["cpu_ms"] for _ in range(2))
                predicted = found["predicted_ms"] or 0
                predictions.append(real / 2 <= predicted <= real * 2)
                figures = f"{10 * largest:,} | {ms(predicted / 1e3)} | {ms(real / 1e3)}{'' if predictions[-1] else ' **missed**'}"
            print(f"| {name} | {known} | {found['class']}{'' if classes[-1] else ' **missed**'} | {found['exponent'] or 0:.2f} | {figures} |", flush=True)
    print(f"\n{sum(classes)} of {len(classes)} classes are right, and {sum(predictions)} of {len(predictions)} predictions within a factor of 2.")
    sys.exit(classes.count(False) > 1 or 10 * predictions.count(False) > len(predictions))


if __name__ == "__main__":
    main()
