"""What the two selectors share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from trimtab import TrimtabError, suggest
from trimtab_plugins.common.arrays import Flags
from trimtab_plugins.reducers.table import Table


class Selector(SelectorMixin, BaseEstimator):
    """A selector of columns that may hold missing values and categories."""

    keep: Sequence[str | int] | None
    support_: Flags

    def transform(self, X: Any) -> Any:
        """The kept columns, unchanged. A DataFrame with categories stays a DataFrame."""
        check_is_fitted(self)
        if hasattr(X, "iloc") and X.ndim == 2 and any(t.kind not in "biuf" for t in X.dtypes):
            validate_data(self, X, reset=False, skip_check_array=True)
            return X.iloc[:, self.support_]
        return super().transform(X)

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def _protected(self, table: Table) -> Flags:
        """The columns that `keep` names."""
        protected = np.zeros(len(table.labels), dtype=bool)
        if self.keep is None:
            return protected
        if isinstance(self.keep, str) or not np.iterable(self.keep):
            raise TrimtabError(f"keep must be a list of names or positions; got {self.keep!r}.")
        for entry in self.keep:
            named = [label == entry for label in table.labels]
            if any(named):
                protected |= named
            elif isinstance(entry, int | np.integer) and 0 <= entry < len(protected):
                protected[entry] = True
            else:
                raise TrimtabError(
                    f"keep holds {entry!r}, which is not a column. {suggest(entry, table.labels)}"
                )
        return protected

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
