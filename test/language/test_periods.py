from datetime import datetime

import pytest

from tagmem_ros.language.periods import period_of

NOW = datetime(2021, 3, 10, 18, 0).timestamp()  # a Wednesday


@pytest.mark.parametrize(
    ("said", "start", "end"),
    [
        ("today", "03-10 00:00", "03-11 00:00"),
        ("since this morning", "03-10 04:00", "03-10 18:00"),
        ("last night", "03-09 20:00", "03-10 06:00"),
        ("the day before yesterday", "03-08 00:00", "03-09 00:00"),
        ("on monday afternoon", "03-08 12:00", "03-08 18:00"),
        ("on 3 march", "03-03 00:00", "03-04 00:00"),
        ("on february 14th", "02-14 00:00", "02-15 00:00"),
        ("in the last two hours", "03-10 16:00", "03-10 18:00"),
        ("last week", "03-01 00:00", "03-08 00:00"),
        ("at one o clock", "03-10 12:45", "03-10 13:15"),
        ("last night at nine", "03-09 20:45", "03-09 21:15"),
        ("after 2:30 pm", "03-10 14:30", "03-10 18:00"),
        ("between 8 and 9 this morning", "03-10 08:00", "03-10 09:00"),
    ],
)
def test_words_for_a_time_give_its_start_and_end(said, start, end):
    period = period_of(said, NOW)
    assert [f"{datetime.fromtimestamp(each):%m-%d %H:%M}" for each in (period.start, period.end)] == [
        start,
        end,
    ]


@pytest.mark.parametrize(
    "said", ["before lunch", "tomorrow", "all last summer", "in march", "on a rainy day", "at 99"]
)
def test_a_time_that_cannot_be_known_is_not_guessed(said):
    assert period_of(said, NOW) is None
