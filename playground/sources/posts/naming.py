"""The release, backend, flags and device that a post says the trouble is on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from playground.core.graph import Setting
from playground.gpu.profiles import builtin
from playground.sources import onnx_runtime
from playground.sources.logs.symptoms import LINE_START
from playground.sources.posts.lines import Kind, Line

# The first that matches is the nearest profile.
_DEVICES: Sequence[tuple[str, str]] = (
    (r"Galaxy[ -]?(?:S[3-5]|Note ?[2-4])\b|Nexus ?[457]\b|Adreno\D{0,6}3\d\d\b", "galaxy-s5"),
    (r"Mali[- ]?(?:4\d\d|T[67]\d\d)", "no-float-render"),
    (r"[Oo]ld(?:er)? Androids?|Android [45]\b", "galaxy-s5"),
    (r"i(?:Pad)?OS ?(?:1[5-9]|[2-9]\d)\b|iPhone ?1[3-9]\b", "ios-16"),
    (r"PowerVR(?: Rogue)?(?: GE\d+)?", "powervr-ge8320"),
    (r"Android (?:1[4-9]|[2-9]\d)\b|(?-i:Pixel) ?(?:[89]|1\d)\b", "android-14"),
    (r"iPhone(?: ?(?:\d+|X[RS]?|SE)\b)?|iPad|\biOS(?: ?\d+)?", "iphone-ios12"),
    (r"(?-i:Pixel) ?\d+|Galaxy ?\w*|Adreno\D{0,6}\d+|Mali[- ]?\w+|Android", "pixel-2"),
)
_ANY_DEVICE = re.compile(r"phone|tablet|laptop|desktop|Windows|\bMac|Linux|Ubuntu", re.IGNORECASE)
_VERSION = r"(?<![\d.])([0-4]\.\d{1,2}(?:\.\d{1,2}(?:-(?:alpha|beta|rc)\.?\d{0,3})?)?)(?!\.?\d)"
_LIBRARY = (
    r"(?:tensorflow[. ]?js|tf\.?js(?:-core|-backend-\w+)?)(?![-\w])(?! converter)"
    r"(?: (?:version|release|installed from|is|was|to|at|of))*+"
)
_LOADED = re.compile(rf"tfjs(?:-core|-backend-\w+)?@{_VERSION}", re.IGNORECASE)
_LABELLED = re.compile(rf"{_LIBRARY}[^\w\n]{{0,12}}v?{_VERSION}", re.IGNORECASE)
_UNLABELLED = re.compile(
    rf"(?:^\W*+|\b(?:on|in|with|to|using|since|use|am|at) )(?:(?:version|release)\W{{1,3}})?v?"
    rf"(?=\d+\.\d+\.\d){_VERSION}",
    re.IGNORECASE,
)
_BACKEND = re.compile(
    r"\b(?:webgl|webgpu|wasm)(?=2?\b)|(?<=backend: )cpu|(?<=on the )cpu(?= backend)", re.IGNORECASE
)
# An app lists the packages of backends that it never uses.
_PACKAGE = re.compile(r"backend-\w+", re.IGNORECASE)
_FLAG = re.compile(
    r"\b((?:WEBGL|WEBGPU|WASM)_[A-Z0-9_]+)(?:[`'\"=:,) ]|\b(?:is|set|to)\b){1,12}"
    r"((?i:true|false)|-?\d{1,9})\b"
)
# What a template says by itself, what was true before an upgrade, and what is compared with.
_ASIDE = re.compile(
    r"\((?:e\.g\.|use command|npm or)[^()]*\)|<!--.*?(?:-->|$)|\bfrom v?[\d.]+ (?=to v?\d)"
    r"|if the issue happens on mobile device"
    r"|\b(?:differ\w*+ (?:from|to|than)|same (?:as|with))(?: [\w/]++){1,6}",
)
_WELL = re.compile(
    r"\b(?:works?|worked|working|fine|ok|okay|correct(?:ly)?|fix(?:e[sd])?|solve[sd]|workaround"
    r"|passes|helps?|avoids?|(?:goes|went) away|disappears?|try|tried|expected|compared|unlike"
    r"|(?:no|without) (?:error|problem|issue)s?|(?:not|n.t) (?:reproduc|happen|occur|affect)\w*)\b"
    r"|n.t (?:reproduc|happen|occur)|\?\s*$",
    re.IGNORECASE,
)
_NOT_WELL = re.compile(
    r"(?:\bnot|n.t|\bstop\w*|\bno longer|\bnever) (?:work\w*|fine|ok|correct\w*)", re.IGNORECASE
)
_ILL = re.compile(r"\b(?:fail|wrong|incorrect|broke|break|crash|throw|NaN|not\b)", re.IGNORECASE)
_SENTENCES = re.compile(r"(?<=[.!?;]) | (?:but|while|whereas|however|although) ", re.IGNORECASE)
_MAX_LINES = 500


@dataclass(frozen=True)
class Setup:
    release: str | None = None
    flags: Mapping[str, Setting] = field(default_factory=dict)
    # Those that the trouble may be on, the likeliest first.
    backends: tuple[str, ...] = ()
    # In the post's words, and the nearest profile.
    device: str | None = None
    profile: str | None = None
    # Whether it says what it ran on, if only a desktop.
    has_platform: bool = False

    def filled_from(self, other: "Setup") -> "Setup":
        """A reply is taken to be about the same release, backends and device, but for its own."""
        platform = self if self.has_platform else other
        return replace(
            platform,
            release=self.release or other.release,
            flags=self.flags,
            backends=self.backends or other.backends,
        )


def loaded_release(text: str) -> str | None:
    """From the address of tf.js, in a script tag or a stack trace."""
    return _whole(match[1]) if (match := _LOADED.search(text)) else None


def setup_in(comment: Sequence[Line]) -> Setup:
    """`comment` is without its snippets."""
    said = [line.text[:LINE_START] for line in comment if line.kind not in (Kind.LOG, Kind.BLANK)]
    # The rest of a comment this long is an app's output.
    said = said[:_MAX_LINES]
    # A template has the answer on the line below its heading.
    whole = re.sub(r"\n(?=\W{0,3}v?\d+\.\d)", " ", _ASIDE.sub("", "\n".join(said)))
    clauses = [clause for line in whole.split("\n") for clause in _troubled(line)]
    text = "\n".join(clauses)
    named = _LABELLED.search(text)
    if not named and not onnx_runtime.is_named_in(whole):
        named = next(filter(None, map(_UNLABELLED.search, clauses)), None)
    logged = "\n".join(line.text for line in comment if line.kind is Kind.LOG)
    release = _whole(named[1]) if named else loaded_release(logged)
    flags = {name: _setting(value.lower()) for name, value in _FLAG.findall(text)}
    device, profile = next(_devices(text), (None, None))
    has_platform = bool(device or _ANY_DEVICE.search(text))
    return Setup(
        release, flags, _backends(text, f"{whole}\n{logged}"), device, profile, has_platform
    )


def _backends(troubled: str, whole: str) -> tuple[str, ...]:
    """The rules may have dropped the very clause that tells, as in "I tried webgpu"."""
    named = _BACKEND.findall(_PACKAGE.sub("", troubled))
    if not named and (mentioned := _BACKEND.findall(whole)):
        named = ["webgl", *(name for name in mentioned if name.lower() != "cpu")]
    return tuple(dict.fromkeys(name.lower() for name in named))


def _troubled(line: str) -> Iterator[str]:
    """The clauses that do not tell of what works, or of what to try."""
    for sentence in _SENTENCES.split(_NOT_WELL.sub("fails", line)):
        is_mixed = _WELL.search(sentence) and _ILL.search(sentence) and "?" not in sentence
        clauses = re.split(r", | and ", sentence) if is_mixed else [sentence]
        yield from (clause for clause in clauses if not _WELL.search(clause))


def _setting(value: str) -> Setting:
    return value == "true" if value.isalpha() else int(value)


def _whole(version: str) -> str:
    return version if version.count(".") > 1 else f"{version}.0"


def _devices(text: str) -> Iterator[tuple[str, str]]:
    yield from ((name, name) for name in builtin() if "-" in name and name in text)
    for pattern, profile in _DEVICES:
        if match := re.search(pattern, text, re.IGNORECASE):
            yield match[0].strip(), profile
