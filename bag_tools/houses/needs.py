"""What making houses needs from the system, apart from the modules that fail to import without it."""

from pathlib import Path

from tagmem_ros.errors import TagmemError

FURNITURE = Path("/usr/share/sweethome3d/furniture")


def no_renderer(cause: Exception) -> TagmemError:
    reason = " ".join(str(cause).split())
    advice = "apt install libegl1 libgl1-mesa-dri, and leave MUJOCO_GL unset"
    return TagmemError(f"MuJoCo cannot render ({reason}): {advice}")
