import json
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from distributed import LocalCluster
from short_episode import NO_MODELS, QUESTIONS, answers, evaluate, write_episode
from standin import INPUT_TOKENS, KEY, OUTPUT_TOKENS, StandIn

from bag_tools.evaluation import workers
from bag_tools.strategies.catalogue import RESEARCH
from tagmem_cli.main import main

# It notes each trial in a file beside itself, and ends its process if the episode has a room called trap.
OWN_STRATEGY = """
import os
from pathlib import Path

from bag_tools.strategies.base import Reply, Strategy


class AlwaysTheDesk(Strategy):
    def watch(self, messages):
        with Path(__file__).with_suffix(".log").open("a") as log:
            log.write("x")
        if self.setup.places.is_room("trap"):
            os._exit(1)

    def find(self, query):
        return Reply("found", [{"object": "it", "room": "study", "surface": "desk"}])
"""


@pytest.fixture
def days(tmp_path):
    return [write_episode(tmp_path / "days" / name) for name in ("monday", "tuesday", "wednesday")]


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN_STRATEGY)
    return f"--strategy={tmp_path / 'own.py'}:AlwaysTheDesk"


def run_of(out):
    return json.loads((out / "run.json").read_text())


def test_failed_episodes_are_reported_and_the_next_run_does_only_those(days, own, tmp_path, capsys):
    out, log = tmp_path / "out", tmp_path / "own.log"
    (days[0] / "episode.yaml").write_text("rooms: [trap]")
    (days[1] / "events.jsonl").write_text("{oops")
    assert evaluate(*days, own, "--jobs=1", out=out) == 2
    assert re.search(r"on monday: its worker died .*2 of 3 trials failed", capsys.readouterr().err)
    assert "events.jsonl, line 1" in run_of(out)["failures"][1]["cause"]
    assert [row["episode"] for row in answers(out)] == ["wednesday"] * len(QUESTIONS)

    (days[0] / "episode.yaml").unlink()
    (days[1] / "events.jsonl").unlink()
    log.write_text("")
    assert evaluate(*days, own, out=out) == 0
    assert log.read_text() == "xx"
    assert [row["scores"]["place"] for row in answers(out) if row["id"] == "now"] == [1, 1, 1]
    assert not run_of(out)["failures"]

    whole = answers(out)
    assert evaluate(*days, own, out=out) == 0
    assert (log.read_text(), answers(out)) == ("xx", whole)

    (days[2] / "questions.jsonl").write_text(json.dumps(QUESTIONS[0]))
    assert evaluate(*days, own, out=out) == 0
    assert log.read_text() == "xxx"


def test_each_variant_has_its_own_rows_and_recorded_settings(days, tmp_path):
    out = tmp_path / "out"
    options = ("--strategy=frames@chunks.seconds=9", "--coverage", "--vary=recall.max_images=2,3")
    assert evaluate(days[0], *options, out=out) == 0
    labels = [f"frames@chunks.seconds=9@recall.max_images={budget}" for budget in (2, 3)]
    assert {row["strategy"]: row["images_read"] for row in answers(out)} == {labels[0]: 2, labels[1]: 3}
    recorded = run_of(out)["settings"][labels[1]]
    assert (recorded["chunks"]["seconds"], recorded["recall"]["max_images"]) == (9, 3)
    assert re.fullmatch(r".*[0-9a-f]{12}(-dirty)?|unknown", run_of(out)["commit"])


def test_spending_stops_at_the_cap_and_a_higher_one_pays_only_for_the_rest(days, tmp_path, capsys):
    out = tmp_path / "out"
    with StandIn() as server:
        dollar_a_call = NO_MODELS | server.settings() | {"vlm.input_price": 1e6 / INPUT_TOKENS}
        options = (*days[:2], "--strategy=blind", "--jobs=1")
        assert evaluate(*options, "--max-dollars=3", out=out, settings=dollar_a_call) == 2
        assert "the spending cap of $3 is reached (2 of 2" in capsys.readouterr().err
        assert (len(server.requests), run_of(out)["dollars"], answers(out)) == (3, 3, [])

        assert evaluate(*options, "--max-dollars=9", out=out, settings=dollar_a_call) == 0
    assert len(server.requests) == run_of(out)["dollars"] == len(QUESTIONS)
    assert {(row["dollars"], row["tokens"]) for row in answers(out)} == {(1, INPUT_TOKENS + OUTPUT_TOKENS)}


