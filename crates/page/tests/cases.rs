//! HTML in, text out. Each `cases/NAME.html` is compared with the files beside it: `NAME.md` for its main
//! content, `NAME.full.md` for the whole page and `NAME.txt` for plain text. `UPDATE_CASES=1` rewrites them.

use std::fs;
use std::path::Path;

use page::{Options, Scope};

#[test]
fn every_case_reads_as_recorded() {
    let url = "https://site.test/guide/page".parse().unwrap();
    let mut compared = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let (name, extension) = path.file_name().unwrap().to_str().unwrap().split_once('.').unwrap();
        let (scope, plain) = match extension {
            "md" => (Scope::MainContent, false),
            "full.md" => (Scope::WholePage, false),
            "txt" => (Scope::MainContent, true),
            "html" => continue,
            other => panic!("{name}.{other} is no kind of case"),
        };
        let html = fs::read_to_string(path.with_file_name(format!("{name}.html"))).unwrap();
        let reading = page::read(
            &html,
            &Options { scope, plain, url: Some(&url), scripts_ran: false },
            &page::Allowance::unlimited(),
        )
        .unwrap();
        let warning = reading.warning.map(|warning| format!("Warning: {warning}\n")).unwrap_or_default();
        let found =
            format!("Title: {}\n{warning}\n{}\n", reading.title.as_deref().unwrap_or("none"), reading.text);
        if std::env::var_os("UPDATE_CASES").is_some() {
            fs::write(&path, &found).unwrap();
        }
        assert!(found == fs::read_to_string(&path).unwrap(), "{} is now:\n{found}", path.display());
        compared += 1;
    }
    assert!(compared > 0);
}
