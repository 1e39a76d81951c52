"""Settings of the whole process that speed up the CPU. Importing makes none of them."""

import contextlib
import ctypes
import os
import platform

import jax

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
# A thread's heaps are 64 MB each, and are unmapped when empty unless the pad is as large.
_MALLOC_MEGABYTES = {_M_TRIM_THRESHOLD: 512, _M_TOP_PAD: 64, _M_MMAP_THRESHOLD: 128}
_USER_SETTINGS = ("MALLOC_TRIM_", "MALLOC_TOP_PAD_", "MALLOC_MMAP_", "GLIBC_TUNABLES")
_MOST_CPU_DEVICES = 4
"""Each device repeats the optimiser's step, so more would gain little."""


def tune_cpu() -> None:
    """Speeds up jitted calls on the CPU, for the whole process. Call it before making any array.

    Calls run on the caller's thread, since a hand-over doubles the time of a small batch. glibc
    keeps the buffers that XLA frees, since a large batch would spend longer on page faults than on
    the game. A user's own malloc settings are left alone.
    """
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    user_has_chosen = any(name.startswith(_USER_SETTINGS) for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not user_has_chosen:
        for option, megabytes in _MALLOC_MEGABYTES.items():
            ctypes.CDLL(None).mallopt(option, megabytes << 20)


def split_cpu() -> None:
    """Makes a JAX device of each core, since one device spreads small kernels badly over several.

    It does nothing once JAX has started, or if the user has chosen a number of devices.
    """
    is_in_flags = "host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if jax.config.values["jax_num_cpu_devices"] < 0 and not is_in_flags:
        count = min(os.process_cpu_count() or 1, _MOST_CPU_DEVICES)
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", count)
