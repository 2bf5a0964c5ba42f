//! Markdown tables on standard output, and at the end each target with its verdict.

use std::cell::RefCell;

#[derive(Default)]
pub struct Report {
    targets: RefCell<Vec<[String; 4]>>,
    faults: RefCell<Vec<String>>,
}

pub fn table(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

impl Report {
    pub fn target(&self, path: &str, target: &str, measured: String, is_met: bool) {
        let verdict = if is_met { "met" } else { "**missed**" };
        self.targets.borrow_mut().push([path.into(), target.into(), measured, verdict.into()]);
    }

    /// A target of costing `factor` times less than a peer.
    pub fn less_than(&self, path: &str, peer: &str, factor: f64, measured: f64) {
        self.target(path, &format!("{factor}x less than {peer}"), ratio(measured), measured >= factor);
    }

    pub fn fault(&self, fault: String) {
        eprintln!("{fault}");
        self.faults.borrow_mut().push(fault);
    }

    /// Whether every section ran to its end. A missed target is a finding, not a fault.
    pub fn finish(&self) -> bool {
        table("Targets", &["Path", "Target", "Measured", ""]);
        for cells in self.targets.take() {
            row(&cells.each_ref().map(String::as_str));
        }
        self.faults.borrow().iter().for_each(|fault| println!("\n{fault}"));
        self.faults.borrow().is_empty()
    }
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.0} µs", seconds * 1e6),
        ..1e-2 => format!("{:.2} ms", seconds * 1e3),
        ..1e-1 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn megabytes(bytes: f64) -> String {
    format!("{:.1} MB", bytes / 1e6)
}

pub fn ratio(ratio: f64) -> String {
    format!("{ratio:.1}x")
}
