import json
from random import Random

import numpy as np

from bag_tools.fit import likeness, sight
from tagmem_ros.parameters import PARAMETERS
from tagmem_ros.perception import likeness as judging
from tagmem_ros.perception.description import TERMS

HOUR, DAY = 3600, 86400


def test_the_fit_weighs_the_term_that_tells_and_not_the_others():
    random, data = np.random.default_rng(0), []
    for _ in range(300):
        is_right = np.array([True, False, False])
        terms = np.column_stack(
            [np.ones(3), random.normal(3 * is_right), random.normal(size=(3, len(TERMS) - 2))]
        )
        data.append(sight.Example(True, terms, is_right))
    _, telling, *idle = sight.fit(data)["on_surface"]
    assert telling > 1
    assert np.abs(idle).max() < telling / 3


def test_the_likeness_fit_damps_what_all_share_and_its_file_tells_right_from_wrong(tmp_path, monkeypatch):
    random = np.random.default_rng(0)

    def thing(look):
        return {"one": 1.0, "look": random.normal(look, 0.1), "clarity": random.normal()}

    examples = [likeness.Example([thing(0.7)][: n % 3], [thing(0.3), thing(0.3)], 1.0) for n in range(200)]
    examples.append(likeness.Example([], [], 1.0))
    views = (np.eye(16)[0] + random.normal(0, 0.02, (200, 16))).astype(np.float32)
    weights = {"one look clarity": likeness.weights_of(examples, ["one", "look", "clarity"])}
    likeness.write(judging.Fit("eye", likeness.common_to([views]), weights), tmp_path / "fit.json")
    monkeypatch.setattr(judging, "FIT_FILE", tmp_path / "fit.json")
    fit = judging.shipped_fit.__wrapped__()
    one, look, idle = fit.weights["one look clarity"]
    assert one + 0.3 * look < -2 < 2 < one + 0.7 * look
    assert abs(idle) < 1
    kept = np.diag(np.eye(16) - fit.common.T @ fit.common)
    assert kept[0] < 0.2 < 0.9 < kept[1:].min()


def household(folder, shift):
    """A cup is on the table for three hours a day, which begin up to `shift` hours late."""
    folder.mkdir()
    chance, events, questions = Random(0), [], []
    for day in range(12):
        start = 6 + chance.randint(0, shift)
        for hour in range(24):
            t, truth = (
                day * DAY + hour * HOUR,
                {"object": "cup", "surface": ("shelf", "table")[0 <= hour - start < 3]},
            )
            if chance.random() < 0.4:
                events.append({"t": t, "verb": "see", **truth})
            elif day > 3:
                questions.append({"id": str(t), "family": "find", "t": t, "query": "cup", "truth": [truth]})
    for name, rows in (("events", events), ("questions", questions)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


def test_the_command_fits_what_its_data_bears_on_and_keeps_the_rest(tagmem, tmp_path):
    def fitted(shift):
        out = tmp_path / f"{shift}.json"
        assert (
            tagmem("fit", household(tmp_path / str(shift), shift), "--work", tmp_path, "--out", out)[0] == 0
        )
        return json.loads(out.read_text())

    regular, irregular = fitted(0), fitted(12)
    assert regular["hour_width"] < irregular["hour_width"]
    assert (list(regular), regular["anywhere"]) == (list(PARAMETERS._fields), PARAMETERS.anywhere)


def test_a_folder_without_labels_is_named(tagmem, tmp_path):
    status, _, error = tagmem("fit", tmp_path, "--work", tmp_path)
    assert (status != 0, "questions.jsonl" in error) == (True, True)
