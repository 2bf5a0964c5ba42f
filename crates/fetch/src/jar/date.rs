//! A cookie's date, which is read token by token since servers write it in every way.

use jiff::civil::DateTime;
use jiff::tz::Offset;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Unix seconds. Whatever zone the text names, the time is UTC.
pub(super) fn parse(text: &str) -> Option<f64> {
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    let is_delimiter = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != ':';
    for token in text.split(is_delimiter) {
        let is_month = |name: &&str| token.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name));
        if let (None, found @ Some(_)) = (time, clock(token)) {
            time = found;
        } else if let (None, found @ Some(_)) = (day, number(token, 1, 2)) {
            day = found;
        } else if let (None, found @ Some(_)) = (month, MONTHS.iter().position(is_month)) {
            month = found;
        } else if year.is_none() {
            year = number(token, 2, 4);
        }
    }
    let year = match year? {
        short @ 0..=69 => short + 2000,
        short @ 70..=99 => short + 1900,
        ..=1600 => return None,
        year => year,
    };
    let [hour, minute, second] = time?;
    let time = DateTime::new(year, month? as i8 + 1, day? as i8, hour, minute, second, 0).ok()?;
    // Only the last day of the year 9999 is past a timestamp's range.
    Some(Offset::UTC.to_timestamp(time).map_or(f64::MAX, |time| time.as_second() as f64))
}

/// The digits that the token starts with, if there are this many.
fn number(token: &str, fewest: usize, most: usize) -> Option<i16> {
    let digits = token.bytes().take_while(u8::is_ascii_digit).count();
    token[..digits].parse().ok().filter(|_| (fewest..=most).contains(&digits))
}

fn clock(token: &str) -> Option<[i8; 3]> {
    let mut fields = token.splitn(3, ':').map(|field| number(field, 1, 2).map(|number| number as i8));
    Some([fields.next()??, fields.next()??, fields.next()??])
}
