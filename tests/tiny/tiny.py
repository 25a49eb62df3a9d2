from tiny_backbone import Lookup
from tiny_method import Mine

import noisybench as nb


@nb.hookimpl
def noisybench_backbones():
    return [Lookup()]


@nb.hookimpl
def noisybench_methods():
    return [Mine()]
