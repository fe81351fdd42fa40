"""Benchmark houses: seeded, rendered episodes with known answers.

A house has 3 to 5 rooms, 11 to 14 surfaces and 48 objects, some of them identical twins. Objects are set out
with no regard to what they are, so common sense does not help. The robot tours the house, does chores and
tours it again, while people give tasks, state rules and move things in other rooms. It has a 640x480 colour
and depth camera at 1 Hz, and poses that are off by 4 cm and 1 degree. One pick or placing in ten first fails.

Each seed gives two folders. `house_SEED_a` has every question. Its twin `_b` has the same frames, but the
spoken rules name other places, and it repeats only the questions that those rules decide.

A cluttered house adds up to 20 props a square metre, look-alikes, changing light, motion blur, stereo depth
noise and holes, and poses that are off by 9 cm and 2 degrees. Its sensors are not fitted to a real device.

No house has shadows, reflections, people or an arm, and nothing is piled up. All seeds share the sentence
templates, so a score says little about free speech. Another OpenGL driver may move an object across a limit
in sightings.py, and so change the questions. A model chose the furniture for each kind from renders; the
memory's vision models had no part in that. CREDITS.md names the authors of the 3-D models.
"""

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
