"""The one wgpu device that all renderers share, and short ways to make things on it."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import wgpu

from amble.errors import AmbleError
from amble.render.gpu.staging import StagingPool
from amble.support.memory import check_fits

T = TypeVar("T")

_WIDE_ATOMICS = ("shader-int64", "shader-int64-atomic-min-max")
_TIMESTAMPS = ("timestamp-query", "timestamp-query-inside-encoders")


class RenderError(AmbleError, RuntimeError):
    """The graphics device is missing, lost, or too small for the job."""


class Gpu:
    """A device, with what has been compiled for it."""

    def __init__(self, adapter: wgpu.GPUAdapter) -> None:
        features = [each for each in (*_WIDE_ATOMICS, *_TIMESTAMPS) if each in adapter.features]
        self.device: wgpu.GPUDevice = adapter.request_device_sync(required_features=features)
        self.wide_atomics = all(each in features for each in _WIDE_ATOMICS)
        """Whether shaders have atomics of 64 bits."""
        self.timestamps = all(each in features for each in _TIMESTAMPS)
        self.name: str = adapter.info["device"]
        self.backend: str = adapter.info["backend_type"]
        self.software: bool = adapter.info["adapter_type"] == "CPU"
        self.max_image: int = self.device.limits["max-texture-dimension-2d"]
        self.max_binding: int = self.device.limits["max-storage-buffer-binding-size"]
        self.max_groups: int = self.device.limits["max-compute-workgroups-per-dimension"]
        # Mesa's software adapter addresses a texture with 31 bits.
        self.max_texture_bytes = 1 << 30 if self.software else 1 << 32
        self.lost = False
        self.timings: dict[str, float] | None = None
        """Set it to a dict, and each pass adds the seconds that it takes on the device."""
        self.uploads = StagingPool(self.device, "MAP_WRITE|COPY_SRC")
        self.downloads = StagingPool(self.device, "MAP_READ|COPY_DST")
        self._shared: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def shared(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """What `make(self, *arguments)` gives, made once for this device."""
        key = (make, *arguments)
        if key not in self._shared:
            self._shared[key] = make(self, *arguments)
        return self._shared[key]  # type: ignore[no-any-return]

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn wgpu's failures into errors that say what to do."""
        try:
            with self._lock:
                # Submitting to a lost device would end the process, while this merely raises.
                self.device.create_sampler()
                yield
        except wgpu.GPUOutOfMemoryError as error:
            raise RenderError(
                f"{self.name} is out of memory; draw fewer characters or a smaller image"
            ) from error
        except wgpu.GPUError as error:
            if "lost" not in str(error).lower():
                raise RenderError(f"{self.name} refused to draw: {error}") from error
            self.lost = True
            raise RenderError(
                f"the device ({self.name}) was lost, as after a driver reset; "
                "make a new Renderer, which opens it again"
            ) from error

    def check_memory(self, size: int, what: str) -> None:
        """A software adapter never refuses memory: the system would end the process instead."""
        if self.software:
            check_fits(size, what)


def shared_gpu() -> Gpu:
    """The device, opened on first use and again after it is lost."""
    if _open().lost:
        _open.cache_clear()
    return _open()


@cache
def _open() -> Gpu:
    adapter = None
    try:
        with _runtime_folder():
            adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
            return Gpu(adapter)
    except (RuntimeError, wgpu.GPUError) as error:
        raise RenderError(_why_closed(adapter)) from error


def _why_closed(adapter: wgpu.GPUAdapter | None) -> str:
    linux, fix = sys.platform == "linux", "update the graphics driver"
    if adapter is None:
        if linux:
            fix = "for a software one, run: sudo apt-get install mesa-vulkan-drivers"
        return f"no graphics adapter was found; {fix}"
    name, backend = adapter.info["device"], adapter.info["backend_type"]
    if linux and backend == "OpenGL":
        # NVIDIA's driver gives wgpu an OpenGL that is too old for kernels.
        fix = "to reach it through Vulkan, run: sudo apt-get install libvulkan1"
    return f"{name} could not be opened through {backend}; {fix}"


@contextmanager
def _runtime_folder() -> Iterator[None]:
    """Mesa complains on stderr while it looks for displays, unless this variable is set."""
    if sys.platform != "linux" or "XDG_RUNTIME_DIR" in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_RUNTIME_DIR"] = folder
        try:
            yield
        finally:
            del os.environ["XDG_RUNTIME_DIR"]
