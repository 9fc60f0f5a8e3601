import numpy as np
import pytest

from playground.core.plan import CreateTexture, Recipe
from playground.tensor.primitives.sources import Generated
from playground.tools.exports.replay_uploads import describe

SIZE = 4000
REMAKE = "(command) => Array.from(new Uint32Array(Playground.replay.upload(command)))"


def remade(host, texture, generated=()):
    upload = describe(texture, generated)
    command = {"width": texture.width, "height": texture.height, "format": texture.format}
    words = host.evaluate(REMAKE, {**command, "upload": upload})
    return upload, np.array(words, np.uint32).tobytes()


@pytest.mark.parametrize("dtype", ["float32", "int32", "bool"])
@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("range", (-7, 1)),
        ("range", (2**24 - 100, 1)),
        ("range", (0.1, 1 / 3)),
        ("range", (50, -2.5)),
        ("uniform", (0, 0, 1)),
        ("uniform", (2**32 - 1, -1e6, 77.7)),
        ("normal", (42, 0.3, 100)),
        ("truncatedNormal", (2**31 + 5, -1, 1000.1)),
    ],
)
def test_recipes_agree_with_numpy_to_the_last_bit(host, kind, parameters, dtype):
    first = 1000
    values = Generated((), (first + SIZE,), dtype, kind, parameters).values[first:]
    values = values.astype(np.int32) if dtype == "bool" else values
    recipe = Recipe(kind, parameters, dtype, first, SIZE, lanes=4)
    texture_format = "rgba32f" if dtype == "float32" else "rgba32i"
    upload, data = remade(host, CreateTexture(0, 50, 20, texture_format, values, recipe))
    assert "recipe" in upload
    assert data == values.tobytes()


@pytest.mark.parametrize(("texture_format", "lanes"), [("r32f", 1), ("rgba32f", 1), ("rgba32f", 4)])
def test_an_upload_with_no_recipe_is_recognised(host, texture_format, lanes):
    node = Generated((), (97,), "float32", "normal", (1, 0, 1))
    texels = np.zeros((100, 1 if texture_format == "r32f" else 4), np.float32)
    texels[:, :lanes].flat[:97] = node.values
    upload, data = remade(host, CreateTexture(0, 10, 10, texture_format, texels), [node])
    assert upload["recipe"]["lanes"] == lanes
    assert data == texels.tobytes()


@pytest.mark.parametrize(
    ("texture_format", "values", "most_text"),
    [
        ("rgba32f", np.repeat(np.float32([1, np.nan, -0.0, 0]), [201, 100, 50, 49]), 200),
        ("rgba8", np.arange(400).astype(np.uint8), 540),
        ("r32i", np.arange(100, dtype=np.int32) ** 2, 540),
    ],
)
def test_other_uploads_are_stored_exactly(host, texture_format, values, most_text):
    upload, data = remade(host, CreateTexture(0, 10, 10, texture_format, values))
    assert len(upload["texels"]) < most_text
    assert data == values.tobytes()
