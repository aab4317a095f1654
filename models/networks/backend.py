"""Keras, loaded quietly, and all that differs between its TensorFlow and JAX backends."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from models.interface import CannotTrain, Training

__all__ = ["compiled", "device", "keras", "required_device"]

STDERR = 2


@contextmanager
def _stderr_discarded() -> Iterator[None]:
    """TensorFlow's C++ logs its first lines before it reads any setting."""
    kept = os.dup(STDERR)
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), STDERR)
    try:
        yield
    finally:
        os.dup2(kept, STDERR)
        os.close(kept)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")  # operations in one order, so that sums round the same way
# The operations are small: splitting them costs more than it gains, and makes results depend on the number of cores.
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")

with _stderr_discarded():
    import keras

    _HAS_GPU = any(name.startswith("gpu") for name in keras.distribution.list_devices())


def device() -> str:
    return "gpu" if _HAS_GPU else "cpu"


def required_device(training: Training) -> str:
    if training.require_gpu and not _HAS_GPU:
        raise CannotTrain("a GPU is required and none was found; check the driver and install fishcast[gpu]")
    return device()


def compiled(function: Callable, *, always_fuse: bool = False) -> Callable:
    """`always_fuse` is for many small operations on large arrays, which XLA does in one pass."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.jit(function)
    import tensorflow as tf

    # On a CPU, XLA's convolutions inside a loop are ten times slower than TensorFlow's own.
    return tf.function(function, jit_compile=_HAS_GPU or always_fuse, autograph=False)
