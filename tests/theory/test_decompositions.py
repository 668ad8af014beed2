import pytest

from linfuse.theory.decompositions import ambiguity_decomposition, bias_variance_covariance


def test_ambiguity_by_hand():
    assert ambiguity_decomposition([[1.0], [3.0]], [0.0]) == (4, 5, 1)


def test_bias_variance_covariance_by_hand():
    # The members vary by 1 and 2 about means of 1 and 3, in opposite directions.
    assert bias_variance_covariance([[0, 5], [2, 1]], 0) == (4.25, 4, 2.5, -2)


def test_a_target_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="shape of target"):
        ambiguity_decomposition([[1, 2], [3, 4]], [0])
