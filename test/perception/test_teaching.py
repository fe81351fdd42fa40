"""Teaching one particular object. Recognition runs the real models, on two frames of the sample episode."""

import io
import shutil

import numpy as np
import pytest
from fleets import level, settings_for
from PIL import Image
from story import LAPTOP, assert_as_reindexed, did, frame, png, saw, scene

from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Memory, Settings
from tagmem_ros.perception.teachings import Teachings

NAME = "Grandpa's laptop"
DAY = 86400


def cut(number, margin=10):
    x, y, width, height = LAPTOP[number]
    return frame(number)[max(y - margin, 0) : y + height + margin, x - margin : x + width + margin]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("seen"), Settings()) as memory:
        saw(memory, 5, frame(31))
        memory.flush()
        if not memory.catch_up():
            pytest.skip(memory.indexer.problem)
        return memory.folder


@pytest.fixture
def seeing(seen, tmp_path):
    with Memory(shutil.copytree(seen, tmp_path / "seeing"), Settings()) as memory:
        yield memory


def listed(memory):
    """The inventory's names, before it leaves out what has no position."""
    with memory.store.reading():
        return [each.name for each in memory.identifier.everything(100)]


def assert_is_the_laptop(match, name=NAME):
    assert (match.object, match.confidence > 0.5) == (name, True)
    assert np.abs(np.subtract(match.box, LAPTOP[31])).max() < 25


@pytest.mark.parametrize("name", [NAME, "my work computer", "Old Faithful"])
def test_a_taught_object_is_found_in_an_earlier_picture_from_another_view(seeing, name):
    seeing.teach(name, png(cut(326)))
    assert_is_the_laptop(seeing.find(f"Where is {name}?").matches[0], name.removeprefix("my "))
    assert_is_the_laptop(seeing.search(name).matches[0], name.removeprefix("my "))


def test_its_name_shows_wherever_it_is_recognised_until_that_is_retracted(seeing):
    entries = seeing.teach(NAME, png(cut(326))) + seeing.teach(NAME, png(cut(31)))
    assert_is_the_laptop(seeing.find(NAME).matches[0])
    assert seeing.find("the laptop").matches[0].object == NAME
    assert [name for name in listed(seeing) if "laptop" in name] == [NAME]
    assert_as_reindexed(seeing)
    assert_is_the_laptop(seeing.find(NAME).matches[0])
    seeing.retract(*entries)
    assert NAME not in [match.object for match in seeing.find(NAME).matches]
    assert "laptop" in listed(seeing)


def test_another_of_its_kind_is_not_found_as_it(seeing):
    did(seeing, "place", "laptop", "desk", stamp=500)
    seeing.teach("the good laptop", png(255 - cut(326)))
    assert "desk" not in [match.surface for match in seeing.find("the good laptop").matches]
    assert seeing.find("a laptop").status == "found"


def test_a_teaching_waits_for_the_models_and_travels_in_an_export(seeing, memory, tmp_path):
    memory.teach(NAME, png(cut(326)))
    assert memory.find(NAME).status == "not_found"
    memory.archive.export(tmp_path / "export")
    seeing.merge(tmp_path / "export")
    assert seeing.catch_up()
    assert_is_the_laptop(seeing.find(NAME).matches[0])


def test_a_teaching_reaches_the_fleet_and_so_does_its_retraction(seen, tmp_path, url):
    with (
        Memory(tmp_path / "a", settings_for("a", url)) as taught,
        Memory(shutil.copytree(seen, tmp_path / "b"), settings_for("b", url, vision__enabled=True)) as robot,
    ):
        entries = taught.teach(NAME, png(cut(326)))
        level(taught, robot)
        assert robot.catch_up()
        assert_is_the_laptop(robot.find(NAME).matches[0])
        taught.retract(*entries)
        level(taught, robot)
        assert NAME not in [match.object for match in robot.find(NAME).matches]


def test_it_is_still_known_once_every_picture_has_expired(seeing):
    [entry] = seeing.teach(NAME, png(cut(31)))
    for day in (1, 2):
        did(seeing, "navigate", room="hall", stamp=day * DAY)
    seeing.close()
    with Memory(seeing.folder, Settings().updated({"privacy.keep_days": 1})) as memory:
        assert memory.archive.image(entry) is None
        match = memory.find(NAME).matches[0]
        assert (match.object, match.image) == (NAME, None)


