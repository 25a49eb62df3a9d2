import noisybench as nb
from noisybench_plugins.methods.combined import Combined
from noisybench_plugins.methods.corrupted_only import CorruptedOnly
from noisybench_plugins.methods.ecn import EcnFull, EcnJoint, EcnRetrain, EcnX, EcnY
from noisybench_plugins.methods.gold_only import GoldOnly
from noisybench_plugins.methods.pseudolabel import Pseudolabel


@nb.hookimpl
def noisybench_methods() -> list[nb.Method]:
    return [
        CorruptedOnly(),
        GoldOnly(),
        Combined(),
        Pseudolabel(),
        EcnX(),
        EcnY(),
        EcnFull(),
        EcnRetrain(),
        EcnJoint(),
    ]
