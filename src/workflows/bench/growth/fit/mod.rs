//! Works out how a cost (a time or a peak of memory) grows, from its values at several sizes, and
//! how far the result can be trusted.
//!
//! The lowest cost is taken as the *fixed cost* that every run has. What a run costs above that is
//! its *excess cost*. Only the excess costs of the largest sizes are fitted, because lower-order
//! terms distort the smaller sizes. On logarithmic axes a power of the size is a straight line, and
//! the slope of that line names the complexity class.

#[cfg(test)]
mod tests;

use std::ops::Range;

use super::line::{Coordinates, Line, centre_of, mean};

/// A slope can be trusted only if it comes from at least this many sizes.
pub(super) const MIN_SAMPLES: usize = 4;

/// A cost that is steeper than any power needs only this many sizes. A factorial cost grows from
/// noise to seconds in three steps.
const MIN_SAMPLES_IF_STEEP: usize = 3;

/// On logarithmic axes, a slope below this one is a power of the size. An exponential cost that
/// can be measured has a slope of over 10.
const MAX_POWER_SLOPE: f64 = 6.5;

/// The cost that was measured at one size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub size: f64,
    pub cost: f64,
}

/// A complexity class, where `n` is the size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    /// `n` to the power of `halves / 2`, multiplied by `log n` if `log` is true.
    Power { halves: u8, log: bool },
    /// A base to the power of `n`. A `base_in_tenths` of 20 means 2ⁿ.
    Exponential { base_in_tenths: u32 },
    /// `n!`.
    Factorial,
}

/// Why the samples do not decide the complexity class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    /// Too few sizes cost enough to stand out from the noise.
    TooCheap,
    /// The sizes that stand out from the noise lie too close together.
    TooNarrow,
    /// The samples follow no smooth curve.
    Scattered,
    /// The slope lies between the slopes of two classes.
    BetweenClasses,
    /// A larger size took far longer than the samples suggest.
    Leap,
}

/// What the samples say about the growth of a cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub class: Result<Class, Doubt>,
    /// The slope on logarithmic axes, or `None` if too few sizes or too narrow a range stand out.
    pub exponent: Option<f64>,
    /// The curve for predictions, or `None` if the samples allow no prediction.
    pub curve: Option<Curve>,
}

impl Fit {
    /// Predicts the cost at `size`. Returns `None` if no curve fits the samples.
    pub(crate) fn predict(&self, size: usize) -> Option<Prediction> {
        let curve = self.curve.as_ref()?;
        Some(curve.predict(size as f64))
    }

    /// Returns a fit that has no class, no slope and no curve.
    fn undecided(doubt: Doubt) -> Self {
        Self {
            class: Err(doubt),
            exponent: None,
            curve: None,
        }
    }
}

/// A scale for the sizes. Each kind of growth is a straight line on one of these scales, when the
/// other axis shows the logarithm of the cost.
#[derive(Clone, Copy, Debug, PartialEq)]
enum SizeScale {
    /// For a power of the size.
    Logarithmic,
    /// For an exponential cost.
    Linear,
    /// For a factorial cost.
    LogFactorial,
    /// For a constant cost. All sizes are at the same place.
    Constant,
}

impl SizeScale {
    /// Returns the x coordinate of `size` on this scale.
    fn position(self, size: f64) -> f64 {
        match self {
            Self::Logarithmic => size.ln(),
            Self::Linear => size,
            // This is Stirling's formula for ln(size!), without its constant term.
            Self::LogFactorial => (size + 0.5) * size.ln() - size,
            Self::Constant => 0.0,
        }
    }

    /// Returns a point for each sample: x is the size on this scale, and y the cost's logarithm.
    fn plot(self, samples: &[Sample]) -> Vec<Coordinates> {
        let to_point = |sample: &Sample| Coordinates {
            x: self.position(sample.size),
            y: sample.cost.ln(),
        };
        samples.iter().map(to_point).collect()
    }
}

/// Predicts the cost at any size. The logarithm of the excess cost is a straight line on `scale`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Curve {
    fixed_cost: f64,
    scale: SizeScale,
    /// A point that the line goes through, among the largest measured sizes.
    anchor: Coordinates,
    slope: f64,
    /// How far the slope may be wrong.
    slope_error: f64,
    /// How far the line's height may be wrong at the anchor.
    anchor_error: f64,
    /// The smallest size that the curve was fitted to.
    pub smallest_size: f64,
}

/// A predicted cost, with the range that the true cost should lie in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    pub low: f64,
    pub likely: f64,
    pub high: f64,
}

