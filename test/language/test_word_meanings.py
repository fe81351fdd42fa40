import pytest

from tagmem_ros.language.word_meanings import WordMeanings
from tagmem_ros.perception.models.household import FIXTURES, THINGS
from tagmem_ros.perception.models.hub import ModelMissingError
from tagmem_ros.perception.models.text_encoder import TextEncoder

NAMES = ["cloth", "atomizer", "salt shaker", "key chain", "cell phone", "pencil", "laptop", "flux capacitor"]


@pytest.fixture(scope="module")
def meanings():
    try:
        encoder = TextEncoder()
    except ModelMissingError as error:
        pytest.skip(str(error))
    return WordMeanings(THINGS + FIXTURES, encoder.household(), encoder.vector)


@pytest.mark.parametrize(
    ("phrase", "name"),
    [
        ("rag", "cloth"),
        ("red rag", "cloth"),
        ("spray bottle", "atomizer"),
        ("car keys", "key chain"),
        ("iphone", "cell phone"),
        ("macbook", "laptop"),
        ("flux capacitors", "flux capacitor"),
    ],
)
def test_another_word_for_a_thing_means_it(meanings, phrase, name):
    assert meanings.meant(phrase, NAMES) == [name]


@pytest.mark.parametrize(
    "phrase",
    ["umbrella", "pepper shaker", "sugar shaker", "pen", "pencil sharpener", "phone charger", "xyzzy", " "],
)
def test_a_different_thing_means_nothing_however_near_its_name(meanings, phrase):
    assert meanings.meant(phrase, NAMES) == []


def test_a_general_word_means_each_kind(meanings):
    assert set(meanings.meant("soap", ["soap bar", "soap bottle", "wine bottle"])) == {
        "soap bar",
        "soap bottle",
    }


def test_an_empty_memory_has_no_meanings(meanings):
    assert meanings.meant("rag", []) == []
