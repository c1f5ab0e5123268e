"""Solutions and a library of the size that contests see, for speed.py."""

import random

# Each step reads `a` and `edges`, and adds to `total`. TYPE and K differ between solutions.
STEPS = [
    """let mut counts: HashMap<TYPE, usize> = HashMap::new();
    for &x in &a {
        *counts.entry((x % K) as TYPE).or_insert(0) += 1;
    }
    total += counts.values().map(|&c| c * (c - 1) / 2).sum::<usize>() as u64;""",
    """let mut next = vec![Vec::new(); n];
    for &(u, v) in &edges {
        next[u].push((v, a[v] % K));
        next[v].push((u, a[u] % K));
    }
    let mut distance = vec![u64::MAX; n];
    let mut heap = BinaryHeap::from([Reverse((0_u64, 0_usize))]);
    while let Some(Reverse((d, u))) = heap.pop() {
        if d < distance[u] {
            distance[u] = d;
            heap.extend(next[u].iter().map(|&(v, w)| Reverse((d + w, v))));
        }
    }
    total += distance.iter().filter(|&&d| d != u64::MAX).sum::<u64>();""",
    """let mut order: Vec<(TYPE, usize)> = a.iter().map(|&x| (x % K) as TYPE).zip(0..).collect();
    order.sort();
    for (rank, pair) in order.windows(2).enumerate() {
        total += (rank * pair[0].1.abs_diff(pair[1].1)) as u64;
    }""",
    """let mut seen: BTreeSet<TYPE> = BTreeSet::new();
    for &x in &a {
        let x = (x % K) as TYPE;
        if let Some(&below) = seen.range(..x).next_back() {
            total += (x - below) as u64;
        }
        seen.insert(x);
    }""",
    """let mut window: VecDeque<usize> = VecDeque::new();
    for i in 0..n {
        while window.back().is_some_and(|&j| a[j] <= a[i]) {
            window.pop_back();
        }
        window.push_back(i);
        if window[0] + K % 5 < i {
            window.pop_front();
        }
        total += a[window[0]];
    }""",
    """let mut ways = vec![vec![0_u64; K % 50 + 1]; n + 1];
    ways[0][0] = 1;
    for i in 0..n {
        for j in 0..ways[i].len() {
            let to = (j + a[i] as usize) % ways[i].len();
            ways[i + 1][to] = (ways[i + 1][to] + ways[i][j]) % 998_244_353;
            ways[i + 1][j] = (ways[i + 1][j] + ways[i][j]) % 998_244_353;
        }
    }
    total += ways[n][0];""",
    """let mut up: Vec<usize> = (0..n).collect();
    fn top(up: &mut Vec<usize>, x: usize) -> usize {
        if up[x] != x {
            up[x] = top(up, up[x]);
        }
        up[x]
    }
    for &(u, v) in &edges {
        let (u, v) = (top(&mut up, u), top(&mut up, v));
        up[u] = v;
    }
    total += K * (0..n).map(|x| top(&mut up, x)).collect::<HashSet<_>>().len() as u64;""",
    """let mut names: BTreeMap<String, Vec<TYPE>> = BTreeMap::new();
    for &x in &a {
        let mut digits: Vec<char> = (x % K).to_string().chars().collect();
        digits.sort_unstable();
        names.entry(digits.into_iter().collect()).or_default().push((x % K) as TYPE);
    }
    total += names.iter().map(|(name, all)| name.len() * all.len()).sum::<usize>() as u64;""",
]

PLAIN = """fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut words = text.split_ascii_whitespace().map(|word| word.parse::<usize>().unwrap());
    let n = words.next().unwrap();
    let a: Vec<u64> = (0..n).map(|_| words.next().unwrap() as u64).collect();
    let edges: Vec<(usize, usize)> = (0..n).map(|_| (words.next().unwrap(), words.next().unwrap())).collect();
    println!("{}", solve(n, a, edges));
}
"""

REGISTERED = """use casebook::prelude::*;
struct Main;
impl Problem for Main {
    fn solve(&self, input: &mut Input, out: &mut Output) {
        let n: usize = input.read();
        let (a, edges) = (input.vec(n), input.vec(n));
        writeln!(out, "{}", solve(n, a, edges));
    }
}
register!(Main);
"""


def step(rng, text):
    return text.replace("TYPE", rng.choice(["u32", "u64", "i32", "i64", "usize"])).replace("K", str(rng.randrange(50, 1000)))


def forms(number, edit=""):
    """One solution of 40 to 100 lines, as a plain program and as a module."""
    rng = random.Random(number)
    steps = "".join(f"    {{\n    {step(rng, text)}\n    }}\n" for text in rng.sample(STEPS, rng.randint(3, 6)))
    solve = f"fn solve(n: usize, a: Vec<u64>, edges: Vec<(usize, usize)>) -> u64 {{\n    {edit}\n    let mut total = 0_u64;\n{steps}    total\n}}\n\n"
    head = "#![allow(unused)]\nuse std::cmp::Reverse;\nuse std::collections::*;\n"
    return head + solve + PLAIN, head + solve + REGISTERED


def case(number):
    rng, n = random.Random(number), 20
    return f"{n}\n" + " ".join(str(rng.randrange(10**6)) for _ in range(n)) + "".join(f"\n{rng.randrange(n)} {rng.randrange(n)}" for _ in range(n)) + "\n"


def library():
    """The files of a library of 3,000 lines: types with methods and operators, and free functions."""
    rng, files = random.Random(0), {"numbers.rs": "pub fn gcd(a: u64, b: u64) -> u64 {\n    if b == 0 { a } else { gcd(b, a % b) }\n}\n"}
    while sum(text.count("\n") for text in files.values()) < 3000:
        name = f"Table{len(files)}"
        body = lambda: f"    let mut total = 0_u64;\n    {step(rng, rng.choice(STEPS))}\n    total\n}}\n"
        fields = "    let (n, a, edges) = (self.a.len(), self.a.clone(), self.edges.clone());\n"
        methods = "".join(f"pub fn {method}(&self) -> u64 {{\n{fields}{body()}" for method in ["len", "get", "sum", "query", "best"])
        files[f"{name.lower()}.rs"] = (
            "#![allow(unused)]\nuse std::cmp::Reverse;\nuse std::collections::*;\n"
            f"#[derive(Clone, Debug, Default, PartialEq)]\npub struct {name} {{\n    a: Vec<u64>,\n    edges: Vec<(usize, usize)>,\n}}\n"
            f"impl {name} {{\n{methods}}}\n"
            f"impl std::ops::Neg for {name} {{\ntype Output = u64;\nfn neg(self) -> u64 {{\n{fields}{body()}}}\n"
            + "".join(f"pub fn count_{len(files)}_{it}(n: usize, a: Vec<u64>, edges: Vec<(usize, usize)>) -> u64 {{\n{body()}" for it in range(3))
        )
    files["mod.rs"] = "".join(f"pub mod {file[:-3]};\n" for file in files)
    return files
