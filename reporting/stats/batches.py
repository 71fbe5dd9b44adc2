"""Long computations go a batch at a time, to bound their memory. Sizes follow from the data alone."""


def batches(count: int, size: int) -> list[slice]:
    """Consecutive slices that cover `count` items, each of `size` items but at least one."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
