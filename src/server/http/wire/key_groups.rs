//! Groups of keys that share one JSON object.
//!
//! serde's `flatten` does this by copying the object first, which is slow and loses raw values.

use serde::de::MapAccess;

pub trait KeyGroup<'a>: Default {
    fn names() -> impl Iterator<Item = &'static str>;
    fn needed() -> impl Iterator<Item = &'static str>;

    fn has(key: &str) -> bool {
        Self::names().any(|name| name == key)
    }

    /// Reads the value of `key`, if that is one of its own.
    fn read<M: MapAccess<'a>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error>;
}

impl<'a, A: KeyGroup<'a>, B: KeyGroup<'a>> KeyGroup<'a> for (A, B) {
    fn names() -> impl Iterator<Item = &'static str> {
        A::names().chain(B::names())
    }

    fn needed() -> impl Iterator<Item = &'static str> {
        A::needed().chain(B::needed())
    }

    fn read<M: MapAccess<'a>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error> {
        self.0.read(key, map).and_then(|()| self.1.read(key, map))
    }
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
            fn names() -> impl Iterator<Item = &'static str> {
                [$(stringify!($key)),*].iter().copied()
            }

            fn needed() -> impl Iterator<Item = &'static str> {
                $needed.into_iter()
            }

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
