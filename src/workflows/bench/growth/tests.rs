//! Tests of the choice of sizes and of the predictions, on exact times.

use super::*;

const QUADRATIC: Class = Class::Power {
    halves: 4,
    log: false,
};

/// Returns the point of a solution that takes 0.3 ms to start, and 1 ns for each pair of items.
fn quadratic_point(size: usize) -> Point {
    Point {
        size,
        input_bytes: 10,
        cpu: Duration::from_micros(300) + Duration::from_nanos((size as u64).pow(2)),
        peak: None,
        instructions: None,
    }
}

/// Returns the sweep of a quadratic solution whose budget ends once a run has taken four seconds.
/// The sizes are chosen as in a real sweep.
fn quadratic_sweep() -> SweepResult {
    let mut largest = quadratic_point(1);
    let mut points = vec![largest];
    while largest.cpu < Duration::from_secs(4) {
        let times: Vec<Sample> = points.iter().map(|point| point.time_sample()).collect();
        let significant = fit::significant_samples(&times, time_noise_ms());
        largest = quadratic_point(sizes::size_with_double_time(largest.size, &significant));
        points.push(largest);
    }
    SweepResult {
        points,
        stop: StopReason::Budget,
        input_lengths_vary: false,
        timed_out: None,
    }
}

#[test]
fn the_size_doubles_at_first_and_the_time_doubles_in_the_end() {
    let points = quadratic_sweep().points;

    let first_sizes: Vec<usize> = points[..9].iter().map(|point| point.size).collect();
    assert_eq!(first_sizes, [1, 2, 4, 8, 16, 32, 64, 128, 256]);

    let last_time = points[points.len() - 1].cpu;
    let previous_time = points[points.len() - 2].cpu;
    let time_ratio = last_time.div_duration_f64(previous_time);
    assert!((1.95..2.05).contains(&time_ratio), "{time_ratio}");
}

#[test]
fn a_size_far_beyond_the_budget_is_predicted() {
    let (time_fit, stop) = fit_time(&quadratic_sweep());
    assert!(matches!(stop, StopReason::Budget));
    assert_eq!(time_fit.class, Ok(QUADRATIC));

    let truth = quadratic_point(50_000_000).time_sample();
    let prediction = time_fit.curve.unwrap().predict(truth.size);
    let error_share = (prediction.likely / truth.cost - 1.0).abs();
    assert!(error_share < 0.01, "{prediction:?} for {truth:?}");
}

#[test]
fn a_timeout_is_a_leap_only_if_the_fit_does_not_explain_it() {
    let mut sweep = quadratic_sweep();
    // The fit predicts 40 seconds for this size.
    let size = 200_000;

    let timeout = Duration::from_secs(30);
    sweep.timed_out = Some(TimedOutRun { size, timeout });
    let (time_fit, stop) = fit_time(&sweep);
    assert_eq!(time_fit.class, Ok(QUADRATIC));
    assert!(matches!(stop, StopReason::Budget));

    let timeout = Duration::from_secs(300);
    sweep.timed_out = Some(TimedOutRun { size, timeout });
    let (time_fit, stop) = fit_time(&sweep);
    assert_eq!(time_fit.class, Err(Doubt::Leap));
    assert!(time_fit.curve.is_none());
    assert!(matches!(stop, StopReason::Stalled { size: 200_000, .. }));
}

#[test]
fn the_widest_gap_is_filled_first() {
    assert_eq!(sizes::middle_of_widest_gap(&[50, 100, 400, 800]), Some(200));
    assert_eq!(sizes::middle_of_widest_gap(&[100, 200, 400]), Some(141));
    assert_eq!(sizes::middle_of_widest_gap(&[1, 2, 3]), None);
    assert_eq!(sizes::middle_of_widest_gap(&[1000, 1050]), None);
}
