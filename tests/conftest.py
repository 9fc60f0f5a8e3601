import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The page's tests share one page, which is slow to start; others share a file's fixtures."""
    for item in items:
        group = "page" if item.path.parent.name == "page" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
