"""The names of houses' episode folders, which tell how each was made."""

import re

_DENSE = re.compile(r"(house_\d+)_x(\d+(?:\.\d+)?)(_.+)")


def episode_name(seed: int, density: float, cluttered: bool, twin: str) -> str:
    dense = "" if density == 1 else f"_x{density:g}"
    return f"house_{seed}{dense}{'_cluttered' if cluttered else ''}_{twin}"


def without_density(name: str) -> tuple[str, float]:
    """The name of the same episode at density 1, and this one's density."""
    dense = _DENSE.fullmatch(name)
    return (dense[1] + dense[3], float(dense[2])) if dense else (name, 1.0)
