//! Frames as image files on the tool's desk.

use gridlens::codec::PixelFormat::{Grey8, Grey16, Rgb8};
use image::{DynamicImage, ImageBuffer};

use super::scenes::{Shot, geometry};
use crate::desk::Desk;

impl Desk {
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

    /// Archives one file and decodes it twice, which must need no option. Gives the decoded file's name and bytes.
    #[track_caller]
    pub fn round_trip(&self, name: &str, file: &[u8], options: &str) -> (String, Vec<u8>) {
        self.succeeds("rm -rf in out a.glv");
        self.write(&format!("in/{name}"), file);
        self.succeeds(&format!("gridlens codec encode in -o a.glv {options}"));
        self.succeeds("gridlens codec decode a.glv -o out && gridlens codec decode a.glv -o out");
        let [name] = self.files("out").try_into().unwrap();
        let decoded = std::fs::read(self.path(&format!("out/{name}"))).unwrap();
        (name, decoded)
    }

    /// Checks that one file is refused by its name and with `cause`, and that no archive is written.
    #[track_caller]
    pub fn refuses(&self, name: &str, file: &[u8], cause: &str) {
        self.write(&format!("refused/{name}"), file);
        let message = self.says("gridlens codec encode refused -o refused.glv", 1, cause).stderr;
        assert!(String::from_utf8(message).unwrap().contains(name) && !self.path("refused.glv").exists());
        std::fs::remove_file(self.path(&format!("refused/{name}"))).unwrap();
    }

    pub fn load(&self, name: &str) -> Shot {
        let image = image::open(self.path(name)).unwrap();
        let format = [Grey8, Grey16, Rgb8][usize::from(image.color().bytes_per_pixel()) - 1];
        Shot::from_bytes(geometry(image.width() as usize, image.height() as usize, format), image.as_bytes())
    }
}
