//! Reads a call of `register!`.

use std::ops::Range;

use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Macro, Token};

/// One call of `register!`.
pub(super) struct Registration {
    /// The name, if what it registers is a solution.
    pub solution: Option<String>,
    /// Where the registered expression is.
    pub expression: Range<usize>,
}

impl Registration {
    /// Reads the call, unless it is one of some other macro.
    pub fn of(call: &Macro) -> Option<Self> {
        let path: Vec<_> = call.path.segments.iter().map(|part| part.ident.to_string()).collect();
        let ours = path == ["register"] || path == ["casebook", "register"];
        ours.then(|| call.parse_body_with(Self::parse).ok())?
    }

    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut role = None;
        if input.peek(Ident) && input.peek2(Token![=]) {
            role = Some(key(input)?);
        }
        let expression = input.parse::<Expr>()?.span().byte_range();
        let solution = match role {
            None => Some("main".to_owned()),
            Some(role) if role == "solution" => {
                input.parse::<Token![,]>()?;
                key(input)?;
                Some(input.parse::<LitStr>()?.value())
            }
            Some(_) => None,
        };
        input.parse::<TokenStream>()?;
        Ok(Self { solution, expression })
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
pub(super) fn entry_point(expression: &str) -> String {
    format!(
        "impl crate::Submission {{
    pub fn solve(input: &mut casebook::Input, out: &mut casebook::Output) {{
        casebook::Problem::solve(&{expression}, input, out);
    }}
}}"
    )
}
