//! Running the tool in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use image::{DynamicImage, ImageBuffer};
use serde_json::Value;
use tempfile::TempDir;

use crate::scenes::{Shot, geometry};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_gridlens");

pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A path on the desk, whose folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(PROGRAM).args(line.split(' ')).arg("--json").output().unwrap()
    }

    /// The results of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let output = self.run(line);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Runs a command that must end with `status` and say `words`.
    #[track_caller]
    pub fn says(&self, line: &str, status: i32, words: &str) -> Output {
        let output = self.run(line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(words), "{}: {said}", output.status);
        output
    }

    /// Saves a frame in the format of its name's extension.
    pub fn save(&self, name: &str, shot: &Shot) {
        let (width, height) = (shot.geometry.width() as u32, shot.geometry.height() as u32);
        let image = match shot.geometry.format() {
            Grey8 => DynamicImage::ImageLuma8(ImageBuffer::from_raw(width, height, shot.bytes()).unwrap()),
            Grey16 => DynamicImage::ImageLuma16(ImageBuffer::from_raw(width, height, shot.samples.clone()).unwrap()),
            Rgb8 => DynamicImage::ImageRgb8(ImageBuffer::from_raw(width, height, shot.bytes()).unwrap()),
        };
        image.save(self.path(name)).unwrap();
    }

    /// Saves frames as `0.png`, `1.png` and so on.
    pub fn save_all(&self, folder: &str, shots: &[Shot]) {
        shots.iter().enumerate().for_each(|(index, shot)| self.save(&format!("{folder}/{index}.png"), shot));
    }

    pub fn load(&self, name: &str) -> Shot {
        let image = image::open(self.path(name)).unwrap();
        let format = [Grey8, Grey16, Rgb8][usize::from(image.color().bytes_per_pixel()) - 1];
        Shot::from_bytes(geometry(image.width() as usize, image.height() as usize, format), image.as_bytes())
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}
