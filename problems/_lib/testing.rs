//! Runs the parts of a problem in memory, for the modules' own tests.

use casebook::prelude::*;

/// What `solution` prints for `input`.
pub fn solve(solution: impl Problem, input: &str) -> String {
    let mut out = Output::default();
    solution.solve(&mut Input::from(input), &mut out);
    out.into_string()
}

/// One generated input for each size, each with a seed of its own.
pub fn inputs(
    generate: fn(&mut Rng, usize, &mut Output),
    sizes: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = String> {
    sizes.into_iter().zip(0..).map(move |(size, seed)| {
        let mut out = Output::default();
        generate(&mut Rng::new(seed), size, &mut out);
        out.into_string()
    })
}

/// Panics unless `validate` accepts the whole of `text`.
pub fn assert_valid(validate: fn(&mut Input) -> Check, text: &str) {
    let mut input = Input::from(text);
    assert_eq!(validate(&mut input), Ok(()), "for the input\n{text}");
    assert!(
        input.at_end(),
        "the validator left some of the input unread:\n{text}"
    );
}
