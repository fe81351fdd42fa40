"""Properties of the text parsers. Cost is counted in calls, which no busy machine changes."""

import cProfile
import string
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import read_yaml
from tagmem_ros.language.names import name_key, plain, singular
from tagmem_ros.language.place_names import NamedPlaces
from tagmem_ros.language.queries import parse_query
from tagmem_ros.language.sentences import steps
from tagmem_ros.language.utterances import directives
from tagmem_ros.store.records import MAX_TEXT, Action

WORDS = (
    "put press where is the a of on in from to and , . it them all each 0 3 999999 9999999 times twice "
    "more not go goes place keep for you that back away room mug kitchen make never mind when"
)
SENTENCES = st.lists(
    st.sampled_from([*WORDS.split(), "belongs", "C++", "☕", "1.5", "²", "x" * 250]) | st.text(max_size=4),
    max_size=14,
).map(" ".join)
YAML = st.lists(
    st.sampled_from(
        [*"[]{}:,?-|>\"'#\n\t %a1", ": ", "- ", "&a ", "*a", "<<", "!!", "\\U", "\\x", "FFFFFFFF"]
    )
    | st.text(max_size=2),
    max_size=12,
).map("".join)
NAMES = st.lists(st.text(string.ascii_lowercase + "éßжσıक", min_size=1, max_size=6), min_size=1, max_size=4)


def parsed(text):
    places = NamedPlaces()
    return (
        parse_query(text),
        steps(Action(verb="" if text.strip() else "x", text=text), places),
        directives(text, places),
    )


@settings(max_examples=200)
@given(SENTENCES | st.text(max_size=60))
def test_any_sentence_is_parsed(text):
    query, told, said = parsed(text)
    assert all(item.name for item in query.items)
    assert told
    assert all(directive.model_dump_json() for directive in said)
    assert name_key(singular(text)) == name_key(plain(text)) == name_key(text)


@given(NAMES, st.sampled_from(["", " ", "  ", "_", "-", "\u00a0"]), st.sampled_from([str.upper, str.title]))
def test_case_and_spacing_leave_a_key_alone(words, gap, cased):
    assert name_key(gap.join(map(cased, words))) == name_key(" ".join(words)) != ""


@settings(max_examples=150)
@given(YAML)
def test_any_yaml_is_read_or_refused(tmp_path_factory, text):
    file = tmp_path_factory.getbasetemp() / "any.yaml"
    file.write_text(f"a: {text}", encoding="utf-8")
    with suppress(TagmemError):
        assert isinstance(read_yaml(file), dict)


@pytest.mark.parametrize("piece", ["a", "where ", "the place for is ", "in ", "9", "put 99 mugs and ", "²"])
def test_the_longest_text_is_read(piece):
    query, told, _ = parsed((piece * MAX_TEXT)[:MAX_TEXT])
    assert told
    assert all(item.name for item in query.items)


@pytest.mark.parametrize(
    "piece", ["red ", "mug, ", "put 99 mugs on it ", "press a 9 times ", "in the box ", "one ", "☕", "a of "]
)
def test_the_longest_text_costs_a_bounded_number_of_calls_a_letter(piece):
    profile = cProfile.Profile()
    profile.runcall(parsed, ("put the " + piece * MAX_TEXT)[:MAX_TEXT])
    assert sum(row.callcount for row in profile.getstats()) < 500 * MAX_TEXT
