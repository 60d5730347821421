"""Which trial to make next, learnt from what the earlier ones gained."""

import random
from typing import NamedTuple

_FADING = 0.7
_MOST_GAIN = 1e100  # a loss may be infinite, and a weight may not


class Kick(NamedTuple):
    label: int
    mend: bool  # whether the other labels then restore the targets, which a user's function may not care about
    again: bool  # whether the label was chosen for its earlier gains, or else because it was its turn


class _Coin:
    """Falls more often on the side that has paid better, but never only there."""

    def __init__(self, first_chance: float, most_chance: float) -> None:
        self._rewards = [1 - first_chance, first_chance]
        self._tries = [4, 4]
        self._most = most_chance

    def chance(self) -> float:
        no, yes = (reward / tries for reward, tries in zip(self._rewards, self._tries, strict=True))
        return min(max(yes / (yes + no), 0.1), self._most)

    def learn(self, side: bool, reward: float) -> None:
        self._rewards[side] += reward
        self._tries[side] += 1


class Kicks:
    def __init__(self, n_labels: int, source: random.Random) -> None:
        self._n_labels = n_labels
        self._random = source
        self._mend = _Coin(0.7, 0.95)
        self._again = _Coin(0.3, 0.5)
        self._waiting: list[int] = []
        self._gains: dict[int, float] = {}

    def draw(self) -> Kick:
        source = self._random
        again = any(self._gains.values()) and source.random() < self._again.chance()
        if again:
            (label,) = source.choices(list(self._gains), list(self._gains.values()))
        else:
            self._waiting = self._waiting or source.sample(range(self._n_labels), self._n_labels)
            label = self._waiting.pop()
        return Kick(label, source.random() < self._mend.chance(), again)

    def mending_pays(self) -> bool:
        return self._mend.chance() > 0.5

    def learn(self, outcomes: list[tuple[Kick, float]]) -> None:
        """Take the kicks of one round, each with what it gained."""
        gains = [min(gain, _MOST_GAIN) if gain > 0 else 0.0 for _, gain in outcomes]
        for (kick, _), gain in zip(outcomes, gains, strict=True):
            reward = gain and gain / max(gains)
            self._mend.learn(kick.mend, reward)
            self._again.learn(kick.again, reward)
            self._gains[kick.label] = _FADING * self._gains.get(kick.label, 0) + gain
