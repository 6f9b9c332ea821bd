//! The source of both crates keeps to the layers that its `lib.rs` lists, and has no import circles.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const CRATES: [&str; 2] = ["src", "core/src"];

/// A module by the names on its way from the crate's root.
type Module = Vec<String>;

/// Each module of a crate, with the modules that its code names. Unit tests may name any, and a
/// generated table the constants of the code that reads it.
fn imports(src: &str) -> BTreeMap<Module, BTreeSet<Module>> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join(src);
    let files = walkdir::WalkDir::new(&src).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|file| file.extension().is_some_and(|it| it == "rs")).map(|file| {
        let parts = file.strip_prefix(&src).unwrap().with_extension("");
        let module = parts.iter().map(|part| part.to_str().unwrap().to_owned());
        (module.filter(|part| part != "mod" && part != "lib").collect(), fs::read_to_string(file).unwrap())
    });
    let sources: BTreeMap<Module, String> = sources.collect();
    let named = |module: &Module, source: &str| {
        let code = source.split("\nmod tests {").next().unwrap().lines().filter(|line| !line.trim().starts_with("//"));
        let paths = paths(&code.collect::<String>()).into_iter().map(|path| resolve(module, &path));
        // A path ends in an item, which the longest part of it that is a module holds.
        let holder =
            |path: Module| (0..=path.len()).rev().map(|len| path[..len].to_vec()).find(|it| sources.contains_key(it));
        paths.filter_map(holder).collect()
    };
    let code = sources.iter().filter(|(module, _)| module.iter().all(|name| name != "tests" && name != "tables"));
    code.map(|(module, source)| (module.clone(), named(module, source))).collect()
}

/// The paths in `code` that start with `crate` or `super`, with one level of braces spelled out.
fn paths(code: &str) -> Vec<String> {
    let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let starts = code.match_indices("crate::").chain(code.match_indices("super::")).map(|(at, _)| at);
    let paths = starts.filter(|&at| !code[..at].ends_with(is_in_path)).flat_map(|at| {
        let (path, rest) = code[at..].split_at(code[at..].find(|c| !is_in_path(c)).unwrap());
        let group = rest.strip_prefix('{').map_or("", |group| group.split('}').next().unwrap());
        group.split(',').map(move |member| format!("{path}{}", member.trim()))
    });
    paths.collect()
}

fn resolve(from: &Module, path: &str) -> Module {
    path.split("::").fold(from.clone(), |mut module, part| {
        match part {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            name => module.push(name.into()),
        }
        module
    })
}

#[test]
fn imports_point_down_only() {
    for src in CRATES {
        let table = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(src).join("lib.rs")).unwrap();
        let layers: Vec<_> =
            table.lines().filter_map(|line| Some(line.strip_prefix("//! | `")?.split_once('`')?.0)).collect();
        // The root is above them all.
        let depth =
            |module: &Module| module.first().map(|name| layers.iter().position(|layer| layer == name).expect(name));
        let imports = imports(src);
        assert!(imports.values().flatten().count() > imports.len());
        for (module, imported) in imports {
            let upward: Vec<_> = imported.iter().filter(|other| depth(other) < depth(&module)).collect();
            assert!(upward.is_empty(), "{src}: {module:?} uses {upward:?}");
        }
    }
}

#[test]
fn siblings_never_import_each_other_in_a_circle() {
    for src in CRATES {
        // An import joins the two children of the innermost folder that holds both of its ends.
        let mut edges = BTreeSet::new();
        for (module, imported) in imports(src) {
            for other in imported {
                let fork = module.iter().zip(&other).position(|(one, other)| one != other);
                edges.extend(fork.map(|at| (module[..=at].join("::"), other[..=at].join("::"))));
            }
        }
        assert!(!edges.is_empty());
        // Edges at loose ends go until only circles are left.
        while let Some(loose) =
            edges.iter().find(|(from, to)| edges.iter().all(|it| &it.0 != to) || edges.iter().all(|it| &it.1 != from))
        {
            edges.remove(&loose.clone());
        }
        assert!(edges.is_empty(), "{src}: {edges:#?}");
    }
}
