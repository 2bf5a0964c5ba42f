//! Shells, selectors, cuts and passages.

use page::{Error, Options, Scope, Selector, Warning, first_part, needs_scripts};

#[test]
fn shells_need_scripts_and_short_pages_do_not() {
    let script = "<script src=app.js></script>";
    let shells = [
        "",
        "<div id=root></div>",
        "<div id=app>Loading…</div>",
        "<div id=app>Please wait...</div>",
        "<div id=root><img src=spinner.gif></div>",
        "If you are not redirected, <a href=/new>click here</a>.",
        "<nav><a href=/>Home</a></nav><main></main><footer>© Shop</footer>",
        "<noscript>You need to enable JavaScript to run this app.</noscript><h1>Shop</h1>",
        include_str!("cases/hidden-article.html"),
    ];
    for body in shells {
        assert!(needs_scripts(&format!("<title>T</title>{body}{script}")), "{body}");
    }
    let pages = [
        "<h1>Hello</h1>",
        "<div id=root><p>Rendered on the server.</p></div>",
        "<img src=cat.png>",
        "<p>短いページです。",
        "<ul><li><a href=a>a.txt</a></ul>",
        include_str!("cases/hidden-text.html"),
        include_str!("cases/split-article.html"),
    ];
    for body in pages {
        assert!(!needs_scripts(&format!("{body}{script}")), "{body}");
    }
    assert!(needs_scripts("<meta http-equiv=Refresh content='0; url=/new'>Redirecting..."));
    assert!(needs_scripts("<frameset><frame src=main.html></frameset>"));
    assert!(!needs_scripts("<meta http-equiv=refresh content=30>All systems are up."));
    assert!(!needs_scripts("<div id=root></div><script type=application/ld+json>{}</script>"));
}

#[test]
fn a_selector_keeps_each_visible_match_once() {
    let html = "<div class=a data-k='1&amp;2'><div class=a>one</div><!--c--></div><p class=a hidden>two</p>\
        <table><tr><td>x<td>y<tr><td>z</table><script>if (a<b) go()</script>";
    let read = |source| {
        let selector = Selector::parse(source).unwrap();
        let reading = page::read(
            html,
            &Options { scope: Scope::Matches(&selector), ..Options::default() },
            &page::Allowance::unlimited(),
        )
        .unwrap();
        (reading.text, reading.warning)
    };
    assert_eq!(read(".a, tr:has(td:nth-child(2))"), ("one\n\nx | y".to_owned(), None));
    assert_eq!(read("script"), (String::new(), Some(Warning::MatchesAreInvisible)));
    assert_eq!(read("h1"), (String::new(), None));
    assert_eq!(
        Selector::parse("[data-k^='1'], SCRIPT")
            .unwrap()
            .outer_html(html, &page::Allowance::unlimited())
            .unwrap(),
        "<div class=\"a\" data-k=\"1&amp;2\"><div class=\"a\">one</div><!--c--></div>\n<script>if (a<b) go()</script>"
    );
    assert_eq!(Selector::parse("p[").unwrap_err(), Error::InvalidSelector);
}

#[test]
fn a_cut_falls_before_a_heading_or_a_listing_not_inside() {
    let opening = "The first paragraph is long enough to fill half.\n\n";
    for rest in [
        "## Next\n\nIts text runs on past the limit of the part.",
        "```\none\n\ntwo\n\nthree and more and more\n```",
    ] {
        assert_eq!(first_part(&format!("{opening}{rest}"), 75), opening.len());
    }
}

#[test]
fn passages_come_in_order_under_their_headings() {
    let text = "# Manual\n\nWelcome.\n\n## Install\n\nUnpack it.\n\n## Network\n\n### Proxies\n\nList one a line.\n\n\
        ### Timeouts\n\nSee [this](https://site.test/unpack).\n\n## Прочее\n\nНастройки хранятся в файле.\n\n東京の天気";
    assert_eq!(relevant(text, "Proxy", 500), "# Manual\n\n## Network\n\n### Proxies\n\nList one a line.");
    assert_eq!(relevant(text, "unpacking", 500), "# Manual\n\n## Install\n\nUnpack it.");
    assert_eq!(relevant(text, "настройка", 500), "# Manual\n\n## Прочее\n\nНастройки хранятся в файле.");
    assert_eq!(relevant(text, "天気", 10), "東京の天気");
    assert_eq!(relevant(text, "zebra", 500), "");
}

#[test]
fn rows_from_a_long_table_keep_its_header() {
    let rows: String = (0..500).map(|row| format!("| item{row} | {row} |\n")).collect();
    let passages = relevant(&format!("| Name | Size |\n| --- | --- |\n{rows}"), "item321", 300);
    assert!(passages.starts_with("| Name | Size |\n| --- | --- |\n| item3"), "{passages}");
    assert!(passages.contains("| item321 | 321 |"), "{passages}");
}

fn relevant(text: &str, query: &str, max_chars: usize) -> String {
    page::relevant(text, query, max_chars, &page::Allowance::unlimited()).unwrap()
}
