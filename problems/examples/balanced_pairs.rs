//! Balanced Pairs: a function, as LeetCode poses them.
//!
//! Given distinct `weights` and a `total`, list every pair of weights that add up to it, the lighter
//! one first. The pairs may come in any order.
//!
//! Each weight has one possible partner, and a set says whether that is there. That takes O(n).

use std::collections::HashSet;

use casebook::register;

struct Solution;

impl Solution {
    pub fn balanced_pairs(weights: Vec<i32>, total: i32) -> Vec<Vec<i32>> {
        let present: HashSet<i32> = weights.iter().copied().collect();
        let pairs = weights
            .into_iter()
            .map(|weight| vec![weight, total - weight]);
        pairs
            .filter(|pair| pair[0] < pair[1] && present.contains(&pair[1]))
            .collect()
    }
}

register!(function = Solution::balanced_pairs);
