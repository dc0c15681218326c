"""The guard of a rewrite's periods, and of whether it gives results or forecasts."""

from rl_summ.rewriting.amounts import CLAUSE_BREAKS, Amount
from rl_summ.rewriting.house_style import FORECAST, HouseStyle
from rl_summ.rewriting.periods import (
    PAST_TENSE,
    Context,
    Period,
    Words,
    contrasts,
    find_periods,
    last_clause,
    looks_ahead,
)
from rl_summ.text.lexicon import FORECAST_WORDS


class Framing:
    """Of one source sentence."""

    def __init__(self, source: Words, style: HouseStyle, context: Context) -> None:
        self._source, self._style, self._context = source, style, context
        self._plain = style.spelt_out(source)
        self._periods = find_periods(self._plain)

    def house_words(self, amount: Amount) -> list[str]:
        """Those that name its period, and those that mark a forecast if it may be one."""
        is_forecast = self._may_be_a_forecast(amount)
        period = self._context.resolve(self._named_period(amount), is_forecast)
        return [
            word
            for word, meaning in self._style.meanings.items()
            if (is_forecast if meaning == FORECAST else period in find_periods([meaning]).values())
        ]

    def is_kept(self, rewrite: Words, amount: Amount) -> bool:
        """A forecast, a result and a figure for comparison each stay one. Only the main period may go unsaid."""
        plain, context = self._style.spelt_out(rewrite), self._context
        is_forecast = not FORECAST_WORDS.isdisjoint(plain)
        lead = self._plain[: amount.start]
        if (looks_ahead(lead) and not is_forecast) or (contrasts(lead) and not contrasts(plain)):
            return False
        if FORECAST in map(self._style.meanings.get, rewrite) and not self._may_be_a_forecast(amount):
            return False
        named = self._named_period(amount)
        period = context.resolve(named, is_forecast)
        if not (named or is_forecast or period in (None, context.main)):
            return False  # It is probably of that other period, which is too unsure to say and misleading to leave out.
        stated = {context.resolve(each, is_forecast) for each in find_periods(plain).values()}
        return stated == {period} if stated else named is None or period in (None, context.main)

    def _may_be_a_forecast(self, amount: Amount) -> bool:
        lead = self._plain[: amount.start]
        is_cued = FORECAST in map(self._style.meanings.get, self._style.cued(self._source[: amount.start]))
        return (is_cued or looks_ahead(lead)) and PAST_TENSE.isdisjoint(last_clause(lead))

    def _named_period(self, amount: Amount) -> Period | None:
        """The last before it in its clause, or else the first after it there, or else the last in an earlier clause."""
        start = amount.start - len(last_clause(self._source[: amount.start]))
        after = range(amount.end, len(self._source))
        stop = next((place for place in after if self._source[place] in CLAUSE_BREAKS | PAST_TENSE), after.stop)
        places = (*range(amount.start, start - 1, -1), *range(amount.end, stop), *range(start, -1, -1))
        return next((self._periods[place] for place in places if place in self._periods), None)
