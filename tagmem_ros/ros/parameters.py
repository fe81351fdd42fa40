"""The settings as ROS parameters."""

import sys
from pathlib import Path
from typing import Any

from pydantic import SecretStr
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from tagmem_ros.errors import TagmemError
from tagmem_ros.settings import Settings, without_password

URL = "fleet.url"
_NOT_OURS = ("use_sim_time", "start_type_description_service", "qos_overrides", "config")


class Passwords:
    """Anyone may read a parameter, so the fleet's address stands there without its password."""

    def __init__(self) -> None:
        self._whole: dict[str, str] = {}

    def hidden(self, name: str, value: Any = None, *rest: Any) -> tuple[Any, ...]:
        """Of a parameter that is about to be declared."""
        whole = value.get_secret_value() if isinstance(value, SecretStr) else value
        if name != URL or not isinstance(whole, str):
            return name, value, *rest
        if (shown := without_password(whole)) != whole:
            self._whole[shown] = whole
        return name, shown, *rest

    def restored(self, values: dict[str, Any]) -> dict[str, Any]:
        return values | ({URL: self._whole[values[URL]]} if values.get(URL) in self._whole else {})


def declare_settings(node: Node, passwords: Passwords) -> Settings:
    """Declare each setting, and give them all. Parameters override the YAML file named by `config`.

    The node must have been made with `automatically_declare_parameters_from_overrides`.
    """
    given = {name: parameter.value for name, parameter in node.get_parameters_by_prefix("").items()}
    given = passwords.restored(given)
    settings = Settings.load(Path(given["config"]).expanduser() if given.get("config") else None)
    if settings.db == Settings().db:
        # Each robot has a store of its own.
        settings = settings.updated({"db": settings.db + node.get_namespace().rstrip("/").replace("/", "-")})
    known = {key for key, _, _ in settings.described()}
    for name in given.keys() - known:
        # A parameter file for "/**" may hold other nodes' parameters, so this is no reason to stop.
        try:
            settings.updated({} if name.startswith(_NOT_OURS) else {name: None}, origin="ignored parameter")
        except TagmemError as error:
            node.get_logger().warning(str(error))
    settings = settings.updated(
        {key: given[key] for key in known if given.get(key) is not None}, origin="parameter"
    )
    for key, field, value in settings.described():
        if key in given:
            node.undeclare_parameter(key)
        declared = passwords.hidden(key, _ros_value(value), _descriptor(field, value))
        node.declare_parameter(*declared, ignore_override=True)
    return settings


def read_settings(node: Node, passwords: Passwords) -> Settings:
    values = {key: node.get_parameter(key).value for key, _, _ in Settings().described()}
    return Settings().updated(passwords.restored(values), origin="parameter")


def _ros_value(value: Any) -> Any:
    # ROS cannot tell the type of an empty list.
    return (list(value) or [""]) if isinstance(value, tuple) else value


def _descriptor(field: FieldInfo, value: Any) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=field.description)
    bounds = {
        name: getattr(bound, name)
        for bound in field.metadata
        for name in ("gt", "ge", "le")
        if hasattr(bound, name)
    }
    low = bounds.get("ge", bounds.get("gt"))
    if low is not None and isinstance(value, float):
        high = float(bounds.get("le", sys.float_info.max))
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=high)]
    elif low is not None:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=bounds.get("le", sys.maxsize))]
    return descriptor
