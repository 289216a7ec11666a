"""Whole-number arithmetic on sizes."""


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
