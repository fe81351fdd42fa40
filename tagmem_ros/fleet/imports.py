"""An export into a store. An empty store becomes the one that was exported. Any other is merged with it."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from uuid import uuid4

from pydantic import BaseModel, Field

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError, validating
from tagmem_ros.files import load_lines
from tagmem_ros.fleet.envelopes import Envelope
from tagmem_ros.fleet.erasure import Erasure
from tagmem_ros.fleet.exports import FACTS, FILES, MANIFEST, VERSION, Manifest, name_after
from tagmem_ros.fleet.membership import KEY, Membership
from tagmem_ros.fleet.merger import Merger
from tagmem_ros.fleet.naming import derive_anew
from tagmem_ros.objects.instances import FIELDS
from tagmem_ros.settings import ROBOT
from tagmem_ros.store.database import Store
from tagmem_ros.store.log import Log, Origin
from tagmem_ros.store.records import Action, Chunk, Fact
from tagmem_ros.store.rests import is_rest
from tagmem_ros.store.roster import OPEN, Robot

logger = logging.getLogger(__name__)


class Imported(NamedTuple):
    """Counts of the export's facts."""

    added: int
    known: int  # the store had them already, or they were forgotten
    skipped: int  # they cannot be read


class _Line(BaseModel):
    id: Annotated[int, Field(gt=0, lt=1 << 40)]
    uid: Annotated[str, Field(pattern=rf"^{ROBOT}/\d{{1,12}}$")] | None = None
    kind: str
    fact: dict[str, Any] | None
    fleet_stamp: float | None = None
    references: dict[int, Origin] = {}
    image: str = ""
    depth: str = ""
    findings: str = ""


class Importer:
    def __init__(
        self, store: Store, log: Log, beliefs: Beliefs, merger: Merger, erasure: Erasure, name: str
    ) -> None:
        """`name` is the robot's, if the settings give one."""
        self._store, self._log, self._beliefs, self._merger, self._name = store, log, beliefs, merger, name
        self._erasure = erasure

    def read(self, folder: Path) -> Imported:
        """All or none. Call it inside a batch of the memory. Raises TagmemError for a bad export."""
        check_export(folder)
        lines = sorted(load_lines(folder / FACTS, _Line), key=lambda line: line.id)
        manifest = _manifest(folder, lines)
        roster, exporter = self._log.roster, manifest.lineage[-1][0]
        self._log.check_file()
        is_new = not (self._log.last_id() or Membership.of(self._store).head)
        if is_restored := is_new and self._name in ("", exporter.name):
            for key, value in manifest.meta.items():
                self._store.put(key, value)
            roster.become(manifest.lineage)
            for tombstone, is_news in manifest.bans:
                tombstone.save(self._store, is_news=is_news)
        self._merger.meet(manifest.robots)
        self._forget(manifest)
        outcomes = list(self._take(folder, lines, manifest, is_restored=is_restored))
        if is_restored:
            self._log.skip_to(manifest.last_id)
            roster.fork(self._log.last_id())
        if any(outcomes):
            derive_anew(self._store, self._log, self._beliefs)
        return Imported(*(outcomes.count(each) for each in (True, False, None)))

    def _forget(self, manifest: Manifest) -> None:
        """A robot of the same fleet obeys the requests, and passes on those that are yet to be told."""
        log, member = self._log, Membership.of(self._store)
        for origin in manifest.withdrawn:
            log.note_withdrawal(origin, is_news=True)
        is_fellow = any(
            each.id in member.cursors or log.roster.up_to(each.id) for each, _ in manifest.lineage
        )
        bans = manifest.bans if is_fellow else []
        tombstones = tuple(each.reaching(log) if is_news else each.inherited(log) for each, is_news in bans)
        self._erasure.obey(tombstones, manifest.withdrawn, member.timebase)
        for tombstone in (each for each, is_news in bans if is_news):
            tombstone.update(self._store, is_news=True)

    def _take(
        self, folder: Path, lines: list[_Line], manifest: Manifest, *, is_restored: bool
    ) -> Iterator[bool | None]:
        """For each line, whether it was added, or None if it was skipped."""
        log, last, timebase = self._log, self._log.last_id(), Membership.of(self._store).timebase
        recorded_there = {robot.id for robot, _ in manifest.lineage}
        namesakes = {each.id for each in log.roster.all() if each.name == log.roster.own.name}
        described = []
        for line in lines:
            if line.kind == Chunk.kind and not is_restored:
                continue  # only its own robot has a use for it
            envelope = _envelope(folder, line, manifest.robot)
            origin = envelope.origin
            teller = origin.robot if origin.robot in recorded_there else manifest.lineage[0][0].id
            try:
                fact = self._merger.unpacked(envelope, timebase, "" if is_restored else teller)
            except TagmemError as error:
                logger.warning("%s: %s; it is skipped", folder / FACTS, error)
                yield None
                continue
            is_own, fact_id, added = log.is_own(origin), log.id_from(origin), None
            if is_restored and not fact_id:
                added = log.insert(fact, envelope.jpeg, envelope.png, None if is_own else origin, line.id)
            elif not is_own:
                added = self._merger.insert(envelope, fact, is_exported=True)
            is_rival = origin.id > last if is_own else added and origin.robot in namesakes
            if (is_rival and not is_restored) or self._differs(fact_id, fact):
                raise TagmemError(
                    f"{folder} is from another store that is also named {log.roster.name(origin.robot)!r}:"
                    " a clone, a later state of it, or a robot that reused the name; none of it was imported"
                )
            if added and not is_own:
                log.roster.note_fact_of(origin.robot)
            if fact_id := added or (None if is_own else fact_id):
                described.append((fact_id, fact, line))
            yield added is not None
        for fact_id, fact, line in described:  # only now, as they may name a later snapshot
            self._keep_findings(fact_id, fact, _file(folder, line, "findings"))

    def _differs(self, fact_id: int | None, fact: Fact) -> bool:
        if is_rest(fact):
            return False  # the one that is here may be another store's
        known, apart = fact_id and self._log.recorded(fact_id), {"stamp", *FIELDS}
        if any(isinstance(each, Action) and each.meant is not None for each in (known, fact)):
            apart |= {"verb", "text", "meant", "room", "surface"}  # its words have expired in one of them
        return bool(known) and (known and known.model_dump(exclude=apart)) != fact.model_dump(exclude=apart)

    def _keep_findings(self, fact_id: int, fact: Fact, body: bytes | None) -> None:
        """No robot is going to send what an export lacks, so that is worked out here."""
        if body:
            self._merger.keep_findings(fact_id, fact, body.decode(errors="replace"))
        self._merger.index_here(fact_id)


