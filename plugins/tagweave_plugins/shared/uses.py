"""When each user first and last used each of their tags."""

import numpy as np

import tagweave as tw


def first_and_latest_use(data: tw.Folksonomy) -> tuple[tw.Codes, tw.Codes]:
    """For each entry of `data.user_tags`, the user's first post with that tag, and the latest."""
    # Sorted by user, tag and post, the assignments come in one run for each entry.
    post = data.tag_posts.indices
    post = post[np.argsort(data.user[post], kind="stable")]
    uses = data.user_tags.data.astype(int)
    ends = uses.cumsum()
    return post[ends - uses], post[ends - 1]
