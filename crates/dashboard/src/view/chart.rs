//! Calls by day and outcome. The bars are SVG in percentages, which fits any width and needs no inline style.

use accounts::Usage;
use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};

use super::format::count;

pub const DAYS: u32 = 30;
const GRID_STEPS: u64 = 4;
const DAYS_A_LABEL: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Delivered,
    Empty,
    Cancelled,
    Failed,
}

impl Outcome {
    /// From the bottom of a bar to its top.
    const ALL: [Outcome; 4] = [Outcome::Delivered, Outcome::Empty, Outcome::Cancelled, Outcome::Failed];

    pub fn of(code: &str) -> Outcome {
        match code {
            "ok" => Outcome::Delivered,
            "empty" => Outcome::Empty,
            "cancelled" => Outcome::Cancelled,
            _ => Outcome::Failed,
        }
    }

    pub fn class(self) -> &'static str {
        ["good", "plain", "warn", "bad"][self as usize]
    }

    fn label(self) -> &'static str {
        ["Delivered", "Found nothing", "Cancelled", "Failed"][self as usize]
    }
}

struct Day {
    date: Date,
    calls: [u64; 4],
}

impl Day {
    fn total(&self) -> u64 {
        self.calls.iter().sum()
    }

    fn name(&self) -> String {
        self.date.strftime("%-d %b").to_string()
    }

    fn outcomes(&self) -> impl Iterator<Item = (Outcome, u64)> {
        Outcome::ALL.into_iter().zip(self.calls).filter(|(_, calls)| *calls > 0)
    }
}

pub fn legend(usage: &[Usage]) -> Markup {
    let seen =
        Outcome::ALL.into_iter().filter(|outcome| usage.iter().any(|row| Outcome::of(&row.code) == *outcome));
    html! { ul.legend { @for outcome in seen { li class=(outcome.class()) { (outcome.label()) } } } }
}

pub fn chart(usage: &[Usage], today: Date) -> Markup {
    let dates = (0..i64::from(DAYS)).rev().map(|back| today.saturating_sub(back.days()));
    let mut days: Vec<_> = dates.map(|date| Day { date, calls: [0; 4] }).collect();
    for row in usage {
        if let Some(day) = days.iter_mut().find(|day| day.date == row.day) {
            day.calls[Outcome::of(&row.code) as usize] += row.calls;
        }
    }
    let step = grid_step(days.iter().map(Day::total).max().unwrap_or(0));
    html! {
        .chart {
            .scale aria-hidden="true" { @for line in (0..=GRID_STEPS).rev() { span { (count(line * step)) } } }
            svg role="img" aria-label="Calls by day and outcome. The table below has the figures." {
                @for line in 0..=GRID_STEPS {
                    @let y = share(line as f64, GRID_STEPS as f64);
                    line x1="0" x2="100%" y1=(y) y2=(y) {}
                }
                @for (place, day) in days.iter().enumerate() {
                    (bar(day, place as f64, (step * GRID_STEPS) as f64))
                    @if (days.len() - place) % DAYS_A_LABEL == 1 {
                        text x=(share(place as f64 + 0.5, DAYS.into())) y="100%" dy="18" {
                            @if day.date == today { "Today" } @else { (day.name()) }
                        }
                    }
                }
            }
        }
        details.figures {
            summary { "Show as a table" }
            table {
                thead { tr { th { "Day" } @for outcome in Outcome::ALL { th.number { (outcome.label()) } } } }
                tbody {
                    @for day in days.iter().rev().filter(|day| day.total() > 0) {
                        tr { td { (day.name()) } @for calls in day.calls { td.number { (count(calls)) } } }
                    }
                }
            }
        }
    }
}

fn bar(day: &Day, place: f64, top: f64) -> Markup {
    let across = |days| share(days, DAYS.into());
    let parts = day.outcomes().scan(top, |above, (outcome, calls)| {
        *above -= calls as f64;
        Some((outcome, *above, calls as f64))
    });
    html! {
        g {
            title {
                (day.name()) ": " (count(day.total())) " in all"
                @for (outcome, calls) in day.outcomes() { "\n" (outcome.label()) ": " (count(calls)) }
            }
            rect.lane x=(across(place)) width=(across(1.0)) height="100%" {}
            @for (outcome, above, calls) in parts {
                rect class=(outcome.class()) x=(across(place + 0.16)) width=(across(0.68))
                    y=(share(above, top)) height=(share(calls, top)) {}
            }
        }
    }
}

fn share(part: f64, whole: f64) -> String {
    format!("{:.2}%", 100.0 * part / whole)
}

/// The smallest round distance between grid lines that leaves room for the highest bar.
fn grid_step(highest: u64) -> u64 {
    let round =
        (0..18).flat_map(|power| [10, 15, 20, 25, 30, 40, 50, 60, 80].map(|n| n * 10_u64.pow(power) / 10));
    round.into_iter().find(|step| *step >= highest.div_ceil(GRID_STEPS)).unwrap_or(u64::MAX / GRID_STEPS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_scale_is_round_and_holds_the_highest_bar() {
        assert_eq!([0, 4, 5, 99, 101, 10_000_000].map(super::grid_step), [1, 1, 2, 25, 30, 2_500_000]);
    }
}
