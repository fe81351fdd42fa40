"""Recall: the entries, timelines and pictures that bear on a question, within a budget."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile
from typing import NamedTuple, cast

from tagmem_ros.beliefs import Beliefs
from tagmem_ros.errors import TagmemError
from tagmem_ros.language.clauses import clauses
from tagmem_ros.language.heads import stem
from tagmem_ros.language.lexicon import content_words
from tagmem_ros.language.meanings import Synonyms, meaning_among
from tagmem_ros.language.names import plain
from tagmem_ros.language.queries import parse_query
from tagmem_ros.language.transcript import transcript
from tagmem_ros.objects.candidates import LIKELY, Candidate, distinct
from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.states import MAX_TWINS
from tagmem_ros.places.place import Place
from tagmem_ros.queries import Query
from tagmem_ros.query.answers import Picture, RecallRequest, Recollection, Timeline
from tagmem_ros.query.evidence import Evidence
from tagmem_ros.settings import Recall
from tagmem_ros.store.entries import Entry, Facet, in_order, tag
from tagmem_ros.store.log import Log

WEIGHTS = {"obj": 4, "word": 3, "surf": 2, "room": 1, "act": 0.5}
NEWEST = 200  # entries looked at for each tag, beyond the budget
TIMELINES = 8
HOPS = 8
CROWD = 16  # names that one phrase stands for, beyond the budget
SOUGHT = 4  # things of a query that are looked for by sight

_PLACES: tuple[Facet, ...] = ("surf", "room")
_NAMED: tuple[Facet, ...] = ("obj", *_PLACES)


class _Scope(NamedTuple):
    span: tuple[float, float]
    budget: int  # of text entries
    synonyms: Synonyms | None


class Recaller:
    def __init__(
        self, log: Log, beliefs: Beliefs, identifier: Identifier, now: Callable[[], float], settings: Recall
    ) -> None:
        self.now = now
        self._identifier = identifier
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
        scope = _Scope(span, max_texts, synonyms)
        tags = self._query_tags(request.query, scope)
        for written in request.tags:
            tags |= self._written_tags(written, scope)
        hits = self._ranked(tags, scope)
        direct = [entry for entry in hits if entry.kind == "text"][:max_texts]
        if hits:
            linked = dict.fromkeys(tag for entry in direct for tag in entry.tags if tag not in tags)
            named = [tag for tag in linked if not tag.startswith(("act=", "word="))]
            near = [entry for entry in self._ranked(named, scope) if entry.kind == "text"]
            texts = _first(max_texts, direct + near)
            images = [entry for entry in hits if entry.kind == "image"][: (max_images + 1) // 2]
        else:
            texts = self._entries.latest("text", *span, limit=max_texts)
            images = self._entries.latest("image", *span, limit=max_images // 4)
        timelines = self._timelines(self._objects(request, tags, scope), span)
        views = self._views_of(timelines, direct) + list(filter(self._entries.has_picture, images))
        views = _first(max_images, (view for view in views if span[0] <= view.stamp <= span[1]))
        views += self.spread(span, max_images - len(views), views)
        matched = bool(hits or timelines) or not (request.query or request.tags)
        texts, views = in_order(texts), in_order(views)
        pictures = [
            Picture(view, None if request.omit_images else self._log.image(view.id)) for view in views
        ]
        text = transcript(matched, texts, timelines, views, self.now())
        return Recollection(matched, tuple(texts), tuple(pictures), tuple(timelines), text)

    def about(self, query: Query, since: float, synonyms: Synonyms) -> list[Entry]:
        """The notes on a query's things, the most telling first. An open question may get the latest ones."""
        scope = _Scope((since, float("inf")), self._settings.max_texts, synonyms)
        tags = self._query_tags(query.text, scope) if query.asks == "other" else {}
        for name in [item.name for item in query.items] or [each.name for each in query.landmarks]:
            tags |= self._name_tags(name, scope) | {tag("word", name.rpartition(" ")[2]): name}
        hits = [entry for entry in self._ranked(tags, scope) if entry.kind == "text"]
        return (
            hits if hits or query.asks != "other" else self._entries.latest("text", *scope.span, scope.budget)
        )

    def _query_tags(self, query: str, scope: _Scope) -> dict[str, str]:
        """The stored tags that a query speaks of, each with its name."""
        vocabulary = self._beliefs.vocabulary
        tags: dict[str, str] = {}
        said = plain(query).split()
        for run in (" ".join(said[at : at + size]) for size in (2, 3) for at in range(len(said))):
            tags |= self._name_tags(run, scope) if vocabulary.is_name(run) else {}
        for phrase in (each for clause in clauses(query, vocabulary.is_name) for each in clause.phrases):
            if phrase.role == "verb":
                tags[tag("act", phrase.text)] = phrase.text
            else:
                tags |= self._name_tags(phrase.text, scope)
        tags |= {tag("word", word): word for word in content_words(query)}
        return tags

    def _name_tags(self, phrase: str, scope: _Scope) -> dict[str, str]:
        meaning, most = self._beliefs.vocabulary.meaning, CROWD + scope.budget
        meanings = {facet: meaning(phrase, facet, limit=most) for facet in _NAMED}
        if scope.synonyms and not any(each.names for each in meanings.values()):
            meanings["obj"] = meaning(phrase, "obj", scope.synonyms)
        names = {facet: (each.names + each.wider)[:most] for facet, each in meanings.items()}
        names["obj"] = self._crowd(phrase, scope) or names["obj"]
        return {tag(facet, name): name for facet in names for name in names[facet]}

    def _crowd(self, phrase: str, scope: _Scope) -> tuple[str, ...]:
        """If a phrase means more names than are read, such as a thousand cartons: those last told of."""
        most = CROWD + scope.budget
        some = self._beliefs.vocabulary.meaning(phrase, limit=most)
        if len(some.names + some.wider) < most:
            return ()
        told = self._entries.naming(stem(phrase), *scope.span, NEWEST + most)
        latest = meaning_among(
            phrase, [*dict.fromkeys(plain(name) for each in told for name in each.objects)]
        )
        return tuple(dict.fromkeys(latest.names + latest.wider + some.names + some.wider))[:most]

    def _written_tags(self, written: str, scope: _Scope) -> dict[str, str]:
        facet, _, name = (part.strip() for part in written.rpartition("="))
        if not facet:
            return self._name_tags(name, scope._replace(synonyms=None)) | {
                tag("act", name): name,
                tag("word", name): name,
            }
        if facet.lower() not in WEIGHTS:
            raise TagmemError(f"recall: the tag {written!r} must start with obj=, act=, room= or surf=")
        return {tag(cast(Facet, facet.lower()), name): plain(name)}

    def _ranked(self, tags: Iterable[str], scope: _Scope) -> list[Entry]:
        """The entries with any of the tags, by how many and how telling; then reports, then the newest."""
        scores: dict[Entry, float] = {}
        for name in tags:
            for entry in self._entries.tagged(name, *scope.span, limit=NEWEST + scope.budget):
                scores[entry] = scores.get(entry, 0) + WEIGHTS[name.partition("=")[0]]
        return sorted(scores, key=lambda e: (scores[e], e.source != "model", e.stamp, e.id), reverse=True)

    def _objects(self, request: RecallRequest, tags: dict[str, str], scope: _Scope) -> list[Candidate]:
        """The tracks of the names among the tags, and of what looks like the things in the query."""
        if found := self._identifier.of_instance(request.query):
            return found
        vocabulary = self._beliefs.vocabulary
        asked = [item.name for item in parse_query(request.query, vocabulary.is_name).items]
        written = (each.rpartition("=") for each in request.tags)
        asked += [name for facet, _, name in written if facet.strip().lower() in ("", "obj")]
        things = [name for name in asked if not any(vocabulary.has(facet, name) for facet in _PLACES)]
        tagged = [name for key, name in tags.items() if key.startswith("obj=")]
        objects: dict[int, Candidate] = {}
        for name in dict.fromkeys(things[:SOUGHT] + tagged):
            names = (name in things and self._crowd(name, scope)) or [name]
            named = [each for one in names for each in self._identifier.named(one, MAX_TWINS)]
            found = self._identifier.with_sight(named, name) if name in things else distinct(named)
            for each in found:
                if each.named == 1 or each.chance >= LIKELY:
                    objects.setdefault(each.track.state.id, each)
        return list(objects.values())

    def _timelines(self, objects: list[Candidate], span: tuple[float, float]) -> list[Timeline]:
        """Reported ones first, and then the latest."""
        timelines = []
        objects.sort(
            key=lambda o: (bool(o.named) and bool(o.track.name), not o.named, o.track.now.state.told),
            reverse=True,
        )
        for each in objects:
            hops = islice(each.track.hops(span[1]), HOPS)
            if past := tuple(takewhile(lambda hop: min(hop.until, hop.last_known) >= span[0], hops)):
                timelines.append(Timeline(each.name, each.track.instance, past[::-1], each.track.previous))
            if len(timelines) == TIMELINES:
                break
        return timelines

    def _views_of(self, timelines: Sequence[Timeline], texts: Sequence[Entry]) -> list[Entry]:
        """Each object's latest hop comes first, then the hop before, and so on."""
        hops = [t.hops[-back] for back in range(1, HOPS + 1) for t in timelines if back <= len(t.hops)]
        views = list(map(self._evidence.picture_of, hops))
        views += [
            self._evidence.snapshot_for(e.verb, e.stamp, Place(e.room, e.surface), e.robot) for e in texts
        ]
        return [view for view in views if view and self._entries.has_picture(view)]

    def spread(self, span: tuple[float, float], count: int, taken: Sequence[Entry]) -> list[Entry]:
        """More snapshots, as evenly spaced over time as there are any."""
        first = self._entries.earliest("image", *span, limit=1)
        last = self._entries.latest("image", *span, limit=1)
        used = list(taken)
        for slot in range(count if first else 0):
            stamp = first[0].stamp + (last[0].stamp - first[0].stamp) * (slot + 0.5) / count
            near = self._entries.latest("image", span[0], stamp, limit=len(used) + 1)
            near += self._entries.earliest("image", stamp, span[1], limit=len(used) + 1)
            near = [view for view in near if view not in used and self._entries.has_picture(view)]
            if free := [(abs(view.stamp - stamp), view) for view in near]:
                used.append(min(free)[1])
        return used[len(taken) :]


def _first(count: int, entries: Iterable[Entry]) -> list[Entry]:
    return list(dict.fromkeys(entries))[:count]
