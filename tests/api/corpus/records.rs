//! Texts in the columns of TSV and the fields of JSON Lines.

use super::folder_with;

const ENCODE: &str = "encode --model tiny --add-special-tokens false";

#[test]
fn other_columns_pass_through_and_blank_lines_are_no_rows() {
    let (folder, rows) = (folder_with(&[]), "\u{feff}7\tWorlds\t\"as is\tHello\r\n\r\n8\t\t\t\tmore\r\n");
    let encoded = folder.run(&format!("{ENCODE} --columns 4,2"), rows);
    assert_eq!(encoded.says("1 blank line skipped").ok(), "7\tworld ##s\t\"as is\thello\n8\t\t\t\tmore\n");
    let decoded = folder.run("decode --model tiny --columns 2,4", encoded.ok());
    assert_eq!(decoded.ok(), "7\tworlds\t\"as is\thello\n8\t\t\t\tmore\n");
    folder.run(&format!("{ENCODE} --columns 4,2 --format ids --output a --output b"), rows).ok();
    assert_eq!([folder.read("a"), folder.read("b")], [b"3\n\n".to_vec(), b"4 5\n\n".into()]);
}

#[test]
fn other_fields_pass_through_byte_for_byte() {
    let folder = folder_with(&[]);
    let row = |en, de| format!("{{ \"n\": 1.50e0, \"pair\": {{\"de\" : {de}, \"en\":{en}}}, \"x\":\"\\u00e9\" }}\n");
    let server = folder.serve();
    for place in [String::new(), format!("--server {}", server.address)] {
        let flags = format!("--field pair.en --field pair.de {place}");
        let run = |format| {
            folder.run(&format!("{ENCODE} {flags} --format {format}"), row(r#""\u0048ello\n""#, r#""worlds""#))
        };
        assert_eq!(run("count").ok(), row("1", "2"));
        for (format, en, de) in [
            ("tokens", r#"["hello"]"#, r###"["world","##s"]"###),
            ("ids", "[3]", "[4,5]"),
            ("jsonl --fields ids", r#"{"ids":[3],"count":1}"#, r#"{"ids":[4,5],"count":2}"#),
        ] {
            assert_eq!(run(format).ok(), row(en, de));
            let decoded = folder.run(&format!("decode --model tiny {flags}"), row(en, de));
            assert_eq!(decoded.ok(), row(r#""hello""#, r#""worlds""#));
        }
    }
}

#[test]
fn a_row_without_its_text_is_a_bad_line() {
    let folder = folder_with(&[]);
    for (flags, rows, words) in [
        ("--columns 2", "a\tb\nc\n", "line 2: it has no column 2"),
        ("--columns 2", "a\tb\tc\nd\te\nf\tg\n", "line 1: it has more columns than the usual 2"),
        ("--columns 2", "\"a\"\t\"b\"\n\"c\"\t\"\"\n", "without quoting"),
        ("--columns 1", "a,b\nc,d\n", "no tab"),
        ("--columns 1", "{\"a\":\t1}\n", "--field"),
        ("--field text", "{\"Text\": \"a\"}", "line 1: it has no field `text`"),
        ("--field text", "{\"text\": null}", "line 1, field `text`: the value is not a string"),
        ("--field text", "[\n{\"text\": \"a\"}\n]", "line 1: it is not a JSON object"),
        ("", "a\tb\nc\td\n", "--columns"),
    ] {
        folder.run(&format!("{ENCODE} {flags}"), rows).fails(words);
    }
    assert_eq!(folder.run(&format!("{ENCODE} --columns 2 --on-error blank"), "a\nb\tHello\n").ok(), "\nb\thello\n");
}
