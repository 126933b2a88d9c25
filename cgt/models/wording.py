"""The players of an explained text, by the words that they stand for."""

from bisect import bisect_left

from cgt.base.numbers import Array


def spans_of(spans: Array, row: int) -> list[list[int]]:
    """The start, stop and player of each of one text's tokens, in the order of the text."""
    start, stop = (bisect_left(spans[:, 0], k) for k in (row, row + 1))
    return spans[start:stop, 1:].tolist()


def words_of(text: str, spans: list[list[int]]) -> dict[int, str]:
    """What is written for each player who is in the text. A group has all its tokens."""
    words: dict[int, str] = {}
    before = None
    for start, stop, player in spans:
        if before is not None and before[1] == player:
            words[player] += text[before[0] : stop]
        else:
            words[player] = (words[player] + " … " if player in words else "") + text[start:stop]
        before = stop, player
    return dict(sorted(words.items())) or {0: ""}  # A result needs at least one player.


def numbered(words: list[str]) -> list[str]:
    """Labels that all differ: a word's second appearance is "word #2"."""
    labels: dict[str, None] = {}
    counts: dict[str, int] = {}
    for word in words:
        label = word
        while label in labels:
            counts[word] = counts.get(word, 1) + 1
            label = f"{word} #{counts[word]}"
        labels[label] = None
    return list(labels)
