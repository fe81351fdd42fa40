"""The viewer on a thread, and a browser's page on it."""

import threading
from contextlib import closing, contextmanager

from playwright.sync_api import expect

from tagmem_cli.view.server import Server
from tagmem_cli.view.site import Site

PATIENCE = 60_000  # milliseconds

expect.set_options(timeout=PATIENCE)


@contextmanager
def serving(folder, settings, **options):
    with closing(Site(settings.updated({"db": str(folder)}), **options)) as site, Server(site, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def opened(browser, server, width=1280):
    """It must ask nobody else for anything, and raise no error."""
    with browser.new_page(viewport={"width": width, "height": 900}) as page:
        trouble, own = [], (server.url.partition("?")[0], "data:")
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.goto(server.url)
        yield page
    assert not trouble, trouble


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(page).to_have_title(f"{query} · tagmem")


def centre(locator):
    box = locator.bounding_box()
    return [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
