import pytest

from tagmem_ros.errors import TagmemError
from tagmem_ros.files import write_yaml
from tagmem_ros.settings import Settings
from tagmem_ros.store.places import Places

NAMES = ["012", "1.10", "2026-03-01", "2026-13-45", "0x1F", "12:30", "1e3", "1_0", "no", "TRUE", ".inf", "="]


@pytest.fixture
def file(tmp_path):
    def holding(text):
        (tmp_path / "file.yaml").write_text(text)
        return tmp_path / "file.yaml"

    return holding


def nested(levels, each):
    """Anchors that each hold `each` aliases of the one before."""
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * each)}]" for n in range(levels))
    return "\n".join(["a0: &a0 lol", *lines])


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_as_typed(file, name):
    places = Places.load(file(f"map: {name}\nrooms: [{{name: {name}}}]"))
    assert (places.map, places.rooms[0].name) == (name, name)
    assert Settings.load(file(f"frames.base: {name}")).frames.base == name


@pytest.mark.parametrize("name", [*NAMES, "null", "~", "<<", "a: b", "küche"])
def test_what_is_written_is_read_back(tmp_path, name):
    places = Places.model_validate({"map": name, "rooms": [{"name": name, "point": (1e-7, -2)}]})
    write_yaml(tmp_path / "places.yaml", places.model_dump(mode="json"))
    assert Places.load(tmp_path / "places.yaml") == places


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("vision.enabled", "off", False),
        ("vlm.write", "No", False),
        ("snapshots.max_count", "1_000", 1000),
        ("snapshots.max_count", "0x10", 16),
        ("snapshots.max_count", "1.0e+3", 1000),
        ("snapshots.period", ".5", 0.5),
        ("snapshots.period", "!!float 2", 2),
        ("tasks.expiry", "1:30:00", 5400),
        ("snapshots.max_count", "off", 0),
    ],
)
def test_switches_and_numbers_are_those_of_ros_parameter_files(file, key, typed, value):
    assert Settings.load(file(f"{key}: {typed}")) == Settings().updated({key: value})


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later(file):
    text = """surfaces:
      - &a {name: desk, room: study, size: [1, 2]}
      - &b {name: shelf, room: hall, position: [3, 4]}
      - {Name: table, <<: [*a, *b], size: }
    """
    table = Places.load(file(text)).surfaces[2]
    assert (table.name, table.room, table.position, table.size) == ("table", "study", (3, 4), None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (nested(12, each=9), "limit of 1 MB"),
        (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 200}]", "limit of 1 MB"),
        (nested(100, each=1), "limit of 32 levels"),
        ("a: &a [*a]", "limit of 32 levels"),
        ("a: &a {<<: *a}", "limit of 32 levels"),
        ("a: " + "[" * 100_000, "limit of 32 levels"),
        ("- " * 100_000, "limit of 32 levels"),
        ("<<: 3", "takes keys and values"),
        ("rooms: *nowhere", "undefined alias"),
        ("rooms: !include rooms.yaml", "!include is unknown"),
        ("map: a\n---\nmap: b", "single document"),
        ("%YAML 1.7\n---\nmap: a", "version"),
        ("map: \x00", "unacceptable character"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_a_bad_file_gets_one_line_that_names_the_cause(file, text, cause):
    with pytest.raises(TagmemError, match=f"file.yaml: .*{cause}") as raised:
        Places.load(file(text))
    assert "\n" not in str(raised.value)
