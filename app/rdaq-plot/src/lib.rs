//! The picture of a recording: for each channel, a spectrum over a waterfall.
//!
//! `compose` turns a [`Figure`] into a flat list of shapes, which `png` and `svg` both draw, so the
//! two files cannot differ. The font is compiled in, so neither can two machines.

mod axis;
mod compose;
mod font;
mod levels;
mod png;
mod scene;
mod spectrum;
mod svg;
mod waterfall;

use std::path::{Path, PathBuf};

/// What is drawn. Levels are in dBFS/Hz, with a floor of -300.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Figure {
    /// The heading, such as the file's name.
    pub title: String,
    /// A line of smaller text under it.
    pub subtitle: String,
    /// The frequency that offset 0 stands for. Without it the axis shows offsets.
    pub center_hz: Option<f64>,
    /// The first bin's offset from the centre.
    pub first_hz: f64,
    /// The distance between bins.
    pub step_hz: f64,
    /// The length of the time axis.
    pub duration_s: f64,
    /// Where samples are missing: start and end, in seconds.
    pub gaps: Vec<(f64, f64)>,
    /// One panel for each channel; the first eight are drawn.
    pub channels: Vec<Panel>,
}

/// One channel.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Panel {
    /// The average level of each bin.
    pub average_db: Vec<f32>,
    /// The highest level of each bin.
    pub max_hold_db: Vec<f32>,
    /// The waterfall.
    pub rows: Vec<Row>,
}

/// The spectrum of one stretch of time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Row {
    /// When it starts, in seconds.
    pub start_s: f64,
    /// When it ends.
    pub end_s: f64,
    /// Levels across the same band as the spectrum, perhaps in fewer columns.
    pub db: Vec<f32>,
}

/// A picture that cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum PlotError {
    /// The name does not say which kind of picture to write.
    #[error("{}: cannot tell the picture's type; end the name in .png or .svg", .0.display())]
    Extension(PathBuf),
    /// The folder meant to hold it does not exist.
    #[error("{}: its folder does not exist; create it, or choose another path", .0.display())]
    Folder(PathBuf),
    /// The file system refused.
    #[error("{}: cannot write the picture: {error}; choose another path", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The refusal.
        error: std::io::Error,
    },
    /// The font or the encoder failed, which no figure should cause.
    #[error("cannot draw the picture: {0}")]
    Draw(String),
}

enum FileType {
    Png,
    Svg,
}

/// Checks the extension and the folder, so that a slip shows before a long analysis.
pub fn check_path(path: &Path) -> Result<(), PlotError> {
    file_type(path)?;
    match path.parent() {
        Some(folder) if folder != Path::new("") && !folder.is_dir() => {
            Err(PlotError::Folder(path.to_owned()))
        }
        _ => Ok(()),
    }
}

/// Draws `figure` as a PNG or an SVG, as the extension of `path` says.
pub fn write(path: &Path, figure: &Figure) -> Result<(), PlotError> {
    check_path(path)?;
    let font = font::Font::load()?;
    let scene = compose::scene(figure, &font);
    let bytes = match file_type(path)? {
        FileType::Png => png::encode(&scene, &font)?,
        FileType::Svg => svg::encode(&scene)?.into_bytes(),
    };
    std::fs::write(path, bytes).map_err(|error| PlotError::Write { path: path.to_owned(), error })
}

fn file_type(path: &Path) -> Result<FileType, PlotError> {
    match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("png") => Ok(FileType::Png),
        Some(extension) if extension.eq_ignore_ascii_case("svg") => Ok(FileType::Svg),
        _ => Err(PlotError::Extension(path.to_owned())),
    }
}
