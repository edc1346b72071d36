"""What a week of history does for one day's counts, and whether it hides a change.

    python -m benchmarks.history

Each run has seven days of 100,000 reports at epsilon 4, then the day that is scored. The peers
see that day alone. In the steady cases a value that nobody held jumps to 2% on it. In the real
case the week follows one week of Italian Wikipedia views and the day follows the next, and the
jumps are the pages that grew tenfold to at least 1%.
"""

import datetime

import numpy as np

from benchmarks.accuracy import best_peer, peer_errors
from benchmarks.frequency_cases import Survey, english, recorded
from benchmarks.harness import comparison, print_table, rounded

DEVICES = 100_000
RUNS = 8
JUMP = 0.02
DAYS = [datetime.date(2030, 1, 1) + datetime.timedelta(number) for number in range(8)]


def with_a_jump(chances):
    before = np.append(chances, 0)
    return before, np.append(chances * (1 - JUMP), JUMP)


def measure(name, before, after):
    survey = Survey(len(before))
    jumps = (after >= 0.01) & (after > 10 * before)
    truths, alone, helped, shown = [], [], [], []
    for run in range(RUNS):
        week = [survey.day(before, DEVICES, 8 * run + n, day=DAYS[n])[1] for n in range(7)]
        truth, sketch = survey.day(after, DEVICES, 8 * run + 7, day=DAYS[7])
        truths.append(truth)
        for errors, context in ((alone, ()), (helped, week)):
            counts = survey.columns(sketch, context, ["count"])["count"]
            errors.append(np.mean((counts - truth) ** 2))
        shown.append(counts[jumps] / truth[jumps])
    peer, error = best_peer(peer_errors(np.array(truths)))
    return comparison(f"{name} ({peer})", error, np.mean(helped), "", 1 / 0.4) | {
        "Without history": rounded(np.mean(alone)),
        "Jumps shown (target 90%)": f"{np.mean(shown):.1%}",
    }


def main():
    cases = {name.capitalize(): with_a_jump(english(name)) for name in ("emoji", "words")}
    if (weeks := recorded("query_itwiki_2024_w20", "query_itwiki_2024_w21")) is not None:
        cases["Wikipedia, steady"] = with_a_jump(weeks[0])
        cases["Wikipedia, the next week"] = weeks
    print_table([measure(name, *case) for name, case in cases.items()])


if __name__ == "__main__":
    main()