def check_export(folder: Path) -> None:
    if not (folder / FACTS).is_file():
        lack = f"has no {FACTS}" if folder.is_dir() else "is no folder"
        raise TagmemError(f"{folder} {lack}; name a folder that `tagmem export` wrote")


def _manifest(folder: Path, lines: list[_Line]) -> Manifest:
    if (folder / MANIFEST).exists():
        with validating(str(folder / MANIFEST)):
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_text(encoding="utf-8-sig"))
    elif any(line.uid for line in lines):
        raise TagmemError(f"{folder} has no {MANIFEST}; copy the whole folder that `tagmem export` wrote")
    else:
        robot, last = name_after((line.kind, line.fact) for line in lines), lines[-1].id if lines else 0
        manifest = Manifest(robot=robot, last_id=last, meta={"last_of_format_1": last})
    if manifest.version > VERSION:
        raise TagmemError(f"{folder} was written by a newer tagmem")
    if not manifest.lineage:
        birth = json.loads(str(manifest.meta.get(KEY, "{}"))).get("birth", uuid4().hex)
        manifest.robots = [Robot(manifest.robot, (manifest.robot,), birth)]
        manifest.lineage = [(manifest.robots[0], OPEN)]
    if manifest.lineage[-1][1] != OPEN:
        raise TagmemError(f"{folder / MANIFEST}: its lineage is garbled")
    return manifest


def _envelope(folder: Path, line: _Line, teller: str) -> Envelope:
    robot, _, id = (line.uid or f"{teller}/{line.id}").partition("/")
    stamp = line.fleet_stamp if line.fleet_stamp is not None else (line.fact or {}).get("stamp", 0.0)
    stamp = stamp if isinstance(stamp, int | float) else 0.0  # the fact's own check names it
    pictures = _file(folder, line, "image"), _file(folder, line, "depth")
    return Envelope(
        Origin(robot, int(id)), line.kind, stamp, json.dumps(line.fact), line.references, *pictures
    )


def _file(folder: Path, line: _Line, key: str) -> bytes | None:
    """By the fact's id, so that no line can name a file outside the folder."""
    file = folder / FILES[key].format(line.id)
    try:
        return file.read_bytes() if getattr(line, key) else None
    except OSError as error:
        raise TagmemError(f"{file}: {error.strerror}; none of this export was imported") from None
