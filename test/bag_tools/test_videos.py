import struct

import cv2
import numpy as np
import pytest
from recorded import clip, ingest, pictures, snapshots, view, views


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libsvtav1"), ("a.mkv", "libx265"), ("a.ts", "libx264")]
)
def test_each_codec_is_read_from_time_zero(memory, tmp_path, name, codec):
    ingest(memory, clip(tmp_path / name, range(4), codec))
    assert (views(memory), [round(each.stamp) for each in snapshots(memory)]) == ([0, 1, 2, 3], [0, 4, 7, 10])


@pytest.mark.parametrize(("matrix", "turns"), [((0, 1, -1, 0), -1), ((0, -1, 1, 0), 1), ((-1, 0, 0, -1), 2)])
def test_a_video_is_turned_as_players_show_it(memory, tmp_path, matrix, turns):
    path = clip(tmp_path / "a.mp4", [0])
    data = bytearray(path.read_bytes())
    a, b, c, d = (65536 * each for each in matrix)
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert np.abs(pictures(ingest(memory, path))[0] - np.rot90(view(0), turns)).mean() < 8


def test_a_video_that_is_cut_short_says_so(memory, tmp_path, caplog):
    path = clip(tmp_path / "a.mkv", range(10))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert views(ingest(memory, path))[:2] == [0, 1]
    assert "a.mkv is cut short" in caplog.text


@pytest.mark.parametrize("length", [0, 30, 300, 1500])
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_cut_frame_is_named_and_costs_only_itself(memory, tmp_path, caplog, suffix, length):
    (tmp_path / "frames").mkdir()
    for number in range(3):
        data = cv2.imencode(suffix, view(number))[1].tobytes()
        (tmp_path / "frames" / f"{5 * number}{suffix}").write_bytes(data[:length] if number == 1 else data)
    assert views(ingest(memory, tmp_path)) == [0, 2]
    assert f"frames/5{suffix}" in caplog.text
