"""What the values of a set of masks mean: a class, the one object, or "unlabelled"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from noisybench.core.errors import UsageError
from noisybench.formats.images.mask_pixels import MISSING, MaskPixels
from noisybench.formats.images.softness import Positions, softest
from noisybench.formats.source import quoted

WHITES = (2**8 - 1, 2**16 - 1, 2**32 - 1)
VALUE_LIST = re.compile(r"-?\d+(,-?\d+)*")


@dataclass(frozen=True)
class Meaning:
    class_of: dict[int, str | None]
    """None is for a value that is unlabelled. Of several values of one class, the first is written."""
    description: str
    is_binary: bool = False
    by_colour: bool = False
    """Whether `class_of` is keyed by packed colours."""
    assumed_unlabelled: set[int] = field(default_factory=set)
    """The values that are unlabelled though nobody said so."""


def meaning_of_values(masks: Sequence[MaskPixels], positions: Positions, set_name: str, ignore: str | None) -> Meaning:
    if ignore not in (None, "none") and not VALUE_LIST.fullmatch(str(ignore)):
        raise UsageError(f"--ignore takes mask values, such as 255 or 0,255, or 'none', not {quoted(str(ignore))}")
    if ignore != "none" and (soft := softest(masks, positions)):
        raise UsageError(
            f"{set_name}: {soft.name} has {len(soft.values)} grey levels, as soft edges or a photo have: threshold "
            "blurred masks and keep photos in images/, or pass --ignore none if each level is a class"
        )
    found = {value for mask in masks for value in mask.values}
    unlabelled = found & {MISSING}
    if ignore is None:
        unlabelled |= _marked_as_missing(masks, found - unlabelled, set_name)
    elif ignore != "none":
        unlabelled |= found.intersection(map(int, ignore.split(",")))
        unlabelled |= {value for value in found if value < 0} | (_declared(masks) - {0})
    if ignore != "none" and (white := _object_value(masks, found - unlabelled)):
        names = {0: "0", white: "1"} | ({1: "1"} if 1 in found else {}) | dict.fromkeys(unlabelled)
        return Meaning(names, f"binary masks, with {white} as class 1{_listed(unlabelled)}", is_binary=True)
    if ignore is None:
        unlabelled |= _unlabelled_white(masks, found - unlabelled, set_name)
    return Meaning(
        {value: None if value in unlabelled else str(value) for value in sorted(found)},
        f"masks of class values{_listed(unlabelled)}",
        assumed_unlabelled=unlabelled if ignore is None else set(),
    )


def are_spread(values: set[int]) -> bool:
    """Whether they are grey levels chosen to be told apart by eye, such as 0, 60 and 120, rather than class numbers."""
    return max(values, default=0) >= 30 and all(b - a >= 10 for a, b in pairwise(sorted({0, *values})))


def _listed(unlabelled: set[int]) -> str:
    names = ["NaN" if value == MISSING else str(value) for value in sorted(unlabelled)]
    return f", with {' and '.join(names)} as unlabelled" if names else ""


def _question(set_name: str, cause: str, *values: int) -> UsageError:
    listed = ",".join(map(str, values))
    return UsageError(f"{set_name} {cause}: pass --ignore {listed} for unlabelled pixels, or --ignore none for a class")


def _declared(masks: Sequence[MaskPixels]) -> set[int]:
    return {value for mask in masks for value in mask.values if value == mask.nodata}


def _marked_as_missing(masks: Sequence[MaskPixels], found: set[int], set_name: str) -> set[int]:
    """A negative value, or one that the files declare as "no data"."""
    declared = _declared(masks)
    # GIS programs often declare the background, or white, as missing, only so that it is drawn transparent.
    if 0 in declared and len(found) > 2:
        raise _question(set_name, "declares 0 as 'no data', though it may be the background", 0)
    if (whites := declared.intersection(WHITES)) and found <= {0, *whites}:
        raise _question(set_name, f"declares {max(whites)} as 'no data', though it may be the object", max(whites))
    negative = {value for value in found - declared if value < 0}
    rest = found - declared - negative
    if len(negative) > 1 or (negative and len(rest) == 1 and rest != {0}):
        raise _question(set_name, "has negative values that may be classes", max(negative))
    return negative | (declared - {0})


def _object_value(masks: Sequence[MaskPixels], labelled: set[int]) -> int | None:
    """White, if the masks are only black and white. It is 1 in files of one bit, which may be among them."""
    if all(mask.stored_type.kind == "b" for mask in masks if 1 in mask.values):
        labelled = labelled - {1}
    return next((white for white in WHITES if white in labelled and labelled <= {0, white}), None)


def _unlabelled_white(masks: Sequence[MaskPixels], labelled: set[int], set_name: str) -> set[int]:
    """Beside class numbers, white is unlabelled."""
    if max(labelled, default=0) > 255 and labelled & {254, 256}:
        labelled = labelled - {255}  # The class numbers run past it.
    whites = labelled.intersection(WHITES)
    if not whites:
        return set()
    white, others = min(whites), labelled - {min(whites)}
    if max(others, default=0) >= white - 15:
        raise _question(set_name, f"has {max(others)} beside {white}, so {white} may be a class", white)
    if are_spread(others) and any(mask.palette is None for mask in masks):
        greys = ", ".join(map(str, sorted(others)[-4:]))
        cause = f"has the greys {greys} and {white} (if they are soft edges, threshold them), and white may be a class"
        raise _question(set_name, cause, white)
    kinds = {tuple(mask.values): mask.name for mask in masks}
    if others == {0, 1} and (0, white) in kinds and not any({1, white} <= set(values) for values in kinds):
        raise UsageError(
            f"{set_name}: {kinds[0, white]} has 0 and {white}, but other masks have 0 and 1: "
            f"save all with one value for the object, or pass --ignore {white} if that is unlabelled"
        )
    return {white}
