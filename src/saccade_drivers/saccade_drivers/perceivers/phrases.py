"""Finds a phrase among recognised words, however Whisper chose to write it."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from saccade_drivers.perceivers.whisper import Word

_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
_SPELLINGS = {name: str(number) for number, name in enumerate(_NUMBERS.split())} | {
    "okay": "ok",
    "mister": "mr",
    "doctor": "dr",
}
_NAMES = {written: name for name, written in _SPELLINGS.items()}
_JOINERS = ("-", "'", "’")


def spelling(text: str) -> str:
    """Letters and digits alone, in one case: "Log in!" and "login" sound the same."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    spaced = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in folded)
    return "".join(_SPELLINGS.get(word, word) for word in spaced.split())


def writings(phrase: str) -> list[str]:
    """The ways in which a transcript may begin with `phrase`. The first is as a sentence."""
    words = phrase.strip(" .,;:!?…¡¿。！？").split()
    named = " ".join(_NAMES.get(word.lower(), word) for word in words)
    short = " ".join(_SPELLINGS.get(word.lower(), word) for word in words)
    cased = (way for it in (named, short) for way in (it.capitalize(), it.lower(), it.upper(), it))
    return list(dict.fromkeys(cased))


def find_phrase(phrase: str, words: Sequence[Word]) -> Iterator[Word]:
    """Each run of whole words that spells `phrase`, as one word."""
    wanted, whole = spelling(phrase), _whole_words(words)
    for index, first in enumerate(whole):
        spelt, probabilities = "", []
        for last in whole[index:]:
            spelt += spelling(last.text)
            probabilities.append(last.probability)
            if spelt == wanted:
                mean = sum(probabilities) / len(probabilities)
                yield Word(phrase, first.start_s, last.end_s, mean)
            if not wanted.startswith(spelt):
                break


def _whole_words(words: Sequence[Word]) -> list[Word]:
    """Without punctuation, and with "non" and "-stop" as one."""
    whole: list[Word] = []
    for word in words:
        if not spelling(word.text):
            continue
        if whole and word.text.startswith(_JOINERS):
            whole[-1] = replace(whole[-1], text=whole[-1].text + word.text, end_s=word.end_s)
        else:
            whole.append(word)
    return whole
