"""Apart from the detectors, so that the config and `--help` can read it without loading them."""

DEFAULT_BUDGET = 0.2
"""False alarms a series a day. The margins are set for it."""
