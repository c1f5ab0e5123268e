//! Turns the example submissions of a Kattis package into solutions with expected verdicts.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Kattis, Version};
use crate::build::is_entry_point;
use crate::model::{Code, Solution, Verdict};
use crate::workflows::import::names::glob_matches;
use crate::workflows::import::package::Package;
use crate::workflows::import::program::Language;
use crate::workflows::import::yaml::Node;

/// A verdict as the format has it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Accepted,
    Wrong,
    Slow,
    Crash,
}

use Outcome::{Accepted, Crash, Slow, Wrong};

type Outcomes = BTreeSet<Outcome>;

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
        Self { permitted: set(permitted), required: set(required) }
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
        for (key, set) in [("permitted", &mut self.permitted), ("required", &mut self.required)] {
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

/// What the folder and `submissions.yaml` say of one submission.
#[derive(Default)]
struct Promise {
    rules: Vec<Rule>,
    language: Node,
    entry_point: Node,
    is_model: bool,
    /// It has requirements that `expect` and `allow` cannot state.
    says_more: bool,
}

impl Promise {
    fn read(config: &Node, folder: &str, name: &str, version: Version) -> Result<Self> {
        let mut promise = Self::default();
        let mut usual = Rule::of_folder(folder, version);
        for (pattern, entry) in config.entries()? {
            let pattern = pattern.trim_end_matches('/');
            if !glob_matches(pattern, folder) && !glob_matches(pattern, name) {
                continue;
            }
            // The folder's own name changes its rule; any other pattern adds one.
            if let Some(usual) = usual.as_mut().filter(|_| pattern == folder) {
                usual.amend(entry)?;
            } else {
                let mut rule = Rule::new(ANY, ANY);
                promise.rules.extend(rule.amend(entry)?.then_some(rule));
            }
            for (key, value) in entry.entries()? {
                match &**key {
                    "language" => promise.language = value.clone(),
                    "entrypoint" => promise.entry_point = value.clone(),
                    "model_solution" => promise.is_model = value.as_text() == Some("true"),
                    "permitted" | "required" | "authors" | "use_for_time_limit" => {}
                    _ => promise.says_more = true,
                }
            }
        }
        promise.rules.extend(usual);
        Ok(promise)
    }

    /// Whether casebook, going by the files alone, builds the program that is meant.
    fn fits(&self, language: Language, is_folder: bool) -> bool {
        let code = match language {
            Language::Cpp => "cpp",
            Language::C => "c",
            Language::Rust => "rust",
            Language::Java => "java",
            Language::Python => "python3",
            Language::Scripts => return true,
        };
        self.language.as_text().is_none_or(|stated| stated == code)
            && self.entry_point.as_text().is_none_or(|entry| !is_folder || is_entry_point(entry))
    }

    /// The outcomes to expect and those to allow, or `None` if the rules promise nothing possible.
    fn outcomes(&mut self) -> Option<(Outcomes, Outcomes)> {
        let permitted =
            self.rules.iter().map(|rule| rule.permitted.clone()).reduce(|a, b| &a & &b)?;
        let required: Vec<_> = self.rules.iter().map(|rule| &rule.required & &permitted).collect();
        let expect = required.iter().min_by_key(|set| set.len()).filter(|set| !set.is_empty())?;
        self.says_more |= !required.iter().all(|set| expect.is_subset(set));
        let mut allow = &permitted - expect;
        allow.remove(&Accepted);
        Some((expect.clone(), allow))
    }
}

/// Reads `submissions/`.
pub fn read(kattis: &Kattis, package: &mut Package) -> Result<()> {
    let config = kattis.yaml("submissions/submissions.yaml")?;
    let (mut foreign, mut unpromised, mut unchecked) = (Vec::new(), Vec::new(), Vec::new());
    let mut solutions = Vec::new();
    for folder in kattis.list("submissions")?.iter().filter(|entry| entry.is_folder) {
        for entry in kattis.list(&folder.path)? {
            let name = format!("{}/{}", folder.name, entry.name);
            let mut promise = Promise::read(&config, &folder.name, &name, kattis.version)?;
            let language = Language::of(kattis.source, &entry.path)?;
            let Some(language) = language.filter(|&found| promise.fits(found, entry.is_folder))
            else {
                foreign.push(name);
                continue;
            };
            let Some((expect, allow)) = promise.outcomes() else {
                unpromised.push(name);
                continue;
            };
            unchecked.extend(promise.says_more.then(|| name.clone()));
            let verdicts =
                |set: Outcomes| set.iter().flat_map(Outcome::verdicts).copied().collect();
            // The first accepted solution stands in for `main`, so the best of them leads.
            let rank =
                (!promise.is_model, folder.name != "accepted", folder.name.clone(), language);
            package.copy(kattis.source, &entry.path, &entry.path)?;
            solutions.push((
                rank,
                Solution::new(name, Code::at(entry.path))
                    .expecting(verdicts(expect), verdicts(allow)),
            ));
        }
    }
    solutions.sort_by(|(a, _), (b, _)| a.cmp(b));
    package.problem.programs.solutions =
        solutions.into_iter().map(|(_, solution)| solution).collect();
    package.note_foreign("submissions", &foreign);
    package
        .note_all("submissions left out, as the package promises no verdict for them", &unpromised);
    package.note_all(
        "only the overall verdict is checked, not all that submissions.yaml asks, for",
        &unchecked,
    );
    Ok(())
}
