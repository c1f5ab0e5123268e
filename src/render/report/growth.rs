//! The words, the table and the JSON of `bench --growth`.

use std::time::Duration;

use serde::Serialize;

use crate::model::millis;
use crate::render::{Invocation, text};
use crate::workflows::bench::growth::{Class, Doubt, Fit, Growth, Point, Stop};

/// A longer time has no use for digits.
const AGES: f64 = 1e3 * 86_400.0 * 365.0 * 1e3;

/// One entry of `growth`. The names of its fields are a promise.
#[derive(Serialize)]
pub(crate) struct GrowthReport {
    pub problem: String,
    pub solution: String,
    pub class: Option<String>,
    pub exponent: Option<f64>,
    pub predicted_size: usize,
    pub predicted_ms: Option<f64>,
    pub predicted_low_ms: Option<f64>,
    pub predicted_high_ms: Option<f64>,
    #[serde(with = "millis")]
    pub measured_ms: Option<Duration>,
    #[serde(with = "millis")]
    pub time_limit_ms: Option<Duration>,
    pub memory_class: Option<String>,
    pub predicted_peak_kib: Option<u64>,
    pub memory_limit_kib: u64,
    pub points: Vec<Measured>,
    /// The sentences: on time, on memory, and whatever else bears on them.
    pub message: String,
    #[serde(skip)]
    pub growth: Growth,
}

#[derive(Serialize)]
pub(crate) struct Measured {
    size: usize,
    input_bytes: u64,
    #[serde(with = "millis")]
    cpu_ms: Option<Duration>,
    peak_kib: Option<u64>,
}

impl GrowthReport {
    pub(super) fn new(growth: &Growth, invocation: &Invocation) -> Self {
        let Growth {
            heading,
            limits,
            time,
            memory,
            target,
            ..
        } = growth;
        let predicted = |fit: &Fit| Some(fit.curve?.at(*target as f64).map(|it| it.min(f64::MAX)));
        let [predicted_low_ms, predicted_ms, predicted_high_ms] =
            predicted(time).map_or([None; 3], |all| all.map(Some));
        let measured = |&Point {
                            size,
                            input_bytes,
                            cpu,
                            peak,
                        }| Measured {
            size,
            input_bytes,
            cpu_ms: Some(cpu),
            peak_kib: peak.map(|it| it >> 10),
        };
        let lines = [
            on_time(growth),
            on_memory(growth),
            on_inputs(growth),
            on_stop(growth, invocation),
        ];
        Self {
            problem: heading.problem.clone(),
            solution: heading.solution.clone(),
            class: time.class.ok().map(name),
            exponent: time.exponent,
            predicted_size: *target,
            predicted_ms,
            predicted_low_ms,
            predicted_high_ms,
            measured_ms: growth.measured().map(|it| it.cpu),
            time_limit_ms: Some(limits.time),
            memory_class: memory.class.ok().map(name),
            predicted_peak_kib: predicted(memory).map(|it| it[1] as u64 >> 10),
            memory_limit_kib: limits.memory >> 10,
            points: growth.points.iter().map(measured).collect(),
            message: Vec::from_iter(lines.into_iter().flatten()).join("\n"),
            growth: growth.clone(),
        }
    }

    /// The share of the time limit at the real size, measured or else predicted.
    pub(crate) fn share(&self) -> Option<f64> {
        if self.growth.has_stalled() {
            return Some(1.0);
        }
        let millis = self
            .measured_ms
            .map(|it| it.as_secs_f64() * 1e3)
            .or(self.predicted_ms)?;
        Some(millis / self.growth.limits.time.as_secs_f64() / 1e3)
    }
}

/// As JSON has it.
fn name(class: Class) -> String {
    match class {
        Class::Power {
            halves: 0,
            log: false,
        } => "1".into(),
        Class::Power { halves, log } => {
            let whole = match halves / 2 {
                0 => None,
                1 => Some("n".into()),
                power => Some(format!("n^{power}")),
            };
            let factors = [
                whole,
                (halves % 2 == 1).then(|| "sqrt n".into()),
                log.then(|| "log n".into()),
            ];
            Vec::from_iter(factors.into_iter().flatten()).join(" ")
        }
        Class::Exponential(tenths) => format!("{}^n", f64::from(tenths) / 10.0),
        Class::Factorial => "n!".into(),
    }
}

/// `grows like n²`.
fn grows(class: Class) -> String {
    let signs = [
        ("^2", "²"),
        ("^3", "³"),
        ("^4", "⁴"),
        ("^5", "⁵"),
        ("^6", "⁶"),
        ("^n", "ⁿ"),
        ("sqrt ", "√"),
    ];
    match signs
        .iter()
        .fold(name(class), |name, (plain, sign)| name.replace(plain, sign))
    {
        name if name == "1" => "does not grow".into(),
        name => format!("grows like {name}"),
    }
}

/// A number to two digits, which is all that a prediction has.
fn rough(number: f64) -> String {
    let unit = 10_f64.powf(number.log10().floor() - 1.0);
    match (number / unit).round() * unit {
        number @ 10.0.. => text::thousands(number as usize),
        number @ 1.0.. => format!("{number:.1}"),
        number => format!("{number:.2}"),
    }
}

