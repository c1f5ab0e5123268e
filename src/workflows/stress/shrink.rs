//! Shrinks a failing input by editing the random choices that made it.
//!
//! Every candidate comes out of the generator, so it is as well formed as any other input, and no
//! problem needs a shrinker of its own. The idea is that of the Hypothesis library.

use std::collections::{BTreeSet, HashMap};

use crate::support::Digest;

/// A generated input, by what made it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Specimen {
    /// The length of the input.
    pub bytes: u64,
    pub choices: Vec<u64>,
    pub size: usize,
}

impl Specimen {
    /// Lower is simpler. No descent in this order goes on for ever.
    fn rank(&self) -> (u64, usize, &[u64], usize) {
        (self.bytes, self.choices.len(), &self.choices, self.size)
    }
}

/// The generator and the bug.
pub(super) trait Bug {
    type Input;

    /// What the generator makes of these choices. The specimen has the choices that it used.
    fn replay(&mut self, choices: &[u64], size: usize) -> Option<(Specimen, Self::Input)>;

    /// Whether the input shows the bug.
    fn fails(&mut self, input: Self::Input) -> bool;

    fn is_spent(&self) -> bool;
}

/// Edits until no edit helps. Cheap edits that remove much come first.
pub(super) fn shrink<S: Bug>(start: Specimen, bug: &mut S) -> Specimen {
    let mut shrinker = Shrinker {
        best: start,
        bug,
        tried: HashMap::new(),
        stalled: 0,
    };
    let passes = [
        Shrinker::lower_size,
        Shrinker::remove_items,
        Shrinker::remove_blocks,
        Shrinker::lower_choices,
        Shrinker::lower_equal_choices,
    ];
    loop {
        let before = shrinker.best.clone();
        passes.iter().for_each(|pass| pass(&mut shrinker));
        if shrinker.best == before || shrinker.is_done() {
            return shrinker.best;
        }
    }
}

struct Shrinker<'a, S> {
    best: Specimen,
    bug: &'a mut S,
    /// Candidates that did not help, each with the number of choices that it used.
    tried: HashMap<(Digest, usize), Option<usize>>,
    /// Candidates since the input last got shorter.
    stalled: usize,
}

enum Attempt {
    Better,
    /// With the number of choices that the generator used, if it ran.
    NoBetter(Option<usize>),
}

