"""objcctl report: its page, driven in Chromium."""

import contextlib

import pytest
from harness import ROOT, Sandbox, wait_until
from harness.browser import Browser
from harness.objc import category, cls
from harness.packages import build_example
from selenium.webdriver import ActionChains, Keys

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
SWIZZLER = """
void *class_getInstanceMethod(Class, SEL);
void method_exchangeImplementations(void *, void *);
@implementation UIViewController (Spy)
+ (void)load {
    method_exchangeImplementations(class_getInstanceMethod(self, @selector(viewDidLoad)),
                                   class_getInstanceMethod(self, @selector(spy_viewDidLoad)));
}
- (void)spy_viewDidLoad {}
@end
"""


def write_report(page, *words):
    with contextlib.closing(Sandbox()) as sandbox:
        sandbox.run("objcctl", "report", *words, "-o", page)
    return page


@pytest.fixture(scope="module")
def chromium():
    with Browser() as started:
        yield started


@pytest.fixture
def browser(chromium):
    """Whatever a test does, the page must log nothing, and ask for nothing but itself."""
    yield chromium
    assert chromium.console() == []
    assert {address.split("#")[0] for address in chromium.requests()} == {chromium.current_url.split("#")[0]}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return build_example(tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def page(shop):
    return write_report(shop.parent / "Shop.html", shop)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def wait_for(browser, selector, texts):
    wait_until(lambda: browser.texts(selector) == texts, f"{selector} to show {texts}")


def test_a_finding_opens_and_leads_to_who_wins(browser, page):
    browser.open(page)
    assert browser.texts(".tile")[:2] == ["1 error", "2 warnings"]
    conflict = "#findings li:nth-child(2) > details"
    assert "category-conflict" in browser.texts(conflict)[0] and "Fix" not in browser.texts(conflict)[0]
    browser.one(f"{conflict} summary").click()
    wait_until(lambda: "Give each selector a prefix" in browser.texts(conflict)[0], "the finding to open")
    browser.link("-[Cart total]").click()
    wait_for(
        browser,
        ".definitions > li > :not(code)",
        ["wins", "Cart(Debug) in Shop", "shadowed", "Cart(Tracking) in Analytics", "shadowed", "Cart in CartKit"],
    )
    assert "Because the last category read wins" in browser.texts(".message")[0]
    browser.back()
    wait_until(browser.one(f"{conflict} .fold-content").is_displayed, "the overview as it was left")


def test_a_duplicate_class_leads_to_both_copies(browser, page):
    browser.open(page)
    browser.link("Logger").click()
    wait_for(browser, "#detail .rows a", ["-log:"])
    browser.link("Logger@CartKit").click()
    wait_for(browser, "#detail .rows a", ["-flush", "-log:"])
    assert "lost its name" in browser.texts("#detail .facts")[0]


def test_the_keyboard_alone_searches_as_it_types(browser, page):
    browser.open(page)
    press(browser, "/", "gift")
    assert browser.texts("#detail .rows a") == ["GiftCart", "Shop"]
    press(browser, " WRA")
    assert browser.texts(".message h3") == ["-[GiftCart wrap]"]
    press(browser, Keys.ENTER, Keys.ENTER)
    wait_for(browser, "#detail h1", ["GiftCart"])
    press(browser, "/", "-[GiftCart total]")
    assert browser.texts(".definitions > li")[0].startswith("wins Cart(Debug) in Shop")
    press(browser, Keys.ESCAPE)
    wait_until(browser.one("#overview").is_displayed, "the overview")


def test_the_picture_has_the_images_their_links_and_what_runs_before_main(browser, page):
    browser.open(page)
    assert browser.texts(".image-name") == ["Shop", "CartKit", "Analytics"]
    assert len(browser.find_elements("css selector", ".arcs path")) == 3
    browser.execute_script("arguments[0].focus()", browser.one("a.image-row:last-child"))
    assert browser.texts(".image-row.linked-to .image-name") == ["CartKit"]
    assert browser.texts(".image-row.linked-from .image-name") == ["Shop"]
    calls = ["+[Cart load]", "+[Cart(Tracking) load]", "_start_analytics", "+[GiftCart load]", "main()"]
    assert browser.texts(".timeline code") == calls
    press(browser, Keys.ENTER)
    wait_for(browser, "#detail h1", ["Analytics"])


def test_swizzles_unused_code_and_changes(browser, tools, tmp_path):
    old = tools.app("old/Shop.app", cls("Gone"))
    new = tools.app("new/Shop.app", SWIZZLER + cls("Idle", "-wait"), ldflags=["-undefined", "dynamic_lookup"])
    browser.open(write_report(tmp_path / "page.html", new.parent, "--against", old.parent))
    (swizzle,) = browser.texts("#swizzles li")
    assert "spy_viewDidLoad" in swizzle and "+[UIViewController(Spy) load] in Shop" in swizzle
    assert browser.texts("#unused .rows a") == ["Idle"]
    assert browser.texts("#changes .fold-title") == [
        "1 change in what runs before main",
        "1 change on a system class",
        "1 class added",
        "1 class removed",
    ]
    assert browser.texts("#changes .lead") == ["4 differences from the older build, Shop.app."]


def test_a_page_says_what_it_cannot_know(browser, tmp_path):
    (tmp_path / "pack").write_bytes(bytes.fromhex((ROOT / "tests/fixtures/format1/Shop.pack.hex").read_text()))
    browser.open(write_report(tmp_path / "page.html", tmp_path / "pack", "--against", tmp_path / "pack"))
    assert "not known which removed methods are still sent" in browser.texts("#changes .legend")[0]
    assert browser.texts("#unused .nothing")[0].startswith("Not known")


def test_names_stay_text(browser, tools, tmp_path):
    stand_in = "X" * len(HOSTILE)
    source = cls(stand_in, f"+load -{stand_in}") + category(stand_in, stand_in, f"-{stand_in}")
    paths = [tools.dylib(name, source) for name in ("<img src=x>", "B\u202e")]
    for path in paths:
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), HOSTILE.encode()))
    page = write_report(tmp_path / "page.html", *paths, "--against", tools.dylib("Old", ""))
    assert HOSTILE not in page.read_text() and str(tmp_path / "B") not in page.read_text()
    browser.open(page)
    assert browser.texts(".image-name") == ["<img src=x>", r"B\u{202e}"]
    browser.link(HOSTILE).click()
    wait_for(browser, "#detail h1", [HOSTILE])
    press(browser, "/", "onerror")
    assert f"-[{HOSTILE} {HOSTILE}]" in browser.texts(".message h3")
    assert not browser.find_elements("css selector", "img")


