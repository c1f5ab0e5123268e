//! Finds the score that a testlib helper gives, among the quotations on its standard error.
//!
//! The exit code does not show a score: that of `_pc(n)` is `n`, and that of `quitp` is always 7.
//! So the score is read from the start of the helper's message. But the message may go on to quote
//! the solution's output, and so may a log that the helper prints before its message.

use super::{FAIL, OK, POINTS, is_rejection, result_words};
use crate::judge::decision::{Decision, ReportedScore};
use crate::judge::helper_run::HelperRun;
use crate::judge::protocols::parse_score;
use crate::model::Malfunction;
use crate::support::text;

/// Unix keeps only the remainder of an exit code after division by this number.
const EXIT_CODE_MODULUS: i32 = 256;

/// The two ways in which testlib gives a score.
#[derive(Clone, Copy, PartialEq)]
enum ScoreKind {
    /// `_pc(n)` prints `partially correct (n) MESSAGE`.
    Partial,
    /// `quitp` prints `points NUMBER MESSAGE`.
    Points,
}

impl ScoreKind {
    /// Returns the words that come before the number.
    fn words(self) -> &'static str {
        match self {
            Self::Partial => "partially correct",
            Self::Points => "points ",
        }
    }
}

/// A piece of a helper's standard error that looks like a score. It may be only a quotation.
struct Claim<'a> {
    kind: ScoreKind,
    /// Whether nothing comes before the claim.
    is_at_start: bool,
    /// The words and the number, such as `points 0.5`.
    heading: &'a str,
    number_text: &'a str,
    rest_of_line: &'a str,
}

/// Returns the decision of a helper that gave a score, or `None` if the helper gave none. Fails if
/// the score is no number, or cannot be told from a quotation of the solution's output.
pub(super) fn read_scored_decision(
    run: &HelperRun<'_>,
    exit_code: i32,
) -> Result<Option<Decision>, Malfunction> {
    let mut printed = run.exit.stderr.trim_ascii();
    if printed.is_empty() && exit_code == POINTS {
        // A script that imitates testlib may print its points on standard output.
        printed = run.stdout.trim_ascii();
    }
    let printed = text::escape_invalid_utf8(printed);

    // A claim is any text that looks like a score. It may be only a quotation.
    let mut claims = find_claims(&printed, ScoreKind::Partial);
    if exit_code == POINTS {
        claims.extend(find_claims(&printed, ScoreKind::Points));
    }
    if claims.is_empty() {
        return Ok(None);
    }
    let choice = ClaimChoice {
        run,
        exit_code,
        printed: &printed,
        claims: &claims,
    };
    match choice.own_claim()? {
        Some(claim) => Ok(Some(claim.decision(run)?)),
        None => Ok(None),
    }
}

/// Returns the claims of one `kind` in `printed`: the texts that look like a score, such as
/// `points 0.5` or `partially correct (50)`.
///
/// A claim may start in the middle of a line, because a quotation before the helper's message need
/// not end with a newline. There it must have a number, to tell it from ordinary words.
fn find_claims(printed: &str, kind: ScoreKind) -> Vec<Claim<'_>> {
    let mut claims = Vec::new();
    for (line_index, line) in printed.lines().enumerate() {
        for (column, _) in line.match_indices(kind.words()) {
            let claim = Claim {
                is_at_start: line_index == 0 && column == 0,
                ..Claim::parse(&line[column..], kind)
            };
            if column == 0 || claim.number_text.parse::<f64>().is_ok() {
                claims.push(claim);
            }
        }
    }
    claims
}

impl<'a> Claim<'a> {
    /// Splits a `line` such as `points 0.5 MESSAGE` or `partially correct (50) MESSAGE` into its
    /// parts. The line must start with the words of `kind`.
    fn parse(line: &'a str, kind: ScoreKind) -> Self {
        let after_words = &line[kind.words().len()..];
        let parts = match kind {
            ScoreKind::Partial => after_words
                .strip_prefix(" (")
                .and_then(|after_bracket| after_bracket.split_once(')')),
            ScoreKind::Points => after_words.split_once(' '),
        };
        let (number_text, rest_of_line) = parts.unwrap_or((after_words, ""));
        Self {
            kind,
            is_at_start: false,
            heading: &line[..line.len() - rest_of_line.len()],
            number_text,
            rest_of_line,
        }
    }

    /// Returns whether testlib ends with `exit_code` after it has printed this score. After
    /// `points` it ends with [`POINTS`], and after `partially correct (n)` with `n`.
    fn fits(&self, exit_code: i32) -> bool {
        match self.kind {
            ScoreKind::Points => exit_code == POINTS,
            ScoreKind::Partial => self.number_text.parse().is_ok_and(|number: i32| {
                number % EXIT_CODE_MODULUS == exit_code % EXIT_CODE_MODULUS
            }),
        }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.kind == other.kind && self.number_text == other.number_text
    }

