"""Recall: the entries, timelines and pictures that bear on a question, within a budget."""

from collections.abc import Iterable, Sequence
from itertools import islice, takewhile
from typing import cast

from tagmem_ros.beliefs.beliefs import Beliefs
from tagmem_ros.beliefs.entries import Entry, Facet, in_order, tag
from tagmem_ros.beliefs.observations import Place
from tagmem_ros.beliefs.states import MAX_TWINS
from tagmem_ros.beliefs.vocabulary import Synonyms
from tagmem_ros.errors import TagmemError
from tagmem_ros.facts.log import Log
from tagmem_ros.language import verbs
from tagmem_ros.language.names import plain
from tagmem_ros.language.phrases import clauses
from tagmem_ros.language.queries import parse_query
from tagmem_ros.read.answers import Picture, RecallRequest, Recollection, Timeline
from tagmem_ros.read.evidence import Evidence
from tagmem_ros.read.linking import LIKELY, Candidate
from tagmem_ros.read.search import Search
from tagmem_ros.read.transcript import transcript
from tagmem_ros.settings import Recall

WEIGHTS = {"obj": 4, "word": 3, "surf": 2, "room": 1, "act": 0.5}
NEWEST = 200  # entries looked at for each tag, beyond the budget
TIMELINES = 8
HOPS = 8
SOUGHT = 4  # things of a query that are looked for by sight

_NAMED: tuple[Facet, ...] = ("obj", "surf", "room")


