//! Pairs the items of two lists whose order is free.
//!
//! Without a tolerance, items that agree have the same fingerprint, so it is enough to count
//! fingerprints. With a tolerance, an item may agree with several different items, and the first
//! partner that fits can be the wrong one. The items are then sorted by their coordinates, so that
//! items which agree are neighbours. A search among the neighbours finds a partner for each item,
//! and changes earlier pairs where it has to. (This is bipartite matching by augmenting paths.)

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;

use super::coordinate::{Coordinate, Projection};
use super::value::{Value, Values};
use super::{BudgetExceeded, Comparison, ComparisonResult};
use crate::model::{CompareRule, ValueDifference};

impl Comparison {
    /// Compares the items of two lists whose order is free. The difference names an item that has
    /// no partner in the other list. The items lie inside `depth` lists and objects.
    pub(super) fn compare_in_any_order(
        &mut self,
        expected: Values<'_>,
        found: Values<'_>,
        depth: usize,
    ) -> ComparisonResult {
        let Some(difference) = compare_fingerprints(expected, found, depth, self.rule) else {
            return Ok(None);
        };
        let Some(tolerance) = self.rule.tolerance else {
            return Ok(Some(difference));
        };

        // The lists are not equal, but their items may still be within the tolerance.
        let projection = Projection {
            rule: self.rule,
            tolerance,
            item_depth: depth,
        };
        Pairing::new(self, expected, found, projection).pair_all_items()
    }
}

/// Compares two lists in free order, without any tolerance. Returns the items for which the other
/// list has no equal item left, at most one from each list, or `None` if the lists agree. The items
/// lie inside `depth` lists and objects.
fn compare_fingerprints(
    mut expected: Values<'_>,
    found: Values<'_>,
    depth: usize,
    rule: CompareRule,
) -> Option<ValueDifference> {
    // A fingerprint is a hash that equal items share. For each fingerprint, this counts the
    // expected items that have no partner yet.
    let mut unpaired_counts: HashMap<u64, usize> = HashMap::new();
    for item in expected {
        let fingerprint = item.fingerprint(depth, rule);
        *unpaired_counts.entry(fingerprint).or_default() += 1;
    }

    let mut first_surplus = None;
    for item in found {
        if let Some(count) = unpaired_counts.get_mut(&item.fingerprint(depth, rule))
            && *count > 0
        {
            *count -= 1;
        } else if first_surplus.is_none() {
            first_surplus = Some(item);
        }
    }

    let mut first_lacking = None;
    if unpaired_counts.values().any(|&count| count > 0) {
        first_lacking = expected.find(|item| unpaired_counts[&item.fingerprint(depth, rule)] > 0);
    }

    if first_lacking.is_none() && first_surplus.is_none() {
        return None;
    }
    Some(ValueDifference::Unmatched {
        lacking: first_lacking.map(Value::preview),
        surplus: first_surplus.map(Value::preview),
    })
}

/// An item of a list, as its point on the number line and its offset in the list's text.
struct SortedItem {
    point: f64,
    offset: usize,
}

/// Returns the items of a list, sorted by the points on the number line that `projection` gives
/// them. Items that agree within the tolerance have points that are close together.
fn sort_by_point(items: Values<'_>, projection: &Projection) -> Vec<SortedItem> {
    let mut sorted = Vec::new();
    for item in items {
        sorted.push(SortedItem {
            point: projection.coordinate_of_item(item).point,
            offset: items.offset_of(item),
        });
    }
    sorted.sort_unstable_by(|left, right| left.point.total_cmp(&right.point));
    sorted
}

/// An expected item for which the search is looking for a new partner.
#[derive(Clone, Copy)]
struct PartnerRequest {
    /// The offset of the expected item in its list's text.
    expected_offset: usize,
    /// The index of the found item that the expected item would give up, if it has a partner.
    current_partner: Option<usize>,
}

/// One of the two sets of found items that [`Pairing`] keeps.
#[derive(Clone, Copy)]
enum Candidates {
    Unpaired,
    PairedAndUnvisited,
}

/// The search for a partner among the found items for each expected item.
///
/// An expected item is identified by its offset in its list's text. A found item is identified by
/// its index in `sorted_found`.
struct Pairing<'a> {
    comparison: &'a mut Comparison,
    projection: Projection,
    expected: Values<'a>,
    found: Values<'a>,
    sorted_found: Vec<SortedItem>,
    /// For each found item that has a partner, the offset of that expected item.
    partner_offsets: Vec<usize>,
    /// The found items that have no partner.
    unpaired: BTreeSet<usize>,
    /// The found items that have a partner, and that the current search has not visited.
    paired_and_unvisited: BTreeSet<usize>,
}

