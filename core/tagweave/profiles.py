"""What the shared model has not seen: private posts, and changes since it was fitted."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from tagweave.data import cells
from tagweave.data.assembly import assemble
from tagweave.data.folksonomy import NOBODY, Folksonomy
from tagweave.data.queries import columns_of
from tagweave.matrices import Floats, Mask


@attrs.frozen(eq=False)
class Profile:
    """One user's posts as they stand now, and the resources of those that are `unseen`."""

    posts: Folksonomy
    unseen: frozenset[str]

    @cached_property
    def novelty(self) -> Floats:
        """For each of the user's tags, the share of its uses that are unseen."""
        unseen = self.posts.resources.names.isin(self.unseen)[self.posts.resource]
        return np.asarray(unseen @ self.posts.post_tags / self.posts.tag_use)


@attrs.frozen(eq=False)
class Profiles:
    """The posts as `trained`, the part of them that is `shared`, and the users `revised` since.

    `public_use` counts, for each shared tag, the posts that carry it and are public now.
    """

    trained: Folksonomy
    shared: Folksonomy
    with_private: frozenset[str]
    public_use: Floats
    revised: Mapping[str, Profile] = attrs.field(factory=dict)

    @classmethod
    def of(cls, trained: Folksonomy, shared: Folksonomy) -> Profiles:
        owners = frozenset(trained.users.names[np.unique(trained.user[trained.private])])
        return cls(trained, shared, owners - {NOBODY}, shared.tag_use)

    @cached_property
    def visible(self) -> Mask | None:
        """Which shared tags a public post still has. None stands for all."""
        return None if self.public_use.all() else self.public_use > 0

    @cached_property
    def current(self) -> Folksonomy:
        """Every post as it stands now."""
        if not self.revised:
            return self.trained
        stale = self.trained.users.names.isin(list(self.revised))[self.trained.user]
        return _united(self.trained.subset(~stale), *(p.posts for p in self.revised.values()))

    def has_unseen(self, user: str) -> bool:
        revised = self.revised.get(user)
        return bool(revised.unseen) if revised else user in self.with_private

    def profile(self, user: str) -> Profile:
        if user in self.revised:
            return self.revised[user]
        posts = self.trained.subset(self.trained.user == self.trained.users.codes([user])).compact()
        private = posts.resources.names[posts.resource[posts.private]]
        return Profile(posts, frozenset(private if user in self.with_private else ()))

    def learn(self, posts: Folksonomy) -> Profiles:
        """Add posts, each in place of any that its user had of that resource."""
        changed = {}
        for code in np.unique(posts.user):
            new, user = posts.subset(posts.user == code), posts.users.names[code]
            resources = frozenset(posts.resources.names[new.resource])
            old = self.profile(user)
            kept = _without(old.posts, resources)
            changed[user] = old, Profile(_united(kept, new), old.unseen | resources)
        return self._revise(changed)

    def forget(self, user: str, resource: str | None) -> Profiles:
        """Drop one post, or all of a user's."""
        old = self.profile(user)
        gone = frozenset(old.posts.resources.names if resource is None else [resource])
        kept = _without(old.posts, gone)
        if len(kept) == len(old.posts):
            return self
        return self._revise({user: (old, Profile(kept.compact(), old.unseen - gone))})

    def _revise(self, changed: Mapping[str, tuple[Profile, Profile]]) -> Profiles:
        use = self.public_use.copy()
        for old, new in changed.values():
            for profile, sign in (old, -1), (new, 1):
                public = profile.posts.public()
                codes = self.shared.tags.codes(public.tags.names.tolist())
                use[codes[codes >= 0]] += sign * public.tag_use[codes >= 0]
        revised = {**self.revised, **{user: new for user, (_, new) in changed.items()}}
        return attrs.evolve(self, public_use=use, revised=revised)


def _without(posts: Folksonomy, resources: frozenset[str]) -> Folksonomy:
    return posts.subset(~posts.resources.names.isin(resources)[posts.resource])


def _united(*parts: Folksonomy) -> Folksonomy:
    frame = pd.concat([part.to_frame() for part in parts], ignore_index=True)
    return assemble(cells.parse(columns_of(frame), len(frame)))
