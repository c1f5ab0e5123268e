//! Tells how a cost grows from its values at several sizes, and how far that can be trusted.
//!
//! The cheapest value is taken for what any run costs. Of the rest, only the largest sizes count,
//! since lesser terms show at the others. On logarithmic axes a power is a straight line, and its slope
//! names the class.

/// How many sizes a slope needs.
pub(super) const ENOUGH: usize = 4;

/// A cost is this many times the least that counts, at most.
const REACH: f64 = 64.0;

/// No power is steeper. An exponential cost that can be measured has a slope of over 10.
const STEEPEST: f64 = 6.5;

/// A cost that has not stirred by this size would have, if it were linear.
const LARGE: f64 = 1e5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    /// `n` to the power of so many halves, and with `log`, times `log n`.
    Power {
        halves: u8,
        log: bool,
    },
    /// With its base in tenths.
    Exponential(u32),
    Factorial,
}

/// Why the data name no class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Doubt {
    /// Too few sizes cost enough to be told from noise.
    TooCheap,
    /// Those that do lie too close together.
    TooNarrow,
    Scattered,
    /// The slope is that of no class.
    Between,
    /// A larger size took far longer than these suggest.
    Leap,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Fit {
    pub class: Result<Class, Doubt>,
    /// The slope on logarithmic axes.
    pub exponent: Option<f64>,
    pub curve: Option<Curve>,
}

/// The logarithm of the cost above `floor`, as a line over some measure of the size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Curve {
    floor: f64,
    measure: fn(f64) -> f64,
    /// A point of the line, among the largest sizes.
    anchor: (f64, f64),
    slope: f64,
    /// How far off the slope may be, and any one value.
    slope_error: f64,
    error: f64,
    /// The smallest size that it was fitted to.
    pub from: f64,
}

impl Curve {
    /// The least, the likeliest and the most that it comes to at `size`.
    pub(crate) fn at(&self, size: f64) -> [f64; 3] {
        let distance = (self.measure)(size) - self.anchor.0;
        let error = self.error + self.slope_error * distance.abs();
        [-error, 0.0, error]
            .map(|off| self.floor + (self.anchor.1 + self.slope * distance + off).exp())
    }
}

