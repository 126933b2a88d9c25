"""What an absent feature means, for each kind of input. Pass a masker to `explain`."""

from cgt.models.maskers.conditional import Conditional
from cgt.models.maskers.image import Image
from cgt.models.maskers.mixer import Masker, Mixer
from cgt.models.maskers.text import Text

__all__ = ["Conditional", "Image", "Masker", "Mixer", "Text"]
