"""Settings for every test."""

import gc

from hypothesis import settings

# A worker holds thousands of collected tests, which the default threshold rescans constantly.
gc.set_threshold(50_000)

settings.register_profile("book", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("book")
