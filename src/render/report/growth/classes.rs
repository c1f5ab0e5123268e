//! The names of the classes of growth, such as `n log n`.

use crate::workflows::bench::growth::Class;

/// The class of a cost that does not grow.
const CONSTANT: Class = Class::Power {
    halves: 0,
    log: false,
};

/// The characters that a formula is written in.
#[derive(Clone, Copy)]
enum Notation {
    /// `n^2`, `sqrt n` and `2^n`, for programs.
    Ascii,
    /// `n²`, `√n` and `2ⁿ`, for people.
    Unicode,
}

/// Returns the name of a class in a JSON report, as in `n^2`.
pub(super) fn json_name(class: Class) -> String {
    formula(class, Notation::Ascii)
}

/// Returns how a cost of this class grows, as in `grows like n²` and `does not grow`.
pub(super) fn describe_class(class: Class) -> String {
    if class == CONSTANT {
        return "does not grow".into();
    }
    format!("grows like {}", formula(class, Notation::Unicode))
}

/// Returns a class as a function of `n`.
fn formula(class: Class, notation: Notation) -> String {
    match class {
        CONSTANT => "1".into(),
        // `halves` is twice the exponent, so an odd number has a square root as a factor.
        Class::Power { halves, log } => {
            let mut factors = Vec::new();
            if halves >= 2 {
                factors.push(power_of_n(halves / 2, notation));
            }
            if halves % 2 == 1 {
                factors.push(match notation {
                    Notation::Ascii => "sqrt n".into(),
                    Notation::Unicode => "√n".into(),
                });
            }
            if log {
                factors.push("log n".into());
            }
            factors.join(" ")
        }
        Class::Exponential { base_in_tenths } => {
            let base = f64::from(base_in_tenths) / 10.0;
            match notation {
                Notation::Ascii => format!("{base}^n"),
                Notation::Unicode => format!("{base}ⁿ"),
            }
        }
        Class::Factorial => "n!".into(),
    }
}

/// Returns `n` to a whole power. No fit has an exponent above 6.
fn power_of_n(exponent: u8, notation: Notation) -> String {
    match (exponent, notation) {
        (1, _) => "n".into(),
        (2, Notation::Unicode) => "n²".into(),
        (3, Notation::Unicode) => "n³".into(),
        (4, Notation::Unicode) => "n⁴".into(),
        (5, Notation::Unicode) => "n⁵".into(),
        (6, Notation::Unicode) => "n⁶".into(),
        _ => format!("n^{exponent}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the class of `n` to the power of `halves / 2`.
    fn power(halves: u8) -> Class {
        Class::Power { halves, log: false }
    }

    fn power_times_log(halves: u8) -> Class {
        Class::Power { halves, log: true }
    }

    #[test]
    fn json_names_are_ascii() {
        assert_eq!(json_name(power(0)), "1");
        assert_eq!(json_name(power_times_log(0)), "log n");
        assert_eq!(json_name(power(1)), "sqrt n");
        assert_eq!(json_name(power_times_log(2)), "n log n");
        assert_eq!(json_name(power(3)), "n sqrt n");
        assert_eq!(json_name(power(4)), "n^2");
        assert_eq!(json_name(Class::Exponential { base_in_tenths: 20 }), "2^n");
    }

    #[test]
    fn classes_read_as_people_write_them() {
        assert_eq!(describe_class(power(0)), "does not grow");
        assert_eq!(describe_class(power(3)), "grows like n √n");
        assert_eq!(describe_class(power_times_log(4)), "grows like n² log n");
        assert_eq!(
            describe_class(Class::Exponential { base_in_tenths: 20 }),
            "grows like 2ⁿ"
        );
        assert_eq!(
            describe_class(Class::Exponential { base_in_tenths: 16 }),
            "grows like 1.6ⁿ"
        );
    }
}
