//! What must be visible in the written files, and figures that must not upset the drawing.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use rdaq_plot::{Figure, Panel, PlotError, Row, check_path, write};
use tiny_skia::Pixmap;

fn draw(figure: &Figure, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    write(&path, figure).unwrap();
    std::fs::read(path).unwrap()
}

fn svg(figure: &Figure) -> String {
    String::from_utf8(draw(figure, "a.SVG")).unwrap()
}

/// 65,536 bins over 65.536 MHz, with one raised, three quarters of the way up.
fn carrier() -> Figure {
    let mut db = vec![-120.0; 65_536];
    db[49_152] = -40.0;
    let rows = vec![Row { start_s: 0.0, end_s: 2.0, db: db.clone() }];
    Figure {
        center_hz: Some(100e6),
        first_hz: -32.768e6,
        step_hz: 1e3,
        duration_s: 2.0,
        channels: vec![Panel { average_db: db.clone(), max_hold_db: db, rows }],
        ..Figure::default()
    }
}

#[test]
fn a_one_bin_carrier_and_a_tiny_gap_are_both_visible() {
    let figure = Figure { gaps: vec![(1.0, 1.000_001)], ..carrier() };
    let picture = Pixmap::decode_png(&draw(&figure, "a.png")).unwrap();
    let rgb = |x, y| picture.pixel(x, y).map(|it| (it.red(), it.green(), it.blue())).unwrap();
    let (quiet, loud) =
        (colorous::VIRIDIS.eval_continuous(0.0), colorous::VIRIDIS.eval_continuous(1.0));
    let is_quiet = |x, y| rgb(x, y) == quiet.as_tuple();

    let middle = picture.width() / 2;
    let lines: Vec<_> = (0..picture.height()).filter(|y| is_quiet(middle, *y)).collect();
    let (top, bottom) = (lines[0], lines[lines.len() - 1]);
    let tinted: Vec<_> = (top..bottom).filter(|y| !is_quiet(middle, *y)).collect();
    assert_eq!(tinted, [(top + bottom).div_ceil(2)]);

    let columns: Vec<_> = (0..picture.width()).filter(|x| is_quiet(*x, top)).collect();
    let (left, right) = (columns[0], columns[columns.len() - 1]);
    let lit: Vec<_> = (left..right).filter(|x| rgb(*x, top) == loud.as_tuple()).collect();
    assert_eq!(lit, [left + (right + 1 - left) * 3 / 4]);
}

#[test]
fn the_peak_is_given_at_its_true_frequency() {
    assert!(svg(&carrier()).contains("Peak −40.0 dBFS/Hz at 116.384 MHz"));
}

#[test]
fn a_title_stays_text() {
    let title = format!("<b>&\0\n電波{}", "w".repeat(10_000));
    let svg = svg(&Figure { title, ..Figure::default() });
    assert!(svg.contains(">&lt;b&gt;&amp;  電波www") && svg.contains("w…<"));
}

#[test]
fn degenerate_figures_still_draw() {
    let odd = vec![f32::NAN, f32::INFINITY, -300.0];
    let rows = vec![
        Row { start_s: f64::NAN, end_s: -1.0, db: odd.clone() },
        Row { start_s: 1e300, end_s: f64::INFINITY, db: vec![0.0] },
    ];
    let silent = Panel { average_db: vec![-300.0; 64], ..Panel::default() };
    let figure = Figure {
        title: "🛰\u{202e}\u{301}".into(),
        center_hz: Some(f64::INFINITY),
        step_hz: -1.0,
        gaps: vec![(3.0, 1.0), (f64::NAN, 1.0), (-1.0, 9.0)],
        channels: vec![Panel { average_db: odd, max_hold_db: vec![1.0], rows }, silent],
        ..Figure::default()
    };
    assert!(Pixmap::decode_png(&draw(&figure, "a.png")).is_ok());
    assert!(!svg(&figure).lines().any(|line| !line.contains("base64") && line.contains("NaN")));
    assert!(svg(&Figure::default()).contains("No spectrum"));
}

#[test]
fn a_bad_path_is_refused_beforehand() {
    assert!(check_path(Path::new("a.PNG")).is_ok());
    assert!(matches!(check_path(Path::new("a.jpg")), Err(PlotError::Extension(_))));
    assert!(matches!(check_path(Path::new("no/such/a.png")), Err(PlotError::Folder(_))));
}
