//! Groups of keys that share one JSON object.
//!
//! serde's `flatten` does this by copying the object first, which is slow and loses raw values.

use serde::de::MapAccess;

pub trait KeyGroup<'a>: Default {
    const NAMES: &'static [&'static str];
    const NEEDED: &'static [&'static str];

    /// Reads the value of `key`, if that is one of its own.
    fn read<M: MapAccess<'a>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error>;
}

/// Declares a struct whose fields are a [`KeyGroup`].
macro_rules! key_group {
    (
        $(#[$about:meta])*
        pub struct $name:ident<'a> needing $needed:tt { $($(#[$about_key:meta])* pub $key:ident: $type:ty,)* }
    ) => {
        #[derive(Default, ToSchema)]
        $(#[$about])*
        pub struct $name<'a> { $($(#[$about_key])* pub $key: $type,)* }

        impl<'a> KeyGroup<'a> for $name<'a> {
            const NAMES: &'static [&'static str] = &[$(stringify!($key)),*];
            const NEEDED: &'static [&'static str] = &$needed;

            fn read<M: MapAccess<'a>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error> {
                match key {
                    $(stringify!($key) => self.$key = map.next_value()?,)*
                    _ => {}
                }
                Ok(())
            }
        }
    };
}

pub(super) use key_group;
