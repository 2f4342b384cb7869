"""`/health` and `/metrics`. Both read the database, so every server gives the same answer."""

from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.db import DatabaseError, InterfaceError
from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector

from warpgrade.service.core import accounts
from warpgrade.service.core.jobs import SERVER_QUEUE, live_workers
from warpgrade.service.core.models import Basis, Job, Role, Status, Submission, Verdict

_QUEUES = (*Basis.values, SERVER_QUEUE)


@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Return 200 while submissions can be accepted, even if no worker is running."""
    try:
        workers = _ready_workers()
    except (DatabaseError, InterfaceError):
        return JsonResponse({"status": "unavailable"}, status=503)
    return JsonResponse({"status": "ok", "workers": workers})


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    user = accounts.user_for_token(request.headers.get("Authorization", "").removeprefix("Bearer "))
    if user is None or user.role not in (Role.MONITOR, Role.INSTRUCTOR):
        return HttpResponse(
            "This needs the token of a monitor or an instructor.\n",
            content_type="text/plain",
            status=403 if user else 401,
            headers={"WWW-Authenticate": "Bearer"},
        )
    registry = CollectorRegistry()
    registry.register(_ServiceMetrics())
    return HttpResponse(generate_latest(registry), content_type="text/plain; version=0.0.4")


def _ready_workers() -> dict[str, int]:
    ready = live_workers().filter(obstacle="")
    return {basis: ready.filter(queue=basis).count() for basis in Basis.values}


class _ServiceMetrics(Collector):
    def collect(self) -> Iterator[Metric]:
        counts = dict(Submission.objects.values_list("status").annotate(Count("pk")))
        by_status = {status: counts.get(status, 0) for status in Status.values}
        yield _gauge("submissions", "Submissions in each state.", "status", by_status)
        yield _gauge("workers", "Workers that can grade.", "basis", _ready_workers())
        blocked = live_workers().exclude(obstacle="")
        mismatched = {basis: blocked.filter(queue=basis).count() for basis in Basis.values}
        yield _gauge("workers_aside", "Workers that differ from the server.", "basis", mismatched)
        jobs = {queue: Job.objects.filter(queue=queue, failed=False).count() for queue in _QUEUES}
        yield _gauge("jobs", "Jobs that wait or run.", "queue", jobs)
        ages = {queue: _longest_wait(queue).total_seconds() for queue in _QUEUES}
        yield _gauge("oldest_job_seconds", "How long the oldest has been due.", "queue", ages)
        failed = Job.objects.filter(failed=True).count()
        yield GaugeMetricFamily("warpgrade_failed_jobs", "Deliveries given up on.", failed)
        summary = SummaryMetricFamily("warpgrade_grading_seconds", "Gradings.", labels=["basis"])
        totals = Verdict.objects.values_list("basis").annotate(Count("pk"), Sum("seconds"))
        for basis, count, seconds in totals:
            summary.add_metric([basis], count, seconds)
        yield summary


def _longest_wait(queue: str) -> timedelta:
    now = timezone.now()
    due = Job.objects.filter(queue=queue, failed=False, due_at__lte=now)
    return now - (due.aggregate(oldest=Min("due_at"))["oldest"] or now)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"warpgrade_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
