//! Pairs the items of two lists whose order is free.
//!
//! Without a tolerance, items that agree have one fingerprint, so counting those is enough. With
//! one, an item may agree with several that differ, and the first partner that fits can be the wrong
//! one. Then each item gets a position on a line, near to that of every item that it agrees with, and
//! a search among its neighbours moves earlier pairs aside where it has to.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::Range;

use super::value::{Kind, Value, Values};
use super::{Comparison, Found, TooCostly};
use crate::judge::compare::number;
use crate::model::{Rule, Tolerance, ValueDifference};

/// Larger numbers count as this one in a position, so that no sum overflows.
const LARGEST: f64 = 1e100;

impl Comparison {
    /// An item of either list that has no partner. The items lie inside `depth` lists and objects.
    pub(super) fn unpaired(
        &mut self,
        expected: Values<'_>,
        found: Values<'_>,
        depth: usize,
    ) -> Found {
        let difference = unequal_item(expected, found, depth, self.rule);
        match self.rule.tolerance {
            Some(tolerance) if difference.is_some() => {
                Pairing::new(self, found, depth, tolerance).pair_all(expected)
            }
            _ => Ok(difference),
        }
    }
}

/// An item of either list for which the other has no equal one left.
fn unequal_item(
    mut expected: Values<'_>,
    found: Values<'_>,
    depth: usize,
    rule: Rule,
) -> Option<ValueDifference> {
    let mut wanted: HashMap<u64, usize> = HashMap::new();
    for item in expected {
        *wanted.entry(item.fingerprint(depth, rule)).or_default() += 1;
    }
    let mut surplus = None;
    for item in found {
        match wanted.get_mut(&item.fingerprint(depth, rule)) {
            Some(count @ 1..) => *count -= 1,
            _ => surplus = surplus.or(Some(item)),
        }
    }
    let mut lacking = None;
    if wanted.values().any(|&count| count > 0) {
        lacking = expected.find(|item| wanted[&item.fingerprint(depth, rule)] > 0);
    }
    unmatched(lacking, surplus)
}

fn unmatched(lacking: Option<Value<'_>>, surplus: Option<Value<'_>>) -> Option<ValueDifference> {
    lacking.or(surplus)?;
    Some(ValueDifference::Unmatched {
        lacking: lacking.map(Value::start),
        surplus: surplus.map(Value::start),
    })
}

/// Where an item lies on the line, and how far from there an item that agrees with it can be.
#[derive(Default)]
struct Position {
    point: f64,
    reach: f64,
}

/// An item of a list, by its point on the line and its offset in the text.
struct Placed {
    point: f64,
    offset: usize,
}

/// The search for a partner for each expected item. The found items go by their places in `placed`.
struct Pairing<'a, 'c> {
    comparison: &'c mut Comparison,
    depth: usize,
    tolerance: Tolerance,
    found: Values<'a>,
    placed: Vec<Placed>,
    /// For each that is not `free`, the offset of its partner among the expected items.
    partners: Vec<usize>,
    free: BTreeSet<usize>,
    /// Those that have a partner, and that the current search has not reached.
    taken: BTreeSet<usize>,
}

impl<'a, 'c> Pairing<'a, 'c> {
    fn new(
        comparison: &'c mut Comparison,
        found: Values<'a>,
        depth: usize,
        tolerance: Tolerance,
    ) -> Self {
        let mut pairing = Self {
            comparison,
            depth,
            tolerance,
            found,
            placed: Vec::new(),
            partners: Vec::new(),
            free: BTreeSet::new(),
            taken: BTreeSet::new(),
        };
        pairing.placed = pairing.in_order(found);
        pairing.partners = vec![0; pairing.placed.len()];
        pairing.free = (0..pairing.placed.len()).collect();
        pairing
    }

    fn pair_all(mut self, expected: Values<'_>) -> Found {
        // In this order, a list of plain numbers never needs a pair to be moved.
        for Placed { offset, .. } in self.in_order(expected) {
            if !self.pair(expected, offset)? {
                return Ok(unmatched(Some(expected.at(offset)), None));
            }
        }
        Ok(unmatched(
            None,
            self.free.first().map(|&place| self.item(place)),
        ))
    }

