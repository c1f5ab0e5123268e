//! Counts the samples by the user's functions and lines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Profile;
use crate::model::Frame;

/// A function or a line of the user's.
pub(crate) struct Spot<'a> {
    pub function: &'a str,
    /// For a function, its busiest line.
    pub place: (&'a Path, usize),
    /// The samples in it, or in library code that it has called.
    pub own: usize,
    /// The same, with those in the user's other functions that it has called.
    pub total: usize,
}

/// Each list has the most samples of its own first.
pub(crate) struct Hot<'a> {
    pub functions: Vec<Spot<'a>>,
    pub lines: Vec<Spot<'a>>,
    pub samples: usize,
    /// How many have none of the user's code on their stack.
    pub elsewhere: usize,
    /// The function that has the most of those.
    pub stranger: &'a str,
}

impl Profile {
    pub(crate) fn hot(&self) -> Hot<'_> {
        let lines = self.spots(|frame| frame.place.clone());
        let mut functions = self.spots(|frame| frame.function.clone());
        for function in &mut functions {
            lines
                .iter()
                .find(|line| line.function == function.function)
                .inspect(|line| function.place = line.place);
        }
        let samples = self.stacks.iter().map(|it| it.1).sum();
        let mut strangers = BTreeMap::<&str, usize>::new();
        for (stack, count) in self
            .stacks
            .iter()
            .filter(|it| it.0.iter().all(|it| it.place.is_none()))
        {
            *strangers
                .entry(stack.last().map_or("?", |it| &it.function))
                .or_default() += count;
        }
        Hot {
            stranger: strangers
                .into_iter()
                .max_by_key(|it| it.1)
                .unwrap_or_default()
                .0,
            elsewhere: samples - lines.iter().map(|it| it.own).sum::<usize>(),
            functions,
            lines,
            samples,
        }
    }

    fn spots<K: Ord + Clone>(&self, key: impl Fn(&Frame) -> K) -> Vec<Spot<'_>> {
        let mut spots = BTreeMap::new();
        for (stack, count) in &self.stacks {
            let mut seen = BTreeSet::new();
            for frame in stack.iter().rev() {
                let Some((file, line)) = &frame.place else {
                    continue;
                };
                let new = Spot {
                    function: &frame.function,
                    place: (file, *line),
                    own: 0,
                    total: 0,
                };
                let spot = spots.entry(key(frame)).or_insert(new);
                spot.own += if seen.is_empty() { *count } else { 0 };
                // A recursion counts once.
                spot.total += if seen.insert(key(frame)) { *count } else { 0 };
            }
        }
        let mut spots = Vec::from_iter(spots.into_values());
        spots.sort_by_key(|spot| Reverse((spot.own, spot.total)));
        spots
    }
}
