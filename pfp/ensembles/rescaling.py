"""Scores set against the same protein's other scores, so that one threshold suits every protein.

CAFA averages precision and recall over proteins. A further term then pays if its chance is not far below the mean of
those above it, which is the precision that it dilutes. So a term of chance 0.15 is worth naming for a protein whose
best is 0.2, and not for one whose best is 0.9.
"""

from __future__ import annotations

import numpy as np
import polars as pl

# A term just worth naming gets these odds, which keeps the scores near their chances until they are calibrated.
_ODDS_AT_CUT = 0.5


def rescaled(chances: np.ndarray, groups: np.ndarray, highest_cut: float) -> np.ndarray:
    """Scores that never reverse the order of the `chances` within one of the `groups`, or that of equal ones.

    A term is cut at half the mean down to it once as many terms are named as are likely to be true. Until then recall
    has less to gain by it, and the cut is higher, up to the share `highest_cut` of that mean.
    """
    table = pl.DataFrame({"group": groups, "chance": chances}).with_row_index("place")
    table = table.sort("group", "chance", "place", descending=[False, True, False])
    chance, rank, cut = pl.col("chance"), pl.col("rank"), pl.col("cut")
    table = table.with_columns(rank=pl.int_range(1, pl.len() + 1).over("group"))
    mean = chance.cum_sum().over("group") / rank
    share = 1 / (1 + (rank / chance.sum().over("group")).sqrt())
    table = table.with_columns(cut=mean * share.clip(upper_bound=highest_cut))
    table = table.with_columns(odds=_ODDS_AT_CUT * chance / (1.001 - chance) * (1 - cut) / cut)
    odds = np.empty(len(chances))
    odds[table["place"].to_numpy()] = table.select(pl.col("odds").cum_min().over("group")).to_series().to_numpy()
    return odds / (1 + odds)
