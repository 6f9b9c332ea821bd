//! Finds the config of a model from before CTranslate2 3, which keeps it among the weights in `model.bin`.
//!
//! That file is a header, a list of named tensors and a list of aliases, all little-endian. The
//! weights are passed over, and never held.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::config::Config;
use crate::files::LoadError;
use crate::files::archive::{self, Skip};

/// Later versions of the format have a `config.json`.
const OLD_VERSIONS: Range<u32> = 1..6;
const SETTINGS: [&str; 6] =
    ["with_source_bos", "with_source_eos", "with_target_bos", "unk_token", "bos_token", "eos_token"];
const MAX_SETTING_BYTES: u64 = 1 << 10;

type Tensors = BTreeMap<String, Vec<u8>>;

/// `None` for any other file than an old model, such as a Git LFS pointer.
pub fn config(path: &Path) -> Result<Option<Config>, LoadError> {
    let tensors = archive::stream(path, |file| match read_u32(file) {
        Ok(version) if OLD_VERSIONS.contains(&version) => read_settings(file, version).map(Some),
        _ => Ok(None),
    });
    let unreadable = |error| format!("cannot read which special tokens this CTranslate2 model adds by itself: {error}");
    let Some(tensors) = tensors.map_err(|error| LoadError::new(path.display(), unreadable(error)))? else {
        return Ok(None);
    };
    let flag = |name| tensors.get(name).map(|bytes| bytes.iter().any(|&byte| byte != 0));
    let token = |name| tensors.get(name).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let starts_with_bos = flag("with_target_bos").unwrap_or(true);
    Ok(Some(Config {
        model_type: None,
        add_source_bos: flag("with_source_bos"),
        add_source_eos: flag("with_source_eos"),
        unk_token: token("unk_token"),
        bos_token: token("bos_token"),
        eos_token: token("eos_token"),
        decoder_start_token: starts_with_bos.then(|| token("bos_token").unwrap_or_else(|| "<s>".into())),
    }))
}

fn read_settings(file: &mut dyn Skip, version: u32) -> io::Result<Tensors> {
    if version >= 2 {
        let (_architecture, _revision) = (read_name(file)?, read_u32(file)?);
    }
    let mut tensors = Tensors::new();
    for _ in 0..read_u32(file)? {
        let (name, [rank]) = (read_name(file)?, read_array(file)?);
        file.skip(4 * u64::from(rank))?;
        // From version 4 on these are a type and a number of bytes, and before it an item's size and their number.
        let ([item], count) = (read_array(file)?, u64::from(read_u32(file)?));
        let len = if version >= 4 { count } else { count * u64::from(item) };
        if SETTINGS.contains(&name.as_str()) && len <= MAX_SETTING_BYTES {
            tensors.insert(name, read_bytes(file, len as usize)?);
        } else {
            file.skip(len)?;
        }
    }
    let aliases = if version >= 3 { read_u32(file)? } else { 0 };
    for _ in 0..aliases {
        let (alias, name) = (read_name(file)?, read_name(file)?);
        if let Some(bytes) = tensors.get(&name).filter(|_| SETTINGS.contains(&alias.as_str())) {
            tensors.insert(alias, bytes.clone());
        }
    }
    Ok(tensors)
}

/// A name has its length before it, and a NUL at its end.
fn read_name(file: &mut dyn Skip) -> io::Result<String> {
    let len = u16::from_le_bytes(read_array(file)?);
    Ok(String::from_utf8_lossy(&read_bytes(file, len.into())?).trim_end_matches('\0').to_owned())
}

fn read_u32(file: &mut dyn Skip) -> io::Result<u32> {
    read_array(file).map(u32::from_le_bytes)
}

fn read_array<const N: usize>(file: &mut dyn Skip) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn read_bytes(file: &mut dyn Skip, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    file.read_exact(&mut bytes).map(|()| bytes)
}
