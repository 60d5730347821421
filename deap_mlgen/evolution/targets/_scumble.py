"""How much rare labels share their rows with common ones (Charte et al.)."""

from typing import Any

from ._target import Target


class Scumble(Target):
    def _terms(self, n_rows: int) -> dict[str, Any]:
        return {"scumble": self.value, "scumble_tolerance": self.tolerance}
