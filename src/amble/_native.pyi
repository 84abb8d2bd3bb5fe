"""The Rust core. Private: the packages above it check arguments and give the public names."""

from typing_extensions import Buffer

# system

def thread_count() -> int: ...
def checksum(data: Buffer) -> int: ...
