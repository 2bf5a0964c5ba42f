use http::header::COOKIE;
use proptest::prelude::*;

use super::*;

fn receive(jar: &mut Jar, url: &str, line: &[u8]) {
    let headers = HeaderMap::from_iter(HeaderValue::from_bytes(line).ok().map(|line| (SET_COOKIE, line)));
    jar.receive(&url.parse().unwrap(), &headers);
}

fn sent(jar: &Jar, url: &str, own: &'static str) -> Vec<u8> {
    let own = HeaderMap::from_iter([(COOKIE, HeaderValue::from_static(own))]);
    jar.header(&url.parse().unwrap(), own.get_all(COOKIE)).map_or(Vec::new(), |line| line.as_bytes().into())
}

#[test]
fn cookies_go_where_a_browser_would_send_them() {
    const A: &str = "https://a.site.example/";
    const B: &str = "https://b.site.example/";
    const PLAIN_A: &str = "http://a.site.example/";
    type Case = (&'static [(&'static str, &'static str)], &'static str, &'static str);
    let cases: &[Case] = &[
        (&[(A, "z=1"), (A, "a=2"), (A, "z=3")], A, "z=3; a=2"),
        (&[(A, "s=1; Path=/"), (A, "s=2; Path=/x")], "https://a.site.example/x/y", "s=2; s=1"),
        (&[(A, "s=1; Path=/x")], "https://a.site.example/xy", ""),
        (&[("https://a.site.example/x/y", "s=1")], A, ""),
        (&[(A, "s=1")], B, ""),
        (&[(A, "s=1; domain=.SITE.example")], B, "s=1"),
        (&[(A, "s=1; Domain=a.site.example"), (A, "s=2")], A, "s=1; s=2"),
        (&[(A, "s=1; Domain=b.site.example")], B, ""),
        (&[(A, "s=1; Domain=example")], A, ""),
        (&[("http://localhost/", "s=1; Domain=localhost")], "http://localhost/", "s=1"),
        (&[("http://localhost/", "s=1; Domain=localhost")], "http://a.localhost/", ""),
        (&[("http://127.0.0.1/", "s=1; Domain=0.0.1")], "http://127.0.0.1/", ""),
        (&[(A, "s=1; Secure")], PLAIN_A, ""),
        (&[(PLAIN_A, "s=1; Secure")], A, ""),
        (&[(B, "s=good; Secure"), (PLAIN_A, "s=evil; Domain=site.example")], B, "s=good"),
        (&[(A, "__Host-id=1; Secure; Path=/")], A, "__Host-id=1"),
        (&[(A, "__HOST-id=1; Secure; Path=/; Domain=site.example")], B, ""),
        (&[(A, "__secure-id=1"), (A, "=__Host-id=1; Secure; Path=/")], A, ""),
        (&[(A, "__Http-a=1; Secure"), (A, "b=1\t2"), (A, "__Http-c=1; Secure; HttpOnly")], A, "__Http-c=1"),
        (&[(A, "token"), (A, " a = \"b c\" ; HttpOnly")], A, "token; a=\"b c\""),
        (&[(A, "s=1"), (A, "s=; Max-Age=0")], A, ""),
        (&[(A, "s=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT")], A, "s=1"),
        (&[(A, "s=1; Max-Age=soon; Expires=never")], A, "s=1"),
    ];
    for (lines, url, expected) in cases {
        let mut jar = Jar::default();
        lines.iter().for_each(|(url, line)| receive(&mut jar, url, line.as_bytes()));
        assert_eq!(String::from_utf8(sent(&jar, url, "")).unwrap(), *expected, "{lines:?}");
    }
}

#[test]
fn a_deletion_reaches_the_callers_header_only_under_its_own_path() {
    let mut jar = Jar::default();
    receive(&mut jar, "http://site.example/", b"sid=; Path=/old; Max-Age=0");
    assert_eq!(sent(&jar, "http://site.example/old", "sid=mine"), b"");
    assert_eq!(sent(&jar, "http://site.example/new", "sid=mine"), b"sid=mine");
    assert!(jar.cookies().is_empty());
}

#[test]
fn a_value_goes_back_byte_for_byte() {
    let mut jar = Jar::default();
    receive(&mut jar, "http://site.example/", b"city=K\xf6ln");
    assert_eq!(sent(&jar, "http://site.example/", ""), b"city=K\xf6ln");
    assert!(jar.cookies().is_empty());
}

#[test]
fn dates_are_read_as_servers_write_them() {
    for text in [
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sunday, 6-November-1994 8:49:37 UTC",
        "Sun Nov  6 08:49:37 1994",
        "sun nov 06 1994 08:49:37 GMT+0100 (CET)",
    ] {
        assert_eq!(date::parse(text), Some(784_111_777.0), "{text}");
    }
    for text in ["", "0", "31 Feb 2030 00:00:00", "1 Jan 1600 00:00:00", "1 Jan 2030 24:00:00", "1 Jan 2030"]
    {
        assert_eq!(date::parse(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_line_sets_a_cookie_for_another_site(
        line in r"[a=é ]{0,4}(; ?(Domain=\.?(|a\.|other\.|site\.)(site\.)?example\.?|Path=/?é?|Expires=[0-9: Jané-]{0,24}|Max-Age=-?[0-9]{0,45})){0,4}",
    ) {
        let mut jar = Jar::default();
        receive(&mut jar, "https://a.site.example/", line.as_bytes());
        prop_assert_eq!(sent(&jar, "https://other.example/", ""), b"");
        // A session carries all that the jar would send.
        let carried = Jar::holding(&jar.cookies());
        prop_assert_eq!(carried.cookies(), jar.cookies());
    }
}