def test_research_comparison_states_its_cost_before_it_sends_anything(days, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    out = tmp_path / "out"
    with StandIn() as server:
        settings = NO_MODELS | {"vlm.base_url": server.url}
        assert evaluate(days[0], "--research", "--json", out=out, settings=settings) == 0
        estimated = json.loads(capsys.readouterr().out)
        assert (list(estimated), server.requests, out.exists()) == ([*RESEARCH], [], False)

        assert evaluate(days[0], "--research", "--max-dollars=9", out=out, settings=settings) == 0
    dollars = sum(usage["dollars"] for usage in estimated.values())
    assert capsys.readouterr().err.startswith(f"Estimated cost: ${dollars:.2f}")
    assert {(row["strategy"], row["inputs"]) for row in answers(out)} == {
        (name, "video") for name in RESEARCH
    }
    for name, usage in estimated.items():
        tokens = sum(row["tokens"] for row in answers(out) if row["strategy"] == name)
        assert 0 < round(tokens / (INPUT_TOKENS + OUTPUT_TOKENS)) <= usage["calls"]


@pytest.mark.parametrize(
    "command", ["pack day bag", "houses out --count 0", "report out", "bench x --work out"]
)
def test_command_that_no_setting_bears_on_says_so(tmp_path, monkeypatch, caplog, command):
    monkeypatch.chdir(tmp_path)
    main(command.split())
    assert "ignored" not in caplog.text
    main([*command.split(), "--set", "vision.threads=2"])
    assert f"no setting bears on {command.split()[0]}, so --config and --set are ignored" in caplog.text


def test_two_dask_workers_give_the_same_rows_as_local_processes(days, tmp_path):
    options = (*days, "--strategy=tagmem", "--strategy=last-mention")
    assert evaluate(*options, out=tmp_path / "local") == 0
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    ) as cluster:
        assert evaluate(*options, "--cluster", cluster.scheduler_address, out=tmp_path / "dask") == 0
        assert cluster.scheduler.n_tasks >= 6
    assert len(answers(tmp_path / "dask")) == 6 * len(QUESTIONS)
    assert answers(tmp_path / "dask") == answers(tmp_path / "local")


def test_scheduler_that_does_not_answer_is_named(days, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_TIMEOUT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert evaluate(days[0], "--cluster", address, out=tmp_path / "out") == 2
    assert capsys.readouterr().err.startswith(f"tagmem: --cluster {address}: ")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--strategy=tagmen", "no strategy tagmen; there are tagmem, "),
        ("--strategy=missing.py:Mine", "No such file"),
        ("--strategy=json:JSONDecoder", "not a subclass of Strategy"),
        ("--strategy=tagmem@vision.enable=false", "did you mean vision.enabled"),
        ("--vary=recall.max_images", "expected KEY=A,B"),
        ("--max-dollars=nan", "--max-dollars must be 0 or more"),
        ("--jobs=-1", "--jobs must be 0 or more"),
    ],
)
def test_mistake_gets_one_line_before_anything_runs(days, tmp_path, capsys, option, cause):
    assert evaluate(days[0], option, out=tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


STUCK_STRATEGY = """
import os, time
from pathlib import Path
from bag_tools.strategies.base import Strategy

class Stuck(Strategy):
    def watch(self, messages):
        Path(__file__).with_name(f"{os.getpid()}.pid").touch()
        time.sleep(600)

    def find(self, query):
        raise NotImplementedError
"""


def test_a_sweep_that_is_killed_leaves_no_trial_running(days, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK_STRATEGY)
    options = [f"--strategy={tmp_path / 'stuck.py'}:Stuck", f"--out={tmp_path / 'out'}", "--jobs=1"]
    with subprocess.Popen([sys.executable, "-m", "tagmem_cli", "eval", days[0], *options]) as sweep:
        while sweep.poll() is None and not list(tmp_path.glob("*.pid")):
            time.sleep(0.05)
        worker = psutil.Process(int(next(tmp_path.glob("*.pid")).stem))
        sweep.kill()
    for _ in range(600):
        with suppress(psutil.NoSuchProcess):
            if worker.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.05)
                continue
        return
    worker.kill()
    pytest.fail("the worker outlived its sweep")
