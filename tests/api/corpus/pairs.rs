//! Two files side by side, filters, and arrays.

use std::fs;

use serde_json::json;

use super::{corpus, folder_with};

const PAIR: &str = "encode --model tiny --input a --input b --output out.a --output out.b";

#[test]
fn each_side_has_its_own_language() {
    let folder = folder_with(&["moses"]);
    folder.write("a", "\u{feff}it's\r\n\r\n").write("b", "l'eau\nx");
    let job = PAIR.replace("tiny", "moses");
    folder.run(&format!("{job} --lang en --target-lang fr"), "").ok();
    assert_eq!([folder.read("out.a"), folder.read("out.b")], [b"it &apos;s\n\n".to_vec(), b"l&apos; eau\nx\n".into()]);
    folder.run(&format!("{job} --lang en"), "").fails("pass --target-lang");
}

#[test]
fn unequal_lengths_give_both_counts_and_no_output() {
    let folder = folder_with(&[]);
    for (a, b) in [(300, 290), (290, 300), (0, 2)] {
        folder.write("a", corpus(a)).write("b", corpus(b));
        for flags in ["", "--shard 0/2"] {
            let ran = folder.run(&format!("{PAIR} --chunk-bytes 999 --restart {flags}"), "");
            ran.fails(&format!("a has {a} lines, but b has {b} lines"));
            assert!(["out.a", "out.b"].iter().all(|name| !folder.path().join(name).exists()));
        }
    }
}

#[test]
fn a_filter_drops_the_whole_row_and_keeps_one_at_its_bound() {
    let folder = folder_with(&[]);
    let rows = [(0, 1), (1, 1), (4, 2), (5, 4), (1, 3)].map(|(a, b)| ["hello ".repeat(a), "world ".repeat(b)]);
    let side = |side: usize, more| rows.iter().map(|row| format!("{}\n", row[side])).collect::<String>() + more;
    folder.write("a", side(0, "hello x\nhello\n")).write("b", side(1, "world\nx\n"));
    let filters = "--min-tokens 1 --max-tokens 4 --max-ratio 2 --max-unknown 0.5 --add-special-tokens false";
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let ran = folder.run(&format!("{PAIR} {filters} --format count --rejects why.jsonl {place}"), "");
        ran.says("4 rows dropped (1 min_tokens, 1 max_tokens, 1 max_ratio, 1 max_unknown)");
        // Two of 150 characters.
        ran.says("1.33% of the text became the unknown token").ok();
        assert_eq!([folder.read("out.a"), folder.read("out.b")], [b"1\n4\n2\n", b"1\n2\n1\n"]);
        let wanted = [(1, "min_tokens"), (4, "max_tokens"), (5, "max_ratio"), (7, "max_unknown")];
        let wanted: String =
            wanted.map(|(line, reason)| format!("{}\n", json!({"line": line, "reason": reason}))).concat();
        assert_eq!(folder.read("why.jsonl"), wanted.as_bytes());
    }
}

#[test]
fn arrays_have_numpys_header_and_the_narrowest_type() {
    let folder = folder_with(&["spm-unigram"]);
    let array = |kind: &str, count: usize, items: Vec<u8>| {
        let text = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({count},), }}");
        [b"\x93NUMPY\x01\x00\x76\x00".to_vec(), format!("{text:<117}\n").into(), items].concat()
    };
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let run = |model, text| {
            folder.run(&format!("encode --model {model} --format npy --output x.npy --chunk-bytes 1 {place}"), text)
        };
        run("tiny", "hello\n\nworlds\n").ok();
        assert_eq!(folder.read("x.npy"), array("<u1", 9, vec![1, 3, 2, 1, 2, 1, 4, 5, 2]));
        assert_eq!(folder.read("x.offsets.npy"), array("<i8", 4, [0i64, 3, 5, 9].map(i64::to_le_bytes).concat()));
        run("spm-unigram", "").ok();
        assert_eq!(
            [folder.read("x.npy"), folder.read("x.offsets.npy")],
            [array("<u2", 0, vec![]), array("<i8", 1, vec![0; 8])]
        );
    }
    for output in ["", "--output x.npy.gz", "--output x.ids"] {
        folder.run(&format!("encode --model tiny --format npy {output}"), "").fails("ends in .npy");
    }
}

#[test]
fn all_outputs_resume_together_and_even_between_their_renames() {
    let folder = folder_with(&[]);
    folder.write("a", corpus(300)).write("b", [corpus(299).as_bytes(), b"\xFF\n"].concat());
    let run = |name: &str, flags: &str| {
        let outputs = format!("--output {name}.a.npy --output {name}.b.npy --rejects {name}.gz");
        let job = "encode --model tiny --input a --input b --format npy --max-tokens 20 --chunk-bytes 999";
        folder.run(&format!("{job} {outputs} {flags}"), "")
    };
    run("whole", "--on-error blank").ok();
    run("out", "").fails("line 300 of b: byte 1 is not valid UTF-8");
    run("out", "--min-tokens 3").fails("a different `min_tokens`");
    run("out", "--on-error blank").says("done before resuming").ok();
    let contents = |prefix| Vec::from_iter(folder.list(prefix).iter().map(|name| folder.read(name)));
    assert!(contents("out").len() == 5 && contents("out") == contents("whole"));

    // A folder takes the name of the last output while the job runs, so only that rename fails.
    let job =
        "encode --model tiny --input - --input a --output late.a --output late.b --max-tokens 20 --rejects late.c";
    let waiting = folder.job(job).spawn().unwrap();
    std::io::Write::write_all(&mut waiting.stdin.as_ref().unwrap(), "\n".repeat(200).as_bytes()).unwrap();
    crate::server::eventually("it has its files", || folder.list("late").len() == 4);
    fs::create_dir(folder.path().join("late.c")).unwrap();
    super::Ran::feeding(waiting, &[b'\n'; 100]).fails("the work is kept");
    fs::remove_dir(folder.path().join("late.c")).unwrap();
    let renamed = folder.read("late.b");
    let rewritten = vec![b'!'; renamed.len()];
    folder.write("late.b", &rewritten).run(job, "\n".repeat(300)).fails("late.b has been changed");
    assert!(folder.read("late.b") == rewritten);
    folder.write("late.b", renamed);
    folder.run(job, "\n".repeat(300)).says("300 lines done before resuming").ok();
    assert_eq!(folder.list("late"), ["late.a", "late.b", "late.c"]);
}

#[test]
fn flags_that_do_not_fit_together_are_refused() {
    let folder = folder_with(&[]);
    folder.write("a", "hello").write("b", "world");
    for (flags, words) in [
        ("--input a --input b --output out", "one --output for each"),
        ("--input a --input b --output out --output out", "two outputs"),
        ("--input a --input b --output out --output a", "would replace the input"),
        ("--input - --input - --output out --output out2", "only one input"),
        ("--input a --max-ratio 2", "needs a pair"),
        ("--input a --rejects out", "needs a filter"),
        ("--input a --columns 2,2", "once"),
    ] {
        folder.run(&format!("encode --model tiny {flags}"), "").fails(words);
    }
    assert!(folder.list("out").is_empty());
}
