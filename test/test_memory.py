import pytest

from tagmem_ros.errors import TagmemError
from tagmem_ros.options import FindOptions, ForgetOptions, RecallOptions
from tagmem_ros.read.answers import FindRequest, RecallRequest
from tagmem_ros.write.forget import ForgetRequest


@pytest.mark.parametrize(
    ("options", "request_type"),
    [(FindOptions, FindRequest), (RecallOptions, RecallRequest), (ForgetOptions, ForgetRequest)],
)
def test_each_field_of_a_request_is_a_typed_option(options, request_type):
    assert set(options.__annotations__) == set(request_type.model_fields) - {"query"}


@pytest.mark.parametrize("call", ["find", "find_instantly", "brief", "recall", "ask"])
def test_an_option_that_a_planner_made_up_is_named(memory, call):
    with pytest.raises(TagmemError, match="colour: unknown key"):
        getattr(memory, call)("mug", colour="red")
