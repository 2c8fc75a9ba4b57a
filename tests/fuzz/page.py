"""Odd links in Chromium, for the parameters that only the page reads. The page must have been built."""

import contextlib
from urllib.parse import quote

from playwright.async_api import async_playwright

from bench.paths import ROOT, SITE
from chalklm.errors import ChalkError
from e2e.browser import launch_chromium
from e2e.servers import serve_folder
from tests.fuzz.links import odd_parameter, odd_query
from tests.fuzz.mutations import TEXTS
from tests.fuzz.readers import Reader

PARAMETERS = ["dataset", "backend", "checkpoint", "model", "example", "lang", "theme"]
VIEWS = sorted(view.parent.name for view in (ROOT / "app/static/views").glob("*/view.ts"))
FLAGS = ["--disable-gpu", "--disable-software-rasterizer", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
SETTLED = ".device.ready, [role=alert]"


class Page(Reader):
    """Every request that leaves the site is stopped, and is a finding."""

    async def __aenter__(self):
        self.stack = contextlib.AsyncExitStack()
        self.site = self.stack.enter_context(serve_folder(SITE))
        browser = await launch_chromium(await self.stack.enter_async_context(async_playwright()), FLAGS)
        self.context = await browser.new_context(locale="en-GB", service_workers="block")
        self.context.set_default_timeout(120_000)
        self.context.on("weberror", lambda problem: self.problems.append(str(problem.error)))
        await self.context.route(lambda url: not url.startswith(f"{self.site}/"), self.stop)
        return self

    async def __aexit__(self, *_):
        await self.stack.aclose()

    async def stop(self, route):
        self.problems.append(f"It asked for {route.request.url}")
        await route.abort()

    def make(self, chance):
        odd = [odd_parameter(chance, name) for name in PARAMETERS if chance.random() < 0.3]
        view, rest = chance.choice([*VIEWS, "__proto__"]), quote(chance.choice(TEXTS), errors="surrogatepass")
        joint = chance.choice(["/", "?join=", "?secret="])
        return f"?{'&'.join([*odd, odd_query(chance)])}&dataset=names&backend=numpy#{view}{joint}{rest}".encode()

    async def read(self, content):
        self.problems = []
        async with await self.context.new_page() as page:
            await page.goto(f"{self.site}/{content.decode()}")
            await page.locator("main h1").first.wait_for(state="attached")
            await page.evaluate("location.hash = 'train'")
            await page.locator(SETTLED).first.wait_for()
            await page.wait_for_load_state("networkidle")
            await page.wait_for_timeout(2000)
            self.problems += await page.locator(".notice:has(details)").all_text_contents()  # an unexpected failure
            assert not self.problems, self.problems
            if await page.get_by_role("alert").count():
                raise ChalkError("refused")
