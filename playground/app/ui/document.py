"""The work that the page shows, whole and frozen. Every change makes another document."""

import json
import posixpath
import re
import zlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from playground.app.ui.bundle import Bundle
from playground.app.ui.gallery import is_example
from playground.app.ui.revision import Overlap
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Settings
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.formats.capture import capture_in
from playground.formats.inputs import read_inputs, read_repro
from playground.formats.link import encode_link
from playground.gpu.profiles import from_json, is_profile
from playground.sources.logs.replay_result import is_replay_result
from playground.tools.edits import Edits, pinned

_DECLARATION = re.compile(r"\b(?:const|let|var)\s+([\w$]+)\s*=([^;\n]*)")
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
# Firefox opens no address longer than 2^20 characters.
_MAX_ADDRESS = 1_000_000


@dataclass(frozen=True)
class ModelSetup:
    """The model that a script was imported from, and what was fed to it."""

    files: Bundle[bytes]
    # Both by the input's name.
    feeds: Bundle[bytes] = field(default_factory=Bundle)
    feed_files: Mapping[str, str] = field(default_factory=dict)
    value_range: str | None = None
    # As imported, before the user's changes.
    script: str = ""
    # Of the sizes that the model leaves open: those that the user chose, and what all came to be.
    sizes: Mapping[str, int] = field(default_factory=dict)
    sizes_used: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    repro: Repro
    tensors: Bundle[Array] = field(default_factory=Bundle)
    # For each tensor, a checksum of how the script declared its variable when it came; else 0.
    declared: Mapping[str, int] = field(default_factory=dict)
    model: ModelSetup | None = None
    # Edits whose shaders are gone for now.
    aside: Edits = ()
    # The options of the engines that were picked before, by engine.
    parked: Mapping[str, Settings] = field(default_factory=dict)
    # The work that this text was pasted over, for Undo, or for a profile to apply to.
    beneath: "Document | None" = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.repro.files, Bundle):
            object.__setattr__(self, "repro", replace(self.repro, files=Bundle(self.repro.files)))

    @property
    def source(self) -> str:
        return self.repro.source

    @property
    def files(self) -> Bundle[bytes]:
        return Bundle.of(self.repro.files)

    @property
    def is_capture(self) -> bool:
        return capture_in(self.repro) is not None

    @cached_property
    def words(self) -> frozenset[str]:
        """All in the text that could be the name of a variable."""
        return frozenset(re.findall(r"[\w$]+", self.source))

    @cached_property
    def inputs(self) -> Mapping[str, Array]:
        """The tensors in use. Whoever declares a variable anew means their own values."""
        if not self.tensors:
            return {}
        declared = _declarations(self.source)
        return {
            name: array
            for name, array in self.tensors.items()
            if name in self.words and declared.get(name, 0) == self.declared.get(name, 0)
        }

    @cached_property
    def subject(self) -> Hashable:
        """All that a run depends on. What is true of a document holds for any with its subject."""
        repro = self.repro
        setup = json.dumps([repro.device, repro.options], sort_keys=True, default=dict)
        tensors = (self.tensors.key, *self.inputs) if self.inputs else ()
        settings = repro.engine, setup, repro.max_drift, repro.chosen
        return repro.source, settings, frozenset(repro.edits), tensors, self.files.key

    @cached_property
    def complaint(self) -> str:
        """Why the text cannot be read, if it is blank, or a damaged link, repro or profile."""
        if not self.source.strip():
            return "Nothing to run yet. Paste something, or drop a file."
        try:
            if is_profile(self.source):
                from_json(self.source)
            else:
                read_repro(self.source)
                read_inputs(self.source)
        except InvalidInputError as error:
            return error.message
        return ""

    @property
    def work(self) -> "Document":
        """Itself, unless its text only passes through: nothing, a phone's result, broken data."""
        if not self._is_passing:
            return self
        return self.beneath or replace(self, repro=replace(self.repro, source=""))

    @property
    def _is_passing(self) -> bool:
        text = self.source
        return bool(_JSON_OBJECT.match(text) or is_replay_result(text) or self.complaint)

    @property
    def _is_set_up_by_example(self) -> bool:
        return is_example(replace(self.repro, source=self.work.source))

    def link(self) -> str:
        """Raises InvalidInputError if no link can hold it."""
        if self.inputs:
            name, *more = self.inputs
            which = f"{name} and {len(more)} more" if more else name
            raise InvalidInputError(
                f"A link cannot hold the values of {which}, so a file is needed. Save it as a file."
            )
        link = encode_link(self.repro)
        if len(link) > _MAX_ADDRESS:
            raise InvalidInputError("Browsers would not open a link this long. Save it as a file.")
        return link

    def link_or_none(self) -> str | None:
        # Known without packing them, which would be slow at every key.
        if sum(map(len, self.files.values())) > _MAX_ADDRESS:
            return None
        try:
            return self.link()
        except InvalidInputError:
            return None

    def changed(self, repro: Repro) -> "Document":
        """The same work under this repro. Leave to run its code comes only from `trusted`."""
        if repro.edits == self.repro.edits:
            repro = replace(repro, edits=pinned(self.repro))
        return replace(self, repro=replace(repro, is_foreign=self.repro.is_foreign))

    def trusted(self, is_trusted: bool = True) -> "Document":
        return replace(self, repro=replace(self.repro, is_foreign=not is_trusted))

    def run_here(self) -> "Document":
        """A capture is otherwise judged as it was recorded."""
        chosen = self.repro.chosen | {"engine"}
        return self.changed(replace(self.repro, chosen=chosen)) if self.is_capture else self

    def unedited(self) -> "Document":
        """With the engine's own shaders."""
        return replace(self, repro=replace(self.repro, edits=()), aside=())

    def with_tensors(self, tensors: Mapping[str, Array], source: str = "") -> "Document":
        """They stand for their variables as `source` declares them, or else its own text."""
        found = _declarations(source or self.source) if tensors else {}
        declared = {name: found.get(name, 0) for name in tensors}
        return replace(self, tensors=Bundle.of(tensors), declared=declared)

    def on_engine(self, engine: str) -> "Document":
        """Options and edits wait for the engine that they belong to. Releases share flags."""
        repro = self.repro
        if engine == repro.engine:
            return self
        known = {**self.parked, repro.engine: repro.options}
        kin = [name for name in known if _share_settings(name, engine)]
        return replace(
            self,
            repro=replace(repro, engine=engine, options=known[kin[-1]] if kin else {}, edits=()),
            aside=(*pinned(repro), *self.aside),
            parked={name: known[name] for name in known if known[name] and name not in kin},
        )

    def set_up_as(self, other: Repro) -> "Document":
        """On another's engine, device and options."""
        moved = self.on_engine(other.engine)
        return moved.changed(replace(moved.repro, device=other.device, options=other.options))

    def with_text(self, text: str, overlap: Overlap) -> "Document":
        """After the user has typed or pasted."""
        if self.beneath and text == self.beneath.source:
            return self.beneath.set_up_as(self.repro).trusted(False)
        edited = self.changed(replace(self.repro, source=text))
        is_begun = not self.source.strip() and self._is_set_up_by_example
        if overlap.is_another or is_begun or (edited._is_passing and not self._is_passing):
            return self.replaced_by(text)
        edited = edited if self._is_passing else replace(edited, beneath=None)
        return edited.trusted(False) if overlap.brings_much else edited

    def replaced_by(self, text: str) -> "Document":
        """Other work in the same setup. Of the files, it keeps a set from which it names one."""
        work, repro = self.work, self.repro
        keeps_files = not work.model and any(posixpath.basename(n) in text for n in work.files)
        fresh = Document(
            Repro(text, repro.engine, repro.device, repro.options, is_foreign=True),
            aside=(*pinned(repro), *self.aside),
            parked=self.parked,
        )
        if not fresh._is_passing and self._is_set_up_by_example:
            # The user never chose that setup, which is often an old release on an old phone.
            fresh = Document(Repro(text, is_foreign=True))
        if keeps_files:
            fresh = fresh.changed(replace(fresh.repro, files=work.files))
        is_needed = fresh._is_passing or work.tensors or work.files or work.model
        return replace(fresh, beneath=replace(work, beneath=None)) if is_needed else fresh


def _declarations(source: str) -> dict[str, int]:
    # Reversed, so that the first of a name counts.
    found = reversed(_DECLARATION.findall(source))
    return {
        name: zlib.crc32("".join(value.split()).encode(errors="replace")) for name, value in found
    }


def _share_settings(one: str, other: str) -> bool:
    try:
        return engine_named(one).shares_settings_with(engine_named(other))
    except InvalidInputError:
        return False
