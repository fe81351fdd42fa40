"""Whether the stores of a fleet believe the same, whatever ids each has given to the facts."""

from collections.abc import Iterator
from hashlib import blake2b

from tagmem_ros.memory import Memory
from tagmem_ros.objects.instances import owned
from tagmem_ros.objects.observations import State
from tagmem_ros.store.detections import PER_FACT
from tagmem_ros.store.log import Origin


def beliefs_of(memory: Memory) -> Iterator[tuple[object, ...]]:
    """Each entry, state and rule, in order of time and in the fleet's terms. Clocks must agree."""
    db, own = memory.store.db, memory.log.roster.own.name
    with memory.store.reading():
        origins = {id: memory.log.origin(id) for (id,) in db.execute("SELECT id FROM facts")}

        def observation(id: int | None) -> tuple[Origin | None, int]:
            entry, number = divmod(id or 0, PER_FACT)
            return origins.get(entry), number

        for id, *entry in db.execute(
            "SELECT id, text, objects, room, surface FROM entries ORDER BY stamp, id"
        ):
            yield origins[id], *entry
        for state in map(
            State._make, db.execute(f"SELECT {', '.join(State._fields)} FROM states ORDER BY stamp, id")
        ):
            instance, robot = owned(state.instance)
            links = map(observation, (state.id, state.next, state.inside, *state.view_ids))
            said = (
                state.verb,
                state.arrives,
                state.status,
                state.name,
                state.mover,
                state.place,
                state.position,
            )
            trust = (
                state.source,
                state.confidence,
                state.absence,
                origins.get(state.entry),
                state.robot or own,
            )
            yield *links, *said, *trust, instance and (instance.partition("#")[0], robot or own)
        for each in memory.beliefs.directives.rules():
            yield origins[each.entry], each.rule.object, each.rule.room, each.rule.surface


def digest_of(memory: Memory) -> str:
    digest = blake2b(digest_size=16)
    for row in beliefs_of(memory):
        digest.update(repr(row).encode())
    return digest.hexdigest()
