"""What each strategy of a study ran with, in words."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bag_tools.evaluation.contenders import is_ours
from bag_tools.evaluation.runs import Run
from bag_tools.report.study import Study
from tagmem_ros.settings import Settings, Vlm

_TOLD_BY_MODELS = ("vision.enabled", "vlm.provider", "vlm.model")


class Entrant(NamedTuple):
    label: str
    done: int  # episodes
    tried: int
    sight: str
    vlm_jobs: str
    changes: list[str]


def entrants(study: Study) -> list[Entrant]:
    """Also those that failed on every episode. One that ran in two ways has a row for each."""
    answered = {(row["strategy"], row["episode"]) for row in study.rows}
    tried: dict[tuple[str, str, str, tuple[str, ...]], set[str]] = {}
    for run in study.runs:
        for label in run.settings:
            way = (label, *_models(run, label), _changes(run, label))
            tried.setdefault(way, set()).update(run.episodes)
    listed = [
        Entrant(label, sum((label, name) in answered for name in names), len(names), vision, vlm, [*changes])
        for (label, vision, vlm, changes), names in tried.items()
    ]
    return sorted(listed, key=lambda entrant: not is_ours(entrant.label))


def _models(run: Run, label: str) -> tuple[str, str]:
    if (models := run.models.get(label)) is None:
        return "not stated", "not stated"
    vlm = Vlm(**{key: run.settings[label]["vlm"][key] for key in ("provider", "model")})
    jobs = ["writes"] * (models.per_chunk is not None)
    jobs += ["reads"] * (models.per_question is not None and not run.coverage_only)
    told = f"{vlm.model_name or vlm.provider} {' and '.join(jobs)}"
    return "on" if models.sees else "off", told if jobs and vlm.provider != "none" else "none"


def _changes(run: Run, label: str) -> tuple[str, ...]:
    models = run.models.get(label)
    told = () if models is None else _TOLD_BY_MODELS if models.calls_a_vlm else (*_TOLD_BY_MODELS, "vlm.")
    defaults = dict(_dotted(Settings().model_dump(mode="json")))
    changes = ["no question asked"] * run.coverage_only + ["via ROS"] * (run.via == "ros" and is_ours(label))
    changes += [
        f"{key}={value}"
        for key, value in _dotted(run.settings[label])
        if value != defaults.get(key) and not key.startswith(told)
    ]
    return tuple(changes)


def _dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """As `--set` takes them. They are not validated, since another version may have made the run."""
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{key}.")
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)
