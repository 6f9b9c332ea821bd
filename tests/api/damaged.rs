//! Every file of every test model, as a failed download leaves it.

use std::collections::BTreeMap;
use std::fs;

use crate::server::{Folder, data};

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 791656\n";

/// For each kind and each of its keys that names a file: a model's TOML, and that file.
fn files_by_key() -> BTreeMap<[String; 2], [String; 2]> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(data().join("models")).unwrap() {
        let toml = fs::read_to_string(entry.unwrap().path()).unwrap();
        for (key, rest) in toml.lines().filter_map(|line| line.split_once(" = \"../files/")) {
            let (kind, file) = (toml.lines().next().unwrap(), rest.trim_end_matches('"'));
            if data().join("files").join(file).is_file() {
                found.insert([kind, key].map(str::to_owned), [&toml, file].map(str::to_owned));
            }
        }
    }
    found
}

#[test]
fn an_empty_file_a_pointer_and_an_error_page_are_each_named() {
    let files = files_by_key();
    assert!(files.len() > 5);
    for (contents, cause) in
        [("", "is empty"), (POINTER, "Git LFS"), ("\n<!DOCTYPE html>\n<title>404</title>", "web page")]
    {
        let folder = Folder::with(&[]);
        for (index, [toml, file]) in files.values().enumerate() {
            folder.write(&format!("damaged/{file}"), contents);
            folder.write(
                &format!("models/{index}.toml"),
                toml.replace(&format!("../files/{file}\""), &format!("../damaged/{file}\"")),
            );
        }
        let faults = folder.fault("check");
        assert_eq!(faults.lines().filter(|line| line.contains(cause)).count(), files.len(), "{faults}");
    }
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    for (model, file) in [
        ("spm-bpe", "spm-bpe.model"),
        ("bpe-ids", "bpe-ids.json"),
        ("huggingface-words", "huggingface-words.json"),
        ("japanese-mecab-user", "japanese/user.dic"),
        ("pkg-argos-bpe", "packages/bpe.argosmodel"),
    ] {
        let [toml, whole] = [format!("models/{model}.toml"), format!("files/{file}")].map(|path| data().join(path));
        let (toml, whole, folder) = (fs::read_to_string(toml).unwrap(), fs::read(whole).unwrap(), Folder::with(&[]));
        folder.write(&format!("cut/{file}"), &whole[..whole.len() / 2]);
        folder.write("models/m.toml", toml.replace(&format!("../files/{file}"), &format!("../cut/{file}")));
        let fault = folder.fault("check");
        assert!(fault.contains(&format!("cut/{file}")), "{fault}");
    }
}
