//! Turns the scoring of a Kattis package into points for groups.
//!
//! A group here earns all its points or none. Each gets the most that it can score in the package,
//! and a note names those where the package would also give a part.

use anyhow::Result;

use super::data::Folder;
use super::judges::Output;
use super::{Kattis, Version};
use crate::workflows::import::limits::amount;
use crate::workflows::import::package::Package;

/// Why a problem whose output validator writes scores is not judged: its `AC` would mislead.
pub const FROM_CHECKER: &str = "the output validator gives partial scores";

/// How a folder's score follows from the scores in it.
#[derive(Clone, Copy, PartialEq)]
enum Aggregation {
    Sum,
    Average,
    Min,
    Max,
    PassFail,
}

/// The most that a folder can score.
struct Worth {
    points: Option<f64>,
    is_all_or_nothing: bool,
}

/// Gives points to the groups of `package`.
pub fn assign(
    kattis: &Kattis,
    secret: &Folder,
    output: &Output,
    package: &mut Package,
) -> Result<()> {
    if any(secret, &|folder| folder.inherited("grading").as_text() == Some("custom")) {
        package.note("the points were left out, as a custom grader computes them");
        return Ok(());
    }
    // Packages written to drafts of the new version still use the old keys.
    let has_old_keys = any(secret, &|folder| !folder.inherited("accept_score").is_null());
    let mut scored = Vec::new();
    if kattis.version == Version::Legacy || has_old_keys {
        legacy_groups(secret, &mut scored)?;
    } else {
        let checker_may_score = modern_groups(secret, &mut scored)?;
        if checker_may_score && writes_scores(kattis, output)? {
            package.cannot_judge(FROM_CHECKER);
        }
    }

    let (mut partial, mut dependent, mut unbounded) = (Vec::new(), Vec::new(), Vec::new());
    for (folder, worth) in scored {
        if let Some(group) =
            package.problem.groups.iter_mut().find(|group| group.name == folder.name)
        {
            group.points = worth.points;
        }
        if worth.points.is_none() {
            unbounded.push(folder.name.clone());
        } else if !worth.is_all_or_nothing {
            partial.push(folder.name.clone());
        }
        if !folder.inherited("require_pass").words()?.is_empty() {
            dependent.push(folder.name.clone());
        }
    }
    package.note_all("these groups have no points, as they have no `max_score`", &unbounded);
    package.note_partial_points(&partial);
    package.note_dependencies(&dependent);
    Ok(())
}

fn any(folder: &Folder, test: &dyn Fn(&Folder) -> bool) -> bool {
    test(folder) || folder.folders.iter().any(|inner| any(inner, test))
}

/// Finds the folders whose scores add up to that of `folder`.
fn legacy_groups<'a>(folder: &'a Folder, scored: &mut Vec<(&'a Folder, Worth)>) -> Result<()> {
    if folder.cases == 0 && legacy_aggregation(folder)? == Aggregation::Sum {
        return folder.folders.iter().try_for_each(|inner| legacy_groups(inner, scored));
    }
    scored.push((folder, legacy_worth(folder)?));
    Ok(())
}

fn legacy_aggregation(folder: &Folder) -> Result<Aggregation> {
    let flags = folder.inherited("grader_flags").words()?;
    let last = flags.iter().rev().find_map(|flag| match flag.as_str() {
        "sum" => Some(Aggregation::Sum),
        "avg" => Some(Aggregation::Average),
        "min" => Some(Aggregation::Min),
        "max" => Some(Aggregation::Max),
        _ => None,
    });
    Ok(last.unwrap_or(Aggregation::Sum))
}

fn legacy_worth(folder: &Folder) -> Result<Worth> {
    let score = |key| folder.inherited(key).read("a score that is not negative", amount);
    let mut scores = vec![score("accept_score")?.unwrap_or(1.0); folder.cases];
    let mut is_all_or_nothing = score("reject_score")?.is_none_or(|score| score == 0.0);
    for inner in &folder.folders {
        let worth = legacy_worth(inner)?;
        scores.extend(worth.points);
        is_all_or_nothing &= worth.is_all_or_nothing;
    }
    let aggregation = legacy_aggregation(folder)?;
    is_all_or_nothing &= aggregation == Aggregation::Min || scores.len() == 1;
    let each = scores.iter().copied();
    let points = match aggregation {
        Aggregation::Sum => Some(each.sum()),
        Aggregation::Average => Some(each.sum::<f64>() / scores.len() as f64),
        Aggregation::Min | Aggregation::PassFail => each.reduce(f64::min),
        Aggregation::Max => each.reduce(f64::max),
    };
    Ok(Worth { points: points.filter(|points: &f64| points.is_finite()), is_all_or_nothing })
}

/// Finds the folders that score, and tells whether the output validator may score a case in any.
fn modern_groups<'a>(secret: &'a Folder, scored: &mut Vec<(&'a Folder, Worth)>) -> Result<bool> {
    let aggregation = |folder: &Folder, usual| -> Result<Aggregation> {
        let stated =
            folder.own("score_aggregation").read("pass-fail, sum or min", |word| match word {
                "pass-fail" => Some(Aggregation::PassFail),
                "sum" => Some(Aggregation::Sum),
                "min" => Some(Aggregation::Min),
                _ => None,
            });
        Ok(stated?.unwrap_or(usual))
    };
    let max_score = |folder: &Folder, usual| -> Result<Option<f64>> {
        let stated = folder.own("max_score").read("a number or `unbounded`", |word| match word {
            "unbounded" => Some(None),
            _ => amount(word).map(Some),
        });
        Ok(stated?.unwrap_or(usual))
    };

    let overall = aggregation(secret, Aggregation::Sum)?;
    let mut groups = Vec::new();
    for folder in secret.folders.iter().filter(|folder| !folder.configs[0].is_null()) {
        groups.push((
            folder,
            aggregation(folder, Aggregation::PassFail)?,
            max_score(folder, None)?,
        ));
    }
    let whole = (secret, overall, max_score(secret, Some(100.0))?);
    if groups.is_empty() {
        groups.push(whole);
    }
    let checker_may_score = groups.iter().any(|(_, how, _)| *how != Aggregation::PassFail);
    match overall {
        Aggregation::PassFail => groups = vec![whole],
        Aggregation::Min => {
            let least = groups.iter().filter_map(|(_, _, points)| *points).reduce(f64::min);
            groups = vec![(secret, overall, least)];
        }
        _ => {}
    }
    scored.extend(groups.into_iter().map(|(folder, how, points)| {
        let is_all_or_nothing = how != Aggregation::Sum || folder.all_cases() == 1;
        (folder, Worth { points, is_all_or_nothing })
    }));
    Ok(checker_may_score)
}

/// Whether the output validator names a score file. The format declares this nowhere else.
fn writes_scores(kattis: &Kattis, output: &Output) -> Result<bool> {
    let (Output::Custom(programs), source) = (output, kattis.source) else { return Ok(false) };
    for program in programs {
        let files =
            if source.has_folder(program) { source.walk(program)? } else { vec![program.clone()] };
        let mut texts = files.iter().filter_map(|file| source.text(file).ok());
        if texts.any(|text| text.contains("score.txt") || text.contains("score_multiplier.txt")) {
            return Ok(true);
        }
    }
    Ok(false)
}
