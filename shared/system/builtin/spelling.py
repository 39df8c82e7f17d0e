"""Restores the selectors that the iOS package has lost, by what macOS's are like."""

import math
import re
from collections import Counter
from functools import lru_cache
from typing import Sequence

from declarations import Api, Property, capitalized, folded, selectors_of

WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def words_of(name: str) -> list[str]:
    return WORD_START.split(name)


def as_part(words: list[str]) -> str:
    """A part after a colon starts in lower case, unless it starts with an acronym."""
    text = "".join(words)
    return text if text[:2].isupper() else text[0].lower() + text[1:]


class Speller:
    def __init__(self, macos: Api) -> None:
        members = [member for each in macos.interfaces() for member in each.members]
        selectors = sorted({name for each in members for name in selectors_of(each)})
        self.exact = {folded(selector): selector for selector in selectors}
        self.guesses: dict[tuple[str, int], str] = {}

        # How often a word follows a colon or another word, and how often it precedes one.
        self.after_colon: Counter[str] = Counter()
        self.after_word: Counter[str] = Counter()
        self.before_colon: Counter[str] = Counter()
        self.before_word: Counter[str] = Counter()
        self.parts: set[str] = set()
        for selector in selectors:
            for index, part in enumerate(filter(None, selector.split(":"))):
                words = words_of(capitalized(part))
                self.after_word.update(words[1:])
                self.before_word.update(words[:-1])
                self.before_colon[words[-1]] += selector.endswith(":")
                if index:
                    self.after_colon[words[0]] += 1
                    self.parts.add(part)

        properties = [each for each in members if isinstance(each, Property)]
        self.first_words = Counter(words_of(each.name)[0] for each in properties)
        self.words_before_is = {words_of(each.name)[0] for each in properties if each.getter != each.name}

    def boolean_getter(self, name: str) -> str:
        """Empty where it may start with "is". One that starts with a verb never does."""
        word = words_of(name)[0]
        is_verb = word in ("can", "should", "will", "did") or word.endswith("s")
        is_common = self.first_words[word] >= 3 and word not in self.words_before_is
        return name if word == "is" or (is_verb and is_common) else ""

    def selector(self, name: str, parameters: Sequence[str]) -> tuple[str, bool]:
        """The selector, and whether it is a guess. One name always gets one guess."""
        key = (name, len(parameters))
        if len(parameters) < 2:
            return name + ":" * len(parameters), False
        if key in self.exact:
            return self.exact[key], False
        if key not in self.guesses:
            self.guesses[key] = self.guess(words_of(name), parameters)
        return self.guesses[key], True

    def score(self, words: list[str], parameter: str, is_first: bool) -> float:
        """How likely these words are to be the part that names this parameter."""
        first, last = words[0], capitalized(words[-1])
        score = 3.0 * (last.lower() == words_of(parameter)[-1].lower())
        score += math.log((self.before_colon[last] + 1) / (self.before_word[last] + 1))
        if is_first:
            return score
        part = as_part(words)
        score += math.log((self.after_colon[first] + 1) / (self.after_word[first] + 1))
        return score + (part == parameter) + (part in self.parts)

    def guess(self, words: list[str], parameters: Sequence[str]) -> str:
        """Cuts the words into a part for each parameter, for the best total score."""
        count = min(len(words), len(parameters))

        @lru_cache(maxsize=None)
        def best(start: int, index: int) -> tuple[float, str]:
            parts_after = count - index - 1
            last_end = len(words) - parts_after
            choices = []
            for end in range(start + 1 if parts_after else last_end, last_end + 1):
                taken = words[start:end]
                part = as_part(taken) if index else "".join(taken)
                score, rest = best(end, index + 1) if parts_after else (0.0, "")
                score += self.score(taken, parameters[index], index == 0)
                choices.append((score, f"{part}:{rest}"))
            return max(choices)

        return best(0, 0)[1] + ":" * (len(parameters) - count)
