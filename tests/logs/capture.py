"""Captures this folder's logs from real tf.js releases: python -m tests.logs.capture"""

from pathlib import Path

from playground.desktop.site.releases import fetch
from playground.gpu.profiles import resolve
from tests.browser.page_host import PageHost

HERE = Path(__file__).parent
# The log's name, the release, the device and the script. A script's name is that of a case.
CAPTURES = [
    ("leaked-value", "0.6.1", "native", "const y = tf.pad(tf.ones([2]), [[1, 1]], null);"),
    ("rank6", "0.13.5", "native", "add-rank6-broadcast"),
    ("literal", "0.13.5", "galaxy-s5", "core-split-65536"),
    ("depthwise", "3.7.0", "native", "core-depthwise-dilation4-small"),
    ("rank5", "4.22.0", "native", "pad-rank5"),
    ("literal", "4.22.0", "galaxy-s5", "core-resize-bilinear"),
    ("texture-size", "4.22.0", "pixel-2", "im2col-4096"),
]
PREPARE = """async () => {
  await tf.ready?.();
  if (tf.env) tf.env().set("WEBGL_CPU_FORWARD", false);
}"""


async def capture(host, version, device, script):
    page = await host.browser.new_page()
    await page.goto(host.page.url)
    await page.evaluate(
        "(profile) => Playground.device.install(profile)", resolve(device).emulation
    )
    host.mount("/tf.min.js", fetch(version))
    await page.add_script_tag(url="/tf.min.js")
    await page.evaluate(PREPARE)
    lines = []

    def log(message):
        # As DevTools copies it: the place first, and no styles.
        text = message.text.removeprefix("%c").split(" border:1px")[0]
        lines.append(f"tf.min.js:{message.location['lineNumber'] + 1} {text}")

    page.on("console", log)
    stack = await page.evaluate(
        f"async () => {{ try {{ {script}\nawait y.data(); }} catch (e) {{ return e.stack; }} }}"
    )
    await page.close()
    frames = [line for line in stack.split("\n") if "eval" not in line and "Utility" not in line]
    return "\n".join([*lines, "Uncaught " + "\n".join(frames)]).replace(host.page.url, "") + "\n"


if __name__ == "__main__":
    with PageHost() as host:
        for name, version, device, script in CAPTURES:
            case = HERE.parent / "cases" / f"{script}.js"
            text = host.run(
                capture(host, version, device, case.read_text() if "=" not in script else script)
            )
            (HERE / f"{name}-{version}.log").write_text(text)
