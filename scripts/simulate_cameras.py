"""Writes the simulated cameras that the codec's built-in starting weights are trained on: a folder of PNG frames each.

A camera is a still scene of overlapping shapes and textures, with some of: objects that cross it, foliage that sways,
light that changes, a pole that shakes, a sensor's noise and fixed pattern, and JPEG. docs/codec.md has the commands.

Usage: simulate_cameras.py FOLDER
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

Array = np.ndarray[Any, Any]

CAMERAS = 120
FRAMES = 48
HEIGHT, WIDTH = 96, 160
# The scene reaches this far beyond the frame, so that a camera can shake.
BORDER = 8
SHAPE = (HEIGHT + 2 * BORDER, WIDTH + 2 * BORDER)


class Camera:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.is_thermal = seed % 3 == 0
        self.is_colour = seed % 6 == 1
        self.channels = 3 if self.is_colour else 1

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def between(self, low: float, high: float) -> float:
        """A random number whose logarithm is uniform."""
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def texture(self, shape: tuple[int, int], slope: float) -> Array:
        """Noise of unit spread whose amplitude falls as the frequency to the power `slope`, more so one way."""
        down, across = np.meshgrid(np.fft.fftfreq(shape[0]), np.fft.fftfreq(shape[1]), indexing="ij")
        angle, stretch = self.rng.uniform(0, np.pi), self.between(1, 4)
        along, athwart = across * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - across * np.sin(angle)
        amplitude = (np.hypot(along * stretch, athwart) + 0.01) ** -slope
        noise = np.fft.ifft2(np.fft.fft2(self.rng.normal(size=shape)) * amplitude).real
        return np.asarray((noise - noise.mean()) / noise.std())

    def colour(self) -> Array:
        return np.asarray(self.rng.uniform(0.05, 0.95) * (1 + self.is_colour * self.rng.normal(0, 0.2, self.channels)))

    def shapes(self, shape: tuple[int, int], count: int, roughness: float) -> Array:
        """Discs, boxes and bars that hide each other, with many more small ones than large. Values are about 0 to 1."""
        down, across = np.mgrid[: shape[0], : shape[1]]
        textures = [self.texture(shape, self.rng.uniform(0.5, 1.8))[..., None] for _ in range(4)]
        picture = self.colour() * (1 + 0.15 * self.texture(shape, 2.5)[..., None])
        for size in sorted((self.between(1.5, 60) for _ in range(count)), reverse=True):
            angle = self.rng.normal(0, 0.05) if self.chance(0.5) else self.rng.uniform(0, np.pi)
            y, x = down - self.rng.uniform(0, shape[0]), across - self.rng.uniform(0, shape[1])
            along, athwart = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
            if self.chance(0.4):
                inside = size / 2 - np.hypot(along, athwart)
            else:
                inside = np.minimum(size - np.abs(along), size / self.between(1, 30) - np.abs(athwart))
            cover = np.clip(inside + 0.5, 0, 1)[..., None] * self.rng.uniform(0.3, 1)
            own = self.colour() * (1 + roughness * self.between(0.1, 2) * textures[self.rng.integers(4)])
            picture += cover * (own - picture)
        return np.asarray(picture)

    def scenes(self) -> Iterator[Array]:
        """What is in front of the lens in each frame."""
        rng, roughness = self.rng, self.between(0.01, 0.1 if self.is_thermal else 0.3)
        still = self.shapes(SHAPE, int(self.between(3, 40) if self.is_thermal else self.between(15, 400)), roughness)
        places = np.mgrid[: SHAPE[0], : SHAPE[1]].astype(float)
        # Foliage: a part of the scene that is pushed to and fro.
        sway = self.between(0.2, 3) * self.chance(0.35) * np.clip(self.texture(SHAPE, 2.5) + rng.normal(), 0, 1)
        pushes = [np.stack([self.texture(SHAPE, 2) for _ in range(2)]) * sway for _ in range(3)]
        paces = rng.uniform(0.1, 0.9, 3)
        # A time lapse: shadows and weather differ from one frame to the next.
        weather = self.between(0.01, 0.2) * self.chance(0.3)
        flicker, shade = self.between(0.0003, 0.01), self.texture(SHAPE, 2.5)
        objects = [self.moving_object(roughness) for _ in range(rng.choice([0, 1, 2, 4, 7]))]
        for time in range(FRAMES):
            scene = still
            if sway.any():
                moved = places + sum(
                    push * np.sin(pace * time + pace * 9) for push, pace in zip(pushes, paces, strict=True)
                )
                scene = self.each_channel(
                    still, lambda plane, at=moved: ndimage.map_coordinates(plane, at, mode="reflect")
                )
            for own in objects:
                layers = next(own)
                scene = scene + layers[..., -1:] * (layers[..., :-1] - scene)
            if weather:
                shade = 0.8 * shade + 0.6 * np.tanh(3 * self.texture(SHAPE, 2.2))
                scene = scene * (1 + weather * (shade[..., None] + rng.normal())) + weather * rng.normal(0, 0.2)
            yield scene * (1 + flicker * rng.normal())

    def moving_object(self, roughness: float) -> Iterator[Array]:
        """The object in each frame, with its cover as a last channel. It may turn and grow, and comes round again."""
        rng, side = self.rng, 64
        down, across = np.mgrid[:side, :side] - side / 2
        radii = self.between(3, 22), self.between(3, 22)
        outline = 1 - np.hypot(down / radii[0], across / radii[1]) + 0.15 * self.texture((side, side), 2)
        cover = np.clip(outline * min(radii), 0, 1)
        layers = np.dstack([self.shapes((side, side), 25, roughness), cover])
        start, speed = rng.uniform(0, SHAPE), rng.normal(0, self.between(0.3, 4), 2)
        turn, wobble = rng.normal(0, 0.015), self.between(0.01, 0.15)
        for time in range(FRAMES):
            angle, zoom = turn * time + wobble * np.sin(time / 2), np.exp(0.3 * np.sin(turn * time * 2))
            matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom
            offset = side / 2 - matrix @ ((start + speed * time) % SHAPE)
            yield self.each_channel(
                layers,
                lambda plane, matrix=matrix, offset=offset: ndimage.affine_transform(
                    plane, matrix, offset, SHAPE, order=1
                ),
            )

    @staticmethod
    def each_channel(picture: Array, change: Any) -> Array:
        return np.dstack([change(picture[..., channel]) for channel in range(picture.shape[2])])

    def noise(self, blur: float) -> Array:
        """Noise of unit spread. A camera's own filters spread it over neighbours and channels."""
        noise = self.rng.normal(size=(HEIGHT, WIDTH, 1)) + 0.5 * self.is_colour * self.rng.normal(
            size=(HEIGHT, WIDTH, self.channels)
        )
        noise = ndimage.gaussian_filter(noise, (blur, blur, 0))
        return np.asarray(noise / noise.std())

    def frames(self) -> Iterator[Image.Image]:
        rng = self.rng
        lens, sharpening = self.between(0.3, 1.2), self.between(0.2, 1.5) * self.chance(0.4)
        shake, is_whole = self.between(0.1, 3) * self.chance(0.2), self.chance(0.3)
        gain = self.between(30, 3000) if self.is_thermal else self.between(120, 400)
        floor = rng.uniform(3000, 30000) if self.is_thermal else rng.uniform(-30, 30)
        level = self.between(0.7, 12) if self.is_thermal else self.between(0.3, 5)
        blur = rng.uniform(0.3, 1.4 if self.is_thermal else 0.8)
        # Many cameras average their noise over time, and a thermal sensor's pixels and columns each have an offset.
        memory = rng.uniform(0.2, 0.9) * self.chance(0.7 if self.is_thermal else 0.3)
        pattern = self.is_thermal * self.between(0.2, 2) * self.noise(blur)
        stripes = self.is_thermal * self.between(0.03, 0.5)
        quality = 0 if self.is_thermal or self.chance(0.5) else int(rng.uniform(40, 95))
        noise = self.noise(blur)
        for scene in self.scenes():
            move = np.clip(rng.normal(0, shake, 2), -BORDER, BORDER)
            if shake:
                scene = ndimage.shift(scene, (*(move.round() if is_whole else move), 0), mode="nearest")
            picture = floor + gain * ndimage.gaussian_filter(scene, (lens, lens, 0))[BORDER:-BORDER, BORDER:-BORDER]
            lines = rng.normal(size=(1, WIDTH, 1)) + 0.5 * rng.normal(size=(HEIGHT, 1, 1))
            noise = memory * noise + np.sqrt(1 - memory**2) * (self.noise(blur) + stripes * lines)
            picture = picture + level * (noise + pattern)
            picture += sharpening * (picture - ndimage.gaussian_filter(picture, (1, 1, 0)))
            samples = np.clip(picture.round(), 0, 65535 if self.is_thermal else 255).squeeze()
            image = Image.fromarray(samples.astype(np.uint16 if self.is_thermal else np.uint8))
            if quality:
                file = io.BytesIO()
                image.save(file, "JPEG", quality=quality)
                image = Image.open(file)
            yield image


def main(root: Path) -> None:
    for seed in range(CAMERAS):
        folder = root / f"{seed:03}"
        folder.mkdir(parents=True)
        for time, image in enumerate(Camera(seed).frames()):
            image.save(folder / f"{time:02}.png", compress_level=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
