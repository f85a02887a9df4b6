"""The specs that stand where the user names none."""

RECOMMENDER = "hybrid(folkrank, item_knn, word_tags, popular, weights=[8, 2, 10, 1])"
PERSONAL = "hybrid(user_tags, resource_tags, word_tags)"
SPLIT = "temporal(share=0.1, limit=5000)"
SPLIT_WITHOUT_TIMES = "leave_post_out"
