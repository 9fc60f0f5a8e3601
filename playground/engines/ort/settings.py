"""The engine's options. `static/ort/load.js` turns them into those of a session."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from playground.core.errors import InvalidInputError
from playground.core.graph import Setting, Settings
from playground.engines.ort.builds import ORT, build_of, builds_in

BACKENDS = ("webgl", "webgpu", "wasm")
CHOICES: Mapping[str, Sequence[Setting]] = {
    "backend": BACKENDS,
    "build": ("native", "jsep"),
    "optimization": ("all", "extended", "basic", "disabled"),
    "layout": ("NHWC", "NCHW"),
    "pack": (False, True),
}
# The backends that heed each option. The others ignore it, so that a repro can move between them.
_HEEDED_BY = {
    "backend": BACKENDS,
    "build": ("webgpu",),
    "optimization": ("webgpu", "wasm"),
    "layout": ("webgpu",),
    "pack": ("webgl",),
}


def applies(option: str, current: Settings) -> bool:
    return current.get("backend", BACKENDS[0]) in _HEEDED_BY[option]


def settings_of(version: str, options: Settings) -> Settings:
    """Every option, as the backend is to have it."""
    for option, value in options.items():
        if option not in CHOICES:
            known = ", ".join(CHOICES)
            raise InvalidInputError(f"{ORT.label} has no option {option}: there are {known}.")
        if value not in CHOICES[option]:
            known = "|".join(str(each) for each in CHOICES[option])
            known = known.lower() if option == "pack" else known
            raise InvalidInputError(f"On {ORT.label}, {option} takes {known}, not {value}.")
    defaults = {option: values[0] for option, values in CHOICES.items()}
    # The one that `onnxruntime-web/webgpu` is in this release.
    defaults["build"] = "native" if "native" in builds_in(version) else "jsep"
    return defaults | {key: options[key] for key in options if applies(key, options)}


def files_of(version: str, options: Settings) -> dict[str, str]:
    """The names of the release's files that these options need, by their role."""
    settings = settings_of(version, options)
    build = build_of(version, str(settings["backend"]), str(settings["build"]))
    return {role: name for role, name in asdict(build).items() if name}


def session_code(version: str, options: Settings) -> str:
    """For the user's own page."""
    settings, script = settings_of(version, options), files_of(version, options)["script"]
    provider = f"'{settings['backend']}'"
    if settings["layout"] == "NCHW":
        provider = f"{{name: {provider}, preferredLayout: '{settings['layout']}'}}"
    lines = [
        f"// With dist/{script} of onnxruntime-web.",
        *(["ort.env.webgl.pack = true;"] if settings["pack"] else []),
        "const session = await ort.InferenceSession.create(model, {",
        f"  executionProviders: [{provider}],",
        f"  graphOptimizationLevel: '{settings['optimization']}',",
        "});\n",
    ]
    return "\n".join(lines)


def single_changes(version: str, current: Settings) -> list[Settings]:
    """Those that keep the backend."""
    settings = settings_of(version, current)
    return [
        {option: value}
        for option in ("optimization", "layout", "pack", "build")
        for value in CHOICES[option]
        if applies(option, current) and value != settings[option]
        if option != "build" or value in builds_in(version)
    ]
