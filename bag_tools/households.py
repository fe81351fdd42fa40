"""Scores the memory on households' questions and remarks: `python -m bag_tools.households FILE [--misses]`.

A line is a household: `now`, `places`, `events` (actions, each `at` a time) and `asks`. An ask has a `text`,
may first `say` some remarks, which are retracted afterwards, and `expect`s one of these:

    object, at (, relation)        patterns for the first match's name, and one of its places
    objects                        patterns for exactly the matches
    refuse                         neither `find` nor `ask` is sure
    value, seconds, time, names    the value of `ask`
    mentions                       patterns for its sentence
"""

import argparse
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from tagmem_ros.language.names import name_key, plain
from tagmem_ros.memory import Action, Memory, Places, Settings


class Verdict(NamedTuple):
    is_right: bool
    is_sure: bool
    reply: str


def verdicts(file: Path, settings: Settings) -> Iterator[tuple[dict[str, Any], Verdict]]:
    for household in map(json.loads, file.read_text("utf-8").splitlines()):
        with tempfile.TemporaryDirectory() as folder, Memory(folder, settings) as memory:
            memory.set_places(Places(**household["places"]))
            memory.record(*(Action(stamp=_stamp(each.pop("at")), **each) for each in household["events"]))
            for ask in household["asks"]:
                said = enumerate(ask.get("say", ()), 1)
                now = _stamp(household["now"])
                entries = memory.record(*(Action(verb="instruct", text=t, stamp=now + n) for n, t in said))
                yield ask, _judged(memory, ask["text"], ask["expect"])
                if entries := list(filter(None, entries)):
                    memory.retract(*entries)


def _judged(memory: Memory, text: str, expected: dict[str, Any]) -> Verdict:
    answer = memory.find(text, omit_images=True)
    matches, is_sure = answer.matches, answer.status == "found"
    if "object" in expected:
        is_right = any(
            _fits(expected["object"], each.object) and any(_fits(expected["at"], name) for name in each.place)
            for each in matches[:1]
        )
        return Verdict(is_right and expected.get("relation", "") in answer.message, is_sure, answer.message)
    if "objects" in expected:
        is_listed = all(any(_fits(name, each.object) for each in matches) for name in expected["objects"])
        is_all = all(any(_fits(name, each.object) for name in expected["objects"]) for each in matches)
        return Verdict(is_listed and is_all, is_sure, answer.message)
    told = memory.ask(text, omit_images=True)
    if "refuse" in expected:
        is_sure |= told.status == "found" and told.value is not False
        return Verdict(not is_sure, is_sure, f"{answer.message} / {told.answer}")
    return Verdict(_has(expected, told.value, told.answer), told.status == "found", told.answer)


def _has(expected: dict[str, Any], value: Any, sentence: str) -> bool:
    if "mentions" in expected:
        return all(_fits(each, sentence) for each in expected["mentions"])
    if "names" in expected:
        return isinstance(value, tuple) and set(map(name_key, value)) == set(map(name_key, expected["names"]))
    if "seconds" in expected:
        return isinstance(value, float) and bool(abs(value - expected["seconds"]) <= expected["seconds"] / 10)
    if "time" in expected:
        return isinstance(value, float) and abs(value - _stamp(expected["time"])) <= 120
    if expected["value"] in ("not yes", 0):
        return not value
    return value is True if expected["value"] is True else bool(value == expected["value"])


def _fits(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text.lower()) or re.search(pattern, plain(text)))


def _stamp(when: str) -> float:
    return datetime.fromisoformat(when).timestamp()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--misses", action="store_true")
    args = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for ask, (is_right, is_sure, reply) in verdicts(args.file, Settings()):
        for kind in ("all", "remark" if "say" in ask else next(iter(ask["expect"]))):
            counts[kind].update(
                asked=1, right=is_right, found=is_sure, wrong_and_found=is_sure and not is_right
            )
        if args.misses and not is_right:
            print("FOUND" * is_sure, json.dumps(ask), reply)
    for kind, count in counts.items():
        print(kind, *(f"{name}={int(n)}" for name, n in count.items()))
