//! Turns the example submissions of a Kattis package into solutions with expected verdicts and points.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use anyhow::Result;

use super::data::Folder;
use super::domjudge::Tags;
use super::legacy_scores::Rules;
use super::{Kattis, Version};
use crate::build::is_entry_point;
use crate::model::{Code, Expectation, ExpectedScore, Problem, Scale, Solution, Verdict};
use crate::workflows::import::limits::amount;
use crate::workflows::import::names::glob_matches;
use crate::workflows::import::package::Package;
use crate::workflows::import::program::ProgramKind;
use crate::workflows::import::yaml::Node;

/// A verdict as the format has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Accepted,
    Wrong,
    Slow,
    Crash,
}

use Outcome::{Accepted, Crash, Slow, Wrong};

pub(super) type Outcomes = BTreeSet<Outcome>;

const ANY: &[Outcome] = &[Accepted, Wrong, Slow, Crash];

impl Outcome {
    /// The format has no verdicts for memory and output: too much is a crash, or a wrong answer.
    fn verdicts(&self) -> &'static [Verdict] {
        match self {
            Accepted => &[Verdict::AC],
            Wrong => &[Verdict::WA, Verdict::OLE],
            Slow => &[Verdict::TLE],
            Crash => &[Verdict::RE, Verdict::MLE],
        }
    }
}

/// Every case gets a `permitted` outcome, and at least one gets a `required` one.
struct Rule {
    permitted: Outcomes,
    required: Outcomes,
}

impl Rule {
    fn new(permitted: &[Outcome], required: &[Outcome]) -> Self {
        let set = |outcomes: &[Outcome]| outcomes.iter().copied().collect();
        Self {
            permitted: set(permitted),
            required: set(required),
        }
    }

    /// The rule that the format gives to a folder of `submissions/`.
    fn of_folder(folder: &str, version: Version) -> Option<Self> {
        Some(match (folder, version) {
            ("accepted", _) => Self::new(&[Accepted], ANY),
            ("wrong_answer", _) => Self::new(&[Accepted, Wrong], &[Wrong]),
            ("time_limit_exceeded", Version::Legacy) => {
                Self::new(&[Accepted, Wrong, Slow], &[Slow])
            }
            ("time_limit_exceeded", Version::Modern) => Self::new(&[Accepted, Slow], &[Slow]),
            ("run_time_error", Version::Legacy) => Self::new(ANY, &[Crash]),
            ("run_time_error", Version::Modern) => Self::new(&[Accepted, Crash], &[Crash]),
            ("rejected" | "partially_accepted", _) => Self::new(ANY, &[Wrong, Slow, Crash]),
            ("brute_force", _) => Self::new(&[Accepted, Slow, Crash], &[Slow, Crash]),
            _ => return None,
        })
    }

    /// Replaces the parts that an entry of `submissions.yaml` states, and tells if there were any.
    fn amend(&mut self, entry: &Node) -> Result<bool> {
        let mut is_stated = false;
        for (key, set) in [
            ("permitted", &mut self.permitted),
            ("required", &mut self.required),
        ] {
            let list = entry.get(key);
            let outcome = |word: &String| match word.as_str() {
                "AC" => Ok(Accepted),
                "WA" => Ok(Wrong),
                "TLE" => Ok(Slow),
                "RTE" => Ok(Crash),
                _ => Err(list.error(format!("`{word}` is none of AC, WA, TLE and RTE"))),
            };
            if !list.is_null() {
                *set = list.words()?.iter().map(outcome).collect::<Result<_>>()?;
                is_stated = true;
            }
        }
        Ok(is_stated)
    }
}

/// The keys of `submissions.yaml` that make a [`Demand`].
const DEMAND_KEYS: [&str; 4] = ["permitted", "required", "score", "use_for_time_limit"];

/// What is asked of a submission in the whole problem, or in one group.
#[derive(Default)]
struct Demand {
    rules: Vec<Rule>,
    score: Option<ExpectedScore>,
    /// Whether it is to have no bearing on the time limit.
    is_exempt: bool,
}

