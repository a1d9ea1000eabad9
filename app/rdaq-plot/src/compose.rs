//! Lays out the page: a heading, then one panel for each channel, all on the same scales.

use crate::axis::{Axis, HERTZ, SECONDS};
use crate::font::Font;
use crate::scene::{Anchor, Area, INK, LABEL_SIZE, MUTED, PAPER, Scene, Shape, Text};
use crate::spectrum::{self, Spectrum};
use crate::waterfall::{GAP, Waterfall};
use crate::{Figure, Panel};

const MAX_PANELS: usize = 8;
const HEADING: f32 = 92.0;
const LEFT: f32 = 104.0;
const RIGHT: f32 = 140.0;
const ABOVE: f32 = 40.0;
const BETWEEN: f32 = 22.0;
const BELOW: f32 = 76.0;
/// Room for one frequency label.
const TICK_SPACING: f32 = 95.0;

pub(crate) fn scene(figure: &Figure, font: &Font) -> Scene {
    let blank = [Panel::default()];
    let panels = match figure.channels.len() {
        0 => &blank,
        count => &figure.channels[..count.min(MAX_PANELS)],
    };
    let (columns, width, upper, lower) = match panels.len() {
        1 => (1, 1280.0, 320.0, 440.0),
        _ => (2, 860.0, 240.0, 300.0),
    };
    let cell = (LEFT + width + RIGHT, ABOVE + upper + BETWEEN + lower + BELOW);
    let areas = |index: usize| {
        let x = (index % columns) as f32 * cell.0 + LEFT;
        let y = (index / columns) as f32 * cell.1 + HEADING + ABOVE;
        let top = Area { x, y, width, height: upper };
        (top, Area { y: top.bottom() + BETWEEN, height: lower, ..top })
    };
    let mut scene = Scene {
        width: columns as f32 * cell.0,
        height: HEADING + panels.len().div_ceil(columns) as f32 * cell.1,
        shapes: Vec::new(),
    };
    scene.fill(0.0, 0.0, scene.width, scene.height, PAPER);
    heading(&mut scene, figure, font);

    let frequency = frequency_axis(figure, width);
    let level = spectrum::level_axis(panels, width as usize);
    let time = Axis::new(0.0, figure.duration_s, 9.0, SECONDS);
    let waterfall = |panel| Waterfall::new(panel, &figure.gaps, time, areas(0).1);
    let waterfalls: Vec<_> = panels.iter().map(waterfall).collect();
    let colors = Waterfall::color_axis(&waterfalls);
    for (index, (panel, waterfall)) in panels.iter().zip(&waterfalls).enumerate() {
        let (top, bottom) = areas(index);
        if panels.len() > 1 {
            scene.label(&format!("Channel {index}"), (top.x, top.y - 12.0), Anchor::Start, INK);
        }
        Spectrum { panel, area: top, frequency, level }.draw(&mut scene, font);
        waterfall.draw(&mut scene, bottom, colors);
        frequency.draw_below(&mut scene, bottom);
        footer(&mut scene, figure, font, bottom, frequency);
    }
    scene
}

fn heading(scene: &mut Scene, figure: &Figure, font: &Font) {
    for (text, y, size, color) in
        [(&figure.title, 48.0, 27.0, INK), (&figure.subtitle, 77.0, 17.0, MUTED)]
    {
        let text = font.fit(text, size, scene.width - LEFT - 32.0);
        let anchor = Anchor::Start;
        scene.shapes.push(Shape::Text(Text { text, at: (LEFT, y), size, color, anchor }));
    }
}

fn footer(scene: &mut Scene, figure: &Figure, font: &Font, area: Area, frequency: Axis) {
    let y = area.bottom() + 52.0;
    let offset = figure.center_hz.is_none() && figure.first_hz < 0.0;
    let name = if offset { "Offset from centre" } else { "Frequency" };
    let caption = format!("{name} ({})", frequency.unit);
    scene.label(&caption, (area.middle().0, y), Anchor::Middle, MUTED);
    let gaps = match figure.gaps.len() {
        0 => return,
        1 => "1 gap: samples missing".to_owned(),
        count => format!("{count} gaps: samples missing"),
    };
    scene.label(&gaps, (area.right(), y), Anchor::End, INK);
    let x = (area.right() - font.width(&gaps, LABEL_SIZE)).round();
    scene.fill(x - 20.0, y - 12.0, 12.0, 12.0, GAP);
}

/// From the lower edge of the first bin to the upper edge of the last.
fn frequency_axis(figure: &Figure, width: f32) -> Axis {
    let bins = figure.channels.iter().map(|it| it.average_db.len().max(it.max_hold_db.len()));
    let first = figure.center_hz.unwrap_or(0.0) + figure.first_hz;
    let (low, span) = match bins.max().unwrap_or(0) {
        // With no bins to count, a complex band is still known: it is even about the centre.
        0 => (first, -2.0 * figure.first_hz),
        bins => (first - figure.step_hz / 2.0, bins as f64 * figure.step_hz),
    };
    Axis::new(low, low + span, (width / TICK_SPACING).into(), HERTZ)
}
