"""How much a memory holds."""

from tagmem_ros.store.entries import Entries, tag
from tagmem_ros.store.log import Log
from tagmem_ros.store.records import Action, Chunk, Snapshot


def counts(log: Log, entries: Entries) -> dict[str, int]:
    """Actions and utterances are those that were reported. A model's are not among them."""
    utterances = entries.count(tag("act", "instruct")) - entries.count_guesses("instruct")
    return {
        "actions": log.count(Action) - utterances - entries.count_guesses(),
        "utterances": utterances,
        "snapshots": log.count(Snapshot) - log.thinned(),
        "chunks": log.count(Chunk),
    }