impl Demand {
    /// Adds what an entry of `submissions.yaml` says, unless its verdicts `amend` a rule.
    fn add(&mut self, entry: &Node, amend: Option<&mut Rule>) -> Result<()> {
        let mut own = Rule::new(ANY, ANY);
        match amend {
            Some(usual) => drop(usual.amend(entry)?),
            None => self.rules.extend(own.amend(entry)?.then_some(own)),
        }
        let bound = entry.get("use_for_time_limit");
        match bound.as_text().map(str::to_lowercase).as_deref() {
            Some("lower") => self.rules.push(Rule::new(&[Accepted, Wrong, Crash], ANY)),
            Some("upper") => self.rules.push(Rule::new(ANY, &[Slow])),
            Some("false") => self.is_exempt = true,
            Some("true") | None => {}
            Some(_) => return Err(bound.error("expected true, false, lower or upper")),
        }
        let score = entry.get("score");
        let ends = Vec::from_iter(score.words()?.iter().map(|it| amount(it)));
        let (low, high) = match ends[..] {
            [] => return Ok(()),
            [Some(only)] => (only, only),
            [Some(low), Some(high)] if low <= high => (low, high),
            _ => return Err(score.error("expected a number, or the least and the most in a list")),
        };
        self.score = Some(match self.score {
            Some(ExpectedScore::Between(a, b)) if a.max(low) <= b.min(high) => {
                ExpectedScore::Between(a.max(low), b.min(high))
            }
            _ => ExpectedScore::Between(low, high),
        });
        Ok(())
    }

    /// `None` if the rules promise nothing possible. With it, whether they say more than it does.
    fn expectation(&self, has_shares: bool) -> Option<(Expectation, bool)> {
        let sets_time_limit = self.is_exempt.then_some(false);
        let mut expectation = Expectation {
            score: self.score,
            sets_time_limit,
            ..Expectation::default()
        };
        let Some(permitted) = self
            .rules
            .iter()
            .map(|rule| rule.permitted.clone())
            .reduce(|a, b| &a & &b)
        else {
            return self.score.map(|_| (expectation, false));
        };
        let required: Vec<_> = self
            .rules
            .iter()
            .map(|rule| &rule.required & &permitted)
            .collect();
        let expect = required
            .iter()
            .min_by_key(|set| set.len())
            .filter(|set| !set.is_empty())?;
        let mut allow = &permitted - expect;
        allow.remove(&Accepted);
        let verdicts =
            |set: &Outcomes| Vec::from_iter(set.iter().flat_map(Outcome::verdicts).copied());
        (expectation.expect, expectation.allow) = (verdicts(expect), verdicts(&allow));
        // The format calls a case accepted whatever its score.
        expectation.allow.extend(has_shares.then_some(Verdict::PC));
        Some((
            expectation,
            !required.iter().all(|set| expect.is_subset(set)),
        ))
    }
}

/// How the package grades, as far as that changes what a folder promises.
struct Grading {
    version: Version,
    has_points: bool,
    /// Whether a case can be partly correct.
    has_shares: bool,
    /// Whether a submission's verdict may hide worse failures, and whether it hides them all.
    hides_failures: bool,
    always_accepts: bool,
}

impl Grading {
    fn of(kattis: &Kattis, data: &Folder, problem: &Problem) -> Result<Self> {
        let folders = if kattis.has_legacy_grading(data) {
            data.all()
        } else {
            Vec::new()
        };
        let rules = folders
            .into_iter()
            .map(Rules::of)
            .collect::<Result<Vec<_>>>()?;
        let has_checker =
            problem.programs.checker.is_some() || problem.programs.interactor.is_some();
        Ok(Self {
            version: kattis.version,
            has_points: problem
                .groups
                .iter()
                .chain([&problem.whole])
                .any(|it| it.points.is_some()),
            has_shares: has_checker
                && problem
                    .cases
                    .iter()
                    .any(|it| matches!(it.settings.full_score, Some(Scale::OutOf(_)))),
            hides_failures: rules.iter().any(Rules::hides_failures),
            always_accepts: rules.iter().any(|it| it.has("always_accept")),
        })
    }

