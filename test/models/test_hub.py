import huggingface_hub
import pytest

from tagmem_ros.errors import TagmemError
from tagmem_ros.perception.models.fetch import fetch_models
from tagmem_ros.perception.models.hub import IMAGE_FILES, REVISIONS, ModelMissingError, download, locate
from tagmem_ros.perception.models.image_encoder import ImageEncoder
from tagmem_ros.settings import IMAGE_MODEL

FILES = ["config.json"]


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Stands in for the hub's client, with an empty cache. Its main branch has moved on."""

    def snapshot_download(model, revision=None, **_):
        repository = tmp_path / f"models--{model.replace('/', '--')}"
        folder = repository / "snapshots" / (revision or "f" * 40)
        folder.mkdir(parents=True)
        (folder / FILES[0]).touch()
        if not revision:
            (repository / "refs").mkdir()
            (repository / "refs" / "main").write_text(folder.name)
        return folder

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    return snapshot_download


def fail(*_, **__):
    raise OSError("no route\nand a page of advice")


def test_a_default_model_is_fetched_and_found_at_its_pinned_revision(fetch, monkeypatch, caplog):
    fetch(IMAGE_MODEL)
    assert download(IMAGE_MODEL, FILES).name == REVISIONS[IMAGE_MODEL]
    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    assert locate(IMAGE_MODEL, FILES).name == download(IMAGE_MODEL, FILES).name == REVISIONS[IMAGE_MODEL]
    assert not caplog.messages


def test_offline_another_revision_that_is_here_keeps_working(fetch, monkeypatch, caplog):
    folder = fetch(IMAGE_MODEL)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    assert locate(IMAGE_MODEL, FILES) == download(IMAGE_MODEL, FILES) == folder
    assert "cannot fetch the tested revision" in caplog.text


def test_a_users_own_model_comes_from_its_main_branch(fetch):
    assert download("somebody/theirs", FILES).name == "f" * 40


def test_a_folder_with_the_files_is_used_as_it_is(tmp_path):
    (tmp_path / "config.json").touch()
    assert locate(str(tmp_path), ["config.json"]) == tmp_path


def test_an_incomplete_folder_names_what_it_lacks(tmp_path):
    (tmp_path / "config.json").touch()
    with pytest.raises(ModelMissingError, match=r"has no model\.safetensors, tokenizer\.model"):
        fetch_models(str(tmp_path))


def test_a_model_that_was_never_fetched_says_how_to_get_it():
    with pytest.raises(ModelMissingError, match="tagmem models"):
        locate("nobody/nothing", ["config.json"])


def test_a_mistyped_folder_is_not_taken_for_a_name(tmp_path):
    with pytest.raises(ModelMissingError, match="neither a folder nor a name"):
        locate(str(tmp_path / "gone"), ["config.json"])


def test_a_failed_download_is_one_line(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    with pytest.raises(TagmemError, match=r"^cannot fetch the model nobody/nothing: no route$"):
        fetch_models("nobody/nothing")


def test_damaged_weights_are_refused(tmp_path):
    for name in IMAGE_FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(TagmemError, match="not a model of type siglip"):
        ImageEncoder(str(tmp_path))
