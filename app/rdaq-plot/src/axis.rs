//! Axes with round ticks, in the unit that keeps their labels short.

use crate::scene::{Anchor, Area, FRAME, MUTED, Scene};

/// Units with their size in the base unit, largest first.
pub(crate) type Units = &'static [(f64, &'static str)];

pub(crate) const HERTZ: Units = &[(1e9, "GHz"), (1e6, "MHz"), (1e3, "kHz"), (1.0, "Hz")];
pub(crate) const SECONDS: Units = &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
pub(crate) const DENSITY: Units = &[(1.0, "dBFS/Hz")];

/// Past this many decimals a smaller unit reads better.
const MOST_DECIMALS: usize = 2;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Axis {
    low: f64,
    high: f64,
    step: f64,
    scale: f64,
    pub(crate) unit: &'static str,
}

impl Axis {
    /// An axis with at most about `ticks` ticks. A range with no extent is given one.
    pub(crate) fn new(low: f64, high: f64, ticks: f64, units: Units) -> Self {
        let low = if low.abs() < 1e15 { low } else { 0.0 };
        let usable = high < 1e16 && high - low > 1e-13 * low.abs().max(1.0);
        let high = if usable { high } else { low + 1.0 };
        let least = (high - low) / ticks;
        let decade = 10f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|it| it * decade >= least).unwrap_or(10.0);
        let step = step * decade;
        let suits = |scale: f64| {
            low.abs().max(high.abs()) >= scale && decimals(step / scale) <= MOST_DECIMALS
        };
        let unit = units.iter().find(|(scale, _)| suits(*scale)).or(units.last());
        let (scale, unit) = unit.copied().unwrap_or((1.0, ""));
        Self { low, high, step, scale, unit }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub(crate) fn fraction(&self, value: f64) -> f32 {
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) as f32
    }

    /// The value a `fraction` of the way along, precise to `resolution`, with its unit.
    pub(crate) fn describe(&self, fraction: f64, resolution: f64) -> String {
        let span = self.high - self.low;
        let places = decimals(resolution * span / self.scale);
        format!("{} {}", number((self.low + fraction * span) / self.scale, places), self.unit)
    }

    /// Each tick's fraction and label.
    pub(crate) fn ticks(&self) -> impl Iterator<Item = (f32, String)> {
        let first = (self.low / self.step - 1e-9).ceil() as i64;
        let last = (self.high / self.step + 1e-9).floor() as i64;
        (first..=last).map(|index| {
            let value = index as f64 * self.step;
            (self.fraction(value), number(value / self.scale, decimals(self.step / self.scale)))
        })
    }

    /// Ticks and labels under `area`.
    pub(crate) fn draw_below(&self, scene: &mut Scene, area: Area) {
        for (fraction, label) in self.ticks() {
            let x = (area.x + fraction * area.width).floor();
            scene.fill(x, area.bottom(), 1.0, 6.0, FRAME);
            scene.label(&label, (x, area.bottom() + 24.0), Anchor::Middle, MUTED);
        }
    }

    /// Ticks, labels and a caption beside `area`.
    pub(crate) fn draw_beside(&self, scene: &mut Scene, area: Area, name: &str, side: Side) {
        for (fraction, label) in self.ticks() {
            let down = if side == Side::LeftDownward { fraction } else { 1.0 - fraction };
            let y = (area.y + down * area.height).floor();
            let (tick_x, label_x, anchor) = match side {
                Side::Right => (area.right(), area.right() + 10.0, Anchor::Start),
                _ => (area.x - 6.0, area.x - 10.0, Anchor::End),
            };
            scene.fill(tick_x, y, 6.0, 1.0, FRAME);
            scene.label(&label, (label_x, y + 6.0), anchor, MUTED);
        }
        let x = if side == Side::Right { area.right() + 74.0 } else { area.x - 68.0 };
        let caption = format!("{name} ({})", self.unit);
        scene.label(&caption, (x, area.middle().1), Anchor::Upward, MUTED);
    }
}

/// Where an upright axis stands. Values rise unless it says otherwise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Left,
    LeftDownward,
    Right,
}

/// The decimals that tell apart values `step` from each other.
fn decimals(step: f64) -> usize {
    (-step.log10() - 1e-9).ceil().clamp(0.0, 12.0) as usize
}

/// A number with a true minus sign, and none on zero.
pub(crate) fn number(value: f64, decimals: usize) -> String {
    let digits = format!("{:.decimals$}", value.abs());
    let negative = value < 0.0 && digits.contains(|c| !"0.".contains(c));
    if negative { format!("\u{2212}{digits}") } else { digits }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(low: f64, high: f64, units: Units) -> String {
        let axis = Axis::new(low, high, 5.0, units);
        axis.ticks().map(|(_, label)| label + " ").collect::<String>() + axis.unit
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(labels(1089e6, 1091e6, HERTZ), "1089.0 1089.5 1090.0 1090.5 1091.0 MHz");
        assert_eq!(labels(-24e3, 24e3, HERTZ), "−20 −10 0 10 20 kHz");
        assert_eq!(labels(0.0, 0.21, SECONDS), "0 50 100 150 200 ms");
        assert_eq!(labels(0.0, f64::NAN, SECONDS), "0.0 0.2 0.4 0.6 0.8 1.0 s");
    }
}
