import huggingface_hub
import pytest

from tagmem_ros.errors import TagmemError
from tagmem_ros.models.fetch import fetch_models
from tagmem_ros.models.hub import IMAGE_FILES, ModelMissingError, locate
from tagmem_ros.models.image_encoder import ImageEncoder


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
    def fail(*_, **__):
        raise OSError("no route\nand a page of advice")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    with pytest.raises(TagmemError, match=r"^cannot fetch the model nobody/nothing: no route$"):
        fetch_models("nobody/nothing")


def test_damaged_weights_are_refused(tmp_path):
    for name in IMAGE_FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(TagmemError, match="not a model of type siglip"):
        ImageEncoder(str(tmp_path))
