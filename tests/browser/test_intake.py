"""Where dropped files and pasted data go, on real WebGL with no page."""

import io
import json
import zipfile

import numpy as np
import pytest

from playground.core.repro import Repro
from playground.formats.npy import dump_array
from tests.browser.test_document import MODEL, NEGATE, open_model, picture

PROFILE = json.dumps({"name": "phone", "max_texture_size": 2048})


def test_a_picture_goes_to_the_document_on_show_or_gets_a_message(tab):
    open_model(tab)
    tab.send("ui.save")
    tab.write(NEGATE)
    tab.drop({"blue.png": picture((0, 0, 255))})
    assert tab.text == NEGATE
    assert tab.toasts.pop().startswith("blue.png: A picture goes to a model")

    tab.go(-1)
    tab.drop({"blue.png": picture((0, 0, 255))})
    assert list(tab.document.model.feed_files.values()) == ["blue.png"]

    tab.drop(tab.downloads)
    before = tab.document
    tab.drop({"blue.png": picture((0, 0, 255))})
    assert (tab.document, "without its model's files" in tab.toasts.pop()) == (before, True)


def test_a_photo_of_twelve_megapixels_is_resized(tab):
    tab.drop(MODEL | {"photo.jpg": picture(size=(4032, 3024), kind="JPEG")})
    assert list(tab.document.model.feed_files.values()) == ["photo.jpg"]
    assert tab.session.verdict == "match"


def test_an_array_goes_to_the_variable_that_it_is_named_after(tab):
    tab.follow(Repro(NEGATE))
    tab.drop({"x.npy": dump_array(np.float32([4, 5]))})
    assert tab.output("y") == [-4, -5]
    tab.drop({"w.npy": dump_array(np.float32([4, 5]))})
    assert "there is no w" in tab.toasts[0]


def test_a_phones_result_brings_back_the_model_that_it_was_pasted_over(tab):
    open_model(tab)
    model = tab.document
    fields = {"verdict": "match", "message": "", "failed_builds": [], "steps": [], "link": ""}
    result = json.dumps({"replay_result": 1, "profile": json.loads(PROFILE), **fields})
    tab.write(result)
    tab.reload()
    tab.do(tab.session.adopt, tab.text)
    assert (tab.text, tab.document.tensors) == (model.source, model.tensors)
    assert (tab.session.repro.device["name"], tab.session.verdict) == ("phone", "match")


@pytest.mark.parametrize("script", [NEGATE, ""])
def test_a_good_profile_after_a_bad_one_brings_back_the_script(tab, script):
    tab.follow(Repro(script))
    tab.write(PROFILE.replace("2048", '"large"'))
    assert "max_texture_size" in tab.session.report.message
    tab.write(PROFILE)
    assert (tab.text, tab.session.repro.device["name"]) == (script, "phone")


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"model.zip": stream.getvalue()}


@pytest.mark.parametrize("pack", [dict, zipped, lambda f: {f"net/{n}": f[n] for n in f}])
def test_a_missing_shard_completes_its_model(tab, pack):
    tab.follow(Repro(NEGATE))
    files = dict(MODEL)
    shard = {"shard0.bin": files.pop("shard0.bin")}
    tab.drop(pack(files))
    assert (tab.text, "shard0.bin is missing" in tab.session.tray.trouble) == (NEGATE, True)
    tab.drop(shard)
    assert (tab.session.verdict, tab.session.tray.trouble) == ("match", "")
    assert tab.document.model


def test_a_model_waits_for_its_oddly_named_shard_and_no_other_file(tab):
    files = {name.replace("shard0.bin", "part one"): data for name, data in MODEL.items()}
    description = files.pop("model.json").replace(b"shard0.bin", b"part one")
    tab.drop({"model.json": description})
    tab.drop({"one": b"\x89\0\0"})
    assert "not a text file" in tab.toasts.pop()
    tab.drop(files)
    assert (tab.session.verdict, tab.session.tray.trouble) == ("match", "")
