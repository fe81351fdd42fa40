"""Benchmark houses: seeded, rendered episodes with known answers."""

import os
import tempfile
from pathlib import Path

from tqdm import tqdm

from bag_tools.houses.names import episode_name
from bag_tools.houses.needs import FURNITURE, no_renderer
from tagmem_ros.errors import TagmemError, naming_extras

__all__ = ["MAX_DENSITY", "make_houses"]

MAX_DENSITY = 10

# MuJoCo reads this when it is first imported. Its own default needs a display.
os.environ.setdefault("MUJOCO_GL", "egl")


def make_houses(
    out: Path, *, seed: int, count: int, density: float = 1.0, cluttered: bool = False
) -> list[Path]:
    """Make the houses of `count` seeds from `seed` on, and return their episode folders, two a house.

    Episodes that `out` holds already are kept, and get a map if they have none. `density` scales the robot's
    carries and the chatter. A `cluttered` house has the same events, in crowded rooms with flawed sensors.
    Raises TagmemError for a bad argument, or if the renderer or the furniture is missing.
    """
    if seed < 0 or count < 1:
        raise TagmemError(f"the seed must be 0 or more and the count 1 or more, not {seed} and {count}")
    if not 0 < density <= MAX_DENSITY:
        raise TagmemError(f"the density must be above 0 and at most {MAX_DENSITY}, not {density:g}")
    try:
        with naming_extras():
            from bag_tools.houses.episode import film, pack_episode, write_parts
    except (ImportError, AttributeError, RuntimeError) as error:
        raise no_renderer(error) from error
    if not any(FURNITURE.glob("*.sh3f")):
        raise TagmemError(f"no furniture in {FURNITURE}: apt install sweethome3d-furniture")
    from bag_tools.houses.occupancy import write_map
    from bag_tools.houses.rules import TWINS
    from bag_tools.houses.story import draw_story

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TagmemError(f"{out}: cannot make this folder: {error.strerror}") from error
    episodes: list[Path] = []
    for house in tqdm(range(seed, seed + count), unit="house", disable=None):
        twins = {twin: out / episode_name(house, density, cluttered, twin) for twin in TWINS}
        episodes += twins.values()
        unmapped = [episode for episode in twins.values() if not (episode / "map.yaml").exists()]
        if not unmapped:
            continue
        story = draw_story(house, density, cluttered=cluttered)
        if wanted := {twin: episode for twin, episode in twins.items() if not episode.exists()}:
            with tempfile.TemporaryDirectory(prefix=".parts", dir=out) as parts:
                sightings = film(story, house, Path(parts))
                for twin, episode in wanted.items():
                    write_parts(story, sightings, house, twin, Path(parts))
                    pack_episode(Path(parts), episode)
        try:
            write_map(story.layout, story.robot.poses, unmapped)
        except OSError as error:
            raise TagmemError(f"{error.filename}: cannot write the map: {error.strerror}") from error
    return episodes
