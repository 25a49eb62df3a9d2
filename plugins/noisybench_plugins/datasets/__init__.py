import noisybench as nb


@nb.hookimpl
def noisybench_datasets() -> list[nb.Dataset]:
    return []
