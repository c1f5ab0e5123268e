//! The table of problems that ends a report on several, for a terminal or as Markdown.

use std::cmp::Reverse;
use std::time::Duration;

use super::record::{self, Record};
use super::style::{self, DIM, WARNING, paint};
use super::{markdown, scores, text};
use crate::model::{Heading, Verdict};

/// With more problems than this, those that pass get no table of their own.
pub(super) const MANY: usize = 12;

/// So many rows fit a screen.
const ROWS: usize = 25;

/// From this share of a limit on, how near a problem is to that matters more than its time.
const NEAR: f64 = 0.25;

/// How one solution of one problem has fared.
pub(super) struct Standing<'a> {
    pub heading: &'a Heading,
    /// That of the first case among the gravest.
    pub verdict: Verdict,
    pub passed: usize,
    pub total: Option<Duration>,
    /// Whether a case was stopped, which makes the total a lower bound.
    pub killed: bool,
    /// The cases that come nearest to the two limits.
    pub slowest: Option<&'a Record>,
    pub largest: Option<&'a Record>,
    failed: bool,
}

/// Which verdict speaks for several.
pub(super) fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::AC => 0,
        Verdict::RAN | Verdict::SKIP => 1,
        Verdict::PC => 2,
        Verdict::JE => 4,
        _ => 3,
    }
}

impl<'a> Standing<'a> {
    pub(super) fn new(
        heading: &'a Heading,
        records: impl Iterator<Item = &'a Record> + Clone,
    ) -> Self {
        let most = |share: fn(&Record) -> Option<f64>| {
            let shares = records.clone().filter_map(|it| Some((share(it)?, it)));
            shares
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, record)| record)
        };
        let verdict = records
            .clone()
            .map(|it| it.verdict)
            .min_by_key(|&it| Reverse(gravity(it)));
        // `bench` has no time for a case that failed, and so no total.
        let is_whole = !records.clone().any(|it| it.failed && it.cpu.is_none());
        Self {
            heading,
            verdict: verdict.unwrap_or(Verdict::SKIP),
            passed: records
                .clone()
                .filter(|it| it.verdict == Verdict::AC)
                .count(),
            total: records
                .clone()
                .filter_map(|it| it.cpu)
                .reduce(|a, b| a + b)
                .filter(|_| is_whole),
            killed: records.clone().any(|it| it.killed),
            slowest: most(Record::share_of_limit),
            largest: most(Record::share_of_memory),
            failed: records.clone().any(|it| it.failed),
        }
    }

    /// Failures come first, then those that are near a limit, and then the slowest.
    pub(super) fn order(&self) -> impl Ord + use<> {
        let shares = [
            self.slowest.and_then(Record::share_of_limit),
            self.largest.and_then(Record::share_of_memory),
        ];
        let nearness = shares
            .into_iter()
            .flatten()
            .filter(|&share| share >= NEAR)
            .fold(0.0, f64::max);
        Reverse((self.failed, (nearness * 1e6) as u64, self.total))
    }

    /// The problem, and the solution unless it is the main one.
    pub(super) fn name(&self) -> String {
        text::escape(&self.heading.problem) + &record::aside(&self.heading.solution)
    }

    /// The cells that follow the verdict and the name, as plain text.
    fn cells(&self) -> [String; 7] {
        let slowest = |cell: fn(&Record) -> Option<String>| self.slowest.and_then(cell);
        [
            Some(format!("{}/{}", self.passed, self.heading.cases)),
            scores::points_or_total(self.heading),
            self.total.map(|total| text::at_least(self.killed, total)),
            slowest(|it| Some(text::at_least(it.killed, it.cpu?))),
            slowest(|it| Some(text::percent(it.share_of_limit()?).replace("under ", "<"))),
            self.largest.and_then(|it| it.peak_kib).map(text::memory),
            slowest(|it| Some(text::brief(&it.id.case, 30))),
        ]
        .map(Option::unwrap_or_default)
    }
}

const TITLES: [&str; 9] = [
    "",
    "problem",
    "passed",
    "points",
    "in all",
    "slowest",
    "of limit",
    "memory",
    "slowest case",
];

fn sorted(mut standings: Vec<Standing<'_>>) -> Vec<Standing<'_>> {
    standings.sort_by_cached_key(Standing::order);
    standings
}

/// Whether these are about more than one problem.
pub(super) fn has_several(standings: &[Standing<'_>]) -> bool {
    standings
        .iter()
        .any(|it| it.heading.problem != standings[0].heading.problem)
}

/// Nothing for a single problem. Without `all`, those that pass and are quick may be left out.
pub(super) fn table(standings: Vec<Standing<'_>>, all: bool) -> String {
    if !has_several(&standings) {
        return String::new();
    }
    let standings = sorted(standings);
    let failures = standings.iter().filter(|it| it.failed).count();
    let (shown, rest) =
        standings.split_at(
            standings
                .len()
                .min(if all { usize::MAX } else { failures + ROWS }),
        );
    let row = |it: &Standing<'_>| {
        let mut cells = it.cells();
        for (at, share) in [
            (4, it.slowest.and_then(Record::share_of_limit)),
            (5, it.largest.and_then(Record::share_of_memory)),
        ] {
            if share > Some(0.5) {
                cells[at] = paint(WARNING, &cells[at]);
            }
        }
        [style::verdict(it.verdict), it.name()]
            .into_iter()
            .chain(cells)
            .collect()
    };
    let mut out = style::columns(&TITLES, &Vec::from_iter(shown.iter().map(row)), 2..8);
    if !rest.is_empty() {
        let most = rest
            .iter()
            .filter_map(|it| it.total)
            .max()
            .map(|it| format!(", none over {} in all", text::time(it)));
        out += &format!(
            "  {}\n",
            paint(
                DIM,
                format!(
                    "{} more{}; `-v` shows them",
                    rest.len(),
                    most.unwrap_or_default()
                )
            )
        );
    }
    out + "\n"
}

/// Every problem, with its title as a link to its statement.
pub(super) fn markdown(standings: Vec<Standing<'_>>) -> String {
    let row = |it: &Standing<'_>| {
        let title = it
            .heading
            .title
            .as_deref()
            .map(|title| text::brief(title, 100));
        let title = match (it.heading.web_address(), title) {
            (Some(url), title) => markdown::link(&title.unwrap_or("statement".into()), url),
            (None, title) => markdown::literal(&title.unwrap_or_default()),
        };
        let start = [it.verdict.to_string(), markdown::literal(&it.name()), title];
        start
            .into_iter()
            .chain(it.cells().map(|cell| markdown::literal(&cell)))
            .collect()
    };
    let titles = [&["verdict", "problem", "title"], &TITLES[2..]].concat();
    markdown::table(
        &titles,
        &Vec::from_iter(sorted(standings).iter().map(row)),
        3..9,
    )
}