impl<S: Bug> Shrinker<'_, S> {
    fn is_done(&self) -> bool {
        self.stalled > PATIENCE + 10 * self.best.choices.len() || self.bug.is_spent()
    }

    fn attempt_at(&mut self, choices: &[u64], size: usize) -> Attempt {
        let key = (
            Digest::of(
                choices
                    .iter()
                    .flat_map(|choice| choice.to_le_bytes())
                    .collect::<Vec<_>>(),
            ),
            size,
        );
        if let Some(&used) = self.tried.get(&key) {
            return Attempt::NoBetter(used);
        }
        let made = if self.is_done() {
            None
        } else {
            self.bug.replay(choices, size)
        };
        self.stalled += 1;
        let used = made.as_ref().map(|(specimen, _)| specimen.choices.len());
        if let Some((specimen, input)) = made
            && specimen.rank() < self.best.rank()
            && self.bug.fails(input)
        {
            if specimen.bytes < self.best.bytes {
                self.stalled = 0;
            }
            self.best = specimen;
            return Attempt::Better;
        }
        self.tried.insert(key, used);
        Attempt::NoBetter(used)
    }

    fn attempt(&mut self, edit: impl FnOnce(&mut Vec<u64>)) -> Attempt {
        let mut choices = self.best.choices.clone();
        edit(&mut choices);
        self.attempt_at(&choices, self.best.size)
    }

    fn helps(&mut self, edit: impl FnOnce(&mut Vec<u64>)) -> bool {
        !self.is_done() && matches!(self.attempt(edit), Attempt::Better)
    }

    /// The choice at `at`, unless the choices or the time have run out.
    fn choice(&self, at: usize) -> Option<u64> {
        self.best
            .choices
            .get(at)
            .copied()
            .filter(|_| !self.is_done())
    }

    fn lower_size(&mut self) {
        let lower = |shrinker: &mut Self, step: u64| {
            let (choices, size) = (
                shrinker.best.choices.clone(),
                shrinker.best.size - step as usize,
            );
            matches!(shrinker.attempt_at(&choices, size), Attempt::Better)
        };
        while halvings(self.best.size as u64 - 1).any(|step| lower(self, step)) {}
    }

    /// Lowers a choice that counts items, and removes the choices of as many items after it.
    fn remove_items(&mut self) {
        let mut at = 0;
        while let Some(count) = self.choice(at) {
            let len = self.best.choices.len();
            let is_count = match self.attempt(|choices| choices[at] = 0) {
                Attempt::Better => false,
                Attempt::NoBetter(used) => used.is_some_and(|used| used < len),
            };
            if !is_count || !halvings(count).any(|step| self.remove_after(at, step)) {
                at += 1;
            }
        }
    }

    fn remove_after(&mut self, at: usize, step: u64) -> bool {
        let len = self.best.choices.len();
        let lost = match self.attempt(|choices| choices[at] -= step) {
            Attempt::Better => return true,
            Attempt::NoBetter(Some(used)) if used < len => len - used,
            Attempt::NoBetter(_) => return false,
        };
        // Items of one length can go from anywhere; items of other lengths from the front.
        let stride = if len > FINE { lost } else { 1 };
        let anywhere = (at + 1..=len - lost)
            .step_by(stride)
            .map(|start| start..start + lost);
        let whole = step == self.best.choices[at] || step == 1;
        let front = (at + 2..len)
            .take(if whole { FINE } else { 0 })
            .map(|end| at + 1..end);
        // A later choice may point at an item, which has then moved.
        let pointers = (at + 1 + lost..len)
            .take(FINE)
            .filter(|&it| whole && self.best.choices[it] >= step);
        let repointed: Vec<_> = pointers
            .map(|pointer| (at + 1..at + 1 + lost, Some(pointer)))
            .collect();
        anywhere
            .chain(front)
            .map(|items| (items, None))
            .chain(repointed)
            .any(|(items, pointer)| {
                self.helps(|choices| {
                    pointer
                        .into_iter()
                        .chain([at])
                        .for_each(|lowered| choices[lowered] -= step);
                    choices.drain(items);
                })
            })
    }

    /// Removes or zeroes runs of choices, long ones first.
    fn remove_blocks(&mut self) {
        let len = self.best.choices.len() as u64;
        for block in halvings(len)
            .filter(|&block| block > 4)
            .chain((1..=4).rev())
            .map(|it| it as usize)
        {
            let mut at = 0;
            while self.choice(at + block - 1).is_some() {
                if !self.helps(|choices| drop(choices.drain(at..at + block))) {
                    self.helps(|choices| choices[at..at + block].fill(0));
                    at += if block > 4 { block } else { 1 };
                }
            }
        }
    }

    fn lower_choices(&mut self) {
        let mut at = 0;
        while let Some(choice) = self.choice(at) {
            self.lower(choice, |choices, value| {
                choices
                    .iter_mut()
                    .skip(at)
                    .take(1)
                    .for_each(|it| *it = value)
            });
            at += 1;
        }
    }

    /// Some bugs need two values to stay equal.
    fn lower_equal_choices(&mut self) {
        for choice in self.best.choices.iter().copied().collect::<BTreeSet<_>>() {
            let places: Vec<usize> = (0..self.best.choices.len())
                .filter(|&at| self.best.choices[at] == choice)
                .collect();
            if places.len() > 1 {
                self.lower(choice, |choices, value| {
                    let len = choices.len();
                    places
                        .iter()
                        .filter(|&&at| at < len)
                        .for_each(|&at| choices[at] = value);
                });
            }
        }
    }

    /// Finds a low value that `set` can give in place of `value`: a tiny one, or else by bisection.
    fn lower(&mut self, value: u64, set: impl Fn(&mut Vec<u64>, u64)) {
        const TINY: u64 = 3;
        if (0..value.min(TINY)).any(|tiny| self.helps(|choices| set(choices, tiny))) {
            return;
        }
        // If neither half of it nor one less will do, a bisection is unlikely to find anything.
        let mut near = [value / 2, value.saturating_sub(1)]
            .into_iter()
            .filter(|&it| it >= TINY);
        let Some(mut high) = near.find(|&lower| self.helps(|choices| set(choices, lower))) else {
            return;
        };
        let mut low = TINY;
        while low < high {
            let middle = low + (high - low) / 2;
            if self.helps(|choices| set(choices, middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
    }
}

/// How many candidates in a row may fail to shorten the input, and ten more for each choice.
const PATIENCE: usize = 600;

/// Up to this many choices, every place is tried for a removal.
const FINE: usize = 200;

/// `start`, half of it, and so on down to 1.
fn halvings(start: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(start), |step| Some(step / 2)).take_while(|&step| step > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::api::rng::Rng;

    /// Lists of lists of numbers, and a bug that shows on some of them.
    struct Lists(fn(&[i64]) -> bool);

    fn generate(rng: &mut Rng, size: usize) -> (Specimen, Vec<Vec<i64>>) {
        rng.record = Some(Vec::new());
        let list = |rng: &mut Rng| {
            (0..rng.range(1..=size))
                .map(|_| rng.range(-1000..=1000))
                .collect()
        };
        let lists: Vec<Vec<i64>> = (0..rng.range(1..=5)).map(|_| list(rng)).collect();
        let bytes = format!("{lists:?}").len() as u64;
        (
            Specimen {
                bytes,
                choices: rng.record.take().unwrap(),
                size,
            },
            lists,
        )
    }

    impl Bug for Lists {
        type Input = Vec<Vec<i64>>;

        fn replay(&mut self, choices: &[u64], size: usize) -> Option<(Specimen, Self::Input)> {
            let mut rng = Rng::new(0);
            rng.replay = Some(Vec::from(choices).into_iter());
            Some(generate(&mut rng, size))
        }

        fn fails(&mut self, input: Self::Input) -> bool {
            input.iter().any(|list| self.0(list))
        }

        fn is_spent(&self) -> bool {
            false
        }
    }

    #[track_caller]
    fn always_shrinks_to(bug: fn(&[i64]) -> bool, smallest: &[i64]) {
        let starts = (0..).map(|seed| generate(&mut Rng::new(seed), 30));
        for (start, _) in starts
            .filter(|(_, input)| Lists(bug).fails(input.clone()))
            .take(15)
        {
            let end = shrink(start, &mut Lists(bug));
            assert_eq!(
                Lists(bug).replay(&end.choices, end.size).unwrap().1,
                [smallest]
            );
        }
    }

    #[test]
    fn finds_the_one_value_that_matters() {
        always_shrinks_to(|list| list.iter().any(|&value| value >= 900), &[900]);
    }

    #[test]
    fn keeps_an_order_between_values() {
        always_shrinks_to(
            |list| list.len() > 2 && list[1] > 0 && list[0] >= 0 && list[2] >= 0,
            &[0, 1, 0],
        );
    }

    #[test]
    fn keeps_values_equal() {
        always_shrinks_to(
            |list| (1..list.len()).any(|at| list[..at].contains(&list[at])),
            &[0, 0],
        );
    }
}
