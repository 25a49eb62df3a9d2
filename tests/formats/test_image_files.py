import re
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

import noisybench as nb
from pictures import COLOURS, LARGE, MASK, NOISE, PALETTE, SWAP, save, save_bytes, save_tiff

pytestmark = pytest.mark.usefixtures("workdir")


def test_a_written_mask_keeps_its_name_mode_palette_and_void():
    void = np.where(MASK == 0, 255, MASK)
    save("set/masks/p.png", MASK, PALETTE)
    save("set/masks/sub/deep.tif", void.astype(np.uint16))
    Path("set/notes.txt").write_text("kept")
    nb.corrupt("set", "out", SWAP)
    with Image.open("out/masks/p.png") as palette, Image.open("out/masks/sub/deep.tif") as deep:
        assert (palette.mode, palette.getpalette()[:9], np.array(palette).tolist()) == (
            "P",
            PALETTE,
            MASK.clip(0, 1).tolist(),
        )
        assert (deep.mode, np.array(deep).tolist()) == ("I;16", np.where(void == 2, 1, void).tolist())
    assert Path("out/notes.txt").read_text() == "kept"


@pytest.mark.parametrize("palette", [PALETTE, None])
def test_a_gif_keeps_its_indices_when_a_class_leaves_it(palette):
    save("set/a.gif", MASK, palette, optimize=False)
    nb.corrupt("set", "out", "misclassified[rate=1,source='1',target='2']")
    with Image.open("out/a.gif") as written:
        assert np.array(written).tolist() == np.where(MASK == 1, 2, MASK).tolist()


def png(width, height, bits, rows):
    """A grey PNG, in ways that Pillow cannot write."""
    chunks = {b"IHDR": struct.pack(">IIB4x", width, height, bits), b"IDAT": zlib.compress(rows), b"IEND": b""}
    parts = (len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4) for kind, data in chunks.items())
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def swapped(values):
    return np.where(values == 2, 1, values)


GREY_16 = np.dstack([MASK] * 3).astype(np.uint16)
OPAQUE = np.full_like(MASK, 200)


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.png", lambda mask: png(4, 2, 2, bytes([0, 0b00000101, 0, 0b00101001 if mask.max() == 2 else 0b00010101]))),
        ("a.png", lambda mask: png(4, 2, 4, bytes([0, 0, 0x11, 0, mask[1, 1], 16 * mask[1, 2] + 1]))),
        ("a.pgm", lambda mask: b"P5\n# by hand\n4 2\n2\n" + mask.tobytes()),
        ("a.pgm", lambda mask: b"P5 4 2 1000\n" + mask.astype(">u2").tobytes()),
        ("a.pgm", lambda mask: b"P2 4 2 7\n%d %d %d %d\n%d %d %d %d\n" % tuple(mask.flat)),
        ("a.ppm", lambda mask: b"P6 4 2 65535\n" + mask.repeat(3).astype(">u2").tobytes()),
    ],
)
def test_values_of_any_depth_are_neither_stretched_nor_cut(name, encode):
    save_bytes(f"set/{name}", encode(MASK))
    save("true/a.png", MASK)
    assert nb.score("set", "true")["miou"] == 1
    nb.corrupt("set", "out", SWAP)
    assert Path("out", name).read_bytes() == encode(swapped(MASK))


@pytest.mark.parametrize(
    "values", [GREY_16, np.dstack([GREY_16, OPAQUE]), np.dstack([GREY_16[..., 0], OPAQUE]), np.dstack([MASK, OPAQUE])]
)
def test_a_png_keeps_its_channels_and_their_depth(values):
    save_bytes("set/a.png", imagecodecs.png_encode(values))
    np.testing.assert_array_equal(nb.read_image("set/a.png"), values, strict=True)
    nb.corrupt("set", "out", SWAP)
    np.testing.assert_array_equal(imagecodecs.png_decode(Path("out/a.png").read_bytes()), swapped(values), strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_a_turned_mask_is_read_upright_and_keeps_its_tags(name, orientation):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112] = orientation
    text.add_text("Author", "me")
    save(f"set/{name}", MASK, exif=exif, pnginfo=text, dpi=(300, 300), lossless=True)
    nb.corrupt("set", "out", SWAP)
    with Image.open(f"set/{name}") as before, Image.open(f"out/{name}") as after:
        assert nb.read_image(f"set/{name}").tolist() == np.array(ImageOps.exif_transpose(before)).tolist()
        assert np.array(after).tolist() == swapped(np.array(before)).tolist()
        assert after.info == before.info


