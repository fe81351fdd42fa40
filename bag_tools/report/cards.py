"""A card for each question that some strategy missed, as the data that cards.js shows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tqdm import tqdm

from bag_tools.evaluation.scores import is_right
from bag_tools.evaluation.trial import Row
from bag_tools.report.pictures import Album, Thumbnail
from bag_tools.report.study import Study


def cards(study: Study) -> dict[str, Any]:
    asked: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(study.rows, key=lambda row: study.strategies.index(row["strategy"])):
        asked[row["episode"]][row["id"]].append(row)
    album = Album()
    made = []
    for episode, questions in tqdm(asked.items(), unit="episode", disable=None, leave=False):
        missed = [rows for rows in questions.values() if any(map(_is_miss, rows))]
        times = {t for rows in missed for row in rows for t in row["read"]["frames"]}
        times |= {t for rows in missed for t, _ in _proofs(rows[0]["question"])}
        thumbnails = album.add(study.episodes[episode], times)
        made += [_card(rows, thumbnails) for rows in missed]
    return {"cards": made, "pictures": album.uris}


def _is_miss(row: Row) -> bool:
    """In a run that asked nothing, it is a miss if the reader would not have had the answer."""
    right = is_right(row["scores"])
    return row["scores"].get("retrieved") == 0 if right is None else not right


def _card(rows: Sequence[Row], thumbnails: Mapping[float, Thumbnail]) -> dict[str, Any]:
    question = rows[0]["question"]
    showing = {round(t, 3) for times in question.get("frames", ()) for t in times}

    def picture(t: float, box: Sequence[float] = ()) -> dict[str, Any]:
        number, width, height = thumbnails[t]
        corners = [
            round(100 * pixels / side, 1) for pixels, side in zip(box, [width, height] * 2, strict=False)
        ]
        return {"number": number, "t": t, "shows": t in showing, "box": corners}

    return {
        "episode": rows[0]["episode"],
        "id": rows[0]["id"],
        **{name: question.get(name) for name in ("family", "kind", "query", "t")},
        "truth": list(map(_said, question["truth"])),
        "proofs": [picture(t, box) for t, box in _proofs(question) if t in thumbnails],
        "replies": [
            {
                **{name: row[name] for name in ("strategy", "status", "message")},
                "missed": _is_miss(row),
                "cause": row["miss"],
                "answer": list(map(_said, row["answer"])),
                "lines": row["read"]["lines"],
                "timeline": row["read"]["timeline"],
                "pictures": [picture(t) for t in row["read"]["frames"] if t in thumbnails],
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
