"""A card for each question that some strategy missed, as the data that cards.js shows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tqdm import tqdm

from bag_tools.evaluation.coverage import CAUSES, is_miss
from bag_tools.evaluation.trial import Row
from bag_tools.report.pictures import Album, Thumbnail
from bag_tools.report.study import Study

UNREAD = 4  # pictures shown of those that held an answer


def cards(study: Study) -> dict[str, Any]:
    asked: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(study.rows, key=lambda row: study.strategies.index(row["strategy"])):
        asked[row["episode"]][row["id"]].append(row)
    album = Album()
    made = []
    for episode, questions in tqdm(asked.items(), unit="episode", disable=None, leave=False):
        missed = [rows for rows in questions.values() if any(is_miss(row["scores"]) for row in rows)]
        times = {t for rows in missed for row in rows for t in row["read"]["frames"] + _unread(row)["frames"]}
        times |= {t for rows in missed for t, _ in _proofs(rows[0]["question"])}
        thumbnails = album.add(study.episodes[episode], times)
        made += [_card(rows, thumbnails) for rows in missed]
    return {"cards": made, "pictures": album.uris, "causes": CAUSES}


def _unread(row: Row) -> Mapping[str, Any]:
    """What held the answer, if that was not retrieved. Older runs did not keep it."""
    written = (row["miss"] == "R" and row.get("written")) or {"lines": [], "timeline": [], "frames": []}
    return written | {"frames": written["frames"][-UNREAD:]}


def _card(rows: Sequence[Row], thumbnails: Mapping[float, Thumbnail]) -> dict[str, Any]:
    question = rows[0]["question"]
    showing = {round(t, 3) for times in question.get("frames", ()) for t in times}

    def picture(t: float, box: Sequence[float] = ()) -> dict[str, Any]:
        number, width, height = thumbnails[t]
        corners = [
            round(100 * pixels / side, 1) for pixels, side in zip(box, [width, height] * 2, strict=False)
        ]
        return {"number": number, "t": t, "shows": t in showing, "box": corners}

    def shown(material: Mapping[str, Any]) -> dict[str, Any]:
        """The pictures that show the truth come first."""
        times = sorted((t for t in material["frames"] if t in thumbnails), key=lambda t: t not in showing)
        return {
            "lines": material["lines"],
            "timeline": material["timeline"],
            "pictures": [*map(picture, times)],
        }

    return {
        "episode": rows[0]["episode"],
        "id": rows[0]["id"],
        **{name: question.get(name) for name in ("family", "kind", "query", "t")},
        "truth": list(map(_said, question["truth"])),
        "proofs": [picture(t, box) for t, box in _proofs(question) if t in thumbnails],
        "replies": [
            {
                **{name: row[name] for name in ("strategy", "status", "message")},
                "missed": is_miss(row["scores"]),
                "cause": row["miss"],
                "answer": list(map(_said, row["answer"])),
                "read": shown(row["read"]),
                "unread": shown(_unread(row)),
            }
            for row in rows
        ],
    }


def _proofs(question: Mapping[str, Any]) -> Iterator[tuple[float, Sequence[float]]]:
    """For each object of the truth, the frame in which its box is largest."""
    for boxes in filter(None, question.get("boxes", ())):
        t, box = max(boxes.items(), key=lambda pair: (pair[1][2] - pair[1][0]) * (pair[1][3] - pair[1][1]))
        yield round(float(t), 3), box


def _said(item: Mapping[str, Any]) -> str:
    if item.get("verb"):
        return f"{item['verb']} {item.get('object', '')}: {item.get('remaining') or 'an unknown number'} left"
    place = ", ".join(str(item[part]) for part in ("surface", "room") if item.get(part))
    return f"{item.get('object', '')}: {place or 'no place'}"
