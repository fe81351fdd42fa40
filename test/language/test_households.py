"""Questions and remarks that a model wrote without seeing the code. docs/benchmark.md has the scores."""

from pathlib import Path

from bag_tools.households import verdicts


def test_nine_answers_in_ten_are_right_and_few_are_wrong_and_sure(plain_settings):
    judged = [
        each for _, each in verdicts(Path(__file__).with_name("households") / "tuning.jsonl", plain_settings)
    ]
    assert sum(each.is_right for each in judged) >= 0.9 * len(judged) > 0
    assert sum(each.is_sure and not each.is_right for each in judged) <= 0.02 * len(judged)