impl Curve {
    /// Predicts the cost at `size`. The range widens with the distance from the measured sizes.
    pub(crate) fn predict(&self, size: f64) -> Prediction {
        let distance = self.scale.position(size) - self.anchor.x;
        let log_excess_cost = self.anchor.y + self.slope * distance;
        let error = self.anchor_error + self.slope_error * distance.abs();
        Prediction {
            low: self.fixed_cost + (log_excess_cost - error).exp(),
            likely: self.fixed_cost + log_excess_cost.exp(),
            high: self.fixed_cost + (log_excess_cost + error).exp(),
        }
    }
}

/// Finds the complexity class of a cost, and a curve that predicts the cost. `samples` must be
/// sorted by size. Costs that differ by less than `noise` count as equal.
pub(super) fn fit(samples: &[Sample], noise: f64) -> Fit {
    if is_constant(samples, noise) {
        return constant_fit(samples);
    }

    let significant = significant_samples(samples, noise);
    if significant.len() < MIN_SAMPLES_IF_STEEP {
        return Fit::undecided(Doubt::TooCheap);
    }
    let exponent = Line::fit(&SizeScale::Logarithmic.plot(&significant)).slope;
    let has_enough_samples = significant.len() >= MIN_SAMPLES || exponent > MAX_POWER_SLOPE;
    if !has_enough_samples {
        return Fit::undecided(Doubt::TooCheap);
    }
    if is_too_narrow(&significant) {
        return Fit::undecided(Doubt::TooNarrow);
    }
    fit_growing_cost(&significant, exponent, fixed_cost(samples))
}

/// Returns the lowest cost of any sample, which is taken as the cost that every run has.
fn fixed_cost(samples: &[Sample]) -> f64 {
    let costs = samples.iter().map(|sample| sample.cost);
    costs.fold(f64::INFINITY, f64::min)
}

/// Returns the samples that show how the cost grows: those of the largest sizes, as far down as
/// their costs stand out from the noise. Each returned sample has the fixed cost subtracted. Both
/// `samples` and the result are sorted by size.
pub(super) fn significant_samples(samples: &[Sample], noise: f64) -> Vec<Sample> {
    /// A sample is far from the largest one if its cost is over this many times lower.
    const MAX_COST_RATIO: f64 = 64.0;

    let fixed_cost = fixed_cost(samples);
    let min_excess_cost = noise.max(fixed_cost / 2.0);
    let mut largest_first: Vec<Sample> = samples
        .iter()
        .rev()
        .map(|sample| Sample {
            size: sample.size,
            cost: sample.cost - fixed_cost,
        })
        .take_while(|sample| sample.cost > min_excess_cost)
        .collect();
    let Some(&largest) = largest_first.first() else {
        return Vec::new();
    };

    // Lower-order terms distort the samples that are far from the largest one, in cost or in size.
    // Those samples are kept only if there would be too few without them.
    let is_near_largest = |sample: &&Sample| {
        sample.cost * MAX_COST_RATIO >= largest.cost && sample.size * sample.size >= largest.size
    };
    let near_count = largest_first.iter().take_while(is_near_largest).count();
    largest_first.truncate(near_count.max(MIN_SAMPLES));
    largest_first.into_iter().rev().collect()
}

/// Returns whether the cost has not risen, although the samples would have shown a rise.
fn is_constant(samples: &[Sample], noise: f64) -> bool {
    /// A linear cost would have risen visibly by this size.
    const LARGE_SIZE: f64 = 1e5;
    /// A cost of over this many times the noise is measured precisely.
    const PRECISE_COST_TO_NOISE_RATIO: f64 = 20.0;
    /// A precisely measured cost would have risen visibly while the size grew by this factor.
    const WIDE_SIZE_RATIO: f64 = 50.0;

    let (Some(smallest), Some(largest)) = (samples.first(), samples.last()) else {
        return false;
    };
    let fixed_cost = fixed_cost(samples);
    let tolerated_rise = noise.max(fixed_cost / 5.0);
    let is_flat = largest.cost - fixed_cost <= tolerated_rise;

    let is_precise = fixed_cost > PRECISE_COST_TO_NOISE_RATIO * noise;
    let has_wide_range = largest.size >= WIDE_SIZE_RATIO * smallest.size;
    is_flat && (largest.size >= LARGE_SIZE || (is_precise && has_wide_range))
}

