//! Writes a scene as SVG: traces and text stay sharp at any size, and waterfalls are embedded PNGs.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::scene::{Anchor, Area, Color, Scene, Shape, Text, pixmap};
use crate::{PlotError, png};

pub(crate) fn encode(scene: &Scene) -> Result<String, PlotError> {
    let Scene { width, height, shapes } = scene;
    let body = shapes.iter().map(element).collect::<Result<Vec<_>, _>>()?.join("\n");
    Ok(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         viewBox='0 0 {width} {height}' font-family='Noto Sans, Helvetica, Arial, sans-serif'>\n\
         {body}\n</svg>\n"
    ))
}

fn element(shape: &Shape) -> Result<String, PlotError> {
    Ok(match shape {
        Shape::Fill(area, color) => format!("<rect {} {}/>", bounds(*area), paint("fill", *color)),
        Shape::Line { points, width, color } => format!(
            "<polyline points='{}' fill='none' {} stroke-width='{width}' stroke-linejoin='bevel'/>",
            list(points),
            paint("stroke", *color)
        ),
        Shape::Polygon(points, color) => {
            format!("<polygon points='{}' {}/>", list(points), paint("fill", *color))
        }
        Shape::Text(content) => text(content),
        Shape::Image(area, pixels) => format!(
            "<image {} href='data:image/png;base64,{}'/>",
            bounds(*area),
            BASE64_STANDARD.encode(png::compress(&pixmap(*area, pixels)?)?)
        ),
    })
}

fn text(Text { text, at: (x, y), size, color, anchor }: &Text) -> String {
    let (anchor, turn) = match anchor {
        Anchor::Start => ("start", ""),
        Anchor::Middle => ("middle", ""),
        Anchor::End => ("end", ""),
        Anchor::Upward => ("middle", " rotate(-90)"),
    };
    format!(
        "<text transform='translate({x:.1} {y:.1}){turn}' font-size='{size}' \
         text-anchor='{anchor}' {}>{}</text>",
        paint("fill", *color),
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    )
}

fn bounds(Area { x, y, width, height }: Area) -> String {
    format!("x='{x}' y='{y}' width='{width}' height='{height}'")
}

fn paint(part: &str, [red, green, blue, alpha]: Color) -> String {
    let opacity = f32::from(alpha) / 255.0;
    format!("{part}='#{red:02x}{green:02x}{blue:02x}' {part}-opacity='{opacity:.2}'")
}

fn list(points: &[(f32, f32)]) -> String {
    points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect()
}
