//! A measured figure and the bound that it should keep.

pub struct Target {
    what: &'static str,
    measured: f64,
    bound: String,
    holds: bool,
}

impl Target {
    pub fn at_least(what: &'static str, measured: f64, bound: f64) -> Self {
        Self { what, measured, bound: format!("at least {bound}"), holds: measured >= bound }
    }

    pub fn at_most(what: &'static str, measured: f64, bound: f64) -> Self {
        Self { what, measured, bound: format!("at most {bound}"), holds: measured <= bound }
    }
}

pub fn print(targets: &[Target]) {
    println!("\n| Target | Measured | Bound | |\n|---|--:|---|---|");
    for Target { what, measured, bound, holds } in targets {
        println!("| {what} | {measured:.2} | {bound} | {} |", if *holds { "holds" } else { "missed" });
    }
}
