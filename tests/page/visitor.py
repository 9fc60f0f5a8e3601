import re

from playground.formats.link import encode_link

PATIENCE_MS = 90_000
# It says these itself: on every read from a software GPU; and of a library's WGSL that does not
# compile, which it repeats to each frame that is opened later.
CHROMIUMS_NOTES = ("GPU stall due to ReadPixels", "[Invalid ComputePipeline")


class Visitor:
    """Uses the page as a person would, and notes all console output and outside requests."""

    def __init__(self, browser, address, context=None):
        context = context or browser.new_context(
            viewport={"width": 1440, "height": 900},
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(PATIENCE_MS)
        self.page = context.new_page()
        self.script = self.page.get_by_role("textbox", name="Script")
        self.shader = self.page.get_by_role("textbox", name="Shader")
        self.banner = self.page.locator(".verdict")
        self.steps = self.page.locator("#steps .item")
        self._address = address
        self._complaints = []
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self._complaints.append(str(error)))

    @staticmethod
    def beside(visitor):
        """In another tab of the same browser profile."""
        return Visitor(None, visitor._address, visitor.page.context)

    def verdict(self):
        """None if the page is waiting for Run."""
        self.page.wait_for_selector("html[data-panes][data-state=done]", state="attached")
        return self.page.get_attribute("html", "data-verdict")

    def follow(self, target):
        """Go to a repro's link, or to any fragment."""
        link = target if isinstance(target, str) else encode_link(target)
        self.page.evaluate("link => { location.hash = link; }", link)
        return self.verdict()

    def write(self, text, editor=None):
        (editor or self.script).focus()
        self.page.keyboard.press("ControlOrMeta+A")
        self.page.keyboard.insert_text(text)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def try_remedy(self, words, timeout=None):
        """The first whose title has these words."""
        remedies = self.page.locator("#tool section", has_text=re.compile(f"^Remedy: [^.]*{words}"))
        remedies.get_by_role("button", name="Try it").first.click(timeout=timeout)

    def open_tool(self, title):
        """From the header, or else from under More."""
        entry = self.page.locator(f"#tabs [data-value={title}]")
        if not entry.is_visible():
            self.click("More")
        entry.click()

    def close_tool(self):
        if self.page.locator("html[data-tool]").count():
            self.page.locator("header [aria-pressed=true][data-action=toggle]").click()
        self.page.wait_for_selector("html:not([data-tool])", state="attached")

    def column(self, index):
        return self.page.locator(f"#values td:nth-child({index})")

    def take_complaints(self):
        complaints, self._complaints = self._complaints, []
        return complaints

    def _on_request(self, request):
        if not request.url.startswith((self._address, "blob:", "data:")):
            self._complaints.append(f"outside request: {request.url}")

    def _on_response(self, response):
        if response.status >= 400:
            self._complaints.append(f"{response.status}: {response.url}")

    def _on_console(self, message):
        if not any(note in message.text for note in CHROMIUMS_NOTES):
            self._complaints.append(message.text)
