import argparse
import base64
import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from playground.core.errors import InvalidInputError
from playground.desktop.cli import run
from playground.desktop.cli.jobs import Configuration
from playground.desktop.site import releases
from playground.formats.images import decode_image

FROM_PIXELS = """async (data) => {
  const image = Object.assign(new Image(), {src: `data:image/png;base64,${data}`});
  await image.decode();
  return tf.browser.fromPixels(image).array();
}"""
# The primaries of Display P3, adapted to D50.
P3 = {
    b"r": (0.5151, 0.2412, -0.0011),
    b"g": (0.2920, 0.6922, 0.0419),
    b"b": (0.1571, 0.0666, 0.7841),
}


def display_p3():
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for channel, primary in P3.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(channel + b"XYZ") + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(v * 65536) for v in primary))
    return bytes(profile)


def saved(pixels, kind, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


RGBA = np.random.default_rng(0).integers(0, 256, (2, 3, 4), np.uint8)
RGBA[0, :, 3] = (0, 20, 255)
RGB = RGBA[..., :3]
FILES = {
    "clear.png": saved(RGBA, "PNG"),
    "p3.png": saved(RGB, "PNG", icc_profile=display_p3()),
    "turned.webp": saved(RGB, "WEBP", lossless=True, exif=turned()),
    "turned.jpg": saved(RGB, "JPEG", exif=turned()),
    "deep.png": saved(RGB[..., 0].astype(np.uint16) * 257, "PNG"),
}
PHOTO = np.zeros((3024, 4032, 3), np.uint8)
PHOTO[2000:] = (10, 20, 30)


@pytest.fixture(scope="module")
def on_command_line(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    files = FILES | {"photo.png": saved(PHOTO, "PNG", compress_level=1)}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    parser = argparse.ArgumentParser()
    run.configure(parser)
    arguments = parser.parse_args(["-", *(f"--input={name}={folder / name}" for name in files)])
    return Configuration.read(arguments).inputs


def test_the_page_the_command_line_and_from_pixels_agree(host, on_command_line):
    tab = host.run(host.browser.new_page())
    host.run(tab.add_script_tag(path=releases.fetch("4.22.0")))
    expected = {
        name: host.run(tab.evaluate(FROM_PIXELS, base64.b64encode(data).decode()))
        for name, data in FILES.items()
    }
    host.run(tab.close())
    for name, data in FILES.items():
        assert host.run(decode_image(host, name, data)).tolist() == expected[name], name
        assert on_command_line[name].pixels.tolist() == expected[name], name
    assert expected["clear.png"][0][0] == [0, 0, 0]
    assert expected["p3.png"] != RGB.tolist()
    assert np.shape(expected["turned.jpg"]) == (3, 2, 3)


def test_a_12_megapixel_photo_is_read_whole(on_command_line):
    assert np.array_equal(on_command_line["photo.png"].pixels, PHOTO)


def test_a_damaged_image_is_refused(host):
    with pytest.raises(InvalidInputError, match=r"x\.png is not a whole image"):
        host.run(decode_image(host, "x.png", FILES["clear.png"][:30]))
