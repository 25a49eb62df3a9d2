"""Which stored records no longer belong on their page. They are kept, but never shown."""

from collections.abc import Collection
from dataclasses import replace

from noisybench.core.digest import digest
from noisybench.core.errors import UsageError
from noisybench.engine.cells import Grid, Place
from noisybench.engine.origin import file_from
from noisybench.engine.page_plan import layout_of
from noisybench.engine.store import Key, Record, Store
from noisybench.engine.suite import CLEAN

Fingerprints = dict[str, str]


def update_layout(grid: Grid, store: Store) -> None:
    """Store the page's layout, which lists the stale records."""
    records = list(store.read().values())
    bounds = {replace(place, method=CLEAN) for place in (*grid.places(), *map(_place, records))}
    settings = {_setting_name(place): digest(_fingerprints(grid, place)) for place in bounds}
    layout = replace(
        layout_of(grid),
        file=file_from(store, grid.suite),
        data=grid.data_fingerprint,
        settings=dict(sorted(settings.items())),
        stale=_stale_stamps(grid, store, records, settings),
    )
    store.write_layout(layout)


def currency(grid: Grid, records: Collection[Record]) -> dict[Key, bool]:
    """Whether each record has today's fingerprints. Those of a method that is not loaded are left out."""
    expected = {place: _fingerprints(grid, place) for place in set(map(_place, records))}
    checkable = (record for record in records if expected[_place(record)] is not None)
    return {record.key: record.fingerprints == expected[_place(record)] for record in checkable}


def _stale_stamps(grid: Grid, store: Store, records: list[Record], settings: dict[str, str]) -> list[str]:
    is_current = currency(grid, records)
    unchecked = [record for record in records if record.key not in is_current]
    stale = {key for key in is_current if not is_current[key]}

    # A method that is not loaded cannot be checked, but all else that decided its scores can.
    before = store.read_layout() if unchecked and store.layout_path.exists() else layout_of(grid)
    changed = {name for name, setting in before.settings.items() if settings.get(name) != setting}
    for record in unchecked:
        if (
            record.stamp in before.stale
            or record.is_of_other_data(grid.data_fingerprint)
            or _setting_name(_place(record)) in changed
            or replace(record, method=CLEAN).key in stale
        ):
            stale.add(record.key)
    return sorted(record.stamp for record in records if record.key in stale)


def _place(record: Record) -> Place:
    return Place(record.row, record.backbone, record.method)


def _setting_name(place: Place) -> str:
    return f"{place.row} on {place.backbone}"


def _fingerprints(grid: Grid, place: Place) -> Fingerprints | None:
    """Those that a record must have. Empty if its row or backbone is gone, and None if only its method is unknown."""
    try:
        grid.cell(replace(place, method=CLEAN))
    except UsageError:
        return {}
    try:
        return grid.cell(place).fingerprints()
    except UsageError:
        return None
