//! Reads a call of `register!`.

use std::ops::Range;

use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Macro, Token};

use super::load::RUNTIME;
use crate::model::MAIN;

/// One call of `register!`.
pub(super) struct Registration {
    /// The name, if what it registers is a solution.
    pub solution: Option<String>,
    /// Whether that is a function of JSON values.
    pub is_function: bool,
    /// Where the registered expression is.
    pub expression: Range<usize>,
}

impl Registration {
    /// Reads the call, unless it is one of some other macro.
    pub fn of(call: &Macro) -> Option<Self> {
        let path: Vec<_> = call
            .path
            .segments
            .iter()
            .map(|part| part.ident.to_string())
            .collect();
        let ours = path == ["register"]
            || path == ["casebook", "register"]
            || path == ["crate", RUNTIME, "register"];
        ours.then(|| call.parse_body_with(Self::parse).ok())?
    }

    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut role = None;
        if input.peek(Ident) && input.peek2(Token![=]) {
            role = Some(key(input)?);
        }
        let expression = input.parse::<Expr>()?.span().byte_range();
        let is_function = role.as_ref().is_some_and(|role| role == "function");
        let solution = match role {
            None => Some(MAIN.to_owned()),
            Some(_) if is_function && !input.peek2(Ident) => Some(MAIN.to_owned()),
            Some(role) if is_function || role == "solution" => {
                input.parse::<Token![,]>()?;
                key(input)?;
                Some(input.parse::<LitStr>()?.value())
            }
            Some(_) => None,
        };
        input.parse::<TokenStream>()?;
        Ok(Self {
            solution,
            is_function,
            expression,
        })
    }
}

/// Reads `key =`.
fn key(input: ParseStream<'_>) -> syn::Result<Ident> {
    let key = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok(key)
}

/// What stands in place of the chosen solution's registration.
///
/// An `impl` is reachable from `main` wherever it is, even in a private module.
pub(super) fn entry_point(expression: &str, is_function: bool) -> String {
    let call = if is_function {
        "__private::Function::answer("
    } else {
        "Problem::solve(&"
    };
    format!(
        "impl crate::Submission {{
    pub fn solve(input: &mut casebook::Input, out: &mut casebook::Output) {{
        casebook::{call}{expression}, input, out);
    }}
}}"
    )
}
