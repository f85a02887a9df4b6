import pickle

import tagweave as tw


def test_codes_are_the_same_before_and_after_the_index_is_built():
    names = [f"{start}{number}" for start in ("a", "é", "\uffff", "🦉") for number in range(500)]
    vocabulary, codes = tw.Vocabulary.of(names)
    for _ in range(20):
        assert vocabulary.codes(["", names[-1], "b", "🦉z"]).tolist() == [-1, codes[-1], -1, -1]
        vocabulary = pickle.loads(pickle.dumps(vocabulary))
    assert vocabulary.codes(names).tolist() == codes.tolist()
