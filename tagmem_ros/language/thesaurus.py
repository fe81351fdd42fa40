"""What words mean, by the local encoders and WordNet. Each is loaded at first use, and may be missing."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tagmem_ros.errors import TagmemError
from tagmem_ros.language.kinds import Kinds
from tagmem_ros.language.names import singular
from tagmem_ros.language.resemblance import Resemblance
from tagmem_ros.language.word_meanings import WordMeanings
from tagmem_ros.language.wordnet import WordNet
from tagmem_ros.perception import local_models
from tagmem_ros.perception.models.household import FIXTURES, THINGS
from tagmem_ros.perception.models.hub import ModelMissingError
from tagmem_ros.settings import Settings

if TYPE_CHECKING:
    from tagmem_ros.perception.models.text_encoder import TextEncoder

logger = logging.getLogger(__name__)


class Thesaurus:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def meant(self, phrase: str, names: Sequence[str]) -> list[str]:
        """Which of some names a phrase is another word for, best first."""
        return self._meanings.meant(phrase, names) if names and self._meanings else []

    def is_word(self, word: str) -> bool:
        """Whether it may be a noun. What is not written in English letters always may."""
        if not (word.isascii() and self._encoder):
            return True
        return word.isalpha() and (self.is_noun(word) or self._encoder.is_token(word))

    def is_noun(self, name: str) -> bool:
        """By WordNet, which has compounds such as "pill bottle" too."""
        return bool(self._wordnet and self._wordnet.senses(singular(name)))

    def covers(self, word: str, name: str) -> bool:
        """Whether WordNet has a word as another for a thing, or a wider one."""
        if not (wordnet := self._wordnet):
            return False
        wider = (wordnet.ancestors(sense) for sense in wordnet.things(singular(name)))
        return any(not each.isdisjoint(wordnet.things(singular(word))) for each in wider)

    @cached_property
    def resemblance(self) -> Resemblance | None:
        config = self._settings.vision
        try:
            return (
                Resemblance(local_models.encoder(config.image_model, config.threads))
                if config.enabled
                else None
            )
        except TagmemError as error:
            logger.warning("rules and habits will cover fewer things: %s", error)
            return None

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds(self._wordnet, self._encoder.vector if self._encoder else None)

    @cached_property
    def _wordnet(self) -> WordNet | None:
        try:
            return WordNet(Path(self._settings.rules.wordnet).expanduser())
        except TagmemError as error:
            logger.warning("rules for classes such as fruit will be missed: %s", error)
            return None

    @cached_property
    def _encoder(self) -> "TextEncoder | None":
        from tagmem_ros.perception.models.text_encoder import TextEncoder

        try:
            return TextEncoder(self._settings.vision.text_model) if self._settings.vision.enabled else None
        except ModelMissingError as error:
            logger.warning("other words for an object will be missed: %s", error)
            return None

    @cached_property
    def _meanings(self) -> WordMeanings | None:
        encoder = self._encoder
        return WordMeanings(THINGS + FIXTURES, encoder.household(), encoder.vector) if encoder else None
