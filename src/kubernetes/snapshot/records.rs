//! Declares a stored record beside the fact that it is turned into.

use std::sync::Arc;

/// Turns a stored record into its fact, or back.
pub trait Convert<T> {
    fn convert(self) -> T;
}

impl<A: Convert<B>, B> Convert<Vec<B>> for Vec<A> {
    fn convert(self) -> Vec<B> {
        self.into_iter().map(A::convert).collect()
    }
}

impl<A: Convert<B>, B> Convert<Option<B>> for Option<A> {
    fn convert(self) -> Option<B> {
        self.map(A::convert)
    }
}

/// The pods of one workload share a fact that each stores for itself.
impl<A: Convert<B>, B> Convert<Arc<B>> for Box<A> {
    fn convert(self) -> Arc<B> {
        Arc::new((*self).convert())
    }
}

impl<A: Convert<B> + Clone, B> Convert<Box<B>> for Arc<A> {
    fn convert(self) -> Box<B> {
        Box::new(Arc::unwrap_or_clone(self).convert())
    }
}

/// Each record has its plain fields, then those that hold other records. A fact's field that the
/// record lacks gets its default. `current` records hold every field, and can be written too.
macro_rules! records {
    (earlier $($name:ident { $($plain:ident: $plain_type:ty),* $(; $($nested:ident: $nested_type:ty),*)? })*) => {$(
        #[derive(serde::Deserialize)]
        struct $name { $($plain: $plain_type,)* $($($nested: $nested_type,)*)? }

        impl Convert<facts::$name> for $name {
            #[allow(clippy::needless_update)]
            fn convert(self) -> facts::$name {
                facts::$name { $($plain: self.$plain,)* $($($nested: self.$nested.convert(),)*)? ..Default::default() }
            }
        }
    )*};
    (current $($name:ident { $($plain:ident: $plain_type:ty),* $(; $($(#[$rename:meta])* $nested:ident: $nested_type:ty),*)? })*) => {$(
        #[derive(serde::Deserialize, serde::Serialize)]
        struct $name { $($plain: $plain_type,)* $($($(#[$rename])* $nested: $nested_type,)*)? }

        impl Convert<facts::$name> for $name {
            fn convert(self) -> facts::$name {
                facts::$name { $($plain: self.$plain,)* $($($nested: self.$nested.convert(),)*)? }
            }
        }

        impl Convert<$name> for facts::$name {
            fn convert(self) -> $name {
                $name { $($plain: self.$plain,)* $($($nested: self.$nested.convert(),)*)? }
            }
        }
    )*};
}

pub(super) use records;
