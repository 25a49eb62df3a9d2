"""Class names that come with a set, and lending them to sets that have only numbers."""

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
    """Masks of plain numbers, such as a model's predictions, take the names that another set has for those."""
    lender = next((each for each in sets if each.numbered_classes), None)
    backgrounds = [name for each in sets if each.names_background for name in each.classes if is_background(name)]
    for masks in sets:
        if backgrounds and not masks.names_background and masks.meaning.class_of[0] == "background":
            _rename_background(masks, backgrounds[0])
    for masks in sets:
        if lender and not masks.has_class_names:
            _borrow(masks, lender)


def _rename_background(masks: Masks, name: str) -> None:
    if name != "background":
        masks.rename(replace(masks.meaning, class_of=masks.meaning.class_of | {0: name}), "")
        if masks.numbered_classes:
            masks.numbered_classes[0] = name


def _borrow(masks: Masks, lender: Masks) -> None:
    names, meaning = lender.numbered_classes, masks.meaning
    if meaning.is_binary and len(lender.classes) != 2:
        return
    for number in masks.classes:
        if int(number) not in names:
            raise UsageError(f"{masks.name} has the value {number}, for which {lender.name} has no class")
    unused = {} if meaning.is_binary else {value: name for value, name in names.items() if name}
    used = {value: number and names[int(number)] for value, number in meaning.class_of.items()}
    masks.rename(replace(meaning, class_of=unused | used), f"; the classes are named as in {lender.name}")
