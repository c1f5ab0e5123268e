//! Tests of the fit on exact data. Costs are milliseconds, and a step takes one nanosecond.

use super::*;

const NOISE_MS: f64 = 0.25;
const MS_PER_STEP: f64 = 1e-6;

/// Gives the number of steps that an algorithm takes at a size.
type StepCount = fn(f64) -> f64;

fn power(halves: u8) -> Class {
    Class::Power { halves, log: false }
}

fn power_times_log(halves: u8) -> Class {
    Class::Power { halves, log: true }
}

/// Returns the time of a program that takes 0.2 ms to start, and then takes `steps` steps.
fn time_ms(steps: f64) -> f64 {
    0.2 + steps * MS_PER_STEP
}

/// Returns exact times at sizes that start at 1 and grow by `size_factor`, until the time reaches
/// one second or the size reaches 10¹².
fn exact_samples(size_factor: f64, steps: impl Fn(f64) -> f64) -> Vec<Sample> {
    let mut samples = Vec::new();
    let mut size = 1.0;
    loop {
        let cost = time_ms(steps(size));
        if size >= 1e12 || cost >= 1e3 {
            return samples;
        }
        samples.push(Sample { size, cost });
        size = (size * size_factor).ceil();
    }
}

/// Checks that exact samples give the `expected` class, and a good prediction for a larger size.
#[track_caller]
fn assert_class_and_prediction(expected: Class, size_factor: f64, steps: StepCount) {
    let samples = exact_samples(size_factor, steps);
    let fit = fit(&samples, NOISE_MS);
    assert_eq!(fit.class, Ok(expected), "{fit:?}");

    let largest_size = samples[samples.len() - 1].size;
    let larger_size = match expected {
        Class::Power { .. } => largest_size * 10.0,
        Class::Exponential { .. } | Class::Factorial => largest_size + 3.0,
    };
    let Prediction { low, likely, high } = fit.curve.unwrap().predict(larger_size);
    let truth = time_ms(steps(larger_size));
    assert!(low < truth && truth < high, "{low} to {high} for {truth}");
    assert!((likely / truth).ln().abs() < 0.15, "{likely} for {truth}");
}

#[test]
fn exact_samples_give_their_class_and_a_good_prediction() {
    assert_class_and_prediction(power(0), 2.0, |_| 9e6);
    assert_class_and_prediction(power_times_log(0), 2.0, |n| 1e6 * n.log2());
    assert_class_and_prediction(power(1), 2.0, |n| 50.0 * n.sqrt());
    assert_class_and_prediction(power(2), 2.0, |n| 5.0 * n);
    assert_class_and_prediction(power_times_log(2), 2.0, |n| n * n.log2());
    assert_class_and_prediction(power(3), 1.6, |n| n * n.sqrt());
    assert_class_and_prediction(power(4), 1.4, |n| n * n + 20.0 * n);
    assert_class_and_prediction(power_times_log(4), 1.4, |n| n * n * n.log2());
    assert_class_and_prediction(power(6), 1.3, |n| n.powi(3));
    assert_class_and_prediction(power(8), 1.2, |n| n.powi(4));
    assert_class_and_prediction(Class::Exponential { base_in_tenths: 20 }, 1.01, |n| {
        n * n.exp2()
    });
    assert_class_and_prediction(Class::Exponential { base_in_tenths: 16 }, 1.01, |n| {
        1.618_f64.powf(n)
    });
    assert_class_and_prediction(Class::Factorial, 1.01, |n| 10.0 * factorial(n));
}

fn factorial(n: f64) -> f64 {
    (1..=n as u32).map(f64::from).product()
}

/// Checks that samples up to `largest_size` give the `expected` class, and that the prediction for
/// ten times that size is no lower than the truth, and less than 30% higher.
#[track_caller]
fn assert_class_and_no_underestimate(expected: Class, largest_size: f64, steps: StepCount) {
    let sample_at = |size: f64| Sample {
        size,
        cost: 0.1 + steps(size) * MS_PER_STEP,
    };
    let mut samples = vec![sample_at(1.0)];
    for steps_below_largest in (0..12).rev() {
        let size = largest_size / 1.25_f64.powi(steps_below_largest);
        samples.push(sample_at(size.round()));
    }

    let fit = fit(&samples, NOISE_MS);
    assert_eq!(fit.class, Ok(expected), "{fit:?}");

    let truth = sample_at(10.0 * largest_size);
    let prediction = fit.curve.unwrap().predict(truth.size);
    assert!(prediction.low < truth.cost, "{prediction:?} for {truth:?}");
    assert!(
        (truth.cost..1.3 * truth.cost).contains(&prediction.likely),
        "{prediction:?} for {truth:?}"
    );
}

#[test]
fn lower_order_terms_neither_hide_the_class_nor_lower_the_prediction() {
    // This algorithm reads its input slowly, and then looks at all pairs.
    assert_class_and_no_underestimate(power(4), 1e4, |n| 0.1 * n * (n + 700.0));
    // In these algorithms, starting the innermost loop costs as much as several of its iterations.
    assert_class_and_no_underestimate(power(6), 300.0, |n| 0.1 * n * n * (n + 70.0));
    assert_class_and_no_underestimate(power(8), 50.0, |n| 2.0 * n.powi(3) * (n + 13.0));
}

#[test]
fn samples_within_the_noise_are_too_cheap() {
    assert_eq!(fit(&[], NOISE_MS).class, Err(Doubt::TooCheap));

    let quadratic = exact_samples(2.0, |n| n * n);
    assert_eq!(fit(&quadratic[..8], NOISE_MS).class, Err(Doubt::TooCheap));
}

#[test]
fn sizes_that_lie_close_together_are_too_narrow() {
    let sample = |size, cost| Sample { size, cost };
    let samples = [
        sample(1.0, 0.2),
        sample(90.0, 9.0),
        sample(93.0, 9.3),
        sample(96.0, 9.6),
        sample(99.0, 9.9),
    ];
    assert_eq!(fit(&samples, NOISE_MS).class, Err(Doubt::TooNarrow));
}

#[test]
fn an_unusual_exponent_is_between_classes() {
    for exponent in [1.35, 1.69, 2.6, 3.5] {
        let samples = exact_samples(1.4, |n| n.powf(exponent));
        let class = fit(&samples, NOISE_MS).class;
        assert_eq!(class, Err(Doubt::BetweenClasses), "{exponent}");
    }
}

#[test]
fn costs_that_jump_up_and_down_are_scattered() {
    // Every second size is nine times as slow.
    let steps = |n: f64| if n.log2() % 2.0 == 0.0 { 9.0 * n } else { n };
    let samples = exact_samples(2.0, steps);
    assert_eq!(fit(&samples, NOISE_MS).class, Err(Doubt::Scattered));
}
