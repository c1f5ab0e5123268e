//! Shrinks a failing input by editing the random choices that made it.
//!
//! A *choice* is one random number that the generator has drawn. Every candidate input comes out of
//! the generator, so it is as well formed as any other input, and no problem needs a shrinker of
//! its own. The idea is that of the Hypothesis library.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use crate::support::Digest;

/// The shrinker gives up after this many attempts in a row that do not shorten the input.
const MAX_STALLED_ATTEMPTS: usize = 600;

/// Each choice allows this many further attempts, on top of [`MAX_STALLED_ATTEMPTS`].
const STALLED_ATTEMPTS_PER_CHOICE: usize = 10;

/// Up to this many choices, every position is tried for a removal. The other ways to remove items
/// try at most this many positions.
const MAX_POSITIONS: usize = 200;

/// A block of up to this many choices is tried at every position.
const MAX_SMALL_BLOCK: usize = 4;

/// When a choice is lowered, each value below this number is tried before any bisection.
const TINY_VALUES: u64 = 3;

/// What a generator needs to make one input again, and the length of that input.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Recipe {
    pub input_bytes: u64,
    pub choices: Vec<u64>,
    pub size: usize,
}

impl Recipe {
    /// Returns whether this recipe is simpler than `rival`. A shorter input is simpler. Ties go to
    /// fewer choices, then to lower choices, and then to a smaller size.
    ///
    /// No sequence of ever simpler recipes is endless, so shrinking always ends.
    fn is_simpler_than(&self, rival: &Self) -> bool {
        self.input_bytes
            .cmp(&rival.input_bytes)
            .then_with(|| self.choices.len().cmp(&rival.choices.len()))
            .then_with(|| self.choices.cmp(&rival.choices))
            .then_with(|| self.size.cmp(&rival.size))
            .is_lt()
    }
}

/// The generator and the bug that the shrinker works on.
pub(super) trait ShrinkTarget {
    type Input;

    /// Runs the generator on `choices` in place of random numbers. Returns the input, and a recipe
    /// with the choices that the generator really used. `None` means that the generator failed.
    fn replay(&mut self, choices: &[u64], size: usize) -> Option<(Recipe, Self::Input)>;

    /// Returns whether `input` shows the bug.
    fn shows_bug(&mut self, input: Self::Input) -> bool;

    /// Returns whether the shrinker has to stop, for example because its time is up.
    fn should_stop(&self) -> bool;
}

/// Edits the recipe `start`, which is a generator's random choices and its size, until no edit
/// helps. Returns the simplest recipe whose input still shows the bug.
pub(super) fn shrink<T: ShrinkTarget>(start: Recipe, target: &mut T) -> Recipe {
    let mut shrinker = Shrinker {
        best: start,
        target,
        failed_attempts: HashMap::new(),
        stalled_attempts: 0,
    };
    loop {
        let previous_best = shrinker.best.clone();

        // Cheap edits that remove much come first.
        shrinker.lower_size();
        shrinker.remove_counted_items();
        shrinker.remove_blocks();
        shrinker.lower_each_choice();
        shrinker.lower_equal_choices();

        if shrinker.best == previous_best || shrinker.should_stop() {
            return shrinker.best;
        }
    }
}

struct Shrinker<'a, T> {
    /// The simplest recipe so far whose input shows the bug.
    best: Recipe,
    target: &'a mut T,
    /// The results of the attempts that did not help, so that no attempt is made twice.
    failed_attempts: HashMap<AttemptKey, Attempt>,
    /// The number of attempts since the input last got shorter.
    stalled_attempts: usize,
}

/// Identifies the choices and the size of one attempt.
#[derive(PartialEq, Eq, Hash)]
struct AttemptKey {
    choices_digest: Digest,
    size: usize,
}

impl AttemptKey {
    fn new(choices: &[u64], size: usize) -> Self {
        let bytes: Vec<u8> = choices
            .iter()
            .flat_map(|choice| choice.to_le_bytes())
            .collect();
        Self {
            choices_digest: Digest::of(bytes),
            size,
        }
    }
}

/// The result of trying edited choices.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    /// The input is simpler and shows the bug, so its recipe has become the best recipe.
    Improved,
    /// The input is no simpler, or does not show the bug.
    NotImproved { choices_used: usize },
    /// There is no input, because the generator failed or the shrinker has to stop.
    NoInput,
}

