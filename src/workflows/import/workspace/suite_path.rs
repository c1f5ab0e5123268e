//! Works out where the test suite of a binary is, from the template in `compete.toml`.

use anyhow::{Result, bail};

use super::packages::{Binary, CONFIG};

/// Returns the path in the workspace at which the suite of `binary` would be. `template` is in the
/// Liquid language, of which only placeholders such as `{{ bin_alias | kebabcase }}` are supported.
pub(super) fn expand(template: &str, binary: &Binary) -> Result<String> {
    let mut path = String::new();
    let mut rest = template;
    while let Some((before, after_open)) = rest.split_once("{{")
        && let Some((placeholder, after_close)) = after_open.split_once("}}")
    {
        path += before;
        path += &evaluate(placeholder, binary)?;
        rest = after_close;
    }
    path += rest;

    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    Ok(parts.join("/"))
}

/// Returns the value of `placeholder`, which is a variable and any filters, separated by `|`.
fn evaluate(placeholder: &str, binary: &Binary) -> Result<String> {
    let mut words = placeholder.split('|').map(str::trim);
    let variable = words.next().unwrap_or_default();
    let mut value = match variable {
        "manifest_dir" => format!("./{}", binary.package.folder),
        "contest" => contest_in_url(&binary.url).into(),
        "bin_name" => binary.name.clone(),
        "bin_alias" | "problem" => binary.alias.clone(),
        _ => bail!("{CONFIG}: `test-suite` has the unknown variable `{variable}`"),
    };

    for filter in words {
        value = match filter {
            "kebabcase" => value.to_lowercase().replace(['_', ' '], "-"),
            "downcase" => value.to_lowercase(),
            "upcase" => value.to_uppercase(),
            _ => bail!(
                "{CONFIG}: `import` does not support the filter `{filter}` in `test-suite`; \
                 remove the filter"
            ),
        };
    }
    Ok(value)
}

/// Returns the part of `url` that follows `contests/` or `contest/`, or "" if there is none.
fn contest_in_url(url: &str) -> &str {
    url.split('/')
        .skip_while(|part| !matches!(*part, "contests" | "contest"))
        .nth(1)
        .unwrap_or_default()
}