/// Returns the fit of a constant cost, which predicts the mean of the samples at every size.
/// `samples` must not be empty.
fn constant_fit(samples: &[Sample]) -> Fit {
    /// This error of the logarithm lets the true cost be about 1.5 times higher or lower.
    const LOG_COST_ERROR: f64 = 0.4;

    let mean_cost = mean(samples.iter().map(|sample| sample.cost));
    let curve = Curve {
        fixed_cost: 0.0,
        scale: SizeScale::Constant,
        anchor: Coordinates {
            x: 0.0,
            y: mean_cost.ln(),
        },
        slope: 0.0,
        slope_error: 0.0,
        anchor_error: LOG_COST_ERROR,
        smallest_size: samples[0].size,
    };
    Fit {
        class: Ok(Class::Power {
            halves: 0,
            log: false,
        }),
        exponent: Some(0.0),
        curve: Some(curve),
    }
}

/// Returns whether both the sizes and the costs of the samples lie too close together to give a
/// slope. `samples` must be sorted by size, and not empty.
fn is_too_narrow(samples: &[Sample]) -> bool {
    const MIN_SIZE_RATIO: f64 = 2.5;
    const MIN_COST_RATIO: f64 = 8.0;

    let smallest = samples[0];
    let largest = samples[samples.len() - 1];
    largest.size < MIN_SIZE_RATIO * smallest.size && largest.cost < MIN_COST_RATIO * smallest.cost
}

/// A complexity class that the samples may belong to.
#[derive(Clone, Copy)]
struct Candidate {
    class: Class,
    /// The slope that exact samples of the class would have, on the scale that suits the class.
    ideal_slope: f64,
}

/// Fits a cost that grows. `significant` is the result of [`significant_samples`], with at least
/// three samples, and `exponent` is their slope on logarithmic axes.
fn fit_growing_cost(significant: &[Sample], exponent: f64, fixed_cost: f64) -> Fit {
    /// The error that is assumed for any slope, as a share of the slope.
    const BASE_SLOPE_ERROR_SHARE: f64 = 0.04;
    /// The error that is assumed for the logarithm of any cost.
    const BASE_ANCHOR_ERROR: f64 = 0.1;

    let scale = choose_scale(significant, exponent);
    let points = scale.plot(significant);
    let line = Line::fit(&points);
    if is_scattered(&line, scale) {
        return Fit {
            exponent: Some(exponent),
            ..Fit::undecided(Doubt::Scattered)
        };
    }

    let candidate = nearest_class(significant, scale, line.slope);
    let distance_from_ideal = (line.slope - candidate.ideal_slope).abs();
    let class = if distance_from_ideal > slope_tolerance(candidate, line.slope) {
        Err(Doubt::BetweenClasses)
    } else {
        Ok(candidate.class)
    };

    // A slope below the ideal comes from lower-order terms, which fade at larger sizes, so the
    // ideal slope predicts better. A slope above the ideal comes from caches, which go on
    // steepening the curve for a while, so half of the difference is kept.
    let slope = if class.is_ok() {
        let halfway = (line.slope + candidate.ideal_slope) / 2.0;
        candidate.ideal_slope.max(halfway)
    } else {
        line.slope
    };
    let slope_error =
        distance_from_ideal / 2.0 + 2.0 * line.slope_error + BASE_SLOPE_ERROR_SHARE * slope.abs();
    let two_largest_points = &points[points.len() - 2..];
    let curve = Curve {
        fixed_cost,
        scale,
        anchor: centre_of(two_largest_points),
        slope,
        slope_error,
        anchor_error: BASE_ANCHOR_ERROR + line.scatter,
        smallest_size: significant[0].size,
    };
    Fit {
        class,
        exponent: Some(exponent),
        curve: Some(curve),
    }
}

/// Returns the scale on which the samples should form a straight line. `exponent` is their slope
/// on logarithmic axes. `samples` must be sorted by size, and at least three.
fn choose_scale(samples: &[Sample], exponent: f64) -> SizeScale {
    /// On its own scale, a factorial cost has a slope near 1.
    const FACTORIAL_SLOPES: Range<f64> = 0.85..1.25;
    /// A cost is called factorial only if the samples reach this size.
    const MIN_FACTORIAL_SIZE: f64 = 8.0;

    if exponent < MAX_POWER_SLOPE {
        return SizeScale::Logarithmic;
    }
    let factorial_slope = Line::fit(&SizeScale::LogFactorial.plot(samples)).slope;
    let largest_size = samples[samples.len() - 1].size;
    if FACTORIAL_SLOPES.contains(&factorial_slope) && largest_size >= MIN_FACTORIAL_SIZE {
        SizeScale::LogFactorial
    } else {
        SizeScale::Linear
    }
}

