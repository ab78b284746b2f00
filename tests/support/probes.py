"""A pytest plugin that `scripts/test` loads before the source, to make SlipCover sweep less often.

Before Python 3.12, a line that has run `--threshold` times makes SlipCover walk every module to take the spent probes
out, which costs as much as a million probes do. It does not pass that option on to pytest's workers.
"""

import gc

from slipcover import pytest_plugin

if pytest_plugin._slipcover_instance:
    pytest_plugin._slipcover_instance.d_miss_threshold = 1_000_000

# Adding the probes makes objects by the million. `conftest.py` lowers this once the tests are collected.
gc.set_threshold(1_000_000)
