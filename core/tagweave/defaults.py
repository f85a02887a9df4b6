"""The specs that stand where the user names none."""

RECOMMENDER = "auto"
PERSONAL = "auto(learn=False)"
