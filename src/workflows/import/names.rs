//! Takes the paths in a package apart, matches them, and makes safe names from free text.

/// The braces of a glob are expanded for at most this many steps, and to at most this many
/// patterns. Each pair of braces multiplies the patterns, so the work has to be bounded.
const MAX_EXPANSIONS: usize = 1024;

/// Returns the last part of `path`.
pub fn file_name(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((_folder, name)) => name,
        None => path,
    }
}

/// Returns the last part of `path` without its extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    match name.rsplit_once('.') {
        Some((stem, _extension)) => stem,
        None => name,
    }
}

/// Returns the extension of `path` without its dot, or "" if there is none.
pub fn extension(path: &str) -> &str {
    match file_name(path).rsplit_once('.') {
        Some((_stem, extension)) => extension,
        None => "",
    }
}

/// Returns the ASCII words of `text` in lower case, joined by `-`, in at most `max_len` bytes. Only
/// the first word is ever cut. The result is empty if `text` has no ASCII word.
pub fn slug(text: &str, max_len: usize) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let words = text
        .split(is_separator)
        .map(|word| word.trim_matches('_'))
        .filter(|word| !word.is_empty());

    let mut slug = String::new();
    for word in words {
        if slug.is_empty() {
            slug.push_str(&word[..word.len().min(max_len)]);
        } else if slug.len() + 1 + word.len() <= max_len {
            slug.push('-');
            slug.push_str(word);
        } else {
            break;
        }
    }
    slug.to_ascii_lowercase()
}

/// Returns `name`, then `name-2`, `name-3` and so on without end.
pub fn variants(name: String) -> impl Iterator<Item = String> {
    let first = std::iter::once(name.clone());
    let numbered = (2u64..).map(move |number| format!("{name}-{number}"));
    first.chain(numbered)
}

/// Returns the first of `name`, `name-2`, `name-3` and so on that is not taken.
pub fn first_unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    variants(name.into())
        .find(|variant| !is_taken(variant))
        .expect("the variants have no end")
}

/// Whether `path` matches `glob`, in which `*` is any text without a `/`, and `{a,b}` is a choice.
pub fn glob_matches(glob: &str, path: &str) -> bool {
    expand_braces(glob)
        .iter()
        .any(|pattern| path_matches(pattern, path))
}

/// Returns the patterns without braces that `glob` stands for: `a{1,2}` gives `a1` and `a2`. Some
/// patterns are missing if that would take more than [`MAX_EXPANSIONS`] steps.
fn expand_braces(glob: &str) -> Vec<String> {
    let mut pending = vec![glob.to_owned()];
    let mut expanded = Vec::new();
    for _ in 0..MAX_EXPANSIONS {
        let Some(pattern) = pending.pop() else {
            break;
        };
        // The first `}` and the last `{` before it are an innermost pair of braces.
        if let Some((up_to_close, after)) = pattern.split_once('}')
            && let Some((before, choices)) = up_to_close.rsplit_once('{')
        {
            let room = MAX_EXPANSIONS.saturating_sub(pending.len());
            for choice in choices.split(',').take(room) {
                pending.push(format!("{before}{choice}{after}"));
            }
        } else {
            expanded.push(pattern);
        }
    }
    expanded
}

/// Whether each part of `path` matches the same part of `pattern`, which has no braces.
fn path_matches(pattern: &str, path: &str) -> bool {
    let pattern_parts = pattern.split('/');
    let names = path.split('/');
    if pattern_parts.clone().count() != names.clone().count() {
        return false;
    }
    pattern_parts
        .zip(names)
        .all(|(pattern_part, name)| name_matches(pattern_part, name))
}

/// Whether `name` matches `pattern`, in which `*` is any text.
fn name_matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, after_first_star)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, suffix) = after_first_star
        .rsplit_once('*')
        .unwrap_or(("", after_first_star));

    let Some(after_prefix) = name.strip_prefix(prefix) else {
        return false;
    };
    let Some(mut unmatched) = after_prefix.strip_suffix(suffix) else {
        return false;
    };
    // The pieces between the stars must occur in the rest of the name, in their order.
    for piece in middle.split('*') {
        match unmatched.split_once(piece) {
            Some((_skipped, after_piece)) => unmatched = after_piece,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slugs_are_short_plain_words() {
        assert_eq!(slug("A. Two Sum (easy)", 40), "a-two-sum-easy");
        assert_eq!(slug("A. Two Sum (easy)", 10), "a-two-sum");
        assert_eq!(slug("../../_etc/.passwd", 40), "etc-passwd");
        assert_eq!(slug(&"x".repeat(99), 4), "xxxx");
        assert_eq!(slug("大鱼吃小鱼", 40), "");
    }

    #[test]
    fn globs_have_stars_and_braces() {
        assert!(glob_matches("accepted/*", "accepted/a.py"));
        assert!(glob_matches("*/{a,b{1,2}}.{py,c}", "other/b2.c"));
        assert!(glob_matches("a*b*c", "abbc"));
        assert!(!glob_matches("*", "accepted/a.py"));
        assert!(!glob_matches("ab*ba", "aba"));
        assert!(!glob_matches(&"{a,b}".repeat(200), "c"));
    }
}
