"""Time Landwright beside its peers, in one run. Prints Markdown tables; docs/performance.md has the command.

Peak memory needs Linux or macOS.
"""

import argparse

import features
import goals
import live_edits
import serial_fraction


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["targets", "features", "serial", "edits"])
    parser.add_argument("--samples", nargs="+", type=int, help="the sizes to measure; for targets, the large ones")
    parser.add_argument("--only", default="", help="time only the features whose name holds this")
    arguments = parser.parse_args()
    if arguments.table == "targets":
        goals.print_report(arguments.samples or [4097, 8193])
    elif arguments.table == "serial":
        serial_fraction.print_report(arguments.samples or [1025, 4097])
    elif arguments.table == "edits":
        live_edits.print_report(arguments.samples or [1025, 4097])
    else:
        features.print_report(arguments.samples or [257, 1025, 4097], arguments.only)


if __name__ == "__main__":
    main()