    /// Finds a partner for the expected item at `offset`. False if there is no way to.
    fn pair(&mut self, expected: Values<'_>, offset: usize) -> Result<bool, TooCostly> {
        // Each seeker is an expected item, with the partner that it would have to give up.
        let mut seekers = VecDeque::from([(offset, None)]);
        // For each found item that the search has reached, the seeker that would take it.
        let mut claims = HashMap::new();
        while let Some(seeker) = seekers.pop_front() {
            let wanted = expected.at(seeker.0);
            let mut near = self.neighbours(wanted);
            if let Some(place) =
                self.first_agreeing(wanted, near.clone(), |pairing| &pairing.free)?
            {
                self.free.remove(&place);
                claims.insert(place, seeker);
                let mut next = Some(place);
                while let Some(place) = next {
                    (self.partners[place], next) = claims[&place];
                }
                self.taken.extend(claims.keys());
                return Ok(true);
            }
            while let Some(place) =
                self.first_agreeing(wanted, near.clone(), |pairing| &pairing.taken)?
            {
                self.taken.remove(&place);
                claims.insert(place, seeker);
                seekers.push_back((self.partners[place], Some(place)));
                near.start = place + 1;
            }
        }
        Ok(false)
    }

    /// The first of the found items in a set and in a range of places that agrees with `wanted`.
    fn first_agreeing(
        &mut self,
        wanted: Value<'_>,
        mut places: Range<usize>,
        set: fn(&Self) -> &BTreeSet<usize>,
    ) -> Result<Option<usize>, TooCostly> {
        while let Some(&place) = set(self).range(places.clone()).next() {
            let item = self.item(place);
            self.comparison
                .spend(wanted.text().len() + item.text().len())?;
            if self
                .comparison
                .of_values(wanted, item, self.depth)?
                .is_none()
            {
                return Ok(Some(place));
            }
            places.start = place + 1;
        }
        Ok(None)
    }

    fn item(&self, place: usize) -> Value<'a> {
        self.found.at(self.placed[place].offset)
    }

    /// The places of the found items that are near enough to `wanted` to agree with it.
    fn neighbours(&self, wanted: Value<'_>) -> Range<usize> {
        let Position { point, reach } = self.position(wanted, self.depth, 0);
        let start = self
            .placed
            .partition_point(|item| item.point < point - reach);
        start
            ..self
                .placed
                .partition_point(|item| item.point <= point + reach)
    }

    fn in_order(&self, items: Values<'_>) -> Vec<Placed> {
        let mut placed = Vec::new();
        for item in items {
            let point = self.position(item, self.depth, 0).point;
            placed.push(Placed {
                point,
                offset: items.offset_of(item),
            });
        }
        placed.sort_unstable_by(|a, b| a.point.total_cmp(&b.point));
        placed
    }

    /// A sum over all that is in a value. Each part has a weight that follows from its `path`, so
    /// that values with the same parts in other places lie apart.
    fn position(&self, value: Value<'_>, depth: usize, path: u64) -> Position {
        let rule = self.comparison.rule;
        let weight = 1.0 + fraction_of(path);
        let mut sum = Position::default();
        let mut size = 0.0;
        let mut count = 1.0;
        let mut add = |part: Position| {
            sum.point += part.point;
            sum.reach += part.reach;
            size += part.point.abs() + part.reach;
            count += 1.0;
        };
        match (value.kind(), number::float(value.text())) {
            (Kind::List, _) if depth < rule.any_order => {
                // These items have one weight, so a curve keeps 1 and 4 apart from 2 and 3.
                for item in value.items() {
                    let Position { point, reach } = self.position(item, depth + 1, hash_of(path));
                    add(Position {
                        point: point + point.sin(),
                        reach: 2.0 * reach,
                    });
                }
            }
            (Kind::List, _) => {
                for (index, item) in value.items().enumerate() {
                    add(self.position(item, depth + 1, hash_of((path, index))));
                }
            }
            (Kind::Object, _) => {
                for (key, member) in value.members() {
                    add(self.position(member, depth + 1, hash_of((path, key))));
                }
            }
            (_, Some(number)) => {
                let reach = 1.01 * weight * number::allowed_error(number, self.tolerance);
                add(Position {
                    point: weight * number.clamp(-LARGEST, LARGEST),
                    reach,
                });
            }
            (_, None) => {
                let point = 1000.0 * fraction_of(hash_of((path, value.scalar(rule))));
                add(Position { point, reach: 0.0 });
            }
        }
        // Each step rounds, and differently if the parts come in another order.
        sum.reach += 4.0 * f64::EPSILON * count * size;
        sum
    }
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// A hash as a number from 0 to 1.
fn fraction_of(hash: u64) -> f64 {
    hash as f64 / u64::MAX as f64
}
