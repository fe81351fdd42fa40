"""Remakes the contact sheet and the demo's sample. Run it as a module, from the top of a checkout."""

import math
import tempfile
from pathlib import Path

import av
import mujoco
import numpy as np
from PIL import Image, ImageDraw

from bag_tools.houses import models
from bag_tools.houses.catalogue import CATALOGUE
from bag_tools.houses.episode import film, write_parts
from bag_tools.houses.occupancy import write_map
from bag_tools.houses.optics import HEIGHT, WIDTH
from bag_tools.houses.scene import add_model, lit_scene, yaw_quaternion
from bag_tools.houses.story import Story, draw_story
from bag_tools.houses.things import Thing

SAMPLE_SEED = 0
TILE, COLUMNS, VIEWS = 128, 15, 4


def write_video(frames: list[Path], video: Path) -> None:
    """H.264 through PyAV: OpenCV's own writer has no quality setting, and its files are too large."""
    with av.open(video, "w") as container:
        stream = container.add_stream("libx264", rate=1, options={"crf": "32", "preset": "slow"})
        stream.width, stream.height = WIDTH, HEIGHT
        for frame in frames:
            pixels = np.asarray(Image.open(frame))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())


def contact_sheet(story: Story, frames: list[Path]) -> Image.Image:
    """Two rows of the robot's views, then every object's model."""
    width = TILE * COLUMNS // VIEWS
    height = width * HEIGHT // WIDTH
    stops = [int(event["t"]) for event in story.robot.events if event["verb"] == "navigate"]
    times = [*stops[: VIEWS + 2], *(t - 4 for t in stops[-2:])]
    kinds = CATALOGUE.objects | CATALOGUE.containers
    things = [Thing(name, model) for name, kind in kinds.items() for model in kind.models]
    sheet = Image.new("RGB", (TILE * COLUMNS, 2 * height + TILE * math.ceil(len(things) / COLUMNS)), "white")
    for index, t in enumerate(times):
        row, column = divmod(index, VIEWS)
        sheet.paste(Image.open(frames[t]).resize((width, height)), (column * width, row * height))
    for index, thing in enumerate(things):
        row, column = divmod(index, COLUMNS)
        sheet.paste(_portrait(thing), (column * TILE, 2 * height + row * TILE))
    return sheet


def _portrait(thing: Thing) -> Image.Image:
    spec = lit_scene()
    turned = yaw_quaternion(math.radians(thing.kind.turn))
    add_model(spec, spec.worldbody.add_body(quat=turned), thing.model, thing.size)
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[2, 2, 0.1], rgba=[0.8, 0.68, 0.52, 1])
    model = spec.compile()
    data, view = mujoco.MjData(model), mujoco.MjvCamera()
    mujoco.mj_forward(model, data)
    view.lookat, view.distance = [0, 0, thing.size[2] / 2], 1.35 * math.hypot(*thing.size)
    view.azimuth, view.elevation = 70, -32
    with mujoco.Renderer(model, TILE, TILE) as renderer:
        renderer.update_scene(data, view)
        tile = Image.fromarray(renderer.render())
    ImageDraw.Draw(tile).text((3, TILE - 16), thing.category, fill="black", font_size=12)
    return tile


def main() -> None:
    story, sample, images = draw_story(SAMPLE_SEED), Path("bag_tools/sample"), Path("docs/images")
    with tempfile.TemporaryDirectory() as scratch:
        sightings = film(story, SAMPLE_SEED, Path(scratch))
        frames = [Path(scratch, "frames", f"{t}.jpg") for t in range(len(story.robot.poses))]
        write_parts(story, sightings, SAMPLE_SEED, "a", sample)
        write_map(story.layout, story.robot.poses, [sample])
        write_video(frames, sample / "video.mp4")
        contact_sheet(story, frames).save(images / "houses.jpg", quality=85)
    kinds = [CATALOGUE.objects, CATALOGUE.containers, CATALOGUE.surfaces, CATALOGUE.fixtures]
    kinds += [CATALOGUE.props, CATALOGUE.obstacles]
    every_model = [model for section in kinds for kind in section.values() for model in kind.models]
    Path("bag_tools/houses/CREDITS.md").write_text(models.credits(every_model), "utf-8")


if __name__ == "__main__":
    main()
