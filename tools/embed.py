"""Joins kernel source files into one C string: embed.py OUTPUT NAME SOURCE..."""

import sys
from pathlib import Path


def main() -> None:
    output, name, *sources = sys.argv[1:]
    # A build log then gives each file's own name and line numbers.
    text = b"".join(
        f'#line 1 "{path.name}"\n'.encode() + path.read_bytes() for path in map(Path, sources)
    )
    # ISO C promises string literals of only 4,095 characters, so the text goes in as numbers.
    numbers = ",\n".join(",".join(map(str, line)) for line in text.splitlines(keepends=True))
    Path(output).write_text(f"static const char {name}[] = {{\n{numbers},\n0}};\n")


if __name__ == "__main__":
    main()
