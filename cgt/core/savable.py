"""The save method of games and results."""

import os


class Savable:
    """Something that `cgt.save` may be able to write."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this as JSON, as `cgt.save` does. `cgt.load` reads it back."""
        from cgt.files.saving import save

        save(self, path)