    /// Returns the decision that this claim stands for. Fails if the claim has no number.
    fn decision(&self, run: &HelperRun<'_>) -> Result<Decision, Malfunction> {
        match self.kind {
            ScoreKind::Points => Ok(Decision::Accept {
                score: ReportedScore::OnCaseScale(parse_score(self.number_text)?),
                message: self.rest_of_line.trim().to_owned(),
            }),
            ScoreKind::Partial => match self.number_text.parse() {
                Ok(number) => Ok(Decision::Accept {
                    score: ReportedScore::OnStatedScale(number),
                    message: run.message(),
                }),
                Err(_) => Err(Malfunction::NoScore(run.message())),
            },
        }
    }
}

/// All that is needed to tell a helper's own claim from quotations.
struct ClaimChoice<'a> {
    run: &'a HelperRun<'a>,
    exit_code: i32,
    /// The text in which the claims were found.
    printed: &'a str,
    claims: &'a [Claim<'a>],
}

impl ClaimChoice<'_> {
    /// Returns the claim (a text that looks like a score) with which the helper's own message
    /// starts, or `None` if the exit code alone decides. Fails if the helper's own score cannot be
    /// told from a quotation of the solution's output.
    fn own_claim(&self) -> Result<Option<&Claim<'_>>, Malfunction> {
        if let Some(claim) = self.claims.iter().find(|claim| claim.is_at_start)
            && !self.may_be_quotation(claim)
        {
            return Ok(Some(claim));
        }
        if self.starts_with_own_ok() {
            return Ok(None);
        }
        // The helper's own message may start anywhere in the text. So a claim that may be a
        // quotation must not turn a rejection or a failure into a score.
        if is_rejection(self.exit_code) || self.exit_code == FAIL {
            self.ensure_claims_are_quotations()?;
            return Ok(None);
        }
        self.undisputed_claim()
    }

    /// Returns whether `claim`, a score at the very start of what the helper printed, may be only a
    /// quotation of the solution's output.
    fn may_be_quotation(&self, claim: &Claim<'_>) -> bool {
        if self.run.solution_wrote_score(claim.heading) {
            return true;
        }
        if self.run.is_solution_output_whole {
            return false;
        }
        // Only a part of the solution's output is known, and the claim may quote the rest. So the
        // claim is trusted only if it fits the exit code, and no other score or result was printed.
        !claim.fits(self.exit_code) || self.claims.len() > 1 || self.has_unscored_result()
    }

    /// Returns whether the helper itself has said `ok` before anything else.
    fn starts_with_own_ok(&self) -> bool {
        self.exit_code == OK
            && self.printed.split_ascii_whitespace().next() == result_words(OK)
            && self.run.is_solution_output_whole
            && !self.run.solution_wrote("ok")
    }

    /// Returns whether a line starts with the words for the exit code, such as `wrong answer`.
    fn has_unscored_result(&self) -> bool {
        let Some(words) = result_words(self.exit_code) else {
            return false;
        };
        self.printed.lines().any(|line| line.starts_with(words))
    }

    /// Checks that a helper whose exit code means a rejection or a failure did not mean a partial
    /// score `_pc(n)`, which exits with `n`. Fails if the helper printed no words such as
    /// `wrong answer`, but printed a score that may be its own: one that comes first or fits the
    /// exit code, and that the solution is not known to have written.
    fn ensure_claims_are_quotations(&self) -> Result<(), Malfunction> {
        if self.has_unscored_result() {
            return Ok(());
        }
        for claim in self.claims {
            let may_be_meant = claim.is_at_start || claim.fits(self.exit_code);
            if may_be_meant && !self.run.solution_wrote_score(claim.heading) {
                return Err(Malfunction::UnclearScore(self.run.message()));
            }
        }
        Ok(())
    }

    /// Returns the last of the printed scores (claims) that the exit code allows, or `None` if the
    /// code allows none. Fails if two such claims disagree.
    fn undisputed_claim(&self) -> Result<Option<&Claim<'_>>, Malfunction> {
        // The exit code `OK` alone gives full credit. No quoted claim can raise that, so with `OK`
        // every claim is allowed.
        let allowed: Vec<&Claim<'_>> = self
            .claims
            .iter()
            .filter(|claim| self.exit_code == OK || claim.fits(self.exit_code))
            .collect();
        let Some(&last) = allowed.last() else {
            return Ok(None);
        };
        if allowed.iter().all(|claim| claim.agrees_with(last)) {
            Ok(Some(last))
        } else {
            Err(Malfunction::UnclearScore(self.run.message()))
        }
    }
}
