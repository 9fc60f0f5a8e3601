"""Finding Chromium, and how to start it. Standard library only, since `build.py` uses it too."""

import os
import shutil
import sys
from collections.abc import Sequence
from typing import Any

SETTING = "PLAYGROUND_BROWSER"
INSTALL_HINT = (
    "Install Chromium (`apt-get install chromium`, or `playwright install chromium`), "
    f"or name a browser with --browser or {SETTING}."
)

_CANDIDATES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)

# Software rendering gives the same answer on every machine, with a GPU or without.
SWIFTSHADER = (
    # tf.js reads WebGPU synchronously through a canvas, and on Linux that takes Vulkan.
    *(("--enable-features=Vulkan", "--use-vulkan=swiftshader") if sys.platform == "linux" else ()),
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--use-webgpu-adapter=swiftshader",
)
LLVMPIPE = ("--use-angle=gl-egl", "--ignore-gpu-blocklist")
_ANY_GPU = (
    "--enable-gpu",
    "--ignore-gpu-blocklist",
    "--enable-dawn-features=allow_unsafe_apis,disable_adapter_blocklist,vulkan_enable_f16_on_nvidia",
)
# With no display, Linux reaches its GPU through Vulkan alone.
_VULKAN = ("--use-angle=vulkan", "--enable-features=Vulkan", "--disable-vulkan-surface")
GPU = (*_ANY_GPU, *_VULKAN) if sys.platform == "linux" else _ANY_GPU

# Otherwise Chromium has no WebGPU on Linux, nor in software anywhere.
_WEBGPU = ("--enable-unsafe-webgpu",)
# Otherwise Chromium denies WebGL to the pages that follow one which lost its context.
_KEEP_WEBGL = ("--disable-gpu-process-crash-limit", "--disable-domain-blocking-for-3d-apis")
# Painting on an emulated GPU would take time from the shaders.
_PAINT_ON_CPU = ("--disable-gpu-rasterization", "--disable-accelerated-2d-canvas")
# For a page that changes all the time. The price is that a WebGPU canvas reads as zeros.
COMPOSE_ON_CPU = ("--disable-gpu-compositing",)


def find_chromium() -> str | None:
    """The browser named by the setting, else an installed one. None leaves it to Playwright."""
    return os.environ.get(SETTING) or next(filter(None, map(shutil.which, _CANDIDATES)), None)


def launch_options(
    path: str | None = None, args: Sequence[str] = (), *, on_gpu: bool = False
) -> dict[str, Any]:
    """Keywords for Playwright's `chromium.launch`. Of two equal flags, the later one wins."""
    browser = path or find_chromium()
    return {
        "executable_path": browser and (shutil.which(browser) or browser),
        "args": [*(GPU if on_gpu else SWIFTSHADER), *_WEBGPU, *_KEEP_WEBGL, *_PAINT_ON_CPU, *args],
    }
