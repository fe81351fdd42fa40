"""A story, filmed and written down as twin episodes."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

from bag_tools.houses import models
from bag_tools.houses.camera import studio
from bag_tools.houses.layout import Layout
from bag_tools.houses.optics import CAMERA
from bag_tools.houses.questions import draw_questions
from bag_tools.houses.robot import LASTING_DRIFT, SLIGHT_DRIFT, localise
from bag_tools.houses.sightings import Sightings
from bag_tools.houses.story import Story
from bag_tools.pack import pack
from tagmem_ros.files import write_yaml

BESIDE_THE_BAG = ("places.yaml", "episode.yaml", "questions.jsonl", "CREDITS.md")


def film(story: Story, seed: int, folder: Path) -> Sightings:
    """Write frames/ and depth/, with a picture for each second."""
    for part in ("frames", "depth"):
        (folder / part).mkdir(parents=True)
    sightings = Sightings({thing: {} for thing in story.things})
    with studio(story, seed) as house:
        for t in range(len(story.robot.poses)):
            jpeg, depth, seen = house.shoot(t)
            (folder / "frames" / f"{t}.jpg").write_bytes(jpeg)
            (folder / "depth" / f"{t}.png").write_bytes(depth)
            for thing, sighting in seen.items():
                sightings[thing][t] = sighting
    return sightings


def write_parts(story: Story, sightings: Sightings, seed: int, twin: str, folder: Path) -> None:
    """Write every part but the pictures, which the twins share."""
    drift = LASTING_DRIFT if story.cluttered else SLIGHT_DRIFT
    layout, poses = story.layout, localise(Random(f"{seed}/poses"), story.robot.poses, drift)
    _write_lines(folder / "events.jsonl", story.events(twin))
    _write_lines(folder / "poses.jsonl", ({"t": t, **pose._asdict()} for t, pose in enumerate(poses)))
    _write_lines(folder / "questions.jsonl", draw_questions(story, sightings, seed, twin))
    write_yaml(folder / "places.yaml", {"map": f"house_{seed}", **_places(layout)})
    names = {"rooms": sorted(layout.rooms), "surfaces": sorted({piece.name for piece in layout.surfaces})}
    write_yaml(folder / "episode.yaml", {"camera": CAMERA.model_dump(), **names})
    used = [piece.model for piece in layout.surfaces + layout.fixtures] + [
        thing.model for thing in story.things + story.clutter
    ]
    (folder / "CREDITS.md").write_text(models.credits(used), "utf-8")


def pack_episode(parts: Path, episode: Path) -> None:
    """`episode` appears whole or not at all. It must be on the file system of `parts`."""
    packed = parts / "packed"
    pack(parts, packed / "bag")
    for name in BESIDE_THE_BAG:
        shutil.copy(parts / name, packed)
    packed.rename(episode)


def _places(layout: Layout) -> dict[str, Any]:
    rooms = [
        {"name": name, "polygon": [list(corner) for corner in floor.exterior.coords[:-1]]}
        for name, floor in sorted(layout.rooms.items())
    ]
    surfaces = []
    for piece in sorted(layout.surfaces, key=lambda piece: (piece.room, piece.name)):
        x0, y0, x1, y1 = piece.footprint().bounds
        position = [round(value, 2) for value in (*piece.pose[:2], piece.size[2])]
        size = [round(x1 - x0, 2), round(y1 - y0, 2)]
        surfaces.append({"name": piece.name, "room": piece.room, "position": position, "size": size})
    return {"rooms": rooms, "surfaces": surfaces}


def _write_lines(file: Path, rows: Iterable[dict[str, Any]]) -> None:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
