//! The source keeps to the layers that `src/lib.rs` lists.

use std::fs;
use std::path::Path;

#[test]
fn imports_point_down_only() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let table = fs::read_to_string(src.join("lib.rs")).unwrap();
    let layers: Vec<_> =
        table.lines().filter_map(|line| Some(line.strip_prefix("//! | `")?.split_once('`')?.0)).collect();
    let mut imports = 0;
    for entry in walkdir::WalkDir::new(&src).min_depth(2).into_iter().map(Result::unwrap) {
        let file = entry.path().strip_prefix(&src).unwrap();
        if file.extension().is_some_and(|extension| extension == "rs") {
            let own = layers.iter().position(|&layer| file.starts_with(layer)).expect("each folder is a layer");
            for path in fs::read_to_string(entry.path()).unwrap().split("crate::").skip(1) {
                let target = path.split(|c: char| !c.is_ascii_lowercase()).next().unwrap();
                assert!(target == "testing" || layers[own..].contains(&target), "{} uses `{target}`", file.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 0);
}
