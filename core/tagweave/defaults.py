"""The specs that stand where the user names none."""

RECOMMENDER = "auto"
PERSONAL = "auto(learn=False)"
SPLIT = "temporal(share=0.1, limit=5000)"
SPLIT_WITHOUT_TIMES = "leave_post_out"
