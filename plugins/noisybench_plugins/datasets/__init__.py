import noisybench as nb
from noisybench_plugins.datasets.camvid import Camvid
from noisybench_plugins.datasets.cityscapes import Cityscapes
from noisybench_plugins.datasets.digits import Digits
from noisybench_plugins.datasets.files import Files
from noisybench_plugins.datasets.gmb import Gmb
from noisybench_plugins.datasets.mnist import Mnist
from noisybench_plugins.datasets.toy_news import ToyNews
from noisybench_plugins.datasets.toy_streets import ToyStreets
from noisybench_plugins.datasets.wikigold import Wikigold


@nb.hookimpl
def noisybench_datasets() -> list[nb.Dataset]:
    return [Gmb(), Wikigold(), Cityscapes(), Camvid(), Mnist(), ToyNews(), ToyStreets(), Digits(), Files()]
