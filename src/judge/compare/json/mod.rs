//! Holds an output against an answer as JSON values.

mod pairing;
#[cfg(test)]
mod tests;
mod value;

use std::io::{self, Read};

use self::value::{Kind, Value, Values};
use super::number;
use crate::model::{Hint, Outcome, Reason, Rule, Step, Tolerance, ValueDifference};

/// Numbers that agree this well earn a hint. LeetCode shows five decimals.
const NEARLY: Tolerance = Tolerance {
    absolute: Some(1e-5),
    relative: Some(1e-5),
};

/// The search for pairs takes about 60 bytes an item, so no hint asks for it on a longer answer.
const LONGEST_PAIRED_FOR_A_HINT: usize = 1 << 20;

/// The search for pairs may compare this many bytes, and so many more for each byte of the texts.
const LEAST_BUDGET: usize = 16 << 20;
const BUDGET_PER_BYTE: usize = 16;

/// The search for pairs has used up its budget, so it is not known whether the values agree.
struct TooCostly;

/// The first difference, if there is one.
type Found = Result<Option<ValueDifference>, TooCostly>;

/// Both are read whole. Each may hold several values, one after the other.
pub(crate) fn compare(mut answer: impl Read, output: impl Read, rule: Rule) -> io::Result<Outcome> {
    let mut answer_text = Vec::new();
    answer.read_to_end(&mut answer_text)?;
    // No spelling of the answer is longer, and a flood must not fill the runner's memory.
    let room = 32 * answer_text.len() + (1 << 20);
    let mut output_text = Vec::new();
    output.take(room as u64 + 1).read_to_end(&mut output_text)?;

    let expected = match Values::parse(&answer_text) {
        Ok(values) => values,
        Err(fault) => return Ok(Reason::AnswerNotJson(fault).into()),
    };
    if output_text.len() > room {
        return Ok(Reason::OtherValue(ValueDifference::FarLonger).into());
    }
    let found = match Values::parse(&output_text) {
        Ok(values) => values,
        Err(fault) => return Ok(Reason::OtherValue(ValueDifference::NotJson(fault)).into()),
    };
    let budget = LEAST_BUDGET + BUDGET_PER_BYTE * (answer_text.len() + output_text.len());
    let difference = |rule| Comparison { rule, budget }.of_texts(expected, found);
    let first = match difference(rule) {
        Ok(Some(first)) => first,
        Ok(None) => return Ok(Reason::Accepted.into()),
        Err(TooCostly) => return Ok(Reason::TooManyNearItems.into()),
    };

    let mut looser = Vec::new();
    for any_order in rule.any_order.saturating_add(1)..=2 {
        looser.push((Rule { any_order, ..rule }, Hint::OnlyOrder(any_order)));
    }
    // An integer that is a little off is simply wrong.
    if answer_text.contains(&b'.') || output_text.contains(&b'.') {
        looser.push((
            Rule {
                tolerance: Some(NEARLY),
                ..rule
            },
            Hint::OnlyPrecision,
        ));
    }
    if answer_text.len() > LONGEST_PAIRED_FOR_A_HINT {
        looser.retain(|(rule, _)| rule.any_order == 0 || rule.tolerance.is_none());
    }
    let mut outcome = Outcome::from(Reason::OtherValue(first));
    let passing = looser
        .into_iter()
        .find(|(rule, _)| matches!(difference(*rule), Ok(None)));
    outcome.hints.extend(passing.map(|(_, hint)| hint));
    Ok(outcome)
}

/// One comparison of two texts under one rule.
struct Comparison {
    rule: Rule,
    /// How many more bytes the search for pairs may compare.
    budget: usize,
}

impl Comparison {
    fn of_texts(&mut self, expected: Values<'_>, found: Values<'_>) -> Found {
        match (expected.only(), found.only()) {
            (Some(expected), Some(found)) => self.of_values(expected, found, 0),
            _ => self.of_sequences(expected, found, 0, Step::Value),
        }
    }

    /// Both values lie inside `depth` lists and objects.
    fn of_values(&mut self, expected: Value<'_>, found: Value<'_>, depth: usize) -> Found {
        if expected.text() == found.text() {
            return Ok(None);
        }
        let rule = self.rule;
        let is_close = |tolerance| number::is_close(expected.text(), found.text(), tolerance);
        match expected.kind() {
            kind if kind != found.kind() => Ok(Some(at_top(Some(expected), Some(found)))),
            Kind::List if depth < rule.any_order => {
                self.unpaired(expected.items(), found.items(), depth + 1)
            }
            Kind::List => self.of_sequences(expected.items(), found.items(), depth + 1, Step::Item),
            Kind::Object => self.of_objects(expected, found, depth + 1),
            _ if rule.tolerance.is_some_and(is_close) => Ok(None),
            _ if expected.scalar(rule) == found.scalar(rule) => Ok(None),
            _ => Ok(Some(at_top(Some(expected), Some(found)))),
        }
    }

    /// `step` says how the difference names a place among the values.
    fn of_sequences(
        &mut self,
        mut expected: Values<'_>,
        mut found: Values<'_>,
        depth: usize,
        step: fn(usize) -> Step,
    ) -> Found {
        let mut index = 0;
        loop {
            let difference = match (expected.next(), found.next()) {
                (None, None) => return Ok(None),
                (Some(wanted), Some(given)) => self.of_values(wanted, given, depth)?,
                (wanted, given) => Some(at_top(wanted, given)),
            };
            if let Some(difference) = difference {
                return Ok(Some(difference.under(step(index))));
            }
            index += 1;
        }
    }

    fn of_objects(&mut self, expected: Value<'_>, found: Value<'_>, depth: usize) -> Found {
        let mut expected = expected.members();
        let mut found = found.members();
        loop {
            let (key, difference) = match (expected.next(), found.next()) {
                (None, None) => return Ok(None),
                (Some((key, wanted)), Some((other, given))) if key == other => {
                    (key, self.of_values(wanted, given, depth)?)
                }
                (Some((key, wanted)), Some((other, _))) if key < other => {
                    (key, Some(at_top(Some(wanted), None)))
                }
                (Some((key, wanted)), None) => (key, Some(at_top(Some(wanted), None))),
                (_, Some((key, given))) => (key, Some(at_top(None, Some(given)))),
            };
            if let Some(difference) = difference {
                return Ok(Some(difference.under(Step::Key(key.into_owned()))));
            }
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), TooCostly> {
        self.budget = self.budget.checked_sub(bytes).ok_or(TooCostly)?;
        Ok(())
    }
}

fn at_top(expected: Option<Value<'_>>, found: Option<Value<'_>>) -> ValueDifference {
    ValueDifference::At {
        path: Vec::new(),
        expected: expected.map(Value::start),
        found: found.map(Value::start),
    }
}
