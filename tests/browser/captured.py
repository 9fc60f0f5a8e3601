"""Small apps to capture, and `playground capture` without its judge."""

import argparse
import shutil
import tarfile

from playground.desktop.cli import capture
from playground.desktop.site import releases
from playground.desktop.site.cache import cached
from playground.desktop.site.tools import npm

NETWORK = """const x = tf.range(0, 512).reshape([1, 16, 16, 2]).div(512);
const w = tf.range(0, 72).reshape([3, 3, 2, 4]).sub(30).div(72);
const features = tf.conv2d(x, w, 1, 'same');
const y = tf.sigmoid(features).mean([1, 2]);
y.data();
"""
# Stands in for a bad driver: what it compiles is not what it was given.
BAD_DRIVER = """const give = WebGL2RenderingContext.prototype.shaderSource;
WebGL2RenderingContext.prototype.shaderSource = function (shader, text) {
  give.call(this, shader, text.replace('exp(-1.0 * x)', 'exp(-1.5 * x)'));
};"""
FACE_PAGE = """<!doctype html><img id="photo" src="sample1.jpg">
{above}<script src="face-api.js"></script>
<script>onload = async () => {{
  await faceapi.nets.tinyFaceDetector.loadFromUri('.');
  await faceapi.nets.faceLandmark68TinyNet.loadFromUri('.');
  const options = new faceapi.TinyFaceDetectorOptions();
  const face = await faceapi.detectSingleFace(photo, options).withFaceLandmarks(true);
  self.found = [face.detection.box.x, face.detection.box.y, face.landmarks.positions[30].x];
}};</script>
"""
FACE_LIBRARIES = ("@vladmandic/face-api@1.7.15", "face-api.js@0.22.2")


def small_app(folder, code=NETWORK, *, release="4.22.0", above=""):
    """The page, whose own code is app.js."""
    folder.mkdir(exist_ok=True)
    shutil.copy(releases.fetch(release), folder)
    (folder / "app.js").write_text(code)
    scripts = '<script src="tf.min.js"></script><script src="app.js"></script>'
    (folder / "index.html").write_text(f"<!doctype html><body><script>{above}</script>{scripts}")
    return folder / "index.html"


def face_app(folder, library, above=""):
    folder.mkdir(exist_ok=True)
    with_models = _package(FACE_LIBRARIES[0])
    for file in (*with_models.glob("model/*tiny*"), with_models / "demo/sample1.jpg"):
        shutil.copy(file, folder)
    shutil.copy(_package(library) / "dist/face-api.js", folder)
    (folder / "index.html").write_text(FACE_PAGE.format(above=above))
    return folder / "index.html"


def _package(name):
    def unpack(folder):
        npm("pack", "--ignore-scripts", name, cwd=folder)
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            archive.extractall(folder, filter="data")

    return cached("test-packages", [name], unpack) / "package"


def capture_of(host, page, *options):
    """The file's bytes, recorded in the host's browser."""
    parser = argparse.ArgumentParser()
    capture.configure(parser)
    visit = capture.visit_for(parser.parse_args([str(page), "-o", "unused", *options]))

    class OwnContext:
        contexts = ()
        new_context = host.browser.new_context

    return host.run(visit.capture(OwnContext))
