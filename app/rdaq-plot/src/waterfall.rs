//! The lower plot of a panel: level as colour, with time running down. Missing time is drawn as
//! missing, and a gap too short for a pixel still gets a line.

use std::ops::Range;

use crate::axis::{Axis, DENSITY, Side};
use crate::levels::{self, FLOOR_DB};
use crate::scene::{Area, Color, GRID, PAPER, Scene, Shape};
use crate::{Panel, Row};

pub(crate) const GAP: Color = [226, 44, 72, 255];
const GAP_TINT: Color = [226, 44, 72, 110];

const SHORTEST_SCALE_DB: f64 = 20.0;
const LONGEST_SCALE_DB: f64 = 100.0;

/// The levels of each line of pixels; empty where there are none.
pub(crate) struct Waterfall {
    lines: Vec<Vec<f32>>,
    in_gap: Vec<bool>,
    time: Axis,
}

impl Waterfall {
    pub(crate) fn new(panel: &Panel, gaps: &[(f64, f64)], time: Axis, area: Area) -> Self {
        let (width, height) = (area.width as usize, area.height as usize);
        let span = |start, end| lines_between(time, start, end, height);
        let mut in_gap = vec![false; height];
        let mut lost = vec![false; height];
        for &(start, end) in gaps.iter().filter(|(start, end)| start <= end) {
            let lines = span(start, end);
            in_gap[lines.clone()].fill(true);
            // A row may straddle a gap. The lines at the gap's ends are only partly in it.
            if lines.len() > 2 {
                lost[lines.start + 1..lines.end - 1].fill(true);
            }
        }
        let mut lines = vec![Vec::new(); height];
        for Row { start_s, end_s, db } in panel.rows.iter().filter(|row| !row.db.is_empty()) {
            let levels: Vec<f32> = levels::resample(db, width).collect();
            for index in span(*start_s, *end_s).filter(|index| !lost[*index]) {
                lines[index].resize(width, FLOOR_DB);
                lines[index].iter_mut().zip(&levels).for_each(|(it, db)| *it = db.max(*it));
            }
        }
        Self { lines, in_gap, time }
    }

    /// One colour scale for all channels, from just under the noise to the strongest signal.
    pub(crate) fn color_axis(all: &[Self]) -> Axis {
        let cells = all.iter().flat_map(|it| &it.lines).flatten().copied();
        let (noise, highest) = levels::extent(cells, 0.05);
        let low = noise.max(highest - LONGEST_SCALE_DB).floor();
        Axis::new(low, highest.ceil().max(low + SHORTEST_SCALE_DB), 8.0, DENSITY)
    }

    pub(crate) fn draw(&self, scene: &mut Scene, area: Area, scale: Axis) {
        let palette: Vec<Color> = (0..256)
            .map(|step| colorous::VIRIDIS.eval_rational(step, 256))
            .map(|color| [color.r, color.g, color.b, 255])
            .collect();
        let color = |fraction: f32| palette[(fraction * 255.0).round() as usize];
        let mut pixels = Vec::new();
        for (y, line) in self.lines.iter().enumerate() {
            pixels.extend((0..area.width as usize).map(|x| match line.get(x) {
                Some(db) => color(scale.fraction((*db).into())),
                None if (x + y) % 12 < 3 => GRID,
                None => PAPER,
            }));
        }
        scene.shapes.push(Shape::Image(area, pixels));
        scene.frame(area);
        self.time.draw_beside(scene, area, "Time", Side::LeftDownward);
        self.draw_gaps(scene, area);

        let bar = Area { x: area.right() + 24.0, width: 18.0, ..area };
        let shade = |y: usize| [color(1.0 - y as f32 / bar.height)].repeat(bar.width as usize);
        scene.shapes.push(Shape::Image(bar, (0..self.lines.len()).flat_map(shade).collect()));
        scene.frame(bar);
        scale.draw_beside(scene, bar, "Power density", Side::Right);
    }

    fn draw_gaps(&self, scene: &mut Scene, area: Area) {
        let mut y = area.y;
        for run in self.in_gap.chunk_by(|a, b| a == b) {
            let height = run.len() as f32;
            if run[0] {
                scene.fill(area.x, y, area.width, height, GAP_TINT);
                scene.fill(area.right() + 3.0, y - 1.0, 7.0, height + 2.0, GAP);
            }
            y += height;
        }
    }
}

/// The lines that a stretch of time falls on: always at least one.
fn lines_between(time: Axis, start: f64, end: f64, height: usize) -> Range<usize> {
    let line = |seconds| (time.fraction(seconds) * height as f32).round() as usize;
    let first = line(start).min(height - 1);
    first..line(end).max(first + 1)
}
