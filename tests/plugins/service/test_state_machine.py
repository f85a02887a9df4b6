"""Two workers on one store, through any order of changes, refits and restarts, against a dict."""

import tempfile
import unicodedata
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import tagweave as tw
from helpers import POSTS

USERS = ["ann", "bob", "cy", "zo\u00eb", "a\x00 b"]
users = st.sampled_from([*USERS, " ann ", "zoe\u0308"])
resources = st.sampled_from(["r1", "caf\u00e9.pdf", "cafe\u0301.pdf", "r1\u00a0", "?a=1&b=%20'"])
tags = st.sampled_from(["a", "b", "x y", "\u00e9"])
tag_lists = st.lists(tags, min_size=1, max_size=2, unique=True)
posts = st.fixed_dictionaries(
    {"user": users, "resource": resources, "tags": tag_lists}, optional={"private": st.booleans()}
)
workers = st.sampled_from([0, 1])


def same(name):
    return unicodedata.normalize("NFC", name).strip()


def as_dict(rows):
    return {(row["user"], row["resource"]): (set(row["tags"]), row["private"]) for row in rows}


def in_model(model):
    return as_dict(model.posts.to_frame().to_dict("records"))


@pytest.mark.parametrize("share", [0.08, pytest.param(0.4, marks=pytest.mark.slow)])
def test_the_service_is_a_dict_of_posts(local, new_store, share):
    seeds = [tw.train(POSTS, spec, personal="user_tags") for spec in ("user_tags", "popular")]

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tempfile.TemporaryDirectory()
            self.path, self.location = Path(self.folder.name, "model.tw"), new_store()
            seeds[0].save(self.path)
            self.expected = in_model(seeds[0])
            self.workers = [local(self.path, self.location) for _ in range(2)]

        def teardown(self):
            with self.folder, closing(self.workers[0]), closing(self.workers[1]):
                for worker in self.workers:
                    self.check(worker)

        def drop(self, matches):
            before = len(self.expected)
            self.expected = {key: post for key, post in self.expected.items() if not matches(*key)}
            return before - len(self.expected)

        @rule(worker=workers, saved=st.lists(posts, min_size=1, max_size=4))
        def save(self, worker, saved):
            self.workers[worker].save(saved)
            for post in saved:
                key = same(post["user"]), same(post["resource"])
                _, was_private = self.expected.get(key, (None, False))
                self.expected[key] = set(post["tags"]), post.get("private", was_private)

        @rule(worker=workers, data=st.data(), private=st.none() | st.booleans())
        def update(self, worker, data, private):
            if self.expected:
                user, resource = data.draw(st.sampled_from(sorted(self.expected)))
                said = {} if private is None else {"private": private}
                self.save(worker, [{"user": user, "resource": resource, "tags": ["b"], **said}])

        @rule(worker=workers, user=users, resource=resources)
        def delete(self, worker, user, resource):
            count = self.drop(lambda *key: key == (same(user), same(resource)))
            assert self.workers[worker].delete(user=user, resource=resource) == count

        @rule(worker=workers, user=users)
        def delete_user(self, worker, user):
            count = self.drop(lambda owner, _: owner == same(user))
            assert self.workers[worker].delete(user=user) == count

        @rule(worker=workers, resource=resources)
        def delete_resource(self, worker, resource):
            answer = self.workers[worker].call(
                "DELETE", "/v1/resources", params={"resource": resource}
            )
            assert answer == {"forgotten": self.drop(lambda _, name: name == same(resource))}

        @rule(worker=workers, resource=resources, tags=tag_lists)
        def retag(self, worker, resource, tags):
            body = {"resource": resource, "tags": tags}
            self.workers[worker].call("POST", "/v1/resources/retag", body)
            for key, (_, private) in self.expected.items():
                if key[1] == same(resource):
                    self.expected[key] = set(tags), private

        @rule(worker=workers, old=tags, new=tags)
        def rename(self, worker, old, new):
            self.workers[worker].call("POST", "/v1/tags/rename", {"tags": [old], "to": new})
            for key, (tags, private) in self.expected.items():
                self.expected[key] = {new if tag == old else tag for tag in tags}, private

        @rule(worker=workers)
        def refit(self, worker):
            self.workers[worker].refit()
            if self.location is None:
                assert in_model(tw.load(self.path)) == self.expected

        @rule(worker=workers, seed=st.sampled_from([None, 0, 1]), accept=st.booleans())
        def restart(self, worker, seed, accept):
            self.workers[worker].close()
            if seed is not None:
                seeds[seed].save(self.path)
            accept = accept or seed == 1
            self.workers[worker] = local(self.path, self.location, accept_model=accept)

        @rule()
        def ask_the_second_worker(self):
            """It is asked only now and then, so it has to catch up on many changes at once."""
            self.check(self.workers[1])

        @invariant()
        def the_first_worker_agrees(self):
            assert in_model(self.workers[0].replica.current()) == self.expected

        def check(self, worker):
            assert in_model(worker.replica.current()) == self.expected
            listed = [row for user in USERS for row in worker.listed("posts", user=user)]
            assert as_dict(listed + worker.listed("posts", limit=3)) == self.expected
            public = [tags for tags, private in self.expected.values() if not private]
            assert set(worker.tags(user="stranger")) <= set().union(*public)

    examples = max(round(settings.default.max_examples * share), 2)
    # Shrinking would start hundreds of services, and 25 steps can be read as they are.
    chosen = settings(max_examples=examples, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(Machine, settings=chosen)
