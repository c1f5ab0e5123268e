//! The names that `javac` and `java` insist on, read from a source file.

/// What a Java source declares at its top level.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Declared {
    /// The public type, after which the file must be named.
    pub public: Option<String>,
    /// The type with a `main` method, with its package.
    pub main: Option<String>,
    /// Whether that method takes strings, so that any JVM can start it.
    pub takes_strings: bool,
}

pub(super) fn declared(source: &str) -> Declared {
    let tokens = tokens(source);
    let (mut declared, mut package, mut current) = (Declared::default(), String::new(), "");
    let (mut depth, mut public, mut best) = (0, false, None);
    for (index, pair) in tokens.windows(2).enumerate() {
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
            (1, "void", "main") => {
                let mut parameters = tokens[index + 2..].iter().take_while(|&&it| it != "{");
                let takes_strings = parameters.any(|token| token.contains("String"));
                let is_public = declared.public.as_deref() == Some(current);
                let rank = Some((takes_strings, is_public, current == "Main"));
                if rank > best {
                    (best, declared.main) = (rank, Some(format!("{package}{current}")));
                    declared.takes_strings = takes_strings;
                }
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
        let pairs = [
            ("//", "\n"),
            ("/*", "*/"),
            ("\"\"\"", "\"\"\""),
            ("\"", "\""),
            ("'", "'"),
        ];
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
        let len = rest
            .find(|character| !in_word(character))
            .unwrap_or(rest.len())
            .max(first.len_utf8());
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
        let expected = Declared {
            public: Some("Data".into()),
            main: Some("a.b.Run".into()),
            takes_strings: true,
        };
        assert_eq!(declared(source), expected);
    }

    #[test]
    fn prefers_the_main_that_a_jvm_would_start() {
        let main = |source: &str| declared(source).main.unwrap();
        let real = "{ public static void main(final String... args) {} }";
        assert_eq!(
            main(&format!(
                "public class A {{ void main() {{}} }} class B {real}"
            )),
            "B"
        );
        assert_eq!(
            main(&format!(
                "class A {real} public class B {real} class Main {real}"
            )),
            "B"
        );
        assert_eq!(main(&format!("class A {real} class Main {real}")), "Main");
    }
}
