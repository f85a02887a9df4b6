import pytest
from prometheus_client.parser import text_string_to_metric_families

from helpers import post
from tagweave_plugins.service.routes import suggesting


def figures(service):
    families = text_string_to_metric_families(service.call("GET", "/metrics"))
    samples = (sample for family in families for sample in family.samples)
    return {(s.name, *(s.labels[name] for name in sorted(s.labels))): s.value for s in samples}


def test_the_metrics_count_requests_and_refits_and_hold_no_users_text(service):
    service.save([post("zedekiah", "r8", "x"), post("zedekiah", "r9", "x")])
    service.call("GET", "/zedekiah?zedekiah", status=404)
    service.call("ZEDEKIAH", "/v1/posts", status=405)
    found = figures(service)
    assert found["tagweave_request_seconds_count", "POST", "/v1/posts", "200"] == 1
    assert (found["tagweave_posts",], found["tagweave_pending_changes",]) == (8, 2)
    assert "zedekiah" not in str(found).lower()
    service.refit()
    found = figures(service)
    assert (found["tagweave_refits_total",], found["tagweave_pending_changes",]) == (1, 0)


def test_an_unexpected_error_is_logged_without_its_message(service, monkeypatch, caplog):
    monkeypatch.setattr(suggesting, "answer_all", lambda _, queries: {}[queries[0].title])
    body = {"queries": [{"title": "confession"}]}
    assert "confession" not in str(service.call("POST", "/v1/suggest-batch", body, status=500))
    assert "POST /v1/suggest-batch failed: KeyError at test_status_routes.py" in caplog.text
    assert "confession" not in caplog.text


@pytest.mark.slow
def test_without_its_database_a_server_is_alive_but_not_ready(local, model_path, postgres):
    service = local(model_path, postgres.new_database())
    service.save(post("ann", "r9", "kept"))
    postgres.crash()
    try:
        service.call("GET", "/livez")
        assert figures(service)["tagweave_store_up",] == 0
        for method, path, body in [
            ("GET", "/readyz", None),
            ("GET", "/healthz", None),
            ("POST", "/v1/suggest", {}),
            ("POST", "/v1/posts", post("ann", "r8", "refused")),
            ("DELETE", "/v1/posts?user=ann", None),
        ]:
            assert "hunter2" not in service.call(method, path, body, status=503)["detail"]
    finally:
        postgres.start()
    service.call("GET", "/readyz")
    assert "kept" in service.tags(user="ann")