GEO_TAGS = [
    (33550, "d", 3, (0.3, 0.3, 0), True),
    (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0), True),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633), True),
    (34737, "s", 0, "WGS 84|", True),
]
COLORMAP = np.arange(768, dtype=np.uint16).reshape(3, 256) * 85


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (LARGE.astype(np.int64), {}),
        (LARGE.astype(np.uint64), {"bigtiff": True}),
        (LARGE.astype(np.int8), {"compression": "lzw", "predictor": True, "nodata": -1}),
        (LARGE.astype(np.uint16), {"byteorder": ">", "tile": (16, 16), "compression": "zstd"}),
        (LARGE.astype(np.float32), {"compression": "zlib", "predictor": True}),
        (LARGE, {"imagej": True, "resolution": (2.5, 2.5), "metadata": {"unit": "um"}}),
        (LARGE, {"ome": True}),
        (LARGE, {"colormap": COLORMAP, "description": "mine"}),
        (LARGE, {"photometric": "miniswhite", "compression": "packbits"}),
        (LARGE, {"extratags": [(274, "H", 1, 6, True)]}),
        (LARGE[None], {}),
        (np.stack([LARGE] * 3).astype(np.uint16), {"photometric": "rgb", "planarconfig": "separate"}),
        (np.dstack([LARGE] * 3 + [LARGE * 0 + 255]), {}),
    ],
)
def test_a_tiff_keeps_its_type_and_all_its_tags(values, options):
    def tags(path):
        with tifffile.TiffFile(path) as file:
            found = {tag.name: np.array(tag.value).tolist() for tag in file.pages[0].tags}
            return {name: value for name, value in found.items() if not re.match("Strip|Tile[OB]", name)}

    save_tiff("set/a.tif", values, **{"extratags": GEO_TAGS, **options})
    save("true/a.png", np.rot90(LARGE, -1) if "extratags" in options else LARGE)
    assert nb.score("set", "true")["miou"] == 1
    nb.corrupt("set", "out", SWAP)
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), swapped(values), strict=True)
    assert tags("out/a.tif") == tags("set/a.tif")


@pytest.mark.parametrize("write", [save_tiff, save, lambda path, mask: save(path, mask, compression="group4")])
def test_a_boolean_tiff_is_not_inverted(write):
    write("set/a.tif", LARGE == 2)
    np.testing.assert_array_equal(nb.read_image("set/a.tif"), LARGE == 2, strict=True)
    nb.corrupt("set", "out", "missing[rate=1]")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), LARGE > 2, strict=True)


def test_a_tiffs_previews_are_not_further_images():
    with tifffile.TiffWriter("a.tif") as file:
        file.write(LARGE)
        file.write(MASK, subfiletype=1)
    assert nb.read_image("a.tif").tolist() == LARGE.tolist()


