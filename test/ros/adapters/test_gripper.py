import numpy as np
import pytest

from tagmem_ros.ros.adapters.gripper import SLIPPED, Grip


def changes(*widths, noise=0.0):
    """The fingers take half a second from each width to the next, and rest there for a second."""
    times = np.arange(0, 1.5 * len(widths), 0.02)
    knots = [1.5 * index + rest for index in range(len(widths)) for rest in (0, 1)]
    path = np.interp(times, knots, np.repeat(widths, 2)) + np.random.default_rng(0).uniform(
        -noise, noise, len(times)
    )
    grip = Grip(margin=0.05, settle=0.4)
    return [change for stamp, width in zip(times, path, strict=True) if (change := grip.follow(stamp, width))]


@pytest.mark.parametrize("noise", [0.0, 0.01])
@pytest.mark.parametrize(
    ("widths", "verbs"),
    [
        pytest.param((1, 0.4, 1, 0.2, 0.6), "pick place pick place", id="two objects"),
        pytest.param((1, 0, 1), "", id="closed on nothing"),
        pytest.param((0, 0.5, 1), "", id="opened in steps"),
        pytest.param((0.4, 0.4, 1), "", id="started half open"),
        pytest.param((1, 0.5, 0.3, 1), "pick place", id="squeezed"),
    ],
)
def test_fingers_that_stop_short_hold_something(widths, verbs, noise):
    assert [change.verb for change in changes(*widths, noise=noise)] == verbs.split()


def test_what_slips_out_is_a_doubtful_place():
    assert [(change.verb, change.confidence) for change in changes(1, 0.4, 0, 1)] == [
        ("pick", 1),
        ("place", SLIPPED),
    ]


def test_a_pick_is_stamped_when_the_fingers_stopped():
    assert changes(1, 0.4)[0].stamp == pytest.approx(1.5, abs=0.05)


def test_a_missing_parameter_gets_one_line(robot):
    assert robot.start("tagmem_ros.ros.adapters.gripper", {"joint": "finger", "open": 1}).wait() == 2
    (line,) = robot.log.splitlines()
    assert "closed: give a number" in line
