"""Read and move the random generators that a game may hold, whichever library they are from."""

import hashlib
import random
import sys
from typing import Any

import numpy as np

# A `numpy.random.Generator` keeps all of its state in a BitGenerator.
_KINDS = (np.random.BitGenerator, np.random.RandomState, np.random.SeedSequence, random.Random)
# The system gives 128 bits of entropy, and nobody types a seed as long as this.
_TYPED_SEED_BITS = 96


def global_generators() -> dict[str, Any]:
    """Those behind the functions of `numpy.random`, `random` and, if it is loaded, PyTorch."""
    functions: dict[str, Any] = {"numpy.random": np.random.normal, "random": random.seed}
    found = {name: function.__self__ for name, function in functions.items()}
    torch = getattr(sys.modules.get("torch"), "default_generator", None)
    return found if torch is None else {**found, "torch": torch}


def _is_torch_generator(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Generator", ()))


def is_generator(value: Any) -> bool:
    """Whether this holds a random state that can be read and moved."""
    return isinstance(value, _KINDS) or _is_torch_generator(value)


def _flat(state: Any) -> Any:
    if isinstance(state, dict):
        return tuple(map(_flat, state.values()))
    return state.tobytes() if isinstance(state, np.ndarray) else state


def state_of(generator: Any) -> Any:
    """Something that compares equal until the generator is drawn from, seeded or spawned from."""
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return _flat(generator.get_state(legacy=False))
    if isinstance(generator, np.random.SeedSequence):
        return _flat(generator.state)
    if isinstance(generator, np.random.BitGenerator):
        return _flat(generator.state), getattr(generator.seed_seq, "n_children_spawned", 0)
    return np.asarray(generator.get_state()).tobytes()


def entropy_of(*parts: Any) -> bytes:
    """Sixteen bytes that follow from some states and numbers."""
    return hashlib.sha256(repr(parts).encode()).digest()[:16]


def origin_of(generator: Any) -> str | None:
    """The seed that a generator began with, or "unseeded". None if it does not remember."""
    if isinstance(generator, np.random.RandomState):
        generator = generator.__reduce__()[1][0]
    sequence = getattr(generator, "seed_seq", generator)
    if not isinstance(sequence, np.random.SeedSequence):
        return None
    if isinstance(sequence.entropy, int) and sequence.entropy.bit_length() > _TYPED_SEED_BITS:
        return "unseeded"
    return entropy_of(_flat(sequence.entropy), sequence.spawn_key).hex()


def reseed(generator: Any, entropy: bytes, *, spawning: bool = True) -> None:
    """Put a generator on another stream. With `spawning`, its future children are new too."""
    seed = int.from_bytes(entropy)
    if isinstance(generator, random.Random):
        generator.seed(seed)
    elif isinstance(generator, np.random.SeedSequence):
        np.random.SeedSequence.__init__(generator, seed)
    elif isinstance(generator, np.random.RandomState):
        try:
            generator.seed(np.frombuffer(entropy, "<u4"))
        except TypeError:  # Only the Mersenne Twister can be seeded in place.
            kind = getattr(np.random, generator.get_state(legacy=False)["bit_generator"])
            generator.set_state({**kind(seed).state, "has_gauss": 0, "gauss": 0.0})
    elif _is_torch_generator(generator):
        generator.manual_seed(seed % 2**63)  # PyTorch's takes 64 bits.
    elif spawning:
        generator.__setstate__(type(generator)(seed).__getstate__())
    else:
        generator.state = type(generator)(seed).state


def move_on(generator: Any, *salt: Any) -> None:
    """Take one of the caller's generators away from draws that were made elsewhere or earlier."""
    reseed(generator, entropy_of("onward", state_of(generator), *salt), spawning=False)
