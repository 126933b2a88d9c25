"""What an absent feature means, for each kind of input. Pass a masker to `explain`."""

from cgt.models.maskers.mixer import Masker, Mixer

__all__ = ["Masker", "Mixer"]
