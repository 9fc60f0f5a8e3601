import pytest

from playground.desktop.site import releases
from playground.desktop.site.build import program_files
from tests.browser.page_host import PageHost
from tests.unit.tab import Tab


@pytest.fixture(scope="session")
def host():
    with PageHost("SwiftShader") as page_host:
        for path, file in (releases.site_files() | program_files()).items():
            page_host.mount(f"/{path}", file)
        yield page_host


@pytest.fixture(scope="session")
def llvmpipe_host():
    with PageHost("llvmpipe") as page_host:
        yield page_host


@pytest.fixture
def tab(host):
    tab = Tab(host)
    yield tab
    tab.close()


@pytest.fixture(params=["host", "llvmpipe_host"], ids=["swiftshader", "llvmpipe"])
def each_host(request):
    return request.getfixturevalue(request.param)
