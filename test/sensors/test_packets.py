import pytest
from recorded import T0, packets, snapshots, views

from bag_tools import messages

NUMBERS = [t // 3 for t in range(15)]


def rows(form, stream):
    for t, (index, data) in enumerate(stream):
        image = messages.jpeg_image(messages.nanoseconds(T0 + index / 2), "camera", data)
        image.format = form
        yield t / 2 + 1, "/camera/image_raw/h264", image


@pytest.mark.parametrize(
    ("form", "codec"),
    [("H.264", "libx264"), ("hevc", "libx265"), ("av1", "libsvtav1"), ("vp9", "libvpx-vp9")],
)
def test_a_codecs_packets_become_snapshots_at_their_frames_stamps(told, form, codec):
    memory = told(list(rows(form, packets(codec, NUMBERS))))
    assert views(memory)[:4] == [0, 1, 2, 3]
    assert [NUMBERS[round(2 * (each.stamp - T0))] for each in snapshots(memory)] == views(memory)


def test_a_stream_that_is_joined_late_starts_at_its_next_key_frame(told, caplog):
    stream = packets("libx264", [9] * 4)[1:] + [
        (4 + index, data) for index, data in packets("libx264", NUMBERS)
    ]
    assert views(told(list(rows("h264", stream))))[:4] == [0, 1, 2, 3]
    assert "key frame" in caplog.text