def test_forgetting_it_removes_its_photographs_and_the_pictures_of_it(seeing):
    seeing.teach("Old Faithful", png(cut(326)))
    assert seeing.forget(room="kitchen") == (0, 0)
    assert seeing.forget(object="Old Faithful") == (2, 1)
    seeing.close()
    assert b"aithful" not in (seeing.folder / "memory.db").read_bytes()


def held_up(*lefts):
    pixels, laptop = np.full((480, 640, 3), 170, np.uint8), cut(326)
    for left in lefts:
        pixels[150 : 150 + laptop.shape[0], left : left + laptop.shape[1]] = laptop
    return pixels


def test_the_thing_that_is_shown_is_learned_and_goes_with_the_sentence(seeing):
    saw(seeing, 100, held_up(215))
    said = did(seeing, "instruct", text=f"This is {NAME}.", stamp=100.2)
    did(seeing, "instruct", text="This is Ann's banana.", stamp=100.4)
    assert seeing.catch_up()
    lines = [entry.text for entry in seeing.archive.latest("text", 10) if entry.verb == "learn"]
    assert lines == ["Learned what Grandpa's laptop looks like."]
    assert seeing.find(NAME).matches[0].object == NAME
    with seeing.store.reading():
        taught = Teachings(seeing.store, seeing.log, seeing.vision).called(NAME)
        assert seeing.beliefs.states.get(taught.shown).stamp == 100
    assert seeing.retract(said).entries == 1
    assert "learn" not in [entry.verb for entry in seeing.archive.latest("text", 10)]


def test_nothing_is_learned_from_two_things_side_by_side_or_from_an_old_picture(seeing):
    did(seeing, "instruct", text=f"This is {NAME}.", stamp=50)
    saw(seeing, 100, held_up(105, 325))
    did(seeing, "instruct", text=f"This is {NAME}.", stamp=100.2)
    assert seeing.catch_up()
    assert "learn" not in [entry.verb for entry in seeing.archive.latest("text", 10)]


def test_a_phones_photograph_is_kept_once_upright_small_and_without_its_notes(memory):
    notes = Image.Exif()
    notes[274], notes[271] = 6, "the maker"
    Image.new("RGB", (4000, 3000)).save(photo := io.BytesIO(), "JPEG", exif=notes)
    [entry] = memory.teach("mug", photo.getvalue())
    kept = Image.open(io.BytesIO(memory.archive.image(entry)))
    assert (kept.size, dict(kept.getexif())) == ((480, 640), {})
    assert memory.teach("Mug", photo.getvalue()) == [entry]


@pytest.mark.parametrize(
    ("name", "images", "complaint"),
    [
        ("mug", [], "give 1 to 16 images, not 0"),
        ("mug", [png(scene(0, (9, 9)))] * 17, "give 1 to 16 images, not 17"),
        (" ?", [png(scene(0))], "a name needs a letter"),
        ("mug", [png(scene(0)), b"text"], "image 2: the 4 bytes of it are no JPEG or PNG"),
        ("mug", [png(scene(0))[:999]], "image 1: the PNG is cut short"),
        ("mug", [png(scene(0, (4, 4)))], "4x4 pixels are too few"),
        ("mug", ["mug.jpg"], "must be bytes"),
    ],
    ids=range(7),
)
def test_a_bad_teaching_is_refused_whole(memory, name, images, complaint):
    with pytest.raises(TagmemError, match=complaint):
        memory.teach(name, *images)
    assert not memory.archive.latest("text", 10)


def test_the_command_teaches_from_files(tagmem, memory, tmp_path):
    memory.close()
    (tmp_path / "mug.png").write_bytes(png(scene(0)))
    command = ("teach", "--db", memory.folder, "Ann's mug", tmp_path / "mug.png")
    assert tagmem(*command, tmp_path / "missing.png")[0] == 2
    assert tagmem(*command)[:2] == (0, "Taught Ann's mug. Its entries: 1\n")


def test_nothing_is_taught_during_a_pause(memory):
    memory.pause()
    with pytest.raises(TagmemError, match="paused"):
        memory.teach("mug", png(scene(0)))
