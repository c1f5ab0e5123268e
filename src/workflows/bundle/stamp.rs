//! The last line of a bundle, which shows that casebook wrote the file and nobody changed it.

use crate::support::Digest;

const PREFIX: &str = "// Bundled by casebook, checksum ";

/// Adds the last line to `source`, which ends with a line break.
pub(super) fn stamped(source: &str) -> String {
    format!("{source}{PREFIX}{}\n", Digest::of(source))
}

/// Whether `contents` are a bundle as it was written, so that replacing it loses nothing.
pub(super) fn is_untouched_bundle(contents: impl AsRef<[u8]>) -> bool {
    let Ok(text) = std::str::from_utf8(contents.as_ref()) else { return false };
    // git may have changed its line ends, which rustc does not see either.
    let text = text.replace("\r\n", "\n");
    text.rsplit_once(PREFIX).is_some_and(|(source, _)| stamped(source) == text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_breaks_the_stamp() {
        let bundle = stamped("fn main() {}\n");
        assert!(is_untouched_bundle(&bundle) && is_untouched_bundle(bundle.replace('\n', "\r\n")));
        for edited in [bundle.replace("{}", "{ }"), format!("{bundle}// mine\n"), String::new()] {
            assert!(!is_untouched_bundle(&edited), "{edited}");
        }
    }
}
