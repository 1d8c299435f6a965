//! Video in and out. ffmpeg makes the videos, and its own decoding of them is what the tool is held against.

mod damage;
mod footage;
mod names;
mod outputs;
mod raw;
mod stored;

use crate::desk::Desk;

const FFMPEG: &str = "ffmpeg -nostdin -v error -y";

impl Desk {
    /// Makes a moving test picture of 10 frames a second. `output` is ffmpeg's options and the file's name.
    fn film(&self, size: &str, frames: usize, output: &str) {
        self.succeeds(&format!("{FFMPEG} -f lavfi -i testsrc={size}:10,trim=end_frame={frames} {output}"));
    }

    /// The frames of a video as ffmpeg decodes them, with these options for its output.
    #[track_caller]
    fn frames_of(&self, name: &str, options: &str) -> Vec<u8> {
        let line = format!("{FFMPEG} -noautorotate -i {name} -fps_mode passthrough {options} -f rawvideo -");
        self.says(&line, 0, "").stdout
    }

    /// An archive's frames, raw.
    #[track_caller]
    fn raw_of(&self, archive: &str) -> Vec<u8> {
        self.says(&format!("gridlens codec decode {archive} -o -"), 0, "").stdout
    }

    /// The values that ffprobe gives for some `entries` of a video.
    fn probe(&self, name: &str, entries: &str) -> Vec<String> {
        let text = self.succeeds(&format!("ffprobe -v error -of default=nw=1:nk=1 -show_entries {entries} {name}"));
        text.lines().map(String::from).collect()
    }

    fn times_of(&self, name: &str) -> Vec<f64> {
        self.probe(name, "frame=pts_time").iter().map(|time| time.parse().unwrap()).collect()
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }
}

fn noise(bytes: usize, seed: u64) -> Vec<u8> {
    let mut rng = gridlens::base::Rng::new(seed);
    (0..bytes).map(|_| rng.below(256) as u8).collect()
}
