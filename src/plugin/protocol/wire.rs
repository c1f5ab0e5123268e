//! A compact binary form for the protocol's messages. `serde` would cost every archive its build.

use std::time::Duration;

use crate::plugin::api::verdict::Verdict;

/// A value that can cross between the runner and a host.
pub(crate) trait Wire: Sized {
    fn put(&self, bytes: &mut Vec<u8>);

    /// Takes one value off the front of `bytes`.
    fn take(bytes: &mut &[u8]) -> Option<Self>;

    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(128);
        self.put(&mut bytes);
        bytes
    }

    fn decode(mut bytes: &[u8]) -> Option<Self> {
        Self::take(&mut bytes).filter(|_| bytes.is_empty())
    }
}

macro_rules! wire_integers {
    ($($integer:ty)*) => {$(
        impl Wire for $integer {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let (head, rest) = bytes.split_first_chunk()?;
                *bytes = rest;
                Some(Self::from_le_bytes(*head))
            }
        }
    )*};
}
wire_integers!(u8 i32 u32 u64 usize);

/// Implements [`Wire`] for a type through another that has it.
macro_rules! wire_through {
    ($type:ty as $other:ty, $to:expr, $from:expr) => {
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                let to: fn(&Self) -> $other = $to;
                to(self).put(bytes);
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                <$other>::take(bytes).and_then($from)
            }
        }
    };
}
wire_through!(bool as u8, |&flag| flag.into(), |byte| Some(byte != 0));
wire_through!(f64 as u64, |number| number.to_bits(), |bits| Some(
    Self::from_bits(bits)
));
wire_through!(Verdict as u8, |&verdict| verdict as u8, |n| Verdict::ALL
    .get(n as usize)
    .copied());
wire_through!(String as Vec<u8>, |text| text.clone().into(), |bytes| {
    Self::from_utf8(bytes).ok()
});
wire_through!(
    Duration as u64,
    |time| time.as_nanos().try_into().unwrap_or(u64::MAX),
    |nanos| Some(Self::from_nanos(nanos))
);

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.len().put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..usize::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.is_some().put(bytes);
        self.iter().for_each(|item| item.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if bool::take(bytes)? {
            T::take(bytes).map(Some)
        } else {
            Some(None)
        }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
        self.1.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::take(bytes)?, B::take(bytes)?))
    }
}

/// Implements [`Wire`] for a struct, field by field, or for an enum, with a tag for each variant.
macro_rules! wire {
    (struct $type:ident { $($field:ident),* }) => {
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                $(self.$field.put(bytes);)*
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Wire::take(bytes)?),* })
            }
        }
    };
    (enum $type:ident { $($tag:literal => $variant:ident { $($field:tt: $value:ident),* }),* }) => {
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$variant { $($field: $value),* } => {
                        bytes.push($tag);
                        $($value.put(bytes);)*
                    })*
                }
            }
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                match u8::take(bytes)? {
                    $($tag => {
                        $(let $value = Wire::take(bytes)?;)*
                        Some(Self::$variant { $($field: $value),* })
                    })*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use wire;
