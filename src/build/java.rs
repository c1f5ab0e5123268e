//! The names that `javac` and `java` insist on, read from a source file.

/// What a Java source declares at its top level.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Declared {
    /// The public type, after which the file must be named.
    pub public: Option<String>,
    /// The type with a `main` method, with its package.
    pub main: Option<String>,
}

pub(super) fn declared(source: &str) -> Declared {
    let tokens = tokens(source);
    let (mut declared, mut package, mut current) = (Declared::default(), String::new(), "");
    let (mut depth, mut public) = (0, false);
    for pair in tokens.windows(2) {
        match (depth, pair[0], pair[1]) {
            (_, "{", _) => depth += 1,
            (_, "}", _) => depth -= 1,
            (0, "package", name) => package = format!("{name}."),
            (0, "public", _) => public = true,
            (0, "class" | "interface" | "enum" | "record", name) => {
                current = name;
                if std::mem::take(&mut public) {
                    declared.public = Some(name.into());
                }
            }
            (1, "void", "main")
                if declared.main.is_none() || declared.public.as_deref() == Some(current) =>
            {
                declared.main = Some(format!("{package}{current}"));
            }
            _ => {}
        }
    }
    declared
}

/// Words and braces, without comments and literals.
fn tokens(mut rest: &str) -> Vec<&str> {
    let in_word = |character: char| character.is_alphanumeric() || "_$.".contains(character);
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let pairs = [("//", "\n"), ("/*", "*/"), ("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'")];
        if let Some((open, close)) = pairs.into_iter().find(|(open, _)| rest.starts_with(open)) {
            let mut inner = rest[open.len()..].chars();
            while !inner.as_str().is_empty() && !inner.as_str().starts_with(close) {
                if inner.next() == Some('\\') && open == close {
                    inner.next();
                }
            }
            rest = inner.as_str().strip_prefix(close).unwrap_or_default();
            continue;
        }
        let len =
            rest.find(|character| !in_word(character)).unwrap_or(rest.len()).max(first.len_utf8());
        if in_word(first) || "{}".contains(first) {
            tokens.push(&rest[..len]);
        }
        rest = &rest[len..];
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_public_class_and_the_one_with_main() {
        let source = r#"package a.b; // public class No {
            public final class Data { char c = '{'; String s = "\"}"; class In { void main() {} } }
            /* class No */ class Run { public static void main(String[] args) {} }"#;
        let expected = Declared { public: Some("Data".into()), main: Some("a.b.Run".into()) };
        assert_eq!(declared(source), expected);
    }
}
