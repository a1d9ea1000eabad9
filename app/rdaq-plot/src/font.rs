//! Measures text and turns it into pixels, with Noto Sans (Apache-2.0) compiled in.

use ab_glyph::{Font as _, FontRef, Glyph, PxScaleFont, ScaleFont, point};

use crate::PlotError;

/// More than fit on any line.
const LONGEST_LINE: usize = 500;

pub(crate) struct Font(FontRef<'static>);

impl Font {
    pub(crate) fn load() -> Result<Self, PlotError> {
        let font = FontRef::try_from_slice(ttf_noto_sans::REGULAR);
        font.map(Self).map_err(|error| PlotError::Draw(error.to_string()))
    }

    pub(crate) fn width(&self, text: &str, size: f32) -> f32 {
        let font = self.at(size);
        text.chars().map(|c| font.h_advance(font.glyph_id(c))).sum()
    }

    /// `text` as one line of printable characters, cut to `width` with an ellipsis.
    pub(crate) fn fit(&self, text: &str, size: f32, width: f32) -> String {
        let printable = |c: char| match c {
            '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
            c if c.is_control() || c.is_whitespace() => ' ',
            c => c,
        };
        let mut line: String = text.chars().take(LONGEST_LINE).map(printable).collect();
        if self.width(&line, size) > width {
            while self.width(&line, size) + size > width && line.pop().is_some() {}
            line.push('…');
        }
        line
    }

    /// Calls `plot` with each inked pixel, counted from the start of the baseline, and its cover.
    pub(crate) fn draw(&self, text: &str, size: f32, mut plot: impl FnMut(f32, f32, f32)) {
        let font = self.at(size);
        let mut pen = 0.0;
        for c in text.chars() {
            let glyph = Glyph { position: point(pen, 0.0), ..font.scaled_glyph(c) };
            pen += font.h_advance(glyph.id);
            if let Some(outline) = font.outline_glyph(glyph) {
                let corner = outline.px_bounds().min;
                outline.draw(|x, y, cover| plot(corner.x + x as f32, corner.y + y as f32, cover));
            }
        }
    }

    /// `size` is pixels per em, as in SVG; the library counts from ascender to descender.
    fn at(&self, size: f32) -> PxScaleFont<&FontRef<'static>> {
        let height = self.0.height_unscaled();
        self.0.as_scaled(size * height / self.0.units_per_em().unwrap_or(height))
    }
}
