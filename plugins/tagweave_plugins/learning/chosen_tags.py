"""What the tags already chosen say about a candidate, in the user's and the resource's posts."""

import numpy as np

import tagweave as tw
from tagweave_plugins.learning.history import History
from tagweave_plugins.shared.products import product
from tagweave_plugins.shared.rows import row_products

_NEWEST_POSTS = 500


def chosen_tag_features(history: History, queries: tw.Queries, candidates: tw.Matrix) -> tw.Floats:
    """Six features per candidate: three from the user's posts and three from the resource's.

    They are the candidate's share of the posts that have the chosen tags, how far that is above
    its share of all the posts, and how many posts have the chosen tags.
    """
    rows, post_tags, columns = tw.row_of_entries(candidates), history.post_tags, []
    askers = (queries.user, history.user_posts), (queries.resource, history.resource_posts)
    for asking, posts in askers:
        own = tw.pick_rows(posts, asking, last=_NEWEST_POSTS)
        query = tw.row_of_entries(own)
        overlap = row_products(queries.chosen, query, post_tags, own.indices)
        with_chosen, overall = (
            tw.values_at(product(tw.shares(weights), post_tags), rows, candidates.indices)
            for weights in (tw.with_values(own, overlap**2), own)
        )
        support = np.bincount(query, overlap, len(queries))[rows]
        columns += [with_chosen, with_chosen - overall, support]
    return np.column_stack(columns).astype(np.float32)
