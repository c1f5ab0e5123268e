//! Reads a call of `register!`, and writes the code that replaces the chosen solution's call.

use std::ops::Range;

use proc_macro2::TokenStream;
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Macro, Token};

use super::load::RUNTIME_MODULE;
use crate::model::MAIN;

/// One call of `register!`.
pub(super) struct RegisterCall {
    /// The name of the registered solution. `None` for any other part, such as a checker.
    pub solution_name: Option<String>,
    /// Whether the call has the form `register!(function = …)`.
    is_function: bool,
    /// Where the registered expression is in its file, in bytes.
    pub expression: Range<usize>,
}

impl RegisterCall {
    /// Reads a macro call. Returns `None` if it is not a well-formed call of our `register!`.
    pub fn from_macro(call: &Macro) -> Option<Self> {
        let segments = call.path.segments.iter();
        let path: Vec<String> = segments.map(|segment| segment.ident.to_string()).collect();
        let is_register = path == ["register"]
            || path == ["casebook", "register"]
            || path == ["crate", RUNTIME_MODULE, "register"];
        if !is_register {
            return None;
        }
        call.parse_body_with(Self::parse_arguments).ok()
    }

    /// Parses `EXPRESSION` or `ROLE = EXPRESSION`, and for a solution any `, name = "NAME"`.
    fn parse_arguments(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut role = None;
        if input.peek(Ident) && input.peek2(Token![=]) {
            role = Some(parse_key(input)?);
        }
        let expression = input.parse::<Expr>()?.span().byte_range();

        // An option is a comma and then a key.
        let has_options = input.peek2(Ident);
        let solution_name = match role.as_deref() {
            None => Some(MAIN.to_owned()),
            Some("function") if !has_options => Some(MAIN.to_owned()),
            Some("function" | "solution") => {
                // The first option is always `name`.
                input.parse::<Token![,]>()?;
                parse_key(input)?;
                Some(input.parse::<LitStr>()?.value())
            }
            // Any other role is a helper, such as a checker, and has no solution's name.
            Some(_) => None,
        };
        // The other options do not matter to a bundle, but the parser must consume them.
        input.parse::<TokenStream>()?;

        Ok(Self {
            solution_name,
            is_function: role.as_deref() == Some("function"),
            expression,
        })
    }

    /// Returns the code that lets the bundle's `main` call this solution. `expression` is the text
    /// of the registered expression.
    ///
    /// The code is an `impl`, since `main` can reach an `impl` even in a private module.
    pub fn entry_point(&self, expression: &str) -> String {
        let call = if self.is_function {
            format!("casebook::__private::Function::answer({expression}, input, out)")
        } else {
            format!("casebook::Problem::solve(&{expression}, input, out)")
        };
        format!(
            "impl crate::Submission {{
    pub fn solve(input: &mut casebook::Input, out: &mut casebook::Output) {{
        {call};
    }}
}}"
        )
    }
}

/// Parses `key =`, and returns the key.
fn parse_key(input: ParseStream<'_>) -> syn::Result<String> {
    let key: Ident = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok(key.to_string())
}
