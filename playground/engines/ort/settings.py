"""The engine's options. `static/ort/load.js` turns them into those of a session."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict

from playground.core.errors import InvalidInputError
from playground.core.graph import Setting, Settings
from playground.engines.ort.builds import ORT, build_of

BACKENDS = ("webgl", "webgpu", "wasm")
CHOICES: Mapping[str, Sequence[Setting]] = {
    "backend": BACKENDS,
    "build": ("jsep", "native"),
    "optimization": ("all", "extended", "basic", "disabled"),
    "layout": ("NHWC", "NCHW"),
    "pack": (False, True),
}
DEFAULTS: Settings = {option: values[0] for option, values in CHOICES.items()}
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


def settings_of(options: Settings) -> Settings:
    """Every option, as the backend is to have it."""
    for option, value in options.items():
        if option not in CHOICES:
            known = ", ".join(CHOICES)
            raise InvalidInputError(f"{ORT.label} has no option {option}: there are {known}.")
        if value not in CHOICES[option]:
            known = "|".join(str(each) for each in CHOICES[option])
            known = known.lower() if option == "pack" else known
            raise InvalidInputError(f"On {ORT.label}, {option} takes {known}, not {value}.")
    return {**DEFAULTS, **{key: options[key] for key in options if applies(key, options)}}


def files_of(version: str, options: Settings) -> dict[str, str]:
    """The names of the release's files that these options need, by their role."""
    settings = settings_of(options)
    build = build_of(version, str(settings["backend"]), str(settings["build"]))
    return {role: name for role, name in asdict(build).items() if name}


def session_code(version: str, options: Settings) -> str:
    """For the user's own page."""
    settings, script = settings_of(options), files_of(version, options)["script"]
    provider = f"'{settings['backend']}'"
    if settings["layout"] != DEFAULTS["layout"]:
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


def single_changes(current: Settings, builds: Collection[str]) -> list[Settings]:
    """Those that keep the backend, among the builds that the release has."""
    return [
        {option: value}
        for option in ("optimization", "layout", "pack", "build")
        for value in CHOICES[option]
        if applies(option, current) and (option != "build" or value in builds)
    ]
