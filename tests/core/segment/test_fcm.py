import numpy as np
import pytest
import skfuzzy

from crackcore.segment.fcm import cluster_histogram, darkness
from support.drawn import settings


@pytest.mark.parametrize(("clusters", "fuzziness"), [(2, 2.0), (3, 2.0), (3, 1.5), (4, 2.5)])
def test_the_histogram_gives_what_scikit_fuzzy_gets_from_every_pixel(clusters, fuzziness):
    rng = np.random.default_rng(clusters)
    grey = rng.normal(rng.choice([40, 100, 160, 220], 4000), 12).clip(0, 255).astype(np.uint8)
    fcm = settings(fcm={"clusters": clusters, "fuzziness": fuzziness, "max_iterations": 2000}).fcm
    centres, shares = cluster_histogram(np.bincount(grey, minlength=256), fcm)
    expected, memberships, *_ = skfuzzy.cmeans(grey[None].astype(float), clusters, fuzziness, 1e-7, 2000, seed=0)
    order = expected[:, 0].argsort()
    np.testing.assert_allclose(centres, expected[order, 0], atol=0.01)
    np.testing.assert_allclose(shares[:, grey], memberships[order], atol=1e-3)


@pytest.mark.parametrize("levels", [[0], [255], [10, 200]])
def test_fewer_greys_than_clusters_still_give_memberships(levels):
    centres, shares = cluster_histogram(np.bincount(levels * 50, minlength=256), settings().fcm)
    assert np.isfinite(centres).all()
    np.testing.assert_allclose(shares.sum(axis=0), 1)


def test_darker_is_never_less_of_a_crack():
    values = darkness(*cluster_histogram(np.bincount([80, 140, 200] * 50, minlength=256), settings().fcm))
    assert (values[0], values[255]) == pytest.approx((1, 0), abs=1e-3)
