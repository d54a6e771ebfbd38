"""Times every regular expression of the source on long, awkward texts.

python -m tests.benchmarks.patterns [CHARACTERS]
"""

import sys

from tests.patterns import awkward_texts, patterns, seconds, superlinear


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 20_000
    slowest = []
    for where, pattern, is_searched in patterns():
        if text := superlinear(pattern, is_searched, size // 10):
            print(f"{where} grows faster than its input on {text}")
        else:
            slowest.append(
                max((seconds(pattern, is_searched, *t, size), where) for t in awkward_texts(pattern))
            )
    print(f"{len(slowest)} patterns are linear. The slowest on {size:,} characters:")
    for cost, where in sorted(slowest, reverse=True)[:5]:
        print(f"  {cost * 1000:.0f} ms  {where}")


if __name__ == "__main__":
    main()
