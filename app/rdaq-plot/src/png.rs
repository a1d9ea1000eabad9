//! Draws a scene into pixels.

use tiny_skia::{
    FillRule, LineJoin, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Rect, Stroke, Transform,
};

use crate::PlotError;
use crate::font::Font;
use crate::scene::{Anchor, Color, Scene, Shape, Text, pixmap};

pub(crate) fn encode(scene: &Scene, font: &Font) -> Result<Vec<u8>, PlotError> {
    let mut canvas = Pixmap::new(scene.width as u32, scene.height as u32)
        .ok_or_else(|| PlotError::Draw("the picture has no size".into()))?;
    let in_place = Transform::identity();
    for shape in &scene.shapes {
        match shape {
            Shape::Fill(area, color) => {
                if let Some(rect) = Rect::from_xywh(area.x, area.y, area.width, area.height) {
                    let crisp = Paint { anti_alias: false, ..paint(*color) };
                    canvas.fill_rect(rect, &crisp, in_place, None);
                }
            }
            Shape::Line { points, width, color } => {
                let stroke =
                    Stroke { width: *width, line_join: LineJoin::Bevel, ..Stroke::default() };
                if let Some(path) = path(points) {
                    canvas.stroke_path(&path, &paint(*color), &stroke, in_place, None);
                }
            }
            Shape::Polygon(points, color) => {
                if let Some(path) = path(points) {
                    canvas.fill_path(&path, &paint(*color), FillRule::Winding, in_place, None);
                }
            }
            Shape::Text(text) => draw_text(&mut canvas, text, font),
            Shape::Image(area, pixels) => {
                let (image, plain) = (pixmap(*area, pixels)?, PixmapPaint::default());
                let (x, y) = (area.x as i32, area.y as i32);
                canvas.draw_pixmap(x, y, image.as_ref(), &plain, in_place, None);
            }
        }
    }
    compress(&canvas)
}

pub(crate) fn compress(image: &Pixmap) -> Result<Vec<u8>, PlotError> {
    image.encode_png().map_err(|error| PlotError::Draw(error.to_string()))
}

fn paint([red, green, blue, alpha]: Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

fn path(points: &[(f32, f32)]) -> Option<Path> {
    let (first, rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(first.0, first.1);
    rest.iter().for_each(|(x, y)| path.line_to(*x, *y));
    path.finish()
}

fn draw_text(canvas: &mut Pixmap, text: &Text, font: &Font) {
    let lead = font.width(&text.text, text.size)
        * match text.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle | Anchor::Upward => 0.5,
            Anchor::End => 1.0,
        };
    let (width, height) = (canvas.width() as f32, canvas.height() as f32);
    let (pixels, _) = canvas.data_mut().as_chunks_mut::<4>();
    font.draw(&text.text, text.size, |along, down, cover| {
        let along = along - lead.round();
        let (dx, dy) = if text.anchor == Anchor::Upward { (down, -along) } else { (along, down) };
        let (x, y) = (text.at.0.round() + dx, text.at.1.round() + dy);
        if (0.0..width).contains(&x) && (0.0..height).contains(&y) {
            let pixel = &mut pixels[y as usize * width as usize + x as usize];
            for (under, ink) in pixel.iter_mut().zip(text.color) {
                let step = (f32::from(ink) - f32::from(*under)) * cover.min(1.0);
                *under = (f32::from(*under) + step).round() as u8;
            }
        }
    });
}
