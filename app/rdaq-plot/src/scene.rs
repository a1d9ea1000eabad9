//! The few shapes that a figure is made of, in pixels from the top left, so that laying it out
//! needs no knowledge of file types.

use tiny_skia::{IntSize, Pixmap};

use crate::PlotError;

/// Red, green, blue and opacity.
pub(crate) type Color = [u8; 4];

pub(crate) const PAPER: Color = [255, 255, 255, 255];
pub(crate) const INK: Color = [27, 35, 48, 255];
pub(crate) const MUTED: Color = [88, 99, 115, 255];
pub(crate) const GRID: Color = [228, 232, 238, 255];
pub(crate) const FRAME: Color = [150, 160, 174, 255];

/// The size of ticks, captions and legends.
pub(crate) const LABEL_SIZE: f32 = 16.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Area {
    pub(crate) x: f32,
    pub(crate) y: f32,
    pub(crate) width: f32,
    pub(crate) height: f32,
}

impl Area {
    pub(crate) fn right(self) -> f32 {
        self.x + self.width
    }

    pub(crate) fn bottom(self) -> f32 {
        self.y + self.height
    }

    pub(crate) fn middle(self) -> (f32, f32) {
        (self.x + self.width / 2.0, self.y + self.height / 2.0)
    }
}

/// Which part of a text lies at its position.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
    /// The middle of a text that reads upward.
    Upward,
}

#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) text: String,
    /// On the baseline.
    pub(crate) at: (f32, f32),
    pub(crate) size: f32,
    pub(crate) color: Color,
    pub(crate) anchor: Anchor,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Fill(Area, Color),
    Line {
        points: Vec<(f32, f32)>,
        width: f32,
        color: Color,
    },
    Polygon(Vec<(f32, f32)>, Color),
    Text(Text),
    /// One opaque colour for each pixel of the area, row by row.
    Image(Area, Vec<Color>),
}

#[derive(Debug)]
pub(crate) struct Scene {
    pub(crate) width: f32,
    pub(crate) height: f32,
    pub(crate) shapes: Vec<Shape>,
}

impl Scene {
    pub(crate) fn fill(&mut self, x: f32, y: f32, width: f32, height: f32, color: Color) {
        self.shapes.push(Shape::Fill(Area { x, y, width, height }, color));
    }

    /// A hairline just outside `area`.
    pub(crate) fn frame(&mut self, area: Area) {
        for y in [area.y - 1.0, area.bottom()] {
            self.fill(area.x - 1.0, y, area.width + 2.0, 1.0, FRAME);
        }
        for x in [area.x - 1.0, area.right()] {
            self.fill(x, area.y, 1.0, area.height, FRAME);
        }
    }

    pub(crate) fn label(&mut self, text: &str, at: (f32, f32), anchor: Anchor, color: Color) {
        let text = text.to_owned();
        self.shapes.push(Shape::Text(Text { text, at, size: LABEL_SIZE, color, anchor }));
    }
}

/// The pixels of a [`Shape::Image`].
pub(crate) fn pixmap(area: Area, pixels: &[Color]) -> Result<Pixmap, PlotError> {
    IntSize::from_wh(area.width as u32, area.height as u32)
        .and_then(|size| Pixmap::from_vec(pixels.as_flattened().to_vec(), size))
        .ok_or_else(|| PlotError::Draw("an image does not fill its area".into()))
}
