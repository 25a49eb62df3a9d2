"""Where and at what precision networks run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def fast_bf16() -> bool:
    """Emulated bf16 is slower than float32, so ask for native instructions."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def autocast() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=fast_bf16())


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on the number of threads. Cores are used by running several fits at once."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def describe() -> dict[str, str]:
    name = torch.cuda.get_device_name() if device().type == "cuda" else "cpu"
    return {"device": name, "precision": "bf16" if fast_bf16() else "float32", "torch": str(torch.__version__)}
