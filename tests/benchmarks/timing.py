"""CPU time, which other work on the machine disturbs least."""

import time
import timeit


def seconds(function, *arguments, runs=1):
    """Of the fastest run."""
    timer = timeit.Timer(lambda: function(*arguments), "gc.enable()", time.process_time)
    return min(timer.repeat(runs, number=1))


def timed(name, function, *arguments, **options):
    """Print how long the call takes, and return its result."""
    results = []
    print(f"{name:58} {seconds(lambda: results.append(function(*arguments, **options))):6.3f} s")
    return results[0]