def test_what_is_not_read_is_named(cli):
    save_tiff("stack/a.tif", np.stack([LARGE] * 5))
    save_tiff("bands/a.tif", np.dstack([MASK] * 5), planarconfig="contig")
    save_tiff("jpeg/a.tif", LARGE, compression="jpeg")
    save_tiff("soft/a.tif", MASK / 2)
    save("webp/a.webp", LARGE, exif=b"Exif\0\0MM\0*\0\0\0\x08\0\0\0\0\0\0")
    save("renamed/a.png", LARGE, format="JPEG")
    save("phone/a.png", MASK)
    for name in ("nifti/labelsTr/a.nii.gz", "numpy/a.npz", "phone/b.HEIC"):
        save_bytes(name, b"unread")
    for folder, phrase in {
        "stack": "several images",
        "bands": "5 bands",
        "jpeg": "lossy JPEG",
        "soft": "threshold",
        "webp": "lossy WebP",
        "renamed": "lossy JPEG",
        "phone": "HEIF",
        "nifti": "NIfTI",
        "numpy": "NumPy",
        "numpy/a.npz": "NumPy",
    }.items():
        assert cli("score", folder, folder).refused(phrase)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm", "a.gif"])
def test_a_file_that_is_cut_short_gets_one_line(cli, name):
    save(name, NOISE)
    for size in (0, 6, 20, 200):
        save_bytes(f"set/{name}", Path(name).read_bytes()[:size])
        assert cli("score", "set", "set").refused(name)


def test_photos_of_any_depth_and_colour_model_give_the_same_pixels():
    colour = np.dstack([MASK * 100, MASK * 20 + 7, np.full_like(MASK, 255)])
    deep = colour.astype(np.uint16) * 4  # Ten bits, so the high byte holds next to nothing.
    save_bytes("set/images/a.png", imagecodecs.png_encode(deep))
    save_tiff("set/images/b.tif", deep)
    save_bytes("set/images/c.ppm", b"P6 4 2 1023\n" + deep.astype(">u2").tobytes())
    save_tiff("set/images/d.tif", np.where(colour, deep.astype(np.float32), -9999), nodata=-9999, photometric="rgb")
    Image.fromarray(colour).convert("CMYK").save("set/images/e.tif")
    for name in "abcde":
        save(f"set/masks/{name}.png", MASK)
    assert [photo.tolist() for photo in nb.read("set")[0].inputs.arrays] == [colour.tolist()] * 5


def test_grey_and_jpeg_tiffs_look_as_pillow_shows_them():
    save_tiff("set/images/a.tif", LARGE > 0)
    save_tiff("set/images/b.tif", NOISE, photometric="miniswhite")
    save_tiff("set/images/c.tif", COLOURS[LARGE], compression="jpeg")
    save_bytes("set/images/d.pgm", b"P5 32 16 3\n" + LARGE.tobytes())
    for name in "abcd":
        save(f"set/masks/{name}.png", LARGE)
    for photo, file in zip(nb.read("set")[0].inputs.arrays, sorted(Path("set/images").iterdir()), strict=True):
        np.testing.assert_allclose(photo, np.array(Image.open(file).convert("RGB"), int), atol=2)


def test_sizes_are_refused_from_the_headers(cli):
    """These files have no pixels at all, so decoding any would give another message."""
    save_bytes("one/a.png", png(8001, 8000, 8, b""))
    for number in range(16):
        save_bytes(f"masks/{number}.png", png(8000, 8000, 8, b""))
        save_bytes(f"classes/{number % 2}/{number}.png", png(8000, 8000, 8, b""))
    assert cli("score", "one", "one").refused("64,008,000 pixels", "limit is 64,000,000")
    assert cli("compare", "masks", "masks").refused("1,024,000,000 pixels in all", "limit is 500,000,000")
    assert cli("score", "classes", "classes").refused("limit is 1,000,000,000")


def test_training_has_a_lower_limit_that_counts_the_classes_of_all_sets(cli):
    for folder, first in (("noisy", 0), ("gold", 300)):
        mask = (np.arange(600, dtype=np.uint16) // 2 + first) * np.ones((400, 1), np.uint16)
        save(f"{folder}/masks/a.png", mask)
        save(f"{folder}/images/a.png", np.zeros(mask.shape, np.uint8))
    assert len(nb.read("noisy")[0].classes) == 300
    assert cli("correct", "noisy", "gold", "-o", "out").refused("a.png is 600×400", "600 classes is 133,333 pixels")
    assert nb.score("noisy", "gold")["elements"] == 240_000
