//! A name for a model's behaviour, the same on every machine and in every release.
//!
//! Users pin fingerprints, so this construction is fixed: the first 16 bytes of the SHA-256 of
//! `KIND REVISION\n` followed, for each file and option in the order of their keys, by `KEY\n` and
//! its own SHA-256.

use std::collections::BTreeMap;
use std::fmt;

use sha2::{Digest, Sha256};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// The files and options of a model, each under the key that sets it.
#[derive(Default)]
pub struct Digests(BTreeMap<String, [u8; 32]>);

impl Digests {
    pub fn add<'a>(&mut self, key: &str, parts: impl IntoIterator<Item = &'a [u8]>) {
        self.0.insert(key.into(), parts.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize().into());
    }

    /// The digests under the keys that start with `prefix`.
    pub fn digests(&self, prefix: &str) -> Vec<[u8; 32]> {
        self.0.iter().filter(|(key, _)| key.starts_with(prefix)).map(|(_, digest)| *digest).collect()
    }

    pub fn fingerprint(&self, kind: &str, revision: u32) -> Fingerprint {
        let mut hash = Sha256::new_with_prefix(format!("{kind} {revision}\n"));
        for (key, digest) in &self.0 {
            hash.update(format!("{key}\n"));
            hash.update(digest);
        }
        Fingerprint(u128::from_be_bytes(*hash.finalize().first_chunk().expect("SHA-256 has 32 bytes")))
    }
}
