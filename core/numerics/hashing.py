"""Derivation of independent random seeds."""

import zlib


def derive_seed(seed: int, purpose: str) -> int:
    """Derive an independent 31-bit seed for each `purpose`. Changing a `purpose` string changes the generated world."""
    return zlib.crc32(f"{purpose}/{seed}".encode()) >> 1
