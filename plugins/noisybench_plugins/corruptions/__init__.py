import noisybench as nb
from noisybench_plugins.corruptions.flips import Flipped
from noisybench_plugins.corruptions.masks import ImpreciseMasks, MisclassifiedMasks, MissingMasks
from noisybench_plugins.corruptions.tags import ImpreciseTags, MisclassifiedTags, MissingTags


@nb.hookimpl
def noisybench_corruptions() -> list[nb.Corruption]:
    tags = [ImpreciseTags(), MissingTags(), MisclassifiedTags()]
    return [*tags, ImpreciseMasks(), MissingMasks(), MisclassifiedMasks(), Flipped()]