def test_a_long_list_grows_on_request(browser, tools, tmp_path):
    kit = tools.dylib("Kit", "".join(cls(f"Row{number}") for number in range(60)))
    browser.open(write_report(tmp_path / "page.html", kit), "#search/row")
    assert len(browser.texts("#detail .rows > li")) == 50
    browser.one("#detail .more").click()
    assert len(browser.texts("#detail .rows > li")) == 60 and not browser.one("#detail .more").is_displayed()


@pytest.mark.parametrize("address", ["", "#search/total", "#class/Cart", "#image/Shop", "#class/%"])
def test_every_view_fits_a_narrow_dark_screen(browser, page, address):
    browser.open(page, address, width=320, scheme="dark")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 320
    assert browser.execute_script("return getComputedStyle(document.body).backgroundColor") == "rgb(16, 19, 25)"


def test_a_report_replaces_only_a_page(sandbox, shop, page, tmp_path):
    assert "is not a report" in sandbox.run("objcctl", "report", shop, "-o", shop / "Shop", status=2).err
    (tmp_path / "earlier").write_bytes(page.read_bytes())
    sandbox.run("objcctl", "report", shop, "-o", tmp_path / "earlier")
    assert sandbox.run("objcctl", "report", shop, "-o", "-").out == page.read_text()
