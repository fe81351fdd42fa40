"""What people tell the memory itself: "stop recording", "start recording again" and "forget that"."""

import re
from typing import Literal

from tagmem_ros.language.names import words

Command = Literal["pause", "resume", "forget"]

MAX_ASIDE = 2  # words beside a command that say nothing of their own, as in "Hey Stretch, stop recording"

_TAKING = "(?:recording|listening|watching|filming|remembering)"
_BEFORE = (
    r"(?:hey \w+|ok|okay|all ?right|robot|please|oh|oops|um|uh|actually|no|wait|sorry|now|just|so"
    r"|(?:can|could|would|will) you|you (?:can|may)|i (?:want|need) you to)"
)
_AFTER = "(?:please|robot|thanks|thank you|again|(?:right |for )?now|for a (?:while|bit|moment|minute))"
_COMMAND = re.compile(
    rf"(?:^|[,.;!?]|\band\b|\bthen\b)\W*(?:{_BEFORE}\W+)*(?:"
    rf"(?P<pause>(?:stop|pause|quit) (?:the )?{_TAKING}|(?:do not|don.?t) record)(?: (?:me|us|this))?"
    rf"|(?P<resume>(?:start|resume|restart|continue) (?:the )?{_TAKING}|record again)"
    r"|(?P<forget>forget (?:that|(?:what|that) i(?:.ve| have)? (?:just )?(?:said|told you)"
    r"|(?:that )?i (?:just )?(?:said|told you) that))"
    rf")(?:\W+{_AFTER})*\s*(?:$|[,.;!?])",
    re.IGNORECASE,
)


def command_in(text: str) -> tuple[Command | None, str]:
    """And what else of the text is to be kept."""
    found = _COMMAND.search(text)
    if not found:
        return None, text
    before, after = (
        each.strip(" ,") if len(words(each)) > MAX_ASIDE else ""
        for each in (text[: found.start()], text[found.end() :])
    )
    if found["pause"]:
        return "pause", before
    if found["resume"]:
        return "resume", after
    return None if before else "forget", after  # in "my PIN is 1234, forget that", nothing earlier is meant
