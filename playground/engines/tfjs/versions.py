"""How a tf.js release is named."""

import re

NEWEST = "4.22.0"
# What the page calls a build that the user picked by hand. No link can name one.
_LOCAL = re.compile(r"local-[0-9]+")


def is_local(version: str) -> bool:
    return bool(_LOCAL.fullmatch(version))
