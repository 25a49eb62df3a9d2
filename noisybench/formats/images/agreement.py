"""Refusing masks in which one value or colour would mean two things."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product

from noisybench.core.errors import UsageError
from noisybench.formats.images.class_names import share_names
from noisybench.formats.images.labelmap import voc_colour
from noisybench.formats.images.mask_pixels import is_grey
from noisybench.formats.images.masks import Masks
from noisybench.formats.images.meanings import are_spread

BY_COLOUR = "read the masks by colour with --colour-map"


def check_agreement(sets: Sequence[Masks]) -> None:
    """Each set is read on its own, so two sets may read one value in two ways."""
    share_names(sets)
    _check_palettes(sets)
    for ours, theirs in product(sets, repeat=2):
        _check_palettes_against_plain(ours, theirs)
    for ours, theirs in permutations(sets, 2):
        _check_unlabelled(ours, theirs)
        _check_greys_against_numbers(ours, theirs)
        if ours.has_class_names and not set(ours.classes) & set(theirs.classes):
            raise UsageError(f"{ours.name} and {theirs.name} have no class in common: give both one --colour-map")


def _check_unlabelled(ours: Masks, theirs: Masks) -> None:
    for value in ours.meaning.assumed_unlabelled:
        if not theirs.meaning.by_colour and theirs.meaning.class_of.get(value):
            raise UsageError(
                f"{value} is a class in {theirs.name}, but seems unlabelled in {ours.name}: "
                f"pass --ignore {value} or --ignore none"
            )


def _check_greys_against_numbers(ours: Masks, theirs: Masks) -> None:
    greys, numbers = ({int(name) for name in each.classes if name.isdecimal()} - {0} for each in (ours, theirs))
    if are_spread(greys) and numbers and max(numbers) <= len(greys) and not greys & numbers:
        grey = min(greys)
        raise UsageError(
            f"{ours.name} has greys such as {grey}, but {theirs.name} has class numbers: "
            f"list the greys in the numbers' order in a --colour-map, as in 'road {grey} {grey} {grey}'"
        )


@dataclass(frozen=True)
class _Use:
    """A palette's entry that a mask uses."""

    where: str
    palette: tuple[int, ...]
    index: int
    class_name: str | None

    def contradicts(self, other: "_Use") -> bool:
        # A palette may give one colour to two classes, so each must lack it at the other's index.
        swapped = self.palette[other.index : other.index + 1] + other.palette[self.index : self.index + 1]
        return self.palette[self.index] not in swapped and self.class_name != other.class_name


def _check_palettes(sets: Sequence[Masks]) -> None:
    """An image editor may number a palette anew as it saves, and the indices then no longer name the classes."""
    first_use: dict[int, _Use] = {}
    for masks in sets:
        for palette, users in masks.palettes.items():
            for index, name in users.items():
                use = _Use(f"{masks.name} ({name})", palette, index, masks.meaning.class_of[index])
                first = first_use.setdefault(palette[index], use)
                if use.contradicts(first):
                    raise UsageError(
                        f"#{palette[index]:06x} is palette index {first.index} in {first.where}, "
                        f"but {index} in {use.where}: {BY_COLOUR}, or save them with one palette"
                    )


VOC_INDEX = {voc_colour(index): index for index in range(256)}


def _shown_values(colours: list[int]) -> list[int] | None:
    """The values that a palette's colours stand for, if they are greys or PASCAL VOC's."""
    if all(map(is_grey, colours)):
        return [colour & 255 for colour in colours]
    if all(colour in VOC_INDEX for colour in colours):
        return [VOC_INDEX[colour] for colour in colours]
    return None


def _check_palettes_against_plain(ours: Masks, theirs: Masks) -> None:
    """Refuse a palette whose colours fit the masks without one as well as its indices do, but as other classes."""
    plain = theirs.plain_values
    for palette, users in ours.palettes.items():
        shown = _shown_values([palette[index] for index in users])
        if shown is None or len(plain.intersection(shown)) < len(plain.intersection(users)):
            continue
        for (index, name), value in zip(users.items(), shown, strict=True):
            if value in plain and ours.meaning.class_of[index] != theirs.meaning.class_of[value]:
                raise UsageError(
                    f"{ours.name} ({name}) has #{palette[index]:06x} at palette index {index}, "
                    f"but that colour suggests the value {value} of {theirs.name}: {BY_COLOUR}"
                )
