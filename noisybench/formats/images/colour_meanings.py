"""What a set of masks means under a colour map: masks in colour are read by colour, and the others by index."""

from collections.abc import Sequence
from dataclasses import replace

from noisybench.core.errors import UsageError, unknown
from noisybench.formats.images.colour_map import ColourMap
from noisybench.formats.images.mask_pixels import NO_COLOUR, MaskPixels
from noisybench.formats.images.meanings import VALUE_LIST, Meaning, meaning_of_values
from noisybench.formats.images.softness import Positions

BACKGROUND_NAMES = ("background", "bg")


def meaning_under(
    colour_map: ColourMap, masks: Sequence[MaskPixels], positions: Positions, set_name: str, ignore: str | None
) -> Meaning:
    names = [entry.name for entry in colour_map.values()]
    ignores_values = ignore is not None and ignore not in names and bool(VALUE_LIST.fullmatch(ignore))
    if ignore not in (None, "none", *names) and not ignores_values:
        raise unknown("class to ignore", str(ignore), names)
    ignored = {name for name in names if name == ignore or (ignore is None and is_ignore(name))}
    if ignores_values:
        values = set(map(int, str(ignore).split(",")))
        ignored = {name for name, index in colour_map.values() if index in values or is_ignore(name)}
    # The first class is the background.
    entries = sorted(colour_map.items(), key=lambda item: not is_background(item[1].name))
    kept = {name: None if name in ignored else name for name in names}
    if _shows_colours(colour_map, masks):
        _check_colours(colour_map, masks, set_name)
        return Meaning({colour: kept[entry.name] for colour, entry in entries}, "colour masks", by_colour=True)
    numbers = meaning_of_values(masks, positions, set_name, ignore if ignores_values or ignore == "none" else None)
    return _named(numbers, {entry.index_value: kept[entry.name] for _, entry in entries}, set_name)


def is_background(name: str) -> bool:
    return _plain(name) in BACKGROUND_NAMES


def is_ignore(name: str) -> bool:
    return _plain(name) == "ignore"


def _plain(name: str) -> str:
    """LabelMe writes _background_ and __ignore__."""
    return name.strip("_").casefold()


def _shows_colours(colour_map: ColourMap, masks: Sequence[MaskPixels]) -> bool:
    """Palettes that have none of the map's colours, black aside, only display their indices."""
    palette_colours = {colour for mask in masks if mask.palette for colour in mask.colours} - {0}
    if any(mask.in_colour for mask in masks) or palette_colours & colour_map.keys():
        return True
    return all(colour in colour_map for mask in masks for colour in mask.colours)


def _check_colours(colour_map: ColourMap, masks: Sequence[MaskPixels], set_name: str) -> None:
    for mask in masks:
        if unnamed := set(mask.colours) - colour_map.keys():
            if NO_COLOUR in unnamed:
                raise UsageError(f"{set_name}: {mask.name} holds indices, but other masks are in colour: split the set")
            colour, channels = f"#{min(unnamed):06x}", ",".join(map(str, min(unnamed).to_bytes(3)))
            raise UsageError(
                f"{set_name}: {mask.name} has {colour}, which the colour map lacks: "
                f"add a line with its class, or 'ignore {colour}' (in a labelmap.txt, 'ignore:{channels}::')"
            )


def _named(numbers: Meaning, name_of: dict[int, str | None], set_name: str) -> Meaning:
    """The same meaning, with the colour map's names in place of class numbers."""
    white = next((value for value, number in numbers.class_of.items() if number == "1"), 1)
    if numbers.is_binary and white not in name_of:
        if sorted(name_of) != [0, 1]:
            raise UsageError(f"{set_name} is black and white: give the colour map lines for #000000 and #ffffff")
        name_of = {white if index else 0: name for index, name in name_of.items()} | name_of
    class_of = dict(name_of)
    for value, number in numbers.class_of.items():
        if number is None and value not in numbers.assumed_unlabelled & name_of.keys():
            class_of[value] = None
        elif value not in name_of:
            raise UsageError(f"{set_name} has the value {value}, but the colour map has no such grey or class number")
    return replace(
        numbers,
        class_of=class_of,
        description=f"{numbers.description}, named by the colour map's numbers or order",
        assumed_unlabelled=numbers.assumed_unlabelled - name_of.keys(),
    )