/// A line by least squares.
struct Line {
    slope: f64,
    slope_error: f64,
    /// The typical distance of a point from it.
    scatter: f64,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn centre(points: &[(f64, f64)]) -> (f64, f64) {
    (
        mean(points.iter().map(|it| it.0)),
        mean(points.iter().map(|it| it.1)),
    )
}

impl Line {
    fn through(points: &[(f64, f64)]) -> Self {
        let (x, y) = centre(points);
        let spread: f64 = points.iter().map(|it| (it.0 - x).powi(2)).sum();
        let slope = points.iter().map(|it| (it.0 - x) * (it.1 - y)).sum::<f64>() / spread;
        let misses: f64 = points
            .iter()
            .map(|it| (it.1 - y - slope * (it.0 - x)).powi(2))
            .sum();
        let scatter = (misses / (points.len() - 2) as f64).sqrt();
        Self {
            slope,
            slope_error: scatter / spread.sqrt(),
            scatter,
        }
    }
}

pub(super) fn slope(points: &[(f64, f64)]) -> f64 {
    Line::through(points).slope
}

/// By Stirling's formula.
fn log_factorial(n: f64) -> f64 {
    (n + 0.5) * n.ln() - n
}

/// The sizes that cost enough above the cheapest to count, with that excess; and the cheapest cost.
pub(super) fn telling(points: &[(f64, f64)], noise: f64) -> (Vec<(f64, f64)>, f64) {
    let floor = points.iter().map(|it| it.1).fold(f64::INFINITY, f64::min);
    let excess = points.iter().map(|&(size, cost)| (size, cost - floor));
    let mut tail = Vec::from_iter(excess.rev().take_while(|it| it.1 > noise.max(floor / 2.0)));
    let near = tail
        .iter()
        .take_while(|it| it.1 * REACH >= tail[0].1 && it.0 * it.0 >= tail[0].0)
        .count();
    tail.truncate(near.max(ENOUGH));
    tail.reverse();
    (tail, floor)
}

/// `points` are sizes and costs, by size. Costs that differ by less than `noise` are alike.
pub(crate) fn fit(points: &[(f64, f64)], noise: f64) -> Fit {
    let (tail, floor) = telling(points, noise);
    let undecided = |doubt, exponent| Fit {
        class: Err(doubt),
        exponent,
        curve: None,
    };
    let (Some(&(smallest, _)), Some(&(largest, last))) = (points.first(), points.last()) else {
        return undecided(Doubt::TooCheap, None);
    };
    let is_flat = tail.is_empty() && last - floor <= noise.max(floor / 5.0);
    if is_flat && (largest >= LARGE || (floor > 20.0 * noise && largest >= 50.0 * smallest)) {
        let anchor = (0.0, mean(points.iter().map(|it| it.1)).ln());
        let (measure, from) = ((|_| 0.0) as fn(f64) -> f64, smallest);
        let curve = Curve {
            floor: 0.0,
            measure,
            anchor,
            slope: 0.0,
            slope_error: 0.0,
            error: 0.4,
            from,
        };
        return Fit {
            class: Ok(Class::Power {
                halves: 0,
                log: false,
            }),
            exponent: Some(0.0),
            curve: Some(curve),
        };
    }
    let over =
        |measure: fn(f64) -> f64| Vec::from_iter(tail.iter().map(|it| (measure(it.0), it.1.ln())));
    let exponent = (tail.len() >= 3).then(|| Line::through(&over(f64::ln)).slope);
    // A factorial cost gets from noise to seconds in three steps.
    let Some(exponent) = exponent.filter(|&it| tail.len() >= ENOUGH || it > STEEPEST) else {
        return undecided(Doubt::TooCheap, None);
    };
    let (first, last) = (tail[0], tail[tail.len() - 1]);
    if last.0 < 2.5 * first.0 && last.1 < 8.0 * first.1 {
        return undecided(Doubt::TooNarrow, None);
    }

    let factorial = Line::through(&over(log_factorial)).slope;
    let measure = match exponent {
        ..STEEPEST => f64::ln,
        _ if (0.85..1.25).contains(&factorial) && last.0 >= 8.0 => log_factorial,
        _ => std::convert::identity,
    };
    let (seen, middle) = (over(measure), (first.0.ln() + last.0.ln()) / 2.0);
    let line = Line::through(&seen);
    let (class, ideal) = match exponent {
        ..STEEPEST => nearest_power(exponent, middle),
        _ if measure(9.0) != 9.0 => (Class::Factorial, 1.0),
        _ => (exponential(line.slope.exp()), line.slope),
    };
    let off = (line.slope - ideal).abs();
    let leeway = match class {
        // Caches take a linear cost some way towards this, and noise a quadratic one.
        Class::Power { halves: 3, .. } => 0.125,
        // Lesser terms flatten a curve, and a higher power has more of them.
        _ if line.slope < ideal => f64::max(0.25, ideal / 10.0),
        _ => 0.25,
    };
    let class = match () {
        () if line.scatter > 0.35 || (exponent < STEEPEST && line.slope_error > 0.15) => {
            Err(Doubt::Scattered)
        }
        () if off > leeway => Err(Doubt::Between),
        () => Ok(class),
    };
    // Lesser terms fade at larger sizes, while caches go on steepening a curve for a while.
    let slope = if class.is_ok() {
        ideal.max((line.slope + ideal) / 2.0)
    } else {
        line.slope
    };
    let (anchor, from) = (centre(&seen[seen.len() - 2..]), first.0);
    let (slope_error, error) = (
        off / 2.0 + 2.0 * line.slope_error + 0.04 * slope.abs(),
        0.1 + line.scatter,
    );
    let curve = Curve {
        floor,
        measure,
        anchor,
        slope,
        slope_error,
        error,
        from,
    };
    Fit {
        class,
        exponent: Some(exponent),
        curve: (class != Err(Doubt::Scattered)).then_some(curve),
    }
}

/// The class whose slope is nearest, and that slope, where `log_size` is the logarithm of the size.
fn nearest_power(slope: f64, log_size: f64) -> (Class, f64) {
    // Half a power is too easily mistaken for the work of a cache, so it has to fit better.
    let classes = [
        (0, true),
        (1, false),
        (2, false),
        (2, true),
        (3, false),
        (4, false),
        (4, true),
        (6, false),
        (8, false),
        (10, false),
        (12, false),
    ];
    let slopes = classes.map(|(halves, log)| {
        (
            halves,
            log,
            f64::from(halves) / 2.0 + f64::from(log) / log_size.max(1.0),
        )
    });
    let distance = |it: &(u8, bool, f64)| (it.2 - slope).abs() + if it.0 == 3 { 0.08 } else { 0.0 };
    let (halves, log, own) = slopes
        .into_iter()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap_or_default();
    (Class::Power { halves, log }, own)
}

/// A factor of `n` or `n²` beside an exponential raises the base that is seen by up to a fifth.
fn exponential(base: f64) -> Class {
    let whole = (2..10).find(|&whole| (0.93..1.2).contains(&(base / f64::from(whole))));
    Class::Exponential(whole.map_or((base * 10.0).round() as u32, |whole| whole * 10))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOISE: f64 = 0.25;

    /// Milliseconds at sizes that grow by `factor`, until a second or size 10¹² is reached.
    fn exact(factor: f64, steps: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
        let sizes = std::iter::successors(Some(1.0_f64), |size| Some((size * factor).ceil()));
        sizes
            .map(|size| (size, 0.2 + steps(size) * 1e-6))
            .take_while(|it| it.0 < 1e12 && it.1 < 1e3)
            .collect()
    }

    #[test]
    fn exact_data_give_their_class_and_their_future() {
        let power = |halves, log| Class::Power { halves, log };
        type Steps = fn(f64) -> f64;
        let all: [(Class, f64, Steps); 13] = [
            (power(0, false), 2.0, |_| 9e6),
            (power(0, true), 2.0, |n| 1e6 * n.log2()),
            (power(1, false), 2.0, |n| 50.0 * n.sqrt()),
            (power(2, false), 2.0, |n| 5.0 * n),
            (power(2, true), 2.0, |n| n * n.log2()),
            (power(3, false), 1.6, |n| n * n.sqrt()),
            (power(4, false), 1.4, |n| n * n + 20.0 * n),
            (power(4, true), 1.4, |n| n * n * n.log2()),
            (power(6, false), 1.3, |n| n.powi(3)),
            (power(8, false), 1.2, |n| n.powi(4)),
            (Class::Exponential(20), 1.01, |n| n * n.exp2()),
            (Class::Exponential(16), 1.01, |n| 1.618_f64.powf(n)),
            (Class::Factorial, 1.01, |n| {
                10.0 * (1..=n as u32).map(f64::from).product::<f64>()
            }),
        ];
        for (class, factor, steps) in all {
            let points = exact(factor, steps);
            let fit = fit(&points, NOISE);
            assert_eq!(fit.class, Ok(class), "{fit:?}");
            let size = points[points.len() - 1].0;
            let size = if factor > 1.1 {
                size * 10.0
            } else {
                size + 3.0
            };
            let ([low, likely, high], truth) =
                (fit.curve.unwrap().at(size), 0.2 + steps(size) * 1e-6);
            assert!(
                low < truth && truth < high && (likely / truth).ln().abs() < 0.15,
                "{class:?}: {likely} for {truth}"
            );
        }
    }

    #[test]
    fn lesser_terms_neither_hide_a_class_nor_flatten_its_future() {
        type Steps = fn(f64) -> f64;
        // Pairs after a slow reading of the input, and loops whose start costs several of their turns.
        let all: [(u8, f64, Steps); 3] = [
            (4, 1e4, |n| 0.1 * n * (n + 700.0)),
            (6, 300.0, |n| 0.1 * n * n * (n + 70.0)),
            (8, 50.0, |n| 2.0 * n.powi(3) * (n + 13.0)),
        ];
        for (halves, largest, steps) in all {
            let cost = |size| 0.1 + steps(size) * 1e-6;
            let sizes = (0..12)
                .rev()
                .map(|step| (largest / 1.25_f64.powi(step)).round());
            let points = Vec::from_iter([1.0].into_iter().chain(sizes).map(|it| (it, cost(it))));
            let fit = fit(&points, NOISE);
            assert_eq!(
                fit.class,
                Ok(Class::Power { halves, log: false }),
                "{fit:?}"
            );
            let ([low, likely, _], truth) =
                (fit.curve.unwrap().at(10.0 * largest), cost(10.0 * largest));
            assert!(
                low < truth && (truth..1.3 * truth).contains(&likely),
                "{likely} for {truth}"
            );
        }
    }

    #[test]
    fn data_that_do_not_decide_say_why() {
        let class = |points: &[(f64, f64)]| fit(points, NOISE).class;
        assert_eq!(class(&[]), Err(Doubt::TooCheap));
        assert_eq!(class(&exact(2.0, |n| n * n)[..8]), Err(Doubt::TooCheap));
        assert_eq!(
            class(&[
                (1.0, 0.2),
                (90.0, 9.0),
                (93.0, 9.3),
                (96.0, 9.6),
                (99.0, 9.9)
            ]),
            Err(Doubt::TooNarrow)
        );
        for power in [1.35, 1.69, 2.6, 3.5] {
            assert_eq!(
                class(&exact(1.4, |n| n.powf(power))),
                Err(Doubt::Between),
                "{power}"
            );
        }
        let erratic = exact(2.0, |n| n * if n.log2() % 2.0 == 0.0 { 9.0 } else { 1.0 });
        assert_eq!(class(&erratic), Err(Doubt::Scattered));
    }
}
