"""Find the pieces of a text that can be masked."""

import re
from typing import Any, NamedTuple


class Piece(NamedTuple):
    """A stretch of a text, and the positions of its tokens among the tokenizer's ids."""

    start: int
    stop: int
    tokens: tuple[int, ...] = ()


class Split(NamedTuple):
    """A text's pieces in order, which do not overlap, and all its ids if a tokenizer made them."""

    pieces: list[Piece]
    ids: list[int]


def split_by_pattern(text: str, pattern: re.Pattern[str]) -> Split:
    """Each match is a piece."""
    return Split([Piece(*match.span()) for match in pattern.finditer(text) if match[0]], [])


def _encoded(text: str, tokenizer: Any) -> tuple[list[int], Any, set[int]]:
    """The ids, the offset of each, and the ids of special tokens."""
    if not callable(tokenizer):  # The `tokenizers` library's own class.
        found, added = tokenizer.encode(text), tokenizer.get_added_tokens_decoder()
        return found.ids, found.offsets, {k for k, token in added.items() if token.special}
    try:
        found = tokenizer(text, return_offsets_mapping=True)
        ids, offsets = list(found["input_ids"]), found["offset_mapping"]
    except (NotImplementedError, KeyError, TypeError) as error:
        raise TypeError(
            "tokenizer must tell where each token is in the text, as Hugging Face's fast "
            "tokenizers do with return_offsets_mapping=True"
        ) from error
    added = getattr(tokenizer, "added_tokens_decoder", {})
    special = {k for k, token in added.items() if token.special}
    return ids, offsets, special.union(getattr(tokenizer, "all_special_ids", ()))


def _stands_for_text(token: int, written: str, tokenizer: Any) -> bool:
    """Whether it is the special token for an unknown word, and not itself written in the text."""
    if callable(tokenizer):
        return token == getattr(tokenizer, "unk_token_id", None) and written != tokenizer.unk_token
    return written != tokenizer.id_to_token(token)


def split_by_tokenizer(text: str, tokenizer: Any) -> Split:
    """Each token is a piece, but for white space and special tokens.

    Tokens that share a character, such as the bytes of an emoji, are one piece.
    """
    ids, offsets, special = _encoded(text, tokenizer)
    pieces: list[Piece] = []
    for place, (token, (start, stop)) in enumerate(zip(ids, offsets, strict=True)):
        written = text[start:stop].strip()
        if not written or (token in special and not _stands_for_text(token, written, tokenizer)):
            continue
        start = text.index(written, start)
        piece = Piece(start, start + len(written), (place,))
        if pieces and piece.start < pieces[-1].stop:
            last = pieces.pop()
            piece = Piece(last.start, max(last.stop, piece.stop), (*last.tokens, place))
        pieces.append(piece)
    return Split(pieces, ids)
