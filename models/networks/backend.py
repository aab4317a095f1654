"""Keras, loaded quietly, and all that differs between its TensorFlow and JAX backends."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from models.interface import CannotTrain, Training

__all__ = ["compiled", "compiled_loop", "device", "keras", "required_device"]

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
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # its convolutions are faster, but off by default on older CPUs
# Threads share out a convolution's sums, so their number would change the rounding, and with it AlexNet's forecasts.
os.environ |= {"TF_NUM_INTEROP_THREADS": "1", "TF_NUM_INTRAOP_THREADS": "1"}

with _stderr_discarded():
    import keras

    _HAS_GPU = any(name.startswith("gpu") for name in keras.distribution.list_devices())


def device() -> str:
    return "gpu" if _HAS_GPU else "cpu"


def required_device(training: Training) -> str:
    if training.require_gpu and not _HAS_GPU:
        raise CannotTrain("a GPU is required and none was found; check the driver and install fishcast[gpu]")
    return device()


def compiled(function: Callable, *, xla: bool) -> Callable:
    """JAX always compiles with XLA, and TensorFlow only if asked."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.jit(function)
    import tensorflow as tf

    return tf.function(function, jit_compile=xla, autograph=False)


def compiled_loop(step: Callable, steps: int, variables: list[keras.Variable], *, xla: bool) -> Callable:
    """Calls `step(index, *arguments)`, which updates the `variables`, that many times."""
    # TensorFlow updates variables in place. JAX must carry their values through the loop.
    carried = variables if keras.backend.backend() == "jax" else []

    def loop(values: list, *arguments: Any) -> list:
        def body(index: Any, values: list) -> list:
            if not carried:
                step(index, *arguments)
                return values
            with keras.StatelessScope(zip(carried, values, strict=True)) as scope:
                step(index, *arguments)
            return [scope.get_current_value(variable) for variable in carried]

        return keras.ops.fori_loop(0, steps, body, values)

    run = compiled(loop, xla=xla)

    def advance(*arguments: Any) -> None:
        for variable, value in zip(carried, run([each.value for each in carried], *arguments), strict=True):
            variable.assign(value)

    return advance
