"""Cuts an evaluation that is too large for memory into blocks."""

from collections.abc import Callable, Sequence

from ._boxes import Box, Shape, grid, volume

# The axis that blocks go along first is cut until halving it would add this share of halo.
_MOST_WASTE = 1.15


def _sample(box: Box, lengths: Sequence[int]) -> Box:
    """A block from the middle, which has its halo on every side."""
    starts = [span.start + max(len(span) - n, 0) // 2 for span, n in zip(box, lengths, strict=True)]
    return tuple(
        range(s, s + min(n, len(span))) for s, n, span in zip(starts, lengths, box, strict=True)
    )


def _halved(lengths: Sequence[int], axis: int, unit: Shape) -> list[int]:
    half = list(lengths)
    half[axis] = -(-lengths[axis] // (2 * unit[axis])) * unit[axis]
    return half


def choose_blocks(
    box: Box, cost: Callable[[Box], int], most: int, units: Sequence[Shape]
) -> list[Box]:
    """A block costs at most `most` bytes, and is a multiple of the first unit that allows that.

    Axes with no halo are cut first. Of the others, the first is swept in thin blocks, since what a
    block reads beyond itself is kept for the next. That leaves blocks wide along the rest."""
    lengths, sweep = [span.stop for span in box], None

    def weight(lengths: Sequence[int]) -> float:
        return cost(sample := _sample(box, lengths)) / volume(sample)

    for unit in units:
        lengths = [-(-n // each) * each for n, each in zip(lengths, unit, strict=True)]
        while cost(_sample(box, lengths)) > most:
            axes = [axis for axis, n in enumerate(lengths) if n > unit[axis]]
            if not axes:
                break
            wastes = {a: weight(_halved(lengths, a, unit)) / weight(lengths) for a in axes}
            free = [axis for axis in axes if wastes[axis] <= 1 and axis < len(box) - 1]
            sweep = axes[0] if sweep is None and not free else sweep
            if free:
                axis = free[0]
            elif sweep in wastes and wastes[sweep] <= _MOST_WASTE:
                axis = sweep
            else:
                axis = min(axes, key=lambda a: (a == sweep, -lengths[a] // unit[a], wastes[a]))
                axis = axis if wastes[axis] <= 1.5 else min(axes, key=wastes.__getitem__)
            lengths = _halved(lengths, axis, unit)
        else:
            break
    return list(grid(box, tuple(lengths), sorted(range(len(box)), key=lambda axis: axis == sweep)))
