"""Prints the table of docs/python.md that says where each function of clfleet.ndimage runs."""

from clfleet import _help
from clfleet._fallback import FAMILIES


def main() -> None:
    families = [each for each in vars(_help).values() if isinstance(each, _help.Family)]
    rows: dict[tuple[str, str], list[str]] = {(each.runs, each.passed): [] for each in families}
    for name, family in sorted(FAMILIES.items()):
        rows[family.runs, family.passed].append(f"`{name}`")
    print("| Functions | Run | Calls that are passed to SciPy |\n|---|---|---|")
    for (runs, passed), names in rows.items():
        print(f"| {', '.join(names)} | {runs} | {passed or 'None'} |")


if __name__ == "__main__":
    main()
