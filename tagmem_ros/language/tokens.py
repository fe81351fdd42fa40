"""A sentence as tokens."""

import re

from text_to_num import alpha2digit

from tagmem_ros.language.names import words

_ORDINALS = {"1st": "first", "2nd": "second", "3rd": "third"}


def tokens(text: str) -> list[str]:
    """Lower-case words and punctuation, with numbers as digits and contractions spelt out."""
    text = re.sub(r"(?i)\bcan[\u2019']?t\b", "cannot", text)
    text = re.sub(
        r"(?i)(n[\u2019']t|(?<=\bdo)nt|(?<=did)nt|(?<=\bis)nt|(?<=was)nt|(?<=ould)nt)\b", " not", text
    )
    text = re.sub(r"(?i)[\u2019'](s|d|ll|ve|re|m)\b", "", text)
    text = re.sub(r"(?i)\bhalf a dozen\b", "6", text)
    pieces = re.findall(r"[,.;:?!\n]|[^,.;:?!\n]+", text)
    spaced = " ".join(" ".join(words(piece)) or piece.replace("\n", ",").strip()[:1] for piece in pieces)
    found = re.findall(r"\w+|[,.;:?!]", alpha2digit(spaced, "en", threshold=0))
    return [_ORDINALS.get(token, token) for token in found]
