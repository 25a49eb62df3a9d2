from dataclasses import dataclass

import tiny_helper

import noisybench as nb


@dataclass(frozen=True)
class Mine(nb.Method):
    name = "mine"
    extra: int = 0

    def fit(self, problem):
        return problem.backbone.fit(nb.concat([problem.noisy, *[problem.gold] * (tiny_helper.COPIES + self.extra)]))
