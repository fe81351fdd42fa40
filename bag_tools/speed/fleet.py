"""A fleet on a real PostgreSQL server, while robots and the server are killed and connections are cut."""

import math
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from statistics import harmonic_mean

from bag_tools.speed.chores import HOUSE
from bag_tools.speed.crew import ROBOTS, Crowd, Member, dealt, lagging
from bag_tools.speed.figures import Bench, Figure, Figures
from bag_tools.speed.postgres import Postgres
from bag_tools.speed.stores import PLAIN, scratch
from tagmem_ros.errors import TagmemError
from tagmem_ros.memory import Action, Memory

FACTS = 1_000_000
WAVE = 2000  # facts of the whole fleet between two exchanges
MISHAPS = ("robots killed", "connections cut", "robots killed", "servers killed")
ROUNDS = 3  # of those, spread evenly over the work
STALLED = 600.0  # seconds without progress


def fleet(bench: Bench) -> Figures:
    """Each of the robots records its share and takes in all the others', so each derives every fact."""
    total, shares = bench.size(FACTS), defaultdict(list)
    for robot, action in dealt(total):
        shares[robot].append(action)
    with Postgres() as server, scratch(bench.work) as folder:
        members = [Member(folder / f"r{n}", server.url(), shares[n], total) for n in range(ROBOTS)]
        yield from _suffer(server, members, total)


def one_robot(bench: Bench) -> Figures:
    """One robot records its share and takes in the rest, which comes late. The others only deliver."""
    total, rates = bench.size(FACTS), []
    actions, size = lagging(total), min(WAVE, math.ceil(total / 10))
    with (
        Postgres() as server,
        scratch(bench.work) as folder,
        closing(Crowd(server.url())) as others,
        Memory(folder, PLAIN.updated({"fleet.url": server.url()}), places=HOUSE) as memory,
    ):
        while wave := list(islice(actions, size)):
            started = time.process_time()
            memory.record(*(action for robot, action in wave if robot == 0))
            delivering = time.thread_time()
            others.deliver(each for each in wave if each[0] != 0)
            started += time.thread_time() - delivering
            memory.exchange()
            rates.append(len(wave) / (time.process_time() - started))
        yield Figure("facts", memory.log.count(Action))
    tenth = math.ceil(len(rates) / 10)
    # The first tenth has the start-up, and in it the others' lags are still growing.
    for name, part in (("second", rates[tenth : 2 * tenth]), ("last", rates[-tenth:])):
        yield Figure(f"the {name} tenth", harmonic_mean(part or rates), "facts a CPU second")


def catch_up(bench: Bench) -> Figures:
    """The robots only deliver, with no stores of their own. Two new stores then take it all in."""
    total = bench.size(FACTS)
    with Postgres() as server, scratch(bench.work) as folder:
        started = time.perf_counter()
        kills = _deliver(server, total)
        yield Figure("deliveries, one at a time", total / (time.perf_counter() - started), "facts a second")
        yield Figure("servers killed during deliveries", kills)
        rows, size = server.query(
            server.url(), "SELECT count(*), pg_total_relation_size('tagmem.parcels') FROM tagmem.parcels"
        )[0]
        yield Figure("facts on the server", rows)
        yield Figure("the server's disk", size / rows, "bytes a fact")
        yield from _suffer(server, [Member(folder / name, server.url(), [], total) for name in "ab"], total)


def _deliver(server: Postgres, total: int) -> int:
    """Gives the number of kills. After each, the last delivery is sent again, as if its reply were lost."""
    actions, sent, kills = dealt(total), 0, 0
    with closing(Crowd(server.url())) as crowd:
        while wave := list(islice(actions, ROBOTS * 500)):
            crowd.deliver(wave)
            if (sent := sent + len(wave)) * ROUNDS > kills * total:
                server.restart()
                crowd.repeat()
                kills += 1
    return kills


def _suffer(server: Postgres, members: list[Member], total: int) -> Figures:
    chance, mishaps = random.Random(0), Counter[str]()
    plan, started = list(MISHAPS * ROUNDS), time.perf_counter()
    processes = [member.start() for member in members]
    try:
        for done in _progress(members, total, lambda: any(each.is_alive() for each in processes)):
            if plan and done * (len(MISHAPS) * ROUNDS + 2) > mishaps.total() + 1:
                mishaps[mishap := plan.pop(0)] += 1
                if mishap == "connections cut":
                    server.cut_connections()
                elif mishap == "servers killed":
                    server.restart()
                else:
                    victim = chance.randrange(len(members))
                    processes[victim].kill()
                    processes[victim].join()
                    processes[victim] = members[victim].start()
    finally:
        for process in processes:
            process.kill()
    seconds, results = time.perf_counter() - started, [member.result() for member in members]
    yield from (Figure(name, count) for name, count in mishaps.items())
    yield Figure("stores", len(members))
    yield Figure("facts", total)
    yield Figure("lost", sum(each.lost + total - each.distinct for each in results))
    yield Figure("doubled", sum(each.actions - each.distinct for each in results))
    yield Figure("different sets of beliefs", len({each.digest for each in results}))
    yield Figure("each store, mishaps included", total / seconds, "facts a second")
    yield Figure(
        "each store, by its CPU time", total * len(members) / sum(r.cpu for r in results), "facts a second"
    )


def _progress(members: list[Member], total: int, is_running: Callable[[], bool]) -> Iterator[float]:
    """The share of the work that is done, now and then."""
    last, since = -1, time.monotonic()
    while is_running():
        held = sum(member.held for member in members)
        if held > last:
            last, since = held, time.monotonic()
        elif time.monotonic() > since + STALLED:
            raise TagmemError(f"the fleet has made no progress for {STALLED:.0f} s")
        yield held / (total * len(members))
        time.sleep(0.05)
