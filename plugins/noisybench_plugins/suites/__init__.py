from pathlib import Path

import noisybench as nb


@nb.hookimpl
def noisybench_suites() -> list[Path]:
    return sorted(Path(__file__).parent.glob("*.toml"), key=lambda path: path.stem)
