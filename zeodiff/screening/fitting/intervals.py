"""Bootstrap intervals over the test frameworks."""

from collections.abc import Callable

import numpy as np
from scipy.stats import bootstrap

from zeodiff.screening.fitting.settings import FitSettings


def with_interval(
    name: str,
    statistic: Callable[..., np.ndarray],
    samples: tuple[np.ndarray, ...],
    settings: FitSettings,
) -> dict[str, float]:
    """A statistic and its central 95% interval, with each sample resampled on its own."""
    low = high = np.nan
    if min(map(len, samples)) > 1:
        low, high = bootstrap(
            samples,
            statistic,
            n_resamples=settings.resamples,
            method="percentile",
            random_state=np.random.default_rng(settings.seed),
        ).confidence_interval
    return {name: float(statistic(*samples)), f"{name}_low": low, f"{name}_high": high}
