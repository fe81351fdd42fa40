"""What the reader is given: notes and timelines, the likeliest pictures, and always some raw ones."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, zip_longest

from PIL import Image, ImageOps

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.entries import Entry, tag
from tagmem_ros.beliefs.hops import Place
from tagmem_ros.facts.log import Log
from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import plain
from tagmem_ros.language.queries import parse_query
from tagmem_ros.models.lexicon import Lexicon
from tagmem_ros.models.place_lists import PlaceLists, quoted
from tagmem_ros.read.answers import Answer, Box, FindRequest, Match, RecallRequest, Recollection, Timeline
from tagmem_ros.read.reader import Briefing, Exhibit
from tagmem_ros.read.recall import Recaller
from tagmem_ros.read.transcript import NO_MATCH, ago, line, transcript
from tagmem_ros.settings import Recall

RAW_SHARE = 4  # one picture in this many is chosen by time alone
EVENTS = 32
UTTERANCES = 8  # of the events
MAX_SURFACES = 300
CLOSE_UP = 256  # pixels
SURROUNDINGS = 0.4  # of a box's longer side, on each side of a close-up

_ABOUT_TASKS = re.compile(
    r"\b(how (many|often|far)|remain\w*|left to|to do|carry on|go on|continue|resume|progress|(un)?finish\w*"
    r"|tasks?|done|visit\w*|left off)\b",
    re.IGNORECASE,
)


class Briefer:
    """Call it inside `Store.reading`. Nothing in a briefing depends on ids, so the same episode gives the same one."""

    def __init__(
        self, log: Log, beliefs: Beliefs, recaller: Recaller, lexicon: Lexicon, budget: Recall
    ) -> None:
        self._log = log
        self._beliefs = beliefs
        self._entries = beliefs.entries
        self._recaller = recaller
        self._lexicon = lexicon
        self._budget = budget

    def recall(self, request: FindRequest, since: float, names: Sequence[str] = ()) -> Recollection:
        """`names` are what a model took the query to mean."""
        wanted = RecallRequest(query=request.query, tags=tuple(names), since=since, omit_images=True)
        return self._recaller.recall(wanted, self._lexicon.meant)

    def brief(self, request: FindRequest, since: float, recalled: Recollection, found: Answer) -> Briefing:
        """`found` is the answer without a model. Its pictures come first, but its verdict is not told."""
        now = self._log.newest()
        events = self._events(request, since)
        notes = [entry for entry in recalled.entries if entry not in events]
        parts = [] if recalled.matched or events else [NO_MATCH]
        if notes or recalled.timelines:
            parts.append(transcript(True, notes, _numbered(recalled.timelines), (), now))
        if events:
            parts.append(
                "\n".join(["Related events, oldest first:", *(_event(each, now) for each in events)])
            )
        candidates = found.matches + found.alternatives
        views = sorted(self._views(recalled, found, since), key=lambda view: view.stamp)
        exhibits = tuple(self._exhibit(view, candidates, now) for view in views)
        entries = tuple(
            entry.id for entry in sorted({*notes, *events}, key=lambda entry: (entry.stamp, entry.id))
        )
        return Briefing("\n\n".join(parts), exhibits, self._places(), entries)

    def _views(self, recalled: Recollection, found: Answer, since: float) -> list[Entry]:
        def pictured(matches: Iterable[Match]) -> list[Entry]:
            return self._entries.get(match.image_id for match in matches)

        budget = self._budget.max_images
        best = list(dict.fromkeys(pictured(found.matches)))
        told = self._recaller.views_of(recalled.timelines, ())
        turns = chain.from_iterable(zip_longest(told, pictured(found.alternatives)))
        noted = self._recaller.views_of((), recalled.entries[::-1] if recalled.matched else ())[:1]
        ranked = [view for view in dict.fromkeys([*best, *turns, *noted]) if view and view.stamp >= since]
        # Tags and scores can both be wrong, so even a long list of items leaves room for one raw picture.
        raw = max(min(budget // RAW_SHARE, budget - len(best)), budget > 1)
        chosen = ranked[: budget - raw]
        return chosen + self._recaller.spread((since, float("inf")), budget - len(chosen), chosen)

    def _exhibit(self, view: Entry, candidates: Iterable[Match], now: float) -> Exhibit:
        jpeg = self._log.image(view.id) or b""
        caption = f"{ago(now - view.stamp)}, {quoted(view.text)}"
        boxed = next((match for match in candidates if match.image_id == view.id and match.box), None)
        if boxed and boxed.box:
            jpeg = _with_close_up(jpeg, boxed.box)
            guess = f"{plain(boxed.object)} {Place(*map(plain, boxed.place))}"
            caption += f" Beside it is a close-up of what may or may not be the {guess}."
        return Exhibit(view.id, caption, jpeg)

    def _events(self, request: FindRequest, since: float) -> list[Entry]:
        """Only for rules and tasks: on other questions, such a list makes readers confuse twins."""
        if (request.when or parse_query(request.query, self._beliefs.vocabulary.is_name).when) == "belongs":
            verbs = ["place"]
        elif _ABOUT_TASKS.search(request.query):
            verbs = ["press", "place", "navigate"]
        else:
            return []
        said = self._latest("instruct", since, UTTERANCES)
        groups = [self._latest(verb, since, 4 * EVENTS if verb == "navigate" else EVENTS) for verb in verbs]
        if "navigate" in verbs:
            groups[-1] = [next(stay) for _, stay in groupby(groups[-1], key=lambda arrival: arrival.room)]
        deeds = [deed for deed in chain.from_iterable(zip_longest(*groups)) if deed]
        return sorted([*said, *deeds][:EVENTS], key=lambda entry: (entry.stamp, entry.id))

    def _latest(self, verb: str, since: float, limit: int) -> list[Entry]:
        return self._entries.tagged(tag("act", verb), since, float("inf"), limit)

    def _places(self) -> PlaceLists:
        """Those of the places file and of the robot's reports. A model's own names count only if there are no others."""
        listed = PlaceLists.of(self._beliefs.whereabouts.places)
        met = self._entries.places(MAX_SURFACES, by_model=False)
        lists = listed.extended(
            (place.room for place in met),
            ((p.surface, p.room) for p in met if p.room and not is_portable(p.surface)),
        )
        if listed.surfaces:
            return lists
        met += self._entries.places(MAX_SURFACES, by_model=True)
        return lists.extended((place.room for place in met), ((place.surface, place.room) for place in met))


def _numbered(timelines: Sequence[Timeline]) -> list[Timeline]:
    return [
        timeline._replace(
            instance=f"{number}, by a model" if timeline.hops[-1].source == "model" else str(number)
        )
        for number, timeline in enumerate(timelines, start=1)
    ]


def _event(entry: Entry, now: float) -> str:
    """Tags alone say enough, unless it is an utterance or a deed that did not succeed."""
    is_plain = entry.verb != "instruct" and not re.match(
        r"(\w+ )?(failed|started) to ", entry.text, re.IGNORECASE
    )
    return line(entry._replace(text=""), now).replace('""  ', "", 1) if is_plain else line(entry, now)


def _with_close_up(jpeg: bytes, box: Box) -> bytes:
    frame = Image.open(io.BytesIO(jpeg))
    reach = max(box.width, box.height) * (0.5 + SURROUNDINGS)
    x, y = box.x + box.width / 2, box.y + box.height / 2
    around = (max(x - reach, 0), max(y - reach, 0), min(x + reach, frame.width), min(y + reach, frame.height))
    sheet = Image.new("RGB", (frame.width + CLOSE_UP + 8, max(frame.height, CLOSE_UP)), "white")
    sheet.paste(frame)
    sheet.paste(ImageOps.contain(frame.crop(around), (CLOSE_UP, CLOSE_UP)), (frame.width + 8, 0))
    encoded = io.BytesIO()
    sheet.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()
