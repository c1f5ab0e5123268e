//! Maps each JSON value to a point on the number line, so that values which agree within a
//! tolerance lie close together.
//!
//! The search for pairs sorts the items of a list by their points. It then has to compare an item
//! only with its neighbours.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::value::{Kind, Value};
use crate::judge::compare::number;
use crate::model::{CompareRule, Tolerance};

/// A number of a larger magnitude counts as having this magnitude, so that no sum overflows.
const MAX_MAGNITUDE: f64 = 1e100;

/// The radius of a number is its allowed error times this factor, which leaves room for rounding.
const RADIUS_SAFETY_FACTOR: f64 = 1.01;

/// The points of strings and literals are spread between 0 and this number.
const NON_NUMBER_SPREAD: f64 = 1000.0;

/// Each term of a sum is allowed this relative error for rounding.
const ROUNDING_PER_TERM: f64 = 4.0 * f64::EPSILON;

/// The hash that stands for the path to an item of the list itself.
const ROOT_PATH_HASH: u64 = 0;

/// Where a value lies on the number line.
pub(super) struct Coordinate {
    pub point: f64,
    /// Every value that agrees with this value has its point within this distance.
    pub radius: f64,
}

/// Computes the coordinates of the items of one list.
#[derive(Clone, Copy)]
pub(super) struct Projection {
    pub rule: CompareRule,
    pub tolerance: Tolerance,
    /// The items lie inside this many lists and objects.
    pub item_depth: usize,
}

impl Projection {
    /// Returns the coordinate of one item of the list: its point on the number line, and the radius
    /// within which every item that agrees with it has its point.
    pub(super) fn coordinate_of_item(&self, item: Value<'_>) -> Coordinate {
        self.coordinate_of(item, self.item_depth, ROOT_PATH_HASH)
    }

    /// Returns the coordinate of `value`: its point on the number line, and the radius within which
    /// every value that agrees with it lies. Both are sums over all the parts of the value.
    ///
    /// The value lies inside `depth` lists and objects, and `path_hash` identifies its place there.
    /// Each place has its own weight, so values with the same parts in other places lie apart.
    fn coordinate_of(&self, value: Value<'_>, depth: usize, path_hash: u64) -> Coordinate {
        let mut sum = CoordinateSum::default();
        match value.kind() {
            Kind::List if depth < self.rule.any_order => {
                // The items of a list in free order must share one weight. A plain sum would then
                // give [1, 4] and [2, 3] the same point, so each point is bent by a curve. The
                // slope of x + sin(x) is at most 2, so the curve at most doubles a radius.
                for item in value.items() {
                    let coordinate = self.coordinate_of(item, depth + 1, hash_of(path_hash));
                    sum.add(Coordinate {
                        point: coordinate.point + coordinate.point.sin(),
                        radius: 2.0 * coordinate.radius,
                    });
                }
            }
            Kind::List => {
                for (index, item) in value.items().enumerate() {
                    let item_path_hash = hash_of((path_hash, index));
                    sum.add(self.coordinate_of(item, depth + 1, item_path_hash));
                }
            }
            Kind::Object => {
                for member in value.sorted_members() {
                    let member_path_hash = hash_of((path_hash, member.key));
                    sum.add(self.coordinate_of(member.value, depth + 1, member_path_hash));
                }
            }
            Kind::Literal | Kind::Number | Kind::String => {
                sum.add(self.coordinate_of_scalar(value, path_hash));
            }
        }
        sum.total()
    }

    /// Returns the point on the number line, and the radius around it, of a value that is neither a
    /// list nor an object. A number lies at its value times a weight, and its radius covers the
    /// tolerance. Any other value lies at a point that its hash gives, with radius 0. `path_hash`
    /// identifies the place of the value inside its item, and decides the weight.
    fn coordinate_of_scalar(&self, value: Value<'_>, path_hash: u64) -> Coordinate {
        let Some(number) = number::parse_finite(value.text()) else {
            // No tolerance applies to this value, so its hash can decide its point.
            let hash = hash_of((path_hash, value.to_scalar(self.rule)));
            return Coordinate {
                point: NON_NUMBER_SPREAD * hash_to_fraction(hash),
                radius: 0.0,
            };
        };
        let weight = 1.0 + hash_to_fraction(path_hash);
        Coordinate {
            point: weight * number.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE),
            radius: RADIUS_SAFETY_FACTOR * weight * number::allowed_error(number, self.tolerance),
        }
    }
}

/// A sum of coordinates, which keeps track of how much rounding may have changed it.
#[derive(Default)]
struct CoordinateSum {
    point: f64,
    radius: f64,
    /// No partial sum can be further from 0 than this bound.
    magnitude_bound: f64,
    term_count: f64,
}

impl CoordinateSum {
    fn add(&mut self, term: Coordinate) {
        self.point += term.point;
        self.radius += term.radius;
        self.magnitude_bound += term.point.abs() + term.radius;
        self.term_count += 1.0;
    }

    /// Returns the sum, with a radius that also covers its rounding error. Each addition rounds,
    /// and rounds differently if the terms come in another order.
    fn total(self) -> Coordinate {
        let rounding_error = ROUNDING_PER_TERM * (self.term_count + 1.0) * self.magnitude_bound;
        Coordinate {
            point: self.point,
            radius: self.radius + rounding_error,
        }
    }
}

/// Returns a hash of `value` that is the same in every run.
fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// Turns a hash into a number from 0 to 1.
fn hash_to_fraction(hash: u64) -> f64 {
    hash as f64 / u64::MAX as f64
}
