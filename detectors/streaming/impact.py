"""Whether an anomaly shows in one bucket or only over many.

Source: Elastic, "Changes to Elastic Machine Learning Anomaly Scoring in 6.5".
"""

import numpy as np

from detectors.frame import Floats, Ints

MOST_IMPACT = 5


def impact(single: Floats, multi: Floats) -> Ints:
    """From -5 (one bucket) to +5 (all multi-bucket), given each view's surprise: a score, or -log of a probability.

    >>> impact(np.array([9.0, 4.0, 1.0, 0.0]), np.array([3.0, 4.0, 8.0, 0.0]))
    array([-5,  0,  5, -5])
    """
    single, multi = np.nan_to_num(single).clip(0), np.nan_to_num(multi).clip(0)
    # The scale ends where one view is three times as surprised as the other.
    lead = np.divide(multi - single, multi + single, out=np.full(np.shape(single), -1.0), where=multi + single > 0)
    impacts: Ints = np.rint(2 * MOST_IMPACT * lead).clip(-MOST_IMPACT, MOST_IMPACT).astype(np.int64)
    return impacts
