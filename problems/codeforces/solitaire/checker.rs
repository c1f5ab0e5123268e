//! Many answers are right, so this tests the claim itself. It needs no answer file.

use casebook::prelude::*;

use super::brute::{jokers, obeys_the_rule, overlap, replaced, search};
use super::{Board, Card, Corner, JOKERS, Solution};

pub fn check(input: &mut Input, output: &mut Input, _answer: &mut Input) -> Check {
    let board = Board::read(input);
    match read_claim(output, &jokers(&board))? {
        Some(solution) => check_solution(&board, &solution),
        None => match search(&board) {
            None => Ok(()),
            Some(Solution {
                squares: [first, second],
                ..
            }) => Err(format!(
                "`No solution.` is false: there is one with squares at {} and {}",
                show(first),
                show(second)
            )),
        },
    }
}

register!(checker = check);

fn check_solution(
    board: &Board,
    Solution {
        replacements,
        squares,
    }: &Solution,
) -> Check {
    for (joker, card) in replacements {
        ensure!(
            !board.cards.contains(card),
            "{card}, for {joker}, is already on the board"
        );
    }
    if let [(_, first), (_, second)] = replacements[..] {
        ensure!(first != second, "{first} replaces both jokers");
    }

    for &at in squares {
        ensure!(
            board.corners().any(|fits| fits == at),
            "the square at {} is off the board",
            show(at)
        );
    }
    let [first, second] = *squares;
    ensure!(
        !overlap(board, first, second),
        "the squares at {} and {} overlap",
        show(first),
        show(second)
    );

    let board = replaced(board, replacements);
    for &at in squares {
        ensure!(
            obeys_the_rule(&board, at),
            "the square at {} has neither one suit nor nine different ranks",
            show(at)
        );
    }
    Ok(())
}

/// Reads the output, whose wording depends on the jokers. `None` stands for `No solution.`
fn read_claim(output: &mut Input, jokers: &[Card]) -> Result<Option<Solution>, String> {
    let is_solved = read_word(
        output,
        "`Solution exists.` or `No solution.`",
        |word| match word {
            "Solution" => Some(true),
            "No" => Some(false),
            _ => None,
        },
    )?;
    if !is_solved {
        return expect(output, "solution.").map(|()| None);
    }
    expect(output, "exists.")?;
    let replacements = read_replacements(output, jokers)?;
    let squares = [
        read_corner(output, "first")?,
        read_corner(output, "second")?,
    ];
    Ok(Some(Solution {
        replacements,
        squares,
    }))
}

fn read_replacements(output: &mut Input, jokers: &[Card]) -> Result<Vec<(Card, Card)>, String> {
    if jokers.is_empty() {
        expect(output, "There are no jokers.")?;
    }
    let mut replacements = Vec::new();
    for (index, &joker) in jokers.iter().enumerate() {
        let opening = if index == 0 { "Replace" } else { "and" };
        let ending = if index + 1 == jokers.len() { "." } else { "" };
        expect(output, &format!("{opening} {joker} with"))?;
        let card = read_word(
            output,
            &format!("a card for {joker}, as in `2C{ending}`"),
            |word| Card::parse(word.strip_suffix(ending)?).filter(|card| !JOKERS.contains(card)),
        )?;
        replacements.push((joker, card));
    }
    Ok(replacements)
}

fn read_corner(output: &mut Input, which: &str) -> Result<Corner, String> {
    // Only plain numbers from 1: no sign, and no leading zero.
    let index = |text: &str| match text.parse::<usize>() {
        Ok(number) if number.to_string() == text => number.checked_sub(1),
        _ => None,
    };
    expect(output, &format!("Put the {which} square to"))?;
    let row = read_word(output, "a row of the board, as in `(1,`", |word| {
        index(word.strip_prefix('(')?.strip_suffix(',')?)
    })?;
    let column = read_word(output, "a column of the board, as in `1).`", |word| {
        index(word.strip_suffix(").")?)
    })?;
    Ok((row, column))
}

fn expect(output: &mut Input, phrase: &str) -> Check {
    let wanted = format!("`{phrase}`");
    phrase
        .split(' ')
        .try_for_each(|next| read_word(output, &wanted, |word| (word == next).then_some(())))
}

fn read_word<T>(
    output: &mut Input,
    wanted: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<T, String> {
    ensure!(
        !output.at_end(),
        "expected {wanted}, found the end of the output"
    );
    let word: String = output.read();
    parse(&word).ok_or_else(|| format!("expected {wanted}, found `{word:.40}`"))
}

fn show((row, column): Corner) -> String {
    format!("({}, {})", row + 1, column + 1)
}
