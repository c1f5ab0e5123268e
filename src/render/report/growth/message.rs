//! The sentences that say how a solution's time and memory grow.

use super::BYTES_PER_KIB;
use super::classes::describe_class;
use crate::render::{Invocation, text};
use crate::workflows::bench::growth::{Doubt, Growth, Prediction, StopReason};

const MILLIS_PER_SECOND: f64 = 1e3;
const MILLIS_PER_HOUR: f64 = 3600.0 * MILLIS_PER_SECOND;
const MILLIS_PER_DAY: f64 = 24.0 * MILLIS_PER_HOUR;
const MILLIS_PER_YEAR: f64 = 365.0 * MILLIS_PER_DAY;

/// Digits are of no use for a predicted time above this, so none are shown.
const THOUSAND_YEARS_IN_MILLIS: f64 = 1000.0 * MILLIS_PER_YEAR;

/// From this many times a limit on, a cost is only called "far over the limit".
const FAR_OVER_LIMIT_RATIO: f64 = 1e6;

/// A unit in which a prediction is shown.
struct Unit {
    name: &'static str,
    /// The size of the unit, in milliseconds, in instructions or in bytes.
    size: f64,
}

impl Unit {
    const fn new(name: &'static str, size: f64) -> Self {
        Self { name, size }
    }
}

const TIME_UNITS: [Unit; 5] = [
    Unit::new("ms", 1.0),
    Unit::new("s", MILLIS_PER_SECOND),
    Unit::new("hours", MILLIS_PER_HOUR),
    Unit::new("days", MILLIS_PER_DAY),
    Unit::new("years", MILLIS_PER_YEAR),
];

const COUNT_UNITS: [Unit; 4] = [
    Unit::new("thousand", 1e3),
    Unit::new("million", 1e6),
    Unit::new("billion", 1e9),
    Unit::new("trillion", 1e12),
];

/// Digits are of no use for a predicted count of instructions above this, so none are shown.
const MILLION_TRILLION: f64 = 1e18;

const MEMORY_UNITS: [Unit; 2] = [
    Unit::new("MiB", 1024.0 * 1024.0),
    Unit::new("GiB", 1024.0 * 1024.0 * 1024.0),
];

/// Returns up to five lines: about the time, the instructions, the memory, the inputs, and why the
/// measuring stopped.
pub(super) fn describe_growth(growth: &Growth, invocation: &Invocation) -> String {
    let optional_lines = [
        describe_time(growth),
        describe_instructions(growth),
        describe_memory(growth),
        describe_varying_inputs(growth),
        describe_stop(growth, invocation),
    ];
    let lines: Vec<String> = optional_lines.into_iter().flatten().collect();
    lines.join("\n")
}

/// Returns how the time grows, and what it is at the target size. Returns `None` if no size was
/// measured.
fn describe_time(growth: &Growth) -> Option<String> {
    let largest_size = growth.points.last()?.size;
    // The counts name the class, and the times must not name another beside it.
    if growth.instructions.is_some() {
        return Some(format!("time: {}", describe_time_at_target(growth)));
    }
    let trend = match growth.time.class {
        Ok(class) => format!("time {}", describe_class(class)),
        Err(doubt) => format!(
            "cannot tell how time grows: {}",
            describe_doubt(doubt, largest_size, growth.time.exponent)?
        ),
    };
    Some(format!("{trend}; {}", describe_time_at_target(growth)))
}

/// Returns how the count of instructions grows, and what it is at the target size. Returns `None` if
/// no size was counted.
fn describe_instructions(growth: &Growth) -> Option<String> {
    let fit = growth.instructions?;
    let trend = match fit.class {
        Ok(class) => format!("the count of instructions {}", describe_class(class)),
        Err(doubt) => {
            let cause = match doubt {
                Doubt::TooCheap | Doubt::TooNarrow => "the counted sizes differ too little".into(),
                Doubt::Scattered => "the counts follow no smooth curve".into(),
                Doubt::Leap | Doubt::BetweenClasses => {
                    describe_doubt(doubt, growth.points.last()?.size, fit.exponent)?
                }
            };
            format!("cannot tell how the count of instructions grows: {cause}")
        }
    };

    let amount = if let Some(count) = growth.instructions_at_target() {
        format!("counted {}", text::thousands(count as usize))
    } else {
        match fit.predict(growth.target_size) {
            None => return Some(trend),
            Some(count) if count.likely > MILLION_TRILLION => {
                "predicted over a million trillion".into()
            }
            Some(count) => format!("predicted {}", describe_prediction(count, &COUNT_UNITS)),
        }
    };
    let size = text::thousands(growth.target_size);
    Some(format!("{trend}; {amount} at size {size}"))
}

/// Returns why the measured times fit no complexity class. `largest_size` is the largest size that
/// was measured, and `slope` is the slope of the times on logarithmic axes. Returns `None` for
/// `Doubt::BetweenClasses` without a slope, since that sentence has to name the slope.
fn describe_doubt(doubt: Doubt, largest_size: usize, slope: Option<f64>) -> Option<String> {
    let largest = text::thousands(largest_size);
    Some(match doubt {
        Doubt::TooCheap => format!("too few sizes up to {largest} take long enough to measure"),
        Doubt::TooNarrow => "the sizes that take long enough are too close together".into(),
        Doubt::Scattered => "the times follow no smooth curve".into(),
        Doubt::Leap => format!("the time jumps after size {largest}"),
        Doubt::BetweenClasses => format!(
            "the slope of {:.2} matches no common complexity class",
            slope?
        ),
    })
}