impl<T: ShrinkTarget> Shrinker<'_, T> {
    /// Returns whether the target asks to stop, or too many attempts in a row have not shortened
    /// the input.
    fn should_stop(&self) -> bool {
        let allowed_attempts =
            MAX_STALLED_ATTEMPTS + STALLED_ATTEMPTS_PER_CHOICE * self.best.choices.len();
        self.stalled_attempts > allowed_attempts || self.target.should_stop()
    }

    /// Generates the input for `choices` at `size`, and keeps it if it is simpler and shows the
    /// bug. If the same attempt has already failed, returns the earlier result and runs nothing.
    fn attempt(&mut self, choices: &[u64], size: usize) -> Attempt {
        let key = AttemptKey::new(choices, size);
        if let Some(&earlier_attempt) = self.failed_attempts.get(&key) {
            return earlier_attempt;
        }

        let attempt = self.replay_and_keep_if_better(choices, size);
        if attempt != Attempt::Improved {
            self.failed_attempts.insert(key, attempt);
        }
        attempt
    }

    /// Generates the input for `choices` at `size`. If that input is simpler than the best input
    /// and still shows the bug, its recipe becomes the best recipe.
    fn replay_and_keep_if_better(&mut self, choices: &[u64], size: usize) -> Attempt {
        let replayed = if self.should_stop() {
            None
        } else {
            self.target.replay(choices, size)
        };
        self.stalled_attempts += 1;
        let Some((recipe, input)) = replayed else {
            return Attempt::NoInput;
        };

        if !recipe.is_simpler_than(&self.best) || !self.target.shows_bug(input) {
            return Attempt::NotImproved {
                choices_used: recipe.choices.len(),
            };
        }
        if recipe.input_bytes < self.best.input_bytes {
            self.stalled_attempts = 0;
        }
        self.best = recipe;
        Attempt::Improved
    }

    /// Applies `edit` to a copy of the best choices, and tries the edited choices.
    fn attempt_edit(&mut self, edit: impl FnOnce(&mut Vec<u64>)) -> Attempt {
        let mut choices = self.best.choices.clone();
        edit(&mut choices);
        self.attempt(&choices, self.best.size)
    }

    /// Tries `edit` on the best choices, and returns whether the edit helped and was kept.
    fn try_edit(&mut self, edit: impl FnOnce(&mut Vec<u64>)) -> bool {
        !self.should_stop() && self.attempt_edit(edit) == Attempt::Improved
    }

    /// Lowers the size that the generator is given, for as long as a lower size helps.
    fn lower_size(&mut self) {
        while self.try_lower_sizes() {}
    }

    /// Tries the best choices at lower sizes, the lowest size first. Returns whether a size helped.
    fn try_lower_sizes(&mut self) -> bool {
        let choices = self.best.choices.clone();
        let size = self.best.size;
        for decrease in halvings(size as u64 - 1) {
            if self.attempt(&choices, size - decrease as usize) == Attempt::Improved {
                return true;
            }
        }
        false
    }

    /// Finds the choices that count items, such as the length of a list. Lowers each such count,
    /// and removes the choices of as many items after it.
    fn remove_counted_items(&mut self) {
        let mut index = 0;
        while index < self.best.choices.len() && !self.should_stop() {
            // After a removal the same count is tried again, since more items may go.
            if !self.try_as_count(index) {
                index += 1;
            }
        }
    }

    /// Tests whether the choice at `index` counts items, and if so tries to remove some of the
    /// items. Returns whether a removal helped.
    fn try_as_count(&mut self, index: usize) -> bool {
        let count = self.best.choices[index];
        let len = self.best.choices.len();

        // A choice counts items if the generator uses fewer choices when that choice is zero.
        let is_count = match self.attempt_edit(|choices| choices[index] = 0) {
            Attempt::NotImproved { choices_used } => choices_used < len,
            Attempt::Improved | Attempt::NoInput => false,
        };
        if !is_count {
            return false;
        }

        for items in halvings(count) {
            if self.try_removing_items(index, items) {
                return true;
            }
        }
        false
    }

    /// Lowers the count at `count_index` by `items`, and looks for the choices to remove with those
    /// items. Returns whether a removal helped.
    fn try_removing_items(&mut self, count_index: usize, items: u64) -> bool {
        let len = self.best.choices.len();

        // Lowering the count alone drops the last items, and shows how many choices they had.
        let removed_len = match self.attempt_edit(|choices| choices[count_index] -= items) {
            Attempt::Improved => return true,
            Attempt::NotImproved { choices_used } if choices_used < len => len - choices_used,
            Attempt::NotImproved { .. } | Attempt::NoInput => return false,
        };

        // If all items have the same number of choices, the items can be removed from anywhere.
        let first_item = count_index + 1;
        let stride = if len > MAX_POSITIONS { removed_len } else { 1 };
        for start in (first_item..=len - removed_len).step_by(stride) {
            if self.try_removal(&[count_index], items, start..start + removed_len) {
                return true;
            }
        }

        // The remaining ways are tried only for one item or for all the items.
        if items != 1 && items != self.best.choices[count_index] {
            return false;
        }

        // If items differ in their number of choices, they are removed from the front.
        for end in (first_item + 1..len).take(MAX_POSITIONS) {
            if self.try_removal(&[count_index], items, first_item..end) {
                return true;
            }
        }

        // A later choice may be the index of an item. That index has to be lowered too, because the
        // item moves forward when the first items are removed.
        let front = first_item..first_item + removed_len;
        for later_index in (front.end..len).take(MAX_POSITIONS) {
            if self.best.choices[later_index] >= items
                && self.try_removal(&[count_index, later_index], items, front.clone())
            {
                return true;
            }
        }
        false
    }

    /// Tries one edit that subtracts `decrease` from the choices at `lowered_indices` and removes
    /// the choices in the range `removed`. Returns whether the edit helped.
    fn try_removal(
        &mut self,
        lowered_indices: &[usize],
        decrease: u64,
        removed: Range<usize>,
    ) -> bool {
        self.try_edit(|choices| {
            for &index in lowered_indices {
                choices[index] -= decrease;
            }
            choices.drain(removed);
        })
    }

    /// Removes blocks of neighbouring choices, or sets them to zero. Long blocks come first.
    fn remove_blocks(&mut self) {
        for block_len in halvings(self.best.choices.len() as u64) {
            let block_len = block_len as usize;
            if block_len > MAX_SMALL_BLOCK {
                let stride = block_len;
                self.remove_blocks_of_len(block_len, stride);
            }
        }
        for block_len in (1..=MAX_SMALL_BLOCK).rev() {
            let stride = 1;
            self.remove_blocks_of_len(block_len, stride);
        }
    }

    /// Tries to remove a block of `block_len` choices at every `stride`-th position. If a block
    /// cannot be removed, tries to set its choices to zero.
    fn remove_blocks_of_len(&mut self, block_len: usize, stride: usize) {
        let mut start = 0;
        while start + block_len <= self.best.choices.len() && !self.should_stop() {
            let end = start + block_len;
            let was_removed = self.try_edit(|choices| {
                choices.drain(start..end);
            });
            if !was_removed {
                self.try_edit(|choices| choices[start..end].fill(0));
                start += stride;
            }
        }
    }

    /// Lowers the choices one at a time.
    fn lower_each_choice(&mut self) {
        let mut index = 0;
        while index < self.best.choices.len() && !self.should_stop() {
            self.lower_choices(&[index], self.best.choices[index]);
            index += 1;
        }
    }

    /// Lowers equal choices together, because some bugs need two values to stay equal.
    fn lower_equal_choices(&mut self) {
        let values: BTreeSet<u64> = self.best.choices.iter().copied().collect();
        for value in values {
            let indices: Vec<usize> = (0..self.best.choices.len())
                .filter(|&index| self.best.choices[index] == value)
                .collect();
            if indices.len() > 1 {
                self.lower_choices(&indices, value);
            }
        }
    }

    /// Gives the choices at `indices`, which all equal `current`, a lower value that keeps the bug.
    /// Tiny values are tried first, and then a bisection.
    fn lower_choices(&mut self, indices: &[usize], current: u64) {
        for tiny in 0..current.min(TINY_VALUES) {
            if self.try_setting(indices, tiny) {
                return;
            }
        }

        // If neither `current / 2` nor `current - 1` helps, a bisection is unlikely to find
        // anything.
        let half = current / 2;
        let one_less = current.saturating_sub(1);
        let mut high = if half >= TINY_VALUES && self.try_setting(indices, half) {
            half
        } else if one_less >= TINY_VALUES && self.try_setting(indices, one_less) {
            one_less
        } else {
            return;
        };

        let mut low = TINY_VALUES;
        while low < high {
            let middle = low + (high - low) / 2;
            if self.try_setting(indices, middle) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
    }

    /// Tries to set the choices at `indices` to `value`, and returns whether that edit helped.
    fn try_setting(&mut self, indices: &[usize], value: u64) -> bool {
        self.try_edit(|choices| {
            for &index in indices {
                // An earlier edit may have left fewer choices.
                if let Some(choice) = choices.get_mut(index) {
                    *choice = value;
                }
            }
        })
    }
}

