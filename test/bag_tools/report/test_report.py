import csv
import json
import shutil

import pytest
from playwright.sync_api import expect
from short_episode import EVENTS, QUESTIONS, TABLE, evaluate, write_episode

from tagmem_cli.main import main

MARKUP = "</script><b id=injected>bold</b><img src=x onerror=document.title='run'> &amp;"
FORMULA = "=SUM(1,2)"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    events = [*EVENTS, {"t": 50, "verb": "instruct", "text": f"mug {MARKUP}"}]
    wrong = {"family": "find", "truth": [{"object": MARKUP, **TABLE}]}
    marked = wrong | {"id": "marked", "kind": MARKUP, "query": f"Where is the mug? {MARKUP}"}
    formula = wrong | {"id": "formula", "query": FORMULA}
    episode = write_episode(folder / "day", events=events, questions=[*QUESTIONS, marked, formula])
    broken = write_episode(folder / "<b id=injected>", events=[{"t": -1}])
    rivals = ("--strategy=last-mention", "--strategy=tagmem@actions.enabled=false")
    assert evaluate(episode, broken, "--strategy=tagmem", *rivals, out=folder / "out") == 2
    assert main(["report", str(folder / "out")]) == 0
    return folder / "out"


@pytest.fixture
def page(browser, out, tmp_path):
    """The report, moved away from all other files. It must ask for none, and raise no error."""
    page, trouble = browser.new_page(), []
    page.goto("about:blank")
    address = shutil.copy(out / "report.html", tmp_path / "alone.html").as_uri()
    page.on(
        "request", lambda request: request.url.startswith((address, "data:")) or trouble.append(request.url)
    )
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.goto(address)
    yield page
    page.close()
    assert not trouble


def sheet(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_page_has_the_leaderboard_the_pairs_the_failures_and_plots(page):
    find = page.locator("#leaderboard > table tbody tr").first.locator("th, td")
    expect(find).to_contain_text(["find", "4", "0.250 0.05", "0.000 0.00", "0.250 0.05"])
    expect(page.locator("#pairs tbody tr").first).to_contain_text("tagmem@actions.enabled=false 1 : 0 p = 1")
    expect(page.locator("#failures li")).to_have_count(3)
    assert (
        page.locator("#plots img").evaluate_all("all => all.map(plot => plot.naturalWidth > 0)") == [True] * 4
    )


def test_card_shows_the_truth_each_answer_and_what_was_read(page):
    page.get_by_label("Search").fill("apple")
    card = page.locator(".card")
    expect(card.locator(".truth")).to_have_text("Truth: apple: table, kitchen")
    expect(card.locator("summary").last).to_contain_text("last-mentionno answernot_found · W: never written")
    expect(card.locator("details[open] img")).to_have_count(8)
    assert card.locator("img").evaluate_all("all => Promise.all(all.map(i => i.decode())).then(() => true)")
    frame, box = (card.locator(part).bounding_box() for part in (".frame:has(.box)", ".box"))
    assert (box["x"] - frame["x"], box["height"]) == pytest.approx(
        (frame["width"] / 4, frame["height"] / 2), abs=1
    )


def test_filters_choose_the_cards(page):
    expect(page.locator(".card")).to_have_count(3)
    page.get_by_label("Missed by").select_option("tagmem@actions.enabled=false")
    expect(page.locator(".card")).to_have_count(6)
    page.get_by_label("Family").select_option("resume")
    expect(page.locator(".card details[open] summary")).to_contain_text(
        "press lamp button: an unknown number"
    )


def test_markup_in_a_query_or_an_entry_stays_text(page):
    page.get_by_label("Search").fill("Where is the mug? <")
    expect(page.locator(".card h3")).to_have_text(f"Where is the mug? {MARKUP}")
    reply = page.locator(".card details[open]")
    expect(reply.locator("li", has_text=MARKUP)).to_have_count(1)
    expect(reply.locator("h4")).to_have_text(["Reasoning", "Entries", "Timeline"])
    expect(page.locator("#leaderboard th", has_text=MARKUP)).to_have_count(1)
    expect(page.locator("#injected")).to_have_count(0)
    assert page.title() == "tagmem report"


def test_sheets_hold_the_figures_and_no_formula(out):
    queries = {row["id"]: row["query"] for row in sheet(out / "answers.csv")}
    assert queries["formula"] == f"'{FORMULA}"
    find = next(row for row in sheet(out / "leaderboard.csv") if row["strategy"] == "tagmem")
    assert (find["family"], find["n"], find["place"]) == ("find", "4", "0.25")
    assert [row["wins"] for row in sheet(out / "comparisons.csv") if row["family"] == "find"] == ["0", "1"]


def test_report_is_made_without_pictures_once_the_episode_is_gone(out, tmp_path, caplog):
    moved = shutil.copytree(out, tmp_path / "moved")
    run = json.loads((moved / "run.json").read_text())
    (moved / "run.json").write_text(json.dumps(run | {"episodes": {"day": str(tmp_path / "gone")}}))
    assert main(["report", str(moved)]) == 0
    assert "some cards have no pictures" in caplog.text
    assert "data:image/webp" not in (moved / "report.html").read_text()


def test_folders_that_do_not_fit_are_refused(out, tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == main(["report", str(out), str(out)]) == 2
    empty, twice = capsys.readouterr().err.splitlines()
    assert "no answers.jsonl" in empty
    assert "more than one of these runs" in twice
