"""What the model has cost, by day. The ledger is a file of its own, since readers of a store spend too."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import NamedTuple

from tagmem_ros.models.vlm.provider import SetupError, UnavailableError
from tagmem_ros.settings import Vlm

FILE_NAME = "spending.db"
CAP_WAIT = 600.0  # seconds between looks at whether a new day has begun


class Usage(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0

    def plus(self, other: "Usage") -> "Usage":
        return Usage._make(mine + theirs for mine, theirs in zip(self, other, strict=True))


class Spending:
    """Days are the wall clock's, as on the bill."""

    def __init__(self, folder: Path, settings: Vlm) -> None:
        self._file = folder / FILE_NAME
        self._settings = settings

    def priced(self, input_tokens: int, output_tokens: int) -> Usage:
        """One call. A model that has no listed or set price is free."""
        settings = self._settings
        dollars = (input_tokens * settings.input_price + output_tokens * settings.output_price) / 1e6
        return Usage(1, input_tokens, output_tokens, dollars or self._listed(input_tokens, output_tokens))

    def add(self, usage: Usage) -> None:
        with self._ledger() as ledger:
            ledger.execute(
                "INSERT INTO days VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE "
                "SET calls = calls + ?2, input = input + ?3, output = output + ?4, dollars = dollars + ?5",
                (date.today().isoformat(), *usage),
            )

    def today(self) -> Usage:
        return self._since(date.today())

    def total(self) -> Usage:
        return self._since(date.min)

    def check(self) -> None:
        """Raises UnavailableError once a daily cap is reached. The call that crosses it is paid in full."""
        today, settings = self.today(), self._settings
        for name, used, cap in (
            ("daily_dollars", today.dollars, settings.daily_dollars),
            ("daily_calls", today.calls, settings.daily_calls),
        ):
            if used >= cap:
                raise UnavailableError(f"the daily cap vlm.{name} = {cap:g} is reached", CAP_WAIT)

    def _since(self, day: date) -> Usage:
        if not self._file.exists():
            return Usage()
        with self._ledger() as ledger:
            sums = "SELECT sum(calls), sum(input), sum(output), sum(dollars) FROM days WHERE day >= ?"
            row = ledger.execute(sums, (day.isoformat(),)).fetchone()
        return Usage(*row) if row[0] else Usage()

    def _listed(self, input_tokens: int, output_tokens: int) -> float:
        import genai_prices

        tokens = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        model, url = self._settings.model_name, self._settings.base_url
        try:
            if self._settings.provider == "gemini":
                price = genai_prices.calc_price(tokens, model, provider_id="google")
            elif url:
                price = genai_prices.calc_price(tokens, model, provider_api_url=url)
            else:
                price = genai_prices.calc_price(tokens, model, provider_id="openai")
        except LookupError:
            return 0.0
        return float(price.total_price)

    @contextmanager
    def _ledger(self) -> Iterator[sqlite3.Connection]:
        try:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._file.exists():
                self._file.touch(mode=0o600)
            with closing(sqlite3.connect(self._file, isolation_level=None)) as ledger:
                ledger.execute(
                    "CREATE TABLE IF NOT EXISTS days (day PRIMARY KEY, calls, input, output, dollars)"
                )
                yield ledger
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"cannot keep account of spending in {self._file}: {error}") from None