    /// What a folder of `submissions/` asks by its name.
    fn of_folder(&self, folder: &str, is_optimised: bool) -> (Option<Rule>, Option<ExpectedScore>) {
        if folder == "partially_accepted" && (self.has_points || is_optimised) {
            return (None, Some(ExpectedScore::Partial));
        }
        let mut rule = Rule::of_folder(folder, self.version);
        let is_lenient = if folder == "accepted" {
            self.always_accepts
        } else {
            self.hides_failures
        };
        if let Some(rule) = rule.as_mut().filter(|_| is_lenient) {
            rule.required = &rule.required & &rule.permitted;
            rule.permitted = ANY.iter().copied().collect();
        }
        (rule, None)
    }
}

/// What the folder and `submissions.yaml` say of one submission.
#[derive(Default)]
struct Promise {
    whole: Demand,
    groups: BTreeMap<String, Demand>,
    language: Node,
    entry_point: Node,
    is_model: bool,
    /// It has requirements that an expectation cannot state.
    says_more: bool,
}

impl Promise {
    fn read(
        config: &Node,
        (folder, name): (&str, &str),
        tags: Tags,
        grading: &Grading,
        problem: &Problem,
    ) -> Result<Self> {
        let mut promise = Self::default();
        let mut usual;
        (usual, promise.whole.score) =
            grading.of_folder(folder, problem.settings.objective.is_some());
        if !tags.outcomes.is_empty() {
            // A submission that may pass can hide no failure behind one that the tag names.
            let of_folder = usual.filter(|_| !tags.outcomes.contains(&Accepted));
            let mut permitted = of_folder.map_or([Accepted].into(), |rule| rule.permitted);
            permitted.extend(&tags.outcomes);
            usual = Some(Rule {
                permitted,
                required: tags.outcomes,
            });
        }
        promise.whole.score = tags
            .score
            .map(ExpectedScore::exactly)
            .or(promise.whole.score);
        for (pattern, entry) in config.entries()? {
            let pattern = pattern.trim_end_matches('/');
            if !glob_matches(pattern, folder) && !glob_matches(pattern, name) {
                continue;
            }
            // The folder's own name changes its rule; any other pattern adds one.
            promise
                .whole
                .add(entry, usual.as_mut().filter(|_| pattern == folder))?;
            for (key, value) in entry.entries()? {
                match &**key {
                    "language" => promise.language = value.clone(),
                    "entrypoint" => promise.entry_point = value.clone(),
                    "model_solution" => promise.is_model = value.as_text() == Some("true"),
                    key if key == "authors" || DEMAND_KEYS.contains(&key) => {}
                    key => promise.in_groups(key, value, problem)?,
                }
            }
        }
        promise.whole.rules.extend(usual);
        Ok(promise)
    }

    /// Adds what `entry` says of the groups that `pattern` names.
    fn in_groups(&mut self, pattern: &str, entry: &Node, problem: &Problem) -> Result<()> {
        let groups = Vec::from_iter(
            problem
                .groups
                .iter()
                .filter(|it| glob_matches(pattern, &it.name) && entry.is_map()),
        );
        let is_known = |(key, _): &(Rc<str>, Node)| DEMAND_KEYS.contains(&&**key);
        self.says_more |= groups.is_empty() || !entry.entries()?.iter().all(is_known);
        groups.iter().try_for_each(|group| {
            self.groups
                .entry(group.name.clone())
                .or_default()
                .add(entry, None)
        })
    }

    /// Whether casebook, going by the files alone, builds the program that is meant.
    fn fits(&self, kind: ProgramKind, is_folder: bool) -> bool {
        let Some(language) = kind.language() else {
            return true;
        };
        let code = language.kattis_name();
        self.language.as_text().is_none_or(|stated| stated == code)
            && self
                .entry_point
                .as_text()
                .is_none_or(|entry| !is_folder || is_entry_point(entry))
    }

