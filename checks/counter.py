"""The model's counter, written from its definition: each 32-bit word is its byte offset over 4."""

import numpy as np


def counter_bytes(offset: int, count: int) -> bytes:
    first = offset // 4 % 2**32
    words = (np.arange(count // 4 + 2, dtype=np.uint64) + np.uint64(first)).astype("<u4")
    return words.tobytes()[offset % 4 :][:count]
