"""Writes the table of ops into docs/ops.md: python -m playground.tensor.ops.manual"""

from playground.core.resources import ROOT
from playground.tensor.ops import FUNCTIONS, METHODS

_MARKER = "<!-- The rest is generated: python -m playground.tensor.ops.manual -->\n"


def op_table() -> str:
    chained = {op.build for op in METHODS.values()}
    plain = {op.build for op in FUNCTIONS.values()}
    groups: dict[str, list[str]] = {}
    for op in FUNCTIONS.values():
        mark = "yes" if op.build in chained else ""
        groups.setdefault(op.group, []).append(f"| `tf.{op.signature}` | {mark} |")
    for op in METHODS.values():
        if op.build not in plain:
            rest = op.signature.partition("(")[2].partition(", ")[2] or ")"
            groups.setdefault(op.group, []).append(f"| `x.{op.name}({rest}` | only |")
    return _MARKER + "".join(
        f"\n### {title}\n\n| Op | Chained |\n|---|---|\n" + "\n".join(sorted(rows)) + "\n"
        for title, rows in sorted(groups.items())
    )


if __name__ == "__main__":
    page = ROOT / "docs" / "ops.md"
    page.write_text(page.read_text().partition(_MARKER)[0] + op_table())
