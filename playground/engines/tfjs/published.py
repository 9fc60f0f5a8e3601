"""Every release of `@tensorflow/tfjs` that can be an engine, but for previews. Oldest first."""

from playground.engines.library import Library
from playground.engines.tfjs.backends import PACKAGES, package_files

_LISTED = """
0.6.1 0.7.0 0.8.0 0.9.0 0.9.1 0.10.0 0.10.3 0.11.1 0.11.2 0.11.4 0.11.5 0.11.6 0.11.7 0.12.0 0.12.1
0.12.2 0.12.3 0.12.4 0.12.5 0.12.6 0.12.7 0.13.0 0.13.1 0.13.2 0.13.3 0.13.4 0.13.5 0.14.0 0.14.1
0.14.2 0.15.0 0.15.1 0.15.2 0.15.3 1.0.0 1.0.1 1.0.2 1.0.3 1.0.4 1.1.0 1.1.2 1.2.1 1.2.2 1.2.3
1.2.5 1.2.6 1.2.7 1.2.8 1.2.9 1.2.10 1.2.11 1.3.0 1.3.1 1.3.2 1.4.0 1.5.1 1.5.2 1.6.0 1.6.1 1.7.0
1.7.1 1.7.2 1.7.3 1.7.4 2.0.0 2.0.1 2.1.0 2.2.0 2.3.0 2.4.0 2.5.0 2.6.0 2.7.0 2.8.0 2.8.1 2.8.2
2.8.3 2.8.4 2.8.5 2.8.6 3.0.0 3.1.0 3.2.0 3.3.0 3.4.0 3.5.0 3.6.0 3.7.0 3.8.0 3.9.0 3.10.0 3.11.0
3.12.0 3.13.0 3.14.0 3.15.0 3.16.0 3.17.0 3.18.0 3.19.0 3.20.0 3.21.0 4.0.0 4.1.0 4.2.0 4.3.0 4.4.0
4.5.0 4.6.0 4.7.0 4.8.0 4.9.0 4.10.0 4.11.0 4.12.0 4.13.0 4.14.0 4.15.0 4.16.0 4.17.0 4.18.0 4.19.0
4.20.0 4.21.0 4.22.0
"""
PUBLISHED = tuple(_LISTED.split())


def _packages(version: str) -> dict[str, list[str]]:
    backends = package_files(version, PACKAGES).items()
    return {"@tensorflow/tfjs": ["tf.min.js"]} | {
        PACKAGES[name].name: files for name, files in backends
    }


TFJS = Library("tfjs", "tf.js", PUBLISHED, _packages)
