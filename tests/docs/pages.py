"""The README and docs/, taken apart."""

import re
import textwrap
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(language, name="*"):
    return [
        textwrap.dedent(code)
        for page in PAGES
        for marked, code in FENCED.findall(page.read_text(encoding="utf-8"))
        if marked == language and page.match(name)
    ]
