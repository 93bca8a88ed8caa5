"""Each part of the app, driven in Chromium through the real server. They skip where there is no browser."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import BLUNDERS, OPENING_31, Server

PATIENCE = 180_000  # A first run compiles.
PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("TDGAMMON_TEST_BROWSER") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]))
        browser.close()


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    yield (server := Server(tmp_path_factory.mktemp("web")))
    server.kill()


@pytest.fixture
def visit(browser, server):
    """Opens an address with an empty library. A script's error, or a page wider than its window, fails the test."""
    pages, errors = [], []
    server("/matches", method="DELETE")
    server("/names", {"names": []})

    def visit(path, **options):
        options |= {"base_url": server.address, "permissions": ["clipboard-read", "clipboard-write"]}
        pages.append(page := browser.new_page(reduced_motion="reduce", **options))
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script("localStorage.tdgammon ??= JSON.stringify({pace: 20})")
        page.goto(path)
        return page

    yield visit
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.close()
    assert not errors


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def point(page, number):
    return page.locator(f'.zone[data-point="{number}"]')


def checkers(page, number, side="light"):
    return page.locator(f'.checker.{side}[data-point="{number}"]')


def play_from(visit, server, xgid, **options):
    game = server("/games", {"opponent": "pubeval", "seed": 1, "xgid": xgid})["id"]
    page = visit(f"/play/{game}", **options)
    expect(page.locator(".actions button").first).to_be_visible()
    return page


def add(page, **files):
    contents = [
        {"name": f"{name}.mat", "mimeType": "text/plain", "buffer": text.encode()} for name, text in files.items()
    ]
    page.set_input_files("input[type=file]", contents)


def test_play_by_mouse_with_the_tutor_and_a_hint_and_resume_after_a_kill(visit, server):
    page = visit(f"/play?from={OPENING_31}&seed=1")
    page.get_by_label("Tutor").check()
    press(page, "Play")
    expect(page.locator(".movable")).to_have_count(4)
    point(page, 24).hover()
    expect(page.locator(".landing")).to_have_count(3)
    assert {each.get_attribute("data-point") for each in page.locator(".landing").all()} == {"23", "21", "20"}
    point(page, 13).click()
    expect(checkers(page, 10)).to_have_count(1)
    press(page, "Undo")
    expect(checkers(page, 13)).to_have_count(5)
    point(page, 24).drag_to(point(page, 20))
    press(page, "Confirm")
    expect(page.locator(".words")).to_contain_text("24/20 is a blunder")
    press(page, "Think again")
    press(page, "Hint")
    expect(page.locator(".verdict h2")).to_have_text("8/5 6/5 is best")
    expect(page.locator(".arrow.best")).to_have_count(2)
    point(page, 8).click()
    point(page, 6).click()
    press(page, "Confirm")
    expect(page.locator(".words")).to_contain_text("Casual rolls")
    expect(page.locator(".sheet .move")).to_have_count(2)
    moves = page.locator(".sheet").inner_text()
    server.kill()
    server.start()
    page.reload()
    expect(page.locator(".sheet")).to_have_text(moves, use_inner_text=True)
    expect(checkers(page, 5)).to_have_count(2)
    press(page, "Take back")
    expect(checkers(page, 5)).to_have_count(0)


def test_play_by_keyboard_with_the_cube_to_the_end_of_a_match_and_its_review(visit, server):
    page = play_from(visit, server, "XGID=-ABA-------------ccc-c-c--:0:0:1:00:0:0:0:2:10")
    page.keyboard.press("d")
    expect(page.locator(".cube")).to_have_text("2")
    for presses in ["ArrowRight", "Enter"], ["Enter"], [" "]:
        page.wait_for_selector(".actions .primary:enabled" if presses == [" "] else ".movable")
        board = page.query_selector(".board svg")
        for key in presses:
            page.keyboard.press(key)
        board.wait_for_element_state("hidden")
    expect(page.locator(".result h2")).to_have_text("You win the match")
    page.keyboard.press(" ")
    expect(page.locator(".summary")).to_contain_text("Decisions")
    expect(page.locator(".sheet")).to_contain_text("Take")


def test_play_by_touch_on_a_mirrored_board_while_another_tab_falls_behind(visit, server):
    page = play_from(visit, server, OPENING_31, **PHONE)
    other = visit(page.url)
    other.get_by_label("Type a move").fill("24/20")
    other.keyboard.press("Enter")
    expect(checkers(other, 20)).to_have_count(1)
    press(page, "Settings")
    page.get_by_label("On the left").check()
    page.get_by_label("Picks it up").check()
    press(page, "Done")
    page.wait_for_function("() => document.querySelector('.zone[data-point=\"1\"]').getBoundingClientRect().x < 60")
    for number in 6, 5, 8, 5:
        point(page, number).tap()
    page.get_by_role("button", name="Confirm").tap()
    expect(page.locator(".words")).to_contain_text("Pubeval rolls")
    press(other, "Confirm")
    expect(other.locator("#notices")).to_contain_text("another tab")
    expect(checkers(other, 5)).to_have_count(2)
    press(page, "Resign")
    press(page, "Backgammon: 3 points")
    expect(page.locator(".result")).to_contain_text("Pubeval wins 3 points")


