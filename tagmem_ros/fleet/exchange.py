"""The exchange with the fleet's server, on a thread of its own. No call to the server holds the store."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tagmem_ros import settings
from tagmem_ros.errors import TagmemError, naming_extras, validating
from tagmem_ros.fleet import findings
from tagmem_ros.fleet.envelopes import Envelope
from tagmem_ros.fleet.erasure import Erasure
from tagmem_ros.fleet.inbox import Inbox
from tagmem_ros.fleet.membership import Cursor, Membership, is_member
from tagmem_ros.fleet.merger import Merger
from tagmem_ros.fleet.outbox import BYTES, PARCELS, Outbox
from tagmem_ros.fleet.streams import Notice, Stream
from tagmem_ros.retry import Backoff
from tagmem_ros.runner import Runner
from tagmem_ros.sensors.clock import Clock
from tagmem_ros.store.database import FILE_NAME, Store
from tagmem_ros.store.log import Log
from tagmem_ros.store.places import Places
from tagmem_ros.store.roster import Robot

if TYPE_CHECKING:
    from tagmem_ros.fleet.server import Server

SLICE, AWAITED_SLICE = 0.1, 1.0  # seconds for which other writes wait
SHARE = 0.5  # of the time, at most
BACKOFF = Backoff(first=0.5, longest=5.0)


class Lag(NamedTuple):
    """How far the exchange is behind."""

    unsent: int  # facts, findings and withdrawals
    unreceived: int  # about so many, as of the server's last word
    seconds: float  # since nothing was left to do, or else since the memory opened
    clock_offset: float  # seconds by which the server's clock is ahead
    robots: int  # others on the server
    sent: int  # facts, since the memory opened
    received: int
    problem: str


class Exchange:
    """Each round takes in what is to go, delivers this robot's news, and takes in the others' facts.

    In that order, a robot that was offline never sends what the fleet has been asked to forget.
    """

    def __init__(
        self,
        store: Store,
        log: Log,
        clock: Clock,
        merger: Merger,
        erasure: Erasure,
        batch: Callable[[], AbstractContextManager[None]],
        config: settings.Fleet,
    ) -> None:
        self._store, self._log, self._clock, self._batch = store, log, clock, batch
        self._merger, self._erasure = merger, erasure
        self._server = _server(config)
        self._inbox, self._outbox = Inbox(), Outbox(store, log, with_pictures=config.pictures)
        self._is_admitted = False  # on this connection
        self._robots: list[Robot] = []  # as the roster was last told
        self._streams: dict[str, Stream] = {}  # the others'
        self._level_at = time.monotonic()
        self._sent = self._received = 0
        with store.writing():
            if not is_member(store):
                member = Membership()
                self._outbox.start_over(member)
                member.save(store)
        self._runner = Runner("fleet", self._step, share=SHARE, backoff=BACKOFF)

    def catch_up(self, timeout: float | None, tick: Callable[[], None]) -> None:
        """Raises TagmemError if that fails, or takes too long."""
        if not self._runner.catch_up(timeout, tick):
            raise TagmemError(self._runner.problem or "the exchange with the fleet has not ended in time")

    def lag(self) -> Lag:
        member = Membership.of(self._store)
        places = {robot: cursor.envelope for robot, cursor in member.cursors.items()}
        return Lag(
            unsent=self._outbox.count(member),
            unreceived=sum(max(each.head - places.get(robot, 0), 0) for robot, each in self._streams.items()),
            seconds=time.monotonic() - self._level_at,
            clock_offset=member.timebase.offset,
            robots=len({each.robot.name for each in self._streams.values() if each.has_name}),
            sent=self._sent,
            received=self._received,
            problem=self._runner.problem,
        )

    def close(self) -> None:
        self._runner.stop(self._server.cut)
        self._server.close()

    def _step(self, is_awaited: bool) -> bool:
        """Whether more is left."""
        self._is_admitted &= self._server.is_connected
        try:
            with self._store.using():
                member = Membership.of(self._store)
                streams = self._look(member)
                if self._take_notices(member):
                    return True
                is_left = self._deliver(member, streams) | self._take_envelopes(member, is_awaited)
        except BaseException:
            self._inbox.clear()
            raise
        if not is_left:
            self._level_at = time.monotonic()
        return is_left

    def _look(self, member: Membership) -> dict[str, Stream]:
        if not self._server.is_connected:
            self._server.streams()  # connecting would spoil the reading of its clock
        before, (streams, server_time), after = self._now(), self._server.streams(), self._now()
        if member.timebase.measure(before, server_time, after, self._outbox.stamps(member)):
            with self._store.writing():
                member.save(self._store)
        own = streams.get(self._log.robot)
        self._is_admitted &= bool(own and own.has_name and own.token in member.tokens)
        if not self._is_admitted or _rewound(member, streams):
            with self._batch():
                self._settle_id(member, streams)
                self._make_up_for_losses(member, streams)
                member.save(self._store)
            self._send(member, [], Notice())
            self._is_admitted, streams = True, self._server.streams()[0]
        others = {robot: stream for robot, stream in streams.items() if robot != self._log.robot}
        for robot, stream in list(others.items()):
            birth = stream.robot.birth
            if member.cursors.setdefault(robot, Cursor(birth=birth)).birth != birth:
                self._clock.problems.skip(f"robot {robot}", "another store has taken its name on the server")
                del others[robot]
        if (robots := sorted(stream.robot for stream in others.values())) != self._robots:
            with self._batch():
                self._merger.meet(robots)
            self._robots = robots
        self._streams = others
        return streams

    def _settle_id(self, member: Membership, streams: dict[str, Stream]) -> None:
        """Only the server can tell that a disk image is a copy. It gets an id of its own with a new name."""
        roster = self._log.roster
        self._log.check_file()
        member.robot = member.robot or roster.lineage()[0].id
        for robot in roster.lineage():
            if (stream := streams.get(robot.id)) and roster.own.name not in stream.robot.names:
                if stream.robot.birth != robot.birth:
                    roster.give_up(robot.id)
                    member.robot, member.sent = roster.own.id, 0
                elif robot == roster.own and member.is_overtaken_in(stream):
                    roster.fork(member.sent, stream.robot.names)
        if member.robot != (own := roster.own).id:
            places = {"envelope": member.head, "notice": member.head, "last_id": member.sent}
            member.cursors[member.robot] = Cursor(birth=own.birth, **places)
            member.tokens = [*member.tokens, ""]
            if member.robot not in streams:
                self._outbox.start_over(member)
            member.robot = own.id

    def _make_up_for_losses(self, member: Membership, streams: dict[str, Stream]) -> None:
        """A server that was restored lacks facts, and has forgotten ones again, whichever stream tells so."""
        own, rewound = streams.get(self._log.robot), _rewound(member, streams)
        token = own.token if own else ""
        is_behind = token not in member.tokens and not (own and member.is_overtaken_in(own))
        if is_behind:
            member.tokens = [token, *member.tokens]
        for robot in rewound:
            member.cursors[robot] = Cursor(birth=member.cursors[robot].birth)
        if is_behind or rewound:
            self._inbox.clear()
            self._outbox.start_over(member)

    def _take_notices(self, member: Membership) -> bool:
        """All as one, since a robot passes on what it withdrew without the request that says why."""
        notices: list[Notice] = []
        for robot, stream in self._streams.items():
            if (cursor := member.cursors[robot]).notice < stream.last_notice:
                with validating(f"a notice of robot {stream.robot.name}"):
                    notices += map(Notice.model_validate_json, self._server.notices(robot, cursor.notice))
                cursor.notice = stream.last_notice
        if notices:
            withdrawn = tuple({origin: None for notice in notices for origin in notice.withdrawn})
            with self._batch():
                tombstones = [each.inherited(self._log) for notice in notices for each in notice.tombstones]
                self._erasure.obey(tombstones, withdrawn, member.timebase)
                member.save(self._store)
            self._erasure.scrub()
        return bool(notices)

    def _deliver(self, member: Membership, streams: dict[str, Stream]) -> bool:
        with self._store.reading():
            delivery = self._outbox.next(member, streams)
        if delivery.envelopes or delivery.notice:
            self._send(member, delivery.envelopes, delivery.notice)
        if delivery.up_to > member.sent or delivery.notice or delivery.turns:
            with self._batch():
                self._outbox.acknowledge(delivery)
                self._merger.untie(member.sent, delivery.up_to)
                for envelope in delivery.envelopes:
                    if envelope.kind == Places.kind:
                        self._merger.follow_own_places(envelope.origin.id)
                member.sent = delivery.up_to
                member.save(self._store)
        self._sent += sum(envelope.kind != findings.KIND for envelope in delivery.envelopes)
        return delivery.is_partial

    def _send(self, member: Membership, envelopes: list[Envelope], notice: Notice) -> None:
        """The token and the facts are on disk first, so that a power cut cannot put the server ahead."""
        with self._store.writing():
            member.add_token()
            member.save(self._store)
        self._store.sync()
        member.head = self._server.deliver(self._log.roster.lineage(), member, envelopes, notice)
        with self._store.writing():
            member.tokens = member.tokens[-1:]
            member.save(self._store)

    def _take_envelopes(self, member: Membership, is_awaited: bool) -> bool:
        def is_behind() -> bool:
            return any(member.cursors[robot].envelope < each.head for robot, each in self._streams.items())

        if not is_behind():
            return False
        self._inbox.fill(
            self._streams, member.cursors, partial(self._server.envelopes, limit=PARCELS, size=BYTES)
        )
        stamps, received = [], 0
        with self._batch():
            deadline = time.monotonic() + (AWAITED_SLICE if is_awaited else SLICE)
            last = self._log.last_id()
            for envelope in self._inbox.drain(self._streams, member.cursors):
                stamps.append(envelope.stamp)
                try:
                    received += self._merger.take(envelope, member.timebase)
                except TagmemError as error:
                    self._clock.problems.skip(
                        f"robot {self._log.roster.name(envelope.origin.robot)}", str(error)
                    )
                if time.monotonic() > deadline:
                    break
            self._merger.untie(last, self._log.last_id())
            if stamps:
                self._erasure.screen(min(stamps), max(stamps), member.timebase)
            member.save(self._store)
        self._received += received
        return is_behind()

    def _now(self) -> float:
        reading = self._clock.read()
        return time.time() if reading is None else reading + self._clock.shift


def check_server(config: settings.Settings) -> None:
    """Raises TagmemError if it cannot be used, or would refuse the store that is yet to be made."""
    with closing(_server(config.fleet)) as server:
        server.streams()
        if not Path(config.db, FILE_NAME).expanduser().exists():
            server.try_to_join(Robot("new store", (config.robot or "new store",), birth=""))


def _rewound(member: Membership, streams: dict[str, Stream]) -> list[str]:
    """The streams that are shorter than what has been read of them."""
    read = {robot: max(cursor.envelope, cursor.notice) for robot, cursor in member.cursors.items()}
    return [robot for robot, stream in streams.items() if stream.head < read.get(robot, 0)]


def _server(config: settings.Fleet) -> "Server":
    with naming_extras():
        from tagmem_ros.fleet.server import Server

    return Server(config.url.get_secret_value())
