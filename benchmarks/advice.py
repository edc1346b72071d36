"""The error that `hubbub advise` predicts, over the error of simulated fleets' estimates.

80% of devices are active. For counts, a third of the values share them by Zipf's law, and the
error is that of the other values' unbiased counts. Numbers are spread evenly over their range.
Each figure is a root mean square of at least 800 seeded errors, so it is itself good to about 2.5%.
"""

from benchmarks.harness import print_table
from tests.support.mechanisms import CASES
from tests.support.simulated_error import advised_and_simulated

SAMPLES = 800
# Epsilon and devices. Only long lists give enough errors from one fleet to afford the large ones.
SMALL_FLEET = (4, 2000)
LARGE_FLEETS = [(1, 100_000), (4, 1_000_000), (8, 100_000)]
LONG_LISTS = ("emoji", "text", "discover")


def main():
    rows = []
    for case in CASES:
        row, worst = {"Kind": case.kind, "Mechanism": case.mechanism}, 0
        for epsilon, devices in (SMALL_FLEET, *LARGE_FLEETS):
            title = f"ε = {epsilon}, {devices:,} devices"
            row[title] = ""
            if (epsilon, devices) == SMALL_FLEET or case.kind in LONG_LISTS:
                advised, simulated = advised_and_simulated(case, epsilon, devices, SAMPLES)
                row[title] = f"{advised / simulated:.2f}"
                worst = max(worst, abs(advised / simulated - 1))
        rows.append(row | {"Target": f"within 10%: {'met' if worst <= 0.1 else 'MISSED'}"})
    print_table(rows)


if __name__ == "__main__":
    main()