class Recaller:
    def __init__(self, log: Log, beliefs: Beliefs, search: Search, settings: Recall) -> None:
        self._search = search
        self._log = log
        self._beliefs = beliefs
        self._entries = beliefs.entries
        self._evidence = Evidence(log, beliefs)
        self._settings = settings

    def recall(self, request: RecallRequest, synonyms: Synonyms | None = None) -> Recollection:
        span = (request.since, request.until or float("inf"))
        if span[0] > span[1]:
            raise TagmemError("recall: `since` is after `until`")
        max_texts = request.max_texts or self._settings.max_texts
        max_images = request.max_images or self._settings.max_images
        tags = self._query_tags(request.query, synonyms)
        for written in request.tags:
            tags |= self._written_tags(written)
        hits = self._ranked(tags, span, max_texts)
        direct = [entry for entry in hits if entry.kind == "text"][:max_texts]
        if hits:
            linked = {tag: name for entry in direct for tag, name in entry.tags.items() if tag not in tags}
            near = self._ranked(
                [tag for tag in linked if not tag.startswith(("act=", "word="))], span, max_texts
            )
            texts = _first(max_texts, direct, [entry for entry in near if entry.kind == "text"])
        else:
            texts = self._entries.latest("text", *span, limit=max_texts)
        timelines = self._timelines(self._objects(request, tags), span)
        views = _first(
            max_images,
            self.views_of(timelines, direct),
            [entry for entry in hits if entry.kind == "image"][: (max_images + 1) // 2],
            [] if hits else self._entries.latest("image", *span, limit=max_images // 4),
            within=span,
        )
        views += self.spread(span, max_images - len(views), views)
        matched = bool(hits or timelines) or not (request.query or request.tags)
        texts, views = in_order(texts), in_order(views)
        pictures = [
            Picture(view, None if request.omit_images else self._log.image(view.id)) for view in views
        ]
        text = transcript(matched, texts, timelines, views, self._log.newest())
        return Recollection(matched, tuple(texts), tuple(pictures), tuple(timelines), text)

    def _query_tags(self, query: str, synonyms: Synonyms | None) -> dict[str, str]:
        """The stored tags that a query speaks of, each with its name."""
        vocabulary = self._beliefs.vocabulary
        tags: dict[str, str] = {}
        for clause in clauses(query, vocabulary.is_name):
            for phrase in clause.phrases:
                tags |= self._name_tags(phrase.text, synonyms)
                tags |= {tag("word", word): word for word in phrase.words}
            # Any question says "find" or "put". Such a verb only counts when nothing else is named.
            if clause.verb and (not clause.phrases or not verbs.meaning(clause.verb)):
                tags[tag("act", clause.verb)] = clause.verb
        return tags

    def _name_tags(self, phrase: str, synonyms: Synonyms | None = None) -> dict[str, str]:
        meanings = {facet: self._beliefs.vocabulary.meaning(phrase, facet) for facet in _NAMED}
        if synonyms and not any(meaning.names for meaning in meanings.values()):
            meanings["obj"] = self._beliefs.vocabulary.meaning(phrase, "obj", synonyms)
        return {
            tag(facet, name): name for facet, found in meanings.items() for name in found.names + found.wider
        }

    def _written_tags(self, written: str) -> dict[str, str]:
        facet, _, name = (part.strip() for part in written.rpartition("="))
        if not facet:
            return self._name_tags(name) | {tag("act", name): name, tag("word", name): name}
        if facet.lower() not in WEIGHTS:
            raise TagmemError(f"recall: the tag {written!r} must start with obj=, act=, room= or surf=")
        return {tag(cast(Facet, facet.lower()), name): plain(name)}

    def _ranked(self, tags: Iterable[str], span: tuple[float, float], budget: int) -> list[Entry]:
        """The entries with any of the tags, by how many and how telling; then reports, then the newest."""
        scores: dict[Entry, float] = {}
        for name in tags:
            for entry in self._entries.tagged(name, *span, limit=NEWEST + budget):
                scores[entry] = scores.get(entry, 0) + WEIGHTS[name.partition("=")[0]]
        return sorted(scores, key=lambda e: (scores[e], e.source != "model", e.stamp, e.id), reverse=True)

    def _objects(self, request: RecallRequest, tags: dict[str, str]) -> list[Candidate]:
        """The tracks of the names among the tags, and of what looks like the things in the query."""
        if found := self._search.of_instance(request.query):
            return list(map(self._search.followed, found))
        vocabulary = self._beliefs.vocabulary
        asked = [item.name for item in parse_query(request.query, vocabulary.is_name).items]
        asked += [
            name
            for facet, _, name in (each.rpartition("=") for each in request.tags)
            if facet.strip().lower() in ("", "obj")
        ]
        things = [
            name for name in asked if not (vocabulary.has("room", name) or vocabulary.has("surf", name))
        ]
        objects: dict[str, Candidate] = {}
        for name in dict.fromkeys(
            [*things[:SOUGHT], *(name for key, name in tags.items() if key.startswith("obj="))]
        ):
            named = self._search.named(name, MAX_TWINS)
            for each in (
                self._search.with_sight(named, name) if name in things else self._search.linked(named)
            ):
                if each.named == 1 or each.looks >= LIKELY:
                    objects.setdefault(f"{each.track.parts[-1].id}", each)
        return list(objects.values())

    def _timelines(self, objects: list[Candidate], span: tuple[float, float]) -> list[Timeline]:
        """Reported ones first, and then the latest."""
        timelines = []
        for each in sorted(
            objects, key=lambda o: (o.is_reported, not o.named, o.track.now.state.told), reverse=True
        ):
            past = list(
                takewhile(
                    lambda hop: hop.until >= span[0] and max(hop.stamp, hop.state.seen) >= span[0],
                    islice(each.track.hops(span[1]), HOPS),
                )
            )
            if past:
                timelines.append(
                    Timeline(each.name, each.track.instance, tuple(reversed(past)), each.track.previous)
                )
            if len(timelines) == TIMELINES:
                break
        return timelines

    def views_of(self, timelines: Sequence[Timeline], texts: Sequence[Entry]) -> list[Entry]:
        """Each object's latest hop comes first, then the hop before, and so on."""
        hops = [t.hops[-back] for back in range(1, HOPS + 1) for t in timelines if back <= len(t.hops)]
        views = list(map(self._evidence.picture_of, hops))
        views += [self._evidence.snapshot_for(e.verb, e.stamp, Place(e.room, e.surface)) for e in texts]
        return list(filter(None, views))

    def spread(self, span: tuple[float, float], count: int, taken: Sequence[Entry]) -> list[Entry]:
        """More snapshots, as evenly spaced over time as there are any."""
        first, last = (
            self._entries.earliest("image", *span, limit=1),
            self._entries.latest("image", *span, limit=1),
        )
        chosen: list[Entry] = []
        for slot in range(count if first else 0):
            stamp = first[0].stamp + (last[0].stamp - first[0].stamp) * (slot + 0.5) / count
            reach = len(taken) + len(chosen) + 1
            near = self._entries.latest("image", span[0], stamp, reach) + self._entries.earliest(
                "image", stamp, span[1], reach
            )
            free = [
                (abs(view.stamp - stamp), view) for view in near if view not in taken and view not in chosen
            ]
            chosen += [min(free)[1]] if free else []
        return chosen


def _first(
    count: int, *groups: Iterable[Entry], within: tuple[float, float] = (0, float("inf"))
) -> list[Entry]:
    entries = (entry for group in groups for entry in group if within[0] <= entry.stamp <= within[1])
    return list(dict.fromkeys(entries))[:count]
