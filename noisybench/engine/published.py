"""Records that come with an installed package, so that a newcomer need not train the baselines."""

from pathlib import Path

from noisybench.core.storage import atomic
from noisybench.engine.cells import Grid
from noisybench.engine.stale import currency
from noisybench.engine.store import Key, Record, Store


def published_records(grid: Grid, store: Store) -> dict[Key, Record]:
    """Those that hold for today's code and data, and for which the store has no result of its own."""
    sources = _published_stores(grid, store)
    own = _valid(grid, store) if sources else {}
    found = {key: record for source in sources for key, record in _valid(grid, source).items()}
    return {key: record for key, record in found.items() if key not in own}


def adopt(grid: Grid, store: Store, records: dict[Key, Record]) -> None:
    """Store published records, with the sheet that one of their cells drew."""
    if not records:
        return
    store.add(*records.values())
    sheet = Path("figures", f"{store.suite}-examples.png")
    for source in _published_stores(grid, store):
        if (source.folder / sheet).is_file() and not (store.folder / sheet).exists():
            with atomic(store.folder / sheet) as temporary:
                temporary.write_bytes((source.folder / sheet).read_bytes())


def _published_stores(grid: Grid, own: Store) -> list[Store]:
    folders = grid.registry.published
    stores = [Store.under(folder, grid.suite.name, grid.suite.profile, grid.other_backbone) for folder in folders]
    return [store for store in stores if store.path.is_file() and store.folder.resolve() != own.folder.resolve()]


def _valid(grid: Grid, store: Store) -> dict[Key, Record]:
    records = store.read()
    is_current = currency(grid, records.values())
    return {key: record for key, record in records.items() if record.status != "failed" and is_current.get(key)}