/// Returns the time at the target size, as measured or else as predicted.
fn describe_time_at_target(growth: &Growth) -> String {
    let size = text::thousands(growth.target_size);
    let limit = growth.limits.time;
    if let Some(point) = growth.point_at_target() {
        let time = text::time(point.cpu);
        let share = describe_share_of_limit(point.cpu.div_duration_f64(limit));
        return format!("measured {time} at size {size}, {share}");
    }

    let Some(millis) = growth.time.predict(growth.target_size) else {
        return format!("nothing is predicted for size {size}");
    };
    if millis.likely > THOUSAND_YEARS_IN_MILLIS {
        return format!("predicted over a thousand years at size {size}");
    }
    let time = describe_prediction(millis, &TIME_UNITS);
    let limit_millis = limit.as_secs_f64() * MILLIS_PER_SECOND;
    let share = describe_share_of_limit(millis.likely / limit_millis);
    format!("predicted {time} at size {size}, {share}")
}

/// Returns how the memory grows, and what it is at the target size. Returns `None` if there is
/// neither a measurement nor a prediction for that size.
fn describe_memory(growth: &Growth) -> Option<String> {
    let opening = match growth.memory.class {
        Ok(class) => format!("memory {};", describe_class(class)),
        Err(_) => "memory".into(),
    };
    let limit = growth.limits.memory as f64;
    if let Some(peak) = growth.point_at_target().and_then(|point| point.peak) {
        let amount = text::kib_as_mib(peak / BYTES_PER_KIB);
        let share = describe_share_of_limit(peak as f64 / limit);
        return Some(format!("{opening} measured {amount}, {share}"));
    }

    let bytes = growth.memory.predict(growth.target_size)?;
    let ratio = bytes.likely / limit;
    let share = describe_share_of_limit(ratio);
    if ratio < FAR_OVER_LIMIT_RATIO {
        let amount = describe_prediction(bytes, &MEMORY_UNITS);
        Some(format!("{opening} predicted {amount}, {share}"))
    } else {
        Some(format!("{opening} predicted {share}"))
    }
}

/// Returns a remark if the generator's inputs of one size differ much in length.
fn describe_varying_inputs(growth: &Growth) -> Option<String> {
    if !growth.input_lengths_vary {
        return None;
    }
    let remark = "inputs of one size vary in length, so casebook timed the longest of several, and \
                  estimated its size from its length";
    Some(remark.into())
}

/// Returns why no larger size was measured. Returns `None` if nothing failed and the sizes were
/// enough: they reach the target size, and they decide how the time grows.
fn describe_stop(growth: &Growth, invocation: &Invocation) -> Option<String> {
    let largest_size = growth.points.last().map_or(0, |point| point.size);
    let has_enough_sizes =
        largest_size >= growth.target_size && growth.deciding_fit().class.is_ok();
    let largest = text::thousands(largest_size);
    let description = match &growth.stop {
        // Size 0 stands for a failure before the first run, such as a compile error.
        StopReason::Failed { size: 0, reason } => invocation.describe_reason(reason),
        StopReason::Failed { size, reason } => format!(
            "{} at size {}: {}",
            reason.verdict(),
            text::thousands(*size),
            invocation.describe_reason(reason)
        ),
        StopReason::Stalled { size, timeout } => format!(
            "at size {} the solution was still running after {}, {}",
            text::thousands(*size),
            text::time(*timeout),
            describe_share_of_limit(timeout.div_duration_f64(growth.limits.time))
        ),
        StopReason::Reached | StopReason::Budget | StopReason::InputTooLarge
            if has_enough_sizes =>
        {
            return None;
        }
        StopReason::Reached => format!("measured up to size {largest}, the generator's `max_size`"),
        StopReason::Budget => {
            format!("measured up to size {largest}; raise `--budget` to measure larger sizes")
        }
        StopReason::InputTooLarge => {
            format!(
                "measured up to size {largest}, where the input is already as large as on any judge"
            )
        }
    };
    Some(description)
}

/// Returns a text such as `about 41 s (30 to 55)`, in the largest unit that the likeliest value
/// fills. `units` starts with the smallest unit.
fn describe_prediction(prediction: Prediction, units: &[Unit]) -> String {
    let largest_filled = units.iter().rfind(|unit| unit.size <= prediction.likely);
    let unit = largest_filled.unwrap_or(&units[0]);
    format!(
        "about {} {} ({} to {})",
        two_significant_digits(prediction.likely / unit.size),
        unit.name,
        two_significant_digits(prediction.low / unit.size),
        two_significant_digits(prediction.high / unit.size)
    )
}

/// Returns `45% of the limit`, `3.2 times the limit` or `far over the limit`. `ratio` is a cost
/// divided by its limit.
fn describe_share_of_limit(ratio: f64) -> String {
    if ratio < 2.0 {
        format!("{} of the limit", text::percent(ratio))
    } else if ratio < FAR_OVER_LIMIT_RATIO {
        format!("{} times the limit", two_significant_digits(ratio))
    } else {
        "far over the limit".into()
    }
}

/// Returns a number rounded to two significant digits, since a prediction is no more exact.
fn two_significant_digits(number: f64) -> String {
    let second_digit_value = 10_f64.powf(number.log10().floor() - 1.0);
    let rounded = (number / second_digit_value).round() * second_digit_value;
    if rounded >= 10.0 {
        text::thousands(rounded as usize)
    } else if rounded >= 1.0 {
        format!("{rounded:.1}")
    } else {
        format!("{rounded:.2}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prediction_has_two_digits_in_the_unit_of_its_likeliest_value() {
        let millis = Prediction {
            low: 29_950.0,
            likely: 41_234.0,
            high: 1_554_000.0,
        };
        assert_eq!(
            describe_prediction(millis, &TIME_UNITS),
            "about 41 s (30 to 1,600)"
        );
    }
}
