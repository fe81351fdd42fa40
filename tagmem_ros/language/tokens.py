"""A sentence as tokens."""

import re
from itertools import groupby

from text_to_num import alpha2digit

from tagmem_ros.language.names import words

STOPS = frozenset(",.;:?!")

_STOP = re.compile(r"([,;:?!\n]|(?<!\d)\.|\.(?!\d))")
_ORDINALS = {"1st": "first", "2nd": "second", "3rd": "third"}


def tokens(text: str) -> list[str]:
    """Lower-case words and punctuation, with numbers as digits and contractions spelt out."""
    text = re.sub(r"(?i)\bcan[\u2019']?t\b", "cannot", text)
    text = re.sub(
        r"(?i)(n[\u2019']t|(?<=\bdo)nt|(?<=did)nt|(?<=\bis)nt|(?<=was)nt|(?<=ould)nt)\b", " not", text
    )
    text = re.sub(r"(?i)[\u2019'](s|d|ll|ve|re|m)\b", "", text)
    text = re.sub(r"(?i)\bhalf a dozen\b", "6", text)
    pieces = _STOP.split(text)
    found = []
    for piece, stop in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        # The library is shown only letters and digits: it would take "C++" apart.
        for is_plain, run in groupby(words(piece), str.isalnum):
            said = " ".join(run)
            found += words(alpha2digit(said, "en", threshold=0)) if is_plain else said.split()
        found += stop.replace("\n", ",")
    return [_ORDINALS.get(token, token) for token in found]
