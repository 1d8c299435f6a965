//! The method for a series of rows in order of time.
//!
//! | Step | File | Gives |
//! |---|---|---|
//! | 1 | `views`, `drift`, `forecast` | three residuals for each tag: level, relation and surprise |
//! | 2 | `channels` | ten channels for each tag: those residuals, their averages, and unrest |
//! | 3 | `plant` | one measure of all tags together |
//! | 4 | `guards` | tags that are frozen or have strayed |
//! | 5 | `watch`, `latch`, `blame` | the score, the alarm and the tag to look at |
//!
//! `fit` learns the views, and `calibrate` sets the scales and thresholds by running steps 1 to 3 on blocks of the
//! history that the views did not learn from.

mod blame;
mod calibrate;
mod channels;
mod drift;
mod fit;
mod forecast;
mod guards;
mod highest;
mod latch;
mod method;
mod plant;
mod replay;
mod residuals;
mod trace;
mod views;
mod watch;

pub use fit::{CLIP, fit};
pub use method::Method;
pub use views::Work;
pub use watch::{StoredWatch, Watch};