/// Returns whether the samples lie too far from `line`, which was fitted on `scale`, to trust it.
fn is_scattered(line: &Line, scale: SizeScale) -> bool {
    const MAX_SCATTER: f64 = 0.35;
    const MAX_POWER_SLOPE_ERROR: f64 = 0.15;

    let is_power = scale == SizeScale::Logarithmic;
    line.scatter > MAX_SCATTER || (is_power && line.slope_error > MAX_POWER_SLOPE_ERROR)
}

/// Returns the class that best explains samples which have `slope` on `scale`. `samples` must be
/// sorted by size, and not empty.
fn nearest_class(samples: &[Sample], scale: SizeScale, slope: f64) -> Candidate {
    match scale {
        SizeScale::Logarithmic | SizeScale::Constant => {
            let smallest_size = samples[0].size;
            let largest_size = samples[samples.len() - 1].size;
            let middle_log_size = (smallest_size.ln() + largest_size.ln()) / 2.0;
            nearest_power(slope, middle_log_size)
        }
        SizeScale::LogFactorial => Candidate {
            class: Class::Factorial,
            ideal_slope: 1.0,
        },
        // An exponential can have any base, so the measured slope is also the ideal one.
        SizeScale::Linear => Candidate {
            class: exponential_class(slope.exp()),
            ideal_slope: slope,
        },
    }
}

/// The class n√n, which other effects imitate so easily that it has stricter rules.
const N_SQRT_N: Class = Class::Power {
    halves: 3,
    log: false,
};

/// Returns the power of the size whose slope on logarithmic axes is nearest to `slope`. `log_size`
/// is the logarithm of a typical measured size.
fn nearest_power(slope: f64, log_size: f64) -> Candidate {
    /// The work of a cache is easily mistaken for half a power, so n√n has to fit better than
    /// another class by this much.
    const N_SQRT_N_PENALTY: f64 = 0.08;

    // A factor of log n adds 1 / ln n to the slope.
    let slope_of_log_factor = 1.0 / log_size.max(1.0);
    let power = |halves: u8| Candidate {
        class: Class::Power { halves, log: false },
        ideal_slope: f64::from(halves) / 2.0,
    };
    let power_times_log = |halves: u8| Candidate {
        class: Class::Power { halves, log: true },
        ideal_slope: f64::from(halves) / 2.0 + slope_of_log_factor,
    };
    let candidates = [
        power_times_log(0), // log n
        power(1),           // √n
        power(2),           // n
        power_times_log(2), // n log n
        power(3),           // n√n
        power(4),           // n²
        power_times_log(4), // n² log n
        power(6),           // n³
        power(8),           // n⁴
        power(10),          // n⁵
        power(12),          // n⁶
    ];

    let distance = |candidate: &Candidate| {
        let difference = (candidate.ideal_slope - slope).abs();
        if candidate.class == N_SQRT_N {
            difference + N_SQRT_N_PENALTY
        } else {
            difference
        }
    };
    candidates
        .into_iter()
        .min_by(|left, right| distance(left).total_cmp(&distance(right)))
        .expect("the list of candidates is not empty")
}

/// Returns the exponential class for a measured base. A base near a whole number from 2 to 9 counts
/// as that number, and any other base is rounded to tenths.
fn exponential_class(measured_base: f64) -> Class {
    /// The accepted ratios of the measured base to a whole base. A factor of n or n² beside an
    /// exponential raises the measured base by up to a fifth.
    const ACCEPTED_RATIOS: Range<f64> = 0.93..1.2;

    for whole_base in 2..=9 {
        if ACCEPTED_RATIOS.contains(&(measured_base / f64::from(whole_base))) {
            return Class::Exponential {
                base_in_tenths: whole_base * 10,
            };
        }
    }
    Class::Exponential {
        base_in_tenths: (measured_base * 10.0).round() as u32,
    }
}

/// Returns how far `measured_slope` may be from the candidate's ideal slope, for the samples still
/// to count as the candidate's class.
fn slope_tolerance(candidate: Candidate, measured_slope: f64) -> f64 {
    const USUAL_TOLERANCE: f64 = 0.25;
    /// Caches push a linear cost some way towards n√n, and noise pulls a quadratic cost towards it.
    const N_SQRT_N_TOLERANCE: f64 = 0.125;

    if candidate.class == N_SQRT_N {
        N_SQRT_N_TOLERANCE
    } else if measured_slope < candidate.ideal_slope {
        // Lower-order terms flatten a curve, and a higher power has more of those terms.
        USUAL_TOLERANCE.max(candidate.ideal_slope / 10.0)
    } else {
        USUAL_TOLERANCE
    }
}
