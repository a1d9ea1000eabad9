//! The upper plot of a panel: the average and max-hold traces, with the average's peak marked.

use crate::Panel;
use crate::axis::{Axis, DENSITY, Side, number};
use crate::font::Font;
use crate::levels::{self, FLOOR_DB};
use crate::scene::{Anchor, Area, Color, GRID, INK, LABEL_SIZE, MUTED, Scene, Shape};

const AVERAGE: Color = [20, 98, 200, 255];
const UNDER_AVERAGE: Color = [20, 98, 200, 28];
const MAX_HOLD: Color = [235, 138, 40, 255];

/// Deeper than this lies only rounding noise.
const DEEPEST_DB: f64 = 160.0;

/// One level axis for all channels, so that they can be compared by eye.
pub(crate) fn level_axis(panels: &[Panel], columns: usize) -> Axis {
    let traces = panels.iter().flat_map(|panel| [&panel.average_db, &panel.max_hold_db]);
    let drawn = traces.flat_map(|trace| levels::resample(trace, columns.min(trace.len())));
    let (lowest, highest) = levels::extent(drawn, 0.002);
    let lowest = lowest.max(highest - DEEPEST_DB);
    let headroom = 2.0 + 0.05 * (highest - lowest);
    let low = ((lowest - 1.0) / 5.0).floor() * 5.0;
    Axis::new(low, ((highest + headroom) / 5.0).ceil() * 5.0, 8.0, DENSITY)
}

pub(crate) struct Spectrum<'a> {
    pub(crate) panel: &'a Panel,
    pub(crate) area: Area,
    pub(crate) frequency: Axis,
    pub(crate) level: Axis,
}

impl Spectrum<'_> {
    pub(crate) fn draw(&self, scene: &mut Scene, font: &Font) {
        let area = self.area;
        for (fraction, _) in self.frequency.ticks() {
            scene.fill((area.x + fraction * area.width).floor(), area.y, 1.0, area.height, GRID);
        }
        for (fraction, _) in self.level.ticks() {
            let y = (area.bottom() - fraction * area.height).floor();
            scene.fill(area.x, y, area.width, 1.0, GRID);
        }
        let (average, held) = (&self.panel.average_db, &self.panel.max_hold_db);
        let points = self.trace(average);
        if let (Some(first), Some(last)) = (points.first(), points.last()) {
            let base = [(last.0, area.bottom()), (first.0, area.bottom())];
            scene.shapes.push(Shape::Polygon([&points[..], &base].concat(), UNDER_AVERAGE));
        } else {
            let message = "No spectrum: fewer samples in a row than one FFT needs";
            scene.label(message, area.middle(), Anchor::Middle, MUTED);
        }
        scene.shapes.push(Shape::Line { points: self.trace(held), width: 1.1, color: MAX_HOLD });
        scene.shapes.push(Shape::Line { points, width: 1.4, color: AVERAGE });
        scene.frame(area);
        self.level.draw_beside(scene, area, "Power density", Side::Left);
        self.legend(scene, font);
    }

    fn point(&self, bin: usize, bins: usize, db: f32) -> (f32, f32) {
        let x = self.area.x + (bin as f32 + 0.5) / bins as f32 * self.area.width;
        (x, self.area.bottom() - self.level.fraction(db.into()) * self.area.height)
    }

    fn trace(&self, levels: &[f32]) -> Vec<(f32, f32)> {
        let columns = levels.len().min(self.area.width as usize);
        let levels = levels::resample(levels, columns).enumerate();
        levels.map(|(column, db)| self.point(column, columns, db)).collect()
    }

    /// Runs leftward above the plot, where it can hide no data.
    fn legend(&self, scene: &mut Scene, font: &Font) {
        let (mut x, y) = (self.area.right(), self.area.y - 12.0);
        let mut entry = |scene: &mut Scene, text: &str| {
            scene.label(text, (x, y), Anchor::End, INK);
            let key = x - font.width(text, LABEL_SIZE) - 8.0;
            x = key - 44.0;
            key.round()
        };
        let average = &self.panel.average_db;
        let levels = average.iter().copied().map(levels::sane).enumerate();
        let peak = levels.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, db)| *db > FLOOR_DB);
        if let Some((bin, db)) = peak {
            let bins = average.len() as f64;
            let at = self.frequency.describe((bin as f64 + 0.5) / bins, 1.0 / bins);
            let key = entry(scene, &format!("Peak {} dBFS/Hz at {at}", number(db.into(), 1)));
            marker(scene, (key - 6.0, y + 2.0));
            marker(scene, self.point(bin, average.len(), db));
        }
        for (name, color) in [("Max hold", MAX_HOLD), ("Average", AVERAGE)] {
            let key = entry(scene, name);
            scene.fill(key - 22.0, y - 7.0, 22.0, 3.0, color);
        }
    }
}

/// A triangle that points down at `(x, y)`.
fn marker(scene: &mut Scene, (x, y): (f32, f32)) {
    let corners = vec![(x, y - 2.0), (x - 6.0, y - 13.0), (x + 6.0, y - 13.0)];
    scene.shapes.push(Shape::Polygon(corners, INK));
}
