from noisybench_example import DoubleGold

from noisybench.testing import assert_plugin_works


def test_double_gold_passes_the_checks():
    assert_plugin_works(DoubleGold())
