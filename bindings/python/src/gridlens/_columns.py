"""What the models of tables share: arrays are read by position, and frames by the names of their columns."""

from collections.abc import Iterable
from typing import Any, Self

from gridlens._arrays import Floats, floats, holds_numbers, is_frame, name_list, numbers_of, text_columns
from gridlens._native import Model, get, names_from
from gridlens.errors import InvalidArgumentError


class TableModel(Model):
    # The columns of the last frame, and the model that is bound to them.
    _last_bound: tuple[list[str], Self] | None = None

    @property
    def column_names(self) -> list[str]:
        return names_from(f"{self._kind}_column_name", self, get(f"{self._kind}_column_count", self))

    def bind(self, names: Iterable[str]) -> Self:
        """A model for arrays whose columns are `names`. A missing one is an error, and extra ones are ignored."""
        listed = name_list(names)
        return self._made_by(f"{self._kind}_bind", self, listed, len(listed), ...)

    def close(self) -> None:
        self._last_bound = None
        super().close()

    def _reading(self, rows: Any) -> tuple[Self, Floats]:
        """The model that reads `rows`, and their values. Its results number the columns as `rows` does."""
        if not is_frame(rows):
            return self, floats(rows, "rows", None, None)
        # A column of text gets no name, so that a model which needs it says that it is missing.
        numeric = holds_numbers(rows)
        names = [str(name) if usable else "" for name, usable in zip(rows.columns, numeric, strict=True)]
        try:
            return self._bound_to(names), numbers_of(rows, numeric)
        except InvalidArgumentError as error:
            if texts := text_columns(rows):
                error.add_note(f"These columns were left out, as they do not hold numbers: {', '.join(texts)}")
            raise

    def _bound_to(self, names: list[str]) -> Self:
        last = self._last_bound
        if last is None or last[0] != names:
            last = self._last_bound = names, self.bind(names)
        return last[1]
