"""Which files make up a rosbag. None is opened, so this needs no reader installed."""

import re
from pathlib import Path

SUFFIXES = (".mcap", ".db3", ".bag", ".zstd")


def bag_files(path: Path) -> list[Path]:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    files = [file for file in files if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    return [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]


def missing_splits(path: Path) -> list[str]:
    metadata = path / "metadata.yaml"
    listed = (
        re.findall(r"[\w.-]+\.(?:mcap|db3)(?:\.zstd)?\b", metadata.read_text(errors="replace"))
        if metadata.is_file()
        else []
    )
    present = {file.name.removesuffix(".zstd") for file in bag_files(path)}
    return sorted({name.removesuffix(".zstd") for name in listed} - present)
