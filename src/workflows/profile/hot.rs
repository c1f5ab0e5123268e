//! Counts the samples of a profile by the functions and the lines of the user's code.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Profile, SampledStack};
use crate::model::Frame;

/// A function or a line of the user's code, with the number of samples that were taken in it.
pub(crate) struct HotSpot<'a> {
    /// The name of the function, or of the function that holds the line.
    pub function: &'a str,
    /// The source file and the line number. For a function, this is its busiest line.
    pub place: (&'a Path, usize),
    /// The number of samples in this code itself, or in library code that it called.
    pub self_samples: usize,
    /// The number of samples in this code or in anything that it called, including the user's
    /// other functions.
    pub total_samples: usize,
}

/// A summary of where a solution spent its time.
pub(crate) struct HotSpots<'a> {
    /// The user's functions, sorted so that the function with the most own samples is first.
    pub functions: Vec<HotSpot<'a>>,
    /// The user's lines, sorted so that the line with the most own samples is first.
    pub lines: Vec<HotSpot<'a>>,
    /// The number of all samples.
    pub samples: usize,
    /// The number of samples that have none of the user's code on their stack.
    pub samples_outside_user_code: usize,
    /// The function that has the most of the samples without the user's code. The name is empty if
    /// there are no such samples.
    pub busiest_outside_function: &'a str,
}

impl Profile {
    /// Returns the functions and the lines of the user's code, ranked by their samples.
    pub(crate) fn hot_spots(&self) -> HotSpots<'_> {
        let lines = self.count_samples_by(|frame| frame.place.clone());
        let mut functions = self.count_samples_by(|frame| frame.function.clone());
        for spot in &mut functions {
            // The lines are sorted, so the first line of a function is its busiest.
            if let Some(busiest_line) = lines.iter().find(|line| line.function == spot.function) {
                spot.place = busiest_line.place;
            }
        }

        let samples: usize = self.stacks.iter().map(|stack| stack.count).sum();
        let samples_in_user_code: usize = lines.iter().map(|line| line.self_samples).sum();
        HotSpots {
            functions,
            lines,
            samples,
            samples_outside_user_code: samples - samples_in_user_code,
            busiest_outside_function: self.busiest_outside_function().unwrap_or_default(),
        }
    }

    /// Looks at the samples that have none of the user's code on their stack, and returns the
    /// function that was running in the most of them. Returns `None` if there are no such samples.
    fn busiest_outside_function(&self) -> Option<&str> {
        let mut samples_by_function: BTreeMap<&str, usize> = BTreeMap::new();
        for SampledStack { frames, count } in &self.stacks {
            let has_user_code = frames.iter().any(|frame| frame.place.is_some());
            if !has_user_code {
                let innermost = frames.last().map_or("?", |frame| &frame.function);
                *samples_by_function.entry(innermost).or_default() += count;
            }
        }
        let (function, _count) = samples_by_function
            .into_iter()
            .max_by_key(|&(_function, count)| count)?;
        Some(function)
    }

    /// Counts the samples in the user's code. Frames for which `key_of` gives the same key are one
    /// spot. Returns the spots with the most own samples first.
    fn count_samples_by<K: Ord + Clone>(&self, key_of: impl Fn(&Frame) -> K) -> Vec<HotSpot<'_>> {
        let mut spots_by_key = BTreeMap::new();
        for SampledStack { frames, count } in &self.stacks {
            let mut seen_in_stack = BTreeSet::new();
            // A stack has its outermost frame first, so this loop goes from the innermost outwards.
            for frame in frames.iter().rev() {
                let Some((file, line)) = &frame.place else {
                    continue;
                };
                let key = key_of(frame);
                let spot = spots_by_key.entry(key.clone()).or_insert(HotSpot {
                    function: &frame.function,
                    place: (file, *line),
                    self_samples: 0,
                    total_samples: 0,
                });

                let is_innermost_user_frame = seen_in_stack.is_empty();
                if is_innermost_user_frame {
                    spot.self_samples += count;
                }
                // A recursion puts a spot on the stack many times, but its samples count once.
                if seen_in_stack.insert(key) {
                    spot.total_samples += count;
                }
            }
        }

        let mut spots: Vec<HotSpot<'_>> = spots_by_key.into_values().collect();
        spots.sort_by_key(|spot| Reverse((spot.self_samples, spot.total_samples)));
        spots
    }
}
