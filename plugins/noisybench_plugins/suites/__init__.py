from pathlib import Path

import noisybench as nb


@nb.hookimpl
def noisybench_suites() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.toml"), key=lambda path: path.stem)


@nb.hookimpl
def noisybench_records() -> list[Path]:
    """A wheel has them beside the packages, and a clone in its leaderboards."""
    packages = Path(__file__).parents[2]
    return [packages / "noisybench_records", packages.parent / "leaderboards"]
