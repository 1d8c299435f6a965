import io

import gridlens
import numpy as np
import pytest


def clip(dtype, *colours):
    draw = np.random.default_rng(6)
    scene = draw.integers(0, 200, (24, 40, *colours))
    return [(scene + draw.integers(0, 9, scene.shape)).astype(dtype) for _ in range(4)]


def archive_of(frames, **options):
    encoder = gridlens.Encoder(**options)
    packets = [encoder.encode(frame, 1000 * index, b"cam\0") for index, frame in enumerate(frames)]
    return gridlens.Codec().archive_header() + b"".join(packets)


@pytest.mark.parametrize("frames", [clip(np.uint8), clip(">u2"), clip(np.uint8, 3), [f.T for f in clip(np.uint16)]])
@pytest.mark.parametrize("max_error", [0, 3])
def test_frames_come_back_within_the_bound(frames, max_error):
    decoded = list(gridlens.read_archive(io.BytesIO(archive_of(frames, max_error=max_error))))
    assert np.abs(np.array([frame.pixels for frame in decoded], int) - frames).max() <= max_error
    assert [(frame.info["time_ms"], frame.info["tag"]) for frame in decoded] == [(1000 * i, b"cam\0") for i in range(4)]


def test_a_damaged_archive_raises():
    data = archive_of(clip(np.uint8))
    for damaged in (data[:-5], data[: len(data) // 2] + data[len(data) // 2 + 1 :], b"no archive"):
        with pytest.raises(gridlens.CorruptError):
            list(gridlens.read_archive(io.BytesIO(damaged)))


@pytest.mark.parametrize(
    "frame", [np.zeros((4, 4)), np.zeros((4, 4), np.int16), np.zeros((4, 4, 4), np.uint8), np.zeros(4, np.uint8)]
)
def test_a_frame_of_another_kind_is_refused(frame):
    with pytest.raises(TypeError, match="cannot be coded"):
        gridlens.Encoder().encode(frame)


def test_a_site_model_is_fitted_measured_and_named_by_its_packets():
    frames = clip(np.uint8)
    footage = gridlens.Footage([frames])
    model = gridlens.Codec.fit(footage, steps=50)
    assert model.evaluate(footage)["plain_bytes"] == 4 * 24 * 40
    encoder, decoder = gridlens.Encoder(model), gridlens.Decoder(model)
    encoder.attach(b"calibration")
    packet = encoder.encode(frames[0])
    assert gridlens.inspect_packet(packet)["model_id"] == model.id
    assert np.array_equal(decoder.decode(packet).pixels, frames[0])
    assert decoder.attachment() == b"calibration"
    assert not decoder.dropped().any()
