import pytest

from tagmem_ros.errors import TagmemError


@pytest.mark.parametrize(
    ("call", "text", "options", "message"),
    [
        ("name", "", {"room": "hall"}, "name: must not be empty"),
        ("name", "x" * 999, {"room": "hall"}, "name: must have at most 200 characters"),
        ("search", "", {"room": ["hall"]}, "search: room: must be text"),
        ("find", "mug", {"timeout": "soon"}, "find: timeout: must be a number"),
        ("find", "mug", {"timeout": -1}, "find: timeout: must be 0 or more"),
        ("find", "mug", {"max_results": 1.5}, "find: max_results: must be a whole number"),
        ("find", "mug", {"max_results": 5000}, "find: max_results: must be at most 1,000"),
        ("find", "mug", {"effort": "all"}, "find: effort: must be 'beliefs', 'vision' or 'model'"),
        ("search", "", {"near": (1, 2, 3)}, "search: near: must have at most 2 items"),
        ("search", "", {"near": 1}, "search: near: must be a list"),
    ],
)
def test_bad_value_is_named_in_plain_words(memory, call, text, options, message):
    with pytest.raises(TagmemError) as refusal:
        getattr(memory, call)(text, **options)
    assert str(refusal.value) == message
