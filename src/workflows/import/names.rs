//! Takes the names in a package apart, matches them, and makes safe ones from free text.

/// The last part of `path`.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The last part of `path`, less its extension.
pub fn stem(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or(file_name(path), |(stem, _)| stem)
}

/// The extension of `path`, which is empty if there is none.
pub fn extension(path: &str) -> &str {
    file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension)
}

/// The ASCII words of `text` in lower case, joined by `-`, in at most `limit` bytes. May be empty.
pub fn slug(text: &str, limit: usize) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let words = text.split(is_gap).map(|word| word.trim_matches('_'));
    let mut slug = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug += &word[..word.len().min(limit)];
        } else if slug.len() + 1 + word.len() <= limit {
            slug = slug + "-" + word;
        } else {
            break;
        }
    }
    slug.to_ascii_lowercase()
}

/// `name`, then `name-2`, `name-3` and so on without end.
pub fn variants(name: String) -> impl Iterator<Item = String> {
    (1u64..).map(move |n| {
        if n == 1 {
            name.clone()
        } else {
            format!("{name}-{n}")
        }
    })
}

/// The first of the [`variants`] of `name` that is not taken.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    variants(name.into())
        .find(|name| !is_taken(name))
        .expect("the variants have no end")
}

/// Whether `path` matches `pattern`, in which `*` is any part of one name and `{a,b}` is a choice.
pub fn glob_matches(pattern: &str, path: &str) -> bool {
    expand_braces(pattern).iter().any(|pattern| {
        pattern.split('/').count() == path.split('/').count()
            && pattern
                .split('/')
                .zip(path.split('/'))
                .all(|(part, name)| stars_match(part, name))
    })
}

fn expand_braces(pattern: &str) -> Vec<String> {
    // Each pair of braces multiplies the choices, so the work has to be bounded.
    const MAX_CHOICES: usize = 1024;
    let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
    for _ in 0..MAX_CHOICES {
        let Some(pattern) = pending.pop() else { break };
        let innermost = pattern.split_once('}').and_then(|(before, after)| {
            before
                .rsplit_once('{')
                .map(|(before, choices)| (before, choices, after))
        });
        match innermost {
            Some((before, choices, after)) => {
                let choices = choices
                    .split(',')
                    .take(MAX_CHOICES.saturating_sub(pending.len()));
                pending.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            }
            None => done.push(pattern),
        }
    }
    done
}

fn stars_match(pattern: &str, name: &str) -> bool {
    let Some((first, pattern)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, last) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let rest = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    rest.and_then(|rest| {
        middle
            .split('*')
            .try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
    })
    .is_some()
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