/// Returns `start`, half of `start`, and so on down to 1.
fn halvings(start: u64) -> Vec<u64> {
    let mut values = Vec::new();
    let mut value = start;
    while value > 0 {
        values.push(value);
        value /= 2;
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plugin::api::rng::Rng;

    /// The size at which the inputs to shrink are generated.
    const START_SIZE: usize = 30;

    /// How many different failing inputs each test shrinks.
    const INPUTS_PER_TEST: usize = 15;

    /// A target whose inputs are lists of lists of numbers.
    struct ListsTarget {
        /// Returns whether one inner list shows the bug.
        triggers_bug: fn(&[i64]) -> bool,
    }

    /// Generates up to five lists of up to `size` numbers each, and returns them with their recipe.
    fn generate_lists(rng: &mut Rng, size: usize) -> (Recipe, Vec<Vec<i64>>) {
        rng.recorded_choices = Some(Vec::new());
        let mut lists = Vec::new();
        for _ in 0..rng.range(1..=5) {
            let len = rng.range(1..=size);
            let list: Vec<i64> = (0..len).map(|_| rng.range(-1000..=1000)).collect();
            lists.push(list);
        }

        let recipe = Recipe {
            input_bytes: format!("{lists:?}").len() as u64,
            choices: rng.recorded_choices.take().unwrap(),
            size,
        };
        (recipe, lists)
    }

    impl ShrinkTarget for ListsTarget {
        type Input = Vec<Vec<i64>>;

        fn replay(&mut self, choices: &[u64], size: usize) -> Option<(Recipe, Self::Input)> {
            let mut rng = Rng::new(0);
            rng.choices_to_replay = Some(Vec::from(choices).into_iter());
            Some(generate_lists(&mut rng, size))
        }

        fn shows_bug(&mut self, input: Self::Input) -> bool {
            input.iter().any(|list| (self.triggers_bug)(list))
        }

        fn should_stop(&self) -> bool {
            false
        }
    }

    /// Asserts that several random inputs which show a bug all shrink to the one list `expected`.
    #[track_caller]
    fn assert_always_shrinks_to(triggers_bug: fn(&[i64]) -> bool, expected: &[i64]) {
        let mut target = ListsTarget { triggers_bug };
        let mut inputs_shrunk = 0;
        let mut seed = 0;
        while inputs_shrunk < INPUTS_PER_TEST {
            let (start, lists) = generate_lists(&mut Rng::new(seed), START_SIZE);
            seed += 1;
            if !target.shows_bug(lists) {
                continue;
            }

            let simplest = shrink(start, &mut target);
            let (_, shrunk_lists) = target.replay(&simplest.choices, simplest.size).unwrap();
            assert_eq!(shrunk_lists, [expected]);
            inputs_shrunk += 1;
        }
    }

    #[test]
    fn finds_the_one_value_that_matters() {
        assert_always_shrinks_to(|list| list.iter().any(|&value| value >= 900), &[900]);
    }

    #[test]
    fn keeps_an_order_between_values() {
        assert_always_shrinks_to(
            |list| list.len() > 2 && list[1] > 0 && list[0] >= 0 && list[2] >= 0,
            &[0, 1, 0],
        );
    }

    #[test]
    fn keeps_values_equal() {
        fn has_repeated_value(list: &[i64]) -> bool {
            (1..list.len()).any(|index| list[..index].contains(&list[index]))
        }
        assert_always_shrinks_to(has_repeated_value, &[0, 0]);
    }
}
