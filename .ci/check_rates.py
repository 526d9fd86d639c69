"""Reads the conformance runner's table on standard input, and fails if a group passes fewer cases than it did."""

import re
import sys

# Passing result cases and expected errors. Raise a figure when more cases pass.
FLOORS = {
    "core": (797, 5), "ddl": (112, 11), "expressions": (2915, 299), "formats": (354, 0),
    "functions": (388, 43), "iceberg": (663, 63), "insert": (50, 23), "nested": (345, 3),
}

table = sys.stdin.read()
print(table)
rows = re.findall(r"(?m)^(\w+) +(\d+)/\d+ +\S+ +(?:(\d+)/|-)", table)
dropped = [group for group, results, errors in rows
           if group in FLOORS and (int(results) < FLOORS[group][0] or int(errors or 0) < FLOORS[group][1])]
if dropped or not rows:
    sys.exit(f"conformance dropped in: {', '.join(dropped) or 'every group'}")
