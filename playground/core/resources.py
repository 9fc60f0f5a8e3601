"""Where the files that are not Python lie."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

# A wheel and the site's bundle hold the data files inside the package; a checkout, beside it.
ROOT = PACKAGE if (PACKAGE / "shaders").is_dir() else PACKAGE.parent

SHADERS = ROOT / "shaders"
STATIC = ROOT / "static"