    /// `None` if it promises nothing possible.
    fn expectation(&mut self, grading: &Grading, has_score: bool) -> Option<Expectation> {
        for demand in self
            .groups
            .values_mut()
            .chain([&mut self.whole])
            .filter(|_| !has_score)
        {
            self.says_more |= demand.score.take().is_some();
        }
        let mut of = |demand: &Demand| {
            let (expectation, says_more) = demand.expectation(grading.has_shares)?;
            self.says_more |= says_more;
            Some(expectation)
        };
        let groups = Vec::from_iter(
            self.groups
                .iter()
                .filter_map(|(name, it)| Some((name.clone(), of(it)?))),
        );
        let is_by_group = self.whole.rules.is_empty() && !groups.is_empty();
        let whole = of(&self.whole).or(is_by_group.then(Expectation::default))?;
        let mut sets_time_limit = self.whole.is_exempt.then_some(false);
        // In the new format, whatever must not be too slow bounds the limit.
        if grading.version == Version::Modern && !whole.is_accepted() {
            sets_time_limit = sets_time_limit.or((!whole.permits(Verdict::TLE)).then_some(true));
        }
        Some(Expectation {
            groups,
            sets_time_limit,
            ..whole
        })
    }
}

/// Reads `submissions/`, once the package has its groups.
pub fn read(kattis: &Kattis, data: &Folder, package: &mut Package) -> Result<()> {
    let (config, grading) = (
        kattis.yaml("submissions/submissions.yaml")?,
        Grading::of(kattis, data, &package.problem)?,
    );
    let has_score = grading.has_points || package.problem.settings.objective.is_some();
    let (mut foreign, mut unpromised, mut unchecked) = (Vec::new(), Vec::new(), Vec::new());
    let mut solutions = Vec::new();
    let (folders, files): (Vec<_>, Vec<_>) = kattis
        .list("submissions")?
        .into_iter()
        .partition(|it| it.is_folder);
    let files = files.into_iter().map(|it| it.name);
    unpromised.extend(files.filter(|it| it != "submissions.yaml" && !it.starts_with("README")));
    for folder in &folders {
        for entry in kattis.list(&folder.path)? {
            let name = format!("{}/{}", folder.name, entry.name);
            let tags = Tags::read(kattis.source, &entry, package)?;
            let mut promise = Promise::read(
                &config,
                (&folder.name, &name),
                tags,
                &grading,
                &package.problem,
            )?;
            let stated_name = promise.language.as_text();
            let language = ProgramKind::of(kattis.source, &entry.path)?.map(|guessed| {
                guessed.with_stated_version(|version| Some(version.kattis_name()) == stated_name)
            });
            let Some(language) = language.filter(|&found| promise.fits(found, entry.is_folder))
            else {
                foreign.push(name);
                continue;
            };
            let Some(expectation) = promise.expectation(&grading, has_score) else {
                unpromised.push(name);
                continue;
            };
            unchecked.extend(promise.says_more.then(|| name.clone()));
            // The first accepted solution stands in for `main`, so the best of them leads.
            let rank = (
                !promise.is_model,
                folder.name != "accepted",
                folder.name.clone(),
                language,
            );
            package.copy(kattis.source, &entry.path, &entry.path)?;
            let code = Code::Source(language.source(&entry.path, kattis.cpp_standard()));
            solutions.push((
                rank,
                Solution {
                    expectation,
                    ..Solution::new(name, code)
                },
            ));
        }
    }
    solutions.sort_by(|(a, _), (b, _)| a.cmp(b));
    package.problem.programs.solutions = solutions
        .into_iter()
        .map(|(_, solution)| solution)
        .collect();
    package.note_foreign("submissions", &foreign);
    package.note_all(
        "submissions left out, as the package promises no verdict for them",
        &unpromised,
    );
    package.note_all(
        "verdicts and scores are checked, but not all that submissions.yaml asks, for",
        &unchecked,
    );
    Ok(())
}
