"""Names from lower layers that a family's shortcuts need. Nothing imports this file."""

from cgt.base.shortcut import Shortcut as Shortcut
from cgt.base.weighting import Weighting as Weighting
from cgt.games.derived.merged import HasMerger as HasMerger
from cgt.games.voting.rule import Quota as Quota
