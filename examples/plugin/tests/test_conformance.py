from tagweave.testing import check_recommender, check_weighting


def test_agreement():
    check_recommender("agreement")


def test_sublinear():
    check_weighting("sublinear")
