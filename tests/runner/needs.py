"""Tests that need more than Python and git skip without it, except in CI."""

import os
import shutil

import pytest

IN_FULL = os.environ.get("LANDDESK_TEST_ALL") == "1"
slow = pytest.mark.skipif(not IN_FULL, reason="LANDDESK_TEST_ALL=1 runs the slow tests")


def needs(program):
    """The program's path. Call it in a test or a fixture."""
    return shutil.which(program) or lacking(f"{program} is not installed")


def lacking(reason):
    if IN_FULL:
        pytest.fail(f"{reason}, and LANDDESK_TEST_ALL=1 allows no skips")
    pytest.skip(reason)
