import noisybench as nb


@nb.hookimpl
def noisybench_backbones() -> list[nb.Backbone]:
    return []
