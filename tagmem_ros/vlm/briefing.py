"""What the reader is given: notes and timelines, the likeliest pictures, and always some raw ones."""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, zip_longest

from PIL import Image, ImageOps

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.language.lexicon import is_portable
from tagmem_ros.language.names import name_key, plain
from tagmem_ros.language.place_lists import PlaceLists, quoted
from tagmem_ros.language.queries import parse_query
from tagmem_ros.language.thesaurus import Thesaurus
from tagmem_ros.language.transcript import NO_MATCH, ago, line, transcript
from tagmem_ros.places.place import Place
from tagmem_ros.query.answers import Answer, Box, FindRequest, Match, RecallRequest, Recollection, Timeline
from tagmem_ros.query.recall import Recaller
from tagmem_ros.settings import Settings
from tagmem_ros.store.entries import Entry, in_order, tag
from tagmem_ros.store.log import Log
from tagmem_ros.tasks.progress import progress
from tagmem_ros.tasks.rules import standing_rules
from tagmem_ros.vlm.reader import Briefing, Exhibit

RAW_SHARE = 4  # one picture in this many is chosen by time alone
EVENTS = 32
UTTERANCES = 8  # of the events
MAX_RULES = 20
MAX_SURFACES = 300
CLOSE_UP = 256  # pixels
SURROUNDINGS = 0.4  # of a box's longer side, on each side of a close-up

_STARTED = re.compile(r"(\w+ )?started to ", re.IGNORECASE)
_FAILED = re.compile(r"(\w+ )?failed to ", re.IGNORECASE)
_ABOUT_TASKS = re.compile(
    r"\b(how (many|often|far)|remain\w*|left to|to do|carry on|go on|continue|resume|progress|(un)?finish\w*"
    r"|tasks?|done|visit\w*|left off)\b",
    re.IGNORECASE,
)


class Briefer:
    """Call it inside `Store.reading`. No id is shown, so that an episode always gives the same prompt."""

    def __init__(
        self, log: Log, beliefs: Beliefs, recaller: Recaller, thesaurus: Thesaurus, settings: Settings
    ) -> None:
        self._log = log
        self._beliefs = beliefs
        self._entries = beliefs.entries
        self._recaller = recaller
        self._thesaurus = thesaurus
        self._budget = settings.recall
        self._settings = settings

    def recall(self, request: FindRequest, since: float, names: Sequence[str] = ()) -> Recollection:
        """`names` are what a model took the query to mean."""
        wanted = RecallRequest(query=request.query, tags=tuple(names), since=since, omit_images=True)
        return self._recaller.recall(wanted, self._thesaurus.meant)

    def brief(self, request: FindRequest, since: float, recalled: Recollection, found: Answer) -> Briefing:
        """`found` is the answer without a model. Its pictures come first, but its verdict is not told."""
        now = self._recaller.now()
        conclusions, events = self._background(request, since, now)
        notes = [entry for entry in recalled.entries if entry not in events]
        timelines = _numbered(recalled.timelines)
        header = [] if recalled.matched or events else [NO_MATCH]
        names = {name_key(timeline.object) for timeline in timelines}
        while (
            len(text := _text(header + conclusions, notes, timelines, events, now))
            > self._budget.max_characters
        ):
            if notes:  # those on other things go first, oldest first
                notes.remove(min(notes, key=lambda note: not names.isdisjoint(map(name_key, note.objects))))
            elif events or timelines:
                (events or timelines).pop(0 if events else -1)
            else:
                break
        views = sorted(self._views(recalled, found, since), key=lambda view: view.stamp)
        exhibits = tuple(self._exhibit(view, found.matches + found.alternatives, now) for view in views)
        entries = tuple(entry.id for entry in in_order([*notes, *events]))
        return Briefing(text[: self._budget.max_characters], exhibits, self._places(), entries)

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
        arrivals = self._entries.tagged(tag("act", "navigate"), 0, view.stamp, 1, own=True)
        for arrival in () if view.room or view.robot else arrivals:
            caption += (
                f" By a model, it is in the {plain(arrival.room)}." if arrival.source == "model" else ""
            )
        boxed = next((match for match in candidates if match.image_id == view.id and match.box), None)
        if boxed and boxed.box:
            jpeg = _with_close_up(jpeg, boxed.box)
            guess = f"{plain(boxed.object)} {Place(*map(plain, boxed.place))}"
            caption += f" Beside it is a close-up of what may or may not be the {guess}."
        return Exhibit(view.id, caption, jpeg)

    def _background(self, request: FindRequest, since: float, now: float) -> tuple[list[str], list[Entry]]:
        """What the memory concludes about rules or tasks, and the events behind that, repeats kept.

        Other questions get none of it, since such a list makes readers confuse twins.
        """
        if (request.when or parse_query(request.query, self._beliefs.vocabulary.is_name).when) == "belongs":
            rules = [each.rule for each in standing_rules(self._beliefs.directives) if each.stamp >= since]
            said = [f"{plain(rule.object)}: {Place(plain(rule.room), plain(rule.surface))}" for rule in rules]
            conclusions = [f"Rules in force: {quoted(said[-MAX_RULES:])}"] if said else []
            return conclusions, self._events(("place",), since, own=False)
        if _ABOUT_TASKS.search(request.query):
            tasks = self._beliefs.tasks.progress(now, self._settings, self._thesaurus.meant)
            conclusions = (
                [f"By the memory's own count: {quoted(progress(tasks, '').message)}"] if tasks else []
            )
            return conclusions, self._events(("press", "place", "navigate"), since, own=True)
        return [], []

    def _events(self, verbs: Sequence[str], since: float, *, own: bool) -> list[Entry]:
        """The latest utterances, then actions on what they name, then each verb's latest in turn."""
        said = self._entries.tagged(tag("act", "instruct"), since, float("inf"), UTTERANCES, own=own)
        named = {name_key(name) for utterance in said for name in utterance.objects}
        groups = []
        for verb in verbs:
            actions = self._entries.tagged(tag("act", verb), since, float("inf"), 4 * EVENTS, own=own)
            actions = [action for action in actions if not _STARTED.match(action.text)]
            is_tour = verb == "navigate"  # of which one arrival in each room is enough
            groups.append(
                [next(stay) for _, stay in groupby(actions, lambda action: action.room)]
                if is_tour
                else actions
            )
        actions = [action for action in chain.from_iterable(zip_longest(*groups)) if action]
        actions.sort(key=lambda action: named.isdisjoint(map(name_key, action.objects)))
        return in_order([*said, *actions][:EVENTS])

    def _places(self) -> PlaceLists:
        """Those of the places file and the robot's reports. A model's names count only for want of a file."""
        listed = PlaceLists.of(self._beliefs.maps.places)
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


def _text(
    opening: list[str],
    notes: Sequence[Entry],
    timelines: Sequence[Timeline],
    events: Sequence[Entry],
    now: float,
) -> str:
    parts = [*opening, transcript(True, notes, timelines, (), now)] if notes or timelines else [*opening]
    if events:
        parts.append("\n".join(["Related events, oldest first:", *(_event(event, now) for event in events)]))
    return "\n\n".join(parts)


def _event(entry: Entry, now: float) -> str:
    """Tags alone say enough, unless it is an utterance or a failure."""
    if entry.verb == "instruct" or _FAILED.match(entry.text):
        return line(entry, now)
    return line(entry._replace(text=""), now).replace('""  ', "", 1)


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