/// `about 41 s (30 to 55)`, in the largest of `units` that the likeliest value fills.
fn about([low, likely, high]: [f64; 3], units: &[(f64, &str)]) -> String {
    let (unit, name) = units.iter().rfind(|it| it.0 <= likely).unwrap_or(&units[0]);
    format!(
        "about {} {name} ({} to {})",
        rough(likely / unit),
        rough(low / unit),
        rough(high / unit)
    )
}

fn of_the_limit(share: f64) -> String {
    match share {
        ..2.0 => format!("{} of the limit", text::percent(share)),
        ..1e6 => format!("{} times the limit", rough(share)),
        _ => "far over the limit".into(),
    }
}

fn on_time(growth: &Growth) -> Option<String> {
    let (
        Growth {
            time,
            limits,
            target,
            ..
        },
        largest,
    ) = (growth, text::thousands(growth.points.last()?.size));
    let class = match time.class {
        Ok(class) => format!("time {}", grows(class)),
        Err(doubt) => format!(
            "the data do not decide how time grows: {}",
            match doubt {
                Doubt::TooCheap =>
                    format!("too few sizes up to {largest} take long enough to tell"),
                Doubt::TooNarrow => "the sizes that take long enough lie too close together".into(),
                Doubt::Scattered => "the times follow no smooth curve".into(),
                Doubt::Leap => format!("it leaps after size {largest}"),
                Doubt::Between => format!(
                    "its slope of {:.2} is that of no usual class",
                    time.exponent?
                ),
            }
        ),
    };
    let (size, limit) = (text::thousands(*target), limits.time.as_secs_f64() * 1e3);
    let units = [
        (1.0, "ms"),
        (1e3, "s"),
        (3.6e6, "hours"),
        (8.64e7, "days"),
        (AGES / 1e3, "years"),
    ];
    Some(
        match (
            growth.measured(),
            time.curve.map(|curve| curve.at(*target as f64)),
        ) {
            (Some(point), _) => {
                let share = of_the_limit(point.cpu.div_duration_f64(limits.time));
                format!(
                    "{class}; measured {} at size {size}, {share}",
                    text::time(point.cpu)
                )
            }
            (None, Some([_, likely, _])) if likely > AGES => {
                format!("{class}; predicted over a thousand years at size {size}")
            }
            (None, Some(range)) => {
                let about = about(range, &units);
                format!(
                    "{class}; predicted {about} at size {size}, {}",
                    of_the_limit(range[1] / limit)
                )
            }
            (None, None) => format!("{class}; nothing is predicted for size {size}"),
        },
    )
}

fn on_memory(growth: &Growth) -> Option<String> {
    let class = growth
        .memory
        .class
        .map_or("memory".into(), |class| format!("memory {};", grows(class)));
    let limit = growth.limits.memory as f64;
    if let Some(peak) = growth.measured().and_then(|point| point.peak) {
        return Some(format!(
            "{class} measured {}, {}",
            text::memory(peak >> 10),
            of_the_limit(peak as f64 / limit)
        ));
    }
    let range = growth.memory.curve?.at(growth.target as f64);
    Some(match range[1] / limit {
        share @ ..1e6 => format!(
            "{class} predicted {}, {}",
            about(range, &[(1_048_576.0, "MiB"), (1_073_741_824.0, "GiB")]),
            of_the_limit(share)
        ),
        share => format!("{class} predicted {}", of_the_limit(share)),
    })
}

fn on_inputs(growth: &Growth) -> Option<String> {
    growth
        .varies
        .then(|| "inputs of one size vary in length, so the longest of several was timed, at the size that its length suggests".into())
}

fn on_stop(growth: &Growth, invocation: &Invocation) -> Option<String> {
    let largest = growth.points.last().map_or(0, |it| it.size);
    let (is_short, largest) = (
        largest < growth.target || growth.time.class.is_err(),
        text::thousands(largest),
    );
    match &growth.stop {
        Stop::Failed(0, reason) => Some(invocation.reason(reason)),
        Stop::Failed(size, reason) => Some(format!(
            "{} at size {}: {}",
            reason.verdict(),
            text::thousands(*size),
            invocation.reason(reason)
        )),
        Stop::Stalled(size, waited) => Some(format!(
            "at size {} it had not ended after {}, {}",
            text::thousands(*size),
            text::time(*waited),
            of_the_limit(waited.div_duration_f64(growth.limits.time))
        )),
        _ if !is_short => None,
        Stop::Reached => Some(format!(
            "measured up to size {largest}, the generator's `max_size`"
        )),
        Stop::Budget => Some(format!(
            "measured up to size {largest}; a larger `--budget` goes further"
        )),
        Stop::Input => Some(format!(
            "measured up to size {largest}, where the input is as large as any judge's"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_and_figures_read_as_people_write_them() {
        let classes = [
            (0, false),
            (0, true),
            (1, false),
            (2, true),
            (3, false),
            (4, false),
        ];
        let names = classes.map(|(halves, log)| name(Class::Power { halves, log }));
        assert_eq!(
            names,
            ["1", "log n", "sqrt n", "n log n", "n sqrt n", "n^2"]
        );
        assert_eq!(
            [20, 16].map(|it| grows(Class::Exponential(it))),
            ["grows like 2ⁿ", "grows like 1.6ⁿ"]
        );
        assert_eq!(
            about(
                [29_950.0, 41_234.0, 1_554_000.0],
                &[(1.0, "ms"), (1e3, "s")]
            ),
            "about 41 s (30 to 1,600)"
        );
    }
}
