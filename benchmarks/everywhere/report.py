"""Percentiles, tables and the verdict on each target."""

import math

from benchmarks.timing import table_head, table_row


def percentile(values, share):
    """By nearest rank, so it is always a time that was measured."""
    return sorted(values)[math.ceil(len(values) * share / 100) - 1]


def table(title, head, rows):
    print(f"\n## {title}\n\n{table_head(*head)}")
    for row in rows:
        print(table_row(*(f"{c:,.0f}" if isinstance(c, float) else c for c in row)), flush=True)


def target(wanted, reached, is_met):
    return wanted, reached, "met" if is_met else "missed"
