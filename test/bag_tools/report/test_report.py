import base64
import csv
import json
import shutil

import pytest
from playwright.sync_api import expect
from short_episode import EVENTS, NO_MODELS, QUESTIONS, TABLE, evaluate, write_episode
from standin import INPUT_TOKENS, StandIn

from bag_tools.report import write_report
from bag_tools.report.plots import by_budget, by_density, matched
from bag_tools.report.reliability import diagrams
from bag_tools.report.study import Study
from tagmem_cli.main import main

MARKUP = "</script><b id=injected>bold</b><img src=x onerror=document.title='run'> &amp;"
FORMULA = "=SUM(1,2)"
OURS = "tagmem@vlm.provider=none"
ABLATED = f"{OURS}@actions.enabled=false"
STRATEGIES = [OURS, ABLATED, "last-mention", "blind", "textlog", "summary-append"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    events = [*EVENTS, {"t": 50, "verb": "instruct", "text": f"mug {MARKUP}"}]
    wrong = {"family": "find", "truth": [{"object": MARKUP, **TABLE}]}
    marked = wrong | {"id": "marked", "kind": MARKUP, "query": f"Where is the mug? {MARKUP}"}
    formula = wrong | {"id": "formula", "query": FORMULA}
    repeated = [QUESTIONS[0] | {"id": f"again_{n}"} for n in range(8)]
    episode = write_episode(folder / "house_1_a", events=events, questions=[*QUESTIONS, marked, formula])
    denser = write_episode(
        folder / "house_1_x3_a", questions=[each | {"family": "recall"} for each in repeated]
    )
    broken = write_episode(folder / "<b id=injected>", events=[{"t": -1}])
    with StandIn() as server:
        a_dollar_a_call = NO_MODELS | server.settings() | {"vlm.input_price": 1e6 / INPUT_TOKENS}
        options = (*(f"--strategy={label}" for label in STRATEGIES), "--max-dollars=99")
        assert evaluate(episode, denser, broken, *options, out=folder / "out", settings=a_dollar_a_call) == 2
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


def cells(page, section, name):
    return page.locator(f"#{section} tr", has=page.locator("th", has_text=name)).first.locator("td")


def test_page_says_what_each_strategy_ran_with_and_what_failed(page):
    expect(page.locator("#setup p")).to_contain_text("labelled: camera, depth")
    expect(cells(page, "setup", "tagmem")).to_have_text(["2 of 3", "off", "none", ""])
    expect(cells(page, "setup", "actions").last).to_have_text("actions.enabled=false")
    expect(cells(page, "setup", "last-mention")).to_have_text(["2 of 3", "off", "none", ""])
    expect(cells(page, "setup", "blind").nth(2)).to_have_text("stand-in reads")
    expect(cells(page, "setup", "summary-append").nth(2)).to_have_text("stand-in writes and reads")
    expect(page.locator("#failures summary")).to_contain_text("6")
    expect(page.locator("#failures li")).to_contain_text(["events.jsonl, line 1"])


def test_page_has_the_leaderboard_the_pairs_and_the_costs(page):
    expect(cells(page, "leaderboard", "find")).to_contain_text(
        ["4", "0.250 0.05", "0.000 0.00", "0.250 0.05"]
    )
    expect(cells(page, "rivals", "actions").first).to_have_text("1 : 0 p = 1")
    expect(cells(page, "rivals", "actions").nth(4)).to_have_text("▲ 8 : 0 p = 0.0078")
    expect(page.locator("#key")).to_contain_text("▲ better or ▼ worse at p < 0.01")
    expect(cells(page, "cost", "textlog")).to_contain_text(["15", "16,500", "15.00"])


def test_plots_load_and_name_both_axes(page):
    plots = page.locator("#plots img")
    assert plots.evaluate_all("all => all.map(plot => plot.naturalWidth > 0)") == [True] * 2
    svg = base64.b64decode(plots.first.get_attribute("src").partition(",")[2]).decode()
    assert ">event density, in times the usual<" in svg
    assert ">share of questions right<" in svg


def test_only_strategies_that_state_a_confidence_get_a_reliability_diagram(page):
    captions = page.locator("#confidence figcaption").all_inner_texts()
    assert {caption.partition(": ")[0] for caption in captions} == {OURS}
    assert page.locator("#confidence img").evaluate_all("all => all.every(plot => plot.naturalWidth > 0)")


def test_reliability_diagram_pools_the_families_and_counts_each_bin():
    asked = {"strategy": "tagmem", "answer": [{}], "confidence": 0.75, "place_confidence": 0.5}
    rows = [
        asked | {"question": {"family": family}, "scores": scores}
        for family, scores, count in (
            ("find", {"position_ok": 1, "names_ok": 1}, 13),
            ("restore", {"position_ok": 0}, 13),
        )
        for _ in range(count)
    ]
    positions, names = diagrams(Study([], rows))
    assert positions.title == "tagmem: confidence is off by 0.250, on 26 answers"
    assert names.title == "tagmem: place_confidence is off by 0.500, on 13 answers"
    svg = base64.b64decode(names.uri.partition(",")[2]).decode()
    assert ">13<" in svg
    assert ">share of names right<" in svg


def test_plot_compares_only_episodes_that_every_point_has():
    def scored(episode, y, strategy="tagmem"):
        return {"episode": episode, "strategy": strategy, "image_budget": 8}, y

    rows = [
        scored("house_1_a", 1),
        scored("house_1_x3_a", 0),
        scored("house_2_a", 0.2),
        scored("house_1_cluttered_a", 0.3),
        scored("monday", 0.4),
        scored("house_1_a", 0.5, "emem"),
    ]
    assert matched([(by_density(row), y) for row, y in rows]) == ({"tagmem": {1: [1], 3: [0]}}, 1)
    assert matched([(by_budget(row), y) for row, y in rows]) == ({}, 0)


@pytest.mark.parametrize("width", [390, 1280])
def test_page_fits_its_window_and_a_card_a_screen(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert max(card.bounding_box()["height"] for card in page.locator(".card").all()) < 800
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_card_shows_the_truth_each_answer_and_what_was_read(page):
    page.get_by_label("Search").fill("apple")
    card = page.locator(".card")
    expect(card.locator(".truth")).to_have_text("Truth: apple: table, kitchen")
    ours, _, rival, *_ = card.locator("details").all()
    expect(rival.locator("summary")).to_contain_text("last-mentionno answernot_found · W: never written")
    expect(rival.locator("p")).to_contain_text(
        ["No line gives the apple", "retrieved no line and no picture"]
    )
    expect(card.locator("img:visible")).to_have_count(1)
    ours.locator("summary").click()
    expect(ours.locator("img:visible")).to_have_count(8)
    assert card.locator("img").evaluate_all("all => Promise.all(all.map(i => i.decode())).then(() => true)")
    frame, box = (card.locator(part).bounding_box() for part in (".frame:has(.box)", ".box"))
    assert (box["x"] - frame["x"], box["height"]) == pytest.approx(
        (frame["width"] / 4, frame["height"] / 2), abs=1
    )


def test_filters_choose_the_cards(page):
    expect(page.locator(".card")).to_have_count(3)
    page.get_by_label("Missed by").select_option(ABLATED)
    expect(page.locator(".card")).to_have_count(14)
    page.get_by_label("Family").select_option("resume")
    expect(page.locator(".card summary").nth(1)).to_contain_text("press lamp button: an unknown number")


@pytest.mark.parametrize("words", ["  Apple ", "seen", "kitchen  apple", "house_1_a distractor"])
def test_search_trims_spaces_and_covers_ids_and_truths(page, words):
    page.get_by_label("Search").fill(words)
    expect(page.locator(".card h3")).to_have_text(["Find the apple."])


def test_back_shows_the_cards_that_the_filter_names(page):
    search, shown = page.get_by_label("Search"), page.locator(".card h3")
    search.fill("apple")
    page.get_by_role("link", name="Misses").click()
    search.fill("formula")
    page.goto("about:blank")
    for words, query in (("formula", FORMULA), ("apple", "Find the apple.")):
        page.go_back()
        expect(search).to_have_value(words)
        expect(shown).to_have_text([query])


def test_markup_in_a_query_or_an_entry_stays_text(page):
    page.get_by_label("Search").fill("Where is the mug? <")
    expect(page.locator(".card h3")).to_have_text(f"Where is the mug? {MARKUP}")
    reply = page.locator(".card details").first
    expect(reply.locator("li", has_text=MARKUP)).to_have_count(1)
    expect(reply.locator("h4")).to_have_text(
        ["Reasoning", *(f"Retrieved: {part}" for part in ("pictures", "entries", "timeline"))]
    )
    expect(page.locator("#leaderboard th", has_text=MARKUP)).to_have_count(1)
    expect(page.locator("#injected")).to_have_count(0)
    assert page.title() == "tagmem report"


def test_sheets_hold_the_figures_and_no_formula(out):
    queries = {row["id"]: row["query"] for row in sheet(out / "answers.csv")}
    assert queries["formula"] == f"'{FORMULA}"
    find = next(row for row in sheet(out / "leaderboard.csv") if row["strategy"] == OURS)
    assert (find["family"], find["n"], find["place"]) == ("find", "4", "0.25")
    pairs = [
        row for row in sheet(out / "comparisons.csv") if (row["family"], row["strategy"]) == ("find", OURS)
    ]
    wins = {row["rival"]: row["wins"] for row in pairs}
    assert (wins["last-mention"], wins[ABLATED]) == ("0", "1")


def test_report_is_made_without_pictures_once_the_episode_is_gone(out, tmp_path, caplog):
    moved = shutil.copytree(out, tmp_path / "moved")
    run = json.loads((moved / "run.json").read_text())
    (moved / "run.json").write_text(
        json.dumps(run | {"episodes": dict.fromkeys(run["episodes"], str(tmp_path / "gone"))})
    )
    assert main(["report", str(moved)]) == 0
    assert "some cards have no pictures" in caplog.text
    assert "data:image/webp" not in (moved / "report.html").read_text()


def test_leader_is_tested_against_the_runner_up_though_ours_is_neither(browser, tmp_path):
    labels = ("tagmem@actions.enabled=false", "last-mention", "last-mention@chunks.seconds=9")
    assert (
        evaluate(write_episode(tmp_path / "day"), *(f"--strategy={each}" for each in labels), out=tmp_path)
        == 0
    )
    with browser.new_page() as page:
        page.goto(write_report([tmp_path])[0].as_uri())
        expect(cells(page, "leaders", "find")).to_contain_text(
            ["last-mention", "last-mention @", "2", "0 : 0"]
        )


def test_coverage_run_has_causes_and_an_r_card_shows_what_was_written(browser, tmp_path):
    late = QUESTIONS[3] | {"id": "late", "query": "Find the pear.", "frames": [[0]]}
    request = {"t": 3, "verb": "instruct", "text": "Put the apple on the table in the kitchen."}
    day = write_episode(tmp_path / "day", events=[request], questions=[late])
    options = ("--strategy=tagmem@recall.max_images=1", "--strategy=textlog", "--coverage")
    assert evaluate(day, *options, out=tmp_path) == 0
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        page.goto(write_report([tmp_path])[0].as_uri())
        assert cells(page, "causes", "tagmem").all_inner_texts()[-4:] == [
            "0",
            "1",
            "\N{EN DASH}",
            "\N{EN DASH}",
        ]
        assert cells(page, "causes", "textlog").all_inner_texts()[-4:] == [
            "1",
            "0",
            "\N{EN DASH}",
            "\N{EN DASH}",
        ]
        page.locator(".card summary").first.click()
        expect(page.locator(".unread figcaption")).to_have_text("0 s, shows the truth")


def test_no_picture_of_a_card_is_scrolled_out_of_view(page):
    page.get_by_label("Search").fill("apple")
    page.locator(".card summary").first.click()
    expect(page.locator(".reply figure").first).to_have_class("shows")
    assert page.locator(".pictures").evaluate_all(
        "all => all.every(each => each.scrollWidth <= each.clientWidth)"
    )


def test_separate_runs_of_one_strategy_are_compared_on_the_questions_that_both_asked(tmp_path):
    day = write_episode(tmp_path / "day")
    assert evaluate(day, out=tmp_path / "all") == 0
    assert evaluate(day, "--questions=2", "--set=actions.enabled=false", out=tmp_path / "deaf") == 0
    study = Study.load([tmp_path / "all", tmp_path / "deaf"])
    assert study.strategies == ["tagmem@run=all", "tagmem@run=deaf"]
    assert [label for run in study.runs for label in run.settings] == study.strategies
    assert (len(study.rows), study.left_out) == (4, 3)


def test_folders_that_do_not_fit_are_refused(out, tmp_path, capsys):
    assert main(["report", str(tmp_path)]) == main(["report", str(out), str(out)]) == 2
    empty, twice = capsys.readouterr().err.splitlines()
    assert "no answers.jsonl" in empty
    assert "more than one of these runs" in twice
