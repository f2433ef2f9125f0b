"""Text whose cells mostly differ: sentences and titles to learn from, or what names a person."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hyperweft.basics.arrow import from_numpy, to_numpy
from hyperweft.basics.spelling import name_words
from hyperweft.tables.text import holds_any, matches, replaced, sample_of
from hyperweft.tables.tokens import UNSPACED, split_words

EMAIL = r"[^\s@<>(),;]+@[^\s@<>(),;]+\.[A-Za-z]{2,}"
PERSONAL = re.compile(
    r"((full|first|last|sur|given|family|user|contact|customer|client|patient|employee|student"
    r"|respondent|person|member|passenger|author|owner|your|what is your) ?)*names?"
    r"|customer|client|patient|employee|student|respondent|person|contact|nom|nombre|nome|имя|фио"
    r"|.*\b(address|street|adresse|dirección|адрес)\b.*"
)
TITLED = re.compile(r".*\b(title|description|product|item|text|comment|subject|headline|query)\b.*")
# Fewer different cells are the answers to a question, however long each is.
FEWEST_TEXTS = 20
# Under a heading such as "name", a cell must have this many words to be more than that.
SENTENCE = 6


def are_addresses(text: pa.Array) -> bool:
    """Whether the cells are e-mail addresses."""
    sample = sample_of(text, 100)
    return holds_any(sample, "@") and matches(sample, rf"^([^@]{{0,60}}<)?{EMAIL}>?$").mean() > 0.5


def are_names(name: Any, sample: pa.Array) -> bool:
    """Whether a column is headed as people's names, and has too many to be categories."""
    many = len(pc.unique(sample)) >= max(FEWEST_TEXTS, len(sample) / 10)
    return many and bool(PERSONAL.fullmatch(name_words(name))) and not matches(sample, r"\d").all()


def is_prose(name: Any, text: pa.Array) -> bool:
    """Whether many different cells are made of words that they share."""
    sample = sample_of(text, 2_000)
    texts = pc.unique(sample)
    if len(texts) < FEWEST_TEXTS or not matches(texts, rf"\s|{UNSPACED}").any():
        return False
    spaced = replaced(texts, f"{UNSPACED}{{1,2}}", " xx ")
    length = np.median(to_numpy(pc.count_substring_regex(spaced, r"\S*\pL\S*")))
    title = name_words(name)
    if length < (SENTENCE if PERSONAL.fullmatch(title) else 2 if TITLED.fullmatch(title) else 3):
        return False
    words = split_words(pc.utf8_lower(texts)).flatten()
    words = words.filter(from_numpy(matches(words, r"\pL")))
    codes = to_numpy(words.dictionary_encode().indices)
    shared = np.mean(np.bincount(codes)[codes] > 1)
    # Where the cells themselves come again and again, words must have more to tell than they do.
    return bool(shared > (0.1 if 2 * len(texts) > len(sample) else 0.6))
