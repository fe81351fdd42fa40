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
    copied = json.loads(re.search(r"^Known names: (.*)", request.text, re.MULTILINE)[1])
    names = copied * 20 + [names[0] for names in THINGS]

    def thing():
        box, placed = chance.randint(0, 6), chance.random() < 0.3
        return {"name": chance.choice(names), "box": box, "sure": "sure", "placed": placed}

    def picture(number):
        room, surface = chance.choice(places)
        things = {"things": [thing() for _ in range(4)], "taken": chance.choices(names)}
        furniture = [{"name": surface, "letter": "A", "sure": "sure", "whole": True} | things]
        by_person = chance.random() < 0.5
        return {
            "picture": number,
            "room": room,
            "sure": "sure",
            "furniture": furniture,
            "by_person": by_person,
        }

    return {"seen": [picture(number + 1) for number in range(len(request.images))]}
