"""A writer that is wrong all the time, with the house's own names: `StandIn(default=babble)`."""

import json
import random
import re

from tagmem_ros.perception.models.household import THINGS


def babble(request):
    if not request.wants("seen"):
        return {"kind": "task", "english": "Fine."} if request.wants("kind") else {}
    chance = random.Random(b"".join(request.images))
    listed = json.loads(re.search(r"^Surfaces: (.*)", request.text, re.MULTILINE)[1])
    places = [(room, surface) for room, surfaces in listed.items() for surface in surfaces]
    # It copies from its prompt, as small models do, so it is wrong about the very things that matter.
    copied = re.findall(r"(?:up|Put|put|press|Pressed) the ([a-z ]+?) (?:from|on|at) ", request.text)
    names = copied * 20 + [names[0] for names in THINGS]

    def somewhere():
        room, surface = chance.choice(places)
        return {"picture": chance.randint(1, len(request.images)), "room": room, "surface": surface}

    verbs, actors = ["pick", "place", "press"], ["robot", "person"]
    return {
        "seen": [somewhere() | {"objects": chance.choices(names, k=4)} for _ in range(3)],
        "done": [
            somewhere()
            | {"verb": chance.choice(verbs), "object": chance.choice(names), "by": chance.choice(actors)}
            for _ in range(3)
        ],
    }