impl<'a> Pairing<'a> {
    /// Returns a search in which no item has a partner yet.
    fn new(
        comparison: &'a mut Comparison,
        expected: Values<'a>,
        found: Values<'a>,
        projection: Projection,
    ) -> Self {
        let sorted_found = sort_by_point(found, &projection);
        let found_count = sorted_found.len();
        Self {
            comparison,
            projection,
            expected,
            found,
            sorted_found,
            partner_offsets: vec![0; found_count],
            unpaired: (0..found_count).collect(),
            paired_and_unvisited: BTreeSet::new(),
        }
    }

    /// Pairs every expected item with a found item. The difference names the first expected item
    /// that can get no partner, or else a found item that is left over.
    fn pair_all_items(mut self) -> ComparisonResult {
        // In sorted order, a list of plain numbers never needs an earlier pair to be changed.
        for item in sort_by_point(self.expected, &self.projection) {
            let has_partner = self.pair_item(item.offset)?;
            if !has_partner {
                return Ok(Some(ValueDifference::Unmatched {
                    lacking: Some(self.expected.value_at(item.offset).preview()),
                    surplus: None,
                }));
            }
        }

        let Some(&left_over) = self.unpaired.first() else {
            return Ok(None);
        };
        Ok(Some(ValueDifference::Unmatched {
            lacking: None,
            surplus: Some(self.found_item(left_over).preview()),
        }))
    }

    /// Pairs the answer's item at `expected_offset` with an item of the output (a found item) that
    /// agrees with it. Returns false if that is impossible, even by changing earlier pairs.
    ///
    /// This is a breadth-first search. If all the found items that fit already have partners, the
    /// search goes on with those partners, until one of them can move to an unpaired found item.
    fn pair_item(&mut self, expected_offset: usize) -> Result<bool, BudgetExceeded> {
        let mut queue = VecDeque::from([PartnerRequest {
            expected_offset,
            current_partner: None,
        }]);
        // For each found item that the search has visited, the request that would take that item.
        let mut claims = HashMap::new();

        while let Some(request) = queue.pop_front() {
            let expected_item = self.expected.value_at(request.expected_offset);
            let mut neighbours = self.neighbours_of(expected_item);

            if let Some(index) =
                self.first_agreeing(expected_item, &neighbours, Candidates::Unpaired)?
            {
                self.unpaired.remove(&index);
                claims.insert(index, request);
                self.grant_claims(index, &claims);
                // The next search starts with no item visited.
                self.paired_and_unvisited.extend(claims.keys());
                return Ok(true);
            }

            while let Some(index) =
                self.first_agreeing(expected_item, &neighbours, Candidates::PairedAndUnvisited)?
            {
                self.paired_and_unvisited.remove(&index);
                claims.insert(index, request);
                queue.push_back(PartnerRequest {
                    expected_offset: self.partner_offsets[index],
                    current_partner: Some(index),
                });
                neighbours.start = index + 1;
            }
        }
        Ok(false)
    }

    /// Changes the pairs along the chain that a search has found. `claims` says, for the index of
    /// an item of the output, which item of the answer would take it. The unpaired item at
    /// `first_index` goes to its claimant. That frees the claimant's old partner, which goes to its
    /// own claimant, and so on.
    fn grant_claims(&mut self, first_index: usize, claims: &HashMap<usize, PartnerRequest>) {
        let mut freed_index = Some(first_index);
        while let Some(index) = freed_index {
            let request = claims[&index];
            self.partner_offsets[index] = request.expected_offset;
            freed_index = request.current_partner;
        }
    }

    /// Returns the index of the first found item that agrees with `expected_item`, among those that
    /// are both in the range `indices` and in the set `candidates`. Each comparison costs budget.
    fn first_agreeing(
        &mut self,
        expected_item: Value<'_>,
        indices: &Range<usize>,
        candidates: Candidates,
    ) -> Result<Option<usize>, BudgetExceeded> {
        let candidate_set = match candidates {
            Candidates::Unpaired => &self.unpaired,
            Candidates::PairedAndUnvisited => &self.paired_and_unvisited,
        };
        let depth = self.projection.item_depth;
        for &index in candidate_set.range(indices.clone()) {
            let found_item = self.found_item(index);
            let cost = expected_item.text().len() + found_item.text().len();
            self.comparison.spend_budget(cost)?;
            let difference = self
                .comparison
                .compare_values(expected_item, found_item, depth)?;
            if difference.is_none() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Returns the found item that has this index in the sorted order.
    fn found_item(&self, index: usize) -> Value<'a> {
        self.found.value_at(self.sorted_found[index].offset)
    }

    /// Returns the indices of the found items that lie near enough to `expected_item` on the number
    /// line that they may agree with it.
    fn neighbours_of(&self, expected_item: Value<'_>) -> Range<usize> {
        let Coordinate { point, radius } = self.projection.coordinate_of_item(expected_item);
        let sorted = &self.sorted_found;
        let start = sorted.partition_point(|item| item.point < point - radius);
        let end = sorted.partition_point(|item| item.point <= point + radius);
        start..end
    }
}
