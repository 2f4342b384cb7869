"""Webhooks, against a receiver of our own and the standard's own verifier."""

import socket
import threading

import pytest
from standardwebhooks import Webhook as Verifier

from tests.service.harness.receiver import receiver
from tests.service.harness.waiting import free_port
from warpgrade.service.core.jobs import retry_now
from warpgrade.service.core.models import Job, Webhook
from warpgrade.service.core.webhooks import RETRY_SECONDS


@pytest.fixture
def score_told_to(homework, ada, submit, finish):
    def tell(url):
        webhook = Webhook.objects.create(url=url)
        finish(submit(homework, ada), 70)
        return webhook

    return tell


def test_it_is_signed_and_retried_under_one_id_and_follows_no_redirect(score_told_to, run_jobs):
    with receiver(500, 302, 307) as hook:
        webhook = score_told_to(hook.url)
        assert [run_jobs(early=True) for _ in range(5)] == [1, 1, 1, 1, 0]
    assert [path for path, _, _ in hook.received] == ["/hook"] * 4
    assert len({headers["webhook-id"] for _, headers, _ in hook.received}) == 1
    for _, headers, body in hook.received:
        event = Verifier(webhook.secret).verify(body, headers)
        assert event["type"] == "submission.graded"
        assert (event["data"]["student"], event["data"]["score"]) == ("ada", 70)


def test_it_carries_no_password_from_netrc(score_told_to, run_jobs, netrc):
    with receiver() as hook:
        score_told_to(hook.url)
        run_jobs()
    assert "authorization" not in hook.received[0][1]


def test_the_error_does_not_quote_the_address(score_told_to, run_jobs):
    score_told_to(f"http://127.0.0.1:{free_port()}/a-secret")
    run_jobs()
    assert "Connection refused" in Job.objects.get().error
    assert "a-secret" not in Job.objects.get().error


@pytest.mark.parametrize("engine", ["sqlite"])
@pytest.mark.parametrize(("status", "errors"), [(200, []), (302, ["Webhook 1 answered 302."])])
def test_the_body_of_the_answer_is_never_read(status, errors, score_told_to, run_jobs):
    def answer_with_no_end():
        with listener.accept()[0] as peer:
            peer.sendall(b"HTTP/1.1 %d X\r\nLocation: /\r\nContent-Length: 9\r\n\r\n" % status)
            while peer.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_with_no_end, daemon=True).start()
        score_told_to(f"http://127.0.0.1:{listener.getsockname()[1]}/")
        run_jobs()
    assert [job.error for job in Job.objects.all()] == errors


def test_gone_turns_it_off(score_told_to, run_jobs):
    with receiver(410) as hook:
        score_told_to(hook.url)
        run_jobs()
    assert (Webhook.objects.get().active, Job.objects.count()) == (False, 0)


def test_one_that_fails_for_good_is_kept_for_a_retry(score_told_to, run_jobs):
    tries = len(RETRY_SECONDS) + 1
    with receiver(*[503] * tries) as hook:
        score_told_to(hook.url)
        assert sum(run_jobs(early=True) for _ in range(tries + 2)) == tries
        assert "answered 503" in Job.objects.get(failed=True).error
        assert retry_now(Job.objects.all()) == run_jobs() == 1
    assert not Job.objects.exists()


def test_only_web_addresses_can_be_saved(instructor, client_of):
    for url in ("file:///tmp/hook", "ftp://localhost/", "hook"):
        answer = client_of(instructor).post("/api/v1/webhooks", {"url": url}, "application/json")
        assert (answer.status_code, answer.json()["code"]) == (422, "invalid")
