//! Tide Pools: a plain program, as it would be submitted.
//!
//! The input is `n`, and the heights of `n` rocks in a row. How much water stays between them when
//! the tide has gone out?
//!
//! The water over a rock rises to the lower of the highest rocks on its two sides. So of the two
//! ends, the lower one is settled by its own side alone, and can be dropped. That takes O(n).

use std::error::Error;
use std::io;

fn main() -> Result<(), Box<dyn Error>> {
    let input = io::read_to_string(io::stdin())?;
    let heights = input.split_whitespace().skip(1).map(str::parse);
    println!("{}", water(&heights.collect::<Result<Vec<u64>, _>>()?));
    Ok(())
}

fn water(mut rocks: &[u64]) -> u64 {
    let (mut level, mut water) = (0, 0);
    while let [first, .., last] = *rocks {
        level = level.max(first.min(last));
        water += level - first.min(last);
        rocks = if first < last {
            &rocks[1..]
        } else {
            &rocks[..rocks.len() - 1]
        };
    }
    water
}
