import numpy as np

from bag_tools.confidence import Example, fit


def test_the_fit_weighs_the_term_that_tells_and_not_the_other():
    random, data = np.random.default_rng(0), []
    for _ in range(300):
        is_right = np.array([True, False, False])
        terms = np.column_stack([np.ones(3), random.normal(3 * is_right), random.normal(size=3)])
        data.append(Example("houses", True, terms, is_right))
    _, telling, idle = fit(data, [0, 1, 2], on_surfaces=True)
    assert telling > 1.5
    assert abs(idle) < telling / 3
