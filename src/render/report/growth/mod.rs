//! The report of `bench --growth`: what was measured and predicted for each solution.

mod classes;
mod message;

use std::time::Duration;

use serde::Serialize;

use self::classes::json_name;
use crate::model::millis;
use crate::render::Invocation;
use crate::workflows::bench::growth::{Growth, Point, Prediction};

const BYTES_PER_KIB: u64 = 1024;

/// One entry of `growth` in a JSON report. Other programs rely on the names of these fields.
#[derive(Serialize)]
pub(crate) struct GrowthReport {
    pub problem: String,
    pub solution: String,
    /// How the time grows, as in `n log n`, or with `--instructions` how the count grows. This is
    /// `None` if the data do not decide.
    pub class: Option<String>,
    /// The slope of that growth on logarithmic axes.
    pub exponent: Option<f64>,
    /// The target size, which the predictions and `measured_ms` are for.
    pub predicted_size: usize,
    pub predicted_ms: Option<f64>,
    pub predicted_low_ms: Option<f64>,
    pub predicted_high_ms: Option<f64>,
    #[serde(with = "millis")]
    pub measured_ms: Option<Duration>,
    #[serde(with = "millis")]
    pub time_limit_ms: Option<Duration>,
    pub predicted_instructions: Option<f64>,
    pub predicted_low_instructions: Option<f64>,
    pub predicted_high_instructions: Option<f64>,
    pub measured_instructions: Option<u64>,
    pub memory_class: Option<String>,
    pub predicted_peak_kib: Option<u64>,
    pub memory_limit_kib: u64,
    pub points: Vec<PointReport>,
    /// Lines for people: about time, about memory, and about whatever else affects the result.
    pub message: String,
    #[serde(skip)]
    pub growth: Growth,
}

/// What was measured at one size, as a JSON report has it.
#[derive(Serialize)]
pub(crate) struct PointReport {
    size: usize,
    input_bytes: u64,
    #[serde(with = "millis")]
    cpu_ms: Option<Duration>,
    peak_kib: Option<u64>,
    instructions: Option<u64>,
}

impl PointReport {
    fn new(point: &Point) -> Self {
        Self {
            size: point.size,
            input_bytes: point.input_bytes,
            cpu_ms: Some(point.cpu),
            peak_kib: point.peak.map(|bytes| bytes / BYTES_PER_KIB),
            instructions: point.instructions,
        }
    }
}

/// Replaces infinity, which JSON cannot hold, with the largest finite number.
fn without_infinity(prediction: Prediction) -> Prediction {
    Prediction {
        low: prediction.low.min(f64::MAX),
        likely: prediction.likely.min(f64::MAX),
        high: prediction.high.min(f64::MAX),
    }
}

impl GrowthReport {
    /// Returns the report of one solution. `invocation` is for commands that the message suggests.
    pub(super) fn new(growth: &Growth, invocation: &Invocation) -> Self {
        let time = growth
            .time
            .predict(growth.target_size)
            .map(without_infinity);
        let instructions = growth
            .instructions
            .and_then(|fit| fit.predict(growth.target_size))
            .map(without_infinity);
        let memory = growth
            .memory
            .predict(growth.target_size)
            .map(without_infinity);
        Self {
            problem: growth.heading.problem.clone(),
            solution: growth.heading.solution.clone(),
            class: growth.deciding_fit().class.ok().map(json_name),
            exponent: growth.deciding_fit().exponent,
            predicted_size: growth.target_size,
            predicted_ms: time.map(|millis| millis.likely),
            predicted_low_ms: time.map(|millis| millis.low),
            predicted_high_ms: time.map(|millis| millis.high),
            measured_ms: growth.point_at_target().map(|point| point.cpu),
            time_limit_ms: Some(growth.limits.time),
            predicted_instructions: instructions.map(|count| count.likely.round()),
            predicted_low_instructions: instructions.map(|count| count.low.round()),
            predicted_high_instructions: instructions.map(|count| count.high.round()),
            measured_instructions: growth.instructions_at_target(),
            memory_class: growth.memory.class.ok().map(json_name),
            predicted_peak_kib: memory.map(|bytes| bytes.likely as u64 / BYTES_PER_KIB),
            memory_limit_kib: growth.limits.memory / BYTES_PER_KIB,
            points: growth.points.iter().map(PointReport::new).collect(),
            message: message::describe_growth(growth, invocation),
            growth: growth.clone(),
        }
    }

    /// Returns the share of the time limit that the solution needs at the target size, as measured
    /// or else as predicted. Returns `None` if there is neither a measurement nor a prediction.
    pub(crate) fn share_of_time_limit(&self) -> Option<f64> {
        // A run that casebook stopped for taking too long was over the limit by an unknown amount,
        // so it counts as exactly the limit.
        if self.growth.has_stalled() {
            return Some(1.0);
        }
        let millis = match self.measured_ms {
            Some(measured) => measured.as_secs_f64() * 1e3,
            None => self.predicted_ms?,
        };
        Some(millis / self.growth.limits.time.as_secs_f64() / 1e3)
    }
}
