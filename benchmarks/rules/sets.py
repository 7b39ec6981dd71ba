"""The sets of projects, each a folder of tables beside this file."""

import argparse
import csv
from pathlib import Path

HERE = Path(__file__).parent


def table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("clones", type=Path, help="a folder of clones, each at owner/name")
    names = sorted(path.parent.name for path in HERE.glob("*/projects.csv"))
    parser.add_argument("set", choices=names)
    return parser
