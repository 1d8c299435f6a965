//! SVG path data in whole units and relative steps, which is a third the size of plain coordinates.

use std::fmt::{self, Write};

#[derive(Default)]
pub struct Path {
    data: String,
    at: (i32, i32),
}

impl Path {
    pub fn move_to(&mut self, (x, y): (i32, i32)) {
        // The empty step gives a lone point a round cap, which makes it a dot.
        write!(self.data, "M{x} {y}l0 0").expect("a String takes any text");
        self.at = (x, y);
    }

    pub fn line_to(&mut self, to: (i32, i32)) {
        if to != self.at {
            for step in [to.0 - self.at.0, to.1 - self.at.1] {
                write!(self.data, "{}{step}", if step < 0 { "" } else { " " }).expect("a String takes any text");
            }
            self.at = to;
        }
    }

    /// Joins the points, and lifts the pen at each `None`.
    pub fn trace(&mut self, points: impl IntoIterator<Item = Option<(i32, i32)>>) {
        let mut is_down = false;
        for point in points {
            match point {
                Some(point) if is_down => self.line_to(point),
                Some(point) => self.move_to(point),
                None => {}
            }
            is_down = point.is_some();
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.data)
    }
}