def test_review_files_with_a_bad_one_among_them(visit):
    page, name = visit("/review"), "<img src=x>"
    marked_up = BLUNDERS.replace("Zoé", name).replace("  2)  Doubles", "; <b>bold</b>\n  2)  Doubles")
    add(page, bad="Dear Ann", good=marked_up, again=marked_up.replace("\n", "\r\n"))
    expect(page.locator(".problems")).to_contain_text("bad.mat: not a match file")
    expect(page.get_by_text("1 match added, 1 already in the library, 1 not added")).to_be_visible()
    page.get_by_role("link", name=f"{name} against Bob").first.click()
    expect(page.locator(".verdict h2")).to_contain_text("Blunder")
    expect(page.locator(".reason")).to_contain_text("does not make the 5-point")
    expect(page.locator(".comment")).to_contain_text("<b>bold</b>")
    expect(page.locator(".arrow.worse")).to_have_count(1)
    expect(page.locator(".chart circle.blunder")).to_have_count(3)
    assert not page.locator("main img").count()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".sheet [aria-current]")).to_contain_text("8/4 6/4")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.reload()
    expect(page.locator(".sheet [aria-current]")).to_contain_text("8/2 6/5??")
    press(page, "Roll out")
    expect(page.locator(".verdict")).to_contain_text("games each")
    press(page, "Cancel")
    expect(page.locator(".candidate").first).to_contain_text("±")
    page.get_by_role("link", name="Review", exact=True).click()
    press(page, f"Delete {name} against Bob")
    press(page, "Delete")
    expect(page.locator(".matches li")).to_have_count(0)


def test_study_a_pasted_position_and_one_set_up_by_hand(visit):
    page = visit("/study")
    page.get_by_label("Position ID").fill("Position ID: 4HPwATDgc/ABMA 61")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict h2")).to_have_text("13/7 8/7 is best")
    press(page, "Set up")
    press(page, "Clear the board")
    expect(page.locator(".verdict")).to_contain_text("neither side has a checker")
    point(page, 6).click()
    page.get_by_role("radio", name="dark checkers Add").check()
    point(page, 24).click()
    page.get_by_label("Double?").check()
    page.get_by_label("Playing for").select_option("Match to 7")
    # 27 rolls of the 36 take the last checker off the 6-point.
    expect(page.locator(".chances")).to_contain_text("Wins 75.0%")
    xgid = "XGID=------A-----------------a-:0:0:1:00:0:0:0:7:10"
    expect(page).to_have_url(re.compile(f"/study/{xgid}$"))
    press(page, "Deeper look")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(page.locator(".verdict h2")).to_contain_text("Double")
    press(page, "Copy XGID")
    expect(page.locator("#notices")).to_contain_text("XGID copied")
    assert page.evaluate("navigator.clipboard.readText()") == xgid
    press(page, "Copy Picture")
    expect(page.locator("#notices")).to_contain_text("Picture copied")
    assert page.evaluate("navigator.clipboard.read().then(([item]) => item.types)") == ["image/png"]
    page.get_by_role("link", name="Play on").click()
    press(page, "Play")
    expect(page.get_by_role("button", name="Double")).to_be_visible()
    expect(checkers(page, 6)).to_have_count(1)


def test_improve_shows_progress_and_drills_the_blunders(visit):
    page = visit("/review", **PHONE)
    add(page, club=BLUNDERS[: BLUNDERS.index("  2)  Doubles")])
    expect(page.locator(".summary")).to_contain_text("Decisions")
    press(page, "I am Zoé")
    page.get_by_role("link", name="Improve").click()
    expect(page.locator(".tiles").first).to_contain_text("1 blunder")
    expect(page.locator(".topics")).to_contain_text("1 wrong in 1")
    page.get_by_role("link", name="Practise").click()
    expect(page.get_by_role("heading", name="Find the best play of 3-1")).to_be_visible()
    point(page, 8).tap()
    point(page, 6).tap()
    press(page, "Check")
    expect(page.get_by_role("heading", name="Right")).to_be_visible()
    press(page, "Next")
    expect(page.locator(".empty")).to_contain_text(re.compile(r"due in \d+ days"))


def test_learn_and_then_play_it_at_an_early_age(visit):
    page = visit("/learn")
    page.get_by_label("Games").fill("3000")
    press(page, "Start training")
    expect(page.get_by_text("3,000 of 3,000 games")).to_be_visible()
    expect(page.get_by_role("button", name="Stop")).to_have_count(0)
    heights = [float(each.get_attribute("cy")) for each in page.locator(".chart circle").all()]
    assert len(heights) == 4 and heights[-1] < heights[0]
    expect(page.locator(".openings button")).to_have_count(15)
    learned = page.locator(".openings .play").all_inner_texts()
    page.get_by_label("Age").press("Home")
    expect(page.locator(".openings .play")).not_to_have_text(learned)
    page.get_by_role("link", name="Play it at this age").click()
    press(page, "Play")
    expect(page.locator(".seat.dark")).to_contain_text("net-1 at 0 games")
    expect(page.locator(".actions button").first).to_be_visible()
