"""What a question asks for, by its form. A form that is not known here is not one for `find`."""

import re

from tagmem_ros.queries import Asks

MOVED = (
    r"(?:moved?|put|placed?|left|leave|carried|carry|bring|brought|took|taken?|dropped|drop|set|handled"
    r"|relocated|picked|pick|touched|touch)"
)
_BE = r"(?:is|are|was|were)"
_IN = r"(?:on|in|inside|at)"
_SPOT = r"(?:room|place|spot|location|position|home|surface|whereabouts)"

_OPENING = re.compile(
    rf"(?:^|[,.;:?!] )(?:(?:and|so|hey|hi|ok|okay|robot|please|also) )*"
    rf"(?=(?:{_IN} )?(?:what|which|who|whose|why|how|when (?:did|was|were|is|will))\b"
    rf"|(?:{_BE}|does|did|has|(?:do|have)(?= (?:you|we|i|the|they)\b)|should|will(?! you))\b)"
    r"|\b(?:(?:tell|show) (?:me|us)|know|guess|remember|check|see|say|out)"
    r" (?=(?:what|which|who|why|how|if|whether)\b)"
)
_FORMS: dict[Asks, str] = {
    "how many": r"how many (?!times)",
    "who": rf"who (?:\w+ )?(?:{MOVED}|has|had|got)\b",
    "when": rf"when .*\b(?:{MOVED}|see|seen|saw)\b",
    "whether": r"(?!.* (?:some|any)(?:one|body) )"
    rf"(?!.* (?:on|off)(?: {_IN}\b|$))"
    rf"(?:{_BE}|(?:if|whether) .* {_BE})\b.* {_IN} (?:the|my|our|your)(?: [\w']+)+$",
    "where": "|".join(
        [
            r"(?!what|which|who|why|how).*\bwhere\b",
            rf"(?:if |whether )?(?:{_BE} there|there {_BE})\b",
            r"(?:have|has|did|do|if) (?:you|we|i|\w+one|\w+body) (?:\w+ )?"
            rf"(?:seen?|got|have|find|found|know|remember|recall|mind"
            rf"|spot\w*|notice\w*|come across|{MOVED})\b",
            rf"(?:what|which) (?:[\w']+ ){{0,3}}?(?:{_BE}|lies?|(?:do|can|did|have) you (?:seen?|find))"
            rf" (?:(?:there|lying|sitting|standing|left|still|now) )*{_IN}\b",
            rf"(?:what|which) (?:[\w']+ ){{0,2}}?(?:did|have|has|{_BE}) (?:\w+ ){{0,3}}?"
            rf"(?:{MOVED}(?! (?:of|side))|do with|done with)\b",
            rf"what (?:about|happened to|became of)\b|what {_BE} (?:[\w']+ ){{1,6}}?{_SPOT}(?: of| for|$)",
            r"how (?:do|can) (?:i|we) (?:get to|find)\b",
        ]
    ),
}
_PATTERNS = {asks: re.compile(pattern) for asks, pattern in _FORMS.items()}
_STOP = re.compile(r" [,.;:?!]")
# "Which desk is the mug on?" and "In what room is it?" ask where it is.
_WHICH_PLACE = [
    re.compile(pattern.replace("PLACE", r"(?:what|which) (?P<place>\w+(?: \w+)??)"))
    for pattern in (
        rf"\b{_IN} PLACE (?P<rest>(?:{_BE}|did|do|does|can|should)\b[^,.?!]*)",
        rf"\bPLACE (?P<rest>(?:{_BE}|did|do|does|can|should)\b[^,.?!]*) {_IN}(?= [,.?!]|$)",
        r"\bPLACE (?:has|holds|contains) (?P<rest>[^,.?!]*?)(?: (?:on|in) it)?(?= [,.?!]|$)",
        r"\b(?:what|which) (?P<place>room) (?:should|do|can) (?:i|we) go (?:to|in)(?: to)?"
        r" (?P<rest>[^,.?!]*)",
    )
]


def as_where(said: str) -> str:
    """Joined tokens, with a question for a room or a piece of furniture put as "where"."""
    for pattern in _WHICH_PLACE:
        if found := pattern.search(said):
            place = "" if re.fullmatch(_SPOT, found["place"]) else f" on the {found['place']}"
            return (
                f"{said[: found.start()]}where {found['rest'].strip()}{place} {said[found.end() :].strip()}"
            )
    return said


def asked_for(said: str) -> Asks:
    """Of joined tokens. A name or a command asks where."""
    asked: list[Asks] = []
    for opening in _OPENING.finditer(said):
        question = _STOP.split(said[opening.end() : opening.end() + 300], maxsplit=1)[0].strip()
        asked.append(next((asks for asks, form in _PATTERNS.items() if form.match(question)), "other"))
    is_other = "other" in asked or said.startswith(("describe ", "compare ", "explain "))
    return "other" if is_other else next((asks for asks in asked if asks != "where"), "where")
