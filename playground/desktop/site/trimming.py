"""Makes the pinned libraries smaller and quicker to import, as they are unpacked for the site."""

import ast
import re
from collections.abc import Iterator

from playground.desktop.site.tools import BuildError

_NEVER_IMPORTED = re.compile(
    r"""
    .*/tests/ | .*\.(pyi|pxd|ts|map|typed|less|h|a|c|ini|pc|md|rst)$ | .*-linux-gnu\.so$
    | .*_tests\.cpy | [^/]+\.data/ | [^/]+\.dist-info/(?!METADATA$) | typings/ | numbergen/
    | bokeh/(server/static|sampledata|sphinxext|command)/ | bokeh/_sri/(?!3\.10\.)
    | numpy/(f2py|testing|doc|_pyinstaller|random|polynomial|_core/include)/
    | numpy/linalg/(lapack_lite|_umath_linalg)
    | panel/(package-lock|(command|chat|ui)/|dist/(?!css/|assets/|bundled/(theme|reactiveesm)/))
    | pyviz_comms/labextension/(?!package\.json)
    | onnx/(?!onnx_ml_pb2\.py$)
    | google/protobuf/(.*_benchmark|(?!descriptor_pb2).*_pb2|json_format|service_reflection)
    | narwhals/(_arrow|_dask|_duckdb|_ibis|_pandas_like|_polars|_spark_like|_sql|testing)/
    """,
    re.VERBOSE,
)

_NO_TEMPLATES = (r"(?m)^([A-Z_]+(: Template)?) = _env\.get_template\(.*\)$", r"\1 = None")
_NO_YAML = (r"(?m)^import yaml", "")
_NO_MASKED_ARRAYS = (r"isinstance\(\w+, np\.ma\.MaskedArray\)", "False")
# Many ONNX files list their weights as floats, which would be decoded one by one, for minutes.
_FLOATS_AT_ONCE = (
    r"(?m)^( +)while pos < endpoint:\n +element, pos = decode_value",
    r"\1if key.type == key.TYPE_FLOAT and endpoint - pos > 1024 and not value:\n"
    r"\1  import array\n"
    r"\1  value._values, pos = array.array('f', bytes(buffer[pos:endpoint])), endpoint\n"
    r"\g<0>",
)
# For each file, a pattern and its replacement. Most drop work and imports that serve only `help()`,
# notebooks and other features that the page never uses.
_PATCHES = {
    "bokeh/core/serialization.py": _NO_MASKED_ARRAYS,
    "bokeh/core/templates.py": (r"get_env\(\)\.get_template\(.*\)(?=,?\n)", "None"),
    "bokeh/model/model.py": (r'if cls\.__module__\.startswith\("bokeh\.models"\):', "if False:"),
    "bokeh/plotting/_decorators.py": (r"generate_docstring\(.*\)", "None"),
    "bokeh/settings.py": _NO_YAML,
    "bokeh/themes/theme.py": _NO_YAML,
    "bokeh/util/serialization.py": _NO_MASKED_ARRAYS,
    "google/protobuf/internal/decoder.py": _FLOATS_AT_ONCE,
    "numpy/linalg/_linalg.py": (r"(?m)^from numpy\.linalg import _umath_linalg", ""),
    # Panel's modules import each other in circles, which resolve only in this order.
    "panel/__init__.py": (r"(?m)^from \. import layout", r"import panel.io, panel.reactive\n\g<0>"),
    "panel/io/cache.py": (r"(?m)^(import |    )unittest\.mock.*", ""),
    "panel/io/notebook.py": _NO_TEMPLATES,
    "panel/io/resources.py": _NO_TEMPLATES,
}

# These import hundreds of components, of which the page uses a dozen.
_LAZY_PACKAGES = re.compile(r"panel/((layout|models|pane|theme|widgets)/)?__init__\.py")
# A name that hides the module it comes from must be bound before anything imports that module.
_EAGER_MODULES = ("config", "depends")
_LAZY_LOOKUP = """
def __getattr__(name):
    from importlib import import_module
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, attribute = _LAZY[name]
    found = import_module(module, __name__)
    globals()[name] = getattr(found, attribute) if attribute else found
    return globals()[name]
"""


def is_needed(name: str) -> bool:
    return not _NEVER_IMPORTED.match(name)


def trimmed(name: str, content: bytes) -> bytes:
    if name in _PATCHES:
        patched, count = re.subn(*_PATCHES[name], content.decode())
        if not count:
            raise BuildError(f"{name} has changed: renew its patch in {__name__}.")
        content = patched.encode()
    if _LAZY_PACKAGES.fullmatch(name):
        content = _importing_on_first_use(content.decode()).encode()
    return content


def _importing_on_first_use(source: str) -> str:
    """A package's `__init__.py`, with its relative imports left to a `__getattr__` (PEP 562)."""
    lazy: dict[str, tuple[str, str | None]] = {}
    kept = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.level and node.module not in _EAGER_MODULES:
            lazy.update(_origins(node))
        elif getattr(node, "name", None) != "__getattr__":
            kept.append(ast.unparse(node))
    return "\n".join([f"_LAZY = {lazy!r}", _LAZY_LOOKUP, *kept])


def _origins(node: ast.ImportFrom) -> Iterator[tuple[str, tuple[str, str | None]]]:
    dots = "." * node.level
    for alias in node.names:
        origin = (dots + node.module, alias.name) if node.module else (dots + alias.name, None)
        yield alias.asname or alias.name, origin
