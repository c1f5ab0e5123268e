//! The seeded random source of generators.
//!
//! Its streams are a promise: stored cases name a seed, so no method may ever draw differently.
//! Every value is built from *choices*, integers for which 0 is the simplest. `stress` shrinks an
//! input by replaying the generator with fewer and smaller choices.
//!
//! Bundles may contain this file: it uses only `std`, and compiles as edition 2021 on Rust 1.75.

use std::collections::BTreeSet;
use std::ops::{Bound, Range, RangeBounds};

/// How many equal steps a fraction has: as many as an `f64` holds exactly.
const STEPS: u64 = 1 << 53;

/// A random source that gives the same stream on every platform and in every release.
pub struct Rng {
    /// The state of SplitMix64.
    state: u64,
    /// Choices to use in place of random ones. Past their end, every choice is 0.
    pub(crate) replay: Option<std::vec::IntoIter<u64>>,
    /// The choices made so far, if anyone asked for them.
    pub(crate) record: Option<Vec<u64>>,
}

impl Rng {
    /// The stream that `seed` names.
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed,
            replay: None,
            record: None,
        }
    }

    /// A uniform integer from `low..high` or `low..=high`. It shrinks towards zero.
    #[track_caller]
    pub fn range<T: Integer>(&mut self, range: impl RangeBounds<T>) -> T {
        let (low, high) = bounds(&range);
        assert!(
            low <= high,
            "cannot draw from the empty range {low}..={high}"
        );
        // Choices count up from the value nearest to zero, then down from it.
        let simplest = 0.clamp(low, high);
        let up = simplest + i128::from(self.choice((high - low) as u64));
        T::narrow(if up <= high {
            up
        } else {
            simplest - (up - high)
        })
    }

    /// A uniform number from `low..high`.
    pub fn float(&mut self, range: Range<f64>) -> f64 {
        let fraction = self.choice(STEPS - 1) as f64 / STEPS as f64;
        let value = range.start + (range.end - range.start) * fraction;
        if value < range.end {
            value
        } else {
            range.start
        }
    }

    /// True with this probability. It shrinks towards false.
    pub fn chance(&mut self, probability: f64) -> bool {
        // The choice is the outcome itself, which leaves the shrinker one value to try.
        let choice = match &mut self.replay {
            Some(choices) => {
                (choices.next().unwrap_or(0) > 0 && probability > 0.0) || probability >= 1.0
            }
            None => (self.uniform(STEPS - 1) as f64) < probability * STEPS as f64,
        };
        self.recorded(choice.into()) == 1
    }

    /// One of the items. It shrinks towards the first.
    #[track_caller]
    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.range(0..items.len())]
    }

    /// Puts the items in a uniform random order. It shrinks towards the order given.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        // Sorting by a key for each item: without one item's choice, the others keep their order.
        let mut order: Vec<(u64, usize)> = (0..items.len())
            .map(|at| (self.choice(u64::MAX), at))
            .collect();
        order.sort_unstable();
        for start in 0..items.len() {
            let mut place = start;
            loop {
                let from = std::mem::replace(&mut order[place].1, place);
                if from == start || from == place {
                    break;
                }
                items.swap(place, from);
                place = from;
            }
        }
    }

    /// The numbers `0..len` in a uniform random order.
    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut numbers: Vec<usize> = (0..len).collect();
        self.shuffle(&mut numbers);
        numbers
    }

    /// `count` different integers from `range`, in ascending order.
    #[track_caller]
    pub fn distinct<T: Integer>(&mut self, count: usize, range: impl RangeBounds<T>) -> Vec<T> {
        let (low, high) = bounds(&range);
        let len = (high - low + 1).max(0);
        assert!(
            count as i128 <= len,
            "{low}..={high} does not hold {count} different values"
        );
        // Floyd's sampling makes exactly one choice a value, however dense the sample is.
        let mut taken = BTreeSet::new();
        for top in len - count as i128..len {
            if !taken.insert(self.choice(top as u64)) {
                taken.insert(top as u64);
            }
        }
        taken
            .into_iter()
            .map(|offset| T::narrow(low + i128::from(offset)))
            .collect()
    }

    /// `len` characters from `alphabet`.
    #[track_caller]
    pub fn string(&mut self, len: usize, alphabet: &str) -> String {
        let letters: Vec<char> = alphabet.chars().collect();
        assert!(
            len == 0 || !letters.is_empty(),
            "cannot draw from an empty alphabet"
        );
        (0..len).map(|_| *self.choose(&letters)).collect()
    }

    /// The edges of a tree on `0..vertices`, with shuffled labels.
    ///
    /// The shape varies on purpose, from a path to a shallow bush.
    pub fn tree(&mut self, vertices: usize) -> Vec<(usize, usize)> {
        let reach = *self.choose(&[vertices, 1, 3, vertices]);
        let parents: Vec<usize> = (1..vertices)
            .map(|child| self.range(child.saturating_sub(reach)..child))
            .collect();
        let label = self.permutation(vertices);
        let mut edges: Vec<_> = parents
            .iter()
            .zip(1..)
            .map(|(&parent, child)| (label[parent], label[child]))
            .collect();
        self.shuffle(&mut edges);
        edges
    }

    /// The edges of a uniform graph on `0..vertices`, with no loop and no edge twice.
    ///
    /// Each edge has its smaller end first, so the result is also a directed acyclic graph.
    #[track_caller]
    pub fn graph(&mut self, vertices: usize, edges: usize) -> Vec<(usize, usize)> {
        self.add_edges(Vec::new(), vertices, edges)
    }

    /// As [`Rng::graph`], but connected: a [`Rng::tree`] and further edges.
    #[track_caller]
    pub fn connected_graph(&mut self, vertices: usize, edges: usize) -> Vec<(usize, usize)> {
        assert!(
            edges + 1 >= vertices,
            "too few edges ({edges}) to connect the vertices ({vertices})"
        );
        let tree = self.tree(vertices);
        self.add_edges(tree, vertices, edges)
    }

    /// Adds edges to `base` until it has `total`. The pair `a < b` has the number `b(b-1)/2 + a`.
    #[track_caller]
    fn add_edges(
        &mut self,
        base: Vec<(usize, usize)>,
        vertices: usize,
        total: usize,
    ) -> Vec<(usize, usize)> {
        let pairs_below = |vertex: u64| vertex * vertex.saturating_sub(1) / 2;
        let pairs = pairs_below(vertices as u64);
        assert!(
            total as u64 <= pairs,
            "too many edges ({total}) for the vertices ({vertices})"
        );
        let mut numbers: Vec<u64> = base
            .iter()
            .map(|&(a, b)| pairs_below(a.max(b) as u64) + a.min(b) as u64)
            .collect();
        numbers.sort_unstable();
        let mut passed = 0;
        for rank in self.distinct(total - base.len(), 0..pairs - base.len() as u64) {
            while passed < base.len() && numbers[passed] <= rank + passed as u64 {
                passed += 1;
            }
            numbers.push(rank + passed as u64);
        }
        self.shuffle(&mut numbers);
        let edge = |number: u64| {
            // The root of a float is off by less than one, and `isqrt` needs Rust 1.84.
            let near = (2.0 * number as f64).sqrt() as u64;
            let larger = near + u64::from(pairs_below(near + 1) <= number);
            ((number - pairs_below(larger)) as usize, larger as usize)
        };
        numbers.into_iter().map(edge).collect()
    }

    /// A choice from `0..=max`.
    fn choice(&mut self, max: u64) -> u64 {
        let choice = match &mut self.replay {
            Some(choices) => choices.next().unwrap_or(0).min(max),
            None => self.uniform(max),
        };
        self.recorded(choice)
    }

    fn recorded(&mut self, choice: u64) -> u64 {
        if let Some(record) = &mut self.record {
            record.push(choice);
        }
        choice
    }

    /// Lemire's method: multiply, and reject the few products that would bias the result.
    fn uniform(&mut self, max: u64) -> u64 {
        let Some(count) = max.checked_add(1) else {
            return self.next_word();
        };
        loop {
            let product = u128::from(self.next_word()) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }

    fn next_word(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ (word >> 31)
    }
}

/// Both ends of a range, inclusive.
#[track_caller]
fn bounds<T: Integer>(range: &impl RangeBounds<T>) -> (i128, i128) {
    match (range.start_bound(), range.end_bound()) {
        (Bound::Included(low), Bound::Included(high)) => (low.widen(), high.widen()),
        (Bound::Included(low), Bound::Excluded(end)) => (low.widen(), end.widen() - 1),
        _ => panic!("a random range is written `low..high` or `low..=high`"),
    }
}

/// The primitive integers of up to 64 bits.
pub trait Integer: Copy {
    #[doc(hidden)]
    fn widen(self) -> i128;
    #[doc(hidden)]
    fn narrow(value: i128) -> Self;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Integer for $integer {
            fn widen(self) -> i128 {
                self as i128
            }
            fn narrow(value: i128) -> Self {
                value as Self
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
