"""Class names that come with a set, and how they pair with those of a command's other sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from noisybench.core.errors import UsageError, unknown
from noisybench.formats.images.colour_meanings import is_background, is_ignore
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.meanings import VALUE_LIST, Meaning


def meaning_of_names(masks: Masks, names: Mapping[int, str], ignore: str | None, description: str) -> Meaning:
    """For a format that declares what each value is, so that nothing needs to be told from the values."""
    values: set[int] = set()
    if ignore not in (None, "none", *names.values()):
        if not VALUE_LIST.fullmatch(str(ignore)):
            raise unknown("class to ignore", str(ignore), list(names.values()))
        values = set(map(int, str(ignore).split(",")))
    class_of: dict[int, str | None] = {
        value: None if ignore != "none" and (name == ignore or is_ignore(name)) else name
        for value, name in sorted(names.items())
    }
    class_of |= dict.fromkeys(values)
    for mask in masks.survey.masks:
        for value in mask.values:
            if value < 0:
                class_of[value] = None
            elif value not in class_of:
                raise UsageError(
                    f"{masks.name}: {mask.name} has the value {value}, which is not among its labels: "
                    f"add it there, or pass --ignore {value}"
                )
    return Meaning(class_of, description)


def share_names(sets: Sequence[Masks]) -> None:
    """Other sets name their classes as the first does, since `apply` reads that one without them."""
    for other in sets[1:]:
        first = sets[0]
        if first.numbered_classes and not other.has_class_names:
            _give_names(other, first)
        elif other.numbered_classes and not first.has_class_names:
            _give_numbers(other, first)
        elif background := next(filter(is_background, first.classes), None):
            _give_background(other, background)


def _give_names(masks: Masks, named: Masks) -> None:
    if masks.meaning.is_binary and len(named.classes) != 2:
        return
    for number in masks.classes:
        if int(number) not in named.numbered_classes:
            raise UsageError(f"{masks.name} has the value {number}, for which {named.name} has no class")
    names = {str(number): name for number, name in named.numbered_classes.items()}
    masks.rename(_renamed(masks.meaning, names), f"; the classes are named as in {named.name}")


def _give_numbers(masks: Masks, plain: Masks) -> None:
    if plain.meaning.is_binary and len(masks.classes) != 2:
        return
    for number in plain.classes:
        if masks.numbered_classes.get(int(number), "") is None:
            raise UsageError(
                f"{number} is unlabelled in {masks.name}, but a class in {plain.name}: pass --ignore {number}"
            )
    numbers = {name: str(number) for number, name in masks.numbered_classes.items() if name}
    masks.rename(_renamed(masks.meaning, numbers), f"; the classes go by their numbers, as in {plain.name}")


def _give_background(masks: Masks, name: str) -> None:
    own = next(filter(is_background, masks.classes), name)
    if name not in masks.classes and own != name:
        masks.rename(_renamed(masks.meaning, {own: name}), "")


def _renamed(meaning: Meaning, names: Mapping[str, str | None]) -> Meaning:
    return replace(meaning, class_of={value: old and names.get(old, old) for value, old in meaning.class_of.items()})
