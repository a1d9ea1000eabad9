//! What a benchmark reports.

use serde::Serialize;

use crate::Failure;

/// How a benchmark ended.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Outcome {
    /// It ran and its output was right.
    Measured(Figures),
    /// This machine or this build cannot run it.
    NotRun {
        /// What is missing.
        reason: String,
    },
    /// It broke, or its output was wrong.
    Failed {
        /// What happened.
        reason: String,
    },
}

/// Our figure beside the baseline's.
#[derive(Debug, Clone, Serialize)]
pub struct Figures {
    /// What was measured, and how.
    pub measure: String,
    /// What it is compared with.
    pub against: String,
    /// The unit of `ours` and `baseline`.
    pub unit: &'static str,
    /// Our median.
    pub ours: f64,
    /// The baseline's median.
    pub baseline: f64,
    /// The median of the rounds' ratios.
    pub ratio: f64,
    /// The lowest and highest of them.
    pub ratio_range: [f64; 2],
    /// What the ratio should be, in words.
    pub target: String,
    /// Whether it is.
    pub met: bool,
}

/// Rates measured in turns.
pub(crate) struct Rounds(Vec<[f64; 2]>);

impl Rounds {
    /// Calls `round`, which gives our rate and the baseline's, once to warm up and `count` times
    /// for the record.
    pub(crate) fn run(
        count: usize,
        mut round: impl FnMut() -> Result<[f64; 2], Failure>,
    ) -> Result<Self, Failure> {
        round()?;
        (0..count.max(1)).map(|_| round()).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn figures(
        &self,
        measure: String,
        against: String,
        unit: &'static str,
        at_least: f64,
    ) -> Figures {
        let sorted = |pick: fn(&[f64; 2]) -> f64| {
            let mut values: Vec<_> = self.0.iter().map(pick).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let median =
            |values: &[f64]| (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0;
        let ratios = sorted(|[ours, baseline]| ours / baseline);
        Figures {
            measure,
            against,
            unit,
            ours: median(&sorted(|round| round[0])),
            baseline: median(&sorted(|round| round[1])),
            ratio: median(&ratios),
            ratio_range: [ratios[0], ratios[ratios.len() - 1]],
            target: format!("at least {at_least}x"),
            met: median(&ratios) >= at_least,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ratio_is_the_median_of_rounds_after_the_warm_up() {
        let mut rounds = [[99.0, 1.0], [2.0, 4.0], [30.0, 10.0], [8.0, 10.0]].into_iter();
        let rounds = Rounds::run(3, || Ok(rounds.next().unwrap())).unwrap();
        let figures = rounds.figures(String::new(), String::new(), "", 0.85);
        assert_eq!((figures.ratio, figures.ratio_range, figures.met), (0.8, [0.5, 3.0], false));
    }
}
