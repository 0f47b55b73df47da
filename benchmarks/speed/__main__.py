import argparse
import json
import tempfile

import byrote
from benchmarks import speed
from benchmarks.speed import practice
from benchmarks.speed.real_apps import real_apps
from benchmarks.speed.tables import long_table
from benchmarks.speed.terminal import green_screen
from tests import real

PARTS = {
    "warm": practice.warm,
    "cold": practice.cold,
    "table": long_table,
    "batch": practice.batch,
    "memory": practice.memory,
    "terminal": green_screen,
    "apps": real_apps,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=speed.__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default, all")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    report = {}
    for part in options.parts or PARTS:
        if part == "apps" and not real.is_root_on_debian_12():
            continue
        with tempfile.TemporaryDirectory() as folder, byrote.Workspace(folder) as workspace:
            report[part] = PARTS[part](workspace, options.runs)
        if not options.json:
            print(f"\n{part}")
            for name, row in report[part].items():
                print(
                    f"  {name:<24}" + "   ".join(f"{key} {value}" for key, value in row.items()), flush=True
                )
    if options.json:
        print(json.dumps(report))


if __name__ == "__main__":
    main()
